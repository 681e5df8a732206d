"""What reads say of leavers, protection, adjustments and contexts. Elo's k is 32, so equals exchange 16 points."""

import math

import pytest
from pytest import approx

from ledger import NotFound
from ledger.audience import seen_by
from tests.support import lines, pool, run, teams, win


def lost_with_a_leaver(**fields):
    game = teams("ab", "cd", **fields)
    game["players"][3]["left"] = True
    return game


def conduct(row):
    return row.left, row.protected, row.spared, row.spared_for


def words(*arguments, **options):
    return " ".join(run(*arguments, **options).stdout.split())


def test_answers_histories_and_statements_say_who_left_and_what_was_spared(ledger):
    ledger.append(pool(protection=0.75))
    changes = ledger.append(lost_with_a_leaver(id="m"), changes=True).changes
    plain = (False, False, 0, None)
    expected = {"a": plain, "b": plain, "c": (False, True, 12, "leaver"), "d": (True, False, 0, None)}
    assert {change.player: conduct(change) for change in changes} == expected
    assert {player: conduct(ledger.history(player).rows[0]) for player in expected} == expected
    assert {player: conduct(ledger.explain(player).rows[-1]) for player in expected} == expected
    line = ledger.explain("c").rows[-1]
    assert (line.change, line.scores, line.place, line.side_count) == (-4, [1, 2], 2, 2)
    assert line.what == "game m (protected, as a teammate left: 12.0 points spared)"
    assert words("history", "d").endswith("-16.0 1484.0 left")


def test_the_append_command_says_so_too():
    said = words("append", "-", stdin=lines(pool(), win("x", "y"), lost_with_a_leaver(id="m")))
    assert said.endswith("c in m: protected, as a teammate left: 16.0 points spared. d in m: left.")


def test_the_public_is_not_told_that_a_refund_was_for_cheating(ledger):
    ledger.append([pool(), win("mal", "ana")])
    ledger.ban("mal", reason="cheating", refund=True)
    assert conduct(seen_by(ledger, "reader").history("ana").rows[0]) == (False, True, 16, "refund")
    assert conduct(seen_by(ledger, "public").history("ana").rows[0]) == (False, True, 16, "decision")
    assert [(row.kind, row.change) for row in ledger.explain("ana").rows][1:] == [("game", -16), ("correction", 16)]


def test_an_adjustment_shows_wherever_results_do(ledger):
    before = ledger.append([pool(), win("ana", "bo")]).position
    ledger.adjust("bo", -15, at="2024-03-02", id="dodge", note="Left the lobby")
    row = ledger.history("bo").rows[-1]
    assert (row.kind, row.event, row.before, row.after, row.note) == (
        "adjustment",
        "dodge",
        1484,
        1469,
        "Left the lobby",
    )
    for role in ("reader", "public"):
        assert [(row.kind, row.note) for row in seen_by(ledger, role).history("bo").rows][-1] == ("adjustment", None)
    assert (ledger.explain("bo").rows[-1].what, ledger.explain("bo").rows[-1].change) == ("adjustment dodge", -15)
    assert ledger.table("postings").select("kind", "after").row(-1) == ("adjustment", 1469)
    assert [(row.player, row.rating) for row in ledger.changes(before).rows] == [("bo", 1469)]
    assert ledger.log(player="bo").rows[-1]["type"] == "adjustment"
    assert [(move.player, move.after, move.direct) for move in ledger.void("dodge").rows] == [("bo", 1484, True)]


def test_any_system_filters_by_context_and_only_a_listed_one_has_a_board(ledger):
    ledger.append(
        [pool(), win("a", "b", context="clay"), win("b", "a", context="ice"), teams("ab", "c", context="ice")]
    )
    clay = ledger.history("a", context="clay")
    assert (clay.total, [(row.context, row.after) for row in clay.rows]) == (1, [("clay", 1516)])
    assert ledger.versus("a", "b", context="ice").select("wins", "losses").rows() == [(0, 1)]
    assert [len(ledger.partners("a", context=context)) for context in ("clay", "ice")] == [0, 1]
    with pytest.raises(NotFound, match="has no ratings for the context 'clay'"):
        ledger.leaderboard(context="clay")


def test_a_context_that_no_game_has_is_refused_with_those_that_exist(ledger):
    ledger.append([pool(), pool("bayes", "q") | {"contexts": ["sand"]}, pool(name="plain")])
    ledger.append([win("a", "b", context="clay"), win("b", "c", context="ice"), win("a", "b")])
    for read in (ledger.history, ledger.versus, ledger.partners):
        with pytest.raises(NotFound, match=r"no game has the context 'Typo'; known: clay, ice, sand$"):
            read("a", context="Typo")
    with pytest.raises(NotFound, match="no game in 'p' has the context 'Clay'; did you mean 'clay'"):
        ledger.games("p", context="Clay")
    with pytest.raises(NotFound, match=r"no game has the context 'ice'$"):
        seen_by(ledger, "reader", ["plain"]).history("a", context="ice")
    assert (ledger.history("a", context="ice").rows, ledger.games("q", context="sand").rows) == ([], [])


# One win between newcomers in bayes: c² = 2 × (200² + 60² + 200²), g = q ÷ c and h = q² ÷ c², where q = φ(0) ÷ Φ(0).
SLOPE = math.sqrt(2 / math.pi) / math.sqrt(2 * (200**2 + 60**2 + 200**2))
GAIN, OFFSET = 200**2 * SLOPE, 60**2 * SLOPE
DEVIATION = math.sqrt(200**2 - GAIN**2 + 60**2 - OFFSET**2)


@pytest.fixture
def tour(ledger):
    created = pool("bayes", min_games=1) | {"contexts": ["clay", "grass", "ice"]}
    ledger.append([created, win("a", "b", id="g", context="clay"), win("c", "d", context="grass")])
    return ledger


def test_a_context_has_its_board_and_its_table(tour):
    board = tour.leaderboard(context="clay")
    rows = [(row.rank, row.player, row.rating, row.deviation, row.games) for row in board.rows]
    assert rows == [
        (1, "a", approx(1500 + GAIN + OFFSET), approx(DEVIATION), 1),
        (2, "b", approx(1500 - GAIN - OFFSET), approx(DEVIATION), 1),
    ]
    assert (board.context, board.contexts, board.listed) == ("clay", ["clay", "grass", "ice"], 2)
    assert tour.leaderboard(context="ice").why_empty == "Nobody who is listed has played in ice."
    assert tour.leaderboard(context="clay", around="c").rows == []
    table = tour.table("contexts")
    assert table.filter(context="clay").select("rank", "player", "rating", "deviation", "games").rows() == rows
    assert tour.table("contexts", every="day", at="2024-03-02")["context"].to_list() == ["clay"] * 4 + ["grass"] * 4
    assert tour.table("postings").select("context", "context_rating").row(0) == ("clay", rows[0][2])
    assert tour.history("a").rows[0].context_rating == rows[0][2]
    assert "p (bayes) in clay as of" in words("leaderboard", "--context", "clay")


def test_a_card_has_the_strongest_context_first(tour):
    tour.append(win("b", "c", context="grass"))
    grass, clay = tour.player("b").rows[0].contexts
    assert (clay.context, clay.offset, clay.games, clay.rank, clay.listed) == ("clay", approx(-OFFSET), 1, 2, 2)
    on_grass = {row.player: (row.rank, row.rating) for row in tour.leaderboard(context="grass").rows}
    assert (grass.context, grass.listed, (grass.rank, grass.rating)) == ("grass", 3, on_grass["b"])
    tour.ban("a", reason="abuse")
    assert (tour.player("b").rows[0].contexts[1].rank, tour.player("a").rows[0].contexts[0].rank) == (1, None)


def test_the_feed_tells_of_a_game_that_moves_to_another_context(tour):
    before = tour.position
    tour.append(win("a", "b", context="ice", replaces="g"))
    rows = [(row.player, row.rating, *(each.context for each in row.contexts)) for row in tour.changes(before).rows]
    assert rows == [("a", approx(1500 + GAIN), "ice"), ("b", approx(1500 - GAIN), "ice")]
