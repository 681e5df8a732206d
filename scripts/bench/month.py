"""A large site's month, from the first import to the audit. It needs about 750 bytes of disk for each game."""

import time
from pathlib import Path

import numpy as np

from scripts.bench.rig import Rig, Site, report
from scripts.bench.scale import cost_of, long_replays, own_megabytes
from scripts.bench.serving import more_games, serving
from scripts.simulate import simulate

PLAYERS = 3_000_000
_FILE_GAMES = 10_000_000


def _show(what: str, seconds: float, megabytes: float) -> None:
    report(what, f"{seconds:,.1f} s, {megabytes:,.0f} MB")


def _gigabytes(folder: Path, pattern: str) -> float:
    return sum(file.stat().st_size for file in folder.glob(pattern)) / 1e9


def month(rig: Rig) -> None:
    season = simulate(rig.games, min(PLAYERS, rig.games // 2), days=30, cheaters=1)
    db, file = rig.folder / "month.db", rig.folder / "part.csv"
    for start in range(0, rig.games, _FILE_GAMES):
        season.frame(start, start + _FILE_GAMES).write_csv(file)
        cost = cost_of("import", file, "--pool", "p", "--system", "csr", "--db", db)
        _show(f"import of games {start + 1:,} to {min(start + _FILE_GAMES, rig.games):,}", *cost)
    file.unlink()
    for what in ("the first leaderboard after an import", "a warm leaderboard"):
        _show(what, *cost_of("leaderboard", "--db", db))
    sizes = _gigabytes(rig.folder, "month.db"), _gigabytes(rig.folder, "month.db-cache-segments/*")
    report("disk", "{:.1f} GB of log, {:.1f} GB of cache".format(*sizes))
    site, started = Site(season, str(db), 0), time.perf_counter()
    with serving(rig, site.db) as server:
        _show("a server's start", time.perf_counter() - started, own_megabytes(server.pid))
        median, p99 = np.percentile(server.post(more_games(site, 5_000)), [50, 99]) * 1000
        report("one append", f"median {median:.1f} ms, p99 {p99:.1f} ms; {own_megabytes(server.pid):,.0f} MB")
        first, *others = server.post(more_games(site, 21, late_share=1))
        report("an append that is an hour late", f"the first {first:.2f} s, and then {np.median(others):.2f} s")
        long_replays(site, server, megabytes=3000, late_game=rig.games // 2)
    _show("audit", *cost_of("audit", "--db", db))
