"""Cells of text on their way to values, and what is wrong with each row.

A column holds few distinct values, so plain Python parses each of them once and Polars spreads the answers.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from projections.errors import Problem, Refused

MAX_PROBLEMS = 50


class Skip(Exception):
    """The row is sound, but holds nothing to rate. The argument is the reason that it is counted under."""


@dataclass(slots=True)
class ParsedFile:
    """What one file, or one sheet, was found to hold."""

    name: str
    rows: pl.DataFrame
    skipped: Counter[str] = field(default_factory=Counter)
    invalid: int = 0
    problems: list[Problem] = field(default_factory=list)  # the first few of the invalid rows
    understood: dict[str, str] = field(default_factory=dict)
    unplayed: list[pl.DataFrame] = field(default_factory=list)  # `id`, `at` and `players` of skipped rows with ids

    def reject(self, problem: Problem) -> None:
        self.invalid += 1
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(problem)

    @classmethod
    def joined(cls, parts: list["ParsedFile"]) -> "ParsedFile":
        return cls(
            parts[0].name,
            pl.concat(part.rows for part in parts),
            sum((part.skipped for part in parts), Counter()),
            sum(part.invalid for part in parts),
            [problem for part in parts for problem in part.problems][:MAX_PROBLEMS],
            parts[0].understood,
            [frame for part in parts for frame in part.unplayed],
        )


class Rows:
    """A frame of trimmed text, null where blank, with a `line` column. The first verdict on a row stands."""

    def __init__(self, name: str, cells: pl.DataFrame, headers: Mapping[str, str] | None = None) -> None:
        self.name = name
        self.cells = cells
        self.headers = dict(headers or {})
        self.understood = dict(self.headers)
        self.blank = pl.repeat(None, cells.height, dtype=pl.String, eager=True)
        self.skips = self.faults = self.blank

    def __contains__(self, field: str) -> bool:
        return field in self.cells.columns

    def __getitem__(self, field: str) -> pl.Series:
        return self.cells[field] if field in self else self.blank

    def __setitem__(self, field: str, values: pl.Series | pl.Expr) -> None:
        self.cells = self.cells.with_columns(values.alias(field))

    def rename(self, field: str, to: str) -> None:
        self.cells = self.cells.drop(to, strict=False).rename({field: to})
        self.headers[to] = self.understood[to] = self.headers.pop(field)
        del self.understood[field]

    def ignore(self, field: str) -> None:
        """Drops a column whose header promised more than its cells hold."""
        self.cells = self.cells.drop(field)
        self.understood["not used"] = ", ".join(filter(None, [self.understood.get("not used"), self.headers[field]]))
        del self.headers[field], self.understood[field]

    def evaluate(self, expression: pl.Expr) -> pl.Series:
        return self.cells.with_columns(expression.alias("value"))["value"]

    def skip(self, where: pl.Series | pl.Expr, reason: str | pl.Series) -> None:
        where = where if isinstance(where, pl.Series) else self.evaluate(where)
        if where.any():
            self.skips = self.evaluate(pl.coalesce(self.skips, pl.when(where).then(pl.lit(reason))))

    def reject(self, where: pl.Series | pl.Expr, field: str | None, cause: str | pl.Series | pl.Expr) -> None:
        where = where if isinstance(where, pl.Series) else self.evaluate(where)
        if where.any():
            label = self.headers.get(field, field) if field else ""
            fault = pl.concat_str(pl.lit(f"{label}\0"), pl.lit(cause) if isinstance(cause, str) else cause)
            self.faults = self.evaluate(pl.coalesce(self.faults, pl.when(where).then(fault)))

    def refused(self, field: str, text: str, cause: str) -> Refused:
        """A refusal of the whole file, which points at the first cell that holds `text`."""
        line = self.cells["line"].filter(self[field] == text)[0]
        return Refused(Problem(cause, self.headers.get(field, field), line, self.name))

    def refused_whole(self, cause: str) -> Refused:
        return Refused(Problem(cause, file=self.name))

    def parse(
        self, field: str, parser: Callable[[str], Any], dtype: Any = pl.String, only: pl.Series | None = None
    ) -> pl.Series:
        """The parser's answer for each cell of `field`, or of `only`, a part of it. It may raise Skip or ValueError."""
        texts = self[field] if only is None else only
        if not texts.count():
            return self.blank.cast(dtype)
        distinct = texts.unique().drop_nulls()
        values, skips, faults = [], {}, {}
        for text in distinct.to_list():
            value = None
            try:
                value = parser(text)
            except Skip as skip:
                skips[text] = str(skip)
            except (ValueError, OverflowError) as error:
                faults[text] = f"{text[:60]!r} {error}"
            values.append(value)
        if skips:
            reasons = texts.replace_strict(skips, default=None)
            self.skip(reasons.is_not_null(), reasons)
        if faults:
            causes = texts.replace_strict(faults, default=None)
            self.reject(causes.is_not_null(), field, causes)
        return pl.Series(values, dtype=dtype).gather(texts.cast(pl.Enum(distinct)).to_physical())

    def finish(self, values: pl.DataFrame) -> ParsedFile:
        """Sorts the rows out. One that is skipped need not be valid: a bye has no opponent, a fixture no date."""
        if not (self.skips.count() or self.faults.count()):
            return ParsedFile(self.name, values, understood=self.understood)
        kept = self.skips.is_null()
        bad = pl.DataFrame({"line": self.cells["line"], "fault": self.faults}).filter(kept).drop_nulls()
        problems = []
        for line, fault in bad.head(MAX_PROBLEMS).iter_rows():
            label, _, cause = fault.partition("\0")
            problems.append(Problem(cause, label or None, line, self.name))
        skipped = Counter(dict(self.skips.drop_nulls().value_counts().iter_rows()))
        good = values.filter(kept & self.faults.is_null())
        return ParsedFile(self.name, good, skipped, bad.height, problems, self.understood)


def listed(problems: Sequence[Problem], total: int, advice: str) -> list[Problem]:
    """The first problems, how many more there are, and what to do about them."""
    shown = list(problems[:MAX_PROBLEMS])
    more = f"… and {total - len(shown):,} more. " if total > len(shown) else ""
    return [*shown, Problem(more + advice)]


def trimmed(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().replace("", None)
