"""A player's rated results, and whatever else moved their rating, oldest first."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from projections.days import start_of
from projections.engine.journal import NONE
from projections.records import Array
from projections.state.timeline import GAME, KINDS, OPENING, TOURNAMENT
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

MAX_OPPONENTS_NAMED = 50


@dataclass(slots=True)
class HistoryRow:
    at: datetime
    event: str | None
    pool: str
    category: str | None
    opponents: list[str]
    score: float | None
    expected: float | None
    before: float
    after: float
    kind: str  # game, tournament, opening, guest_left or decay
    deviation: float | None = None
    position: int | None = None
    opponent_count: int = 0
    days: int | None = None  # the length of a stretch of decay


@dataclass(slots=True)
class History:
    player: str
    as_of: datetime | None
    position: int
    total: int
    rows: list[HistoryRow]


class Track(NamedTuple):
    """One standing's postings, oldest first, with the result of each."""

    standings: Standings
    category: int
    postings: Array
    results: Array


def track_of(standings: Standings, person: int, category: int) -> Track:
    indices = standings.journal.chain(standings.journal.latest(person, category))
    postings = standings.journal.postings.take(indices)
    return Track(standings, category, postings, standings.pool.timeline.results.take(postings["result"]))


def tracks_of(snapshot: Snapshot, player: int, pool: str | None = None, category: str | None = None) -> list[Track]:
    """The player's standings that have any posting. With no pool, those of every pool."""
    state = snapshot.state
    pools = [state.pool(pool)] if pool is not None else list(state.pools.values())
    if category is not None:
        pools = [each for each in pools if category in each.system.categories] or pools
    person = state.verdicts.docket.person_of(player)
    return [
        track_of(standings, person, index)
        for standings in (Standings(snapshot, each) for each in pools)
        for index in standings.categories(category)
        if standings.journal.latest(person, index) != NONE
    ]


class _Line(NamedTuple):
    at: int
    is_result: bool  # decay comes at the start of a day, before any result
    place: int
    track: int
    step: int  # the posting; for decay, the posting that it follows


def history(
    snapshot: Snapshot,
    player: int,
    pool: str | None = None,
    category: str | None = None,
    *,
    limit: int | None = None,
    offset: int = 0,
) -> History:
    """`limit` and `offset` count back from the latest line."""
    tracks = tracks_of(snapshot, player, pool, category)
    lines = sorted(line for number, track in enumerate(tracks) for line in _lines(track, number))
    stop = max(len(lines) - offset, 0)
    page = lines[0 if limit is None else max(stop - limit, 0) : stop]
    rivals = [_opponents(tracks[line.track], line.step) if line.is_result else [] for line in page]
    names = snapshot.labels.names({player for players in rivals for player in players[:MAX_OPPONENTS_NAMED]})
    rows = [
        _result_row(tracks[line.track], line.step, [names[p] for p in players[:MAX_OPPONENTS_NAMED]], len(players))
        if line.is_result
        else _decay_row(tracks[line.track], line)
        for line, players in zip(page, rivals, strict=True)
    ]
    stamps = snapshot.labels.stamps(row.position for row in rows if row.position)
    for row in rows:
        row.event = stamps[row.position].id if row.position else None
    return History(snapshot.name(player), snapshot.as_of, snapshot.state.position, len(lines), rows)


def _lines(track: Track, number: int) -> list[_Line]:
    steps = enumerate(track.results[["at", "place"]].tolist())
    lines = [_Line(at, True, place, number, step) for step, (at, place) in steps]
    if not track.standings.system.decays:
        # An opening at the very start is only the first result's `before`. With decay, the lines add up from 0.
        return lines[1:] if track.results["kind"][0] == OPENING else lines
    snapshot = track.standings.snapshot
    days = [*track.postings["day"].tolist(), snapshot.day]
    for step, rating in enumerate(track.postings["rating"].tolist()):
        if rating > 0 and days[step + 1] > days[step]:
            lines.append(_Line(start_of(days[step + 1], snapshot.state.zone), False, 0, number, step))
    return lines


def _opponents(track: Track, step: int) -> list[int]:
    players = track.standings.pool.postings_of(track.results[step])["player"]
    rivals: list[int] = players[(players != 0) & (players != track.postings["player"][step])].tolist()
    return rivals


def _result_row(track: Track, step: int, opponents: list[str], count: int) -> HistoryRow:
    standings, system = track.standings, track.standings.system
    posting, result = track.postings[step], track.results[step]
    played = result["kind"] in (GAME, TOURNAMENT)
    return HistoryRow(
        standings.snapshot.time(result["at"]),
        None,
        standings.pool.name,
        system.category_name(track.category),
        opponents,
        float(posting["score"]) if played else None,
        float(posting["expected"]) if played and not math.isnan(posting["expected"]) else None,
        system.shown(posting["before"]),
        system.shown(posting["rating"]),
        KINDS[result["kind"]],
        standings.deviation(posting["deviation"]),
        int(result["position"]),
        count,
    )


def _decay_row(track: Track, line: _Line) -> HistoryRow:
    standings, system = track.standings, track.standings.system
    rating, since = float(track.postings["rating"][line.step]), int(track.postings["day"][line.step])
    until = int(track.postings["day"][line.step + 1]) if line.step + 1 < len(track.postings) else standings.snapshot.day
    at, category = standings.snapshot.time(line.at), system.category_name(track.category)
    before, after = system.shown(rating), system.shown(standings.decayed(rating, since, until))
    return HistoryRow(
        at, None, standings.pool.name, category, [], None, None, before, after, "decay", days=until - since
    )
