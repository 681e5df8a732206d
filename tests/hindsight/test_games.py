"""Which games count, who is shown, and what the answer says."""

from datetime import date

import pytest

from ledger import Ledger
from ledger.audience import Withheld, seen_by
from projections.errors import NotFound, Refused
from tests.support import draw, match, opening, pool, teams, win

GAMES = [win("a", "b", "2024-01-01"), draw("b", "c", "2024-02-01"), win("c", "a", "2024-03-01")]


def rows_of(*events, **options):
    with Ledger(f"other-{abs(hash(str(events)))}.db") as other:
        other.append([pool(), *events])
        return other.hindsight(**options).to_dicts()


@pytest.mark.parametrize("terms", [{}, {"refund": True}])
def test_a_ban_strikes_the_cheaters_side_with_or_without_a_refund(ledger, terms):
    spared = win("x", "a", "2023-01-01")
    ledger.append([pool(), spared, *GAMES, win("x", "b"), teams("xa", "bc"), teams("c", "xd", "b")])
    ledger.ban("x", reason="cheating", since="2024-01-01", **terms)
    closed = {"type": "ban", "player": "x", "reason": "abuse"}
    assert ledger.hindsight().to_dicts() == rows_of(spared, *GAMES, teams("c", "b"), closed)


def test_voids_merges_and_unrated_games_count_as_they_do_in_the_ratings(ledger):
    ledger.append([pool(), *GAMES[:2], win("c", "alt", "2024-03-01"), win("a", "alt"), win("b", "a", rated=False)])
    ledger.append([win("b", "c", id="wrong"), {"type": "void", "pool": "p", "target": "wrong"}])
    ledger.merge("alt", into="a")
    assert ledger.hindsight().to_dicts() == rows_of(*GAMES)


def test_openings_adjustments_seasons_margins_and_leaving_play_no_part(ledger):
    left = match({}, players=[{"id": "a", "score": 30, "left": True}, {"id": "c", "score": 1, "protected": True}])
    ledger.append([pool("bayes"), opening("a", 2400, at="2023-01-01"), opening("idle", 900), *GAMES, left])
    ledger.adjust("b", points=500, at="2024-03-01")
    ledger.start_season("next", at="2024-02-15", keep=0)
    assert ledger.hindsight().to_dicts() == rows_of(*GAMES, win("a", "c"))


def test_a_date_or_a_position_leaves_out_later_games(ledger):
    position = ledger.append([pool(), *GAMES[:2]]).position
    ledger.append(GAMES[2])
    assert len({str(ledger.hindsight(**when).rows()) for when in ({}, {"at": "2024-02-29"}, {"at": "2024-01-01"})}) == 3
    assert ledger.hindsight(at="2024-02-29").to_dicts() == rows_of(*GAMES[:2])
    assert ledger.hindsight(position=position).to_dicts() == ledger.hindsight(at="2024-02-29").to_dicts()


def test_a_category_is_fitted_alone_and_the_default_has_the_most_games(ledger):
    ledger.append([pool("csr"), *(game | {"category": "rapid"} for game in GAMES), win("d", "a", category="blitz")])
    board = ledger.hindsight()
    assert board.to_dicts() == rows_of(*GAMES)
    assert (board.about["category"], board.about["categories"]) == ("rapid", ["blitz", "rapid"])
    assert ledger.hindsight(category="blitz")["player"].to_list() == ["d", "a"]
    assert ledger.hindsight(player="d").about["category"] == "blitz"
    assert ledger.hindsight(player="d", category="rapid").about["notes"] == ["d has no rated games in rapid."]
    assert ledger.hindsight(category="bullet").about["notes"] == ["There are no rated games in bullet to fit."]
    with pytest.raises(NotFound, match="did you mean 'blitz'"):
        ledger.hindsight(category="blits")


@pytest.mark.parametrize("system", ["elo", "tsr"])
@pytest.mark.parametrize("options", [{}, {"peaks": True}, {"constant": True}])
def test_no_games(ledger, system, options):
    ledger.append(pool(system))
    board = ledger.hindsight(**options)
    assert (len(board), board.about["notes"]) == (0, ["There are no rated games to fit."])


def test_groups_that_never_met_are_told_apart_and_each_takes_its_own_anchor(ledger):
    ledger.append([pool(), win("x", "y=z"), *GAMES])
    ledger.set_name("a", "Ana")
    board = ledger.hindsight(anchor={"Ana": 2000, "y=z": 100})
    assert "The players are in 2 groups that never met" in board.about["notes"][-1]
    rows = {row["player"]: (row["group"], row["rating"], row["date"]) for row in board.to_dicts()}
    assert (rows["a"], rows["y=z"]) == ((1, 2000, date(2024, 3, 1)), (2, 100, date(2024, 3, 1)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"anchor": {"a": 1, "b": 2}}, "anchor: 'a' and 'b' are in one group"),
        ({"anchor": {"idle": 1}}, "anchor: 'idle' has no rated games"),
        ({"anchor": {"a": float("inf")}}, "anchor: must be a number"),
        ({"drift": float("nan")}, "drift: must be a number from 0 to 1,000"),
        ({"spread": 0}, "spread: must be a number from 1"),
        ({"peaks": True, "player": "a"}, "either peaks or a player"),
    ],
)
def test_refusals(ledger, options, cause):
    ledger.append([pool(), opening("idle", 900), *GAMES])
    with pytest.raises(Refused, match=cause):
        ledger.hindsight(**options)


def test_the_public_never_sees_a_closed_or_merged_account_whatever_the_position(ledger):
    before = ledger.append([pool(), *GAMES, win("kid", "a"), win("alt", "b")]).position
    ledger.ban("kid", reason="underage")
    ledger.merge("alt", into="c")
    public = seen_by(ledger, "public")
    assert {"kid", "alt"} < set(ledger.hindsight(position=before)["player"])
    for when in ({}, {"position": before}):
        assert sorted(public.hindsight(**when)["player"]) == ["a", "b", "c"]
        for options in ({"player": "kid"}, {"player": "alt"}, {"anchor": {"kid": 0}}):
            with pytest.raises(Withheld):
                public.hindsight(**options, **when)
