"""Pools, their rules and openings: from the wire to the stored state."""

from collections.abc import Sequence

from ledger.admission.context import Context, State, refuse
from ledger.admission.parsing import Event
from projections import events
from projections.days import datetime_of
from projections.engine.journal import NONE
from projections.errors import Problem, Refused
from projections.state.ledger_state import LedgerState
from projections.state.rulebook import Rulebook
from projections.state.timeline import GAME, OPENING, TOURNAMENT
from projections.systems import system_named

DEFAULT_OPENING_DEVIATION = 100.0


def pool(event: Event, context: Context) -> State:
    """Every parameter is stored, so that a later release with other defaults cannot change this pool."""
    system = system_named(event["system"])
    params = system.checked(event.get("params") or {})
    if not context.is_repeat:
        context.rulebooks[event["pool"]] = Rulebook(system, params)
    return {"system": system.name, "params": params}


def rules(event: Event, context: Context) -> State:
    name, book = event["pool"], context.rulebook(event["pool"])
    state = context.dated(event.get("at"))
    state["params"] = {key: value if value % 1 else int(value) for key, value in event["params"].items()}
    if event.get("note"):
        state["note"] = event["note"]
    if context.is_repeat:
        return state
    book.system.checked(state["params"], book.values(book.at(state["at"])))
    if (latest := _latest_result(name, context)) is not None and state["at"] < latest:
        when = datetime_of(latest, context.zone).isoformat()
        refuse("at", f"is before the pool's latest result, at {when}; results keep the rules of their day")
    book = book.after([events.RulesChange(position=context.scribe.position + 1, recorded=0, by="", **state)])
    for epoch in book.epochs:  # a change that is dated before another must agree with that one too
        book.system.checked(book.values(epoch))
    context.rulebooks[name] = book
    return state


def _latest_result(name: str, context: Context) -> int | None:
    latest, state = context.latest_results.get(name), context.transaction.state()
    results = state.pools[name].timeline.results if name in state.pools else ()
    for index in reversed(range(len(results))):
        result = results[index]
        if result["kind"] in (GAME, TOURNAMENT) and not context.docket.mark_of(result["position"]):
            return int(result["at"] if latest is None else max(latest, result["at"]))
    return latest


def opening(event: Event, context: Context) -> State:
    system, name, rating = context.rulebook(event["pool"]).system, event["player"], event["rating"]
    if bool(event.get("category")) != bool(system.categories):
        refuse("category", f"{system.name} has {'several, so one is needed' if system.categories else 'no categories'}")
    if (system.whole and rating % 1) or rating < system.lowest:
        refuse("rating", f"must be a whole number from {system.lowest} in {system.name}")
    state = context.dated(event.get("at"))
    player = context.player(name, field="player")
    if not context.is_repeat:
        if player in context.docket.merges:
            refuse("player", f"{name!r} is merged into another account, which has the standing")
        if context.known[name].guest and not system.rates_guests:
            refuse("player", f"{name!r} is a guest, and {system.name} rates no guests")
    state |= {"player": player, "rating": rating, "games": event.get("games") or 0}
    state["deviation"] = event.get("deviation") or DEFAULT_OPENING_DEVIATION
    return state | {key: event[key] for key in ("category", "volatility", "peak", "reset") if event.get(key)}


def check_openings(state: LedgerState, openings: Sequence[tuple[int, str, int, int]]) -> None:
    """Refuses an opening, given as (line, pool, at, position), that wipes out a result recorded before it."""
    for line, name, at, position in openings:
        pool = state.pools[name]
        posting = pool.postings_of(pool.timeline.find((at, position, position)))[0]
        index = int(posting["previous"]) if posting["player"] else NONE
        while index != NONE:
            earlier = pool.journal.postings[index]
            result = pool.timeline.results[int(earlier["result"])]
            if result["kind"] == OPENING:
                break
            if result["kind"] in (GAME, TOURNAMENT) and result["position"] < position:
                when = datetime_of(int(result["at"]), state.zone).isoformat()
                cause = f"would wipe out this player's rated result of {when}; date it earlier, or say `reset`"
                raise Refused(Problem(cause, "at", line))
            index = int(earlier["previous"])
