import random
from dataclasses import replace

import pytest
from pytest import approx

from ledger import Ledger, Refused
from tests.support import match, opening, pool, ratings, standing, win


def moves(correction):
    return [(row.player, approx(row.after - row.before, abs=0.005), row.direct) for row in correction.rows]


@pytest.mark.parametrize("system", ["elo", "csr", "decay-elo"])
def test_a_victim_with_hundreds_of_games_since_is_restored(ledger, system):
    dice = random.Random(1)
    honest = [win(*dice.sample(["victim", "a", "b", "c"], 2), "2024-03-02", category="blitz") for _ in range(800)]
    ledger.append([pool(system), *(win("cheat", "victim", category="blitz") for _ in range(9)), *honest])
    with_cheat, position = ledger.leaderboard(all=True), ledger.position
    ledger.ban("cheat", reason="cheating")
    with Ledger("clean.db") as clean:
        clean.append([pool(system), *honest])
        assert ledger.leaderboard(all=True).rows == clean.leaderboard(all=True).rows
        assert ledger.player("victim").rows == clean.player("victim").rows
    assert ledger.leaderboard(all=True, position=position) == with_cheat
    ledger.unban("cheat")
    assert ledger.leaderboard(all=True).rows == with_cheat.rows


def test_a_dry_run_gives_the_real_answer(ledger):
    ledger.append([pool(), win("cheat", "a"), win("a", "b"), win("x", "y")])
    position, preview = ledger.position, ledger.ban("cheat", reason="cheating", dry_run=True)
    assert (ledger.position, preview.position, ledger.player("cheat").status) == (position, position, "active")
    real = ledger.ban("cheat", reason="cheating")
    assert replace(preview, position=position + 1, positions=[position + 1], dry_run=False) == real
    assert moves(real) == [("a", 15.26, True), ("b", 0.74, False)]
    assert (real.gained, real.lost) == (2, 0)
    assert [(row.player, row.before, row.after) for row in real.ranks] == [
        ("cheat", 1, None),
        ("a", 3, 1),
        ("b", 5, 3),
        ("y", 4, 3),
    ]


def test_a_ban_reaches_every_pool_and_later_games_and_leaves_the_other_seats(ledger):
    ledger.append([pool(), pool(name="q"), win("cheat", "a", pool="q"), match({"cheat": 3, "a": 2, "b": 1})])
    ledger.ban("cheat", reason="cheating")
    ledger.append(win("b", "cheat", "2024-04-01"))
    assert (ratings(ledger), ratings(ledger, "q")) == ({"a": 1516, "b": 1484}, {})


def test_since_spares_what_was_played_before(ledger):
    ledger.append([pool(), win("cheat", "a", "2024-03-01T23:59"), win("cheat", "b", "2024-03-02")])
    assert moves(ledger.ban("cheat", reason="cheating", since="2024-03-02")) == [("b", 15.26, True)]
    assert ratings(ledger) == {"a": 1484}


def test_keep_wins_keeps_only_two_seat_games_that_the_cheater_lost(ledger):
    games = win("cheat", "a"), match({"cheat": 1, "b": 1}), match({"c": 3, "d": 2, "cheat": 1}), win("e", "cheat")
    ledger.append([pool(), opening("cheat", 1900), *games])
    ledger.ban("cheat", reason="cheating", keep_wins=True)
    assert ratings(ledger) == approx({"c": 1516, "d": 1484, "e": 1500 + 32 * 10 / 11})


def test_the_latest_cheating_ban_governs_and_another_reason_leaves_it_in_force(ledger):
    ledger.append([pool(), win("cheat", "a")])
    assert ledger.ban("cheat", reason="abuse").rows == []
    assert ratings(ledger) == {"a": 1484}
    ledger.ban("cheat", reason="cheating", since="2024-06-01")
    ledger.ban("cheat", reason="cheating")
    ledger.ban("cheat", reason="underage")
    assert (ratings(ledger), ledger.player("cheat").reason) == ({}, "cheating")
    assert [row.in_force for row in ledger.verdicts().rows] == [True, False, True, True]
    ledger.unban("cheat", all=True)
    assert ratings(ledger) == {"cheat": 1516, "a": 1484}
    assert not any(row.in_force for row in ledger.verdicts().rows)


def test_several_players_are_one_batch(ledger):
    ledger.append([pool(), win("x", "a"), win("y", "a")])
    with pytest.raises(Refused, match=r"^player: there is no player 'z'"):
        ledger.ban("x", "z", reason="cheating")
    assert ledger.verdicts().rows == []
    assert moves(ledger.ban("x", "y", reason="cheating")) == [("a", 31.26, True)]


def test_void_and_unvoid(ledger):
    ledger.append([pool(), win("A", "B", id="first"), win("B", "C")])
    before = ratings(ledger)
    assert moves(ledger.void("first")) == [("A", -16, True), ("B", 15.26, True), ("C", 0.74, False)]
    assert ratings(ledger) == {"B": 1516, "C": 1484}
    with pytest.raises(Refused, match="already void"):
        ledger.void("first")
    ledger.unvoid("first")
    assert ratings(ledger) == before


def test_one_verdict_takes_back_a_whole_batch(ledger):
    ledger.append([pool(), pool(name="q"), win("a", "b")])
    mistake = ledger.append([opening("c", 1900), win("c", "a"), win("c", "b", id="g", pool="q")]).position
    ledger.append(win("x", "y"))
    before = ratings(ledger)
    ledger.void(batch=mistake)
    assert (ratings(ledger), ratings(ledger, "q")) == ({"a": 1516, "b": 1484, "x": 1516, "y": 1484}, {})
    assert [(row.batch, row.in_force) for row in ledger.verdicts().rows] == [(mistake, True)]
    ledger.unvoid("g", pool="q")
    assert ratings(ledger, "q") == {"c": 1516, "b": 1484}
    ledger.unvoid(batch=mistake - 1)
    assert ratings(ledger) == before


def test_a_replacement_takes_the_time_and_place_of_the_game_that_it_strikes(ledger):
    ledger.append([pool(), win("b", "a", id="wrong"), win("a", "c", id="next")])
    ledger.append(win("x", "a", None, id="still wrong", replaces="wrong"))
    ledger.append(win("a", "b", None, id="right", replaces="still wrong"))
    assert [row.event for row in ledger.history("a").rows] == ["right", "next"]
    assert ratings(ledger) == approx({"a": 1531.26, "b": 1484, "c": 1484.74}, abs=0.005)
    with pytest.raises(Refused, match="cannot be replaced"):
        ledger.append(win("a", "b", replaces="wrong"))
    with pytest.raises(Refused, match="for good"):
        ledger.unvoid("wrong")
    ledger.void("right")
    assert ratings(ledger) == {"a": 1516, "c": 1484}


def test_merge_and_unmerge(ledger):
    ledger.append([pool(), win("Ann", "x"), win("ann", "Ann"), win("ann", "y")])
    before = ratings(ledger)
    ledger.merge("Ann", into="ann")
    assert ratings(ledger) == approx({"ann": 1531.26, "x": 1484, "y": 1484.74}, abs=0.005)
    assert (ledger.player("Ann").status, ledger.player("Ann").merged_into) == ("merged", "ann")
    assert ledger.append(win("Ann", "z", id="later"), changes=True).changes[0].player == "ann"
    assert standing(ledger, "ann").games == 3
    with pytest.raises(Refused, match="is merged into it"):
        ledger.merge("ann", into="Ann")
    ledger.void("later")
    ledger.unmerge("Ann")
    assert ratings(ledger) == before


@pytest.mark.parametrize(("banned", "unbanned"), ["ac", "ca", "bb"])
def test_a_ban_of_any_account_covers_the_person(ledger, banned, unbanned):
    ledger.append([pool(), win("a", "x"), win("b", "y"), win("c", "z")])
    ledger.merge("a", into="b")
    ledger.merge("b", into="c")
    ledger.ban(banned, reason="cheating")
    assert (ratings(ledger), {ledger.player(name).status for name in "abc"}) == ({}, {"closed"})
    ledger.unban(unbanned)
    assert set(ratings(ledger)) == set("cxyz")


def test_two_accounts_of_one_person_lose_their_seats_in_a_larger_game(ledger):
    ledger.append([pool(), match({"a": 4, "x": 3, "b": 2, "y": 1})])
    ledger.merge("a", into="b")
    assert ratings(ledger) == {"x": 1516, "y": 1484}


def test_a_merged_accounts_opening_wipes_out_nothing(ledger):
    ledger.append([pool(), win("b", "x"), opening("a", 2000, at="2024-04-01")])
    ledger.merge("a", into="b")
    assert ratings(ledger) == {"b": 1516, "x": 1484}


def test_results_keep_the_rules_of_their_day(ledger):
    ledger.append([pool(), win("a", "b", "2024-03-01T12:00")])
    ledger.set_rules({"k": 10}, at="2024-03-01T12:00", note="calmer")
    ledger.append([win("c", "d", "2024-03-01T12:00"), win("late", "e", "2024-03-01T11:00")])
    assert [ratings(ledger)[name] for name in ("a", "c", "late")] == [1516, 1505, 1516]
    change = ledger.rules().rows[1]
    assert (change.params, change.previous, change.note) == ({"k": 10}, {"k": 32}, "calmer")
    assert (ledger.rules().params["k"], ledger.rules(at="2024-02-29").params["k"]) == (10, 32)
