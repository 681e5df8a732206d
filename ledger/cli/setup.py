"""Commands that set up a ledger, its pools, their rules, and keys."""

from typing import Annotated, Literal

import typer

from ledger.cli.call import Call, Note, Pool, command, parameters_from, subcommands
from ledger.cli.events import show_receipt
from ledger.text import short_time

_pool = subcommands("Setup", "pool", "Create a pool.")
_rules = subcommands("Setup", "rules", "Show or change a pool's rules.")
_key = subcommands("Setup", "key", "Create, list and revoke API keys.")
Params = Annotated[list[str] | None, typer.Option("--param", metavar="NAME=NUMBER", help="May be repeated.")]
KeyName = Annotated[str, typer.Argument(help="The key's name, which is recorded with its events.")]


@command("Setup", writes=True)
def init(
    call: Call, timezone: Annotated[str, typer.Option(help="Where days begin, such as Europe/Warsaw.")] = "UTC"
) -> None:
    """Create a ledger in a time zone, or set the zone of one that has no result, opening or season yet."""
    answer = {"timezone": timezone, "position": call.ledger.init(timezone)}
    call.out.show(
        answer, lambda: call.out.line(f"The ledger {call.ledger.database} is ready. Its days follow {timezone}.")
    )


@command(None, "create", writes=True, group=_pool)
def create_pool(
    call: Call,
    name: Annotated[str, typer.Argument(help="The pool's name.")],
    system: Annotated[str, typer.Option(help="`rating-ledger systems` lists them.")] = "elo",
    param: Params = None,
) -> None:
    """Create a pool: players who are rated against each other, under one system."""
    show_receipt(call, call.ledger.create_pool(name, system, parameters_from(param)))


@command("Setup", timed=True)
def pools(call: Call) -> None:
    """List the pools."""
    from projections.views.catalogue import PoolInfo

    rows = call.ledger.pools(**call.when)
    cells = (
        (r.pool, r.system, f"{r.players:,}", f"{r.results:,}", *map(short_time, (r.first_result, r.last_result)))
        for r in rows
    )
    headers = ("Pool", "System", "Players>", "Results>", "First", "Last")
    call.out.show(
        {"rows": rows}, lambda: call.out.table(headers, cells) if rows else call.out.line("No pools."), rows, PoolInfo
    )


@command("Setup")
def systems(call: Call, name: Annotated[str | None, typer.Argument(help="Only this system.")] = None) -> None:
    """List the rating systems, with their parameters and defaults."""
    from projections.systems import system_named

    rows = [info for info in call.ledger.systems() if name is None or info.system == system_named(name).name]

    def tables() -> None:
        for info in rows:
            cells = ((p.name, f"{p.default:.10g}", f"{p.low:.10g} to {p.high:.10g}", p.meaning) for p in info.params)
            call.out.table(("Parameter", "Default>", "Range", "Meaning"), cells, f"{info.system}: {info.summary}")
            call.out.line()

    call.out.show({"rows": rows}, tables, [{"system": info.system} | vars(p) for info in rows for p in info.params])


@command(None, "show", timed=True, group=_rules)
def show_rules(call: Call, pool: Pool = None) -> None:
    """Show the parameters in force, and the dated list of changes."""
    from projections.views.catalogue import RulesRow

    rules = call.ledger.rules(pool, **call.when)

    def tables() -> None:
        title = f"{rules.pool} ({rules.system}) as of {short_time(rules.as_of) or 'the start'}"
        call.out.table(
            ("Parameter", "Value>"), ((name, f"{value:.10g}") for name, value in rules.params.items()), title
        )
        call.out.line()
        cells = [
            (short_time(row.at), name, f"{row.previous[name]:.10g}", f"{value:.10g}", row.note)
            for row in rules.rows[1:]
            for name, value in row.params.items()
        ]
        call.out.table(("From", "Parameter", "Was>", "Became>", "Note"), cells, "Changes" if cells else "No changes.")

    call.out.show(rules, tables, rules.rows, RulesRow)


@command(None, "set", writes=True, group=_rules)
def set_rules(
    call: Call,
    pairs: Annotated[list[str] | None, typer.Argument(metavar="NAME=NUMBER...", help="Such as k=24.")] = None,
    param: Params = None,
    pool: Pool = None,
    at: Annotated[str | None, typer.Option(metavar="T", help="From when. By default, now.")] = None,
    note: Note = None,
) -> None:
    """Change parameters from a moment on. Earlier results keep the rules of their day."""
    if not (params := parameters_from([*(pairs or ()), *(param or ())])):
        raise typer.BadParameter("give at least one NAME=NUMBER")
    show_receipt(call, call.ledger.set_rules(params, pool=pool, at=at, note=note))


@command(None, "create", writes=True, group=_key)
def create_key(
    call: Call,
    name: KeyName,
    role: Annotated[Literal["reader", "service", "admin"], typer.Option(help="Each includes those before it.")],
    pool: Annotated[list[str] | None, typer.Option(help="Limit a service to this pool. May be repeated.")] = None,
) -> None:
    """Create an API key. It is shown once."""
    key = call.ledger.create_key(name, role, pool or ())
    call.out.show({"key": key, "name": name, "role": role}, lambda: call.out.line(key))
    call.out.say("Keep it now: only its hash is stored.")


@command(None, "list", group=_key)
def list_keys(call: Call) -> None:
    """List the keys, without their secrets."""
    from ledger.store.keys import Key

    rows = call.ledger.keys()
    cells = ((k.name, k.role, ", ".join(k.pools), short_time(k.created), short_time(k.revoked)) for k in rows)
    headers = ("Name", "Role", "Pools", "Created (UTC)", "Revoked (UTC)")
    call.out.show(
        {"rows": rows}, lambda: call.out.table(headers, cells) if rows else call.out.line("No keys."), rows, Key
    )


@command(None, "revoke", group=_key)
def revoke_key(call: Call, name: KeyName) -> None:
    """Revoke a key. It stops working at once, on every server."""
    call.ledger.revoke_key(name)
    call.out.show({"revoked": name}, lambda: call.out.line(f"The key {name} is revoked."))
