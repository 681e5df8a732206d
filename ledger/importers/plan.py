"""What an import has to do, once its rows have been held against what is recorded."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

import polars as pl

from ledger.importers.games import SEPARATOR
from ledger.importers.recorded import Recorded, Row

FindPlayers = Callable[[Collection[str]], Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class Edit:
    row: Row
    game: Recorded


@dataclass(slots=True)
class Plan:
    duplicates: list[int] = field(default_factory=list)  # indexes of rows
    void_duplicates: int = 0
    edits: list[Edit] = field(default_factory=list)
    gone: list[tuple[int, Recorded]] = field(default_factory=list)  # with the file that lacks the game
    clashes: list[Edit] = field(default_factory=list)  # the id is the same, but hardly the game
    kept_missing: int = 0
    rematches: int = 0

    def duplicate(self, row: Row, game: Recorded) -> None:
        self.duplicates.append(row.index)
        self.void_duplicates += game.latest().void


def with_current_names(rows: list[Row], find_players: FindPlayers) -> list[Row]:
    current = find_players({name for row in rows for name in row.players}) if rows else {}
    renamed = {name: now for name, now in current.items() if name != now}
    return [row.under(renamed) for row in rows] if renamed else rows


def rows_of(games: pl.DataFrame) -> Iterator[Row]:
    numbers = cache(lambda scores: tuple(map(float, scores.split())))
    details = ("clock", "variant", "rated", "neutral", "index", "file", "line", "from_site", "any_order")
    for game_id, at, players, scores, *rest in games.select("id", "at", "players", "scores", *details).iter_rows():
        yield Row(game_id, at, tuple(players.split(SEPARATOR)), numbers(scores), *rest)
