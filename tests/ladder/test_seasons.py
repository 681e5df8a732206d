"""Seasons. In elo, a win between equals is worth 16 points."""

import sqlite3
from contextlib import closing

import pytest
from pytest import approx

from ledger import Ledger, NotFound, Refused
from ledger.queries.players.profile import profile
from projections.engine.journal import Journal
from projections.systems import SYSTEMS
from tests.support import draw, opening, pool, ratings, standing, win

APRIL, MAY, JUNE = "2024-04-01", "2024-05-01", "2024-06-01"
GAME_SYSTEMS = [name for name, system in SYSTEMS.items() if system.rates_games]


def board(ledger, **options):
    return [(row.rank, row.player, row.rating) for row in ledger.leaderboard("p", **options).rows]


def test_a_season_keeps_part_of_the_distance_from_the_start_and_can_be_previewed_and_undone(ledger):
    end = ledger.append([pool(), win("a", "b")]).position
    preview = ledger.start_season("spring", at=APRIL, keep=0.25, dry_run=True)
    assert [(row.player, row.before, row.after) for row in preview.rows] == [("a", 1516, 1504), ("b", 1484, 1496)]
    assert ledger.position == end
    begun = ledger.start_season("spring", at=APRIL, keep=0.25)
    assert (begun.rows, ratings(ledger), board(ledger)) == (preview.rows, {"a": 1504, "b": 1496}, [])
    ledger.undo(begun.position)
    assert board(ledger) == [(1, "a", 1516), (2, "b", 1484)]
    assert [row.season for row in ledger.seasons().rows] == ["first"]


def test_a_whole_number_system_rounds_the_change_away_from_zero(ledger):
    ledger.append([pool("nsa"), win("a", "b")])  # ±15, so half of it is 7½
    ledger.start_season("spring", at=APRIL, keep=0.5)
    assert ratings(ledger) == {"a": 1007, "b": 993}


def test_decay_comes_before_the_reset_and_goes_on_after_it(ledger):
    ledger.append([pool("decay-elo"), opening("a", 500)])
    ledger.start_season("spring", at="2024-03-31", keep=0.5)  # 440 after 30 days
    assert (ratings(ledger), ratings(ledger, at="2024-04-10")) == ({"a": 220}, {"a": 210})


def test_a_deviation_rises_to_the_seasons_and_csr_forgets_its_peak(ledger):
    openings = [opening("a", 1900, 50, category="blitz"), opening("b", 1700, 200, category="blitz")]
    ledger.append([pool("csr"), *openings])
    assert (standing(ledger, "a").peak, standing(ledger, "a").floor) == (1900, 1500)
    ledger.start_season("spring", at=APRIL, keep=0.5, deviation=150)
    a, b = standing(ledger, "a"), standing(ledger, "b")
    assert (a.rating, a.deviation, a.peak, a.floor, b.rating, b.deviation) == (1700, 150, None, 100, 1600, 200)


def test_a_season_begins_before_the_results_of_its_instant_and_a_late_one_goes_by_its_date(ledger):
    ledger.append([pool(), win("a", "b"), win("b", "a", APRIL)])
    ledger.start_season("spring", at=APRIL, keep=0)
    ledger.append(win("c", "d", "2024-03-20"))
    assert ratings(ledger) == {"a": 1484, "b": 1516, "c": 1500, "d": 1500}
    assert board(ledger, season="first") == [(1, "a", 1516), (1, "c", 1516), (3, "b", 1484), (3, "d", 1484)]
    first, spring = ledger.seasons().rows
    assert (first.games, first.champion, first.shared_with, first.rating) == (2, "a", ["c"], 1516)
    assert (first.began, str(first.ended.date()), spring.began) == (None, APRIL, first.ended)
    assert (spring.games, spring.listed, spring.champion, spring.ended, spring.keep) == (1, 2, None, None, 0)


@pytest.fixture
def two_seasons(ledger):
    """The cheater wins the first season, ahead of Ana, and Bo leads the second."""
    games = [win("cheat", "x"), win("cheat", "y"), win("ana", "bo")]
    ledger.append([pool(), *games])
    ledger.start_season("spring", at=APRIL, keep=0.5)
    ledger.append(win("bo", "x", "2024-04-02"))
    return ledger


def test_a_ban_today_changes_a_past_champion_and_todays_ratings(two_seasons):
    ledger = two_seasons
    assert ledger.seasons().rows[0].champion == "cheat"
    assert ratings(ledger)["bo"] == 1508  # 1492 beats 1492
    preview = ledger.ban("cheat", reason="cheating", dry_run=True)
    told = [each.text for each in preview.consequences if each.kind == "champion"]
    assert told == ["The champion of the season first in p becomes ana, instead of cheat."]
    assert "champion" not in [each.kind for each in ledger.ban("x", reason="abuse", dry_run=True).consequences]
    ledger.ban("cheat", reason="cheating")
    assert (ledger.seasons().rows[0].champion, ledger.seasons().rows[0].games) == ("ana", 1)
    assert board(ledger, season="first") == [(1, "ana", 1516), (2, "bo", 1484)]
    assert [row[:2] for row in board(ledger, season="first", as_seen=True)[:2]] == [(1, "cheat"), (2, "ana")]
    assert ratings(ledger)["bo"] == approx(1492 + 32 * (1 - 1 / (1 + 10 ** (8 / 400))))


def test_a_card_has_the_seasons_figures_and_each_past_rank(two_seasons):
    ledger = two_seasons
    ledger.append([draw("bo", "ana", "2024-04-03"), win("ana", "bo", "2024-04-04")])  # both at 1508
    bo = standing(ledger, "bo")
    record = bo.season_games, bo.season_wins, bo.season_draws, bo.season_losses
    assert (bo.season, bo.games, record, bo.season_peak, bo.rating) == ("spring", 4, (3, 1, 1, 1), 1508, 1492)
    ledger.start_season("summer", at=JUNE)
    past = [(row.season, row.rank, row.listed, row.rating, row.games) for row in ledger.player("ana").seasons]
    assert past == [("spring", 1, 3, 1524, 2), ("first", 2, 5, 1516, 1)]
    assert [row.season for row in ledger.player("cheat").seasons] == ["first"]
    assert (standing(ledger, "bo").season_games, standing(ledger, "bo").season_peak) == (0, None)


def test_with_no_placements_an_absent_player_keeps_a_rank(ledger):
    ledger.append([pool(), win("a", "b")])
    ledger.start_season("spring", at=APRIL, keep=0.5, placements=0)
    ledger.start_season("summer", at=MAY, keep=0.5, placements=0)
    ledger.append(draw("c", "d", JUNE))
    assert board(ledger, season="spring") == [(1, "a", 1508), (2, "b", 1492)]
    assert [(row.season, row.rank) for row in ledger.player("b").seasons] == [("spring", 2), ("first", 2)]
    assert [row.champion for row in ledger.seasons().rows] == ["a", "a", None]


def test_a_card_and_a_past_board_make_no_pass_over_the_journal(two_seasons, monkeypatch):
    two_seasons.leaderboard()
    two_seasons.close()
    for way in ("_rewound", "_summed_up"):
        monkeypatch.delattr(Journal, way)
    with Ledger("ledger.db") as ledger:
        assert ledger.player("ana").seasons[0].rank == 2
        assert board(ledger, season="first")[1] == (2, "ana", 1516)


def test_a_past_board_is_that_of_a_ledger_which_ended_then_however_events_arrive(ledger):
    dates = ["2024-03-05", "2024-04-05", "2024-05-05", "2024-06-05"]
    games = [win(a, b, date) for date in dates for a, b in ("ab", "bc", "ca", "da")[: int(date[6]) - 2]]
    seasons = [{"type": "season", "pool": "p", "name": at, "at": at, "keep": 0.5} for at in (APRIL, MAY, JUNE)]
    ledger.append(pool())
    for event in [seasons[2], *games[::2], seasons[0], *games[1::2], seasons[1]]:
        ledger.append(event, changes=True)
    ledger.undo(ledger.start_season("mistake", at="2024-04-03", keep=0).position)
    in_order = sorted([*games[::2], *games[1::2], *seasons], key=lambda event: event["at"])
    for name, end in (("first", APRIL), (APRIL, MAY), (MAY, JUNE)):
        with Ledger(f"{name}.db") as short:
            short.append([pool(), *(event for event in in_order if event["at"] < end)])
            assert board(ledger, season=name, all=True) == board(short, all=True)


def _adds_up(ledger, player):
    """Each line begins where the last ended, and the last ends at the rating on the card."""
    for row in (row for row in ledger.player(player).rows if not row.seeded):
        history = ledger.history(player, category=row.category).rows
        statement = [line for line in ledger.explain(player).rows if line.category == row.category]
        for lines in (history, statement):
            assert [line.before for line in lines[1:]] == approx([line.after for line in lines[:-1]])
            assert lines[-1].after == approx(row.rating)
        assert sum(line.change for line in statement) == approx(row.rating)
    return [line.season for line in history if line.kind == "season"]


@pytest.mark.parametrize("system", GAME_SYSTEMS)
def test_history_and_statement_add_up_across_seasons_an_undo_and_a_rerating(ledger, system):
    blitz = {"category": "blitz"}
    ledger.append([pool(system, **({"half_life": 100} if system == "bayes" else {})), win("a", "b", **blitz)])
    ledger.append([win("a", "c", "2024-03-30", **blitz)])
    spring = ledger.start_season("spring", at="2024-04-01T12:00:00Z", keep=0.5)
    ledger.append(win("a", "b", "2024-04-01T13:00:00Z", **blitz))
    ledger.start_season("summer", at="2024-04-03", keep=0.8)
    assert _adds_up(ledger, "a") == ["spring", "summer"]
    assert [line.cause for line in ledger.explain("a").rows if line.kind == "season"] == ["spring", "summer"]
    ledger.start_season("backdated", at="2024-03-02", keep=0.3)
    assert _adds_up(ledger, "a") == ["backdated", "spring", "summer"]
    ledger.undo(spring.position)
    assert _adds_up(ledger, "a") == ["backdated", "summer"]
    rerated = ledger.rerate(system="elo" if system == "csr" else "csr")
    assert _adds_up(ledger, "a") == ["backdated", "summer"]
    ledger.undo(rerated.position)
    assert _adds_up(ledger, "a") == ["backdated", "summer"]


def _tournament(id, at):
    seats = [{"id": name, "agreement": share, "votes": 20} for name, share in (("a", 70), ("b", 50))]
    return {"type": "tournament", "id": id, "pool": "p", "format": "5min", "at": at, "players": seats}


def test_tsr_has_seasons_but_none_before_a_recorded_tournament(ledger):
    ledger.append([pool("tsr"), _tournament("t1", "2024-03-01")])
    earned = ratings(ledger)["a"]
    with pytest.raises(Refused, match="tsr is never recomputed"):
        ledger.start_season("early", at="2024-02-01")
    ledger.start_season("spring", at=APRIL, keep=0.5, placements=2)
    assert ratings(ledger)["a"] == approx((earned + 1500) / 2)
    ledger.append(_tournament("t2", MAY))
    assert standing(ledger, "a").unlisted.startswith("1 more placement tournament; your deviation")
    assert (_adds_up(ledger, "a"), [row.games for row in ledger.seasons().rows]) == (["spring"], [1, 1])


@pytest.mark.parametrize(
    ("name", "terms", "cause"),
    [
        ("first", {}, "the name of the time before any season"),
        ("spring", {}, "to change it, undo"),
        ("other", {"at": APRIL}, "begins at that very moment"),
        ("other", {"keep": 1.5}, "keep"),
        ("other", {"deviation": 351}, "may not exceed a newcomer's, which is 350"),
        ("other", {"placements": -1}, "placements"),
    ],
)
def test_a_season_that_makes_no_sense_is_refused(ledger, name, terms, cause):
    ledger.append(pool("glicko2"))
    ledger.start_season("spring", at=APRIL)
    with pytest.raises(Refused, match=cause):
        ledger.start_season(name, **terms)


def test_a_season_that_has_not_begun_is_not_found(two_seasons):
    with pytest.raises(NotFound, match=r"has no season 'sprng'.*spring"):
        two_seasons.leaderboard(season="sprng")
    with pytest.raises(NotFound):
        two_seasons.leaderboard(season="spring", at="2024-03-15")


def test_the_feed_carries_a_season_and_its_undoing(ledger):
    before = ledger.append([pool(), win("a", "b")]).position
    begun = ledger.start_season("spring", at=APRIL, keep=0.5).position
    feed = ledger.changes(before)
    assert [(row.player, row.rating, row.listed) for row in feed.rows] == [("a", 1508, False), ("b", 1492, False)]
    assert [(news.season, str(news.began.date())) for news in feed.seasons] == [("spring", APRIL)]
    ledger.undo(begun)
    assert [(news.season, news.began) for news in ledger.changes(begun).seasons] == [("first", None)]
    assert (ledger.changes(before).rows, ledger.changes(before).seasons) == ([], [])


def test_the_curve_drops_at_a_season(two_seasons):
    points = [point.rating for point in two_seasons.ask(profile, "ana").curve]
    assert points == [1500, 1516, 1516, 1508]


def test_a_rebuild_has_the_seasons(two_seasons):
    two_seasons.set_name("cheat", "Champ")
    two_seasons.rebuild("out.db")
    with closing(sqlite3.connect("out.db")) as out:
        seasons = out.execute("SELECT season, games, listed, champion, name, keep FROM seasons").fetchall()
        assert seasons == [("first", 3, 5, "cheat", "Champ", None), ("spring", 1, 2, None, None, 0.5)]
        assert out.execute("SELECT season, name FROM standings WHERE player = 'cheat'").fetchall() == [
            ("spring", "Champ")
        ]
        assert out.execute("SELECT name1, name2 FROM games LIMIT 1").fetchall() == [("Champ", None)]
        assert out.execute("SELECT DISTINCT player FROM postings WHERE name = 'Champ'").fetchall() == [("cheat",)]
