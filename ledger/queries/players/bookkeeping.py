"""Makes the lines of one standing's statement, which add up to its rating.

A Sight is the standing as people saw it at one position of the log, with the results recorded since the sight before.
The Bookkeeper walks from sight to sight with a running balance. Each result, stretch of decay and season adds its own
change. Whatever then still separates the balance from the rating that was seen is a correction.

To find out why a line is there, call `Bookkeeper.follow` with one pair of sights at a time, and read its `lines`.
"""

import math
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from ledger.queries.fair_play.verdicts import VerdictRow
from ledger.queries.players.outcomes import note_outcome
from ledger.queries.players.rewinding import Sight
from projections.recorded.timeline import KINDS, PLAYED
from projections.records import Record
from projections.views.protection import SparedFor
from projections.views.ratings import Drift, Ratings, drifts
from projections.views.wording import protection_in_words

_ROUNDING = 1e-9  # points: a difference this small is left by adding floats in another order


@dataclass(slots=True)
class StatementRow:
    pool: str
    category: str | None
    kind: str  # start, brought_forward, a kind of result such as game or adjustment, decay, season or correction
    before: float
    after: float
    change: float
    at: datetime | None = None  # when it happened
    known: datetime | None = None  # when it was recorded
    position: int | None = None
    event: str | None = None
    score: float | None = None  # of a result, like `expected`
    expected: float | None = None
    cause: str | None = None  # of a correction; or a season's name
    verdict: VerdictRow | None = None
    removed: list[int] = field(default_factory=list)  # the positions of the player's results that it took away
    added: list[int] = field(default_factory=list)  # and of those that it brought back, or in from another account
    through: Literal["opponent", "category"] | None = None  # whose rating passed it on, if it touched no result here
    # These are of a game, as in a history.
    scores: list[float] | None = None
    place: int | None = None
    side_count: int | None = None
    left: bool = False
    protected: bool = False
    spared: float = 0
    spared_for: SparedFor | None = None

    @property
    def what(self) -> str:
        kind = self.kind.replace("_", " ")
        if self.cause:
            return f"{kind}: {self.cause}"
        remark = protection_in_words(self)
        return " ".join(filter(None, [kind, self.event, remark and f"({remark})"]))


class Entry(NamedTuple):
    order: int  # the position at which it became known, by which the lines of several standings are put in order
    row: StatementRow


class Bookkeeper:
    def __init__(self, now: Ratings, category: int) -> None:
        self.now = now
        self.category = category
        self.lines: list[Entry] = []
        self.balance = 0.0
        self._day: int | None = None  # up to which decay has lines; None while there is no standing to decay
        self._last_played = 0  # a moment
        self._seasons_shown: set[int] = set()  # their positions
        self._overdue: int | None = None  # the position of a result that came after its day's decay had been shown

    def follow(self, old: Sight, new: Sight, *, is_disturbed: bool) -> None:
        """Adds the lines for what was recorded between two sights.

        It `is_disturbed` if that is a verdict, a late result or anything else that changed the past. Then all that it
        changed is one correction, at the end.
        """
        if is_disturbed and (len(new.postings) or new.rating != old.rating):
            self._add_drifts(old.day, old.moment, old, new.position)  # what had decayed before it came
        for posting, result, outcome in zip(new.postings, new.results, new.outcomes, strict=True):
            row = self._add_result(posting, result, new, is_disturbed=is_disturbed)
            if row.kind == "game":
                note_outcome(row, self.now, posting, outcome)
        if self._day is None and new.exists:  # a verdict brought the standing into being
            self._open(old.rating, new.day, new.position)
            self._last_played = new.moment
        if self._day is not None:
            self._correct_to(new, is_disturbed=is_disturbed)
        if not new.exists:
            self._day = None
        self._overdue = None

    def finish(self, last: Sight) -> None:
        """Adds what has moved the rating since the last line, up to the moment that is read."""
        snapshot = self.now.snapshot
        self._add_drifts(snapshot.day, snapshot.moment, last, snapshot.state.position)
        if not last.exists and _differ(last.rating, self.balance):
            self._add("start", last.rating, snapshot.state.position)  # no result is left, and the seed has moved

    def latest(self, limit: int | None) -> list[Entry]:
        """The last lines, after one that brings the others forward."""
        if limit is None or len(self.lines) <= limit + 1:
            return self.lines
        order, last = self.lines[-limit - 1]
        nothing = self.now.system.shown(0)
        forward = StatementRow(last.pool, last.category, "brought_forward", nothing, last.after, last.after)
        return [Entry(order, forward), *self.lines[len(self.lines) - limit :]]

    def _add_result(self, posting: Record, result: Record, seen: Sight, *, is_disturbed: bool) -> StatementRow:
        before, after, day, score, expected = posting[["before", "rating", "as_of", "score", "expected"]].item()
        position, kind, at = result[["position", "kind", "at"]].item()
        if self._day is None:
            self._open(before, day, position)
        elif day < self._day:
            self._overdue = position
        else:
            self._add_drifts(day, at, seen, position)
            if not is_disturbed and _differ(before, self.balance):  # by something that is not itemised
                self._add("correction", before, position, position=self._overdue)
        self._last_played = at

        if _differ(before, self.balance):  # a late result adds its own change, and a correction then has the rest
            after = self.balance + (after - before)
        row = self._add(KINDS[kind], after, position, position=position, at=at)
        if kind in PLAYED:
            row.score = score
            row.expected = None if math.isnan(expected) else expected
        return row

    def _open(self, rating: float, day: int, order: int) -> None:
        if not self.lines or rating != self.balance:  # a start can move while it is not used, as a seed does
            self._add("start", rating, order)
        self._day = day

    def _correct_to(self, seen: Sight, *, is_disturbed: bool) -> None:
        """Adds a correction, unless decay and seasons alone lead from the balance to the rating that was seen."""
        coming = self._drifts(seen.day, seen.moment, seen)
        if not _differ(seen.rating, coming[-1].after if coming else self.balance):
            return
        self._add_drifts(seen.day, seen.moment, seen, seen.position)
        cause = seen.position if is_disturbed else self._overdue
        row = self._add("correction", seen.rating, seen.position, position=cause)
        if is_disturbed:
            row.removed = list(seen.removed)
            row.added = list(seen.added)

    def _drifts(self, day: int, moment: int, seen: Sight) -> list[Drift]:
        """The decay and the seasons up to then that have no line yet, by the rules that were known at this sight."""
        if self._day is None:
            return []
        book = seen.rulebook
        begun = range(book.season_at(self._last_played) + 1, book.season_at(moment) + 1)
        seasons = [number for number in begun if book.seasons[number].position not in self._seasons_shown]
        return drifts(self.now.snapshot, book, self.balance, self._day, day, seasons)

    def _add_drifts(self, day: int, moment: int, seen: Sight, order: int) -> None:
        for drift in self._drifts(day, moment, seen):
            if drift.season:
                row = self._add("season", drift.after, order, position=drift.season.position, at=drift.at)
                row.cause = drift.season.name
                self._seasons_shown.add(drift.season.position)
            else:
                self._add("decay", drift.after, order, at=drift.at)
        if self._day is not None:
            self._day = max(self._day, day)

    def _add(
        self, kind: str, after: float, order: int, *, position: int | None = None, at: int | None = None
    ) -> StatementRow:
        system = self.now.system
        row = StatementRow(
            pool=self.now.pool.name,
            category=system.category_name(self.category),
            kind=kind,
            before=system.shown(self.balance),
            after=system.shown(after),
            change=system.shown(after - self.balance),
            at=None if at is None else self.now.snapshot.time(at),
            position=position,
        )
        if self.lines:
            order = max(order, self.lines[-1].order)  # within a batch, lines keep the order of play
        self.lines.append(Entry(order, row))
        self.balance = after
        return row


def _differ(one: float, other: float) -> bool:
    return abs(one - other) > _ROUNDING
