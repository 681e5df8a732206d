"""Cells of text on their way to values, and what is wrong with each row.

A column holds few distinct values, so plain Python parses each of them once and Polars spreads the answers.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, SupportsInt, TypeVar, cast

import polars as pl

from ledger.importers.files.spilling import gathered
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Answer, Question
from projections.errors import Problem, Refused

T = TypeVar("T")
MAX_PROBLEMS = 50
SAMPLE = 1000  # cells that are enough to tell what a column holds


class Skip(Exception):
    """The row is sound, but holds nothing to rate. The argument is the reason that it is counted under."""


@dataclass(frozen=True, slots=True)
class EarlierImport:
    position: int
    name: str  # of its source; empty if that was erased
    digest: str
    reading: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class ReadSettings:
    """What a reader needs to know besides the file."""

    options: ImportOptions
    zone: tzinfo  # of times that have no offset
    uses_clocks: bool  # whether the pool has a rating for each category
    earlier: Sequence[EarlierImport] = ()  # the pool's imports that stand, oldest first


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
    notes: Counter[str] = field(default_factory=Counter)  # remarks for the summary, each with its number of games
    digest: str = ""  # SHA-256, of the unpacked bytes
    display_names: dict[str, str] = field(default_factory=dict)  # by id, for those who turn out to be new players
    guests: set[str] = field(default_factory=set)  # likewise
    reading: dict[str, str] = field(default_factory=dict)  # as in `events.Import`

    def reject(self, problem: Problem) -> None:
        self.invalid += 1
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(problem)

    def uphold_objections(self, rows: pl.DataFrame) -> bool:
        """Rejects those of these rows that have an `objection`, and returns whether there were any."""
        bad = rows.select("line", "objection").drop_nulls().sort("line")
        for line, objection in bad.iter_rows():
            label, _, cause = objection.partition("\0")
            self.reject(Problem(cause, label, line, self.name))
        if bad.height:
            self.rows = self.rows.filter(~pl.col("line").is_in(bad["line"].implode()))
        return bad.height > 0

    @classmethod
    def joined(cls, parts: Iterable["ParsedFile"]) -> "ParsedFile":
        whole = cls("", pl.DataFrame())
        whole.rows = gathered(map(whole._take_in, parts))
        return whole

    def _take_in(self, part: "ParsedFile") -> pl.DataFrame:
        """Adds all that a part has but its rows, and returns those."""
        self.name, self.understood = part.name, part.understood
        self.skipped += part.skipped
        self.invalid += part.invalid
        self.problems = [*self.problems, *part.problems][:MAX_PROBLEMS]
        self.unplayed += part.unplayed
        self.notes += part.notes
        self.display_names |= part.display_names
        self.guests |= part.guests
        return part.rows


class FileRows:
    """A frame of trimmed text, null where blank, with a `line` column. The first verdict on a row stands."""

    def __init__(self, name: str, cells: pl.DataFrame, settings: ReadSettings, headers: Mapping[str, str]) -> None:
        self.name = name
        self.settings = settings
        self.options = settings.options
        self.headers = dict(headers)  # of each field's column, as the file spells them
        self.named: set[str] = set()  # the fields that `--column` gave
        self.unused: list[str] = []
        self.about: dict[str, str] = {}  # what else was found out, such as the layout
        self.decisions: dict[str, Any] = {}  # what else was settled by a whole column, and is not shown
        self.notes = Counter[str]()
        self.refill(cells)

    def refill(self, cells: pl.DataFrame) -> None:
        """Takes other rows, such as games in place of seats. They may bring a `skip` and a `fault` column."""
        self.cells = cells
        self.blank = pl.repeat(None, cells.height, dtype=pl.String, eager=True)
        self.skips, self.faults = self["skip"], self["fault"]
        self.cells = cells.drop("skip", "fault", strict=False)

    def with_verdicts(self) -> pl.DataFrame:
        return self.cells.with_columns(skip=self.skips, fault=self.faults)

    def __contains__(self, field: str) -> bool:
        return field in self.cells.columns

    def __getitem__(self, field: str) -> pl.Series:
        return self.cells[field] if field in self else self.blank

    def __setitem__(self, field: str, values: pl.Series | pl.Expr) -> None:
        self.cells = self.cells.with_columns(values.alias(field))

    def rename(self, field: str, to: str) -> None:
        self.ignore(to)
        self.cells = self.cells.rename({field: to})
        self.headers[to] = self.headers.pop(field)

    def ignore(self, *fields: str) -> None:
        """Drops columns that are of no use after all. The summary lists them."""
        for name in [name for name in fields if name in self.headers]:
            if name in self.named:
                raise self.refused(f"cannot be used as {name} in this table; leave that --column out", name)
            self.cells = self.cells.drop(name)
            self.unused.insert(0, self.headers.pop(name))

    def ignore_unless_it_holds(self, field: str, parser: Callable[[str], Any]) -> None:
        """A header may promise what its cells do not hold, as `Venue` does with the names of grounds."""
        if field in self and field not in self.named:
            sample = self[field].drop_nulls().head(SAMPLE).to_list()
            if 2 * sum(can_parse(parser, text) for text in sample) < len(sample):
                self.ignore(field)

    def decide(self, what: str, value: T) -> T:
        self.decisions[what] = value
        return value

    def note(self, remark: str, count: SupportsInt) -> None:
        self.notes += Counter({remark: int(count)})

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

    def object_to(self, where: pl.Series | pl.Expr, field: str, cause: str | pl.Series) -> None:
        """As `reject`, for a cell that earlier releases passed over. The row is bad unless its game is recorded."""
        where = where if isinstance(where, pl.Series) else self.evaluate(where)
        if where.any():
            objection = pl.concat_str(pl.lit(f"{self.headers.get(field, field)}\0"), pl.lit(cause))
            self["objection"] = pl.coalesce(self["objection"], pl.when(where).then(objection))

    def problem(self, cause: str, field: str | None, where: pl.Series | None) -> Problem:
        line = None if where is None else self.cells["line"].filter(where).first()
        return Problem(cause, self.headers.get(field or "", field), cast(int | None, line), self.name)

    def refused(self, cause: str, field: str | None = None, where: pl.Series | None = None) -> Refused:
        """A refusal of the whole file, which may point at a column and at the first of some rows."""
        return Refused(self.problem(cause, field, where))

    def question(self, text: str, field: str | None, where: pl.Series | None, *answers: Answer) -> Question:
        return Question(self.problem(text, field, where), *answers)

    def parse(
        self, field: str, parser: Callable[[str], Any], dtype: Any = pl.String, only: pl.Series | None = None
    ) -> pl.Series:
        """The parser's answer for each cell of `field`, or of `only`, a part of it. It may raise Skip or ValueError."""
        values, causes = self.attempt(self[field] if only is None else only, parser, dtype)
        self.reject(causes.is_not_null(), field, causes)
        return values

    def attempt(
        self, texts: pl.Series, parser: Callable[[str], Any], dtype: Any = pl.String
    ) -> tuple[pl.Series, pl.Series]:
        """As `parse`, but it rejects no row. It returns the values, and the causes where there are none."""
        if not texts.count():
            nulls = self.blank if dtype == pl.String else pl.repeat(None, len(texts), dtype=dtype, eager=True)
            return nulls, self.blank
        distinct = texts.unique().drop_nulls()
        values = []
        skips = {}
        faults = {}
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
        causes = texts.replace_strict(faults, default=None) if faults else self.blank
        return pl.Series(values, dtype=dtype).gather(texts.cast(pl.Enum(distinct)).to_physical()), causes

    def finish(self, values: pl.DataFrame) -> ParsedFile:
        """Sorts the rows out. One that is skipped need not be valid: a bye has no opponent, a fixture no date."""
        understood = self.about | self.headers
        if self.unused:
            understood["not used"] = ", ".join(self.unused)
        if not (self.skips.count() or self.faults.count()):
            return ParsedFile(self.name, values, understood=understood, notes=self.notes)
        kept = self.skips.is_null()
        bad = pl.DataFrame({"line": self.cells["line"], "fault": self.faults}).filter(kept).drop_nulls()
        problems = []
        for line, fault in bad.head(MAX_PROBLEMS).iter_rows():
            label, _, cause = fault.partition("\0")
            problems.append(Problem(cause, label or None, line, self.name))
        skipped = Counter(dict(self.skips.drop_nulls().value_counts().iter_rows()))
        good = values.filter(kept & self.faults.is_null())
        return ParsedFile(self.name, good, skipped, bad.height, problems, understood, notes=self.notes)


def can_parse(parser: Callable[[str], Any], text: str) -> bool:
    try:
        parser(text)
    except (ValueError, OverflowError):
        return False
    return True


def listed(problems: Sequence[Problem], total: int, advice: str) -> list[Problem]:
    """The first problems, how many more there are, and what to do about them."""
    shown = list(problems[:MAX_PROBLEMS])
    more = f"… and {total - len(shown):,} more. " if total > len(shown) else ""
    return [*shown, Problem(more + advice)]


def most(marks: pl.Series) -> bool:
    """Whether over half of those that are not null are true."""
    return 2 * marks.sum() > marks.count()


def trimmed(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().replace("", None)
