"""Ids for games that come without one.

Ids are permanent, so what goes into these hashes must never change, and none holds a name in clear.
"""

import numpy as np
import polars as pl
from xxhash import xxh3_64_hexdigest

from ledger.importers.files.games import SEPARATOR

LICHESS_URL = r"^(?:https?://)?(?:www\.)?lichess\.org/(?:game/)?([A-Za-z0-9]{1,8})(?:[A-Za-z0-9]{4})?(?:/white|/black)?/?(?:[#?].*)?$"
LICHESS_PAGES = ["analysis", "training", "practice", "study", "editor", "paste", "broadcas", "tourname", "swiss", "tv"]
CHESS_COM_URL = (
    r"^https?://(?:www\.)?chess\.com/(?:analysis/)?(?:game/)?(?:(live|daily|computer)/)?(?:game/)?(\d+)\b.*$"
)


def site_ids(urls: pl.Series) -> pl.Series:
    """The game that each URL names. A site's or a tournament's address names none."""
    # Lichess's own spelling needs no capture, which is several times slower than a match.
    usual = urls.str.contains(r"^https://lichess\.org/[A-Za-z0-9]{8}$")
    others = pl.when(~usual).then(urls)
    lichess = (
        pl.when(usual).then(urls.str.slice(len("https://lichess.org/"))).otherwise(others.str.extract(LICHESS_URL))
    )
    chess_com = pl.when(others.str.contains(CHESS_COM_URL)).then(others).str.extract_groups(CHESS_COM_URL).struct
    return pl.select(
        pl.coalesce(
            pl.when(~lichess.is_in(LICHESS_PAGES)).then(lichess),
            pl.format("chess.com/{}/{}", chess_com[0].fill_null("live"), chess_com[1]),
        )
    ).to_series()


def content_keys(frame: pl.DataFrame, *content: str | pl.Series | pl.Expr) -> pl.Series:
    """`1974-02-17-5c0e…`: the day of `written`, and a hash of that moment and the content."""
    texts = frame.select(pl.concat_str("written", *content, separator=SEPARATOR, ignore_nulls=True).cast(pl.Binary))
    digests = pl.Series(map(xxh3_64_hexdigest, texts.to_series().to_list()), dtype=pl.String)
    day = pl.col("written").cast(pl.Datetime("us")).dt.date().cast(pl.String)
    return frame.select(pl.concat_str(day.fill_null("undated"), digests, separator="-")).to_series()


def game_keys(games: pl.DataFrame, rest: str) -> pl.Series:
    """The same for a frame of games, from their players and the column `rest`."""
    return content_keys(games, pl.col("players").list.join(SEPARATOR), rest)


def repeats(keys: pl.Series) -> pl.Series:
    """The indices of the keys that stand more than once. Sorting their hashes takes far less memory than a table."""
    hashes = keys.hash()
    in_order = np.sort(hashes.to_numpy())
    doubtful = hashes.is_in(pl.Series(in_order[1:][in_order[1:] == in_order[:-1]]).implode()).arg_true()
    return doubtful.filter(keys.gather(doubtful).is_duplicated())


def occurrences(keys: pl.Series) -> pl.Series:
    """For each key, how often it stood before."""
    counts = pl.zeros(len(keys), pl.UInt32, eager=True)
    repeated = repeats(keys)
    before = keys.gather(repeated).to_frame("key").select(pl.int_range(pl.len()).over("key")).to_series()
    return counts.scatter(repeated, before) if len(repeated) else counts


def numbered(keys: pl.Series, before: pl.Series) -> pl.Series:
    """`key`, `key.2`, `key.3`: equal rows are different games."""
    if not (before > 0).any():
        return keys
    return pl.select(pl.when(before > 0).then(pl.format("{}.{}", keys, before + 1)).otherwise(keys)).to_series()
