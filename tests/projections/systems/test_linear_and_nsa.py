import pytest

from ledger import Refused
from tests.support import DAY, draw, match, opening, pool, ratings, standing, win


def guests_game(guest_score, opponent, *, guest_too=False, at=DAY):
    seats = [{"id": "visitor", "score": guest_score, "guest": True}, {"id": opponent, "score": 0.5, "guest": guest_too}]
    return match({}, at, players=seats)


@pytest.mark.parametrize(
    ("result", "first", "second", "change"),
    [
        (win, 1500, 1500, 21),
        (win, 1500, 1518, 22),
        (win, 1500, 2400, 42),
        (win, 2400, 1500, 0),
        (draw, 1500, 2400, 21),
        (draw, 1518, 1500, -1),
    ],
)
def test_linear(ledger, result, first, second, change):
    ledger.append([pool("linear"), opening("a", first), opening("b", second), result("a", "b")])
    assert ratings(ledger) == {"a": first + change, "b": second - change}
    assert ledger.history("a").rows[-1].expected is None


@pytest.mark.parametrize(("score", "after"), [(1, 1680), (0, 1500), (0.5, 1600)])
def test_a_guest_against_a_registered_player(ledger, score, after):
    ledger.append([pool("linear"), opening("member", 2000), guests_game(score, "member")])
    guest = standing(ledger, "visitor")
    assert (guest.rating, guest.level, guest.unlisted) == (after, "pawn", "guest")
    assert ratings(ledger) == {"member": 2000}


def test_a_guest_who_leaves_starts_again(ledger):
    ledger.append([pool("linear"), guests_game(1, "other", guest_too=True)])
    assert (standing(ledger, "visitor").rating, standing(ledger, "other").rating) == (1521, 1479)
    ledger.append({"type": "guest_left", "player": "visitor", "at": "2024-03-02"})
    assert (standing(ledger, "visitor").rating, standing(ledger, "other").rating) == (1500, 1479)
    ledger.append(guests_game(1, "member", at="2024-03-03"))
    assert [row.after for row in ledger.history("visitor").rows] == [1521, 1500, 1580]
    with pytest.raises(Refused, match="'member' is not a guest"):
        ledger.append({"type": "guest_left", "player": "member"})


def test_twenty_games_against_registered_players(ledger):
    ledger.append([pool("linear"), opening("a", 1500, games=12), win("a", "b")])
    ledger.append([guests_game(1, "a"), win("a", "b", tournament_game=True)])
    assert (standing(ledger, "a").games, standing(ledger, "a").unlisted) == (15, "7 more games")
    ledger.append(win("a", "b") for _ in range(7))
    assert standing(ledger, "a").rank == 1


def test_fourteen_days(ledger):
    ledger.append([pool("linear"), opening("a", 1500, games=20), win("a", "b", "2024-03-10", tournament_game=True)])
    assert standing(ledger, "a", at="2024-03-15").rank == 1
    assert (
        standing(ledger, "a", at="2024-03-16").unlisted == "inactive since 2024-03-01; play one game to be listed again"
    )
    assert standing(ledger, "a").rating == 1521


def test_levels(ledger):
    levels = {
        1499: "pawn",
        1500: "knight",
        1799: "knight",
        1800: "rook",
        2100: "queen",
        2400: "king",
        2999: "king",
        3000: "golden",
    }
    ledger.append([pool("linear"), *(opening(rating, rating) for rating in levels)])
    assert {row.rating: row.level for row in ledger.leaderboard(all=True).rows} == levels


@pytest.mark.parametrize("changes", [(15, -15), (15, 0, -15), (15, 5, -5, -15), (15, 8, 0, -8, -15)])
def test_nsa_between_equals(ledger, changes):
    ledger.append([pool("nsa"), match({f"p{place}": 400 - place for place in range(len(changes))})])
    assert tuple(rating - 1000 for rating in ratings(ledger).values()) == changes


def test_nsa_upset(ledger):
    ledger.append([pool("nsa"), opening("b", 1200), win("a", "b")])
    assert ratings(ledger) == {"a": 1020, "b": 1180}
    assert standing(ledger, "a").unlisted == "9 more games"


@pytest.mark.parametrize(
    ("rating", "games", "change"),
    [(1799, 49, 15), (1800, 49, 12), (2000, 49, 8), (1799, 50, 10), (1800, 50, 8), (2000, 50, 5)],
)
def test_nsa_k(ledger, rating, games, change):
    ledger.append([pool("nsa"), opening("a", rating, games=games), opening("b", rating, games=games), win("a", "b")])
    assert ratings(ledger) == {"a": rating + change, "b": rating - change}  # 7.5 goes away from zero both ways
    assert standing(ledger, "a").rank == 1
