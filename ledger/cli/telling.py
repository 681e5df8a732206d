"""Commands for telling players of corrections: the feed, and the webhooks that push it."""

from typing import Annotated

import typer

from ledger.cli.call import Call, command, subcommands
from ledger.cli.questions import Asked, layout
from ledger.queries.fair_play.corrections import Corrections, corrections
from ledger.webhooks.managing import Webhook
from projections.views.wording import counted, decimal, short_time, signed

_webhook = subcommands("Setup", "webhook", "Push corrections to a service of yours, while a server runs.")
Name = Annotated[str, typer.Argument(help="As `webhook list` shows.")]


@layout(corrections)
def show_corrections(asked: Asked[Corrections]) -> None:
    page = asked.answer
    out = asked.call.out
    headers = ("Position>", "Cause", "Player", "Pool", "Category", "Before>", "After>", "Change>", "Direct")
    cells = (
        (
            row.position,
            f"{row.cause.type} for {row.cause.reason}" if row.cause.reason else row.cause.type,
            row.player,
            row.pool,
            row.category,
            decimal(row.before),
            decimal(row.after),
            signed(row.after - row.before),
            "yes" if row.direct else None,
        )
        for row in page.rows
    )
    asked.show(lambda: out.table(headers, cells) if page.rows or page.more else out.line("No corrections."))
    if page.more:
        out.say(f"There may be more: go on with --after {page.position} --offset {page.offset}.")
    for pool in page.left_out:
        out.say(f"Some moves in {pool} are left out, since the plug-in that then rated it is not installed.")


@command(None, "add", group=_webhook)
def add_webhook(
    call: Call,
    url: Annotated[str, typer.Argument(help="Where to post, with http:// or https://.")],
    name: Annotated[str | None, typer.Option(help="By default webhook-1, webhook-2 and so on.")] = None,
    pool: Annotated[list[str] | None, typer.Option(help="Only this pool. May be repeated.")] = None,
    after: Annotated[
        int | None, typer.Option(metavar="POSITION", min=0, help="Start after this position. By default, now.")
    ] = None,
) -> None:
    """Add a webhook, and print the secret that signs its messages. It is shown once."""
    added = call.ledger.add_webhook(url, name=name, pools=pool or (), after=after)
    call.out.show(added, lambda: call.out.line(added.secret))
    call.out.say(f"Keep the secret now. A server sends {added.name} the corrections after position {added.position}.")


@command(None, "list", group=_webhook)
def list_webhooks(call: Call) -> None:
    """List the webhooks, without their secrets, and how far behind each is."""
    rows = call.ledger.webhooks()
    headers = ("Name", "URL", "Pools", "Position>", "Behind", "Since (UTC)", "Failures>", "Last failure")
    cells = (
        (
            row.name,
            row.url,
            row.pools,
            row.position,
            counted(row.behind, "verdict") if row.behind else "up to date",
            short_time(row.waiting_since),
            row.failures or None,
            row.error,
        )
        for row in rows
    )
    out = call.out
    out.show({"rows": rows}, lambda: out.table(headers, cells) if rows else out.line("No webhooks."), rows, Webhook)


@command(None, "test", group=_webhook)
def send_sample(call: Call, name: Name) -> None:
    """Send a sample from this machine: one made-up row, whose position is 0."""
    status = call.ledger.test_webhook(name)
    call.out.show({"name": name, "status": status}, lambda: call.out.line(f"The receiver answered {status}."))


@command(None, "remove", group=_webhook)
def remove_webhook(call: Call, name: Name) -> None:
    """Remove a webhook, with whatever it has not delivered."""
    call.ledger.remove_webhook(name)
    call.out.show({"removed": name}, lambda: call.out.line(f"The webhook {name} is removed."))
