"""The latest standings, against a plain dictionary, and what it takes to read them and to wind them back."""

from dataclasses import replace

import numpy as np
import pytest

from projections.engine.by_key import NONE, key_of
from projections.engine.journal import POSTING_FIELDS, Journal
from projections.recorded import segments
from projections.records import joined, record_type
from tests.machine.tiny import make_segments_tiny

POSTING = record_type(POSTING_FIELDS)


class Postings:
    """A journal that grows a posting at a time, and counts the rows that are read from its sealed segments."""

    def __init__(self):
        self.journal, self.players, self.read = Journal.empty(POSTING, self._shelf), [], 0

    def _shelf(self, rows):
        def segment(offsets=None):
            found = segments.in_memory(rows)(offsets)
            self.read += len(found)
            return found

        return segment

    def last_of_each(self):
        return {player: index for index, player in enumerate(self.players)}

    def post(self, players):
        for player in players:
            row = np.zeros(1, POSTING)
            row["player"] = player
            row["index"] = len(self.players)
            row["previous"] = self.last_of_each().get(player, NONE)
            journal = self.journal
            self.journal = replace(journal, postings=journal.postings.extended(row), latest=journal.latest.after(row))
            self.players.append(player)

    def settle_all_but(self, count):
        self.journal = self.journal.settled_at(max(len(self.players) - count, 0))

    def take_away(self, count):
        del self.players[-count:]
        self.journal = self.journal.before(len(self.players))

    def indices_of(self, players):
        found = self.journal.latest.get(key_of(np.array(players), 0))
        return dict(found[found["player"] != 0][["player", "index"]].tolist())


@pytest.fixture
def postings(monkeypatch):
    make_segments_tiny(monkeypatch)
    return Postings()


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_posting_settling_and_winding_back_leaves_each_standings_last(postings, seed):
    dice = np.random.default_rng(seed)
    for _ in range(30):
        postings.post(dice.integers(1, 120, 30).tolist())
        postings.settle_all_but(int(dice.integers(0, 30)))
        postings.take_away(int(dice.integers(1, 30)))
        latest, expected = postings.journal.latest, postings.last_of_each()
        assert joined(list(latest.parts()))[["player", "index"]].tolist() == sorted(expected.items())
        assert postings.indices_of(range(1, 121)) == expected
        assert latest.count_players(but=np.array([7, 500])) == len(expected.keys() - {7})


def test_a_standing_is_found_by_reading_one_block(postings):
    postings.post(range(1, 201))
    postings.settle_all_but(0)
    postings.read = 0
    assert postings.indices_of([77]) == {77: 76}
    assert postings.read == segments.BLOCK_ROWS


def test_a_late_result_reads_no_old_posting_for_players_who_have_come_back(postings):
    postings.post([*range(1, 201), 3, 40, 77])
    postings.settle_all_but(3)
    postings.read = 0
    postings.take_away(3)
    assert postings.read == 0
    assert postings.indices_of([3, 40, 77]) == {3: 2, 40: 39, 77: 76}
