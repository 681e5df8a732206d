"""The tables of `games` and `game`."""

from dataclasses import asdict, fields
from typing import Any

from ledger.cli.output import Output
from ledger.cli.questions import Asked, layout
from ledger.queries.boards.game_rows import GameRow, SeatRow, SideRow
from ledger.queries.boards.games import GameList, OneGame, game, games
from projections.views.wording import as_of, decimal, protection_in_words, short_time, signed

_MOST_CHANGES_SHOWN = 4
_OF_THE_GAME = [each.name for each in fields(GameRow) if each.name not in ("result", "sides")]
_OF_THE_SIDE = [each.name for each in fields(SideRow) if each.name != "players"]
_CSV_COLUMNS = [*_OF_THE_GAME, "side", *_OF_THE_SIDE, *(each.name for each in fields(SeatRow))]


@layout(games)
def show_games(asked: Asked[GameList]) -> None:
    out = asked.call.out
    found = asked.answer
    out.show(found, lambda: _games(out, found), _for_csv(out, found.rows), _CSV_COLUMNS)


@layout(game)
def show_game(asked: Asked[OneGame]) -> None:
    out = asked.call.out
    found = asked.answer
    out.show(found, lambda: _game(out, found), _for_csv(out, [found]), _CSV_COLUMNS)


def _for_csv(out: Output, rows: list[GameRow]) -> list[dict[str, Any]]:
    """A row for each seat."""
    records = []
    for row in rows if out.format == "csv" else ():
        of_game = {name: getattr(row, name) for name in _OF_THE_GAME}
        for number, side in enumerate(row.sides, 1):
            of_side = {"side": number} | {name: getattr(side, name) for name in _OF_THE_SIDE}
            records += [of_game | of_side | asdict(seat) for seat in side.players]
    return records


def _games(out: Output, found: GameList) -> None:
    cells = (
        (short_time(row.at), row.category, row.context, row.result, _changes(row), _remarks(row), row.id)
        for row in found.rows
    )
    title = f"{found.pool} {as_of(found.as_of)}"
    out.table(("When", "Category", "Context", "Result", "Changes", "Remarks", "Id"), cells, title)
    if found.next_offset is not None:
        out.line(f"There are earlier games: --offset {found.next_offset} shows the next, and --limit more at once.")
    elif not found.rows:
        out.line("No such games.")


def _changes(row: GameRow) -> str:
    """In the order of the result's words."""
    seats = [seat for side in sorted(row.sides, key=lambda side: side.place) for seat in side.players]
    if len(seats) > _MOST_CHANGES_SHOWN or row.unrated:
        return ""
    return " ".join(signed(seat.change) or "-" for seat in seats)


def _remarks(row: GameRow) -> str:
    if row.unrated:
        return f"not rated: {row.unrated}"
    seats = [seat for side in row.sides for seat in side.players]
    remarks = [f"{seat.player.shown} left" for seat in seats if seat.left]
    remarks += [f"{protected} protected"] if (protected := sum(seat.protected for seat in seats)) else []
    return ", ".join(remarks)


def _game(out: Output, found: OneGame) -> None:
    where = ", ".join(filter(None, [found.pool, found.category, found.context]))
    out.line(f"{found.id} ({where}), {short_time(found.at)}: {found.result}\n")
    cells = (
        (
            *(side.place, side.team, seat.player, seat.party, None if side.score is None else f"{side.score:g}"),
            *(decimal(seat.before), signed(seat.change), decimal(seat.after), protection_in_words(seat)),
        )
        for side in sorted(found.sides, key=lambda side: side.place)
        for seat in side.players
    )
    out.table(("Place>", "Team", "Player", "Party", "Score>", "Before>", "Change>", "After>", "Remark"), cells)
    if not found.stands:
        out.line(f"It does not stand, because {found.unrated}.")
    else:
        out.line(f"It stands, and rates nobody, because {found.unrated}." if found.unrated else "It stands.")
