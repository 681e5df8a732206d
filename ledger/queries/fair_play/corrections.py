"""The feed of corrections, from which a service tells players why their ratings moved."""

import time
from dataclasses import dataclass, field, replace
from typing import Annotated

from ledger.arguments import check_page, pool_name
from ledger.corrections.entries import CorrectionCause, FeedEntry, entries_after
from ledger.corrections.moves import PoolMoves
from ledger.queries.parameters import Limit, Offset, OnlyPool
from ledger.queries.question import Input, question
from ledger.snapshots import Snapshots, names_in
from projections.errors import LedgerError, Problem, Refused, Unavailable
from projections.events.fields import MAX_POSITION
from projections.state.ledger_state import LedgerState
from projections.views.printing import Printed
from projections.views.snapshot import PlayerId, Snapshot

_PAGE_SECONDS = 10  # after which a page with a limit begins no further correction, however few rows it has
After = Annotated[int, Input("Only those after this position.", "POSITION", least=0, most=MAX_POSITION)]


@dataclass(slots=True)
class CorrectionRow:
    position: int  # of the verdict; or of the last one, if several were given together
    cause: CorrectionCause
    player: PlayerId
    pool: str
    category: str | None
    before: float
    after: float
    direct: bool  # took part in a result that the verdict itself changes


@dataclass(slots=True, repr=False)
class Corrections(Printed):
    position: int  # every correction up to here has been given in full
    offset: int = 0  # and this many rows of the next
    more: bool = False
    rows: list[CorrectionRow] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # pools that were then rated by a plug-in which they have left


@question("reader", command="corrections", lane="feed")
def corrections(
    snapshots: Snapshots,
    after: After = 0,
    *,
    pool: OnlyPool = None,
    limit: Limit = None,
    offset: Offset = 0,
    until: int | None = None,
) -> Corrections:
    """Whose rating each verdict, replacement, undo and re-rating moved, oldest first. It never names the accused.

    It has every direct move, and any other of a point or more, up to the position `until`. To go on, pass the answer's
    `position` as `after`, with its `offset`.
    """
    check_page(limit, offset)
    with snapshots.take() as seen, replace(snapshots, lenses=()).take() as whole:
        end = whole.state.position
        if not 0 <= after <= end:
            raise Refused(Problem(f"must be from 0 to {end}", "after"))
        wanted = seen.only_pools if pool is None else {seen.state.recorded_pool(pool_name(pool)).name}
        last = end if until is None else max(min(until, end), after)
        names = names_in(whole)
        deadline = time.monotonic() + _PAGE_SECONDS
        page = Corrections(last)
        for done, entry in enumerate(entries_after(whole.state, names.log, after)):
            if entry.position > last:
                break
            page_that_ends_here = replace(page, position=entry.position - 1, offset=offset, more=True)
            if limit is not None and (len(page.rows) == limit or (done and time.monotonic() > deadline)):
                return page_that_ends_here
            moves = snapshots.moves.of(entry, whole.state, names, snapshots.progress)
            unrated = [name for name in moves.unrated if wanted is None or name in wanted]
            if fault := _fault_in(whole.state, unrated):
                if page.rows:
                    return page_that_ends_here
                raise Unavailable(f"the correction at position {entry.position} has to wait: {fault}")
            page.left_out += [name for name in unrated if name not in page.left_out]
            pools = [each for each in moves.pools if wanted is None or each.pool in wanted]
            rows = _rows(seen, entry, pools, offset, None if limit is None else limit - len(page.rows))
            page.rows += rows
            count = sum(len(each.rows) for each in pools)
            if offset + len(rows) < count:
                return replace(page_that_ends_here, offset=offset + len(rows))
            offset = max(offset - count, 0)
        return page


def _fault_in(state: LedgerState, pools: list[str]) -> str | None:
    """Why one of these pools cannot be rated today. That can be mended, and to pass over its rows would lose them."""
    try:
        for name in pools:
            if name in state.pools:
                state.pool(name).rate()
    except LedgerError as error:
        return str(error)
    return None


def _rows(
    snapshot: Snapshot, entry: FeedEntry, pools: list[PoolMoves], offset: int, limit: int | None
) -> list[CorrectionRow]:
    rows: list[CorrectionRow] = []
    for pool, system_before, system, moves in pools:
        own = moves[offset:][: None if limit is None else limit - len(rows)]
        offset = max(offset - len(moves), 0)
        players = snapshot.players(own["player"].tolist())
        for player, category, before, after, direct in own.tolist():
            standing = players[player], pool, system.category_name(category)
            ratings = system_before.shown(before), system.shown(after)
            rows.append(CorrectionRow(entry.position, entry.cause, *standing, *ratings, direct))
    return rows
