"""PGN text into tags and move text, a column at a time. Moves are not parsed.

A block becomes a frame of items, with a `line`, a `key` and a `text`: one for each tag, whose key is a number made from
its name, and one with the key MOVES for each line of move text.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ledger.importers.chess.pgn_comments import Unclosed, without_long_comments
from ledger.importers.files.rows import trimmed
from ledger.importers.files.sources import MAX_LINE, Source

TAG = r'\[\s*([A-Za-z0-9_]+)\s*"((?:[^"\\]|\\.)*|.{0,1000}?)"\s*\]'  # the second choice: quotes that nobody escaped
COMMENT = r"\{[^}\n\r]*\}?|;[^\n\r]*"
TOKEN = re.compile(rf"{COMMENT}|{TAG}|[^\[{{;]+|\[")
NEVER_ENDS = "the comment that starts here with { never ends"
MOVES = 0
MAX_GAME_LINES = 1_000_000

ODD_START = np.isin(np.arange(256), [*b" \n\t\f\x1a%;{[", 0xEF])  # 0xEF starts a byte-order mark
SPACE = ord(" ")
SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
LOWER_CASE = np.uint64(0x2020202020202020)
FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)


@dataclass(frozen=True, slots=True)
class PgnGames:
    """Whole games: their items, where each game starts, and a row of `tags` for each."""

    items: pl.DataFrame
    starts: NDArray[Any]
    tags: pl.DataFrame

    def last_lines(self) -> pl.Series:
        return self.items["text"].gather(np.append(self.starts[1:], self.items.height) - 1)

    def move_text(self, *, comments: bool = False) -> str:
        """Each game starts with a carriage return, which reading has left nowhere else."""
        places = np.arange(self.items.height)
        places[self.starts] = -1
        places = places[(places < 0) | (self.items["key"].to_numpy() == MOVES)]
        lines = pl.concat([self.items["text"], pl.Series(["\r"])], rechunk=True).gather(places)
        text = lines.str.join("\n")
        return str((text if comments else text.str.replace_all(COMMENT, " "))[0])


def split_games(source: Source, wanted: Sequence[str]) -> Iterator[PgnGames]:
    pending: pl.DataFrame | None = None  # the last game so far, which the next block may go on with
    comment_line = None
    for first_line, text in source.texts():
        lines = pl.Series("text", [text]).str.split("\n").explode()
        if comment_line or "{" in text:
            whole = lines
            try:
                lines, comment_line = without_long_comments(whole.clone(), first_line, comment_line)
            except Unclosed as unclosed:
                raise source.refused(NEVER_ENDS, *unclosed.args) from None
            text = text if lines.equals(whole) else lines.str.join("\n")[0]
        items = itemize(lines, text, first_line)
        items = items if pending is None else pl.concat([pending, items], rechunk=True)
        starts = game_starts(items["key"].to_numpy())
        last = int(starts[-1]) if len(starts) else items.height
        if len(starts) > 1:
            yield gather(items.head(last), starts[:-1], wanted)
        pending = items.slice(last)
        if pending.height > MAX_GAME_LINES or pending["text"].str.len_bytes().sum() > MAX_LINE:
            cause = f"a game may have at most {MAX_LINE >> 20} MiB, in {MAX_GAME_LINES:,} lines"
            raise source.refused(cause, pending["line"][0])
        pending = pl.DataFrame(pending.to_dict(as_series=False), pending.schema)  # a slice would keep its block alive
    if comment_line:
        raise source.refused(NEVER_ENDS, comment_line)
    if pending is None or pending.is_empty():
        raise source.refused('holds no PGN game: there is no tag such as [White "…"]')
    yield gather(pending, np.zeros(1, np.int64), wanted)


def itemize(lines: pl.Series, text: str, first_line: int) -> pl.DataFrame:
    """NumPy sorts out the lines that are plainly one tag, or moves. The few others go through Python."""
    keys, is_blank, is_odd = classify(text)
    usual = np.flatnonzero(~is_blank & ~is_odd)
    items = pl.DataFrame({"line": usual + first_line, "key": keys[usual], "text": lines.gather(usual)})
    odd = np.flatnonzero(is_odd)
    tokens = [
        (number, is_tag, token)
        for number, line in zip((odd + first_line).tolist(), lines.gather(odd), strict=True)
        for is_tag, token in tokenize(line)
    ]
    if not tokens:
        return items
    numbers, are_tags, texts = zip(*tokens, strict=True)
    odd_keys = classify("\n".join(texts))[0] * np.array(are_tags, np.uint64)
    others = pl.DataFrame({"line": numbers, "key": odd_keys, "text": texts}, items.schema)
    return items.merge_sorted(others, "line")


def classify(text: str) -> tuple[NDArray[np.uint64], NDArray[np.bool_], NDArray[np.bool_]]:
    """For each line: its key, whether it is blank, and whether it is neither plainly one tag nor plainly moves."""
    data = np.frombuffer(text.encode(errors="replace") + (b"\n" + bytes(24)), np.uint8)
    marks = np.flatnonzero((data == ord("\n")) | (data == ord('"')))
    end_marks = np.flatnonzero(data[marks] == ord("\n"))
    quotes = np.diff(end_marks, prepend=-1) - 1
    ends, first_quotes = marks[end_marks], marks[end_marks - quotes]
    starts = np.concatenate([[0], ends[:-1] + 1])
    initials = data[starts]
    is_blank = starts == ends
    is_odd = ~is_blank & ((quotes > 0) | ODD_START[np.where(initials == SPACE, data[starts + 1], initials)])

    tags = np.flatnonzero((initials == ord("[")) & (quotes > 0))
    starts, ends, first_quotes = starts[tags], ends[tags], first_quotes[tags]
    is_plain = (quotes[tags] == 2) & (data[ends - 2] == ord('"')) & (data[ends - 1] == ord("]"))
    has_one_space = (data[starts + 1] > SPACE) & (data[first_quotes - 2] > SPACE) & (data[first_quotes - 1] == SPACE)
    is_odd[tags] = ~(is_plain & has_one_space)
    keys = np.zeros(len(quotes), np.uint64)
    keys[tags] = name_keys(data, starts, first_quotes - starts)
    return keys, is_blank, is_odd


def name_keys(data: NDArray[np.uint8], starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.uint64]:
    """A hash of each name's first 16 bytes, in any case. With names as text, reading takes a third longer."""
    words = np.ndarray(len(data) - 8, "<u8", data, strides=(1,))  # the eight bytes from each place on

    def word_at(places: NDArray[Any], sizes: NDArray[Any]) -> Any:
        return (words[places] | LOWER_CASE) & FIRST_BYTES[np.minimum(sizes, 8)]

    keys: NDArray[np.uint64] = word_at(starts, lengths)
    long = np.flatnonzero(lengths > 8)
    keys[long] += word_at(starts[long] + 8, lengths[long] - 8) * SCRAMBLE
    return keys


def tokenize(line: str) -> Iterator[tuple[bool, str]]:
    """The tags, plainly spelled, and the moves of a line that is indented, has several tags, or has quotes."""
    if not line.startswith("%"):
        for token in TOKEN.finditer(line.replace("\ufeff", "")):
            if token[1]:
                yield True, f'[{token[1]} "{token[2]}"]'
            elif token[0][0] not in "{;" and token[0].strip(" \t\f\x1a"):
                yield False, token[0]


def game_starts(keys: NDArray[np.uint64]) -> NDArray[Any]:
    """A game starts at a tag that follows moves or, where games have no moves, when the first tag comes again."""
    is_tag = keys != MOVES
    firsts = np.flatnonzero(is_tag & ~np.concatenate([[False], is_tag[:-1]]))
    if not len(firsts):
        return firsts
    first_keys = np.repeat(keys[firsts], np.diff(firsts, append=len(keys)))
    starts: NDArray[Any] = firsts[0] + np.flatnonzero(keys[firsts[0] :] == first_keys)
    return starts


def gather(items: pl.DataFrame, starts: NDArray[Any], wanted: Sequence[str]) -> PgnGames:
    items = items.slice(int(starts[0]))
    starts = starts - starts[0]
    keys = items["key"].to_numpy()
    game = np.repeat(np.arange(len(starts)), np.diff(starts, append=items.height))
    tags = [items["line"].gather(starts)]
    texts = pl.concat([items["text"], pl.Series([None], dtype=pl.String)], rechunk=True)  # place -1 is null
    values = []
    for name, key in zip(wanted, classify("\n".join(f'[{name} ""]' for name in wanted))[0], strict=True):
        if len(found := np.flatnonzero(keys == key)):
            places = np.full(len(starts), -1)
            places[game[found]] = found
            tags.append(texts.gather(places).alias(name))
            values.append(pl.col(name).str.slice(len(name) + 3).str.strip_suffix('"]'))
    return PgnGames(items, starts, pl.DataFrame(tags).with_columns(map(trimmed, values)))
