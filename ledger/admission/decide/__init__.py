"""Step three, and a pure function: given the ledger as it is now, the events that a command leads to, or a refusal."""

import re
from collections.abc import Callable, Iterable, Sequence

from ledger.admission.batch_state import MAX_MINUTES_AHEAD, BatchState, clock_fault
from ledger.admission.commands import refuse
from ledger.admission.decide import club, players, pools, results, verdicts
from ledger.admission.resolve import Command, Decided
from projections import events
from projections.days import MINUTE, date_of, day_of, start_of
from projections.events.runs import Games

_MOST_DAYS_AHEAD = 366  # of a season
_LEDGERS_OWN_ID = re.compile(r"@([0-9]+|pool|seal-[0-9-]+)")
_HANDLERS: dict[type, Callable[[BatchState, Command], Sequence[Decided]]] = {
    Games: results.games,
    events.Tally: results.tally,
    events.Tournament: results.tournament,
    events.Opening: results.opening,
    events.Adjustment: results.adjustment,
    events.GuestLeft: players.guest_left,
    events.DisplayName: players.display_name,
    events.NewPool: pools.new_pool,
    events.RulesChange: pools.change_rules,
    events.Season: pools.season,
    events.FirstSeason: pools.first_season,
    events.Club: club.describe_club,
    events.Rerate: pools.rerate,
    events.Import: pools.begin_import,
    events.Ban: verdicts.ban,
    events.Unban: verdicts.unban,
    events.Clear: verdicts.clear,
    events.Void: verdicts.void,
    events.Unvoid: verdicts.unvoid,
    events.Merge: verdicts.merge,
    events.Unmerge: verdicts.unmerge,
    events.Undo: verdicts.undo,
}


def decide(current: BatchState, command: Command) -> Sequence[Decided]:
    """The command's own event comes last. There is none if all that it asks for is already so."""
    event = command.event
    if isinstance(event, Games):
        is_given = not any(terms.undated for terms in event.terms)
        _check_time(current, command, "at", max(event.moments), is_given=is_given)
    elif isinstance(event, events.Season) and event.at > command.origin.now + MAX_MINUTES_AHEAD * MINUTE:
        _check_schedule(current, command)
    elif isinstance(event, events.Dated):
        _check_time(current, command, "at", event.at, is_given=not event.undated)
    elif isinstance(event, events.Ban) and event.since:
        _check_time(current, command, "since", event.since, is_given=True)
    return _HANDLERS[type(event)](current, command)


def check_ids(ids: Iterable[str | None]) -> None:
    for id in ids:
        if id and id[0] == "@" and _LEDGERS_OWN_ID.fullmatch(id):
            refuse("id", f"{id!r} has the form of the ids that the ledger gives")


def needs_whole_state(current: BatchState, command: Command) -> bool:
    """Whether `decide` will read more of the state than BatchState keeps up, so that it must first catch up."""
    event = command.event
    if isinstance(event, Games):
        return bool(players.contradictions(current, command))
    if isinstance(event, events.Ban):
        return current.verdicts.governing(event.player) is not None
    if isinstance(event, events.Undo):
        return command.target is None or isinstance(command.target, events.NewPool) or event.target in current.in_doubt
    return isinstance(event, events.Rerate)


def _check_schedule(current: BatchState, command: Command) -> None:
    """Reads go by whole days, so a season that is to come has to begin with one."""
    season = command.event
    zone = current.state.zone
    if season.day > day_of(command.origin.now, zone) + _MOST_DAYS_AHEAD:
        refuse("at", f"{date_of(season.day)} is more than a year ahead")
    if season.at != start_of(season.day, zone):
        cause = f"{current.time(season.at)} is in the future, so it must be the start of a day in {zone.key}"
        refuse("at", f"{cause}; give a date alone, such as {date_of(season.day + 1)}")


def _check_time(current: BatchState, command: Command, field: str, moment: int, *, is_given: bool) -> None:
    now = command.origin.now
    zone = current.state.zone
    if is_given and moment <= now:
        return
    fault = clock_fault(now, command.origin.last_recorded, zone)
    if moment > now + MAX_MINUTES_AHEAD * MINUTE:
        cause = f"{current.time(moment)} is more than {MAX_MINUTES_AHEAD} minutes in the future"
        hint = fault or f"the ledger's time zone is {zone.key}, where it is now {current.time(now)}"
        refuse(field, f"{cause}; {hint}")
    if fault and not is_given and command.target is None:
        refuse(field, f"is needed, since {fault}")
