"""The style sheet, the icon and the script. Their addresses carry a digest, so a browser may keep them for good.

The pages' policy allows no inline style, so the club's colour is in the address too, as six hexadecimal digits.
"""

from hashlib import sha256
from pathlib import Path

from ledger.pages import colours
from projections.errors import Problem, Refused
from projections.events.upkeep import COLOUR

_FOLDER = Path(__file__).with_name("static")
_SHEETS = ("base", "parts", "league", "charts", "club", "desk")
_STYLE = b"\n".join((_FOLDER / f"{name}.css").read_bytes() for name in _SHEETS)
_ICON = (_FOLDER / "icon.svg").read_text()
SCRIPT = (_FOLDER / "club.js").read_bytes()
VERSION = sha256(_STYLE + _ICON.encode() + SCRIPT).hexdigest()[:12]


def style(digits: str | None) -> bytes:
    return _STYLE + colours.style_for(_colour(digits)).encode() if digits else _STYLE


def icon(digits: str | None) -> bytes:
    colour = _colour(digits) if digits else colours.USUAL_COLOUR
    return _ICON.replace('"#fff"', f'"{colours.ink_on(colour)}"').replace(colours.USUAL_COLOUR, colour).encode()


def _colour(digits: str) -> str:
    if not COLOUR.fullmatch(colour := f"#{digits}"):
        raise Refused(Problem("must be six hexadecimal digits", "colour"))
    return colour
