from pytest import approx

from ledger.queries.players import disturbances
from tests.machine.tiny import make_segments_tiny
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
        ("correction: ban of an account", 15.26),
        ("correction: void of g2", -16),
    ]
    assert lines(ledger, "b")[2] == ("correction: ban of an account", 0.74)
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
        ("correction: ban of an account", 16),
        ("decay", -2),
    ]
    assert ledger.explain("a").totals[0].rating == 295
    assert lines(ledger, "a", limit=1) == [("brought forward", 297), ("decay", -2)]


def test_older_corrections_are_folded_and_it_says_so(ledger, monkeypatch):
    monkeypatch.setattr(disturbances, "MAX_DISTURBANCES", 1)
    ledger.append([pool(), win("a", "b", id="g1"), win("c", "a", id="g2")])
    older = ledger.void("g2").position
    ledger.void("g1")
    assert lines(ledger, "a") == [("start", 1500), ("game g1", 16), ("correction: void of g1", -16)]
    assert (ledger.explain("a").folded_up_to, ledger.explain("a", complete=True).folded_up_to) == (older, 0)
    assert len(lines(ledger, "a", complete=True)) == 5


def test_a_batch_that_is_out_of_order_within_itself_corrects_nothing(ledger):
    ledger.append([pool(), win("a", "c", "2024-03-02", id="second"), win("a", "b", "2024-03-01", id="first")])
    assert lines(ledger, "a") == [("start", 1500), ("game first", 16), ("game second", 15.26)]


def test_a_verdict_between_late_results_takes_neither_of_their_corrections(ledger):
    ledger.append([pool(), win("a", "b", "2024-03-05", id="g")])
    ledger.append(win("b", "c", "2024-03-01", id="one"))
    ledger.ban("c", reason="cheating")
    ledger.append(win("d", "b", "2024-03-02", id="two"))
    assert lines(ledger, "a")[2:] == [
        ("correction: the game one arrived late", 0.74),
        ("correction: ban of an account", -0.74),
        ("correction: the game two arrived late", -0.74),
    ]


def test_a_merge_that_was_undone_stays_on_the_statement(ledger):
    ledger.append([pool(), win("twin", "b")])
    ledger.append(win("a", "c", rated=False))
    ledger.merge("twin", into="a")
    ledger.unmerge("twin")
    assert lines(ledger, "a") == [
        ("start", 1500),
        ("correction: merge of two accounts", 16),
        ("correction: unmerge of an account", -16),
    ]


def test_a_backdated_change_of_decay_is_named(ledger):
    ledger.append([pool("decay-elo"), opening("a", 300, id="o")])
    ledger.tick("2024-03-04")
    ledger.set_rules({"decay_divisor": 45_000}, at="2024-03-02")
    # 300, 299, 298, 297 was seen. Now it is 299, and then ⌈299² ÷ 45000⌉ = 2 a day: 297, 295.
    assert lines(ledger, "a")[2:] == [("decay", -3), ("correction: a change of rules", -2)]


def test_a_seed_that_moves_while_it_is_unused_is_no_correction(ledger):
    ledger.append([pool("csr"), win("a", "b", category="blitz", id="gone")])
    ledger.void("gone")
    ledger.append([opening("a", 1900, category="rapid", games=5), win("a", "b", "2024-03-02", category="blitz")])
    rows = [row for row in ledger.explain("a").rows if row.category == "blitz"]
    assert [(row.kind, row.after) for row in rows[2:4]] == [("correction", 1500), ("start", approx(1900))]


def test_verdicts_that_cannot_move_the_rating_do_not_crowd_out_those_that_did(ledger, monkeypatch):
    monkeypatch.setattr(disturbances, "MAX_DISTURBANCES", 1)
    ledger.append([pool(), pool(name="q"), win("a", "b", id="g"), win("c", "d", id="h", pool="q")])
    ledger.void("g", pool="p")
    ledger.void("h", pool="q")
    ledger.ban("b", reason="abuse")
    assert lines(ledger, "a") == [("start", 1500), ("game g", 16), ("correction: void of g", -16)]


def test_each_verdict_of_a_batch_is_named_unless_there_are_too_many(ledger, monkeypatch):
    ledger.append([pool(), win("a", "b", id="g1"), win("a", "c", id="g2")])
    ledger.void("g2", "g1")
    assert lines(ledger, "a")[3:] == [("correction: void of g2", -15.26), ("correction: void of g1", -16)]
    monkeypatch.setattr(disturbances, "MAX_DISTURBANCES", 1)
    assert lines(ledger, "a")[3:] == [("correction: many decisions at once", -31.26)]
    assert len(lines(ledger, "a", complete=True)) == 5


def test_late_results_in_far_segments_are_corrections_of_their_own(ledger, monkeypatch):
    make_segments_tiny(monkeypatch)
    ledger.append([pool(), win("a", "b", "2024-03-05")])
    for day, late in (("06", "01"), ("07", "02")):
        ledger.append([win(f"x{day}{number}", "y", f"2024-03-{day}") for number in range(12)])
        ledger.append(win("b", f"z{day}", f"2024-03-{late}", id=f"late{late}"))
    causes = [row.cause for row in ledger.explain("a").rows if row.kind == "correction"]
    assert causes == ["the game late01 arrived late", "the game late02 arrived late"]
