"""Plain Elo."""

import math

from projections.engine.compiling import compiled
from projections.records import Array, Record
from projections.systems.base import Past, Rules, System, Table, elo_expected, outcome
from projections.systems.params import OUTNUMBER, PROTECTION, RETIRE_DAYS, Param, advantage, listing, points
from projections.systems.sides import gap_between, weigh_with_numbers


@compiled
def expect(sides: Array, own: int, other: int, game: Record, rules: Rules) -> float:
    return elo_expected(gap_between(sides, own, other, game, rules), rules.scale)


@compiled
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    weigh_with_numbers(table, rules)
    opponents = len(table.sides) - 1
    for own, side in enumerate(table.sides):
        if side.skipped:
            continue
        score = expected = 0.0
        for other, rival in enumerate(table.sides):
            if other != own:
                score += outcome(side.score, rival.score)
                expected += expect(table.sides, own, other, game, rules)
        for seat in range(side.first, side.end):
            after = table.after[seat]
            after.rating += table.seats[seat].share * game.weight * rules.k * (score - expected) / opponents
            after.score = score / opponents
            after.expected = expected / opponents


ELO = System(
    name="elo",
    summary="Plain Elo",
    params=(
        points("start", 1500, "a new player's rating"),
        Param("k", 32, 0, 1000, "the most that one game can move a rating"),
        Param("scale", 400, 10, 10_000, "the gap at which the odds are ten to one"),
        advantage(0),
        OUTNUMBER,
        PROTECTION,
        *listing(),
        RETIRE_DAYS,
    ),
    rates_teams=True,
    rates_leavers=True,
    rates_shares=True,
    scale=lambda rules: rules.scale / math.log(10),
    tuned=("advantage", "outnumber", "k"),
    step=step,
    weigh=weigh_with_numbers,
    expect=expect,
)
