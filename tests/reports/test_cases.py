from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from ledger.cli.main import app
from ledger.queries.fair_play.signals import search
from tests.support import pool, teams, win

NOW = None  # a game with no time is played as it is recorded


def feed(ledger, player="booster", feeder="feeder", **fields):
    games = [win(player, feeder, **fields) for _ in range(12)]
    ledger.append(games)
    return [game["id"] for game in games]


def suspected(ledger):
    return [(row.player, row.pool, row.new) for row in ledger.cases().rows]


@pytest.fixture
def fed(ledger):
    ledger.append([pool(), pool(name="quiet")])
    return feed(ledger)


def test_a_case_has_the_very_games_with_a_sentence(ledger, fed):
    ledger.append([win("booster", "other"), {"type": "name", "player": "feeder", "name": "Fay"}])
    (row,) = ledger.case("booster").rows
    assert [game.event for game in row.played] == row.events == fed
    assert row.evidence.startswith("Scored 12 of 12 against Fay, 1 March 2024, where the other games suggest")
    first = row.played[0]
    assert (first.opponents, first.partners, first.score, first.change, first.rating) == (["feeder"], [], 1, 16, 1516)
    assert not ledger.case("other").rows
    assert not ledger.case("booster", pool="quiet").rows


def test_a_team_game_of_the_evidence_has_partners(ledger):
    ledger.append([pool(), *(teams("bt", f"f{filler}") for filler in "ghijklmnopqr")])
    game = ledger.case("b").rows[0].played[0]
    assert (game.partners, game.opponents) == (["t"], ["f", "g"])


def test_all_pools_are_counted_and_new_evidence_comes_first(ledger, fed):
    ledger.append(pool(name="q"))
    feed(ledger, "other", pool="q")
    ledger.ban("booster", reason="abuse")
    assert suspected(ledger) == [("other", "q", True), ("booster", "p", False)]
    assert [(row.pool, row.suspects, row.new) for row in ledger.cases().pools] == [
        ("p", 1, 0),
        ("q", 1, 1),
        ("quiet", 0, 0),
    ]


def test_a_cleared_player_comes_back_only_on_games_that_are_played_later(ledger, fed):
    ledger.clear("booster", note="Her coach", by="root")
    feed(ledger, feeder="late", at="2024-03-02")
    assert not suspected(ledger)
    assert [(row.player, row.by, row.note, row.is_back) for row in ledger.cases().cleared] == [
        ("booster", "root", "Her coach", False)
    ]
    later = feed(ledger, feeder="fresh", at=NOW)
    assert suspected(ledger) == [("booster", "p", True)]
    assert [row.events for row in ledger.case("booster").rows] == [later]
    assert ledger.case("booster").clearing.is_back


def test_a_game_with_only_the_date_of_the_clearing_goes_by_when_it_was_recorded(ledger):
    ledger.append(pool())
    today = datetime.now(UTC).date().isoformat()
    feed(ledger, at=today)
    ledger.clear("booster")
    assert not suspected(ledger)
    feed(ledger, feeder="fresh", at=today)
    assert [row.opponent for row in ledger.case("booster").rows] == ["fresh"]


def test_an_undone_clearing_is_as_if_it_never_came(ledger, fed):
    before = ledger.cases().rows
    cleared = ledger.clear("booster").position
    ledger.undo(cleared)
    assert (ledger.cases().rows, ledger.cases().cleared) == (before, [])
    assert not ledger.cases(position=cleared).rows


def test_a_clearing_follows_its_games_through_a_merge_and_covers_no_others(ledger, fed):
    ledger.append(win("other", "main"))
    cleared = ledger.clear("booster").position
    ledger.merge("booster", into="main")
    assert not suspected(ledger)
    assert [row.player for row in ledger.cases().cleared] == ["main"]
    ledger.unmerge("booster")
    ledger.undo(cleared)
    ledger.clear("main")
    ledger.merge("booster", into="main")
    assert suspected(ledger) == [("main", "p", True)]


def test_each_pool_is_searched_once_for_a_position(ledger, fed, monkeypatch):
    searched, findings_in = [], search.findings_in
    monkeypatch.setattr(search, "findings_in", lambda *given: searched.append(1) or findings_in(*given))
    for _ in range(2):
        ledger.cases()
        ledger.case("booster")
        ledger.suspects("p")
    assert len(searched) == 2
    ledger.erase("feeder")
    assert "[erased 2]" in ledger.case("booster").rows[0].evidence


@pytest.mark.parametrize("format", ["table", "csv"])
@pytest.mark.parametrize("command", ["cases", "case booster", "suspects --pool p"])
def test_the_commands_show_the_suspect(fed, command, format):
    done = CliRunner().invoke(app, f"{command} --format {format}", catch_exceptions=False)
    assert done.exit_code == 0
    assert "booster" in done.output
