"""Commands for verdicts, and for players' names."""

from collections.abc import Callable
from functools import wraps
from shlex import quote
from typing import Annotated, Any, Concatenate, Unpack

import typer

from ledger.cli.asking import Yes, can_ask, choose, confirm
from ledger.cli.call import Call, DryRun, Limit, Note, PlayerArgument, PoolOption, command
from ledger.cli.corrections import show_correction
from ledger.cli.events import show_receipt
from ledger.corrections.correction import Correction
from ledger.queries.fair_play.verdicts import ban_reasons
from ledger.queries.players.search import player_meant
from ledger.queries.question import REQUIRED, further_parameters, set_parameters
from ledger.writes.fair_play import VerdictOptions
from projections.events import Reason
from projections.views.wording import counted, decimal, listed

PlayerArguments = Annotated[
    list[str], typer.Argument(metavar="PLAYER...", help="One player or several, by id or display name.")
]
Targets = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="One event's id, or several.")]
WholeBatch = Annotated[
    int | None, typer.Option(min=1, metavar="POSITION", help="All results of the import or batch at this position.")
]


def _verdict(give: Callable[Concatenate[Call, ...], Correction]) -> None:
    """Registers a command that gives a verdict. It gains --note, --dry-run and --limit, and shows whom it moves."""

    @wraps(give)
    def run(call: Call, limit: int | None, **options: Any) -> None:
        show_correction(call, give(call, limit=call.limit(limit), **options))

    shared = {"note": (Note, None), "dry_run": (DryRun, False), "limit": (Limit, None)}
    set_parameters(run, {"call": (Call, REQUIRED)} | further_parameters(give) | shared)
    command("Fair play", writes=True)(run)


@_verdict
def ban(
    call: Call,
    players: PlayerArguments,
    reason: Annotated[Reason, typer.Option(help="Only cheating changes ratings.")],
    since: Annotated[str | None, typer.Option(metavar="T", help="Spare what was played before then.")] = None,
    keep_wins: Annotated[bool, typer.Option("--keep-wins", help="Keep the games that the cheater lost.")] = False,
    refund: Annotated[
        bool, typer.Option("--refund", help="Keep the games of two sides, and give opponents back what they lost.")
    ] = False,
    **options: Unpack[VerdictOptions],
) -> Correction:
    """Close accounts. For cheating, every rating becomes what it would be had they never played."""
    return call.ledger.ban(*players, reason=reason, since=since, keep_wins=keep_wins, refund=refund, **options)


@command("Fair play", writes=True)
def adjust(
    call: Call,
    player: PlayerArgument,
    points: Annotated[float, typer.Option(metavar="N", help="The points to add. A penalty is negative.")],
    pool: PoolOption = None,
    category: Annotated[str | None, typer.Option(help="Which rating, in a pool that has several.")] = None,
    at: Annotated[str | None, typer.Option(metavar="T", help="When it takes effect. By default, now.")] = None,
    id: Annotated[str | None, typer.Option(help="An id of your own, so that a retry stores nothing.")] = None,
    note: Note = None,
    dry_run: DryRun = False,
) -> None:
    """Give a player a penalty or a bonus. It is no game, and `void` takes it back."""
    receipt = call.ledger.adjust(player, points, pool=pool, category=category, at=at, note=note, id=id, dry_run=dry_run)
    show_receipt(call, receipt, dry_run=dry_run)
    for change in receipt.changes:
        call.out.say(f"{change.player.in_full} goes from {decimal(change.before)} to {decimal(change.after)}.")
        if not dry_run:
            call.out.say(f"To take it back: rating-ledger void {quote(str(change.event))} --pool {quote(change.pool)}")
    if not receipt.changes:
        call.out.say(f"It moves nothing: {player} has no rating there at that time.")


@_verdict
def unban(
    call: Call,
    players: PlayerArguments,
    reason: Annotated[Reason | None, typer.Option(help="Which bans to lift, if there are several.")] = None,
    all: Annotated[bool, typer.Option("--all", help="Lift every ban, whatever its reason.")] = False,
    **options: Unpack[VerdictOptions],
) -> Correction:
    """Lift a player's bans for one reason, and restore every rating exactly."""
    if not (reason or all) and len(players) == 1 and can_ask():
        reasons = call.ledger.ask(ban_reasons, players[0])
        if len(reasons) > 1:
            answer = choose(f"{players[0]} is banned for {' and '.join(reasons)}. Lift which?", [*reasons, "all"])
            reason = next((each for each in reasons if each == answer), None)
            all = answer == "all"
    return call.ledger.unban(*players, reason=reason, all=all, **options)


@command("Fair play", writes=True)
def clear(call: Call, players: PlayerArguments, note: Note = None, dry_run: DryRun = False) -> None:
    """Record that you have looked and found nothing. Only games played from now on are evidence against them."""
    show_receipt(call, call.ledger.clear(*players, note=note, dry_run=dry_run), dry_run=dry_run)
    call.out.say(f"{'This would clear' if dry_run else 'Cleared'} {listed(players)}. No rating moves.")


@_verdict
def undo(
    call: Call,
    positions: Annotated[
        list[int] | None, typer.Argument(metavar="[POSITION]...", min=1, help="As `verdicts` and `log` show.")
    ] = None,
    batch: Annotated[
        int | None, typer.Option(min=1, metavar="POSITION", help="All the verdicts that were given with this one.")
    ] = None,
    **options: Unpack[VerdictOptions],
) -> Correction:
    """Take back a verdict, change of rules, re-rating, season, tick, undo or empty pool, as if it had never come."""
    if not positions and batch is None:
        raise typer.BadParameter("give a position, or --batch")
    return call.ledger.undo(*positions or (), batch=batch, **options)


@_verdict
def void(
    call: Call,
    ids: Targets = None,
    pool: PoolOption = None,
    batch: WholeBatch = None,
    with_edits: Annotated[
        bool, typer.Option("--with-edits", help="Also strike the games that have replaced the batch's.")
    ] = False,
    between: Annotated[
        tuple[str, str] | None, typer.Option(metavar="A B", help="All the games in which these two were opponents.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="T", help="With --between: spare the earlier games.")] = None,
    **options: Unpack[VerdictOptions],
) -> Correction:
    """Strike a game, tally, tournament or opening, the games between two players, or a whole import."""
    if not ids and batch is None and between is None:
        raise typer.BadParameter("give an event's id, --batch or --between")
    return call.ledger.void(
        *ids or (), pool=pool, batch=batch, with_edits=with_edits, between=between, since=since, **options
    )


@_verdict
def unvoid(
    call: Call,
    ids: Targets = None,
    pool: PoolOption = None,
    batch: WholeBatch = None,
    **options: Unpack[VerdictOptions],
) -> Correction:
    """Bring back what was void."""
    if not ids and batch is None:
        raise typer.BadParameter("give an event's id, or --batch")
    return call.ledger.unvoid(*ids or (), pool=pool, batch=batch, **options)


@_verdict
def merge(
    call: Call,
    player: PlayerArgument,
    into: Annotated[str, typer.Option(metavar="PLAYER", help="The account that remains.")],
    **options: Unpack[VerdictOptions],
) -> Correction:
    """Rate one person's two accounts, or two spellings, as one."""
    return call.ledger.merge(player, into=into, **options)


@_verdict
def unmerge(call: Call, player: PlayerArgument, **options: Unpack[VerdictOptions]) -> Correction:
    """Undo the merge of this account into another."""
    return call.ledger.unmerge(player, **options)


@command("Fair play", writes=True)
def rename(call: Call, old: PlayerArgument, new: Annotated[str, typer.Argument(help="Their new id.")]) -> None:
    """Give a player a new id. Their history stays, and so does the old id, as an alias."""
    renamed = call.ledger.rename(call.ledger.ask(player_meant, old), new)
    call.out.show(renamed, lambda: call.out.line(f"{old} is now {renamed.player}."))


@command("Fair play", writes=True)
def erase(
    call: Call,
    player: Annotated[str | None, typer.Argument(help="The player's id or display name.")] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Erase an imported file's name instead.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Remove a person's names for good. It cannot be undone. No rating moves."""
    if source is not None and player is None:
        _erase_source(call, source, dry_run=dry_run, yes=yes)
        return
    if player is None or source is not None:
        raise typer.BadParameter("give either a PLAYER or --source NAME")
    meant = call.ledger.ask(player_meant, player)
    warnings = ""
    if meant.name == player != meant:  # a script that meant an id, which is gone, must not erase its namesake
        warnings += f"{player} is the display name of {meant}. "
        player = meant
    plan = call.ledger.erase(player, dry_run=True)
    names = ", ".join(map(repr, plan.names))
    if plan.other_accounts:
        warnings += f"{player} is merged with {', '.join(plan.other_accounts)}, who would be erased too. "
    if plan.banned_for:
        warnings += f"{player} is banned ({', '.join(plan.banned_for)}). Erasing frees the id to play again. "
    if dry_run:
        summary = f"{warnings}This would erase {names}." if names else "The names are erased already."
        call.out.show(
            plan, lambda: call.out.line(f"{summary} The results stay, as {plan.player}. Nothing was changed.")
        )
        return
    if names:
        confirm(f"{warnings}Erase {names} for good? It cannot be undone.", yes=yes, go_ahead_unasked=not warnings)
    erased = call.ledger.erase(player)
    done = f"Erased {names}." if names else "The names are gone."
    freed = " The ban stays with that placeholder, so the id can play again." if erased.banned_for else ""
    call.out.show(erased, lambda: call.out.line(f"{done} Their results remain, as {erased.player}.{freed}"))


def _erase_source(call: Call, source: str, *, dry_run: bool, yes: bool) -> None:
    erased = call.ledger.erase_source(source, dry_run=True)
    whose = f"the name of {counted(len(erased.imports), 'import')}"
    if not dry_run:
        confirm(f"Erase {whose} for good? It cannot be undone.", yes=yes, go_ahead_unasked=True)
        erased = call.ledger.erase_source(source)
    done = f"This would erase {whose}. Nothing was changed." if dry_run else f"Erased {whose}. The games stay."
    call.out.show(erased, lambda: call.out.line(done))
