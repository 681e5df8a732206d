from pytest import approx

from projections.views import statement
from tests.support import opening, pool, win


def lines(ledger, player, **options):
    return [(row.what, approx(row.change, abs=0.005)) for row in ledger.explain(player, **options).rows]


def test_lines_come_as_they_became_known_and_name_their_verdict(ledger):
    ledger.append([pool(), win("cheat", "a", "2024-03-01", id="g1"), win("a", "b", "2024-03-02", id="g2")])
    ledger.ban("cheat", reason="cheating", note="engine use", by="desk")
    ledger.append(win("c", "d", "2024-03-03"))
    ledger.void("g2")
    # 1484 beats 1500: 32 × (1 − 0.477) = 16.74.
    assert lines(ledger, "a") == [
        ("start", 1500),
        ("game g1", -16),
        ("game g2", 16.74),
        ("correction: ban of cheat", 15.26),
        ("correction: void of g2", -16),
    ]
    assert lines(ledger, "b")[2] == ("correction: ban of cheat", 0.74)
    assert lines(ledger, "c") == [("start", 1500), (lines(ledger, "c")[1][0], 16)]
    verdict = ledger.explain("a").rows[3].verdict
    assert (verdict.reason, verdict.note, verdict.by, verdict.in_force) == ("cheating", "engine use", "desk", True)


def test_late_results_of_ones_own_and_of_others(ledger):
    ledger.append([pool(), win("a", "c", "2024-03-02", id="second")])
    ledger.append(win("a", "b", "2024-03-01", id="first"))
    late = "correction: the game first arrived late"
    assert lines(ledger, "a") == [("start", 1500), ("game second", 16), ("game first", 16), (late, -0.74)]
    assert lines(ledger, "c") == [("start", 1500), ("game second", -16), (late, 0.74)]


def test_decay_comes_before_the_correction_of_that_day(ledger):
    ledger.append([pool("decay-elo"), opening("a", 300, id="o"), opening("cheat", 300), win("cheat", "a", id="g")])
    ledger.tick("2024-03-04")
    ledger.ban("cheat", reason="cheating")
    ledger.tick("2024-03-06")
    assert lines(ledger, "a") == [
        ("start", 0),
        ("opening o", 300),
        ("game g", -16),
        ("decay", -3),
        ("correction: ban of cheat", 16),
        ("decay", -2),
    ]
    assert ledger.explain("a").totals[0].rating == 295
    assert lines(ledger, "a", limit=1) == [("brought forward", 297), ("decay", -2)]


def test_older_corrections_are_folded_and_it_says_so(ledger, monkeypatch):
    monkeypatch.setattr(statement, "MAX_DISTURBANCES", 1)
    ledger.append([pool(), win("a", "b", id="g1"), win("c", "a", id="g2")])
    older = ledger.void("g2").position
    ledger.void("g1")
    assert lines(ledger, "a") == [("start", 1500), ("game g1", 16), ("correction: void of g1", -16)]
    assert (ledger.explain("a").folded_up_to, ledger.explain("a", complete=True).folded_up_to) == (older, 0)
    assert len(lines(ledger, "a", complete=True)) == 5
