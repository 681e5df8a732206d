"""The log as an `eventsourcing` application, and the mapper from its rows to events."""

from typing import Any
from zoneinfo import ZoneInfo

import orjson
from eventsourcing.application import Application
from eventsourcing.persistence import ApplicationRecorder, Mapper, StoredEvent, Transcoder
from eventsourcing.utils import Environment, EnvType

from ledger.store.database import Database
from ledger.store.errors import Damaged
from ledger.store.recorder import PAGE, LogRow, Recorder, RowNotification
from ledger.store.states import check_state
from projections import events
from projections.errors import LedgerError


def event_of(row: LogRow) -> Any:
    """Topics are short stable names, and an event's place and stamp come from its row."""
    try:
        state = orjson.loads(row.state)
        if row.topic == "ledger" and state["format"] > events.FORMAT_VERSION:
            raise LedgerError(f"this ledger has format {state['format']}, which needs a newer rating-ledger")
        check_state(row.topic, state)
        stamp: dict[str, Any] = {"position": row.position, "recorded": row.recorded, "by": row.by}
        event = events.TOPICS[row.topic](**stamp, pool=row.pool, id=row.id, **state)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise Damaged("the event cannot be read", row.position) from error
    if isinstance(event, events.Genesis):
        _check_zone(event.timezone)
    return event


def genesis_of(log: Recorder) -> events.Genesis:
    first = next(map(event_of, log.rows(limit=1)), None)
    if not isinstance(first, events.Genesis):
        raise Damaged("its first event is missing")
    return first


def _check_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise LedgerError(f"the ledger's time zone, {name!r}, is not one that this machine knows") from None


class OrjsonTranscoder(Transcoder):
    def encode(self, obj: Any) -> bytes:
        return orjson.dumps(obj)

    def decode(self, data: bytes) -> Any:
        return orjson.loads(data)


class RowMapper(Mapper[str]):
    def to_domain_event(self, stored_event: StoredEvent) -> Any:
        assert isinstance(stored_event, RowNotification)
        return event_of(stored_event.row)


class EventLog(Application[str]):
    log_section_size = PAGE
    recorder: Recorder

    def __init__(self, database: Database) -> None:
        self.database = database
        super().__init__()

    def construct_env(self, name: str, env: EnvType | None = None) -> Environment:
        return Environment(name, {})  # the process's variables must not redirect, compress or encrypt a ledger

    def construct_mapper(self) -> Mapper[str]:
        return RowMapper(OrjsonTranscoder())

    def construct_recorder(self) -> ApplicationRecorder:
        return Recorder(self.database.session())
