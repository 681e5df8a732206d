from datetime import date, timedelta
from math import log
from pathlib import Path
from random import Random

import pytest

from ledger import Ledger, NotFound, Refused
from scripts.measure_forecasts import measure
from scripts.simulate import FIRST_MOVE, simulate, simulate_teams
from tests.support import draw, loss, match, opening, pool, teams, win


def test_the_measures_match_a_hand_calculation(ledger):
    # Three favourites by 400 points, so each expects 10/11: one wins, one draws and one loses. Then two equals meet.
    ledger.append([pool(), *(opening(name, 1900) for name in "ace")])
    ledger.append([win("a", "b"), draw("c", "d"), loss("e", "f"), win("g", "h")])
    found = ledger.backtest()
    (row,) = found.to_dicts()
    assert row["games"] == 4
    assert row["log_loss"] == pytest.approx((log(1.1) + (log(1.1) + log(11)) / 2 + log(11) + log(2)) / 4)
    assert row["brier"] == pytest.approx(((1 / 11) ** 2 + (9 / 22) ** 2 + (10 / 11) ** 2 + 0.25) / 4)
    assert row["accuracy"] == pytest.approx((1 + 0 + 0.5) / 3)
    assert row["calibration_error"] == pytest.approx(6 / 8 * 9 / 22)
    assert found.about["calibration"].select("low", "predictions", "expected", "score").rows() == [
        pytest.approx(bin) for bin in [(0, 3, 1 / 11, 0.5), (0.5, 2, 0.5, 0.5), (0.9, 3, 10 / 11, 0.5)]
    ]


def test_a_prediction_is_made_before_its_game_and_earlier_games_still_count_toward_it(ledger):
    ledger.append([pool(), *(win("a", "b", f"2024-03-0{day}") for day in (1, 2, 3))])
    found = ledger.backtest(params={"k": [0, 400, 32]}, since="2024-03-02", at="2024-03-02")
    assert found.select("k", "games").rows() == [(400, 1), (32, 1), (0, 1)]
    assert found["log_loss"].to_list() == pytest.approx([log(1.1), log(1 + 10 ** (-32 / 400)), log(2)])


def test_a_game_of_many_counts_once(ledger):
    ledger.append([pool(), opening("a", 1900), win("a", "b"), match({"c": 3, "d": 2, "e": 1})])
    assert ledger.backtest()["log_loss"][0] == pytest.approx((log(1.1) + log(2)) / 2)


def test_systems_are_compared_on_the_games_that_all_of_them_rate(ledger):
    ledger.append([pool(), opening("a", 1900), win("a", "b"), match({"c": 3, "d": 2, "e": 1})])
    ledger.append([win("f", "g", variant="chess960"), win("h", "i", rated=False)])
    assert ledger.backtest()["games"].to_list() == [3]
    found = ledger.backtest(systems=["elo", "csr"], params={"k": [16, 32]})
    assert found.select("system", "k", "games").rows() == [("elo", 16, 1), ("elo", 32, 1), ("csr", None, 1)]
    assert found["log_loss"][0] == pytest.approx(log(1.1))


def test_a_certain_prediction_that_fails_leaves_the_loss_finite(ledger):
    ledger.append([pool(), opening("a", 90_000), loss("a", "b")])
    assert ledger.backtest()["log_loss"][0] == pytest.approx(15 * log(10), rel=0.001)


def test_banned_games_are_not_scored_unless_one_looks_back(ledger):
    seen = ledger.append([pool(), draw("a", "b"), win("cheat", "b")]).position
    ledger.ban("cheat", reason="cheating")
    assert ledger.backtest().select("games", "accuracy").row(0) == (1, None)
    assert ledger.backtest(position=seen)["games"][0] == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pool": "p"}, "linear has no expected score"),
        ({"pool": "turbo"}, "needs a pool of games"),
        ({"pool": "p", "systems": "elo", "params": {"tau": 1}}, "elo has no such parameter"),
        ({"pool": "p", "systems": "elo", "params": {"k": [8, -1]}}, "from 0 to 1000"),
        ({"pool": "p", "systems": "elo", "params": {"k": range(100), "advantage": range(100)}}, "the most is 2,000"),
        ({"pool": "p", "systems": "elo", "since": "2024-06-01"}, "no rated games"),
    ],
)
def test_what_cannot_be_scored_says_why(ledger, options, cause):
    ledger.append([pool("linear"), pool("tsr", "turbo"), win("a", "b")])
    with pytest.raises((Refused, NotFound), match=cause):
        ledger.backtest(**options)


def test_tune_finds_the_simulated_first_move_and_wins_on_later_games(ledger):
    position = ledger.append([pool(), *simulate(15_000, 40).events("p")]).position
    found = ledger.tune()
    current, tuned = found.to_dicts()
    assert tuned["advantage"] == pytest.approx(FIRST_MOVE, abs=10)
    assert (current["advantage"], current["k"], tuned["train_games"], tuned["games"]) == (0, 32, 12_000, 3_000)
    assert found.about["gain"] > 2 * found.about["gain_error"] > 0
    again = ledger.backtest(params=found.about["params"], since=found.about["split"])
    assert again["log_loss"][0] == tuned["log_loss"]
    assert ledger.position == position


def test_tune_does_not_see_the_games_that_it_holds_out():
    earlier, found = list(simulate(400, 10, days=50).events("p")), []
    for outcome in (win, loss):
        with Ledger(f"{outcome.__name__}.db") as ledger:
            ledger.append([pool(), *earlier, *(outcome(f"a{n}", f"b{n}", "2024-06-01") for n in range(400))])
            found.append(ledger.tune(split="2024-06-01").about)
    assert found[0]["params"] == found[1]["params"]
    assert found[0]["gain"] > 0 > found[1]["gain"]


def test_games_that_are_all_of_one_moment_are_held_out_in_their_order(ledger):
    ledger.append([pool(), *(win("a", "b") for _ in range(8)), *(win(f"c{n}", f"d{n}") for n in range(2))])
    current, tuned = ledger.tune().to_dicts()
    assert (tuned["train_games"], tuned["games"], tuned["log_loss"]) == (8, 2, pytest.approx(log(2)))
    assert tuned["k"] > current["k"]


def test_rules_that_would_hide_a_leader_are_not_adopted(ledger):
    # Who wins changes every twelve games. Only a rating that stays unsure, and so provisional, can follow that.
    days = [str(date(2020, 1, 1) + timedelta(10 * number)) for number in range(240)]
    ledger.append([pool(), *(win(*("ab" if n // 12 % 2 else "ba"), day) for n, day in enumerate(days))])
    about = ledger.tune(system="glicko2").about
    assert about["why_not_adopt"] == "the tuned rules would take a off the board"
    assert ledger.what_if(system="glicko2", params=about["params"])["what_if_rank"].to_list() == [None, None]


def test_tune_finds_no_advantage_in_listing_the_winner_first(ledger):
    ledger.append([pool(), *(win(*("ab" if day % 2 else "ba"), f"2024-03-{day}") for day in range(10, 30))])
    assert list(ledger.tune().about["params"]) == ["k"]


def test_tune_keeps_parameters_within_each_other_s_bounds(ledger):
    ledger.append([pool("linear"), *simulate(300, 10).events("p")])
    assert 0 < ledger.tune(system="glicko2").about["params"]["start_volatility"] <= 0.1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"at": "2024-03-01"}, "two rated games at least"),
        ({"split": "2024-01-01"}, "no rated games before"),
        ({"split": "2024-06-01"}, "no rated games from"),
        ({"holdout": 20}, "between 0 and 1"),
        ({"params": "kay"}, "no such parameter"),
    ],
)
def test_what_cannot_be_tuned_says_why(ledger, options, cause):
    ledger.append([pool(), win("a", "b", "2024-03-01"), win("a", "b", "2024-03-02")])
    with pytest.raises((Refused, NotFound), match=cause):
        ledger.tune(**options)


def test_each_pair_of_sides_is_a_prediction_whatever_the_sides_sizes(ledger):
    # The side of a and b is 400 points above c and above d. It beats c and loses to d, who also beats c.
    ledger.append([pool(), opening("a", 2000), opening("b", 1800), teams("d", "ab", "c"), win("x", "y")])
    (row,) = ledger.backtest().to_dicts()
    assert (row["games"], row["log_loss"]) == (2, pytest.approx(((log(11) + log(1.1) + log(2)) / 3 + log(2)) / 2))
    assert row["accuracy"] == pytest.approx(0.5)
    assert row["three_way_log_loss"] == pytest.approx(log(2))
    assert ledger.backtest(position=ledger.position - 3)["three_way_log_loss"][0] is None


def test_a_backtest_is_the_same_in_small_stretches(ledger, monkeypatch):
    ledger.append([pool("glicko2"), *simulate(200, 10).events("p"), *(teams("ab", "c", "de") for _ in range(20))])
    whole = ledger.backtest().row(0)
    monkeypatch.setattr("projections.state.replay.STRETCH_PAIRS", 25)
    assert ledger.backtest().row(0) == pytest.approx(whole)


def test_the_chance_of_a_draw_is_fitted_to_earlier_games_alone(ledger):
    # All are equal, so the chance of a draw is the draws so far, of the games so far and one more.
    outcomes = [win, draw, draw, loss, draw]
    ledger.append([pool(k=0), *(outcome("a", "b", f"2024-03-0{day}") for day, outcome in enumerate(outcomes, 1))])
    chances = [1 / 2, 1 / 3, 1 / 3, (1 - 2 / 4) / 2, 2 / 5]  # the second is the pool's first draw
    assert ledger.backtest()["three_way_log_loss"][0] == pytest.approx(-sum(map(log, chances)) / 5)
    assert ledger.backtest(since="2024-03-05")["three_way_log_loss"][0] == pytest.approx(-log(2 / 5))


@pytest.mark.parametrize(
    ("game", "system", "cause"),
    [
        (teams("ab", "cd"), "nsa", "nsa cannot rate games with teams; the pool has a game, from position"),
        (teams("ab", "cd"), "csr", "csr cannot rate games with teams"),
        (win("a", "b", weight=2), "weng-lin", "weng-lin cannot rate games with a weight"),
    ],
)
def test_a_system_that_cannot_rate_the_pools_games_is_refused(ledger, game, system, cause):
    ledger.append([pool(), win("a", "b", "2024-02-01"), game])
    for question, option in ((ledger.what_if, "system"), (ledger.backtest, "systems"), (ledger.tune, "system")):
        with pytest.raises(Refused, match=cause):
            question(**{option: system})
    assert ledger.what_if(system=system, at="2024-02-01").about["notes"] == []


def test_a_system_for_two_players_says_that_it_leaves_larger_games_out(ledger):
    ledger.append([pool(), win("a", "b"), match({"c": 3, "d": 2, "e": 1})])
    for found in (ledger.what_if(system="csr"), ledger.backtest(systems="csr")):
        (note,) = found.about["notes"]
        assert note.startswith("csr cannot rate games with more than 2 players; the pool has a game")


def league(seasons=40, clubs=24):
    """Simulated: high scores, a home advantage of 3 points, and long breaks in which clubs go back toward the mean."""
    random = Random(1)
    strength = [random.gauss(0, 6) for _ in range(clubs)]
    for year in range(2020 - seasons, 2020):
        strength = [0.6 * each + random.gauss(0, 4.8) for each in strength]
        for day in range(1, 29, 2):
            order = random.sample(range(clubs), clubs)
            for home, away in zip(order[::2], order[1::2], strict=True):
                lead = round(strength[home] - strength[away] + 3 + random.gauss(0, 13))
                yield match({f"c{home}": 20 + max(lead, 0), f"c{away}": 20 - min(lead, 0)}, f"{year}-10-{day:02}")


def test_tune_turns_on_what_matters_in_bayes_by_itself(ledger):
    ledger.append([pool(), *league()])
    found = ledger.tune(system="bayes")
    params = found.about["params"]
    assert found.about["system"] == "bayes"
    assert params["margin_points"] > 0
    assert 300 < params["half_life"] < 900  # 0.6 is kept in a year, so it is 495
    assert params["advantage"] == pytest.approx(3 / 13 * 200 * 2**0.5, abs=15)  # as a share of the luck
    assert found["log_loss"][1] < ledger.tune(system="elo")["log_loss"][1] - 0.01


def test_tune_ranks_the_systems_that_can_rate_the_pool(ledger):
    ledger.append([pool(), *simulate_teams(1000, 30, team_size=2).events("p")])
    found = ledger.tune(system="all")
    assert sorted(found.select("rules", "system").rows()) == [
        ("current", "elo"),
        *(("tuned", system) for system in ("bayes", "elo", "glicko2", "weng-lin")),
    ]
    assert found["log_loss"].is_sorted()
    assert found.about["system"] == found["system"][0] == "bayes"  # it alone reads the margins
    assert "outnumber" not in found.about["params"]
    again = ledger.backtest(systems="bayes", params=found.about["params"], since=found.about["split"])
    assert again["log_loss"][0] == found["log_loss"][0]


def test_a_few_games_that_list_the_loser_first_do_not_make_an_advantage(ledger):
    ledger.append(
        [pool(), loss("a", "b"), *(win(*("ab" if day % 2 else "ba"), f"2024-03-{day}") for day in range(10, 30))]
    )
    assert "advantage" not in ledger.tune().about["params"]


def test_the_script_of_the_manuals_figures_scores_the_last_fifth_of_a_file():
    simulate_teams(300, 12, team_size=2).write_csv(file := Path("doubles.csv"))
    column = measure(file)
    assert column["Games held out"] == "60"
    assert 0.4 < float(column["`bayes`, tuned: win, draw or loss"]) < log(2)
