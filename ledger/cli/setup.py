"""Commands that set up a ledger, its pools and their rules."""

from collections.abc import Mapping
from typing import Annotated

import typer

from ledger.cli.call import Call, Contexts, Note, Params, PoolOption, command, parameters_from, subcommands
from ledger.cli.events import show_receipt
from ledger.cli.output import Output
from ledger.cli.questions import Asked, layout, table_for
from ledger.queries.boards.pools import PoolInfo, pools
from ledger.queries.boards.rules import PoolRules, rules
from projections.systems import system_named
from projections.views.wording import as_of, short_time

_pool = subcommands("Setup", "pool", "Create a pool.")
_rules = subcommands("Setup", "rules", "Show or change a pool's rules.")
Tiers = Annotated[
    list[str] | None,
    typer.Option("--tier", metavar="NAME=RATING", help="A tier, and the rating at which it begins. May be repeated."),
]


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
    tier: Tiers = None,
    contexts: Contexts = None,
) -> None:
    """Create a pool: players who are rated against each other, under one system."""
    params = parameters_from(param)
    tiers = _tiers_from(tier)
    show_receipt(call, call.ledger.create_pool(name, system, params, tiers=tiers, contexts=contexts))


def _tiers_from(pairs: list[str] | None) -> dict[str, float] | None:
    return parameters_from(pairs, example="Gold=1600") if pairs else None


@layout(pools)
def show_pools(asked: Asked[list[PoolInfo]]) -> None:
    asked.show(lambda: asked.table("No pools."))


@command("Setup")
def systems(call: Call, name: Annotated[str | None, typer.Argument(help="Only this system.")] = None) -> None:
    """List the rating systems, with their parameters and defaults."""
    rows = [info for info in call.ledger.systems() if name is None or info.system == system_named(name).name]

    def tables() -> None:
        for info in rows:
            cells = ((p.name, f"{p.default:.10g}", f"{p.low:.10g} to {p.high:.10g}", p.meaning) for p in info.params)
            call.out.table(("Parameter", "Default>", "Range", "Meaning"), cells, f"{info.system}: {info.summary}")
            if info.package:
                call.out.line(f"From {info.package}, whose rules have the version {info.version}.")
            call.out.line()

    call.out.show({"rows": rows}, tables, [{"system": info.system} | vars(p) for info in rows for p in info.params])


@table_for(rules)
def show_rules(out: Output, rules: PoolRules) -> None:
    title = f"{rules.pool} ({rules.system}) {as_of(rules.as_of)}"
    out.table(("Parameter", "Value>"), ((name, f"{value:.10g}") for name, value in rules.params.items()), title)
    if rules.tiers:
        out.line(f"\nTiers: {_tiers_in_words(rules.tiers)}")
    if rules.contexts:
        out.line(f"\nContexts: {', '.join(rules.contexts)}")
    changes = []
    for row in rules.rows[1:]:
        for name, value in row.params.items():
            changes.append((short_time(row.at), name, f"{row.previous[name]:.10g}", f"{value:.10g}", row.note))
        if row.tiers is not None:
            changes.append((short_time(row.at), "tiers", "", _tiers_in_words(row.tiers), row.note))
    out.line()
    out.table(("From", "Parameter", "Was>", "Became>", "Note"), changes, "Changes" if changes else "No dated changes.")
    reratings = []
    for each in rules.reratings:
        system = each.system if each.system == each.previous_system else f"{each.previous_system} to {each.system}"
        params = " ".join(f"{name}={value:.10g}" for name, value in each.params.items())
        if each.contexts is not None:
            params = f"{params} contexts: {', '.join(each.contexts) or 'none'}".lstrip()
        reratings.append((short_time(each.recorded), system, params, each.position, each.note))
    if reratings:
        out.line()
        out.table(("Recorded", "System", "Parameters", "Position>", "Note"), reratings, "Rated anew from the start")


def _tiers_in_words(tiers: Mapping[str, float | None]) -> str:
    words = [name if begins is None else f"{name} from {begins:g}" for name, begins in tiers.items()]
    return ", ".join(words) or "none"


@command(None, "set", writes=True, group=_rules)
def set_rules(
    call: Call,
    pairs: Annotated[list[str] | None, typer.Argument(metavar="NAME=NUMBER...", help="Such as k=24.")] = None,
    param: Params = None,
    tier: Tiers = None,
    no_tiers: Annotated[bool, typer.Option("--no-tiers", help="Remove the pool's tiers.")] = False,
    pool: PoolOption = None,
    at: Annotated[str | None, typer.Option(metavar="T", help="From when. By default, now.")] = None,
    note: Note = None,
) -> None:
    """Change parameters or tiers from a moment on. Earlier results keep their rules; `rerate` changes those too."""
    if tier and no_tiers:
        raise typer.BadParameter("give either --tier or --no-tiers")
    params = parameters_from([*(pairs or ()), *(param or ())])
    tiers = {} if no_tiers else _tiers_from(tier)
    if not params and tiers is None:
        raise typer.BadParameter("give at least one NAME=NUMBER, or --tier")
    show_receipt(call, call.ledger.set_rules(params, tiers=tiers, pool=pool, at=at, note=note))
