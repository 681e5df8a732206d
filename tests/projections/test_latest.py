"""The latest standings, against a plain dictionary, and what it takes to wind them back."""

import numpy as np
import pytest

from projections.engine import latest
from projections.engine.journal import POSTING_FIELDS, Journal
from projections.engine.latest import NONE
from projections.recorded import segments
from projections.records import record_type

POSTING = record_type(POSTING_FIELDS)


class Postings:
    """A journal that grows a posting at a time, and notes which of its sealed segments are read."""

    def __init__(self):
        self.journal, self.players, self.read = Journal.empty(POSTING, self._shelf), [], set()

    def _shelf(self, rows):
        def segment(offsets=None):
            self.read.add(int(rows["index"][0]))
            return segments.in_memory(rows)(offsets)

        return segment

    def last_of_each(self):
        return {player: index for index, player in enumerate(self.players)}

    def post(self, players):
        for player in players:
            row = np.zeros(1, POSTING)
            row["player"], row["index"], row["previous"] = (
                player,
                len(self.players),
                self.last_of_each().get(player, NONE),
            )
            self.journal = Journal(self.journal.postings.extended(row), self.journal.latest.updated(row), row[:0])
            self.players.append(player)

    def take_away(self, count):
        del self.players[-count:]
        self.journal = self.journal.before(len(self.players))


@pytest.fixture
def postings(monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_ROWS", 4)
    monkeypatch.setattr(latest, "FEW_POSTINGS", 2)
    monkeypatch.setattr(latest, "UNSETTLED_SEATS", 8)
    return Postings()


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_posting_and_winding_back_leaves_each_standings_last(postings, seed):
    dice = np.random.default_rng(seed)
    for _ in range(60):
        postings.post(dice.integers(1, 120, 40).tolist())
        postings.take_away(int(dice.integers(1, 40)))
        assert postings.journal.latest.all[["player", "index"]].tolist() == sorted(postings.last_of_each().items())


def test_a_late_result_reads_no_old_segment_for_players_who_have_come_back(postings):
    postings.post([*range(1, 201), 3, 40, 77])
    postings.read.clear()
    postings.take_away(3)
    assert postings.read == set()
    assert postings.journal.latest.get(latest.key_of(np.array([3, 40, 77]), 0))["index"].tolist() == [2, 39, 76]
