"""The registry of rating systems."""

from projections.errors import Problem, Refused, suggest
from projections.systems.base import System
from projections.systems.bayes import BAYES
from projections.systems.csr import CSR
from projections.systems.decay_elo import DECAY_ELO
from projections.systems.elo import ELO
from projections.systems.glicko2 import GLICKO2
from projections.systems.linear import LINEAR
from projections.systems.nsa import NSA
from projections.systems.turbo.tsr import TSR
from projections.systems.weng_lin import WENG_LIN

SYSTEMS = {system.name: system for system in (CSR, TSR, DECAY_ELO, LINEAR, NSA, GLICKO2, ELO, BAYES, WENG_LIN)}


def all_categories() -> list[str]:
    """Every pool stores a game's category, so that a what-if can use it."""
    return [category for system in SYSTEMS.values() for category in system.categories]


def system_named(name: str) -> System:
    if name not in SYSTEMS:
        raise Refused(Problem(f"unknown system {name!r}{suggest(name, SYSTEMS)}", "system"))
    return SYSTEMS[name]
