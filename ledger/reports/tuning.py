"""A search for the parameters that best predict earlier games, and a test of them on later ones."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from ledger.reports.backtest import measures
from ledger.reports.report import Report, report
from ledger.reports.rerating import rulebook_for
from ledger.reports.scoring import Trial, log_losses
from projections.errors import NotFound, Problem, Refused
from projections.progress import Progress
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems.params import Param
from projections.views.snapshot import Snapshot

HOLDOUT = 0.2
# Searched by default, by any system that has them. The rest decide who is listed, or hardly move a prediction.
USUAL = ("advantage", "k", "veteran_k", "start_deviation", "start_volatility", "min_deviation", "decay_divisor")
_FIRST_POINTS = 64  # the first step of a parameter that may be 0 or less; any other is doubled or halved
_LEAST_STEP = 1 / 64
_LEAST_GAIN = 1e-6  # in log loss; a parameter that does less stays where it is
_MAX_ROUNDS = 40


def tune(
    snapshot: Snapshot,
    pool: Pool,
    system: str | None,
    names: Sequence[str],
    split: int | None,
    holdout: float,
    progress: Progress,
) -> Report:
    pool = pool.until(snapshot.moment)
    split = _split(Trial.of(snapshot, pool), holdout) if split is None else split
    earlier, later = Trial.of(snapshot, pool.until(split - 1)), Trial.of(snapshot, pool, split)
    for trial, side in ((earlier, "before"), (later, "from")):
        if not len(trial.seats):
            raise NotFound(f"there are no rated games {side} {snapshot.time(split):%Y-%m-%d %H:%M}; tune needs both")
    current = rulebook_for(pool, system, {})
    known = {param.name: param for param in current.system.params}
    usual = [name for name in USUAL if name in known and (name != "advantage" or _first_can_lose(earlier))]
    names = list(dict.fromkeys(names)) or usual
    # The values in force before the split: later ones were chosen by people who had seen the test's games.
    start = {name: getattr(current.at(split - 1), name, 0) for name in names}
    rulebook_for(pool, system, start)
    earlier, later = (replace(t, seats=t.seats[t.predictions(current)[0]]) for t in (earlier, later))
    best = _search(earlier, system, [known[name] for name in names], start, progress)
    books = [current, rulebook_for(pool, system, best)]
    trained, tested = earlier.scores(books), later.scores(books)
    rows = [
        {"rules": label, "system": current.system.name}
        | {name: float(getattr(book.at(snapshot.moment), name)) for name in names}
        | {"train_games": train.games, "train_log_loss": train.log_loss, **measures(test)}
        for label, book, train, test in zip(("current", "tuned"), books, trained, tested, strict=True)
    ]
    frame = pl.DataFrame(rows, schema_overrides={"accuracy": pl.Float64})
    gain = {"gain": tested[0].log_loss - tested[1].log_loss, "gain_error": _standard_error(later, books)}
    return report(frame, snapshot, pool, split=snapshot.time(split), params=best, **gain)


def _split(trial: Trial, holdout: float) -> int:
    """The moment from which this share of the games was played. Games of one moment stay on one side."""
    if not 0 < holdout < 1:
        raise Refused(Problem(f"must be a share between 0 and 1, such as {HOLDOUT}", "holdout"))
    moments = trial.pool.timeline.results.column("at")[np.unique(trial.games)]
    if not len(moments) or moments[0] == moments[-1]:
        raise NotFound("tune needs rated games at two different times at least: earlier to learn, later to test")
    first_held = max(len(moments) - max(round(len(moments) * holdout), 1), moments.searchsorted(moments[0], "right"))
    return int(moments[first_held])


def _first_can_lose(trial: Trial) -> bool:
    """If the winner is always listed first, an advantage would only read the result off the listing."""
    games, seats = trial.pool.timeline.results.take(trial.games), trial.pool.timeline.seats
    firsts = games["first"][~games["neutral"]]
    return bool((seats.take(firsts)["score"] < seats.take(firsts + 1)["score"]).any())


def _search(
    trial: Trial, system: str | None, params: Sequence[Param], start: dict[str, float], progress: Progress
) -> dict[str, float]:
    """A compass search: each parameter in turn tries a step up and down, and halves its step if neither helps."""
    best, steps, tried = start, dict.fromkeys(start, 1.0), [start]
    loss = trial.scores([rulebook_for(trial.pool, system, best)])[0].log_loss
    for _ in range(_MAX_ROUNDS):
        for param in (param for param in params if steps[param.name] >= _LEAST_STEP):
            probes: list[tuple[dict[str, float], Rulebook]] = []
            for step in (steps[param.name], -steps[param.name]):
                if (values := best | {param.name: _moved(param, best[param.name], step)}) not in tried:
                    tried.append(values)
                    with suppress(Refused):  # it would pass another parameter, which bounds it
                        probes.append((values, rulebook_for(trial.pool, system, values)))
            losses = [score.log_loss for score in trial.scores([rulebook for _, rulebook in probes])]
            if losses and min(losses) < loss - _LEAST_GAIN:
                best, loss = probes[losses.index(min(losses))][0], min(losses)
            else:
                steps[param.name] /= 2
            progress("Trying parameters", len(tried), None)
    return best


def _moved(param: Param, value: float, step: float) -> float:
    value = value + step * _FIRST_POINTS if param.low < 0 or value == 0 else value * 2**step
    value = min(max(float(f"{value:.3g}"), param.low), param.high)
    return round(value) if param.whole or not value % 1 else value


def _standard_error(trial: Trial, rulebooks: Sequence[Rulebook]) -> float | None:
    """Of the difference between two rulebooks' log losses, paired game by game."""
    one, other = (log_losses(*trial.predictions(rulebook)[1:]) for rulebook in rulebooks)
    gains = np.bincount(np.unique(trial.games, return_inverse=True)[1], (one - other) * trial.weights)
    return float(gains.std(ddof=1) / np.sqrt(len(gains))) if len(gains) > 1 else None
