"""Players' names, and other text that can be erased. The log holds only numbers and commitments, so a name can change
or go with the chain intact."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import orjson
from sqlalchemy import Table, bindparam, delete, select

from ledger.store import schema
from ledger.store.inserts import Columns, columns_of
from ledger.store.mapper import event_of
from ledger.store.recorder import Recorder
from ledger.store.schema import LABELS, LIKENESSES, NAMES
from ledger.store.session import Session, typed
from ledger.store.statements import OneOf, PreparedSql
from ledger.text import likeness_key
from projections.events import Game
from projections.views.snapshot import Stamp

PLACEHOLDER = re.compile(r"\[erased ([1-9][0-9]{0,8})\]")

_column = NAMES.c
_NAMED = select(_column.player, _column.name)
_OF_PLAYERS = _NAMED.where(OneOf(_column.player, "players")).order_by(_column.player, _column.position)
_FIND = PreparedSql(select(_column.name, _column.player, _column.guest).where(OneOf(_column.name, "names")))
_PRESENT = PreparedSql(_OF_PLAYERS)
_EARLIER = PreparedSql(_OF_PLAYERS.where(_column.position <= bindparam("last")))
_EVERYONE = PreparedSql(_NAMED.order_by(_column.position))
_ROWS = PreparedSql(select(NAMES).order_by(_column.position))
_ROWS_OF = PreparedSql(select(NAMES).where(OneOf(_column.player, "players")).order_by(_column.position))
_LABELS = select(LABELS).order_by(LABELS.c.position)
_LABEL_ROWS = PreparedSql(_LABELS)
_LABELS_OF = PreparedSql(_LABELS.where(OneOf(LABELS.c.player, "players")))
_LABELS_WITH = PreparedSql(_LABELS.where(OneOf(LABELS.c.text, "names")))
_LABELS_AT = PreparedSql(_LABELS.where(OneOf(LABELS.c.position, "positions")))
_LABELS_BETWEEN = PreparedSql(
    _LABELS.where(LABELS.c.position > bindparam("after"), LABELS.c.position <= bindparam("last"))
)
_ALIKE = PreparedSql(select(LIKENESSES.c.player).where(OneOf(LIKENESSES.c.likeness, "keys")))
_ERASABLE = (NAMES, LIKENESSES, LABELS)
_FORGET = {table: PreparedSql(delete(table).where(OneOf(table.c.player, "players"))) for table in _ERASABLE}
_FORGET_LIKENESSES = PreparedSql(delete(LIKENESSES))
_FORGET_LABELS = PreparedSql(delete(LABELS).where(OneOf(LABELS.c.position, "positions")))


def placeholder(player: int) -> str:
    return f"[erased {player}]"


class Known(NamedTuple):
    player: int
    guest: bool | None  # None once erased


class NameRow(NamedTuple):
    position: int
    player: int
    name: str
    salt: str
    guest: bool


class LabelRow(NamedTuple):
    position: int
    player: int | None
    name: str
    salt: str


class Names:
    """What a Snapshot has as its Labels. A player's name is their latest; the others are aliases."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.log = Recorder(session)

    def find(self, names: Collection[str]) -> dict[str, Known]:
        """Those of the names that are known, as names, aliases or the placeholders of erased players."""
        rows = self.session.run(_FIND, names=list(names)) if names else []
        checked = typed(rows, tuple[str, int, bool | int], NAMES)
        found = {name: Known(player, bool(guest)) for name, player, guest in checked}
        numbers = [int(match[1]) for name in names if name not in found and (match := PLACEHOLDER.fullmatch(name))]
        return found | {placeholder(player): Known(player, None) for player in self.erased(numbers)}

    def alike(self, names: Collection[str]) -> set[int]:
        """Players who may have another spelling of one of these names. It needs a ledger of format 3."""
        rows = self.session.run(_ALIKE, keys=list(set(map(likeness_key, names))))
        return {player for (player,) in typed(rows, tuple[int], LIKENESSES)}

    def erased(self, players: Collection[int]) -> set[int]:
        """Those of the numbers that have no name. The caller knows whether they were ever given out."""
        return {player for player, name in self.names(players).items() if name == placeholder(player)}

    def names(self, players: Iterable[int]) -> dict[int, str]:
        wanted = sorted(players)
        names = self._by_player(_PRESENT, players=wanted) if wanted else {}
        if len(names) < len(wanted):
            names |= {player: placeholder(player) for player in wanted if player not in names}
        return names

    def display_names(self, players: Iterable[int] | None = None) -> dict[int, str]:
        """The latest of each player who has one, by default of everyone."""
        if players is None:
            return {row.player: row.name for row in self.label_rows() if row.player}
        wanted = list(players)
        return {row.player: row.name for row in self.labels_of(wanted) if row.player} if wanted else {}

    def display_names_by_id(self, ids: Collection[str]) -> dict[str, str]:
        known = self.find(ids)
        names = self.display_names(each.player for each in known.values())
        return {id: names[each.player] for id, each in known.items() if each.player in names}

    def bearers(self, names: Collection[str]) -> dict[str, dict[int, str]]:
        """For each of these names, the number and id of each player who has it as their id or their display name."""
        if not names:
            return {}
        once_named = {row.player for row in self._labels(_LABELS_WITH, names=list(names)) if row.player}
        ids = self.names(once_named | {known.player for known in self.find(names).values()})
        found: dict[str, dict[int, str]] = {name: {} for name in names}
        for player, name in (*ids.items(), *self.display_names(once_named).items()):
            if name in found:
                found[name][player] = ids[player]
        return found

    def given_display_names(self, after: int, last: int) -> set[int]:
        """The players who were given one between two positions."""
        return {row.player for row in self._labels(_LABELS_BETWEEN, after=after, last=last) if row.player}

    def stamps(self, positions: Iterable[int]) -> dict[int, Stamp]:
        return self.log.stamps(list(positions))

    def games(self, positions: Iterable[int]) -> dict[int, Game]:
        """The games among the events at these positions."""
        stored = map(event_of, self.log.at_positions(list(positions)))
        return {event.position: event for event in stored if isinstance(event, Game)}

    def sources(self, positions: Iterable[int]) -> dict[int, str]:
        """The names of the imports at these positions, unless they were erased."""
        return {row.position: row.name for row in self.labels_at(list(positions))}

    def position_of(self, pool: str, id: str) -> int | None:
        return row.position if (row := self.log.with_id(pool, id)) else None

    def current_names(self) -> dict[int, str]:
        return dict(self.everyone())

    def everyone(self) -> list[tuple[int, str]]:
        """Each name and alias after its player, oldest first."""
        return typed(self.session.run(_EVERYONE), tuple[int, str], NAMES)

    def renamed(self, after: int, last: int) -> dict[int, str | None]:
        """The players who were renamed or erased between two positions, with their earlier name if it is kept."""
        players: list[int] = []
        for row in self.log.rows(after, last, topics=("rename", "erase")):
            state = orjson.loads(row.state)
            players += [state["player"]] if row.topic == "rename" else state.get("players", ())
        earlier = self._by_player(_EARLIER, players=players, last=after) if players else {}
        return {player: earlier.get(player) for player in players}

    def rows(self, players: Collection[int] | None = None) -> list[NameRow]:
        """Every name and alias, or those of some players, oldest first."""
        rows = self.session.run(_ROWS) if players is None else self.session.run(_ROWS_OF, players=list(players))
        checked = typed(rows, tuple[int, int, str, str, bool | int], NAMES)
        return [NameRow(position, player, name, salt, bool(guest)) for position, player, name, salt, guest in checked]

    def add(self, columns: Columns) -> None:
        """The columns are those of a NameRow."""
        self.session.insert(NAMES, columns)
        self._add_likenesses(columns[1:3])

    def label_rows(self) -> list[LabelRow]:
        """Like those of the next two methods, they come oldest first."""
        return self._labels(_LABEL_ROWS)

    def labels_of(self, players: Collection[int]) -> list[LabelRow]:
        return self._labels(_LABELS_OF, players=list(players))

    def labels_at(self, positions: Collection[int]) -> list[LabelRow]:
        return self._labels(_LABELS_AT, positions=list(positions))

    def add_labels(self, rows: Sequence[LabelRow]) -> None:
        self.session.insert(LABELS, columns_of(rows))

    def upgrade_tables(self) -> None:
        """Inside a write transaction. Format 1 has no table of labels, and format 2 no index of names or labels."""
        if self.session.has_table(LABELS):
            schema.add_indexes(self.session, LABELS)
        else:
            schema.create(self.session, LABELS)
        if not self.session.has_table(LIKENESSES):
            schema.create(self.session, LIKENESSES)
        self.session.run(_FORGET_LIKENESSES)  # those of a restored ledger, to which an older release may have added
        self._add_likenesses(columns_of(self.everyone()))

    def forget(self, players: Collection[int]) -> None:
        """Deletes their names and labels. The bytes stay in the database's files until `scrub`."""
        for table in self._tables():
            self.session.run(_FORGET[table], players=list(players))

    def forget_labels(self, positions: Collection[int]) -> None:
        if positions:  # a ledger of format 1 has no such table
            self.session.run(_FORGET_LABELS, positions=list(positions))

    def scrub(self) -> None:
        """Outside a transaction. It returns only if what was forgotten is gone from the tables' files."""
        self.session.driver.scrub(self._tables())

    def _tables(self) -> list[Table]:
        return list(filter(self.session.has_table, _ERASABLE))

    def _add_likenesses(self, named: Columns) -> None:
        if named:
            players, names = named
            self.session.insert(LIKENESSES, [players, list(map(likeness_key, names))])

    def _by_player(self, statement: PreparedSql, **values: object) -> dict[int, str]:
        return dict(typed(self.session.run(statement, **values), tuple[int, str], NAMES))

    def _labels(self, statement: PreparedSql, **values: object) -> list[LabelRow]:
        return typed(self.session.run(statement, **values), LabelRow, LABELS) if self.session.has_table(LABELS) else []
