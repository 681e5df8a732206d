"""Whatever happens to the compiled loops on disk costs time, and never changes a rating."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import projections
from ledger import Ledger
from projections.systems import SYSTEMS
from tests.support import match, pool, win

RATE = """if True:
    import json, logging, sys
    from ledger import Ledger
    logging.basicConfig(level="INFO")
    with Ledger(use_cache=False) as ledger:
        print(json.dumps({name: repr(ledger.leaderboard(name, all=True).rows) for name in sys.argv[1:]}))
"""


def rate(*pools, **environment):
    """The boards, in every bit, from a new process; and how many loops it compiled."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(Path("numba").absolute())} | environment
    done = subprocess.run([sys.executable, "-c", RATE, *pools], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr.count("Compiling")


def results(name):
    system = SYSTEMS[name]
    for number in range(12):
        scores = {f"p{(number + 2 * seat) % 9}": (number * seat) % 5 for seat in range(min(system.max_seats, 4))}
        if system.rates_games:
            yield match(scores, pool=name, category="blitz")
        else:
            voters = [{"id": player, "votes": 20, "agreement": 10 * score} for player, score in scores.items()]
            yield {"type": "tournament", "id": number, "pool": name, "format": "5min", "players": voters}


@pytest.mark.timeout(900)
def test_systems_that_were_compiled_apart_give_the_same_bits_in_either_order_of_loading():
    with Ledger(use_cache=False) as ledger:  # saving a cache would compile them all here too
        for name in SYSTEMS:
            ledger.append([pool(name, name), *results(name)])
    # `make test` names an empty folder, and runs this test first, so that the others need not compile it all again.
    rate_there = partial(rate, NUMBA_CACHE_DIR=os.environ.get("KEEP_MACHINE_CODE_IN") or str(Path("numba").absolute()))
    apart = {}
    with ThreadPoolExecutor(2) as threads:
        for boards, compiled in threads.map(rate_there, SYSTEMS):
            apart |= boards
            assert compiled == 1
    assert rate_there(*SYSTEMS) == (apart, 0)
    assert rate_there(*reversed(list(SYSTEMS))) == (apart, 0)


def test_damaged_machine_code_is_compiled_again(ledger):
    ledger.append([pool(), win("a", "b")])
    boards, _ = rate("p")
    assert "rating=1516.0" in boards["p"]
    (index,), (code,) = Path("numba").rglob("*.nbi"), Path("numba").rglob("*.nbc")
    index.write_bytes(b"")
    assert rate("p", NUMBA_DISABLE_JIT="1") == (boards, 1)  # which is meant for the user's own functions
    flipped = bytearray(code.read_bytes())
    flipped[len(flipped) // 3] ^= 0x40
    code.write_bytes(flipped)
    assert [rate("p"), rate("p", NUMBA_DISABLE_JIT="1")] == [(boards, 1), (boards, 0)]


def test_with_nowhere_to_keep_machine_code_ratings_are_still_read(tmp_path):
    """As for a user with no home, under an install that belongs to root. A file in a folder's place stops root too."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(projections.__file__).parent, tmp_path / "projections", ignore=ignored)
    for blocked in ("projections/engine/__pycache__", "home"):
        Path(blocked).touch()
    with Ledger() as ledger:
        ledger.append([pool(), win("a", "b")])
    home = str(tmp_path / "home")
    boards, _ = rate("p", NUMBA_CACHE_DIR="", HOME=home, XDG_CACHE_HOME=home)
    assert "rating=1516.0" in boards["p"]
    assert list(tmp_path.rglob("*.nbi")) == []
