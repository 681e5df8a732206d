"""Plain Glicko-2, a game at a time."""

from projections.engine.compiling import compiled
from projections.records import Array, Record
from projections.systems import glicko
from projections.systems.base import Past, Rules, System, Table, outcome
from projections.systems.params import OUTNUMBER, PROTECTION, RETIRE_DAYS, Param, advantage, listing
from projections.systems.sides import gap_between, weigh_with_numbers

_LEAST_WEIGHT = 1e-100  # a tiny share of a tiny weight must not come to 0


@compiled
def expect(sides: Array, own: int, other: int, game: Record, rules: Rules) -> float:
    return glicko.expected_score(gap_between(sides, own, other, game, rules), sides[other].deviation, rules)


@compiled
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    weigh_with_numbers(table, rules)
    step_each_member(table, game, rules.period_days, rules)


@compiled
def step_each_member(table: Table, game: Record, period_days: float, rules: Rules) -> None:
    """One step for each player, with a result against each other side."""
    for own, side in enumerate(table.sides):
        if side.skipped:
            continue
        for seat in range(side.first, side.end):
            weight = max(table.seats[seat].share * game.weight / (len(table.sides) - 1), _LEAST_WEIGHT)
            evidence = glicko.NO_EVIDENCE
            for other, rival in enumerate(table.sides):
                if other != own:
                    gap = gap_between(table.sides, own, other, game, rules)
                    score = outcome(side.score, rival.score)
                    evidence = glicko.meet(evidence, gap, rival.deviation, score, weight, rules)
            glicko.update(table.before[seat], table.after[seat], evidence, game.day, period_days, rules)


GLICKO2 = System(
    name="glicko2",
    summary="Plain Glicko-2, a game at a time",
    params=(
        *glicko.PARAMS,
        Param("period_days", 30, 0.01, 100_000, "the idle days that make one rating period"),
        advantage(0),
        OUTNUMBER,
        PROTECTION,
        *listing(),
        RETIRE_DAYS,
    ),
    has_deviation=True,
    rates_teams=True,
    rates_leavers=True,
    rates_shares=True,
    scale=lambda rules: rules.scale,
    tuned=("advantage", "outnumber", "start_deviation", "start_volatility", "period_days", "min_deviation"),
    step=step,
    weigh=weigh_with_numbers,
    expect=expect,
    begin=glicko.begin,
    open=glicko.open_standing,
    listing_rules=(glicko.PROVISIONAL,),
)
