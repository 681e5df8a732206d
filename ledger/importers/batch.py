"""An import's one batch, and the way back from a line of it to a line of a file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeVar

import polars as pl

from ledger.admission.batch import MOST_HELD
from ledger.importers.files.rows import ParsedFile
from ledger.importers.options import ImportOptions
from ledger.store.recorder import Recorder
from ledger.writer import ImportBatch
from projections import events
from projections.errors import Conflict, Problem, Refused

# After one of these, in the pool or in none, rows must be compared anew. No id would catch the difference.
OVERTAKING = ("import", "pool", "void", "unvoid", "undo", "erase", "rename", "merge", "unmerge", "ledger")


class ImportOvertaken(Conflict):
    """The ledger changed while an import compared its rows with it."""


class RowsLeftOut(Exception):
    """The ledger refused some rows, and under --skip-invalid their files have let them go."""


@dataclass(frozen=True, slots=True)
class FromRows:
    """A command for each of some rows of a file. `commands` takes the line of the batch on which they begin."""

    file: ParsedFile
    lines: pl.Series
    commands: Callable[[int], Iterable[Any]]

    def __len__(self) -> int:
        return len(self.lines)


T = TypeVar("T")
Part = list[Any] | FromRows


def send(to: Callable[[ImportBatch], T], parts: list[Part], pool: str, seen: int, options: ImportOptions) -> T:
    """Hands the batch to one of the Writer's methods. `seen` is the position at which the rows were compared."""

    def check(log: Recorder) -> None:
        if any(events.pool_name(row.pool) in ("", pool) for row in log.rows(seen, topics=OVERTAKING)):
            raise ImportOvertaken(Problem("other imports keep changing this pool; try again when they have ended"))

    own = (part.commands(first) if isinstance(part, FromRows) else part for first, part in numbered(parts))
    commands = chain.from_iterable(own)
    total = sum(map(len, parts))
    try:
        batch = ImportBatch(list(commands) if total <= MOST_HELD else commands, total=total, check=check)
        return to(batch)
    except ImportOvertaken:
        raise
    except Refused as refusal:
        raise traced(refusal, parts, options) from None


def numbered(parts: list[Part]) -> Iterator[tuple[int, Part]]:
    line = 1
    for part in parts:
        yield line, part
        line += len(part)


def traced(refusal: Refused, parts: list[Part], options: ImportOptions) -> Exception:
    """The ledger's refusal in terms of the files, unless those rows may be left out."""
    problems = []
    for problem in refusal.problems:
        line = problem.line or 0
        first, part = next(((first, part) for first, part in numbered(parts) if line < first + len(part)), (0, []))
        if not (line and isinstance(part, FromRows)):
            return type(refusal)(replace(problem, line=None))
        cause = problem.cause.replace("say `reset`", "give --reset")
        file = part.file
        problems.append(Problem(cause, problem.field, part.lines[line - first], file.name))
        file.reject(problems[-1])
        file.rows = file.rows.filter(pl.col("line") != problems[-1].line)
    if isinstance(refusal, Conflict) and options.openings:
        problems.append(Problem("To change an opening, `void` it and give --amend, or import it under a later date"))
    return RowsLeftOut() if options.skip_invalid and not isinstance(refusal, Conflict) else type(refusal)(*problems)
