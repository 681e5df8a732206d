"""The feed of corrections. Between equals, an Elo game moves 16 points."""

import csv

import pytest
from pytest import approx

from ledger import Ledger, NotFound, Refused
from ledger.audience import seen_by
from ledger.corrections import moves
from ledger.queries.fair_play import corrections
from projections.state import pending
from scripts.simulate import simulate_teams
from tests.ladder.test_doors import cli, said
from tests.support import draw, opening, pool, ratings, teams, win


def told(ledger, after=0, **options):
    rows = ledger.corrections(after, **options).rows
    return [(row.cause.type, row.player, round(row.before, 1), round(row.after, 1), row.direct) for row in rows]


def followed(ledger, limit):
    pages = [ledger.corrections(limit=limit)]
    while pages[-1].more:
        pages.append(ledger.corrections(pages[-1].position, offset=pages[-1].offset, limit=limit))
    assert max(len(page.rows) for page in pages) <= limit
    return [row for page in pages for row in page.rows]


def test_it_has_every_direct_move_and_any_other_of_a_point_or_more(ledger):
    """At 1484, a gains 16.7 from b. At 1483.3, b gains 16.8 from c."""
    ledger.append([pool(), draw("mal", "level"), win("mal", "a"), win("a", "b"), win("b", "c")])
    position = ledger.ban("mal", reason="cheating").position
    assert told(ledger) == [("ban", "level", 1500, 1500, True), ("ban", "a", 1500.7, 1516, True)]
    row = ledger.corrections().rows[0]
    assert (row.position, row.cause.reason, row.pool, row.category) == (position, "cheating", "p", None)
    assert (told(ledger, position - 1), told(ledger, position)) == (told(ledger), [])

    # With k at 100, d gains 57.1 from e, where it would have been 50.
    ledger.append([pool(name="q", k=100), win("x", "d", pool="q", id="g"), win("d", "e", pool="q")])
    ledger.void("g", pool="q")
    assert ("void", "e", 1442.9, 1450, False) in told(ledger, position)


def test_each_kind_of_correction_has_its_cause_and_nothing_else_is_in_it(ledger):
    ledger.append([pool(), win("a", "b", id="g"), win("mal", "c")])
    ledger.void("g")
    ledger.unvoid("g")
    ledger.append(win("a", "d", replaces="g"))
    ledger.undo(ledger.rerate(params={"k": 20}).position)
    ledger.ban("mal", reason="cheating")
    ledger.unban("mal")
    end = ledger.position
    ledger.ban("mal", reason="abuse")
    ledger.adjust("a", 5, at="2024-03-02")
    ledger.start_season("spring", at="2024-04-01", keep=0.5)
    assert [row for row in told(ledger) if row[1] in ("b", "d")] == [
        ("void", "b", 1484, 1500, True),
        ("unvoid", "b", 1500, 1484, True),
        ("replace", "b", 1484, 1500, True),
        ("replace", "d", 1500, 1484, True),
        ("rerate", "d", 1484, 1490, False),
        ("undo", "d", 1490, 1484, False),
    ]
    assert told(ledger)[-2:] == [("ban", "c", 1484, 1500, True), ("unban", "c", 1500, 1484, True)]
    assert told(ledger, end) == []


def test_verdicts_that_are_given_together_have_one_net_move_without_the_games_between_them(ledger):
    ledger.append([pool(), win("a", "b", id="g1"), win("c", "d", id="g2")])
    voids = [{"type": "void", "pool": "p", "target": target} for target in ("g1", "g2")]
    end = ledger.append([voids[0], win("x", "y"), voids[1]]).position
    assert {(row.position, row.player, row.after) for row in ledger.corrections().rows} == {
        (end, player, 1500) for player in "abcd"
    }
    assert told(ledger, end - 1) == told(ledger)

    ledger.append([win("e", "f", id="g3"), win("g", "h", id="g4")])
    ledger.append([win("f", "e", replaces="g3"), win("v", "w"), draw("g", "h", replaces="g4")])
    assert [row[1:4] for row in told(ledger, end)] == [
        ("e", 1516, 1484),
        ("f", 1484, 1516),
        ("g", 1516, 1500),
        ("h", 1484, 1500),
    ]


def test_the_accused_are_never_named(ledger):
    ledger.append([pool(), teams("mt", "ab", id="g"), win("x", "c"), win("y", "c")])
    ledger.undo(ledger.ban("m", reason="cheating", refund=True).position)
    ledger.undo(ledger.merge("x", into="y").position)
    ledger.merge("x", into="y")
    ledger.unmerge("x")
    ledger.ban("m", reason="cheating")
    ledger.unban("m")
    ledger.append([{"type": "void", "pool": "p", "target": "g"}, {"type": "ban", "player": "m", "reason": "abuse"}])
    rows = told(ledger)
    assert {row[1] for row in rows} == set("tabcy")
    assert {row[0] for row in rows} == {"ban", "undo", "merge", "unmerge", "unban", "void"}
    assert rows[:3] == [("ban", "t", 1516, 1516, True), ("ban", "a", 1484, 1500, True), ("ban", "b", 1484, 1500, True)]


def test_the_account_that_remains_after_a_merge_is_told_unless_the_same_batch_bans_its_person(ledger):
    ledger.append([pool(), win("old", "a"), draw("main", "b")])
    ledger.merge("old", into="main")  # at 1516, main now loses 0.7 by the draw
    assert ("merge", "main", 1500, 1515.3, True) in told(ledger)
    end = ledger.unmerge("old").position
    assert ("unmerge", "main", 1515.3, 1500, True) in told(ledger)
    ban = {"type": "ban", "player": "old", "reason": "cheating"}
    ledger.append([{"type": "merge", "player": "old", "into": "main"}, ban])
    assert {row[1] for row in told(ledger, end)} == {"a", "b"}


def test_a_player_who_is_cleared_in_the_same_batch_is_told(ledger):
    ledger.append([pool(), win("a", "b", id="g")])
    ledger.append([{"type": "clear", "player": "a"}, {"type": "void", "pool": "p", "target": "g"}])
    assert told(ledger) == [("void", "a", 1516, 1500, True), ("void", "b", 1484, 1500, True)]


def test_rows_stay_the_same_but_for_names(ledger):
    ledger.append([pool(), win("mal", "a", "2024-03-05"), win("mal", "b", "2024-03-06")])
    ban = ledger.ban("mal", reason="cheating").position
    first = told(ledger)
    ledger.append(win("a", "b", "2024-03-01"))
    ledger.undo(ban)
    ledger.rerate(system="glicko2")
    ledger.ban("a", reason="cheating")
    ledger.rename("a", "z")
    erased = ledger.erase("b").player
    with Ledger(ledger.database.path, use_cache=False) as other:
        for reader in (ledger, other):
            assert told(reader, until=ban) == [("ban", "z", *first[0][2:]), ("ban", erased, *first[1][2:])]


def test_a_limited_key_gets_the_very_rows_of_its_pools(ledger):
    """The void of the latest game moves the day back, and so gives back a day's decay in another pool."""
    ledger.append([pool(), pool("decay-elo", "d"), opening("a", 500, pool="d"), win("x", "y", "2024-03-02", id="g")])
    ledger.void("g", pool="p")
    limited = seen_by(ledger, "service", ["d"])
    assert told(limited) == told(ledger, pool="d") == [("void", "a", 498, 500, False)]
    with pytest.raises(NotFound, match="no pool 'p'"):
        limited.corrections(pool="p")
    ledger.undo(2)  # the pool p
    assert [row.player for row in followed(seen_by(ledger, "service", ["p"]), 1)] == ["x", "y"]


@pytest.fixture
def eventful(ledger):
    """Gives the positions of its verdicts. The last one reaches back to the start."""
    season = simulate_teams(120, 30, team_size=2)
    games = list(season.events("p"))
    ledger.append([pool("bayes"), pool(name="q"), win(season.names[0], "far", "2024-01-01", pool="q")])
    positions = []
    for start in range(0, 120, 10):
        ledger.append(games[start : start + 10])
        positions.append(ledger.void(games[start + 8]["id"], pool="p").position)
    return [*positions, ledger.ban(season.names[0], reason="cheating").position]


def test_pages_of_any_size_give_what_the_boards_show(ledger, eventful, monkeypatch):
    whole = ledger.corrections().rows
    for position in eventful:
        was, now = ratings(ledger, position=position - 1), ratings(ledger, position=position)
        rows = {row.player: row for row in whole if (row.position, row.pool) == (position, "p")}
        assert rows.keys() >= {player for player in now if abs(now[player] - was[player]) >= 1} != set()
        for player, row in rows.items():
            assert (row.before, row.after) == approx((was[player], now.get(player, 1500)), abs=1e-9)
    monkeypatch.setattr(moves, "_KEPT_MOVES", 0)
    with Ledger(ledger.database.path) as other:
        assert followed(other, 3) == followed(other, 1000) == whole
        for position in reversed(eventful):
            assert other.corrections(position - 1).rows == [row for row in whole if row.position >= position]
    assert ledger.corrections(offset=20).rows == whole[20:]
    with pytest.raises(Refused, match="after: must be from 0 to"):
        ledger.corrections(ledger.position + 1)


def test_a_page_that_takes_long_ends_early_and_still_gets_on(ledger, eventful, monkeypatch):
    monkeypatch.setattr(corrections, "_PAGE_SECONDS", -1)
    assert {row.position for row in ledger.corrections(limit=1000).rows} == {eventful[0]}
    assert followed(ledger, 1000) == ledger.corrections().rows


def test_following_it_from_the_start_does_not_replay_for_each_call(ledger, eventful, monkeypatch):
    replayed, replay = [], pending.replay

    def counting(inputs, journal, start):
        replayed.append(len(inputs.timeline) - start)
        return replay(inputs, journal, start)

    monkeypatch.setattr(pending, "replay", counting)
    assert len(followed(ledger, 2)) > 50
    assert 120 <= sum(replayed) < 3 * 120  # one pass, the voids' few games, and the ban
    replayed.clear()
    followed(ledger, 2)
    assert replayed == []


def test_the_command(ledger):
    ledger.append([pool(), win("mal", "a"), win("mal", "b")])
    ledger.set_name("a", "Ana")
    position = ledger.ban("mal", reason="cheating").position
    assert f"{position} ban for cheating Ana (a) p 1484.0 1500.0 +16.0 yes" in said("corrections")
    rows = csv.DictReader(cli("corrections", "--after", position - 1, "--offset", 1, "--format", "csv").splitlines())
    assert [row["player"] for row in rows] == ["b"]
    assert said("corrections", "--after", position) == "No corrections."
