"""The numbers: against the rules' own check, a dense fit, `choix`, and simulated truth."""

import math
import random
from datetime import date, timedelta
from statistics import NormalDist

import choix
import numpy as np
import pytest
from pytest import approx

from ledger.queries.hindsight import fitting, games, likelihood
from scripts.measure_hindsight import accuracy
from tests.hindsight.dense import POINT, DenseFit
from tests.support import draw, loss, match, pool, win

PLAYERS = "abcdefghijkl"


def mixed_games(seed):
    """Singles, teams and races, with draws, ties, shares, weights, stand-ins and neutral grounds."""
    chance = random.Random(seed)
    made = []
    for _ in range(150):
        names = iter(chance.sample(PLAYERS, len(PLAYERS)))
        seats = []
        for side in range(chance.choice([2, 2, 2, 3, 4])):
            score = chance.randint(0, 2) + (side == 0)
            for _ in range(chance.choice([1, 1, 2, 3])):
                seat = {"id": next(names), "team": f"t{side}", "score": score, "share": chance.choice([1, 1, 0.4])}
                seats.append(seat | ({"id": f"bot-{seat['id']}", "computer": True} if chance.random() < 0.1 else {}))
        chance.shuffle(seats)
        at = (date(2023, 1, 1) + timedelta(chance.randrange(12) ** 2)).isoformat()
        made.append(match({}, at, players=seats, weight=chance.choice([1, 1, 2.5]), neutral=chance.random() < 0.3))
    return made


def by_player(board):
    return {row["player"]: row for row in board.to_dicts()}


def test_the_check_of_the_rules(ledger):
    results = [win] * 1000 + [draw] * 2800 + [loss] * 200
    ledger.append([pool(), *(result("new", "old", neutral=True) for result in results)])
    new, old = ledger.hindsight(constant=True, anchor={"old": 0}).to_dicts()
    assert (new["rating"], new["high"] - new["rating"]) == approx((70.4, 5.7), abs=0.05)
    assert (old["low"], old["rating"], old["high"], old["ahead"]) == (0, 0, 0, None)


@pytest.mark.parametrize(("seed", "terms"), [(1, {}), (2, {"drift": 25, "spread": 150})])
def test_curves_peaks_and_the_board_equal_a_dense_fit(ledger, monkeypatch, seed, terms):
    monkeypatch.setattr(games, "_SEATS_AT_A_TIME", 100)
    monkeypatch.setattr(likelihood, "_CELLS_AT_A_TIME", 100)
    ledger.append([pool(), *(played := mixed_games(seed))])
    dense = DenseFit(played, **terms)
    board = ledger.hindsight(**terms)
    peaks = by_player(ledger.hindsight(peaks=True, **terms))
    assert board.about["advantage"] == approx(dense.advantage, abs=0.05)
    assert board["rating"].is_sorted(descending=True)
    assert board["rank"].to_list() == list(range(1, 13))
    for player in PLAYERS:
        expected = [(day, x, x - 1.96 * error, x + 1.96 * error) for day, x, error in dense.curve(player)]
        curve = ledger.hindsight(player=player, **terms)
        assert curve.columns == ["date", "rating", "low", "high"]
        assert curve["date"].to_list() == [row[0] for row in expected]
        assert curve.drop("date").to_numpy() == approx(np.array([row[1:] for row in expected]), abs=0.05)
        for row, own in ((by_player(board)[player], expected[-1]), (peaks[player], max(expected, key=lambda r: r[1]))):
            assert row["date"] == own[0]
            assert (row["rating"], row["low"], row["high"]) == approx(own[1:], abs=0.05)


@pytest.mark.parametrize("anchor", [{}, {"c": 3000}])
def test_constant_strengths_have_exact_errors_in_each_group(ledger, anchor):
    apart = [win("x", "y"), win("x", "y"), draw("y", "z"), win("z", "x")]
    ledger.append([pool(), *apart, *(played := mixed_games(3))])
    dense = DenseFit([*played, *apart], drift=0)
    rows = ledger.hindsight(constant=True, anchor=anchor).to_dicts()
    assert rows == ledger.hindsight(drift=0, anchor=anchor).to_dicts()
    for row, following in zip(rows, [*rows[1:], None], strict=True):
        name = row["player"]
        is_anchored = anchor and name in PLAYERS
        rating = dense.ratings[name, None] + (3000 - dense.ratings["c", None] if is_anchored else 0)
        error = dense.error_of(name, "c" if is_anchored else PLAYERS if name in PLAYERS else "xyz")
        assert (row["rating"], row["high"] - row["rating"]) == approx((rating, 1.96 * error), abs=0.05)
        assert row["group"] == (1 if name in PLAYERS else 2)
        if following and following["group"] == row["group"]:
            gap = row["rating"] - following["rating"]
            assert row["ahead"] == approx(NormalDist().cdf(gap / dense.error_of(name, following["player"])), abs=0.001)
        else:
            assert row["ahead"] is None


def test_with_very_many_players_each_error_is_taken_alone_and_teams_are_warned_of(ledger, monkeypatch):
    ledger.append([pool(), *(played := mixed_games(4))])
    assert not any("too narrow" in note for note in ledger.hindsight(constant=True, spread=401).about["notes"])
    monkeypatch.setattr(fitting, "MOST_FOR_EXACT_ERRORS", 11)
    board = ledger.hindsight(constant=True)
    assert any("too narrow" in note for note in board.about["notes"])
    one, other = (DenseFit(played, drift=0).curve(player)[0] for player in board["player"][:2])
    assert board["high"][0] == approx(one[1] + 1.96 * one[2], abs=0.05)
    assert board["ahead"][0] == approx(NormalDist().cdf((one[1] - other[1]) / math.hypot(one[2], other[2])), abs=0.001)


def test_constant_singles_equal_choix(ledger):
    chance = random.Random(5)
    pairs = [sorted(chance.sample(range(20), 2), reverse=chance.random() < 0.25) for _ in range(400)]
    ledger.append([pool(), *(win(f"p{winner}", f"p{loser}", neutral=True) for winner, loser in pairs)])
    # Its penalty is alpha × the sum of the squares, in natural units.
    theirs = choix.opt_pairwise(20, pairs, alpha=1 / (2 * (400 * POINT) ** 2), tol=1e-9)
    ours = by_player(ledger.hindsight(constant=True))
    assert [ours[f"p{number}"]["rating"] for number in range(20)] == approx(1500 + theirs / POINT, abs=0.05)


def test_a_long_chain_of_neighbours_is_as_precise(ledger):
    """A step that looks at one player at a time is slowest here."""
    played = [win(f"p{number:03}", f"p{number + 1:03}", weight=10, neutral=True) for number in range(150)]
    played += [loss(f"p{number:03}", f"p{number + 1:03}", weight=9, neutral=True) for number in range(150)]
    ledger.append([pool(), *played])
    ours = by_player(ledger.hindsight(constant=True, spread=5000))
    for (name, _), rating in DenseFit(played, drift=0, spread=5000).ratings.items():
        assert ours[name]["rating"] == approx(rating, abs=0.05)


@pytest.mark.parametrize(
    "terms",
    [{}, {"constant": True, "spread": 100_000}, {"drift": 1e-9, "spread": 100_000}, {"drift": 1000, "spread": 1}],
)
def test_players_who_never_lost_have_finite_numbers(ledger, terms):
    days = [f"20{year}-01-01" for year in range(10, 20)]
    ledger.append([pool(), *(win(*pair, day, weight=10) for day in days for pair in ("ab", "bc", "cd"))])
    board = ledger.hindsight(**terms)
    assert np.isfinite(board.select("rating", "low", "high").to_numpy()).all()
    assert (board["player"][0], board["player"][-1]) == ("a", "d")


def test_one_game_of_a_thousand_seats(ledger):
    ledger.append([pool(), match({f"p{place:03}": -place for place in range(1000)})])
    board = ledger.hindsight(constant=True)
    assert board["player"].is_sorted()
    assert board["rating"][0] - 1500 == approx(1500 - board["rating"][-1], abs=0.05)
    assert np.isfinite(board.select("low", "high").to_numpy()).all()


def test_a_race_in_which_all_tie_tells_nothing(ledger):
    ledger.append([pool(), match({"c": 1, "a": 1, "b": 1})])
    rows = ledger.hindsight().select("rank", "player", "rating", "high", "group").rows()
    assert rows == [(1, name, 1500, 1500 + 1.96 * 400, 1) for name in "abc"]


def test_on_simulated_careers_the_intervals_hold_the_truth_and_the_error_is_well_under_elos(ledger):
    coverage, error, elo_error = accuracy(ledger, games=10_000, players=100, days=4 * 365)
    assert 0.92 <= coverage <= 0.98
    assert error < 0.65 * elo_error
