"""Games that have ids, held against what is recorded. A correction of `g1` is `g1~2`, the next `g1~3`."""

from collections.abc import Mapping
from itertools import count

import polars as pl

from ledger.importers.plan import Edit, FindPlayers, Plan, rows_of, with_current_names
from ledger.importers.recorded import Recorded, Row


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
        elif all(is_another_game(row, old) for old in versions(game)):
            plan.clashes.append(Edit(row, latest))
        elif latest.void:
            plan.duplicate(row, game)
        else:
            plan.edits.append(Edit(row, latest))


def versions(game: Recorded | None) -> list[Recorded]:
    chain = []
    while game:
        chain.append(game)
        game = game.successor
    return chain


def is_another_game(row: Row, game: Recorded) -> bool:
    """As when each month's file numbers its games from 1."""
    differences = set(row.differences(game))
    strangers = "players" in differences and set(row.players).isdisjoint(game.players)
    return strangers or ("date" in differences and bool({"players", "score", "order of players"} & differences))


def correction_id(game_id: str, recorded: Mapping[str, Recorded]) -> str:
    return next(name for version in count(2) if (name := f"{game_id}~{version}") not in recorded)
