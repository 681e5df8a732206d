"""The tables of the commands that show ratings."""

from datetime import timedelta
from typing import Annotated

import typer

from ledger.cli.output import Output
from ledger.cli.questions import Asked, layout, table_for
from ledger.cli.struck import Struck, show_struck
from ledger.queries.boards.leaderboard import BoardRow, Leaderboard, leaderboard
from ledger.queries.boards.tournaments import TournamentTable, tournament
from ledger.queries.players.card import Card, CardRow, card
from ledger.queries.players.history import History, history
from ledger.queries.players.statement import Statement, statement
from projections.views.snapshot import PlayerId
from projections.views.wording import as_of, counted, decimal, listed, protection_in_words, short_time, signed, whole

_LONG_BEFORE = timedelta(days=30)
_MOST_OPPONENTS_SHOWN = 3


@layout(leaderboard)
def show_leaderboard(asked: Asked[Leaderboard]) -> None:
    at_latest = asked.call.when.get("at") is None and "season" not in asked.arguments
    asked.show(lambda: _board(asked.call.out, asked.answer, asked.arguments["all"], at_latest))


def _board(out: Output, board: Leaderboard, everyone: bool, at_latest: bool) -> None:
    season = f", season {board.season}," if board.season else ""
    when = f"{as_of(board.as_of)}, position {board.position}"
    context = f" in {board.context}" if board.context else ""
    out.line(f"{board.pool} ({board.system}){context}{season} {when}")
    for size in (size for size in board.categories if size.listed or size.unlisted):
        out.line()
        out.table(
            ("#>", "Player", "Name", "Rating>", "RD>", "Games>", "Last played", "Level", "Not listed"),
            (
                (
                    row.rank,
                    str(row.player),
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
    if board.contexts and not board.context:
        out.line(f"--context shows the board of {listed(board.contexts)}.")
    if at_latest and board.as_of and board.last_result and board.as_of - board.last_result > _LONG_BEFORE:
        out.line(f"The pool's last result is much older. For the board of that day: --at {board.last_result.date()}")


def _rating(row: BoardRow | CardRow) -> str:
    return f"{whole(row.rating)}?" if row.provisional else whole(row.rating)


@table_for(card)
def show_card(out: Output, card: Card) -> None:
    status = f"{card.status} for {card.reason}" if card.reason else card.status
    status += f", into {card.merged_into.in_full}" if card.merged_into else ""
    who = f"{card.name} ({card.player}, {status})" if card.name else f"{card.player} ({status})"
    out.line(f"{who} {as_of(card.as_of)}\n")
    out.table(
        ("Pool", "Category", "Rating>", "RD>", "Games>", "Rank>", "Peak>", "Floor>", "Level", "Not listed"),
        (
            (
                *(row.pool, row.category, _rating(row), whole(row.deviation), row.games),
                *(row.rank, row.peak, row.floor, row.level, "seeded start" if row.seeded else row.unlisted),
            )
            for row in card.rows
        ),
        nothing="No rated results.",
    )
    for row in card.rows:
        if extras := [f"{name} {value}" for name, value in row.extras.items() if value is not None]:
            out.line(f"{' '.join(filter(None, [row.pool, row.category]))}: {', '.join(extras)}")
    for each in card.not_yet_rated:
        out.line(f"Not rated in {each.pool}: {each.reason}.")
    _contexts(out, card)
    _seasons(out, card)


def _contexts(out: Output, card: Card) -> None:
    cells = []
    for row in card.rows:
        for each in row.contexts:
            rank = f"{each.rank:,} of {each.listed:,}" if each.rank else None
            figures = whole(each.rating), signed(each.offset, 0), whole(each.deviation), each.games, rank
            cells.append((row.pool, each.context, *figures))
    if cells:
        out.line()
        out.table(("Pool", "Context", "Rating>", "Offset>", "RD>", "Games>", "Rank>"), cells, "Strongest first")


def _seasons(out: Output, card: Card) -> None:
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


@layout(history)
def show_history(
    asked: Asked[History],
    ids: Annotated[bool, typer.Option("--ids", help="Add the events' ids, which `void` takes, to the table.")] = False,
    struck: Struck = False,
) -> None:
    if struck:
        show_struck(asked, by_opponent=False)
    else:
        asked.show(lambda: _history(asked.call.out, asked.answer, ids))


def _history(out: Output, found: History, ids: bool) -> None:
    def named(players: list[PlayerId]) -> str:
        return ", ".join(player.in_full for player in players)

    has_several_pools = len({row.pool for row in found.rows}) > 1
    cells = []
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
        place = short_time(row.at), row.pool if has_several_pools else None, row.category, row.context
        more = decimal(row.context_rating), protection_in_words(row) or row.note, row.event if ids else None
        cells.append((*place, named(row.partners), what, score, *amounts, *more))
    headers = (
        "When",
        "Pool",
        "Category",
        "Context",
        "With",
        "Against",
        "Score>",
        "Expected>",
        "Before>",
        "Change>",
        "After>",
        "In context>",
        "Remark",
        "Event",
    )
    out.table(headers, cells, f"{found.player.in_full} {as_of(found.as_of)}")
    if found.total > len(found.rows):
        out.line(f"The latest {len(found.rows)} of {found.total:,}; --limit shows more.")
    elif not found.total:
        out.line("No rated results.")


@table_for(statement)
def show_statement(out: Output, statement: Statement) -> None:
    out.line(f"Statement for {statement.player.in_full} {as_of(statement.as_of)}")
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


@layout(tournament)
def show_tournament(asked: Asked[TournamentTable]) -> None:
    found = asked.answer
    title = f"{found.tournament} ({found.format}), {short_time(found.at)}, {counted(found.total, 'player')}"
    asked.show(lambda: asked.table(title=title))
