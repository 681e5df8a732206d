"""A few players' ratings, forecasts of many games, and the fairest split."""

import math
from itertools import combinations, permutations
from random import Random
from statistics import NormalDist

import pytest
from pytest import approx

from ledger import NotFound, Refused
from tests.support import draw, loss, match, opening, pool, run, run_json, standing, teams, win

FOUR = [opening("a", 1700, 60), opening("b", 1500, 150), opening("c", 1450, 100), opening("d", 1550, 80)]
TEAM_SYSTEMS = ["elo", "glicko2", "bayes", "weng-lin"]


def forecast(ledger, *sides, neutral=False, **options):
    game = {"sides": [side.split() for side in sides], "neutral": neutral}
    return ledger.forecast([game], **options).rows[0]


def expected_by_the_engine(ledger, player):
    return ledger.history(player).rows[-1].expected


def crowd(ledger, system, count, seed=0, spread=250, **params):
    random = Random(seed)
    openings = [opening(f"p{n}", round(random.gauss(1500, spread)), random.uniform(40, 200)) for n in range(count)]
    ledger.append([pool(system, **params), *openings])
    return [each["player"] for each in openings]


def refusal(call, *arguments, **options):
    with pytest.raises(Refused) as refused:
        call(*arguments, **options)
    return str(refused.value)


def test_ratings_come_in_the_order_asked_and_an_unknown_id_is_a_newcomer(ledger):
    ledger.append([pool("bayes"), *FOUR, win("c", "d", "2024-06-09")])
    rows = ledger.ratings_of(["new", "a", "new"]).rows
    assert [(row.player, row.rating, row.games) for row in rows] == [("new", 1500, 0), ("a", 1700, 0), ("new", 1500, 0)]
    assert [row.deviation for row in rows] == approx([200, 72.111, 200], abs=1e-3)  # after 100 idle days
    assert ledger.ratings_of(["c"]).rows[0].games == 1
    assert ledger.ratings_of(["a"], position=2).rows[0].rating == 1500


def test_a_merged_account_has_its_persons_rating_and_a_cheater_or_a_guest_has_none(ledger):
    guest = [{"id": "guest", "score": 1, "guest": True}, {"id": "a", "score": 0}]
    ledger.append([pool(), *FOUR, match({}, players=guest)])
    ledger.merge("b", into="a")
    ledger.ban("c", reason="cheating")
    ledger.ban("d", reason="abuse")
    assert [row.rating for row in ledger.ratings_of(["b", "c", "d", "guest"]).rows] == [1700, 1500, 1550, 1500]
    assert refusal(forecast, ledger, "a c", "b d") == "games[0].sides: 'a' and 'b' are the same player"
    assert refusal(ledger.balance, ["a", "b"]) == "players: 'a' and 'b' are the same player"
    assert forecast(ledger, "c guest", "new other").expected == [0.5, 0.5]


def test_matchmaking_says_who_is_closed_and_who_is_new(ledger):
    ledger.append([pool(), *FOUR, win("twin", "a")])
    ledger.merge("twin", into="d")
    open_until = ledger.position
    ledger.ban("c", reason="cheating")
    ledger.ban("d", reason="abuse")
    assert [row.closed for row in ledger.ratings_of(["a", "c", "twin", "typo"]).rows] == [False, True, True, False]
    games = [{"sides": [["a", "c"], ["twin", "typo"]]}, {"sides": [["c"], ["typo"]]}]
    for found in (ledger.forecast(games), ledger.balance(["a", "c", "twin", "typo"])):
        assert (found.closed, found.newcomers) == (["c", "twin"], ["typo"])
    assert ledger.forecast(games, position=open_until).closed == []
    assert run("balance", "a", "c").stderr == "These accounts are closed: c\n"


def test_csr_needs_a_category_and_seeds_it_from_the_others(ledger):
    ledger.append([pool("csr"), opening("a", 1900, 60, category="blitz", games=9), win("b", "c", category="rapid")])
    assert refusal(ledger.ratings_of, ["a"]).startswith("category: is missing, and csr has a rating for each of bullet")
    rows = ledger.ratings_of(["a", "new"], category="rapid").rows
    assert [(row.rating, row.deviation) for row in rows] == [(1900, 250), (1500, 350)]
    before = forecast(ledger, "b", "a", category="rapid").expected
    ledger.append(win("b", "a", category="rapid"))
    assert before == [expected_by_the_engine(ledger, player) for player in "ba"]
    assert "csr rates no teams" in refusal(forecast, ledger, "a b", "c d", category="rapid")
    assert "csr rates no teams" in refusal(ledger.balance, list("abcd"), category="rapid")


@pytest.mark.parametrize("system", TEAM_SYSTEMS)
@pytest.mark.parametrize("sides", [("ab", "cd"), ("a", "bxd"), ("a", "bc", "d", "x")])
def test_a_forecast_is_what_the_engine_then_expects(ledger, system, sides):
    params = {} if system == "weng-lin" else {"advantage": 70, "outnumber": 40}
    ledger.append([pool(system, **params), *FOUR])
    ledger.append({"type": "season", "pool": "p", "name": "next", "at": "2024-05-01", "keep": 0.5})
    for neutral in (False, True):
        before = forecast(ledger, *map(" ".join, sides), neutral=neutral, at="2024-06-01")
        ledger.append(teams(*sides, at="2024-06-01", neutral=neutral))
        assert before.expected == approx([expected_by_the_engine(ledger, side[0]) for side in sides], abs=1e-12)
        assert (before.chances is None) == (len(sides) > 2)


@pytest.mark.parametrize(
    ("system", "expected"), [("nsa", 1 / (1 + math.exp(-0.0031879 * 200))), ("decay-elo", 1 / (1 + 10**-0.5))]
)
def test_the_sites_systems_forecast_lone_players(ledger, system, expected):
    ledger.append([pool(system), opening("a", 1200), opening("b", 1000)])
    assert forecast(ledger, "a", "b").expected == approx([expected, 1 - expected], abs=1e-6)


def test_chances_follow_davidsons_model_and_the_pools_draws(ledger):
    ledger.append([pool(k=0), opening("a", 1700), *(win("x", "y") for _ in range(5))])
    assert forecast(ledger, "a", "x").chances.draw == 0
    ledger.append([draw("x", "y") for _ in range(4)])
    even, uneven = forecast(ledger, "x", "y"), forecast(ledger, "a", "x")
    assert (even.chances.win, even.chances.draw, even.chances.loss) == approx((0.3, 0.4, 0.3))  # 4 of 9, and one more
    wins, draws, loses = uneven.chances.win, uneven.chances.draw, uneven.chances.loss
    assert (wins + draws / 2, wins + draws + loses) == approx((1 / (1 + 10**-0.5), 1))
    assert draws / math.sqrt(wins * loses) == approx(0.4 / 0.3)
    assert forecast(ledger, "x", "y", position=ledger.position - 4).chances.draw == 0


def test_first_chances_are_those_of_the_best_performance(ledger):
    ledger.append(
        [
            pool("bayes"),
            *(opening(name, 1500 + gap, 100) for name, gap in {"a": 300, "b": 0, "c": -100, "d": 150}.items()),
        ]
    )
    random = Random(0)  # by the rules, a performance strays from the rating by √(100² + 200²)
    races = [[random.gauss(gap, math.hypot(100, 200)) for gap in (300, 0, -100, 150)] for _ in range(20_000)]
    won = [sum(race[side] == max(race) for race in races) / len(races) for side in range(4)]
    rows = ledger.forecast([{"sides": [[name] for name in game]} for game in ("ab", "abcd", "xyz")]).rows
    assert [row.first_chance for row in rows] == [approx(rows[0].expected), approx(won, abs=0.01), approx([1 / 3] * 3)]


@pytest.mark.parametrize("system", TEAM_SYSTEMS)
def test_first_chances_add_up_to_one_and_a_hopeless_side_takes_none(ledger, system):
    ledger.append([pool(system), *FOUR, opening("hopeless", -900_000)])
    duel, race = (forecast(ledger, *sides).first_chance for sides in ("ab", ["a", "b", "hopeless"]))
    assert (sum(duel), race) == (approx(1), approx([*duel, 0], abs=1e-5))


def test_games_of_several_sides_say_nothing_of_draws(ledger):
    ledger.append([pool(), match({"a": 1, "b": 1, "c": 1}), teams("ab", "cd"), loss("a", "b")])
    assert forecast(ledger, "a", "b").chances.draw == 0


@pytest.mark.parametrize(
    ("games", "message"),
    [
        ({}, "games: must be an array"),
        ([{"sides": [["a"], ["b"]]}] * 10_001, "games: may have at most 10,000, and has 10,001"),
        ([["a", "b"]], "games[0]: must be a JSON object"),
        ([{}], "games[0].sides: is missing"),
        ([{"sides": [["a"]]}], "games[0].sides: needs at least 2"),
        ([{"sides": [["a"], []]}], "games[0].sides[1]: needs at least 1"),
        ([{"sides": ["a", "b"]}], "games[0].sides[0]: must be an array"),
        ([{"sides": [["a"], ["b", {}]]}], "games[0].sides[1][1]: must be text or a whole number"),
        ([{"sides": [["z"], ["z"]]}], "games[0].sides: 'z' is named twice"),
        ([{"sides": [["a"], ["b"]], "neutral": 1}], "games[0].neutral: must be true or false"),
        ([{"sides": [["a"], ["b"]], "weight": 11}], "games[0].weight: must be over 0 and at most 10"),
        ([{"sides": [["a"], ["b"]], "nuetral": True}], "games[0].nuetral: unknown field; did you mean 'neutral'?"),
        (
            [{"sides": [[str(n)] for n in range(1000)]}] * 5,
            "games: may have at most 2,000,000 pairs of sides in all, and these have 2,497,500",
        ),
    ],
)
def test_bad_games_are_refused_with_the_field_and_the_cause(ledger, games, message):
    ledger.append(pool())
    assert refusal(ledger.forecast, games) == message


def test_a_system_with_no_expected_score_has_ratings_but_no_forecasts(ledger):
    ledger.append([pool("linear"), win("a", "b")])
    assert ledger.ratings_of(["a"]).rows[0].rating == 1521
    assert "linear has no expected score" in refusal(forecast, ledger, "a", "b")
    assert ledger.predict("a", "b")["win_chance"].to_list() == [None, None]


def splits(players, sizes):
    if not sizes:
        yield []
    for side in combinations(players, sizes[0]) if sizes else ():
        for rest in splits([player for player in players if player not in side], sizes[1:]):
            yield [side, *rest]


def lopsidedness(ledger, candidates, neutral):
    """Of each split, in its worst meeting."""
    meetings = list({pair for split in candidates for pair in combinations(map(tuple, split), 2)})
    rows = ledger.forecast([{"sides": pair, "neutral": neutral} for pair in meetings]).rows
    apart = {pair: abs(row.expected[0] - row.expected[1]) for pair, row in zip(meetings, rows, strict=True)}
    return [max(apart[pair] for pair in combinations(map(tuple, split), 2)) for split in candidates]


def mismatch(split, ratings):
    """How unevenly the newcomers are spread, and then how badly the sides match, strongest to weakest."""
    crowding = sum(sum(player not in ratings for player in side) ** 2 for side in split)
    lines = [sorted((ratings.get(player, 1500) for player in side), reverse=True) for side in split]
    everyone = sorted((rating for line in lines for rating in line), reverse=True)
    bands = [everyone[start : start + len(split)] for start in range(0, len(everyone), len(split))]
    if len(split) == 2 and len(lines[0]) == len(lines[1]):
        return crowding, round(sum(abs(one - other) for one, other in zip(*lines, strict=True)))
    pairs = [pair for line in lines for pair in zip(line, bands, strict=False)]
    return crowding, round(sum(max(rating - band[0], band[-1] - rating, 0) for rating, band in pairs))


def check_against_all_splits(ledger, players, sizes, party=()):
    found = ledger.balance(players, sides=len(sizes), together=[party])
    ratings = {row.player: row.rating for row in ledger.leaderboard(all=True).rows}
    every = [split for order in set(permutations(sizes)) for split in splits(players, order)]
    allowed = [split for split in every if any(set(party) <= set(side) for side in split)]
    assert [tuple(side) for side in found.sides] in allowed
    ours, *others = lopsidedness(ledger, [found.sides, *allowed], neutral=len(sizes) > 2)
    limit = min(others) + 0.01
    best = min((mismatch(split, ratings), each) for split, each in zip(allowed, others, strict=True) if each <= limit)
    assert (mismatch(found.sides, ratings), ours) == (best[0], approx(best[1], abs=1e-9))
    assert found.expected == approx(ledger.forecast([{"sides": found.sides}]).rows[0].expected)


@pytest.mark.parametrize("system", TEAM_SYSTEMS)
@pytest.mark.parametrize("sizes", [(5, 5), (5, 4), (3, 3, 3), (3, 3, 2), (2, 2, 2, 2)])
@pytest.mark.parametrize("party", [[], ["p0", "p3"]])
def test_balance_is_the_best_match_among_the_splits_within_a_hundredth_of_the_fairest(ledger, system, sizes, party):
    params = {} if system == "weng-lin" else {"advantage": 30}
    players = crowd(ledger, system, sum(sizes) - 2, len(sizes), spread=60, **params)
    check_against_all_splits(ledger, [*players, "x", "y"], sizes, party)


@pytest.mark.parametrize("sizes", [(3, 3, 3), (3, 2, 2, 2)])
@pytest.mark.parametrize("star", [1520, 3000])
def test_the_exact_search_needs_no_good_first_guess_and_knows_newcomers_alike(ledger, monkeypatch, sizes, star):
    monkeypatch.setattr("ledger.queries.forecasts.splitting._ROUNDS_A_SIDE", 0)
    players = [*crowd(ledger, "bayes", 4, spread=20), "star", *"wxyz"]
    ledger.append(opening("star", star))
    check_against_all_splits(ledger, players, sizes)


@pytest.mark.parametrize(("known", "new", "count"), [(4, 4, 2), (8, 4, 4), (20, 10, 2), (28, 12, 4)])
def test_newcomers_are_spread_over_the_sides(ledger, known, new, count):
    ratings = [1500 + sign * gap for gap in (200, 50, *range(20, 140, 10)) for sign in (1, -1)][:known]
    ledger.append([pool("bayes"), *(opening(f"p{n}", rating) for n, rating in enumerate(ratings))])
    found = ledger.balance([f"p{n}" for n in range(known)] + [f"new{n}" for n in range(new)], sides=count)
    assert [sum(player in found.newcomers for player in side) for side in found.sides] == [new // count] * count
    assert found.expected == approx([0.5] * count, abs=0.01)


def test_the_two_best_are_kept_apart(ledger):
    ratings = dict(zip("abcdefgh", (2000, 1950, 1600, 1550, 1500, 1450, 1100, 1050), strict=True))
    ledger.append([pool("bayes"), *(opening(*each) for each in ratings.items())])
    sides = ledger.balance(list(ratings)).sides  # a, b, g and h against the rest would be just as even
    assert all(len(set(pair) & set(sides[0])) == 1 for pair in ("ab", "cd", "ef", "gh"))
    assert sum(ratings[player] for player in sides[0]) == 6100


@pytest.mark.parametrize("count", [2, 7, 20])
def test_a_hundred_players_are_split_evenly_and_the_same_way_in_any_order(ledger, count):
    players = crowd(ledger, "bayes", 100)
    parties = [players[5:7], players[6:8], players[20:22]]
    found = ledger.balance(players, sides=count, together=parties)
    assert sorted(player for side in found.sides for player in side) == sorted(players)
    assert {len(side) for side in found.sides} <= {100 // count, math.ceil(100 / count)}
    assert any(set(players[5:8]) <= set(side) for side in found.sides)
    assert found.expected == approx([0.5] * count, abs=0.01)
    again = ledger.balance(players[::-1], sides=count, together=parties)
    assert [side[::-1] for side in again.sides] == found.sides


def test_parties_that_fit_in_only_one_way_are_fitted(ledger):
    players = crowd(ledger, "elo", 24)
    parties = [players[:6], players[6:12], players[12:16], players[16:20], players[20:]]
    assert sorted(ledger.balance(players, together=parties).sides) == [players[:12], players[12:]]


@pytest.mark.parametrize(
    ("players", "options", "message"),
    [
        ("a", {}, "players: needs at least 2"),
        (range(101), {}, "players: may have at most 100, and has 101"),
        ("aba", {}, "players: 'a' is named twice"),
        ("abc", {"sides": 4}, "sides: must be a whole number from 2 to 3, the number of players"),
        ("abc", {"together": [["a", "z"]]}, "together[0]: 'z' is not among the players; known: a, b, c"),
        (
            "abcd",
            {"together": [["a", "b"], ["b", "c"]]},
            "together: no split keeps parties of 3 together in sides of 2, 2",
        ),
        (
            "abcdef",
            {"together": [["a", "b"], ["c", "d"], ["e", "f"]]},
            "together: no split keeps parties of 2, 2, 2 together in sides of 3, 3",
        ),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(ledger, players, options, message):
    ledger.append(pool())
    assert refusal(ledger.balance, list(players), **options) == message


def test_predict_takes_sides_and_its_stakes_are_what_the_game_then_pays(ledger):
    ledger.append([pool("bayes"), *FOUR, draw("Trinidad and Tobago", "x")])
    rows = ledger.predict("a & b", ["c", "d"])
    assert rows.select("player", "opponent", "side").rows()[1:3] == [("b", "c & d", 1), ("c", "a & b", 2)]
    assert [rows["loss"][0], rows["win"][2]] == approx([1691.194 - 1700, 1474.460 - 1450], abs=1e-3)
    assert (rows["win_chance"] + rows["draw_chance"] / 2).to_list() == approx(rows["expected"].to_list())
    assert rows["draw_chance"][0] == approx(forecast(ledger, "a b", "c d").chances.draw)
    assert ledger.predict("Trinidad and Tobago", "a").height == 2
    assert standing(ledger, "a").rating == 1700
    with pytest.raises(NotFound, match="no player 'z'"):
        ledger.predict("a & z", "b")


def test_predict_takes_a_race_and_a_newcomer_when_told_to(ledger):
    ledger.append([pool(), opening("a", 1900), opening("b", 1500)])
    assert "--newcomers" in run("predict", "a", "b", "zed", status=1).stderr
    found = run_json("predict", "a", "b", "zed", "--newcomers")
    a, b, zed = found["rows"]
    assert (found["newcomers"], zed["rating"], zed["side"], zed["opponent"]) == (["zed"], 1500, 3, "a, b")
    assert (a["expected"], a["win"], a["loss"], a["win_chance"]) == approx((10 / 11, 32 / 11, -320 / 11, None))
    assert b["win"] == approx(32 * (1 - (1 / 11 + 1 / 2) / 2))
    assert (a["first_chance"] + 2 * b["first_chance"], zed["first_chance"]) == approx((1, b["first_chance"]))
    assert "Finishes first" in run("predict", "a", "b", "zed", "--newcomers").stdout
    assert ledger.predict("new", "newer", newcomers=True)["win"].to_list() == [16, 16]
    assert ledger.position == 6


def test_a_listed_context_counts_in_every_forecast_and_another_changes_nothing(ledger):
    """After the rules' example, a is 1687.052 ±59.284 and b 1580.927 ±138.438, with offsets of ∓12.948 ±59.284."""
    ledger.append([pool("bayes") | {"contexts": ["grass", "clay"]}, *FOUR[:2], win("b", "a", context="clay")])
    overall = NormalDist(0, math.hypot(59.284, 138.438, 200, 200)).cdf(106.125)
    on_clay = NormalDist(0, math.hypot(59.284, 138.438, 200, 200, 59.284, 59.284)).cdf(106.125 - 2 * 12.948)
    games = [{"sides": [["a"], ["b"]], "context": context} for context in (None, "clay", "caly")]
    assert [row.expected[0] for row in ledger.forecast(games).rows] == approx([overall, on_clay, overall], abs=1e-5)
    assert ledger.ratings_of(["a"], context="clay").rows[0].rating == approx(1687.052 - 12.948, abs=2e-3)
    assert max(run_json("balance", "a", "b", "--context", "clay")["expected"]) == approx(on_clay, abs=1e-5)
    row = run_json("predict", "a", "b", "--context", "clay")["rows"][0]
    assert (row["expected"], row["rating"]) == approx((on_clay, 1687.052 - 12.948), rel=1e-4)
    for command in ("predict", "balance"):
        assert "did you mean 'clay'?" in run(command, "a", "b", "--context", "caly").stderr


def test_people_may_type_display_names_and_matchmakers_only_ids(ledger):
    ledger.append([pool(), *FOUR])
    for player, name in {"a": "Ana", "b": "c", "c": "Cy", "d": "Di"}.items():
        ledger.set_name(player, name)
    assert run_json("balance", "Ana", "b", "c", "Di", "--together", "a & Di")["sides"] == [["a", "d"], ["b", "c"]]
    assert "Ana (a), Cy (c)" in run("balance", *"abcd").stdout
    assert ledger.predict("Ana & c", ["Di", "b"])["player"].to_list() == ["a", "c", "d", "b"]
    assert "Ana & Cy" in run("predict", "a & c", "d").stdout
    assert "Ana (a)" in run("what-if", "--system", "nsa", "--without", "Di").stdout
    assert ledger.balance(["Ana", "b"]).newcomers == ledger.forecast([{"sides": [["Ana"], ["b"]]}]).newcomers == ["Ana"]
    ledger.set_name("b", "Ana")
    assert "2 players are called 'Ana'" in run("predict", "Ana", "c", "--newcomers", status=1).stderr


def test_the_commands(ledger):
    ledger.append([pool(), *FOUR])
    assert run_json("balance", *"abcd")["sides"] == [["a", "c"], ["b", "d"]]
    shown = run("balance", "a", "b", "c", "zed", "--together", "a & b")
    assert "a, b" in shown.stdout
    assert shown.stderr == "Not known, and so taken as new players: zed\n"
    words = " ".join(run("predict", "a & b", "c & d").stdout.split())
    assert "a & b 64.0% 0.0% 36.0% 0.640" in words
    assert "Points for a win" in words
