"""Expected scores and chances for many games at once, for a matchmaker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Unpack

import numpy as np

from ledger.admission.commands import refuse
from ledger.admission.schema import event_schemas
from ledger.admission.text import clean_id
from ledger.arguments import check_fields, pool_name
from ledger.queries.forecasts.entrants import (
    NeededCategory,
    array_in,
    entrants_of,
    forecaster_of,
    ids_in,
    members_of,
    one_category,
    standings_of,
)
from ledger.queries.forecasts.lineups import Lineups, Outlook
from ledger.queries.forecasts.terms import TERMS, read_terms
from ledger.queries.parameters import OnePool
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots
from projections.events.fields import MAX_SEATS
from projections.records import Array, joined, starts
from projections.views.draws import chances, draw_rate_of
from projections.views.ratings import Ratings

MAX_GAMES = 10_000
MAX_PAIRS = 2_000_000  # of sides, in all the games of one call
_GAME_FIELDS = {"sides", *TERMS}
_SIDES = {"type": "array", "items": {"type": "array", "items": {"type": "string"}, "minItems": 1}, "minItems": 2}
_SENT = event_schemas()["GameEvent"]["properties"]
_GAME = {
    "type": "object",
    "properties": {"sides": _SIDES} | {name: _SENT[name] for name in TERMS},
    "required": ["sides"],
    "additionalProperties": False,
}
PlannedGames = Annotated[
    Sequence[Mapping[str, Any]],
    Input(
        "Each has its sides, and may have a game's plain fields, such as `neutral`.",
        example=[{"sides": [["ana"], ["bo"]]}],
        schema={"type": "array", "items": _GAME, "maxItems": MAX_GAMES},
    ),
]


@dataclass(slots=True)
class Chances:
    win: float
    draw: float
    loss: float


@dataclass(slots=True)
class Forecast:
    expected: list[float]  # each side's; against several, the mean
    chances: Chances | None  # the first side's, if there are two
    first_chance: list[float]  # each side's chance of finishing first


@dataclass(slots=True)
class Forecasts:
    as_of: datetime | None
    position: int
    rows: list[Forecast]
    newcomers: list[str]  # the ids that the ledger does not know
    closed: list[str]  # those whose accounts are closed


@question("reader", route="/v1/pools/{pool}/predict", method="POST", lane="match", is_paged=False)
def forecast(
    snapshots: Snapshots,
    games: PlannedGames,
    *,
    pool: OnePool = None,
    category: NeededCategory = None,
    **when: Unpack[AsOf],
) -> Forecasts:
    """Expected scores and chances for many games, each like {"sides": [["a", "b"], ["c", "d"]]}. An id that is not
    known is a newcomer."""
    ids, lineups = _read_games(games)
    with snapshots.take(**when) as snapshot:
        ratings = Ratings(snapshot, snapshot.state.pool(pool_name(pool)))
        entrants = entrants_of(snapshot, ids)
        if fault := lineups.first_fault(ratings.system, entrants.numbers, ids):
            refuse(f"games[{fault[0]}].sides", fault[1])
        standings = standings_of(ratings, entrants.persons, one_category(ratings, category))
        rows = _rows(_outlook(ratings, standings, lineups), lineups.counts, draw_rate_of(ratings))
        return Forecasts(snapshot.as_of, snapshot.state.position, rows, entrants.newcomers, entrants.closed)


def _outlook(ratings: Ratings, standings: Array, lineups: Lineups) -> Outlook:
    """Each context that the pool lists has a copy of the members, and a seat takes that of its game."""
    members = [members_of(standings)]
    seats = lineups.seats.copy()
    for context, code in enumerate(ratings.pool.rulebook.context_codes):
        if (games := lineups.games["context"] == code).any():
            seats[games.repeat(lineups.counts).repeat(lineups.sizes)] += len(members) * len(standings)
            members.append(members_of(ratings.in_context(standings, context)))
    return lineups._replace(seats=seats).outlook(forecaster_of(ratings), joined(members))


def _rows(outlook: Outlook, counts: Array, draw_rate: float) -> list[Forecast]:
    firsts = starts(counts)
    outcomes = map(Chances, *(each.tolist() for each in chances(outlook.expected[firsts], draw_rate)))
    expected = outlook.expected.tolist()
    first_chance = outlook.first_chance.tolist()
    return [
        Forecast(expected[first:end], outcome if end - first == 2 else None, first_chance[first:end])
        for first, end, outcome in zip(firsts.tolist(), counts.cumsum().tolist(), outcomes, strict=True)
    ]


def _read_games(games: Any) -> tuple[list[str], Lineups]:
    """The distinct ids, and the games. There may be 100,000 seats, so nothing is done for each seat in turn."""
    seats: list[Any] = []
    sizes = []
    counts = []
    terms_of = []
    terms = [read_terms({})]
    places = {repr({}): 0}  # among the terms, since games seldom differ in them
    for number, game in enumerate(array_in("games", games, 0, MAX_GAMES)):
        check_fields(field := f"games[{number}]", game, _GAME_FIELDS)
        counts.append(len(sides := array_in(f"{field}.sides", game.get("sides"), 2, MAX_SEATS)))
        given = {name: value for name, value in game.items() if name != "sides"}
        terms_of.append(places.setdefault(repr(given), len(terms)))
        if len(places) > len(terms):
            terms.append(read_terms(given, f"{field}."))
        for place, side in enumerate(sides):
            seats += array_in(f"{field}.sides[{place}]", side, 1, MAX_SEATS)
            sizes.append(len(side))
    if (pairs := sum(count * (count - 1) // 2 for count in counts)) > MAX_PAIRS:
        refuse("games", f"may have at most {MAX_PAIRS:,} pairs of sides in all, and these have {pairs:,}")
    try:
        indices = {name: index for index, name in enumerate(dict.fromkeys(seats))}
        names = [clean_id(name) for name in indices]
    except (TypeError, ValueError):
        _refuse_bad_id(games)
        raise
    members = np.fromiter(map(indices.__getitem__, seats), np.intp, len(seats))
    return names, Lineups.of_many(members, np.array(sizes, int), np.array(counts, int), terms, np.array(terms_of, int))


def _refuse_bad_id(games: Sequence[Mapping[str, Any]]) -> None:
    for number, game in enumerate(games):
        for place, side in enumerate(game["sides"]):
            ids_in(f"games[{number}].sides[{place}]", side, 1, MAX_SEATS)
