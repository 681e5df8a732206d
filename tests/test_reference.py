"""The reference against published and stated figures. The product has no part in these tests."""

import ast
from pathlib import Path

import pytest
from msgspec.structs import replace
from pytest import approx

from projections.events import Ban, Game, NewPool, Opening, Tick, Tournament, Undo
from tests import reference, reference_systems

DAY = 86_400_000_000
A, B, C, D, E = 1, 2, 3, 4, 5


def on(day):
    return {"pool": "p", "at": day * DAY, "day": day}


def game(scores, **fields):
    return Game(players=tuple(scores), scores=tuple(scores.values()), **on(0), **fields)


def opening(player, rating, deviation=100, day=0, **fields):
    return Opening(player=player, rating=rating, deviation=deviation, **on(day), **fields)


def board(system, *events, **params):
    log = [NewPool(pool="p", system=system, params=params), *events]
    log = [replace(event, position=position) for position, event in enumerate(log, 1)]
    return reference.ledger_from(log).pools["p"].board()


def figures(system, *events, **params):
    """Each player's rating and then any deviation, in order of number."""
    rows = [row for _, row in sorted(board(system, *events, **params).items())]
    return approx([value for row in rows for value in (row.rating, row.deviation) if value is not None], abs=0.0005)


FOUR = [opening(A, 1700, 60), opening(B, 1500, 150), opening(C, 1450, 100), opening(D, 1550, 80)]
DOUBLES = game({A: 0, B: 0, C: 1, D: 1}, teams=("x", "x", "y", "y"))
WEIGHTED = replace(DOUBLES, shares=(1, 0.5, 1, 1), weight=2)
ALL_AGAINST_ALL = Game(players=(A, B, C, D), places=(3, 1, 3, 2), **on(0))


@pytest.mark.parametrize(
    ("system", "played", "expected"),
    [
        ("elo", DOUBLES, [1679.518, 1479.518, 1470.482, 1570.482]),
        ("glicko2", DOUBLES, [1687.307, 60.113, 1431.564, 139.582, 1482.351, 97.250, 1571.319, 78.945]),
        ("bayes", DOUBLES, [1691.194, 59.614, 1444.965, 143.855, 1474.460, 98.200, 1565.654, 79.082]),
        ("weng-lin", DOUBLES, [1694.512, 60.147, 1465.900, 149.142, 1465.176, 99.904, 1559.727, 80.043]),
        ("elo", WEIGHTED, [1656.289, 1478.144, 1493.711, 1593.711]),
        ("glicko2", WEIGHTED, [1673.553, 59.440, 1426.513, 140.125, 1516.104, 94.432, 1594.427, 77.416]),
        ("bayes", WEIGHTED, [1681.062, 58.720, 1440.817, 144.971, 1489.455, 96.647, 1575.251, 78.294]),
        ("bayes", ALL_AGAINST_ALL, [1683.585, 59.004, 1593.307, 133.938, 1427.166, 96.810, 1558.973, 77.226]),
        ("weng-lin", ALL_AGAINST_ALL, [1694.256, 60.179, 1532.296, 149.804, 1443.423, 99.936, 1555.184, 80.104]),
    ],
)
def test_teams_and_places(system, played, expected):
    assert figures(system, *FOUR, played) == expected


def test_bayes_with_draws_margins_and_time():
    assert figures("bayes", *FOUR[:2], game({A: 1, B: 1})) == [1695.728, 59.370, 1526.703, 139.862]
    assert figures("bayes", *FOUR[:2], game({A: 1, B: 1}), revision=1) == [1693.214, 58.973, 1542.413, 133.149]
    at_home = figures("bayes", *FOUR[:2], game({B: 3, A: 0}), margin_points=200, advantage=100)
    assert at_home == [1682.748, 58.973, 1607.828, 133.149]
    assert figures("bayes", game({A: 1, B: 0}), learning=200) == [1589.788, 183.395, 1430.212, 183.395]
    assert figures("bayes", FOUR[0], Tick(day=100)) == [1700, 72.111]
    assert figures("bayes", FOUR[0], Tick(day=100), half_life=100) == [1600, 42.019]


def test_csr():
    assert figures("csr", game({A: 1, B: 0}, base=300)) == [1651.602, 290.525, 1348.398, 290.525]
    yesterday = [opening(A, 1843, 60, day=-1, category="blitz"), opening(B, 1700, 80, day=-1, category="blitz")]
    assert figures("csr", *yesterday, game({A: 1, B: 1}, base=300)) == [1838.220, 61.073, 1708.348, 79.710]


def test_the_published_turbo_table_with_a_ban_and_its_undo():
    before = [opening(B, 1620, 90, day=-3), opening(C, 1480, 120, day=-10), opening(D, 1550, 70, day=-1)]
    teams = {"wins": (2, 1, 2, 1, 2), "draws": (0,) * 5, "losses": (1, 2, 1, 2, 1)}
    votes = {"votes": (31, 28, 25, 12, 9), "agreements": (72, 65, 64.5, 50, 80)}
    log = [*before, Tournament(format="10min", players=(A, B, C, D, E), **teams, **votes, **on(0))]
    published = [1809.249, 149.516, 1599.990, 82.708, 1529.871, 103.038, 1501.329, 66.580]
    assert figures("tsr", *log) == published

    log.append(Ban(player=A, reason="cheating"))
    corrected = {player: row.rating for (player, _), row in board("tsr", *log).items()}
    assert corrected == approx({B: 1625.914, C: 1585.102, D: 1499.192}, abs=0.0005)
    assert figures("tsr", *log, Undo(target=6)) == published


def test_the_whole_number_systems():
    win, loss = game({A: 1, B: 0}), game({A: 0, B: 1})
    assert figures("decay-elo", opening(A, 600), opening(B, 500), win, loss, win) == [601, 499]
    assert figures("decay-elo", opening(A, 500), Tick(day=30)) == [440]
    assert figures("linear", opening(B, 1518), win) == [1522, 1496]
    assert figures("linear", opening(B, 2400), game({A: 1, B: 1})) == [1521, 2379]
    assert figures("nsa", game({A: 4, B: 3, C: 2, D: 1})) == [1015, 1005, 995, 985]
    assert figures("nsa", opening(B, 1200), win) == [1020, 1180]


@pytest.mark.parametrize("module", [reference, reference_systems])
def test_it_takes_only_the_events_from_the_product(module):
    tree = ast.parse(Path(module.__file__).read_text(encoding="utf-8"))
    imported = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    imported |= {node.names[0].name for node in ast.walk(tree) if isinstance(node, ast.Import)}
    plain = {"collections", "copy", "dataclasses", "fractions", "math", "msgspec.structs", "statistics"}
    assert imported <= plain | {"projections.events", "tests.reference_systems"}
