"""Scores and results. A cell is read as the scores in one spelling, such as `1 0`."""

import re

from ledger.importers.files.numbers import parse_number, plain, spelled
from ledger.importers.files.rows import Skip

WIN, DRAW, LOSS = "1 0", "0.5 0.5", "0 1"
WORDS = {
    **dict.fromkeys(("1", "w", "win", "wins", "won", "white", "h", "home", "first", "p1", "red", "w/l"), WIN),
    **dict.fromkeys(("beat", "beats"), WIN),
    **dict.fromkeys(("0", "l", "loss", "lost", "lose", "b", "black", "a", "away", "second", "p2", "blue", "l/w"), LOSS),
    **dict.fromkeys(("0.5", "d", "draw", "drawn", "drew", "t", "tie", "tied", "x", "=", "=-=", "=/=", "remis"), DRAW),
    **dict.fromkeys(("d/d", "both bad", "both_bad"), DRAW),
}
# What one player's own result is worth.
POINTS = {
    **dict.fromkeys(("w", "win", "won", "winner", "victory", "true", "yes"), "1"),
    **dict.fromkeys(("l", "loss", "lost", "lose", "loser", "defeat", "false", "no"), "0"),
    **dict.fromkeys(("d", "draw", "drawn", "t", "tie", "="), "0.5"),
}
UNFINISHED = re.compile(r"[-*?]*|\?[-:]\?|p-p|vs?|n/?a|nan|null|none|tb[ad]|adjourned|aborted|unplayed")
CALLED_OFF = re.compile(
    r"(match )?(no result|abandoned|no contest|nc|nc/nc|n/r|postponed|cancell?ed|scheduled|not played)"
)
FORFEIT = re.compile(r"[-+] ?[-/:]? ?[-+]|\+|[01]f ?[-:] ?[01]f?|[01] ?[-:] ?[01] ?\(?f{1,2}\)?|w[/.]?o")
FORFEIT_WORD = re.compile(r"\b(forfeit(ed)?|walkover|w/o|default(ed)?)\b")
TWO_SCORES = re.compile(r"(?:\(\d+\) )?(-?[\d.,/ ]+?) ?(?:[-:]| x ) ?(-?[\d.,/ ]+?)(?: ?\([^()]*\)| a\.?e\.?t| ot)?")
TWO_NUMBERS = r"[\d½](?:\s*[-:‐‑‒–—−]\s*| x )[-−]?[\d½.]"
SETS = re.compile(r"(?:[(\[]?\d{1,2}[-:]\d{1,2}[)\]]?(?:[ ,;/]+|$)){2,}")
REMARK = re.compile(r"(?<=[^\s(]) ?\([^()]*\)$")
AFTER_A_WORD = re.compile(r"(?<=[a-z])(,? \d+ ?[-:] ?\d.*|\+.+| to| with| against)$")  # as in W 3-1, B+R and lost to
SIDES = {"white": 1, "w": 1, "home": 1, "h": 1, "first": 1, "black": 2, "b": 2, "away": 2, "a": 2, "second": 2}
YES, NO = ("true", "t", "yes", "y", "1", "1.0", "x", "✓"), ("false", "f", "no", "n", "0", "0.0", "-")


def check_played(text: str) -> None:
    if text == "bye":
        raise Skip("bye")
    if CALLED_OFF.fullmatch(text):
        raise Skip("unfinished")
    if FORFEIT.fullmatch(text) or (FORFEIT_WORD.search(text) and "time" not in text):
        raise Skip("forfeit")


def parse_score(text: str) -> str | None:
    """One player's score, or None where the cell says that there is none yet."""
    check_played(plain(text))
    text = REMARK.sub("", plain(text))  # as the penalties in 2 (4)
    return None if UNFINISHED.fullmatch(text) else POINTS.get(text) or spelled([parse_number(text)])


def parse_result(text: str, words: dict[str, str] = WORDS, *, chess: bool = False) -> str | None:
    """Both scores, or None where there are none yet. In chess, 0-0 says that neither player came."""
    text = re.sub(r" (wins?|won)$", "", plain(text))
    check_played(text)
    if result := words.get(text) or words.get(REMARK.sub("", text)) or words.get(AFTER_A_WORD.sub("", text)):
        return result
    if UNFINISHED.fullmatch(text):
        return None
    try:
        if not (both := TWO_SCORES.fullmatch(text)):
            return words[spelled([parse_number(text)])]
        scores = spelled(map(parse_number, both.groups()))
    except (KeyError, ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d.*|\d\d?-[a-z]{3}|[a-z]{3}-\d\d", text):
            raise ValueError(
                "is a result that a spreadsheet has turned into a date; format the column as text"
            ) from None
        raise ValueError("is not a result, such as 1-0, ½-½, 2:1, 0,5 or draw") from None
    if chess and scores == "0 0":
        raise Skip("forfeit")
    return scores


def parse_sets(text: str) -> str | None:
    """The sets that each side won in `11-9, 8-11, 11-7` or `7-6(4) 2-6 [10-8]`. None for any other text."""
    leads = leads_in_sets(text)
    return spelled([sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)]) if leads else None


def parse_margin_of_sets(text: str) -> float | None:
    """The first side's lead in games or points, over all the sets."""
    return float(sum(leads)) if (leads := leads_in_sets(text)) else None


def leads_in_sets(text: str) -> list[int]:
    """A set in brackets is a tie-break in place of the last set, which tennis counts as one game."""
    text = re.sub(r"(?<=\d)\([\d-]+\)| \(\d+\)", "", plain(text))  # the points of a set's own tie-break
    if not SETS.fullmatch(text):
        return []
    sets = re.findall(r"([(\[]?)(\d+)[-:](\d+)", text)
    leads = [int(ours) - int(theirs) for _, ours, theirs in sets]
    if sets[-1][0] and not sets[0][0]:
        leads[-1] = max(-1, min(leads[-1], 1))
    return leads


def parse_flag(text: str) -> bool:
    text = re.sub(r"(?<=^[01])([.,]0+)?(e\+0+)?$", "", plain(text))
    if text not in (*YES, *NO, "rated", "casual", "unrated", "neutral", "draw"):
        raise ValueError("is neither yes nor no")
    return text not in (*NO, "casual", "unrated")


def parse_side(text: str) -> int | None:
    """A seat's number, from 1. None on neutral ground."""
    text = plain(text)
    if text.isdecimal():
        return int(text[:9])
    if text not in (*SIDES, "neutral", "n"):
        raise ValueError("is not white, black, home, away, neutral or a number")
    return SIDES.get(text)
