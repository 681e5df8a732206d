"""How strong a side is, in the systems that take the mean of its members."""

import math

from projections.engine.compiling import compiled
from projections.records import Array, Record
from projections.systems.base import Rules, Table


@compiled
def weigh_sides(table: Table, outnumber: float) -> None:
    """Gives each side its `shares`, and a `rating` and a `deviation` in which each member counts by their share."""
    for side in table.sides:
        if side.end - side.first == 1:  # what the sums below would give, and sooner
            lone = table.before[side.first]
            side.shares = table.seats[side.first].share
            side.rating = lone.rating
            side.deviation = lone.deviation
        else:
            side.shares = side.rating = variance = 0.0
            for seat in range(side.first, side.end):
                side.shares += table.seats[seat].share
            for seat in range(side.first, side.end):
                member = table.before[seat]
                part = part_of(table, side, seat)
                side.rating += part * member.rating
                variance += part * member.deviation * member.deviation
            side.deviation = math.sqrt(variance)
        if outnumber:
            side.rating += outnumber * math.log2(side.shares)


@compiled
def weigh_with_numbers(table: Table, rules: Rules) -> None:
    weigh_sides(table, rules.outnumber)


@compiled
def weigh_lone_players(table: Table, rules: Rules) -> None:
    weigh_sides(table, 0.0)


@compiled
def part_of(table: Table, side: Record, seat: int) -> float:
    """How much of its side a seat is."""
    return float(table.seats[seat].share / side.shares)


@compiled
def gap_between(sides: Array, own: int, other: int, game: Record, rules: Rules) -> float:
    """By how many points one side is stronger than another, with any advantage for being listed first."""
    gap = float(sides[own].rating - sides[other].rating)
    if len(sides) != 2 or game.neutral:
        return gap
    return float(gap + rules.advantage if own == 0 else gap - rules.advantage)
