"""Every query and insert on the log, as the recorder of an `eventsourcing` application.

The log is one stream, so an event's version in it and its notification id are both its position.
"""

import logging
import re
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain, starmap
from typing import Annotated, Any, TypeVar
from uuid import UUID

import msgspec
from eventsourcing.persistence import ApplicationRecorder, Notification, StoredEvent, Subscription
from eventsourcing.utils import resolve_topic
from msgspec.structs import astuple
from sqlalchemy import bindparam, func, not_, select

from ledger.store.chain import Head
from ledger.store.errors import REPLACED, Damaged, DatabaseFault
from ledger.store.inserts import Columns, columns_of
from ledger.store.schema import EVENTS
from ledger.store.session import Row, Session
from ledger.store.statements import Lines, OneOf, PreparedSql
from projections import events
from projections.errors import LedgerError, Unavailable
from projections.events.base import STREAM
from projections.events.generated_ids import is_generated
from projections.views.snapshot import Stamp

PAGE = 10_000  # rows
END = 2**63 - 1  # beyond every position
_POLL_SECONDS = 0.1
_RETRY_SECONDS = 0.5
T = TypeVar("T")
Recorded = Annotated[int, msgspec.Meta(ge=0, le=2**57)]  # microseconds, within the years that Python has
_Checked = TypeVar("_Checked", bound=msgspec.Struct)


class LogRow(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """An event as it is stored. docs/format.md describes the columns."""

    position: int
    topic: str
    pool: str
    id: str | None
    recorded: Recorded
    by: str
    state: str
    hash: str


@dataclass(frozen=True)
class LogRun:
    """Rows that follow one another in the chain. They are held as columns, which is how a database takes them."""

    columns: Columns  # those of a LogRow

    @staticmethod
    def of(rows: Sequence[LogRow]) -> "LogRun":
        return LogRun(columns_of(list(map(astuple, rows))))

    @property
    def positions(self) -> Sequence[int]:
        return self.columns[0]

    @cached_property
    def by_id(self) -> dict[str | None, LogRow]:
        return {row.id: row for row in self}

    def __iter__(self) -> Iterator[LogRow]:
        return map(LogRow, *self.columns)


class _HeadRow(msgspec.Struct, array_like=True):
    position: int
    hash: str
    recorded: Recorded


class _StampRow(msgspec.Struct, array_like=True):
    position: int
    topic: str
    pool: str
    id: str | None
    recorded: Recorded
    by: str


@dataclass(frozen=True)
class RowNotification(Notification):
    """A row in the form that `eventsourcing` passes around."""

    row: LogRow

    @staticmethod
    def of(row: LogRow) -> "RowNotification":
        return RowNotification(STREAM, row.position, row.topic, row.state.encode(), row.position, row)


_column = EVENTS.c
_IN_RANGE = (_column.position > bindparam("after"), _column.position <= bindparam("last"))
_IN_POOL = _column.pool.concat("") == bindparam("pool")  # as an expression, it keeps a scan off the id index
_HEADS = select(_column.position, _column.hash, _column.recorded)
_HEAD = PreparedSql(_HEADS.order_by(_column.position.desc()).limit(1))
_HEAD_AT = PreparedSql(_HEADS.where(_column.position == bindparam("position")))
_HAS_ID = (_column.pool == bindparam("pool"), OneOf(_column.id, "ids"))
_WITH_IDS = PreparedSql(select(EVENTS).where(*_HAS_ID))
_POSITIONS_OF = PreparedSql(select(_column.position).where(*_HAS_ID))
_AT_POSITIONS = PreparedSql(select(EVENTS).where(OneOf(_column.position, "positions")))
_STAMPS = PreparedSql(
    select(_column.position, _column.topic, _column.pool, _column.id, _column.recorded, _column.author).where(
        OneOf(_column.position, "positions")
    )
)
_FILTERS = {
    "topics": OneOf(_column.topic, "topics"),
    "except_topics": not_(OneOf(_column.topic, "except_topics")),
    "pool": _IN_POOL,
    "id": _column.id == bindparam("id"),
    "state_like": _column.state.like(bindparam("state_like")),
}


@cache
def _rows_statement(filters: tuple[str, ...], latest_first: bool) -> PreparedSql:
    query = select(EVENTS).where(*_IN_RANGE, *(_FILTERS[name] for name in filters))
    order = _column.position.desc() if latest_first else _column.position
    return PreparedSql(query.order_by(order).limit(bindparam("limit")))


@cache
def _lines_statement(columns: tuple[str, ...], filters: tuple[str, ...]) -> PreparedSql:
    values = (func.coalesce(_column[name], "") if _column[name].nullable else _column[name] for name in columns)
    return PreparedSql(select(*map(Lines, values)).where(*_IN_RANGE, *(_FILTERS[name] for name in filters)))


class Recorder(ApplicationRecorder):
    """On a transaction's session it sees that transaction's own rows, and can insert. It costs nothing to make."""

    subscription: "PollingSubscription | None" = None  # the latest

    def __init__(self, session: Session) -> None:
        self.session = session

    def head(self) -> Head:
        rows = self.session.run(_HEAD)
        return _head(rows) if rows else Head()

    def head_at(self, position: int) -> Head | None:
        rows = self.session.run(_HEAD_AT, position=position)
        return _head(rows) if rows else None

    def is_unused(self) -> bool:
        """Whether the log has no more than what starting a server, and leaving it to run, puts there."""
        return not self.rows(topics=events.TOPICS.keys() - {"ledger", "tick", "seal", "clock"}, limit=1)

    def position_known_at(self, moment: int, last: int, repairs: Sequence[events.ClockRepair]) -> int:
        """The last position recorded by then. What a clock that was ahead recorded counts as known from its repair."""
        for repair in reversed(repairs):
            if repair.position <= last:
                if repair.recorded <= moment:
                    return self._last_recorded_by(moment, repair.position, last)
                last = repair.first - 1
        return self._last_recorded_by(moment, 0, last)

    def batch_with(self, position: int, last: int, repairs: Sequence[events.ClockRepair]) -> tuple[int, int]:
        """The first and last positions of a batch. Its events, and no others around them, share a recording time."""
        low = max((repair.position - 1 for repair in repairs if repair.position <= position), default=0)
        high = min((repair.position - 1 for repair in repairs if repair.position > position), default=last)
        recorded = (self.head_at(position) or Head()).recorded
        return self._last_recorded_by(recorded - 1, low, high) + 1, self._last_recorded_by(recorded, low, high)

    def _last_recorded_by(self, moment: int, low: int, high: int) -> int:
        """Between two repairs of the clock, recording times never fall, so a binary search needs no index."""
        while low < high:
            middle = (low + high + 1) // 2
            head = self.head_at(middle)
            low, high = (middle, high) if head and head.recorded <= moment else (low, middle - 1)
        return low

    def with_ids(self, pool: str, ids: Collection[str]) -> list[LogRow]:
        return _checked(self.session.run(_WITH_IDS, pool=pool, ids=list(ids)), LogRow)

    def with_id(self, pool: str, id: str) -> LogRow | None:
        """An event whose id an import generated is also found as `@` and its position, as all but admins know it."""
        if position := re.fullmatch(r"@([1-9][0-9]{0,14})", id):
            rows = (row for row in self.at_positions([int(position[1])]) if row.pool == pool)
            return next((row for row in rows if row.id == id or is_generated(row.id)), None)
        return next(iter(self.with_ids(pool, [id])), None)

    def positions_of(self, pool: str, ids: Collection[str]) -> list[int]:
        """Of those that are taken, in no particular order."""
        return [position for (position,) in self.session.run(_POSITIONS_OF, pool=pool, ids=list(ids))]

    def at_positions(self, positions: Collection[int]) -> list[LogRow]:
        """In no particular order."""
        return _checked(self.session.run(_AT_POSITIONS, positions=sorted(positions)), LogRow) if positions else []

    def stamps(self, positions: Collection[int]) -> dict[int, Stamp]:
        rows = self.session.run(_STAMPS, positions=sorted(positions)) if positions else []
        return {
            row.position: Stamp(row.topic, events.pool_name(row.pool), row.id, row.recorded, row.by)
            for row in _checked(rows, _StampRow)
        }

    def rows(
        self,
        after: int = 0,
        last: int = END,
        *,
        topics: Collection[str] = (),
        except_topics: Collection[str] = (),
        pool: str | None = None,
        id: str | None = None,
        state_like: str | None = None,
        latest_first: bool = False,
        limit: int = END,
    ) -> list[LogRow]:
        """Those with `after < position <= last` that pass every filter that is given, in order of position."""
        filters = _given(
            topics=list(topics) or None,
            except_topics=list(except_topics) or None,
            pool=pool,
            id=id,
            state_like=state_like,
        )
        statement = _rows_statement(tuple(filters), latest_first)
        return _checked(self.session.run(statement, after=after, last=last, limit=limit, **filters), LogRow)

    def walk(self, last: int) -> Iterator[LogRow]:
        """The whole log up to a position, fetched a page at a time."""
        return map(checked_row, chain.from_iterable(self.unchecked_pages(last)))

    def unchecked_pages(self, last: int) -> Iterator[list[LogRow]]:
        """For an audit, which must get past damage: a field may hold a value of any type."""
        after = 0
        while after < last:
            fetch = partial(self.session.run, _rows_statement((), False), after=after, limit=PAGE)
            # Until it has statistics, PostgreSQL sorts the whole range for each page. So that is wide only at a gap.
            rows = list(starmap(LogRow, fetch(last=min(after + PAGE, last)) or fetch(last=last)))
            if not rows:
                return
            yield rows
            after = rows[-1].position

    def lines(
        self, columns: Sequence[str], after: int, last: int, *, topics: Collection[str] = (), pool: str | None = None
    ) -> dict[str, bytes] | None:
        """The bulk read: `position` and each of these columns as UTF-8, with a line for each row. None for no rows.

        The columns share one order, which need not be that of position. A null is an empty line.
        """
        filters = _given(topics=list(topics) or None, pool=pool)
        columns = ("position", *columns)
        (texts,) = self.session.run(_lines_statement(columns, tuple(filters)), after=after, last=last, **filters)
        if texts[0] is None:
            return None
        if not all(map(_is_utf8, texts)):
            self.rows(after, last)  # slow, but it can say which event
            raise Damaged(f"an event after position {after} cannot be read")
        return dict(zip(columns, texts, strict=True))

    def index_faults(self) -> list[str]:
        return self.session.driver.index_faults()

    # The rest is the interface that `eventsourcing` asks of a recorder.

    def insert_events(self, stored_events: Sequence[StoredEvent] | LogRun, **kwargs: Any) -> Sequence[int]:
        """It takes only rows of the chain, from a transaction that holds the write lock."""
        if not isinstance(stored_events, LogRun) or not self.session.in_transaction:
            raise LedgerError("an event must be checked and chained before it is stored; use Ledger.append")
        self.session.insert(EVENTS, stored_events.columns)
        return stored_events.positions

    def select_events(
        self,
        originator_id: UUID | str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> list[RowNotification]:
        if originator_id != STREAM:
            return []
        rows = self.rows(gt or 0, END if lte is None else lte, latest_first=desc, limit=END if limit is None else limit)
        return [RowNotification.of(row) for row in rows]

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> list[RowNotification]:
        after = start - 1 if start and inclusive_of_start else start or 0
        rows = self.rows(after, END if stop is None else stop, topics=_short(topics), limit=limit)
        return [RowNotification.of(row) for row in rows]

    def max_notification_id(self) -> int | None:
        """Under a subscription to some topics, the last event of those, since a runner never gets any further."""
        topics = self.subscription.topics if self.subscription and self.subscription.is_open else ()
        if not topics:
            return self.head().position or None
        return next((row.position for row in self.rows(topics=topics, latest_first=True, limit=1)), None)

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> Subscription[ApplicationRecorder]:
        self.subscription = PollingSubscription(self, gt, _short(topics))
        return self.subscription


class PollingSubscription(Subscription[ApplicationRecorder]):
    """SQLite cannot tell another process of a commit, so it asks. It outlasts a restart of the database."""

    def __init__(self, recorder: Recorder, gt: int | None, topics: Sequence[str]) -> None:
        super().__init__(recorder, gt, topics)
        self.topics = topics
        self._log = recorder
        self._searched = gt or 0
        self._fetched: deque[LogRow] = deque()

    @property
    def is_open(self) -> bool:
        return not self._has_been_stopped

    def __next__(self) -> Notification:
        while self.is_open:
            if self._fetched:
                return RowNotification.of(self._fetched.popleft())
            with suppress(_Stopped):
                self.patiently(self._fetch)
        raise StopIteration

    def patiently(self, query: Callable[[], T]) -> T:
        """Asks again for as long as the database is out of reach, and the subscription is open."""
        has_warned = False
        while True:
            try:
                return query()
            except DatabaseFault as fault:
                if fault.brief == REPLACED:  # which does not pass
                    raise
                if not self.is_open:
                    raise _Stopped(str(fault)) from None
                if not has_warned:
                    logging.getLogger(__name__).warning("Waiting for the database: %s", fault)
                    has_warned = True
            time.sleep(_RETRY_SECONDS)

    def _fetch(self) -> None:
        last = min(self._log.head().position, self._searched + PAGE)
        if last > self._searched:
            self._fetched.extend(self._log.rows(self._searched, last, topics=self.topics))
            self._searched = last
        else:
            time.sleep(_POLL_SECONDS)


class _Stopped(Unavailable):
    """The subscription was stopped while it waited for the database."""


def _short(topics: Sequence[str]) -> list[str]:
    """A projection may name an event by its stored topic, or by `get_topic` of its class."""
    return [topic if topic in events.TOPICS else resolve_topic(topic).topic for topic in topics]


def checked_row(row: LogRow) -> LogRow:
    """Raises Damaged unless each field has its type."""
    return _checked([astuple(row)], LogRow)[0]


def _is_utf8(text: bytes) -> bool:
    try:
        return text.isascii() or bool(text.decode())
    except UnicodeDecodeError:
        return False


def _given(**filters: Any) -> dict[str, Any]:
    return {name: value for name, value in filters.items() if value is not None}


def _head(rows: list[Row]) -> Head:
    (row,) = _checked(rows, _HeadRow)
    return Head(row.position, row.hash, row.recorded)


def _checked(rows: list[Row], row_type: type[_Checked]) -> list[_Checked]:
    """SQLite lets any column hold any type. Each row begins with its position."""
    checked = []
    for row in rows:
        try:
            checked.append(msgspec.convert(row, row_type))
        except msgspec.ValidationError as error:
            raise Damaged("the event cannot be read", row[0]) from error
    return checked
