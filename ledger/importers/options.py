"""What a caller can say about an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

InputFormat = Literal["pgn", "ndjson", "csv", "excel", "parquet"]
DateOrder = Literal["day-first", "month-first"]
ClockUnit = Literal["minutes", "seconds"]


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportOptions:
    """The options of the `import` command, under the same names. docs/importing.md explains each."""

    pool: str | None = None
    system: str | None = None
    openings: bool = False
    reset: bool = False

    input_format: InputFormat | None = None
    encoding: str | None = None
    sheets: Sequence[str] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    date: str | None = None
    date_order: DateOrder | None = None
    category: str | None = None
    clock_unit: ClockUnit | None = None
    id_prefix: str = ""

    dry_run: bool = False
    skip_invalid: bool = False
    amend: bool = False
    keep_missing: bool = False
    keep_void: bool = False
