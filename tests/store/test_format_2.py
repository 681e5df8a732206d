"""A stored ledger of format 2, which every later release must open. See tests/fixtures/README.md."""

import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pytest import approx

from ledger import EventLog, Ledger
from projections.events import TOPICS
from tests import reference
from tests.support import win

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPORT = (FIXTURES / "format-2.jsonl").read_bytes()
THEN = json.loads((FIXTURES / "format-2.json").read_text())


@pytest.fixture
def stored():
    with closing(sqlite3.connect("stored.db")) as db:
        db.executescript((FIXTURES / "format-2.sql").read_text())
    return "stored.db"


def check_answers(ledger):
    assert {info.pool for info in ledger.pools()} == set(THEN["boards"])
    for pool, rows in THEN["boards"].items():
        board = ledger.leaderboard(pool, all=True).rows
        for row, (player, category, rating, deviation, *rest) in zip(board, rows, strict=True):
            assert [row.player, row.category, row.games, row.rank, row.level] == [player, category, *rest]
            assert (row.rating, row.deviation or 0) == approx((rating, deviation or 0), rel=1e-12)
    audit = ledger.audit()
    assert (audit.problems, audit.head) == ([], THEN["head"])
    assert b"".join(ledger.export()) == EXPORT


def test_it_opens_whole_and_takes_more(stored):
    with Ledger(stored) as ledger:
        check_answers(ledger)
        assert ledger.api_keys.authenticate(THEN["key"]).name == "site"
        ledger.append(win("ana", "new", "2024-04-01", pool="elo"))
        assert ledger.audit(THEN["head"]).problems == []


def test_its_export_restores(db):
    with Ledger(db) as ledger:
        ledger.restore(io.BytesIO(EXPORT))
        check_answers(ledger)


def test_it_has_every_type_of_event_and_the_ratings_of_the_reference(stored):
    with EventLog(env={"RATING_LEDGER_DB": stored}) as log:
        events = [log.mapper.to_domain_event(each) for each in log.recorder.select_notifications(1, 1000)]
    assert {event.topic for event in events} == set(TOPICS) - {"adjustment", "clear", "club", "first_season"}
    for pool, expected in reference.ledger_from(events).pools.items():
        ratings = sorted(row.rating for row in expected.board().values())
        assert sorted(row[2] for row in THEN["boards"][pool]) == approx(ratings, abs=1e-6), pool
