"""What an import asks when a file could mean two things."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ledger.importers.options import File, ImportOptions
from ledger.importers.table_view import TableView
from projections.errors import Problem, Refused


@dataclass(frozen=True, slots=True)
class Answer:
    words: str
    options: Mapping[str, Any]  # the fields of ImportOptions that it sets
    is_as_before: bool = False  # release 0.2.0 read such a file so, and did not ask

    def applied_to(self, options: ImportOptions) -> ImportOptions:
        columns = {**options.columns, **self.options.get("columns", {})}
        return replace(options, **{"choose_columns": False, **self.options, "columns": columns})

    @property
    def line(self) -> str:
        return shlex.join(self.arguments())

    def arguments(self) -> Iterator[str]:
        """The same, for the command line."""
        for name, value in self.options.items():
            if name == "columns":
                for field, header in value.items():
                    yield from ("--column", f"{field}={header}")
            elif name == "sheets":
                for sheet in value:
                    yield from ("--sheet", sheet)
            else:
                yield "--" + name.replace("_", "-")
                if value is not True:
                    yield value


class Question(Refused):
    """Nothing was stored. Import again with the options of one of the answers."""

    def __init__(self, question: Problem, *answers: Answer) -> None:
        super().__init__(question, *(Problem(f"  {each.words}: {each.line}") for each in answers))
        self.text = str(question)
        self.answers = answers


class ColumnsQuestion(Question):
    """What a table's columns are. Besides the answers, `table.choose` gives the options for any other reading."""

    def __init__(self, question: Problem, table: TableView, *answers: Answer) -> None:
        super().__init__(question, *answers)
        self.table = table


def view_of_table(
    import_files: Callable[[Sequence[File], ImportOptions], object], files: Sequence[File], options: ImportOptions
) -> TableView:
    """How an import would read the first of the files. One that is no table is refused."""
    try:
        import_files(files, replace(options, choose_columns=True, dry_run=True))
    except ColumnsQuestion as question:
        return question.table
    raise Refused(Problem("there is no table here"))
