"""The contexts in a file, such as surfaces or maps."""

from collections.abc import Iterable, Sequence

import polars as pl

from ledger.importers.files.names import likeness


def most_frequent(frames: Sequence[pl.DataFrame]) -> list[str]:
    """All the contexts of these games, the most frequent first."""
    contexts = pl.concat(frame.select("context").drop_nulls() for frame in frames if frame.width)
    return contexts.group_by("context").len().sort(-pl.col("len").cast(pl.Int64), "context")["context"].to_list()


def with_one_spelling(frames: list[pl.DataFrame], known: Iterable[str]) -> list[pl.DataFrame]:
    """`Clay` and `clay` are one context. It is spelt as the pool knows it, or else as most rows have it."""
    written, known = most_frequent(frames), list(known)
    usual: dict[str, str] = {}
    for context in (*known, *written):
        usual.setdefault(likeness(context), context)
    others = {context: usual[likeness(context)] for context in set(written).difference(known)}
    if all(context == into for context, into in others.items()):
        return frames
    return [frame.with_columns(pl.col("context").replace(others)) for frame in frames]
