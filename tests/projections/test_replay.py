import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from pytest import approx

import projections
from ledger import Ledger
from projections import events
from projections.recorded.segments import SEGMENT_ROWS
from projections.recorded.timeline import GAME, new_results, new_seats
from projections.state.ledger_state import LedgerState, Page
from tests.support import pool, ratings, win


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
    seats = new_seats(player=np.arange(2 * games) * 7 % 1000 + 1, score=np.arange(2 * games) % 2)
    seats["player"][2 * first :: 2000] = cheater
    results = new_results(GAME, seats, position=2000 + np.arange(games), at=np.arange(games), count=2)
    players = [events.Player(position=n, player=n) for n in range(1, cheater + 1)]
    created = events.NewPool(position=1999, pool="p", system="elo")
    ban = events.Ban(position=2000 + games, player=cheater, reason="cheating")

    before = LedgerState.empty().after(Page(ban.position - 1, [created], {"p": [results]}, players))
    old = before.pools["p"].journal.postings
    after = before.after(Page.of([ban])).pools["p"]
    assert after.seats_to_replay == 2 * (games - first)

    new, shared = after.journal.postings, 2 * first // SEGMENT_ROWS
    assert new.sealed[:shared] == old.sealed[:shared]
    assert (old[2 * first]["player"], new[2 * first]["player"]) == (cheater, 0)
    assert new.slice().tobytes() == after.rated_by(after.rulebook).journal.postings.slice().tobytes()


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
    helpers = tmp_path / "projections/engine/system.py"
    helpers.write_text(helpers.read_text().replace("1.0 if own > other", "0.75 if own > other"))
    assert rate() == (1508, True)
