import os

import pytest

from ledger import Ledger
from ledger.admission import batch

pytest_plugins = ["tests.postgres"]
pytest.register_assert_rewrite("tests.machine")
# Containers often set this. Each of the tests' hundreds of processes would then compile the package's source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """No test can touch the ledger or the cache of whoever runs it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RATING_LEDGER_DB", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def ledger(tmp_path):
    """The ledger that the command line uses by default."""
    with Ledger(tmp_path / "ledger.db") as opened:
        yield opened


@pytest.fixture
def streaming(monkeypatch):
    """Every stream counts as long, and so is read inside its write."""
    monkeypatch.setattr(batch, "MOST_HELD", -1)
