"""What must hold after any events. The numbers are those of docs/architecture.md."""

import io
from collections import Counter, defaultdict
from dataclasses import astuple, replace
from datetime import date, timedelta

import numpy as np
from pytest import approx

from ledger import Ledger, Refused
from projections.events import Unvoid
from projections.views.seal import exact_digests
from projections.views.standings import ContextStandings, Standings
from tests import reference

EPOCH = date(1970, 1, 1)


def boards(ledger, **when):
    return [ledger.leaderboard(info.pool, all=True, **when) for info in ledger.pools(**when)]


def values(ledger, **when):
    """What a read answers, but for names, which are always those of today."""
    return {
        board.pool: (board.system, board.as_of, Counter(repr(replace(row, player="", name="")) for row in board.rows))
        for board in boards(ledger, **when)
    }


def gist(outcome):
    """What a dry run must foretell."""
    if isinstance(outcome, Refused):
        return str(outcome)
    return outcome.appended, outcome.changes, outcome.correction and outcome.correction.rows


def check_now(machine):
    machine.catch_up()
    equals_a_rebuild(machine.ledger)
    equals_the_reference(machine)
    clears_whom_the_reference_does(machine)
    machine.answers[machine.ledger.position] = values(machine.ledger)
    if machine.sender.chance(0.4):
        machine.follower.stays_right(machine.ledger)


def check_the_whole_log(machine):
    ledger = machine.ledger
    for position, answer in machine.answers.items():
        assert values(ledger, position=position) == answer, position  # invariant 3
    for day in sorted({event.day for event in reference.only(reference.Dated, machine.log)}):
        equals_the_reference(machine, day)
    for name in ledger.player_names():
        lines_add_up(ledger, name)
    machine.follower.stays_right(ledger)
    assert ledger.audit().problems == []
    with Ledger(machine.folder / "restored.db", use_cache=False) as restored:
        restored.restore(io.BytesIO(b"".join(ledger.export())))
        assert boards(restored) == boards(ledger)
    retries_store_nothing(machine)


# Invariant 1


def equals_a_rebuild(ledger):
    with ledger.snapshots.take() as live, ledger.snapshots.take(from_log=True) as rebuilt:
        assert live.state.day == rebuilt.state.day
        assert exact_digests(live) == exact_digests(rebuilt)
        for name, pool in live.state.pools.items():
            assert (
                pool.journal.postings.slice().tobytes() == rebuilt.state.pools[name].journal.postings.slice().tobytes()
            )
            for player in np.arange(1, len(live.state.players) + 1)[live.state.position % 4 :: 4, None]:
                assert pool.seats_of(player).tolist() == pool.timeline.seats_of(player).tolist()


def clears_whom_the_reference_does(machine):
    expected = reference.Verdicts(reference.still_standing(machine.log)).cleared_by
    with machine.ledger.snapshots.take() as snapshot:
        assert {account: each.position for account, each in snapshot.state.verdicts.clearings.items()} == expected


def equals_the_reference(machine, day=None):
    if any(getattr(event, "package", None) for event in machine.log):
        return  # the reference does not know a plug-in's arithmetic. All other checks hold for it
    ledger, expected = machine.ledger, reference.ledger_from(machine.log, day)
    names = machine.event_log.names(event.player for event in machine.log if event.topic == "player")
    found = boards(ledger, at=day and EPOCH + timedelta(day))
    assert {board.pool for board in found} == set(expected.pools)
    for board in found:
        rows = {
            (names[person], category): row for (person, category), row in expected.pools[board.pool].board().items()
        }
        assert {(row.player, row.category) for row in board.rows} == set(rows), (board.pool, day)
        for row in board.rows:
            shown = (
                row.rating,
                row.deviation,
                row.games,
                row.level,
                row.rank is not None,
                (row.last_played - EPOCH).days,
            )
            assert shown == approx(astuple(rows[row.player, row.category]), abs=1e-6), (board.pool, day, row)
            ahead = [
                each for each in board.rows if each.rank and each.category == row.category and each.rating > row.rating
            ]
            assert row.rank in (None, len(ahead) + 1)
            machine.seen["an unlisted player" if row.rank is None else "a listed player"] += 1
    if day is None:
        assert day_and_closed_accounts(ledger) == (expected.day, expected.closed)
        guests_equal_the_reference(ledger, expected)
        contexts_equal_the_reference(machine, expected)
        last_boards_equal_the_reference(ledger, expected, names)


def last_boards_equal_the_reference(ledger, expected, names):
    for name, pool in expected.pools.items():
        for season, rows in pool.last_boards.items():
            listed = {(names[person], category): row.level for (person, category), row in rows.items() if row.listed}
            board = ledger.leaderboard(name, season=season)
            assert {(row.player, row.category): row.level for row in board.rows} == listed, (name, season)


def contexts_equal_the_reference(machine, expected):
    with machine.ledger.snapshots.take() as snapshot:
        for name, pool in snapshot.state.pools.items():
            assert pool.rulebook.contexts == expected.pools[name].system.contexts
            for context in pool.rulebook.contexts:
                board = ContextStandings(Standings(snapshot, pool), context)
                found = {
                    row.player: approx((row.rating, row.deviation, row.games, bool(listed)), abs=1e-6)
                    for row, listed in zip(board.rows[board.shown], board.listed[board.shown], strict=True)
                }
                assert found == expected.pools[name].context_board(context), (name, context)
                machine.seen["a rating in a context"] += len(found)


def day_and_closed_accounts(ledger):
    with ledger.snapshots.take() as snapshot:
        state = snapshot.state
    return state.day, {player for player in range(1, len(state.players) + 1) if state.verdicts.bans_of(player)}


def guests_equal_the_reference(ledger, expected):
    """They are on no board, but the feed has them."""
    ratings = {}
    for name, pool in expected.pools.items():
        for (person, category), standing in pool.standings.items():
            if person not in expected.closed:
                ratings[person, name, category] = standing.rating
    assert {key_of(row): row.rating for row in ledger.changes(0).rows} == approx(ratings, abs=1e-6)


# Invariant 2


def as_if_it_never_came(machine):
    """A fresh ledger is sent only what stands. It knows no undo, and no void or unvoid of a batch."""
    if (commands := standing_commands(machine)) is not None:
        with machine.fresh_ledger() as fresh:
            send_each(machine, fresh, with_openings_admitted(commands))
            assert values(fresh) == values(machine.ledger)
            assert day_and_closed_accounts(fresh) == day_and_closed_accounts(machine.ledger)
        machine.seen["a ledger that never had it"] += 1


def as_if_they_never_played(machine, player):
    if (commands := standing_commands(machine)) is not None:
        commands = [without(player, command) for command in commands[:-1]]  # the last is the ban
        day = EPOCH + timedelta(day_and_closed_accounts(machine.ledger)[0])
        with machine.fresh_ledger() as fresh:
            send_each(machine, fresh, filter(None, commands))
            assert values(fresh, at=day) == values(machine.ledger, at=day)
        machine.seen["a ledger that never had the cheater"] += 1


def standing_commands(machine):
    """Or None, if one result was picked out of a void batch: no ledger without that batch can be sent that."""
    events = reference.still_standing(machine.log)
    verdicts = reference.Verdicts(events)
    void_batches = [event for event in events if event.topic == "void" and event.whole]
    for unvoid in reference.only(Unvoid, events):
        if not unvoid.lifts and any(void.first <= unvoid.first <= void.last for void in void_batches):
            return None
    events = [event for event in events if not (verdicts.strikes(event) and verdicts.went_with_its_batch(event))]
    commands = [machine.commands[event.position] for event in events if event.position in machine.commands]
    return [each for each in commands if isinstance(each, tuple) or not (each["type"] == "undo" or "batch" in each)]


def with_openings_admitted(commands):
    """A result that an opening would wipe out may be struck by a later ban or merge, and then the opening may stand."""
    types = [command["type"] if isinstance(command, dict) else None for command in commands]
    last = max((index for index, kind in enumerate(types) if kind in ("ban", "merge")), default=0)
    return [
        command | {"reset": True} if types[index] == "opening" and index < last else command
        for index, command in enumerate(commands)
    ]


def send_each(machine, ledger, commands):
    """A refusal is no fault in itself, since the void of a game that never came is refused. The ratings will tell."""
    for command in commands:
        try:
            if isinstance(command, tuple):
                getattr(ledger, command[0])(*command[1:])
            else:
                ledger.append(command)
        except Refused as refusal:
            machine.note(f"the fresh ledger refused: {refusal}", [command])


def without(player, command):
    """The command as it would be had the player's sides never played, or None."""
    if isinstance(command, tuple):
        return command
    if command["type"] in ("opening", "adjustment") and command["player"] == player:
        return None
    if command["type"] == "opening":  # it was admitted, whatever is rated before it now
        return command | {"reset": True}
    if command["type"] == "tally":
        return command | {"votes": {name: move for name, move in command["votes"].items() if name != player}}
    own = next((seat for seat in command.get("players", ()) if seat["id"] == player), None)
    if own is None:
        return command
    seats = [seat for seat in command["players"] if side_of(seat) != side_of(own)]
    if command["type"] == "game" and len({side_of(seat) for seat in seats}) <= 2:
        # A game needs two sides to be stored, and another's `keep_wins` asks how many it was recorded with.
        seats.append(own | {"id": "nobody", "team": None, "party": None, "computer": True})
    return command | {"players": seats}


def side_of(seat):
    return seat.get("team") or seat["id"]


# What players and other programs see


def key_of(row):
    return row.number, row.pool, row.category


class Follower:
    """A site that keeps its own copy of the ratings, and asks now and then what has changed."""

    def __init__(self):
        self.copy, self.position = {}, 0

    def stays_right(self, ledger):
        feed = ledger.changes(self.position)
        for row in feed.rows:
            self.copy.pop(key_of(row), None)
            if not row.removed:
                self.copy[key_of(row)] = row
        assert self.copy == {key_of(row): row for row in ledger.changes(0).rows}, self.position
        self.position = feed.position
        listed = {(row.pool, row.player, row.category, row.rating) for row in self.copy.values() if row.listed}
        for board in boards(ledger):
            ranked = {(board.pool, row.player, row.category, row.rating) for row in board.rows if row.rank}
            assert ranked == {row for row in listed if row[0] == board.pool}


def lines_add_up(ledger, name):
    """Each line of a history begins where the last one ended, and it and the statement both come to the rating."""
    stated, reached = defaultdict(float), {}
    for row in ledger.explain(name).rows:
        stated[row.pool, row.category] += row.change
    for row in ledger.history(name).rows:
        assert reached.get((row.pool, row.category), row.before) == approx(row.before, abs=1e-9), (name, row)
        reached[row.pool, row.category] = row.after
    for row in ledger.player(name).rows:
        if not row.seeded:
            assert stated[row.pool, row.category] == approx(row.rating, abs=1e-6), (name, row)
            assert reached.get((row.pool, row.category), row.rating) == approx(row.rating, abs=1e-9), (name, row)


def retries_store_nothing(machine):
    """But for those of the spare pool, whose name may since have gone to another."""
    commands = [command for command in machine.sender.stored if command.get("pool") != "spare"]
    receipt = machine.ledger.append(commands)
    assert (receipt.appended, receipt.duplicates) == (0, len(commands))
