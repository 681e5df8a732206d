"""Leavers, protection, and bans that refund."""

import sqlite3
from contextlib import closing

import pytest
from pytest import approx

from ledger import Refused
from projections.views.ratings import SPARED_FOR, Ratings
from tests.support import match, opening, pool, ratings, seen, teams, win

FOUR = [opening("a", 1700, 60), opening("b", 1500, 150), opening("c", 1450, 100), opening("d", 1550, 80)]
LEFT = {"left": True}
PARTY = {"party": "1"}
GENERAL = ["elo", "glicko2", "bayes", "weng-lin"]


def played(*sides, margin=None, **seats):
    """The sides in order of finish, and more fields for some seats, by name."""
    game = teams(*sides, margin=margin)
    return game | {"players": [seat | seats.get(seat["id"], {}) for seat in game["players"]]}


def figures(ledger, players="abcd"):
    rows = ledger.ratings_of(list(players)).rows
    return [value for row in rows for value in (row.rating, row.deviation) if value is not None]


def spared(ledger):
    """In the latest result, by name."""
    with ledger.snapshots.take() as snapshot:
        found = Ratings(snapshot, snapshot.state.pool("p"))
        postings = [posting for posting in found.postings(found.result_count - 1) if posting.spared_for]
        return {snapshot.name(int(each.player)): (SPARED_FOR[each.spared_for], each.spared) for each in postings}


@pytest.mark.parametrize(
    ("system", "game", "after"),
    [
        ("elo", played("cd", "ab", b=LEFT | {"share": 0.1}), "1700 1479.518 1473.684 1573.684"),
        (
            "bayes",
            played("cd", "ab", b=LEFT | {"share": 0.1}),
            "1700 58.860  1444.965 143.855  1476.795 98.406  1567.149 79.186",
        ),
        ("elo", played("cd", "ab", a=PARTY, b=LEFT | PARTY), "1679.518 1479.518 1470.482 1570.482"),
        ("elo", played("ab", "cd", b=LEFT), "1711.518 1479.518 1438.482 1538.482"),
        ("bayes", played("ab", "cd", b=LEFT), "1704.305 59.717  1444.965 143.855  1438.042 98.686  1542.347 79.329"),
        ("elo", played("ab", "cd", a=LEFT, b=LEFT), "1679.518 1479.518 1470.482 1570.482"),
    ],
)
def test_a_leaver_loses_in_full_and_a_stranger_beside_them_is_protected(ledger, system, game, after):
    ledger.append([pool(system), *FOUR, game])
    assert figures(ledger) == approx(list(map(float, after.split())), abs=5e-4)


@pytest.mark.parametrize("system", GENERAL)
def test_leaving_a_win_is_a_plain_loss_for_the_leaver_and_a_plain_win_for_the_rest(ledger, system):
    for name, game in [("p", played("ab", "cd", b=LEFT)), ("won", played("ab", "cd")), ("lost", played("cd", "ab"))]:
        ledger.append([pool(system, name), *(event | {"pool": name} for event in (*FOUR, game))])
    assert ratings(ledger) == approx(ratings(ledger, "won") | {"b": ratings(ledger, "lost")["b"]})


def test_protection_gives_back_a_part_and_says_how_much(ledger):
    ledger.append([pool(protection=0.25), *FOUR, played("cd", "ab", b=LEFT)])
    assert ratings(ledger)["a"] == approx(1700 - 0.75 * 20.482, abs=5e-4)
    assert spared(ledger) == {"a": ("leaver", approx(0.25 * 20.482, abs=5e-4))}
    ledger.append(played("cd", "ab"))
    assert spared(ledger) == {}


def test_a_protected_seat_keeps_its_rating_unless_it_left_and_still_rises(ledger):
    shield = {"protected": True}
    ledger.append([pool(protection=0), *FOUR, played("cd", "ab", a=shield | PARTY, b=shield | LEFT | PARTY, c=shield)])
    assert figures(ledger) == approx([1700, 1479.518, 1470.482, 1570.482], abs=5e-4)
    assert spared(ledger) == {"a": ("protected", approx(20.482, abs=5e-4))}
    assert ledger.player("a").rows[0].games == 1


def test_lone_leavers_are_put_last_together_for_the_others_and_alone_for_themselves(ledger):
    ledger.append([pool(k=30), played("a", "b", "c", "d", a=LEFT, b=LEFT)])
    assert ratings(ledger) == approx({"a": 1485, "b": 1485, "c": 1515, "d": 1505})


def test_a_leaver_takes_a_heavy_defeat_but_no_margin_of_a_win(ledger):
    routs = [played("b", "a", margin=1000, b=LEFT), played("ce", "df", margin=1000, d=LEFT)]
    ledger.append([pool("bayes", margin_points=200), *routs])
    after = ratings(ledger)
    assert (after["a"], after["b"]) == approx((1579.788, 1420.212), abs=5e-4)
    assert after["d"] == approx(1500 - 200**2 / 2 * 5 / (2 * 200**2) ** 0.5)


def test_a_thousand_seats_may_all_leave(ledger):
    ledger.append([pool(), match({}, players=[{"id": seat, "place": seat + 1} | LEFT for seat in range(1000)])])
    assert set(ratings(ledger).values()) == {1484}


@pytest.mark.parametrize(
    ("system", "game", "message"),
    [
        (
            "csr",
            match({}, players=[{"id": "a", "score": 1}, {"id": "b", "score": 0} | LEFT]),
            r"\[1\].left: csr has no",
        ),
        ("nsa", match({}, players=[{"id": n, "score": 1, "protected": True} for n in "ab"]), r"\[0\].protected: nsa"),
        ("linear", match({}, players=[{"id": n, "score": 1, "party": n} for n in "ab"]), r"\[0\].party: linear"),
        ("elo", played("ab", "cd", b=PARTY, c=PARTY), r"players\[2\].party: a party is on one side.*players\[1\]"),
        ("elo", match({}, players=[{"id": n, "score": 1} | PARTY for n in "ab"]), r"players\[1\].party: a party"),
    ],
)
def test_refusals_name_the_seat_and_the_cause(ledger, system, game, message):
    with pytest.raises(Refused, match=message):
        ledger.append([pool(system), game])


def test_a_pool_with_a_leaver_is_not_rerated_into_a_system_that_refuses_one(ledger):
    ledger.append([pool(), match({}, id="g", players=[{"id": "a", "score": 1}, {"id": "b", "score": 0} | LEFT])])
    with pytest.raises(Refused, match="nsa cannot rate games with leavers"):
        ledger.rerate(system="nsa")
    ledger.void("g")
    ledger.rerate(system="nsa")
    with pytest.raises(Refused, match="a game with leavers"):
        ledger.unvoid("g")


@pytest.mark.parametrize(("seat", "mate"), [({}, 1526.906), (PARTY, 1500)])
def test_a_refund_spares_opponents_and_withholds_a_party_mates_rise(ledger, seat, mate):
    ledger.append([pool("bayes"), *FOUR, played("ab", "cd", a=seat, b=seat)])
    before = seen(ledger)
    position = ledger.ban("a", reason="cheating", refund=True).position
    assert figures(ledger, "bcd") == approx([mate, 145.527, 1450, 98.686, 1550, 79.329], abs=5e-4)
    expected = {"c": ("refund", approx(11.958, abs=5e-4)), "d": ("refund", approx(7.653, abs=5e-4))}
    assert spared(ledger) == expected | ({"b": ("cheaters_party", approx(-26.906, abs=5e-4))} if seat else {})
    ledger.undo(position)
    assert seen(ledger) == before


def test_a_refund_leaves_wins_leavers_and_earlier_games_and_drops_the_side_from_larger_games(ledger):
    early, later = win("m", "a", "2024-02-01"), [win("b", "m"), match({"m": 3, "c": 2, "d": 1})]
    ledger.append([pool(), early, *later, played("mn", "ef", e=LEFT)])
    before = ratings(ledger)
    ledger.ban("m", reason="cheating", refund=True, since="2024-03-01")
    after = ratings(ledger)
    assert [after[name] for name in "abcdf"] == [1484, before["b"], 1516, 1484, 1500]
    assert after["e"] < 1490


@pytest.mark.parametrize("system", ["csr", "decay-elo", "linear", "nsa"])
def test_a_refund_works_in_the_sites_systems(ledger, system):
    ledger.append([pool(system, start=1000), win("m", "a", category="blitz")])
    ledger.ban("m", reason="cheating", refund=True)
    assert [(row.rating, row.games) for row in ledger.leaderboard(all=True).rows] == [(1000, 1)]


def test_a_refund_spares_more_than_other_bans_and_goes_with_none(ledger):
    ledger.append([pool(), win("m", "a")])
    for terms in ({"reason": "abuse"}, {"reason": "cheating", "keep_wins": True}):
        with pytest.raises(Refused, match=r"^refund: "):
            ledger.ban("m", refund=True, **terms)
    ledger.ban("m", reason="cheating", refund=True)
    assert ledger.ban("m", reason="cheating", refund=True).duplicate
    assert not ledger.ban("m", reason="cheating", keep_wins=True).duplicate
    with pytest.raises(Refused, match="refund: would spare a result"):
        ledger.ban("m", reason="cheating", refund=True)


def test_a_refund_names_whom_it_touches_directly(ledger):
    ledger.append([pool(), played("ma", "cd"), win("c", "e")])
    for correction in (ledger.ban("m", reason="cheating", refund=True), ledger.unban("m")):
        touched = {row.player: (row.direct, row.relation) for row in correction.rows}
        assert touched == {
            "a": (True, "teammate"),
            "c": (True, "opponent"),
            "d": (True, "opponent"),
            "e": (False, None),
        }
        assert [each.kind for each in correction.consequences if each.kind in ("refunds", "teammates")] == ["refunds"]
    assert ledger.verdicts().rows[0].terms == "cheating, opponents refunded"


def test_the_rebuilt_tables_say_who_left_and_what_was_spared(ledger):
    ledger.append([pool(), played("ab", "cd", a={"party": "z"}, b={"party": "z"}, c={"party": "y"}, d=LEFT)])
    ledger.adjust("d", -5, at="2024-03-09")
    ledger.ban("a", reason="cheating", refund=True, since="2024-03-02")
    ledger.rebuild("out.db")
    with closing(sqlite3.connect("out.db")) as db:
        rows = db.execute("SELECT player, kind, day, [left], party, spared, spared_for FROM postings").fetchall()
        assert db.execute("SELECT refund FROM verdicts").fetchall() == [(1,)]
    assert rows[1:] == [
        ("b", "game", "2024-03-01", 0, 1, 0, None),
        ("c", "game", "2024-03-01", 0, 2, 16, "leaver"),
        ("d", "game", "2024-03-01", 1, None, 0, None),
        ("d", "adjustment", "2024-03-09", 0, None, 0, None),
    ]
