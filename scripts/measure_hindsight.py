"""Measures hindsight against the true strengths of simulated careers, and against `elo`. The seed fixes everything.

python -m scripts.measure_hindsight
"""

from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl

from ledger import Ledger
from ledger.importers.options import ImportOptions

_FIRST_DAY = date(2005, 1, 1)
_SPREAD = 200  # of the strengths on the first day
_DRIFT = 4


class Accuracy(NamedTuple):
    """Over every day on which a player played. Games cannot tell the level of all, so each mean error is taken out."""

    coverage: float  # how often the 95% interval holds the truth
    error: float  # the root of the mean square, in points
    elo_error: float


def careers(games: int, players: int, days: int, seed: int = 1) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Singles between random players whose strengths wander; and the `truth` for each `player` and `date`."""
    random = np.random.default_rng(seed)
    strengths = random.normal(1500, _SPREAD, players) + random.normal(0, _DRIFT, (days, players)).cumsum(axis=0)
    day = np.sort(random.integers(days, size=games))
    one = random.integers(players, size=games)
    other = (one + random.integers(1, players, games)) % players
    wins = random.random(games) < 1 / (1 + 10 ** ((strengths[day, other] - strengths[day, one]) / 400))
    seats = np.where(wins, [one, other], [other, one])
    names = pl.Series([f"p{number}" for number in range(players)])
    dates = pl.date_range(_FIRST_DAY, _FIRST_DAY + timedelta(days - 1), eager=True).gather(day)
    truth = [pl.DataFrame({"player": names.gather(own), "date": dates, "truth": strengths[day, own]}) for own in seats]
    played = pl.DataFrame({"date": dates, "winner": names.gather(seats[0]), "loser": names.gather(seats[1])})
    return played, pl.concat(truth).unique(["player", "date"])


def accuracy(ledger: Ledger, games: int, players: int, days: int, seed: int = 1) -> Accuracy:
    """Fills an empty ledger."""
    played, truth = careers(games, players, days, seed)
    ledger.import_frame(played, ImportOptions(pool="p", system="elo"))
    elo = ledger.table("postings").group_by("player", date="day").agg(elo=pl.col("after").last())
    rows = ledger.table("hindsight").join(truth, ["player", "date"]).join(elo, ["player", "date"])
    errors, elo_errors = ((rows[name] - rows["truth"]).to_numpy() for name in ("rating", "elo"))
    holds = np.abs(errors - errors.mean()) <= (rows["high"] - rows["rating"]).to_numpy()
    return Accuracy(float(holds.mean()), float(errors.std()), float(elo_errors.std()))


if __name__ == "__main__":
    print("| Games | Players | Years | Intervals that hold the truth | Error | `elo`'s | Ratio |")
    print("| --- " * 7 + "|")
    for games, players, years in ((10_000, 100, 4), (40_000, 1_000, 4), (100_000, 500, 10)):
        with TemporaryDirectory() as folder, Ledger(Path(folder) / "careers.db", use_cache=False) as ledger:
            coverage, error, elo_error = accuracy(ledger, games, players, years * 365)
        figures = f"{coverage:.1%} | {error:.0f} | {elo_error:.0f} | {error / elo_error:.2f}"
        print(f"| {games:,} | {players:,} | {years} | {figures} |")
