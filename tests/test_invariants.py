"""A seeded state machine over every system and event type, which checks the invariants of docs/architecture.md."""

import io
import itertools
import os
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from pytest import approx

from ledger import Ledger, Refused
from ledger.importers.stored import Stored
from projections.events import TOPICS
from projections.systems import SYSTEMS
from projections.views.seal import pools_that_differ
from tests.support import pool

EXAMPLES = int(os.environ.get("INVARIANT_EXAMPLES", "25"))
MEMBERS, GUESTS = list("abcde"), ["g1", "g2"]
NAMES = st.sampled_from([*MEMBERS, *MEMBERS, *GUESTS])
# Few enough moments that ties, series and late results are all common.
MOMENTS = st.builds(
    lambda day, minutes: datetime(2024, 3, 29, 22, tzinfo=UTC) + timedelta(day, minutes=minutes),
    st.sampled_from([0, 1, 2, 20]),
    st.sampled_from([0, 30, 70, 200]),
)
RARELY = st.sampled_from([False] * 7 + [True])
CHANGES = {"csr": "advantage", "tsr": "draw_margin", "decay-elo": "decay_divisor", "glicko2": "advantage"}
PARAMS = {"tsr": {"min_votes": 2}, "csr": {"seed_games": 1}, "linear": {"min_games": 1}, "nsa": {"min_games": 2}}


def boards(ledger, **when):
    return [ledger.leaderboard(info.pool, all=True, **when) for info in ledger.pools(**when)]


def values(ledger, **when):
    """What a read answers, but for names, which a rename or an erasure changes in the past too."""
    return [
        (board.as_of, Counter(repr(replace(row, player="")) for row in board.rows)) for board in boards(ledger, **when)
    ]


def without(player, event, wins_kept=False):
    """The event as it would be had the player never existed, or None."""
    if event.get("player") == player:
        return None
    if event["type"] == "tally":
        return event | {"votes": {name: move for name, move in event["votes"].items() if name != player}}
    seats = [seat for seat in event.get("players", ()) if seat["id"] != player]
    if event["type"] == "game" and len(seats) < 2:  # it may still be a verdict's target
        return event | {"players": [{"id": "x", "score": 0}, {"id": "y", "score": 0}], "rated": False}
    if wins_kept and event["type"] == "game" and len(seats) == 2 < len(event["players"]):
        # Another's ban keeps only games that were recorded with two seats, and this one was not.
        seats.append({"id": "x", "score": 0, "computer": True})
    return event | {"players": seats} if "players" in event else event


class LedgerMachine(RuleBasedStateMachine):
    def __init__(self, system, seen):
        super().__init__()
        self.system, self.seen = SYSTEMS[system], seen
        self.folder = TemporaryDirectory()
        self.path = Path(self.folder.name, "ledger.db")
        self.ledger = Ledger(self.path)
        self.sent, self.answers, self.copy, self.followed, self.ids = [], {}, {}, 0, itertools.count()
        self.erased = False

    def teardown(self):
        try:
            if self.ledger.exists():
                self.check_the_whole_log()
        finally:
            self.ledger.close()
            self.folder.cleanup()

    def send(self, event):
        """Invariant 4: a dry run and a refusal leave no trace, and the dry run foretells the real thing."""
        event = {"id": f"e{next(self.ids)}"} | event
        before = list(self.ledger.export()), boards(self.ledger)
        try:
            preview = self.ledger.append(event, dry_run=True, changes=True)
        except Refused:
            preview = None
        with pytest.raises(Refused):
            self.ledger.append([event, {"type": "unban", "player": "nobody"}], changes=True)
        assert (list(self.ledger.export()), boards(self.ledger)) == before
        if preview and preview.appended:
            real = self.ledger.append(event, changes=True)
            assert real.changes == preview.changes
            assert (real.correction and real.correction.rows) == (preview.correction and preview.correction.rows)
            self.sent.append(event)
            self.answers[real.position] = values(self.ledger)

    def earlier_id(self, index, *types):
        ids = [event["id"] for event in self.sent if event["type"] in types]
        return ids[index % len(ids)] if ids else "none"

    @initialize()
    def create(self):
        seats = [{"id": name, "score": 0, "guest": name in GUESTS} for name in MEMBERS + GUESTS]
        everyone = {"type": "game", "id": "all", "pool": "other", "at": "2024-03-01", "players": seats}
        self.sent = [pool(self.system.name, **PARAMS.get(self.system.name, {})), pool("elo", "other"), everyone]
        self.ledger.init("Europe/Warsaw")
        self.ledger.append(self.sent)

    @rule(data=st.data(), count=st.integers(1, 4))
    def results(self, data, count):
        for _ in range(count):
            self.send(self.votes(data.draw) if not self.system.rates_games else self.game(data.draw))

    def game(self, draw):
        names = draw(st.lists(NAMES, min_size=2, max_size=min(self.system.max_seats, 4), unique=True))
        seats = [
            {"id": name, "score": draw(st.integers(0, 2)), "computer": draw(RARELY) and draw(RARELY)} for name in names
        ]
        flags = {"rated": not draw(RARELY), "neutral": draw(RARELY), "tournament_game": draw(RARELY)}
        replaces = self.earlier_id(draw(st.integers(0, 50)), "game") if draw(RARELY) else None
        clock = {"base": draw(st.sampled_from([60, 300]))}
        return {
            "type": "game",
            "pool": "p",
            "at": draw(MOMENTS),
            "players": seats,
            "clock": clock,
            "replaces": replaces,
        } | flags

    def votes(self, draw):
        event, name = {"pool": "p", "at": draw(MOMENTS)}, f"t{draw(st.integers(0, 3))}"
        if draw(st.booleans()):
            votes = draw(st.dictionaries(NAMES, st.sampled_from(["e4", "d4"]), min_size=3))
            return event | {"type": "tally", "tournament": name, "played": "e4", "votes": votes}
        counts = st.sampled_from([{}, {"votes": 5, "agreement": 40}, {"votes": 5, "agreement": 90}])
        players = [
            {"id": each, "wins": draw(st.integers(0, 1)), **draw(counts)}
            for each in draw(st.lists(NAMES, min_size=2, unique=True))
        ]
        return event | {
            "type": "tournament",
            "id": name,
            "format": "free" if draw(RARELY) else "5min",
            "players": players,
        }

    @rule(player=NAMES, at=MOMENTS, rating=st.integers(300, 2400), reset=st.booleans())
    def opening(self, player, at, rating, reset):
        category = "blitz" if self.system.categories else None
        self.send(
            {
                "type": "opening",
                "pool": "p",
                "player": player,
                "at": at,
                "rating": rating,
                "reset": reset,
                "category": category,
            }
        )

    @rule(at=MOMENTS, value=st.integers(5, 60))
    def change_rules(self, at, value):
        name = CHANGES.get(self.system.name, "k")
        self.send(
            {"type": "rules", "pool": "p", "at": at, "params": {name: value * (1000 if name == "decay_divisor" else 1)}}
        )

    @rule(player=st.sampled_from(GUESTS), at=MOMENTS)
    def guest_left(self, player, at):
        self.send({"type": "guest_left", "player": player, "at": at})

    @rule(
        player=NAMES,
        terms=st.sampled_from([{}, {"keep_wins": True}, {"since": "2024-03-31"}, {"reason": "abuse"}]),
        undo=st.booleans(),
    )
    def ban(self, player, terms, undo):
        self.send({"type": "ban", "player": player, "reason": "cheating"} | terms)
        if undo:
            self.send({"type": "unban", "player": player, "all": True})

    @rule(index=st.integers(0, 50), whole_batch=RARELY, undo=st.booleans())
    def void(self, index, whole_batch, undo):
        target = {"pool": "p", "target": self.earlier_id(index, "game", "tally", "tournament", "opening")}
        for type in ("void", "unvoid")[: 1 + undo]:
            self.send({"type": type} | ({"batch": max(self.answers, default=1)} if whole_batch else target))

    @rule(player=NAMES, into=NAMES, undo=RARELY)
    def merge(self, player, into, undo):
        self.send({"type": "merge", "player": player, "into": into})
        if undo:
            self.send({"type": "unmerge", "player": player})

    @rule(at=MOMENTS, player=NAMES, kind=st.sampled_from(["tick", "seal", "rename", "erase", "reopen"]))
    def upkeep(self, at, player, kind):
        if kind == "tick":
            self.ledger.tick(at + timedelta(3))
        elif kind == "seal":
            self.ledger.seal()
        elif kind == "reopen":
            self.ledger.close()
            self.ledger = Ledger(self.path)
        elif Stored(self.ledger.snapshots).numbers([player]):
            before = [rows for _, rows in values(self.ledger)]
            self.ledger.rename(player, f"{player}-{next(self.ids)}") if kind == "rename" else self.ledger.erase(player)
            assert [rows for _, rows in values(self.ledger)] == before
            self.erased |= kind == "erase"

    @precondition(lambda self: not self.erased)
    @rule(player=st.sampled_from(MEMBERS))
    def a_ban_is_as_if_they_never_played(self, player):
        """Invariant 2."""
        if any(
            (player in (e.get("player"), e.get("into")) and e["type"] in ("ban", "merge")) or "batch" in e
            for e in self.sent
        ):
            return
        before, as_of = [board.rows for board in boards(self.ledger)], boards(self.ledger)[0].as_of
        self.ledger.ban(player, reason="cheating")
        with TemporaryDirectory() as folder, Ledger(Path(folder, "clean.db")) as clean:
            clean.init("Europe/Warsaw")
            gone = {event.get("id") for event in self.sent if not without(player, event)}
            wins_kept = any(event.get("keep_wins") for event in self.sent)
            kept = [without(player, event, wins_kept) for event in self.sent if event.get("target", "") not in gone]
            # An opening that was accepted stays so, whatever is rated before it now.
            clean.append(
                event | {"reset": True} if event["type"] == "opening" else event for event in filter(None, kept)
            )
            assert values(self.ledger) == values(clean, at=as_of)
        self.ledger.unban(player)
        assert [board.rows for board in boards(self.ledger)] == before
        self.seen["compared with a clean ledger"] += 1

    @invariant()
    def live_ratings_equal_a_rebuild(self):
        """Invariant 1."""
        with self.ledger.snapshot() as live, self.ledger.snapshot(from_log=True) as rebuilt:
            assert pools_that_differ(live, rebuilt) == []
            for name, each in live.state.pools.items():
                assert (
                    each.journal.postings.slice().tobytes()
                    == rebuilt.state.pools[name].journal.postings.slice().tobytes()
                )

    @invariant()
    def a_follower_of_the_feed_stays_right(self):
        feed = self.ledger.changes(self.followed)
        for row in feed.rows:
            self.copy.pop((row.number, row.pool, row.category), None)
            if not row.removed:
                self.copy[row.number, row.pool, row.category] = row
        self.followed = feed.position
        assert self.copy == {(row.number, row.pool, row.category): row for row in self.ledger.changes(0).rows}
        listed = {(row.player, row.pool, row.category, row.rating) for row in self.copy.values() if row.listed}
        assert listed == {
            (r.player, b.pool, r.category, r.rating) for b in boards(self.ledger) for r in b.rows if r.rank
        }

    def check_the_whole_log(self):
        for position, answer in self.answers.items():
            assert values(self.ledger, position=position) == answer  # invariant 3
        for name in self.ledger.player_names():
            self.check_that_lines_add_up(name)
        assert self.ledger.append(self.sent).appended == 0
        assert self.ledger.audit().problems == []
        with Ledger(self.path.with_name("restored.db")) as restored:
            restored.restore(io.BytesIO(b"".join(self.ledger.export())))
            assert boards(restored) == boards(self.ledger)
        self.seen.update(row["type"] for row in self.ledger.log().rows)
        self.seen["rated"] += len(boards(self.ledger)[0].rows)

    def check_that_lines_add_up(self, name):
        stated, reached = defaultdict(float), {}
        for row in self.ledger.explain(name).rows:
            stated[row.pool, row.category] += row.change
        for row in self.ledger.history(name).rows:
            assert reached.get((row.pool, row.category), row.before) == row.before
            reached[row.pool, row.category] = row.after
        for row in self.ledger.player(name).rows:
            if not row.seeded:
                assert stated[row.pool, row.category] == approx(row.rating, abs=1e-6)
                assert reached.get((row.pool, row.category), row.rating) == row.rating


@pytest.mark.parametrize("system", SYSTEMS)
def test_invariants(system):
    search = settings(
        database=None,
        phases=[Phase.generate],  # shrinking would take many minutes, and a failure is only 30 steps
        deadline=None,
        max_examples=EXAMPLES,
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
    )
    other_input = set() if not SYSTEMS[system].rates_games else {"tally", "tournament"}
    seen, wanted = (
        Counter(),
        set(TOPICS) - other_input - {"season", "rerate", "undo", "clock", "guest", "name", "import"}
        | {"rated", "compared with a clean ledger"},
    )
    for number in range(10):  # further seeds only until every type of event has come up
        run_state_machine_as_test(seed(number)(lambda: LedgerMachine(system, seen)), settings=search)
        if set(+seen) >= wanted:
            break
    assert set(+seen) >= wanted
