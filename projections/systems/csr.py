"""The ChesStresS Rating: Glicko-2 in five time categories, with a first-move term, seeds and a floor."""

import math
from types import SimpleNamespace
from typing import NamedTuple

from projections.engine.by_key import NOBODY
from projections.engine.compiling import compiled
from projections.events.columns import code_of
from projections.records import Array, Record
from projections.systems import glicko, glicko2
from projections.systems.base import UNRATED, Past, Rules, System, Table, rounded
from projections.systems.params import Param, advantage, count, listing, points
from projections.systems.sides import weigh_lone_players

CATEGORIES = ("bullet", "blitz", "rapid", "classical", "correspondence")
_CODES = tuple(map(code_of, CATEGORIES))
BULLET, BLITZ, RAPID, CLASSICAL, CORRESPONDENCE = range(len(CATEGORIES))
NO_PEAK = 0


@compiled
def category_of(game: Record, rules: Rules) -> int:
    if game.variant:
        return UNRATED
    for category, code in enumerate(_CODES):
        if game.category == code:
            return category
    if game.days > 0.0:
        return CORRESPONDENCE
    length = game.base + rules.moves * game.increment
    if length < rules.blitz_from:
        return BULLET
    if length < rules.rapid_from:
        return BLITZ
    return RAPID if length <= rules.classical_above else CLASSICAL  # also with no clock, as in a what-if


@compiled
def seed(standing: Record, others: Array, rules: Rules) -> None:
    """Starts a new standing from the player's other categories."""
    total = weights = 0.0
    for category, other in enumerate(others):
        if other.player != NOBODY and other.games >= rules.seed_games:
            steps = abs(category - standing.category)
            closeness = 1.0 if steps == 1 else rules.seed_two_steps if steps == 2 else rules.seed_far
            weight = closeness / (other.deviation * other.deviation)
            total += weight * other.rating
            weights += weight
    if weights > 0.0:
        standing.rating = total / weights
        standing.deviation = rules.seed_deviation


@compiled
def floor_of(standing: Record, rules: Rules) -> float:
    if standing.peak == NO_PEAK:
        return float(rules.min_floor)
    return float(max((standing.peak - rules.floor_below_peak) // rules.floor_step * rules.floor_step, rules.min_floor))


@compiled
def raise_peak(standing: Record, rules: Rules) -> None:
    if standing.deviation <= rules.provisional_above:
        standing.peak = max(standing.peak, int(rounded(standing.rating)))


@compiled
def open_standing(standing: Record, opening: Record, rules: Rules) -> None:
    glicko.open_standing(standing, opening, rules)
    standing.peak = NO_PEAK if math.isnan(opening.peak) else int(rounded(opening.peak))
    raise_peak(standing, rules)


@compiled
def begin_season(standing: Record, season: Rules) -> None:
    if season.lost:
        standing.peak = NO_PEAK


@compiled
def step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    weigh_lone_players(table, rules)
    glicko2.step_each_member(table, game, glicko.DAILY, rules)
    for seat in range(table.size):
        before, after = table.before[seat], table.after[seat]
        if after.rating < before.rating:  # the floor stops a fall, and never lifts anyone
            after.rating = max(after.rating, min(floor_of(before, rules), before.rating))
        raise_peak(after, rules)


CSR = System(
    name="csr",
    summary="ChesStresS Rating: Glicko-2 in five time categories",
    params=(
        *glicko.PARAMS,
        advantage(35),
        count("moves", 40, "a game's estimated length is its base plus this many increments"),
        Param("blitz_from", 180, 0, 86_400, "seconds of estimated length", at_most="rapid_from"),
        Param("rapid_from", 480, 0, 86_400, "seconds of estimated length", at_most="classical_above"),
        Param("classical_above", 1500, 0, 86_400, "seconds of estimated length"),
        count("seed_games", 5, "the games that a category needs before it seeds others"),
        Param("seed_deviation", 250, 1, 1000, "a seeded start's RD"),
        Param("seed_two_steps", 0.5, 0, 1, "the closeness of a category two steps away"),
        Param("seed_far", 0.25, 0, 1, "the closeness of a category further away"),
        points("floor_below_peak", 400, "how far the floor is under the peak", whole=True),
        count("floor_step", 100, "the floor is rounded down to a multiple of this", low=1),
        points("min_floor", 100, "the lowest floor", whole=True),
        *listing(),
    ),
    fields=[("peak", "i4")],
    categories=CATEGORIES,
    max_seats=2,
    has_deviation=True,
    rates_variants=False,
    scale=lambda rules: rules.scale,
    tuned=("advantage", "start_deviation", "start_volatility", "min_deviation"),
    step=step,
    weigh=weigh_lone_players,
    expect=glicko2.expect,
    category_of=category_of,
    begin=glicko.begin,
    seed=seed,
    begin_season=begin_season,
    open=open_standing,
    listing_rules=(glicko.PROVISIONAL,),
    extras={
        "peak": lambda standing, rules: int(standing.peak) or None,
        "floor": lambda standing, rules: int(floor_of(standing, rules)),
    },
)


class TrainingRating(NamedTuple):
    rating: float = 1500.0
    deviation: float = 350.0
    volatility: float = 0.06


def training_rating(
    player: TrainingRating, strength: float, score: float, *, idle_days: int = 0, white: bool | None = None
) -> TrainingRating:
    """A player's training rating after a game against a computer. It stores nothing.

    `score` is 1, ½ or 0. `white` says whether the player moved first; None leaves the first move out.
    """
    if not (all(map(math.isfinite, (*player, strength))) and player.deviation > 0 and player.volatility > 0):
        raise ValueError("the ratings must be finite, and the deviation and volatility above 0")
    if not 0 <= score <= 1 or idle_days < 0:
        raise ValueError("the score must be from 0 to 1, and idle_days at least 0")
    rules = SimpleNamespace(**CSR.defaults)
    after = SimpleNamespace()
    gap = player.rating - strength + (0 if white is None else rules.advantage if white else -rules.advantage)
    evidence = glicko.meet(glicko.NO_EVIDENCE, gap, rules.min_deviation, score, 1.0, rules)
    glicko.update(SimpleNamespace(day=0, **player._asdict()), after, evidence, idle_days, glicko.DAILY, rules)
    return TrainingRating(after.rating, float(after.deviation), after.volatility)
