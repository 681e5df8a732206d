"""The log as an `eventsourcing` application: one stream, whose versions are the positions."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import orjson
from eventsourcing.application import Application
from eventsourcing.persistence import ApplicationRecorder, Mapper, Notification, StoredEvent, Subscription, Transcoder
from eventsourcing.utils import Environment, EnvType

from ledger.store.chain import head_of
from ledger.store.database import Database
from ledger.store.sessions import Row, Session
from ledger.store.states import Damaged, check_stamp, check_state
from projections import events
from projections.errors import LedgerError

STREAM = "ledger"
COLUMNS = "position, topic, pool, id, recorded, author, state, hash"
PAGE = 10_000


@dataclass(frozen=True)
class Entry(Notification):
    """A row of the log. As in any notification, `id` is its position."""

    pool: str
    event_id: str | None
    recorded: int
    by: str
    hash: str

    @staticmethod
    def of(row: Row) -> "Entry":
        position, topic, pool, event_id, recorded, by, state, digest = row
        return Entry(STREAM, position, topic, str(state).encode(), position, pool, event_id, recorded, by, digest)

    @property
    def row(self) -> Row:
        return self.id, self.topic, self.pool, self.event_id, self.recorded, self.by, self.state.decode(), self.hash


class OrjsonTranscoder(Transcoder):
    def encode(self, obj: Any) -> bytes:
        return orjson.dumps(obj)

    def decode(self, data: bytes) -> Any:
        return orjson.loads(data)


class EntryMapper(Mapper[str]):
    """Topics are short stable names, and an event's place and stamp come from its row."""

    def to_domain_event(self, stored_event: StoredEvent) -> Any:
        assert isinstance(stored_event, Entry)
        entry = stored_event
        check_stamp(entry.id, entry.pool, entry.event_id, entry.recorded, entry.by)
        try:
            state = self.transcoder.decode(entry.state)
            if entry.topic == "ledger" and state["format"] > events.FORMAT_VERSION:
                raise LedgerError(f"this ledger has format {state['format']}, which needs a newer rating-ledger")
            check_state(entry.topic, state)
            stamp: dict[str, Any] = {"position": entry.id, "recorded": entry.recorded, "by": entry.by}
            event = events.TOPICS[entry.topic](**stamp, pool=entry.pool, id=entry.event_id, **state)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Damaged("the event cannot be read", entry.id) from error
        if isinstance(event, events.Genesis):
            _check_zone(event.timezone)
        return event


def _check_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise LedgerError(f"the ledger's time zone, {name!r}, is not one that this machine knows") from None


MAPPER = EntryMapper(OrjsonTranscoder())


class EntryRecorder(ApplicationRecorder):
    """Writes go to the session that they are given, so two ledgers in one process never share a transaction."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> Sequence[int]:
        kwargs["session"].insert("ledger_events", [entry.row for entry in stored_events if isinstance(entry, Entry)])
        return [entry.originator_version for entry in stored_events]

    def select_events(
        self,
        originator_id: UUID | str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
        topics: Sequence[str] = (),
        where: Sequence[tuple[str, Any]] = (),
    ) -> list[Entry]:
        """`where` adds conditions, each a piece of SQL with one `?`, and its value."""
        conditions = [("position > ?", gt or 0), *([] if lte is None else [("position <= ?", lte)]), *where]
        with self.database.session() as session:
            if topics:
                conditions.append((f"topic {session.one_of}", session.listing(topics)))
            sql = f"SELECT {COLUMNS} FROM ledger_events WHERE {' AND '.join(sql for sql, _ in conditions)}"
            sql += f" ORDER BY position {'DESC' if desc else ''} {'' if limit is None else f'LIMIT {limit:d}'}"
            return [Entry.of(row) for row in session.run(sql, *(value for _, value in conditions))]

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> list[Entry]:
        after = (start or 0) - inclusive_of_start
        return self.select_events(STREAM, gt=after, lte=stop, limit=limit, topics=topics)

    def max_notification_id(self) -> int | None:
        with self.database.session() as session:
            return head_of(session).position or None

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> Subscription[ApplicationRecorder]:
        raise NotImplementedError("SQLite cannot notify, so followers poll max_notification_id")


class EventLog(Application[str]):
    log_section_size = PAGE
    recorder: EntryRecorder

    def __init__(self, database: Database) -> None:
        self.database = database
        super().__init__()

    def construct_env(self, name: str, env: EnvType | None = None) -> Environment:
        return Environment(name, {})  # the process's variables must not redirect, compress or encrypt a ledger

    def construct_mapper(self) -> Mapper[str]:
        return MAPPER

    def construct_recorder(self) -> ApplicationRecorder:
        return EntryRecorder(self.database)

    def genesis(self) -> events.Genesis:
        first = next(self.events.get(STREAM, limit=1), None)
        if not isinstance(first, events.Genesis):
            raise Damaged("its first event is missing")
        return first

    def entries(self, last: int) -> Iterator[Entry]:
        """The whole log up to a position."""
        start = 1
        while page := self.notification_log.select(start, PAGE, last):
            yield from (entry for entry in page if isinstance(entry, Entry))
            start = page[-1].id + 1


def rows_with_ids(session: Session, pool: str, ids: Collection[str]) -> list[Row]:
    sql = f"SELECT {COLUMNS} FROM ledger_events WHERE pool = ? AND id {session.one_of}"
    return session.run(sql, pool, session.listing(ids))
