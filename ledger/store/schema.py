"""The tables, and the triggers that keep the log append-only."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Integer, MetaData, Table, Text
from sqlalchemy.schema import CreateColumn, CreateIndex, CreateTable

from ledger.store.session import Session

_metadata = MetaData()
_POSITION = BigInteger().with_variant(Integer(), "sqlite")  # SQLite keys a table by INTEGER alone

EVENTS = Table(
    "ledger_events",
    _metadata,
    Column("position", _POSITION, primary_key=True, autoincrement=False),
    Column("topic", Text, nullable=False),
    Column("pool", Text, nullable=False),
    Column("id", Text),
    Column("recorded", BigInteger, nullable=False),
    Column("author", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("hash", Text, nullable=False),
)
NAMES = Table(
    "ledger_names",
    _metadata,
    Column("position", _POSITION, primary_key=True, autoincrement=False),  # of the event that commits to the name
    Column("player", Integer, nullable=False, index=True),
    Column("name", Text, nullable=False, index=True),
    Column("salt", Text, nullable=False),
    Column("guest", Boolean, nullable=False),
)
# For each row of NAMES, the name's `likeness_key`, by which an import finds other spellings. Format 3 added it.
LIKENESSES = Table(
    "ledger_likenesses",
    _metadata,
    Column("player", Integer, nullable=False),
    Column("likeness", Integer, nullable=False, index=True),
)
# Other text that must be erasable: display names, and the names of imported files. Format 1 has no such table.
LABELS = Table(
    "ledger_labels",
    _metadata,
    Column("position", _POSITION, primary_key=True, autoincrement=False),  # of the event that commits to the text
    Column("player", Integer, index=True),  # if it is about one
    Column("text", Text, nullable=False, index=True),
    Column("salt", Text, nullable=False),
)
KEYS = Table(
    "ledger_keys",
    _metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("pools", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("revoked", BigInteger),
    Column("may", Text),  # formats 1 and 2 have no such column; see `add_column`
)
SIGN_INS = Table(
    "ledger_sign_ins",
    _metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("expires", BigInteger, nullable=False),
)
WEBHOOKS = Table(
    "ledger_webhooks",
    _metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("url", Text, nullable=False),
    Column("secret", Text, nullable=False),  # as it is, since signing needs it
    Column("pools", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("position", BigInteger, nullable=False),
    Column("rows_sent", BigInteger, nullable=False),
    Column("failures", BigInteger, nullable=False),
    Column("error", Text),
)
TABLES = (EVENTS, NAMES, LIKENESSES, LABELS, KEYS, SIGN_INS)  # of a new ledger; its first webhook adds WEBHOOKS

# The id leads. Otherwise a planner that takes a pool for small, as it does a new one, scans all of the pool.
# It is plain SQL because a partial Index imports both dialects, which would slow every command's start.
_ID_INDEX = "CREATE UNIQUE INDEX ledger_event_ids ON ledger_events (id, pool) WHERE id IS NOT NULL"
_REFUSAL = "'the log is append-only'"
_NO_DELETE = (
    f"CREATE TRIGGER ledger_no_delete BEFORE DELETE ON ledger_events BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END"
)
_AFTER_CREATING = {
    ("sqlite", EVENTS): [
        _ID_INDEX,
        f"CREATE TRIGGER ledger_no_update BEFORE UPDATE ON ledger_events BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END",
        _NO_DELETE,
    ],
    ("postgresql", EVENTS): [
        _ID_INDEX,
        f"CREATE FUNCTION ledger_refuse() RETURNS trigger AS $$ BEGIN RAISE {_REFUSAL}; END $$ LANGUAGE plpgsql",
        "CREATE TRIGGER ledger_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger_events"
        " EXECUTE FUNCTION ledger_refuse()",
    ],
    # The planner's statistics would keep sample names after an erasure.
    ("postgresql", NAMES): ["ALTER TABLE ledger_names ALTER name SET STATISTICS 0, ALTER salt SET STATISTICS 0"],
    ("postgresql", LIKENESSES): ["ALTER TABLE ledger_likenesses ALTER likeness SET STATISTICS 0"],
    ("postgresql", LABELS): ["ALTER TABLE ledger_labels ALTER text SET STATISTICS 0, ALTER salt SET STATISTICS 0"],
}
_CLEAR_LOG = {
    "sqlite": ["DROP TRIGGER ledger_no_delete", "DELETE FROM ledger_events", _NO_DELETE],
    "postgresql": [
        "ALTER TABLE ledger_events DISABLE TRIGGER ledger_no_change",
        "DELETE FROM ledger_events",
        "ALTER TABLE ledger_events ENABLE TRIGGER ledger_no_change",
    ],
}
_HAS_COLUMN = {
    "sqlite": "SELECT 1 FROM pragma_table_info(:table) WHERE name = :column",
    "postgresql": "SELECT 1 FROM pg_attribute WHERE attrelid = to_regclass(%(table)s) AND attname = %(column)s",
}


def has_column(session: Session, column: Column[Any]) -> bool:
    names = {"table": column.table.name, "column": column.name}
    return bool(session.execute(_HAS_COLUMN[session.driver.dialect.name], names))


def add_column(session: Session, column: Column[Any]) -> None:
    """For a table that an earlier release made, inside a write transaction. It does nothing if the column is there."""
    if not has_column(session, column):
        definition = CreateColumn(column).compile(dialect=session.driver.dialect)
        session.execute(f"ALTER TABLE {column.table.name} ADD COLUMN {definition}")


def create(session: Session, table: Table) -> None:
    """The table with its indexes and guards, inside a write transaction."""
    dialect = session.driver.dialect
    session.execute(str(CreateTable(table).compile(dialect=dialect)))
    add_indexes(session, table)
    for sql in _AFTER_CREATING.get((dialect.name, table), ()):
        session.execute(sql)


def clear_log(session: Session) -> None:
    """Only for a restore over a log that is unused. Inside its transaction, nobody sees the log without its guard."""
    for sql in _CLEAR_LOG[session.driver.dialect.name]:
        session.execute(sql)


def add_indexes(session: Session, table: Table) -> None:
    """Those that it lacks."""
    for index in table.indexes:
        session.execute(str(CreateIndex(index, if_not_exists=True).compile(dialect=session.driver.dialect)))
