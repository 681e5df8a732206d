import io
from datetime import UTC, datetime, timedelta

import pytest

from ledger import Ledger, Refused
from tests.support import lines, match, opening, pool, ratings, win

TOURNAMENT = {"type": "tournament", "id": "t", "pool": "turbo", "format": "5min"}
TALLY = {"type": "tally", "id": "m", "pool": "turbo", "tournament": "t", "played": "e4"}


def seats(*players):
    return match({}, players=list(players))


def seat(id, score=1, **marks):
    return {"id": id, "score": score, **marks}


def verdict(type, **fields):
    return {"type": type, **fields}


REFUSALS = [
    ([], "an event must be a JSON object"),
    ({"pool": "p"}, "type: is missing"),
    ({"type": "gmae"}, "type: unknown type 'gmae'; did you mean 'game'?"),
    ({"type": "tick"}, "type: unknown type 'tick'"),
    (win("a", "b", nuetral=True), "nuetral: unknown field; did you mean 'neutral'?"),
    (seats(seat("a"), {"id": "b", "scor": 0}), "players[1].scor: unknown field; did you mean 'score'?"),
    (win("a", "b", clock={"base": 60, "inc": 1}), "clock.inc: unknown field"),
    (win("a", "b", clock={"base": 60, "days": 1}), "clock: must have `base`"),
    (win("a", "b", clock={"base": -1}), "clock.base: must be from 0 to 10,000,000"),
    (match({"a": 1, "b": 2, "c": 3}, margin=0), "margin: is one side's lead over the other, and this game has 3 sides"),
    (win("a", "b", margin=float("inf")), "margin: must be a finite number"),
    (win("a", "b", context=" "), "context: is empty"),
    (win("a", "b", id=None), "id: is missing"),
    (win("a", "b", id="@12"), "id: '@12' has the form of the ids that the ledger gives"),
    (win("a", "b", id="x" * 201), "id: is longer than 200 characters"),
    (win("a", " "), "players[1].id: is empty"),
    (win("a", "b\x1b[2J"), "players[1].id: holds the control character U+001B"),
    (win("a", 1.5), "players[1].id: must be text or a whole number"),
    (win("a", True), "players[1].id: must be text or a whole number"),
    (win("a", "[erased 900]"), "players: '[erased 900]' has the form that is kept"),
    (win("a", "b", rated="no"), "rated: must be true or false"),
    (seats(seat("a"), seat("a", 0)), "players: 'a' cannot play against themselves"),
    (seats(seat("é"), seat("e\u0301", 0)), "players: 'é' cannot play against themselves"),
    (seats(seat(7), seat("7", 0)), "players: '7' cannot play against themselves"),
    (seats(seat("a")), "players: needs at least 2"),
    (match({n: n for n in range(1001)}), "players: may have at most 1,000"),
    *(
        (seats(seat("a", bad), seat("b")), "players[0].score: must be a finite number")
        for bad in (float("nan"), float("inf"), "1", True)
    ),
    (seats(seat("a", None), seat("b")), "players[0].score: is missing"),
    (seats(seat("a", guest=True), seat("b")), "players: 'a' is not a guest"),
    (seats(seat("visitor", guest=False), seat("b")), "players: 'visitor' is a guest"),
    (win("a", "b", pool="ches"), "pool: there is no pool 'ches'; did you mean 'chess'?"),
    (win("a", "b", pool="chess"), "clock: a game in csr needs a `clock` or a `category`"),
    (match({"a": 1, "b": 2, "c": 3}, pool="chess"), "players: csr rates games of 2 players, and this has 3"),
    (win("a", "b", pool="turbo"), "type: the pool 'turbo' is tsr, which takes tallies and tournaments"),
    (win("a", "b", "01/02/2024"), "at: '01/02/2024' is not an ISO 8601 time"),
    (win("a", "b", 1700000000), "at: must be an ISO 8601 time"),
    (win("a", "b", "1799-12-31"), "at: is before the year 1800"),
    (win("a", "b", "8000-01-01"), "is more than 5 minutes in the future"),
    (win("a", "b", replaces="nothing"), "replaces: the pool 'p' has no game 'nothing'"),
    (pool("glicko", "new"), "system: unknown system 'glicko'; did you mean 'glicko2'?"),
    (pool("elo", "new", advantge=1), "params.advantge: elo has no such parameter; did you mean 'advantage'?"),
    (pool("elo", "new", k=-1), "params.k: must be a number from 0 to 1000, not -1"),
    (pool("tsr", "new", min_votes=2.5), "params.min_votes: must be a whole number"),
    (pool("csr", "new", min_deviation=400), "params.min_deviation: 400 is above max_deviation"),
    (pool("csr"), "pool: conflict: the pool 'p' is recorded at position 2 with other content"),
    (verdict("rules", pool="p", params={"k": 1}, at="2024-02-29"), "at: is before the pool's latest result"),
    (verdict("rules", pool="p", params={"tau": 1}), "params.tau: elo has no such parameter"),
    (opening("a", 1500, pool="chess"), "category: csr has several"),
    (opening("z", 1500, category="blitz"), "category: elo has no categories"),
    (opening("a", 1700, at="2024-03-02"), "at: would wipe out this player's rated result"),
    (opening("fresh", 1700, at="2024-03-02"), "at: would wipe out this player's rated result"),
    (opening("visitor", 1700), "player: 'visitor' is a guest"),
    (opening("z", 1500, 0), "deviation: must be from 1 to 1,000"),
    (TOURNAMENT | {"pool": "p"}, "type: the pool 'p' is elo, which takes games"),
    (TOURNAMENT | {"format": "blitz"}, "format: must be '5min'"),
    (TOURNAMENT | {"players": [{"id": "a", "top_ups": 4}]}, "players[0].top_ups: a player has at most 3 top-ups"),
    (
        TOURNAMENT | {"players": [{"id": "a", "votes": 9, "agreement": 101}]},
        "agreement: must be from 0 to 100",
    ),
    (TOURNAMENT | {"players": [{"id": "a", "agreement": 50}]}, "players[0]: give both `votes` and `agreement`"),
    (TOURNAMENT | {"players": [{"id": "a"}, {"id": "a"}]}, "players: 'a' is listed twice"),
    (TALLY | {"votes": {"é": "e4", "e\u0301": "d4"}}, "votes: 'é' votes twice"),
    (TALLY | {"votes": {"": "e4"}}, "votes: is empty"),
    (verdict("guest_left", player="a"), "player: 'a' is not a guest"),
    (verdict("ban", player="nobody", reason="cheating"), "player: there is no player 'nobody'"),
    (verdict("ban", player="a", reason="rude"), "reason: must be 'cheating', 'abuse' or 'underage'"),
    (verdict("ban", player="a", reason="abuse", keep_wins=True), "keep_wins: is only for cheating"),
    (verdict("ban", player="a", reason="abuse", note="x" * 2001), "note: must be text of at most 2,000 characters"),
    (verdict("unban", player="a"), "player: 'a' is not banned"),
    (verdict("void", pool="p"), "target: is missing"),
    (verdict("void", pool="p", target="@pool"), "target: '@pool' is a pool event"),
    (verdict("unvoid", pool="p", target="g1"), "target: 'g1' is not void"),
    (verdict("void", batch=9999), "batch: the log ends at position"),
    (verdict("merge", player="a", into="a"), "into: 'a' is 'a'"),
    (verdict("merge", player="a", into="visitor"), "into: 'visitor' is a guest"),
    (verdict("unmerge", player="a"), "player: 'a' is not merged"),
]


@pytest.mark.parametrize(("event", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_a_refusal_names_line_field_and_cause_and_stores_nothing(ledger, event, message):
    ledger.append([pool(), pool("csr", "chess"), pool("tsr", "turbo"), win("a", "b", id="g1")])
    ledger.append(seats(seat("visitor", guest=True), seat("a")))
    before = list(ledger.export()), ratings(ledger)
    with pytest.raises(Refused) as refusal:
        ledger.append([win("fresh", "a"), event])
    assert str(refusal.value).startswith("line 2: ")
    assert message in str(refusal.value).splitlines()[0]
    assert (list(ledger.export()), ratings(ledger)) == before


def test_a_fault_after_many_chunks_takes_them_all_back(ledger):
    ledger.append(pool())
    with pytest.raises(Refused, match="line 7001: players"):
        ledger.append([*(win(f"a{n}", "b") for n in range(7000)), match({"a": 1})])
    assert (ledger.position, ledger.player_names()) == (2, [])


def test_a_clock_may_be_five_minutes_fast(ledger):
    ledger.append([pool(), win("a", "b", datetime.now(UTC) + timedelta(minutes=4))])
    with pytest.raises(Refused, match="in the future"):
        ledger.append(win("a", "b", datetime.now(UTC) + timedelta(minutes=6)))


def test_an_opening_may_come_before_results_or_reset_them(ledger):
    ledger.append([pool(), win("a", "b")])
    ledger.append([opening("a", 1900, at="2024-02-01"), opening("b", 1200, at="2024-04-01", reset=True, games=7)])
    assert ratings(ledger) == pytest.approx({"a": 1900 + 32 / 11, "b": 1200})
    assert [row.kind for row in ledger.history("b").rows] == ["game", "opening"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\ufeff\r\n{"type": "pool", "pool": "p", "system": "elo"}\r\n\r\n{"type": "x"}', "line 4: type: unknown"),
        ("\n" + lines(pool()) + "{oops}\n", "line 3: not valid JSON: key must be a string at column 2"),
        (lines(pool(), match({"a": float("nan"), "b": 1})), r"line 2: players\[0\].score: must be a finite number"),
        ("[" * 100_000, "line 1: not valid JSON: recursion limit"),
        (" " * (33 << 20), "line 1: longer than 32 MiB"),
    ],
    ids=["blank lines", "syntax", "NaN", "nesting", "length"],
)
def test_a_refused_first_file_names_its_own_line_and_creates_nothing(tmp_path, text, message):
    with Ledger() as ledger, pytest.raises(Refused, match=message):
        ledger.append_lines(io.BytesIO(text.encode()))
    assert list(tmp_path.iterdir()) == []


def test_a_first_dry_run_creates_nothing(tmp_path):
    with Ledger() as ledger:
        receipt = ledger.append([pool(), win("a", "b")], dry_run=True, changes=True)
    assert (receipt.appended, receipt.position, receipt.changes[0].after) == (2, 0, 1516)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT+12"])
def test_the_earliest_times_that_are_admitted_can_be_read_by_another_process(ledger, zone):
    ledger.init(zone)
    ledger.append([pool(), *(win("a", "b", f"1800-01-01T00:00{offset}") for offset in ("", "+23:59", "-23:59"))])
    assert ledger.audit().problems == []
