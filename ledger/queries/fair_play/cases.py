"""Casework: the suspects of all pools, those who were cleared, and one suspect's evidence game by game."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Unpack

from ledger.arguments import pool_name
from ledger.queries.fair_play.evidence import Suspicion, findings_of, looked_at_since, suspicions
from ledger.queries.fair_play.signals.finding import Finding
from ledger.queries.parameters import OnePlayer, OnlyPool
from ledger.queries.players.history import MAX_OPPONENTS_NAMED
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, person_of
from projections import events
from projections.recorded.timeline import NO_TEAM
from projections.records import Record
from projections.state.pool import Pool
from projections.views.ratings import Ratings
from projections.views.snapshot import PlayerId, Snapshot


@dataclass(slots=True)
class Suspect:
    """One player in one pool."""

    player: PlayerId
    pool: str
    new: bool  # there is evidence since their last ban, unban or clearing, or there has been none
    closed: bool
    surprise: float  # the highest
    evidence: list[Suspicion]


@dataclass(slots=True)
class PoolCount:
    pool: str
    suspects: int
    new: int
    since: datetime | None  # set if the pool is so large that earlier results were left out


@dataclass(slots=True)
class Clearing:
    player: PlayerId
    position: int  # for an undo
    recorded: datetime
    by: str
    note: str | None
    is_back: bool  # they are a suspect again


@dataclass(slots=True)
class Cases:
    position: int
    total: int
    pools: list[PoolCount]  # also those with no suspects
    rows: list[Suspect]  # those with new evidence first, and then the most surprising
    cleared: list[Clearing]  # the latest first


@dataclass(slots=True)
class EvidenceGame:
    event: str
    position: int
    at: datetime
    category: str | None
    partners: list[PlayerId]
    opponents: list[PlayerId]
    score: float
    expected: float
    change: float
    rating: float  # after it


@dataclass
class CaseEvidence(Suspicion):
    pool: str
    played: list[EvidenceGame]
    accomplices: list[PlayerId]  # the `feeders` that the evidence rests on; the others are only possible ones


@dataclass(slots=True)
class Case:
    player: PlayerId
    position: int
    closed: bool
    clearing: Clearing | None
    total: int
    rows: list[CaseEvidence]  # the most surprising first


@question("admin", route="/v1/cases", command="cases", lane="desk")
def cases(snapshots: Snapshots, **when: Unpack[AsOf]) -> Cases:
    """The suspects of every pool, those with new evidence first; and the players who were cleared."""
    with snapshots.take(**when) as snapshot:
        rows: list[Suspect] = []
        counts = []
        suspected: set[int] = set()
        for pool in _pools(snapshot):
            findings = findings_of(snapshots, snapshot, pool, when)
            suspected.update(finding.person for finding in findings)
            found: dict[str, Suspect] = {}
            for row in suspicions(snapshot, pool, findings):
                suspect = found.setdefault(
                    row.player, Suspect(row.player, pool.name, False, row.closed, row.surprise, [])
                )
                suspect.new |= row.new
                suspect.evidence.append(row)
            rows += found.values()
            new = sum(each.new for each in found.values())
            counts.append(PoolCount(pool.name, len(found), new, looked_at_since(snapshot, pool)))
        rows.sort(key=lambda row: (not row.new, -row.surprise, row.player, row.pool))
        cleared = _cleared(snapshot, _clearings(snapshot), suspected)
        return Cases(snapshot.state.position, len(rows), counts, rows, cleared)


@question("admin", route="/v1/players/{id}/case", command="case", lane="desk")
def case(snapshots: Snapshots, player: OnePlayer, *, pool: OnlyPool = None, **when: Unpack[AsOf]) -> Case:
    """The evidence against one player, with the very games of each piece."""
    with snapshots.take(**when) as snapshot:
        person = person_of(snapshot, player)
        rows = []
        for each in _pools(snapshot) if pool is None else [snapshot.state.pool(pool_name(pool))]:
            own = [finding for finding in findings_of(snapshots, snapshot, each, when) if finding.person == person]
            for finding, row in zip(own, suspicions(snapshot, each, own), strict=True):
                played = list(_games(Ratings(snapshot, each), finding, row.events))
                rows.append(
                    CaseEvidence(
                        **vars(row), pool=each.name, played=played, accomplices=row.feeders[: len(finding.feeders)]
                    )
                )
        rows.sort(key=lambda row: -row.surprise)
        clearings = {key: clearing for key, clearing in _clearings(snapshot).items() if key == person}
        clearing = next(iter(_cleared(snapshot, clearings, {person} if rows else set())), None)
        is_closed = bool(snapshot.state.verdicts.bans_of(person))
        return Case(snapshot.player(person), snapshot.state.position, is_closed, clearing, len(rows), rows)


def _pools(snapshot: Snapshot) -> list[Pool]:
    unavailable = snapshot.state.unavailable()
    return [pool for name, pool in sorted(snapshot.state.pools.items()) if name not in unavailable]


def _clearings(snapshot: Snapshot) -> dict[int, events.Clear[int]]:
    """Each person's latest, unless they are banned for cheating."""
    verdicts = snapshot.state.verdicts
    in_order = sorted(verdicts.clearings.items(), key=lambda pair: pair[1].position)
    return {verdicts.person_of(account): each for account, each in in_order if not verdicts.governing(account)}


def _cleared(snapshot: Snapshot, clearings: dict[int, events.Clear[int]], suspected: set[int]) -> list[Clearing]:
    players = snapshot.players(clearings)
    rows = []
    for person, each in clearings.items():
        recorded = snapshot.time(each.recorded)
        note = snapshot.note(each)
        rows.append(Clearing(players[person], each.position, recorded, each.by, note, person in suspected))
    return sorted(rows, key=lambda row: -row.position)


def _games(ratings: Ratings, finding: Finding, ids: list[str]) -> Iterator[EvidenceGame]:
    snapshot, system = ratings.snapshot, ratings.system
    postings = ratings.postings_at(finding.postings)
    results = ratings.pool.timeline.results.take(postings["result"])
    sides = [_others(ratings, result, seat) for result, seat in zip(results, finding.postings.tolist(), strict=True)]
    players = snapshot.players(person for partners, opponents in sides for person in partners + opponents)
    for index, (posting, result) in enumerate(zip(postings, results, strict=True)):
        partners, opponents = sides[index]
        yield EvidenceGame(
            event=ids[index],
            position=int(result["position"]),
            at=snapshot.time(result["at"]),
            category=system.category_name(int(posting["category"])),
            partners=[players[person] for person in partners],
            opponents=[players[person] for person in opponents],
            score=float(finding.scores[index]),
            expected=float(finding.expected[index]),
            change=system.shown(float(posting["rating"] - posting["before"])),
            rating=system.shown(float(posting["rating"])),
        )


def _others(ratings: Ratings, result: Record, seat: int) -> tuple[list[int], list[int]]:
    """The first few partners and opponents of this seat of the timeline."""
    seats = ratings.pool.timeline.seats_at(result)
    own = seats[seat - result["first"]]
    persons = ratings.snapshot.state.verdicts.accounts(seats["player"])["person"]
    is_other = seats["player"] != own["player"]
    is_beside = (seats["team"] == own["team"]) & (own["team"] != NO_TEAM)
    partners, opponents = persons[is_other & is_beside], persons[is_other & ~is_beside]
    return partners[:MAX_OPPONENTS_NAMED].tolist(), opponents[:MAX_OPPONENTS_NAMED].tolist()
