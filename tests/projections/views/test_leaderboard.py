from datetime import UTC, datetime
from hashlib import sha256

import pytest

from ledger import Ledger, NotFound, Refused
from projections.views.standings import Standings
from tests.machine.tiny import make_segments_tiny
from tests.support import opening, pool, ratings, win

STARTS = {"eve": 1600, "dan": 1600, "zoe": 1700, "bob": 1600, "amy": 1500, "cat": 1400}
RANKING = [(1, "zoe"), (2, "bob"), (2, "dan"), (2, "eve"), (5, "amy"), (6, "cat")]


def ranking(ledger, **options):
    return [(row.rank, row.player) for row in ledger.leaderboard(**options).rows]


@pytest.mark.parametrize("size", [1, 2, 4, 9])
def test_ties_share_a_rank_in_order_of_id_across_pages(ledger, size):
    ledger.append([pool(), *(opening(*pair) for pair in STARTS.items())])
    assert [row for offset in range(0, 9, size) for row in ranking(ledger, limit=size, offset=offset)] == RANKING


def test_around_a_player(ledger):
    ledger.append([pool(), *(opening(*pair) for pair in STARTS.items())])
    assert ranking(ledger, around="eve", limit=3) == RANKING[2:5]
    assert ranking(ledger, around="zoe", limit=3) == RANKING[:3]


def test_the_unlisted_are_counted_and_take_no_rank(ledger):
    ledger.append([pool("glicko2"), opening("new", 2000, 111), opening("old", 1500, 110)])
    assert (ranking(ledger), ledger.leaderboard().unlisted) == ([(1, "old")], 1)
    assert ranking(ledger, all=True) == [(None, "new"), (1, "old")]


@pytest.mark.parametrize("reason", ["cheating", "abuse", "underage"])
def test_a_banned_leader_holds_no_rank(ledger, reason):
    ledger.append([pool(), opening("leader", 2000), opening("next", 1900)])
    ledger.ban("leader", reason=reason)
    assert ranking(ledger) == ranking(ledger, all=True) == [(1, "next")]
    assert (ledger.player("leader").status, ledger.player("next").rows[0].rank) == ("closed", 1)


def test_each_category_has_its_own_ranks_and_limit(ledger):
    ledger.append([pool("csr"), *(opening(*pair, category=c) for pair in STARTS.items() for c in ("rapid", "blitz"))])
    assert [(row.category, row.rank) for row in ledger.leaderboard(limit=1).rows] == [("blitz", 1), ("rapid", 1)]
    assert ranking(ledger, category="rapid") == RANKING
    with pytest.raises(NotFound, match="did you mean 'blitz'"):
        ledger.leaderboard(category="bliz")


def test_the_two_kinds_of_time(ledger):
    ledger.append([pool(), win("a", "b", "2013-05-01T18:00"), win("c", "d", "2013-05-02T18:00")])
    position, moment = ledger.position, datetime.now(UTC)
    ledger.append(win("e", "f", "2013-04-01"))
    ledger.ban("a", reason="cheating")

    assert ledger.leaderboard().as_of.isoformat() == "2013-05-02T23:59:59.999999+00:00"
    assert ratings(ledger, at="2013-05-01") == {"e": 1516, "f": 1484}
    assert set(ratings(ledger, at="2013-05-02T17:59")) == set("ef")
    assert set(ratings(ledger, at="2013-05-02T18:00")) == set("cdef")
    assert set(ratings(ledger, position=position)) == set(ratings(ledger, known_at=moment)) == set("abcd")
    assert ratings(ledger, position=position, at="2013-05-01") == {"a": 1516, "b": 1484}
    assert ledger.leaderboard(known_at=moment).position == position
    with pytest.raises(NotFound, match="nothing had been recorded"):
        ledger.leaderboard(known_at="2013-05-02")
    with pytest.raises(NotFound, match="no player 'e' at that point"):
        ledger.player("e", position=position)
    with pytest.raises(Refused, match="the end of the log"):
        ledger.leaderboard(position=10**30)


def test_the_pool_may_be_left_out_only_if_there_is_one(ledger):
    ledger.append([pool(name="chess"), pool(name="go")])
    with pytest.raises(NotFound, match="say which pool: chess, go"):
        ledger.leaderboard()
    assert ledger.leaderboard("go").as_of is None


def test_a_read_creates_nothing(tmp_path):
    with Ledger() as ledger, pytest.raises(NotFound, match="there is no ledger"):
        ledger.leaderboard()
    assert list(tmp_path.iterdir()) == []


def test_a_pools_count_and_span_leave_out_what_is_struck_in_any_segment(ledger, monkeypatch):
    make_segments_tiny(monkeypatch)
    games = [win("a", "b", f"2024-03-{day:02}", id=f"g{day}") for day in range(2, 15)]
    ledger.append([pool(), opening("a", 1600), *games])

    def count_and_days(**when):
        (info,) = ledger.pools(**when)
        return info.results, info.first_result.day, info.last_result.day

    assert count_and_days() == (13, 2, 14)
    ledger.void("g2", "g7", "g14")
    assert count_and_days() == (10, 3, 13)
    assert count_and_days(at="2024-03-07") == (4, 3, 6)


@pytest.fixture
def large(ledger, monkeypatch):
    """Forty players, with ratings from 1001 to 1040. No read may have all of their standings in memory."""
    make_segments_tiny(monkeypatch)
    ledger.append([pool("glicko2"), *(opening(f"p{number}", 1000 + number, 50) for number in range(1, 41))])
    monkeypatch.setattr(Standings, "rows", property(lambda _: pytest.fail("it copied every standing")))
    return ledger


def test_a_large_pool_is_ranked_a_part_at_a_time(large):
    large.append(opening("p3", 1039, 50, reset=True))
    assert ranking(large, limit=3, offset=1) == [(2, "p3"), (2, "p39"), (4, "p38")]
    assert ranking(large, around="p2", limit=3) == [(38, "p4"), (39, "p2"), (40, "p1")]
    assert large.player("p20").rows[0].rank == 22


def test_a_large_pools_empty_board_says_why(large):
    large.set_rules(params={"provisional_above": 40})
    assert (
        "40 of 40 have a deviation above ±40 (`provisional_above`; the lowest is ±50)" in large.leaderboard().why_empty
    )


def test_a_large_pool_is_sealed_a_part_at_a_time(large):
    lines = "".join(f"p\t{number}\t\t{1000 + number}\n" for number in range(1, 41))
    assert large.seal().digest == sha256(lines.encode()).hexdigest()
