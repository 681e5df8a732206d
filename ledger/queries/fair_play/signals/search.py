"""All the evidence in a pool."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ledger.queries.fair_play.signals.feeding import fed, nearly_always_lose_to, rings, throwaways
from ledger.queries.fair_play.signals.finding import Finding
from ledger.queries.fair_play.signals.meetings import MeetingHabits, Meetings
from ledger.queries.fair_play.signals.seats import Seats, seats_of
from ledger.queries.fair_play.signals.stretches import stretches, support
from projections.views.ratings import Ratings

PERFECT_GAMES, PERFECT_SCORE, PERFECT_SURPLUS = 20, 0.95, 2
_HELPED_ODDS = 10  # 400 points


def findings_in(ratings: Ratings, threshold: float) -> list[Finding]:
    if (seats := seats_of(ratings)) is None:
        return []
    found = [*stretches(seats, threshold), *_near_perfect(seats)]
    runs = [finding for finding in found if finding.signal == "losing_run"]
    gains = [finding for finding in found if finding.signal != "losing_run"]
    meetings = Meetings(seats)
    if meetings.games.nnz:
        habits = MeetingHabits(meetings)
        gains += [*fed(meetings, habits, threshold), *throwaways(meetings, threshold)]
        gains += rings(meetings, habits, threshold)
        gains = [_with_possible_feeders(meetings, finding) for finding in gains]
    return [*gains, *_worst_runs(ratings, runs, threshold)]


def _near_perfect(seats: Seats) -> Iterator[Finding]:
    """It needs no surprise, so it also serves a pool that is too small to say what is usual."""
    games = seats.evidence_games
    score = np.bincount(seats.player, seats.is_evidence * seats.score)
    expected = np.bincount(seats.player, seats.is_evidence * seats.live_expected)
    is_perfect = (games >= PERFECT_GAMES) & (score >= PERFECT_SCORE * games) & (score >= expected + PERFECT_SURPLUS)
    for player in np.flatnonzero(is_perfect).tolist():
        own = seats.of(player)
        own = own[seats.is_evidence[own]]
        honest = seats.live_expected[own]
        helped = _HELPED_ODDS * honest / (_HELPED_ODDS * honest + 1 - honest)
        yield seats.finding("near_perfect", support(seats.score[own], helped, honest).sum(), own, honest)


def _with_possible_feeders(meetings: Meetings, finding: Finding) -> Finding:
    records = nearly_always_lose_to(meetings, int(meetings.seats.person.searchsorted(finding.person)))
    return replace(finding, possible_feeders=tuple(each for each in records if each not in finding.feeders))


def _worst_runs(ratings: Ratings, runs: Iterable[Finding], threshold: float) -> Iterable[Finding]:
    """Each player's most telling one, if it is unlikely or takes them down to their floor."""
    runs = [replace(run, at_floor=_is_at_floor(ratings, int(run.postings[-1]))) for run in runs]
    runs = [run for run in runs if run.at_floor or run.surprise >= threshold]
    return {run.person: run for run in sorted(runs, key=lambda run: (run.at_floor, run.surprise))}.values()


def _is_at_floor(ratings: Ratings, posting: int) -> bool:
    pool = ratings.pool
    standing = ratings.postings_at(np.array([posting]))[0]
    floor_of = pool.system.extras.get("floor")
    rules = pool.rulebook.at(int(pool.timeline.results[standing["result"]]["at"]))
    return bool(standing.rating <= (floor_of(standing, rules) if floor_of else pool.system.lowest))
