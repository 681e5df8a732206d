"""The hindsight question: the board, the peaks, or one player's curve. SciPy is imported once it is asked."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np

from ledger.arguments import pool_name
from ledger.kept import Worked
from ledger.queries.frames import names_of, pl, report
from ledger.queries.hindsight.games import games_by_category
from ledger.queries.parameters import OnePool, numbers_from
from ledger.queries.question import Input, TableColumn, question
from ledger.snapshots import AsOf, Snapshots, person_of
from projections.errors import Forbidden, Problem, Refused
from projections.progress import Progress, silent
from projections.records import Array, find
from projections.state.pool import Pool
from projections.views.ratings import Ratings
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.wording import percent

if TYPE_CHECKING:
    from ledger.queries.hindsight.fitting import Fit
    from ledger.queries.report import Report

DRIFT = 4.0
SPREAD = 400.0
_MOST_DRIFT = 1_000
_MOST_SPREAD = 100_000
_MOST_ANCHOR = 1_000_000
_DOUBTFUL_ADVANTAGE = 200  # points; playing at home or moving first is seldom worth half of that
_QUICK_BYTES = 64 * 2**20  # a fit that needs no more takes about a second
_PUBLIC_BYTES = 2 * 2**30
_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("rank", "player", "games", "group"), int),
    **dict.fromkeys(("rating", "low", "high", "ahead"), float),
    "date": dt.date,
}

Constant = Annotated[bool, Input("Each player has one strength, as an engine does.")]
DailyDrift = Annotated[float, Input("How far a strength wanders in a day, in points.", "D", least=0, most=_MOST_DRIFT)]
Spread = Annotated[float, Input("How far newcomers are from 1500, in points.", "S", least=1, most=_MOST_SPREAD)]
Anchors = Annotated[
    Mapping[str, float] | None,
    Input(
        "Moves a player's group, so that their latest rating is this. Repeat it for other groups.",
        "PLAYER=RATING",
        read=partial(numbers_from, example="ana=2000"),
    ),
]


@dataclass
class StrengthRow:
    rank: int
    player: PlayerId
    rating: float
    low: float
    high: float
    games: int
    date: dt.date
    group: int


@dataclass
class ConstantStrengthRow(StrengthRow):
    # The chance of being stronger than the next row's player.
    ahead: Annotated[float | None, TableColumn("Ahead", percent)]


@dataclass
class CurveRow:
    date: dt.date
    rating: float
    low: float
    high: float


@dataclass
class Hindsight:
    as_of: dt.datetime | None
    position: int
    pool: str
    system: str
    category: str | None
    categories: list[str]  # those that have games
    player: PlayerId | None  # whose curve it is
    drift: float  # 0 for constant strengths
    spread: float
    advantage: float | None  # None if no game had one
    games: int
    groups: int
    notes: list[str]  # what a reader must know so as not to be misled
    names: dict[str, str]  # the display names, by id
    total: int
    rows: list[ConstantStrengthRow | StrengthRow | CurveRow]


@question("public", route="/v1/pools/{pool}/hindsight", command="hindsight", lane="costly", report=Hindsight)
def hindsight(
    snapshots: Snapshots,
    pool: OnePool = None,
    *,
    peaks: Annotated[bool, Input("Each player's best day, in place of their last.")] = False,
    player: Annotated[str | None, Input("This player's curve.", "PLAYER")] = None,
    constant: Constant = False,
    drift: DailyDrift = DRIFT,
    spread: Spread = SPREAD,
    anchor: Anchors = None,
    category: Annotated[str | None, Input("By default, the one with the most games.")] = None,
    may_lag: bool = False,
    **when: Unpack[AsOf],
) -> "Report":
    """Each player's most probable strength at their last game, given all the games, with its 95% interval.

    With constant strengths, `ahead` is the chance that a player is stronger than the next. For a caller with no key, a
    large and busy pool may be answered from a somewhat earlier `position`.
    """
    from ledger.queries.hindsight.strengths import Strengths

    drift = 0.0 if constant else drift
    anchor = anchor or {}
    _check(drift, spread, anchor)
    if peaks and player is not None:
        raise Refused(Problem("give either peaks or a player, not both", "peaks"))
    with snapshots.take(**when) as snapshot:
        found = snapshot.state.pool(pool_name(pool))
        categories = Ratings(snapshot, found).categories(category)
        person = None if player is None else person_of(snapshot, player)
        anchored = {name: person_of(snapshot, name) for name in anchor}
        worked = _fitted_once(snapshots, snapshot, found, (drift, spread), may_lag, when)

        fits = worked.result
        chosen = max(categories, key=lambda each: _games_in(fits.get(each), person))
        fit = fits.get(chosen)
        shown = is_shown(snapshot, found, fit.person) if fit else np.zeros(0, bool)
        about: dict[str, Any] = {
            "as_of": worked.as_of,
            "position": worked.position,
            "category": found.system.category_name(chosen) if fit or category else None,
            "categories": [name for number, name in enumerate(found.system.categories) if number in fits],
            "player": None if person is None else snapshot.player(person),
            "drift": drift,
            "spread": spread,
            "advantage": fit.advantage if fit else None,
            "games": fit.game_count if fit else 0,
            "groups": len(np.unique(fit.group[shown])) if fit else 0,
        }
        about["notes"] = _notes(about, fit, person, category)
        if worked.position < snapshot.state.position:
            about["notes"].append("The latest events are not in this yet. It is fitted again from time to time.")

        row = CurveRow if person is not None else StrengthRow if drift else ConstantStrengthRow
        if fit is None:
            return report(pl.DataFrame(schema=_SCHEMA), snapshot, found, of=row, **about)
        strengths = Strengths(fit, _anchors(fit, anchor, anchored))
        if person is not None:
            rows = strengths.frame(np.flatnonzero(fit.person[strengths.player_of] == person))
        else:
            rows = _ranked(snapshot, strengths.frame((strengths.peaks() if peaks else fit.last)[shown]))
            if not drift:
                rows = rows.with_columns(strengths.ahead(rows["player"].to_numpy()))
        return report(rows, snapshot, found, of=row, **about)


def _check(drift: float, spread: float, anchor: Mapping[str, float]) -> None:
    limits = [("drift", drift, 0, _MOST_DRIFT), ("spread", spread, 1, _MOST_SPREAD)]
    limits += [("anchor", rating, -_MOST_ANCHOR, _MOST_ANCHOR) for rating in anchor.values()]
    for field, value, least, most in limits:
        if not least <= value <= most:
            raise Refused(Problem(f"must be a number from {least:,} to {most:,}", field))


@question("public")
def is_quick_to_fit(snapshots: Snapshots, pool: str) -> bool:
    """Whether a page can wait for the pool's hindsight."""
    with snapshots.take() as snapshot:
        found = snapshot.state.pools.get(pool)
        return found is not None and _bytes_to_fit(found) <= _QUICK_BYTES


def _bytes_to_fit(pool: Pool) -> int:
    """Roughly. A game of many sides also takes a number for each pair of them."""
    seats = len(pool.timeline.seats)
    return 8 * seats * (40 + seats // max(len(pool.timeline), 1))


def _fitted_once(
    snapshots: Snapshots, snapshot: Snapshot, pool: Pool, terms: tuple[float, float], may_lag: bool, when: AsOf
) -> Worked[dict[int, "Fit"]]:
    if snapshot.is_public:
        if _bytes_to_fit(pool) > _PUBLIC_BYTES:
            raise Forbidden(Problem("a pool as large as this one is fitted only for someone who has a key"))
        pool.compile()  # now, so that it does not count against the ration
    work = partial(fits_of, Ratings(snapshot, pool), *terms, snapshots.progress)
    unusual = None if terms == (DRIFT, SPREAD) else terms
    return snapshots.once(snapshot, ("hindsight", pool.key), work, when, terms=unusual, may_lag=may_lag)


def fits_of(ratings: Ratings, drift: float, spread: float, progress: Progress = silent) -> dict[int, "Fit"]:
    """One for each category that has games."""
    from ledger.queries.hindsight.fitting import fit

    return {category: fit(games, drift, spread, progress) for category, games in games_by_category(ratings).items()}


def is_shown(snapshot: Snapshot, pool: Pool, persons: Array) -> Array:
    """As on any board, guests and closed accounts are not. Their games still tell of their opponents."""
    closed = np.isin(persons, [*snapshot.state.verdicts.closed, *snapshot.withheld])
    shown: Array = ~(closed | pool.players.are_guests(persons))
    return shown


def _games_in(fit: "Fit | None", person: int | None) -> tuple[int, int]:
    """The person's, and everyone's."""
    return (int(fit.games[fit.person == person].sum()), fit.game_count) if fit else (0, 0)


def _anchors(fit: "Fit", ratings: Mapping[str, float], persons: Mapping[str, int]) -> dict[int, float]:
    """The ratings, by each player's index in the fit."""
    anchors = {}
    names_by_group: dict[int, str] = {}
    for name, rating in ratings.items():
        players = find(np.array([persons[name]]), fit.person)[1]
        if not len(players):
            raise Refused(Problem(f"{name!r} has no rated games here", "anchor"))
        if (other := names_by_group.setdefault(fit.group[players[0]], name)) != name:
            raise Refused(Problem(f"{other!r} and {name!r} are in one group, which can have only one anchor", "anchor"))
        anchors[int(players[0])] = rating
    return anchors


def _ranked(snapshot: Snapshot, rows: "pl.DataFrame") -> "pl.DataFrame":
    """Equal ratings share a rank, in order of id."""
    rows = rows.with_columns(rank=pl.col("rating").rank("min", descending=True).cast(pl.Int64))
    return rows.with_columns(id=names_of(snapshot, rows["player"])).sort("rank", "id")


def _notes(about: Mapping[str, Any], fit: "Fit | None", person: int | None, category: str | None) -> list[str]:
    where = f" in {category}" if category else ""
    if fit is None:
        return [f"There are no rated games{where} to fit."]
    if person is not None and person not in fit.person:
        return [f"{about['player'].shown} has no rated games{where}."]
    notes = []
    if about["groups"] > 1:
        notes.append(
            f"The players are in {about['groups']:,} groups that never met. "
            "Ratings of different groups cannot be compared."
        )
    if (fit.advantage or 0) > _DOUBTFUL_ADVANTAGE:
        notes.append(
            "The side that is listed first wins most games, and the fit puts that down to an advantage. "
            "If winners were simply listed first, the ratings are too close together: record such games as neutral."
        )
    if fit.has_teams and fit.covariance is None:
        notes.append("The intervals are too narrow for players who are mostly in the same team.")
    return notes
