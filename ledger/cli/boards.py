"""Commands that show ratings."""

from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from ledger.cli.call import Call, Category, Limit, Player, Pool, command
from ledger.cli.output import Output
from ledger.cli.struck import Struck, show_struck
from ledger.text import counted, decimal, short_time, signed, whole, with_name

if TYPE_CHECKING:
    from projections.views.card import Card, CardRow
    from projections.views.history import History
    from projections.views.leaderboard import BoardRow, Leaderboard
    from projections.views.statement import Statement

OnlyPool = Annotated[str | None, typer.Option(help="Only this pool.")]
_LONG_BEFORE = timedelta(days=30)
_MOST_OPPONENTS_SHOWN = 3


@command("Ratings", timed=True)
def leaderboard(
    call: Call,
    pool: Pool = None,
    category: Category = None,
    all: Annotated[bool, typer.Option("--all", help="Add the unlisted, such as provisional ratings.")] = False,
    limit: Limit = None,
    offset: Annotated[int, typer.Option(min=0, help="Rows to pass over, in each category.")] = 0,
    around: Annotated[str | None, typer.Option(metavar="PLAYER", help="The rows around this player.")] = None,
    season: Annotated[str | None, typer.Option(metavar="NAME", help="That season's last board, as corrected.")] = None,
    as_seen: Annotated[bool, typer.Option("--as-seen", help="With --season: as people saw it then.")] = False,
) -> None:
    """Show the ranking."""
    from projections.views.leaderboard import BoardRow

    board = call.ledger.leaderboard(
        pool,
        category=category,
        all=all,
        limit=call.limit(limit),
        offset=offset,
        around=around,
        season=season,
        as_seen=as_seen,
        **call.when,
    )
    at_latest = call.when.get("at") is None and season is None
    call.out.show(board, lambda: _board(call.out, board, all, at_latest), board.rows, BoardRow)


def _board(out: Output, board: "Leaderboard", everyone: bool, at_latest: bool) -> None:
    season = f", season {board.season}," if board.season else ""
    when = f"as of {short_time(board.as_of) or 'the start'}, position {board.position}"
    out.line(f"{board.pool} ({board.system}){season} {when}")
    for size in (size for size in board.categories if size.listed or size.unlisted):
        out.line()
        out.table(
            ("#>", "Player", "Name", "Rating>", "RD>", "Games>", "Last played", "Level", "Not listed"),
            (
                (
                    row.rank,
                    row.player,
                    row.name,
                    _rating(row),
                    whole(row.deviation),
                    row.games,
                    row.last_played,
                    row.level,
                    row.unlisted,
                )
                for row in board.rows
                if row.category == size.category
            ),
            size.category,
        )
        hint = " (--all shows them)" if size.unlisted and not everyone else ""
        out.line(f"{size.listed:,} listed, {size.unlisted:,} unlisted{hint}")
    if board.why_empty:
        out.line(board.why_empty)
    if at_latest and board.as_of and board.last_result and board.as_of - board.last_result > _LONG_BEFORE:
        out.line(f"The pool's last result is much older. For the board of that day: --at {board.last_result.date()}")


def _rating(row: "BoardRow | CardRow") -> str:
    return f"{whole(row.rating)}?" if row.provisional else whole(row.rating)


@command("Ratings", timed=True)
def player(call: Call, player: Player, pool: OnlyPool = None) -> None:
    """Show a player's card: every pool and category."""
    from projections.views.card import CardRow

    card = call.ledger.player(player, pool=pool, **call.when)
    call.out.show(card, lambda: _card(call.out, card), card.rows, CardRow)


def _card(out: Output, card: "Card") -> None:
    status = f"{card.status} for {card.reason}" if card.reason else card.status
    status += f", into {card.merged_into}" if card.merged_into else ""
    who = f"{card.name} ({card.player}, {status})" if card.name else f"{card.player} ({status})"
    out.line(f"{who} as of {short_time(card.as_of) or 'the start'}\n")
    out.table(
        ("Pool", "Category", "Rating>", "RD>", "Games>", "Rank>", "Peak>", "Floor>", "Level", "Not listed"),
        (
            (
                *(row.pool, row.category, _rating(row), whole(row.deviation), row.games),
                *(row.rank, row.peak, row.floor, row.level, "seeded start" if row.seeded else row.unlisted),
            )
            for row in card.rows
        ),
    )
    if not card.rows:
        out.line("No rated results.")
    for each in card.not_yet_rated:
        out.line(f"Not rated in {each.pool}: {each.reason}.")
    _seasons(out, card)


def _seasons(out: Output, card: "Card") -> None:
    present, past = [], []
    for row in (row for row in card.rows if row.season):
        record = f"{row.season_wins}-{row.season_draws}-{row.season_losses}"
        present.append((row.pool, row.category, row.season, row.season_games, record, whole(row.season_peak)))
    for each in card.seasons:
        rank = f"{each.rank:,} of {each.listed:,}" if each.rank else "unlisted"
        past.append((each.pool, each.category, each.season, each.games, rank, whole(each.rating), each.level))
    if present:
        out.line()
        out.table(("Pool", "Category", "Season", "Games>", "W-D-L>", "Peak>"), present, "This season")
    if past:
        out.line()
        out.table(("Pool", "Category", "Season", "Games>", "Rank>", "Rating>", "Level"), past, "Past seasons")


@command("Ratings", timed=True)
def history(
    call: Call,
    player: Player,
    pool: OnlyPool = None,
    category: Category = None,
    limit: Limit = None,
    ids: Annotated[bool, typer.Option("--ids", help="Add the events' ids, which `void` takes, to the table.")] = False,
    struck: Struck = False,
) -> None:
    """Show a player's rated results, oldest first. With a limit it shows the latest."""
    from projections.views.history import HistoryRow

    if struck:
        show_struck(call, player, None, pool, category, limit, by_opponent=False)
        return
    found = call.ledger.history(player, pool=pool, category=category, limit=call.limit(limit), **call.when)
    call.out.show(found, lambda: _history(call.out, found, ids), found.rows, HistoryRow)


def _history(out: Output, found: "History", ids: bool) -> None:
    def named(players: list[str]) -> str:
        return ", ".join(with_name(player, found.names.get(player)) for player in players)

    several, cells = len({row.pool for row in found.rows}) > 1, []
    for row in found.rows:
        what = named(row.opponents) or f"({row.kind.replace('_', ' ')})"
        if row.opponent_count > _MOST_OPPONENTS_SHOWN:
            what = counted(row.opponent_count, "player")
        elif row.days:
            what = f"(decay, {counted(row.days, 'day')})"
        elif row.season:
            what = f"(the season {row.season} begins)"
        score = None if row.score is None else f"{row.score:.2g}"
        amounts = decimal(row.expected, 2), decimal(row.before), signed(row.after - row.before), decimal(row.after)
        place = short_time(row.at), row.pool if several else None, row.category
        cells.append((*place, named(row.partners), what, score, *amounts, row.event if ids else None))
    headers = (
        "When",
        "Pool",
        "Category",
        "With",
        "Against",
        "Score>",
        "Expected>",
        "Before>",
        "Change>",
        "After>",
        "Event",
    )
    out.table(headers, cells, f"{named([found.player])} as of {short_time(found.as_of) or 'the start'}")
    if found.total > len(found.rows) or not found.total:
        out.line(
            f"The latest {len(found.rows)} of {found.total:,}; --limit shows more."
            if found.total
            else "No rated results."
        )


@command("Ratings", timed=True)
def explain(
    call: Call,
    player: Player,
    pool: OnlyPool = None,
    complete: Annotated[bool, typer.Option("--complete", help="Itemise every correction, however slow.")] = False,
    limit: Limit = None,
) -> None:
    """Show why a rating is what it is: results, decay and corrections, as they became known."""
    from projections.views.statement import StatementRow

    statement = call.ledger.explain(player, pool=pool, complete=complete, limit=call.limit(limit), **call.when)
    call.out.show(statement, lambda: _statement(call.out, statement), statement.rows, StatementRow)


def _statement(out: Output, statement: "Statement") -> None:
    out.line(f"Statement for {statement.player} as of {short_time(statement.as_of) or 'the start'}")
    for total in statement.totals:
        out.line()
        out.table(
            ("Recorded", "Happened", "What", "Change>", "Rating>"),
            (
                (short_time(row.known), short_time(row.at), row.what, signed(row.change, 2), decimal(row.after, 2))
                for row in statement.rows
                if (row.pool, row.category) == (total.pool, total.category)
            ),
            " ".join(filter(None, (total.pool, total.category))),
        )
        out.line(f"Rating: {whole(total.rating)}")
    if not statement.totals:
        out.line("No rated results.")
    if statement.folded_up_to:
        out.line(f"Some corrections up to position {statement.folded_up_to} are not itemised; --complete does that.")


@command("Ratings", timed=True)
def tournament(
    call: Call, id: Annotated[str, typer.Argument(help="The tournament's id.")], pool: Pool = None, limit: Limit = None
) -> None:
    """Show a Turbo tournament's table."""
    from projections.systems.turbo.table import TournamentRow

    table = call.ledger.tournament(id, pool=pool, limit=call.limit(limit), **call.when)
    headers = ("Player", "Agreement>", "Votes>", "Team", "Field", "Before>", "After>", "RD>", "Tokens>", "Not rated")
    cells = (
        (
            r.player,
            decimal(r.agreement),
            r.votes,
            r.team,
            r.field,
            *map(whole, (r.before, r.after, r.deviation)),
            r.tokens,
            r.unrated,
        )
        for r in table.rows
    )
    title = f"{table.tournament} ({table.format}), {short_time(table.at)}, {counted(table.total, 'player')}"
    call.out.show(table, lambda: call.out.table(headers, cells, title), table.rows, TournamentRow)
