"""Taking back is refused when a later opening, game or re-rating was admitted only because of what would go."""

import pytest

from ledger import Refused
from tests.support import opening, pool, ratings, win


def rerate(ledger, system, **params):
    return ledger.append({"type": "rerate", "pool": "p", "system": system, "params": params}).position


def test_a_result_does_not_come_back_under_an_opening_that_would_wipe_it_out(ledger):
    ledger.append([pool(), win("ana", "mal")])
    ban = ledger.ban("mal", reason="cheating").position
    opened = ledger.append(opening("ana", 1700, at="2024-03-05", id="o")).position
    with pytest.raises(Refused, match=f"position {opened}, an opening that would wipe out a rated result"):
        ledger.undo(ban)
    ledger.void("o")
    ledger.undo(ban)
    assert ratings(ledger) == {"ana": 1516, "mal": 1484}


@pytest.mark.parametrize("terms", [{"at": "2024-03-05", "reset": True}, {"at": "2024-02-01"}])
def test_an_opening_that_would_have_been_admitted_is_not_in_the_way(ledger, terms):
    ledger.append([pool(), win("ana", "mal")])
    ban = ledger.ban("mal", reason="cheating").position
    ledger.append(opening("ana", 1500, **terms))
    ledger.undo(ban)
    assert ratings(ledger)["mal"] == 1484


def test_openings_do_not_come_back_on_another_scale(ledger):
    batch = ledger.append([pool(), opening("ana", 1700)]).position
    ledger.void(batch=batch)
    rerated = rerate(ledger, "elo", start=1000)
    with pytest.raises(Refused, match=f"position {rerated}, a re-rating in which openings or adjustments would lose"):
        ledger.unvoid(batch=batch)
    ledger.undo(rerated)
    ledger.unvoid(batch=batch)
    assert ratings(ledger) == {"ana": 1700}


@pytest.mark.parametrize(("system", "rating"), [("csr", 1700), ("linear", 1700.5)])
def test_a_pool_does_not_go_back_to_a_system_that_would_refuse_its_opening(ledger, system, rating):
    ledger.append(pool(system))
    rerated = rerate(ledger, "elo")
    opened = ledger.append(opening("ana", rating)).position
    with pytest.raises(Refused, match=f"position {opened}, an opening that {system} does not take"):
        ledger.undo(rerated)


def test_a_team_game_needs_the_rerating_that_let_it_in_whatever_came_after(ledger):
    ledger.append(pool("nsa"))
    rerated = rerate(ledger, "elo")
    seats = [{"id": "a", "team": "x", "score": 1}, {"id": "b", "team": "x", "score": 1}, {"id": "c", "score": 0}]
    played = ledger.append(win("a", "c", players=seats)).position
    rerate(ledger, "bayes")
    with pytest.raises(Refused, match=f"position {played}, a game with teams, which nsa cannot rate"):
        ledger.undo(rerated)
