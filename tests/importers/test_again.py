"""Importing again, after an erasure, a void, an edit of a PGN, or another import."""

import pytest

from ledger import Conflict, Ledger
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Question
from tests.importers.club import FEBRUARY, HEADER, JANUARY, MARCH, changed, counts
from tests.support import ratings

NUMBERED = [f"{number},{row}" for number, row in enumerate(JANUARY)]
TABLES = pytest.mark.parametrize(("header", "rows"), [(HEADER, JANUARY), (f"id,{HEADER}", NUMBERED)])


@TABLES
@pytest.mark.parametrize(
    ("name", "index", "old", "new"),
    [
        ("Ana", 0, ",1-0", ",0-1"),
        ("Ana", 2, "01-19", "01-20"),
        ("Ana", 2, "Cy", "Cyril"),
        ("Di", 3, "1/2-1/2", "1-0"),  # no other row of Di's shows who was erased
        ("Di", 3, "01-26", "01-25"),
    ],
)
def test_a_correction_leaves_an_erased_player_erased(ledger, load, header, rows, name, index, old, new):
    ledger.init(timezone="Europe/Berlin")
    load(rows, header=header)
    ledger.erase(name)
    rows = changed(rows, index, old, new)
    with pytest.raises(Conflict, match="changed in") as refusal:
        load(rows, header=header)
    summary = load(rows, header=header, amend=True)
    assert name not in f"{refusal.value} {summary} {ledger.player_names()}"
    assert (summary.replaced, summary.voided) == (1, 0)
    assert counts(load(rows, header=header)) == (0, 4)
    load(rows, header=header, pool="fresh")
    assert sorted(ratings(ledger).values()) == sorted(ratings(ledger, "fresh").values())


def test_a_row_changed_past_recognition_brings_no_name_back(ledger, load):
    load(JANUARY)
    ledger.erase("Ana")
    assert load(["2024-01-04,Ana,Bo,0-1", *JANUARY[1:]], amend=True).voided == 1
    assert "Ana" not in ledger.player_names()


def test_a_newcomer_is_not_taken_for_an_erased_player_whose_row_is_gone(ledger, load):
    load(JANUARY)
    ledger.erase("Di")
    load(changed(JANUARY, 3, "01-26,Di", "01-27,Eve"), amend=True)
    assert set(ratings(ledger)) == {"Ana", "Bo", "Cy", "Eve"}


def test_a_name_that_was_changed_and_then_erased_does_not_come_back(ledger, load):
    load(JANUARY)
    ledger.rename("Di", "Diana")
    ledger.erase("Diana")
    assert counts(load(changed(JANUARY, 3, "Di", "Diana"))) == (0, 4)


def test_openings_stay_duplicates_after_an_erasure_or_a_new_name(ledger, load):
    how = {"header": "name,rating", "openings": True, "date": "2024-01-01"}
    load(["Ana,1800", "Bo,1700"], **how)
    ledger.erase("Ana")
    ledger.rename("Bo", "Bob")
    summary = load(["Ana,1800", "Bob,1700"], **how)
    assert (counts(summary), summary.new_players) == ((0, 2), 0)
    assert "Ana" not in str(summary)
    with pytest.raises(Conflict):
        load(["Bob,1750"], **how)


def test_openings_that_were_taken_back_can_be_corrected(ledger, load):
    how = {"header": "name,rating", "openings": True, "date": "2024-01-01"}
    ledger.void(batch=load(["Ana,1800", "Bo,1700"], **how).position)
    assert counts(load(["Ana,1800", "Bo,1750"], amend=True, **how)) == (2, 0)
    assert counts(load(["Ana,1800", "Bo,1750"], amend=True, **how)) == (0, 2)
    assert ratings(ledger) == {"Ana": 1800, "Bo": 1750}


def test_taking_back_and_amending_on_each_database(db, write):
    with Ledger(db) as ledger:
        files = [write("r.csv", "\n".join([HEADER, *JANUARY]))]
        ledger.void(batch=ledger.import_files(files, ImportOptions(pool="p")).position)
        assert ledger.import_files(files, ImportOptions(amend=True)).restored == 4


@TABLES
def test_an_import_that_was_taken_back_goes_in_again_whole_or_not_at_all(ledger, load, header, rows):
    ledger.void(batch=load(rows, header=header).position)
    mended = [*changed(rows, 1, "1-0", "0-1"), rows[0].replace("0,2024", "9,2024").replace("-01-", "-02-")]
    with pytest.raises(Question, match="games of this file had been imported, and taken back"):
        load(mended, header=header)
    load(mended, header=header, amend=True)
    load(mended, header=header, pool="fresh")
    assert ratings(ledger) == ratings(ledger, "fresh")
    assert counts(load(mended, header=header)) == (0, 5)


def test_a_correction_keeps_the_category_that_its_game_was_given(ledger, load):
    load(JANUARY, system="csr", category="rapid")
    load(changed(JANUARY, 1, "1-0", "0-1"), amend=True)
    assert {category for _, category in ratings(ledger)} == {"rapid"}


def test_a_wrong_option_can_be_taken_back(ledger, load):
    ledger.void(batch=load(JANUARY, system="csr", category="rapid").position)
    summary = load(JANUARY, category="blitz", amend=True)
    assert (summary.restored, summary.replaced) == (4, 4)
    assert {category for _, category in ratings(ledger)} == {"blitz"}


@pytest.mark.parametrize("amend", [False, True])
def test_what_was_taken_back_may_stay_void(ledger, load, amend):
    ledger.void(batch=load(JANUARY).position)
    assert counts(load(JANUARY + FEBRUARY[:1], keep_void=True, amend=amend)) == (1, 4)
    assert ratings(ledger) == {"Ana": 1516, "Bo": 1484}


def test_the_earlier_file_undoes_an_amendment(ledger, load):
    load(JANUARY)
    before = ratings(ledger)
    ledger.void(batch=load(changed(JANUARY, 1, "1-0", "0-1")[:3], amend=True).position)
    load(JANUARY, amend=True)
    assert ratings(ledger) == before


@pytest.mark.parametrize("result", ["", "+/-"])
def test_a_row_with_an_id_that_has_lost_its_result(ledger, load, result):
    header = f"id,{HEADER}"
    load(NUMBERED[:2], header=header)
    assert counts(load(["1,2024-02-02,Bo,Di,", "0,,Eve,Fay,"], header=header)) == (0, 0)  # other fixtures
    rows = changed(NUMBERED[:2], 1, "1-0", result)
    with pytest.raises(Conflict, match="has no result now: 2024-01-12 Bo 1, Cy 0"):
        load(rows, header=header)
    assert load(rows, header=header, keep_missing=True).kept_missing == 1
    assert load(rows, header=header, amend=True).voided == 1
    assert ratings(ledger) == {"Ana": 1516, "Bo": 1484}


@pytest.mark.parametrize("first", [[], MARCH])
def test_an_import_that_another_overtakes_compares_its_rows_again(ledger, load, write, first):
    if first:
        load(first, "first.csv")

    def overtaken(*arguments, **options):
        del ledger.writer.append_batch
        with Ledger(ledger.database.path) as other:
            other.import_files([write("other.csv", "\n".join([HEADER, *JANUARY[1:]]))], ImportOptions(pool="p"))
        return ledger.writer.append_batch(*arguments, **options)

    ledger.writer.append_batch = overtaken
    assert counts(load(JANUARY[1:] + FEBRUARY[:1])) == (1, 3)


def pgn(white, black, moves, day="05", event="Open", round=1):
    tags = {"Event": event, "Date": f"2024.01.{day}", "Round": round, "White": white, "Black": black, "Result": "1-0"}
    return "".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + f"\n{moves} 1-0\n\n"


OPEN = pgn("Ana", "Bo", "1. e4 e5") + pgn("Cy", "Ana", "1. d4 d5", "06") + pgn("Ana", "Di", "1. c4", "07")


@pytest.fixture
def load_pgn(ledger, write):
    ledger.init(timezone="America/New_York")
    return lambda text, pool="p", **how: ledger.import_files([write("g.pgn", text)], ImportOptions(pool=pool, **how))


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("Cy", "Cyril", "players"),
        ("01.06", "01.08", "date"),
        ("d5", "d5 2. c4", "tags or moves"),
    ],
)
def test_an_edited_pgn_with_no_urls_doubles_no_game(ledger, load_pgn, old, new, what):
    load_pgn(OPEN)
    edited = OPEN.replace(old, new)
    with pytest.raises(Conflict, match=f"changed in {what}"):
        load_pgn(edited)
    load_pgn(edited, amend=True)
    load_pgn(edited, pool="fresh")
    assert ratings(ledger) == ratings(ledger, "fresh")
    assert counts(load_pgn(edited)) == counts(load_pgn(OPEN)) == (0, 3)


@pytest.mark.parametrize(("old", "new"), [("Ana", "Anna"), ("Open", "Winter Open")])
def test_a_pgn_that_was_edited_all_through_is_a_question(ledger, load_pgn, old, new):
    load_pgn(OPEN)
    with pytest.raises(Question, match=r"--source g\.pgn"):
        load_pgn(OPEN.replace(old, new), amend=True)
    assert load_pgn(OPEN.replace(old, new), overlap="separate", dry_run=True).replaced == 0
    assert load_pgn(OPEN.replace(old, new), source="g.pgn", amend=True).replaced == 3


def test_an_edited_pgn_leaves_an_erased_player_erased(ledger, load_pgn):
    load_pgn(OPEN)
    ledger.erase("Ana")
    assert load_pgn(OPEN.replace("01.06", "01.08").replace("Di", "Diana"), amend=True).replaced == 2
    assert "Ana" not in ledger.player_names()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (OPEN, pgn("Ana", "Bo", "1. f4", round=2)),
        (pgn("Ana", "Bo", ""), pgn("Bo", "Ana", "", "12")),
    ],
)
def test_a_rematch_in_another_pgn_is_new(load_pgn, first, second):
    load_pgn(first)
    assert counts(load_pgn(second)) == (second.count("[Event"), 0)
