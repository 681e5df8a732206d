"""A frame of games as wire events."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import polars as pl

from ledger.importers.files.games import SEPARATOR

CHUNK = 10_000
DETAILS = ("clock", "variant", "rated", "neutral")


def game_events(games: pl.DataFrame, pool: str) -> Iterator[dict[str, Any]]:
    """Whatever repeats from row to row is built once: a million events must cost about a second."""
    numbers = cache(lambda scores: tuple(map(float, scores.split())))
    for chunk in games.iter_slices(CHUNK):
        runs = chunk.select(pl.struct(DETAILS).rle_id()).to_series()
        common = cache(lambda *details: shared_fields(pool, *details))
        templates = [common(*details) for details in chunk.filter(runs.is_first_distinct()).select(DETAILS).iter_rows()]
        at = pl.col("at").cast(pl.Datetime("us")).cast(pl.String).str.replace(" ", "T", literal=True) + "Z"
        special = (pl.col("computers") > 0) | pl.col("replaces").is_not_null()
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
        for place, computers, replaces in chunk.select("computers", "replaces").with_row_index().filter(special).rows():
            if replaces:
                events[place]["replaces"] = replaces
            for seat in (seat for seat in (0, 1) if computers >> seat & 1):
                events[place]["players"][seat]["computer"] = True
        yield from events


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
