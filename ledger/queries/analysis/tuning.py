"""A search for the parameters that best predict earlier games, and a test of them on later ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np

from ledger.admission.commands import refuse
from ledger.admission.text import When
from ledger.arguments import pool_name, start_moment
from ledger.queries.analysis.backtest import MAY_BE_NULL, Measures, measures
from ledger.queries.analysis.best_rules import best_rules
from ledger.queries.analysis.optimising import Values
from ledger.queries.analysis.rerating import check_fit, rulebook_for
from ledger.queries.analysis.scoring import Trial
from ledger.queries.frames import pl, report
from ledger.queries.parameters import OneOrSeveral, OnePool, listed, names_from
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots
from projections.errors import NotFound, Problem, Refused
from projections.progress import Progress
from projections.state.compatibility import why_unfit
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems import SYSTEMS
from projections.systems.base import System
from projections.views.snapshot import Snapshot

if TYPE_CHECKING:
    from ledger.queries.report import Report


HOLDOUT = 0.2
ALL = "all"
Searched = Annotated[
    OneOrSeveral,
    Input("What to search, such as k,advantage.", "A,B", flags=("--param",), query="param", read=names_from),
]


@dataclass
class TuningRow(Measures):
    """The measures are of the games held out. It also has the value of each parameter that was searched."""

    rules: str  # "current" or "tuned"
    system: str
    train_games: int
    train_log_loss: float


@dataclass
class Tuning:
    as_of: datetime | None
    position: int
    pool: str
    system: str
    params: dict[str, float]
    contexts: list[str] | None
    split: datetime
    gain: float | None
    gain_error: float | None
    why_not_adopt: str | None
    notes: list[str]
    rows: list[TuningRow]


@question("admin", route="/v1/pools/{pool}/tune", command="tune", lane="analysis", report=Tuning, is_paged=False)
def tune(
    snapshots: Snapshots,
    pool: OnePool = None,
    *,
    system: Annotated[str | None, Input("By default, the pool's own. `all` ranks them.")] = None,
    params: Searched = (),
    split: Annotated[When | None, Input("Hold out the games from then on.", "T")] = None,
    holdout: Annotated[float | None, Input(f"Or this share of the games. By default {HOLDOUT}.")] = None,
    **when: Unpack[AsOf],
) -> "Report":
    """A search for the best parameters on earlier games, and a test of them on later ones.

    `system`, `params` and `contexts` in the answer have what it found, as a re-rating takes them. `why_not_adopt` says
    if they are no better than the pool's own rules.
    """
    if split is not None and holdout is not None:
        refuse("holdout", "give either split or holdout, not both")
    with snapshots.take(**when) as snapshot:
        found = snapshot.state.pool(pool_name(pool)).until(snapshot.moment)
        moment = start_moment(snapshot, "split", split)
        if moment is None:
            moment = split_of(Trial.of(snapshot, found), HOLDOUT if holdout is None else holdout)
        return _tuning(snapshot, found, system, listed(params), moment, snapshots.progress)


def _tuning(
    snapshot: Snapshot, pool: Pool, system: str | None, names: Sequence[str], split: int, progress: Progress
) -> "Report":
    earlier = Trial.of(snapshot, pool.until(split - 1))
    later = Trial.of(snapshot, pool, split)
    for trial, side in ((earlier, "before"), (later, "from")):
        if not trial.games:
            raise NotFound(f"there are no rated games {side} {snapshot.time(split):%Y-%m-%d %H:%M}; tune needs both")
    if system == ALL and names:
        raise Refused(Problem("cannot be named for all systems at once; tune one system", "params"))
    systems = fit_systems(pool) if system == ALL else [rulebook_for(pool, system, {}).system]
    notes = check_fit(pool, systems)
    found = {each: best_rules(snapshot, pool, earlier, each, names, split, progress) for each in systems}
    current = rulebook_for(pool, systems[0].name, {})
    books = [current, *(tuned.rulebook(pool) for tuned in found.values())]
    notes += [tuned.note for tuned in found.values() if tuned.note]
    rows = _rows(snapshot, earlier, later, books, {each: tuned.params for each, tuned in found.items()})
    best = min(range(1, len(books)), key=lambda index: rows[index]["log_loss"])
    gain, error = gain_of(later, current, books[best])
    about: dict[str, Any] = {
        "system": books[best].system.name,
        "params": found[books[best].system].params,
        "contexts": found[books[best].system].contexts,
        "split": snapshot.time(split),
        "gain": gain,
        "gain_error": error,
        "why_not_adopt": _why_not_adopt(later, current, books[best]),
    }
    if system == ALL:
        if not pool.system.expect:  # so there are no current rules to compare with
            del rows[0]
            about.update(gain=None, gain_error=None)
        rows.sort(key=lambda row: row["log_loss"])
    frame = pl.DataFrame(rows, schema_overrides=MAY_BE_NULL)
    return report(frame, snapshot, pool, **about, notes=notes)


def fit_systems(pool: Pool) -> list[System]:
    """Those that can rate all of the pool's games and that predict them, the pool's own first."""
    others = [each for each in SYSTEMS.values() if each is not pool.system and not why_unfit(pool, each)]
    return [each for each in (pool.system, *others) if each.expect]


def _rows(
    snapshot: Snapshot, earlier: Trial, later: Trial, books: Sequence[Rulebook], found: dict[System, Values]
) -> list[dict[str, Any]]:
    """The current rules, and then each system's tuned ones."""
    rows: list[dict[str, Any]] = []
    names = dict.fromkeys(name for values in found.values() for name in values)
    for book, train, test in zip(books, earlier.scores(books), later.scores(books), strict=True):
        values = book.values(book.at(snapshot.moment))
        row: dict[str, Any] = {"rules": "tuned" if rows else "current", "system": book.system.name}
        row |= {name: float(values[name]) if name in found[book.system] else None for name in names}
        rows.append(row | {"train_games": train.games, "train_log_loss": train.log_loss, **measures(test)})
    return rows


def split_of(trial: Trial, holdout: float) -> int:
    """The moment from which this share of the games was played. Games of one moment stay on one side."""
    if not 0 < holdout < 1:
        raise Refused(Problem(f"must be a share between 0 and 1, such as {HOLDOUT}", "holdout"))
    moments = trial.pool.timeline.results.column("at")[trial.scored]
    if not len(moments) or moments[0] == moments[-1]:
        raise NotFound("tune needs rated games at two different times at least: earlier to learn, later to test")
    first_held = max(len(moments) - max(round(len(moments) * holdout), 1), moments.searchsorted(moments[0], "right"))
    return int(moments[first_held])


def gain_of(trial: Trial, current: Rulebook, tuned: Rulebook) -> tuple[float, float | None]:
    """By how much the tuned rules did better, and the standard error of that, paired game by game."""
    gains = trial.log_losses(current) - trial.log_losses(tuned)
    gains = gains[~np.isnan(gains)]
    error = float(gains.std(ddof=1) / np.sqrt(len(gains))) if len(gains) > 1 else None
    return float(gains.mean()), error


def _why_not_adopt(trial: Trial, current: Rulebook, tuned: Rulebook) -> str | None:
    """The tuned rules have to beat the pool's own on the games held out, and to be no worse than `current`, which
    are the defaults if the system is another."""
    pool = trial.pool
    if pool.system.expect:
        own, new = (score.log_loss for score in trial.scores([pool.rulebook, tuned]))
        if new == own:
            return "the tuned rules forecast the games held out no better than the pool's own"
        if new > own:
            losses = f"a log loss of {new:.5f} against {own:.5f}"
            return f"the tuned rules forecast the games held out worse than the pool's own, with {losses}"
    if current.system is tuned.system is not pool.system:
        usual, new = (score.log_loss for score in trial.scores([current, tuned]))
        if new > usual:
            name = tuned.system.name
            return (
                f"the tuned rules forecast the games held out worse than {name} as it comes, with a log loss of "
                f"{new:.5f} against {usual:.5f}; `rerate --system {name}` adopts that"
            )
    return None
