"""Recording a game as a person gives it: the winner first, names in any spelling, and a score such as 11-7."""

import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from ledger.admission.text import When, id_for, moment_to_read
from ledger.store import batch_writer
from ledger.store.mapper import event_of
from ledger.store.names import Names
from ledger.text import folded
from ledger.writer import Batch, Receipt, Writer
from projections import events
from projections.days import datetime_of, day_of
from projections.errors import NotFound, Problem, Refused
from projections.state.ledger_state import LedgerState
from projections.views.readable import readable
from projections.views.snapshot import Snapshot

Side = str | Sequence[str]
_NUMBER = r"(\d{1,9}(?:\.\d+)?)"
_PAIR = re.compile(rf"{_NUMBER} ?[-–—:] ?{_NUMBER}")


class NewPlayers(Refused):
    """The game would make new players, and the caller wanted to be asked first."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(*(Problem(f"there is no player {name!r} yet") for name in names))
        self.names = names


class NeedsCategory(Refused):
    """The pool has a rating for each category, and the game names none."""

    def __init__(self, categories: Sequence[str]) -> None:
        super().__init__(Problem(f"is needed in this pool: one of {', '.join(categories)}", "--category"))
        self.categories = categories


def add_game(
    writer: Writer,
    *sides: Side,
    score: str | None = None,
    draw: bool = False,
    pool: str | None = None,
    category: str | None = None,
    first: str | None = None,
    at: When | None = None,
    id: str | None = None,
    new_players: bool = True,
    dry_run: bool = False,
    by: str | None = None,
    pools: Sequence[str] = (),
) -> Receipt:
    """Records one game. The sides come in order of finish, each as a name, as "Ana & Bo", or as a list of names.

    `first` names a player who had White or was at home; without it the game is neutral. Unless `new_players` may be
    made, an unknown name raises NewPlayers. `pools` are those of a limited key.
    """
    state, names = _ledger_now(writer)
    found = state.pool(pool if pool is None else id_for("pool", pool))
    if found.system.categories and found.system.rates_games and not category:
        raise NeedsCategory(found.system.categories)
    spelling = _Spelling(names)
    teams = [spelling.members(side) for side in sides]
    if len(teams) < 2 or not all(teams):
        raise Refused(Problem("a game needs two sides, each with a player"))
    seated = list(zip(teams, _outcomes(len(teams), score, draw), strict=True))
    if first is not None:
        starter = spelling.of(first)
        if not any(starter in team for team in teams):
            raise Refused(Problem(f"{starter!r} is not in this game", "--first"))
        seated.sort(key=lambda side: starter not in side[0])
    game = {
        "type": "game",
        "id": id or _new_id(),
        "pool": found.name,
        "at": _time_played(at, state),
        "players": _seats(seated),
        "category": category,
        "neutral": first is None,  # or whatever learns an advantage would find that the first-listed always wins
    }
    return _store(writer, Batch([game], by, changes=True, pools=pools), [] if new_players else spelling.new, dry_run)


def edit_game(
    writer: Writer,
    game: str,
    seats: Sequence[Mapping[str, Any]],
    *,
    pool: str | None = None,
    category: str | None = None,
    at: When | None = None,
    id: str | None = None,
    new_players: bool = True,
    dry_run: bool = False,
    by: str | None = None,
) -> Receipt:
    """Replaces the game with this id. `seats` are as in an event. What is not given stays as it was."""
    state, names = _ledger_now(writer)
    found = state.pool(pool if pool is None else id_for("pool", pool))
    row = names.log.with_id(found.key, id_for("game", game))
    if row is None or not isinstance(stored := event_of(row), events.Game):
        raise NotFound(f"there is no game {game!r} in {found.name!r}")
    (logged,) = readable(Snapshot(state, names), [stored])
    edited = {field: value for field, value in logged.items() if field not in ("position", "recorded", "by")}
    spelling = _Spelling(names)
    edited["players"] = [{**seat, "id": spelling.of(seat.get("id"))} for seat in seats]
    edited |= {"id": id or _new_id(), "replaces": game}
    if at is not None:
        edited["at"] = _time_played(at, state) or datetime_of(batch_writer.now(), state.zone)
    if category:
        edited |= {"category": category, "clock": None}
    return _store(writer, Batch([edited], by, changes=True), [] if new_players else spelling.new, dry_run)


def _ledger_now(writer: Writer) -> tuple[LedgerState, Names]:
    names = Names(writer.database.session())
    return writer.follower.current(names.log)[0], names


def _new_id() -> str:
    return f"game-{secrets.token_hex(6)}"


def _store(writer: Writer, batch: Batch, to_ask_about: list[str], dry_run: bool) -> Receipt:
    """Whatever else is wrong with the game is said first, so that nobody answers a question in vain."""
    receipt = writer.append_built(batch, dry_run or bool(to_ask_about))
    if to_ask_about:
        raise NewPlayers(to_ask_about)
    return receipt


class _Spelling:
    """Turns names as they were typed into players' ids, and notes those that are new."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._by_folded: dict[str, list[str]] = {}
        self.new: list[str] = []

    def members(self, side: Side) -> list[str]:
        """Only a lone `&` parts names, and not even that in a known one, such as Brighton & Hove."""
        if isinstance(side, str):
            side = [side] if self._known(side) else re.split(r"\s&\s", side)
        return [self.of(name) for name in side]

    def of(self, typed: object) -> str:
        name = id_for("name", typed)
        if known := self._known(name):
            return known
        name = " ".join(name.split())
        same = [other for other in self.new if folded(other) == folded(name)]
        if not same:
            self.new.append(name)
        return same[0] if same else name

    def _known(self, typed: str) -> str | None:
        name = id_for("name", typed)
        if self._names.find([name]):
            return name
        if not self._by_folded:
            for known in self._names.current_names().values():
                self._by_folded.setdefault(folded(known), []).append(known)
        alike = self._by_folded.get(folded(name), [])
        if name.strip() in alike:
            return name.strip()
        if len(alike) > 1:
            raise Refused(Problem(f"{name!r} could be {' or '.join(map(repr, alike))}; type the one that you mean"))
        return alike[0] if alike else None


def _outcomes(sides: int, score: str | None, draw: bool) -> list[dict[str, float]]:
    """With no score there are places, since a made-up 1-0 would count as a narrow margin."""
    if sides > 2 and (score or draw):
        raise Refused(Problem("an order of finish has no score and no draw"))
    if not score:
        return [{"place": 1 if draw else place} for place in range(1, sides + 1)]
    ours, theirs = _points(score)
    if draw and ours != theirs:
        raise Refused(Problem(f"{score} is not a draw", "score"))
    if not draw and ours == theirs:
        raise Refused(Problem(f"{score} has no winner; record it as a draw, or leave the score out", "score"))
    if ours < theirs:
        raise Refused(Problem(f"{score} says that the loser won; the winner's points come first", "score"))
    return [{"score": ours}, {"score": theirs}]


def _points(score: str) -> tuple[float, float]:
    """Of each side. Several sets, as in `11-9, 8-11, 11-7`, count as the number that each side won."""
    text = re.sub(r"(\d*)½", lambda half: f"{half[1] or 0}.5", score)
    pairs = [(float(ours), float(theirs)) for ours, theirs in _PAIR.findall(text)]
    if not pairs or not re.fullmatch(r"\s*#([\s,;]+#)*\s*", _PAIR.sub("#", text)) or "#" in text:
        raise Refused(Problem(f"{score[:40]!r} is not a score, such as 11-7, or 6-4 3-6 6-2", "score"))
    if len(pairs) == 1:
        return pairs[0]
    return sum(ours > theirs for ours, theirs in pairs), sum(ours < theirs for ours, theirs in pairs)


def _seats(sides: list[tuple[list[str], dict[str, float]]]) -> list[dict[str, Any]]:
    seats: list[dict[str, Any]] = []
    for number, (members, outcome) in enumerate(sides, 1):
        team = {"team": str(number)} if len(members) > 1 else {}
        seats += [{"id": name, **team, **outcome} for name in members]
    return seats


def _time_played(at: When | None, state: LedgerState) -> datetime | None:
    """None for now. A bare date is now if it is today, and else the end of that day: after its other games."""
    if at is None:
        return None
    moment, now = moment_to_read("date", at, state.zone), batch_writer.now()
    day, today = day_of(moment, state.zone), day_of(now, state.zone)
    if day > today:
        raise Refused(Problem(f"that day has not begun in {state.timezone}", "date"))
    is_bare = moment != moment_to_read("date", at, state.zone, end_of_day=False)
    return None if is_bare and day == today else datetime_of(moment, state.zone)
