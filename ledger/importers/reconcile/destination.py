"""The pool that an import goes to."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from ledger.admission.text import id_for
from ledger.importers.files.numbers import plain
from ledger.importers.options import AUTO, ImportOptions
from ledger.importers.questions import Answer, Question
from projections.errors import Conflict, Problem, Refused
from projections.state.ledger_state import LedgerState
from projections.systems import system_named
from projections.systems.base import System
from projections.systems.csr import CATEGORIES

DEFAULT_SYSTEM = "elo"
_ON_TRIAL = "bayes"  # while `auto` looks for the best, since it takes every kind of game, and lists contexts


@dataclass(frozen=True, slots=True)
class ImportPool:
    pool: str
    system: System
    is_new: bool


def target_of(state: LedgerState, options: ImportOptions) -> ImportPool:
    systems = {name: pool.system.name for name, pool in state.pools.items()}
    if options.pool is None and len(systems) != 1:
        choice = f"one of {', '.join(systems)}, or a new one" if systems else "the pool to create"
        raise Refused(Problem(f"name {choice}", "--pool"))
    pool = next(iter(systems)) if options.pool is None else id_for("--pool", options.pool)
    if pool not in systems and not options.new_pool and (near := [each for each in systems if is_near(pool, each)]):
        answers = [Answer(f"The pool {each!r}", {"pool": each}) for each in near]
        problem = Problem(f"there is no pool {pool!r}, but there is {near[0]!r}. Which is meant?", "--pool")
        raise Question(problem, *answers, Answer(f"A new pool {pool!r}", {"new_pool": True}))
    if pool in systems:
        state.pools[pool].rulebook.require_system(pool)
    if options.system == AUTO:
        system = system_named(systems.get(pool, _ON_TRIAL))
    else:
        system = system_named(options.system or systems.get(pool, DEFAULT_SYSTEM))
    if systems.get(pool, system.name) != system.name:
        cause = f"the pool {pool!r} is rated by {systems[pool]}; import into a new pool for {system.name}"
        raise Conflict(Problem(cause, "--system"))
    if not system.rates_games and not options.openings:
        raise Refused(Problem(f"{system.name} rates tournaments, not games; send those with `append`", "--pool"))
    if options.category and options.category not in (system.categories or CATEGORIES):
        raise Refused(Problem(f"must be one of {', '.join(system.categories or CATEGORIES)}", "--category"))
    return ImportPool(pool, system, pool not in systems)


def is_near(name: str, known: str) -> bool:
    """The same but for case and punctuation, or for a slip of the fingers. `u12` and `u14` are meant to differ."""
    ours, theirs = (re.sub(r"[\W_]", "", plain(text)) for text in (name, known))
    if ours == theirs or re.findall(r"\d+", ours) != re.findall(r"\d+", theirs):
        return ours == theirs
    is_series = len(ours) == len(theirs) and ours[:-1] == theirs[:-1]  # as league-a and league-b
    return (
        not is_series
        and len(theirs) >= 4
        and abs(len(ours) - len(theirs)) <= 1
        and bool(get_close_matches(ours, [theirs], cutoff=0.75))
    )
