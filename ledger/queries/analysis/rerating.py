"""A pool's results under other rules. The one replay loop rates them, into a copy that is never stored."""

from collections.abc import Iterable, Mapping, Sequence

from projections.errors import Problem, Refused
from projections.state.compatibility import too_many, unfit_games, why_unfit
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems import system_named
from projections.systems.base import System


def rulebook_for(
    pool: Pool, system: str | None, params: Mapping[str, float], contexts: Sequence[str] | None = None
) -> Rulebook:
    """See Rulebook.rerated."""
    rulebook = pool.rulebook.rerated(pool.system if system is None else system_named(system), params, contexts)
    if rulebook.system.intake is not pool.system.intake:
        cause = f"{rulebook.system.name} rates {rulebook.system.intake.words}, and the pool {pool.name!r} has none"
        raise Refused(Problem(cause, "system"))
    rulebook.system.check_each(params)
    rulebook.check()
    return rulebook


def check_fit(pool: Pool, systems: Iterable[System]) -> list[str]:
    """Refuses a system that would misread the pool's teams, shares or weights. One that rates only games of two
    players leaves out the larger ones, and the answer has a note that says so."""
    notes = []
    for system in dict.fromkeys(systems):
        if system is not pool.system and (cause := why_unfit(pool, system)):
            if unfit_games(pool, system)[1] != too_many(system):
                raise Refused(Problem(cause, "system"))
            notes.append(f"{cause}. They are left out.")
    return notes


def require_games(pool: Pool) -> None:
    if not pool.system.rates_games:
        raise Refused(Problem(f"{pool.name!r} has tournaments, and this needs a pool of games", "pool"))
