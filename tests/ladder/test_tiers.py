"""Named bands of rating."""

import pytest

from ledger import Refused
from tests.support import opening, pool, standing, win

TIERS = {"Gold": 1600, "Silver": 1400}


def levels(ledger, **when):
    return {row.player: row.level for row in ledger.leaderboard(all=True, **when).rows}


def assert_levels(ledger, **expected):
    """On the board, the cards, the feed and the rebuilt table."""
    assert levels(ledger).items() >= expected.items()
    assert {name: standing(ledger, name).level for name in expected} == expected
    assert {row.player: row.level for row in ledger.changes(0).rows}.items() >= expected.items()
    assert dict(ledger.table("standings").select("player", "level").rows()).items() >= expected.items()


@pytest.fixture
def ladder(ledger):
    ledger.create_pool("p", "elo", tiers=TIERS)
    ledger.append([opening("a", 1600), opening("b", 1599), opening("c", 1399)])
    return ledger


def test_a_boundary_belongs_to_the_higher_tier_everywhere(ladder):
    assert_levels(ladder, a="Gold", b="Silver", c=None)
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


def test_a_tier_goes_by_the_rating_as_it_is_shown(ladder):
    ladder.append([opening("d", 1599.5), opening("e", 1599.49)])
    assert_levels(ladder, d="Gold", e="Silver")


def moves(ledger, *events):
    changes = ledger.append(list(events), changes=True).changes
    return [(each.level_before, each.level, each.level_change) for each in changes if each.player == "a"]


def test_a_tier_takes_the_seasons_placement_games(ladder):
    ladder.start_season("spring", at="2024-04-01", placements=2)
    assert moves(ladder, win("a", "b", "2024-04-02")) == [(None, None, None)]
    assert_levels(ladder, a=None, b=None)
    assert ladder.player("a").seasons[0].level == "Gold"
    # From 1616 against 1583, a loss costs 17.5.
    assert moves(ladder, win("b", "a", "2024-04-02")) == [(None, "Silver", "up")]
    assert_levels(ladder, a="Silver", b="Gold")


def test_a_tier_takes_min_games(ledger):
    ledger.create_pool("p", "elo", {"min_games": 2}, tiers=TIERS)
    told = moves(ledger, win("a", "b"), win("a", "c"), win("a", "d"))
    assert told == [(None, None, None), (None, "Silver", "up"), ("Silver", "Silver", None)]
    assert_levels(ledger, a="Silver", b=None)


def test_a_provisional_rating_has_no_tier(ledger):
    ledger.create_pool("p", "glicko2", tiers=TIERS)
    ledger.append([opening("a", 1500, 111), opening("b", 1500, 60)])
    assert_levels(ledger, a=None, b="Silver")
    assert moves(ledger, win("a", "b")) == [(None, "Silver", "up")]
    ledger.start_season("spring", at="2024-04-01", deviation=200, placements=0)
    assert moves(ledger, win("a", "b", "2024-04-02")) == [(None, None, None)]


def test_two_tiers_cannot_begin_at_one_rating(ladder):
    with pytest.raises(Refused, match="'A' and 'B' both begin at 1500"):
        ladder.set_rules(tiers={"A": 1500, "B": 1500})
