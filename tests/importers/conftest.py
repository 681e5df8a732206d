from datetime import UTC

import pytest

from ledger.importers.options import ImportOptions
from ledger.importers.reading import read_files
from ledger.importers.reconcile.game_events import game_events
from tests.importers.club import HEADER


class Read:
    """A reader's answer, in forms that a test can spell out."""

    def __init__(self, reading):
        self.events = list(game_events(reading.rows, "p"))
        self.games = [
            tuple(part for seat in event["players"] for part in (seat["id"], seat["score"])) for event in self.events
        ]
        self.times = [event["at"][:19].replace("T", " ").removesuffix(" 00:00:00") for event in self.events]
        self.ids = [event["id"] for event in self.events]
        self.lines = reading.rows["line"].to_list()
        self.skipped = dict(reading.skipped)
        self.problems = [str(problem) for problem in reading.problems]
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
    def read(content, name="r.csv", zone=UTC, **options):
        (reading,) = read_files([write(name, content)], ImportOptions(**options), zone, False, lambda *_: None)
        return Read(reading)

    return read


@pytest.fixture
def load(ledger, write):
    def load(rows, name="r.csv", header=HEADER, pool="p", **options):
        return ledger.import_files([write(name, "\n".join([header, *rows]))], ImportOptions(pool=pool, **options))

    return load
