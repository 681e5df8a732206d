"""ledger.jsonl is release 0.1.0's export, after it had imported each file beside it into a pool of its own."""

from pathlib import Path

import pytest

from ledger import Conflict
from ledger.importers.options import ImportOptions
from tests.importers.club import counts
from tests.support import ratings

FIXTURES = Path(__file__).parents[1] / "fixtures" / "first-release-imports"


@pytest.fixture
def again(ledger, write):
    with (FIXTURES / "ledger.jsonl").open("rb") as export:
        ledger.restore(export)

    def again(name, old="", new="", saved_as=None, **options):
        text = (FIXTURES / name).read_text()
        file = write(saved_as or name, text.replace(old, new) if old else text + new)
        return ledger.import_files([file], ImportOptions(pool=Path(name).stem, **options))

    return again


def test_its_files_add_only_what_they_have_gained(ledger, again):
    position = ledger.position
    assert (counts(again("club.csv")), counts(again("open.pgn")), ledger.position) == ((0, 4), (0, 2), position)
    assert counts(again("club.csv", new="2024-01-05,Ana,Bo,1-0\n", saved_as="renamed.csv")) == (1, 4)
    assert counts(again("club.csv")) == (0, 4)
    assert ledger.audit().ok


@pytest.mark.parametrize(("name", "old", "new"), [("club.csv", "0-1", "1-0"), ("open.pgn", "Cy", "Cyril")])
def test_a_corrected_file_replaces_its_game(again, name, old, new):
    with pytest.raises(Conflict, match="changed in"):
        again(name, old, new)
    assert again(name, old, new, amend=True).appended == 1
    assert again(name, old, new).appended == 0


@pytest.mark.parametrize(
    ("name", "change", "right"),
    [
        ("league.csv", "score", {"Owls": 1516, "Hares": 1484}),
        ("links.csv", "score", {"Ana": 1516, "Bo": 1484}),
        ("cup.csv", "order of play", {"Ana": 1531.26, "Bo": 1484, "Cy": 1484.74}),
    ],
)
def test_a_file_that_it_misread_stops_until_it_is_amended(ledger, again, name, change, right):
    pool = Path(name).stem
    wrong = ratings(ledger, pool)
    with pytest.raises(Conflict, match=f"changed in {change}"):
        again(name)
    position = again(name, amend=True).position
    assert ratings(ledger, pool) == pytest.approx(right, abs=0.01) != wrong
    assert again(name).appended == 0
    ledger.void(batch=position)
    assert ratings(ledger, pool) == wrong
