"""A run of games as columns, so that one piece of code checks and stores a single game or a million."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import Any, Generic

import msgspec
from msgspec.structs import replace

from projections.events.codec import state_text
from projections.events.fields import Ref
from projections.events.results import Game
from projections.lazy import lazy

_OWN_FIELDS = attrgetter("id", "at", "day")
_BLANK = msgspec.Raw(b"\0")  # a marker that cannot occur elsewhere in JSON


@dataclass
class Games(Generic[Ref]):
    """A run of one game or more, in one pool. What several of them share is listed once, and so is checked once.

    A game's **terms** are all but its id, its time and who played it: "two players, 1-0, at five minutes".
    """

    pool: str
    ids: Sequence[str]
    moments: Sequence[int]
    days: Sequence[int]
    players: Sequence[Ref]  # in order of first appearance
    seats: Sequence[int]  # game after game, each an index among `players`
    terms: Sequence[Game[Any]]  # a game to stand for all that have its terms
    terms_of: Sequence[int]  # for each game, an index among `terms`

    @staticmethod
    def of(games: Sequence[Game[str]]) -> "Games[str]":
        players: dict[str, int] = {}
        seats = [players.setdefault(player, len(players)) for game in games for player in game.players]
        ids, moments, days = zip(*map(_OWN_FIELDS, games), strict=True)
        return Games(games[0].pool, ids, moments, days, list(players), seats, games, range(len(games)))

    def __len__(self) -> int:
        return len(self.ids)

    def numbered(self, key: str, numbers: Sequence[int]) -> "Games[int]":
        """With the pool's key for its name, and numbers for the players' ids."""
        return Games(key, self.ids, self.moments, self.days, numbers, self.seats, self.terms, self.terms_of)

    @lazy
    def lineups(self) -> list[tuple[Ref, ...]]:
        """Each game's players."""
        seated = map(self.players.__getitem__, self.seats)
        sizes = [len(terms.players) for terms in self.terms]
        if max(sizes) == 2:  # a quicker way to the same tuples
            return list(zip(seated, seated, strict=True))
        return [tuple(islice(seated, sizes[terms])) for terms in self.terms_of]

    def game(self, index: int = 0) -> Game[Ref]:
        terms = self.terms[self.terms_of[index]]
        id = self.ids[index]
        at = self.moments[index]
        day = self.days[index]
        return replace(terms, pool=self.pool, id=id, at=at, day=day, players=self.lineups[index])

    def each(self) -> list[Game[Ref]]:
        return list(map(self.game, range(len(self))))

    def state_texts(self) -> list[str]:
        """The stored JSON of each game, exactly as `state_text` would give it."""
        forms = list(map(_form_of, self.terms))
        columns = zip(self.terms_of, self.moments, self.days, self.lineups, strict=True)
        return [forms[terms] % (at, day, *players) for terms, at, day, players in columns]


def _form_of(terms: Game[Any]) -> str:
    """The state of a game with these terms, with `%d` for its moment, its day and each of its players."""
    text = state_text(replace(terms, at=_BLANK, day=_BLANK, players=(_BLANK,) * len(terms.players)))
    return text.replace("%", "%%").replace("\0", "%d")
