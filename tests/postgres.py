"""A PostgreSQL of the tests' own, on loopback, and the fixture `db`: an empty database of either kind."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.programs import missing

_numbers = itertools.count(1)


def _binaries():
    """Debian keeps the server's programs off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    if not (initdb := debian[-1] if debian else shutil.which("initdb")):
        missing("PostgreSQL", "sudo apt-get install postgresql")
    return Path(initdb).resolve().parent


class Postgres:
    def __init__(self):
        self.binaries = _binaries()
        self.folder = Path(tempfile.mkdtemp(prefix="ledger-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "--no-sync", "--auth=trust", "--username=ledger", "--encoding=UTF8", "--locale=C")

    def _run(self, program, *arguments, check=True):
        command = [self.binaries / program, "--pgdata", self.folder / "data", *arguments]
        done = subprocess.run(command, user=self._user, cwd=self.folder, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories={self.folder}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def crash(self):
        """Stops with no checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--wait", "--mode", "immediate", check=False)

    def url(self, name="postgres"):
        return f"postgresql://ledger@127.0.0.1:{self.port}/{name}"

    def new_database(self, options=""):
        execute(self.url(), f"CREATE DATABASE {(name := f'ledger{next(_numbers)}')} {options}")
        return self.url(name)


def connect(db):
    """The driver's own connection, as another program would have."""
    if "://" in str(db):
        import psycopg

        return psycopg.connect(db, autocommit=True)
    import sqlite3

    return sqlite3.connect(db, isolation_level=None)


def execute(db, *statements):
    """The rows of the last statement."""
    connection = connect(db)
    try:
        for statement in statements:
            cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []
    finally:
        connection.close()


@pytest.fixture(scope="session")
def postgres():
    server = Postgres()
    try:
        server.start()
        yield server
    finally:
        server.crash()
        shutil.rmtree(server.folder)


@pytest.fixture(params=["sqlite", "postgresql"])
def new_db(request, tmp_path):
    """Makes empty databases of one kind."""
    if request.param == "sqlite":
        return lambda: str(tmp_path / f"ledger{next(_numbers)}.db")
    return request.getfixturevalue("postgres").new_database


@pytest.fixture
def db(new_db):
    return new_db()
