"""From the log to a Page. Many games become columns with no Python object for any of them."""

from ledger.store.errors import Damaged
from ledger.store.forking import no_fork
from ledger.store.mapper import event_of
from ledger.store.recorder import Recorder
from projections.state.ledger_state import Page
from projections.state.timeline import GAMES, games_from

BULK_FROM = 20_000  # events; fewer are read sooner than Polars is imported
_CHUNK = 200_000


def read_page(log: Recorder, after: int, last: int) -> Page:
    page, found = Page(last), 0
    read = _read_many if last - after >= BULK_FROM and not no_fork.lost_polars else _read_few
    try:
        for start in range(after, last, _CHUNK):
            found += read(log, page, start, min(start + _CHUNK, last))
    except (ValueError, OverflowError) as error:
        for start in range(after, last, _CHUNK):
            for row in log.rows(start, min(start + _CHUNK, last), topics=["game"]):
                event_of(row)  # slow, but it can say which game
        raise Damaged(f"a game after position {after} cannot be read") from error
    if found != last - after:
        raise Damaged(f"events are missing between positions {after} and {last}")
    return page


def _read_few(log: Recorder, page: Page, after: int, last: int) -> int:
    stored = [event_of(row) for row in log.rows(after, last)]
    page.add(stored)
    return len(stored)


def _read_many(log: Recorder, page: Page, after: int, last: int) -> int:
    others = [event_of(row) for row in log.rows(after, last, except_topic="game")]
    page.add(others)
    lines = log.lines(("state", "position", "pool"), after, last, topics=["game"])
    return len(others) + (_add_games(page, *lines) if lines else 0)


def _add_games(page: Page, states: bytes, positions: bytes, pools: bytes) -> int:
    import polars as pl

    try:
        games = pl.read_ndjson(states, schema=GAMES.json_schema()).with_columns(
            position=pl.read_lines(positions).to_series().cast(pl.Int64),
            pool=pl.Series([pools.decode()]).str.split("\n")[0],
        )
        for (pool,), own in games.partition_by("pool", as_dict=True).items():
            page.games.setdefault(str(pool), []).append(games_from(*GAMES.of_frame(own)))
    except pl.exceptions.PolarsError as error:
        raise ValueError(error) from error
    return len(games)
