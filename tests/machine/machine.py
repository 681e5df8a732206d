"""A ledger, and the steps that the state machine takes on it. One seed always gives the same run."""

import itertools
from collections import Counter
from dataclasses import dataclass, replace
from datetime import timedelta
from random import Random

import pytest

from ledger import EventLog, Ledger, Refused
from ledger.writer import Batch, ImportBatch
from projections.events import Import
from tests.machine import invariants
from tests.machine.sender import FIRST_MOMENT, GUESTS, MEMBERS, VISITOR, Sender

ZONE = "Europe/Warsaw"
UNDOABLE = {
    "ban",
    "unban",
    "void",
    "unvoid",
    "merge",
    "unmerge",
    "rules",
    "rerate",
    "season",
    "tick",
    "undo",
    "pool",
    "clear",
}


@dataclass
class Clock:
    """Stands for the module `time`."""

    now = FIRST_MOMENT + timedelta(days=30)

    def time_ns(self):
        return int(self.now.timestamp()) * 10**9


def set_up(ledger, pools):
    """Everyone appears before anything that may be taken back, so that all ledgers give them the same numbers."""

    def unrated_game(id, seats):
        return {"type": "game", "id": id, "pool": "other", "at": "2024-03-01", "rated": False, "players": seats}

    everyone = [{"id": name, "score": 0, "guest": name in GUESTS} for name in MEMBERS + GUESTS]
    visit = [{"id": VISITOR, "score": 0, "guest": True}, {"id": "a", "score": 0}]
    ledger.init(ZONE)
    ledger.append([*pools, unrated_game("everyone", everyone)])
    ledger.writer.append_batch(Batch([unrated_game("visit", visit)], pools=["p", "other"]), dry_run=False)


class Machine:
    def __init__(self, system, seed, folder, clock):
        self.folder, self.clock, self.random = folder, clock, Random(f"{system} {seed}")
        self.sender = sender = Sender(self.random)
        self.ledger = Ledger(folder / "ledger.db")
        self.first_pools = [sender.new_pool("p", system), sender.new_pool("other", "elo")]
        set_up(self.ledger, self.first_pools)
        self.set_up_until = self.ledger.position

        self.event_log = EventLog(env={"RATING_LEDGER_DB": str(folder / "ledger.db")})
        self.log = []  # typed events
        self.commands = {}  # by position, what was sent
        self.batches = []  # a position in each batch of several events
        self.erased = set()
        self.answers = {}  # by position, what a read gave when that was the end of the log
        self.follower = invariants.Follower()
        self.seen = Counter()  # which things have really happened
        self.numbers = itertools.count(1)
        self.catch_up()

    def close(self):
        self.ledger.close()
        self.event_log.close()

    def run(self, steps):
        sender = self.sender
        events = {sender.result: 22, sender.replacement: 3, sender.opening: 3, sender.guest_left: 1, sender.name: 1}
        events |= {sender.rules: 3, sender.season: 2, sender.rerate: 2, sender.ban: 3, sender.unban: 2}
        events |= {sender.void: 3, sender.unvoid: 2, sender.merge: 2, sender.unmerge: 1.5, sender.adjustment: 3}
        events |= {sender.clear: 1.5}
        others = {self.undo: 8, self.batch: 5, self.import_: 4, self.void_batch: 3, self.unvoid_batch: 3}
        others |= {self.spare_pool: 2, self.tick: 1.5, self.seal: 1, self.rename: 1, self.erase: 1.5}
        others |= {self.wrong_clock: 1, self.reopen: 3, self.ban_and_compare: 1.5}
        odds = events | others
        for number, step in enumerate(self.random.choices(list(odds), list(odds.values()), k=steps)):
            sender.progress = number / steps
            self.clock.now += timedelta(seconds=1)
            self.send(step()) if step in events else step()
            if sender.chance(0.7):  # otherwise the next write comes upon ratings that nobody has read
                invariants.check_now(self)
        invariants.check_now(self)
        invariants.check_the_whole_log(self)
        self.seen.update(event.topic for event in self.log)

    def catch_up(self):
        """Reads the new events as an analyst would, and returns them."""
        notifications = self.event_log.recorder.select_notifications(len(self.log) + 1, 1000)
        self.log += (new := [self.event_log.mapper.to_domain_event(each) for each in notifications])
        self.sender.systems = {pool.pool: pool.system for pool in self.ledger.pools()}
        return new

    def send(self, *commands, is_import=False):
        """Returns whether anything was stored."""
        changes = self.sender.chance(0.5)
        batch = (
            ImportBatch(commands, changes=changes, check=lambda log: None)
            if is_import
            else Batch(commands, changes=changes)
        )
        preview = self.preview(batch) if self.sender.chance(0.3) else None
        (receipt,) = self.ledger.writer.append_each([batch])
        if preview:
            assert invariants.gist(receipt) == invariants.gist(preview)
        if isinstance(receipt, Refused):
            self.note(f"refused: {receipt}", commands)
            assert self.catch_up() == []
            return False
        self.note(f"up to {receipt.position}", commands)
        by_id = {(each["type"], each.get("id", "@pool")): each for each in commands if isinstance(each, dict)}
        for event in self.catch_up():
            if command := by_id.get((event.topic, event.id)):
                self.commands[event.position] = command
                self.sender.stored.append(command)
        return receipt.appended > 0

    def preview(self, batch):
        """Invariant 4: a dry run and a refused batch leave no trace."""
        before = list(self.ledger.export()), invariants.boards(self.ledger)
        (preview,) = self.ledger.writer.append_each([batch], dry_run=True)
        spoilt = replace(batch, events=[*batch.events, {"type": "unban", "player": "nobody"}], changes=False)
        with pytest.raises(Refused):
            self.ledger.writer.append_batch(spoilt, dry_run=False)
        assert (list(self.ledger.export()), invariants.boards(self.ledger)) == before
        return preview

    def note(self, what, commands=()):
        """pytest shows these lines when the run fails."""
        print(what, *commands, sep="\n    ")

    def call(self, method, *arguments):
        """A write that is a method of Ledger, and no event that can be sent."""
        getattr(self.ledger, method)(*arguments)
        self.note(f"up to {self.ledger.position}: {method}{arguments}")
        if new := self.catch_up():
            self.commands[new[-1].position] = method, *arguments

    # Batches

    def batch(self):
        sender = self.sender
        kinds = [sender.result] * 10 + [sender.replacement, sender.opening, sender.ban, sender.void, sender.season]
        kinds += [sender.adjustment]
        if self.send(*(sender.pick(kinds)() for _ in range(sender.pick([2, 3, 5])))):
            self.batches.append(self.ledger.position)

    def import_(self):
        """As an importer sends it: new results, and with `--amend` also replacements, voids and merges."""
        sender = self.sender
        commands = [
            Import(pool="p", name=f"{next(self.numbers)}.csv", digest="0"),
            sender.result("p"),
            sender.result("p"),
        ]
        odds = {sender.replacement: 0.8, sender.void: 0.35, sender.merge: 0.35}
        commands += [amend() for amend, chance in odds.items() if sender.chance(chance)]
        if self.send(*commands, is_import=True):
            self.batches.append(self.ledger.position)

    # Taking back

    def take_back(self, command, what):
        if self.send(command):
            self.seen[what] += 1
            invariants.as_if_it_never_came(self)

    def undo(self):
        events = [event for event in self.log[self.set_up_until :] if event.topic in UNDOABLE]
        if events:
            topic = self.sender.pick(sorted({event.topic for event in events}))
            target = self.sender.pick([event for event in events if event.topic == topic][-3:])
            self.take_back(self.sender.event("undo", target=target.position), f"undo of {topic}")

    def void_batch(self):
        if self.batches:
            batch = self.sender.pick(self.batches[-3:])
            self.take_back(self.sender.event("void", batch=batch, with_edits=batch % 2 == 0), "void of a batch")

    def unvoid_batch(self):
        if voided := [command["batch"] for command in self.sender.stored if "batch" in command]:
            self.take_back(self.sender.event("unvoid", batch=self.sender.pick(voided)), "unvoid of a batch")

    def spare_pool(self):
        """Makes a pool with a result in it, or empties and undoes the one that there is."""
        sender = self.sender
        if "spare" not in sender.systems:
            self.send(sender.new_pool("spare", sender.pick(["linear", "elo", "csr"])))
            self.send(sender.result("spare"))
            return
        created = [event for event in self.log if event.topic == "pool"][-1]
        for event in [
            event
            for event in self.log
            if event.pool == created.pool and event.topic in ("game", "opening", "adjustment")
        ]:
            self.send(sender.event("void", pool="spare", target=event.id))
        self.take_back(sender.event("undo", target=created.position), "undo of pool")

    def ban_and_compare(self):
        judged = set(self.erased)
        for command in self.sender.stored:
            if command["type"] in ("ban", "merge"):
                judged |= {command["player"], command.get("into")}
        if innocent := [name for name in MEMBERS if name not in judged]:
            before, player = invariants.values(self.ledger), self.sender.pick(innocent)
            assert self.send(self.sender.event("ban", player=player, reason="cheating"))
            invariants.as_if_they_never_played(self, player)
            assert self.send(self.sender.event("unban", player=player))
            assert invariants.values(self.ledger) == before

    # Upkeep

    def tick(self):
        self.call("tick", self.sender.moment() + timedelta(days=self.sender.pick([1, 3])))

    def seal(self):
        self.call("seal")

    def wrong_clock(self):
        """A midnight passes with the clock 100 days ahead. Then the clock is set right, and the log repaired."""
        before = invariants.values(self.ledger)
        self.clock.now += timedelta(days=100)
        self.ledger.tick(seal=True)
        invariants.check_now(self)
        self.clock.now -= timedelta(days=100, seconds=-1)
        self.ledger.repair_clock()
        self.note(f"up to {self.ledger.position}: a wrong clock, and its repair")
        self.catch_up()
        assert invariants.values(self.ledger) == before

    def rename(self):
        player = self.sender.player()
        self.moves_no_rating("rename", player, f"{player}-{next(self.numbers)}")

    def erase(self):
        """Whoever has the name next is a new player. After a merge, the names of other accounts would go too."""
        player = self.sender.pick(MEMBERS)
        if not any(command["type"] == "merge" for command in self.sender.stored):
            self.moves_no_rating("erase", player)
            self.erased.add(player)
            self.send(self.sender.event("name", player=player, name="Another"))

    def moves_no_rating(self, *call):
        before = invariants.values(self.ledger)
        self.call(*call)
        assert invariants.values(self.ledger) == before

    def reopen(self):
        """From the cache, which may have lost some of its segments."""
        self.ledger.close()
        for segment in sorted(self.folder.glob("*-cache*/*")):
            self.seen["a segment in the cache"] += 1
            if self.sender.chance(0.05):
                segment.unlink()
        self.note("reopened")
        self.ledger = Ledger(self.folder / "ledger.db")

    def fresh_ledger(self):
        ledger = Ledger(self.folder / f"{next(self.numbers)}.db", use_cache=False)
        set_up(ledger, self.first_pools)
        return ledger
