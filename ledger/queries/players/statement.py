"""Why a rating is what it is: results, decay and corrections, in the order in which they became known.

It takes four steps:
1. `disturbances` finds the events that may have changed the rating after it was seen, such as a ban.
2. `rewind` looks at the standing just before and just after each of them.
3. A `Bookkeeper` turns those sights into lines. What the rating differs by across a disturbance is its correction.
4. `_add_causes` and `_add_routes` say what caused each correction, and how it reached this player.
"""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Annotated, Unpack

from ledger.arguments import check_page, pool_name
from ledger.queries.fair_play.verdicts import describe, nameless_subjects
from ledger.queries.parameters import Limit, OnePlayer, OnlyPool
from ledger.queries.players.bookkeeping import Bookkeeper, Entry, StatementRow
from ledger.queries.players.disturbances import OTHERS, RULING, Disturbance, accounts_ever_of, disturbances
from ledger.queries.players.rewinding import rewind
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots, number_of
from projections import events
from projections.views.printing import Printed
from projections.views.ratings import Ratings
from projections.views.snapshot import PlayerId, Snapshot

_CAUSES = {
    "rules": "a change of rules",
    "rerate": "the pool was rated anew",
    "season": "a season was dated before recorded results",
    "clock": "the ledger's clock was repaired",
}


@dataclass(slots=True)
class Total:
    pool: str
    category: str | None
    rating: float


@dataclass(slots=True, repr=False)
class Statement(Printed):
    player: PlayerId
    as_of: datetime | None
    position: int
    folded_up_to: int  # corrections up to this position are included in the results' own lines; 0 if none are
    totals: list[Total]
    rows: list[StatementRow]


@question("reader", route="/v1/players/{id}/statement", command="explain", lane="costly")
def statement(
    snapshots: Snapshots,
    player: OnePlayer,
    *,
    pool: OnlyPool = None,
    complete: Annotated[bool, Input("Itemise every correction, however slow.", is_local=True)] = False,
    limit: Limit = None,
    **when: Unpack[AsOf],
) -> Statement:
    """Why a rating is what it is: results, decay and corrections, in the order in which they became known.

    They sum to the rating. Only an admin is told whom a verdict names.
    """
    check_page(limit)
    with snapshots.take(**when) as snapshot:
        return statement_of(snapshot, number_of(snapshot, player), pool_name(pool), complete=complete, limit=limit)


def statement_of(
    snapshot: Snapshot, player: int, pool: str | None, *, complete: bool, limit: int | None, since: int = 0
) -> Statement:
    """`limit` keeps the latest lines of each standing, after one that brings the others forward.

    Corrections before the position `since` are included in the results' own lines.
    """
    state = snapshot.state
    person = state.verdicts.person_of(player)
    accounts = accounts_ever_of(snapshot, person)
    pools = state.pools.values() if pool is None else [state.pool(pool)]
    seats = {each: own for each in pools if len(own := each.seats_of(accounts))}

    found, last_left_out = disturbances(snapshot, seats, complete=complete)
    found = [each for each in found if each.first >= since]
    ending_at = {each.last: each for each in found}
    stops = {state.position, *ending_at, *(each.first - 1 for each in found)}
    sights, cut_short_at = rewind(snapshot, person, list(seats), stops, complete=complete)

    lines: list[Entry] = []
    totals = []
    for (name, category), series in sights.items():
        keeper = Bookkeeper(Ratings(snapshot, state.pools[name]), category)
        keeper.follow(series[0], series[0], is_disturbed=False)
        for old, new in pairwise(series):
            keeper.follow(old, new, is_disturbed=new.position in ending_at)
        if keeper.lines:
            keeper.finish(series[-1])
            lines += keeper.latest(limit)
            system = keeper.now.system
            totals.append(Total(name, system.category_name(category), system.shown(series[-1].rating)))

    rows = [line.row for line in sorted(lines, key=lambda line: line.order)]
    _add_causes(snapshot, rows, ending_at)
    _add_routes(snapshot, rows, ending_at)
    folded_up_to = max(last_left_out, cut_short_at)
    return Statement(snapshot.player(player), snapshot.as_of, state.position, folded_up_to, totals, rows)


def _add_causes(snapshot: Snapshot, rows: list[StatementRow], ending_at: dict[int, Disturbance]) -> None:
    """Gives each line its event, and each correction its cause in words."""
    stamps = snapshot.labels.stamps({row.position for row in rows if row.position})
    corrected = {row.position for row in rows if row.kind == "correction"}
    rulings = [ruling for ruling in snapshot.state.decisions.rulings if ruling.position in corrected]
    described = describe(snapshot, rulings)
    verdicts = {verdict.position: verdict for verdict in described}
    causes = dict(zip(verdicts, nameless_subjects(snapshot, rulings, described), strict=True))
    for row in rows:
        if row.position:
            row.known = snapshot.time(stamps[row.position].recorded)
            row.event = stamps[row.position].id
        if row.kind != "correction":
            continue
        if row.position is None:
            row.cause = "other corrections and late results"
        elif (run := ending_at.get(row.position)) and run.first < run.last and run.sort == RULING:
            row.cause = "many decisions at once"
            row.event = None  # a verdict's id may name the accused
        elif run and run.first < run.last:
            row.cause = "results that arrived late" + (f", up to {row.event}" if row.event else "")
        elif row.position in verdicts:
            row.verdict = verdicts[row.position]
            row.cause = causes[row.position]
        elif stamps[row.position].type in _CAUSES:
            row.cause = _CAUSES[stamps[row.position].type]
        else:
            kind = stamps[row.position].type
            row.cause = f"the {kind} {row.event} arrived late" if row.event else f"a {kind} arrived late"


def _add_routes(snapshot: Snapshot, rows: list[StatementRow], ending_at: dict[int, Disturbance]) -> None:
    """Says how a verdict, or others' late results, reached a standing whose own results are as they were."""
    about_results = {position for position, run in ending_at.items() if run.sort == OTHERS}
    for ruling in snapshot.state.decisions.rulings:
        if not isinstance(ruling, events.Undo) or ruling.target in about_results:  # not the undo of a rule or a season
            about_results.add(ruling.position)
    direct = {(row.pool, row.position) for row in rows if row.removed or row.added}
    for row in rows:
        if row.kind == "correction" and row.position in about_results and not (row.removed or row.added):
            row.through = "category" if (row.pool, row.position) in direct else "opponent"
