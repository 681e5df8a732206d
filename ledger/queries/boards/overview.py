"""One category of a pool at a glance: a page of its board with each player's trend, and its distribution."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Unpack

from ledger.arguments import check_page, pool_name
from ledger.queries.boards.distribution import Distribution, distribution
from ledger.queries.boards.leaderboard import (
    BoardRow,
    BoardSize,
    Leaderboard,
    board_at,
    board_rows,
    board_standings,
    size_of,
)
from ledger.queries.boards.seasons import AsSeen, season_snapshot
from ledger.queries.boards.trends import Trend, trends_of
from ledger.queries.players.search import search
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots, names_in, person_of
from projections.errors import NotFound
from projections.views.snapshot import Snapshot
from projections.views.standings import ContextStandings, Standings
from projections.views.wording import counted


@dataclass(slots=True)
class Overview:
    board: Leaderboard  # its `categories` has every category, and its `rows` are of one
    size: BoardSize  # of that one
    everyone: bool  # whether the unlisted are included
    distribution: Distribution | None
    trends: list[Trend]  # one for each row
    tiers: dict[str, float]  # the lowest first
    why_unranked: str | None  # for players to read, if some have a rating and none has a rank


_MOST_MATCHES = 2_000


@question("public")
def overview(
    snapshots: Snapshots,
    pool: str | None = None,
    *,
    category: str | None = None,
    context: str | None = None,
    all: bool = False,
    limit: int = 50,
    offset: int = 0,
    around: str | None = None,
    matching: Annotated[str | None, Input("Only the players whom a search for this finds.", is_costly=True)] = None,
    season: str | None = None,
    as_seen: AsSeen = False,
    **when: Unpack[AsOf],
) -> Overview:
    """One category's board and distribution: by default the fullest. If nobody is listed, it shows the unlisted."""
    check_page(limit, offset)
    ids = None if matching is None else search(snapshots, matching, limit=_MOST_MATCHES)
    with season_snapshot(snapshots, pool, season, as_seen, when) as snapshot:
        centre = None if around is None else person_of(snapshot, around)
        among = None if ids is None else _persons(snapshot, ids)
        return _overview(snapshot.sharing(), pool_name(pool), category, context, all, limit, offset, centre, among)


def _persons(snapshot: Snapshot, ids: Sequence[str]) -> list[int]:
    """The accounts that are rated for these ids, in the ids' order."""
    known = names_in(snapshot).find(ids)
    return list(dict.fromkeys(snapshot.state.verdicts.person_of(known[id].player) for id in ids if id in known))


def _overview(
    snapshot: Snapshot,
    pool: str | None,
    category: str | None,
    context: str | None,
    everyone: bool,
    limit: int,
    offset: int,
    around: int | None,
    among: Collection[int] | None,
) -> Overview:
    standings = board_standings(snapshot, pool, context)
    sizes = [size_of(standings, index) for index in standings.categories()]
    index = max(standings.categories(category), key=lambda index: (sizes[index].listed, sizes[index].unlisted))
    size = sizes[index]
    everyone = everyone or not sizes[index].listed
    board = board_at(
        snapshot, pool, size.category, context=context, everyone=everyone, limit=limit, offset=offset, around=around
    )
    board.categories = sizes
    if among is not None:
        board.rows = _rows_of(standings, index, among, limit)
    is_counted = (standings.shown if everyone else standings.listed) & (standings.column("category") == index)
    spread = distribution(standings.column("rating")[is_counted])
    persons = _persons(snapshot, [row.player for row in board.rows])
    if len(persons) < len(board.rows):
        raise NotFound("a player was renamed or erased just now; try again")
    rows = [standings.rows_of(person)[index] for person in persons]
    trends = trends_of(standings, rows, [row.rank for row in board.rows], context)
    why_unranked = _why_unranked(standings, index) if size.unlisted and not size.listed else None
    return Overview(board, size, everyone, spread, trends, standings.tiers, why_unranked)


def _why_unranked(standings: Standings, category: int) -> str:
    if isinstance(standings, ContextStandings):
        if standings.overall.listed.any():
            return "Nobody who has a rank has played here yet."
        standings = standings.overall
    rows = standings.in_category(category, standings.shown)
    rules = standings.rules
    noun = standings.system.intake.result
    all_lack_games, all_lack_placements, *_ = (failed[rows].all() for failed in standings.failed)
    if all_lack_placements:
        began = standings.pool.rulebook.seasons[standings.season].from_at
        has_results = standings.pool.timeline.results.count_up_to("at", began - 1) < standings.result_count
        opening = "The season is under way" if has_results else "The season has just begun"
        return f"{opening}, and the top spot is open. Play {counted(rules.placements, noun)} in it to get a rank."
    if all_lack_games:
        return f"The top spot is open. It takes {counted(rules.min_games, noun)} to get a rank."
    return f"The top spot is open. It takes a few more {noun}s, or a recent one, to get a rank."


def _rows_of(standings: Standings, category: int, players: Collection[int], limit: int) -> list[BoardRow]:
    """The rows of the first of these players who are on the board, listed or not, by rating."""
    found = (standings.rows_of(player).get(category) for player in players)
    rows = [row for row in found if row is not None and standings.shown[row]][:limit]
    picked = board_rows(standings, rows)
    return sorted(picked, key=lambda row: (-row.rating, row.player))
