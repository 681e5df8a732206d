import pytest
from pytest import approx

from ledger import Ledger
from tests.support import opening, pool, ratings, standing

AT = "2024-03-11T20:00"


def tournament(players, id="t", at=AT, format="10min"):
    return {"type": "tournament", "id": id, "pool": "p", "at": at, "format": format, "players": players}


def counted(**agreements):
    return [{"id": name, "votes": 10, "agreement": agreement} for name, agreement in agreements.items()]


def tally(id, **votes):
    return {"type": "tally", "id": id, "pool": "p", "at": AT, "tournament": "t", "played": "e4", "votes": votes}


@pytest.fixture
def published(ledger):
    table = [
        ("Anna", 72.0, 31, 2),
        ("Ben", 65.0, 28, 1),
        ("Cleo", 64.5, 25, 2),
        ("Dev", 50.0, 12, 1),
        ("Eve", 80.0, 9, 2),
    ]
    players = [{"id": n, "agreement": a, "votes": v, "wins": w, "losses": 3 - w} for n, a, v, w in table]
    players[0]["top_ups"] = 3
    before = [
        opening("Ben", 1620, 90, "2024-03-08"),
        opening("Cleo", 1480, 120, "2024-03-01"),
        opening("Dev", 1550, 70, "2024-03-10"),
    ]
    ledger.append([pool("tsr"), *before, tournament(players)])


def test_the_published_table(ledger, published):
    rows = ledger.tournament("t").rows
    assert [(row.player, row.team, row.field, row.tokens, row.unrated) for row in rows] == [
        ("Anna", "2-0-1", "3-0-0", 50 + 100 + 200 + 400, None),
        ("Ben", "1-0-2", "1-1-1", 50, None),
        ("Cleo", "2-0-1", "1-1-1", 50, None),
        ("Dev", "1-0-2", "0-0-3", 50, None),
        ("Eve", "2-0-1", None, 50, "fewer than 10 votes"),
    ]
    assert [row.after for row in rows[:4]] == approx([1809.249, 1599.990, 1529.871, 1501.329], abs=5e-4)
    assert [row.deviation for row in rows[:4]] == approx([149.516, 82.708, 103.038, 66.580], abs=5e-4)
    assert ledger.player("Eve").rows == []


WITHOUT_ANNA = {"Ben": 1625.914, "Cleo": 1585.102, "Dev": 1499.192}


def test_with_anna_banned(ledger, published):
    ledger.ban("Anna", reason="cheating")
    assert ratings(ledger) == approx(WITHOUT_ANNA, abs=5e-4)


def test_tsr_earned_before_a_change_stays_even_through_a_ban(ledger, published):
    before = ratings(ledger)
    ledger.set_rules({"field_weight": 1, "min_votes": 5, "fee_10min": 1}, at="2024-03-12")
    ledger.append(tournament([{**entrant, "votes": 5} for entrant in counted(x=80, y=20)], "later", "2024-03-13"))
    assert ratings(ledger).items() >= before.items()
    with Ledger(use_cache=False) as rebuilt:
        assert ratings(rebuilt) == ratings(ledger)
    ledger.ban("Anna", reason="cheating")
    # One win of weight 1 between new players is a plain Glicko-2 game, which is worth 162.311.
    assert ratings(ledger) == approx(WITHOUT_ANNA | {"x": 1662.311, "y": 1337.689}, abs=5e-4)
    assert (ledger.tournament("t").entry_fee, ledger.tournament("later").entry_fee) == (50, 1)


@pytest.mark.parametrize(("other", "field"), [(63.1, "0-1-0"), (63.09, "1-0-0")])
def test_the_draw_margin(ledger, other, field):
    ledger.append([pool("tsr"), tournament(counted(a=64.1, b=other))])
    assert ledger.tournament("t").rows[0].field == field


def test_agreement_is_of_a_players_own_votes_unless_the_service_counts(ledger):
    tallies = [tally(f"m{n}", a="e4" if n < 15 else "d4", c="e4", **({"b": "e4"} if n < 10 else {})) for n in range(20)]
    ledger.append([pool("tsr"), *tallies, tournament([{"id": "a", "wins": 1}, *counted(c=12.5)])])
    assert [(row.player, row.agreement, row.votes, row.team) for row in ledger.tournament("t").rows] == [
        ("b", 100, 10, None),
        ("a", 75, 20, "1-0-0"),
        ("c", 12.5, 10, "0-0-0"),
    ]


def test_a_late_tally_rerates_its_tournament_and_a_void_undoes_it(ledger):
    ledger.append([pool("tsr"), *(tally(f"m{n}", a="e4", b="d4") for n in range(9)), tournament(None)])
    closed = ledger.position
    assert ratings(ledger) == {}
    receipt = ledger.append(tally("late", a="e4", b="d4") | {"at": "2024-03-20"}, changes=True)
    assert ratings(ledger)["a"] > 1500 > ratings(ledger)["b"]
    assert standing(ledger, "a", at="2024-03-11").games == 1
    assert {row.player for row in receipt.correction.rows} == {"a", "b"}
    assert ledger.explain("a").rows[-1].cause == "the tally late arrived late"
    assert ratings(ledger, position=closed) == {}
    assert all(row.direct for row in ledger.void("m0").rows)
    assert ratings(ledger) == {}


@pytest.mark.parametrize(
    ("event", "why"),
    [
        (tournament(counted(a=80, b=20), format="free"), "free tournament"),
        (tournament(counted(a=80)), "no other player to compare with"),
    ],
)
def test_unrated_tournaments(ledger, event, why):
    ledger.append([pool("tsr"), event])
    assert (ratings(ledger), ledger.tournament("t").rows[0].unrated) == ({}, why)


def test_the_list_marks_a_void_tournament(ledger):
    before = ledger.append([pool("tsr"), *(tournament(counted(a=80, b=20), id) for id in "tu")]).position
    ledger.void("t")
    assert [(row.tournament, row.void) for row in ledger.tournaments().rows] == [("u", False), ("t", True)]
    assert not any(row.void for row in ledger.tournaments(position=before).rows)


def test_a_large_field_is_sampled_evenly(ledger):
    """Of 400 others, the places 1, 3, 5 … 399 are met: 50 of them are among the 100 below p100."""
    ledger.append([pool("tsr", draw_margin=0), tournament(counted(**{f"p{n}": n / 4 for n in range(401)}))])
    fields = {row.player: row.field for row in ledger.tournament("t").rows}
    assert [fields[name] for name in ("p0", "p1", "p2", "p100", "p400")] == [
        "0-0-200",
        "0-0-200",
        "1-0-199",
        "50-0-150",
        "200-0-0",
    ]


def test_a_marathon_of_a_million_votes(ledger):
    voters = {f"v{n}": n % 100 for n in range(10_000)}  # each agrees on that many of the 100 moves
    ledger.append(pool("tsr"))
    ledger.append(
        tally(f"m{move}", **{v: "e4" if move < own else "a3" for v, own in voters.items()}) for move in range(100)
    )
    ledger.append(tournament(None, format="marathon"))
    rows = ledger.tournament("t").rows
    assert {row.player: (row.agreement, row.votes) for row in rows} == {v: (own, 100) for v, own in voters.items()}
    assert rows[0].after > 1500 > rows[-1].after
