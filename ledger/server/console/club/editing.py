"""Putting a game right: editing its players, sides and result, or voiding it.

A name whose spelling is mended is mended everywhere.
"""

import secrets
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, count
from typing import Any

from starlette.responses import Response

from ledger.application import Ledger
from ledger.server.console import drafts
from ledger.server.console.club import asking, forms
from ledger.server.console.club.recording import game_id
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from ledger.writes import typed_names
from projections.errors import NotFound, Problem, Refused
from projections.systems import SYSTEMS

MOST_SEATS = 200  # a form with more would be over the limit on forms
Seat = dict[str, Any]  # as in an event


@dataclass
class _Side:
    """A side of the game as it is stored, or the form's spare one."""

    seats: dict[int, Seat] = field(default_factory=dict)  # by their numbers in the game, from 1
    place: int = 0
    score: float | None = None


def _game(ledger: Ledger, visit: LiveVisit) -> dict[str, Any]:
    rows = ledger.log(pool=visit.need("pool"), id=visit.need("game"), types=["game"], limit=1).rows
    if not rows:
        raise NotFound("there is no such game")
    if len(rows[0]["players"]) > MOST_SEATS:
        raise Refused(Problem(f"a game of over {MOST_SEATS} players is corrected in its file, or through the API"))
    return rows[0]


def _sides_of(game: dict[str, Any]) -> list[_Side]:
    """The last is the spare one."""
    by_team: dict[object, _Side] = {}
    for number, seat in enumerate(game["players"], 1):
        side = by_team.setdefault(
            seat.get("team") or number, _Side(place=seat.get("place", 0), score=seat.get("score"))
        )
        side.seats[number] = seat
    sides = list(by_team.values())
    for side, place in zip(sides, forms.ranked([side.place or -(side.score or 0) for side in sides]), strict=True):
        side.place = place
    return [*sides, _Side(place=len(sides) + 1)]


async def _outdated(visit: LiveVisit) -> Response | None:
    """The page for a game that has been edited or voided since its link was made, as after pressing Back."""
    game = await visit.run(lambda ledger: ledger.game(visit.need("game"), pool=visit.need("pool")), "read")
    return visit.render("club/outdated_game", 422, game=game) if game.struck in ("void", "replaced") else None


async def form(visit: LiveVisit, refusal: Refused | None = None) -> Response:
    if outdated := await _outdated(visit):
        return outdated

    def read(ledger: Ledger) -> dict[str, Any]:
        game = _game(ledger, visit)
        _, pool = forms.pools_of_games(ledger, game["pool"])
        assert pool
        contexts = [*ledger.rules(pool.pool).contexts, *filter(None, [game.get("context")])]
        return {
            "game": game,
            "pool": pool,
            "system": SYSTEMS[pool.system],
            "sides": _sides_of(game),
            "display_names": ledger.display_names(seat["id"] for seat in game["players"]),
            "names": forms.players_in(ledger, [pool]),
            "contexts": list(dict.fromkeys(contexts)),
            "today": ledger.today(),
        }

    values = await visit.run(read, "read")
    nonce = visit.form.get("nonce") or secrets.token_hex()
    return visit.render("club/edit", 422 if refusal else 200, refusal=refusal, nonce=nonce, **values)


class _Edit:
    """A form that was sent: the game's `seats` as it has them, and the `respelt` names, by their players' ids."""

    def __init__(self, ledger: Ledger, visit: LiveVisit, game: dict[str, Any]) -> None:
        self._ledger, self._visit = ledger, visit
        self._stored = dict(enumerate(game["players"], 1))
        # What each box held when the form was opened. Another admin may have mended a name since.
        self._shown = {number: visit.form.get(f"was_{number}", seat["id"]) for number, seat in self._stored.items()}
        self._spare_numbers = count(len(self._stored) + 1)
        self.respelt: dict[str, str] = {}
        sides = {row: (side, self._members(row, side)) for row, side in enumerate(_sides_of(game), 1)}
        sides = {row: pair for row, pair in sides.items() if pair[1]}
        if len(sides) < 2:
            raise Refused(Problem("a game needs two sides, each with a player"))
        _leave_split_parties(list(sides.values()))
        taken = {seat.get("team") for seat in self._stored.values()}
        spare_teams = (str(number) for number in count(1) if str(number) not in taken)
        seats: dict[int, Seat] = {}
        for (side, members), result in zip(sides.values(), self._results(sides), strict=True):
            team = next((seat.get("team") for seat in side.seats.values()), None)
            team = team or (next(spare_teams) if len(members) > 1 else None)
            seats |= {number: seat | result | {"team": team} for number, seat in members.items()}
        self.seats = [_given(seats[number]) for number in sorted(seats)]  # the first seat is White, or at home

    def _members(self, row: int, side: _Side) -> dict[int, Seat]:
        """By the number of their seat. A box that was cleared has nobody, and one with `Ana & Bo` has two."""
        members = {}
        for number in (*side.seats, None):
            typed = self._visit.form.get(f"player_{number}" if number else f"extra_{row}", "")
            if number and self._is_same_player(number, typed):
                members[number] = _without_result(self._stored[number])
                continue
            for index, name in enumerate(typed_names.names_in_box(self._ledger.writer, typed)):
                own_number = number if number and not index else next(self._spare_numbers)
                members[own_number] = self._seat_for(name, self._stored.get(own_number))
        return members

    def _is_same_player(self, number: int, typed: str) -> bool:
        shown = self._shown[number]
        id = self._stored[number]["id"]
        name = " ".join(typed.split())
        if shown in (typed, name):
            return True
        is_anothers = name in self._shown.values()
        if name and not is_anothers and typed_names.is_respelling(self._ledger.writer, id, shown, name):
            self.respelt[id] = name
        return id in self.respelt

    def _seat_for(self, name: str, replaced: Seat | None) -> Seat:
        """A player who moves within the game keeps what is known of them, such as that they left. Any other takes
        over that of the seat, whose name was a slip."""
        moved = [self._stored[number] for number, shown in self._shown.items() if shown == name]
        return _without_result(moved[0]) if len(moved) == 1 else _without_result(replaced or {}) | {"id": name}

    def _results(self, sides: dict[int, tuple[_Side, dict[int, Seat]]]) -> list[Seat]:
        """A score or a place for each side. A game with scores has no boxes for places."""
        names = {row: [seat["id"] for seat in members.values()] for row, (_, members) in sides.items()}
        scores = {row: forms.decimal_in(self._visit, f"score_{row}", "score") for row in sides}
        chosen = [forms.place_in(self._visit, row, names[row]) for row in sides]
        places = forms.ranked([place or side.place for place, (side, _) in zip(chosen, sides.values(), strict=True)])
        if all(score is None for score in scores.values()):
            stored = [next(iter(side.seats.values()), {}).get("place") for side, _ in sides.values()]
            is_as_stored = all(stored) and forms.ranked([place or 0 for place in stored]) == places
            return [{"place": place} for place in (stored if is_as_stored else places)]
        given = [score for score in scores.values() if score is not None]
        if missing := [row for row, score in scores.items() if score is None]:
            raise Refused(Problem(f"is missing for {' & '.join(names[missing[0]])}", "score"))
        if any(chosen) and forms.ranked([-score for score in given]) != places:
            raise Refused(Problem("the scores and the places disagree: the higher score wins, and equal scores tie"))
        return [{"score": score} for score in given]


def _leave_split_parties(sides: list[tuple[_Side, dict[int, Seat]]]) -> None:
    """A party is on one side, and the form has no box for it. So whoever is moved away from theirs leaves it."""
    parties = [{seat.get("party") for seat in members.values()} for _, members in sides]
    split = {party for party, sides_with_it in Counter(chain(*parties)).items() if sides_with_it > 1}
    for side, members in sides:
        were_here = {seat.get("party") for seat in side.seats.values()}
        for seat in members.values():
            if seat.get("party") in split - were_here:
                seat["party"] = None


def _without_result(seat: Seat) -> Seat:
    return {name: value for name, value in seat.items() if name not in ("score", "place")}


def _given(seat: Seat) -> Seat:
    return {name: value for name, value in seat.items() if value is not None}


def _store(ledger: Ledger, visit: LiveVisit) -> str:
    """Returns where to go next. A game that is as it was is not stored again."""
    game = _game(ledger, visit)
    edit = _Edit(ledger, visit, game)
    typed = {"at": visit.get("played"), "category": visit.get("category"), "context": visit.form.get("context")}
    stored = {"at": game["at"].date().isoformat(), "category": game.get("category"), "context": game.get("context", "")}
    changed: dict[str, Any] = {name: value for name, value in typed.items() if value not in (None, stored[name])}
    id = game["id"]
    is_changed = bool(changed) or edit.seats != list(map(_given, game["players"]))
    if is_changed:
        id = game_id(visit, {name: value for name, value in visit.form.items() if _describes_the_game(name)})
        ledger.edit_game(game["id"], edit.seats, pool=game["pool"], id=id, **changed, **asking.answers(visit))
    for player, name in edit.respelt.items():
        typed_names.respell(ledger.writer, player, name)
    done = "corrected" if is_changed else "renamed" if edit.respelt else "nothing"
    return visit.url("/record", pool=game["pool"], game=id, edited=done, respelt=len(edit.respelt) or None)


def _describes_the_game(field: str) -> bool:
    return field.startswith(("player_", "extra_", "score_", "rank_", "played", "category", "context"))


async def save(visit: LiveVisit) -> Response:
    if visit.get("change"):
        return await form(visit)
    try:
        address = await visit.write(lambda ledger: _store(ledger, visit))
    except asking.DOUBTS as question:
        return await asking.ask_about(visit, question)
    except Refused as refusal:
        return await form(visit, refusal)
    return drafts.forget(visit, visit.redirect(address))


async def preview_void(visit: LiveVisit) -> Response:
    if outdated := await _outdated(visit):
        return outdated

    def rehearse(ledger: Ledger) -> dict[str, Any]:
        game = ledger.game(visit.need("game"), pool=visit.need("pool"))
        correction = ledger.void(visit.need("game"), pool=game.pool, dry_run=True, limit=forms.ROWS)
        return {"game": game, "correction": correction}

    return visit.render("club/void", **await visit.write(rehearse, "desk"))


async def void(visit: LiveVisit) -> Response:
    """Also brings back a game that was voided by mistake. A double click finds that there is nothing left to do."""
    id, pool = visit.need("game"), visit.need("pool")

    def store(ledger: Ledger) -> None:
        is_void = ledger.game(id, pool=pool).struck == "void"
        if is_void == bool(visit.get("bring_back")):
            (ledger.unvoid if is_void else ledger.void)(id, pool=pool, limit=0)

    await visit.write(store, "desk")
    return visit.redirect(visit.url("/record/games", pool=pool, game=id))


ROUTES = [
    page("/record/edit", form, "admin"),
    page("/record/edit", save, "admin", "POST"),
    page("/record/void", preview_void, "admin"),
    page("/record/void", void, "admin", "POST"),
]
