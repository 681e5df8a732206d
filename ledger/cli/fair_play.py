"""Commands for verdicts, and for players' names."""

from typing import TYPE_CHECKING, Annotated

import typer

from ledger.cli.asking import Yes, confirm
from ledger.cli.call import Call, DryRun, Limit, Note, Player, Pool, command
from ledger.cli.output import Output
from ledger.text import counted, decimal, short_time, signed
from projections.events import Reason

if TYPE_CHECKING:
    from projections.views.correction import Correction

Players = Annotated[list[str], typer.Argument(metavar="PLAYER...", help="One player's id, or several.")]
Targets = Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="One event's id, or several.")]
WholeBatch = Annotated[
    int | None, typer.Option(min=1, metavar="POSITION", help="All results of the import or batch at this position.")
]


def _show(call: Call, correction: "Correction") -> None:
    from projections.views.correction import Move

    call.out.show(correction, lambda: _tables(call.out, correction), correction.rows, Move)
    call.out.say(
        "A dry run: nothing was stored." if correction.dry_run else f"Stored at position {correction.position}."
    )


def _tables(out: Output, correction: "Correction") -> None:
    several = len({row.pool for row in correction.rows} | {row.pool for row in correction.ranks}) > 1
    out.line(f"Players who gain: {correction.gained:,}. Players who lose: {correction.lost:,}.")
    if correction.rows:
        out.line()
        out.table(
            ("Player", "Pool", "Category", "Before>", "After>", "Change>", "Direct"),
            (
                (
                    r.player,
                    r.pool * several,
                    r.category,
                    decimal(r.before),
                    decimal(r.after),
                    signed(r.after - r.before),
                    "yes" * r.direct,
                )
                for r in correction.rows
            ),
            f"The largest {len(correction.rows):,} of {counted(correction.moved, 'move')}",
        )
    if correction.ranks:
        out.line()
        out.table(
            ("Player", "Pool", "Category", "Before>", "After>"),
            ((r.player, r.pool * several, r.category, r.before or "-", r.after or "-") for r in correction.ranks),
            f"The top {len(correction.ranks):,} of {counted(correction.reranked, 'change')} of rank",
        )


@command("Fair play", writes=True)
def ban(
    call: Call,
    players: Players,
    reason: Annotated[Reason, typer.Option(help="Only cheating changes ratings.")],
    since: Annotated[str | None, typer.Option(metavar="T", help="Spare what was played before then.")] = None,
    keep_wins: Annotated[bool, typer.Option("--keep-wins", help="Keep the games that the cheater lost.")] = False,
    note: Note = None,
    dry_run: DryRun = False,
    limit: Limit = None,
) -> None:
    """Close accounts. For cheating, every rating becomes what it would be had they never played."""
    _show(
        call,
        call.ledger.ban(
            *players,
            reason=reason,
            since=since,
            keep_wins=keep_wins,
            note=note,
            dry_run=dry_run,
            limit=call.limit(limit),
        ),
    )


@command("Fair play", writes=True)
def unban(call: Call, players: Players, note: Note = None, dry_run: DryRun = False, limit: Limit = None) -> None:
    """Lift all of a player's bans, and restore every rating exactly."""
    _show(call, call.ledger.unban(*players, note=note, dry_run=dry_run, limit=call.limit(limit)))


def _strike_command(name: str, help: str) -> None:
    def strike(
        call: Call,
        ids: Targets = None,
        pool: Pool = None,
        batch: WholeBatch = None,
        note: Note = None,
        dry_run: DryRun = False,
        limit: Limit = None,
    ) -> None:
        if not ids and batch is None:
            raise typer.BadParameter("give an event's id, or --batch")
        judge = call.ledger.void if name == "void" else call.ledger.unvoid
        _show(call, judge(*ids or (), pool=pool, batch=batch, note=note, dry_run=dry_run, limit=call.limit(limit)))

    strike.__doc__ = help
    command("Fair play", name, writes=True)(strike)


_strike_command("void", "Strike a game, tally, tournament or opening, or take back a whole import.")
_strike_command("unvoid", "Bring back what was void.")


@command("Fair play", writes=True)
def merge(
    call: Call,
    player: Player,
    into: Annotated[str, typer.Option(metavar="PLAYER", help="The account that remains.")],
    note: Note = None,
    dry_run: DryRun = False,
    limit: Limit = None,
) -> None:
    """Rate one person's two accounts, or two spellings, as one."""
    _show(call, call.ledger.merge(player, into=into, note=note, dry_run=dry_run, limit=call.limit(limit)))


@command("Fair play", writes=True)
def unmerge(call: Call, player: Player, note: Note = None, dry_run: DryRun = False, limit: Limit = None) -> None:
    """Undo the merge of this account into another."""
    _show(call, call.ledger.unmerge(player, note=note, dry_run=dry_run, limit=call.limit(limit)))


@command("Fair play", timed=True)
def verdicts(call: Call) -> None:
    """List every verdict, and whether it is in force."""
    from projections.views.verdicts import VerdictRow

    found = call.ledger.verdicts(**call.when)
    cells = (
        (r.position, short_time(r.recorded), r.subject, r.terms, "yes" if r.in_force else "no", r.by, r.note)
        for r in found.rows
    )
    headers = ("Position>", "Recorded", "Verdict", "Terms", "In force", "By", "Note")
    call.out.show(
        found,
        lambda: call.out.table(headers, cells) if found.rows else call.out.line("No verdicts."),
        found.rows,
        VerdictRow,
    )


@command("Fair play", writes=True)
def rename(call: Call, old: Player, new: Annotated[str, typer.Argument(help="Their new id.")]) -> None:
    """Give a player a new id. Their history stays, and so does the old id, as an alias."""
    renamed = call.ledger.rename(old, new)
    call.out.show(renamed, lambda: call.out.line(f"{old} is now {renamed.player}."))


@command("Fair play", writes=True)
def erase(call: Call, player: Player, dry_run: DryRun = False, yes: Yes = False) -> None:
    """Remove a person's names for good. It cannot be undone. No rating moves."""
    plan = call.ledger.erase(player, dry_run=True)
    names = ", ".join(map(repr, plan.names))
    if dry_run:
        summary = f"This would erase {names}." if names else "The names are erased already."
        call.out.show(
            plan, lambda: call.out.line(f"{summary} The results stay, as {plan.player}. Nothing was changed.")
        )
        return
    if names:
        confirm(f"Erase {names} for good? It cannot be undone.", yes=yes, go_ahead_unasked=True)
    erased = call.ledger.erase(player)
    call.out.show(erased, lambda: call.out.line(f"The names are gone. Their results remain, as {erased.player}."))
