"""Whether a server gives back the memory and the scratch files that its heaviest work takes."""

import socket
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import orjson

from scripts.bench.rig import Rig, report
from scripts.bench.scale import SETTLING_SECONDS, at_rest, own_megabytes, sampling
from scripts.bench.serving import Server, serving, with_newcomer

CALLS = 200
_GAMES = 200_000  # enough that each call replays outside the write lock
_HANG_UP_SECONDS = 0.05


def scratch_megabytes(pid: int) -> float:
    """The size of a process's open files that have no name."""
    size = 0
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            size += link.stat().st_size if str(link.readlink()).endswith("(deleted)") else 0
    return size / 1e6


def _hang_up(server: Server, body: bytes) -> None:
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(server.request("POST /v1/events", body))
        time.sleep(_HANG_UP_SECONDS)


def soak(rig: Rig) -> None:
    site = rig.site(_GAMES)
    first_games = islice(site.season.events("p"), CALLS)
    kinds = cycle(["late game", "ban", "dry run", "refusal", "hang-up"])
    with serving(rig, site.db) as server:
        memory_before = at_rest(server, site)
        scratch_before = scratch_megabytes(server.pid)
        with sampling(server.pid) as samples:
            for number, (kind, game) in enumerate(zip(kinds, first_games, strict=False)):
                late = with_newcomer(game | {"id": f"soak{number}"})
                ban = {"type": "ban", "player": game["players"][1]["id"], "reason": "cheating"}
                _send(server, kind, late, ban)
            server.post([orjson.dumps(late | {"id": "last"})])  # it is answered after those whose callers hung up
        time.sleep(SETTLING_SECONDS)
        memory, scratch = own_megabytes(server.pid), scratch_megabytes(server.pid)
    figures = f"{memory:,.0f} MB and {memory_before:,.0f} MB; {max(samples):,.0f} MB at the peak"
    report(f"a server's memory after {CALLS} heavy calls ÷ that before", figures, memory / memory_before, most=1.25)
    figures = f"{scratch:,.0f} MB and {scratch_before:,.0f} MB"
    report("the same for its scratch files, each plus 1 MB", figures, (scratch + 1) / (scratch_before + 1), most=1.25)


def _send(server: Server, kind: str, late: dict[str, Any], ban: dict[str, Any]) -> None:
    match kind:
        case "late game":
            server.post([orjson.dumps(late)])
        case "ban":
            server.post([orjson.dumps(ban)])
        case "dry run":
            server.call([("POST /v1/events?dry_run=true", orjson.dumps([late, ban]))])
        case "refusal":  # which needs a replay to tell, since the opening would wipe out a result
            seats = [{"id": f"{late['id']}-{score}", "score": score} for score in (0, 1)]
            opening = {"type": "opening", "pool": "p", "player": seats[0]["id"], "rating": 1500, "category": "blitz"}
            batch = [late | {"players": seats, "clock": None, "category": "blitz", "rated": True}, opening]
            server.call([("POST /v1/events", orjson.dumps(batch))], status=422)
        case "hang-up":
            _hang_up(server, orjson.dumps(late))
