"""What `history --struck` and `versus --struck` show."""

from typing import Annotated

import typer

from ledger.cli.call import Call
from ledger.text import counted, short_time

Struck = Annotated[bool, typer.Option("--struck", help="Show the games that verdicts have struck instead.")]


def show_struck(
    call: Call,
    player: str,
    opponent: str | None,
    pool: str | None,
    category: str | None,
    limit: int | None,
    *,
    by_opponent: bool,
) -> None:
    from projections.views.struck import StruckGame, StruckRecord

    if category:
        raise typer.BadParameter("a struck game is in no category; give --struck or --category")
    found = call.ledger.struck_games(player, opponent, pool=pool, limit=call.limit(limit), **call.when)

    def tables() -> None:
        call.out.line(f"{found.player}: {counted(found.total, 'struck game')}.")
        if by_opponent:
            records = ((r.opponent, r.pool, r.games, r.wins, r.draws, r.losses) for r in found.records)
            call.out.table(("Against", "Pool", "Games>", "Won>", "Drawn>", "Lost>"), records)
        if opponent or not by_opponent:
            games = (
                (
                    short_time(r.at),
                    r.pool,
                    ", ".join(r.partners),
                    ", ".join(r.opponents),
                    f"{r.score:.2g}",
                    r.why,
                    r.event,
                )
                for r in found.rows
            )
            title = f"The latest {len(found.rows):,}" if 0 < len(found.rows) < found.total else None
            call.out.table(("When", "Pool", "With", "Against", "Score>", "Why", "Event"), games, title)

    call.out.show(found, tables, *((found.records, StruckRecord) if by_opponent else (found.rows, StruckGame)))
