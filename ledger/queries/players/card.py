"""A player's card: their standing in every pool and category."""

from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import Literal, Unpack

import numpy as np

from ledger.arguments import pool_name
from ledger.queries.parameters import OnePlayer, OnlyPool
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, number_of
from projections.days import date_of
from projections.recorded.timeline import PLAYED
from projections.records import Record
from projections.state.pool import Pool
from projections.views.contexts import ContextRating, context_ratings
from projections.views.printing import Printed
from projections.views.ratings import NONE, key_of
from projections.views.seasons import last_boards
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.standings import Standings, rank_among

Status = Literal["active", "guest", "closed", "merged"]


@dataclass(slots=True)
class ContextRow(ContextRating):
    rank: int | None  # on that context's board
    listed: int  # how many have a rank there


@dataclass(slots=True)
class CardRow:
    pool: str
    system: str
    category: str | None
    rating: float
    deviation: float | None
    volatility: float | None
    games: int
    rank: int | None
    unlisted: str | None  # why there is no rank
    provisional: bool
    seeded: bool  # no game yet: the start that the other categories give
    last_played: date | None
    level: str | None
    peak: int | None = None
    floor: int | None = None
    # These are None until the pool has begun a season. Against several sides, beating most of them is a win.
    season: str | None = None
    season_games: int | None = None
    season_wins: int | None = None
    season_draws: int | None = None
    season_losses: int | None = None
    season_peak: float | None = None  # the highest rating that the player brought to a game in it, or left one with
    contexts: list[ContextRow] = field(default_factory=list)  # those played in, the strongest first
    extras: dict[str, int | float | str | None] = field(default_factory=dict)  # what a plug-in's system adds


@dataclass(slots=True)
class PastSeason:
    """A standing on the last board of a season in which it had games or a rank."""

    pool: str
    category: str | None
    season: str
    rank: int | None
    listed: int  # how many had a rank
    rating: float
    games: int  # in that season
    level: str | None


@dataclass(slots=True)
class NotYetRated:
    """A pool in which the player has taken part and has no rating: they cast too few votes, or it cannot be used."""

    pool: str
    reason: str


@dataclass(slots=True, repr=False)
class Card(Printed):
    player: PlayerId
    status: Status
    reason: str | None  # why the account is closed
    merged_into: PlayerId | None
    as_of: datetime | None
    position: int
    rows: list[CardRow]
    name: str | None = None  # the display name
    seasons: list[PastSeason] = field(default_factory=list)  # the latest first
    not_yet_rated: list[NotYetRated] = field(default_factory=list)


@question("public", route="/v1/players/{id}", command="player")
def card(snapshots: Snapshots, player: OnePlayer, *, pool: OnlyPool = None, **when: Unpack[AsOf]) -> Card:
    """A player's card: their standing in every pool and category.

    A merged account has the standings of the account that it went into. With no key, neither it nor a closed account
    has any rows.
    """
    with snapshots.take(**when) as snapshot:
        return card_of(snapshot, number_of(snapshot, player), pool_name(pool))


def card_of(snapshot: Snapshot, player: int, pool: str | None = None) -> Card:
    state = snapshot.state
    verdicts = snapshot.state.verdicts
    person = verdicts.person_of(player)
    bans = verdicts.bans_of(player)
    rows = []
    past = []
    not_yet_rated = []
    is_guest_in = set()
    for each in state.pools.values() if pool is None else [state.pool(pool)]:
        guest = person <= len(each.players.everyone) and each.players.is_guest(person)
        standings = snapshot.shared(Standings, each)
        rows += (own := _rows(standings, person))
        past += _past_seasons(standings, person) if own else []
        if not own and (reason := _why_not_rated(standings, person)):
            not_yet_rated.append(NotYetRated(each.name, reason))
        is_guest_in |= {guest} if own or guest else set()
    status: Status = "guest" if state.players[person - 1]["guest"] or is_guest_in == {True} else "active"
    status = "closed" if bans else "merged" if person != player else status
    governing = verdicts.governing(person) or (bans[-1] if bans else None)
    players = snapshot.players([player, person])
    return Card(
        players[player],
        status,
        governing.reason if governing else None,
        players[person] if person != player else None,
        snapshot.as_of,
        state.position,
        rows,
        players[player].name,
        past,
        not_yet_rated,
    )


def _rows(standings: Standings, person: int) -> list[CardRow]:
    if not standings.latest(key_of(person, np.array(standings.categories())))["player"].any():
        return []  # with no pass over a pool in which they have not played
    own = standings.rows_of(person)
    rows = []
    for category in standings.categories():
        if (row := own.get(category)) is not None:
            (standing,) = standings.take([row])
            rank = standings.ranks_of([row])[0]
            unlisted = standings.why_unlisted(row, standing)
            rows.append(_row(standings, standing, rank, unlisted, seeded=False))
            rows[-1].contexts = _contexts(standings, row)
            if standings.season:
                _add_season(rows[-1], standings, person, category)
            continue
        seed, plain = standings.start(person, category), standings.start(0, category)
        if (seed.rating, seed.deviation) != (plain.rating, plain.deviation):
            rows.append(_row(standings, seed, None, "no games yet", seeded=True))
    return rows


def _row(standings: Standings, standing: Record, rank: int | None, unlisted: str | None, *, seeded: bool) -> CardRow:
    system = standings.system
    extras = {name: np.asarray(extra(standing, standings.rules)).item() for name, extra in system.extras.items()}
    return CardRow(
        standings.pool.name,
        system.name,
        system.category_name(standing.category),
        system.shown(standing.rating),
        standings.deviation(standing.deviation),
        float(standing.volatility) or None,
        int(standing.games),
        rank,
        unlisted,
        bool(standing.deviation > standings.provisional_above),
        seeded,
        None if seeded else date_of(standing.day),
        standings.levels(np.array([standing]))[0],
        peak=extras.pop("peak", None),
        floor=extras.pop("floor", None),
        extras=extras,
    )


def _contexts(standings: Standings, row: int) -> list[ContextRow]:
    found = []
    for each in context_ratings(standings, standings.take([row]))[0]:
        rivals = standings.listed_ratings_in(standings.context(each.context))
        rank = int(rank_among(rivals, each.rating)) if standings.listed[row] else None
        found.append(ContextRow(**asdict(each), rank=rank, listed=len(rivals)))
    return found


def _add_season(row: CardRow, standings: Standings, person: int, category: int) -> None:
    began = standings.pool.rulebook.seasons[standings.season].from_at
    track = standings.track(person, category, since=standings.pool.timeline.results.count_up_to("at", began - 1))
    played = track.postings[np.isin(track.results["kind"], PLAYED)]
    row.season, row.season_games = standings.season_name, len(played)
    row.season_wins, row.season_losses = int((played["score"] > 0.5).sum()), int((played["score"] < 0.5).sum())
    row.season_draws = len(played) - row.season_wins - row.season_losses
    if len(played):
        row.season_peak = standings.system.shown(max(played["before"].max(), played["rating"].max()))


def _past_seasons(standings: Standings, person: int) -> list[PastSeason]:
    found = []
    system = standings.system
    for board in standings.snapshot.shared(_last_boards, standings.pool):
        for category, row in board.rows_of(person).items():
            (standing,) = board.take([row])
            if not board.listed[row] and not standing["season_games"]:
                continue
            found.append(
                PastSeason(
                    standings.pool.name,
                    system.category_name(category),
                    board.season_name,
                    board.ranks_of([row])[0],
                    len(board.listed_ratings(category)),
                    system.shown(standing["rating"]),
                    int(standing["season_games"]),
                    board.levels(np.array([standing]))[0],
                )
            )
    return found


def _last_boards(snapshot: Snapshot, pool: Pool) -> list[Standings]:
    """The latest first."""
    return list(last_boards(snapshot, pool))[::-1]


def _why_not_rated(standings: Standings, person: int) -> str | None:
    """Explains why a player's latest result in a pool gave them no rating, if the system is the cause."""
    system = standings.system
    if system.fault is None and system.why_not_rated is None:
        return None
    snapshot = standings.snapshot
    timeline = standings.pool.timeline
    seats = standings.pool.seats_of(np.array(snapshot.state.verdicts.accounts_of(person)))
    index = int(seats[seats < timeline.first_seat(standings.result_count)].max(initial=NONE))
    if index == NONE:
        return None
    if system.why_not_rated is None:
        return system.fault
    result = timeline.results[timeline.results.count_up_to("first", index) - 1]
    rules = standings.pool.rulebook.of_result(result)
    if result["kind"] not in PLAYED or system.qualifies(timeline.seats[index], rules):
        return None
    return system.why_not_rated(timeline.seats[index], rules)
