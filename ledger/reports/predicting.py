"""What a game between two sides would do: each outcome is played in a fork, so no rule is written again here."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import polars as pl

from ledger.reports.report import Report, categories_of, report
from ledger.reports.rerating import require_games
from ledger.snapshots import person_of
from projections.errors import Problem, Refused
from projections.events import Game
from projections.records import Array
from projections.state.ledger_state import Page
from projections.state.pool import Pool
from projections.views.draws import chances, draw_rate_of
from projections.views.forecasts import standings_of
from projections.views.lineups import Lineups, Sides
from projections.views.ratings import NOBODY, Ratings, key_of
from projections.views.snapshot import Snapshot

_BY_ONE = "Margins count in this pool. The points shown are for winning or losing by one."


def predict(
    snapshot: Snapshot, pool: Pool, named: Sequence[Sequence[str]], category: str | None, neutral: bool
) -> Report:
    require_games(pool)
    names = list(chain(*named))
    persons, size = [person_of(snapshot, name) for name in names], len(named[0])
    lineup = Lineups.of([range(size), range(size, len(names))], neutral)
    if fault := lineup.first_fault(pool.system, np.array(persons), names):
        raise Refused(Problem(fault[1]))
    sides = [persons[:size], persons[size:]]
    for side in sides:
        _check_rated(snapshot, pool, side)
    ratings = Ratings(snapshot, pool.until(snapshot.moment))
    categories = ratings.categories(category)
    played = [index for index in categories if ratings.latest(key_of(np.array(persons), index))["player"].any()]
    draw_rate = draw_rate_of(ratings) if pool.system.expect else np.nan
    rows = pl.concat(_stakes(ratings, sides, index, neutral, draw_rate) for index in played or categories)
    notes = [_BY_ONE] if getattr(ratings.rules, "margin_points", 0) else []
    return report(rows, snapshot, pool, neutral=neutral, notes=notes)


def _check_rated(snapshot: Snapshot, pool: Pool, side: Sequence[int]) -> None:
    for person in side:
        if person in snapshot.state.verdicts.closed:
            raise Refused(Problem(f"the account of {snapshot.name(person)!r} is closed", "player"))
    if not pool.system.rates_guests and pool.players.are_guests(np.array(side)).all():
        raise Refused(Problem(f"{snapshot.name(side[0])!r} is a guest, and {pool.system.name} rates none", "player"))


def _stakes(ratings: Ratings, sides: Sides, category: int, neutral: bool, draw_rate: float) -> pl.DataFrame:
    """A row for each player who would be rated."""
    persons, is_first = np.concatenate(sides), np.repeat([True, False], [len(side) for side in sides])
    names = ratings.snapshot.labels.names(persons.tolist())
    joined = [" & ".join(names[person] for person in side) for side in sides]
    won, drawn, lost = (_played(ratings, sides, score, category, neutral) for score in (1.0, 0.5, 0.0))
    first_wins, draw, second_wins = (postings["rating"] - postings["before"] for postings in (won, drawn, lost))
    deviations = [ratings.deviation(each) for each in standings_of(ratings, persons, category)["deviation"]]
    columns = {
        "player": [names[person] for person in persons],
        "opponent": np.where(is_first, joined[1], joined[0]),
        "category": categories_of(ratings.system, np.full(len(persons), category)),
        "rating": won["before"].copy(),
        "deviation": pl.Series(deviations, dtype=pl.Float64),
        "expected": won["expected"].copy(),
        "win": np.where(is_first, first_wins, second_wins),
        "draw": draw,
        "loss": np.where(is_first, second_wins, first_wins),
        "side": np.where(is_first, 1, 2),
    }
    columns |= zip(("win_chance", "draw_chance", "loss_chance"), chances(won["expected"], draw_rate), strict=True)
    return pl.DataFrame(columns, nan_to_null=True).filter(won["player"] != NOBODY)


def _played(ratings: Ratings, sides: Sides, score: float, category: int, neutral: bool) -> Array:
    """The postings of a game at the snapshot's moment, in which the first side scores this."""
    snapshot, pool, (first, second) = ratings.snapshot, ratings.pool, sides
    game = Game(
        position=snapshot.state.position + 1,
        pool=pool.key,
        at=snapshot.moment,
        day=snapshot.day,
        players=(*first, *second),
        scores=(score,) * len(first) + (1 - score,) * len(second),
        teams=("first",) * len(first) + ("second",) * len(second) if len(first) + len(second) > 2 else None,
        category=pool.system.category_name(category),
        neutral=neutral,
    )
    played = snapshot.state.with_only(pool).after(Page.of([game])).pool(pool.name)
    return Ratings(snapshot, played).postings(len(pool.timeline))
