"""Games that have ids, held against what is recorded. A correction of `g1` is `g1~2`, the next `g1~3`."""

from collections.abc import Container, Iterator, Mapping
from itertools import count

import polars as pl

from ledger.importers.files.games import SEPARATOR
from ledger.importers.reconcile.plan import Edit, FindPlayers, Plan, rows_of, with_current_names
from ledger.importers.reconcile.recorded import FileGame, Recorded


def match_by_id(games: pl.DataFrame, recorded: Mapping[str, Recorded], find_players: FindPlayers, plan: Plan) -> None:
    known = games.filter(pl.col("id").is_in(pl.Series(list(recorded), dtype=pl.String).implode()))
    for row in with_current_names(list(rows_of(known)), find_players):
        game = recorded[row.id]
        latest = game.latest()
        differences = row.differences(latest)
        # A correction made by other means than an import outranks the file that it corrected.
        overruled = not latest.id.startswith(f"{row.id}~") and not all(map(row.differences, versions(game)))
        if not differences or overruled:
            plan.duplicate(row, game)
        elif not latest.taken_back and all(is_another_game(row, old) for old in versions(game)):
            plan.clashes.append(Edit(row, latest))
        elif plan.may_replace(latest):
            plan.edits.append(Edit(row, latest))
        else:
            plan.duplicate(row, game)


def withdrawn(
    unplayed: pl.DataFrame, recorded: Mapping[str, Recorded], find_players: FindPlayers
) -> Iterator[Recorded]:
    """The recorded games whose rows now have no result. A fixture that only has the same number is not one."""
    for game_id, at, players in unplayed.iter_rows():
        if game_id in recorded and (game := recorded[game_id].latest()).stands and at in (None, game.at):
            names = (players or "").split(SEPARATOR)
            current = find_players(names)
            if not {current.get(name) for name in names}.isdisjoint(game.players):
                yield game


def versions(game: Recorded | None) -> list[Recorded]:
    found = []
    while game:
        found.append(game)
        game = game.successor
    return found


def is_another_game(row: FileGame, game: Recorded) -> bool:
    """As when each month's file numbers its games from 1."""
    differences = set(row.differences(game))
    strangers = "players" in differences and set(row.as_in(game).players).isdisjoint(game.players)
    return strangers or ("date" in differences and bool({"players", "score", "order of players"} & differences))


def correction_id(game_id: str, recorded: Container[str]) -> str:
    return next(name for version in count(2) if (name := f"{game_id}~{version}") not in recorded)
