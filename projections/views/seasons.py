"""The last boards of a pool's seasons, and their champions."""

from collections.abc import Iterator
from dataclasses import replace

from projections.lazy import lazy
from projections.records import Array
from projections.state.pool import Pool
from projections.views.ratings import Ratings
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings


class _Contenders(Standings):
    """Only the standings with a result in the season. Where it has placement games, nobody else can be listed."""

    is_large = False

    @lazy
    def rows(self) -> Array:
        return self.brought_forward(self.latest_in_season())


def at_end_of(snapshot: Snapshot, pool: Pool, number: int) -> Snapshot:
    """The snapshot at a season's last moment, or as it is if the season still runs."""
    if number == pool.rulebook.season_at(snapshot.moment):
        return snapshot
    return replace(snapshot, at=pool.rulebook.seasons[number + 1].from_at - 1, ends_season=True)


def last_board(snapshot: Snapshot, pool: Pool, number: int) -> Standings:
    """A season's last ranks. It may leave out whoever had no result in the season, and is not listed."""
    view = _Contenders if pool.rulebook.seasons[number].placements else Standings
    return view(at_end_of(snapshot, pool, number), pool)


def last_boards(snapshot: Snapshot, pool: Pool) -> Iterator[Standings]:
    """Those of the seasons that have ended, oldest first."""
    return (last_board(snapshot, pool, number) for number in range(pool.rulebook.season_at(snapshot.moment)))


def winners_of(board: Standings, category: int) -> Array:
    return board.take(board.in_category(category, board.ranks == 1))


def champions(ratings: Ratings) -> dict[tuple[str, str | None], list[int]]:
    """The players at the top of each last board, by season and category. A tie has several, and an empty board none."""
    found = {}
    for board in last_boards(ratings.snapshot, ratings.pool):
        for category in board.categories():
            winners = winners_of(board, category)["player"].tolist()
            found[board.season_name, board.system.category_name(category)] = winners
    return found
