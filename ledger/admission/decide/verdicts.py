"""Bans, voids, merges and undoing."""

from msgspec.structs import replace

from ledger.admission.batch_state import BatchState
from ledger.admission.commands import refuse
from ledger.admission.decide.players import require_known
from ledger.admission.resolve import VOIDABLE, Command
from projections import events
from projections.recorded.decisions import PoolRule, Replacement
from projections.state.compatibility import first_spared
from projections.views.wording import an_event

UNDOABLE = events.Verdict | PoolRule | events.Tick
_TERMS = ("since", "keep_wins", "refund")  # of a ban for cheating


def ban(current: BatchState, command: Command) -> list[events.Event]:
    require_known(command, "player")
    ban: events.Ban = command.event
    for field in _TERMS:
        if getattr(ban, field) and ban.reason != "cheating":
            refuse(field, f"is only for cheating: a ban for {ban.reason} changes no rating")
    if ban.refund and ban.keep_wins:
        refuse("refund", "cannot go with `keep_wins`: a refund already keeps every game of two sides")
    if in_force_already(current, ban):
        return []
    earlier = current.verdicts.governing(ban.player)
    if earlier and ban.reason == "cheating" and (spared := first_spared(current.state, current.verdicts, ban)):
        cause = f"would spare a result of {current.time(spared['at'])} that the ban at {earlier.position} strikes"
        milder_term = "refund" if ban.refund else "keep_wins"
        refuse("since" if ban.since != earlier.since else milder_term, f"{cause}; undo that ban first")
    return [ban]


def in_force_already(current: BatchState, verdict: events.Event) -> events.Event | None:
    """The ban, merge or re-rating of which this one is a duplicate."""
    if isinstance(verdict, events.Rerate):
        rules = (each for each in current.state.decisions.standing if isinstance(each, events.NewPool | events.Rerate))
        return [each for each in rules if each.pool == verdict.pool][-1]
    if isinstance(verdict, events.Merge):
        merge = current.verdicts.merges.get(verdict.player)
        is_same = merge and current.verdicts.person_of(verdict.into) == current.verdicts.person_of(verdict.player)
        return merge if is_same and verdict.into != verdict.player else None
    if isinstance(verdict, events.Ban):
        for ban in reversed(current.verdicts.bans_of(verdict.player)):
            if ban.reason == verdict.reason:
                is_same = all(getattr(ban, term) == getattr(verdict, term) for term in ("player", *_TERMS))
                return ban if is_same and verdict.note in (None, ban.note) else None
    return None


def unban(current: BatchState, command: Command) -> list[events.Event]:
    require_known(command, "player")
    unban: events.Unban = command.event
    name = command.sent.player
    reasons = sorted({ban.reason for ban in current.verdicts.bans_of(unban.player)})
    if unban.all and unban.reason:
        refuse("all", "give either `reason` or `all`")
    if not reasons:
        refuse("player", f"{name!r} is not banned")
    if unban.reason and unban.reason not in reasons:
        refuse("reason", f"{name!r} is banned for {' and '.join(reasons)}, and not for {unban.reason}")
    if unban.all or unban.reason:
        return [unban]
    if len(reasons) > 1:
        refuse(
            "reason", f"{name!r} is banned for {' and '.join(reasons)}; say which to lift with --reason, or give --all"
        )
    return [replace(unban, reason=reasons[0])]


def clear(current: BatchState, command: Command) -> list[events.Event]:
    """A second one is no duplicate, since it covers the games since the first."""
    require_known(command, "player")
    return [command.event]


def merge(current: BatchState, command: Command) -> list[events.Event]:
    require_known(command, "player", "into")
    merge: events.Merge = command.event
    player, into = command.sent.player, command.sent.into
    if in_force_already(current, merge):
        return []
    if merge.player in current.verdicts.merges:
        refuse("player", f"{player!r} is already merged; unmerge it first")
    if not current.verdicts.can_merge(merge.player, merge.into):
        refuse("into", f"{into!r} is {player!r}, or is merged into it")
    if current.is_guest_anywhere(merge.into) and not current.is_guest_anywhere(merge.player):
        refuse("into", f"{into!r} is a guest; merge the guest into the registered account")
    return [merge]


def unmerge(current: BatchState, command: Command) -> list[events.Event]:
    require_known(command, "player")
    if command.event.player not in current.verdicts.merges:
        refuse("player", f"{command.sent.player!r} is not merged into another account")
    return [command.event]


def void(current: BatchState, command: Command) -> list[events.Event]:
    void: events.Void = command.event
    if command.target:
        if void.with_edits:
            refuse("with_edits", "goes with `batch`")
        _check_target(current, command, must_be_void=False)
        return [void]
    if current.verdicts.void.has_all(void.first, void.last) and _void_of_batch(current, void):
        refuse("batch", "that batch is already void")
    return [replace(void, whole=True, edits=_edits_of(current, void) if void.with_edits else ())]


def _edits_of(current: BatchState, batch: events.Void) -> tuple[int, ...]:
    """The later games that replaced the batch's, and those that replaced them in turn."""
    edits = set[int]()
    for each in current.state.decisions.standing:
        if isinstance(each, Replacement) and (batch.first <= each.target <= batch.last or each.target in edits):
            edits.add(each.position)
    return tuple(sorted(position for position in edits if position > batch.last))


def unvoid(current: BatchState, command: Command) -> list[events.Event]:
    unvoid: events.Unvoid = command.event
    if command.target:
        _check_target(current, command, must_be_void=True)
        return [unvoid]
    if (void := _void_of_batch(current, unvoid)) is None:
        refuse("batch", "that batch is not void; a game that was voided singly is brought back by its id")
    return [replace(unvoid, lifts=void.position)]


def _check_target(current: BatchState, command: Command, *, must_be_void: bool) -> None:
    name, target = command.sent.target, command.target
    if target.topic not in VOIDABLE:
        refuse("target", f"{name!r} is {an_event(target.topic)}; only a {', '.join(VOIDABLE)} can be void")
    if target.position in current.verdicts.replaced:
        refuse("target", f"{name!r} was replaced, which strikes it for good")
    if (target.position in current.verdicts.void) != must_be_void:
        refuse("target", f"{name!r} is {'not' if must_be_void else 'already'} void")


def _void_of_batch(current: BatchState, batch: events.Strike) -> events.Void | None:
    """The latest void of this whole batch, unless it has been lifted. A verdict on a batch names no pool."""
    for strike in reversed(current.state.decisions.standing):
        if isinstance(strike, events.Strike) and not strike.pool and strike.last == batch.last:
            if isinstance(strike, events.Void):
                return strike
            if isinstance(strike, events.Unvoid) and not strike.lifts:
                return None
    return None


def undo(current: BatchState, command: Command) -> list[events.Event]:
    """Whether later events still fit afterwards is for `review` to say."""
    target = command.target
    state = current.state
    if target is None:
        refuse("target", f"the log ends at position {state.position}")
    if not isinstance(target, UNDOABLE):
        refuse("target", f"position {target.position} is {an_event(target.topic)}{_advice(target)}")
    is_taken_back = target.position in state.decisions.taken_back
    if is_taken_back or (isinstance(target, events.Tick) and target.position not in state.standing_ticks()["position"]):
        refuse("target", f"the {target.topic} at position {target.position} has already been taken back")
    if isinstance(target, events.NewPool) and state.pools[events.pool_name(target.pool)].has_standing_results():
        refuse("target", f"the pool {events.pool_name(target.pool)!r} has results that stand; void them first")
    return [command.event]


def _advice(target: events.Event) -> str:
    if isinstance(target, events.Import):
        return f"; `void --batch {target.position}` takes an import back"
    if target.topic in VOIDABLE:
        return f"; `void` strikes it by its id, {target.id!r}, and `void --batch {target.position}` its whole batch"
    return "; only a verdict, a change of rules, a re-rating, a season, a tick, an undo or an empty pool can be undone"
