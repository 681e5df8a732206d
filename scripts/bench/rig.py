"""What the measures share: the simulated files, their ledgers, the peer's times, and the report."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from compileall import compile_dir
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple
from uuid import uuid4

from sqlalchemy import create_engine

from ledger.store.urls import url_of
from scripts.bench import peers
from scripts.simulate import Season, simulate

PLAYERS = 50_000
COMMAND = [sys.executable, "-m", "ledger"]
_SAMPLE = 100_000  # games, on which the fastest peer is chosen


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def output(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def report(measure: str, figures: str, value: float | None = None, *, least: float = 0, most: float = 0) -> None:
    """A row of the table. With no `value` it has no target."""
    target = f"≥ {least:g}" if least else f"≤ {most:g}" if most else ""
    verdict = "" if value is None or not target else "met" if (value >= least if least else value <= most) else "MISSED"
    print(f"| {measure} | {figures} | {'' if value is None else f'{value:.3g}'} | {target} | {verdict} |", flush=True)


class Peer(NamedTuple):
    name: str
    loop: float
    script: float


class Site(NamedTuple):
    """A simulated season, imported."""

    season: Season
    db: str
    import_seconds: float


class Rig:
    def __init__(self, games: int, folder: Path, kept: Path, postgres: str | None, stack: ExitStack) -> None:
        self.games, self.folder, self.postgres, self.stack = games, folder, postgres, stack
        self.kept = kept  # for ledgers that later runs use again
        self._seasons: dict[int, tuple[Season, Path]] = {}
        self._sites: dict[tuple[int, bool, str], Site] = {}
        os.environ["XDG_CACHE_HOME"] = str(folder)
        for package in ("ledger", "projections"):  # as installing does, and as was done for the peers
            compile_dir(Path(__file__).parents[2] / package, quiet=1)

    def season(self, games: int) -> tuple[Season, Path]:
        if games not in self._seasons:
            season, file = simulate(games, min(PLAYERS, games // 2), cheaters=1), self.folder / f"{games}.csv"
            season.write_csv(file)
            self._seasons[games] = season, file
        return self._seasons[games]

    def site(self, games: int, *, on_postgres: bool = False, system: str = "csr") -> Site:
        if (games, on_postgres, system) not in self._sites:
            season, file = self.season(games)
            db = self._new_database() if on_postgres else str(self.folder / f"{system}-{games}.db")
            took = seconds(lambda: output(*COMMAND, "import", file, "--pool", "p", "--system", system, "--db", db))
            output(*COMMAND, "leaderboard", "--db", db)  # compiles, and writes the cache
            os.sync()  # or the system writes it all out during the next measure
            self._sites[games, on_postgres, system] = Site(season, db, took)
        return self._sites[games, on_postgres, system]

    @cached_property
    def peer(self) -> Peer:
        file, sample = self.season(self.games)[1], min(self.games, _SAMPLE)
        rates = {
            name: sample / float(output(sys.executable, peers.__file__, name, file, sample))
            for name in [*peers.PEERS, peers.PLAIN_ELO]
        }
        report("peers, games a second", ", ".join(f"{name} {rate:,.0f}" for name, rate in rates.items()))
        fastest, start = max(peers.PEERS, key=rates.__getitem__), time.perf_counter()
        loop = float(output(sys.executable, peers.__file__, fastest, file))
        peer = Peer(fastest, loop, time.perf_counter() - start)
        report(f"the peer, {fastest}", f"loop {peer.loop:.1f} s, script {peer.script:.1f} s")
        return peer

    def _new_database(self) -> str:
        assert self.postgres
        url, name = url_of(self.postgres), f"bench_{uuid4().hex}"
        server = self.stack.enter_context(create_engine(url, isolation_level="AUTOCOMMIT").connect())
        server.exec_driver_sql(f"CREATE DATABASE {name}")
        self.stack.callback(server.exec_driver_sql, f"DROP DATABASE {name} WITH (FORCE)")
        return url.set(database=name).render_as_string(hide_password=False)
