"""Scrabble3D's NSA-style rating, for two or more players."""

from projections.engine.compiling import compiled
from projections.records import Array, Record
from projections.systems.base import Past, Rules, System, Table, logistic, outcome, rounded
from projections.systems.params import Param, count, listing, points
from projections.systems.sides import weigh_lone_players


@compiled
def _k(player: Record, rules: Rules) -> float:
    veteran = player.games >= rules.veteran_games
    if player.rating >= rules.high_from:
        return float(rules.veteran_k_high if veteran else rules.k_high)
    if player.rating >= rules.middle_from:
        return float(rules.veteran_k_middle if veteran else rules.k_middle)
    return float(rules.veteran_k if veteran else rules.k)


@compiled
def _edge(gap: float, rules: Rules) -> float:
    """The expected score less ½."""
    lead = logistic(rules.slope * abs(gap)) - 0.5
    return lead if gap > 0.0 else -lead


@compiled
def expect(sides: Array, own: int, other: int, game: Record, rules: Rules) -> float:
    return 0.5 + _edge(sides[own].rating - sides[other].rating, rules)


@compiled
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    opponents = table.size - 1
    for own in range(table.size):
        player = table.before[own]
        after = table.after[own]
        # Sums of distances from ½, in which equal and opposite gaps cancel exactly, so an exact half stays exact.
        score = edge = 0.0
        for other in range(table.size):
            if other != own:
                edge += _edge(player.rating - table.before[other].rating, rules)
                score += outcome(table.seats[own].score, table.seats[other].score) - 0.5
        after.rating += rounded(_k(player, rules) * (score - edge) / opponents)
        after.score = 0.5 + score / opponents
        after.expected = 0.5 + edge / opponents


NSA = System(
    name="nsa",
    summary="Scrabble3D's NSA-style rating",
    params=(
        points("start", 1000, "a new player's rating", whole=True),
        Param("slope", 0.0031879, 0.00001, 1, "the steepness of the expected-score curve"),
        Param("k", 30, 0, 1000, "K under middle_from"),
        Param("k_middle", 24, 0, 1000, "K from middle_from"),
        Param("k_high", 15, 0, 1000, "K from high_from"),
        Param("veteran_k", 20, 0, 1000, "k for a veteran"),
        Param("veteran_k_middle", 16, 0, 1000, "k_middle for a veteran"),
        Param("veteran_k_high", 10, 0, 1000, "k_high for a veteran"),
        points("middle_from", 1800, "a rating", at_most="high_from"),
        points("high_from", 2000, "a rating"),
        count("veteran_games", 50, "the games that make a veteran"),
        *listing(min_games=10),
    ),
    whole=True,
    scale=lambda rules: 1 / rules.slope,
    tuned=("k", "veteran_k"),
    step=step,
    weigh=weigh_lone_players,
    expect=expect,
)
