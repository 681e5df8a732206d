"""One game in words, so that a file that is misread shows at a glance."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ledger.importers.files.fields import scores_of

MOST_SIDES = 4


@dataclass(slots=True)
class Side:
    score: float
    is_first: bool
    members: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        *others, last = self.members
        return f"{', '.join(others)} and {last}" if others else last


def in_words(game: Mapping[str, Any], when: datetime, understood: Mapping[str, str]) -> str:
    """`Brill beat Ashby 101-80, at home, 14 March 2026`, from a row of the frame of games."""
    sides = sorted(sides_of(game), key=lambda side: -side.score)
    day = f"{when.day} {when:%B %Y}"
    if len(sides) > 2:
        named = [str(side) if game["places"] else f"{side} ({side.score:g})" for side in sides[:MOST_SIDES]]
        if len(sides) > MOST_SIDES:
            named.append(f"{len(sides) - MOST_SIDES} more")
        if sides[0].score == sides[1].score:
            return f"{', '.join(named)}, with a tie for first place, {day}"
        return f"{named[0]} won, ahead of {', '.join(named[1:])}, {day}"
    best, other = sides
    text = f"{best} {'beat' if best.score > other.score else 'drew with'} {other}"
    if (best.score, other.score) not in ((1, 0), (0.5, 0.5)) and not game["places"]:
        text += f" {best.score:g}{'-' if other.score >= 0 else ' to '}{other.score:g}"
    seat = "" if game["neutral"] or game["any_order"] else seat_in_words(best, understood)
    return ", ".join(filter(None, [text, seat, day]))


def sides_of(game: Mapping[str, Any]) -> list[Side]:
    sides: dict[str, Side] = {}
    for name, score, team in zip(game["players"], scores_of(game), game["teams"] or game["players"], strict=True):
        sides.setdefault(team, Side(score, is_first=not sides)).members.append(name)
    return list(sides.values())


def seat_in_words(side: Side, understood: Mapping[str, str]) -> str:
    header = (understood.get("side") or understood.get("player1") or understood.get("layout", "")).lower()
    if "home" in header or "venue" in header:
        return "at home" if side.is_first else "away"
    if any(word in header for word in ("white", "colo", "pgn", "trf", "lichess")):
        return "as White" if side.is_first else "as Black"
    return ""
