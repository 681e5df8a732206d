"""Running statements, and the Driver: all the ways in which the two databases differ."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import Dialect, Table

from ledger.store.connections import Connections
from ledger.store.errors import Damaged
from ledger.store.inserts import Columns, Inserts
from ledger.store.statements import PreparedSql
from projections.errors import LedgerError

Row = tuple[Any, ...]


class ProcessLock(ABC):
    """At most one process holds it, until that lets go or ends in any way. It holds up no read or write."""

    @abstractmethod
    def hold(self) -> bool:
        """Takes it if it is free, and says whether this process has it now. It does not wait."""

    @abstractmethod
    def release(self) -> None: ...


class Driver(ABC):
    dialect: Dialect
    connections: Connections
    path: Path | None = None  # of a SQLite file

    @abstractmethod
    def execute(self, connection: Any, sql: str, values: dict[str, Any] | None) -> list[Row]: ...

    @abstractmethod
    def insert(self, connection: Any, table: Table, columns: Columns) -> None: ...

    @abstractmethod
    def has_table(self, session: "Session", table: Table) -> bool: ...

    @abstractmethod
    def frozen(self) -> AbstractContextManager["Session"]:
        """A transaction whose reads all see the same moment."""

    @abstractmethod
    def writing(self) -> AbstractContextManager["Session"]:
        """A transaction that holds the write lock."""

    @abstractmethod
    def creating(self) -> AbstractContextManager["Session"]:
        """The same, where there may be no tables yet. Unless it commits, it leaves nothing behind."""

    @abstractmethod
    def sender_lock(self) -> ProcessLock:
        """The lock that decides which server sends the webhooks."""

    @abstractmethod
    def scrub(self, tables: Sequence[Table]) -> None:
        """Rewrites whatever files may still hold rows that were deleted from these tables."""

    @abstractmethod
    def index_faults(self) -> list[str]:
        """What the database says is wrong with the id index."""

    def back_up(self, path: Path) -> None:
        """Writes a copy of the whole database into a new file."""
        raise LedgerError("only a ledger in a SQLite file can be copied")


class Session:
    """With a connection, it is a transaction. Without one, each statement borrows a connection and stands alone."""

    def __init__(self, driver: Driver, connection: Any = None) -> None:
        self.driver = driver
        self.connection = connection
        self.inserts = Inserts(partial(driver.insert, connection))

    @property
    def in_transaction(self) -> bool:
        return self.connection is not None

    def run(self, statement: PreparedSql, /, **values: Any) -> list[Row]:
        sql, constants = statement.compiled(self.driver.dialect)
        return self.execute(sql, constants | values)

    def execute(self, sql: str, values: dict[str, Any] | None = None) -> list[Row]:
        """For what Core cannot say: locks, settings and the database's own catalogue."""
        if self.connection is not None:
            self.inserts.finish()
            return self.driver.execute(self.connection, sql, values)
        with self.driver.connections.borrowed() as connection:
            return self.driver.execute(connection, sql, values)

    def insert(self, table: Table, columns: Columns) -> None:
        """The bulk path, for a transaction. It needs all the columns. Its error may come from a later call."""
        if columns and columns[0]:
            self.inserts.add(table, columns)

    def has_table(self, table: Table) -> bool:
        return self.driver.has_table(self, table)

    def savepoint(self) -> None:
        self.execute("SAVEPOINT batch")

    def roll_back_to_savepoint(self) -> None:
        self.execute("ROLLBACK TO batch")

    def release_savepoint(self) -> None:
        self.execute("RELEASE batch")

    def commit(self) -> None:
        """Once it returns, the writes are durable. It is the last use of the session."""
        self.execute("COMMIT")
        self.driver.connections.check()


def typed(rows: list[Row], row_type: Any, table: Table) -> list[Any]:
    """Rows as tuples or structs of the types that they must have. SQLite lets any column hold any type."""
    try:
        checked: list[Any] = msgspec.convert(rows, list[row_type])
    except msgspec.ValidationError as error:
        raise Damaged(f"the table {table.name} holds a value of the wrong type") from error
    return checked
