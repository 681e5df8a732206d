"""Plain Glicko-2, a game at a time."""

from projections.compiling import compiled
from projections.journal import Past
from projections.systems import glicko
from projections.systems.base import Rules, System, Table, advantage, head_start, outcome
from projections.tape import Record


@compiled
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    weight = 1.0 / (table.size - 1)
    for own in range(table.size):
        player, evidence = table.before[own], glicko.NO_EVIDENCE
        for other in range(table.size):
            if other != own:
                opponent = table.before[other]
                gap = player.rating - opponent.rating + head_start(table, own, game, rules)
                score = outcome(table.seats[own].score, table.seats[other].score)
                evidence = glicko.meet(evidence, gap, opponent.deviation, score, weight, rules)
        glicko.update(player, table.after[own], evidence, game.day, rules)


GLICKO2 = System(
    name="glicko2",
    summary="Plain Glicko-2, a game at a time",
    params=(*glicko.PARAMS, advantage(0)),
    has_deviation=True,
    step=step,
    begin=glicko.begin,
    open=glicko.open_standing,
    hurdles=(glicko.PROVISIONAL,),
)
