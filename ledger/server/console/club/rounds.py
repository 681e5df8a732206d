"""Who plays whom in one round. All is read as of one position of the log, so recording results does not change it."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from ledger.application import Ledger
from ledger.queries.boards.game_rows import GameRow
from ledger.queries.forecasts.balance import MAX_BALANCED
from ledger.text import folded
from projections.errors import Problem, Refused

NamedSides = list[list[str]]
_LATEST_GAMES = 200  # more than an evening has
_EVENING = timedelta(hours=6)


@dataclass
class Round:
    ledger: Ledger
    players: list[str]
    pool: str
    position: int
    category: str | None
    context: str | None

    def __post_init__(self) -> None:
        if not 2 <= len(self.players) <= MAX_BALANCED:
            raise Refused(Problem(f"tick from 2 to {MAX_BALANCED} players"))

    @property
    def where(self) -> dict[str, Any]:
        return {"pool": self.pool, "category": self.category, "position": self.position}

    def teams(self, count: int, players: list[str] | None = None) -> NamedSides:
        if len(players := players or self.players) < count:
            raise Refused(Problem(f"{count} teams take at least {count} players"))
        return self.ledger.balance(players, sides=count, neutral=True, context=self.context, **self.where).sides

    def singles(self) -> list[NamedSides]:
        """Neighbours in rating play each other. Of those who may sit out, it is the one who leaves the least gaps."""
        ratings = self._ratings()
        played = self._played()
        choices = [list(ratings)]
        if len(ratings) % 2:
            most = max(played[name] for name in ratings)
            choices = [[name for name in ratings if name != out] for out in ratings if played[out] == most]

        def gaps(names: list[str]) -> float:
            return sum(ratings[name] for name in names[::2]) - sum(ratings[name] for name in names[1::2])

        best = min(choices, key=gaps)
        return [[[first], [second]] for first, second in zip(best[::2], best[1::2], strict=True)]

    def doubles(self) -> list[NamedSides]:
        """Each four who are neighbours in rating share a table. Those who have played the most sit out."""
        if len(self.players) < 4:
            raise Refused(Problem("doubles take at least 4 players"))
        played = self._played()
        seated = sorted(self.players, key=played.__getitem__)[: len(self.players) // 4 * 4]
        ranked = [name for name in self._ratings() if name in seated]
        return [self.teams(2, ranked[first : first + 4]) for first in range(0, len(ranked), 4)]

    def results(self, games: list[NamedSides]) -> list[GameRow | None]:
        """For each game, the latest of the same players that was recorded since the round was made, by anyone."""
        since = [row for row in self.ledger.games(self.pool, limit=_LATEST_GAMES).rows if row.position > self.position]
        recorded = {frozenset(map(folded, _players_in(row))): row for row in reversed(since)}
        return [recorded.get(frozenset(folded(name) for side in sides for name in side)) for sides in games]

    def _ratings(self) -> dict[str, float]:
        """The highest first."""
        rows = self.ledger.ratings_of(self.players, context=self.context, **self.where).rows
        ratings = {name: row.rating for name, row in zip(self.players, rows, strict=True)}
        return dict(sorted(ratings.items(), key=lambda pair: -pair[1]))

    def _played(self) -> Counter[str]:
        """Each player's games on the pool's latest evening."""
        rows = self.ledger.games(self.pool, limit=_LATEST_GAMES, position=self.position).rows
        return Counter(name for row in rows if rows[0].at - row.at <= _EVENING for name in _players_in(row))


def _players_in(game: GameRow) -> list[str]:
    return [seat.player for side in game.sides for seat in side.players]
