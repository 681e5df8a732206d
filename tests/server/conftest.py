from types import SimpleNamespace

import pytest

from ledger import Ledger
from tests.serving import Server
from tests.support import pool, win

VOTES = {"votes": 20, "wins": 1}
TURBO = [{"id": "ana", "agreement": 70, **VOTES}, {"id": "bo", "agreement": 50, **VOTES}]


def _site(folder, *options):
    """A server with a pool of each sort, and a client for each role."""
    with Ledger(folder / "site.db") as ledger:
        ledger.append([pool("elo", "club"), pool("tsr", "turbo"), pool("csr", "chess"), pool("linear", "lobby")])
        ledger.append([win("ana", "bo", pool="club", id="g1"), win("ana", "bo", pool="chess", category="blitz")])
        ledger.append({"type": "tournament", "id": "t1", "pool": "turbo", "format": "5min", "players": TURBO})
        ledger.append(
            [pool("elo", "series"), *(win("sa", "sb", f"2024-0{month}-01", pool="series") for month in (1, 2))]
        )
        keys = {role: ledger.create_key(role, role) for role in ("reader", "service", "admin")}
        with Server(ledger.database.path, *options) as server:
            clients = {role: server.client(key) for role, key in (keys | {"nobody": None}).items()}
            yield SimpleNamespace(server=server, ledger=ledger, keys=keys, **clients)


@pytest.fixture(scope="session")
def closed_site(tmp_path_factory):
    """Shared, so each test uses pools and players of its own."""
    yield from _site(tmp_path_factory.mktemp("closed"))


@pytest.fixture(scope="session")
def public_site(tmp_path_factory):
    yield from _site(tmp_path_factory.mktemp("public"), "--public")


@pytest.fixture
def own_pool(closed_site, request):
    """A new elo pool on the closed site."""
    closed_site.ledger.append(pool(name=request.node.name))
    return request.node.name
