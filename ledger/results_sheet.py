"""The form of the results sheet, which a ledger writes and can read again exactly. It has a row for each seat.

Its columns follow from the declaration of `Game`, so a new field is carried with no change here.
"""

import re

from ledger.text import for_spreadsheet
from projections.events import Dated, Game
from projections.events.fields import FILLED_IN, NOT_STORED, Field, fields_of


def _header_of(field: Field) -> str:
    """The name under which a sender gives it, such as `Clock base` or `Rated`."""
    outer, shape, inner = field.place
    words = inner if field.container else f"{outer} {inner}" if shape else outer
    return words.replace("_", " ").capitalize()


OWN_HEADERS = ("Game ID", "Date", "Time", "Player", "Display name", "Guest")
FIELDS = {
    _header_of(field): field
    for field in fields_of(Game)
    if field.name not in (*Dated.__struct_fields__, "players", "replaces")
    and not (FILLED_IN in field.marks or NOT_STORED in field.marks)
}
# A spreadsheet would save 007 as 7, 1-2 as a date, and a number of over 15 digits rounded.
_LIKE_A_NUMBER = re.compile(r"[\d.,:/%eE +-]*\d[\d.,:/%eE +-]*")
_SAFE_NUMBER = re.compile(r"0|[1-9]\d{0,10}")


def as_cell(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run or change. `from_cell` gives the same text back."""
    return f"'{text}" if _needs_apostrophe(text) else text


def from_cell(cell: str) -> str:
    cell = cell.lstrip()
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell) else cell.strip()


def _needs_apostrophe(text: str) -> bool:
    bare = text.lstrip("'")
    is_like_a_number = bool(_LIKE_A_NUMBER.fullmatch(bare)) and not _SAFE_NUMBER.fullmatch(bare)
    return is_like_a_number or bare != bare.strip() or for_spreadsheet(bare) != bare
