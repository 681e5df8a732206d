"""A Turbo tournament's table."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from projections.engine.seating import is_banned, is_guest, is_struck
from projections.errors import NotFound
from projections.events import FORMATS
from projections.records import Array, Record
from projections.state.pool import Pool
from projections.systems.base import Rules
from projections.views.snapshot import CLOSED_ACCOUNT, Snapshot


@dataclass(slots=True)
class TournamentRow:
    player: str
    agreement: float | None
    votes: int
    team: str | None  # wins-draws-losses, like `field`
    field: str | None
    before: float | None
    after: float | None
    deviation: float | None
    top_ups: int
    tokens: int
    unrated: str | None  # why not


@dataclass(slots=True)
class TournamentTable:
    tournament: str
    pool: str
    format: str
    at: datetime
    entry_fee: int
    position: int
    total: int
    rows: list[TournamentRow]


def tournament(
    snapshot: Snapshot, pool: Pool, name: str, position: int | None, *, limit: int | None = None, offset: int = 0
) -> TournamentTable:
    """A page of the table of the tournament that was recorded at `position`."""
    closings = pool.ballots.closings
    found = np.flatnonzero((closings.column("position") == position) & (closings.column("at") <= snapshot.moment))
    if not len(found):
        raise NotFound(f"the pool {pool.name!r} has no tournament {name!r}")
    closing = closings[int(found[0])]
    result = pool.timeline.results[pool.timeline.index_of((int(closing.at), closing.position, closing.position))]
    rules, form = pool.rulebook.of_result(result), FORMATS[closing.format]
    seats = pool.timeline.seats.slice(result.first, result.first + result.count)
    names, fee = snapshot.labels.names(seats["player"].tolist()), getattr(rules, f"fee_{form}")
    postings, listed = pool.postings_of(result), pool.ballots.entrants_of(closing)
    page = _order(seats, postings, names)[offset:][:limit]
    entrants = {int(each["player"]): each for each in listed[np.isin(listed["player"], seats["player"][page])]}
    reasons, rows = _reasons(snapshot, result, seats, page, rules), []
    for seat, posting, reason in zip(seats[page], postings[page], reasons, strict=True):
        if names[int(seat["player"])] == CLOSED_ACCOUNT:
            rows.append(TournamentRow(CLOSED_ACCOUNT, None, 0, None, None, None, None, None, 0, 0, "account closed"))
            continue
        entrant, rated = entrants.get(int(seat["player"])), posting["player"] != 0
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
    unrated, agreement = postings["player"] == 0, np.where(seats["votes"], seats["score"], 0)
    keys = list(zip(closed, unrated.tolist(), (-agreement).tolist(), players, strict=True))
    return sorted(range(len(keys)), key=keys.__getitem__)


def _record(row: Record, prefix: str) -> str:
    return "-".join(str(row[prefix + name]) for name in ("wins", "draws", "losses"))


def _reasons(snapshot: Snapshot, result: Record, seats: Array, page: list[int], rules: Rules) -> list[str]:
    """For each seat of the page, why it is not rated, supposing that it is not."""
    roll = snapshot.state.roll
    if is_struck(roll, result) or result.unrated:
        return ["void" if is_struck(roll, result) else "free tournament"] * len(page)
    persons = [snapshot.state.verdicts.docket.person_of(player) for player in seats["player"].tolist()]
    seat_counts = np.bincount(np.array(persons, int)[seats["votes"] >= rules.min_votes])

    def reason(seat: int, person: int) -> str:
        if is_banned(roll, result, seats, 0, seat):
            return "account closed"
        if is_guest(roll, person):
            return "guest"
        if seats["votes"][seat] < rules.min_votes:
            return f"fewer than {rules.min_votes} votes"
        return "two accounts of one person" if seat_counts[person] > 1 else "no other player to compare with"

    return [reason(seat, persons[seat]) for seat in page]
