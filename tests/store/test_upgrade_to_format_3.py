"""Pools that release 0.2.0 stored keep their ratings, boards and seals, although the default rules have changed."""

import io
import json

import pytest
from pytest import approx

from ledger import Conflict, Ledger
from tests.store.released import FIXTURES, load
from tests.support import draw, ratings

THEN = json.loads((FIXTURES / "format-2-draws.json").read_text())
BAYES_POOLS = ["draws", "empty", "to-bayes"]


def opened(db):
    return Ledger(load(db, "format-2-draws.sql", "format-2-postgres-tables.sql"))


@pytest.fixture
def ledger():
    with opened("old.db") as ledger:
        yield ledger


def boards(ledger):
    rows = {info.pool: ledger.leaderboard(info.pool, all=True).rows for info in ledger.pools()}
    return {pool: [[r.player, r.rating, r.deviation, r.games, r.rank] for r in own] for pool, own in rows.items()}


def check_boards(ledger):
    assert boards(ledger) == {pool: [approx(row, abs=1e-9) for row in rows] for pool, rows in THEN["boards"].items()}
    assert ledger.audit(THEN["head"]).problems == []


def upgrade(ledger):
    ledger.set_name("ana", "Ana")


def day(ledger):
    return ledger.leaderboard("draws").as_of.date().isoformat()


def test_boards_and_seals_hold_before_and_after_the_upgrade(db):
    with opened(db) as ledger:
        check_boards(ledger)
        assert ledger.audit().seals == THEN["seals"] == 2
        before = boards(ledger)
        upgrade(ledger)
        assert boards(ledger) == before
        ledger.seal()
        check_boards(ledger)
        added = ledger.log(after=THEN["end"]).rows
        assert [row["type"] for row in added] == ["ledger", "rules", "rules", "rules", "name", "seal"]
        assert [(row["pool"], row["params"]) for row in added[1:4]] == [(p, {"revision": 2}) for p in BAYES_POOLS]
        with Ledger("copy.db") as copy:
            copy.restore(io.BytesIO(b"".join(ledger.export())))
            check_boards(copy)


def test_retries_are_duplicates_before_and_after_the_upgrade(db):
    with opened(db) as ledger:
        for _ in range(2):
            receipt = ledger.append(THEN["sent"])
            assert (receipt.appended, receipt.duplicates) == (0, len(THEN["sent"]))
            assert ledger.create_pool("empty", "bayes", {"revision": 1, "retire_days": 0}).duplicates == 1
            with pytest.raises(Conflict):
                ledger.create_pool("glicko2", "glicko2", {"provisional_above": 350, "period_days": 30})
            upgrade(ledger)


def test_stored_pools_and_reratings_read_as_they_were_rated(ledger):
    params = {pool: ledger.rules(pool).params for pool in THEN["boards"]}
    assert {own["retire_days"] for own in params.values()} == {0}
    assert [params[pool]["revision"] for pool in BAYES_POOLS] == [1, 1, 1]
    assert [params[pool]["period_days"] for pool in ("glicko2", "to-glicko2")] == [1, 1]
    upgrade(ledger)
    assert [ledger.rules(pool).params["revision"] for pool in BAYES_POOLS] == [2, 2, 2]


@pytest.mark.parametrize(
    ("pool", "at", "deviation"),
    [
        ("draws", "2024-05-03", 200 * (1 - 200**2 / 400**2) ** 0.5),  # a measurement, in revision 1
        ("draws", "2024-05-04", 183.395),  # between equals, half a win and half a loss tell as much as a win
        ("empty", "1800-01-02", 183.395),
    ],
)
def test_revision_2_follows_the_latest_game_that_stands(ledger, pool, at, deviation):
    ledger.append(draw("new", "newer", at) | {"pool": pool})
    assert ledger.history("new").rows[0].deviation == approx(deviation, abs=5e-4)


def test_the_upgrade_moves_no_day_and_is_in_the_way_of_nothing(ledger):
    upgrade(ledger)
    assert day(ledger) == "2024-06-01"
    by_type = {row["type"]: row["position"] for row in reversed(ledger.log(limit=None).rows)}
    ledger.undo(by_type["void"])
    assert day(ledger) == "2024-09-01"
    ledger.undo(by_type["rerate"], by_type["tick"])
    assert "revision" not in ledger.rules("to-bayes").params
    ledger.void(ledger.history("di", pool="draws").rows[-1].event, pool="draws")
    ledger.void(batch=by_type["game"])
    assert ledger.leaderboard("draws").as_of is None


def test_a_rerating_mends_the_history(ledger):
    ledger.rerate("draws", params={"revision": 2})
    with Ledger("new.db") as new:
        new.append(event for event in THEN["sent"] if event["pool"] == "draws")
        new.tick("2024-06-01")
        assert ratings(ledger, "draws") == approx(ratings(new, "draws"))
    assert ratings(ledger, "draws") != approx({row[0]: row[1] for row in THEN["boards"]["draws"]})


def test_another_system_has_todays_defaults_and_the_pools_retire_days(ledger):
    ledger.rerate("weng-lin", system="glicko2")
    ledger.rerate("glicko2", system="bayes")
    glicko2, bayes = (ledger.rules(pool).params for pool in ("weng-lin", "glicko2"))
    assert (glicko2["period_days"], glicko2["retire_days"], bayes["revision"], bayes["retire_days"]) == (30, 0, 2, 0)
