"""What one game would do. Each outcome is played in a copy of the state, so no rule is written again here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np

from ledger.admission.commands import refuse
from ledger.arguments import pool_name
from ledger.queries.analysis.rerating import require_games
from ledger.queries.forecasts.entrants import (
    Entrants,
    entrants_of,
    forecaster_of,
    id_meant_by,
    ids_in,
    in_context,
    members_of,
    notes_on_context,
    standings_of,
)
from ledger.queries.forecasts.lineups import Lineups, Outlook
from ledger.queries.forecasts.terms import TERM_OPTIONS, terms_and_time
from ledger.queries.frames import categories_of, pl, report
from ledger.queries.parameters import Category, OneOrSeveral, OnePool
from ledger.queries.question import Input, question
from ledger.snapshots import Snapshots, number_of
from ledger.text import JOINT, teammates_in
from projections.errors import NotFound, Problem, Refused, UnknownPlayer
from projections.events import Game, Player
from projections.events.fields import MAX_ID_LENGTH, MAX_SEATS
from projections.records import Array, starts
from projections.state.ledger_state import Page
from projections.state.pool import Pool
from projections.views.draws import chances, draw_rate_of
from projections.views.ratings import NOBODY, Ratings, key_of
from projections.views.snapshot import PlayerId, Snapshot

if TYPE_CHECKING:
    from ledger.queries.report import Report


MAX_SIDES = 50
_BY_ONE = "Margins count in this pool. The points shown are for winning or losing by one, unless you give a `margin`."
_BY_PLACE = "A win is first place and a loss is last place, with the other sides in the order that is expected of them."
First = Annotated[
    OneOrSeveral, Input('Who moves first, or is at home: Ana, or "Ana & Bo".', "A", example="ana", given_as=str)
]
Second = Annotated[OneOrSeveral, Input("The other side.", "B", example="bo", given_as=str)]
Others = Annotated[OneOrSeveral, Input("More sides, as in a race.", "[C]...", is_argument=True, query="other")]


@dataclass
class Stake:
    player: PlayerId
    opponent: str
    category: str | None
    rating: float
    deviation: float | None
    expected: float | None
    win: float
    draw: float
    loss: float
    side: int
    win_chance: float | None
    draw_chance: float | None
    loss_chance: float | None
    first_chance: float | None


@dataclass
class Prediction:
    as_of: datetime | None
    position: int
    pool: str
    system: str
    neutral: bool
    advantage: float  # in rating points, which the first side has in this game
    newcomers: list[str]
    closed: list[str]
    notes: list[str]
    names: dict[str, str]  # the display names, by id
    rows: list[Stake]


@question(
    "reader",
    route="/v1/pools/{pool}/predict",
    command="predict",
    lane="match",
    report=Prediction,
    is_paged=False,
    options=TERM_OPTIONS,
)
def predict(
    snapshots: Snapshots,
    /,
    first: First,
    second: Second,
    *others: Others,
    pool: OnePool = None,
    category: Category = None,
    newcomers: Annotated[bool, Input("Take names that are not known as new players.")] = False,
    **options: Any,
) -> "Report":
    """Each side's chances in a game, and the rating points at stake.

    `win`, `draw` and `loss` are the points that each outcome would pay. A team is like "Ana & Bo", or in Python a list.
    The options are the two kinds of time, and the game's plain fields, such as `neutral`.
    """
    terms, when = terms_and_time(options)
    if len(others) + 2 > MAX_SIDES:
        refuse("others", f"a prediction has at most {MAX_SIDES} sides; a forecast may have more")
    with snapshots.take(**when) as snapshot:
        sides = [_members(snapshot, "first", first), _members(snapshot, "second", second)]
        sides += [_members(snapshot, "others", side) for side in others]
        typed = entrants_of(snapshot, [id_meant_by(snapshot, name) for side in sides for name in side])
        if typed.newcomers and not newcomers:
            raise UnknownPlayer(str(typed.newcomers[0]), " (--newcomers takes an unknown name as a new player)")
        return _prediction(snapshot.state.pool(pool_name(pool)), typed, list(map(len, sides)), category, terms)


def _members(snapshot: Snapshot, field: str, side: OneOrSeveral) -> list[str]:
    """A name that is known is one player, even "Trinidad and Tobago"."""
    if isinstance(side, str) and _is_known(snapshot, side):
        return [side]
    if isinstance(side, str):
        ids_in(field, [name.strip() for name in JOINT.split(side)], 1, MAX_SEATS)  # which bounds the look-ups
        side = [name.strip() for name in teammates_in(side, partial(_is_known, snapshot))]
    return ids_in(field, side, 1, MAX_SEATS)


def _is_known(snapshot: Snapshot, name: str) -> bool:
    with suppress(NotFound):
        return len(name) <= MAX_ID_LENGTH and bool(number_of(snapshot, name))
    return False


def _prediction(pool: Pool, typed: Entrants, sizes: Sequence[int], category: str | None, terms: Game) -> "Report":
    """The entrants are listed side by side, and `sizes` says how many each side has."""
    require_games(pool)
    snapshot = typed.snapshot
    lineup = Lineups.of(np.split(np.arange(len(typed.ids)), np.cumsum(sizes)[:-1]), terms)
    if fault := lineup.first_fault(pool.system, typed.numbers, typed.ids):
        raise Refused(Problem(fault[1]))
    _check_rated(pool, typed, lineup, terms)
    known = snapshot.players(set(typed.persons.tolist()) - {NOBODY})
    players = [known.get(person, PlayerId(id)) for person, id in zip(typed.persons.tolist(), typed.ids, strict=True)]
    entrants = replace(typed, ids=players)
    ratings = Ratings(snapshot, pool.until(snapshot.moment))
    categories = ratings.categories(category)
    played = [index for index in categories if ratings.latest(key_of(entrants.persons, index))["player"].any()]
    rows = pl.concat(_Match(ratings, entrants, lineup, terms, index).stakes() for index in played or categories)
    if rows.is_empty():
        raise Refused(Problem(f"{pool.system.name} would not rate such a game"))
    found = report(
        rows,
        snapshot,
        pool,
        neutral=terms.neutral,
        advantage=0 if lineup.games["neutral"][0] else getattr(ratings.rules, "advantage", 0),
        newcomers=entrants.newcomers,
        closed=entrants.closed,
        notes=_notes(ratings, len(sizes), terms),
    )
    found.players = {"player": {player: player for player in players}}
    return found


def _notes(ratings: Ratings, sides: int, terms: Game) -> list[str]:
    notes = notes_on_context(ratings, terms.context)
    if terms.context in ratings.pool.rulebook.contexts:
        notes.append(f"The ratings are those for {terms.context}, and the points are those of the overall rating.")
    if sides > 2:
        notes.append(_BY_PLACE)
    elif getattr(ratings.rules, "margin_points", 0) and terms.margin is None:
        notes.append(_BY_ONE)
    return notes


def _check_rated(pool: Pool, entrants: Entrants, lineup: Lineups, terms: Game) -> None:
    if terms.margin is not None and len(lineup.sizes) > 2:
        refuse("margin", f"is for a game of two sides, and this has {len(lineup.sizes)}")
    if terms.weight != 1 and not pool.system.rates_shares:
        refuse("weight", f"{pool.system.name} has no weights: each game counts the same")
    if entrants.closed:
        raise Refused(Problem(f"the account of {entrants.closed[0]!r} is closed", "player"))
    is_known = entrants.persons != NOBODY
    is_guest = np.zeros(len(is_known), bool)
    is_guest[is_known] = pool.players.are_guests(entrants.persons[is_known])
    firsts = starts(lineup.sizes)
    if not pool.system.rates_guests and len(unrated := firsts[np.logical_and.reduceat(is_guest, firsts)]):
        raise Refused(Problem(f"{entrants.ids[unrated[0]]!r} is a guest, and {pool.system.name} rates none", "player"))


@dataclass(frozen=True)
class _Match:
    """The game, in one category."""

    ratings: Ratings
    entrants: Entrants
    lineup: Lineups
    terms: Game
    category: int

    @property
    def side_of(self) -> Array:
        """For each seat."""
        return np.repeat(np.arange(len(self.lineup.sizes)), self.lineup.sizes)

    def stakes(self) -> "pl.DataFrame":
        """A row for each player who would be rated."""
        ratings = self.ratings
        side_of = self.side_of
        standings = standings_of(ratings, self.entrants.persons, self.category)
        standings = in_context(ratings, standings, self.terms.context)
        is_duel = len(self.lineup.sizes) == 2
        drawn = self._played(np.zeros(len(self.lineup.sizes)))
        outlook = self._duel(drawn) if is_duel else self.lineup.outlook(forecaster_of(ratings), members_of(standings))
        draw_rate = draw_rate_of(ratings) if is_duel and ratings.system.expect else np.nan
        expected = outlook.expected[side_of]
        win_chance, draw_chance, loss_chance = chances(expected, draw_rate)
        ids = np.array([str(id) for id in self.entrants.ids], object)
        sides = [" & ".join(ids[side_of == side]) for side in range(len(self.lineup.sizes))]
        columns = {
            "player": ids.tolist(),
            "opponent": [", ".join(sides[:side] + sides[side + 1 :]) for side in side_of],
            "category": categories_of(ratings.system, np.full(len(ids), self.category)),
            "rating": standings["rating"].copy(),
            "deviation": pl.Series(map(ratings.deviation, standings["deviation"]), dtype=pl.Float64),
            "expected": expected,
            "win": self._points(outlook, np.inf),
            "draw": drawn["rating"] - drawn["before"],
            "loss": self._points(outlook, -np.inf),
            "side": side_of + 1,
            "win_chance": win_chance,
            "draw_chance": draw_chance,
            "loss_chance": loss_chance,
            "first_chance": outlook.first_chance[side_of],
        }
        return pl.DataFrame(columns, nan_to_null=True).filter(drawn["player"] != NOBODY)

    def _duel(self, postings: Array) -> Outlook:
        """From the step itself, which knows of a running series."""
        rated = postings["player"] != NOBODY
        expected = np.full(2, np.nan)
        expected[self.side_of[rated]] = postings["expected"][rated]
        return Outlook(expected, expected / expected.sum())

    def _points(self, outlook: Outlook, result: float) -> Array:
        """Each seat's change of rating, if its own side had this result and the others their expected scores."""
        points = np.zeros(len(self.side_of))
        for side in range(len(self.lineup.sizes)):
            results = np.nan_to_num(outlook.expected)
            results[side] = result
            own = self.side_of == side
            postings = self._played(results)[own]
            points[own] = postings["rating"] - postings["before"]
        return points

    def _played(self, results: Array) -> Array:
        """The postings of the game at the snapshot's moment, if the sides with higher results finish ahead."""
        snapshot = self.ratings.snapshot
        pool = self.ratings.pool
        first = snapshot.state.position + 1
        numbers = self.entrants.numbers
        new = numbers[self.entrants.persons == NOBODY].tolist()
        ahead = (results > results[:, None]).sum(axis=1)[self.side_of]  # how many sides beat each seat's
        is_duel = len(results) == 2
        winners_margin = self.terms.margin
        game = msgspec.structs.replace(
            self.terms,
            position=first + len(new),
            pool=pool.key,
            at=snapshot.moment,
            day=snapshot.day,
            players=tuple(numbers.tolist()),
            scores=tuple((1.0 - ahead).tolist()) if is_duel else None,
            places=None if is_duel else tuple((1 + ahead).tolist()),
            margin=None if winners_margin is None else winners_margin * float(np.sign(results[0] - results[1])),
            teams=tuple(map(str, self.side_of)) if len(numbers) > len(results) else None,
            category=pool.system.category_name(self.category),
        )
        arrivals = [Player(position=position, player=number) for position, number in enumerate(new, first)]
        played = snapshot.state.with_only(pool).after(Page.of([*arrivals, game])).pool(pool.name)
        return Ratings(snapshot, played).postings(len(pool.timeline))
