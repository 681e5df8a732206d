"""Numbers as people write them."""

import re
import unicodedata
from collections.abc import Iterable

DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | {"⁄": "/"})


def plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[:100].replace("½", " 1/2")).translate(DASHES)
    return " ".join(text.lower().split()).removesuffix(".")


def parse_number(text: str, *, large: bool = False) -> float:
    """`large` says that the number is a rating or a count, so that 1,500 and 1.500 are not one and a half."""
    text = plain(text)
    if half := re.fullmatch(r"(?:(\d+) )?1/2", text):
        return int(half[1] or 0) + 0.5
    marks = "[ ',.]" if large else r"[ ']|,(?=\d+[.,])|\.(?=\d+[.,])"
    if grouped := re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}({marks})\d{{3}}(?:\1\d{{3}})*(?:(?!\1)[.,]\d+)?", text):
        text = text.replace(grouped[1], "")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError("could have a decimal comma or a thousands separator; write it without the comma")
    if not re.fullmatch(r"[-+]?(\d+([.,]\d+)?|[.,]\d+)(e[-+]?\d\d?)?", text):
        raise ValueError("is not a number")
    return float(text.replace(",", "."))


def spelled(numbers: Iterable[float]) -> str:
    """One spelling for a score or a clock, such as `1 0` or `300 2`. Ids are made from it, so it must never change."""
    return " ".join(repr(number + 0.0).removesuffix(".0") for number in numbers)
