"""For an admin who works a case: what a verdict did, the games that are struck, and the log in words."""

from collections.abc import Collection
from typing import Unpack

from ledger.arguments import check_page, pool_name
from ledger.snapshots import AsOf, Snapshots, names_in, number_of, person_of
from ledger.store.mapper import event_of
from projections import events
from projections.errors import NotFound
from projections.recorded.decisions import Decision, PoolRule, Ruling
from projections.views import log_lines as lines_view
from projections.views import struck
from projections.views.correction import Correction, correction


def verdict(snapshots: Snapshots, position: int, *, limit: int | None = None) -> Correction:
    """What the verdict, season, re-rating or change of rules at this position did, when it was given.

    Verdicts that were given together, such as the bans of a ring, count as one: each standing has one net figure.
    """
    check_page(limit)
    with snapshots.take() as snapshot:
        state = snapshot.state
        decisions = {each.position: each for each in state.decisions.all if isinstance(each, Ruling | PoolRule)}
        if position not in decisions:
            stamp = snapshot.labels.stamps([position]).get(position) if 0 < position <= state.position else None
            what = f"that is a {stamp.type} event" if stamp else f"the log ends at {state.position}"
            raise NotFound(f"there is no verdict at position {position}; {what}")
        first = last = position
        while _are_given_together(decisions.get(first - 1), decisions[first]):
            first -= 1
        while _are_given_together(decisions[last], decisions.get(last + 1)):
            last += 1
        new = state.known_at(last)
        return correction(new.known_at(first - 1), new, snapshot.labels, dry_run=False, limit=limit)


def ban_reasons(snapshots: Snapshots, player: str) -> list[events.Reason]:
    """The reasons for which this person's accounts are banned. Each is lifted by an `unban` of its own."""
    with snapshots.take() as snapshot:
        return sorted({ban.reason for ban in snapshot.state.verdicts.bans_of(number_of(snapshot, player))})


def _are_given_together(one: Decision | None, other: Decision | None) -> bool:
    """The events of a batch share their recording time."""
    return isinstance(one, events.Verdict) and isinstance(other, events.Verdict) and one.recorded == other.recorded


def struck_games(
    snapshots: Snapshots,
    player: str,
    opponent: str | None = None,
    *,
    pool: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    **when: Unpack[AsOf],
) -> struck.StruckGames:
    """The player's games that a void, replacement, ban or merge keeps out of `history` and `versus`, and the record
    in them against each opponent. `limit` and `offset` count back from the latest."""
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        own, other = person_of(snapshot, player), None if opponent is None else person_of(snapshot, opponent)
        return struck.struck_games(snapshot, own, other, pool_name(pool), limit=limit, offset=offset)


def log_lines(snapshots: Snapshots, positions: Collection[int]) -> list[lines_view.LogLine]:
    """The events at these positions in words, in order of position, and whether each still stands."""
    with snapshots.take() as snapshot:
        state, log = snapshot.state, names_in(snapshot).log
        rows = log.at_positions([position for position in positions if position <= state.position])
        stored = sorted(map(event_of, rows), key=lambda event: event.position)
        lines, first, last = lines_view.log_lines(snapshot, stored), 0, 0
        for event, line in zip(stored, lines, strict=True):
            if isinstance(event, lines_view.RESULTS | events.Import):
                if event.position > last:
                    first, last = log.batch_with(event.position, state.position, state.decisions.repairs)
                line.batch = (first, last) if first < last else None
        return lines
