"""What `history --struck` and `versus --struck` show."""

from typing import Annotated, Any

import typer

from ledger.cli.questions import Asked
from ledger.queries.fair_play.struck import StruckGame, StruckRecord
from projections.views.wording import counted, short_time

Struck = Annotated[bool, typer.Option("--struck", help="Show the games that verdicts have struck instead.")]


def show_struck(asked: Asked[Any], *, by_opponent: bool) -> None:
    call, given = asked.call, asked.arguments
    if "category" in given:
        raise typer.BadParameter("a struck game is in no category; give --struck or --category")
    if "context" in given:
        raise typer.BadParameter("give --struck or --context; `games --all --context` has a context's struck games")
    opponent = given.get("opponent")
    page = {"pool": given.get("pool"), "limit": asked.limit, "offset": given.get("offset", 0)}
    found = call.ledger.struck_games(given["player"], opponent, **page, **call.when)

    def tables() -> None:
        call.out.line(f"{found.player.in_full}: {counted(found.total, 'struck game')}.")
        if by_opponent:
            records = ((r.opponent, r.pool, r.games, r.wins, r.draws, r.losses) for r in found.records)
            call.out.table(("Against", "Pool", "Games>", "Won>", "Drawn>", "Lost>"), records)
        if opponent or not by_opponent:
            games = (
                (
                    short_time(r.at),
                    r.pool,
                    r.partners,
                    r.opponents,
                    f"{r.score:.2g}",
                    r.why,
                    r.event,
                )
                for r in found.rows
            )
            title = f"The latest {len(found.rows):,}" if 0 < len(found.rows) < found.total else None
            call.out.table(("When", "Pool", "With", "Against", "Score>", "Why", "Event"), games, title)

    call.out.show(found, tables, *((found.records, StruckRecord) if by_opponent else (found.rows, StruckGame)))
