"""One game in words, so that a file that is misread shows at a glance."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ledger.importers.files.fields import scores_of
from projections.views.wording import day_in_words, game_in_words


@dataclass(slots=True)
class Side:
    score: float
    is_first: bool
    members: list[str] = field(default_factory=list)


def in_words(game: Mapping[str, Any], when: datetime, understood: Mapping[str, str]) -> str:
    """`Brill beat Ashby 101-80, at home, 14 March 2026`, from a row of the frame of games."""
    sides = sides_of(game)
    words = game_in_words([(side.score, side.members) for side in sides], has_scores=not game["places"])
    has_seats = len(sides) == 2 and not (game["neutral"] or game["any_order"])
    seat = seat_in_words(max(sides, key=lambda side: side.score), understood) if has_seats else ""
    return ", ".join(filter(None, [words, seat, day_in_words(when)]))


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
