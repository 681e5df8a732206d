import pytest

from ledger import Conflict, Ledger, Refused
from ledger.store.recorder import Recorder
from ledger.writer import Batch
from tests.support import loss, match, opening, pool, ratings, win


def counts(receipt):
    return receipt.appended, receipt.duplicates


def test_one_result_delivered_three_times(ledger):
    game = win("a", "b", id="g")
    assert counts(ledger.append([pool(), game, game])) == (2, 1)
    position, retry = ledger.position, ledger.append([pool(), game], changes=True)
    assert (counts(retry), retry.position) == ((0, 2), position)
    assert [(change.player, change.before, change.after) for change in retry.changes] == [
        ("a", 1500, 1516),
        ("b", 1500, 1484),
    ]
    assert ratings(ledger)["a"] == 1516


@pytest.mark.parametrize(
    ("other", "what"),
    [
        (loss("a", "b", id="g"), "scores"),
        (win("b", "a", id="g"), "players"),
        (win("a", "stranger", id="g"), "players"),
        (win("a", "b", "2024-03-02", id="g"), "at"),
        (win("a", "b", None, id="g"), "at"),
        (win("a", "b", id="g", rated=False), "unrated"),
        (opening("a", 1, id="g"), "type"),
    ],
)
def test_the_same_id_with_other_content_is_a_conflict(ledger, other, what):
    ledger.append([pool(), win("a", "b", id="g")])
    with pytest.raises(Conflict, match=rf"line 1: id: conflict: .* other content \({what}\)"):
        ledger.append(other)


def test_other_spellings_of_the_same_content_are_duplicates(ledger):
    ledger.append([pool(), win("é", 7, "2024-03-01T12:00:00Z", id=1), win("a", "b", None, id="undated")])
    again = match(
        {"e\u0301": 1.0, "7": 0.0}, "2024-03-01T13:00+01:00", id="1", rated=True, variant="standard", neutral=None
    )
    assert counts(ledger.append([pool(k=32), again, win("a", "b", None, id="undated")])) == (0, 3)


def test_ids_are_by_pool_and_compared_exactly(ledger):
    games = [win("a", "b", id="p"), win("a", "b", id="P"), win("A", "a ", id="p", pool="q")]
    assert counts(ledger.append([pool(), pool(name="q"), *games])) == (5, 0)
    assert ledger.player_names() == ["a", "b", "A", "a "]


def test_a_retry_is_a_duplicate_whatever_has_happened_since(ledger):
    events = [
        opening("a", 1500, id="o"),
        {"type": "rules", "id": "r", "pool": "p", "params": {"k": 10}, "at": "2024-03-01"},
        win("a", "b", "2024-03-02", id="g"),
        win("b", "a", None, id="fix", replaces="g"),
        {"type": "void", "id": "v", "pool": "p", "target": "fix"},
        {"type": "ban", "id": "b", "player": "a", "reason": "abuse"},
        {"type": "unban", "id": "u", "player": "a"},
        {"type": "merge", "id": "m", "player": "a", "into": "b"},
    ]
    ledger.append([pool(), *events])
    assert counts(ledger.append(events)) == (0, len(events))


def test_the_order_of_a_tallys_votes_is_not_content(ledger):
    tally = {"type": "tally", "id": "m", "pool": "p", "tournament": "t", "played": "e4"}
    ledger.append([pool("tsr"), tally | {"votes": {"a": "e4", "b": "e4", "c": "d4"}}])
    assert counts(ledger.append(tally | {"votes": {"c": "d4", "b": "e4", "a": "e4"}})) == (0, 1)
    with pytest.raises(Conflict):
        ledger.append(tally | {"votes": {"a": "d4", "b": "e4", "c": "e4"}})


def test_an_event_with_no_id_gets_one_and_can_be_voided(ledger):
    position = ledger.append([pool(), opening("a", 1700)]).position
    ledger.void(f"@{position}")
    assert ratings(ledger) == {}


def test_batches_that_share_a_commit_fail_alone_and_see_each_other(ledger):
    ledger.init()
    batches = [[pool()], [win("a", "b", id="g")], [win("new", "a"), win("b", "a", id="g")], [win("c", "d")]]
    outcomes = ledger.writer.append_each(
        [Batch(events, by=f"key{n}", changes=True) for n, events in enumerate(batches)]
    )
    assert [isinstance(outcome, Refused) for outcome in outcomes] == [False, False, True, False]
    assert [change.player for change in outcomes[3].changes] == ["c", "d"]
    assert ledger.player_names() == list("abcd")
    assert [row["by"] for row in ledger.log(types=["game"]).rows] == ["key1", "key3"]
    assert ledger.audit().ok


def test_the_games_of_one_commit_are_looked_up_together_and_still_see_each_other(db, monkeypatch):
    with Ledger(db) as ledger:
        ledger.append([pool(), win("a", "b", id="old")])
        asked, with_ids = [], Recorder.with_ids
        monkeypatch.setattr(Recorder, "with_ids", lambda *given: asked.append(given[-1]) or with_ids(*given))
        ledger.writer.append_each([Batch([win("a", "b")]) for _ in range(8)])
        assert [len(ids) for ids in asked] == [8]

        sent = [win("a", "b", id="old"), win("a", "c", id="g"), win("a", "c", id="g"), win("c", "b", id="g")]
        sent += [win("c", "b"), win("a\0", "b", id="\0"), {"type": "game", "pool": "p", "id": [], "players": [1]}]
        outcomes = ledger.writer.append_each([Batch([game]) for game in sent])
        told = [type(each).__name__ if isinstance(each, Exception) else each.appended for each in outcomes]
        assert told == [0, 1, 0, "Conflict", 1, "Refused", "Refused"]
        assert (set(ratings(ledger)), ledger.audit().problems) == ({"a", "b", "c"}, [])
