"""Slow work is done once for a position, and the public cannot have it done again and again."""

import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from types import SimpleNamespace

import pytest

from ledger import kept
from ledger.audience import frozen_for_the_public, seen_by
from ledger.queries.hindsight import answers
from projections.errors import Forbidden, Unavailable
from tests.support import pool, win


@pytest.fixture
def fits(ledger, monkeypatch):
    """Counts the fits, of which each takes ten seconds on a clock that only they and the test move."""
    seen = SimpleNamespace(count=0, seconds=time.monotonic(), during=lambda: None)
    real = answers.fits_of

    def slowly(*arguments):
        seen.count += 1
        seen.seconds += 10
        seen.during()
        return real(*arguments)

    monkeypatch.setattr(answers, "fits_of", slowly)
    monkeypatch.setattr(kept, "time", SimpleNamespace(monotonic=lambda: seen.seconds, thread_time=lambda: seen.seconds))
    ledger.append([pool(), win("ana", "bo"), win("bo", "cy")])
    return seen


def test_one_fit_serves_every_audience_and_every_way_of_asking(ledger, fits):
    for audience in ("public", "reader", "admin"):
        for options in ({}, {"peaks": True}, {"player": "bo"}, {"anchor": {"bo": 7}}, {"drift": 4}):
            seen_by(ledger, audience).hindsight(**options)
    assert fits.count == 1


def test_the_public_cannot_vary_parameters_dates_or_positions_without_end(ledger, fits):
    public = seen_by(ledger, "public")
    public.hindsight(drift=5)
    for options in ({"drift": 6}, {"spread": 99}, {"constant": True}, {"at": "2024-03-01"}, {"position": 3}):
        with pytest.raises(Unavailable, match=r"try again in \d\d s"):
            public.hindsight(**options)
    public.hindsight(drift=5)
    assert fits.count == 1
    assert len(public.hindsight()) == len(seen_by(ledger, "reader").hindsight(drift=6)) == 3
    fits.seconds += 100
    assert len(public.hindsight(drift=7)) == 3


def test_other_results_never_push_out_the_usual_one(ledger, fits):
    for drift in (4, *range(10, 20), 4):
        ledger.hindsight(drift=drift)
    assert fits.count == 11


def test_on_a_busy_ledger_the_public_gets_an_earlier_fit_but_no_closed_account(ledger, fits):
    public = seen_by(ledger, "public")
    position = public.hindsight().about["position"]
    ledger.append(win("di", "ana"))
    ledger.ban("cy", reason="cheating")
    board = public.hindsight()
    assert (fits.count, board.about["position"], board["player"].to_list()) == (1, position, ["ana", "bo"])
    assert "not in this yet" in board.about["notes"][-1]
    fits.seconds += 100
    assert public.hindsight()["player"].to_list() == ["di", "ana", "bo"]


def test_a_key_and_a_published_site_always_get_the_present(ledger, fits):
    seen_by(ledger, "public").hindsight()
    position = ledger.append(win("di", "ana")).position
    assert seen_by(ledger, "reader").hindsight().about["position"] == position
    position = ledger.append(win("ed", "ana")).position
    assert frozen_for_the_public(ledger)[0].hindsight(may_lag=True).about["position"] == position


def test_callers_at_the_same_time_share_a_fit(ledger, fits):
    began, may_end = Event(), Event()
    fits.during = lambda: (began.set(), may_end.wait(30))
    with ThreadPoolExecutor(4) as threads:
        calls = [threads.submit(ledger.hindsight) for _ in range(4)]
        began.wait(30)
        may_end.set()
    assert ([len(call.result()) for call in calls], fits.count) == ([3] * 4, 1)


def test_the_public_cannot_have_a_very_large_pool_fitted(ledger, fits, monkeypatch):
    monkeypatch.setattr(answers, "_PUBLIC_BYTES", 100)
    with pytest.raises(Forbidden, match="as large as this one"):
        seen_by(ledger, "public").hindsight()
    assert fits.count == 0
