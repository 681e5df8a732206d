"""Two servers and eight clients, while the servers are killed and the database restarts."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import orjson

from ledger import Ledger
from tests.server.calls import ok
from tests.serving import PATIENCE, Server, eventually
from tests.support import lines, pool, run, win

CLIENTS = 8


class Traffic:
    def __init__(self, servers, key):
        self.urls, self.key = [server.url for server in servers], key
        self.acknowledged, self.retries, self.stopping = [], 0, threading.Event()
        self.pause = 0  # seconds between a client's games

    def client(self, number):
        chance = random.Random(number)
        with httpx.Client(headers={"Authorization": f"Bearer {self.key}"}, timeout=PATIENCE, trust_env=False) as http:
            while not self.stopping.wait(self.pause):
                games = [self._game(chance) for _ in range(chance.choice((1, 1, 3)))]
                answer = self._until_answered(http, chance, "POST", "/v1/events", json=games)
                assert {answer["appended"], answer["duplicates"]} == {0, len(games)}
                self.acknowledged += [game["id"] for game in games]
                # Whichever server answers, it has what the other acknowledged.
                card = self._until_answered(http, chance, "GET", f"/v1/players/{games[0]['players'][0]['id']}")
                assert card["position"] >= answer["position"]

    @staticmethod
    def _game(chance):
        late = f"2024-03-{chance.randint(1, 28):02}" if chance.random() < 0.1 else None
        return win(*(f"p{n}" for n in chance.sample(range(30), 2)), late, id=f"{chance.getrandbits(64):x}")

    def _until_answered(self, http, chance, method, path, **options):
        def attempt():
            try:
                response = http.request(method, chance.choice(self.urls) + path, **options)
                if response.status_code != 503:
                    return ok(response)
            except httpx.TransportError:
                pass
            self.retries += 1
            return None

        return eventually(attempt, "an answer")


def test_every_acknowledged_event_is_stored_once(db, request):
    chance = random.Random()
    with Ledger(db) as ledger:
        ledger.append(pool("glicko2"))
        key = ledger.create_key("site", "admin")
    with Server(db) as one, Server(db) as two, ThreadPoolExecutor(CLIENTS) as threads:
        traffic = Traffic((one, two), key)
        clients = [threads.submit(traffic.client, number) for number in range(CLIENTS)]

        def after_some_traffic():
            traffic.pause = 0
            goal = len(traffic.acknowledged) + 60
            eventually(lambda: len(traffic.acknowledged) > goal or any(client.done() for client in clients))
            time.sleep(chance.random() / 5)
            traffic.pause = 0.2  # the calls under way meet the fault; later ones leave the processor to a restart

        try:
            for victim in (one, two, chance.choice((one, two))):
                after_some_traffic()
                victim.kill()
                victim.start()
            if "://" in db:
                after_some_traffic()
                request.getfixturevalue("postgres").crash()
                request.getfixturevalue("postgres").start()
            run("append", "-", "--db", db, stdin=lines({"type": "ban", "player": "p1", "reason": "cheating"}))
            after_some_traffic()
        finally:
            traffic.stopping.set()
        for client in clients:
            client.result()
        assert traffic.retries
        with Ledger(db, use_cache=False) as ledger:
            stored = Counter(row["id"] for row in ledger.log(types=["game"]).rows)
            rebuilt = orjson.loads(orjson.dumps(ledger.leaderboard("p", all=True)))
        assert stored == dict.fromkeys(traffic.acknowledged, 1)
        for client in (one.client(key), two.client(key)):
            assert ok(client.get("/v1/pools/p/leaderboard?all=true"))["rows"] == rebuilt["rows"]
            assert ok(client.get("/v1/audit"))["problems"] == []
