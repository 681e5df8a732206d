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
from ledger.queries.analysis.optimising import Values, best_rules
from ledger.queries.analysis.rerating import check_fit, rulebook_for
from ledger.queries.analysis.scoring import Split, Trial
from ledger.queries.frames import pl, report
from ledger.queries.parameters import OneOrSeveral, OnePool, listed, names_from
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots
from projections.errors import Problem, Refused
from projections.progress import Progress
from projections.state.compatibility import why_unfit
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems import SYSTEMS
from projections.systems.base import System
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.standings import Standings

if TYPE_CHECKING:
    from ledger.queries.report import Report


HOLDOUT = 0.2
ALL = "all"
_LEADERS = 10  # the ranks at the top of a board
_REGULAR = 30  # games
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
            games = Split.holding_out(snapshot, found, HOLDOUT if holdout is None else holdout)
        else:
            games = Split.at(snapshot, found, moment)
        return _tuning(snapshot, games, system, listed(params), snapshots.progress)


def _tuning(snapshot: Snapshot, split: Split, system: str | None, names: Sequence[str], progress: Progress) -> "Report":
    pool = split.later.pool
    if system == ALL and names:
        raise Refused(Problem("cannot be named for all systems at once; tune one system", "params"))
    systems = fit_systems(pool) if system == ALL else [rulebook_for(pool, system, {}).system]
    notes = check_fit(pool, systems)
    found = {each: best_rules(snapshot, split, each, names, progress) for each in systems}
    current = rulebook_for(pool, systems[0].name, {})
    books = [current, *(tuned.rulebook(pool) for tuned in found.values())]
    notes += [tuned.note for tuned in found.values() if tuned.note]
    rows = _rows(snapshot, split, books, {each: tuned.params for each, tuned in found.items()})
    hidden = {index: hidden_leader(snapshot, pool, pool.rulebook, books[index]) for index in range(1, len(books))}
    best = min(hidden, key=lambda index: (hidden[index] is not None, rows[index]["log_loss"]))
    notes += [
        f"The tuned {books[index].system.name} is passed over, since it would take {leader.shown} off the board."
        for index, leader in hidden.items()
        if leader and index != best
    ]
    gain, error = split.later.gain(current, books[best])
    about: dict[str, Any] = {
        "system": books[best].system.name,
        "params": found[books[best].system].params,
        "contexts": found[books[best].system].contexts,
        "split": snapshot.time(split.moment),
        "gain": gain,
        "gain_error": error,
        "why_not_adopt": _why_not_adopt(split.later, current, books[best], hidden[best]),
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
    snapshot: Snapshot, split: Split, books: Sequence[Rulebook], found: dict[System, Values]
) -> list[dict[str, Any]]:
    """The current rules, and then each system's tuned ones."""
    rows: list[dict[str, Any]] = []
    names = dict.fromkeys(name for values in found.values() for name in values)
    for book, train, test in zip(books, split.earlier.scores(books), split.later.scores(books), strict=True):
        values = book.values(book.at(snapshot.moment))
        row: dict[str, Any] = {"rules": "tuned" if rows else "current", "system": book.system.name}
        row |= {name: float(values[name]) if name in found[book.system] else None for name in names}
        rows.append(row | {"train_games": train.games, "train_log_loss": train.log_loss, **measures(test)})
    return rows


def hidden_leader(snapshot: Snapshot, pool: Pool, old: Rulebook, new: Rulebook) -> PlayerId | None:
    """A regular player near the top of the old rules' board, whom the new rules would not list.

    Rules may forecast well and still spoil the board: in Glicko-2, the strongest are the first to turn provisional.
    """
    before = Standings(snapshot, pool.rated_by(old))
    ranks = before.ranks
    rows = np.flatnonzero(before.listed & (ranks <= _LEADERS))
    if not len(rows):
        return None
    leaders = before.take(rows[np.argsort(ranks[rows], kind="stable")])
    regulars = leaders["player"][leaders["games"] >= min(np.median(leaders["games"]), _REGULAR)]
    after = Standings(snapshot, pool.rated_by(new))
    hidden = regulars[~np.isin(regulars, after.column("player")[after.listed])]
    return snapshot.player(int(hidden[0])) if len(hidden) else None


def _why_not_adopt(trial: Trial, current: Rulebook, tuned: Rulebook, hidden: PlayerId | None) -> str | None:
    """The tuned rules have to beat the pool's own on the games held out, and to be no worse than `current`, which
    are the defaults if the system is another. They also have to keep the leaders on the board."""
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
    return f"the tuned rules would take {hidden.shown} off the board" if hidden else None
