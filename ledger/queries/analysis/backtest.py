"""Several systems, or a grid of parameters, scored on the same games."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal
from itertools import product
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from ledger.admission.commands import refuse
from ledger.admission.text import When
from ledger.arguments import pool_name, start_moment
from ledger.queries.analysis.rerating import check_fit, rulebook_for
from ledger.queries.analysis.scoring import BINS, Score, Trial
from ledger.queries.frames import pl, report
from ledger.queries.parameters import Category, OneOrSeveral, OnePool, listed, names_from
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots
from projections.errors import Problem, Refused, suggest
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems import system_named

if TYPE_CHECKING:
    from ledger.queries.report import Report


MAX_CANDIDATES = 2_000
MAY_BE_NULL: dict[str, Any] = {"accuracy": float, "three_way_log_loss": float}
Grid = Mapping[str, float | Sequence[float]]


def grid_from(options: list[str]) -> dict[str, list[float]]:
    grid: dict[str, list[float]] = {}
    for option in options:
        name, _, values = option.partition("=")
        try:
            grid.setdefault(name.strip(), []).extend(value for part in values.split(",") for value in _values(part))
        except (ValueError, ArithmeticError):
            raise Refused(Problem(f"{option!r} is not like k=16,24,32 or k=LOW:HIGH:STEP", "param")) from None
    return grid


def _values(text: str) -> list[float]:
    if ":" not in text:
        return [float(text)]
    low, high, step = map(Decimal, text.split(":"))  # in floats, 0.1 + 0.2 would miss 0.3
    if not 0 <= (steps := (high - low) / step) < MAX_CANDIDATES:
        refuse("param", f"the range {text} must have from 1 to {MAX_CANDIDATES:,} values")
    return [float(low + number * step) for number in range(int(steps) + 1)]


SystemNames = Annotated[
    OneOrSeveral,
    Input(
        "The systems to compare. By default, the pool's own.",
        "A,B",
        flags=("--system",),
        query="system",
        read=names_from,
    ),
]
GridValues = Annotated[
    Grid | None,
    Input(
        "Values to try: k=16,24,32, or k=10:50:5 for a range. Repeatable.",
        "NAME=VALUES",
        flags=("--param",),
        query="param",
        read=grid_from,
    ),
]
ScoredSince = Annotated[
    When | None, Input("Earlier games are rated, but not scored.", "T", flags=("--from",), query="from")
]


@dataclass
class Measures:
    games: int
    log_loss: float
    brier: float
    accuracy: float | None
    calibration_error: float
    three_way_log_loss: float | None


@dataclass
class BacktestRow(Measures):
    """It also has the value of each parameter in `params`."""

    system: str


@dataclass
class CalibrationRow:
    """It also has the value of each parameter in `params`."""

    system: str
    low: float
    high: float
    predictions: int
    expected: float
    score: float


@dataclass
class Backtest:
    as_of: datetime | None
    position: int
    pool: str
    system: str
    params: list[str]
    notes: list[str]
    calibration: list[CalibrationRow]
    total: int
    rows: list[BacktestRow]


@question("admin", route="/v1/pools/{pool}/backtest", command="backtest", lane="analysis", report=Backtest)
def backtest(
    snapshots: Snapshots,
    pool: OnePool = None,
    *,
    systems: SystemNames = (),
    params: GridValues = None,
    since: ScoredSince = None,
    category: Category = None,
    **when: Unpack[AsOf],
) -> "Report":
    """How well several systems, or a grid of parameters, predicted each game before it was played; the best first.

    `calibration` has the predictions by tenths.
    """
    grid = params or {}
    with snapshots.take(**when) as snapshot:
        found = snapshot.state.pool(pool_name(pool)).until(snapshot.moment)
        trial = Trial.of(snapshot, found, start_moment(snapshot, "from", since), category)
        rulebooks = _candidates(found, listed(systems) or [found.system.name], grid)
        notes = check_fit(found, [book.system for book in rulebooks])
        scores = trial.scores(rulebooks, snapshots.progress)
        rows = []
        bins = []
        for book, score in sorted(zip(rulebooks, scores, strict=True), key=lambda pair: pair[1].log_loss):
            label = {"system": book.system.name} | {name: book.params.get(name) for name in grid}
            rows.append(label | measures(score))
            bins += [label | tenth for tenth in _bins(score)]
        floats = dict.fromkeys(grid, pl.Float64)
        return report(
            pl.DataFrame(rows, schema_overrides=floats | MAY_BE_NULL, infer_schema_length=None),
            snapshot,
            found,
            params=list(grid),
            notes=notes,
            calibration=pl.DataFrame(bins, schema_overrides=floats),
        )


def measures(score: Score) -> dict[str, Any]:
    return {field.name: getattr(score, field.name) for field in fields(Measures)}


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
