"""One category of a pool at a glance: a page of its board, its distribution and its latest tournaments."""

from collections.abc import Collection
from dataclasses import dataclass

from projections.views.distribution import Distribution, distribution
from projections.views.leaderboard import BoardRow, BoardSize, Leaderboard, board_rows, leaderboard, size_of
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings


@dataclass(slots=True)
class Overview:
    board: Leaderboard  # its `categories` has every category, and its `rows` are of one
    size: BoardSize  # of that one
    everyone: bool  # whether the unlisted are included
    distribution: Distribution | None
    has_tournaments: bool


def overview(
    snapshot: Snapshot,
    pool: str | None,
    category: str | None,
    *,
    everyone: bool,
    limit: int,
    offset: int = 0,
    around: int | None = None,
    among: Collection[int] | None = None,
) -> Overview:
    """With no category, the fullest. A board on which nobody is listed shows the unlisted. `among` picks players."""
    standings = snapshot.shared(Standings, snapshot.state.pool(pool))
    sizes = [size_of(standings, index) for index in standings.categories()]
    index = max(standings.categories(category), key=lambda index: (sizes[index].listed, sizes[index].unlisted))
    size, everyone = sizes[index], everyone or not sizes[index].listed
    board = leaderboard(snapshot, pool, size.category, everyone=everyone, limit=limit, offset=offset, around=around)
    board.categories = sizes
    if among is not None:
        board.rows = _rows_of(standings, index, among, limit)
    counted = (standings.shown if everyone else standings.listed) & (standings.rows["category"] == index)
    spread = distribution(standings.rows["rating"][counted])
    return Overview(board, size, everyone, spread, not standings.system.rates_games)


def _rows_of(standings: Standings, category: int, players: Collection[int], limit: int) -> list[BoardRow]:
    """The rows of the first of these players who are on the board, listed or not, by rating."""
    found = (standings.rows_of(player).get(category) for player in players)
    rows = [row for row in found if row is not None and standings.shown[row]][:limit]
    names = standings.snapshot.labels.names(standings.rows["player"][rows].tolist())
    picked = board_rows(standings, rows, standings.ranks[rows], names)
    return sorted(picked, key=lambda row: (-row.rating, row.player))
