"""A pool's results under other rules. The one replay loop rates them, into a fork that is never stored."""

from collections.abc import Mapping

from projections.errors import Problem, Refused
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems import system_named


def rulebook_for(pool: Pool, system: str | None, params: Mapping[str, float]) -> Rulebook:
    """See Rulebook.rerated."""
    rulebook = pool.rulebook.rerated(pool.system if system is None else system_named(system), params)
    if rulebook.system.intake is not pool.system.intake:
        cause = f"{rulebook.system.name} rates {rulebook.system.intake.words}, and the pool {pool.name!r} has none"
        raise Refused(Problem(cause, "system"))
    rulebook.system.check_each(params)
    rulebook.check()
    return rulebook


def require_games(pool: Pool) -> None:
    if not pool.system.rates_games:
        raise Refused(Problem(f"{pool.name!r} has tournaments, and this needs a pool of games", "pool"))
