import pytest

from ledger import Ledger, NotFound, Refused
from scripts.simulate import simulate
from tests.support import opening, pool, ratings, win

GAMES = list(simulate(300, 8, days=20).events("p"))


def imagined(report):
    rows = report.drop_nulls("what_if_rating").select("player", "category", "what_if_rating").rows()
    return {(player, category) if category else player: rating for player, category, rating in rows}


def really(*events, **when):
    with Ledger("other.db") as other:
        other.append(events)
        return ratings(other, **when)


def test_diff_has_risers_fallers_newcomers_and_those_who_were_passed(ledger):
    start = {"ana": 1500, "bo": 1500, "idle": 1490, "top": 2000}
    ledger.append([pool(), *(opening(name, rating, at="2024-01-01") for name, rating in start.items())])
    ledger.append(
        [win("ana", "bo", "2024-02-01"), opening("new", 1000, at="2024-02-01"), win("bo", "top", "2024-03-01")]
    )
    assert ledger.diff("2024-01-01", at="2024-02-01").drop("category").rows() == [
        ("ana", 1500, 1516, 16, 2, 2, 0, 1),
        ("idle", 1490, 1490, 0, 4, 3, 1, 0),
        ("bo", 1500, 1484, -16, 2, 4, -2, 1),
        ("new", None, 1000, None, None, 5, None, 0),
    ]
    with pytest.raises(Refused, match="after the other board"):
        ledger.diff("2024-03-01", at="2024-02-01")


def test_diff_takes_both_kinds_of_time(ledger):
    seen = ledger.append([pool(), win("cheat", "bo")]).position
    ledger.ban("cheat", reason="cheating")
    assert ledger.diff("2024-01-01").is_empty()
    assert ledger.diff("2024-01-01", position=seen)["player"].to_list() == ["bo", "cheat"]


def test_what_if_stands_beside_the_real_board_and_stores_nothing(ledger):
    position = ledger.append([pool(), win("ana", "bo")]).position
    assert ledger.what_if(params={"k": 10}).drop("category").rows() == [
        ("ana", 1, 1516, 1, 1505, -11, 0),
        ("bo", 2, 1484, 2, 1495, 11, 0),
    ]
    assert (ledger.position, ratings(ledger)) == (position, {"ana": 1516, "bo": 1484})


@pytest.mark.parametrize("system", ["csr", "decay-elo", "nsa"])
def test_another_system_gives_what_a_pool_of_it_would(ledger, system):
    ledger.append([pool(), *GAMES])
    found = ledger.what_if(system=system, at="2024-01-15")
    assert imagined(found) == really(pool(system), *GAMES, at="2024-01-15")


def test_without_a_player_is_a_ledger_that_never_had_them(ledger):
    ledger.append([pool("csr"), *GAMES])
    before, rest = ratings(ledger), [g for g in GAMES if "sim-3" not in [seat["id"] for seat in g["players"]]]
    found = ledger.what_if(without="sim-3", params={"advantage": 0})
    assert imagined(found) == really(pool("csr", advantage=0), *rest)
    assert found.filter(player="sim-3")["what_if_rating"].is_null().all()
    assert ratings(ledger) == before
    assert not ledger.verdicts().rows


def test_a_given_parameter_holds_throughout_and_other_rule_changes_stay(ledger):
    ledger.append([pool(), win("a", "b", "2024-01-01")])
    ledger.append({"type": "rules", "pool": "p", "at": "2024-02-01", "params": {"k": 64, "advantage": 400}})
    ledger.append(win("c", "d", "2024-03-01"))
    found = imagined(ledger.what_if(params={"k": 22}))
    assert (found["a"], found["c"]) == pytest.approx((1511, 1502))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "say what would be different"),
        ({"params": {"kk": 1}}, "did you mean 'k'"),
        ({"params": {"k": float("nan")}}, "must be a number"),
        ({"system": "tsr"}, "rates tallies and tournaments"),
        ({"without": "nobody"}, "no player"),
        ({"system": "csr", "category": "blits"}, "did you mean 'blitz'"),
    ],
)
def test_a_wrong_what_if_says_why(ledger, options, cause):
    ledger.append([pool(), win("a", "b")])
    with pytest.raises((Refused, NotFound), match=cause):
        ledger.what_if(**options)
