"""Accounts whose results stand out."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Unpack

from ledger.arguments import pool_name
from ledger.queries.frames import pl, report
from ledger.queries.parameters import OnePool
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots
from projections.errors import Problem, Refused
from projections.views.snapshot import PlayerId

if TYPE_CHECKING:
    from ledger.queries.report import Report

THRESHOLD = 2.0  # the least surprise: powers of ten by which misconduct explains the results better than luck
Threshold = Annotated[float | None, Input("The least surprise, by default 2. Lower finds more.")]


@dataclass
class Suspicion:
    player: PlayerId
    signal: str
    surprise: float
    games: int
    score: float
    expected: float
    change: float
    first: datetime
    last: datetime
    opponent: PlayerId | None
    at_floor: bool
    evidence: str
    feeders: list[PlayerId]


@dataclass
class Suspects:
    as_of: datetime | None
    position: int
    pool: str
    system: str
    threshold: float
    total: int
    rows: list[Suspicion]


@question("admin", route="/v1/pools/{pool}/suspects", command="suspects", lane="desk", report=Suspects)
def suspects(
    snapshots: Snapshots, pool: OnePool = None, *, threshold: Threshold = None, **when: Unpack[AsOf]
) -> "Report":
    """Open accounts whose results stand out: a row for each piece of evidence, the most surprising first."""
    from ledger.queries.fair_play.evidence import evidence

    threshold = THRESHOLD if threshold is None else threshold
    if not math.isfinite(threshold):
        raise Refused(Problem("must be a finite number", "threshold"))
    with snapshots.take(**when) as snapshot:
        found = snapshot.state.pool(pool_name(pool))
        order = [-pl.col("surprise"), pl.col("player"), pl.col("signal"), pl.col("opponent")]
        return report(
            evidence(snapshot, found, threshold), snapshot, found, of=Suspicion, order=order, threshold=threshold
        )
