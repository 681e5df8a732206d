"""Findings as an admin reads them: with names, games and a sentence that could be put to the player."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from ledger.queries.fair_play.signals.finding import Feeder, Finding, Signal, first_looked_at
from ledger.snapshots import AsOf, Snapshots
from projections import events
from projections.state.ledger_state import LedgerState
from projections.state.pool import Pool
from projections.views.ratings import Ratings
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.wording import counted, listed, span_in_words

THRESHOLD = 2.0  # the least surprise
SIGNALS: dict[Signal, str] = {
    "above_expectation": "Far above their other games",
    "new_account": "New, and far above the field",
    "near_perfect": "Hardly ever loses",
    "fed": "Fed by one opponent",
    "throwaways": "Fed by accounts that play nobody else",
    "ring": "Head of a ring",
    "losing_run": "Losing run",
}
_MOST_NAMED = 10


@dataclass
class Suspicion:
    player: PlayerId
    signal: Signal
    surprise: float  # powers of ten by which misconduct explains the results better than luck
    games: int
    score: float
    expected: float
    change: float
    first: datetime
    last: datetime
    opponent: PlayerId | None
    at_floor: bool
    evidence: str
    feeders: list[PlayerId]
    ring: list[PlayerId]  # all of it, the head first
    events: list[str]  # the ids of the games, in order of play
    new: bool  # some of them came after the player's last ban, unban or clearing, or there has been none
    closed: bool  # for abuse or for being underage, which leaves their games in the ratings


def findings_of(
    snapshots: Snapshots, snapshot: Snapshot, pool: Pool, when: AsOf, threshold: float = THRESHOLD
) -> list[Finding]:
    """The most surprising first. They are worked out once for a position."""

    def work() -> list[Finding]:
        from ledger.queries.fair_play.signals.search import findings_in  # which imports SciPy

        return sorted(findings_in(Ratings(snapshot, pool), threshold), key=lambda finding: -finding.surprise)

    terms = None if threshold == THRESHOLD else threshold
    return snapshots.once(snapshot, ("suspects", pool.key), work, when, terms=terms).result


def looked_at_since(snapshot: Snapshot, pool: Pool) -> datetime | None:
    """None unless the pool is so large that its earlier results were left out."""
    first = first_looked_at(Ratings(snapshot, pool))
    return snapshot.time(pool.timeline.results[first]["at"]) if first else None


def suspicions(snapshot: Snapshot, pool: Pool, findings: Sequence[Finding]) -> list[Suspicion]:
    """One for each finding, in the same order."""
    ratings = Ratings(snapshot, pool)
    last_judged = _last_judged(snapshot.state)
    feeders = (each.person for finding in findings for each in (*finding.feeders, *finding.possible_feeders))
    players = snapshot.players([*feeders, *(finding.person for finding in findings)])
    rows = []
    for finding in findings:
        postings = ratings.postings_at(finding.postings)
        results = pool.timeline.results.take(postings["result"])
        stamps = snapshot.labels.stamps(positions := results["position"].tolist())
        player = players[finding.person]
        own_feeders = [players[each.person] for each in finding.feeders]
        row = Suspicion(
            player=player,
            signal=finding.signal,
            surprise=finding.surprise,
            games=len(postings),
            score=float(finding.scores.sum()),
            expected=float(finding.expected.sum()),
            change=float(np.sum(postings["rating"] - postings["before"])),
            first=snapshot.time(results["at"][0]),
            last=snapshot.time(results["at"][-1]),
            opponent=own_feeders[0] if finding.signal == "fed" else None,
            at_floor=finding.at_floor,
            evidence="",
            feeders=own_feeders + [players[each.person] for each in finding.possible_feeders],
            ring=[player, *own_feeders] if finding.signal == "ring" else [],
            events=[stamps[position].id or "" for position in positions],
            new=max(positions) > last_judged.get(finding.person, 0),
            closed=bool(snapshot.state.verdicts.bans_of(finding.person)),
        )
        row.evidence = _in_words(row, finding, players)
        rows.append(row)
    return rows


def _last_judged(state: LedgerState) -> dict[int, int]:
    """For each person, the position of the latest ban, unban or clearing that stands. One that came before a merge
    was no look at the other account, so it is left out."""
    judged = {}
    for decision in state.decisions.standing:
        if isinstance(decision, events.Ban | events.Unban | events.Clear):
            judged[state.verdicts.person_of(decision.player)] = decision.position
        elif isinstance(decision, events.Merge) and decision.player in state.verdicts.merges:
            judged.pop(state.verdicts.person_of(decision.player), None)
    return judged


def _in_words(row: Suspicion, finding: Finding, players: Mapping[int, PlayerId]) -> str:
    scored = f"Scored {round(row.score, 1):g} of {row.games}"
    names = [players[each.person].shown for each in finding.feeders]
    against = listed(names[:_MOST_NAMED], len(names))
    measure = "the other games suggest a score of"
    match row.signal:
        case "losing_run":
            what = f"Lost {row.games} in a row"
        case "new_account":
            what = f"New, and far above the field: scored {round(row.score, 1):g} of the first {row.games}"
            measure = "an average player would score"
        case "near_perfect":
            what = scored
            measure = "the ratings expected"
        case "throwaways":
            what = f"{scored} against {len(names)} accounts that play hardly anyone else ({against})"
        case _:
            what = f"{scored} against {against}" if names else scored
    when = span_in_words(row.first.date(), row.last.date())
    floor = ", down to the floor" if row.at_floor else ""
    sentences = [f"{what}, {when}, where {measure} {row.expected:.1f}: {row.change:+.0f} points{floor}."]
    if meetings := finding.meetings:
        who = "They also met each other" if row.signal == "ring" else "The two met"
        usual = f"{meetings.by_chance:.1f}" if meetings.by_chance >= 0.1 else "under 0.1"
        sentences.append(f"{who} {counted(meetings.times, 'time')}, where chance would give {usual}.")
    if finding.possible_feeders:
        records = (_record_in_words(each, players) for each in finding.possible_feeders)
        sentences.append(f"Possible feeders: {', '.join(records)}.")
    return " ".join(sentences)


def _record_in_words(feeder: Feeder, players: Mapping[int, PlayerId]) -> str:
    return f"{players[feeder.person].shown} ({feeder.games - feeder.score:g}-{feeder.score:g})"
