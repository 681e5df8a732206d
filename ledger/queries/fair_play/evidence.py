"""Accounts whose results stand out. docs/analysis.md gives the method, and how well it does on simulated seasons."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from ledger.queries.frames import frame_of, times_of
from projections.recorded.timeline import NO_TEAM, PLAYED, side_numbers
from projections.records import Array, spans
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems.glicko2 import GLICKO2
from projections.views.ratings import Ratings
from projections.views.snapshot import Snapshot

ASSISTED_ODDS = 10  # what help does to a player's odds: 400 points
THROWN = 0.97  # how surely a game that is thrown is lost
KNOWN_BELOW = 200  # the deviation under which a rating says enough to be surprised by a result
MIN_GAMES = 6
FED_SCORE, FED_POINTS, FED_SHARE, FED_GAMES = 0.85, 50, 0.5, 10
PERFECT_GAMES, PERFECT_SCORE, PERFECT_SURPLUS = 20, 0.95, 2
FLOOR_RUN, FLOOR_FALL = 10, 100
MOST_FED_SEATS, MOST_FEEDERS = 22, 10  # in a larger game, no one player can throw it
_CHUNK = 200_000  # seats

_score, _expected, _change = pl.col("score"), pl.col("expected"), pl.col("change")
_is_known = pl.col("deviation") < KNOWN_BELOW
_assisted = ASSISTED_ODDS * _expected / (ASSISTED_ODDS * _expected + 1 - _expected)
_is_one_sided = (pl.col("opponent") != 0) & (pl.col("games") >= MIN_GAMES) & (_score >= FED_SCORE * pl.col("games"))
_EVIDENCE = {
    "games": pl.len().cast(pl.Int64),
    "score": _score.sum(),
    "expected": _expected.sum(),
    "change": _change.sum(),
    "first": pl.col("at").first(),
    "last": pl.col("at").last(),
}
_COLUMNS = ("player", "signal", "surprise", *_EVIDENCE, "opponent", "at_floor", "feeding")


def evidence(snapshot: Snapshot, pool: Pool, threshold: float) -> pl.DataFrame:
    """A row for each piece, with players as numbers."""
    pool = pool.until(snapshot.moment)
    judged, found = _judged(snapshot, pool), []
    team_seats = _team_seats(pool, judged)
    for seats in _seats(snapshot, pool, judged):
        pairs = _pairs(seats, team_seats)
        gainers = [_above_expectation(seats, threshold), _near_perfect(seats), _fed(pairs, threshold)]
        found += [pl.concat(gainers, how="diagonal").join(_feeding(pairs), "player", "left")]
        found += [_losing_runs(seats, Ratings(snapshot, pool), threshold)]
    rows = pl.concat(found, how="diagonal").select(_COLUMNS)
    rows = rows.with_columns(
        *(times_of(rows[name], snapshot.state.timezone) for name in ("first", "last")),
        pl.col("at_floor").fill_null(False),
    )
    feeding = [records or [] for records in rows["feeding"].to_list()]
    names = snapshot.shown(
        [*rows["opponent"].drop_nulls(), *(each["opponent"] for records in feeding for each in records)]
    )
    return rows.with_columns(
        evidence=pl.Series(
            [_in_words(row | {"opponent": names.get(row["opponent"])}, names) for row in rows.to_dicts()],
            dtype=pl.String,
        ),
        feeders=pl.Series([[each["opponent"] for each in records] for records in feeding], dtype=pl.List(pl.Int64)),
    )


def _judged(snapshot: Snapshot, pool: Pool) -> Array:
    """The postings whose expected scores the results are held against."""
    if not pool.system.has_deviation:  # it cannot tell a newcomer's climb, or a return from decay, from an upset
        rules = pool.rulebook.values(pool.rulebook.at(snapshot.moment))
        kept: dict[str, float] = {name: rules[name] for name in ("start", "advantage") if name in rules}
        pool = pool.rated_by(Rulebook(GLICKO2, kept))
    return Ratings(snapshot, pool).postings()


def _seats(snapshot: Snapshot, pool: Pool, judged: Array) -> Iterator[pl.DataFrame]:
    """The rated seats of open accounts, by player and then in order of play; some players at a time."""
    results = pool.timeline.results.slice()
    persons, played = judged["player"].copy(), np.isin(results["kind"], PLAYED)
    edges = np.append(results["first"], len(persons))
    sizes, sums = (np.diff(np.append(0, values).cumsum()[edges]) for values in (persons != 0, persons))
    wanted = np.repeat(played, results["count"]) & ~np.isin(persons, [0, *snapshot.state.verdicts.closed])
    order = np.flatnonzero(wanted)[np.argsort(persons[wanted], kind="stable")]
    for indices in np.split(order, persons[order].searchsorted(persons[order[_CHUNK::_CHUNK]])):
        postings, own = judged.take(indices), Ratings(snapshot, pool).postings_at(indices)
        result = postings["result"]
        yield frame_of(postings, "player", "score", "expected", "deviation").with_columns(
            _expected.clip(0.001, 0.999),  # no single result proves anything
            posting=indices,
            change=own["rating"] - own["before"],
            at=results["at"][result],
            opponent=np.where(sizes[result] == 2, sums[result] - postings["player"], 0),
        )


def _team_seats(pool: Pool, judged: Array) -> pl.DataFrame:
    """The rated seats of the games in which just two sides are rated, and one of them has several players."""
    timeline = pool.timeline
    in_teams = timeline.seats.indices_where(lambda seats: seats["team"] != NO_TEAM)
    results = timeline.results.take(np.unique(timeline.results_with(in_teams)))
    results = results[results["count"] <= MOST_FED_SEATS]
    indices = spans(results["first"], results["count"])
    seats = frame_of(judged.take(indices), "player", "result").with_columns(
        posting=indices, side=side_numbers(timeline.seats.take(indices), results["count"])
    )
    is_wanted = (pl.col("side").n_unique() == 2) & (pl.len() > 2)
    return seats.filter(pl.col("player") != 0).filter(is_wanted.over("result"))


def _pairs(seats: pl.DataFrame, team_seats: pl.DataFrame) -> pl.DataFrame:
    """Each player's record against each opponent. In a game of teams, that is each player of the other side."""
    gain = _change.clip(lower_bound=0).sum()
    seats = seats.with_columns(all_gain=gain.over("player"))
    own = team_seats.join(seats.select("posting"), "posting")
    rivals = own.join(team_seats, "result").filter(pl.col("side") != pl.col("side_right"))
    seats = seats.join(rivals.select("posting", rival="player_right"), "posting", "left", maintain_order="left")
    pairs = seats.group_by("player", opponent=pl.coalesce("rival", "opponent"))
    return pairs.agg(**_EVIDENCE, support=_support(THROWN).sum(), share=gain / pl.col("all_gain").first())


def _support(chance: pl.Expr | float) -> pl.Expr:
    """The powers of ten by which a result is likelier with this chance of winning than with the expected score."""
    return _score * (chance / _expected).log10() + (1 - _score) * ((1 - chance) / (1 - _expected)).log10()


def _above_expectation(seats: pl.DataFrame, threshold: float) -> pl.DataFrame:
    """Each player's best stretch of consecutive games, by Page's cumulative sum."""
    total, place, rise = (_support(_assisted) * _is_known).cum_sum(), pl.int_range(pl.len()), pl.col("rise")
    seats = seats.with_columns(total=total.over("player"))
    seats = seats.with_columns(rise=(pl.col("total") - pl.col("total").cum_min().clip(upper_bound=0)).over("player"))
    # A player with many games has as many chances of a lucky stretch.
    seats = seats.with_columns(surprise=(rise.max() - pl.len().log10()).over("player"))
    seats = seats.filter(pl.col("surprise") >= threshold).filter((place <= rise.arg_max()).over("player"))
    stretch = seats.filter(((rise <= 0).cum_sum(reverse=True) == 0).over("player"))
    found = stretch.group_by("player").agg(pl.col("surprise").first(), **_EVIDENCE)
    return found.filter(pl.col("games") >= MIN_GAMES).with_columns(signal=pl.lit("above_expectation"))


def _near_perfect(seats: pl.DataFrame) -> pl.DataFrame:
    """Someone who cheats from the first game has no rating to exceed. Like a champion, they only hardly ever lose."""
    records, games = seats.group_by("player").agg(**_EVIDENCE, surprise=_support(_assisted).sum()), pl.col("games")
    found = records.filter(
        games >= PERFECT_GAMES, _score >= PERFECT_SCORE * games, _score >= _expected + PERFECT_SURPLUS
    )
    return found.with_columns(signal=pl.lit("near_perfect"))


def _fed(pairs: pl.DataFrame, threshold: float) -> pl.DataFrame:
    """Nearly all wins against one opponent, which are either unlikely or most of what the player ever gained."""
    pairs = pairs.with_columns(surprise=pl.col("support") - pl.len().over("player").log10(), signal=pl.lit("fed"))
    return pairs.filter(
        _is_one_sided & (_change >= FED_POINTS),
        (pl.col("surprise") >= threshold) | ((pl.col("share") >= FED_SHARE) & (pl.col("games") >= FED_GAMES)),
    )


def _feeding(pairs: pl.DataFrame) -> pl.DataFrame:
    """Those who nearly always lose to each player. A later feeder is no surprise, and gives few points: by then the
    boosted rating expects the wins. So they are named beside an account that stands out for another reason."""
    records = pairs.filter(_is_one_sided).sort(-pl.col("games"), "opponent")
    return records.group_by("player").agg(feeding=pl.struct("opponent", "games", "score").head(MOST_FEEDERS))


def _losing_runs(seats: pl.DataFrame, ratings: Ratings, threshold: float) -> pl.DataFrame:
    """Each player's most telling run of losses, if it is unlikely or takes them far down to their floor."""
    seats = seats.with_columns(run=(_score > 0).cum_sum(), chances=pl.len().over("player"))
    runs = seats.filter(_score == 0).group_by("player", "run")
    surprise = (_support(1 - THROWN) * _is_known).sum() - pl.col("chances").first().log10()
    found = runs.agg(pl.col("posting").last(), **_EVIDENCE, surprise=surprise).filter(pl.col("games") >= MIN_GAMES)
    is_unlikely, is_deep = pl.col("surprise") >= threshold, (pl.col("games") >= FLOOR_RUN) & (_change <= -FLOOR_FALL)
    found = found.filter(is_unlikely | is_deep)
    floors = [_is_at_floor(ratings, posting, at) for posting, at in found.select("posting", "last").iter_rows()]
    found = found.with_columns(at_floor=pl.Series(floors, dtype=pl.Boolean), signal=pl.lit("losing_run"))
    found = found.filter(is_unlikely | pl.col("at_floor")).sort("at_floor", "surprise", "posting")
    return found.unique("player", keep="last")


def _is_at_floor(ratings: Ratings, posting: int, moment: int) -> bool:
    pool = ratings.pool
    standing, floor_of = ratings.postings_at(np.array([posting]))[0], pool.system.extras.get("floor")
    return bool(standing.rating <= (floor_of(standing, pool.rulebook.at(moment)) if floor_of else pool.system.lowest))


def _names_in(records: list[dict[str, Any]], names: Mapping[int, str]) -> list[str]:
    return [names[record["opponent"]] for record in records]


def _in_words(row: dict[str, Any], names: Mapping[int, str]) -> str:
    what = f"Scored {round(row['score'], 1):g} of {row['games']}" if row["score"] else f"Lost {row['games']} in a row"
    against = f" against {row['opponent']}" if row["opponent"] else ""
    floor = ", down to the floor" if row["at_floor"] else ""
    words = f"{what}{against}, with {row['expected']:.1f} expected: {row['change']:+.0f} points{floor}"
    feeders = [
        f"{name} ({record['games'] - record['score']:g}-{record['score']:g})"
        for record in row["feeding"] or ()
        if (name := names[record["opponent"]]) != row["opponent"]
    ]
    return f"{words}. Possible feeders: {', '.join(feeders)}" if feeders else words
