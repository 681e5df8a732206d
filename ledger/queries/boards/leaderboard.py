"""The ranking of a pool."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Annotated, Unpack

import numpy as np

from ledger.admission.text import id_for
from ledger.arguments import check_page, pool_name
from ledger.queries.boards.seasons import AsSeen, SeasonName, season_snapshot
from ledger.queries.parameters import Category, Limit, Offset, OnePool
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots, person_of
from projections.days import date_of
from projections.records import Array
from projections.views.printing import Printed
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.standings import ContextStandings, Standings


@dataclass(slots=True)
class BoardRow:
    rank: int | None
    player: PlayerId
    category: str | None
    rating: float
    deviation: float | None
    games: int
    provisional: bool
    level: str | None
    unlisted: str | None  # why the row has no rank
    name: str | None = None  # the display name
    last_played: date | None = None  # the day of their last rated result, or of their opening


@dataclass(slots=True)
class BoardSize:
    category: str | None
    listed: int
    unlisted: int


@dataclass(slots=True, repr=False)
class Leaderboard(Printed):
    as_of: datetime | None
    position: int
    pool: str
    system: str
    last_result: datetime | None
    listed: int
    unlisted: int
    categories: list[BoardSize]
    rows: list[BoardRow]
    season: str | None = None  # None in a pool that has never begun one
    why_empty: str | None = None  # if nobody is listed
    context: str | None = None  # the one whose ratings, deviations and games the rows have
    contexts: list[str] = field(default_factory=list)  # all that the pool lists


Everyone = Annotated[bool, Input("Add the unlisted, such as provisional ratings.")]
InContext = Annotated[str | None, Input("The ratings in this context, which the pool must list.")]
Around = Annotated[str | None, Input("The rows around this player.", "PLAYER")]


@question("public", route="/v1/pools/{pool}/leaderboard", command="leaderboard")
def leaderboard(
    snapshots: Snapshots,
    pool: OnePool = None,
    *,
    category: Category = None,
    context: InContext = None,
    all: Everyone = False,
    limit: Limit = None,
    offset: Offset = 0,
    around: Around = None,
    season: SeasonName = None,
    as_seen: AsSeen = False,
    **when: Unpack[AsOf],
) -> Leaderboard:
    """The ranking.

    `limit` and `offset` count within each category. To page, pass the first page's `position`.
    """
    check_page(limit, offset)
    with season_snapshot(snapshots, pool, season, as_seen, when) as snapshot:
        centre = None if around is None else person_of(snapshot, around)
        return board_at(
            snapshot,
            pool_name(pool),
            category,
            context=context,
            everyone=all,
            limit=limit,
            offset=offset,
            around=centre,
        )


def board_at(
    snapshot: Snapshot,
    pool: str | None,
    category: str | None = None,
    *,
    context: str | None = None,
    everyone: bool = False,
    limit: int | None = None,
    offset: int = 0,
    around: int | None = None,
) -> Leaderboard:
    """`limit` and `offset` count within each category. `around` centres the page on a player instead."""
    standings = board_standings(snapshot, pool, context)
    sizes, rows = [], []
    for index in standings.categories(category):
        sizes.append(size_of(standings, index))
        among = standings.shown if everyone else standings.listed
        if around is None:
            order = _Order(standings, index, among)
        elif (centre := standings.rows_of(around).get(index)) is not None and standings.shown[centre]:
            among = among.copy()
            among[centre] = True
            order = _Order(standings, index, among)
            offset = max(0, order.place_of(centre) - (limit or len(order) * 2) // 2)
        else:
            continue
        rows += board_rows(standings, order.page(offset, len(order) if limit is None else offset + limit))
    last = _last_result(standings)
    return Leaderboard(
        snapshot.as_of,
        snapshot.state.position,
        standings.pool.name,
        standings.system.name,
        None if last is None else snapshot.time(last),
        sum(size.listed for size in sizes),
        sum(size.unlisted for size in sizes),
        sizes,
        rows,
        standings.season_name if standings.pool.rulebook.has_seasons else None,
        standings.why_empty(standings.categories(category)),
        context,
        list(standings.pool.rulebook.contexts),
    )


def board_standings(snapshot: Snapshot, pool: str | None, context: str | None = None) -> Standings:
    """Those of the pool's own board, or of a context's."""
    overall = snapshot.shared(Standings, snapshot.state.pool(pool))
    return overall if context is None else ContextStandings(overall, id_for("context", context))


def _last_result(standings: Standings) -> int | None:
    """The moment of the latest one that is not void."""
    for _, results in standings.pool.timeline.results.parts_backwards(standings.result_count):
        if len(moments := results["at"][~standings.snapshot.state.verdicts.are_struck(results["position"])]):
            return int(moments[-1])
    return None


def size_of(standings: Standings, category: int) -> BoardSize:
    listed, shown = (standings.count_in(category, among) for among in (standings.listed, standings.shown))
    return BoardSize(standings.system.category_name(category), listed, shown - listed)


class _Order:
    """Some rows of one category, by rating and then by id. It looks up the ids of only those that are asked for."""

    def __init__(self, standings: Standings, category: int, among: Array) -> None:
        self._standings = standings
        self._rows = standings.in_category(category, among)
        self._keys = -standings.column("rating")[self._rows]
        self._sorted_keys = np.sort(self._keys)  # several times quicker than sorting the rows

    def __len__(self) -> int:
        return len(self._rows)

    def page(self, start: int, stop: int) -> list[int]:
        if not len(keys := self._sorted_keys[start:stop]):
            return []
        first, rows = self._between(keys[0], keys[-1])
        return rows[start - first : stop - first]

    def place_of(self, row: int) -> int:
        key = -self._standings.column("rating")[row]
        first, tied = self._between(key, key)
        return first + tied.index(row)

    def _between(self, lowest: float, highest: float) -> tuple[int, list[int]]:
        """The place of the first row with such a key, and all those rows in order."""
        is_between = (lowest <= self._keys) & (self._keys <= highest)
        rows = self._rows[is_between]
        players = self._standings.column("player")[rows].tolist()
        ids = self._standings.snapshot.labels.names(players)
        ranked = sorted(zip(self._keys[is_between].tolist(), map(ids.get, players), rows.tolist(), strict=True))
        return int(self._sorted_keys.searchsorted(lowest)), [row for *_, row in ranked]


def board_rows(standings: Standings, page: list[int]) -> list[BoardRow]:
    system = standings.system
    taken = standings.take(page)
    values = taken[["player", "category", "rating", "deviation", "games", "day"]].tolist()
    players = standings.snapshot.players(player for player, *_ in values)
    return [
        BoardRow(
            rank,
            players[player],
            system.category_name(category),
            system.shown(rating),
            standings.deviation(deviation),
            games,
            deviation > standings.provisional_above,
            level,
            standings.why_unlisted(row, standing) if rank is None else None,
            players[player].name,
            date_of(day),
        )
        for row, standing, rank, level, (player, category, rating, deviation, games, day) in zip(
            page, taken, standings.ranks_of(page), standings.levels(taken), values, strict=True
        )
    ]
