"""Bans, voids and merges: from the wire to the stored state."""

from collections.abc import Callable
from functools import wraps

from ledger.admission.context import Context, State, refuse
from ledger.admission.parsing import Event
from projections import events
from projections.state.verdicts import REPLACED, VOID

_VOIDABLE = ("game", "tally", "tournament", "opening")
Translate = Callable[[Event, Context], State]


def _verdict(translate: Translate) -> Translate:
    """Adds the note, and enters the verdict in the docket that the rest of the batch is checked against."""

    @wraps(translate)
    def entered(event: Event, context: Context) -> State:
        state = translate(event, context) | ({"note": event["note"]} if event.get("note") else {})
        if not context.is_repeat:
            verdict = events.TOPICS[event["type"]](position=context.scribe.position + 1, recorded=0, by="", **state)
            assert isinstance(verdict, events.Verdict)
            context.docket.enter(verdict)
        return state

    return entered


@_verdict
def ban(event: Event, context: Context) -> State:
    state: State = {"player": context.existing_player("player", event["player"]).player, "reason": event["reason"]}
    for field in ("since", "keep_wins"):
        if event.get(field) and event["reason"] != "cheating":
            refuse(field, f"is only for cheating: a ban for {event['reason']} changes no rating")
    if event.get("since"):
        state["since"] = context.moment("since", event["since"])
    return state | ({"keep_wins": True} if event.get("keep_wins") else {})


@_verdict
def unban(event: Event, context: Context) -> State:
    player = context.existing_player("player", event["player"]).player
    if not context.is_repeat and not context.docket.bans_of(player):
        refuse("player", f"{event['player']!r} is not banned")
    return {"player": player}


@_verdict
def merge(event: Event, context: Context) -> State:
    player, into = (context.existing_player(field, event[field]) for field in ("player", "into"))
    if not context.is_repeat:
        if player.player in context.docket.merges:
            refuse("player", f"{event['player']!r} is already merged; unmerge it first")
        if context.docket.person_of(into.player) == player.player:
            refuse("into", f"{event['into']!r} is {event['player']!r}, or is merged into it")
        if into.guest and not player.guest:
            refuse("into", f"{event['into']!r} is a guest; merge the guest into the registered account")
    return {"player": player.player, "into": into.player}


@_verdict
def unmerge(event: Event, context: Context) -> State:
    player = context.existing_player("player", event["player"]).player
    if not context.is_repeat and player not in context.docket.merges:
        refuse("player", f"{event['player']!r} is not merged into another account")
    return {"player": player}


@_verdict
def strike(event: Event, context: Context) -> State:
    """A void or an unvoid."""
    if event.get("batch"):
        return _whole_batch(event, context)
    for field in ("pool", "target"):
        if not event.get(field):
            refuse(field, "is missing")
    context.rulebook(event["pool"])
    name, found = event["target"], context.stored(event["pool"], event["target"])
    if found is None:
        refuse("target", f"the pool {event['pool']!r} has no event {name!r}")
    position, topic, _ = found
    if topic not in _VOIDABLE:
        refuse("target", f"{name!r} is a {topic} event; only a {', '.join(_VOIDABLE)} can be void")
    if not context.is_repeat:
        if (mark := context.docket.mark_of(position)) & REPLACED:
            refuse("target", f"{name!r} was replaced, which strikes it for good")
        if bool(mark & VOID) == (event["type"] == "void"):
            refuse("target", f"{name!r} is {'already' if mark else 'not'} void")
    return {"first": position, "last": position}


def _whole_batch(event: Event, context: Context) -> State:
    if event.get("pool") or event.get("target"):
        refuse("batch", "give either `batch`, or `pool` and `target`")
    log, end = context.transaction.log, context.transaction.tip.head.position
    if event["batch"] > end or (member := log.head_at(event["batch"])) is None:
        refuse("batch", f"the log ends at position {end}")
    first, last = (log.position_known_at(moment, end) for moment in (member.recorded - 1, member.recorded))
    if not (voidable := log.rows(first, last, topics=_VOIDABLE, limit=1)):
        refuse("batch", f"the batch of positions {first + 1} to {last} has no result or opening")
    start = voidable[0].position
    if not context.is_repeat:
        voids = (context.docket.struck[start : last + 1] & VOID).sum()
        if voids == (last + 1 - start if event["type"] == "void" else 0):
            refuse("batch", f"that batch is {'already' if voids else 'not'} void")
    return {"first": start, "last": last}
