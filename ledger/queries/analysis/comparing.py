"""Two boards side by side: at two dates, or as it is and as it might have been."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Unpack

from ledger.admission.commands import refuse
from ledger.admission.text import When, moment_to_read
from ledger.arguments import pool_name
from ledger.queries.analysis.rerating import check_fit, rulebook_for
from ledger.queries.frames import categories_of, frame_of, pl, report
from ledger.queries.parameters import Category, OneOrSeveral, OnePool, listed, numbers_from
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots, person_of
from projections import events
from projections.state.ledger_state import Page
from projections.views.snapshot import PlayerId
from projections.views.standings import UNRANKED, Standings

if TYPE_CHECKING:
    from ledger.queries.report import Report


Since = Annotated[When, Input("The earlier board.", "T", example="2026-01-01", flags=("--from",), query="from")]
OtherValues = Annotated[
    Mapping[str, float] | None,
    Input(
        "Another value, such as k=24. Repeatable.", "NAME=NUMBER", flags=("--param",), query="param", read=numbers_from
    ),
]


@dataclass
class DiffRow:
    player: PlayerId
    category: str | None
    before: float | None
    after: float | None
    change: float | None
    rank_before: int | None
    rank_after: int | None
    rank_change: int | None
    games: int | None


@dataclass
class Diff:
    as_of: datetime | None
    position: int
    pool: str
    system: str
    since: datetime
    names: dict[str, str]  # the display names, by id
    total: int
    rows: list[DiffRow]


@dataclass
class WhatIfRow:
    player: PlayerId
    category: str | None
    rank: int | None
    rating: float | None
    what_if_rank: int | None
    what_if_rating: float | None
    change: float | None
    rank_change: int | None


@dataclass
class WhatIf:
    as_of: datetime | None
    position: int
    pool: str
    system: str
    what_if_system: str
    params: dict[str, float]
    contexts: list[str] | None  # None if they are the pool's own
    without: list[PlayerId]
    notes: list[str]
    names: dict[str, str]  # the display names, by id
    total: int
    rows: list[WhatIfRow]


@question("reader", route="/v1/pools/{pool}/diff", command="diff", lane="costly", report=Diff)
def diff(
    snapshots: Snapshots, since: Since, *, pool: OnePool = None, category: Category = None, **when: Unpack[AsOf]
) -> "Report":
    """Risers, fallers and changes of rank between two dates, the highest rise first."""
    with snapshots.take(**when) as snapshot:
        start = moment_to_read("from", since, snapshot.state.zone)
        found = snapshot.state.pool(pool_name(pool))
        if start > snapshot.moment:
            refuse("from", f"is after the other board's date, {snapshot.time(snapshot.moment):%Y-%m-%d %H:%M}")
        rows = _side_by_side(Standings(replace(snapshot, at=start), found), Standings(snapshot, found), category)
        games = (pl.col("games_after") - pl.col("games_before").fill_null(0)).clip(lower_bound=0)
        moved = pl.col("change").ne_missing(0) | pl.col("rank_before").ne_missing(pl.col("rank_after"))
        rows = rows.with_columns(games=games).filter(moved | (pl.col("games") > 0))
        order = [-pl.col("change"), pl.col("player"), pl.col("order")]
        return report(rows, snapshot, found, of=DiffRow, order=order, since=snapshot.time(start))


@question("admin", route="/v1/pools/{pool}/what-if", command="what-if", lane="analysis", report=WhatIf)
def what_if(
    snapshots: Snapshots,
    pool: OnePool = None,
    *,
    system: Annotated[str | None, Input("Another rating system.", example="glicko2")] = None,
    params: OtherValues = None,
    contexts: Annotated[
        Sequence[str] | None,
        Input("A context that the pool would list. Repeatable.", flags=("--context",), query="context"),
    ] = None,
    without: Annotated[OneOrSeveral, Input("A player to leave out. Repeatable.", "PLAYER")] = (),
    category: Category = None,
    **when: Unpack[AsOf],
) -> "Report":
    """The same games under other rules, or without a player, beside the real board."""
    params = dict(params or {})
    with snapshots.take(**when) as snapshot:
        absent = [person_of(snapshot, player) for player in listed(without)]
        real = snapshot.state.pool(pool_name(pool))
        has_other_rules = system is not None or params or contexts is not None
        if not has_other_rules and not absent:
            refuse(None, "say what would be different: a parameter, the system, or a player to leave out")
        rulebook = rulebook_for(real, system, params, contexts)
        state = snapshot.state.with_only(real.until(snapshot.moment))
        notes = check_fit(state.pool(real.name), [rulebook.system])
        if absent:
            bans = [
                events.Ban(position=state.position + number, player=player, reason="cheating")
                for number, player in enumerate(absent, 1)
            ]
            state = state.after(Page.of(bans))
        other = state.pool(real.name)
        if has_other_rules:
            other = other.rated_by(rulebook)
        rows = _side_by_side(Standings(snapshot, real), Standings(replace(snapshot, state=state), other), category)
        names = {"rank_before": "rank", "before": "rating", "rank_after": "what_if_rank", "after": "what_if_rating"}
        return report(
            rows.rename(names),
            snapshot,
            real,
            of=WhatIfRow,
            order=["order", "what_if_rank", -pl.col("what_if_rating"), -pl.col("rating"), "player"],
            what_if_system=other.system.name,
            params=params,
            contexts=None if contexts is None else list(contexts),
            without=list(map(snapshot.player, absent)),
            notes=notes,
        )


def _side_by_side(before: Standings, after: Standings, category: str | None) -> "pl.DataFrame":
    """A row for each standing on either board. A system with no categories stands beside each of the other's."""
    divided = before if before.system.categories else after
    wanted = divided.categories(category)
    sides = [_side(before, "before"), _side(after, "after")]
    keys = [name for name in ("player", "order") if all(name in side.columns for side in sides)]
    rows = sides[0].join(sides[1], keys, "full", coalesce=True)
    if "order" not in rows.columns:
        rows = rows.with_columns(order=pl.repeat(0, pl.len()))
    if category is not None:
        rows = rows.filter(pl.col("order").is_in(wanted))
    return rows.with_columns(
        category=categories_of(divided.system, rows["order"]),
        change=pl.col("after") - pl.col("before"),
        rank_change=pl.col("rank_before") - pl.col("rank_after"),
    )


def _side(standings: Standings, name: str) -> "pl.DataFrame":
    rows = frame_of(standings.rows, "player", "category", "rating", "games").with_columns(rank=standings.ranks)
    return rows.filter(standings.shown).select(
        "player",
        *([pl.col("category").alias("order")] if standings.system.categories else []),
        pl.col("rating").alias(name),
        pl.col("rank").replace(UNRANKED, None).alias(f"rank_{name}"),
        pl.col("games").cast(pl.Int64).alias(f"games_{name}"),
    )
