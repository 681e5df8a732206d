import json
from datetime import UTC, date, datetime

import pytest

from ledger import Refused
from ledger.exports import tables
from scripts.simulate import simulate
from tests.support import draw, match, opening, pool, win

BOARD = ("rank", "player", "category", "rating", "deviation", "games", "provisional", "level")


def board(ledger, **when):
    return [tuple(getattr(row, name) for name in BOARD) for row in ledger.leaderboard(all=True, **when).rows]


@pytest.mark.parametrize("system", ["csr", "decay-elo", "linear"])
def test_each_period_s_standings_are_the_leaderboard_of_that_day(ledger, system, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK", 50)
    ledger.append([pool(system), *simulate(900, 20, days=100).events("p")])
    boards = ledger.table("standings", every="month", at="2024-06-10").partition_by("as_of", as_dict=True)
    ends = ["2024-01-31", "2024-02-29", "2024-03-31", "2024-04-30", "2024-05-31", "2024-06-10"]
    assert [str(day) for (day,) in boards] == ends
    for (day,), rows in boards.items():
        assert rows.select(BOARD).rows() == board(ledger, at=day)


def test_decay_goes_on_between_boards_and_the_last_game_keeps_its_date(ledger):
    ledger.append([pool("decay-elo"), opening("ana", 500, at="2024-01-01")])
    rows = ledger.table("standings", every="day", at="2024-01-31")
    assert rows["rating"].to_list() == list(range(500, 438, -2))
    assert set(rows["last_played"]) == {date(2024, 1, 1)}


@pytest.mark.parametrize(
    ("every", "since", "days"),
    [
        ("week", None, ["2023-12-31", "2024-01-07", "2024-01-09"]),  # Sundays
        ("year", None, ["2023-12-31", "2024-01-09"]),
        ("day", "2024-01-08", ["2024-01-08", "2024-01-09"]),
    ],
)
def test_periods_end_on_the_ledger_s_calendar(ledger, every, since, days):
    ledger.init("Pacific/Auckland")
    ledger.append([pool(), win("a", "b", "2023-12-29"), win("a", "b", "2024-01-01T00:30"), win("a", "b", "2024-01-09")])
    rows = ledger.table("standings", every=every, since=since).filter(player="a")
    assert list(map(str, rows["as_of"])) == days
    assert rows["games"][0] == (2 if since else 1)


def test_too_many_boards_are_refused(ledger):
    ledger.append([pool(), win("a", "b")])
    with pytest.raises(Refused, match="the most is 100,000"):
        ledger.table("standings", every="day", at="8000-01-01")


def test_guests_and_closed_accounts_have_postings_but_no_standing(ledger):
    visit = win("ana", "guest")
    visit["players"][1]["guest"] = True
    ledger.append([pool("linear"), visit, win("rude", "ana")])
    ledger.ban("rude", reason="abuse")
    assert ledger.table("standings")["player"].to_list() == ["ana"]
    postings = ledger.table("postings")
    assert postings["player"].to_list() == ["ana", "guest", "rude", "ana"]
    assert postings["expected"].null_count() == 4


def test_postings_have_each_result_s_arithmetic_up_to_the_date(ledger):
    ledger.append([pool(), opening("ana", 1900, id="o"), draw("ana", "bo", id="g"), win("bo", "ana", "2024-04-01")])
    rows = ledger.table("postings", at="2024-03-31")
    assert rows.select("event", "kind", "player", "score", "before", "deviation", "games").rows() == [
        ("o", "opening", "ana", None, 1500, None, 0),
        ("g", "game", "ana", 0.5, 1900, None, 1),
        ("g", "game", "bo", 0.5, 1500, None, 1),
    ]
    assert rows["expected"][1] == pytest.approx(10 / 11)
    assert rows["after"][1] == pytest.approx(1900 - 32 * (10 / 11 - 0.5))
    assert rows["at"][0] == datetime(2024, 3, 1, tzinfo=UTC)


def test_games_are_as_recorded_with_what_became_of_them(ledger, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK", 4)
    ledger.append(
        [
            pool(),
            opening("a", 1500, at="2024-01-01"),
            opening("b", 1500, at="2024-01-01"),
            match({"a": 3, "b": 1}, id="plain", clock={"base": 300, "increment": 2}),
            match({"a": 9, "b": 7, 'c"': 5, "d": 1}, id="four"),
            win("a", "b", id="casual", rated=False),
            win("a", "b", id="struck"),
            win("a", "b", id="wrong"),
            win("cheat", "b", id="cheated"),
        ]
    )
    ledger.append(win("b", "a", id="right", replaces="wrong"))
    ledger.void("struck")
    ledger.ban("cheat", reason="cheating", note="engine")
    rows = ledger.table("games")
    assert dict(rows.select("event", "status").rows()) == {
        **dict.fromkeys(("plain", "four", "right"), "rated"),
        **dict.fromkeys(("casual", "cheated"), "unrated"),
        "struck": "void",
        "wrong": "replaced",
    }
    columns = ("players", "player1", "player2", "score1", "score2", "others", "base", "increment")
    assert rows.select(columns).row(0) == (2, "a", "b", 3, 1, None, 300, 2)
    assert json.loads(rows["others"][1]) == [
        {"player": 'c"', "score": 5, "side": 3},
        {"player": "d", "score": 1, "side": 4},
    ]
    assert rows["increment"][1] is None
    assert ledger.table("verdicts").select("type", "target", "player", "note", "in_force").rows() == [
        ("replace", "wrong", None, None, True),
        ("void", "struck", None, None, True),
        ("ban", None, "cheat", "engine", True),
    ]


@pytest.mark.parametrize("name", tables.SCHEMAS)
def test_an_empty_table_has_its_columns(ledger, name):
    ledger.append([pool("linear"), pool("tsr", "turbo")])
    assert ledger.table(name).is_empty()
    assert ledger.table(name).schema == tables.SCHEMAS[name]
