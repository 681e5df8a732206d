import csv
from pathlib import Path

import numpy as np
import pytest

from ledger.importers.options import ImportOptions
from scripts import simulate as simulator
from scripts.simulate import simulate, simulate_matched, simulate_teams
from tests.support import pool, ratings


def test_a_seed_fixes_the_season():
    assert simulate(500, 20, seed=3).frame().equals(simulate(500, 20, seed=3).frame())
    assert not simulate(500, 20, seed=3).frame().equals(simulate(500, 20, seed=4).frame())


def test_a_season_is_in_order_and_skewed_and_the_stronger_and_white_do_better():
    season = simulate(50_000, 500, days=10, cheaters=2, boosters=2, sandbaggers=2)
    assert (np.diff(season.time) > 0).all()
    assert season.frame()["time"][-1] < "2024-01-11"
    assert (season.white != season.black).all()
    assert np.sort(np.bincount(season.white))[-50:].sum() > 0.3 * len(season)
    assert 0.52 < season.score.mean() < 0.56
    assert season.score[season.skill[season.white] > season.skill[season.black]].mean() > 0.6
    assert season.frame()["white"][:2].to_list() == season.cheaters
    assert len({*season.cheaters, *season.boosters, *season.feeders, *season.sandbaggers}) == 8


def test_the_csv_and_the_events_are_the_same_games(monkeypatch):
    monkeypatch.setattr(simulator, "CHUNK", 40)
    season = simulate(100, 10)
    season.write_csv("season.csv")
    results = {1: "1-0", 0.5: "1/2-1/2", 0: "0-1"}
    assert list(csv.reader(Path("season.csv").read_text().splitlines()))[1:] == [
        [
            game["id"],
            game["at"],
            white["id"],
            black["id"],
            results[white["score"]],
            "{base}+{increment}".format(**game["clock"]),
        ]
        for game in season.events("p")
        for white, black in [game["players"]]
    ]


def test_too_few_players_for_the_planted_are_refused():
    with pytest.raises(ValueError, match="can't hold"):
        simulate(100, 3, boosters=1)


def test_team_games_have_distinct_players_and_the_stronger_side_and_the_cheaters_do_better():
    season = simulate_teams(3000, 40, cheaters=1)
    assert all(len(set(game.ravel())) == 10 for game in season.seats)
    won = season.scores == 13
    assert (won.sum(axis=1) == 1).all()
    strength = season.skill[season.seats].mean(axis=2)
    assert won[strength > strength[:, ::-1]].mean() > 0.65
    with_cheater = (season.seats == season.names.index(season.cheaters[0])).any(axis=2)
    assert won[1000:][with_cheater[1000:]].mean() > 0.8


def test_the_team_csv_and_the_events_are_the_same_games(ledger):
    season = simulate_teams(60, 12, team_size=3)
    season.write_csv("arena.csv")
    ledger.append([pool("bayes", "sent", margin_points=50), pool("bayes", "read", margin_points=50)])
    ledger.append(season.events("sent"))
    ledger.import_files(["arena.csv"], ImportOptions(pool="read"))
    assert ratings(ledger, "read") == ratings(ledger, "sent")


@pytest.mark.parametrize("team_size", [1, 5])
def test_a_matched_season_has_what_it_says_is_planted(team_size):
    season = simulate_matched(4_000, 300, team_size=team_size)
    assert season.seats.shape == (4_000, 2, team_size)
    assert all(len(set(game.ravel())) == 2 * team_size for game in season.seats)
    for kind, player, accomplices in season.cases:
        if kind == "fed_by_ten":
            own = np.isin(season.seats, accomplices).any(axis=2)
            assert own.sum() == 20
            assert (season.scores[own] == 0).all()
            assert (season.seats[:, ::-1][own] == player).any(axis=1).all()
