"""Whom a verdict moves: the difference between two states of the ledger."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ledger.admission.batch import EVERY_MOVE, MoveFilter
from ledger.corrections.comparison import PAIR, comparisons
from ledger.corrections.consequences import Consequence, consequences
from ledger.text import folded
from projections import events
from projections.recorded.decisions import Decision, PoolRule, Ruling, takes_back
from projections.records import Array, joined, union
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
    games_with: int = 0  # how many of those they played beside the cheater
    games_against: int = 0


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
    lost_a_point: int = 0  # the players whom it costs a point or more


def correction(
    old: LedgerState,
    new: LedgerState,
    labels: Labels,
    *,
    dry_run: bool,
    limit: int | None,
    among: MoveFilter = EVERY_MOVE,
    only_pools: Collection[str] = (),
) -> Correction:
    """Accounts that are closed or merged away on either side are the verdict's subjects, and have no Move."""
    decided = [each for each in new.decisions.all[len(old.decisions.all) :] if isinstance(each, Ruling | PoolRule)]
    before, after = either_side(old, new, labels, decided)
    pools = comparisons(before, after, only_pools)
    pairs = joined([np.empty(0, PAIR), *(pool.pairs for pool in pools)])
    subjects = [*old.verdicts.closed, *old.verdicts.merges, *new.verdicts.closed, *new.verdicts.merges]
    others = ~np.isin(pairs["player"], subjects)
    change = (pairs["after"] - pairs["before"]) * others
    moved = np.flatnonzero((change != 0) | (pairs["direct"] & others))
    reranked = np.flatnonzero(pairs["rank_before"] != pairs["rank_after"])
    height = np.where(pairs["rank_after"] == UNRANKED, pairs["rank_before"] - 0.5, pairs["rank_after"])
    moves = _chosen(after, pairs, moved[np.argsort(-abs(change[moved]), kind="stable")], among, limit)
    ranks = pairs.take(reranked[np.argsort(height[reranked], kind="stable")[:limit]])
    names = after.players(union(moves["player"], ranks["player"]).tolist())

    def place(index: int, player: int, category: int) -> tuple[PlayerId, str, str | None]:
        return names[player], pools[index].pool.name, pools[index].pool.system.category_name(category)

    rows = []
    for index, player, category, rank_before, rank_after, was, now, direct, against, beside in moves.tolist():
        move = Move(
            *place(index, player, category),
            before=pools[index].was.system.shown(was),
            after=pools[index].now.system.shown(now),
            direct=direct,
            rank_before=rank_before or None,
            rank_after=rank_after or None,
            relation=_relation(against > 0, beside > 0),
            games_with=beside,
            games_against=against,
        )
        rows.append(move)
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
        lost_a_point=len(union(pairs["player"][change <= -1])),
    )


def _chosen(snapshot: Snapshot, pairs: Array, indices: Array, among: MoveFilter, limit: int | None) -> Array:
    """A cheater's opponents or teammates come in order of their games with them: the closest may hardly move."""
    if among.relation:
        games = pairs[among.relation][indices]
        indices = indices[np.argsort(-games, kind="stable")[: np.count_nonzero(games)]]
    if wanted := folded(among.name or ""):
        players = snapshot.players(pairs["player"][indices].tolist())
        matching = [number for number, player in players.items() if wanted in folded(f"{player}|{player.name or ''}")]
        indices = indices[np.isin(pairs["player"][indices], matching)]
    return pairs.take(indices[among.offset :][:limit])


def either_side(
    old: LedgerState, new: LedgerState, labels: Labels, decided: Sequence[Decision]
) -> tuple[Snapshot, Snapshot]:
    """The snapshots to compare. A later event brings a later day, and decay that is no correction."""
    before, after = Snapshot(old, labels), Snapshot(new, labels)
    if before.moment < after.moment and not any(map(takes_back, decided)):
        before = Snapshot(old, labels, after.moment)
    return before, after


def _relation(is_opponent: bool, is_teammate: bool) -> Relation | None:
    if is_teammate:
        return "both" if is_opponent else "teammate"
    return "opponent" if is_opponent else None
