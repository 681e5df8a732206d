"""A player's rated results, and whatever else moved their rating, oldest first."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import compress
from typing import NamedTuple, Unpack

import numpy as np

from ledger.arguments import check_page, context_code, pool_name
from ledger.queries.parameters import Category, Limit, Offset, OnePlayer, OnlyContext, OnlyPool
from ledger.queries.players.outcomes import note_outcome, outcomes_of
from ledger.queries.players.tracks import meetings, tracks_of
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, names_in, number_of
from ledger.store.mapper import event_of
from projections.recorded.timeline import GAME, KINDS, OPENING, PLAYED
from projections.views.game_fields import SHOWN_FIELDS, values_of, with_game_fields
from projections.views.printing import Printed
from projections.views.protection import SparedFor
from projections.views.ratings import Drift, Track, drifts
from projections.views.snapshot import PlayerId, Snapshot

MAX_OPPONENTS_NAMED = 50


@dataclass(slots=True)
@with_game_fields
class HistoryRow:
    at: datetime
    event: str | None
    pool: str
    category: str | None
    opponents: list[PlayerId]
    score: float | None
    expected: float | None
    before: float
    after: float
    kind: str  # game, tournament, opening, adjustment, guest_left, decay or season
    deviation: float | None = None
    position: int | None = None
    opponent_count: int = 0
    days: int | None = None  # the length of a stretch of decay
    season: str | None = None  # the name of a season that begins
    partners: list[PlayerId] = field(default_factory=list)  # on the player's own side
    context: str | None = None
    margin: float | None = None  # the lead of the player's own side
    scores: list[float] | None = None  # of a game of two sides, as they were sent, with the player's own first
    place: int | None = None  # that of the player's side in a game, as it was sent or by the scores
    side_count: int | None = None  # how many sides the game was recorded with
    left: bool = False
    protected: bool = False  # some or all of a fall was given back
    spared: float = 0  # those points; under 0, the points of a rise that were withheld
    spared_for: SparedFor | None = None
    context_rating: float | None = None  # after the game, in its context, if the pool lists that
    note: str | None = None  # of an adjustment, for admins


@dataclass(slots=True, repr=False)
class History(Printed):
    player: PlayerId
    as_of: datetime | None
    position: int
    total: int
    rows: list[HistoryRow]
    names: dict[str, str] = field(default_factory=dict)  # the display names of the players in it, by id


def drifts_after(track: Track, step: int) -> list[Drift]:
    """The decay and the seasons between one posting and the next, or the moment."""
    ratings = track.ratings
    posting = track.postings[step]
    day = ratings.snapshot.day
    season = ratings.season
    if step + 1 < len(track.postings):
        day, season = track.postings[step + 1][["as_of", "season"]].item()
    seasons = range(posting["season"] + 1, season + 1)
    return drifts(
        ratings.snapshot, ratings.pool.rulebook, float(posting["rating"]), int(posting["as_of"]), day, seasons
    )


class _Line(NamedTuple):
    at: int
    is_result: bool  # decay comes at the start of a day, and a season before the results of its instant
    order: int
    track: int
    step: int  # the posting; for a drift, the posting that it follows
    drift: Drift | None = None


@question("public", route="/v1/players/{id}/history", command="history")
def history(
    snapshots: Snapshots,
    player: OnePlayer,
    *,
    pool: OnlyPool = None,
    category: Category = None,
    context: OnlyContext = None,
    limit: Limit = None,
    offset: Offset = 0,
    **when: Unpack[AsOf],
) -> History:
    """A player's rated results, oldest first.

    `limit` and `offset` count back from the latest.
    """
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        number = number_of(snapshot, player)
        return history_of(snapshot, number, pool_name(pool), category, context=context, limit=limit, offset=offset)


def history_of(
    snapshot: Snapshot,
    player: int,
    pool: str | None = None,
    category: str | None = None,
    *,
    context: str | None = None,
    opponent: int | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> History:
    tracks = tracks_of(snapshot, player, pool, category)
    lines = sorted(line for number, track in enumerate(tracks) for line in _lines(track, number))
    if (code := context_code(snapshot, pool, context)) is not None:
        is_in_context = [track.results["context"] == code for track in tracks]
        lines = [line for line in lines if line.is_result and is_in_context[line.track][line.step]]
    if opponent is not None:
        steps = [_steps_against(track, opponent) for track in tracks]
        lines = [line for line in lines if line.is_result and line.step in steps[line.track]]
    stop = max(len(lines) - offset, 0)
    page = lines[0 if limit is None else max(stop - limit, 0) : stop]
    rows = [
        _drift_row(tracks[line.track], line.drift) if line.drift else _result_row(tracks[line.track], line.step)
        for line in page
    ]
    results = {(line.track, line.step): row for line, row in zip(page, rows, strict=True) if line.is_result}
    met = _name_players(snapshot, tracks, results)
    for number, track in enumerate(tracks):
        games = {step: row for (own, step), row in results.items() if own == number and row.kind == "game"}
        _add_game_fields(track, games)
    _add_notes(snapshot, rows)
    stamps = snapshot.labels.stamps(row.position for row in rows if row.position)
    for row in rows:
        row.event = stamps[row.position].id if row.position else None
    own = snapshot.player(player)
    names = {str(each): each.name for each in (*met.values(), own) if each.name}
    return History(own, snapshot.as_of, snapshot.state.position, len(lines), rows, names)


def _steps_against(track: Track, person: int) -> set[int]:
    met = meetings(track, np.flatnonzero(track.results["kind"] == GAME))
    return set(met["step"][(met["person"] == person) & ~met["is_partner"]].tolist())


def _lines(track: Track, number: int) -> list[_Line]:
    steps = enumerate(track.results[["at", "order"]].tolist())
    lines = [_Line(at, True, order, number, step) for step, (at, order) in steps]
    decays = track.ratings.pool.rulebook.decays
    if not decays and track.results["kind"][0] == OPENING:
        del lines[0]  # it is only the first result's `before`. With decay, the lines add up from the start
    ends_a_season = np.diff(track.postings["season"], append=track.ratings.season) > 0
    for step in np.flatnonzero(ends_a_season | decays).tolist():
        lines += [_Line(drift.at, False, n, number, step, drift) for n, drift in enumerate(drifts_after(track, step))]
    return lines


def _name_players(
    snapshot: Snapshot, tracks: list[Track], rows: dict[tuple[int, int], HistoryRow]
) -> Mapping[int, PlayerId]:
    """Fills in the opponents and partners of these rows, which are by track and step. It returns their ids."""
    to_name: list[tuple[list[PlayerId], int]] = []
    for number, track in enumerate(tracks):
        steps = np.array([step for own, step in rows if own == number], int)
        for met in np.split(found := meetings(track, steps), np.flatnonzero(np.diff(found["step"])) + 1):
            if len(met):
                row = rows[number, met["step"][0]]
                is_partner = met["is_partner"]
                row.opponent_count = int((~is_partner).sum())
                for names, persons in (
                    (row.opponents, met["person"][~is_partner]),
                    (row.partners, met["person"][is_partner]),
                ):
                    to_name += [(names, person) for person in persons[:MAX_OPPONENTS_NAMED].tolist()]
    known = snapshot.players(person for _, person in to_name)
    for names, person in to_name:
        names.append(known[person])
    return known


def _add_game_fields(track: Track, rows: dict[int, HistoryRow]) -> None:
    """The rows are by step."""
    games = track.results.take(list(rows))
    for declared in SHOWN_FIELDS:
        values, indices = values_of(track.ratings.snapshot, games, declared)
        for row, index in zip(rows.values(), indices.tolist(), strict=True):
            setattr(row, declared.name, values[index])
    postings = track.postings.take(list(rows))
    outcomes = outcomes_of(track.ratings.pool.timeline, games, postings)
    for row, posting, outcome in zip(rows.values(), postings, outcomes, strict=True):
        note_outcome(row, track.ratings, posting, outcome)
        if row.margin and not outcome["is_first_side"]:
            row.margin = -row.margin
    for index, code in enumerate(track.ratings.pool.rulebook.context_codes.tolist()):
        ratings_there = postings["rating"] + postings["offsets"][:, index]
        for row, rating in compress(zip(rows.values(), ratings_there.tolist(), strict=True), games["context"] == code):
            row.context_rating = rating


def _add_notes(snapshot: Snapshot, rows: list[HistoryRow]) -> None:
    """Those of the adjustments."""
    adjusted = {row.position: row for row in rows if row.kind == "adjustment" and row.position}
    if adjusted and snapshot.shows_notes:
        for stored in names_in(snapshot).log.at_positions(adjusted):
            adjusted[stored.position].note = snapshot.note(event_of(stored))


def _result_row(track: Track, step: int) -> HistoryRow:
    standings = track.ratings
    system = track.ratings.system
    posting, result = track.postings[step], track.results[step]
    played = result["kind"] in PLAYED
    return HistoryRow(
        standings.snapshot.time(result["at"]),
        None,
        standings.pool.name,
        system.category_name(track.category),
        [],
        float(posting["score"]) if played else None,
        float(posting["expected"]) if played and not math.isnan(posting["expected"]) else None,
        system.shown(posting["before"]),
        system.shown(posting["rating"]),
        KINDS[result["kind"]],
        standings.deviation(posting["deviation"]),
        int(result["position"]),
    )


def _drift_row(track: Track, drift: Drift) -> HistoryRow:
    ratings = track.ratings
    system = track.ratings.system
    return HistoryRow(
        at=ratings.snapshot.time(drift.at),
        event=None,
        pool=ratings.pool.name,
        category=system.category_name(track.category),
        opponents=[],
        score=None,
        expected=None,
        before=system.shown(drift.before),
        after=system.shown(drift.after),
        kind="season" if drift.season else "decay",
        days=drift.days,
        season=drift.season and drift.season.name,
    )
