import shutil
from datetime import datetime
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from ledger import Ledger
from ledger.store import batch_writer
from projections.days import moment_of
from tests.programs import missing
from tests.server.console.pages import NAMES, signed_in
from tests.serving import Server
from tests.support import draw, opening, pool, win

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def _voter(name, agreement, votes=20):
    return {"id": name, "agreement": agreement, "votes": votes, "wins": 1}


def _days():
    """Ana has 1516 after the first day. On the second she loses 32 × 0.523 = 16.7 to a cheater."""
    systems = {"p": "elo", "chess": "csr", "turbo": "tsr", "lobby": "linear", "fading": "decay-elo", "crowd": "elo"}
    voters = [_voter("tia", 70), _voter("tom", 50), _voter("tex", 90, votes=9)]
    yield (
        "2024-03-01",
        [
            *(pool(system, name) for name, system in systems.items()),
            win("ana", "bo", id="g1"),
            opening("wes", 1843, 50, pool="chess", category="blitz", games=40),
            opening("bea", 1600, 60, pool="chess", category="blitz", games=40),
            win("wes", "bea", pool="chess", category="blitz"),
            win("new", "newer", pool="chess", category="blitz"),
            opening("lin", 1850, pool="lobby", games=30),
            opening("fay", 500, pool="fading"),
            *(opening(f"n{number:03}", 2000 - number, pool="crowd") for number in range(120)),
            {
                "type": "tournament",
                "id": "t1",
                "pool": "turbo",
                "format": "10min",
                "at": "2024-03-01",
                "players": voters,
            },
        ],
    )
    yield "2024-03-02", [win("cheat", "ana", "2024-03-02"), draw("rude", "cy", "2024-03-02")]
    yield (
        "2024-03-03",
        [
            {"type": "rules", "pool": "p", "params": {"k": 24}, "at": "2024-03-03", "note": "calmer ratings"},
            {"type": "ban", "player": "cheat", "reason": "cheating", "note": "secret-note"},
            {"type": "ban", "player": "rude", "reason": "abuse", "note": "secret-note"},
            *(event for name in NAMES for event in _all_named(name)),
        ],
    )


def _all_named(name):
    """A pool, a tournament and a player."""
    voters = [_voter(name, 70), _voter("other", 50)]
    tournament = {"type": "tournament", "id": name, "pool": name, "format": "5min", "players": voters}
    return pool("tsr", name), tournament | {"at": "2024-03-03"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A public server whose ledger was written over three days. Tests that write to it use pools of their own."""
    with Ledger(tmp_path_factory.mktemp("console") / "site.db", by="secret-judge") as ledger:
        with pytest.MonkeyPatch.context() as patch:
            for day, events in _days():
                patch.setattr(batch_writer, "now", lambda day=day: moment_of(datetime.fromisoformat(f"{day}T20:00Z")))
                ledger.append(events)
        keys = {role: ledger.create_key(f"the-{role}", role) for role in ("reader", "service", "admin")}
        with Server(ledger.database.path, "--public") as server:
            clients = {role: signed_in(server, key) for role, key in keys.items()}
            yield SimpleNamespace(server=server, ledger=ledger, keys=keys, nobody=server.client(), **clients)


@pytest.fixture(scope="module")
def browser():
    """Of a module, not the session: Playwright keeps an event loop running in the tests' thread."""
    program = (
        shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium", "apt install chromium")
    )
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """It fails the test on an error in the browser's console, a dialog, or a request to another host."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(sent.url))
    yield page
    context.close()
    assert not faults
