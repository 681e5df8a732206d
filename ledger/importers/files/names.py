"""Players' names, and the cells that name nobody."""

import re
from collections.abc import Callable

import polars as pl

from ledger.admission.text import clean_id
from ledger.importers.files.rows import FileRows, Skip
from ledger.text import folded
from projections.events.fields import MAX_ID_LENGTH

NOBODY = {
    **dict.fromkeys(("?", "??", "???", "nn", "n.n.", "n.n", "n. n.", "n, n", "nn, nn", "unknown"), "unknown player"),
    **dict.fromkeys(("anonymous", "tbd", "tba", "n/a"), "unknown player"),
    **dict.fromkeys(("bye", "(bye)", "-bye-", "- bye -", "*bye*", "spielfrei", "-", "–", "—"), "bye"),
}
ODD_LABEL = r"[^ -~]|^#"
ODD_NAME = f"{ODD_LABEL}|(?i)^({'|'.join(map(pl.escape_regex, NOBODY))}),?$"
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
SPREADSHEET_ERROR = r"^#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!|FIELD!|BLOCKED!|GETTING_DATA)$"
UNSEEN = str.maketrans("\xa0\u202f", "  ", "\u200b\ufeff")  # what pasting from a web page leaves in a name


def parse_label(text: str) -> str:
    """A name or an id, as the ledger will store it."""
    if CONTROL.search(text):
        raise ValueError("holds a line break or another control character")
    if re.match(SPREADSHEET_ERROR, text):
        raise ValueError("is a spreadsheet's error")
    return clean_id(text.translate(UNSEEN).strip() or text)


def parse_name(text: str) -> str:
    if reason := NOBODY.get(text.lower().rstrip(",")):
        raise Skip(reason)
    return parse_label(text)


def read_labels(rows: FileRows, field: str) -> pl.Series:
    return parse_odd(rows, field, parse_label, ODD_LABEL)


def read_names(rows: FileRows, field: str) -> pl.Series:
    return parse_odd(rows, field, parse_name, ODD_NAME)


def parse_odd(rows: FileRows, field: str, parser: Callable[[str], str], pattern: str) -> pl.Series:
    """Most names and ids are plain ASCII and stand as they are. Only the others go through Python."""
    texts = rows[field]
    odd = texts.str.contains(pattern) | (texts.str.len_bytes() > MAX_ID_LENGTH)
    if not odd.any():
        return texts
    return rows.parse(field, parser, only=rows.evaluate(pl.when(odd).then(texts))).fill_null(texts)


def simplified(text: str) -> str:
    """A header or a pool's name, also without punctuation."""
    return re.sub(r"[\W_]", "", folded(text[:100]).replace("'s", ""))


def likeness(label: str) -> str:
    """What the spellings of one team, party or context have in common."""
    return folded(label).rstrip(".")
