"""Rebuilt tables into a database, in one transaction."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, NoSuchModuleError, SQLAlchemyError

from ledger.exports.holdings import HeldTable
from ledger.exports.tables import SCHEMAS, could_be
from ledger.store.database import LOCK_TIMEOUT
from ledger.store.file_access import create_private
from ledger.store.schema import EVENTS
from projections.errors import LedgerError, NotFound, Problem, Refused, Unavailable

_TYPES: dict[Any, Any] = {
    pl.Int64: sql.BigInteger,
    pl.Float64: sql.Double,
    pl.Boolean: sql.Boolean,
    pl.String: sql.UnicodeText,
    pl.Date: sql.Date,
    pl.Datetime: sql.DateTime(timezone=True),
}
_OPTIONS = {
    "sqlite": {"timeout": LOCK_TIMEOUT},
    "postgresql": {"connect_timeout": 10, "client_encoding": "utf8"},  # or a SQL_ASCII database gives bytes for text
}
_STATES = sql.Table(
    "rating_ledger_rebuild", sql.MetaData(), sql.Column("name", sql.String(40)), sql.Column("state", sql.String(40))
)
_ADVISORY_LOCK = 0x726562756C64  # any number that other programs are unlikely to use


def _mark(table: str) -> str:
    """A constraint of this name says who made the table. Unlike a list of tables, it goes when the table is dropped."""
    return f"{table}_by_rating_ledger"


def _definition(table: str) -> sql.Table:
    columns = [sql.Column(name, _TYPES[kind.base_type()]) for name, kind in SCHEMAS[table].items()]
    return sql.Table(table, sql.MetaData(), *columns, sql.CheckConstraint(sql.column("position") >= 0, _mark(table)))


def _is_own(found: sql.Inspector, table: str) -> bool:
    return (
        table in found.get_table_names()
        and _mark(table) in [check["name"] for check in found.get_check_constraints(table)]
        and could_be(table, [column["name"] for column in found.get_columns(table)])
    )


class DatabaseTarget:
    def __init__(self, connection: sql.Connection, place: str, tables: Sequence[str]) -> None:
        self.connection = connection
        self.place = place
        self.tables = tables
        if connection.dialect.name == "sqlite":  # its driver would leave CREATE TABLE outside the transaction
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        elif connection.dialect.name == "postgresql":
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = {int(LOCK_TIMEOUT * 1000)}")
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")  # one rebuild at a time
        found = sql.inspect(connection)
        if found.has_table(EVENTS.name):
            raise Refused(Problem(f"{place} holds a ledger; name another database", "into"))
        self.existing = [table for table in SCHEMAS if _is_own(found, table)]
        for table in tables:
            if found.has_table(table) and table not in self.existing:
                cause = f"{place} has a table {table} that rebuild did not make, or whose columns were changed"
                raise Refused(Problem(f"{cause}; drop it, or name another database", "into"))
        _STATES.create(connection, checkfirst=True)

    def held(self) -> list[HeldTable]:
        states = {row.name: row.state for row in self.connection.execute(_STATES.select())}
        return [
            HeldTable(table, self.place, states.get(table), table in self.tables, partial(self._pools_besides, table))
            for table in self.existing
        ]

    def _pools_besides(self, table: str, pool: str) -> list[str]:
        column = _definition(table).c.pool
        return list(self.connection.scalars(sql.select(column).where(column != pool).distinct()))

    def remove(self, held: HeldTable) -> None:
        _definition(held.table).drop(self.connection)
        self.connection.execute(_STATES.delete().where(_STATES.c.name == held.table))

    def write(self, table: str, frames: Iterable[pl.DataFrame], state: str) -> str:
        self.connection.execute(_STATES.delete().where(_STATES.c.name == table))
        self.connection.execute(_STATES.insert().values(name=table, state=state))
        definition = _definition(table)
        if table in self.existing:  # emptied, not dropped, so that views, indexes and grants on it stay
            self.connection.execute(definition.delete())
            self._add_missing_columns(definition)
        else:
            definition.create(self.connection)
        for frame in frames:
            if len(frame):
                self._insert(definition, frame)
        return self.place

    def _add_missing_columns(self, table: sql.Table) -> None:
        present = {column["name"] for column in sql.inspect(self.connection).get_columns(table.name)}
        for column in (column for column in table.columns if column.name not in present):
            declaration = sql.schema.CreateColumn(column).compile(self.connection)
            self.connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD COLUMN {declaration}")

    def _insert(self, table: sql.Table, frame: pl.DataFrame) -> None:
        driver: Any = self.connection.connection.driver_connection
        if self.connection.dialect.driver == "pysqlite":
            # The driver binds None and booleans several times slower than numbers and text.
            plain = frame.select(column for column in frame if column.null_count() < len(frame)).with_columns(
                pl.col(pl.Boolean).cast(pl.Int8),
                pl.col(pl.Date).cast(pl.String),
                pl.col(pl.Datetime).dt.to_string("%F %T%.6f"),
            )
            names = '", "'.join(plain.columns)
            marks = ", ".join("?" * plain.width)
            driver.executemany(f'INSERT INTO {table.name} ("{names}") VALUES ({marks})', plain.iter_rows())
        elif self.connection.dialect.driver == "psycopg":
            names = '", "'.join(frame.columns)
            with driver.cursor().copy(f'COPY {table.name} ("{names}") FROM STDIN (FORMAT csv)') as copy:
                copy.write(frame.write_csv(include_header=False, quote_style="non_numeric"))
        else:
            self.connection.execute(table.insert(), frame.to_dicts())


@contextmanager
def into_database(url: sql.URL, file: Path | None, tables: Sequence[str]) -> Iterator[DatabaseTarget]:
    place = str(file or url.set(query={}).render_as_string(hide_password=True))
    if file and not file.parent.is_dir():
        raise NotFound(f"there is no folder {file.parent}")
    try:
        engine = sql.create_engine(url, connect_args=_OPTIONS.get(url.get_backend_name(), {}))
    except (ImportError, NoSuchModuleError) as error:
        raise LedgerError(f"there is no driver for {url.drivername}: {error}") from None
    except (ArgumentError, ValueError):
        raise Refused(Problem("the URL cannot be used; a SQLite one looks like sqlite:///ratings.db", "into")) from None
    is_new = file is not None and not file.exists()
    try:
        if file and is_new:
            create_private(file)
        with engine.begin() as connection:
            yield DatabaseTarget(connection, place, tables)
    except (SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        cause = " ".join(str(getattr(error, "orig", None) or error).split())
        raise Unavailable(f"the database {place} cannot be written: {cause}") from error
    finally:
        engine.dispose()
        if file and is_new and file.exists() and not file.stat().st_size:
            file.unlink()
