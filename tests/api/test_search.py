import pytest

from ledger import Ledger
from tests.support import pool, win

NAMES = ["Curaçao", "José", "Jose", "Capablanca, José Raúl", "Bo", "Bob", "sim-104", "Łukasz", "Ana Maria"]


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    with Ledger(tmp_path_factory.mktemp("search") / "club.db") as ledger:
        ledger.append([pool(), *(win(name, "x") for name in NAMES)])
        yield ledger


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("curacao", ["Curaçao"]),
        ("jose", ["Jose", "José", "Capablanca, José Raúl"]),
        ("José", ["José", "Jose", "Capablanca, José Raúl"]),
        ("bo", ["Bo", "Bob"]),
        (" sim-104 ", ["sim-104"]),
        ("LUKASZ", ["Łukasz"]),
        ("anamaria", ["Ana Maria"]),
    ],
)
def test_case_accents_and_spaces_do_not_matter(club, typed, found):
    assert club.search(typed) == found


def test_near_names_come_when_asked_for_and_after_the_others(club):
    assert club.search("Capablanka") == []
    assert club.search("Capablanka", near=True) == ["Capablanca, José Raúl"]
    assert club.search("bob", near=True) == ["Bob", "Bo"]
    assert club.search("zzzzz", near=True) == []
