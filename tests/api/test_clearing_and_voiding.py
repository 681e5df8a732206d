import io

import pytest
from typer.testing import CliRunner

from ledger import Ledger
from ledger.cli.main import app
from projections.errors import NotFound, Refused
from tests.support import pool, ratings, seen, teams, win


def test_a_clearing_is_a_verdict_that_moves_nothing_and_can_be_undone(ledger):
    ledger.append([pool(), win("a", "b")])
    before, statement = seen(ledger), ledger.explain("a").rows
    first = ledger.clear("a", note="Saw the games", by="root").position
    second = ledger.clear("a").position
    assert seen(ledger) == before
    assert [(row.subject, row.in_force, row.note) for row in ledger.verdicts().rows] == [
        ("clearing of a", False, "Saw the games"),
        ("clearing of a", True, None),
    ]
    assert ledger.undo(second).subject.startswith("the undo of the clearing")
    assert [row.position for row in ledger.verdicts().rows if row.in_force] == [first]
    assert ledger.explain("a").rows == statement
    assert ledger.table("verdicts").select("type", "player", "author").row(0) == ("clear", "a", "root")
    assert [row["note"] for row in ledger.log(player="a", types=["clear"], limit=1).rows] == ["Saw the games"]
    with pytest.raises(Refused, match="nobody"):
        ledger.clear("nobody")


def test_a_clearing_outlasts_an_erasure_and_a_restore(ledger):
    ledger.append([pool(), win("ana", "b")])
    ledger.clear("ana")
    ledger.erase("ana")
    with Ledger("copy.db") as copy:
        copy.restore(io.BytesIO(b"".join(ledger.export())))
        assert [(row.player, row.in_force) for row in copy.verdicts().rows] == [("[erased 1]", True)]


@pytest.fixture
def rivals(ledger):
    ledger.append([pool(), pool(name="q")])
    ledger.append(win("a", "b", "2024-02-01", id="early"))
    ledger.append([win("b", "a", id="duel"), win("a", "c", id="other"), win("a", "B", id="alias", pool="q")])
    ledger.append([teams("ac", "bd", id="across"), teams("ab", "cd", id="beside"), win("a", "b", id="void")])
    ledger.merge("B", into="b")
    ledger.void("void", pool="p")
    return ledger


@pytest.mark.parametrize(
    ("terms", "struck"),
    [
        ({}, {"early", "duel", "across", "alias"}),
        ({"since": "2024-03-01"}, {"duel", "across", "alias"}),
        ({"pool": "q"}, {"alias"}),
    ],
)
def test_the_games_between_two_opponents_are_struck_and_come_back_as_one(rivals, terms, struck):
    before = seen(rivals)
    preview = rivals.void(between=("a", "b"), dry_run=True, **terms)
    assert seen(rivals) == before
    done = rivals.void(between=("a", "b"), **terms)
    assert done.rows == preview.rows == rivals.verdict(done.position).rows
    assert {row.target for row in rivals.verdicts().rows if row.position in done.positions} == struck
    rivals.undo(batch=done.positions[0])
    assert seen(rivals) == before
    with pytest.raises(Refused, match="already been taken back"):
        rivals.undo(batch=done.position)


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"between": ("b", "B")}, "are one"),
        ({"between": "ab"}, "needs two players"),
        ({"between": ("a", "b"), "since": "2024-04-01"}, "no game stands .* since 2024-04-01"),
        ({"between": ("a", "b"), "batch": 5}, "cannot go with"),
        ({"between": ("a", "zed")}, "zed"),
        ({"batch": 5, "since": "2024-04-01"}, "only with `between`"),
    ],
)
def test_a_void_between_that_makes_no_sense_is_refused(rivals, terms, cause):
    with pytest.raises((Refused, NotFound), match=cause):
        rivals.void(**terms)


def test_the_command_says_how_to_take_it_all_back(ledger):
    ledger.append([pool(), win("c", "a"), *(win("a", "b") for _ in range(8))])
    before = ratings(ledger)
    said = CliRunner().invoke(app, "void --between a b", catch_exceptions=False).output
    assert ratings(ledger) == {"c": 1516, "a": 1484}
    assert CliRunner().invoke(app, said.rpartition("rating-ledger ")[2]).exit_code == 0
    assert ratings(ledger) == before
    assert "Appended 1 event" in CliRunner().invoke(app, "clear a --note Fine").output
