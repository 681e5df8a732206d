"""Scores beside a named winner, sets and margins, contexts, and columns that the user names."""

import pytest

from ledger import Conflict, Refused
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Question
from ledger.importers.tables.outcomes import LOW_WINS, WITHOUT_SCORE
from tests.importers.club import JANUARY, changed, counts, table
from tests.support import ratings

WINNERS = "Date,Winner,Loser,Score,Surface"


def results(events):
    return [([seat["score"] for seat in game["players"]], game.get("margin")) for game in events]


def standing(ledger):
    games = ledger.log(types=["game"]).rows
    replaced = {game.get("replaces") for game in games}
    return [game for game in games if game["id"] not in replaced]


@pytest.mark.parametrize(
    ("cell", "scores", "margin", "is_counted"),
    [
        ("3-1", [3, 1], None, False),
        ("2-2", [2, 2], None, False),
        ("", [1, 0], None, False),
        ("6-4 3-6 6-2", [2, 1], 3, False),
        ("0-6 7-6(3) 7-6(10)", [2, 1], -4, False),
        ("6-4 4-6 [10-2]", [2, 1], 1, False),
        ('"11-9, 11-7"', [2, 0], 6, False),
        ("4-6 1-2 RET", [1, 0], None, True),
        ("2-3 (ret.)", [1, 0], None, True),
        ("RET", [1, 0], None, True),
        ("4-6 4-6", [1, 0], None, True),
        ("6-4 4-6", [1, 0], None, True),
    ],
)
def test_the_score_beside_a_named_winner(read, cell, scores, margin, is_counted):
    found = read(table("Winner,Loser,Score", f"Ana,Bo,{cell}", "Cy,Di,5-0"))
    assert results(found.events) == [(scores, margin), ([5, 0], None)]
    assert found.notes == ({WITHOUT_SCORE: 1} if is_counted else {})


def test_a_plain_score_against_the_winner_is_a_bad_row_unless_low_scores_win(ledger, load, read):
    rows = ["2024-01-05,Ana,Bo,3-1,Clay", "2024-01-06,Bo,Cy,2-3,Clay"]
    for pool_is_new in (True, False):
        with pytest.raises(Refused, match="line 3: Score: '2-3' says that the winner lost"):
            load(rows, header=WINNERS)
        summary = load(rows, header=WINNERS, skip_invalid=True)
        assert (summary.appended, summary.skipped) == (pool_is_new, {"invalid": 1})
    golf = read(table("Winner,Loser,Score", "Ana,Bo,70-72", "Cy,Di,68-75"))
    assert (golf.orders, golf.notes) == (["Ana > Bo", "Cy > Di"], {LOW_WINS: 2})


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Home,Away,Score", "Ana,Bo,4-6 3-6", ([0, 2], -5)),
        ("Home,Away,Winner,Score", "Ana,Bo,Bo,6-4 6-3", ([0, 2], -5)),
        ("Player,Opponent,Venue,Result", "Ana,Bo,Away,6-4 6-3", ([0, 2], -5)),
        ("Winner,Loser,Score", "Ana & Bo,Cy & Di,6-4 6-3", ([2, 2, 0, 0], 5)),
        ("Winner,Loser,Margin", "Ana,Bo,7", ([1, 0], None)),
    ],
)
def test_a_margin_is_the_lead_of_the_side_that_is_seated_first(read, header, row, expected):
    assert results(read(table(header, row)).events) == [expected]


def test_sets_that_contradict_a_winner_column_keep_the_winner(read):
    found = read(table("Home,Away,Winner,Score", "Ana,Bo,Ana,6-4 6-3", "Cy,Di,Cy,4-6 4-6", "Bo,Cy,Cy,1-6 1-6"))
    assert results(found.events) == [([2, 0], 5), ([1, 0], None), ([0, 2], -10)]
    assert found.notes == {WITHOUT_SCORE: 1}


def test_a_named_margin_is_never_mixed_with_those_of_sets(read):
    text = table("Winner,Loser,Score,Serve", "Ana,Bo,6-4 6-3,-1.5", "Cy,Di,6-0 6-0,")
    assert results(read(text, columns={"margin": "Serve"}).events) == [([2, 0], -1.5), ([2, 0], None)]
    assert results(read(text, columns={"margin": ""}).events) == [([2, 0], None)] * 2


@pytest.mark.parametrize("header", ["Surface", "MAP", "Game mode"])
def test_a_context_has_one_spelling(ledger, load, header):
    cells = ["Clay", "clay", "Clay", "-"]
    load(
        [f"{row},{cell}" for row, cell in zip(JANUARY, cells, strict=True)],
        header=f"date,a,b,result,{header}",
        columns={"player1": "a", "player2": "b"},
    )
    load(["2024-02-01,Ed,Bo,1-0,CLAY"], "next.csv", header=WINNERS)
    assert [game.get("context") for game in standing(ledger)] == ["Clay", "Clay", "Clay", None, "Clay"]


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ("category", "give --column context=Surface"),
        ("clock", "'Clay' is not a time control"),
        ("margin", "'Clay' is not a number"),
        ("increment", "cannot be used as increment"),
        ("round", "cannot be used as round"),
    ],
)
def test_a_named_column_is_never_dropped(load, field, cause):
    with pytest.raises(Refused, match=cause):
        load(["2024-01-05,Ana,Bo,3-1,Clay"], header=WINNERS, columns={field: "Surface"})


def test_a_column_cannot_be_named_in_a_file_that_has_none(ledger, write):
    file = write("g.pgn", '[Date "2024.01.05"]\n[White "Ana"]\n[Black "Bo"]\n[Result "1-0"]\n\n1. e4 1-0\n')
    with pytest.raises(Refused, match="no file here is one"):
        ledger.import_files([file], ImportOptions(pool="p", columns={"context": "Event"}))


TENNIS = [
    "2024-01-05,Ana,Bo,6-4 3-6 6-2,Clay",
    "2024-01-05,Ana,Bo,3-0,Hard",
    "2024-01-06,Bo,Cy,2-3,#REF!",
    "2024-01-07,Cy,Ana,6-1 RET,",
]
AS_BEFORE = {"columns": {"score": "", "context": ""}}  # which stores what release 0.2.0 did, under the same ids


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("erased", [False, True])
def test_a_file_that_was_read_without_its_scores_is_all_duplicates_until_it_is_amended(ledger, load, ids, erased):
    rows = [f"g{number},{row}" for number, row in enumerate(TENNIS)] if ids else TENNIS
    header = f"id,{WINNERS}" if ids else WINNERS
    load(rows, header=header, **AS_BEFORE)
    if erased:
        ledger.erase("Ana")
    before = ratings(ledger)
    summary = load([*rows, ""], "renamed.csv", header=header, forget_reading=True)
    assert (counts(summary), summary.unfilled) == ((0, 4), {"score": 2, "context": 2, "margin": 1})
    assert load(rows, header=header, amend=True, forget_reading=True).replaced == 2
    assert results(standing(ledger)) == [([1, 0], None), ([1, 0], None), ([2, 1], 3), ([3, 0], None)]
    assert [game.get("context") for game in standing(ledger)] == [None, None, "Clay", "Hard"]
    assert (counts(load(rows, header=header, amend=True)), ratings(ledger)) == ((0, 4), before)
    with pytest.raises(Conflict, match="changed in score:"):
        load(changed(rows, 1, "3-0", "3-2"), header=header)
    with pytest.raises(Conflict, match="changed in context:"):
        load(changed(rows, 1, "Hard", "Grass"), header=header)


def test_a_correction_keeps_what_its_file_has_no_column_for(ledger, load):
    header, rows = "date,home,away,result,court,lead", ["2024-01-05,Ana,Bo,1-0,Clay,4", "2024-01-06,Bo,Cy,1-0,Hard,2"]
    load(rows, header=header, columns={"context": "court", "margin": "lead"})
    corrected = changed(changed(rows, 0, ",1-0", ",0-1"), 1, "01-06", "01-07")
    load(corrected, header=header, amend=True, source="r.csv", forget_reading=True)
    assert [(game["context"], game.get("margin")) for game in standing(ledger)] == [("Clay", None), ("Hard", 2)]


def test_another_score_of_the_same_pair_and_day_may_be_another_game(load):
    load(["2024-01-05,Ana,Bo,3-1,Clay"], "lunch.csv", header=WINNERS)
    with pytest.raises(Question, match="its games differ"):
        load(["2024-01-05,Ana,Bo,3-0,Clay"], "evening.csv", header=WINNERS, amend=True)


def test_the_dates_of_a_file_that_was_read_without_its_scores_can_be_corrected(load):
    load(TENNIS[:2], header=WINNERS, **AS_BEFORE)
    with pytest.raises(Question, match="on other dates"):
        load([row.replace("2024", "2025") for row in TENNIS[:2]], header=WINNERS)


def test_an_edit_by_hand_keeps_the_context_but_not_the_margin_of_another_result(ledger, load):
    load(TENNIS[:1], header=WINNERS)
    ledger.edit_game(standing(ledger)[0]["id"], [{"id": "Bo", "score": 2}, {"id": "Ana", "score": 1}])
    assert [(game["context"], game.get("margin")) for game in standing(ledger)] == [("Clay", None)]


def test_histories_and_the_games_table_show_contexts_and_margins(ledger, load):
    load(["2024-01-05,Ana & Bo,Cy & Di,6-4 3-6 6-2,Clay", "2024-01-06,Cy & Di,Ana & Bo,3-0,"], header=WINNERS)
    for player, lead in {"Ana": 3, "Bo": 3, "Cy": -3, "Di": -3}.items():
        assert [(row.context, row.margin) for row in ledger.history(player).rows] == [("Clay", lead), (None, None)]
    assert ledger.table("games").select("context", "margin").rows() == [("Clay", 3), (None, None)]


def test_a_new_bayes_pool_lists_the_32_most_frequent_contexts(ledger, load):
    ledger.snapshots.follower.cache = None  # saving it would compile a loop for 32 contexts, which takes long
    maps = ["rare", *(f"map {number:02}" for number in range(32) for _ in range(2)), "map 31"]
    rows = [f"2024-01-05,Ana,Bo,,{name}" for name in maps]
    summary = load(rows, header=WINNERS, system="bayes")
    listed = ["map 31", *(f"map {number:02}" for number in range(31))]
    assert (summary.contexts, summary.unlisted_context) == (listed, 1)
    assert list(ledger.log(types=["pool"]).rows[0]["contexts"]) == listed
    assert load(["2024-02-01,Cy,Di,,MAP 07"], "next.csv", header=WINNERS).unlisted_context == 0
    assert load(rows, header=WINNERS, pool="other", system="elo").contexts == []
