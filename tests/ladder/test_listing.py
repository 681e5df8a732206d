"""Who is listed, and what the others are told."""

from datetime import date

import pytest

from tests.support import opening, pool, standing, win


def test_placements_and_min_games_are_counted_down(ledger):
    ledger.append([pool(min_games=3), opening("a", 1500, games=1), win("a", "b")])
    assert (standing(ledger, "a").unlisted, standing(ledger, "b").unlisted) == ("1 more game", "2 more games")
    ledger.start_season("spring", at="2024-04-01", placements=3)
    ledger.append([opening("c", 1500, at="2024-04-02", games=50), win("a", "b", "2024-04-02")])
    assert standing(ledger, "a").unlisted == "2 more placement games"
    assert standing(ledger, "b").unlisted == "2 more placement games"  # which include the 1 that b lacks in all
    assert standing(ledger, "c").unlisted == "3 more placement games"


@pytest.mark.parametrize(("deviation", "shown"), [(113, "±113"), (110.25, "±110.3")])
def test_a_provisional_player_is_told_the_limit(ledger, deviation, shown):
    ledger.append([pool("glicko2"), opening("a", 1500, deviation), opening("b", 1500, 110)])
    told = f"your deviation is {shown}; you are listed at ±110 or less, and each game lowers it"
    assert [(row.player, row.unlisted) for row in ledger.leaderboard(all=True).rows] == [("a", told), ("b", None)]


@pytest.mark.parametrize("system", ["elo", "glicko2", "bayes", "weng-lin", "nsa", "decay-elo", "linear", "csr", "tsr"])
def test_an_idle_player_is_hidden_in_every_system(ledger, system):
    category = {"category": "blitz"} if system == "csr" else {}
    ledger.append([pool(system, active_days=30), opening("a", 1500, 60, games=20, **category)])
    assert standing(ledger, "a", **category, at="2024-03-31").rank == 1
    told = standing(ledger, "a", **category, at="2024-04-01").unlisted
    assert (
        told == f"inactive since 2024-03-01; play one {'tournament' if system == 'tsr' else 'game'} to be listed again"
    )


def test_a_break_before_the_next_season_costs_nobody_the_title(ledger):
    ledger.append([pool(active_days=35), win("a", "old", "2025-04-24"), win("a", "b", "2025-04-25")])
    ledger.append(win("a", "c", "2025-05-30"))
    # None of these is a rated game, so activity still counts up to 30 May.
    ledger.append([win("b", "c", "2025-08-01", rated=False) for _ in range(300)])
    ledger.append(opening("new", 1000, at="2025-08-20"))
    ledger.start_season("autumn", at="2025-09-01")
    for as_seen in (False, True):
        board = ledger.leaderboard(season="first", as_seen=as_seen)
        assert {row.player for row in board.rows} == {"a", "b", "c", "new"}
    assert ledger.seasons().rows[0].champion == "a"
    assert ledger.player("a").seasons[0].rank == 1
    assert [row.player for row in ledger.leaderboard(at="2025-08-31").rows] == ["new"]


def test_a_board_shows_when_each_player_last_played(ledger):
    ledger.append([pool(), win("a", "b", "2025-04-24"), win("a", "c", "2025-05-30")])
    ledger.append(win("b", "c", "2025-06-01", rated=False))
    played = {row.player: row.last_played for row in ledger.leaderboard().rows}
    assert played == {"a": date(2025, 5, 30), "b": date(2025, 4, 24), "c": date(2025, 5, 30)}


def test_one_game_is_not_promised_to_whoever_needs_more(ledger):
    ledger.append([pool(active_days=1, min_games=5), win("a", "b")])
    assert standing(ledger, "a", at="2024-04-01").unlisted == "4 more games"


def test_in_linear_no_active_days_is_no_limit(ledger):
    ledger.append([pool("linear", active_days=0), opening("a", 1500, games=20)])
    assert standing(ledger, "a", at="2030-01-01").rank == 1


def test_an_empty_board_says_why(ledger):
    ledger.append(pool("glicko2", min_games=2))
    assert ledger.leaderboard().why_empty == "Nobody has a rating yet."
    ledger.append([opening("a", 1500, 113, games=9), opening("b", 1500, 200, games=1)])
    assert ledger.leaderboard().why_empty == (
        "Nobody is listed: 1 of 2 has fewer than 2 games (`min_games`; the most is 1),"
        " and 2 of 2 have a deviation above ±110 (`provisional_above`; the lowest is ±113)."
    )
    ledger.set_rules({"provisional_above": 120})
    assert (ledger.leaderboard().listed, ledger.leaderboard().why_empty) == (1, None)


def test_a_voter_with_nine_votes_is_told_of_the_ten(ledger):
    seats = [{"id": name, "agreement": 60, "votes": votes} for name, votes in (("a", 20), ("b", 10), ("eve", 9))]
    ledger.append([pool("tsr"), {"type": "tournament", "id": "t", "pool": "p", "format": "5min", "players": seats}])
    (told,) = ledger.player("eve").not_yet_rated
    assert (told.pool, told.reason) == ("p", "you cast 9 of the 10 votes that it takes to be rated in a tournament")
    assert ledger.player("b").not_yet_rated == []


def test_a_preview_says_briefly_why_someone_leaves_the_board(ledger):
    ledger.append([pool("glicko2"), opening("a", 1500, 60)])
    preview = ledger.start_season("spring", deviation=150, placements=0, dry_run=True)
    assert "a leaves the board of p (deviation is ±150)." in [each.text for each in preview.consequences]


def listed(ledger, **when):
    return {row.player for row in ledger.leaderboard(**when).rows}


@pytest.mark.parametrize("system", ["elo", "bayes", "glicko2", "weng-lin"])
def test_a_player_retires_730_days_behind_the_latest_who_is_listed(ledger, system):
    lenient = {"provisional_above": 350} if system == "glicko2" else {}
    ledger.append([pool(system, min_games=0, **lenient), win("a", "b", "2021-01-01"), win("b", "c", "2023-01-01")])
    assert listed(ledger, at="2024-12-31") == {"a", "b", "c"}  # time alone retires nobody
    position = ledger.position
    ledger.append(win("b", "c", "2023-01-02"))
    assert listed(ledger) == {"b", "c"}
    assert standing(ledger, "a").unlisted == "no game since 2021-01-01; play one to be listed again"
    assert {row.player: row.listed for row in ledger.changes(position).rows} == {"a": False, "b": True, "c": True}
    ledger.set_rules({"retire_days": 0})
    assert listed(ledger) == {"a", "b", "c"}


def test_those_who_are_not_listed_themselves_retire_nobody(ledger):
    ledger.append([pool(min_games=2), *(win("a", "b", "2020-01-01") for _ in range(2))])
    ledger.append(win(f"new{number}", f"newer{number}") for number in range(300))
    assert listed(ledger) == {"a", "b"}
    position = ledger.position
    ledger.append(win("new1", "new2"))
    assert listed(ledger) == {"new1", "new2"}
    assert {row.player for row in ledger.changes(position).rows if not row.listed} == {"a", "b"}
