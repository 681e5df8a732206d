import pytest

from ledger import LedgerError, Refused
from tests.support import pool, win


@pytest.fixture(autouse=True)
def _events(ledger):
    ledger.append(
        [pool(), pool(name="q"), *(win(f"p{n}", f"p{n + 1}", f"2024-03-{n + 1:02}", id=f"g{n}") for n in range(12))]
    )
    ledger.append(win("p0", "p5", id="g0", pool="q", clock={"base": 60}, rated=False))
    ledger.ban("p0", reason="abuse")


def ids(ledger, **filters):
    return [row["id"] for row in ledger.log(types=["game"], **filters).rows]


def test_filters(ledger):
    assert [(row["type"], row.get("pool")) for row in ledger.log(player="p0").rows] == [
        ("player", None),
        ("game", "p"),
        ("game", "q"),
        ("ban", None),
    ]
    assert ids(ledger, pool="p", since="2024-03-03", until="2024-03-04") == ["g2", "g3"]
    assert ids(ledger, id="g0") == ["g0", "g0"]
    assert ids(ledger, pool="p", limit=2) == ["g0", "g1"]
    assert ids(ledger, pool="p", limit=2, latest=True) == ["g10", "g11"]
    assert ids(ledger, after=10**30) == []
    with pytest.raises(Refused, match="did you mean 'game'"):
        ledger.log(types=["games"])


def test_an_event_reads_as_it_was_sent(ledger):
    (row,) = ledger.log(pool="q", id="g0").rows
    assert row["players"] == [{"id": "p0", "score": 1}, {"id": "p5", "score": 0}]
    assert (row["clock"], row["rated"], row["at"].isoformat()) == (
        {"base": 60, "increment": 0},
        False,
        "2024-03-01T00:00:00+00:00",
    )


def test_results_move_the_day_with_no_tick_and_a_verdict_never_does(ledger):
    assert (ledger.log(types=["tick"]).rows, ledger.leaderboard("p").as_of.day) == ([], 12)
    with pytest.raises(Refused, match="has not begun"):
        ledger.tick("8000-01-01")


def test_a_day_is_sealed_once(ledger):
    for _ in range(2):
        ledger.tick(seal=True)
    assert [row["type"] for row in ledger.log(limit=3, latest=True).rows] == ["ban", "tick", "seal"]


def test_the_time_zone_is_for_good(ledger):
    with pytest.raises(LedgerError, match="UTC, cannot change"):
        ledger.init("Europe/Warsaw")
    with pytest.raises(Refused, match="did you mean 'Europe/Warsaw'"):
        ledger.init("Europe/Warsow")


def test_the_first_moment_of_1970_and_a_huge_limit_are_like_any_others(ledger):
    assert ids(ledger, at="1970-01-01T00:00:00Z") == []
    assert len(ids(ledger, limit=10**30)) == 13


def test_a_refused_pool_or_change_of_rules_names_no_line(ledger):
    with pytest.raises(Refused, match=r"^params\.k: must be"):
        ledger.create_pool("new", "elo", {"k": -1})
    with pytest.raises(Refused, match=r"^params\.k: must be"):
        ledger.set_rules({"k": -1}, pool="p")
