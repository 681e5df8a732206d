"""Measures on games of five against five: replay, tuning, and a matchmaker's calls."""

import time
from collections import defaultdict
from functools import cache, partial
from statistics import median
from typing import Any

import numpy as np
import orjson

from ledger import Ledger
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems import SYSTEMS
from scripts.bench.rig import COMMAND, Rig, output, report, seconds
from scripts.bench.serving import serving
from scripts.simulate import TeamSeason, simulate_teams

_GAMES, _PLAYERS = 100_000, 10_000
_PEER_GAMES = 20_000
_CALLS, _BATCH, _BATCHES = 500, 10_000, 5


@cache
def _arena(rig: Rig) -> tuple[TeamSeason, str]:
    season, db = simulate_teams(_GAMES, _PLAYERS), str(rig.folder / "arena.db")
    with Ledger(db) as ledger:
        ledger.create_pool("p", "bayes")
        ledger.append(season.events("p"))
    return season, db


def _openskill_rate(season: TeamSeason) -> float:
    """Games a second, in a plain loop that keeps the ratings in a dict."""
    from openskill.models import PlackettLuce

    model = PlackettLuce()
    games = list(zip(season.seats[:_PEER_GAMES].tolist(), season.scores[:_PEER_GAMES].tolist(), strict=True))
    players: dict[int, Any] = defaultdict(model.rating)
    start = time.perf_counter()
    for (red, blue), scores in games:
        rated = model.rate([[players[each] for each in red], [players[each] for each in blue]], scores=scores)
        players.update(zip(red + blue, rated[0] + rated[1], strict=True))
    return len(games) / (time.perf_counter() - start)


def _replay(pool: Pool, system: str) -> object:
    return pool.rated_by(Rulebook(SYSTEMS[system], {})).journal


def teams(rig: Rig) -> None:
    season, db = _arena(rig)
    theirs = _openskill_rate(season)
    with Ledger(db) as ledger, ledger.snapshots.take() as snapshot:
        for system in ("weng-lin", "bayes"):
            (replay := partial(_replay, snapshot.state.pool("p"), system))()
            ours = _GAMES / seconds(replay, 5)
            figures = f"{ours:,.0f} and {theirs:,.0f} games a second"
            report(f"5v5 replay, {system} ÷ openskill", figures, ours / theirs, least=50)


def tuning(rig: Rig) -> None:
    db = _arena(rig)[1]
    output(*COMMAND, "leaderboard", "--db", db)  # compiles, and writes the cache
    took = seconds(lambda: output(*COMMAND, "tune", "--system", "bayes", "--db", db))
    report(f"seconds to tune bayes on {_GAMES:,} 5v5 games", f"{took:.1f} s", took, most=60)


def matchmaking(rig: Rig) -> None:
    season, db = _arena(rig)
    games = np.array(season.names)[season.seats[:_BATCH]].tolist()
    calls: list[tuple[str, bytes]] = []
    for red, blue in games[:_CALLS]:  # in turn, so that all three meet the same noise
        calls.append((f"GET /v1/players/{red[0]}", b""))
        calls.append((f"GET /v1/pools/p/ratings?player={'&player='.join(red + blue)}", b""))
        calls.append(("POST /v1/pools/p/balance", orjson.dumps({"players": red + blue})))
    batch = "POST /v1/pools/p/predict", orjson.dumps({"games": [{"sides": sides} for sides in games]})
    with serving(rig, db) as server:
        card, ratings, balance = np.median(np.reshape(server.call(calls), (-1, 3)), axis=0)
        predictions = median(server.call([batch] * _BATCHES))
    for name, took, most in (
        ("ten players' ratings", ratings, 2),
        ("a 5v5 balance", balance, 2),
        (f"{_BATCH:,} 5v5 predictions", predictions, 200),
    ):
        report(
            f"{name} ÷ one card, over HTTP", f"{took * 1000:.2f} ms and {card * 1000:.2f} ms", took / card, most=most
        )
