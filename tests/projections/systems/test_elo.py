from itertools import permutations

import pytest
from pytest import approx

from tests.support import draw, match, opening, pool, ratings, standing, win


def test_any_higher_score_wins(ledger):
    ledger.append([pool(), match({"a": 412, "b": 399}), match({"c": -1, "d": -1})])
    assert ratings(ledger) == {"a": 1516, "b": 1484, "c": 1500, "d": 1500}


def test_home_advantage(ledger):
    ledger.append([pool(advantage=400), draw("home", "away"), draw("x", "y", neutral=True)])
    lost = 32 * (10 / 11 - 1 / 2)
    assert ratings(ledger) == approx({"home": 1500 - lost, "away": 1500 + lost, "x": 1500, "y": 1500})


def test_three_players_have_no_advantage_and_share_k(ledger):
    ledger.append([pool(advantage=400), match({"a": 3, "b": 2, "c": 1})])
    assert ratings(ledger) == {"a": 1516, "b": 1500, "c": 1484}


@pytest.mark.parametrize("system", ["elo", "glicko2", "nsa"])
@pytest.mark.parametrize("players", ["ab", "abc", "abcd"])
def test_the_order_of_listing_changes_no_bit(ledger, system, players):
    starts, boards = {"a": 1713, "b": 1402, "c": 1555, "d": 1890}, []
    for number, order in enumerate(permutations(players)):
        name = f"p{number}"
        openings = [opening(player, starts[player], pool=name) for player in players]
        ledger.append([pool(system, name), *openings, match(dict.fromkeys(order, 0.5), pool=name)])
        boards.append(ratings(ledger, name))
    assert all(board == boards[0] for board in boards)
    assert boards[0]["b"] > 1402


def test_unrated_games_and_dropped_seats(ledger):
    def seats(**marks):
        return [
            {"id": name, "score": -place, **({mark: True} if mark else {})}
            for place, (name, mark) in enumerate(marks.items())
        ]

    ledger.append([pool(), win("a", "b", rated=False)])
    ledger.append(match({}, players=seats(a=None, engine="computer")))
    ledger.append(match({}, players=seats(visitor="guest", a=None)))
    assert ratings(ledger) == {}
    ledger.append(match({}, players=seats(engine="computer", a=None, visitor=None, b=None)))
    assert ratings(ledger) == {"a": 1516, "b": 1484}
    assert standing(ledger, "a").games == 1
