"""Imports beside games that were recorded or edited by hand."""

import pytest

from ledger import Refused
from ledger.importers.questions import Question
from ledger.writes.typed_games import NewPlayers
from tests.importers.club import JANUARY, counts, ids_in
from tests.support import pool, ratings

SCORES = "date,winner,loser,score"


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize(("typed", "written"), [("11-7", "11-7"), (None, "11-7"), ("11-7", "")])
def test_a_row_that_equals_a_typed_game_is_asked_about_once(ledger, load, typed, written, ids):
    def club(*rows, **options):
        numbered = [f"{row},{number}" for number, row in enumerate(rows)]
        return load(numbered, header=f"{SCORES},{'id' if ids else 'table'}", **options)

    ledger.append(pool())
    ledger.add_game("Ana", "Bo", score=typed, at="2024-01-05")
    rows = [f"2024-01-05,Ana,Bo,{written}", "2024-01-05,Bo,Cy,11-2"]
    with pytest.raises(Question, match=r"line 2: .* 1 game .* recorded by hand"):
        club(*rows)
    assert counts(club(*rows, overlap="separate", dry_run=True)) == (2, 0)
    assert counts(club(*rows, overlap="same")) == (1, 1)
    assert counts(club(*rows, "2024-01-12,Cy,Ana,11-9")) == (1, 2)


@pytest.mark.parametrize("row", ["2024-01-05,Ana,Bo,11-5", "2024-01-05,Bo,Ana,11-7", "2024-01-06,Ana,Bo,11-7"])
def test_another_score_winner_or_day_is_another_game(ledger, load, row):
    ledger.append(pool())
    ledger.add_game("Ana", "Bo", score="11-7", at="2024-01-05")
    assert counts(load([row], header=SCORES)) == (1, 0)


def seats(winner, loser):
    return [{"id": winner, "score": 1}, {"id": loser, "score": 0}]


def test_an_import_goes_back_with_its_edits_and_returns_with_them(ledger, load):
    batch = load(JANUARY[:1]).position
    ledger.edit_game(ids_in(ledger)[-1], seats("Ana", "Cy"))
    ledger.edit_game(ids_in(ledger)[-1], seats("Bo", "Ana"))
    with pytest.raises(Refused, match="take the edits back too with --with-edits"):
        ledger.void(batch=batch)
    ledger.void(batch=batch, with_edits=True)
    assert ratings(ledger) == {}
    ledger.unvoid(batch=batch)
    assert ratings(ledger) == {"Bo": 1516, "Ana": 1484}
    ledger.void(batch=batch, with_edits=True)
    assert load(JANUARY[:1], amend=True).restored == 1
    assert ledger.audit().ok


def test_a_spelling_that_was_taken_back_catches_no_later_game(ledger, load):
    load(["2024-01-05,Ana,Bo,1-0"])
    ledger.void(batch=load(["2024-02-05,ana,CY,1-0"], "slips.csv").position)
    assert ledger.add_game("ana", "Bo", at="2024-03-01").new_players == []
    assert load(["2024-04-05,ana,Cy,1-0"], "april.csv").joined == [("ana", "Ana")]
    assert set(ratings(ledger)) == {"Ana", "Bo", "Cy"}


def test_a_slip_that_was_edited_away_is_a_new_name_again(ledger, load):
    load(["2024-01-05,Ana,Bo,1-0"])
    ledger.add_game("Anna", "Bo", at="2024-02-01", id="slip")
    ledger.edit_game("slip", seats("Ana", "Bo"))
    with pytest.raises(NewPlayers) as asked:
        ledger.add_game("Anna", "Bo", new_players=False)
    assert asked.value.near == {"Anna": ["Ana"]}
    assert load(["2024-03-05,Anna,Bo,1-0"], "march.csv").look_alikes == [("Anna", "Ana")]
