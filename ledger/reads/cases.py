"""Looking back at a verdict."""

from ledger.arguments import check_page
from ledger.snapshots import Snapshots, number_of
from projections import events
from projections.errors import NotFound
from projections.state.decisions import Decision, PoolRule, Ruling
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
