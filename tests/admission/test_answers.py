"""What an append says of games that rate nobody, and what small inputs may cost."""

import subprocess
import sys

import pytest

from ledger import Refused
from projections.systems.base import System
from tests.support import lines, match, pool, ratings, run, teams, win


@pytest.mark.parametrize("changes", [False, True])
@pytest.mark.parametrize("dry_run", [False, True])
def test_every_answer_says_which_games_were_not_rated_and_why(ledger, changes, dry_run):
    ledger.append([pool(), pool("csr", "chess"), void := win("a", "b", id="void"), win("cheat", "a2")])
    ledger.void("void", pool="p")
    ledger.ban("cheat", reason="cheating")
    ledger.merge("a2", into="a")
    with_computer = [{"id": "a", "score": 1}, {"id": "bot", "score": 0, "computer": True}]
    games = [
        win("a", "b", id="variant", pool="chess", category="blitz", variant="chess"),
        win("a", "b", id="casual", rated=False),
        match({}, id="computer", players=with_computer),
        win("cheat", "b", id="banned"),
        win("a", "a2", id="twins"),
        void,
        win("a2", "b", variant="chess"),  # only csr minds a variant
        match({"cheat": 2, "a": 1, "b": 0}),
        teams("ax", "by"),
    ]
    unrated = ledger.append(games, changes=changes, dry_run=dry_run).unrated
    assert [(game.event, game.reason) for game in unrated] == [
        ("variant", "csr rates no `variant` but `standard`"),
        ("casual", "it says `rated: false`"),
        ("computer", "fewer than two sides are left without its guests and computers"),
        ("banned", "a player is banned for cheating"),
        ("twins", "two of its seats are accounts of one person"),
        ("void", "it is void"),
    ]


def test_the_command_says_so_too():
    sent = lines(pool("csr"), win("a", "b", id="g1", category="blitz", variant="chess"))
    assert "Not rated: g1 in p, because csr rates no `variant`" in run("append", "-", stdin=sent).stdout


def test_a_million_empty_seats_are_refused_in_little_memory():
    program = """if True:
        import resource
        from ledger import Ledger, Refused
        from ledger.admission.parsing import parse_json
        game = b'{"type":"game","id":"g","pool":"p","players":[' + b",".join([b"{}"] * 1000) + b"]}"
        ledger, body = Ledger(), b"[" + b",".join([game] * 1000) + b"]"
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 200 * 2**20,) * 2)
        try:
            ledger.append(parse_json(body))
        except Refused as refusal:
            print(len(refusal.problems), refusal.problems[0])
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "20 line 1: players[0].id: is missing\n", done.stderr


@pytest.mark.parametrize("order", [1, -1])
def test_a_thousand_changes_of_rules_are_each_checked_once(ledger, monkeypatch, order):
    ledger.append(pool())
    checks, check = [], System.check_together
    monkeypatch.setattr(System, "check_together", lambda *arguments: checks.append(check(*arguments)))
    changes = [
        {"type": "rules", "pool": "p", "at": f"{1801 + n // 10}-{1 + n % 10:02}-01", "params": {"k": n}}
        for n in range(1000)
    ]
    ledger.append([*changes[::order], win("a", "b")])
    assert ratings(ledger) == {"a": 1500 + 999 / 2, "b": 1500 - 999 / 2}
    assert 1000 < len(checks) < 1100


def test_changes_of_rules_must_agree_on_every_date(ledger):
    ledger.append(
        [pool("glicko2"), {"type": "rules", "pool": "p", "at": "2024-06-01", "params": {"min_deviation": 200}}]
    )
    with pytest.raises(Refused, match=r"line 1: params\.min_deviation: 200 is above max_deviation, 150"):
        ledger.append({"type": "rules", "pool": "p", "at": "2024-01-01", "params": {"max_deviation": 150}})
