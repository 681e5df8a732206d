import json
import os
import subprocess
import sys

import pytest
from xxhash import xxh3_64_hexdigest as digest

from ledger import Conflict, Refused
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Question
from tests.importers.club import FEBRUARY, HEADER, JANUARY, MARCH, changed, counts, ids_in
from tests.support import pool, ratings, run, run_json, standing, win


def test_games_are_rated_oldest_first(ledger, load):
    summary = load(["2024-01-02,Ana,Cy,1-0", "2024-01-01,Ana,Bo,1-0"])
    assert (counts(summary), summary.position, summary.system) == ((2, 0), ledger.position, "elo")
    assert ratings(ledger) == pytest.approx({"Ana": 1531.26, "Bo": 1484, "Cy": 1484.74}, abs=0.01)


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        (HEADER, ["2024-01-01,Ana,Bo,1-0", "2024-01-01,Ana,Cy,1-0"]),
        (HEADER, ["2024-01-02,Ana,Di,1-0", "2024-01-01,Ana,Cy,1-0", "2024-01-01,Ana,Bo,1-0"]),
        (f"{HEADER},round", ["2024-01-01,Ana,Cy,1-0,10", "2024-01-01,Ana,Bo,1-0,9.2"]),
    ],
)
def test_games_of_one_day_go_by_round_and_then_as_the_file_runs(ledger, load, header, rows):
    load(rows, header=header)
    assert ratings(ledger)["Bo"] == 1484  # only the first loser meets an Ana of 1500


def test_generated_ids_never_change(ledger, load, write):
    """Users' ledgers hold such ids, so each is built here from its recipe."""
    load(["1970-01-02,Ana,Bo,1/2-1/2"])
    key = digest(b"86400000000\x1fAna\x1fBo\x1f0.5 0.5")
    pgn = '[Event "E"]\n[Date "1970.01.02"]\n[White "Ana"]\n[Black "Bo"]\n[Result "1-0"]\n\n1. e4 e5+ 1-0'
    ledger.import_files([write("g.pgn", pgn)], ImportOptions(overlap="separate"))
    tags = "\x1f".join(["86400000000", "Ana", "Bo", "E", *[""] * 9, digest(b"1e4e5")])
    assert ids_in(ledger) == [
        f"1970-01-02-{key}-1",
        f"1970-01-02-{digest(tags.encode())}",
    ]


def test_a_table_that_has_grown_or_been_sorted_adds_only_its_new_rows(load):
    twice = [JANUARY[0], JANUARY[0], JANUARY[0].replace("1-0", "0-1")]
    assert counts(load(twice)) == (3, 0)
    assert counts(load(twice[::-1])) == (0, 3)
    assert counts(load(sorted(twice + JANUARY, key=lambda row: row[11:]), "renamed.csv")) == (4, 3)
    assert counts(load([row.replace("-01-", "/1/") for row in twice + JANUARY], "renamed.csv")) == (0, 7)


LATER = ["2024-02-02,Bo,Ana,1-0", "2024-02-09,Di,Cy,0-1"]
EDITS = {
    "score": (changed(JANUARY, 1, "1-0", "0-1"), "line 3: changed in score: was 2024-01-12 Bo 1, Cy 0; is now"),
    "name": (changed(JANUARY, 1, "Cy", "Eve"), "line 3: changed in players"),
    "colours": (changed(JANUARY, 1, "Bo,Cy,1-0", "Cy,Bo,0-1"), "line 3: changed in order of players"),
    "first date": (changed(JANUARY, 0, "01-05", "01-20"), "line 2: changed in date"),
    "last date": (changed(JANUARY, 3, "01-26", "01-13"), "line 5: changed in date"),
    "middle row": (JANUARY[:1] + JANUARY[2:], "a row is gone: 2024-01-12"),
    "last row": (JANUARY[:3], "a row is gone: 2024-01-26"),
    "spelling": ([row.replace("Ana", "Anna") for row in JANUARY], "line 2: changed in players"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_stops_the_import_until_it_is_amended(ledger, load, edit):
    rows, message = EDITS[edit]
    load(JANUARY)
    position = ledger.position
    with pytest.raises(Conflict, match=message):
        load(rows + LATER)
    assert ledger.position == position
    load(rows + LATER, amend=True)
    load(rows + LATER, pool="fresh")
    assert ratings(ledger) == ratings(ledger, "fresh")
    assert counts(load(rows + LATER)) == (0, len(rows) + 2)


def test_an_edit_can_be_taken_back_again_and_again(ledger, load):
    load(["2024-01-05,Ana,Bo,1-0"])
    for result, rating in [("0-1", 1484), ("1-0", 1516), ("0-1", 1484), ("=", 1500)]:
        with pytest.raises(Conflict, match="changed in score"):
            load([f"2024-01-05,Ana,Bo,{result}"])
        assert load([f"2024-01-05,Ana,Bo,{result}"], amend=True).replaced == 1
        assert counts(load([f"2024-01-05,Ana,Bo,{result}"])) == (0, 1)
        assert ratings(ledger)["Ana"] == rating
    assert counts(load(["2024-01-05,Ana,Bo,=", "2024-01-05,Ana,Bo,1-0"])) == (1, 1)


def test_a_row_that_came_later_is_watched_too(load):
    load(JANUARY)
    load(JANUARY + FEBRUARY[:1], "v2.csv")
    with pytest.raises(Conflict, match="line 6: changed in score"):
        load(JANUARY + changed(FEBRUARY, 0, "1-0", "0-1"), "v2.csv")


def test_equal_rows_that_differ_in_detail_may_be_sorted(load):
    rows = [f"{JANUARY[0]},{clock}" for clock in ("blitz", "rapid", "bullet")]
    load(rows, header=f"{HEADER},clock")
    assert counts(load(sorted(rows), header=f"{HEADER},clock")) == (0, 3)


def test_an_edited_detail(ledger, load):
    load([f"{JANUARY[0]},no"], header=f"{HEADER},rated")
    with pytest.raises(Conflict, match="changed in rated"):
        load([f"{JANUARY[0]},yes"], header=f"{HEADER},rated")
    load([f"{JANUARY[0]},yes"], header=f"{HEADER},rated", amend=True)
    assert ratings(ledger)["Ana"] == 1516
    assert counts(load([f"{JANUARY[0]},yes"], header=f"{HEADER},rated")) == (0, 1)


def test_the_same_pairings_next_month_are_new_games(load):
    load(JANUARY, "january.csv")
    assert counts(load(FEBRUARY, "february.csv")) == (4, 0)
    assert counts(load(JANUARY + FEBRUARY + MARCH, "all.csv")) == (4, 8)
    assert counts(load(JANUARY, "january.csv")) == counts(load(FEBRUARY, "february.csv")) == (0, 4)


def test_a_rematch_in_another_file_counts_and_is_pointed_out(load):
    load(JANUARY[:2], "morning.csv")
    summary = load(["2024-01-05,Bo,Ana,1-0"], "evening.csv")
    assert (counts(summary), summary.rematches) == ((1, 0), 1)
    assert counts(load(JANUARY[:1], "night.csv", id_prefix="night-")) == (1, 0)
    assert counts(load(JANUARY[:1], "night.csv", id_prefix="night-")) == (0, 1)


def test_files_of_one_import_may_overlap_or_split_a_table(ledger, write):
    def both(one, other, **options):
        files = [write(name, "\n".join([HEADER, *rows])) for name, rows in (("a.csv", one), ("b.csv", other))]
        return counts(ledger.import_files(files, ImportOptions(pool="p", **options)))

    with pytest.raises(Question, match=r"b\.csv: line 2: a\.csv also has 2 rows"):
        both(JANUARY, JANUARY[2:] + FEBRUARY)
    assert both(JANUARY, JANUARY[2:] + FEBRUARY, overlap="same") == (8, 2)
    assert both(JANUARY, JANUARY[2:] + FEBRUARY) == (0, 10)
    assert both(JANUARY[:3], JANUARY[3:] + FEBRUARY, overlap="same") == (0, 8)


def test_missing_rows_may_be_kept(load):
    load(JANUARY)
    summary = load(JANUARY[:3] + FEBRUARY[:1], amend=True, keep_missing=True)
    assert (counts(summary), summary.kept_missing) == ((1, 3), 1)


def test_a_row_that_turned_invalid_is_not_gone(load):
    load(JANUARY)
    assert load(changed(JANUARY, 1, "1-0", "oops"), amend=True, skip_invalid=True).appended == 0


@pytest.mark.parametrize("header", [HEADER, f"id,{HEADER}"])
def test_an_old_file_is_all_duplicates_after_any_verdict(ledger, load, header):
    rows = JANUARY if header == HEADER else [f"{number},{row}" for number, row in enumerate(JANUARY)]
    load(rows, header=header)
    ids = ids_in(ledger)
    ledger.rename("Ana", "Anna")
    assert counts(load([row.replace("Ana", "Anna") for row in rows], header=header)) == (0, 4)
    ledger.erase("Bo")
    ledger.void(ids[1])
    ledger.append(win("Di", "Anna", None, replaces=ids[3]))
    summary = load(rows, header=header, amend=True)
    assert (counts(summary), summary.void_duplicates) == ((0, 4), 1)
    assert "Bo" not in ledger.player_names()


def test_an_import_can_be_taken_back_whole(ledger, load):
    load(JANUARY[:1])
    ledger.void(batch=load(FEBRUARY, "f.csv").position)
    assert ratings(ledger) == {"Ana": 1516, "Bo": 1484}
    assert load(FEBRUARY, "f.csv", keep_void=True).void_duplicates == 4


def test_rows_with_ids(ledger, load):
    header = f"id,{HEADER}"
    assert counts(load([f"1,{JANUARY[0]}", f"1,{JANUARY[0]}"], header=header)) == (1, 1)
    with pytest.raises(Refused, match="line 3: id: '2' is also the id of line 2"):
        load([f"2,{JANUARY[1]}", f"2,{JANUARY[2]}"], header=header)
    for result, rating in [("0-1", 1484), ("1-0", 1516)]:
        with pytest.raises(Conflict, match="changed in score"):
            load([f"1,2024-01-05,Ana,Bo,{result}"], header=header)
        load([f"1,2024-01-05,Ana,Bo,{result}"], header=header, amend=True)
        assert ratings(ledger)["Ana"] == rating
    assert ids_in(ledger) == ["1", "1~2", "1~3"]


@pytest.mark.parametrize("row", [FEBRUARY[1], "2024-01-05,Cy,Di,1-0"])
def test_ids_that_start_again_in_each_file_replace_nothing(load, row):
    load([f"1,{JANUARY[0]}"], header=f"id,{HEADER}")
    with pytest.raises(Conflict, match="--id-prefix"):
        load([f"1,{row}"], header=f"id,{HEADER}", amend=True)
    assert counts(load([f"1,{row}"], header=f"id,{HEADER}", id_prefix="feb-")) == (1, 0)


def test_seats_may_be_sorted(load):
    rows = ["7,2024-01-05,Ana,3", "7,2024-01-05,Bo,9", "7,2024-01-05,Cy,5"]
    load(rows, header="game,date,player,score")
    assert counts(load(rows[::-1], header="game,date,player,score")) == (0, 1)
    with pytest.raises(Refused, match="line 2: csr rates games of at most 2 players"):
        load(rows, header="game,date,player,score", pool="chess", system="csr")


def test_a_game_from_pgn_and_from_ndjson_is_one_game(ledger, write):
    tags = {"Site": "https://lichess.org/Ab3dEf9h", "White": "Ana", "Black": "Bo", "Result": "0-1"}
    tags |= {"UTCDate": "2024.03.01", "UTCTime": "00:00:00", "TimeControl": "60+0"}
    write("g.pgn", "".join(f'[{name} "{value}"]\n' for name, value in tags.items()))
    players = {"white": {"user": {"name": "Ana"}}, "black": {"user": {"name": "Bo"}}}
    game = {"id": "Ab3dEf9h", "createdAt": 1709251200500, "status": "mate", "winner": "black", "players": players}
    write("g.ndjson", json.dumps(game | {"clock": {"initial": 60, "increment": 0}}))
    assert counts(ledger.import_files(["g.pgn", "g.ndjson"], ImportOptions(pool="p", system="csr"))) == (1, 1)
    assert counts(ledger.import_files(["g.ndjson"])) == (0, 1)
    assert standing(ledger, "Bo", "bullet").games == 1


def test_games_with_no_clock_take_the_category(ledger, load):
    assert load(JANUARY[:1], system="csr").default_category == 1
    load(FEBRUARY[:1], "rapid.csv", category="rapid")
    assert {category for _, category in ratings(ledger)} == {"classical", "rapid"}


def test_bad_rows_refuse_all_unless_skipped(ledger, load):
    rows = JANUARY + ["2024-01-30,Ana,Bo,oops"] * 60
    with pytest.raises(Refused, match="--skip-invalid"):
        load(rows[:5])
    with pytest.raises(Refused, match=r"line 55: result: 'oops'.*\n… and 10 more.*--choose-columns") as mostly_bad:
        load(rows)
    assert "--skip-invalid" not in str(mostly_bad.value)
    with pytest.raises(Refused, match="Most rows are bad"):
        load(rows[4:], skip_invalid=True)
    assert not ledger.exists()
    summary = load(rows, skip_invalid=True)
    assert (summary.appended, summary.skipped, summary.invalid[0].line) == (4, {"invalid": 60}, 6)


def test_the_ledgers_own_refusal_names_the_files_line(ledger, load):
    load(JANUARY)
    ledger.rename("Ana", "Anna")
    rows = ["2024-02-09,Bo,Cy,1-0", "2024-02-08,Bo,Di,1-0", "2024-02-02,Ana,Anna,1-0"]
    with pytest.raises(Refused, match=r"f\.csv: line 4: .*against themselves"):
        load(rows, "f.csv")
    summary = load(rows, "f.csv", skip_invalid=True)
    assert (summary.appended, summary.skipped) == (2, {"invalid": 1})


def test_the_pool_must_be_clear(ledger, load):
    with pytest.raises(Refused, match="--pool"):
        load(JANUARY, pool=None)
    ledger.append([pool("nsa"), pool("tsr", "turbo")])
    with pytest.raises(Conflict, match="rated by nsa"):
        load(JANUARY, system="elo")
    with pytest.raises(Refused, match="rates tournaments"):
        load(JANUARY, pool="turbo")


def test_a_pool_with_nearly_another_ones_name_is_a_question(load):
    for name in ("c", "chess", "u12", "league-a", "mens"):
        load(JANUARY, pool=name)
    for typed, meant in {"C": "c", "chss": "chess", "chses": "chess", "League A": "league-a"}.items():
        with pytest.raises(Question, match="--new-pool") as asked:
            load(FEBRUARY, pool=typed)
        assert asked.value.answers[0].options == {"pool": meant}
    for name in ("d", "chess960", "u14", "league-b", "womens"):
        assert load(JANUARY, pool=name, dry_run=True).created_pool
    assert load(JANUARY, pool="C", new_pool=True).created_pool


def test_openings(ledger, load):
    rows, how = ["Ana;1.843;60;40", "Bo;1700,5;;", "Cy;;;"], {"header": "Name;Rating;RD;Games", "openings": True}
    with pytest.raises(Refused, match="--date"):
        load(rows, **how)
    with pytest.raises(Refused, match="--category"):
        load(rows, system="csr", date="2024-01-15", **how)
    how |= {"system": "csr", "date": "2024-01-15", "category": "blitz"}
    assert load(rows, **how).skipped == {"no rating": 1}
    assert counts(load(rows, **how)) == (0, 2)
    assert ratings(ledger) == {("Ana", "blitz"): 1843, ("Bo", "blitz"): 1700.5}
    ana = standing(ledger, "Ana", "blitz")
    assert (ana.deviation, ana.games) == (60, 40)
    with pytest.raises(Conflict, match=r"line 2: .*\n.*later date"):
        load(["Ana;1900;60;40"], **how)

    games = [f"{JANUARY[0]},3 min", f"{JANUARY[0]},30 min", f"{JANUARY[3]},3 min"]
    assert load(games, header=f"{HEADER},clock").before_opening == 1
    with pytest.raises(Refused, match=r"line 2: .*--reset"):
        load(rows, **how | {"date": "2024-06-01"})
    assert load(rows, **how | {"date": "2024-06-01", "reset": True}).appended == 2


def test_openings_with_a_column_for_each_category(ledger, load):
    load(["Ana,1800,1900", "Bo,,1600"], header="player,Blitz,Rapid", openings=True, system="csr", date="2024-01-01")
    assert ratings(ledger) == {("Ana", "blitz"): 1800, ("Ana", "rapid"): 1900, ("Bo", "rapid"): 1600}


def test_a_question_is_asked_on_a_terminal_and_refuses_elsewhere(ledger, write):
    arguments = ["import", write("r.csv", "date,winner,loser\n01/02/2024,Ana,Bo"), "--pool", "p"]
    assert "--date-order month-first" in run(*arguments, status=1).stderr
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"2\n")
    shown = subprocess.check_output([sys.executable, "-m", "ledger", *arguments], stdin=terminal, stderr=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert "Ana beat Bo, 2 January 2024.\n  Columns: date, winner, loser." in shown.decode()


def test_the_command(write, tmp_path):
    text = "\n".join(["Tag,white,black,result", *JANUARY, "2024-01-27,ana,Bo,1-0", "2024-01-28,Ana,Bo,*"])
    arguments = ("import", write("r.csv", text), "--pool", "club", "--column", "date=Tag")
    shown = run(*arguments, "--dry-run").stdout
    for part in ("date: Tag", "Ana 1, Bo 0", "Would add 5 games", "1 unfinished", "'ana' is 'Ana'"):
        assert part in shown
    assert not (tmp_path / "ledger.db").exists()
    assert "For example: Ana beat Bo, as White, 5 January 2024." in shown
    answer = run_json(*arguments)
    assert (answer["appended"], answer["duplicates"], answer["skipped"]) == (5, 0, {"unfinished": 1})
    assert run_json("import", "-", "--input-format", "csv", "--column", "date=1", stdin=text)["duplicates"] == 5
    write("r.csv", text.replace("0-1", "1-0"))
    assert "--amend" in run(*arguments, status=1).stderr
    assert "1 corrected" in run(*arguments, "--amend").stdout
    position = run_json("imports")["rows"][1]["position"]
    assert f"rating-ledger void --batch {position}" in run("imports").stdout
    run("import", "r.csv", "--column", "date", status=2)
