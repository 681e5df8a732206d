"""What an import has to do, once its rows have been held against what is recorded."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import polars as pl

from ledger.importers.files.games import SEPARATOR
from ledger.importers.reconcile.recorded import GONE_NOTE, FileGame, Recorded

FindPlayers = Callable[[Collection[str]], Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class Edit:
    row: FileGame
    game: Recorded


@dataclass(slots=True)
class Plan:
    revives: bool = False  # whether a row brings back a game that was taken back
    duplicates: list[int] = field(default_factory=list)  # indexes of rows
    void_duplicates: int = 0
    edits: list[Edit] = field(default_factory=list)
    gone: list[tuple[int, Recorded]] = field(default_factory=list)  # with the file that lacks the game
    clashes: list[Edit] = field(default_factory=list)  # the id is the same, but hardly the game
    returned: dict[Recorded, FileGame] = field(default_factory=dict)  # duplicates of games that were taken back
    unnamed: dict[tuple[int, int], FileGame] = field(default_factory=dict)  # by file and line, with placeholders
    kept_missing: int = 0
    rematches: int = 0
    shared: int = 0  # duplicates of another table's rows

    def may_replace(self, game: Recorded) -> bool:
        return not game.successor and (not game.void or (self.revives and game.taken_back))

    def duplicate(self, row: FileGame, game: Recorded) -> None:
        self.duplicates.append(row.index)
        if game.has_erased:
            self.unnamed[row.file, row.line] = row.as_in(game)
        if (game := game.latest()).taken_back:
            self.returned[game] = row
        self.void_duplicates += not self.may_replace(game)

    def verdicts(self, pool: str) -> list[dict[str, Any]]:
        """They go before the games, since a void game cannot be replaced."""
        revived = [*self.returned, *(edit.game for edit in self.edits if edit.game.void)] if self.revives else []
        return [{"type": "unvoid", "pool": pool, "target": game.id} for game in dict.fromkeys(revived)] + [
            {"type": "void", "pool": pool, "target": game.id, "note": GONE_NOTE} for _, game in self.gone
        ]


def with_current_names(rows: list[FileGame], find_players: FindPlayers) -> list[FileGame]:
    current = find_players({name for row in rows for name in row.players}) if rows else {}
    renamed = {name: now for name, now in current.items() if name != now}
    return [row.under(renamed) for row in rows] if renamed else rows


def rows_of(games: pl.DataFrame) -> Iterator[FileGame]:
    numbers = cache(lambda scores: tuple(map(float, scores.split())))
    details = ("clock", "variant", "rated", "neutral", "index", "file", "line", "from_site", "any_order")
    for game_id, at, players, scores, *rest in games.select("id", "at", "players", "scores", *details).iter_rows():
        yield FileGame(game_id, at, tuple(players.split(SEPARATOR)), numbers(scores), *rest)
