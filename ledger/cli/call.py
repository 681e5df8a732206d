"""What all commands share: their registry, the options that several have, and the Call that carries them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Annotated, Any, Concatenate, Literal, TypeVar

import typer

from ledger.cli.asking import can_ask, choose
from ledger.cli.common_options import At, By, Db, FormatOption, KnownAt, Position
from ledger.cli.output import Output
from ledger.queries.parameters import numbers_from
from ledger.queries.question import REQUIRED, further_parameters, set_parameters
from ledger.snapshots import AsOf, Snapshots
from ledger.store.database import Database
from projections.errors import LedgerError, NotFound, Refused, SharedName, Unavailable, UnknownPlayer

if TYPE_CHECKING:
    from ledger.application import Ledger

C = TypeVar("C", bound=Callable[Concatenate["Call", ...], None])
Panel = Literal["Events", "Ratings", "Fair play", "Analysis", "Audit", "Setup"]
TABLE_ROWS = 20

registry = typer.Typer()  # of the commands that have been imported
GROUPS: dict[str, typer.Typer] = {}  # of subcommands, such as "season"

PoolOption = Annotated[str | None, typer.Option(help="Needed only if there are several pools.")]
PlayerArgument = Annotated[str, typer.Argument(metavar="PLAYER", help="A player's id or display name.")]
Limit = Annotated[int | None, typer.Option(min=0, help=f"The most rows. By default {TABLE_ROWS} in a table, else all.")]
Params = Annotated[list[str] | None, typer.Option("--param", metavar="NAME=NUMBER", help="May be repeated.")]
Contexts = Annotated[
    list[str] | None,
    typer.Option("--context", help="In bayes, a surface, map or mode with ratings of its own. Repeat it for each."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen, and store nothing.")]
Note = Annotated[str | None, typer.Option(help="Why. It is permanent, so leave names out.")]


@dataclass
class Call:
    db: str | None
    by: str | None
    when: AsOf
    out: Output
    stack: ExitStack
    _has_warned: bool = False

    @cached_property
    def ledger(self) -> "Ledger":
        from ledger.application import Ledger

        ledger = self.stack.enter_context(Ledger(self.db, by=self.by, progress=self.out.progress))
        self.stack.push(lambda _, error, __: self._warn_of_the_clock(ledger.snapshots, error))
        return ledger

    @cached_property
    def snapshots(self) -> Snapshots:
        """All that a question needs. A Ledger takes longer to import than most questions do to answer."""
        snapshots = self.stack.enter_context(closing(Snapshots.open(Database(self.db), self.out.progress)))
        self.stack.push(lambda _, error, __: self._warn_of_the_clock(snapshots, error))
        return snapshots

    def _warn_of_the_clock(self, snapshots: Snapshots, error: BaseException | None) -> None:
        """At the end of every command, where it is seen, and where a repair has already put it right."""
        if not isinstance(error, Unavailable) and not self._has_warned:
            with suppress(LedgerError):  # the command itself reports a ledger that cannot be read
                if (fault := snapshots.clock_fault()) and fault not in str(error):
                    self.out.say(f"Warning: {fault}.")
                    self._has_warned = True

    def limit(self, limit: int | None) -> int | None:
        return TABLE_ROWS if limit is None and self.out.format == "table" else limit


def command(
    panel: Panel | None,
    name: str | None = None,
    *,
    timed: bool = False,
    writes: bool = False,
    group: typer.Typer = registry,
) -> Callable[[C], C]:
    """Registers a function that takes a Call. It gains --db and --format, the time options if it is `timed`, and
    --by if it `writes`."""
    shared: dict[str, Any] = {"at": At, "known_at": KnownAt, "position": Position} if timed else {}
    shared |= {"db": Db, "format": FormatOption} | ({"by": By} if writes else {})

    def register(function: C) -> C:
        @wraps(function)
        def run(invocation: typer.Context, **options: Any) -> None:
            given = {key: options.pop(key) for key in shared}
            before_command = invocation.find_root().params
            when: Any = {key: given[key] for key in ("at", "known_at", "position") if timed}
            with ExitStack() as stack:
                out = stack.enter_context(Output(given["format"] or before_command["format"] or "table"))
                call = Call(given["db"] or before_command["db"], given.get("by"), when, out, stack)
                _with_names_settled(function, call, options)

        common = {key: (kind, None) for key, kind in shared.items()}
        set_parameters(run, {"invocation": (typer.Context, REQUIRED)} | further_parameters(function) | common)
        group.command(name or function.__name__.replace("_", "-"), rich_help_panel=panel)(run)
        return function

    return register


def _with_names_settled(function: Callable[..., None], call: Call, options: dict[str, Any]) -> None:
    """Runs a command. It asks who is meant by a name that several players have, and offers near ones for a slip."""
    while True:
        try:
            return function(call, **options)
        except UnknownPlayer as error:
            near = [player for player in call.ledger.search(error.name, limit=3, near=True) if player != error.name]
            offered = " or ".join(
                repr(player.name if player.name and not player.has_namesake else str(player)) for player in near
            )
            raise NotFound(f"{error}; did you mean {offered}?" if near else str(error)) from None
        except SharedName as error:
            typed = [each for value in options.values() for each in (value if isinstance(value, list) else [value])]
            if not can_ask() or error.name not in typed:
                raise
            chosen = choose(f"Several players are called {error.name}. Which one?", error.ids)
            options = _with_first_replaced(options, error.name, chosen)


def _with_first_replaced(options: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    for name, value in options.items():
        if value == old:
            return options | {name: new}
        if isinstance(value, list) and old in value:
            place = value.index(old)
            return options | {name: [*value[:place], new, *value[place + 1 :]]}
    return options


def subcommands(panel: Panel, name: str, help: str) -> typer.Typer:
    GROUPS[name] = group = typer.Typer(no_args_is_help=True)
    registry.add_typer(group, name=name, help=help, rich_help_panel=panel)
    return group


def built(name: str) -> Any:
    """The command or group with this name, or None. Typer would build all that are registered."""
    alone = copy(registry)
    alone.registered_commands = [each for each in registry.registered_commands if each.name == name]
    alone.registered_groups = [each for each in registry.registered_groups if each.name == name]
    return typer.main.get_group(alone).commands.get(name)


def parameters_from(pairs: list[str] | None, example: str = "k=24") -> dict[str, float]:
    """NAME=NUMBER pairs as parameters of a rating system, or as tiers."""
    with as_usage():
        return numbers_from(pairs or [], example)


@contextmanager
def as_usage() -> Iterator[None]:
    """An option that cannot be read is an error of usage."""
    try:
        yield
    except Refused as refusal:
        raise typer.BadParameter(str(refusal)) from None
