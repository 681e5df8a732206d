"""Measures of a running server, over loopback."""

import asyncio
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
import orjson

from ledger import Ledger
from scripts.bench import bare
from scripts.bench.rig import COMMAND, Rig, Site, report

_SMALL, _APPENDS, _CLIENTS, _LOAD, _ROUNDS = 100_000, 5_000, 32, 8_000, 5
_PATIENCE_SECONDS = 1_800
_numbers = count()


class Server(NamedTuple):
    port: int
    pid: int
    key: str

    def post(self, bodies: list[bytes], clients: int = 1) -> list[float]:
        return self.call([("POST /v1/events", body) for body in bodies], clients)

    def request(self, line: str, body: bytes) -> bytes:
        head = f"{line} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
        head += f"Authorization: Bearer {self.key}\r\n" if self.key else ""
        return f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body

    def call(self, requests: list[tuple[str, bytes]], clients: int = 1, *, status: int = 200) -> list[float]:
        """Each request's seconds. The client is bare, so that it leaves the processor to the server."""
        remaining, times = iter(requests), []

        async def client() -> None:
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            for line, body in remaining:
                start = time.perf_counter()
                writer.write(self.request(line, body))
                headers = await reader.readuntil(b"\r\n\r\n")
                answer = await reader.readexactly(int(headers.split(b"content-length: ")[1].split()[0]))
                times.append(time.perf_counter() - start)
                if not headers.startswith(b"HTTP/1.1 %d" % status):
                    raise RuntimeError(answer)
            writer.close()

        async def together() -> None:
            await asyncio.wait_for(asyncio.gather(*(client() for _ in range(clients))), _PATIENCE_SECONDS)

        asyncio.run(together())
        return times


@contextmanager
def _started(rig: Rig, command: list[str], key: str = "") -> Iterator[Server]:
    log = rig.folder / f"server-{next(_numbers)}.log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not (address := re.search(r"http://127\.0\.0\.1:([0-9]+)", log.read_text())):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            yield Server(int(address[1]), process.pid, key)
        finally:
            process.terminate()


@contextmanager
def serving(rig: Rig, db: str, *options: str) -> Iterator[Server]:
    with Ledger(db) as ledger:
        key = ledger.create_key(f"bench-{next(_numbers)}", "admin")
    with _started(rig, [*COMMAND, "serve", "--db", db, "--port", "0", *options], key) as server:
        yield server


def more_games(site: Site, how_many: int, *, late_share: float = 0, newcomers_share: float = 0) -> list[bytes]:
    """Games that go on from the ledger's last at the season's pace, so an hour holds as many as it did before."""
    with Ledger(site.db) as ledger:
        last = ledger.leaderboard("p", limit=0).last_result or datetime.now(UTC)
    pace, dice, games = timedelta(days=365) / len(site.season), np.random.default_rng(next(_numbers)), []
    are_late, have_newcomers = (dice.permutation(how_many) < each * how_many for each in (late_share, newcomers_share))
    for number, game in enumerate(islice(site.season.events("p"), how_many)):
        at = last + pace * (number + 1) - timedelta(hours=int(are_late[number]))
        game |= {"id": f"live{next(_numbers)}", "at": at}
        games.append(orjson.dumps(with_newcomer(game) if have_newcomers[number] else game))
    return games


def with_newcomer(game: dict[str, Any]) -> dict[str, Any]:
    first, *others = game["players"]
    return game | {"players": [first | {"id": f"new-{game['id']}"}, *others]}


def _label(on_postgres: bool) -> str:
    return ", PostgreSQL" if on_postgres else ""


def latency(rig: Rig) -> None:
    for on_postgres in (False, True) if rig.postgres else (False,):
        both, label = [], _label(on_postgres)
        for site in (rig.site(games, on_postgres=on_postgres) for games in (rig.games, _SMALL)):
            games = more_games(site, _APPENDS, late_share=0.01)
            with serving(rig, site.db) as server:
                both.append(np.percentile(server.post(games), [50, 99, 100]) * 1000)
        for name, large, small in zip(("median", "p99", "maximum"), *both, strict=True):
            measure, figures = f"one append, {name} ÷ that at {_SMALL:,}{label}", f"{large:.2f} ms and {small:.2f} ms"
            report(measure, figures, large / small, most=0 if name == "maximum" else 1.5)


def throughput(rig: Rig) -> None:
    def rate(server: Server, games: list[bytes]) -> float:
        start = time.perf_counter()
        return len(server.post(games, _CLIENTS)) / (time.perf_counter() - start)

    for on_postgres in (False, True) if rig.postgres else (False,):
        games = more_games(site := rig.site(rig.games, on_postgres=on_postgres), _LOAD * _ROUNDS)
        rounds = [games[start : start + _LOAD] for start in range(0, len(games), _LOAD)]
        command = [sys.executable, bare.__file__, str(rig.folder / "bare.db")]
        with serving(rig, site.db) as server, _started(rig, command) as yardstick:
            ours, theirs = np.median([(rate(server, part), rate(yardstick, part)) for part in rounds], axis=0)
        measure = f"appends a second, {_CLIENTS} clients ÷ a bare route{_label(on_postgres)}"
        report(measure, f"{ours:,.0f} and {theirs:,.0f}", ours / theirs, least=0.4 if on_postgres else 0.5)


def pools(rig: Rig) -> None:
    def game(pool: int, number: int) -> dict[str, object]:
        seats = [{"id": f"a{number % 100}", "score": 1}, {"id": f"b{number % 101}", "score": 0}]
        return {"type": "game", "id": number, "pool": f"p{pool}", "players": seats}

    medians = []
    for size in (5_000, 50):
        with Ledger(db := str(rig.folder / f"{size}-pools.db")) as ledger:
            ledger.append({"type": "pool", "pool": f"p{pool}", "system": "elo"} for pool in range(size))
            ledger.append(game(number % size, number) for number in range(5_000))
        games = [orjson.dumps(game(number % size, number)) for number in range(5_000, 7_000)]
        with serving(rig, db) as server:
            medians.append(float(np.median(server.post(games))) * 1000)
    many, few = medians
    report("one append at 5,000 pools ÷ that at 50", f"{many:.2f} ms and {few:.2f} ms", many / few, most=1.5)


def ban(rig: Rig) -> None:
    site, peer = rig.site(rig.games), rig.peer
    cheater, games = site.season.cheaters[0], more_games(site, 300)
    verdicts = {"type": "ban", "player": cheater, "reason": "cheating"}, {"type": "unban", "player": cheater}
    with serving(rig, site.db) as server:
        server.post(games)
        took = float(np.median(server.post([orjson.dumps(verdict) for verdict in verdicts * 3])[::2]))
        report("the peer's script ÷ a ban over HTTP", f"{took:.2f} s", peer.script / took, least=20)
