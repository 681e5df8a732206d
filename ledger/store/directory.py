"""Players' names. The log knows only numbers, so a name can change or go with the chain intact."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

import orjson

from ledger.store.sessions import Session
from ledger.store.states import check_stamp
from projections.views.snapshot import Stamp

PLACEHOLDER = re.compile(r"\[erased ([1-9][0-9]{0,8})\]")


def placeholder(player: int) -> str:
    return f"[erased {player}]"


class Known(NamedTuple):
    player: int
    guest: bool | None  # None once erased


class NameRow(NamedTuple):
    position: int
    player: int
    name: str
    salt: str
    guest: bool


class Directory:
    """The Labels of a session. A player's name is their latest; the others are aliases."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def find(self, names: Collection[str]) -> dict[str, Known]:
        """Those of the names that are known, as names, aliases or the placeholders of erased players."""
        sql = f"SELECT name, player, guest FROM ledger_names WHERE name {self.session.one_of}"
        rows = self.session.run(sql, self.session.listing(names)) if names else []
        found = {name: Known(player, bool(guest)) for name, player, guest in rows}
        numbers = [int(match[1]) for name in names if name not in found and (match := PLACEHOLDER.fullmatch(name))]
        return found | {placeholder(player): Known(player, None) for player in self.erased(numbers)}

    def erased(self, players: Collection[int]) -> set[int]:
        """Those of the numbers that have no name. The caller knows whether they were ever given out."""
        return {player for player, name in self.names(players).items() if name == placeholder(player)}

    def names(self, players: Iterable[int]) -> dict[int, str]:
        wanted = sorted(players)
        sql = f"SELECT player, name FROM ledger_names WHERE player {self.session.one_of} ORDER BY player, position"
        names: dict[int, str] = dict(self.session.run(sql, self.session.listing(wanted))) if wanted else {}
        if len(names) < len(wanted):
            names |= {player: placeholder(player) for player in wanted if player not in names}
        return names

    def stamps(self, positions: Iterable[int]) -> dict[int, Stamp]:
        wanted = sorted(positions)
        sql = "SELECT position, topic, pool, id, recorded, author FROM ledger_events WHERE position "
        sql += self.session.one_of
        rows = self.session.run(sql, self.session.listing(wanted)) if wanted else []
        for position, _, *stamp in rows:
            check_stamp(position, *stamp)
        return {position: Stamp(*stamp) for position, *stamp in rows}

    def rows(self) -> list[NameRow]:
        rows = self.session.run("SELECT position, player, name, salt, guest FROM ledger_names ORDER BY position")
        return [NameRow(position, player, name, salt, bool(guest)) for position, player, name, salt, guest in rows]

    def current_names(self) -> dict[int, str]:
        return dict(self.session.run("SELECT player, name FROM ledger_names ORDER BY position"))

    def position_of(self, pool: str, id: str) -> int | None:
        rows = self.session.run("SELECT position FROM ledger_events WHERE pool = ? AND id = ?", pool, id)
        return rows[0][0] if rows else None

    def renamed(self, after: int, last: int) -> dict[int, str | None]:
        """The players who were renamed or erased between two positions, with their earlier name if it is kept."""
        sql = "SELECT state FROM ledger_events WHERE position > ? AND position <= ? AND topic IN ('rename', 'erase')"
        states = [orjson.loads(state) for (state,) in self.session.run(sql, after, last)]
        players = {player for state in states for player in state.get("players") or [state["player"]]}
        sql = f"SELECT player, name FROM ledger_names WHERE player {self.session.one_of} AND position <= ?"
        earlier = self.session.run(f"{sql} ORDER BY position", self.session.listing(players), after) if players else []
        return dict.fromkeys(players) | dict(earlier)

    def forget(self, players: Collection[int]) -> None:
        self.session.run(f"DELETE FROM ledger_names WHERE player {self.session.one_of}", self.session.listing(players))
