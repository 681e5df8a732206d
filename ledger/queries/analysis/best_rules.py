"""One system's best rules for a pool: its parameters, and whether it should rate by context."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from ledger.queries.analysis.optimising import Search, Values
from ledger.queries.analysis.rerating import rulebook_for
from ledger.queries.analysis.scoring import Trial
from projections.events.columns import NO_TEXT
from projections.events.pools import MAX_CONTEXTS
from projections.progress import Progress
from projections.recorded.timeline import GAME
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems.base import System
from projections.views.snapshot import Snapshot
from projections.views.wording import counted

_SPREAD = "context_deviation"
_WORTH_RELISTING = 1.0  # in log-likelihood: what one more parameter gains by luck, by Akaike's criterion


class Tuned(NamedTuple):
    system: System
    params: Values
    contexts: list[str] | None = None  # as a re-rating takes them: None leaves the pool's as they are
    note: str | None = None  # what the contexts gained

    def rulebook(self, pool: Pool) -> Rulebook:
        return rulebook_for(pool, self.system.name, self.params, self.contexts)


def best_rules(
    snapshot: Snapshot, pool: Pool, earlier: Trial, system: System, names: Sequence[str], split: int, progress: Progress
) -> Tuned:
    """Searches the named parameters, or else the usual ones, on the `earlier` games of the pool.

    Where that includes `context_deviation`, it searches once with contexts and once without.
    """
    # From the values in force before the split: later ones were chosen by people who had seen the test's games.
    rulebook = rulebook_for(earlier.pool, system.name, {})
    current = rulebook.values(rulebook.at(split - 1))
    system.check_each({name: current.get(name, 0) for name in names})
    tries = count(1)

    def search_with(contexts: Sequence[str]) -> Search:
        return Search(earlier, system, contexts, lambda: progress(f"Tuning {system.name}", next(tries), None))

    as_it_is = search_with(rulebook.contexts)
    searched = list(dict.fromkeys(names)) or as_it_is.habits.worth_searching(system)
    if not system.has_contexts or _SPREAD not in searched:
        return Tuned(system, as_it_is.best(searched, current))
    others = [name for name in searched if name != _SPREAD]
    if not (contexts := list(rulebook.contexts) or _contexts_played(snapshot, pool)):
        return Tuned(system, as_it_is.best(searched if names else others, current))

    with_them, without = search_with(contexts), search_with(())
    params_with, params_without = with_them.best(searched, current), without.best(others, current)
    cost_with, cost_without = with_them.cost(params_with), without.cost(params_without)
    note = (
        f"With {counted(len(contexts), 'context')}, the log loss of {system.name} in tuning is "
        f"{cost_with / earlier.games:.5f}, and without, {cost_without / earlier.games:.5f}."
    )
    if rulebook.contexts:
        if cost_without < cost_with - _WORTH_RELISTING:
            return Tuned(system, params_without, [], f"{note} The tuned rules list none.")
        return Tuned(system, params_with, None, note)
    if cost_with < cost_without - _WORTH_RELISTING:
        return Tuned(system, params_with, contexts, f"{note} The tuned rules list them: {', '.join(contexts)}.")
    return Tuned(system, params_without, None, note)


def _contexts_played(snapshot: Snapshot, pool: Pool) -> list[str]:
    """The most frequent first, and as many as a pool can list. One that every game has tells nothing."""
    results = pool.timeline.results
    positions = results.column("position")
    stands = (results.column("kind") == GAME) & ~snapshot.state.verdicts.are_struck(positions)
    codes, firsts, counts = np.unique(results.column("context")[stands], return_index=True, return_counts=True)
    if len(codes) < 2:
        return []
    order = np.lexsort([firsts, -counts])
    examples = positions[stands][firsts[order[codes[order] != NO_TEXT][:MAX_CONTEXTS]]].tolist()
    games = snapshot.labels.games(examples)
    return [str(games[position].context) for position in examples]
