"""Between typed events and the log's rows."""

from typing import Any
from zoneinfo import ZoneInfo

import orjson
from eventsourcing.persistence import Mapper, StoredEvent, Transcoder

from ledger.store.errors import Damaged
from ledger.store.recorder import LogRow, RowNotification
from projections import events
from projections.errors import LedgerError
from projections.events.codec import event_from, state_text


class OrjsonTranscoder(Transcoder):
    def encode(self, obj: Any) -> bytes:
        return orjson.dumps(obj)

    def decode(self, data: bytes | str) -> Any:
        return orjson.loads(data)


class RowMapper(Mapper[str]):
    """A topic is a short name that never changes, where `eventsourcing` would store the path of a class."""

    transcoder: OrjsonTranscoder

    def to_stored_event(self, domain_event: Any) -> StoredEvent:
        state = state_text(domain_event).encode()
        return StoredEvent(domain_event.originator_id, domain_event.originator_version, domain_event.topic, state)

    def to_domain_event(self, stored_event: StoredEvent) -> Any:
        if isinstance(stored_event, RowNotification):
            return self.event_of(stored_event.row)
        position = {"position": stored_event.originator_version}
        return event_from(stored_event.topic, self.transcoder.decode(stored_event.state) | position)

    def event_of(self, row: LogRow) -> events.Event:
        try:
            state = self.transcoder.decode(row.state)
            if row.topic == "ledger" and state["format"] > events.FORMAT_VERSION:
                raise LedgerError(f"this ledger has format {state['format']}, which needs a newer rating-ledger")
            state.update(position=row.position, recorded=row.recorded, by=row.by, pool=row.pool, id=row.id)
            event = event_from(row.topic, state)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Damaged("the event cannot be read", row.position) from error
        if isinstance(event, events.Settings):
            _check_zone(event.timezone)
        return event


MAPPER = RowMapper(OrjsonTranscoder())
event_of = MAPPER.event_of


def _check_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise LedgerError(f"the ledger's time zone, {name!r}, is not one that this machine knows") from None
