"""Keeping a long replay out of the write lock, so that other writes go on in the meantime.

A write is tried under the lock. If it turns out to reach far back, it is rolled back, and its events are rehearsed with
no lock held. The next try is checked anew, and takes over the rehearsal's pools as drafts.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from projections.recorded.timeline import Timeline
from projections.state.draft import Draft, HeadStart
from projections.state.ledger_state import LedgerState, Page
from projections.state.pool import Pool
from projections.state.revision import Revision

LONG_SEATS = 200_000  # a tenth of a second's replay
SHARED_SEATS = 4_000_000  # other processes get a longer replay from the cache, where they would make writes wait for it
_STANDINGS_A_SEAT = 8  # reading this many from their segments takes about as long as replaying a seat
MOST_REHEARSALS = 5  # of one write. Each catches up on the one before, and the last try does the rest under the lock


@dataclass(frozen=True)
class Rehearsal:
    """What a write has worked out ahead. Its first try has nothing."""

    more_allowed: int = 0
    drafts: Mapping[str, Draft] = field(default_factory=dict)  # by the pool's key
    rated: LedgerState | None = None  # the state with those drafts, if they have been replayed
    is_worth_sharing: bool = False


class Postponed(Exception):
    """The write needs a rehearsal first, and nothing of it is stored."""

    def __init__(self, attempt: "Attempt", *, can_be_rated: bool) -> None:
        self._attempt = attempt
        self._can_be_rated = can_be_rated  # events that have not passed review may not even replay
        self.is_admitted = attempt.is_admitted

    def rehearse(self) -> Rehearsal:
        first, earlier = self._attempt.first, self._attempt.rehearsal
        rate_all(first)
        attempt = Attempt(first, replace(earlier, more_allowed=0))
        state, revisions = attempt.revised(first, Page.joined(self._attempt.pages))
        pools = (pool for pool in state.pools.values() if pool.key in revisions)
        drafts = {pool.key: Draft(pool, revisions[pool.key], first.position, len(first.players)) for pool in pools}
        if not self._can_be_rated:
            return Rehearsal(earlier.more_allowed - 1, drafts)
        is_long = rate_all(state) > SHARED_SEATS
        return Rehearsal(earlier.more_allowed - 1, drafts, state, is_long or earlier.is_worth_sharing)


class Attempt:
    """One try at a write. It makes the states that follow `first`, and raises Postponed where that would take long."""

    def __init__(self, first: LedgerState, rehearsal: Rehearsal) -> None:
        self.first = first
        self.rehearsal = rehearsal
        self.is_admitted = False  # whether its events have passed every check
        self.pages: list[Page] = []  # kept only if they may have to be rehearsed
        self._drafts = dict(rehearsal.drafts)  # that are still to be used
        self._touched: set[str] = set()

    def after(self, state: LedgerState, page: Page) -> LedgerState:
        """Like `state.after(page)`."""
        if self.rehearsal.more_allowed:
            self._forget_pages_after(state)
            self.pages.append(page)
        return self.revised(state, page)[0]

    def revised(self, state: LedgerState, page: Page) -> tuple[LedgerState, dict[str, Revision]]:
        """The next state, and what it did to each pool that it touched."""
        revisions: dict[str, Revision] = {}
        head_starts: dict[str, HeadStart] = {}
        seats_to_move = 0

        def apply(pool: Pool, revision: Revision) -> Timeline:
            nonlocal seats_to_move
            revisions[pool.key] = revision
            head_start = None
            if draft := self._drafts.get(pool.key):
                head_start = head_starts[pool.key] = draft.head_start(revision)
            elif pool.key in self.rehearsal.drafts and revision.seats_to_move > LONG_SEATS:
                self.rehearsal = replace(self.rehearsal, more_allowed=0)  # no one draft can serve two long revisions
            seats_to_move += (head_start.rest if head_start else revision).seats_to_move
            if seats_to_move > LONG_SEATS and self.rehearsal.more_allowed:
                raise Postponed(self, can_be_rated=self.is_admitted)
            return head_start.timeline() if head_start else revision.applied()

        later = state.after(page, apply)
        self._touched.update(revisions)
        self._take_over_journals(later, head_starts)
        return later, revisions

    def before_commit(self, last_state: Callable[[], LedgerState], *, is_read: bool) -> None:
        self.is_admitted = True
        if self.rehearsal.more_allowed:
            self.before_replay(last_state(), is_read=is_read)

    def before_replay(self, state: LedgerState, *, is_read: bool) -> None:
        """Postpones a write that makes a long replay due, or that would wait for one because a rating `is_read`."""
        is_due = is_read or bool(self.rehearsal.drafts)
        if self.rehearsal.more_allowed and self._old_seats_to_replay(state, is_due) > LONG_SEATS:
            self._forget_pages_after(state)
            raise Postponed(self, can_be_rated=True)

    def _forget_pages_after(self, state: LedgerState) -> None:
        """Drops the pages of a batch that was then refused."""
        while self.pages and self.pages[-1].position > state.position:
            self.pages.pop()

    def _take_over_journals(self, later: LedgerState, head_starts: Mapping[str, HeadStart]) -> None:
        """Offers each pool its draft's journal. A draft is dropped once all its results have arrived."""
        for key, head_start in head_starts.items():
            pool = later.pool_with_key(key)
            draft = head_start.draft
            if pool and pool.rulebook.has_postings_like(draft.pool.rulebook):
                if self.rehearsal.rated:
                    head_start.offer_journal(pool)
                if len(head_start.new.rows) + len(head_start.rest.new.rows) >= len(draft.indices):
                    del self._drafts[key]

    def _old_seats_to_replay(self, state: LedgerState, is_due: bool) -> int:
        was, now = self.first.verdicts, state.verdicts
        seats = 0
        # Even finding a player's first game would take too long.
        judges_players = now is not was and not self.rehearsal.rated and len(now.players_treated_otherwise(was))
        for key in self._touched:
            before, pool = self.first.pool_with_key(key), state.pool_with_key(key)
            if before is None or pool is None or key in state.undone_pools:
                continue
            if judges_players:
                seats += len(before.timeline.seats)
            elif is_due or now is not was or pool.rulebook is not before.rulebook:
                old_seats = max(pool.seats_to_replay - len(pool.timeline.seats) + len(before.timeline.seats), 0)
                standings = pool.standings_to_fetch(old_seats)
                standings += pool.standings_to_write if self.rehearsal.is_worth_sharing else 0
                seats += old_seats + standings // _STANDINGS_A_SEAT
        return seats


def rate_all(state: LedgerState) -> int:
    """Replays whatever is pending, and says how many seats that took."""
    return sum(pool.rate() for pool in state.pools.values())
