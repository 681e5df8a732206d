import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from pytest import approx

import projections
from ledger import Ledger
from projections import events
from projections.state.ledger_state import LedgerState, Page
from projections.state.timeline import GAME, SEAT, new_results
from tests.support import pool, ratings, win

STAMP = {"recorded": 0, "by": "test"}


def test_a_late_result_takes_its_place_in_time(ledger):
    games = win("a", "b", "2024-03-01"), win("a", "c", "2024-03-02")
    ledger.append([pool(), pool(name="reversed"), *games])
    for game in reversed(games):
        ledger.append(game | {"pool": "reversed"})
        ratings(ledger, "reversed")
    assert ratings(ledger, "reversed") == ratings(ledger)
    assert ratings(ledger) == approx({"a": 1531.26, "b": 1484, "c": 1484.74}, abs=0.005)


def test_a_ban_in_a_million_games_replays_only_from_the_cheaters_first():
    games, first, cheater = 1_000_000, 900_000, 1001
    seats = np.zeros(2 * games, SEAT)
    seats["player"] = np.arange(2 * games) * 7 % 1000 + 1
    seats["score"][::2] = 1
    seats["player"][2 * first :: 2000] = cheater
    results = new_results(GAME, seats, position=2000 + np.arange(games), at=np.arange(games), count=2)
    players = [events.Player(position=n, player=n, commitment="", **STAMP) for n in range(1, cheater + 1)]
    created = events.NewPool(position=1999, pool="p", system="elo", params={}, **STAMP)
    ban = events.Ban(position=2000 + games, player=cheater, reason="cheating", **STAMP)

    before = LedgerState().after(Page(ban.position - 1, [*players, created], {"p": [results]})).settled()
    old = before.pools["p"].journal.postings
    after = before.after(Page(ban.position, [ban]))
    new = after.pools["p"].journal.postings

    assert (len(new.shared), len(new.tail)) == (2 * first, 2 * (games - first))
    assert np.shares_memory(new.shared, old.shared)
    assert (old[2 * first]["player"], new[2 * first]["player"]) == (cheater, 0)
    whole = after.pools["p"].rated_by(after.pools["p"].rulebook, after.roll)
    assert new.slice().tobytes() == whole.journal.postings.slice().tobytes()


def test_an_edit_to_a_helper_in_another_file_is_never_hidden_by_numbas_cache(tmp_path):
    shutil.copytree(
        Path(projections.__file__).parent, tmp_path / "projections", ignore=shutil.ignore_patterns("__pycache__")
    )
    script = """if True:
        import logging, sys
        from ledger import Ledger
        logging.basicConfig(level="INFO")
        with Ledger() as ledger:
            print(ledger.player("a").rows[0].rating)
    """

    def rate():
        Path("ledger.db-cache").unlink(missing_ok=True)
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
        return float(done.stdout), "Compiling the elo rules" in done.stderr

    with Ledger() as ledger:
        ledger.append([pool(), win("a", "b")])
    assert [rate(), rate()] == [(1516, True), (1516, False)]
    helpers = tmp_path / "projections/systems/base.py"
    helpers.write_text(helpers.read_text().replace("1.0 if own > other", "0.75 if own > other"))
    assert rate() == (1508, True)
