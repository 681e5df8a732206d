"""SQLAlchemy Core statements, built once and compiled once for each database.

They run on the driver's own connection, which is several times faster than SQLAlchemy's.
"""

from typing import Any

from sqlalchemy import ClauseElement, ColumnElement, Dialect, bindparam
from sqlalchemy.sql.functions import FunctionElement


class PreparedSql:
    def __init__(self, core: ClauseElement) -> None:
        self._core = core
        self._compiled: dict[str, tuple[str, dict[str, Any]]] = {}

    def compiled(self, dialect: Dialect) -> tuple[str, dict[str, Any]]:
        """The SQL, and the values of the constants in it."""
        if dialect.name not in self._compiled:
            compiled = self._core.compile(dialect=dialect)
            constants = {name: value for name, value in (compiled.params or {}).items() if value is not None}
            self._compiled[dialect.name] = str(compiled), constants
        return self._compiled[dialect.name]


class OneOf(FunctionElement[Any]):
    """The column's value is in a list. The list is bound as one value, so the SQL is the same for any length."""

    inherit_cache = True

    def __init__(self, column: ColumnElement[Any], parameter: str) -> None:
        super().__init__(column, bindparam(parameter))


class Lines(FunctionElement[Any]):
    """An aggregate: a column of the log as UTF-8, with a line for each row. Several in one query share their order."""

    inherit_cache = True
