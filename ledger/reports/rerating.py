"""A pool's results under other rules. The one replay loop rates them, into a fork that is never stored."""

from collections.abc import Mapping
from dataclasses import replace

from projections.engine.segments import Tape
from projections.errors import Problem, Refused
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.state.timeline import Timeline
from projections.systems import system_named


def until(pool: Pool, moment: int) -> Pool:
    """The pool without its later results. Its timeline is in one piece, which each replay would otherwise copy."""
    count = pool.timeline.results.count_up_to("at", moment)
    seats = pool.timeline.first_seat(count)
    timeline = Timeline(Tape.of(pool.timeline.results.slice(0, count)), Tape.of(pool.timeline.seats.slice(0, seats)))
    return replace(pool, timeline=timeline, journal=pool.journal.cut(seats))


def rulebook_for(pool: Pool, system: str | None, params: Mapping[str, float]) -> Rulebook:
    """The given parameters hold from the first result to the last. The others are the pool's own, with their dated
    changes, or another system's defaults."""
    chosen = pool.system if system is None else system_named(system)
    if chosen is not pool.system:
        if chosen.rates_votes != pool.system.rates_votes:
            takes = "tournaments" if chosen.rates_votes else "games"
            raise Refused(Problem(f"{chosen.name} rates {takes}, and the pool {pool.name!r} has none", "system"))
        return Rulebook(chosen, chosen.checked(params))
    own = pool.rulebook
    first, *_ = [chosen.checked(params, own.values(rules)) for rules in own.epochs]
    changes = (replace(c, params={n: v for n, v in c.params.items() if n not in params}) for c in own.changes)
    return Rulebook(chosen, first, tuple(changes))


def require_games(pool: Pool) -> None:
    if pool.system.rates_votes:
        raise Refused(Problem(f"{pool.name!r} has tournaments, and this needs a pool of games", "pool"))
