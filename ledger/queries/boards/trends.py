"""How players have been doing lately: their latest results, and how far their rank has moved in a week."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ledger.queries.players.played import PlayedGame, played_in
from projections.days import end_of
from projections.events.columns import code_of
from projections.recorded.timeline import GAME
from projections.recorded.verdicts import Verdicts
from projections.records import Array, find, joined
from projections.state.rulebook import Rulebook
from projections.views.ratings import NONE
from projections.views.standings import UNRANKED, ContextStandings, Standings

FORM_GAMES = 5
_MOST_STEPS = 40  # back through a player's results, in search of that many games
_WEEK = 7  # days


@dataclass(slots=True)
class Trend:
    form: list[PlayedGame]  # the latest games of the season, oldest first
    season_games: int
    climbed: int = 0  # places, in a week; under 0 for a fall
    is_new: bool = False  # has a rank, and had none a week ago


class _EarlierRanks(NamedTuple):
    rulebook: Rulebook
    depends_on: Hashable
    keys: Array  # of the standings that were listed, in order
    ranks: Array


# A busy pool has many games in a week. Its earlier ranks stay the same until the day, a verdict or a rule changes.
_kept: WeakKeyDictionary[Verdicts, dict[Hashable, _EarlierRanks]] = WeakKeyDictionary()


def trends_of(board: Standings, rows: list[int], ranks: list[int | None], context: str | None = None) -> list[Trend]:
    """For these rows of a board, which have these ranks now. `context` is that of a ContextStandings."""
    standings = board.take(rows)
    forms = _forms(board, standings, context)
    trends = [Trend(form, games) for form, games in zip(forms, standings["season_games"].tolist(), strict=True)]
    earlier = _ranks_a_week_ago(board, context) if any(ranks) else None
    if earlier and len(earlier.keys):
        was_listed, indices = find(board.keys[rows], earlier.keys)
        then = np.full(len(rows), UNRANKED)
        then[was_listed] = earlier.ranks[indices]
        for trend, rank, rank_then in zip(trends, ranks, then.tolist(), strict=True):
            trend.climbed = rank_then - rank if rank and rank_then else 0
            trend.is_new = bool(rank and not rank_then)
    return trends


def _forms(board: Standings, standings: Array, context: str | None) -> list[list[PlayedGame]]:
    """Follows all the standings' postings backwards together, one step at a time."""
    forms: list[list[PlayedGame]] = [[] for _ in standings]
    if not board.system.rates_games or not forms:
        return forms
    owners = np.arange(len(standings))
    indices = standings["index"]
    counts = np.zeros(len(standings), int)
    found, found_for = [], []
    for _ in range(_MOST_STEPS):
        postings = board.postings_at(indices)
        results = board.pool.timeline.results.take(postings["result"])
        is_in_season = postings["season"] == board.season
        is_wanted = is_in_season & (results["kind"] == GAME)
        if context is not None:
            is_wanted &= results["context"] == code_of(context)
        found.append(postings[is_wanted])
        found_for += owners[is_wanted].tolist()
        counts[owners[is_wanted]] += 1
        goes_on = is_in_season & (postings["previous"] != NONE) & (counts[owners] < FORM_GAMES)
        if not goes_on.any():
            break
        owners, indices = owners[goes_on], postings["previous"][goes_on]
    for owner, game in zip(found_for, played_in(board, joined(found)), strict=True):
        forms[owner].insert(0, game)
    return forms


def _ranks_a_week_ago(board: Standings, context: str | None) -> _EarlierRanks | None:
    """As corrected, and among those who may be shown today, so a ban lifts nobody. None across a season's start."""
    snapshot, pool = board.snapshot, board.pool
    then = Standings(replace(snapshot, at=end_of(snapshot.day - _WEEK, snapshot.state.zone)), pool)
    if then.season != board.season or snapshot.ends_season:
        return None
    # Results are only ever added, so the same number of them are the same ones. Late votes change a tournament.
    votes = None if pool.system.rates_games else snapshot.state.position
    depends_on = snapshot.day, then.result_count, votes, snapshot.withheld
    kept = _kept.setdefault(snapshot.state.verdicts, {}) if snapshot.at is None else {}
    topic = pool.key, context, snapshot.is_public
    earlier = kept.get(topic)
    if earlier is None or earlier.rulebook is not pool.rulebook or earlier.depends_on != depends_on:
        then = then if context is None else ContextStandings(then, context)
        kept[topic] = earlier = _EarlierRanks(
            pool.rulebook, depends_on, then.keys[then.listed], then.ranks[then.listed]
        )
    return earlier
