"""Several systems, or a grid of parameters, scored on the same games."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import polars as pl

from ledger.reports.report import Report, report
from ledger.reports.rerating import check_fit, rulebook_for
from ledger.reports.scoring import BINS, Score, Trial
from projections.errors import Problem, Refused, suggest
from projections.progress import Progress
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems import system_named
from projections.views.snapshot import Snapshot

MAX_CANDIDATES = 2_000
MEASURES = ("games", "log_loss", "brier", "accuracy", "calibration_error", "three_way_log_loss")
MAY_BE_NULL = {"accuracy": pl.Float64, "three_way_log_loss": pl.Float64}
Grid = Mapping[str, float | Sequence[float]]


def backtest(
    snapshot: Snapshot,
    pool: Pool,
    systems: Sequence[str],
    grid: Grid,
    since: int | None,
    category: str | None,
    progress: Progress,
) -> Report:
    pool = pool.until(snapshot.moment)
    trial = Trial.of(snapshot, pool, since, category)
    rulebooks = _candidates(pool, systems or [pool.system.name], grid)
    notes = [note for system in dict.fromkeys(book.system for book in rulebooks) if (note := check_fit(pool, system))]
    ranked = sorted(zip(rulebooks, trial.scores(rulebooks, progress), strict=True), key=lambda pair: pair[1].log_loss)
    labels = [{"system": book.system.name} | {name: book.params.get(name) for name in grid} for book, _ in ranked]
    rows = [label | measures(score) for label, (_, score) in zip(labels, ranked, strict=True)]
    bins = [label | row for label, (_, score) in zip(labels, ranked, strict=True) for row in _bins(score)]
    floats = dict.fromkeys(grid, pl.Float64)
    return report(
        pl.DataFrame(rows, schema_overrides=floats | MAY_BE_NULL),
        snapshot,
        pool,
        params=list(grid),
        notes=notes,
        calibration=pl.DataFrame(bins, schema_overrides=floats),
    )


def measures(score: Score) -> dict[str, Any]:
    return {name: getattr(score, name) for name in MEASURES}


def _bins(score: Score) -> list[dict[str, float]]:
    return [
        {"low": tenth / BINS, "high": (tenth + 1) / BINS, "predictions": int(count), "expected": mean, "score": scored}
        for tenth, (count, mean, scored) in enumerate(score.bins.tolist())
        if count
    ]


def _candidates(pool: Pool, names: Sequence[str], grid: Grid) -> list[Rulebook]:
    """Each system with every combination of those parameters of the grid that it has."""
    systems = [system_named(name) for name in dict.fromkeys(names)]
    known = dict.fromkeys(name for system in systems for name in system.defaults)
    axes = {
        name: [given] if isinstance(given, int | float) else list(dict.fromkeys(given)) for name, given in grid.items()
    }
    for name, values in axes.items():
        if name not in known:
            cause = f"{' or '.join(system.name for system in systems)} has no such parameter{suggest(name, known)}"
            raise Refused(Problem(cause, f"params.{name}"))
        if not values:
            raise Refused(Problem("has no values to try", f"params.{name}"))
    grids = {system.name: {name: axes[name] for name in axes if name in system.defaults} for system in systems}
    if (size := sum(math.prod(map(len, own.values())) for own in grids.values())) > MAX_CANDIDATES:
        raise Refused(Problem(f"the grid has {size:,} points, and the most is {MAX_CANDIDATES:,}", "params"))
    return [
        rulebook_for(pool, system, dict(zip(own, values, strict=True)))
        for system, own in grids.items()
        for values in product(*own.values())
    ]
