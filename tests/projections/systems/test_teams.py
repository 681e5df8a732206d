"""Games between sides: the worked examples, who counts for what, and what is refused."""

import math

import pytest
from pytest import approx

from ledger import Refused
from tests.support import match, opening, pool, ratings, standing, teams, win

FOUR = [opening("a", 1700, 60), opening("b", 1500, 150), opening("c", 1450, 100), opening("d", 1550, 80)]
UNMOVED = {"a": 1700, "b": 1500, "c": 1450, "d": 1550}
TEAM_SYSTEMS = ["elo", "glicko2", "bayes", "weng-lin"]


def changed(game, **seats):
    """The game, with more fields in some players' seats."""
    return game | {"players": [seat | seats.get(seat["id"], {}) for seat in game["players"]]}


def lost(**fields):
    """a and b, who are listed first, lose to c and d."""
    return changed(teams("ab", "cd", **fields), a={"score": 0}, b={"score": 0})


def elo(gap):
    return 1 / (1 + 10 ** (-gap / 400))


HALF_SHARE = changed(lost(weight=2), b={"share": 0.5})
ALL_AGAINST_ALL = match({"a": 1, "b": 3, "c": 1, "d": 2})
BY_PLACES = match({}, players=[{"id": name, "place": place} for name, place in zip("abcd", (3, 1, 3, 2), strict=True)])
BAYES_OF_FOUR = "1683.585 59.004  1593.307 133.938  1427.166 96.810  1558.973 77.226"
WENG_LIN_OF_FOUR = "1694.256 60.179  1532.296 149.804  1443.423 99.936  1555.184 80.104"


@pytest.mark.parametrize(
    ("system", "game", "after"),
    [
        ("elo", lost(), "1679.518  1479.518  1470.482  1570.482"),
        ("glicko2", lost(), "1687.307 60.113  1431.564 139.582  1482.351 97.250  1571.319 78.945"),
        ("bayes", lost(), "1691.194 59.614  1444.965 143.855  1474.460 98.200  1565.654 79.082"),
        ("weng-lin", lost(), "1694.512 60.147  1465.900 149.142  1465.176 99.904  1559.727 80.043"),
        ("elo", HALF_SHARE, "1656.289  1478.144  1493.711  1593.711"),
        ("glicko2", HALF_SHARE, "1673.553 59.440  1426.513 140.125  1516.104 94.432  1594.427 77.416"),
        ("bayes", HALF_SHARE, "1681.062 58.720  1440.817 144.971  1489.455 96.647  1575.251 78.294"),
        ("bayes", ALL_AGAINST_ALL, BAYES_OF_FOUR),
        ("bayes", BY_PLACES, BAYES_OF_FOUR),
        ("weng-lin", ALL_AGAINST_ALL, WENG_LIN_OF_FOUR),
        ("weng-lin", BY_PLACES, WENG_LIN_OF_FOUR),
    ],
)
def test_the_worked_examples(ledger, system, game, after):
    ledger.append([pool(system), *FOUR, game])
    for player, numbers in zip("abcd", after.split("  "), strict=True):
        row, wanted = standing(ledger, player), [float(number) for number in numbers.split()]
        assert [row.rating, row.deviation][: len(wanted)] == approx(wanted, abs=5e-4)
        assert row.games == 1


@pytest.mark.parametrize("system", TEAM_SYSTEMS)
def test_teammates_need_not_be_listed_together(ledger, system):
    a, b, c, d = lost()["players"]
    ledger.append([pool(system), pool(system, "mixed"), *FOUR, *(each | {"pool": "mixed"} for each in FOUR)])
    ledger.append([lost(), match({}, players=[a, c, b, d], pool="mixed")])
    assert ratings(ledger, "mixed") == ratings(ledger)


@pytest.mark.parametrize("system", TEAM_SYSTEMS)
@pytest.mark.parametrize("kind", ["guest", "computer"])
def test_a_guest_or_a_computer_stands_in_as_a_newcomer_and_is_not_rated(ledger, system, kind):
    ledger.append([pool(system), pool(system, "known"), *FOUR, *(each | {"pool": "known"} for each in FOUR)])
    ledger.append([changed(teams("ax", "cd"), x={kind: True}), teams("ay", "cd", pool="known")])
    assert ratings(ledger) == {player: rating for player, rating in ratings(ledger, "known").items() if player != "y"}
    assert ratings(ledger)["a"] > 1700


def test_a_side_of_stand_ins_is_dropped_and_the_advantage_goes_to_the_first_that_is_left(ledger):
    stand_ins = {"x": {"guest": True}, "y": {"computer": True}}
    ledger.append([pool(advantage=50), *FOUR, changed(teams("xy", "ab"), **stand_ins)])
    assert ratings(ledger) == UNMOVED
    ledger.append(changed(teams("xy", "ab", "cd"), **stand_ins))
    assert ratings(ledger)["a"] == approx(1700 + 32 * (1 - elo(100 + 50)))


@pytest.mark.parametrize(
    ("game", "change"),
    [
        (teams("ab", "c"), 32 * (1 - elo(150 + 80 + 30))),
        (teams("ab", "c", neutral=True), 32 * (1 - elo(150 + 80))),
        (teams("a", "bcd"), 32 * (1 - elo(200 - 80 * math.log2(3) + 30))),
        (changed(teams("ab", "c", weight=3), a={"share": 0.25}), 24 * (1 - elo(90 + 80 * math.log2(1.25) + 30))),
        (changed(win("a", "c"), a={"share": 0.5}), 16 * (1 - elo(250 - 80 + 30))),
        (teams("ab", "c", "d"), 16 * (2 - elo(150 + 80) - elo(50 + 80))),
    ],
)
def test_shares_numbers_and_the_advantage_make_a_sides_rating(ledger, game, change):
    ledger.append([pool(outnumber=80, advantage=30), *FOUR, game])
    assert ratings(ledger)["a"] == approx(1700 + change)


@pytest.mark.parametrize("system", ["glicko2", "bayes"])
@pytest.mark.parametrize(("term", "sides"), [("outnumber", ("ab", "c")), ("advantage", ("ab", "cd"))])
def test_a_term_counts_as_that_many_points_on_the_side(ledger, system, term, sides):
    raised = [opening("a", 1780, 60), opening("b", 1580, 150), *FOUR[2:]]
    ledger.append([pool(system, **{term: 80}), *FOUR, teams(*sides)])
    ledger.append([pool(system, "raised"), *(each | {"pool": "raised"} for each in [*raised, teams(*sides)])])
    plain = ratings(ledger, "raised")
    assert ratings(ledger) == approx(plain | {"a": plain["a"] - 80, "b": plain["b"] - 80})


@pytest.mark.parametrize("system", TEAM_SYSTEMS)
def test_a_cheaters_whole_side_is_dropped(ledger, system):
    ledger.append([pool(system), *FOUR, teams("ax", "cd"), teams("c", "xa", "bd")])
    ledger.append([pool(system, "clean"), *(each | {"pool": "clean"} for each in [*FOUR, teams("c", "bd")])])
    ledger.ban("x", reason="cheating")
    assert ratings(ledger) == ratings(ledger, "clean")
    assert (ratings(ledger)["a"], standing(ledger, "a", pool="p").games) == (1700, 0)


def test_keep_wins_keeps_only_games_of_two_sides_that_the_cheaters_side_lost(ledger):
    drawn = changed(teams("ax", "cd"), c={"score": 2}, d={"score": 2})
    ledger.append([pool(), *FOUR, teams("cd", "ax"), teams("ax", "cd"), drawn, teams("y", "z", "ax")])
    ledger.ban("x", reason="cheating", keep_wins=True)
    won = 32 * (1 - elo(-100))
    assert ratings(ledger) == approx(
        {"a": 1700 - won, "b": 1500, "c": 1450 + won, "d": 1550 + won, "y": 1516, "z": 1484}
    )


@pytest.mark.parametrize(
    ("sides", "left"), [(("ax", "by", "c", "d"), "cd"), (("axy", "c", "d"), "cd"), (("ax", "by"), "")]
)
def test_a_merge_that_gives_one_person_two_seats_drops_their_sides(ledger, sides, left):
    ledger.append([pool(), *FOUR, teams(*sides)])
    before = ratings(ledger)
    ledger.merge("y", into="x")
    won = 32 * (1 - elo(-100)) if left else 0
    assert ratings(ledger) == approx(UNMOVED | {"c": 1450 + won, "d": 1550 - won})
    ledger.unmerge("y")
    assert ratings(ledger) == before


@pytest.mark.parametrize(
    ("system", "game", "field", "cause"),
    [
        ("elo", changed(lost(), b={"score": 5}), "players[1].score", "the team 'ab' has both 0 and 5"),
        ("elo", changed(BY_PLACES, a={"team": "t"}, b={"team": "t"}), "players[1].place", "have the same place"),
        ("elo", teams("ab"), "players", "a game needs two sides"),
        ("elo", teams("ab", "ac"), "players", "cannot play against themselves"),
        ("elo", changed(lost(), b={"team": ""}), "players[1].team", "is empty"),
        ("elo", changed(lost(), b={"share": 0}), "players[1].share", "must be over 0 and at most 1"),
        ("elo", changed(lost(), b={"share": 1.5}), "players[1].share", "must be over 0 and at most 1"),
        ("elo", changed(lost(), b={"share": math.nan}), "players[1].share", "must be a finite number"),
        ("elo", lost(weight=0), "weight", "must be over 0 and at most 10"),
        ("elo", lost(weight=11), "weight", "must be over 0 and at most 10"),
        ("elo", changed(BY_PLACES, b={"place": 0}), "players[1].place", "must be from 1"),
        ("elo", changed(BY_PLACES, b={"place": 1.5}), "players[1].place", "must be a whole number"),
        ("elo", changed(BY_PLACES, b={"place": None}), "players[1].place", "is missing"),
        (
            "elo",
            changed(win("a", "b"), a={"place": 1}, b={"place": 2}),
            "players[0].score",
            "or else every seat a `place`",
        ),
        *(
            (name, lost(category="blitz"), "players[0].team", "rates no teams")
            for name in ("csr", "decay-elo", "linear", "nsa")
        ),
        *((name, win("a", "b", weight=2), "weight", "has no weights") for name in ("csr", "nsa", "weng-lin")),
        *(
            (name, changed(win("a", "b"), b={"share": 0.5}), "players[1].share", "has no shares")
            for name in ("decay-elo", "linear", "weng-lin")
        ),
    ],
)
def test_bad_games_are_refused_with_the_field_and_the_cause(ledger, system, game, field, cause):
    position = ledger.append(pool(system)).position
    with pytest.raises(Refused) as refused:
        ledger.append(game)
    (problem,) = refused.value.problems
    assert (problem.field, ledger.position) == (field, position)
    assert cause in problem.cause
