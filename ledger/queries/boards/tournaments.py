"""A pool's Turbo tournaments, and the table of each."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Unpack

import numpy as np

from ledger.admission.text import id_for
from ledger.arguments import check_page, pool_name
from ledger.queries.parameters import Limit, Offset, OnePool
from ledger.queries.question import Input, TableColumn, question
from ledger.snapshots import AsOf, Snapshots, names_in
from projections.engine.seating import is_banned
from projections.errors import NotFound
from projections.events.turbo import FORMATS
from projections.recorded.segments import in_memory
from projections.records import Array, Record
from projections.state.pool import Pool
from projections.state.replay import accounts_of
from projections.systems.base import Rules
from projections.systems.turbo.ballots import Ballots, turn_of
from projections.views.printing import Printed
from projections.views.ratings import Ratings
from projections.views.snapshot import CLOSED_ACCOUNT, PlayerId, Snapshot
from projections.views.wording import whole


@dataclass(slots=True)
class TournamentRow:
    player: PlayerId
    agreement: float | None
    votes: int
    team: str | None  # wins-draws-losses, like `field`
    field: str | None
    before: Annotated[float | None, TableColumn("Before", whole)]
    after: Annotated[float | None, TableColumn("After", whole)]
    deviation: Annotated[float | None, TableColumn("RD", whole)]
    top_ups: Annotated[int, TableColumn(None)]
    tokens: int
    unrated: Annotated[str | None, TableColumn("Not rated")]  # why not


@dataclass(slots=True, repr=False)
class TournamentTable(Printed):
    tournament: str
    pool: str
    format: str
    at: datetime
    entry_fee: int
    position: int
    total: int
    rows: list[TournamentRow]


@dataclass(slots=True)
class TournamentEntry:
    tournament: str | None
    format: str
    at: datetime
    void: bool


@dataclass(slots=True)
class TournamentList:
    pool: str
    total: int
    rows: list[TournamentEntry]  # the latest first


@question("public", route="/v1/pools/{pool}/tournaments", command="tournaments")
def tournaments(
    snapshots: Snapshots, pool: OnePool = None, *, limit: Limit = None, offset: Offset = 0, **when: Unpack[AsOf]
) -> TournamentList:
    """A pool's Turbo tournaments, the latest first."""
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        return _list(snapshot, snapshot.state.pool(pool_name(pool)), limit, offset)


@question("public", route="/v1/pools/{pool}/tournaments/{id}", command="tournament", lane="table")
def tournament(
    snapshots: Snapshots,
    id: Annotated[str, Input("The tournament's id.")],
    *,
    pool: OnePool = None,
    limit: Limit = None,
    offset: Offset = 0,
    **when: Unpack[AsOf],
) -> TournamentTable:
    """A Turbo tournament's table."""
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        voting = [name for name, each in snapshot.state.pools.items() if not each.system.rates_games]
        found = snapshot.state.pool(voting[0] if pool is None and len(voting) == 1 else pool_name(pool))
        name = id_for("tournament", id)
        return _table(
            snapshot, found, name, names_in(snapshot).position_of(found.key, name), limit=limit, offset=offset
        )


def _list(snapshot: Snapshot, found: Pool, limit: int | None, offset: int) -> TournamentList:
    closings = _ballots_of(found).closings.slice()
    closings = closings[closings["at"] <= snapshot.moment]
    latest_first = np.argsort(closings["at"], kind="stable")[::-1]
    page = closings[latest_first[offset:][:limit]][["position", "format", "at"]].tolist()
    stamps = snapshot.labels.stamps(position for position, *_ in page)
    is_void = snapshot.state.verdicts.is_struck
    rows = [
        TournamentEntry(stamps[position].id, FORMATS[form], snapshot.time(at), is_void(position))
        for position, form, at in page
    ]
    return TournamentList(found.name, len(closings), rows)


def _ballots_of(pool: Pool) -> Ballots:
    return pool.intake if isinstance(pool.intake, Ballots) else Ballots.empty(in_memory)


def _table(
    snapshot: Snapshot, pool: Pool, name: str, position: int | None, *, limit: int | None = None, offset: int = 0
) -> TournamentTable:
    """A page of the table of the tournament that was recorded at `position`."""
    closings = _ballots_of(pool).closings
    found = np.flatnonzero((closings.column("position") == position) & (closings.column("at") <= snapshot.moment))
    if not len(found):
        raise NotFound(f"the pool {pool.name!r} has no tournament {name!r}")
    closing = closings[int(found[0])]
    result = pool.timeline.results[pool.timeline.index_of(turn_of(closing))]
    rules = pool.rulebook.of_result(result)
    form = FORMATS[closing.format]
    seats = pool.timeline.seats_at(result)
    fee = getattr(rules, f"fee_{form}")
    postings = Ratings(snapshot, pool).postings_at(result.first + np.arange(result.count))
    listed = _ballots_of(pool).entrants_of(closing)
    page = _order(seats, postings, snapshot.labels.names(seats["player"].tolist()))[offset:][:limit]
    names = snapshot.players(seats["player"][page].tolist())
    entrants = {int(each["player"]): each for each in listed[np.isin(listed["player"], seats["player"][page])]}
    reasons = _reasons(pool, result, seats, page, rules)
    rows = []
    for seat, posting, reason in zip(seats[page], postings[page], reasons, strict=True):
        if names[int(seat["player"])] == CLOSED_ACCOUNT:
            rows.append(
                TournamentRow(PlayerId(CLOSED_ACCOUNT), None, 0, None, None, None, None, None, 0, 0, "account closed")
            )
            continue
        entrant = entrants.get(int(seat["player"]))
        rated = posting["player"] != 0
        top_ups = 0 if entrant is None else int(entrant["top_ups"])
        rows.append(
            TournamentRow(
                names[int(seat["player"])],
                float(seat["score"]) if seat["votes"] else None,
                int(seat["votes"]),
                None if entrant is None else _record(entrant, ""),
                _record(posting, "field_") if rated else None,
                float(posting["before"]) if rated else None,
                float(posting["rating"]) if rated else None,
                float(posting["deviation"]) if rated else None,
                top_ups,
                fee + sum(getattr(rules, f"top_up_{n + 1}") for n in range(top_ups)),
                None if rated else reason,
            )
        )
    return TournamentTable(
        name, pool.name, form, snapshot.time(result.at), fee, snapshot.state.position, len(seats), rows
    )


def _order(seats: Array, postings: Array, names: Mapping[int, str]) -> list[int]:
    """The rated seats first, each part by agreement and name. Closed accounts go last, so their place tells nothing."""
    players = [names[player] for player in seats["player"].tolist()]
    closed = [name == CLOSED_ACCOUNT for name in players]
    unrated = postings["player"] == 0
    agreement = np.where(seats["votes"], seats["score"], 0)
    keys = list(zip(closed, unrated.tolist(), (-agreement).tolist(), players, strict=True))
    return sorted(range(len(keys)), key=keys.__getitem__)


def _record(row: Record, prefix: str) -> str:
    return "-".join(str(row[prefix + name]) for name in ("wins", "draws", "losses"))


def _reasons(pool: Pool, result: Record, seats: Array, page: list[int], rules: Rules) -> list[str]:
    """For each seat of the page, why it is not rated, supposing that it is not."""
    verdicts = pool.inputs.verdicts
    if verdicts.is_struck(result.position) or result.unrated:
        return ["void" if verdicts.is_struck(result.position) else "free tournament"] * len(page)
    accounts, persons = accounts_of(seats["player"], verdicts, pool.players)
    rows = accounts["row"][seats["player"]]
    seat_counts = np.bincount(rows[seats["votes"] >= rules.min_votes], minlength=len(persons))

    def reason(seat: int) -> str:
        if is_banned(accounts, result, seats, seat):
            return "account closed"
        if accounts[seats[seat].player].guest:
            return "guest"
        if seats["votes"][seat] < rules.min_votes:
            return f"fewer than {rules.min_votes} votes"
        return "two accounts of one person" if seat_counts[rows[seat]] > 1 else "no other player to compare with"

    return [reason(seat) for seat in page]
