"""No state of the ledger, and no batch, waits for the cycle collector, which in a server seldom runs."""

import json
import signal
from pathlib import Path

from tests.server.calls import begin, ok, post
from tests.serving import Server, eventually, patched
from tests.support import pool, win

# Ten games are a long replay. At a signal, it lists the large things that only the collector would free.
CENSUS = """
import gc, json, pathlib, signal
from ledger.store import rehearsal

def census(*_):
    gc.set_debug(gc.DEBUG_SAVEALL)
    gc.collect()
    kinds = {type(each).__name__ for each in gc.garbage} & {"LedgerState", "Pool", "Timeline", "Journal", "Batch"}
    gc.set_debug(0)
    gc.garbage.clear()
    pathlib.Path("census-new").write_text(json.dumps(sorted(kinds)))
    pathlib.Path("census-new").rename("census")

rehearsal.LONG_SEATS = 20
signal.signal(signal.SIGUSR1, census)
gc.disable()
"""


def left_to_the_collector(server):
    Path("census").unlink(missing_ok=True)
    server.process.send_signal(signal.SIGUSR1)
    eventually(Path("census").exists)
    return json.loads(Path("census").read_text())


def test_late_games_bans_dry_runs_refusals_and_hang_ups_leave_nothing_behind(ledger):
    ledger.append([pool(), *(win(f"x{n}", f"y{n}", "2024-03-03") for n in range(100))])
    key = ledger.create_key("k", "admin")
    ban = {"type": "ban", "player": "x1", "reason": "cheating"}
    wrong = {"type": "unban", "player": "y9"}
    with Server(ledger.database.path, program=patched(CENSUS)) as server:
        client = server.client(key)
        steps = {
            "a late game": lambda: ok(post(client, win("new", "x0", "2024-03-01"))),
            "a dry run": lambda: ok(client.post("/v1/events?dry_run=true", json=ban)),
            "a refused dry run": lambda: client.post("/v1/events?dry_run=true", json=[ban, wrong]).json()["errors"][0],
            "a refused verdict": lambda: post(client, [ban, wrong]).json()["errors"][0],
            "a refused game": lambda: post(client, [win("a", "b"), win("a", "a")]).json()["errors"][0],
            "a ban": lambda: ok(post(client, ban)),
            "a failed read": lambda: client.get("/v1/players/nobody?position=50").json()["detail"],
            "a missing page": lambda: client.get("/players/nobody").text,
            "a hang-up": lambda: hang_up(server, key, ledger),
        }
        for what, step in steps.items():
            step()
            assert left_to_the_collector(server) == [], what


def hang_up(server, key, ledger):
    position = ledger.position
    call = begin(server, key, "POST /v1/events", json.dumps(win("x5", "x6", "2024-03-01")).encode())
    eventually(lambda: ledger.position > position)
    call.close()
