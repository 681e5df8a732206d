"""How a SQLite ledger's files come to be, and what happens when they are moved about."""

import shutil
import threading
from pathlib import Path

import pytest

from ledger import Ledger, Refused, Unavailable
from tests.postgres import execute
from tests.serving import Server, eventually
from tests.support import pool, standing, win


def files():
    return sorted(path.name for path in Path().iterdir())


def test_a_first_write_that_is_refused_late_or_dry_leaves_no_file(ledger):
    events = [pool(), *(win("a", "b") for _ in range(5_500))]
    with pytest.raises(Refused):
        ledger.append([*events, win("a", "a")])
    assert ledger.append(events[:3], dry_run=True).appended == 3
    ledger.close()
    assert files() == []


@pytest.mark.parametrize(("loser", "games"), [("a", 1), ("b", 2)], ids=["refused", "stored"])
@pytest.mark.usefixtures("streaming")
def test_two_first_writes_at_once_lose_nothing(ledger, loser, games):
    with Ledger("ledger.db") as other:
        thread = threading.Thread(target=other.append, args=[[pool(), win("a", "c")]])

        def events():
            yield pool()
            thread.start()
            thread.join(0.2)
            yield win("a", loser)

        try:
            ledger.append(events())
        except Refused:
            assert loser == "a"
        thread.join()
    assert standing(ledger, "a").games == games
    ledger.close()
    assert files() == ["ledger.db", "ledger.db-cache"]


def test_a_new_ledger_takes_nothing_from_leftovers(ledger):
    with Ledger("old.db") as old:
        old.init()
        old.append([pool(), win("x", "y")])
        shutil.copy("old.db-wal", "ledger.db-wal")
    for ending in ("new", "lock"):
        Path(f"ledger.db-{ending}").write_text("left by a process that was killed")
    ledger.append([pool(), win("a", "b")])
    assert (ledger.player_names(), ledger.audit().ok) == (["a", "b"], True)
    assert not {"ledger.db-new", "ledger.db-lock"} & set(files())


def delete(*endings):
    for ending in endings:
        Path(f"ledger.db{ending}").unlink()


MISHAPS = {
    "deleted": lambda: delete("", "-wal", "-shm"),
    "replaced": lambda: (delete("", "-wal", "-shm"), shutil.copy("copy.db", "ledger.db")),
    "moved over": lambda: Path("copy.db").replace("ledger.db"),
    "log deleted": lambda: delete("-wal"),
    "index deleted": lambda: delete("-shm"),
}


@pytest.mark.parametrize("during", [False, True], ids=["between writes", "during a write"])
@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.usefixtures("streaming")
def test_no_write_is_acknowledged_once_the_files_are_gone(ledger, mishap, during):
    ledger.init()
    ledger.append(pool())
    execute("ledger.db", "VACUUM INTO 'copy.db'")

    def events():
        if during:
            MISHAPS[mishap]()
        yield win("a", "b")

    if not during:
        MISHAPS[mishap]()
    for call in (lambda: ledger.append(events()), lambda: ledger.append(win("a", "b")), ledger.leaderboard):
        with pytest.raises(Unavailable, match="deleted or replaced"):
            call()


def test_a_server_whose_files_were_replaced_says_so(ledger):
    ledger.append(pool())
    key = ledger.create_key("admin", "admin")
    ledger.close()
    shutil.copy("ledger.db", "copy.db")
    with Server(ledger.database.path) as server:
        client = server.client(key)
        assert client.post("/v1/events", json=win("a", "b")).status_code == 200
        MISHAPS["replaced"]()
        answer = client.post("/v1/events", json=win("a", "b"))
        assert (answer.status_code, "deleted or replaced" in answer.text) == (503, True)
        eventually(lambda: client.get("/healthz").status_code == 503)
    assert ledger.append(win("c", "d")).appended == 1
    assert ledger.player_names() == ["c", "d"]


def test_a_vacuumed_copy_returns_to_wal_on_its_first_write(ledger):
    ledger.append(pool())
    execute("ledger.db", "VACUUM INTO 'copy.db'")
    with Ledger("copy.db") as copy:
        copy.pools()
        assert execute("copy.db", "PRAGMA journal_mode") == [("delete",)]
        copy.append(win("a", "b"))
        assert execute("copy.db", "PRAGMA journal_mode") == [("wal",)]
        assert standing(copy, "a").games == 1
