"""Commands for running a service: the server, its keys and its webhooks."""

from typing import Annotated, Literal

import typer

from ledger.cli.call import Call, command, subcommands
from ledger.store.keys import Key
from ledger.webhooks.managing import Webhook
from projections.views.wording import counted, short_time

_key = subcommands("Setup", "key", "Create, list and revoke API keys.")
_webhook = subcommands("Setup", "webhook", "Push corrections to a service of yours, while a server runs.")
KeyName = Annotated[str, typer.Argument(help="The key's name, which is recorded with its events.")]
KeyPools = Annotated[list[str] | None, typer.Option(help="Limit a scorer or a service to this pool. May be repeated.")]
WebhookName = Annotated[str, typer.Argument(help="As `webhook list` shows.")]


@command("Setup")
def serve(
    call: Call,
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 is every one.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    public: Annotated[bool, typer.Option("--public", help="Show boards and players to callers with no key.")] = False,
    create: Annotated[
        bool, typer.Option("--create", help="Make the ledger if there is none, and print a link for its first admin.")
    ] = False,
    prefix: Annotated[
        str, typer.Option(metavar="PATH", help="The path under which a proxy offers this server, such as /ratings.")
    ] = "",
    lock_timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.01, max=3600, help="How long a write waits for another process.")
    ] = 10,
) -> None:
    """Run the HTTP API, the console and the midnight tick."""
    from ledger.application import Ledger
    from ledger.server.process import run

    with Ledger(call.db, lock_timeout=lock_timeout) as ledger:
        run(ledger, host, port, public=public, prefix=prefix, create=create)


@command(None, "create", writes=True, group=_key)
def create_key(
    call: Call,
    name: KeyName,
    role: Annotated[
        Literal["reader", "scorer", "service", "admin"], typer.Option(help="Each includes those before it.")
    ],
    pool: KeyPools = None,
    may: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE", help="Let a service also send adjustment, opening or void. May be repeated."),
    ] = None,
) -> None:
    """Create an API key. It is shown once."""
    key = call.ledger.create_key(name, role, pool or (), may=may or ())
    call.out.show({"key": key, "name": name, "role": role}, lambda: call.out.line(key))
    call.out.say("Keep it now: only its hash is stored.")


@command(None, "invite", writes=True, group=_key)
def invite_scorer(
    call: Call,
    name: KeyName,
    url: Annotated[str, typer.Option(help="The address at which the scorer reaches the server.")],
    pool: KeyPools = None,
) -> None:
    """Print a link that gives a scorer their key. It works once, within a week."""
    link = f"{url.rstrip('/')}/welcome?code={call.ledger.invite_scorer(name, pool or ())}"
    call.out.show({"link": link, "name": name}, lambda: call.out.line(link))


@command(None, "list", group=_key)
def list_keys(call: Call) -> None:
    """List the keys, without their secrets."""
    rows = call.ledger.keys()
    cells = (
        (
            key.name,
            f"{key.role} (invited)" if key.invited else key.role,
            ", ".join(key.pools),
            ", ".join(key.may),
            short_time(key.created),
            short_time(key.revoked),
        )
        for key in rows
    )
    headers = ("Name", "Role", "Pools", "May also send", "Created (UTC)", "Revoked (UTC)")
    call.out.show({"rows": rows}, lambda: call.out.table(headers, cells, nothing="No keys."), rows, Key)


@command(None, "revoke", group=_key)
def revoke_key(call: Call, name: KeyName) -> None:
    """Revoke a key. It stops working at once, on every server."""
    call.ledger.revoke_key(name)
    call.out.show({"revoked": name}, lambda: call.out.line(f"The key {name} is revoked."))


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
    call.out.show({"rows": rows}, lambda: call.out.table(headers, cells, nothing="No webhooks."), rows, Webhook)


@command(None, "test", group=_webhook)
def send_sample(call: Call, name: WebhookName) -> None:
    """Send a sample from this machine: one made-up row, whose position is 0."""
    status = call.ledger.test_webhook(name)
    call.out.show({"name": name, "status": status}, lambda: call.out.line(f"The receiver answered {status}."))


@command(None, "remove", group=_webhook)
def remove_webhook(call: Call, name: WebhookName) -> None:
    """Remove a webhook, with whatever it has not delivered."""
    call.ledger.remove_webhook(name)
    call.out.show({"removed": name}, lambda: call.out.line(f"The webhook {name} is removed."))
