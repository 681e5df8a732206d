"""Measures of memory and disk, and of appends during a long replay. Their targets are for ten million games."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import orjson

from ledger import Ledger
from ledger.store.cache import segments_folder
from scripts.bench.rig import COMMAND, Rig, Site, output, report
from scripts.bench.serving import Server, more_games, serving, with_newcomer

AT_SCALE = 10_000_000
_MILLION = 1_000_000
_SAMPLING_SECONDS = 0.02
USUAL_APPENDS = 5_000  # that come before a long replay
SETTLING_SECONDS = 8  # for the server to move what is new into its cache


def own_megabytes(pid: int) -> float:
    """A process's resident memory, without the pages that files back."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) * 1024 / 1e6 if "RssAnon:" in status else 0


@contextmanager
def sampling(pid: int) -> Iterator[list[float]]:
    samples, done = [own_megabytes(pid)], Event()

    def sample() -> None:
        while not done.wait(_SAMPLING_SECONDS):
            samples.append(own_megabytes(pid))

    with ThreadPoolExecutor() as threads:
        threads.submit(sample)
        try:
            yield samples
        finally:
            done.set()


def cost_of(*arguments: object) -> tuple[float, float]:
    """A command's seconds, and its own megabytes at their peak."""
    start, command = time.perf_counter(), [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process, sampling(process.pid) as samples:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    if process.returncode:
        sys.exit(f"{arguments[0]} failed")
    return time.perf_counter() - start, max(samples)


def _target(rig: Rig, most: float) -> float:
    return most if rig.games >= AT_SCALE else 0


def at_rest(server: Server, site: Site) -> float:
    server.post(more_games(site, 300))
    time.sleep(SETTLING_SECONDS)
    return own_megabytes(server.pid)


def memory(rig: Rig) -> None:
    sizes = []
    for site in (rig.site(rig.games), rig.site(min(rig.games, _MILLION))):
        with serving(rig, site.db) as server:
            sizes.append(at_rest(server, site))
    report("a server's own memory at rest, MB", "", sizes[0], most=_target(rig, 400))
    figures = f"{sizes[0]:,.0f} MB and {sizes[1]:,.0f} MB"
    report("the same ÷ that at a million games", figures, sizes[0] / sizes[1], most=_target(rig, 1.5))


def import_memory(rig: Rig) -> None:
    db, file = rig.folder / "memory.db", rig.season(rig.games)[1]
    _, peak = cost_of("import", file, "--pool", "p", "--system", "csr", "--db", db)
    report("an import's own memory at its peak, MB", "", peak, most=_target(rig, 1000))
    db.unlink()


def busy(rig: Rig) -> None:
    site = rig.site(rig.games)
    with serving(rig, site.db) as server:
        long_replays(site, server, megabytes=_target(rig, 1000))


def long_replays(site: Site, server: Server, *, megabytes: float, late_game: int = 0) -> None:
    """A ban of someone active from the first day, and then a newcomer's game that is dated like the `late_game`."""
    late = next(site.season.events("p")) | {"id": "late", "at": site.season.frame(late_game, late_game + 1)["time"][0]}
    ban = {"type": "ban", "player": site.season.cheaters[0], "reason": "cheating"}
    while_appending(site, server, "a ban", ban, megabytes=megabytes)
    while_appending(site, server, "a very late result", with_newcomer(late), megabytes=megabytes)


def while_appending(site: Site, server: Server, what: str, event: dict[str, Any], *, megabytes: float) -> None:
    """One client appends without a pause, first alone and then for as long as another's event takes."""
    games = iter(more_games(site, 200_000, newcomers_share=0.01))
    usual = server.post([next(games) for _ in range(USUAL_APPENDS)])
    during: list[float] = []
    with ThreadPoolExecutor() as threads, sampling(server.pid) as samples:
        replaying = threads.submit(server.post, [orjson.dumps(event)])
        while not (during and replaying.done()):
            during += server.post([next(games) for _ in range(50)])
    time.sleep(SETTLING_SECONDS)
    afterwards = own_megabytes(server.pid)
    p99, usual_p99 = (float(np.percentile(times, 99)) * 1000 for times in (during, usual))
    figures = f"{p99:.1f} ms and {usual_p99:.1f} ms; {len(during):,} appends in {replaying.result()[0]:.1f} s"
    report(f"appends during {what}, p99 ÷ the usual", figures, p99 / usual_p99, most=10)
    report("the longest of those, in seconds", "", max(during), most=1)
    figures = f"{afterwards:,.0f} MB afterwards"
    report("a server's own memory at its peak meanwhile, MB", figures, max(samples), most=megabytes)


def many_pools(rig: Rig) -> None:
    """100,000 players in one pool, and 1,000 pools of one game."""

    def game(pool: str, number: int) -> dict[str, object]:
        seats = [{"id": f"a{number}", "score": 1}, {"id": f"b{number}", "score": 0}]
        return {"type": "game", "id": number, "pool": pool, "category": "blitz", "players": seats}

    db = rig.folder / "pools.db"
    with Ledger(db) as ledger:
        ledger.append({"type": "pool", "pool": f"p{number}", "system": "csr"} for number in range(1001))
        ledger.append(game("p0", number) for number in range(50_000))
        ledger.append(game(f"p{number}", 50_000 - number) for number in range(1, 1001))
    output(*COMMAND, "leaderboard", "--pool", "p1", "--db", db)
    cache = db.with_name(db.name + "-cache")
    size = sum(file.stat().st_size for file in (cache, *segments_folder(cache).glob("*"))) / 1e6
    report("the cache of 100,000 players and 1,000 one-game pools, MB", "", size, most=50)
