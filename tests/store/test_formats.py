"""Stored ledgers of formats 2 and 3, which every later release must open. See tests/fixtures/README.md."""

import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from pytest import approx

from ledger import EventLog, Ledger
from projections.events import TOPICS
from tests import reference
from tests.support import win

FIXTURES = Path(__file__).parents[1] / "fixtures"
NEW_IN_3 = {"adjustment", "clear", "club", "first_season"}


@pytest.fixture(params=[2, 3])
def then(request):
    name = FIXTURES / f"format-{request.param}"
    return SimpleNamespace(
        **json.loads(name.with_suffix(".json").read_text()),
        export=name.with_suffix(".jsonl").read_bytes(),
        dump=name.with_suffix(".sql").read_text(),
        topics=set(TOPICS) - (NEW_IN_3 if request.param == 2 else set()),
    )


@pytest.fixture
def stored(then):
    with closing(sqlite3.connect("stored.db")) as db:
        db.executescript(then.dump)
    return "stored.db"


def check_answers(ledger, then):
    assert {info.pool for info in ledger.pools()} == set(then.boards)
    for pool, rows in then.boards.items():
        board = ledger.leaderboard(pool, all=True).rows
        for row, (player, category, rating, deviation, *rest) in zip(board, rows, strict=True):
            assert [row.player, row.category, row.games, row.rank, row.level] == [player, category, *rest]
            assert (row.rating, row.deviation or 0) == approx((rating, deviation or 0), rel=1e-12)
    audit = ledger.audit()
    assert (audit.problems, audit.head) == ([], then.head)
    assert b"".join(ledger.export()) == then.export


def test_it_opens_whole_and_takes_more(stored, then):
    with Ledger(stored) as ledger:
        check_answers(ledger, then)
        assert ledger.api_keys.authenticate(then.key).name == "site"
        ledger.append(win("ana", "new", "2024-04-01", pool="elo"))
        assert ledger.audit(then.head).problems == []


def test_its_export_restores(db, then):
    with Ledger(db) as ledger:
        ledger.restore(io.BytesIO(then.export))
        check_answers(ledger, then)


def test_it_has_every_type_of_event_and_the_ratings_of_the_reference(stored, then):
    with EventLog(env={"RATING_LEDGER_DB": stored}) as log:
        events = [log.mapper.to_domain_event(each) for each in log.recorder.select_notifications(1, 1000)]
    assert {event.topic for event in events} == then.topics
    for pool, expected in reference.ledger_from(events).pools.items():
        ratings = sorted(row.rating for row in expected.board().values())
        assert sorted(row[2] for row in then.boards[pool]) == approx(ratings, abs=1e-6), pool
