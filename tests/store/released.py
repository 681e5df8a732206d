"""Ledgers that earlier releases stored. See tests/fixtures/README.md."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tests.postgres import connect

FIXTURES = Path(__file__).parents[1] / "fixtures"


def load(db, dump, postgres_tables):
    """Fills a database of either kind with a release's own tables and rows, which no code of today has touched."""
    with closing(sqlite3.connect(":memory:" if "://" in db else db)) as source:
        source.executescript((FIXTURES / dump).read_text())
        if "://" in db:
            with connect(db) as postgres:
                postgres.execute((FIXTURES / postgres_tables).read_text())
                for (table,) in source.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                    with postgres.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                        for row in source.execute(f"SELECT * FROM {table}"):
                            copy.write_row(row)
    return db
