"""A season that is dated ahead of its day."""

from datetime import UTC, date, datetime

import pytest

from ledger import Ledger, NotFound, Refused
from ledger.store import batch_writer
from projections.days import moment_of
from tests.support import pool, ratings, run, win


@pytest.fixture
def set_clock(monkeypatch):
    def to(*when):
        monkeypatch.setattr(batch_writer, "now", lambda: moment_of(datetime(*when, tzinfo=UTC)))

    to(2024, 3, 1, 12)
    return to


@pytest.fixture
def club(ledger, set_clock):
    ledger.init("Europe/Warsaw")
    ledger.append([pool(), win("a", "b")])
    answer = ledger.start_season("spring", at="2024-04-01", keep=0.5)
    assert (answer.moved, [each.kind for each in answer.consequences]) == (0, ["scheduled"])
    return ledger


def test_nothing_changes_until_its_day(club):
    club.ban("b", reason="abuse")  # which works out the ledger's day anew
    for reader in (club, Ledger(use_cache=False)):
        board = reader.leaderboard()
        assert (board.as_of.date(), board.season, board.rows[0].rating) == (date(2024, 3, 1), "first", 1516)
    rows = club.seasons().rows
    assert [(row.season, row.ended, row.to_come) for row in rows] == [("first", None, False), ("spring", None, True)]
    assert "to come" in run("season", "list").stdout
    assert club.table("seasons")["season"].to_list() == ["first"]
    with pytest.raises(NotFound, match="still to come: it begins on 2024-04-01"):
        club.leaderboard(season="spring")


@pytest.mark.parametrize("by", ["tick", "game"])
def test_it_begins_when_the_ledger_reaches_its_day(club, set_clock, by):
    set_clock(2024, 3, 20)
    club.append(win("c", "d", "2024-03-20"))
    set_clock(2024, 4, 1, 12)
    before = club.position
    club.tick() if by == "tick" else club.append(win("e", "f", "2024-04-01"))
    assert ratings(club).items() >= {"a": 1508, "c": 1508}.items()
    feed = club.changes(before)
    assert ([news.season for news in feed.seasons], feed.rows[0].rating) == (["spring"], 1508)
    assert not any(row.to_come for row in club.seasons().rows)
    assert ratings(club, season="first", as_seen=True) == {"a": 1516, "b": 1484, "c": 1516, "d": 1484}


def test_a_retry_after_its_day_is_a_duplicate(club, set_clock):
    season = {"type": "season", "id": "s2", "pool": "p", "name": "summer", "at": "2024-07-01"}
    club.append(season)
    set_clock(2024, 8, 1)
    assert club.append(season).duplicates == 1


def test_it_is_at_the_start_of_a_day_within_a_year(club):
    club.start_season("far", at="2025-03-01")
    for at, cause in [("2025-03-03", "more than a year ahead"), ("2024-05-01T00:00Z", "start of a day in Europe")]:
        with pytest.raises(Refused, match=cause):
            club.start_season("other", at=at)
