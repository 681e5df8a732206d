"""The list of games, and one game by its id. Ratings are Elo's with k = 32, by hand."""

import csv
import io

import pytest

from ledger import NotFound, Refused
from ledger.audience import seen_by
from ledger.queries.boards import games
from ledger.queries.boards.game_rows import SeatRow
from tests.machine.tiny import make_segments_tiny
from tests.support import match, opening, pool, run, teams, win


def ids(ledger, **filters):
    return [row.id for row in ledger.games("p", **filters).rows]


def race(id, **places):
    return match({}, id=id, players=[{"id": name, "place": place} for name, place in places.items()])


def test_a_game_has_its_scores_as_they_were_sent_and_each_change(ledger):
    ledger.append([pool(), match({"ana": 7, "bo": 11}, id="g", context="clay", margin=-4)])
    ledger.set_name("bo", "Bo B")
    game = ledger.game("g")
    assert [(side.score, side.place) for side in game.sides] == [(7, 2), (11, 1)]
    seats = [side.players[0] for side in game.sides]
    assert [(seat.player, seat.before, seat.change, seat.after) for seat in seats] == [
        ("ana", 1500, -16, 1484),
        ("bo", 1500, 16, 1516),
    ]
    assert (game.result, game.stands, game.context, game.margin) == ("Bo B beat ana 11-7", True, "clay", -4)
    assert ([row.after for row in game.rows], game.names) == ([1484, 1516], {"bo": "Bo B"})
    assert ledger.games().rows[0].sides == game.sides
    (row,) = ledger.history("bo").rows
    assert (row.scores, row.place, row.side_count, row.margin) == ([11, 7], 1, 2, 4)


def test_places_are_as_they_were_sent_and_equal_scores_share_one(ledger):
    ledger.append([pool(), race("r", a=3, b=1, c=7), match({"a": 5, "b": 0, "c": 5, "d": -1}, id="s")])
    assert [(side.score, side.place) for side in ledger.game("r").sides] == [(None, 3), (None, 1), (None, 7)]
    assert [side.place for side in ledger.game("s").sides] == [1, 3, 1, 4]
    rows = ledger.history("b").rows
    assert [(row.scores, row.place, row.side_count) for row in rows] == [(None, 1, 3), (None, 3, 4)]


@pytest.mark.parametrize("are_segments_tiny", [False, True])
def test_filters_and_pages(ledger, monkeypatch, are_segments_tiny):
    if are_segments_tiny:
        make_segments_tiny(monkeypatch)
    ledger.append([pool(), opening("a", 1600), teams("ab", "cd", id="1"), teams("ac", "bd", id="2", context="ice")])
    ledger.append([win("c", "d", id="3", context="ice"), win("x", "a", id="4"), teams("xa", "b", id="5")])
    ledger.append(win("b", "a", "2024-02-01", id="0"))
    assert ids(ledger) == list("543210")
    assert ids(ledger, player="a") == ids(ledger, opponent="a") == list("54210")
    assert ids(ledger, player="a", opponent="b") == list("520")
    assert ids(ledger, context="ice") == list("32")
    assert ids(ledger, player="d", opponent="a", context="ice") == ["2"]
    assert ids(ledger, at="2024-02-15") == ids(ledger, player="a", at="2024-02-15") == ["0"]
    pages = [ledger.games(player="a", limit=2, offset=offset) for offset in (0, 2, 3, 9)]
    assert [("".join(row.id for row in page.rows), page.next_offset) for page in pages] == [
        ("54", 2),
        ("21", 4),
        ("10", None),
        ("", None),
    ]
    ledger.merge("x", into="a")
    assert (ids(ledger, player="x"), ids(ledger, player="a", all=True)) == (list("210"), list("54210"))
    with pytest.raises(Refused, match="the same player"):
        ledger.games(player="a", opponent="x")


def test_a_page_of_large_games_ends_early_and_says_where_to_go_on(ledger, monkeypatch):
    monkeypatch.setattr(games, "MOST_SEATS", 9)
    ledger.append([pool(), *(teams("ab", "cd", id=id) for id in "123")])
    assert (ids(ledger, limit=3), ledger.games(limit=3).next_offset, ids(ledger)) == (list("32"), 2, list("321"))


def test_whether_a_game_stands(ledger):
    ledger.append([pool(), win("a", "b", id="void"), win("a", "b", id="old"), win("a", "b", id="casual", rated=False)])
    before = ledger.append([win("mal", "a", id="ban"), race("race", mal=1, a=2, b=3)]).position
    ledger.append(win("b", "a", id="new", replaces="old"))
    ledger.void("void")
    ledger.ban("mal", reason="cheating")
    assert ids(ledger) == ["race", "casual", "new"]
    struck = {row.id: row.struck for row in ledger.games(all=True).rows if not row.stands}
    assert struck == {"void": "void", "old": "replaced", "ban": "ban"}
    assert [side.players[0].change is None for side in ledger.game("race").sides] == [True, False, False]
    assert (ledger.game("casual").unrated, ledger.game("void").rows) == ("it says `rated: false`", [])
    assert ledger.game("void", position=before).stands
    for when in ({"position": before}, {"at": "2024-02-01"}):
        with pytest.raises(NotFound, match="no game 'new'"):
            ledger.game("new", **when)


def test_the_public_sees_no_game_of_a_closed_account_and_no_id_of_a_merged_ones(ledger):
    ledger.append([pool(), win("a", "b", id="open"), win("kid", "a", id="kid"), win("twin", "a", id="twin")])
    before = ledger.append(teams("xa", "c", id="merged")).position
    ledger.merge("twin", into="kid")
    ledger.merge("x", into="b")
    ledger.ban("kid", reason="underage")
    public = seen_by(ledger, "public")
    for when in ({}, {"position": before}):
        merged, _ = public.games(all=True, **when).rows
        assert (merged.id, merged.result, merged.sides[0].team) == (None, "b & a beat c 2-1", None)
        for id in ("kid", "twin", "merged"):
            with pytest.raises(NotFound, match=f"there is no game '{id}'"):
                public.game(id, **when)
    assert public.game("open").result == "a beat b"
    assert ids(seen_by(ledger, "reader")) == ["merged", "twin", "kid", "open"]


@pytest.mark.parametrize("reason", ["cheating", "abuse"])
def test_a_race_stays_public_when_one_entrant_is_closed_and_says_nothing_of_them(ledger, reason):
    race = teams("a", "x", "b", id="race")
    race["players"][1] |= {"party": "friends", "share": 0.5}
    ledger.append([pool(), opening("x", 1700), win("a", "x"), teams("ax", "bc", id="doubles")])
    before = ledger.append([race, teams("a", "x", "c", id="void")]).position
    ledger.void("void")
    ledger.ban("x", reason=reason)
    public = seen_by(ledger, "public")
    assert len(public.games(position=before).rows) == 3
    shown, *others = public.games(all=True).rows
    assert [row.result for row in others] == (["a & closed account beat b & c 2-1"] if reason == "abuse" else [])
    assert (shown.id, [(side.place, side.team) for side in shown.sides]) == (None, [(1, None), (2, None), (3, None)])
    (first,), (closed,), (last,) = (side.players for side in shown.sides)
    assert (first.player, first.change > 0, last.player, last.change < 0) == ("a", True, "b", True)
    assert closed == SeatRow("closed account")


def test_the_public_cannot_read_an_erased_name_in_a_partys_label(ledger):
    game = teams("ab", "cde", id="g")
    game["players"] = [seat | {"party": party} for seat, party in zip(game["players"], [*"aacc", None], strict=True)]
    ledger.append([pool(), game])
    ledger.erase("a")
    sides = seen_by(ledger, "public").game("g").sides
    assert [seat.party for side in sides for seat in side.players] == ["1", "1", "2", "2", None]


def test_the_commands(ledger):
    game = teams("ab", "cd", id="m1", context="harbour")
    game["players"][3]["left"] = True
    ledger.append([pool(), game])
    assert "harbour a & b beat c & d 2-1 +16.0 +16.0 +0.0 -16.0 d left, 1 protected m1" in words(run("games"))
    assert "c 1 1500.0 +0.0 1500.0 protected, as a teammate left: 16.0 points spared" in words(run("game", "m1"))
    rows = csv.DictReader(io.StringIO(run("games", "--format", "csv").stdout))
    assert [(row["id"], row["side"], row["player"], row["change"]) for row in rows][-1] == ("m1", "2", "d", "-16.0")


def words(done):
    return " ".join(done.stdout.split())
