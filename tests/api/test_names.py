import pytest

from ledger import Conflict, Ledger, NotFound, Refused
from tests.support import opening, pool, ratings, run, win

TALLY = {"type": "tally", "id": "m", "pool": "turbo", "at": "2024-03-01", "tournament": "t", "played": "e4"}


def test_a_rename_keeps_the_history_and_the_old_name_as_an_alias(ledger):
    game = win("old", "b")
    position = ledger.append([pool(), game]).position
    ledger.rename("old", "new")
    assert ledger.append(game).duplicates == 1
    assert ratings(ledger) == ratings(ledger, position=position) == {"new": 1516, "b": 1484}
    assert (ledger.player("old").player, ledger.history("b").rows[0].opponents) == ("new", ["new"])
    with pytest.raises(Refused, match="'old' is another player"):
        ledger.rename("b", "old")
    with pytest.raises(Refused, match="against themselves"):
        ledger.append(win("old", "new"))
    ledger.rename("new", "old")
    assert ledger.player("new").player == "old"
    assert ledger.audit().ok


def test_an_erased_name_is_in_no_file_and_does_not_come_back(ledger, tmp_path):
    crowd = [win(f"Other {n}", f"Zed {n}") for n in range(2000)]  # so that pages split and leave copies
    votes = {"b": "e4", "Secret One": "e4", "c": "d4"}
    own = [
        opening("Secret One", 1600, id="o"),
        win("Secret One", "b", id="g"),
        win("c", "Secret Two"),
        TALLY | {"votes": votes},
    ]
    ledger.append([pool(), pool("tsr", "turbo"), *own, *crowd])
    ledger.rename("Secret One", "Secret Three")
    ledger.merge("Secret Two", into="Secret Three")
    salts = [line.split(b'"salt":"')[1][:32] for line in ledger.export() if b"Secret" in line]
    before = ratings(ledger)
    ledger.snapshots.warm()

    with Ledger() as second:  # an open connection keeps the write-ahead log on disk
        second.leaderboard("p")
        assert ledger.erase("Secret Two").player == "[erased 4]"
        files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
        assert {"ledger.db", "ledger.db-wal", "ledger.db-cache"} <= files.keys()
        assert len(salts) == 3
        assert not [name for name, data in files.items() for secret in (b"Secret", *salts) if secret in data]
        before["[erased 1]"] = before.pop("Secret Three")
        assert ratings(second) == before

    assert ledger.append(own).duplicates == len(own)
    assert b"Secret" not in b"".join(ledger.export())
    assert ledger.audit().ok
    with pytest.raises(NotFound):
        ledger.player("Secret One")
    with pytest.raises(Conflict):
        ledger.append(win("Secret One", "c", id="g"))
    ledger.ban("[erased 1]", reason="cheating")
    assert "b" not in ratings(ledger)


def test_the_feed_tells_of_a_rename_as_a_removal_and_a_new_row(ledger):
    position = ledger.append([pool(), win("old", "b")]).position
    ledger.rename("old", "new")
    assert [(row.player, row.number, row.rating, row.removed) for row in ledger.changes(position).rows] == [
        ("old", 1, None, True),
        ("new", 1, 1516, False),
    ]


def test_a_script_needs_yes_to_erase_a_second_account_or_a_banned_player(ledger):
    ledger.append([pool(), win("Ana", "Mal"), win("Anna", "Bo")])
    ledger.merge("Anna", into="Ana")
    end = ledger.ban("Mal", reason="cheating").position
    for player, warning in {"Anna": "merged with Ana, who would be erased too", "Mal": "frees the id to play"}.items():
        refusal = run("erase", player, status=1).stderr
        assert (warning in refusal, "--yes" in refusal, ledger.position) == (True, True, end)
    assert "Erased 'Ana', 'Anna'." in run("erase", "Anna", "--yes").stdout
    assert "Erased 'Bo'." in run("erase", "Bo").stdout
    assert ledger.erase("Mal").banned_for == ["cheating"]
