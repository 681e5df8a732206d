"""Accounts whose results stand out."""

import math
from dataclasses import dataclass, fields
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Unpack

from ledger.arguments import pool_name
from ledger.queries.fair_play.evidence import THRESHOLD, Suspicion, findings_of, looked_at_since, suspicions
from ledger.queries.frames import pl, report
from ledger.queries.parameters import OnePool
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots
from projections.errors import Problem, Refused

if TYPE_CHECKING:
    from ledger.queries.report import Report

Threshold = Annotated[float | None, Input("The least surprise, by default 2. Lower finds more.")]


@dataclass
class Suspects:
    as_of: datetime | None
    position: int
    pool: str
    system: str
    threshold: float
    since: datetime | None  # set if the pool is so large that earlier results were left out
    names: dict[str, str]  # the display names, by id
    total: int
    rows: list[Suspicion]


@question("admin", route="/v1/pools/{pool}/suspects", command="suspects", lane="desk", report=Suspects)
def suspects(
    snapshots: Snapshots, pool: OnePool = None, *, threshold: Threshold = None, **when: Unpack[AsOf]
) -> "Report":
    """Accounts whose results stand out: a row for each piece of evidence, the most surprising first."""
    threshold = THRESHOLD if threshold is None else threshold
    if not math.isfinite(threshold):
        raise Refused(Problem("must be a finite number", "threshold"))
    with snapshots.take(**when) as snapshot:
        found = snapshot.state.pool(pool_name(pool))
        rows = suspicions(snapshot, found, findings_of(snapshots, snapshot, found, when, threshold))
        order = [-pl.col("surprise"), pl.col("player"), pl.col("signal"), pl.col("opponent")]
        frame = _frame(rows, snapshot.state.timezone)
        since = looked_at_since(snapshot, found)
        made = report(frame, snapshot, found, order=order, threshold=threshold, since=since)
        players = {str(player): player for row in rows for player in (row.player, *row.feeders)}
        made.players = dict.fromkeys(("player", "opponent", "feeders", "ring"), players)
        return made


def _frame(rows: list[Suspicion], zone: str) -> "pl.DataFrame":
    """The types are given, since a column may be empty."""
    types: dict[str, pl.DataType] = {field.name: pl.String() for field in fields(Suspicion)}
    types |= dict.fromkeys(("surprise", "score", "expected", "change"), pl.Float64())
    types |= dict.fromkeys(("at_floor", "new", "closed"), pl.Boolean())
    types |= dict.fromkeys(("feeders", "ring", "events"), pl.List(pl.String))
    types |= dict.fromkeys(("first", "last"), pl.Datetime("us", zone))
    types["games"] = pl.Int64()
    return pl.DataFrame({name: [getattr(row, name) for row in rows] for name in types}, types)
