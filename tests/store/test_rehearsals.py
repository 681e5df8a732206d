"""A long replay runs outside the write lock, and its answer is still exact."""

import io
import os
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import orjson
import pytest
from pytest import approx

from ledger import Ledger, Refused
from ledger.store import rehearsal
from ledger.store.rehearsal import Postponed
from ledger.writer import Batch
from projections.recorded.timeline import Timeline
from projections.state import pending
from projections.state.draft import HeadStart
from projections.state.serialise import rows_in
from projections.systems import SYSTEMS
from tests.machine.machine import set_up
from tests.machine.sender import Sender
from tests.machine.tiny import make_segments_tiny
from tests.support import pool, ratings, win

SEEDS = int(os.environ.get("INVARIANT_RUNS", "4")) // 2


@pytest.fixture
def replays(monkeypatch):
    """Makes ten games a long replay, and notes how many results each replay rates or each revision moves."""
    monkeypatch.setattr(rehearsal, "LONG_SEATS", 20)
    monkeypatch.setattr(rehearsal, "SHARED_SEATS", 0)
    sizes, replay, extended = [], pending.replay, Timeline.extended

    def replaying(inputs, journal, start):
        sizes.append(len(inputs.timeline) - start)
        return replay(inputs, journal, start)

    def extending(timeline, results):
        sizes.append(len(results.rows))
        return extended(timeline, results)

    monkeypatch.setattr(pending, "replay", replaying)
    monkeypatch.setattr(Timeline, "extended", extending)
    return sizes


def during_the_replay(monkeypatch, write, meanwhile):
    """Runs `meanwhile` once the write has been replayed, and gives the write's answer. A held lock would stop it."""
    rehearse, waiting = Postponed.rehearse, [meanwhile]

    def pausing(postponed):
        done = rehearse(postponed)
        if done.rated and waiting:
            waiting.pop()()
        return done

    with monkeypatch.context() as patch:
        patch.setattr(Postponed, "rehearse", pausing)
        answer = write()
    assert not waiting
    return answer


def assert_same_as_a_rebuild(ledger):
    def all_rows(from_log):
        with ledger.snapshots.take(from_log=from_log) as snapshot:
            return [(rows.slice().tobytes(), rows.heads.tobytes()) for rows in rows_in(snapshot.state)]

    assert all_rows(from_log=False) == all_rows(from_log=True)


HISTORY = [pool(), win("cheat", "a", "2024-03-02"), *(win(f"x{n}", f"y{n}", "2024-03-03") for n in range(100))]


def test_appends_go_on_while_a_ban_replays_and_its_answer_is_still_exact(db, monkeypatch, replays):
    with Ledger(db, lock_timeout=1) as ledger, Ledger(db, lock_timeout=1, use_cache=False) as other:
        ledger.append(HISTORY)

        def meanwhile():
            assert ledger.append(win("a", "b", "2024-03-04"), changes=True).changes[0].before == 1484
            other.append(win("cheat", "c", "2024-03-05"))
            replays.clear()

        answer = during_the_replay(monkeypatch, lambda: ledger.ban("cheat", reason="cheating"), meanwhile)
        assert max(replays) == 2  # only the games that came in the meantime
        moves = {row.player: (row.before, row.after) for row in answer.rows}
        expected = {"a": (1500.74, 1516), "b": (1483.26, 1484), "c": (1484.74, 1500)}
        assert moves == {player: approx(move, abs=0.005) for player, move in expected.items()}
        assert ledger.audit().ok


def test_a_late_game_during_the_replay_is_not_missed(ledger, monkeypatch, replays):
    ledger.append(HISTORY)
    late = win("y7", "x7", "2024-03-01")
    with Ledger() as other:
        during_the_replay(monkeypatch, lambda: ledger.ban("cheat", reason="cheating"), lambda: other.append(late))
    assert ratings(ledger)["x7"] == approx(1484 + 17.47, abs=0.005)
    assert ledger.audit().ok


def test_a_verdict_is_checked_again_after_its_replay(ledger, monkeypatch, replays):
    ledger.append([*HISTORY, win("a", "b", "2024-03-01", id="g")])
    with Ledger() as other, pytest.raises(Refused, match="was replaced"):
        during_the_replay(monkeypatch, lambda: ledger.void("g"), lambda: other.append(win("b", "a", replaces="g")))


def test_another_process_takes_a_long_replay_from_the_cache(ledger, replays):
    ledger.append(HISTORY)
    with Ledger() as server:
        assert ratings(server)["a"] == 1484
        ledger.ban("cheat", reason="cheating")
        replays.clear()
        assert ("a" in ratings(server), replays) == (False, [])


def test_appends_go_on_while_a_late_game_replays_though_they_take_its_position_and_its_number(
    ledger, monkeypatch, replays
):
    ledger.append(HISTORY)

    def meanwhile():
        assert ledger.append(win("x7", "other", "2024-03-04"), changes=True).changes[0].before == 1516
        replays.clear()

    late = win("newcomer", "x7", "2024-03-01")
    answer = during_the_replay(monkeypatch, lambda: ledger.append(late, changes=True), meanwhile)
    assert max(replays) == 1
    # x7 loses 16, wins 16.74 as the underdog by 16, and then 15.97 as the favourite by 0.74.
    changes = [(change.player, change.after, change.current) for change in answer.changes]
    assert changes == [("newcomer", 1516, 1516), ("x7", 1484, approx(1516.70, abs=0.005))]
    assert ratings(ledger)["other"] == approx(1484.03, abs=0.005)
    assert_same_as_a_rebuild(ledger)


def import_late_file(ledger):
    Path("late.csv").write_text("date,winner,loser\n2024-03-01,new,x7\n")
    return ledger.import_files(["late.csv"])


LATE = {
    "a game that nobody asks about": lambda ledger: ledger.append(win("y7", "x7", "2024-03-01")),
    "a stream": lambda ledger: ledger.append(iter([win("y7", "x7", "2024-03-01")])),
    "JSON Lines": lambda ledger: ledger.append_lines(io.BytesIO(orjson.dumps(win("y7", "x7", "2024-03-01")))),
    "an import": import_late_file,
    "a replacement": lambda ledger: ledger.append(win("y7", "x7", "2024-03-01", replaces="g"), changes=True),
    "a replacement that is dated later": lambda ledger: ledger.append(win("y7", "x7", "2024-03-04", replaces="g")),
    "an opening": lambda ledger: ledger.append(
        {"type": "opening", "pool": "p", "player": "new", "rating": 1700, "at": "2024-03-01"}
    ),
    "a game after an undo": lambda ledger: ledger.append(
        [event("undo", target=ledger.tick().position), early("y7", "x7")]
    ),
    "a re-rating": lambda ledger: ledger.rerate(system="glicko2"),
}


@pytest.mark.parametrize("what", LATE)
def test_only_what_came_in_the_meantime_is_left_for_the_lock(ledger, monkeypatch, replays, what):
    ledger.append([*HISTORY, win("x7", "y7", "2024-03-01", id="g")])

    def meanwhile():
        ledger.append(win("x7", "other", "2024-03-05"))
        ratings(ledger)
        replays.clear()

    during_the_replay(monkeypatch, lambda: LATE[what](ledger), meanwhile)
    ratings(ledger)
    assert max(replays) <= 2
    assert_same_as_a_rebuild(ledger)


def event(type, **fields):
    return {"type": type, **fields}


def early(winner, loser, **fields):
    return win(winner, loser, "2024-03-01", **fields)


def with_a_guest(game):
    return game | {"players": [game["players"][0] | {"guest": True}, game["players"][1]]}


JOINS = win("other", "a", "2024-03-05")
RULES = event("rules", pool="p", id="r", at="2024-03-03T12:00", params={"k": 10})
LAST = event("opening", pool="p", player="z", rating=1700, at="2024-03-04")
# A batch that is rehearsed, and one that overtakes it.
CLASHES = {
    "its newcomer joins as a guest": ([early("new", "x7")], [with_a_guest(win("new", "a", "2024-03-05"))]),
    "its newcomers join in another order": ([early("new", "newer")], [win("newer", "a", "2024-03-05")]),
    "its newcomer played in a past season": ([early("new", "x7")], [JOINS]),
    "a newcomer takes the number of one whom it bans, and is banned too": (
        [early("new", "x7"), win("newer", "x8", "2024-03-02"), event("ban", player="newer", reason="cheating")],
        [JOINS, win("new", "a", "2024-03-05"), event("ban", player="new", reason="cheating")],
    ),
    "it merges into its newcomer": ([early("new", "x7"), event("merge", player="x8", into="new")], [JOINS]),
    "it voids its own game": ([early("x6", "x7", id="own"), event("void", pool="p", target="own")], [JOINS]),
    "its player's name passes to another": (
        [early("x7", "x8")],
        lambda ledger: (ledger.erase("x8"), ledger.append(JOINS)),
    ),
    "part of it is stored": ([early("x6", "x7"), stored := win("x6", "x8", "2024-03-02", id="s")], [stored]),
    "one comes at the same instant": ([win("x6", "x7", "2024-03-02")], [win("x7", "x6", "2024-03-02")]),
    "another opening takes its row": (
        [event("opening", pool="p", player="new", rating=1700, at="2024-03-01", games=5)],
        [event("opening", pool="p", player="other", rating=1600, at="2024-03-05")],
    ),
    "its change of rules is stored at the very same position": (
        [early("x5", "x6"), win("x6", "x7", RULES["at"]), RULES],
        lambda ledger: (ledger.set_name("a", "A"), ledger.set_name("a", "B"), ledger.append(RULES)),
    ),
}


@pytest.mark.parametrize("clash", CLASHES)
def test_a_draft_is_used_only_as_far_as_it_is_still_right(ledger, monkeypatch, replays, clash):
    batch, overtaking = CLASHES[clash]
    ledger.append([HISTORY[0], event("season", pool="p", name="Next", at="2024-03-02"), *HISTORY[1:], LAST])
    with Ledger(use_cache=False) as other:
        meanwhile = partial(overtaking, other) if callable(overtaking) else partial(other.append, overtaking)
        during_the_replay(monkeypatch, lambda: ledger.append(batch), meanwhile)
    assert_same_as_a_rebuild(ledger)


@pytest.mark.parametrize("votes", [{"a": "d4"}, {"c": "e4"}], ids=["another agreement", "another voter"])
def test_a_tally_that_comes_while_its_tournament_is_rehearsed_counts(ledger, monkeypatch, replays, votes):
    def tally(id, votes):
        return event("tally", pool="p", tournament=id, at="2024-03-01", played="e4", votes=votes)

    def tournament(id, at):
        return event("tournament", pool="p", id=id, at=at, format="5min", players=[{"id": "a"}, {"id": "b"}])

    ledger.append(event("pool", pool="p", system="tsr", params={"min_votes": 1}))
    for id in ("late", *(f"t{number}" for number in range(20))):
        ledger.append(tally(id, {"a": "e4", "b": "d4"}) | {"id": f"{id}-1"})
    ledger.append([tournament(f"t{number}", "2024-03-03") for number in range(20)])
    late, last = tournament("late", "2024-03-02"), tally("late", votes) | {"id": "last"}
    during_the_replay(monkeypatch, lambda: ledger.append(late), lambda: ledger.append(last))
    assert_same_as_a_rebuild(ledger)


def test_late_games_on_both_sides_of_an_undo_are_rehearsed_only_once(ledger, replays):
    ledger.append(HISTORY)
    ledger.append([early("x5", "x6"), event("undo", target=ledger.tick().position), early("x6", "x7")])
    assert sum(size > 100 for size in replays) == 4  # the history's rows, its replay, and a move for each game
    assert_same_as_a_rebuild(ledger)


@pytest.mark.parametrize("system", SYSTEMS)
def test_no_posting_holds_a_position_or_the_number_of_another_player(system):
    def postings(db, before):
        voters = [{"id": "a", "votes": 20, "agreement": 70}, {"id": "b", "votes": 20, "agreement": 50}]
        tournament = event("tournament", pool="p", id="t", at="2024-03-01", format="5min", players=voters)
        with Ledger(db) as ledger:
            ledger.append([pool(system), pool(name="other"), *before])
            ledger.append(early("a", "b", category="blitz") if SYSTEMS[system].rates_games else tournament)
            with ledger.snapshots.take() as snapshot:
                rows = snapshot.state.pool("p").journal.postings.slice()
        assert rows["games"].tolist() == [1, 1]
        return {name: rows[name].tobytes() for name in rows.dtype.names if name != "player"}

    assert postings("first.db", []) == postings("later.db", [win("x", "y", pool="other")])


def test_a_game_that_takes_the_position_of_a_void_one_in_the_draft_can_be_voided_itself(monkeypatch, replays):
    games = [win("x6", "x7", "2024-03-04", id="first"), win("x6", "x8", "2024-03-04", id="second")]
    batch = [*games, event("void", pool="p", target="second"), event("ban", player="cheat", reason="cheating")]
    with Ledger(use_cache=False) as ledger:
        ledger.append([*HISTORY, JOINS])
        during_the_replay(monkeypatch, lambda: ledger.append(batch), lambda: ledger.set_name("a", "A"))
        ledger.append(event("void", pool="p", target="first"))
        assert ratings(ledger)["x6"] == 1516


def test_the_review_of_an_undo_does_not_replay_under_the_lock(ledger, monkeypatch, replays):
    ledger.append([*HISTORY, LAST])
    ban, replay, sizes_under_the_lock = ledger.ban("cheat", reason="cheating"), pending.replay, [0]

    def noting(inputs, journal, start):
        if ledger.writer._write_lock.locked():
            sizes_under_the_lock.append(len(inputs.timeline) - start)
        return replay(inputs, journal, start)

    monkeypatch.setattr(pending, "replay", noting)
    ledger.undo(ban.position)
    assert (ratings(ledger)["a"], max(sizes_under_the_lock)) == (1484, 0)


def test_a_write_that_keeps_being_overtaken_is_stored_in_the_end(db, monkeypatch, replays):
    with Ledger(db) as ledger, Ledger(db) as other:
        ledger.append(HISTORY)
        rehearse, overtakings = Postponed.rehearse, []

        def overtaken(postponed):
            with monkeypatch.context() as patch:
                patch.setattr(Postponed, "rehearse", rehearse)
                overtakings.append(other.append(win("c", "d", "2024-02-01")))
            return rehearse(postponed)

        monkeypatch.setattr(Postponed, "rehearse", overtaken)
        assert ledger.append(win("e", "f", "2024-03-01"), changes=True).changes[0].after == 1516
        assert len(overtakings) == rehearsal.MOST_REHEARSALS
        assert_same_as_a_rebuild(ledger)


class Newcomers(Sender):
    """New players keep turning up, and two writers often bring the same one."""

    step = 0

    def moment(self, *, late=0.3):
        return super().moment(late=late and 0.7)

    def players(self, count):
        names = super().players(count)
        new = [f"new{self.step * 10 + number}" for number in self.random.sample(range(10), count)]
        return [self.pick([name, other]) for name, other in zip(names, new, strict=True)]

    def seats(self, system):
        seats = super().seats(system)
        return [seat | self.maybe(0.1 if seat["id"].startswith("new") else 0, guest=True) for seat in seats]

    def batch(self):
        rare = [self.replacement, self.opening, self.guest_left, self.rules, self.season, self.rerate]
        rare += [self.ban, self.unban, self.void, self.unvoid, self.merge, self.unmerge]
        return [self.result() if self.chance(0.7) else self.pick(rare)() for _ in range(self.pick([1, 1, 2, 4]))]


@pytest.mark.parametrize("system", SYSTEMS)
def test_whatever_comes_during_a_rehearsal_the_result_is_that_of_a_rebuild(system, monkeypatch, tmp_path):
    make_segments_tiny(monkeypatch)
    seen, renumbered = Counter(), HeadStart._renumbered

    def noting(head_start, journal, seats):
        offered = renumbered(head_start, journal, seats)
        seen["renumbered" if offered is not journal else "taken over"] += 1
        return offered

    monkeypatch.setattr(HeadStart, "_renumbered", noting)
    for seed in range(SEEDS):
        with Ledger(db := tmp_path / f"{seed}.db") as ledger, Ledger(db, use_cache=False) as other:
            send_overtaking_batches(Newcomers(Random(f"{system} {seed}")), system, ledger, other, monkeypatch)
    assert seen["renumbered"]
    assert seen["taken over"]


def send_overtaking_batches(sender, system, ledger, other, monkeypatch):
    rehearse = Postponed.rehearse

    def send(ledger):
        sender.systems = {each.pool: each.system for each in ledger.pools()}
        with suppress(Refused):
            ledger.writer.append_batch(Batch(batch := sender.batch(), changes=sender.chance(0.5)), dry_run=False)
            sender.stored += batch

    def overtaken(postponed):
        with monkeypatch.context() as patch:
            patch.setattr(Postponed, "rehearse", rehearse)
            if sender.chance(0.7):
                send(other)
        return rehearse(postponed)

    set_up(ledger, [sender.new_pool("p", system), sender.new_pool("other", "elo")])
    with monkeypatch.context() as patch:
        patch.setattr(Postponed, "rehearse", overtaken)
        for step in range(40):
            sender.step, sender.progress = step, step / 40
            send(ledger)
            assert_same_as_a_rebuild(ledger)
