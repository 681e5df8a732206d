"""Two boards side by side: at two dates, or as it is and as it might have been."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from ledger.reports.report import Report, categories_of, frame_of, names_of, report
from ledger.reports.rerating import check_fit, rulebook_for
from projections import events
from projections.errors import Problem, Refused
from projections.state.ledger_state import Page
from projections.state.pool import Pool
from projections.views.snapshot import Snapshot
from projections.views.standings import UNRANKED, Standings

_CHANGES = {"change": pl.col("after") - pl.col("before"), "rank_change": pl.col("rank_before") - pl.col("rank_after")}


def diff(snapshot: Snapshot, pool: Pool, since: int, category: str | None) -> Report:
    if since > snapshot.moment:
        raise Refused(
            Problem(f"is after the other board's date, {snapshot.time(snapshot.moment):%Y-%m-%d %H:%M}", "from")
        )
    rows = _side_by_side(Standings(replace(snapshot, at=since), pool), Standings(snapshot, pool), category)
    rows = rows.with_columns(games=(pl.col("games_after") - pl.col("games_before").fill_null(0)).clip(lower_bound=0))
    moved = pl.col("change").ne_missing(0) | pl.col("rank_before").ne_missing(pl.col("rank_after"))
    rows = rows.filter(moved | (pl.col("games") > 0)).sort(-pl.col("change"), "player", "order", nulls_last=True)
    columns = ("player", "category", "before", "after", "change", "rank_before", "rank_after", "rank_change", "games")
    return report(rows.select(columns), snapshot, pool, since=snapshot.time(since))


def what_if(
    snapshot: Snapshot,
    pool: Pool,
    system: str | None,
    params: Mapping[str, float],
    without: Sequence[int],
    category: str | None,
) -> Report:
    if system is None and not params and not without:
        raise Refused(Problem("say what would be different: a parameter, the system, or a player to leave out"))
    rulebook, real = rulebook_for(pool, system, params), Standings(snapshot, pool)
    state = snapshot.state.with_only(pool.until(snapshot.moment))
    note = check_fit(state.pool(pool.name), rulebook.system)
    if without:
        bans = [
            events.Ban(position=state.position + number, player=player, reason="cheating")
            for number, player in enumerate(without, 1)
        ]
        state = state.after(Page.of(bans))
    imagined, other = replace(snapshot, state=state), state.pool(pool.name)
    if system is not None or params:
        other = other.rated_by(rulebook)
    rows = _side_by_side(real, Standings(imagined, other), category)
    rows = rows.sort("order", "rank_after", -pl.col("after"), -pl.col("before"), "player", nulls_last=True)
    names = {"rank_before": "rank", "before": "rating", "rank_after": "what_if_rank", "after": "what_if_rating"}
    rows = rows.select("player", "category", *names, *_CHANGES).rename(names)
    terms = {"params": dict(params), "without": [snapshot.name(player) for player in without]}
    return report(rows, snapshot, pool, what_if_system=other.system.name, **terms, notes=[note] if note else [])


def _side_by_side(before: Standings, after: Standings, category: str | None) -> pl.DataFrame:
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
    names = {
        "player": names_of(before.snapshot, rows["player"]),
        "category": categories_of(divided.system, rows["order"]),
    }
    return rows.with_columns(**names, **_CHANGES)


def _side(standings: Standings, name: str) -> pl.DataFrame:
    rows = frame_of(standings.rows, "player", "category", "rating", "games").with_columns(rank=standings.ranks)
    return rows.filter(standings.shown).select(
        "player",
        *([pl.col("category").alias("order")] if standings.system.categories else []),
        pl.col("rating").alias(name),
        pl.col("rank").replace(UNRANKED, None).alias(f"rank_{name}"),
        pl.col("games").cast(pl.Int64).alias(f"games_{name}"),
    )
