"""The admins' decisions, such as bans and changes of rules, and which of them still stand.

This is the one mechanism for taking things back. What is taken back is left out, and all else is worked out again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from projections import events
from projections.lazy import lazy
from projections.recorded.positions import Positions


@dataclass(frozen=True)
class Replacement:
    """A game that strikes another."""

    position: int
    target: int


Ruling = events.Verdict | Replacement
PoolRule = events.NewPool | events.RulesChange | events.Season | events.FirstSeason | events.Rerate
Decision = Ruling | PoolRule | events.Import | events.Settings | events.Club | events.ClockRepair

# Beside its results, these are what an import can do, and so what the void of a batch takes back.
_GO_WITH_THEIR_BATCH = (events.Import, events.Strike, events.Merge, Replacement)


def takes_back(decision: Decision) -> bool:
    """Whether this decision may change which earlier ones stand."""
    return isinstance(decision, events.Undo | events.Unvoid) or (isinstance(decision, events.Void) and decision.whole)


@dataclass(frozen=True, eq=False)
class Decisions:
    all: tuple[Decision, ...] = ()  # in order of position

    def after(self, decisions: Sequence[Decision]) -> "Decisions":
        return Decisions((*self.all, *decisions)) if decisions else self

    def known_at(self, position: int) -> "Decisions":
        if not self.all or self.all[-1].position <= position:
            return self
        return Decisions(tuple(decision for decision in self.all if decision.position <= position))

    @lazy
    def rulings(self) -> list[Ruling]:
        return [decision for decision in self.all if isinstance(decision, Ruling)]

    @lazy
    def standing(self) -> list[Decision]:
        return [decision for decision in self.all if decision.position not in self.taken_back]

    @lazy
    def taken_back(self) -> set[int]:
        """The positions of the decisions and ticks that do not stand. Only a later event can take one back."""
        taken_back = set()
        void_batches = Positions()
        restored = set()
        for decision in reversed(self.all):
            position = decision.position
            if position in void_batches and isinstance(decision, _GO_WITH_THEIR_BATCH) and position not in restored:
                taken_back.add(position)
            if position in taken_back:
                continue
            match decision:
                case events.Undo():
                    taken_back.add(decision.target)
                case events.Unvoid(lifts=int(lifted)):
                    taken_back.add(lifted)
                case events.Unvoid() if decision.first == decision.last and decision.first not in void_batches:
                    restored.add(decision.first)  # one game of a void batch, which may be a replacement
                case events.Void(whole=True):
                    void_batches.add(decision.first, decision.last)
        return taken_back

    @lazy
    def club(self) -> dict[str, str]:
        """Those that are set, of its `name`, `tagline` and `colour`."""
        latest: dict[str, str] = {}
        for decision in self.all:
            if isinstance(decision, events.Club):
                latest |= decision.given
        return {field: text for field, text in latest.items() if text}

    @lazy
    def repairs(self) -> list[events.ClockRepair]:
        return [decision for decision in self.all if isinstance(decision, events.ClockRepair)]
