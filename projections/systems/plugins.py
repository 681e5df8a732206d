"""Rating systems that other packages add, each by an entry point that names its `System`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from threading import RLock
from typing import TYPE_CHECKING, NamedTuple

from projections.engine.compiling import compiled
from projections.errors import LedgerError
from projections.records import Record
from projections.systems.base import Past, Rules, System, Table
from projections.systems.params import listing, points

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GROUP = "rating_ledger.systems"
_loading = RLock()  # systems are told apart by identity, so two threads must not each make their own


class PluginFailed(LedgerError):
    """A plug-in's code could not be compiled, or raised an error."""


class Installed(NamedTuple):
    systems: dict[str, System]
    failures: list[str]  # for each plug-in that could not be loaded, why


def installed(taken: tuple[str, ...]) -> Installed:
    """Imports every plug-in, once. One that fails, or whose name is `taken`, does no harm to the others."""
    with _loading:
        return _load_all(taken)


@cache
def _load_all(taken: tuple[str, ...]) -> Installed:
    from importlib.metadata import entry_points

    found = Installed({}, [])
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, entry.value)):
        try:
            system = _load(entry)
            if system.name in taken or system.name in found.systems:
                raise ValueError(f"there is another system called {system.name!r}")
            found.systems[system.name] = system
        except Exception as error:  # importing somebody else's module can raise anything
            found.failures.append(f"the plug-in {entry.name!r} of `{_package_of(entry)}` cannot be loaded: {error}")
            logging.getLogger(__name__).warning("Warning: %s", found.failures[-1])
    return found


def _load(entry: "EntryPoint") -> System:
    declared = entry.load()
    if not isinstance(declared, System):
        raise TypeError(f"{entry.value} is not a System")
    version = declared.code_digest if declared.version is None else str(declared.version)
    system = replace(declared, package=_package_of(entry), version=version)
    _ = system.code_digest  # now, since an upgrade may replace the files while this process runs
    return system


def _package_of(entry: "EntryPoint") -> str:
    return f"{entry.dist.name}=={entry.dist.version}" if entry.dist else entry.module


@contextmanager
def blamed_for_errors(system: System) -> Iterator[None]:
    """Turns an error in a plug-in's code into one that names the plug-in. Its author finds the details in the log."""
    try:
        yield
    except Exception as error:
        if system.package is None:
            raise
        logging.getLogger(__name__).error("%s: %s", type(error).__name__, error)
        raise PluginFailed(f"the system {system.name!r}, of `{system.package}`, failed to compile or to run") from error


def placeholder(name: str, fault: str) -> System:
    """Takes the place of a plug-in that cannot be used. Its pool keeps its results and its rules, and rates nobody."""
    with _loading:
        return _placeholder(name, fault)


@cache
def _placeholder(name: str, fault: str) -> System:
    return System(
        name=name,
        summary="Not available",
        params=(points("start", 0, "a new player's rating"), *listing()),
        rates_teams=True,
        rates_shares=True,
        has_contexts=True,
        step=_never_called,
        fault=fault,
    )


@compiled
def _never_called(table: Table, game: Record, rules: Rules, past: Past) -> None:
    raise NotImplementedError
