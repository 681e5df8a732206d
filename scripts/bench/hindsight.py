"""Measures of hindsight: against the package `whole-history-rating`, and on the whole simulated season."""

import time
import warnings
from statistics import median

import numpy as np
import polars as pl

from ledger import Ledger
from ledger.importers.options import ImportOptions
from ledger.queries.hindsight.answers import DRIFT
from scripts.bench.rig import COMMAND, Rig, output, report, seconds
from scripts.bench.scale import cost_of
from scripts.measure_hindsight import careers

_GAMES, _PLAYERS, _DAYS = 39_000, 1_400, 15 * 365  # about as many as fifteen years of men's tennis
_PRECISION = 0.05  # points
_ITERATIONS = 10  # between two looks at the peer's ratings
_PATIENCE = 300  # seconds


def _peer_seconds(games: pl.DataFrame) -> tuple[float, float]:
    """How long its iterations take, and how far it then is from where they lead, going by how its steps shrink."""
    from whr import WHR

    warnings.filterwarnings("ignore", module="whr|scripts")
    base = WHR({"w2": DRIFT**2})
    for day, winner, loser in games.with_columns(pl.col("date").cast(pl.Int32)).iter_rows():
        base.create_game(winner, loser, "B", day, 0)
    days = [day for player in base.players.values() for day in player.days]
    ratings = np.zeros(len(days))
    took = 0.0
    step = 0.0
    left = np.inf
    while left > _PRECISION and took < _PATIENCE:
        began = time.perf_counter()
        base.iterate(_ITERATIONS)
        took += time.perf_counter() - began
        earlier_ratings, earlier_step = ratings, step
        ratings = np.array([day.elo for day in days])
        step = float(np.abs(ratings - earlier_ratings).max())
        left = step**2 / (earlier_step - step) if step < earlier_step else np.inf
    return took, left


def whole_history(rig: Rig) -> None:
    games = careers(_GAMES, _PLAYERS, _DAYS)[0]
    db = rig.folder / "careers.db"
    with Ledger(db) as ledger:
        ledger.import_frame(games, ImportOptions(pool="p", system="elo"))
        ledger.hindsight()  # compiles, imports, and writes the cache
    times = []
    for _ in range(3):
        with Ledger(db) as ledger:  # a new one, which has kept no fit
            times.append(seconds(ledger.hindsight))
    ours = median(times)
    theirs, left = _peer_seconds(games)
    figures = f"{theirs:.0f} s, to within {left:.2g} points, and {ours:.2f} s"
    report(f"whole-history-rating ÷ hindsight, {_GAMES:,} games", figures, theirs / ours, least=25)


def hindsight(rig: Rig) -> None:
    db = rig.site(rig.games, system="elo").db  # which has all of the games in one category
    output(*COMMAND, "hindsight", "--at", "1900-01-01", "--db", db)  # reads SciPy from the disk
    took, megabytes = cost_of("hindsight", "--db", db)
    report("hindsight ÷ the peer's script", f"{took:.1f} s", took / rig.peer.script, most=1)
    report("hindsight's own memory at its peak, MB", "", megabytes, most=1500 * rig.games / 1_000_000)
