"""The `add` command."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger.cli.asking import Yes, can_ask, choose, confirm
from ledger.cli.call import Call, DryRun, PoolOption, command
from ledger.cli.events import show_level_changes, show_outliers, show_receipt
from projections.errors import SharedName
from projections.views.wording import decimal, signed

if TYPE_CHECKING:
    from ledger.writer import Receipt


@command("Events", writes=True)
def add(
    call: Call,
    winner: Annotated[str, typer.Argument(metavar="WINNER", help='A name, or a team such as "Ana & Bo".')],
    loser: Annotated[str, typer.Argument(metavar="LOSER", help="The same.")],
    score: Annotated[
        str | None, typer.Argument(metavar="[SCORE]", help="The winner's points first, such as 11-7.")
    ] = None,
    draw: Annotated[bool, typer.Option("--draw", help="Nobody won.")] = False,
    pool: PoolOption = None,
    category: Annotated[str | None, typer.Option(help="Such as blitz, in a pool that has categories.")] = None,
    context: Annotated[str | None, typer.Option(help="Such as a surface, a map or a mode.")] = None,
    first: Annotated[str | None, typer.Option(metavar="NAME", help="Who had White, or was at home.")] = None,
    date: Annotated[
        str | None, typer.Option("--date", "--at", metavar="T", help="When it was played. By default, now.")
    ] = None,
    id: Annotated[str | None, typer.Option(help="The game's id. With one, a repeat stores nothing.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Record one game. It asks about a new name, and about a date that is far from the pool's other results."""
    from ledger.writes.typed_games import NeedsCategory, NewPlayers, OddDate

    record = partial(
        call.ledger.add_game, winner, loser, score=score, draw=draw, pool=pool, first=first, at=date, id=id
    )
    answers: dict[str, Any] = {"new_players": yes or dry_run, "odd_date": yes or dry_run, "meant": {}}
    while True:
        try:
            receipt = record(category=category and category.lower(), context=context, dry_run=dry_run, **answers)
            break
        except NeedsCategory as question:
            if not can_ask():
                raise
            category = typer.prompt(f"Which category ({', '.join(question.categories)})", err=True)
        except SharedName as question:  # here, since the name may be one of a team's
            if not can_ask():
                raise
            answers["meant"][question.name] = choose(
                f"Several players are called {question.name}. Which one?", question.ids
            )
        except NewPlayers as question:
            for name in question.names:
                near = question.near[name]
                hint = f" (there is {', '.join(map(repr, near))})" if near else ""
                confirm(f"Nobody is called {name!r}{hint}. Add a new player?", yes=False, go_ahead_unasked=not near)
            answers["new_players"] = True
        except OddDate as question:
            confirm(f"{question}. Is that date right?", yes=False)
            answers["odd_date"] = True
    if call.out.format == "table" and receipt.changes:
        _show_changes(call, receipt, dry_run)
    else:
        show_receipt(call, receipt, dry_run=dry_run, new_players=receipt.new_players)
    for name in receipt.new_players if call.out.format == "table" else ():
        call.out.line(f"{name} {'would be' if dry_run else 'is'} a new player.")


def _show_changes(call: Call, receipt: "Receipt", dry_run: bool) -> None:
    rows = [(c.player, decimal(c.before), decimal(c.after), signed(c.after - c.before)) for c in receipt.changes]
    call.out.table(("Player", "Before>", "After>", "Change>"), rows)
    show_level_changes(call, receipt)
    game = receipt.changes[0]
    stored = "Recorded" if receipt.appended else "Already recorded"
    call.out.line("Nothing was stored." if dry_run else f"{stored} in {game.pool}, as {game.event}.")
    show_outliers(call, receipt)
