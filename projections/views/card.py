"""A player's card: their standing in every pool and category."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from projections.days import date_of
from projections.records import Record
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

Status = Literal["active", "guest", "closed", "merged"]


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


@dataclass(slots=True)
class Card:
    player: str
    status: Status
    reason: str | None  # why the account is closed
    merged_into: str | None
    as_of: datetime | None
    position: int
    rows: list[CardRow]


def card(snapshot: Snapshot, player: int, pool: str | None = None) -> Card:
    """A merged account's card shows the standings of the account that it went into."""
    state, verdicts = snapshot.state, snapshot.state.verdicts
    person, bans = verdicts.person_of(player), verdicts.bans_of(player)
    rows, is_guest_in = [], set()
    for each in state.pools.values() if pool is None else [state.pool(pool)]:
        guest = person <= len(each.players.everyone) and each.players.is_guest(person)
        rows += (own := _rows(Standings(snapshot, each), person, guest))
        is_guest_in |= {guest} if own or guest else set()
    status: Status = "guest" if state.players[person - 1]["guest"] or is_guest_in == {True} else "active"
    status = "closed" if bans else "merged" if person != player else status
    governing = verdicts.governing(person) or (bans[-1] if bans else None)
    return Card(
        snapshot.name(player),
        status,
        governing.reason if governing else None,
        snapshot.name(person) if person != player else None,
        snapshot.as_of,
        state.position,
        rows,
    )


def _rows(standings: Standings, person: int, guest: bool) -> list[CardRow]:
    own, rows = standings.rows_of(person), []
    for category in standings.categories() if own else ():
        if (row := own.get(category)) is not None:
            rank, unlisted = int(standings.ranks[row]) or None, standings.why_unlisted(row)
            rows.append(_row(standings, standings.rows[row], guest, rank, unlisted, seeded=False))
            continue
        seed, plain = standings.start(person, category), standings.start(0, category)
        if (seed.rating, seed.deviation) != (plain.rating, plain.deviation):
            rows.append(_row(standings, seed, guest, None, "no games yet", seeded=True))
    return rows


def _row(
    standings: Standings, standing: Record, guest: bool, rank: int | None, unlisted: str | None, *, seeded: bool
) -> CardRow:
    system = standings.system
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
        standings.level(standing.rating, guest),
        **{name: extra(standing, standings.rules) for name, extra in system.extras.items()},
    )
