"""One game in words, so that a file that is misread shows at a glance."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

import polars as pl

from ledger.importers.files.fields import scores_of
from ledger.importers.files.rows import ParsedFile
from projections.days import datetime_of
from projections.views.wording import day_in_words, game_in_words


@dataclass(slots=True)
class ExampleSide:
    score: float
    is_first: bool
    members: list[str] = field(default_factory=list)


def example_of(file: ParsedFile, games: pl.DataFrame, zone: tzinfo | None = None) -> str:
    """`Brill beat Ashby 101-80, at home, 14 March 2026`, of one of the first games. With no `zone` it has no date."""
    first = games.head(5).to_dicts()
    if not first:
        return ""
    game = min(first, key=lambda game: len(set(scores_of(game))) == 1)  # a draw shows less
    sides = sides_of(game)
    named = [(side.score, [file.display_names.get(name, name) for name in side.members]) for side in sides]
    has_seats = len(sides) == 2 and not (game["neutral"] or game["any_order"])
    seat = seat_in_words(max(sides, key=lambda side: side.score), file.understood) if has_seats else ""
    day = day_in_words(datetime_of(game["at"], zone)) if zone else ""
    return ", ".join(filter(None, [game_in_words(named, has_scores=not game["places"]), seat, day]))


def sides_of(game: Mapping[str, Any]) -> list[ExampleSide]:
    sides: dict[str, ExampleSide] = {}
    for name, score, team in zip(game["players"], scores_of(game), game["teams"] or game["players"], strict=True):
        sides.setdefault(team, ExampleSide(score, is_first=not sides)).members.append(name)
    return list(sides.values())


def seat_in_words(side: ExampleSide, understood: Mapping[str, str]) -> str:
    header = (understood.get("side") or understood.get("player1") or understood.get("layout", "")).lower()
    if "home" in header or "venue" in header:
        return "at home" if side.is_first else "away"
    if any(word in header for word in ("white", "colo", "pgn", "trf", "lichess")):
        return "as White" if side.is_first else "as Black"
    return ""
