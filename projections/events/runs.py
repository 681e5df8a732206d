"""Runs of games and of new players, as columns, so that one piece of code checks and stores one or a million."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic

import msgspec
from msgspec.structs import replace

from projections.events.codec import state_text, state_texts
from projections.events.fields import Ref
from projections.events.results import Game
from projections.events.upkeep import Player

_BLANK = msgspec.Raw(b"\0")  # a marker that cannot occur elsewhere in JSON


@dataclass
class Games(Generic[Ref]):
    """A run of one game or more, in one pool. Terms that several of them share are listed once, and so checked once.

    A game's **terms** are all but its id, its time and who played it: "two players, 1-0, at five minutes".
    """

    pool: str
    ids: Sequence[str]
    moments: Sequence[int]
    days: Sequence[int]
    players: Sequence[Ref]  # an import lists each once, which spares looking them up again
    seats: Sequence[int]  # game after game, each an index among `players`
    terms: Sequence[Game[Any]]  # a game to stand for all that have its terms
    terms_of: Sequence[int]  # for each game, an index among `terms`

    @staticmethod
    def of(game: Game[str]) -> "Games[str]":
        seats = range(len(game.players))
        return Games(game.pool, [str(game.id)], [game.at], [game.day], game.players, seats, [game], [0])

    def __len__(self) -> int:
        return len(self.ids)

    def numbered(self, key: str, numbers: Sequence[int]) -> "Games[int]":
        """With the pool's key for its name, and numbers for the players' ids."""
        return Games(key, self.ids, self.moments, self.days, numbers, self.seats, self.terms, self.terms_of)

    def lineups(self) -> Iterator[tuple[Ref, ...]]:
        """Each game's players."""
        seated = map(self.players.__getitem__, self.seats)
        sizes = [len(terms.players) for terms in self.terms]
        if max(sizes) == 2:  # a quicker way to the same tuples
            return zip(seated, seated, strict=True)
        return (tuple(islice(seated, sizes[terms])) for terms in self.terms_of)

    def each(self) -> Iterator[Game[Ref]]:
        columns = zip(self.terms_of, self.ids, self.moments, self.days, self.lineups(), strict=True)
        for terms, id, at, day, players in columns:
            yield replace(self.terms[terms], pool=self.pool, id=id, at=at, day=day, players=players)

    def first(self) -> Game[Ref]:
        return next(self.each())

    def state_texts(self) -> list[str]:
        """The stored JSON of each game, exactly as `state_text` would give it."""
        forms = list(map(_form_of, self.terms))
        columns = zip(self.terms_of, self.moments, self.days, self.lineups(), strict=True)
        return [forms[terms] % (at, day, *players) for terms, at, day, players in columns]


def _form_of(terms: Game[Any]) -> str:
    """The state of a game with these terms, with `%d` for its moment, its day and each of its players."""
    text = state_text(replace(terms, at=_BLANK, day=_BLANK, players=(_BLANK,) * len(terms.players)))
    return text.replace("%", "%%").replace("\0", "%d")


@dataclass
class Newcomers:
    """A run of `Player` events."""

    numbers: Sequence[int]
    names: Sequence[str]
    guests: Sequence[bool]
    per_pool: bool

    def __len__(self) -> int:
        return len(self.numbers)

    def each(self, commitments: Iterable[str]) -> Iterator[Player[int]]:
        """As the log has them, with a commitment in place of each name."""
        for number, commitment, guest in zip(self.numbers, commitments, self.guests, strict=True):
            yield Player(player=number, commitment=commitment, guest=guest, per_pool=self.per_pool)

    def state_texts(self, commitments: Iterable[str]) -> list[str]:
        return state_texts(self.each(commitments))
