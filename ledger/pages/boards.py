"""The pools, and each one's leaderboard, seasons, tournaments and rules."""

from datetime import timedelta

from starlette.responses import Response

from ledger.pages.visit import Visit
from ledger.queries.boards.overview import Overview, overview
from ledger.queries.boards.pools import PoolInfo
from ledger.queries.boards.seasons import season_names
from ledger.queries.boards.tournaments import tournament as tournament_table
from ledger.reader import Reader
from projections.systems import SYSTEMS

ROWS = 50
_POOLS, _LEADERS, _AROUND = 12, 5, 21
_LONG_BEFORE = timedelta(days=30)


async def pools(visit: Visit) -> Response:
    offset = visit.offset(_POOLS)

    def read(ledger: Reader) -> tuple[list[PoolInfo], list[Overview | None]]:
        every = ledger.pools(**visit.when) if ledger.exists() else []
        shown = every[offset : offset + _POOLS]
        return every, [
            None if each.unavailable else ledger.ask(overview, each.pool, limit=_LEADERS, **visit.when)
            for each in shown
        ]

    every, tops = await visit.run(read)
    cards = list(zip(every[offset:], tops, strict=False))
    return visit.render("pools", pools=every, cards=cards, systems=SYSTEMS, offset=offset, size=_POOLS)


async def leaderboard(visit: Visit) -> Response:
    around, matching = visit.get("around"), (visit.get("q") or "").strip() or None
    size = visit.page_size(ROWS)
    offset = visit.offset(size)
    found = await visit.ask(
        overview,
        visit.get("pool"),
        category=visit.get("category"),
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


async def seasons(visit: Visit) -> Response:
    found, top = await visit.run(
        lambda ledger: (
            ledger.seasons(visit.get("pool"), **visit.when),
            ledger.ask(overview, visit.get("pool"), limit=0),
        ),
        "costly",
    )
    system = SYSTEMS[top.board.system]
    return visit.render("seasons", found=found, system=system, has_tournaments=top.has_tournaments)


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
    found, top = await visit.run(
        lambda ledger: (ledger.rules(visit.get("pool"), **visit.when), ledger.ask(overview, visit.get("pool"), limit=0))
    )
    values = {"has_tournaments": top.has_tournaments, "offset": visit.offset(ROWS), "size": ROWS}
    return visit.render("rules", rules=found, system=SYSTEMS[found.system], **values)
