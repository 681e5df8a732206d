"""Recording a game as a person gives it: the winner first, names in any spelling, and a score such as 11-7."""

import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date, datetime
from typing import Any

from ledger.admission.text import When, id_for, moment_to_read
from ledger.store import batch_writer
from ledger.store.mapper import event_of
from ledger.writer import Batch, Receipt, Writer
from ledger.writes.typed_names import Side, Spelling, ledger_now
from projections import events
from projections.days import datetime_of, day_of
from projections.errors import NotFound, Problem, Refused
from projections.state.ledger_state import LedgerState
from projections.views.readable import readable
from projections.views.snapshot import Snapshot

_NUMBER = r"(\d{1,9}(?:\.\d+)?)"
_PAIR = re.compile(rf"{_NUMBER} ?[-–—:] ?{_NUMBER}")


@dataclass(slots=True)
class GameReceipt(Receipt):
    new_players: list[str] = field(default_factory=list)


class NewPlayers(Refused):
    """The game would make new players, and the caller wanted to be asked first."""

    def __init__(self, near: dict[str, list[str]]) -> None:
        super().__init__(*(Problem(f"there is no player {name!r} yet") for name in near))
        self.names = list(near)
        self.near = near  # for each, the known ids and display names for which it may be a slip


class OddDate(Refused):
    """The game is dated far from the pool's other results, and the caller wanted to be asked first."""

    def __init__(self, day: date, pool: str) -> None:
        super().__init__(Problem(f"{day} is over a year from the rest of {pool}"))
        self.day = day
        self.pool = pool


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
    places: Sequence[int] | None = None,
    pool: str | None = None,
    category: str | None = None,
    context: str | None = None,
    first: str | None = None,
    at: When | None = None,
    id: str | None = None,
    new_players: bool = True,
    odd_date: bool = True,
    meant: Mapping[str, str] | None = None,
    dry_run: bool = False,
    by: str | None = None,
    pools: Sequence[str] = (),
) -> GameReceipt:
    """Records one game. The sides come in order of finish, each as a name, as "Ana & Bo", or as a list of names.

    `places` has each side's place, where some tie: [1, 2, 2].

    A name is an id, or else a display name. One that several players have raises SharedName, unless `meant` gives its
    id. `first` names a player who had White or was at home; without it the game is neutral. `pools` are those of a
    limited key.

    The receipt lists the `new_players`, and has the game among its `outliers` if the date is far from the pool's
    others. To be asked first, set `new_players` or `odd_date` to False: they then raise NewPlayers and OddDate.
    """
    state, names = ledger_now(writer)
    found = state.pool(pool if pool is None else id_for("pool", pool))
    if found.system.categories and found.system.rates_games and not category:
        raise NeedsCategory(found.system.categories)
    spelling = Spelling(state, names, meant or {})
    teams = [spelling.members(side) for side in sides]
    if len(teams) < 2 or not all(teams):
        raise Refused(Problem("a game needs two sides, each with a player"))
    seated = list(zip(teams, _outcomes(len(teams), score, draw, places), strict=True))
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
        "context": context,
        "neutral": first is None,  # or whatever learns an advantage would find that the first-listed always wins
    }
    batch = Batch([game], by, changes=True, pools=pools)
    return _store(writer, batch, spelling, new_players=new_players, odd_date=odd_date or at is None, dry_run=dry_run)


def edit_game(
    writer: Writer,
    game: str,
    seats: Sequence[Mapping[str, Any]],
    *,
    pool: str | None = None,
    category: str | None = None,
    context: str | None = None,
    at: When | None = None,
    id: str | None = None,
    new_players: bool = True,
    odd_date: bool = True,
    meant: Mapping[str, str] | None = None,
    dry_run: bool = False,
    by: str | None = None,
) -> GameReceipt:
    """Replaces the game with this id. `seats` are as in an event. What is not given stays as it was.

    An empty `context` removes the one that it had. Its `margin` goes if the result changes, or anyone's side.
    """
    state, names = ledger_now(writer)
    found = state.pool(pool if pool is None else id_for("pool", pool))
    row = names.log.with_id(found.key, id_for("game", game))
    if row is None or not isinstance(stored := event_of(row), events.Game):
        raise NotFound(f"there is no game {game!r} in {found.name!r}")
    (logged,) = readable(Snapshot(state, names), [stored])
    edited = {field: value for field, value in logged.items() if field not in ("position", "recorded", "by")}
    spelling = Spelling(state, names, meant or {})
    edited["players"] = [{**seat, "id": spelling.of(seat.get("id"))} for seat in seats]
    if not _is_same_result(edited["players"], logged["players"]):
        edited.pop("margin", None)  # it was the lead of another side, or in another result
    edited |= {"id": id or _new_id(), "replaces": game}
    if at is not None:
        edited["at"] = _time_played(at, state) or datetime_of(batch_writer.now(), state.zone)
    if category:
        edited |= {"category": category, "clock": None}
    if context is not None:
        edited["context"] = context or None
    batch = Batch([edited], by, changes=True)
    return _store(writer, batch, spelling, new_players=new_players, odd_date=odd_date or at is None, dry_run=dry_run)


def _is_same_result(seats: Sequence[Mapping[str, Any]], others: Sequence[Mapping[str, Any]]) -> bool:
    """Each side did as before, and nobody has changed sides. Players may have come and gone."""
    new, old = _results_of(seats), _results_of(others)
    return set(new.values()) == set(old.values()) and all(new[id] == old[id] for id in new.keys() & old.keys())


def _results_of(seats: Sequence[Mapping[str, Any]]) -> dict[str, tuple[int, Any, Any]]:
    """Each player's side, as a number, with its score and place."""
    sides: dict[object, int] = {}
    return {
        seat["id"]: (sides.setdefault(seat.get("team") or index, len(sides)), seat.get("score"), seat.get("place"))
        for index, seat in enumerate(seats)
    }


def _new_id() -> str:
    return f"game-{secrets.token_hex(6)}"


def _store(
    writer: Writer, batch: Batch, spelling: Spelling, *, new_players: bool, odd_date: bool, dry_run: bool
) -> GameReceipt:
    """Whatever else is wrong with the game is said first, so that nobody answers a question in vain."""
    asks_about_names = bool(spelling.new) and not new_players
    if asks_about_names or not odd_date:
        # With no `changes`, a trial replays nothing, however old the game is.
        outliers = writer.append_built(replace(batch, changes=False), dry_run=True).outliers
        if asks_about_names:
            raise NewPlayers({name: spelling.near(name) for name in spelling.new})
        if outliers:
            raise OddDate(outliers[0].day, outliers[0].pool)
    receipt = writer.append_built(batch, dry_run)
    return GameReceipt(**{each.name: getattr(receipt, each.name) for each in fields(receipt)}, new_players=spelling.new)


def _outcomes(sides: int, score: str | None, draw: bool, places: Sequence[int] | None) -> list[dict[str, float]]:
    """With no score there are places, since a made-up 1-0 would count as a narrow margin."""
    if (sides > 2 or places is not None) and (score or draw):
        raise Refused(Problem("an order of finish has no score and no draw"))
    if places is not None:
        if len(places) != sides:
            raise Refused(Problem(f"must have one for each of the {sides} sides", "places"))
        return [{"place": place} for place in places]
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
    moment = moment_to_read("date", at, state.zone)
    now = batch_writer.now()
    day, today = day_of(moment, state.zone), day_of(now, state.zone)
    if day > today:
        raise Refused(Problem(f"that day has not begun in {state.timezone}", "date"))
    is_bare = moment != moment_to_read("date", at, state.zone, end_of_day=False)
    return None if is_bare and day == today else datetime_of(moment, state.zone)
