"""The keys' table of releases 0.1.0 and 0.2.0, which has no column `may`."""

import pytest

from ledger import Ledger, Refused
from tests.postgres import execute

RELEASED = (
    "CREATE TABLE ledger_keys (name TEXT NOT NULL, digest TEXT NOT NULL, role TEXT NOT NULL, pools TEXT NOT NULL,"
    " created BIGINT NOT NULL, revoked BIGINT, PRIMARY KEY (name), UNIQUE (digest))"
)
DIGEST_OF_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"  # FIPS 180-2's example


def test_it_gains_the_column_when_a_key_needs_it_and_a_running_server_sees_that(db):
    with Ledger(db) as ledger:
        ledger.init("UTC")
    execute(db, "DROP TABLE ledger_keys")
    execute(db, RELEASED)
    execute(db, f"INSERT INTO ledger_keys VALUES ('old', '{DIGEST_OF_ABC}', 'service', '[\"p\"]', 1, NULL)")
    with Ledger(db) as running, Ledger(db) as other:
        old = running.api_keys.authenticate("abc")
        assert (old.name, old.pools, old.may) == ("old", ["p"], [])
        assert running.api_keys.authenticate(other.create_key("plain", "scorer")).role == "scorer"
        with pytest.raises(Refused, match="there is, or was"):
            other.create_key("old", "service", may=["void"])
        assert len(execute(db, "SELECT * FROM ledger_keys")[0]) == 6
        assert running.api_keys.authenticate(other.create_key("new", "service", may=["void", "opening"])).may == [
            "opening",
            "void",
        ]
        assert running.api_keys.authenticate(other.create_key("newer", "service", may=["void"])).may == ["void"]
        assert running.api_keys.authenticate("abc") == old
