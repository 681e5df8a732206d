"""A key that is limited to some pools changes nothing outside them."""

import pytest

from ledger import Ledger, Refused
from ledger.writer import Batch
from tests.support import match, opening, pool, ratings, win


def limited(ledger, *events, pools=("lobby",)):
    (outcome,) = ledger.writer.append_each([Batch(events, "lobby-server", pools=pools)])
    if isinstance(outcome, Refused):
        raise outcome
    return outcome


def seated(name, in_pool, **marks):
    return match({}, pool=in_pool, players=[{"id": name, "score": 1, **marks}, {"id": f"{in_pool}-host", "score": 0}])


@pytest.fixture(autouse=True)
def _pools(ledger):
    ledger.append([pool(), pool("linear", "lobby"), pool("elo", "casual")])


def test_its_guest_is_a_guest_in_its_own_pools_alone(ledger):
    limited(ledger, seated("magnus", "lobby", guest=True), seated("magnus", "casual"), pools=("casual", "lobby"))
    assert ledger.player("magnus").status == "guest"
    assert ledger.append(seated("magnus", "p", guest=False)).unrated == []
    with Ledger(use_cache=False) as fresh:
        assert ratings(fresh) == {"magnus": 1516, "p-host": 1484}
        assert (ratings(fresh, "lobby"), ratings(fresh, "casual")) == ({"lobby-host": 1500}, {})
        assert [(row.pool, row.rating) for row in fresh.player("magnus").rows] == [("p", 1516), ("lobby", 1580)]
        assert fresh.audit().ok


def test_its_registered_player_may_still_be_another_pools_guest(ledger):
    limited(ledger, seated("visitor", "lobby"))
    assert len(ledger.append(seated("visitor", "p", guest=True)).unrated) == 1
    assert ratings(ledger, "lobby") == {"visitor": 1521, "lobby-host": 1479}
    with pytest.raises(Refused, match="'visitor' is a guest"):
        ledger.append(seated("visitor", "p", guest=False))
    with pytest.raises(Refused, match="'visitor' is not a guest"):
        limited(ledger, seated("visitor", "lobby", guest=True))


def test_it_cannot_make_a_guest_of_a_registered_player(ledger):
    ledger.append(win("magnus", "b"))
    with pytest.raises(Refused, match="'magnus' is not a guest"):
        limited(ledger, seated("magnus", "lobby", guest=True))


def test_it_takes_no_id_that_an_admin_may_need(ledger):
    leaving = {"type": "guest_left", "id": "case-1", "player": "g"}
    assert limited(ledger, seated("g", "lobby", guest=True), leaving).appended == 2
    assert ledger.append({"type": "ban", "id": "case-1", "player": "lobby-host", "reason": "abuse"}).appended == 1
    assert limited(ledger, leaving).duplicates == 1
    assert ledger.player("g").rows[0].rating == 1500


def test_its_void_tells_of_no_move_in_another_pool(ledger):
    """The void of the latest game moves the day back, and so gives back a day's decay in the pool d."""
    ledger.append([pool("decay-elo", "d"), opening("hidden", 500, pool="d"), win("x", "y", "2024-03-02", id="g")])
    void = Batch([{"type": "void", "pool": "p", "target": "g"}], "server", changes=True, pools=["p"])
    (receipt,) = ledger.writer.append_each([void])
    assert ratings(ledger, "d") == {"hidden": 500}
    assert ({row.player for row in receipt.correction.rows}, receipt.correction.moved) == ({"x", "y"}, 2)
