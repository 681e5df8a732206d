"""The registry of rating systems: those that are built in, and those that installed packages add."""

from collections.abc import Iterator, Mapping

from projections.errors import Problem, Refused, suggest
from projections.events import NewPool, Rerate
from projections.systems import plugins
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

BUILT_IN = {system.name: system for system in (CSR, TSR, DECAY_ELO, LINEAR, NSA, GLICKO2, ELO, BAYES, WENG_LIN)}


class _Registry(Mapping[str, System]):
    """Every system, by name. Plug-ins are imported only when all are listed, or a name is not built in."""

    def __getitem__(self, name: str) -> System:
        return BUILT_IN.get(name) or _installed().systems[name]

    def __iter__(self) -> Iterator[str]:
        yield from BUILT_IN
        yield from _installed().systems

    def __len__(self) -> int:
        return len(BUILT_IN) + len(_installed().systems)


SYSTEMS = _Registry()


def _installed() -> plugins.Installed:
    return plugins.installed(tuple(BUILT_IN))


def all_categories() -> Iterator[str]:
    """Those of every system. A pool without categories stores a game's category all the same, for a what-if to use."""
    return (category for name in SYSTEMS for category in SYSTEMS[name].categories)


def system_named(name: str) -> System:
    if name not in SYSTEMS:
        raise Refused(Problem(f"unknown system {name!r}{_failures() or suggest(name, SYSTEMS)}", "system"))
    return SYSTEMS[name]


def system_recorded_in(event: NewPool | Rerate) -> System:
    """The system that a stored event chose, or a placeholder if that is not installed in the version that it chose."""
    name = str(event.system)
    system = SYSTEMS.get(name)
    if system is None:
        wanted = f"`{event.package}`" if event.package else "the package that has it"
        return plugins.placeholder(name, f"the system {name!r} is not installed; install {wanted}{_failures()}")
    if event.version not in (None, system.version):
        return plugins.placeholder(
            name,
            f"the rules of the system {name!r} have changed, from version {event.version} to {system.version}; "
            f"either `rerate` the pool, which adopts the new rules for its whole history, or put back "
            f"`{event.package}` as it was",
        )
    return system


def _failures() -> str:
    return "".join(f"; {failure}" for failure in _installed().failures)
