"""A state of the ledger, the moment at which it is read, and the names that it leaves to the store."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, Protocol, TypeVar

from projections.days import datetime_of, day_of, end_of
from projections.events import Game
from projections.lazy import lazy
from projections.state.ledger_state import LedgerState
from projections.state.pool import Pool

T = TypeVar("T")
CLOSED_ACCOUNT = "closed account"  # the name that labels give to an account which may not be named


class PlayerId(str):
    """A player in an answer. As text and in JSON it is their id, and it carries their display name along."""

    name: str | None = None
    has_namesake: bool = False  # another player goes by that name too

    @property
    def shown(self) -> str:
        """What people read: the name, with the id only where the name alone would be unclear."""
        return self.in_full if self.has_namesake else self.name or str(self)

    @property
    def in_full(self) -> str:
        return f"{self.name} ({self})" if self.name and self.name != self else str(self)

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, schema_of: Callable[[type], T]) -> T:
        return schema_of(str)  # for the OpenAPI document


class Stamp(NamedTuple):
    """What the log says of an event, apart from its content."""

    type: str
    pool: str
    id: str | None
    recorded: int
    by: str


class Labels(Protocol):
    def names(self, players: Iterable[int]) -> Mapping[int, str]: ...

    def display_names(self, players: Iterable[int]) -> Mapping[int, str]: ...

    def bearers(self, names: Collection[str]) -> Mapping[str, Mapping[int, str]]: ...

    def stamps(self, positions: Iterable[int]) -> Mapping[int, Stamp]: ...

    def games(self, positions: Iterable[int]) -> Mapping[int, Game]: ...

    def sources(self, positions: Iterable[int]) -> Mapping[int, str]: ...


@dataclass(frozen=True)
class Snapshot:
    state: LedgerState
    labels: Labels
    at: int | None = None  # None is the end of the ledger's day
    withheld: frozenset[int] = frozenset()  # accounts that boards and counts leave out, whatever their status
    only_pools: frozenset[str] | None = None  # the names of all that a limited key may read, now or ever
    ends_season: bool = False  # `at` is the last moment of a past season, whose last board is wanted
    is_lasting: bool = False  # it serves many reads
    is_public: bool = False  # it is read for someone who has no key
    shows_notes: bool = True  # false for everyone but admins
    closed_accounts: frozenset[int] = frozenset()  # those of `withheld` that go by CLOSED_ACCOUNT

    @lazy
    def day(self) -> int:
        return day_of(self.at, self.state.zone) if self.at is not None else self.state.day or 0

    @lazy
    def moment(self) -> int:
        return self.at if self.at is not None else end_of(self.day, self.state.zone)

    @property
    def as_of(self) -> datetime | None:
        """None while nothing has happened and no date was asked for."""
        return None if self.at is None and self.state.day is None else self.time(self.moment)

    def shared(self, work_out: Callable[["Snapshot", Pool], T], pool: Pool) -> T:
        """Something of a whole pool, which a lasting snapshot works out once for all of its reads."""
        if not self.is_lasting:
            return work_out(self, pool)
        if (work_out, pool.key) not in self._shared:
            self._shared[work_out, pool.key] = work_out(self, pool)
        found: T = self._shared[work_out, pool.key]
        return found

    def sharing(self) -> "Snapshot":
        """For one answer whose parts each need a whole pool's standings."""
        return self if self.is_lasting else replace(self, is_lasting=True)

    @lazy
    def _shared(self) -> dict[tuple[object, str], Any]:
        return {}

    def time(self, moment: int) -> datetime:
        return datetime_of(int(moment), self.state.zone)

    def note(self, event: object) -> str | None:
        """An event's note, if it has one that this reader may see. Every answer takes its notes from here."""
        return getattr(event, "note", None) if self.shows_notes else None

    def players(self, numbers: Iterable[int]) -> dict[int, PlayerId]:
        """Ids and display names are today's, whatever the snapshot's position."""
        players = {number: PlayerId(id) for number, id in self.labels.names(set(numbers)).items()}
        names = self.labels.display_names(players)
        bearers = self.labels.bearers(set(names.values()))
        merged = self.state.verdicts.merges
        for number, name in names.items():
            player = players[number]
            player.name = name
            player.has_namesake = any(
                id != player and other not in merged for other, id in bearers.get(name, {}).items()
            )
        return players

    def player(self, number: int) -> PlayerId:
        return self.players([number])[number]

    def shown(self, numbers: Iterable[int]) -> dict[int, str]:
        """What a sentence calls each of these players."""
        return {number: player.shown for number, player in self.players(numbers).items()}

    def name(self, player: int) -> str:
        return self.labels.names([player])[player]
