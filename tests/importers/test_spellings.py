"""Names that differ only in case, spacing or width."""

import pytest

from ledger.importers.questions import Question
from ledger.store.names import Names
from tests.importers.club import counts
from tests.postgres import execute
from tests.support import ratings


def wins(*names, day="05"):
    return [f'2024-01-{day},"{name}",Bo,1-0' for name in names]


def test_spellings_are_joined_into_the_first_and_others_pointed_out(ledger, load):
    rows = wins("Ana Lee", "ana lee", "Ana  Lee", "Ａｎａ Lee", "Anna Lee", "Lee, Ana", "Aná Lee")
    summary = load(rows)
    assert summary.joined == [("ana lee", "Ana Lee"), ("Ana  Lee", "Ana Lee"), ("Ａｎａ Lee", "Ana Lee")]
    assert summary.look_alikes == [("Anna Lee", "Ana Lee"), ("Lee, Ana", "Ana Lee"), ("Aná Lee", "Ana Lee")]
    assert set(ratings(ledger)) == {"Ana Lee", "Anna Lee", "Lee, Ana", "Aná Lee", "Bo"}
    assert (counts(summary), summary.new_players, counts(load(rows))) == ((7, 0), 5, (0, 7))


def test_a_join_is_into_the_known_spelling_and_goes_back_with_its_import(ledger, load):
    load(wins("Ana"))
    summary = load(wins("ANA", "Ana", day="06"), "later.csv")
    assert summary.joined == [("ANA", "Ana")]
    ledger.void(batch=summary.position)
    load(wins("ANA", day="07"), "last.csv", exact_names=True)
    assert set(ratings(ledger)) == {"Ana", "ANA", "Bo"}


def test_spellings_that_meet_or_are_both_players_stay_apart(load):
    assert load([*wins("Ana", "ANA"), "2024-01-06,Ana,ana,1-0"]).joined == [("ANA", "Ana")]
    assert load(wins("Ana", "ana", "aNa", day="07"), "later.csv").joined == []


@pytest.mark.parametrize("account", ["closed", "guest"])
def test_a_join_into_a_closed_or_guest_account_is_a_question(ledger, load, account):
    load(wins("Cy"))
    seats = [{"id": "Mal", "score": 1, "guest": account == "guest"}, {"id": "Cy", "score": 0}]
    ledger.append({"type": "game", "id": "g", "pool": "p", "players": seats})
    if account == "closed":
        ledger.ban("Mal", reason="abuse")
    with pytest.raises(Question, match=f"'mal' .* 'Mal', which is a {account}"):
        load(wins("mal", day="06"), "later.csv")
    assert load(wins("mal", day="06"), "later.csv", exact_names=True, dry_run=True).joined == []
    assert load(wins("mal", day="06"), "later.csv", join_closed=True).joined == [("mal", "Mal")]


def test_a_few_new_names_are_compared_without_reading_every_name(ledger, load, monkeypatch):
    load(wins("Ana Lee", "Zoë 12", *(f"Player {number}" for number in range(40))))
    monkeypatch.setattr(Names, "everyone", None)
    summary = load(wins("ＡＮＡ  lee", "Lee, Anna", "zoe12", "Zoë 21", day="06"), "later.csv")
    assert summary.joined == [("ＡＮＡ  lee", "Ana Lee")]
    assert summary.look_alikes == [("Lee, Anna", "Ana Lee"), ("zoe12", "Zoë 12")]


def test_a_new_name_that_is_a_display_name_is_pointed_out(ledger, load):
    load(wins("u17"))
    ledger.append({"type": "name", "player": "u17", "name": "Ana Lee"})
    assert load(wins("Ana Lee", day="06"), "later.csv").look_alikes == [("Ana Lee", "u17")]


def test_an_erasure_leaves_no_key_of_the_name(ledger, load):
    load(wins("Ana Lee"))
    ledger.erase("Ana Lee")
    assert execute("ledger.db", "SELECT player FROM ledger_likenesses") == [(2,)]
