"""A long batch is admitted in chunks, and short ones share a commit. Neither may change an answer."""

import pytest

from ledger import Conflict, Ledger, Refused, Unavailable
from ledger.admission import reading
from ledger.store.session import Session
from ledger.writer import Batch
from tests.postgres import execute
from tests.support import loss, pool, win


def games(count):
    return [win(f"p{n % 50}", f"q{n % 70}", id=f"g{n}") for n in range(count)]


@pytest.mark.parametrize("pool_is_new", [True, False])
def test_a_retry_is_known_however_many_chunks_lie_between(ledger, monkeypatch, pool_is_new):
    monkeypatch.setattr(reading, "CHUNK", 3)
    if not pool_is_new:
        ledger.append(pool())
    name = {"type": "name", "player": "p0", "name": "Pat"}
    twice = [pool(), *games(10), name, name, name, name, *reversed(games(10))]
    with pytest.raises(Conflict, match="line 26: id"):
        ledger.append([*twice, loss("p0", "q0", id="g0")])
    receipt = ledger.append(twice)
    assert (receipt.appended, receipt.duplicates) == (11 + pool_is_new, 14 - pool_is_new)


def test_batches_of_one_commit_see_each_others_players_and_ids(ledger):
    ledger.append(pool())
    first, second = win("a", "b", id="g"), win("b", "c", id="h")
    batches = [[first], [second, first], [win("d", "e", id="i"), loss("a", "b", id="g")], [win("e", "a", id="i")]]
    one, two, three, four = ledger.writer.append_each([Batch(events) for events in batches])
    assert [(each.appended, each.duplicates) for each in (one, two, four)] == [(1, 0), (1, 1), (1, 0)]
    assert isinstance(three, Conflict)
    assert sorted(row.player for row in ledger.leaderboard().rows) == ["a", "b", "c", "e"]


def test_a_commit_asks_for_its_batches_ids_and_players_once(ledger, monkeypatch):
    ledger.append([pool(), win("a", "b", id="g")])
    asked, plain = [], Session.execute
    monkeypatch.setattr(Session, "execute", lambda self, sql, *values: asked.append(sql) or plain(self, sql, *values))
    sent = [win("a", "b", id=7), win("a", "b", id="g"), {"type": "game", "id": "\0"}]
    new, retry, unsound = ledger.writer.append_each([Batch([event]) for event in sent])
    assert (new.appended, retry.duplicates, type(unsound)) == (1, 1, Refused)
    assert [sum(column in sql for sql in asked) for column in ("ledger_events.id IN", "ledger_names.name IN")] == [1, 1]


def test_what_another_thread_has_inserted_is_taken_back_with_its_batch(db):
    with Ledger(db) as ledger:
        position, many = ledger.append(pool()).position, games(2 * reading.CHUNK + 115)
        with pytest.raises(Refused, match="no pool"):
            ledger.append([*many, win("a", "b", pool="other")])
        assert ledger.position == position
        assert ledger.append(many).position == position + len(many) + 50 + 70
        assert ledger.audit().ok


def test_an_insert_that_fails_on_another_thread_fails_its_batch(tmp_path):
    with Ledger(db := tmp_path / "ledger.db") as ledger:
        position = ledger.append(pool()).position
        failing = "WHEN new.id = 'g7' BEGIN SELECT RAISE(ABORT, 'no room'); END"
        execute(db, f"CREATE TRIGGER failing BEFORE INSERT ON ledger_events {failing}")
        with pytest.raises(Unavailable, match="no room"):
            ledger.append(games(reading.CHUNK + 1))
        assert ledger.position == position


def test_a_state_keeps_the_percent_signs_of_its_teams(ledger):
    seats = [
        {"id": name, "score": score, "team": team}
        for name, score, team in zip("abc", (1, 1, 0), ["%d", "%d", "%"], strict=True)
    ]
    ledger.append([pool(), {"type": "game", "id": "g", "pool": "p", "players": seats}])
    assert rb"\"teams\":[\"%d\",\"%d\",\"%\"]" in b"".join(ledger.export())
