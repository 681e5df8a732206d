"""ledger.jsonl is release 0.2.0's export, after it had imported each file beside it into a pool of its own."""

from pathlib import Path

import pytest

from ledger import Conflict
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Question
from tests.importers.club import counts
from tests.support import ratings

FIXTURES = Path(__file__).parents[1] / "fixtures" / "second-release-imports"
PAIRS = {"player1": "blue_1", "player1_partner": "blue_2", "player2": "green_1"}


@pytest.fixture
def again(ledger):
    with (FIXTURES / "ledger.jsonl").open("rb") as export:
        ledger.restore(export)
    return lambda pool, **options: ledger.import_files([FIXTURES / f"{pool}.csv"], ImportOptions(pool=pool, **options))


def leaders(ledger, pool):
    return {player for player, rating in ratings(ledger, pool).items() if rating > 1510}


def test_files_that_now_raise_a_question_are_all_duplicates_and_say_so(again):
    for pool, other_answer in (("forfeit", "--negative-scores forfeit"), ("namesakes", "--player-ids use")):
        summary = again(pool)
        assert counts(summary) == (0, 2)
        assert other_answer in " ".join(summary.remarks())
    assert again("forfeit", negative_scores="forfeit", amend=True).voided == 1


@pytest.mark.parametrize(
    ("pool", "options", "right"),
    [
        ("flags", {"columns": {"winner": "victor"}}, {"Ivy", "Lou"}),
        ("level", {}, {"Ivy", "Lou"}),
        ("pairs", {"columns": PAIRS | {"player2_partner": "green_2"}}, {"Jon"}),
        ("namesakes", {"player_ids": "use"}, {"7"}),
    ],
)
def test_a_file_that_now_reads_differently_stops_until_it_is_amended(ledger, again, pool, options, right):
    with pytest.raises(Conflict, match="--amend records these corrections"):
        again(pool, **options)
    again(pool, amend=True, **options)
    assert leaders(ledger, pool) == right
    assert again(pool).appended == 0


def test_a_partner_who_was_left_out_is_asked_about(again):
    with pytest.raises(Question, match="green_2: seems to name players too"):
        again("pairs", columns=PAIRS)
