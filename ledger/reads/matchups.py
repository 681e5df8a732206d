"""What a matchmaker asks. In all three reads, an id that the ledger does not know is a newcomer."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from ledger.admission.commands import refuse
from ledger.admission.text import clean_id
from ledger.arguments import pool_name
from ledger.entrants import TERMS, check_fields, entrants_of, read_terms
from ledger.snapshots import AsOf, Snapshots
from projections.errors import suggest
from projections.events.fields import MAX_SEATS
from projections.views import forecasts
from projections.views.balance import fairest_split
from projections.views.forecasts import Balance
from projections.views.lineups import Lineups
from projections.views.ratings import NOBODY, Ratings

MAX_RATINGS = 1_000
MAX_GAMES = 10_000
MAX_PAIRS = 2_000_000  # of sides, in all the games of one call
MAX_BALANCED = 100
_GAME_FIELDS = {"sides", *TERMS}


def ratings_of(
    snapshots: Snapshots,
    players: Sequence[str],
    *,
    pool: str | None = None,
    category: str | None = None,
    **when: Unpack[AsOf],
) -> forecasts.PlayerRatings:
    """The standing with which each of these players would come to a game, in the order asked."""
    names = _ids("player", players, 0, MAX_RATINGS)
    with snapshots.take(**when) as snapshot:
        found = Ratings(snapshot, snapshot.state.pool(pool_name(pool)))
        return forecasts.player_ratings(found, entrants_of(snapshot, names), forecasts.one_category(found, category))


def forecast(
    snapshots: Snapshots,
    games: Sequence[Mapping[str, Any]],
    *,
    pool: str | None = None,
    category: str | None = None,
    **when: Unpack[AsOf],
) -> forecasts.Forecasts:
    """Expected scores and chances for many games, each like {"sides": [["a", "b"], ["c", "d"]], "neutral": False}."""
    names, lineups = _read_games(games)
    with snapshots.take(**when) as snapshot:
        found = Ratings(snapshot, snapshot.state.pool(pool_name(pool)))
        entrants = entrants_of(snapshot, names)
        if fault := lineups.first_fault(found.system, entrants.numbers, names):
            refuse(f"games[{fault[0]}].sides", fault[1])
        return forecasts.forecasts(found, entrants, lineups, forecasts.one_category(found, category))


def balance(
    snapshots: Snapshots,
    players: Sequence[str],
    *,
    sides: int = 2,
    together: Sequence[Sequence[str]] = (),
    neutral: bool = False,
    pool: str | None = None,
    category: str | None = None,
    **when: Unpack[AsOf],
) -> Balance:
    """The fairest split of these players into sides of equal size, or as near as can be. Each party in `together`
    stays on one side. The first of two sides has the pool's `advantage`, unless the game is `neutral`."""
    asked = _ids("players", players, 2, MAX_BALANCED)
    if type(sides) is not int or not 2 <= sides <= len(asked):
        refuse("sides", f"must be a whole number from 2 to {len(asked)}, the number of players")
    terms = read_terms({"neutral": neutral})
    names = sorted(asked)  # so that the answer does not depend on the order of the list
    parties = _parties(names, together)
    with snapshots.take(**when) as snapshot:
        found = Ratings(snapshot, snapshot.state.pool(pool_name(pool)))
        forecaster = forecasts.forecaster_of(found)
        entrants = entrants_of(snapshot, names)
        any_split = Lineups.of([range(side, len(names), sides) for side in range(sides)], terms)
        if fault := any_split.first_fault(found.system, entrants.numbers, names):
            refuse("players", fault[1])
        standings = forecasts.standings_of(found, entrants.persons, forecasts.one_category(found, category))
        members = forecasts.members_of(standings)
        split = fairest_split(forecaster, members, standings["player"] == NOBODY, parties, sides, any_split.games)
        chosen = any_split._replace(seats=np.concatenate(split), sizes=np.array([len(side) for side in split]))
        return Balance(
            snapshot.as_of,
            snapshot.state.position,
            [sorted((names[index] for index in side), key=asked.index) for side in split],
            chosen.outlook(forecaster, members).expected.tolist(),
            entrants.newcomers,
            entrants.closed,
        )


def _read_games(games: Any) -> tuple[list[str], Lineups]:
    """The distinct ids, and the games. There may be 100,000 seats, so nothing is done for each seat in turn."""
    seats: list[Any] = []
    sizes, counts, terms_of = [], [], []
    terms = [read_terms({})]
    places = {repr({}): 0}  # among the terms, since games seldom differ in them
    for number, game in enumerate(_array("games", games, 0, MAX_GAMES)):
        check_fields(field := f"games[{number}]", game, _GAME_FIELDS)
        counts.append(len(sides := _array(f"{field}.sides", game.get("sides"), 2, MAX_SEATS)))
        given = {name: value for name, value in game.items() if name != "sides"}
        terms_of.append(places.setdefault(repr(given), len(terms)))
        if len(places) > len(terms):
            terms.append(read_terms(given, f"{field}."))
        for place, side in enumerate(sides):
            seats += _array(f"{field}.sides[{place}]", side, 1, MAX_SEATS)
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
            _ids(f"games[{number}].sides[{place}]", side, 1, MAX_SEATS)


def _parties(names: Sequence[str], together: Any) -> list[list[int]]:
    """Everyone's party, as indices among the names. Parties that share a player are one."""
    indices = {name: index for index, name in enumerate(names)}
    party_of = list(range(len(names)))
    for number, party in enumerate(_array("together", together, 0, MAX_BALANCED)):
        joined = set()
        for name in _ids(f"together[{number}]", party, 0, MAX_BALANCED):
            if name not in indices:
                refuse(f"together[{number}]", f"{name!r} is not among the players{suggest(name, names)}")
            joined.add(party_of[indices[name]])
        party_of = [min(joined) if each in joined else each for each in party_of]
    parties: dict[int, list[int]] = {}
    for index, party in enumerate(party_of):
        parties.setdefault(party, []).append(index)
    return list(parties.values())


def _ids(field: str, given: Any, least: int, most: int) -> list[str]:
    names: list[str] = []
    try:
        for name in _array(field, given, least, most):
            names.append(clean_id(name))
    except ValueError as error:
        refuse(f"{field}[{len(names)}]", str(error))
    return names


def _array(field: str, given: Any, least: int, most: int) -> Sequence[Any]:
    if not isinstance(given, list | tuple):
        refuse(field, "is missing" if given is None else "must be an array")
    if len(given) < least:
        refuse(field, f"needs at least {least}")
    if len(given) > most:
        refuse(field, f"may have at most {most:,}, and has {len(given):,}")
    return given
