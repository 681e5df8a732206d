"""Admitting a batch, of one event or a million, a chunk at a time."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import orjson

from ledger.admission import pools, results, verdicts
from ledger.admission.context import UNKNOWN, Context, State, refuse
from ledger.admission.parsing import Event, checked
from ledger.store.recorder import LogRow
from projections.errors import Conflict, Problem, Refused

CHUNK = 1_000
POOL_ID = "@pool"
SERVICE_TYPES = frozenset({"game", "tally", "tournament", "guest_left"})
_LEDGERS_OWN_ID = re.compile(r"@([0-9]+|pool|seal-[0-9-]+)")
_ON_TIMELINE = frozenset({"game", "tournament", "guest_left", "opening"})
_TRANSLATORS: dict[str, verdicts.Translate] = {
    "game": results.game,
    "tally": results.tally,
    "tournament": results.tournament,
    "guest_left": results.guest_left,
    "pool": pools.pool,
    "rules": pools.rules,
    "opening": pools.opening,
    "ban": verdicts.ban,
    "unban": verdicts.unban,
    "void": verdicts.strike,
    "unvoid": verdicts.strike,
    "merge": verdicts.merge,
    "unmerge": verdicts.unmerge,
}


@dataclass
class Admitted:
    appended: int = 0
    duplicates: int = 0
    alters_checks: bool = False  # later batches must be checked against an image that has this one
    corrects: bool = False  # it moves ratings other than by results of its own
    openings: list[tuple[int, str, int, int]] = field(default_factory=list)  # for pools.check_openings
    results: list[tuple[str, str, tuple[int, ...]]] = field(default_factory=list)  # for changes_by, if asked for


def admit(events: Iterable[Any], context: Context, *, total: int | None, with_results: bool) -> Admitted:
    """Checks the events, and hands the new ones to the scribe."""
    admitted, remaining, line = Admitted(), iter(events), 1
    while sent := list(islice(remaining, CHUNK)):
        if line > 1:
            context.scribe.flush()
            context.transaction.progress("Storing events", line - 1, total)
        _look_up(chunk := checked(sent, line), context)
        try:
            for event in chunk:
                _admit_one(event, line, context, admitted, with_results)
                line += 1
        except Refused as refusal:
            raise type(refusal)(*(replace(problem, line=line) for problem in refusal.problems)) from None
    return admitted


def _look_up(chunk: list[Event], context: Context) -> None:
    """Fetches the chunk's stored ids and known names, in a query or two."""
    ids, names = defaultdict(list), set()
    for event in chunk:
        if event["type"] == "pool":
            ids[event["pool"]].append(POOL_ID)
        elif event.get("id"):
            ids[event.get("pool") or ""].append(event["id"])
        if "players" in event:
            for seat in event["players"] or ():
                names.add(seat["id"])
        elif "votes" in event:
            with suppress(Refused):  # said again in its turn, with the line
                names.update(results.voters_of(event))
        else:
            names.update(event[key] for key in ("player", "into") if key in event)
    context.by_id = {}
    for pool, wanted in ids.items():
        context.by_id |= {(pool, str(row.id)): row for row in context.transaction.log.with_ids(pool, wanted)}
    context.learn(names.difference(context.known))


def _admit_one(event: Event, line: int, context: Context, admitted: Admitted, with_results: bool) -> None:
    topic, pool, id = event["type"], event.get("pool") or "", event.get("id")
    if topic == "pool":
        id = POOL_ID
    elif id and id[0] == "@" and _LEDGERS_OWN_ID.fullmatch(id):
        refuse("id", f"{id!r} has the form of the ids that the ledger gives")
    row = context.by_id.get((pool, id)) if id else None
    context.is_repeat = row is not None
    state = _TRANSLATORS[topic](event, context)
    if row is not None:
        state = _same_as(row, topic, state, context)
        admitted.duplicates += 1
    else:
        scribe = context.scribe
        if "day" in state and (scribe.day is None or state["day"] > scribe.day):
            scribe.open_day(state["day"])
        id = id or f"@{scribe.position + 1}"
        context.by_id[pool, id] = row = scribe.add(topic, state, pool, id)
        admitted.appended += 1
        if topic in ("game", "tournament") and state["at"] >= context.latest_results.get(pool, state["at"]):
            context.latest_results[pool] = state["at"]
        if topic != "game" or "replaces" in state:
            _note_effects(topic, state, line, row, context, admitted, with_results)
    if with_results and topic in _ON_TIMELINE:
        place: int = state.get("place") or row.position
        admitted.results.append((pool, str(row.id), (state["at"], place, row.position)))


def _note_effects(
    topic: str, state: State, line: int, row: LogRow, context: Context, admitted: Admitted, with_results: bool
) -> None:
    admitted.alters_checks |= topic not in SERVICE_TYPES or "replaces" in state
    admitted.corrects |= "day" not in state and topic != "pool"
    admitted.corrects |= "replaces" in state
    if topic == "tally" and with_results and context.stored(row.pool, state["tournament"]):
        admitted.corrects = True
    if topic == "opening" and "reset" not in state:
        admitted.openings.append((line, row.pool, state["at"], row.position))


def _same_as(row: LogRow, topic: str, sent: State, context: Context) -> State:
    """The stored state of the event with this id, or a Conflict if it is not what was sent."""
    stored: State = orjson.loads(row.state)
    if row.topic != topic:
        differing = ["type"]
    elif sent == stored:
        return stored
    else:
        ignored = {"undated", "day", "place", *(["at"] if "undated" in sent and "undated" in stored else [])}
        one, other = _without_erased(sent, stored, context)
        differing = sorted(key for key in (one.keys() | other.keys()) - ignored if one.get(key) != other.get(key))
    if differing:
        what = f"the pool {row.pool!r}" if topic == "pool" else f"the id {row.id!r}"
        cause = f"conflict: {what} is recorded at position {row.position} with other content ({', '.join(differing)})"
        raise Conflict(Problem(cause, "pool" if topic == "pool" else "id"))
    return stored


def _without_erased(sent: State, stored: State, context: Context) -> tuple[State, State]:
    """An erased player's name is gone, so any name that is not otherwise in the event may stand for them."""
    keys = [key for key in ("player", "into") if key in stored]
    numbers = {*stored.get("players", ()), *(stored[key] for key in keys)}
    if set(sent.get("players", ())) | {sent[key] for key in keys} == numbers:
        return sent, stored
    named = numbers - context.transaction.names.erased({n for n in numbers if n <= context.transaction.tip.players})

    def masked(state: State) -> State:
        state = state | {key: state[key] if state[key] in named else UNKNOWN for key in keys}
        if "players" in state:
            state["players"] = [player if player in named else UNKNOWN for player in state["players"]]
        if "moves" in state:
            state["players"] = sorted(zip(state["moves"], state["players"], strict=True))
        return state

    return masked(sent), masked(stored)
