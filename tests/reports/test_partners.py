from pytest import approx

from tests.postgres import execute
from tests.support import match, pool, run, teams, win


def test_a_history_has_partners_apart_from_opponents(ledger):
    mixed = [
        {"id": name, "team": team, "place": place}
        for name, team, place in zip("cadb", "yxyx", (1, 2, 1, 2), strict=True)
    ]
    ledger.append([pool(), teams("ab", "cd"), win("a", "b"), match({}, players=mixed), teams("e", "ac", "bd")])
    assert [(row.partners, row.opponents, row.opponent_count, row.score) for row in ledger.history("a").rows] == [
        (["b"], ["c", "d"], 2, 1),
        ([], ["b"], 1, 1),
        (["b"], ["c", "d"], 2, 0),
        (["c"], ["e", "b", "d"], 3, 0.5),
    ]
    assert run("history", "a").stdout.splitlines()[1].split()[:3] == ["When", "With", "Against"]


def test_a_teammate_is_no_opponent_and_has_a_record_of_their_own(ledger):
    ledger.append([pool(), teams("ab", "cd"), teams("ef", "ag"), teams("ab", "hi")])
    # a has 1516, and with g averages 1508 against 1500; then 1499.63, and with b averages 1507.82.
    records = ledger.partners("a").select("partner", "games", "wins", "losses", "change").rows()
    assert records == [("b", 2, 2, 0, approx(16 + 15.64, abs=0.005)), ("g", 1, 0, 1, approx(-16.37, abs=0.005))]
    assert ledger.versus("a")["opponent"].to_list() == list("cdefhi")
    assert ledger.versus("a", "c").select("wins", "expected", "change").rows() == [(1, 0.5, 8)]
    assert ledger.versus("a", "b").is_empty()
    assert run("partners", "a", "--format", "csv").stdout.splitlines()[1].startswith("p,b,2,2,0,0,")


def test_the_tables_know_sides_places_shares_and_weights(ledger):
    seats = [
        {"id": "a", "team": "x", "place": 2},
        {"id": "b", "team": "x", "place": 2, "share": 0.5},
        {"id": "c", "place": 1},
    ]
    ledger.append([pool(), match({}, players=seats, weight=2), win("a", "b")])
    columns = ("sides", "side2", "score1", "place1", "share2", "weight", "others")
    assert ledger.table("games").select(columns).rows() == [
        (2, 1, None, 2, 0.5, 2, '[{"player":"c","place":1,"side":2}]'),
        (2, 2, 1, None, 1, 1, None),
    ]
    postings = ledger.table("postings").select("player", "side", "share", "after").rows()
    assert postings[:3] == [("a", 1, 1, 1468), ("b", 1, 0.5, 1484), ("c", 2, 1, 1532)]


def test_tables_from_before_there_were_teams_gain_their_columns(ledger, db):
    ledger.append([pool(), teams("ab", "cd")])
    ledger.rebuild(db)
    execute(db, "ALTER TABLE postings DROP COLUMN side", "CREATE VIEW mine AS SELECT player FROM postings")
    ledger.rebuild(db)
    assert execute(db, "SELECT player, side FROM postings JOIN mine USING (player) WHERE side = 2") == [
        ("c", 2),
        ("d", 2),
    ]
