"""The system and parameters that forecast a pool's games best, for someone who wants no say in the search."""

from dataclasses import dataclass, field

from ledger.queries.analysis.optimising import best_rules
from ledger.queries.analysis.scoring import Split, Trial
from ledger.queries.analysis.tuning import HOLDOUT, fit_systems, hidden_leader
from ledger.snapshots import Snapshots
from projections.progress import Progress
from projections.recorded.timeline import ADJUSTMENT, OPENING
from projections.state.compatibility import why_uncategorised
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems.base import System
from projections.views.snapshot import Snapshot
from projections.views.wording import counted

LEAST_GAMES = 200  # with fewer, the best of several searches is mostly the luckiest


@dataclass(frozen=True)
class Choice:
    system: str
    params: dict[str, float] = field(default_factory=dict)
    is_better: bool = False  # if not, it is the rules that were to be beaten
    reason: str = ""  # a sentence: what it gained, or why nothing else was chosen
    contexts: list[str] | None = None  # as a re-rating takes them: None leaves the pool's as they are

    @property
    def rules(self) -> str:
        """In words."""
        values = ", ".join(f"{name} {value:g}" for name, value in self.params.items())
        rules = f"{self.system}, with {values}" if values else self.system
        if self.contexts is None:
            return rules
        return f"{rules}, and {'a rating for each of ' + ', '.join(self.contexts) if self.contexts else 'no contexts'}"


def better_rules(snapshots: Snapshots, pool: str) -> Choice:
    """Rules that beat the pool's own, if there are any."""
    with snapshots.take() as snapshot:
        found = snapshot.state.pool(pool)
        return choose_rules(snapshot, found, found.rulebook, "the present rules", snapshots.progress)


def choose_rules(snapshot: Snapshot, pool: Pool, to_beat: Rulebook, called: str, progress: Progress) -> Choice:
    """Tunes each system as `tune` does, and takes the best on the games held out.

    That has to gain more than the standard error of its gain, and to keep the leaders on the board.
    """
    kept = to_beat.system.name
    if (games := Trial.of(snapshot, pool).games) < LEAST_GAMES:
        too_few = f"{counted(games, 'rated game')}, and it takes {LEAST_GAMES}"
        return Choice(kept, reason=f"There are too few games to tell which rules are best: {too_few}.")
    split = Split.holding_out(snapshot, pool, HOLDOUT)
    found = {system: best_rules(snapshot, split, system, (), progress) for system in _candidates(pool)}
    books = [tuned.rulebook(pool) for tuned in found.values()]
    usual, *scores = split.later.scores([to_beat, *books])
    held_out = f"the last {counted(usual.games, 'game')}"
    for score, book in sorted(zip(scores, books, strict=True), key=lambda pair: pair[0].log_loss):
        gain, error = split.later.gain(to_beat, book)
        if error is not None and gain > error and not hidden_leader(snapshot, pool, to_beat, book):
            losses = f"{score.log_loss:.4f}, against {usual.log_loss:.4f} for {called}"
            reason = f"On {held_out}, which the search never saw, its log loss is {losses}."
            tuned = found[book.system]
            return Choice(book.system.name, tuned.params, True, reason, tuned.contexts)
    outcome = f"No other rules did clearly better than {called} on {held_out}."
    return Choice(kept, reason=f"{outcome} Either none are better, or there are too few games to tell.")


def _candidates(pool: Pool) -> list[System]:
    """Those that a re-rating would accept. Openings and adjustments are in the scale of the pool's own system."""
    if len(pool.last_standing(pool.inputs.verdicts, OPENING, ADJUSTMENT)):
        return [pool.system]
    return [system for system in fit_systems(pool) if not why_uncategorised(pool, system)]
