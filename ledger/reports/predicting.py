"""What a game between two players would do: each outcome is played in a fork, so no rule is written again here."""

from dataclasses import replace

import numpy as np
import polars as pl

from ledger.reports.report import Report, categories_of, frame_of, report
from ledger.reports.rerating import require_games, until
from projections.errors import Problem, Refused
from projections.image import Page
from projections.pool import Pool
from projections.seating import is_guest
from projections.tape import Array
from projections.timeline import GAME, SEAT, new_results
from projections.views.reading import Reading
from projections.views.standings import Standings


def predict(reading: Reading, pool: Pool, pair: list[int], category: str | None, neutral: bool) -> Report:
    require_games(pool)
    for person in pair:
        if person in reading.image.verdicts.closed:
            raise Refused(Problem(f"the account of {reading.name(person)!r} is closed", "player"))
        if is_guest(reading.image.roll, person) and not pool.system.rates_guests:
            raise Refused(Problem(f"{reading.name(person)!r} is a guest, and {pool.system.name} rates none", "player"))
    pool = until(pool, reading.moment)
    standings = Standings(reading, pool)
    categories = standings.categories(category)
    played = [index for index in categories if any(index in standings.rows_of(person) for person in pair)]
    rows = pl.concat(_stakes(standings, pair, index, neutral) for index in played or categories)
    return report(rows, reading, pool, neutral=neutral)


def _stakes(standings: Standings, pair: list[int], category: int, neutral: bool) -> pl.DataFrame:
    names, system = [standings.reading.name(person) for person in pair], standings.system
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
    """The two postings of a game at the reading's moment, in which the first player scores this."""
    reading, pool, position = standings.reading, standings.pool, standings.reading.image.position + 1
    seats = np.zeros(2, SEAT)
    seats["player"], seats["score"] = pair, (score, 1 - score)
    game = new_results(
        GAME,
        seats,
        position=[position],
        at=reading.moment,
        day=reading.day,
        count=2,
        category=category,
        neutral=neutral,
    )
    image = replace(reading.image, pools={pool.name: pool}).after(Page(position, games={pool.name: [game]}))
    postings = image.pool(pool.name).journal.postings
    return postings.take(len(postings) - np.array([2, 1]))
