"""The front page, and each pool's leaderboard, results, seasons, tournaments and rules."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from starlette.responses import Response

from ledger.pages.visit import Visit
from ledger.queries.boards.game_rows import GameRow
from ledger.queries.boards.overview import Overview, overview
from ledger.queries.boards.pools import PoolInfo
from ledger.queries.boards.seasons import Title, last_title, season_names
from ledger.queries.boards.tournaments import tournament as tournament_table
from ledger.reader import Reader
from ledger.snapshots import AsOf
from projections.systems import SYSTEMS

ROWS = 50
_POOLS, _LEADERS, _LATEST, _RESULTS, _AROUND = 12, 5, 6, 30, 21
_LONG_BEFORE = timedelta(days=30)


class PoolCard(NamedTuple):
    """A pool on the front page."""

    info: PoolInfo
    top: Overview | None = None  # None if the pool cannot be used
    title: Title | None = None
    latest: Sequence[GameRow] = ()


async def front(visit: Visit) -> Response:
    offset = visit.offset(_POOLS)

    def read(ledger: Reader) -> tuple[list[PoolInfo], list[PoolCard]]:
        every = ledger.pools(**visit.when) if ledger.exists() else []
        return every, [_card(ledger, info, visit.when) for info in every[offset : offset + _POOLS]]

    every, cards = await visit.run(read)
    games = (game for card in cards for game in card.latest)
    latest = sorted(games, key=lambda game: (game.at, game.position), reverse=True)[:_LATEST]
    return visit.render("pools", pools=every, cards=cards, latest=latest, offset=offset, size=_POOLS)


def _card(ledger: Reader, info: PoolInfo, when: AsOf) -> PoolCard:
    if info.unavailable:
        return PoolCard(info)
    top = ledger.ask(overview, info.pool, limit=_LEADERS, **when)
    title = ledger.ask(last_title, info.pool, category=top.size.category, **when)
    has_games = info.results and SYSTEMS[info.system].rates_games
    return PoolCard(info, top, title, ledger.games(info.pool, limit=_LATEST, **when).rows if has_games else ())


async def leaderboard(visit: Visit) -> Response:
    around = visit.get("around")
    matching = (visit.get("q") or "").strip() or None
    size = visit.page_size(ROWS)
    offset = visit.offset(size)
    found = await visit.ask(
        overview,
        visit.get("pool"),
        category=visit.get("category"),
        context=visit.get("context"),
        all=bool(visit.get("all")),
        limit=_AROUND if around else size,
        offset=offset,
        around=around,
        matching=matching,
        season=visit.get("season"),
        as_seen=bool(visit.get("as_seen")),
        **visit.when,
    )
    board = found.board
    seasons = await visit.ask(season_names, board.pool, **visit.when) if board.season else []
    quiet = board.as_of and board.last_result and board.as_of - board.last_result > _LONG_BEFORE
    values = {
        "around": around,
        "matching": matching,
        "offset": offset,
        "size": size,
        "quiet": quiet,
        "seasons": seasons,
    }
    return visit.render("leaderboard", overview=found, board=board, system=SYSTEMS[board.system], **values)


async def results(visit: Visit) -> Response:
    offset = visit.offset(_RESULTS)
    found, info = await visit.run(
        lambda ledger: (
            ledger.games(visit.get("pool"), context=visit.get("context"), limit=_RESULTS, offset=offset, **visit.when),
            ledger.rules(visit.get("pool"), **visit.when),
        )
    )
    values = {"system": SYSTEMS[info.system], "contexts": info.contexts, "offset": offset, "size": _RESULTS}
    return visit.render("results", found=found, **values)


async def seasons(visit: Visit) -> Response:
    found, info = await visit.run(
        lambda ledger: (ledger.seasons(visit.get("pool"), **visit.when), ledger.rules(visit.get("pool"))), "costly"
    )
    return visit.render("seasons", found=found, system=SYSTEMS[info.system])


async def tournaments(visit: Visit) -> Response:
    size = visit.page_size(ROWS)
    offset = visit.offset(size)
    found, info = await visit.run(
        lambda ledger: (
            ledger.tournaments(visit.get("pool"), limit=size, offset=offset, **visit.when),
            ledger.rules(visit.get("pool")),
        )
    )
    return visit.render("tournaments", found=found, system=SYSTEMS[info.system], offset=offset, size=size)


async def tournament(visit: Visit) -> Response:
    size = visit.page_size(ROWS)
    offset = visit.offset(size)
    table = await visit.ask(
        tournament_table, visit.need("id"), pool=visit.get("pool"), limit=size, offset=offset, **visit.when
    )
    return visit.render("tournament", table=table, offset=offset, size=size)


async def rules(visit: Visit) -> Response:
    found = await visit.run(lambda ledger: ledger.rules(visit.get("pool"), **visit.when))
    return visit.render("rules", rules=found, system=SYSTEMS[found.system], offset=visit.offset(ROWS), size=ROWS)
