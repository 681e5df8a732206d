"""The tables, and the triggers that keep the log append-only."""

from sqlalchemy import BigInteger, Boolean, ClauseElement, Column, Dialect, Index, Integer, MetaData, Table, Text, text
from sqlalchemy.schema import CreateIndex, CreateTable

_metadata = MetaData()
_POSITION = BigInteger().with_variant(Integer(), "sqlite")  # SQLite keys a table by INTEGER alone
_HAS_ID = text("id IS NOT NULL")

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
    # The id leads. Otherwise a planner that takes a pool for small, as it does a new one, scans all of the pool.
    Index("ledger_event_ids", "id", "pool", unique=True, sqlite_where=_HAS_ID, postgresql_where=_HAS_ID),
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
Table(
    "ledger_keys",
    _metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("pools", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("revoked", BigInteger),
)
Table(
    "ledger_sign_ins",
    _metadata,
    Column("digest", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("expires", BigInteger, nullable=False),
)

_REFUSAL = "'the log is append-only'"
_GUARDS = {
    "sqlite": [
        f"CREATE TRIGGER ledger_no_{name} BEFORE {when} BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END"
        for name, when in (("update", "UPDATE ON ledger_events"), ("delete", "DELETE ON ledger_events"))
    ],
    "postgresql": [
        f"CREATE FUNCTION ledger_refuse() RETURNS trigger AS $$ BEGIN RAISE {_REFUSAL}; END $$ LANGUAGE plpgsql",
        "CREATE TRIGGER ledger_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger_events"
        " EXECUTE FUNCTION ledger_refuse()",
        # The planner's statistics would keep sample names after an erasure.
        "ALTER TABLE ledger_names ALTER name SET STATISTICS 0, ALTER salt SET STATISTICS 0",
    ],
}


def statements(dialect: Dialect) -> list[str]:
    """The SQL that creates an empty ledger."""
    tables = _metadata.sorted_tables
    elements: list[ClauseElement] = [
        *map(CreateTable, tables),
        *(CreateIndex(index) for table in tables for index in table.indexes),
    ]
    return [*(str(element.compile(dialect=dialect)) for element in elements), *_GUARDS[dialect.name]]
