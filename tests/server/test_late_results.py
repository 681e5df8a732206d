"""A very late result does not hold up the queue. Its replay waits at a gate, so nothing here is timed."""

import json
from pathlib import Path

from pytest import approx

from ledger import Ledger
from tests.server.calls import begin, finish, metric, ok, post
from tests.serving import Server, eventually, patched
from tests.support import pool, win

# Ten games are a long replay. It notes that it began, and then waits for the file `open`.
GATE = """
import pathlib, time
from ledger.store import rehearsal

def gated(postponed, plain=rehearsal.Postponed.rehearse):
    with open("begun", "a") as file:
        file.write("x")
    while not pathlib.Path("open").exists():
        time.sleep(0.01)
    return plain(postponed)

rehearsal.LONG_SEATS, rehearsal.Postponed.rehearse = 20, gated
"""


def test_appends_are_answered_while_a_late_result_replays_and_those_that_wait_share_the_next_replay(db):
    with Ledger(db) as ledger:
        ledger.append([pool(), *(win(f"x{n}", f"y{n}", "2024-03-03") for n in range(100))])
        key = ledger.create_key("k", "admin")
    with Server(db, program=patched(f"import os; os.chdir({str(Path.cwd())!r})", GATE)) as server:

        def send_late(number):
            late = win(f"new{number}", f"x{number}", "2024-03-01")
            return begin(server, key, "POST /v1/events", json.dumps(late).encode())

        client, calls = server.client(key), [send_late(0)]
        eventually(Path("begun").exists)
        calls += map(send_late, (1, 2, 3))
        eventually(lambda: metric(client, 'ledger_waiting{queue="write"}') == 4)
        assert ok(post(client, win("y9", "other", "2024-03-04")))["changes"][0]["before"] == 1484
        Path("open").touch()
        for status, text in map(finish, calls):
            assert status == 200
            answer = json.loads(text.partition("\r\n\r\n")[2])
            # 16 down, and then 16.74 up as the underdog by 16.
            assert [change["current"] for change in answer["changes"]] == approx([1516, 1500.74], abs=0.005)
        assert Path("begun").read_text() == "xx"
