"""A pool's parameters, and how they changed."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

from projections.engine.compiling import compiled
from projections.events import RulesChange
from projections.records import Array, Record, record_type, records
from projections.state.verdicts import ALWAYS
from projections.systems.base import Epochs, Rules, System

_FROM = [("from_at", "i8"), ("from_position", "i8"), ("from_day", "i8")]


@dataclass(frozen=True)
class Rulebook:
    system: System
    params: Mapping[str, float]
    changes: tuple[RulesChange, ...] = ()  # in order of arrival

    @cached_property
    def dated(self) -> list[RulesChange]:
        return sorted(self.changes, key=lambda change: (change.at, change.position))

    @cached_property
    def epochs(self) -> list[Rules]:
        """The rules at first and after each dated change, each with the moment from which it holds."""
        params = self.system.defaults | dict(self.params)
        epochs = [SimpleNamespace(from_at=ALWAYS, from_position=0, from_day=ALWAYS, **params)]
        for change in self.dated:
            params |= change.params
            epochs.append(
                SimpleNamespace(from_at=change.at, from_position=change.position, from_day=change.day, **params)
            )
        return epochs

    @cached_property
    def table(self) -> Array:
        """The epochs as records, for compiled code."""
        fields = _FROM + [(param.name, "i8" if param.whole else "f8") for param in self.system.params]
        return records(
            (tuple(getattr(rules, name) for name, _ in fields) for rules in self.epochs), record_type(fields)
        )

    def at(self, moment: int) -> Rules:
        return self.epochs[bisect_right(self.epochs, moment, key=lambda rules: rules.from_at) - 1]

    def of_result(self, result: Record) -> Rules:
        return self.epochs[epoch_of(result, self.epochs, 0)]

    def values(self, rules: Rules) -> dict[str, float]:
        return {name: getattr(rules, name) for name in self.system.defaults}

    def after(self, changes: list[RulesChange]) -> "Rulebook":
        return Rulebook(self.system, self.params, (*self.changes, *changes)) if changes else self

    def known_at(self, position: int) -> "Rulebook":
        known = tuple(change for change in self.changes if change.position <= position)
        return self if len(known) == len(self.changes) else Rulebook(self.system, self.params, known)


@compiled
def epoch_of(result: Record, epochs: Epochs, epoch: int) -> int:
    """The rules in force when a result was played, searched for from an earlier epoch."""
    while epoch + 1 < len(epochs) and (
        epochs[epoch + 1].from_at < result.at
        or (epochs[epoch + 1].from_at == result.at and epochs[epoch + 1].from_position < result.place)
    ):
        epoch += 1
    return epoch
