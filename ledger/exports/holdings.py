"""What earlier rebuilds left in a target, and whether a new one would lose some of it, or leave it out of step."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, NoReturn

from xxhash import xxh3_64_hexdigest

from ledger.snapshots import names_in
from projections.errors import Problem, Refused
from projections.views.snapshot import Snapshot

_MOST_NAMED = 5


class HeldTable(NamedTuple):
    """A table that a rebuild made."""

    table: str
    place: str
    state: str | None  # its `state_of`, if that was noted
    overwritten: bool  # this run writes to its place
    pools_besides: Callable[[str], list[str]]


def state_of(snapshot: Snapshot) -> str:
    """A word that two rebuilds share only if their tables agree: the same log up to the same event, date and names."""
    position = snapshot.state.position
    recorded = snapshot.labels.stamps([position])[position].recorded
    names = sorted(snapshot.labels.names(range(1, len(snapshot.state.players) + 1)).items())
    names += sorted(names_in(snapshot).display_names().items())
    return xxh3_64_hexdigest(repr((position, recorded, snapshot.moment, names)).encode())


def check_nothing_is_lost(held: Sequence[HeldTable], tables: Collection[str], pool: str | None, state: str) -> None:
    for each in held:
        if each.table not in tables:
            continue
        if pool is not None and (others := sorted(each.pools_besides(pool))):
            named = ", ".join(others[:_MOST_NAMED]) + (", …" if len(others) > _MOST_NAMED else "")
            _refuse(f"{each.place} also has rows of other pools ({named}), which would be lost", "leave out --pool")
    others_held = [each for each in held if each.table not in tables]
    for each in others_held:
        if each.overwritten:
            _refuse(f"{each.place} has the table {each.table}, which would be lost", f"add {each.table} to --tables")
    if stale := [each for each in others_held if each.state != state]:
        places = dict.fromkeys(each.place for each in stale)
        names = [each.table for each in stale]
        cause = f"{', '.join(names)} in {', '.join(places)} would be left as of another date or position"
        _refuse(cause, f"add {','.join(names)} to --tables")


def _refuse(cause: str, remedy: str) -> NoReturn:
    advice = f"{remedy}, name another target, or pass --replace to keep only what this run writes"
    raise Refused(Problem(f"{cause}; {advice}", "into"))
