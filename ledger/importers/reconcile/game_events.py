"""A frame of games as wire events."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import polars as pl

from ledger.importers.files.games import SEPARATOR

CHUNK = 10_000
DETAILS = ("clock", "variant", "rated", "neutral")
COMPUTERS = ("white_is_computer", "black_is_computer")
OF_EACH_SEAT = {"places": ("place", int), "teams": ("team", str), "shares": ("share", float)}
RARE = ("replaces", "weight", *OF_EACH_SEAT)


def game_events(games: pl.DataFrame, pool: str) -> Iterator[dict[str, Any]]:
    """Whatever repeats from row to row is built once: a million events must cost about a second."""
    numbers = cache(lambda scores: tuple(map(float, scores.split())))
    for chunk in games.iter_slices(CHUNK):
        runs = chunk.select(pl.struct(DETAILS).rle_id()).to_series()
        common = cache(lambda *details: shared_fields(pool, *details))
        templates = [common(*details) for details in chunk.filter(runs.is_first_distinct()).select(DETAILS).iter_rows()]
        at = pl.col("at").cast(pl.Datetime("us")).cast(pl.String).str.replace(" ", "T", literal=True) + "Z"
        columns = chunk.select("id", at, "players", "scores", runs.alias("run"))
        events = []
        for game_id, when, players, scores, run in zip(*(column.to_list() for column in columns), strict=True):
            names, points = players.split(SEPARATOR), numbers(scores)
            event = templates[run].copy()
            event["id"], event["at"] = game_id, when
            event["players"] = (
                [{"id": names[0], "score": points[0]}, {"id": names[1], "score": points[1]}]
                if len(names) == 2
                else [{"id": name, "score": score} for name, score in zip(names, points, strict=True)]
            )
            events.append(event)
        unusual = pl.any_horizontal(pl.col(COMPUTERS), pl.col(RARE).is_not_null())
        for game in chunk.select(*COMPUTERS, *RARE).with_row_index().filter(unusual).iter_rows(named=True):
            add_rare_fields(events[game["index"]], game)
        yield from events


def add_rare_fields(event: dict[str, Any], game: dict[str, Any]) -> None:
    event |= {field: game[field] for field in ("replaces", "weight") if game[field]}
    for seat, column in zip(event["players"], COMPUTERS, strict=False):
        if game[column]:
            seat["computer"] = True
    for column, (field, kind) in OF_EACH_SEAT.items():
        for seat, text in zip(event["players"], (game[column] or "").split(), strict=False):
            seat[field] = kind(text)
    for seat in event["players"] if game["places"] else ():
        del seat["score"]


def shared_fields(pool: str, clock: str | None, variant: str | None, rated: bool, neutral: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {"type": "game", "id": None, "pool": pool, "at": None, "players": None}
    if clock and " " in clock:
        fields["clock"] = dict(zip(("base", "increment"), map(float, clock.split()), strict=True))
    elif clock:
        fields["category"] = clock
    if variant:
        fields["variant"] = variant
    if not rated:
        fields["rated"] = False
    if neutral:
        fields["neutral"] = True
    return fields
