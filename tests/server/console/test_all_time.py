"""Hindsight in the console and on a published site."""

import re

from pytest import approx

from ledger.pages.charts import rating_chart
from ledger.queries.hindsight import answers
from ledger.queries.hindsight.answers import CurveRow
from ledger.queries.players.profile import profile
from tests.server.console.pages import words
from tests.server.test_publish import files, text
from tests.support import draw, pool, teams, win

# Two who draw on neutral ground stay at 1500. Alone, each has the curvature 1 ÷ 400² + (ln 10 ÷ 400)² ÷ 4 ÷ 0.8.
DRAWN = "1 Mar 2024 1500 ±481 1019 to 1981 1 Mar 2024 1"


def test_all_time_has_the_peaks_and_says_what_may_mislead(site):
    games = [draw("<i>al", "at-bo", neutral=True), teams("vw", "xy"), win("x", "cheat")]
    site.ledger.append([pool(name="greats"), *(game | {"pool": "greats"} for game in games)])
    assert 'href="/all-time?pool=greats"' in site.nobody.get("/leaderboard?pool=greats").text
    response = site.nobody.get("/all-time?pool=greats")
    page = words(response)
    assert "<i>al" not in response.text
    assert "3 <i>al 1 Mar 2024 1500" in page
    assert "3 at-bo 1 Mar 2024 1500" in page
    assert "2 groups that never met" in page
    assert "too narrow for players who are mostly in the same team" in page
    assert "cheat" not in page
    assert "There are no rated games to fit." in words(site.nobody.get("/all-time?pool=greats&date=2024-02-01"))


def test_a_players_chart_has_the_curve_and_its_band(site):
    page = site.nobody.get("/player?id=wes").text
    assert re.search(r'class="hindsight-band" points="[^"]+"/><polyline class="hindsight" points="[^"]+"', page)
    assert "hindsight" not in site.nobody.get("/player?id=tia").text.lower()  # who plays tournaments


def test_the_curve_is_on_the_ratings_own_scales(ledger):
    ledger.append([pool(), draw("a", "b", "2024-01-01"), draw("a", "b", "2024-01-11")])
    days = ledger.hindsight(player="a")["date"]
    rows = [CurveRow(days[0], 1500, 1400, 1600), CurveRow(days[1], 1600, 1500, 1700)]
    chart = rating_chart(ledger.ask(profile, "a").curve, None, hindsight=rows)
    heights = {tick.label: tick.place for tick in chart.ratings}
    line = [tuple(map(float, point.split(","))) for point in chart.hindsight.split()]
    assert [y for _, y in line] == [heights["1500"]] * 2 + [heights["1600"]] * 2
    assert (line[0][0], line[1][0]) == approx((0, 5), abs=0.3)
    assert {float(point.split(",")[1]) for point in chart.hindsight_band.split()} >= {heights["1400"], heights["1700"]}


def test_a_published_site_has_the_peaks_of_each_pool_that_is_not_too_large(ledger, monkeypatch):
    monkeypatch.setattr(answers, "_PUBLIC_BYTES", 1000)
    large = [pool(name="large"), win("a", "b", pool="large"), win("a", "b", pool="large")]
    ledger.append([pool(), draw("ana", "bo", neutral=True), *large])
    ledger.publish("site")
    pages = {re.search("best of (\\w+)", page)[1]: text(page) for page in files().values() if "All-time best" in page}
    assert f"1 ana {DRAWN} 1 bo {DRAWN}" in pages["p"]
    assert "A pool as large as this one" in pages["large"]
