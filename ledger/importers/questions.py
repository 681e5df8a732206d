"""What an import asks when a file could mean two things."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ledger.importers.options import ImportOptions
from projections.errors import Problem, Refused


@dataclass(frozen=True, slots=True)
class Answer:
    words: str
    options: Mapping[str, Any]  # the fields of ImportOptions that it sets

    def applied_to(self, options: ImportOptions) -> ImportOptions:
        columns = {**options.columns, **self.options.get("columns", {})}
        return replace(options, **{**self.options, "columns": columns})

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
        super().__init__(question, *(Problem(f"  {each.words}: {shlex.join(each.arguments())}") for each in answers))
        self.text, self.answers = str(question), answers
