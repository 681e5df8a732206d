"""Users' text: kept as text wherever it goes, and compared as people would."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable
from difflib import get_close_matches

# What stands between teammates' names.
JOINT = re.compile(r"(?i) [&+/] | and |(?<=\S\S) ?[&+/] ?(?=\S\S)")  # not the & of Texas A&M
_TERMINAL_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile("[0-9]+")
_NEAR = 0.72  # the share of letters that two spellings have in common: one slip in four letters is still near
_MOST_NEAR = 8
_MOST_PARTS = 3  # of one teammate's name, as in Tom & Ann & Co
_UNACCENTED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"})


def for_terminal(text: str) -> str:
    """With escape sequences and changes of writing direction spelt out."""
    return _TERMINAL_CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def json_for_terminal(encoded: bytes) -> bytes:
    """The same values, with those characters as JSON's own escapes. An encoder escapes only the ones below U+0020."""
    return _TERMINAL_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded.decode()).encode()


def for_spreadsheet(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n")) else text


def folded(name: str) -> str:
    """What is left of a name without case, accents and spacing."""
    name = name.casefold()
    if not name.isascii():
        letters = unicodedata.normalize("NFKD", name).translate(_UNACCENTED)
        name = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cf"))
    return "".join(name.split())


def likeness_key(name: str) -> int:
    """A number that names share if they differ only in case, width, accents, spacing, doubled letters or word order.

    Others may share it too. It is stored, so it must stay as it is.
    """
    text = folded(name if name.isascii() else unicodedata.normalize("NFKC", name)).replace(",", "")
    return zlib.crc32(" ".join(sorted({*text, *_NUMBER.findall(text)})).encode()) >> 1


def spelt_like(text: str, names: Iterable[str]) -> list[str]:
    """The names that are spelt almost like this, whole or in one word: "Capablanka" finds "Capablanca, José"."""
    owners: dict[str, list[str]] = {}
    for name in sorted(names):
        for spelling in {name, *name.replace(",", " ").split()}:
            owners.setdefault(folded(spelling), []).append(name)
    nearest = get_close_matches(folded(text), owners, n=_MOST_NEAR, cutoff=_NEAR)
    return list(dict.fromkeys(name for spelling in nearest for name in owners[spelling]))[:_MOST_NEAR]


def teammates_in(typed: str, is_known: Callable[[str], bool], joint: re.Pattern[str] = JOINT) -> list[str]:
    """The names in "Ana & Bo". A known name stays whole, even if it has a joint in it, as Brighton & Hove has."""
    joints = list(joint.finditer(typed))
    starts = [0, *(each.end() for each in joints)]
    ends = [*(each.start() for each in joints), len(typed)]
    names = []
    first = 0
    while first < len(starts):
        left = len(starts) - first
        for size in (left, *range(min(left - 1, _MOST_PARTS), 0, -1)):
            name = typed[starts[first] : ends[first + size - 1]]
            if size == 1 or is_known(name.strip()):
                break
        names.append(name)
        first += size
    return names


def mentions(text: str, name: str) -> bool:
    """Whether a file's name, such as `AnaLee_2026.pgn` or `lee.csv`, may tell of this person."""
    found, words = _words_in(text), _words_in(name)
    whole_name = "".join(words)
    if len(whole_name) > 3 or not whole_name.isascii():  # a shorter one is within too many words
        return whole_name in "".join(found) or any(len(word) > 2 and word in found for word in words)
    return set(words) <= set(found) if words else name in text


def _words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", "-".join(map(folded, re.split(r"\s|(?<=[a-z])(?=[A-Z])", text))))
