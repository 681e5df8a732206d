"""Which source a file is of, the list of imports, and taking one back."""

from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import pytest

from ledger import Conflict, Ledger, Refused
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Question
from ledger.text import mentions
from tests.importers.club import FEBRUARY, HEADER, JANUARY, MARCH, changed, counts
from tests.support import ratings, run

LUNCH = ["2024-01-05,Ana,Bo,1-0", "2024-01-05,Cy,Di,1-0"]
EVENING = ["2024-01-05,Ana,Bo,1-0", "2024-01-05,Di,Ana,1-0"]
MENDED = changed(JANUARY, 1, "1-0", "0-1")[:3]  # one row is corrected, and one is gone


@pytest.mark.parametrize(("answer", "expected"), [("same", (1, 1)), ("separate", (2, 0))])
def test_a_row_that_two_files_have_is_a_question_once(ledger, load, answer, expected):
    position = load(LUNCH, "lunch.csv").position
    with pytest.raises(Question, match=r"evening\.csv: line 2: .*Ana 1, Bo 0, from lunch\.csv"):
        load(EVENING, "evening.csv", amend=True)
    assert ledger.position == position
    assert counts(load(EVENING, "evening.csv", overlap=answer)) == expected
    assert counts(load(EVENING + FEBRUARY[:1], "evening.csv")) == (1, 2)
    assert counts(load(LUNCH, "lunch.csv")) == (0, 2)


def test_next_months_file_of_the_same_name_is_another_source(load):
    load(JANUARY)
    assert counts(load(["2024-02-02,Bo,Ana,1-0", *FEBRUARY[2:]], amend=True)) == (3, 0)
    assert load(changed(JANUARY, 1, "1-0", "0-1"), amend=True).appended == 1


def test_a_corrected_copy_is_a_question_and_then_does_what_the_file_would(load):
    load(JANUARY)
    with pytest.raises(Question) as asked:
        load(MENDED, "r (1).csv", amend=True)
    assert asked.value.answers[-1].options == {"source": "r.csv"}
    for summary in (load(MENDED, amend=True, dry_run=True), load(MENDED, "r (1).csv", amend=True, source="r.csv")):
        assert (summary.replaced, summary.voided, summary.duplicates) == (1, 1, 2)


def test_a_new_source_name_parts_a_file_from_its_namesake(load):
    load(LUNCH)
    with pytest.raises(Conflict, match="--source"):
        load(EVENING)
    assert counts(load(EVENING, source="evening", overlap="separate")) == (2, 0)
    assert counts(load(EVENING, source="evening")) == (0, 2)


def test_rows_before_the_files_first_date_are_not_gone(load):
    load(JANUARY)
    summary = load(JANUARY[1:] + FEBRUARY, amend=True)
    assert (counts(summary), summary.kept_missing) == ((4, 3), 1)


def test_the_same_bytes_read_otherwise_are_a_correction(ledger, load):
    how = {"header": "date,player1,player2,score1,score2"}
    load(["2024-01-05,Ana,Bo,70,72"], **how)
    assert load(["2024-01-05,Ana,Bo,70,72"], "copy.csv", low_wins=True, amend=True, **how).replaced == 1
    assert ratings(ledger) == {"Ana": 1516, "Bo": 1484}


def test_a_grown_table_with_no_dates_is_not_doubled_by_another_date(load):
    rows, header = [row[11:] for row in JANUARY], HEADER[5:]
    load(rows[:3], header=header, date="2024-01-05")
    with pytest.raises(Question, match=r"looks like r\.csv"):
        load(rows, header=header, date="2024-01-12")


def test_teams_places_and_weights_are_compared(load):
    header = "game,date,team,player,place,weight"
    rows = [f"g,2024-01-05,{seat},2" for seat in ("x,Ana,1", "x,Bo,1", "y,Cy,2", "y,Di,2", "z,Eve,2", "z,Fay,2")]
    load(rows, header=header)
    assert counts(load(rows[::-1], header=header)) == (0, 1)
    edits = {
        "teams": changed(changed(rows, 3, "y,", "z,"), 4, "z,", "y,"),
        "weight": [row[:-1] + "3" for row in rows],
        "score": [row.replace("Eve,2", "Eve,3").replace("Fay,2", "Fay,3") for row in rows],
    }
    for change, edited in edits.items():
        with pytest.raises(Conflict, match=f"changed in {change}:"):
            load(edited, header=header)


def test_the_list_of_imports(ledger, load):
    load(JANUARY)
    digest, position = sha256(Path("r.csv").read_bytes()).hexdigest(), ledger.position
    assert load(JANUARY[::-1], "sorted.csv").position == position == ledger.position
    ledger.void(batch=load(MENDED, amend=True).position)
    first, second = ledger.imports().rows
    assert (first.source, first.digest, first.first.day, first.last.day, first.added) == ("r.csv", digest, 5, 26, 4)
    assert (first.stands, first.take_back) == (True, f"rating-ledger void --batch {first.position}")
    assert (second.replaced, second.voided, second.stands, second.take_back) == (1, 1, False, None)


def test_an_amendment_is_taken_back_before_what_it_amends(ledger, load):
    first, before = load(JANUARY).position, ratings(ledger)
    for rows in (MENDED, JANUARY[:3], MENDED):
        second, amended = load(rows, amend=True).position, ratings(ledger)
        assert amended != before
        with pytest.raises(Refused, match="must be taken back first"):
            ledger.void(batch=first)
        ledger.void(batch=second)
        assert ratings(ledger) == before
    ledger.void(batch=first)
    assert ratings(ledger) == {}


def test_a_file_that_was_taken_back_asks_and_then_counts_again(ledger, load):
    rows = [*JANUARY, "2024-01-27,ana,Bo,1-0"]
    position, before = load(rows).position, ratings(ledger)
    ledger.void(batch=position)
    with pytest.raises(Question, match=r"5 games .* taken back(.|\n)*--amend(.|\n)*--keep-void"):
        load(rows)
    position = load(rows, amend=True).position
    assert ratings(ledger) == before
    assert counts(load(rows)) == (0, 5)
    ledger.void(batch=position)
    assert ratings(ledger) == {}


def test_a_file_imports_afresh_into_a_pool_that_has_an_undone_ones_name(ledger, load):
    ledger.void(batch=load(JANUARY, system="nsa").position)
    ledger.undo(ledger.log(types=["pool"]).rows[0]["position"])
    assert counts(load(JANUARY)) == (4, 0)
    assert counts(load(JANUARY + MARCH)) == (4, 4)
    assert [row.stands for row in ledger.imports().rows] == [False, True, True]


def test_two_imports_at_once_store_the_file_once(db, write):
    files = [write("r.csv", "\n".join([HEADER, *JANUARY]))]

    def import_it(_):
        with Ledger(db) as ledger:
            return counts(ledger.import_files(files, ImportOptions(pool="p")))

    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(import_it, range(2))) == [(0, 4), (4, 0)]


def test_erasing_a_player_erases_a_file_that_is_named_after_them(ledger, load):
    load(JANUARY, "Ana_2024.csv")
    load(["2024-02-01,Cy,Di,1-0"], "canada.csv")
    assert ledger.erase("Ana", dry_run=True).names == ["Ana", "Ana_2024.csv"]
    ledger.erase("Ana")
    assert counts(load(JANUARY + MARCH[:1], "Ana_2024.csv")) == (1, 4)
    assert [row.source for row in ledger.imports().rows] == [None, "canada.csv", "(erased)"]
    assert b"Ana" not in b"".join(ledger.export())
    assert ledger.audit().ok


@pytest.mark.parametrize("file", ["lichess_AnaLee.pgn", "analee2024.csv", "Lee, A.xlsx", "ANÁ-games.csv"])
def test_a_files_name_may_tell_of_a_person_in_many_ways(file):
    assert mentions(file, "Ana Lee")
    assert not mentions(file, "Bo Leeds")


def test_a_sources_name_can_be_erased(ledger, load):
    load(JANUARY, "secret.csv")
    assert "would erase the name of 1 import" in run("erase", "--source", "secret.csv", "--dry-run").stdout
    run("erase", "--source", "secret.csv")
    assert b"secret" not in Path(ledger.database.path).read_bytes() + b"".join(ledger.export())
    assert ledger.audit().ok
    assert load(MENDED, amend=True, source=f"@{ledger.imports().rows[0].position}").appended == 2
