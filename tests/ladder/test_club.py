"""The club's name, line of text and colour, and the first season's name."""

import re
from itertools import product

import pytest

from ledger import Ledger, Refused
from ledger.pages.colours import contrast, style_for
from ledger.queries.boards.club import ClubDetails
from tests.support import pool, run, run_json, win


def test_what_is_left_out_stays_and_an_empty_text_removes(ledger):
    assert ledger.club() == ClubDetails()
    ledger.set_club("Riverside", tagline="Tuesdays", colour="#0B7A4B")
    ledger.append({"type": "club", "tagline": ""})
    ledger.close()
    for use_cache in (True, False):
        with Ledger(ledger.database.path, use_cache=use_cache) as again:
            assert again.club() == ClubDetails("Riverside", None, "#0B7A4B")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "give `name`, `tagline` or `colour`"),
        ({"colour": "green"}, "colour: 'green' is not # and six"),
        ({"colour": "#000000;}*{display:none"}, "colour: .* is not # and six"),
        ({"colour": "#000000\n"}, "colour: holds the control character"),
        ({"tagline": "two\nlines"}, "tagline: holds the control character"),
        ({"name": "x" * 61}, "name: must be text of at most 60"),
    ],
)
def test_what_a_page_could_not_show_is_refused(ledger, fields, cause):
    with pytest.raises(Refused, match=cause):
        ledger.append({"type": "club", **fields})


def test_any_colour_is_readable_in_both_themes():
    assert contrast("#ffffff", "#000000") == pytest.approx(21)
    assert contrast("#767676", "#ffffff") == pytest.approx(4.54, abs=0.005)  # the lightest grey that passes on white
    for channels in product(["00", "55", "99", "ff"], repeat=3):
        club, ink, light, light_wash, dark, dark_wash = re.findall("#[0-9a-f]{6}", style_for("#" + "".join(channels)))
        pairs = [(ink, club), *product([light], [light_wash, "#ffffff", "#f5f6f8"])]
        pairs += product([dark], [dark_wash, "#171b23", "#0e1117"])
        assert min(contrast(*pair) for pair in pairs) >= 4.5, channels


def test_the_first_season_has_its_name_through_a_rerating_until_that_is_undone(ledger):
    ledger.append([pool(), win("a", "b")])
    named = ledger.name_first_season("Winter").position
    assert ledger.leaderboard().season == "Winter"
    ledger.start_season("Spring", at="2024-04-01", keep=0)
    ledger.rerate(params={"k": 20})
    assert [row.season for row in ledger.seasons().rows] == ["Winter", "Spring"]
    assert [ledger.leaderboard(season=name).rows[0].rating for name in ("Winter", "first")] == [1510, 1510]
    ledger.undo(named)
    assert ledger.seasons().rows[0].season == "first"


def test_no_two_seasons_have_one_name(ledger):
    ledger.append([pool(), win("a", "b")])
    ledger.name_first_season("Winter")
    with pytest.raises(Refused, match="'Winter' is the name of the time before any season"):
        ledger.start_season("Winter")
    renamed = ledger.name_first_season("Autumn").position
    ledger.start_season("Winter")
    with pytest.raises(Refused, match="'Winter' is the name of a later season"):
        ledger.name_first_season("Winter")
    with pytest.raises(Refused, match="a name that another season has"):
        ledger.undo(renamed)


def test_the_commands(ledger):
    db = "--db", ledger.database.path
    ledger.append(pool())
    assert "Name: Riverside" in run("club", "set", "--name", "Riverside", "--colour", "#0b7a4b", *db).stdout
    assert run_json("club", "show", *db) == {"name": "Riverside", "tagline": None, "colour": "#0b7a4b"}
    run("season", "name-first", "2025/26", *db)
    assert ledger.leaderboard().season == "2025/26"
