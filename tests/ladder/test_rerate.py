"""Adopting a what-if."""

import pytest

from ledger import Refused
from tests.support import match, opening, pool, ratings, standing, win


@pytest.fixture
def club(ledger):
    games = [win("a", "b", category="blitz"), win("b", "c", "2024-03-02", category="rapid")]
    ledger.append([pool(min_games=1), *games, win("a", "c", "2024-03-03", category="blitz")])
    return ledger


@pytest.mark.parametrize(
    "change", [{"params": {"k": 20}}, {"system": "bayes", "params": {"luck": 150}}, {"system": "csr"}]
)
def test_the_ratings_are_those_of_the_what_if_in_every_bit(club, change):
    club.set_rules({"k": 40, "advantage": 30}, at="2024-03-04")
    club.start_season("spring", at="2024-03-05", keep=0.7)
    club.append(win("c", "a", "2024-03-06", category="blitz"))
    imagined = club.what_if(**change).select("player", "category", "what_if_rank", "what_if_rating").rows()
    club.rerate(**change)
    adopted = [(row.player, row.category, row.rank, row.rating) for row in club.leaderboard(all=True).rows]
    assert sorted(adopted, key=str) == sorted(imagined, key=str)
    assert club.audit().ok


def test_it_is_previewed_explained_shown_and_undone_and_leaves_the_past_alone(ledger):
    ledger.append([pool(), win("a", "b")])
    ledger.seal()
    end = ledger.position
    preview = ledger.rerate(params={"k": 20}, dry_run=True)
    assert [(row.player, row.before, row.after) for row in preview.rows] == [("a", 1516, 1510), ("b", 1484, 1490)]
    done = ledger.rerate(params={"k": 20}, note="calmer")
    assert (done.position, done.rows, ratings(ledger, position=end)) == (end + 1, preview.rows, {"a": 1516, "b": 1484})
    line = ledger.explain("a").rows[-1]
    assert (line.kind, line.change, line.cause) == ("correction", -6, "the pool was rated anew")
    (shown,) = ledger.rules().reratings
    assert (shown.position, shown.system, shown.params, shown.note) == (done.position, "elo", {"k": 20}, "calmer")
    assert ledger.audit().ok
    again = ledger.rerate(params={"k": 20})
    assert (again.duplicate, again.position, ledger.position) == (True, done.position, done.position)
    ledger.undo(done.position)
    assert (ratings(ledger), ledger.rules().reratings) == ({"a": 1516, "b": 1484}, [])


def test_tiers_and_listing_rules_stay(club):
    club.set_rules({"min_games": 3}, tiers={"All": 0})
    club.rerate(system="bayes")
    assert (club.rules().tiers, standing(club, "a").unlisted) == ({"All": 0}, "1 more game")


def test_a_copy_that_follows_the_feed_survives_a_change_of_categories(club):
    copy, reached = {}, 0
    for system in ("elo", "csr", "elo"):
        club.rerate(system=system)
        total = club.changes(reached).total
        for row in (row for offset in range(0, total, 2) for row in club.changes(reached, limit=2, offset=offset).rows):
            key = (row.player, row.category) if row.category else row.player
            if row.removed:
                del copy[key]
            else:
                copy[key] = row.rating
        reached = club.position
        assert copy == ratings(club)


TEAMS = {
    "type": "game",
    "id": "teams",
    "pool": "p",
    "players": [
        {"id": name, "team": team, "score": len(team)} for name, team in zip("abc", ("x", "x", "yy"), strict=True)
    ],
}


@pytest.mark.parametrize(
    ("events", "change", "cause"),
    [
        ([pool()], {}, "say what is to be different"),
        ([pool()], {"params": {"kk": 1}}, "no such parameter"),
        ([pool()], {"system": "glicko"}, "glicko2"),
        ([pool("tsr")], {"params": {"tau": 0.3}}, "never recomputed"),
        ([pool(), win("a", "b")], {"system": "tsr"}, "tsr rates"),
        ([pool(), TEAMS], {"system": "nsa"}, "team"),
        ([pool(), match({"a": 3, "b": 2, "c": 1})], {"system": "linear"}, "linear.*2"),
        ([pool(), opening("a", 1600)], {"params": {"start": 1000}}, "openings.*`start` would change"),
        ([pool(), opening("a", 1600)], {"system": "csr"}, "openings.*the categories"),
        ([pool(), opening("a", 1600)], {"system": "weng-lin"}, "openings.*the scale"),
    ],
)
def test_what_cannot_be_rated_anew_is_refused_with_the_reason(ledger, events, change, cause):
    end = ledger.append(events).position
    with pytest.raises(Refused, match=cause):
        ledger.rerate(**change)
    assert ledger.position == end
