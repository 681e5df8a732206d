"""Whom a verdict moves: the difference between two states of the ledger."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ledger.corrections.comparison import PAIR, comparisons
from ledger.corrections.consequences import Consequence, consequences
from projections import events
from projections.recorded.decisions import PoolRule, Ruling, takes_back
from projections.records import joined, union
from projections.state.ledger_state import LedgerState
from projections.views.printing import Printed
from projections.views.snapshot import Labels, PlayerId, Snapshot
from projections.views.standings import UNRANKED
from projections.views.wording import decisions_in_words, listed

Relation = Literal["opponent", "teammate", "both"]
_MOST_IN_SUBJECT = 3


@dataclass(slots=True)
class Move:
    """A standing that has no result on one side of the verdict has the rating of a newcomer there."""

    player: PlayerId
    pool: str
    category: str | None
    before: float
    after: float
    direct: bool  # took part in a result that the verdict itself changes
    rank_before: int | None
    rank_after: int | None
    relation: Relation | None = None  # to the cheater, in the results that a ban or its lifting changes


@dataclass(slots=True)
class RankChange:
    player: PlayerId
    pool: str
    category: str | None
    before: int | None
    after: int | None


@dataclass(slots=True, repr=False)
class Correction(Printed):
    position: int
    dry_run: bool
    moved: int
    gained: int  # players, like `lost`; `moved` and `reranked` count standings
    lost: int
    reranked: int
    rows: list[Move]  # the largest move first
    ranks: list[RankChange]  # the top of the board first
    duplicate: bool = False  # the same verdict was in force already, and `position` is that one's
    subject: str = ""  # what was decided, such as "the ban of Mal for cheating"
    positions: list[int] = field(default_factory=list)  # of its events that `undo` takes; none in a dry run
    consequences: list[Consequence] = field(default_factory=list)  # all that it does besides moving ratings


def correction(old: LedgerState, new: LedgerState, labels: Labels, *, dry_run: bool, limit: int | None) -> Correction:
    """Accounts that are closed or merged away on either side are the verdict's subjects, and have no Move."""
    decided = [each for each in new.decisions.all[len(old.decisions.all) :] if isinstance(each, Ruling | PoolRule)]
    before, after = Snapshot(old, labels), Snapshot(new, labels)
    if before.moment < after.moment and not any(map(takes_back, decided)):
        before = Snapshot(
            old, labels, after.moment
        )  # a later event brings a later day, and decay that is no correction
    pools = comparisons(before, after)
    pairs = joined([np.empty(0, PAIR), *(pool.pairs for pool in pools)])
    subjects = [*old.verdicts.closed, *old.verdicts.merges, *new.verdicts.closed, *new.verdicts.merges]
    others = ~np.isin(pairs["player"], subjects)
    change = (pairs["after"] - pairs["before"]) * others
    moved = np.flatnonzero((change != 0) | (pairs["direct"] & others))
    reranked = np.flatnonzero(pairs["rank_before"] != pairs["rank_after"])
    height = np.where(pairs["rank_after"] == UNRANKED, pairs["rank_before"] - 0.5, pairs["rank_after"])
    moves = pairs.take(moved[np.argsort(-abs(change[moved]), kind="stable")[:limit]])
    ranks = pairs.take(reranked[np.argsort(height[reranked], kind="stable")[:limit]])
    names = after.players(union(moves["player"], ranks["player"]).tolist())

    def place(index: int, player: int, category: int) -> tuple[PlayerId, str, str | None]:
        return names[player], pools[index].pool.name, pools[index].pool.system.category_name(category)

    rows = []
    for index, player, category, rank_before, rank_after, was, now, direct, *sides in moves.tolist():
        ratings = pools[index].was.system.shown(was), pools[index].now.system.shown(now)
        standing = place(index, player, category)
        rows.append(Move(*standing, *ratings, direct, rank_before or None, rank_after or None, _relation(*sides)))
    return Correction(
        old.position if dry_run else new.position,
        dry_run,
        len(moved),
        len(union(pairs["player"][change > 0])),
        len(union(pairs["player"][change < 0])),
        len(reranked),
        rows,
        [RankChange(*place(*row[:3]), row[3] or None, row[4] or None) for row in ranks.tolist()],
        subject=listed(decisions_in_words(after, decided[:_MOST_IN_SUBJECT]), len(decided)),
        positions=[] if dry_run else [each.position for each in decided if isinstance(each, events.Event)],
        consequences=consequences(before, after, pools, limit),
    )


def _relation(is_opponent: bool, is_teammate: bool) -> Relation | None:
    if is_teammate:
        return "both" if is_opponent else "teammate"
    return "opponent" if is_opponent else None
