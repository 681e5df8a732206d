"""What a game between two players would do: each outcome is played in a fork, so no rule is written again here."""

import numpy as np
import polars as pl

from ledger.reports.report import Report, categories_of, frame_of, report
from ledger.reports.rerating import require_games
from projections.errors import Problem, Refused
from projections.events import Game
from projections.records import Array
from projections.state.ledger_state import Page
from projections.state.pool import Pool
from projections.views.ratings import Ratings
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings


def predict(snapshot: Snapshot, pool: Pool, pair: list[int], category: str | None, neutral: bool) -> Report:
    require_games(pool)
    for person in pair:
        if person in snapshot.state.verdicts.closed:
            raise Refused(Problem(f"the account of {snapshot.name(person)!r} is closed", "player"))
        if person <= len(pool.players.everyone) and pool.players.is_guest(person) and not pool.system.rates_guests:
            raise Refused(Problem(f"{snapshot.name(person)!r} is a guest, and {pool.system.name} rates none", "player"))
    pool = pool.until(snapshot.moment)
    standings = Standings(snapshot, pool)
    categories = standings.categories(category)
    played = [index for index in categories if any(index in standings.rows_of(person) for person in pair)]
    rows = pl.concat(_stakes(standings, pair, index, neutral) for index in played or categories)
    return report(rows, snapshot, pool, neutral=neutral)


def _stakes(standings: Standings, pair: list[int], category: int, neutral: bool) -> pl.DataFrame:
    names, system = [standings.snapshot.name(person) for person in pair], standings.system
    won, drawn, lost = (_played(standings, pair, score, category, neutral) for score in (1.0, 0.5, 0.0))
    first_wins, draw, second_wins = (postings["rating"] - postings["before"] for postings in (won, drawn, lost))
    rows = [standings.rows_of(person).get(category) for person in pair]
    now = [
        standings.start(p, category) if row is None else standings.rows[row] for p, row in zip(pair, rows, strict=True)
    ]
    return pl.DataFrame(
        {
            "player": names,
            "opponent": names[::-1],
            "category": categories_of(system, np.full(2, category)),
            "rating": won["before"].copy(),
            "deviation": pl.Series([standings.deviation(standing.deviation) for standing in now], dtype=pl.Float64),
            "expected": frame_of(won, "expected").to_series(),
            "win": [first_wins[0], second_wins[1]],
            "draw": draw,
            "loss": [second_wins[0], first_wins[1]],
        }
    )


def _played(standings: Standings, pair: list[int], score: float, category: int, neutral: bool) -> Array:
    """The two postings of a game at the snapshot's moment, in which the first player scores this."""
    snapshot, pool = standings.snapshot, standings.pool
    game = Game(
        position=snapshot.state.position + 1,
        pool=pool.key,
        at=snapshot.moment,
        day=snapshot.day,
        players=tuple(pair),
        scores=(score, 1 - score),
        category=pool.system.category_name(category),
        neutral=neutral,
    )
    played = snapshot.state.with_only(pool).after(Page.of([game])).pool(pool.name)
    return Ratings(snapshot, played).postings(len(pool.timeline))
