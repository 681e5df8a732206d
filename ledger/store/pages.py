"""From the log to a Page. Many games become columns with no Python object for any of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from ledger.store.errors import Damaged
from ledger.store.log import event_of
from ledger.store.recorder import Recorder
from projections.events import CATEGORIES
from projections.progress import Progress
from projections.records import Array
from projections.state.ledger_state import Page
from projections.state.timeline import GAME, NO_CATEGORY, SEAT, new_results
from projections.state.verdicts import Replacement

BULK_FROM = 20_000  # events; fewer are read sooner than Polars is imported
_CHUNK = 200_000
# The fields of a stored game that replay reads, each with its value when it is left out.
_FIELDS: dict[str, Any] = {
    "at": 0,
    "day": 0,
    "place": 0,
    "replaces": 0,
    "base": np.nan,
    "increment": 0.0,
    "days": 0.0,
    "unrated": False,
    "neutral": False,
    "tournament_game": False,
}
_CATEGORY_NUMBERS = {name: number for number, name in enumerate(CATEGORIES)}


def read_page(log: Recorder, after: int, last: int, progress: Progress) -> Page:
    page = Page(last)
    try:
        if last - after < BULK_FROM:
            found = _read_few(log, page, after, last)
        else:
            found = 0
            for start in range(after, last, _CHUNK):
                progress("Reading the log", start - after, last - after)
                found += _read_many(log, page, start, min(start + _CHUNK, last))
            progress("Reading the log", last - after, last - after)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        for row in log.rows(after, last, topics=["game"]):
            event_of(row)  # slow, but it can say which game
        raise Damaged(f"a game after position {after} cannot be read") from error
    if found != last - after:
        raise Damaged(f"events are missing between positions {after} and {last}")
    page.events.sort(key=lambda event: event.position)
    return page


def _read_few(log: Recorder, page: Page, after: int, last: int) -> int:
    rows = log.rows(after, last)
    by_pool: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        if row.topic == "game":
            by_pool.setdefault(row.pool, []).append(orjson.loads(row.state) | {"position": row.position})
        else:
            page.events.append(event_of(row))
    for pool, games in by_pool.items():
        columns = {name: [game.get(name, absent) for game in games] for name, absent in _FIELDS.items()}
        columns |= {
            "position": [game["position"] for game in games],
            "category": [_CATEGORY_NUMBERS.get(game.get("category", ""), NO_CATEGORY) for game in games],
            "variant": ["variant" in game for game in games],
            "count": [len(game["players"]) for game in games],
            "players": [player for game in games for player in game["players"]],
            "scores": [score for game in games for score in game["scores"]],
            "computers": [c for game in games for c in game.get("computers") or [False] * len(game["players"])],
        }
        _add_games(page, pool, {name: np.array(values) for name, values in columns.items()})
    return len(rows)


def _read_many(log: Recorder, page: Page, after: int, last: int) -> int:
    import polars as pl

    others = log.rows(after, last, except_topic="game")
    page.events += [event_of(row) for row in others]
    lines = log.lines(("state", "position", "pool"), after, last, topics=["game"])
    if lines is None:
        return len(others)
    states, positions, pools = lines
    # The schema is explicit, or a field that first appears late would be dropped.
    types = {int: pl.Int64, float: pl.Float64, bool: pl.Boolean}
    schema: dict[str, Any] = {name: types[type(absent)] for name, absent in _FIELDS.items()}
    schema |= {"category": pl.String, "variant": pl.String, "players": pl.List(pl.Int32)}
    schema |= {"scores": pl.List(pl.Float64), "computers": pl.List(pl.Boolean)}
    try:
        games = pl.read_ndjson(states, schema=schema).with_columns(
            *(pl.col(name).fill_null(absent) for name, absent in _FIELDS.items()),
            position=pl.read_lines(positions).to_series().cast(pl.Int64),
            pool=pl.Series([pools.decode()]).str.split("\n")[0],
            category=pl.col("category").replace_strict(_CATEGORY_NUMBERS, default=NO_CATEGORY),
            variant=pl.col("variant").is_not_null(),
            count=pl.col("players").list.len().cast(pl.Int64),
        )
    except pl.exceptions.PolarsError as error:
        raise ValueError(error) from error
    for (pool,), own in games.partition_by("pool", as_dict=True).items():
        columns = {name: own[name].to_numpy() for name in (*_FIELDS, "position", "category", "variant", "count")}
        columns |= {name: own[name].explode().to_numpy() for name in ("players", "scores")}
        columns["computers"] = np.repeat(own["computers"].is_not_null().to_numpy(), columns["count"])
        columns["computers"][columns["computers"]] = own["computers"].drop_nulls().explode().drop_nulls().to_numpy()
        _add_games(page, str(pool), columns)
    return len(others) + len(games)


def _add_games(page: Page, pool: str, columns: Mapping[str, Array]) -> None:
    seats = np.empty(len(columns["players"]), SEAT)
    seats["player"], seats["score"], seats["computer"] = columns["players"], columns["scores"], columns["computers"]
    positions, replaces, category = columns["position"], columns["replaces"], columns["category"]
    by_days = (columns["days"] > 0) & (category == NO_CATEGORY)
    plain = ("position", "at", "day", "count", "base", "increment", "unrated", "variant", "neutral", "tournament_game")
    results = new_results(
        GAME,
        seats,
        **{name: columns[name] for name in plain},
        place=np.where(replaces, columns["place"], positions),
        category=np.where(by_days, _CATEGORY_NUMBERS["correspondence"], category),
    )
    page.games.setdefault(pool, []).append(results)
    page.events += [Replacement(int(positions[game]), int(replaces[game])) for game in replaces.nonzero()[0]]
