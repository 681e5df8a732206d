"""An Estonian board-game site's rating: linear in the gap, with guests and levels."""

import math

from projections.engine.compiling import compiled
from projections.records import Record
from projections.systems.base import Past, Rules, System, Table, outcome, rounded
from projections.systems.params import count, listing, points

_LEVELS = {"knight": 1500, "rook": 1800, "queen": 2100, "king": 2400, "golden": 3000}


@compiled
def _change(sign: float, lead: float, guest: bool, against_guest: bool, rules: Rules) -> float:
    """`sign` is +1, 0 or −1 for a win, draw or loss. `lead` is the opponent's rating less the player's."""
    if guest == against_guest:
        cap = rules.max_change if sign else rules.max_draw_change
        change = min(max(rounded((rules.k * sign * rules.divisor + lead) / rules.divisor), -cap), cap)
    elif guest:
        change = rounded((rules.guest_k * sign * rules.guest_divisor + lead) / rules.guest_divisor)
    else:
        change = 0.0
    return 0.0 if change * sign < 0.0 else float(change)  # a winner never loses, and a loser never gains


@compiled
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    for own in range(2):
        other = 1 - own
        after = table.after[own]
        after.score = outcome(table.seats[own].score, table.seats[other].score)
        after.expected = math.nan
        lead = table.before[other].rating - table.before[own].rating
        after.rating += _change(2.0 * after.score - 1.0, lead, table.guests[own], table.guests[other], rules)
        if not game.tournament_game:
            after.active_day = game.day
            after.qualifying_games += not table.guests[other]


@compiled
def open_standing(standing: Record, opening: Record, rules: Rules) -> None:
    standing.active_day = standing.day
    standing.qualifying_games = standing.games


def levels(rules: Rules) -> dict[str, float]:
    return {"pawn": -math.inf} | {name: getattr(rules, f"{name}_from") for name in _LEVELS}


LINEAR = System(
    name="linear",
    summary="Linear in the rating gap, with guests and levels",
    params=(
        points("start", 1500, "a new player's rating", whole=True),
        points("k", 21, "the points for beating an equal", whole=True),
        count("divisor", 36, "the gap that is worth one more point", low=1),
        points("max_change", 42, "the most that a win or loss can move a rating", whole=True),
        points("max_draw_change", 21, "the most that a draw can move a rating", whole=True),
        points("guest_k", 80, "k for a guest against a registered player", whole=True),
        count("guest_divisor", 5, "the divisor for a guest against a registered player", low=1),
        *listing(min_games=20, active_days=14),
        *(
            points(f"{name}_from", rating, f"where the level {name} begins", at_most=above and f"{above}_from")
            for (name, rating), above in zip(_LEVELS.items(), [*list(_LEVELS)[1:], None], strict=True)
        ),
    ),
    fields=[("qualifying_games", "i4"), ("active_day", "i4")],
    max_seats=2,
    whole=True,
    rates_guests=True,
    step=step,
    open=open_standing,
    counted_games="qualifying_games",
    active_day="active_day",
    tiers=levels,
)
