from itertools import combinations, pairwise

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from scripts.measure_suspects import KINDS, measure, tally
from scripts.simulate import simulate_matched
from tests.support import draw, loss, opening, pool, teams, win

BLITZ = {"category": "blitz"}
FIELD = [f"p{number}" for number in range(60)]


def club(system, **others):
    everyone = dict.fromkeys(FIELD, 1500) | others
    extra = BLITZ if system == "csr" else {}
    return [pool(system), *(opening(name, rating, 50, **extra) for name, rating in everyone.items())]


def signals(ledger, **options):
    return ledger.suspects(**options).select("player", "signal").rows()


@pytest.mark.parametrize("system", ["csr", "linear"])
def test_a_sudden_winning_stretch_stands_out_and_is_dated(ledger, system):
    ledger.append(club(system, cheat=1500))
    ledger.append(draw("cheat", name, "2024-03-01", **BLITZ) for name in FIELD[:20])
    ledger.append(win("cheat", name, "2024-03-02", **BLITZ) for name in FIELD[20:45])
    ledger.append(loss("cheat", name, "2024-03-03", **BLITZ) for name in FIELD[45:48])
    (row,) = ledger.suspects().to_dicts()
    assert (row["player"], row["signal"], row["games"], row["score"]) == ("cheat", "above_expectation", 25, 25)
    assert row["first"].day == row["last"].day == 2
    assert row["evidence"].startswith("Scored 25 of 25")
    assert not signals(ledger, at="2024-03-01")
    assert not signals(ledger, threshold=row["surprise"] + 0.1)


def test_a_newcomer_who_never_loses_stands_out_and_a_known_master_does_not(ledger):
    ledger.append([*club("elo", master=2300), *(win(one, name) for one in ("new", "master") for name in FIELD[:30])])
    assert signals(ledger) == [("new", "near_perfect"), ("new", "new_account")]


def test_points_from_one_opponent_name_the_opponent(ledger):
    ledger.append([pool(), *(win("booster", "feeder") for _ in range(12)), *(draw("booster", n) for n in FIELD[:5])])
    (row,) = ledger.suspects().to_dicts()
    assert (row["player"], row["signal"], row["opponent"], row["games"]) == ("booster", "fed", "feeder", 12)
    assert row["change"] == pytest.approx(ledger.versus("booster", "feeder")["change"][0])


def test_a_losing_run_says_when_it_reaches_the_floor(ledger):
    ledger.append([*club("csr", sandbagger=1900), *(loss("sandbagger", name, **BLITZ) for name in FIELD)])
    (row,) = ledger.suspects().to_dicts()
    assert (row["signal"], row["games"], row["change"], row["at_floor"]) == ("losing_run", 60, -400, True)
    assert row["evidence"].endswith("-400 points, down to the floor.")


def test_it_bans_nobody_and_leaves_out_only_those_banned_for_cheating(ledger):
    position = ledger.append([pool(), *(win("booster", "feeder") for _ in range(12))]).position
    assert signals(ledger) == [("booster", "fed")]
    assert ledger.position == position
    ledger.ban("booster", reason="abuse")
    assert ledger.suspects().select("player", "closed", "new").rows() == [("booster", True, False)]
    ledger.append(win("booster", "feeder"))
    assert ledger.suspects()["new"].to_list() == [True]
    ledger.ban("booster", reason="cheating", refund=True)
    assert not signals(ledger)
    assert signals(ledger, position=position)


@pytest.mark.parametrize("system", ["elo", "csr", "tsr"])
def test_an_empty_pool_has_none(ledger, system):
    ledger.append(pool(system))
    assert not signals(ledger)


def test_tournaments_count_too_and_one_may_be_empty(ledger):
    votes = [{"id": name, "votes": 20, "agreement": share} for name, share in (("seer", 99), ("a", 50), ("b", 50))]
    held = {"type": "tournament", "pool": "p", "format": "5min", "at": "2024-03-01"}
    ledger.append([pool("tsr"), *(opening(seat["id"], 1500, 50) for seat in votes)])
    ledger.append([*(held | {"id": n, "players": votes} for n in range(20)), held | {"id": "empty"}])
    assert ("seer", "near_perfect") in signals(ledger)


def test_the_later_feeders_of_a_boosted_account_are_named_beside_it(ledger):
    thrown = [
        win("booster", name) for name, count in (("first", 40), ("second", 21), ("third", 12)) for _ in range(count)
    ]
    ledger.append([*club("elo", booster=1500), *thrown, *(draw("booster", "p0") for _ in range(8))])
    row = ledger.suspects().filter(player="booster", signal="fed", opponent="first").row(0, named=True)
    assert row["feeders"] == ["first", "second", "third"]
    assert row["evidence"].endswith("Possible feeders: second (0-21), third (0-12).")


def test_a_player_who_beats_everyone_has_no_possible_feeders(ledger):
    ledger.append([*club("elo"), *(win("cheat", name) for name in [*FIELD[:30], *["p0"] * 6])])
    assert ledger.suspects().filter(player="cheat", signal="near_perfect")["feeders"].to_list() == [[]]


def test_in_team_games_a_feeder_is_on_the_other_side_and_a_teammate_is_none(ledger):
    ledger.append([pool(), *(teams("bt", f"f{filler}") for filler in "ghijklmnopqr")])
    fed = ledger.suspects().filter(signal="fed")
    assert sorted(fed.select("player", "opponent", "games", "feeders").rows()) == [
        ("b", "f", 12, ["f"]),
        ("t", "f", 12, ["f"]),
    ]


@pytest.mark.parametrize(
    ("team_size", "games", "kinds"),
    [(1, 15_000, KINDS), (5, 6_000, ["newcomer", "fed_by_one", "fed_by_ten"])],  # other kinds hide in so few teams
)
def test_most_of_the_planted_are_found_and_few_others(team_size, games, kinds):
    counts, _ = measure(simulate_matched(games, 300, team_size=team_size, seed=7), "elo")
    for kind in kinds:
        assert counts[kind, "flagged"] >= counts[kind, "all"] / 2, kind
    assert counts["honest", "flagged"] <= 3


def test_a_case_counts_as_found_only_by_its_own_signal_with_the_accomplices_named():
    season = simulate_matched(2_000, 250)
    heads = [
        [season.names[each] for each in (player, *others)] for kind, player, others in season.cases if kind == "ring"
    ]
    involved = {season.names[each] for _, player, others in season.cases for each in (player, *others)}
    rows = [
        {"player": heads[0][0], "signal": "ring", "feeders": heads[0][2:]},
        {"player": heads[1][0], "signal": "ring", "feeders": heads[1][3:]},
        {"player": heads[2][0], "signal": "fed", "feeders": heads[2][1:]},
        {"player": heads[3][1], "signal": "losing_run", "feeders": []},
        {"player": min(set(season.names) - involved), "signal": "fed", "feeders": []},
    ]
    counts = tally(season, rows)
    assert (counts["ring", "flagged"], counts["ring", "all"], counts["honest", "flagged"]) == (1, 4, 1)


def honest_games(pairs, strength, seed=1):
    luck = np.random.default_rng(seed)
    for one, other in pairs:
        chance = 1 / (1 + 10 ** ((strength.get(other, 0) - strength.get(one, 0)) / 400))
        yield (win if luck.random() < chance else loss)(one, other)


@pytest.fixture
def crowd(ledger):
    """200 equals, who have each played about 30 games against strangers."""
    picks = np.random.default_rng(1).integers(0, 200, (3_000, 2))
    ledger.append([pool(), *honest_games([(f"p{one}", f"p{other}") for one, other in picks if one != other], {})])
    return ledger


def test_a_ring_is_named_whole_with_the_games_that_were_thrown(crowd):
    members = ["p1", "p2", "p3", "p4"]
    thrown = [win("p0", member) for member in members * 5]
    crowd.append([*thrown, *honest_games(list(combinations(members, 2)) * 5, {})])
    (row,) = crowd.suspects().filter(signal="ring").to_dicts()
    assert (row["player"], row["ring"][0], sorted(row["ring"][1:])) == ("p0", "p0", members)
    assert {game["id"] for game in thrown} <= set(row["events"])
    assert "They also met each other" in row["evidence"]


def test_a_ring_is_named_whole_although_its_members_play_mostly_each_other(crowd):
    members = ["m1", "m2", "m3", "m4"]
    strangers = [(member, f"p{10 * place + each}") for place, member in enumerate(members) for each in range(1, 11)]
    crowd.append(honest_games([*strangers, *list(combinations(members, 2)) * 5], {}))
    crowd.append(win("p0", member) for member in members * 5)
    (ring,) = crowd.suspects().filter(signal="ring")["ring"].to_list()
    assert sorted(ring) == [*members, "p0"]


def test_only_the_latest_results_of_a_large_pool_are_looked_at_and_its_old_players_are_not_new(ledger, monkeypatch):
    monkeypatch.setattr("ledger.queries.fair_play.signals.finding.LATEST_SEATS", 2 * 60)
    ledger.append(
        [pool(), *(win("booster", "feeder", "2024-03-01") for _ in range(12)), draw("old", "p0", "2024-03-01")]
    )
    ledger.append(draw(one, other, "2024-03-01") for one, other in pairwise(FIELD))
    ledger.append(win(one, name, "2024-03-02") for one in ("new", "old") for name in FIELD[:30])
    found = ledger.suspects()
    assert found.about["since"].day == ledger.cases().pools[0].since.day == 2
    assert found.filter(signal="new_account")["player"].to_list() == ["new"]
    assert "booster" not in found["player"]


def test_friends_who_meet_as_often_and_play_honestly_are_no_ring(crowd):
    crowd.append(honest_games(list(combinations(["p0", "p1", "p2", "p3", "p4"], 2)) * 8, {}))
    assert "ring" not in crowd.suspects()["signal"]


def test_where_many_have_a_circle_of_friends_under_one_in_a_hundred_seems_to_head_a_ring(ledger):
    strength = {f"p{number}": 150 * (number % 5) for number in range(300)}
    names = list(strength)
    strangers = [(names[one], names[other]) for one, other in np.random.default_rng(1).integers(0, 300, (3_000, 2))]
    friends = [pair for first in range(0, 200, 5) for pair in combinations(names[first : first + 5], 2)]
    ledger.append([pool(), *honest_games([pair for pair in strangers + friends * 6 if pair[0] != pair[1]], strength)])
    assert len(ledger.suspects().filter(signal="ring")) < len(names) / 100


def test_accounts_that_play_nobody_else_are_named(crowd):
    throwaways = [f"t{number}" for number in range(10)]
    crowd.append(win("p0", name) for name in throwaways * 2)
    (row,) = crowd.suspects().filter(signal="throwaways").to_dicts()
    assert (row["player"], row["games"], row["score"], row["feeders"]) == ("p0", 20, 20, throwaways)


def test_a_trainer_whose_pupils_play_nobody_else_and_sometimes_win_is_not_fed(crowd):
    crowd.append(honest_games([("trainer", f"pupil{number}") for number in range(100)] * 2, {"trainer": 100}))
    assert "trainer" not in crowd.suspects()["player"]


def test_in_a_club_where_everyone_meets_everyone_nobody_is_a_ring(ledger):
    strength = {f"p{number}": 50 * number for number in range(12)}
    ledger.append([pool(), *honest_games(list(combinations(strength, 2)) * 30, strength)])
    assert not signals(ledger)


def test_taking_a_little_at_a_time_changes_nothing(crowd, monkeypatch):
    whole = crowd.suspects(threshold=0)
    monkeypatch.setattr("ledger.queries.fair_play.signals.meetings._CELLS_AT_A_TIME", 50_000)
    monkeypatch.setattr("ledger.queries.fair_play.signals.feeding._HEADS_AT_A_TIME", 7)
    monkeypatch.setattr("ledger.queries.fair_play.signals.stretches._SEATS_AT_A_TIME", 2_000)
    monkeypatch.setattr("ledger.queries.fair_play.signals.seats._RESULTS_AT_A_TIME", 700)
    assert len(whole) > 2
    assert_frame_equal(crowd.suspects(threshold=0, position=crowd.position, at="2024-03-02"), whole)
