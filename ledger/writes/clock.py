"""The ledger's calendar: its time zone, ticks and seals, and putting right what a wrong clock did."""

import logging
from dataclasses import dataclass
from datetime import date
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from ledger.admission.batch_state import clock_fault
from ledger.admission.text import When, moment_to_read
from ledger.store.mapper import event_of
from ledger.store.rehearsal import rate_all
from ledger.store.transaction import Transaction
from ledger.writer import Writer
from projections import events
from projections.days import date_of, day_of
from projections.errors import LedgerError, Problem, Refused, suggest
from projections.state.ledger_state import LedgerState
from projections.views.readable import readable
from projections.views.seal import ratings_digest
from projections.views.snapshot import Snapshot

_DATED = [topic for topic, kind in events.TOPICS.items() if issubclass(kind, events.Dated)]


@dataclass(slots=True)
class Ticked:
    day: date  # the ledger's day now
    appended: int
    position: int  # the tick's, which `undo` takes; or with none, the end of the log


@dataclass(slots=True)
class Sealed:
    covers: int
    digest: str
    position: int


@dataclass(slots=True)
class ClockRepaired:
    position: int
    dry_run: bool
    first: int  # the first event that was recorded in the future
    ticks: int  # how many were taken back
    day: date | None  # the ledger's day now
    rows: list[dict[str, Any]]  # the events that stand and that the wrong clock dated, as `log` gives them


def init(writer: Writer, timezone: str = "UTC", *, by: str | None = None) -> int:
    """Creates the ledger, or sets the zone of one that has no result, opening or season yet. Returns the position."""
    if timezone not in (zones := available_timezones() - {"localtime"}):
        raise Refused(Problem(f"unknown time zone {timezone!r}{suggest(timezone, sorted(zones))}", "timezone"))
    with writer.transaction() as transaction, transaction.batch(writer.author(by)) as batch:
        state = transaction.state()
        if not state.position or state.timezone != timezone:
            if any(pool.has_standing_results() or pool.rulebook.season_starts for pool in state.pools.values()):
                cause = (
                    f"the ledger has results, openings or seasons, so its time zone, {state.timezone}, cannot change"
                )
                raise Refused(Problem(f"{cause}; `import --timezone` gives the zone of one file", "timezone"))
            batch.add(events.Settings(format=events.FORMAT_VERSION, timezone=timezone))
            # A server that is already running has opened the day of the old zone, which may not have begun in this one.
            ticks = state.standing_ticks()
            for position in ticks["position"][ticks["day"] > day_of(batch.now, ZoneInfo(timezone))].tolist():
                batch.add(events.Undo(target=position))
    return transaction.head.position


def tick(writer: Writer, day: When | None = None, *, seal: bool = False, by: str | None = None) -> Ticked:
    """Opens today, or an earlier `day`, unless a tick has done so. `seal` also seals a day that has no seal yet, so
    that any number of servers can all call this at midnight."""
    if seal:
        rate_all(writer.current())  # before the write lock is taken
    with writer.transaction() as transaction:
        state = transaction.state()
        with transaction.batch(writer.author(by)) as batch:
            if day is None and (fault := clock_fault(batch.now, batch.last_recorded, state.zone)):
                raise LedgerError(fault)
            today = day_of(batch.now, state.zone)
            opened = today if day is None else day_of(moment_to_read("date", day, state.zone), state.zone)
            if opened > today:
                raise Refused(Problem(f"{date_of(opened)} has not begun in {state.timezone}", "date"))
            if is_new := not (state.standing_ticks()["day"] >= opened).any():
                batch.add(events.Tick(day=opened))
        ledgers_day = opened if state.day is None else max(opened, state.day)
        # The id index makes one seal a day a quick question.
        if seal and (cause := _why_no_seal(state)):
            logging.getLogger(__name__).warning(cause)
        elif seal and not transaction.log.with_id("", id := _seal_id(state, opened)):
            _seal(transaction, writer.author(by), id)
    return Ticked(date_of(ledgers_day), int(is_new), batch.position if is_new else transaction.head.position)


def _seal_id(state: LedgerState, day: int) -> str:
    """A day that a repair of the clock took back has a new id, so it can be sealed again when it really comes."""
    repairs = [repair.position for repair in state.decisions.repairs if repair.day < day]
    return "-".join(map(str, ["@seal", date_of(day), *repairs[-1:]]))


def seal(writer: Writer) -> Sealed:
    """Appends a digest of all ratings, which every later audit checks against a replay."""
    writer.database.require()
    rate_all(writer.current())  # before the write lock is taken
    with writer.transaction() as transaction:
        return _seal(transaction, writer.author(None), None)


def _seal(transaction: Transaction, by: str, id: str | None) -> Sealed:
    state = transaction.state()
    if cause := _why_no_seal(state):
        raise Refused(Problem(cause))
    digest = ratings_digest(Snapshot(state, transaction.names))
    with transaction.batch(by) as batch:
        batch.add(events.Seal(id=id, covers=state.position, day=state.day, digest=digest))
    return Sealed(state.position, digest, batch.position)


def _why_no_seal(state: LedgerState) -> str | None:
    """A seal covers every pool, so one that left a pool out would fail each audit once the plug-in is back."""
    causes = "; ".join(state.unavailable().values())
    return f"no seal is made while {causes}" if causes else None


def repair_clock(writer: Writer, *, dry_run: bool = False, by: str | None = None) -> ClockRepaired:
    """After the clock was ahead and has been set right: takes back the ticks of days that have not come, frees those
    days for seals, and lets recording times follow the clock again."""
    writer.database.require()
    with writer.transaction(dry_run=dry_run) as transaction:
        before = transaction.state()
        with transaction.batch(writer.author(by)) as batch:
            if not clock_fault(batch.now, batch.last_recorded, before.zone):
                raise LedgerError("the clock and the log agree, so there is nothing to repair")
            first = transaction.log.position_known_at(batch.now - 1, before.position, before.decisions.repairs) + 1
            batch.fall_back_to_now()
            batch.add(events.ClockRepair(first=first, day=day_of(batch.now, before.zone)))
        after = transaction.state()
        dated = map(event_of, transaction.log.rows(first - 1, before.position, topics=_DATED))
        misdated = [event for event in dated if _is_misdated(event, after, batch.now)]
        rows = readable(Snapshot(after, transaction.names), misdated)
    ticks = len(before.standing_ticks()) - len(after.standing_ticks())
    day = None if after.day is None else date_of(after.day)
    return ClockRepaired((before if dry_run else after).position, dry_run, first, ticks, day, rows)


def _is_misdated(event: events.Event, state: LedgerState, now: int) -> bool:
    stands = not state.verdicts.is_struck(event.position) and event.position not in state.decisions.taken_back
    return stands and isinstance(event, events.Dated) and event.at > now
