"""Plain Glicko-2, a game at a time."""

from projections.engine.compiling import compiled
from projections.engine.journal import Past
from projections.records import Record
from projections.systems import glicko
from projections.systems.base import Rules, System, Table, advantage, head_start, outcome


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
    listing_rules=(glicko.PROVISIONAL,),
)
