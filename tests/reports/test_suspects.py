import pytest

from tests.support import draw, loss, opening, pool, teams, win

BLITZ = {"category": "blitz"}
FIELD = [f"p{number}" for number in range(60)]


def club(system, **others):
    everyone = dict.fromkeys(FIELD, 1500) | others
    extra = BLITZ if system == "csr" else {}
    return [pool(system), *(opening(name, rating, 50, **extra) for name, rating in everyone.items())]


def signals(ledger, **options):
    return ledger.suspects(**options).select("player", "signal").rows()


@pytest.mark.parametrize("system", ["csr", "linear"])
def test_a_sudden_winning_stretch_stands_out_and_is_dated(ledger, system):
    ledger.append(club(system, cheat=1500))
    ledger.append(draw("cheat", name, "2024-03-01", **BLITZ) for name in FIELD[:20])
    ledger.append(win("cheat", name, "2024-03-02", **BLITZ) for name in FIELD[20:45])
    ledger.append(loss("cheat", name, "2024-03-03", **BLITZ) for name in FIELD[45:48])
    (row,) = ledger.suspects().to_dicts()
    assert (row["player"], row["signal"], row["games"], row["score"]) == ("cheat", "above_expectation", 25, 25)
    assert row["first"].day == row["last"].day == 2
    assert row["evidence"].startswith("Scored 25 of 25")
    assert not signals(ledger, at="2024-03-01")
    assert not signals(ledger, threshold=row["surprise"] + 0.1)


def test_a_newcomer_who_never_loses_stands_out_and_a_known_master_does_not(ledger):
    ledger.append([*club("elo", master=2300), *(win(one, name) for one in ("new", "master") for name in FIELD[:30])])
    assert signals(ledger) == [("new", "near_perfect"), ("new", "new_account")]


def test_points_from_one_opponent_name_the_opponent(ledger):
    ledger.append([pool(), *(win("booster", "feeder") for _ in range(12)), *(draw("booster", n) for n in FIELD[:5])])
    (row,) = ledger.suspects().to_dicts()
    assert (row["player"], row["signal"], row["opponent"], row["games"]) == ("booster", "fed", "feeder", 12)
    assert row["change"] == pytest.approx(ledger.versus("booster", "feeder")["change"][0])


def test_a_losing_run_says_when_it_reaches_the_floor(ledger):
    ledger.append([*club("csr", sandbagger=1900), *(loss("sandbagger", name, **BLITZ) for name in FIELD)])
    (row,) = ledger.suspects().to_dicts()
    assert (row["signal"], row["games"], row["change"], row["at_floor"]) == ("losing_run", 60, -400, True)
    assert row["evidence"].endswith("-400 points, down to the floor.")


def test_it_bans_nobody_and_leaves_out_only_those_banned_for_cheating(ledger):
    position = ledger.append([pool(), *(win("booster", "feeder") for _ in range(12))]).position
    assert signals(ledger) == [("booster", "fed")]
    assert ledger.position == position
    ledger.ban("booster", reason="abuse")
    assert ledger.suspects().select("player", "closed", "new").rows() == [("booster", True, False)]
    ledger.append(win("booster", "feeder"))
    assert ledger.suspects()["new"].to_list() == [True]
    ledger.ban("booster", reason="cheating", refund=True)
    assert not signals(ledger)
    assert signals(ledger, position=position)


@pytest.mark.parametrize("system", ["elo", "csr", "tsr"])
def test_an_empty_pool_has_none(ledger, system):
    ledger.append(pool(system))
    assert not signals(ledger)


def test_tournaments_count_too_and_one_may_be_empty(ledger):
    votes = [{"id": name, "votes": 20, "agreement": share} for name, share in (("seer", 99), ("a", 50), ("b", 50))]
    held = {"type": "tournament", "pool": "p", "format": "5min", "at": "2024-03-01"}
    ledger.append([pool("tsr"), *(opening(seat["id"], 1500, 50) for seat in votes)])
    ledger.append([*(held | {"id": n, "players": votes} for n in range(20)), held | {"id": "empty"}])
    assert ("seer", "near_perfect") in signals(ledger)


def test_the_later_feeders_of_a_boosted_account_are_named_beside_it(ledger):
    thrown = [
        win("booster", name) for name, count in (("first", 40), ("second", 21), ("third", 12)) for _ in range(count)
    ]
    ledger.append([*club("elo", booster=1500), *thrown, *(draw("booster", "p0") for _ in range(8))])
    row = ledger.suspects().filter(player="booster", signal="fed", opponent="first").row(0, named=True)
    assert row["feeders"] == ["first", "second", "third"]
    assert row["evidence"].endswith("Possible feeders: second (0-21), third (0-12).")


def test_in_team_games_a_feeder_is_on_the_other_side_and_a_teammate_is_none(ledger):
    ledger.append([pool(), *(teams("bt", f"f{filler}") for filler in "ghijklmnopqr")])
    fed = ledger.suspects().filter(signal="fed")
    assert sorted(fed.select("player", "opponent", "games", "feeders").rows()) == [
        ("b", "f", 12, ["f"]),
        ("t", "f", 12, ["f"]),
    ]
