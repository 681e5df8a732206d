"""`predict` and `versus`."""

import pytest

from ledger import Refused
from scripts.simulate import simulate
from tests.support import draw, loss, match, opening, pool, win


def test_predict_gives_the_expected_score_and_the_stakes(ledger):
    ledger.append([pool(k=44, advantage=100), opening("a", 1800), opening("b", 1500), win("b", "a", "2024-04-01")])
    rows = ledger.predict("a", "b", at="2024-03-01").select("rating", "expected", "win", "draw", "loss").rows()
    assert rows == [pytest.approx((1800, 10 / 11, 4, -18, -40)), pytest.approx((1500, 1 / 11, 40, 18, -4))]
    assert ledger.predict("a", "b", neutral=True, at="2024-03-01")["expected"][0] == pytest.approx(1 / (1 + 10**-0.75))


@pytest.mark.parametrize("system", ["csr", "decay-elo", "linear", "nsa"])
def test_the_stakes_are_what_the_game_then_pays(ledger, system):
    ledger.append([pool(system), *simulate(200, 6, days=10).events("p"), win("sim-1", "sim-2", category="blitz")])
    at, category, position = "2024-03-01T00:30", "correspondence" if system == "csr" else None, ledger.position
    first, second = ledger.predict("sim-1", "sim-2", category=category, at=at).to_dicts()
    assert ledger.position == position
    for game, own, other in ((win, "win", "loss"), (draw, "draw", "draw"), (loss, "loss", "win")):
        receipt = ledger.append(game("sim-1", "sim-2", at, category=category), dry_run=True, changes=True)
        paid = {change.player: change.after - change.before for change in receipt.changes}
        assert paid == {"sim-1": first[own], "sim-2": second[other]}
    assert (first["expected"] is None) == (system == "linear")


def test_a_margin_in_a_prediction_is_the_winners(ledger):
    # A newcomer's variance, 200², is a quarter of c². So a lead that suggests 300 points pays 75.
    ledger.append(pool("bayes", margin_points=100, margin_power=1))
    rows = ledger.predict("a", "b", margin=3, newcomers=True).select("win", "draw", "loss").rows()
    assert rows == [pytest.approx((75, 0, -75))] * 2


@pytest.mark.parametrize(
    ("system", "sides", "terms", "cause"),
    [("bayes", "abc", {"margin": 3}, "two sides, and this has 3"), ("weng-lin", "ab", {"weight": 2}, "no weights")],
)
def test_a_game_that_would_be_refused_is_not_predicted(ledger, system, sides, terms, cause):
    ledger.append(pool(system))
    with pytest.raises(Refused, match=cause):
        ledger.predict(*sides, newcomers=True, **terms)


def test_predict_shows_the_categories_that_either_has_played(ledger):
    ledger.append([pool("csr"), win("a", "c", category="rapid"), win("b", "c", category="bullet")])
    assert ledger.predict("a", "b")["category"].to_list() == ["bullet", "bullet", "rapid", "rapid"]


@pytest.mark.parametrize(("other", "cause"), [("twin", "same player"), ("cheat", "closed"), ("guest", "is a guest")])
def test_a_game_that_would_not_be_rated_is_not_predicted(ledger, other, cause):
    visit = win("guest", "a")
    visit["players"][0]["guest"] = True
    ledger.append([pool(), visit, win("cheat", "twin")])
    ledger.merge("twin", into="a")
    ledger.ban("cheat", reason="cheating")
    with pytest.raises(Refused, match=cause):
        ledger.predict("a", other)


def test_versus_counts_rated_games_from_either_side(ledger):
    ledger.append([pool(k=0), win("a", "b", "2024-01-01"), loss("b", "a"), draw("b", "a"), win("b", "a", id="last")])
    ledger.append([win("a", "b", rated=False), win("a", "c")])
    found = ledger.versus("a", "b")
    assert found.drop("first", "last").rows() == [("p", "b", 4, 2, 1, 1, 2.5, 2, 0)]
    assert [str(found[name][0].date()) for name in ("first", "last")] == ["2024-01-01", "2024-03-01"]
    assert found.about["latest"].select("event", "score").row(-1) == ("last", 0)
    assert ledger.versus("a", "b", at="2024-01-31")["games"].to_list() == [1]
    assert ledger.versus("b", "c").is_empty()


def test_versus_everyone_follows_merges_and_games_of_many(ledger):
    ledger.append([pool(), match({"b": 5, "a": 9, "c": 9}), pool(name="q"), win("twin", "b", pool="q")])
    ledger.merge("twin", into="a")
    assert ledger.versus("twin").select("pool", "opponent", "wins", "draws", "expected", "change").rows() == [
        ("p", "b", 1, 0, None, 4),
        ("q", "b", 1, 0, 0.5, 16),
        ("p", "c", 0, 1, None, 4),
    ]
