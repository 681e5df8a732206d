"""Named bands of rating."""

import pytest

from ledger import Refused
from tests.support import opening, pool, standing, win

TIERS = {"Gold": 1600, "Silver": 1400}


def levels(ledger, **when):
    return {row.player: row.level for row in ledger.leaderboard(all=True, **when).rows}


@pytest.fixture
def ladder(ledger):
    ledger.create_pool("p", "elo", tiers=TIERS)
    ledger.append([opening("a", 1600), opening("b", 1599), opening("c", 1399)])
    return ledger


def test_a_boundary_belongs_to_the_higher_tier_everywhere(ladder):
    expected = {"a": "Gold", "b": "Silver", "c": None}
    assert levels(ladder) == expected
    assert {name: standing(ladder, name).level for name in "abc"} == expected
    assert {row.player: row.level for row in ladder.changes(0).rows} == expected
    assert dict(ladder.table("standings").select("player", "level").rows()) == expected
    assert list(ladder.rules().tiers.items()) == [("Silver", 1400), ("Gold", 1600)]


def test_tiers_change_by_date_and_that_is_news(ladder):
    before = ladder.position
    ladder.set_rules(tiers={"Silver": 1400, "Elite": 1600}, at="2024-04-01")
    assert (levels(ladder, at="2024-03-31")["a"], levels(ladder)["a"]) == ("Gold", "Elite")
    assert [(row.player, row.level) for row in ladder.changes(before).rows] == [("a", "Elite")]
    ladder.set_rules({"k": 10}, at="2024-04-02")
    assert levels(ladder)["a"] == "Elite"
    ladder.set_rules(tiers={}, at="2024-04-03")
    assert set(levels(ladder).values()) == {None}
    assert [row.tiers for row in ladder.rules().rows] == [TIERS, {"Silver": 1400, "Elite": 1600}, None, {}]


def test_an_append_says_who_moves_up_or_down(ladder):
    changes = ladder.append([win("b", "a"), win("b", "c")], changes=True).changes
    assert [(each.player, each.level_before, each.level, each.level_change) for each in changes] == [
        ("b", "Silver", "Gold", "up"),
        ("a", "Gold", "Silver", "down"),
        ("b", "Gold", "Gold", None),
        ("c", None, None, None),
    ]


def test_linears_levels_are_tiers_and_outlast_a_rerating(ledger):
    ledger.append(pool("linear"))
    winner, loser = ledger.append(win("a", "b"), changes=True).changes
    assert (winner.level, winner.level_change, loser.level, loser.level_change) == ("knight", None, "pawn", "down")
    ledger.set_rules({"knight_from": 1520}, at="2024-04-01")
    ledger.rerate(system="elo")
    assert (levels(ledger, at="2024-03-31"), levels(ledger)["a"]) == ({"a": "knight", "b": "pawn"}, "pawn")
    assert list(ledger.rules().tiers.items())[:2] == [("pawn", None), ("knight", 1520)]


def test_two_tiers_cannot_begin_at_one_rating(ladder):
    with pytest.raises(Refused, match="'A' and 'B' both begin at 1500"):
        ladder.set_rules(tiers={"A": 1500, "B": 1500})
