"""From the log to a Page. Many games become columns with no Python object for any of them."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from ledger.store.errors import Damaged
from ledger.store.forking import no_fork
from ledger.store.mapper import event_of
from ledger.store.recorder import Recorder
from projections.events import Player
from projections.events.codec import events_in
from projections.recorded.timeline import GAMES, Results, games_from
from projections.records import starts
from projections.state.ledger_state import Page

if TYPE_CHECKING:
    import polars as pl

BULK_FROM = 20_000  # events; fewer are read sooner than Polars is imported
_CHUNK = 25_000  # which stays in the processor's cache
Chunks = list[tuple[int, int]]  # each is the position before its first, and its last


def read_page(log: Recorder, after: int, last: int) -> Page:
    page = Page(last)
    chunks = [(start, min(start + _CHUNK, last)) for start in range(after, last, _CHUNK)]
    read = _read_many if last - after >= BULK_FROM and not no_fork.lost_polars else _read_few
    try:
        read(log, page, chunks)
    except (ValueError, OverflowError) as error:
        for chunk in chunks:
            for row in log.rows(*chunk, topics=["game", "player"]):
                event_of(row)  # slow, but it can say which event
        raise Damaged(f"an event after position {after} cannot be read") from error
    if len(page.events) + len(page.players) + sum(map(len, page.all_games())) != last - after:
        raise Damaged(f"events are missing between positions {after} and {last}")
    return page


def _read_few(log: Recorder, page: Page, chunks: Chunks) -> None:
    for chunk in chunks:
        page.add([event_of(row) for row in log.rows(*chunk)])


def _read_many(log: Recorder, page: Page, chunks: Chunks) -> None:
    """Other threads parse the games, while this one reads on."""
    with ThreadPoolExecutor(2, "parser") as parsers:
        parsing = []
        for after, last in chunks:
            if lines := log.lines(("state", "pool"), after, last, topics=["game"]):
                parsing.append(parsers.submit(_games_in, lines))
            missing = last - after - (lines["position"].count(b"\n") + 1 if lines else 0)
            players = _players_in(log.lines(("state",), after, last, topics=["player"])) if missing else []
            page.players += players
            if len(players) < missing:
                page.add([event_of(row) for row in log.rows(after, last, except_topics=["game", "player"])])
    for parsed in parsing:
        for pool, games in parsed.result().items():
            page.games.setdefault(pool, []).append(games)


def _players_in(lines: Mapping[str, bytes] | None) -> list[Player]:
    if lines is None:
        return []
    positions = map(int, lines["position"].split())
    stored = zip(positions, events_in(Player, lines["state"]), strict=True)
    return [replace(player, position=position) for position, player in sorted(stored, key=itemgetter(0))]


def lines_as_frame(lines: Mapping[str, bytes]) -> "pl.DataFrame":
    """From `Recorder.lines`. All but the position are text."""
    import polars as pl

    # With a blank line first, Polars cannot take an id such as `x^` for the start of a compressed file.
    columns = (pl.read_lines(b"\n%b\n" % text, name=name).to_series()[1:] for name, text in lines.items())
    return pl.DataFrame(columns).cast({"position": pl.Int64})


def _games_in(lines: Mapping[str, bytes]) -> dict[str, Results]:
    """By pool."""
    import polars as pl

    try:
        state = pl.col("state").str.json_decode(pl.Struct(GAMES.json_schema()))
        frame = lines_as_frame(lines).with_columns(state).unnest("state")
        if frame["pool"].ne(frame["pool"][0]).any():
            frame = frame.sort("pool", maintain_order=True)
        games = games_from(*GAMES.of_frame(frame))
        runs = frame["pool"].rle().struct.unnest()
    except pl.exceptions.PolarsError as error:
        raise ValueError(error) from error
    firsts = starts(runs["len"].to_numpy().astype(np.int64))[1:]
    parts = map(Results, np.split(games.rows, firsts), np.split(games.seats, starts(games.rows["count"])[firsts]))
    return dict(zip(runs["value"], parts, strict=True))
