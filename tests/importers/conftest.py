from datetime import UTC
from itertools import chain

import pytest

from ledger.importers.files.fields import as_sent, scores_of
from ledger.importers.options import ImportOptions
from ledger.importers.reading import read_files
from projections.days import datetime_of
from tests.importers.club import HEADER


def seats_in(game):
    """Each seat's name, score and team."""
    return list(zip(game["players"], scores_of(game), game["teams"] or game["players"], strict=True))


def order_of(seats):
    """As `Ana & Bo > Cy = Di`."""
    ranks = {}
    for name, score, team in sorted(seats, key=lambda seat: -seat[1]):
        ranks.setdefault(score, {}).setdefault(team, []).append(name)
    return " > ".join(" = ".join(map(" & ".join, teams.values())) for teams in ranks.values())


class Read:
    """A reader's answer, in forms that a test can spell out."""

    def __init__(self, reading):
        self.events = [as_sent(game) for game in reading.rows.iter_rows(named=True)]
        seatings = [seats_in(game) for game in reading.rows.iter_rows(named=True)]
        self.games = [tuple(chain.from_iterable(seat[:2] for seat in seats)) for seats in seatings]
        self.orders = [order_of(seats) for seats in seatings]
        self.times = [
            f"{datetime_of(at, UTC):%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00") for at in reading.rows["at"]
        ]
        self.ids = reading.rows["id"].to_list()
        self.lines = reading.rows["line"].to_list()
        self.skipped = dict(reading.skipped)
        self.problems = [str(problem) for problem in reading.problems]
        self.notes = dict(reading.notes)
        self.frame = reading.rows
        self.understood = reading.understood


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def read(write):
    def read(content, name="r.csv", zone=UTC, uses_clocks=True, answer=None, **given):
        options = answer.applied_to(ImportOptions(**given)) if answer else ImportOptions(**given)
        (reading,) = read_files([write(name, content)], options, zone, uses_clocks, lambda *_: None)
        return Read(reading)

    return read


@pytest.fixture
def load(ledger, write):
    def load(rows, name="r.csv", header=HEADER, pool="p", **options):
        return ledger.import_files([write(name, "\n".join([header, *rows]))], ImportOptions(pool=pool, **options))

    return load
