"""A pool's results and its table as CSV, for people who open them in a spreadsheet."""

import csv
import io
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, compress
from typing import Any

import numpy as np

from ledger.arguments import pool_name
from ledger.queries.boards.leaderboard import leaderboard
from ledger.results_sheet import FIELDS, OWN_HEADERS, as_cell
from ledger.snapshots import Snapshots, names_in
from projections.errors import Problem, Refused
from projections.events import Game
from projections.events.fields import Field
from projections.recorded.timeline import GAME
from projections.state.pool import Pool
from projections.views.snapshot import Snapshot

_GAMES_AT_A_TIME = 2_000
_TABLE_HEADERS = ("Category", "Rank", "Player", "Display name", "Rating", "Deviation", "Games", "Tier", "Last played")
SheetRow = Sequence[Any]


def results_sheet(snapshots: Snapshots, pool: str | None = None) -> Iterator[bytes]:
    """A pool's games as CSV, in pieces, oldest first. An import reads it as the same games.

    Void games are left out, and a corrected one stands as it is now. Bans, seasons and rules are not in it.
    """
    with snapshots.take() as snapshot:
        found = snapshot.state.pool(pool_name(pool))
        if not found.system.rates_games:
            raise Refused(Problem(f"the pool {found.name!r} rates tournaments, not games"))
        return _as_csv([*OWN_HEADERS, *FIELDS], _seats_by_page(snapshot, found))


def table_sheet(snapshots: Snapshots, pool: str | None = None) -> Iterator[bytes]:
    """A pool's present table as CSV, in pieces. Players who are not listed come last, with no rank."""
    rows = [
        [
            row.category,
            row.rank,
            row.player,
            row.name,
            round(row.rating, 1),
            row.deviation and round(row.deviation, 1),
            row.games,
            row.level,
            row.last_played,
        ]
        for row in leaderboard(snapshots, pool, all=True).rows
    ]
    used = [column for column in range(len(_TABLE_HEADERS)) if not rows or any(row[column] is not None for row in rows)]
    return _as_csv([_TABLE_HEADERS[column] for column in used], [[[_cell(row[each]) for each in used] for row in rows]])


def _as_csv(header: SheetRow, pages: Iterable[Iterable[SheetRow]]) -> Iterator[bytes]:
    yield BOM_UTF8  # without which Excel reads accents in another encoding
    for rows in chain([[header]], pages):
        text = io.StringIO()
        csv.writer(text).writerows(rows)
        yield text.getvalue().encode()


def _seats_by_page(snapshot: Snapshot, pool: Pool) -> Iterator[list[SheetRow]]:
    names = names_in(snapshot)
    verdicts = snapshot.state.verdicts
    results = pool.timeline.results
    for start in range(0, len(results), _GAMES_AT_A_TIME):
        page = results.slice(start, min(start + _GAMES_AT_A_TIME, len(results)))
        positions = page["position"][(page["kind"] == GAME) & ~verdicts.are_struck(page["position"])].tolist()
        games = names.games(positions)
        seated = {position: _people_in(snapshot, game) for position, game in games.items()}
        players = list(set(chain.from_iterable(seated.values())))
        ids = names.names(players)
        display_names = names.display_names(players)
        guests = set(compress(players, pool.players.are_guests(np.array(players, int))))
        cells = {
            player: (as_cell(ids[player]), _cell(display_names.get(player)), "yes" if player in guests else "")
            for player in players
        }
        rows: list[SheetRow] = []
        for position in positions:
            game = games[position]
            own = (_cell(game.id), *_date_and_time(snapshot.time(game.at)))
            columns = [_column(game, field) for field in FIELDS.values()]
            rows += [(*own, *cells[player], *rest) for player, *rest in zip(seated[position], *columns, strict=True)]
        yield rows


def _people_in(snapshot: Snapshot, game: Game[int]) -> Sequence[int]:
    """Merged accounts are one player, except in a game that they played against each other."""
    people = [snapshot.state.verdicts.person_of(player) for player in game.players]
    return people if len(set(people)) == len(people) else game.players


def _date_and_time(moment: datetime) -> tuple[str, str]:
    """With its offset, the time means the same in a ledger of any zone, and a spreadsheet leaves it as text."""
    if (offset := moment.utcoffset()) and offset.seconds % 60:  # a local mean time, before there were zones
        moment = moment.astimezone(UTC)
    day, _, time = moment.isoformat().partition("T")
    return day, time


def _column(game: Game[int], field: Field) -> list[str]:
    """A cell for each seat. It is empty where the field has its usual value."""
    value = getattr(game, field.name)
    seats = len(game.players)
    if value == field.default:
        return [""] * seats
    if field.container:
        return ["" if own == field.sent.absent else _cell(own) for own in value]
    return [_cell(not value if field.sent.negated else value)] * seats


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return as_cell(value)
    return "" if value is None else str(value).removesuffix(".0")
