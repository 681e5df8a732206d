"""Players' names as people type them: in any spelling, several in one box, or mended."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from ledger.admission.text import id_for
from ledger.store.names import Names
from ledger.text import folded, spelt_like, teammates_in
from ledger.writer import Writer
from ledger.writes import upkeep
from projections.errors import SharedName
from projections.events.fields import MAX_ID_LENGTH
from projections.state.ledger_state import LedgerState
from projections.state.leftovers import leftovers_among

Side = str | Sequence[str]
_DIGITS = re.compile(r"\d+")
_JOINT = re.compile(r"\s&\s")
_MOST_NEAR = 3


def ledger_now(writer: Writer) -> tuple[LedgerState, Names]:
    names = Names(writer.database.session())
    return writer.follower.current(names.log)[0], names


def names_in_box(writer: Writer, typed: str) -> list[str]:
    """One name, or a team's. They are still as they were typed."""
    if not _JOINT.search(typed):
        return [typed] if typed.strip() else []
    return Spelling(*ledger_now(writer), {}).split(typed)


def is_respelling(writer: Writer, player: str, shown: str, typed: str) -> bool:
    """Whether the text that was typed over a player's name only mends its capitals, accents or spaces."""
    if folded(typed) != folded(shown):
        return False
    return not Spelling(*ledger_now(writer), {}).is_anothers_id(id_for("name", typed), player)


def respell(writer: Writer, player: str, name: str) -> None:
    """Changes the name that people see: the display name if there is one, and else the id, unless that is taken."""
    names = Names(writer.database.session())
    holders = {known.player for known in names.find([player, name]).values()}
    if names.display_names_by_id([player]) or len(holders) > 1:
        upkeep.set_name(writer, player, name)
    else:
        upkeep.rename(writer, player, name)


class Spelling:
    """Turns names as they were typed into players' ids, and notes those that are new."""

    def __init__(self, state: LedgerState, names: Names, meant: Mapping[str, str]) -> None:
        self._state = state
        self._verdicts = state.verdicts
        self._names = names
        self._meant = {folded(name): id for name, id in meant.items()}
        self.new: list[str] = []

    def members(self, side: Side) -> list[str]:
        return [self.of(name) for name in (self.split(side) if isinstance(side, str) else side)]

    def split(self, typed: str) -> list[str]:
        """Only a lone `&` parts names, and not even that in a known one, such as Brighton & Hove."""
        return teammates_in(typed, self._is_a_name, _JOINT)

    def _is_a_name(self, typed: str) -> bool:
        try:
            return len(typed) <= MAX_ID_LENGTH and self._known(typed) is not None
        except SharedName:
            return True

    def is_anothers_id(self, name: str, player: str) -> bool:
        found = self._names.find([name, player])
        return name in found and found[name] != found.get(player) and bool(self._in_play([found[name].player]))

    def of(self, typed: object) -> str:
        name = id_for("name", typed)
        if known := self._known(name):
            return known
        name = " ".join(name.split())
        same = [other for other in self.new if folded(other) == folded(name)]
        if not same:
            self.new.append(name)
        return same[0] if same else name

    def near(self, name: str) -> list[str]:
        """The known names for which this may be a slip. Those that are numbered otherwise, as Team 2 is, are not."""
        known = {each: player for player, each in (*self._display_names.items(), *self._ids.items())}
        number = _DIGITS.findall(name)
        numbered_alike = [each for each in known if not number or _DIGITS.findall(each) in (number, [])]
        near = spelt_like(name, numbered_alike)
        leftovers = leftovers_among((known[each] for each in near), self._state)
        return [each for each in near if known[each] not in leftovers][:_MOST_NEAR]

    def _known(self, typed: str) -> str | None:
        name = id_for("name", typed)
        name = self._meant.get(folded(name), name)
        for id in (name, name.strip()):
            if self._in_play([each.player for each in self._names.find([id]).values()]):
                return id
        players = self._in_play(_spelt_as(name, self._ids)) or self._in_play(_spelt_as(name, self._display_names))
        ids = [self._ids[player] for player in players]
        if len({self._verdicts.person_of(player) for player in players}) > 1:
            raise SharedName(name, ids)
        return ids[0] if ids else None

    def _in_play(self, players: list[int]) -> list[int]:
        """A name whose games were all taken back or edited away is as new as it was before."""
        leftovers = leftovers_among(players, self._state)
        return [player for player in players if player not in leftovers]

    @cached_property
    def _ids(self) -> dict[int, str]:
        return self._names.current_names()

    @cached_property
    def _display_names(self) -> dict[int, str]:
        return {player: name for player, name in self._names.display_names().items() if player in self._ids}


def _spelt_as(name: str, names: Mapping[int, str]) -> list[int]:
    wanted = folded(name)
    return [player for player, each in names.items() if folded(each) == wanted]
