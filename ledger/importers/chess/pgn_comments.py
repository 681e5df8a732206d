"""PGN comments that run over several lines, and may hold anything: blank lines, brackets, whole tags."""

from bisect import bisect_left

import numpy as np
import polars as pl

COMMENT_OR_TAG = r'\{[^}]*\}|\[\s*\w+\s*"(?:[^"\\]|\\.)*"\s*\]'
COMMENT_END = r"^[^}]*\}\s*"


class Unclosed(Exception):
    """The comment that starts on this line runs through another game's tags, up to the } of a comment of that game."""


def leaves_open(lines: pl.Series) -> pl.Series:
    """Whether each line, begun outside a comment, ends inside one. A brace in a tag or after `;` opens none."""
    return lines.str.replace_all(COMMENT_OR_TAG, "").str.contains(r"^[^;]*\{")


def without_long_comments(lines: pl.Series, first_line: int, open_since: int | None) -> tuple[pl.Series, int | None]:
    """Blanks what comments cover beyond their first line. Also says on which line one that is still open began."""
    suspects = lines.str.contains(r"\{[^}]*$").arg_true()
    texts = lines.gather(suspects)
    openers = suspects.filter(leaves_open(texts) & ~texts.str.starts_with("%")).to_list()
    if not (openers or open_since):
        return lines, None
    reopeners = set(suspects.filter(leaves_open(texts.str.replace(COMMENT_END, ""))))
    closers = lines.str.contains("}", literal=True).arg_true().to_list()
    game_starts = lines.str.starts_with("[Event ").arg_true().to_list()
    covered = np.zeros(len(lines), bool)
    ends = []
    index = 0
    while True:
        if not open_since:
            if (found := bisect_left(openers, index)) == len(openers):
                break
            open_since, index = first_line + openers[found], openers[found] + 1
        if (found := bisect_left(closers, index)) == len(closers):
            covered[index:] = True
            break
        end = closers[found]
        game = bisect_left(game_starts, index)
        if game < bisect_left(game_starts, end) and lines[game_starts[game] : end + 1].str.contains(r"^[^}]*\{").any():
            raise Unclosed(open_since)
        covered[index:end] = True
        ends.append(end)
        open_since = first_line + end if end in reopeners else None
        index = end + 1
    if ends:
        lines = lines.scatter(ends, lines.gather(ends).str.replace(COMMENT_END, ""))
    return lines.set(pl.Series(covered), ""), open_since
