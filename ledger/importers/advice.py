"""Whether an import should offer to tune its pool."""

import numpy as np
import polars as pl

from projections.recorded.timeline import GAME
from projections.state.pool import Pool
from projections.systems.base import System
from projections.systems.params import LISTING_PARAMS

WORTH_TUNING_FROM = 1_000  # games
_FAR_FROM_EVEN = 0.04  # in the first side's mean score
_WINNER_FIRST = 0.9  # a higher score says only that the file lists the winner first
_LATEST = 100_000  # results. Counting no more than these keeps an import into a long history quick


def is_worth_tuning(system: System, pool: Pool | None, added: int) -> bool:
    """`pool` is as it was before so many games were added. It is None if it is new, and then has the default rules."""
    if system.expect is None or pool is None:
        return system.expect is not None and added >= WORTH_TUNING_FROM
    searched = system.tuned or system.defaults.keys() - set(LISTING_PARAMS)
    if any(getattr(rules, name) != system.defaults[name] for rules in pool.rulebook.epochs for name in searched):
        return False
    results = pool.timeline.results
    latest = results.slice(max(len(results) - _LATEST, 0))
    standing = (latest["kind"] == GAME) & ~pool.inputs.verdicts.are_struck(latest["position"])
    return int(standing.sum()) + added >= WORTH_TUNING_FROM


def uneven_first_score(games: pl.DataFrame) -> float | None:
    """The first side's mean score in the latest games of two sides that are not neutral, if that is far from even."""
    sides = pl.coalesce(pl.col("teams").list.n_unique(), pl.col("players").list.len())
    duels = games.tail(_LATEST).filter(pl.col("neutral").is_null(), pl.col("unrated").is_null(), sides == 2)
    scores = pl.coalesce("scores", pl.col("places").list.eval(-pl.element().cast(pl.Float64)))
    lead = 2 * scores.list.first() - scores.list.min() - scores.list.max()
    points = duels.select((lead.sign() + 1) / 2).to_series().to_numpy()
    if not len(points) or (score := float(points.mean())) > _WINNER_FIRST:
        return None
    by_chance = 1.5 / np.sqrt(len(points))  # three standard errors, at most
    return score if abs(score - 0.5) > max(_FAR_FROM_EVEN, by_chance) else None
