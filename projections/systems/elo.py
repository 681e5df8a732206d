"""Plain Elo."""

from projections.engine.compiling import compiled
from projections.engine.journal import Past
from projections.records import Record
from projections.systems.base import Param, Rules, System, Table, advantage, elo_expected, head_start, outcome, points


@compiled
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    opponents = table.size - 1
    for own in range(table.size):
        score = expected = 0.0
        for other in range(table.size):
            if other != own:
                gap = table.before[own].rating - table.before[other].rating + head_start(table, own, game, rules)
                score += outcome(table.seats[own].score, table.seats[other].score)
                expected += elo_expected(gap, rules.scale)
        after = table.after[own]
        after.rating += rules.k * (score - expected) / opponents
        after.score, after.expected = score / opponents, expected / opponents


ELO = System(
    name="elo",
    summary="Plain Elo",
    params=(
        points("start", 1500, "a new player's rating"),
        Param("k", 32, 0, 1000, "the most that one game can move a rating"),
        Param("scale", 400, 10, 10_000, "the gap at which the odds are ten to one"),
        advantage(0),
    ),
    step=step,
)
