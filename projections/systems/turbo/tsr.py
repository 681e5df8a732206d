"""The ChesStresS Turbo StresS Rating: Glicko-2 over how well each player senses their team's votes."""

import math
import sys

from projections.engine.compiling import compiled
from projections.records import Record
from projections.systems import glicko
from projections.systems.base import Past, Rules, System, Table, outcome
from projections.systems.params import Param, count, listing
from projections.systems.turbo.ballots import Ballots

_FEES = {"5min": 30, "10min": 50, "15min": 70, "30min": 120, "marathon": 150, "free": 0}
_TOP_UPS = (100, 200, 400)
_FLOAT_SLACK = 1e-9  # 64.1 − 63.1 is a hair over 1 in floats, and still a draw


@compiled
def has_voted_enough(seat: Record, rules: Rules) -> bool:
    return bool(seat.votes >= rules.min_votes)


def too_few_votes(seat: Record, rules: Rules) -> str:
    return f"you cast {seat.votes} of the {rules.min_votes} votes that it takes to be rated in a tournament"


@compiled
def _meet_field(table: Table, own: int, rules: Rules) -> glicko.Evidence:
    """The table is sorted by agreement, rating and RD, so even steps through it sample a large field."""
    player = table.before[own]
    after = table.after[own]
    evidence = glicko.NO_EVIDENCE
    others = table.size - 1
    met = min(others, rules.max_opponents)
    after.field_wins = after.field_draws = after.field_losses = 0
    for k in range(met):
        place = (2 * k + 1) * others // (2 * met)
        other = place + 1 if place >= own else place
        lead = table.seats[own].score - table.seats[other].score
        score = 0.5 if abs(lead) <= rules.draw_margin + _FLOAT_SLACK else outcome(lead, 0.0)
        after.field_wins += score == 1.0
        after.field_draws += score == 0.5
        after.field_losses += score == 0.0
        opponent = table.before[other]
        gap = player.rating - opponent.rating
        evidence = glicko.meet(evidence, gap, opponent.deviation, score, rules.field_weight / met, rules)
    return evidence


@compiled
def step(table: Table, tournament: Record, rules: Rules, past: Past) -> None:
    ratings = deviations = 0.0
    for seat in range(table.size):
        ratings += table.before[seat].rating
        deviations += table.before[seat].deviation
    others = table.size - 1
    for own in range(table.size):
        player = table.before[own]
        team_score = table.seats[own].team_score
        evidence = _meet_field(table, own, rules)
        if not math.isnan(team_score):
            gap = player.rating - (ratings - player.rating) / others
            deviation = (deviations - player.deviation) / others
            evidence = glicko.meet(evidence, gap, deviation, team_score, rules.team_weight, rules)
        glicko.update(player, table.after[own], evidence, tournament.day, glicko.DAILY, rules)


TSR = System(
    name="tsr",
    summary="ChesStresS Turbo StresS Rating: Glicko-2 over team votes",
    params=(
        *glicko.PARAMS,
        count("min_votes", 10, "the votes that a player needs to be rated", low=1),
        Param("draw_margin", 1, 0, 100, "a gap in agreement up to this is a draw"),
        Param("field_weight", 4, 0.001, 100, "the weight that the comparisons with the field share"),
        Param("max_opponents", 200, 1, 10_000, "the most players that one is compared with", whole=True),
        Param("team_weight", 1, 0, 100, "the weight of the team's result"),
        *(count(f"fee_{name}", fee, f"tokens to enter a {name} tournament") for name, fee in _FEES.items()),
        Param("max_top_ups", len(_TOP_UPS), 0, len(_TOP_UPS), "the most top-ups in a tournament", whole=True),
        *(count(f"top_up_{n}", price, f"tokens for top-up {n}") for n, price in enumerate(_TOP_UPS, 1)),
        *listing(),
    ),
    fields=[("field_wins", "i4"), ("field_draws", "i4"), ("field_losses", "i4")],
    max_seats=sys.maxsize,  # any number of players may vote
    has_deviation=True,
    intake=Ballots,
    scale=lambda rules: rules.scale,
    revises_the_past=False,
    step=step,
    qualifies=has_voted_enough,
    why_not_rated=too_few_votes,
    begin=glicko.begin,
    open=glicko.open_standing,
    listing_rules=(glicko.PROVISIONAL,),
)
