"""SQLite lets any column hold a value of any type. Each call then works, or says that the ledger is damaged."""

import shutil

import pytest

from ledger import Ledger, LedgerError, NotFound
from ledger.store import schema
from tests.postgres import execute
from tests.support import pool, win

VALUES = ["x'ff00'", "CAST(x'ff' AS TEXT)", "'text'", "1.5", "9000000000000000000"]
COLUMNS = [
    (table.name, column.name, value)
    for table in (schema.EVENTS, schema.NAMES, schema.KEYS)
    for column in table.columns
    if column.name != "position"  # the one type that SQLite enforces
    for value in (VALUES[:2] if column.type.python_type is str else VALUES)
]
GAME = win("a", "b", id="g")


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    with Ledger(path := tmp_path_factory.mktemp("sound") / "sound.db") as ledger:
        ledger.append([pool(), GAME, win("b", "c", id="last")])
        secret = ledger.create_key("admin", "admin")
    execute(path, "DROP TRIGGER ledger_no_update")
    return path, secret


def calls(ledger, secret):
    yield from (ledger.leaderboard, ledger.log, ledger.keys, ledger.player_names, lambda: list(ledger.export()))
    yield from (lambda: ledger.history("a"), lambda: ledger.explain("a"), lambda: ledger.search("a"))
    yield from (lambda: ledger.table("games"), lambda: ledger.changes(1), lambda: ledger.api_keys.authenticate(secret))
    yield from (lambda: ledger.leaderboard(known_at="2100-01-01"), ledger.imports)
    yield from (lambda: ledger.append([GAME, win("a", "b")]), lambda: ledger.void("g"), lambda: ledger.erase("a"))


@pytest.mark.parametrize("cached", [False, True], ids=["cold", "cached"])
@pytest.mark.parametrize(("table", "column", "value"), COLUMNS)
def test_a_value_of_the_wrong_type(sound, table, column, value, cached):
    path, secret = sound
    shutil.copy(path, "ledger.db")
    if cached:
        shutil.copy(f"{path}-cache", "ledger.db-cache")
    row = {"ledger_events": "id = 'g'", "ledger_names": "name = 'a'", "ledger_keys": "true"}[table]
    execute("ledger.db", f"UPDATE {table} SET {column} = {value} WHERE {row}")
    with Ledger("ledger.db") as ledger:
        assert table == "ledger_keys" or not ledger.audit().ok
        errors = []
        for call in calls(ledger, secret):
            try:
                call()
            except LedgerError as error:
                errors.append(error)
    # A lookup by the very value that was overwritten finds nothing.
    others = [error for error in errors if not isinstance(error, NotFound) and "'g'" not in str(error)]
    assert all("damaged" in str(error) for error in others), others


@pytest.mark.parametrize("column", ["recorded", "hash"])
def test_an_audit_names_a_last_event_of_the_wrong_type(sound, column):
    shutil.copy(sound[0], "ledger.db")
    execute("ledger.db", f"UPDATE ledger_events SET {column} = x'ff' WHERE id = 'last'")
    ((position,),) = execute("ledger.db", "SELECT max(position) FROM ledger_events")
    with Ledger("ledger.db") as ledger:
        assert ledger.audit().first_bad_position == position
        with pytest.raises(LedgerError, match=f"damaged at position {position}"):
            ledger.append(win("a", "b"))


@pytest.mark.parametrize("column", ["topic", "pool", "id", "author", "state", "hash"])
def test_an_audit_notices_text_that_has_become_a_blob_of_the_same_bytes(sound, column):
    shutil.copy(sound[0], "ledger.db")
    execute("ledger.db", f"UPDATE ledger_events SET {column} = CAST({column} AS BLOB) WHERE id = 'g'")
    with Ledger("ledger.db") as ledger:
        assert not ledger.audit().ok
