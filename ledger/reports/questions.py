"""An analyst's questions. Each takes a snapshot and hands it to the module that answers, so that Polars is imported
only once one is asked. None of them writes to the log."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ledger.admission.text import When, id_for, moment_to_read
from ledger.arguments import pool_name, start_moment
from ledger.entrants import entrants_of, read_terms
from ledger.snapshots import AsOf, Snapshots, person_of
from ledger.text import JOINT
from projections.errors import NotFound, Problem, Refused
from projections.views.snapshot import Snapshot

if TYPE_CHECKING:
    from ledger.reports.backtest import Grid
    from ledger.reports.report import Report

Names = str | Sequence[str]  # one, or several
MAX_SIDES = 50


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def diff(
    snapshots: Snapshots, since: When, *, pool: str | None = None, category: str | None = None, **when: Unpack[AsOf]
) -> "Report":
    """The standings that changed from the board at `since` to the one at `at`, the highest rise first."""
    from ledger.reports.comparing import diff

    with snapshots.take(**when) as snapshot:
        start = moment_to_read("from", since, snapshot.state.zone)
        return diff(snapshot, snapshot.state.pool(pool_name(pool)), start, category)


def what_if(
    snapshots: Snapshots,
    pool: str | None = None,
    *,
    system: str | None = None,
    params: Mapping[str, float] | None = None,
    without: Names = (),
    category: str | None = None,
    **when: Unpack[AsOf],
) -> "Report":
    """The real board beside that of the same games under other rules, or without some players."""
    from ledger.reports.comparing import what_if

    with snapshots.take(**when) as snapshot:
        absent = [person_of(snapshot, player) for player in _listed(without)]
        return what_if(snapshot, snapshot.state.pool(pool_name(pool)), system, params or {}, absent, category)


def backtest(
    snapshots: Snapshots,
    pool: str | None = None,
    *,
    systems: Names = (),
    params: "Grid | None" = None,
    since: When | None = None,
    category: str | None = None,
    **when: Unpack[AsOf],
) -> "Report":
    """How well each system, with each combination of `params`, predicted the games from `since` on; the best
    first. `about["calibration"]` has the predictions by tenths."""
    from ledger.reports.backtest import backtest

    with snapshots.take(**when) as snapshot:
        found, start = snapshot.state.pool(pool_name(pool)), start_moment(snapshot, "from", since)
        return backtest(snapshot, found, _listed(systems), params or {}, start, category, snapshots.progress)


def tune(
    snapshots: Snapshots,
    pool: str | None = None,
    *,
    system: str | None = None,
    params: Names = (),
    split: When | None = None,
    holdout: float | None = None,
    **when: Unpack[AsOf],
) -> "Report":
    """Searches `params` on the games before `split`, and scores the current and the tuned rules on the rest: by
    default the last fifth. The system "all" tunes each that can rate the pool, and ranks them. `about["system"]` and
    `about["params"]` have what it found, as `rerate` takes them."""
    from ledger.reports.tuning import HOLDOUT, tune

    if split is not None and holdout is not None:
        raise Refused(Problem("give either split or holdout, not both", "holdout"))
    with snapshots.take(**when) as snapshot:
        found, moment = snapshot.state.pool(pool_name(pool)), start_moment(snapshot, "split", split)
        share = HOLDOUT if holdout is None else holdout
        return tune(snapshot, found, system, _listed(params), moment, share, snapshots.progress)


def predict(
    snapshots: Snapshots,
    first: Names,
    second: Names,
    *others: Names,
    pool: str | None = None,
    category: str | None = None,
    neutral: bool = False,
    newcomers: bool = False,
    **when: Unpack[AsOf],
) -> "Report":
    """Each player's expected score, chances, and points for a win, a draw and a loss. `first` is White, or at home. A
    team is a list of players, or like "Ana & Bo". With `newcomers`, a name that is not known is a new player."""
    from ledger.reports.predicting import predict

    if len(others) + 2 > MAX_SIDES:
        raise Refused(Problem(f"a prediction has at most {MAX_SIDES} sides; `forecast` takes more", "others"))
    with snapshots.take(**when) as snapshot:
        sides = [_members(snapshot, "first", first), _members(snapshot, "second", second)]
        sides += [_members(snapshot, "others", side) for side in others]
        entrants = entrants_of(snapshot, [id_for("player", name) for side in sides for name in side])
        if entrants.newcomers and not newcomers:
            raise NotFound(f"there is no player {entrants.newcomers[0]!r}; --newcomers takes them as a new player")
        found = snapshot.state.pool(pool_name(pool))
        return predict(found, entrants, list(map(len, sides)), category, read_terms({"neutral": neutral}))


def suspects(
    snapshots: Snapshots, pool: str | None = None, *, threshold: float | None = None, **when: Unpack[AsOf]
) -> "Report":
    """Open accounts whose results stand out: a row for each piece of evidence, the most surprising first."""
    from ledger.reports.suspects import THRESHOLD, suspects

    if threshold is not None and not math.isfinite(threshold):
        raise Refused(Problem("must be a finite number", "threshold"))
    with snapshots.take(**when) as snapshot:
        return suspects(snapshot, snapshot.state.pool(pool_name(pool)), THRESHOLD if threshold is None else threshold)


def plot_rating(
    snapshots: Snapshots,
    players: Names,
    into: str | os.PathLike[str],
    *,
    pool: str | None = None,
    category: str | None = None,
    **when: Unpack[AsOf],
) -> "Report":
    """Draws ratings over time, with their deviation bands, into an .svg or .png file. Returns the points."""
    from ledger.reports import plots, series

    with snapshots.take(**when) as snapshot:
        if not (persons := [person_of(snapshot, player) for player in _listed(players)]):
            raise Refused(Problem("name at least one", "players"))
        rows = series.ratings_over_time(snapshot, snapshot.state.pool(pool_name(pool)), persons, category)
    plots.save(plots.rating, rows, _picture(snapshots, into))
    return rows


def plot_distribution(
    snapshots: Snapshots,
    into: str | os.PathLike[str],
    *,
    pool: str | None = None,
    category: str | None = None,
    **when: Unpack[AsOf],
) -> "Report":
    """Draws a histogram of each category's ratings, and returns the ratings."""
    from ledger.reports import plots, series

    with snapshots.take(**when) as snapshot:
        rows = series.distribution(snapshot, snapshot.state.pool(pool_name(pool)), category)
    plots.save(plots.distribution, rows, _picture(snapshots, into))
    return rows


def plot_calibration(snapshots: Snapshots, backtest: "Report", into: str | os.PathLike[str]) -> None:
    """Draws the mean score against the expected score, for the best rows of what `backtest` returned."""
    from ledger.reports import plots

    plots.save(plots.calibration, backtest, _picture(snapshots, into))


def _picture(snapshots: Snapshots, into: str | os.PathLike[str]) -> Path:
    from ledger.reports.targets import path_of, spare_ledger

    spare_ledger(path := path_of(into), snapshots.database)
    return path


def _members(snapshot: Snapshot, field: str, side: Names) -> list[str]:
    """A name that is known is one player, even "Trinidad and Tobago"."""
    if isinstance(side, str):
        with suppress(NotFound, Refused):
            person_of(snapshot, side)
            return [side]
        side = [name.strip() for name in JOINT.split(side)]
    if not (names := _listed(side)):
        raise Refused(Problem("name at least one player", field))
    return names
