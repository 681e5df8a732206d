"""The command, the rebuilt table and the plots."""

import sqlite3
from contextlib import closing
from datetime import date

import pytest

from ledger import NotFound, Refused
from tests.reports.test_plots import texts
from tests.support import draw, pool, run, run_json, win

NAME = "<b>$\\frac$"


@pytest.fixture
def ladder(ledger):
    """Ana beats Bo, and a year later loses to him."""
    games = [*(win("ana", "bo", "2023-01-01") for _ in range(3)), *(win("bo", "ana", "2024-01-01") for _ in range(2))]
    ledger.append([pool(), *games, draw("bo", "cy", "2024-01-02"), draw("rude", "cy", "2024-01-02")])
    ledger.set_name("ana", NAME)
    ledger.ban("rude", reason="abuse")
    return ledger


def test_the_command(ladder):
    found = run_json("hindsight", "--constant", "--anchor", "bo=2000")
    assert list(found["rows"][0]) == ["rank", "player", "rating", "low", "high", "games", "date", "group", "ahead"]
    assert [(row["games"], row["date"]) for row in found["rows"] if row["rating"] == 2000] == [(6, "2024-01-02")]
    assert found["advantage"] > 0
    table = run("hindsight", "--player", "ana").stdout.splitlines()
    assert table[0] == f"p with hindsight, as of 2024-01-02: {NAME} (ana)"
    assert table[1].split() == ["Date", "Rating", "Low", "High"]
    assert [line.split()[0] for line in table[3:5]] == ["2023-01-01", "2024-01-01"]
    assert table[5].startswith("The side that is listed first has an advantage of")


@pytest.mark.parametrize("neutral", [False, True])
def test_winners_who_are_always_listed_first_get_a_note(ledger, neutral):
    ledger.append([pool(), *(win(*("ab" if number % 3 else "ba"), neutral=neutral) for number in range(30))])
    assert ("record such games as neutral" in str(ledger.hindsight().about["notes"])) is not neutral


def test_rebuild_writes_every_curve_when_it_is_asked_to(ladder):
    assert "hindsight" not in [each.table for each in ladder.rebuild("r.db").tables]
    ladder.rebuild("r.db", tables="hindsight")
    with closing(sqlite3.connect("r.db")) as db:
        query = "SELECT player, name, date, is_peak, is_latest FROM hindsight WHERE player IN ('ana', 'rude')"
        assert db.execute(query).fetchall() == [("ana", NAME, "2023-01-01", 1, 0), ("ana", NAME, "2024-01-01", 0, 1)]
        latest = db.execute("SELECT player, rating, low FROM hindsight WHERE is_latest ORDER BY rating DESC").fetchall()
    assert latest == ladder.hindsight().select("player", "rating", "low").rows()
    ladder.append(win("bo", "cy"))
    with pytest.raises(Refused, match="another date or position; add hindsight to --tables"):
        ladder.rebuild("r.db")


def test_curves_are_drawn_with_names_as_text(ladder):
    rows = ladder.plot_hindsight("c.svg", ["ana", "cy"])
    assert rows.select("player", "date").rows()[1:] == [("ana", date(2024, 1, 1)), ("cy", date(2024, 1, 2))]
    assert {NAME, "cy"} <= set(texts("c.svg"))


def test_constant_strengths_are_drawn_as_intervals_with_the_chances_between_them(ladder):
    rows = ladder.plot_hindsight("i.svg", constant=True)
    assert {NAME, "bo", "cy", *(f"{chance:.1%}" for chance in rows["ahead"][:2])} <= set(texts("i.svg"))
    assert sorted(ladder.plot_hindsight("i.svg", ["cy", "ana"], constant=True)["player"]) == ["ana", "cy"]
    with pytest.raises(NotFound, match="nobody has a rating to draw"):
        ladder.plot_hindsight("i.svg", at="2020-01-01")
