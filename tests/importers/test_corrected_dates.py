"""A file whose dates are corrected must not double its games."""

import pytest

from ledger.importers.options import ImportOptions
from ledger.importers.questions import Question
from tests.importers.club import FEBRUARY, HEADER, JANUARY, MARCH, changed, counts
from tests.importers.test_again import OPEN
from tests.support import ratings


def table(rows):
    return "\n".join([HEADER, *rows])


CORRECTIONS = {
    "later": ("r.csv", table(JANUARY), table(FEBRUARY)),
    "earlier": ("r.csv", table(FEBRUARY), table(JANUARY)),
    "one row": ("r.csv", table(JANUARY[:1]), table(FEBRUARY[:1])),
    "and grown": ("r.csv", table(JANUARY), table([*FEBRUARY, "2024-02-27,Ed,Bo,1-0"])),
    "and a score": ("r.csv", table(JANUARY), table(changed(FEBRUARY, 1, "1-0", "0-1"))),
    "the first rows only": ("r.csv", table(JANUARY), table([*JANUARY[2:], *MARCH[:2]])),
    "pgn": ("g.pgn", OPEN, OPEN.replace("2024.01", "2024.02")),
}


@pytest.mark.parametrize("kind", CORRECTIONS)
def test_the_same_results_on_other_dates_are_a_question(ledger, write, kind):
    name, first, second = CORRECTIONS[kind]
    ledger.import_files([write(name, first)], options := ImportOptions(pool="p"))
    for amend in (False, True):
        with pytest.raises(Question, match="on other dates") as asked:
            ledger.import_files([write(name, second)], ImportOptions(pool="p", amend=amend))
    separate, corrected = (answer.applied_to(options) for answer in asked.value.answers)
    assert separate.overlap == "separate"
    ledger.import_files([name], corrected)
    fresh = ledger.import_files([name], ImportOptions(pool="fresh"))
    assert ratings(ledger) == ratings(ledger, "fresh")
    assert counts(ledger.import_files([name], options)) == (0, fresh.appended)


def test_other_games_are_asked_about_once(load):
    load(JANUARY)
    assert counts(load(FEBRUARY, overlap="separate")) == (4, 0)
    assert counts(load([*FEBRUARY, *MARCH])) == (4, 4)


def test_a_file_that_was_taken_back_may_come_with_other_dates(ledger, load):
    ledger.void(batch=load(JANUARY).position)
    assert counts(load(FEBRUARY)) == (4, 0)


def test_an_erased_player_stays_erased_when_the_dates_are_corrected(ledger, load):
    load(JANUARY)
    ledger.erase("Ana")
    with pytest.raises(Question, match="on other dates"):
        load(FEBRUARY)
    assert load(FEBRUARY, source="r.csv", amend=True).replaced == 4
    assert "Ana" not in ledger.player_names()
