"""Rating systems in packages of their own: installed, edited, upgraded and removed."""

import importlib
import io
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from ledger import Ledger, LedgerError, Refused
from projections.state.rulebook import Rulebook
from projections.systems import plugins
from projections.systems.elo import ELO
from projections.systems.params import points
from tests import test_invariants
from tests.server.console.pages import signed_in, words
from tests.serving import Server
from tests.support import lines, opening, pool, ratings, run, run_json, win
from tests.test_docs import ROOT, blocks

(STAKES,), (PROJECT,) = (blocks(ROOT / "CONTRIBUTING.md", kind) for kind in ("python system", "toml system"))

# Elo with nine categories, whose step calls another module, which has a constant from a third.
MAPS = {
    "maps": """
from maps_change import change
from projections.engine.compiling import compiled
from projections.systems.base import System, elo_expected, outcome
from projections.systems.params import listing, points
from projections.systems.sides import weigh_lone_players


@compiled
def expect(sides, own, other, game, rules):
    return elo_expected(sides[own].rating - sides[other].rating, 400.0)


@compiled
def step(table, game, rules, past):
    weigh_lone_players(table, rules)
    for own in range(2):
        after = table.after[own]
        after.score = outcome(table.seats[own].score, table.seats[1 - own].score)
        after.expected = expect(table.sides, own, 1 - own, game, rules)
        after.rating += change(after, rules)


SYSTEM = System(
    name="maps",
    summary="Elo for each map",
    params=(points("start", 100, "a new rating"), points("pace", 10, "k"), *listing()),
    categories=tuple(f"map{number}" for number in range(9)),
    max_seats=2,
    step=step,
    weigh=weigh_lone_players,
    expect=expect,
    extras={"lead": lambda standing, rules: standing.rating - rules.start},
)
""",
    "maps_change": """
import maps_constants
from projections.engine.compiling import compiled


@compiled
def change(after, rules):
    return maps_constants.FACTOR * rules.pace * (after.score - after.expected)
""",
    "maps_constants": "FACTOR = 1\n",
}


class Packages:
    """A folder of installed packages. After each change, this process knows as little of them as a new one would."""

    def __init__(self, folder):
        self.folder = folder

    def install(self, package, entry, modules):
        info = self.folder / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[rating_ledger.systems]\nany = {entry}\n")
        for name, source in modules.items():
            (self.folder / f"{name}.py").write_text(source)
        self.forget()

    def edit(self, module, old, new):
        path = self.folder / f"{module}.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        self.forget()

    def remove(self, package):
        shutil.rmtree(self.folder / f"{package}-1.0.dist-info")
        self.forget()

    def forget(self):
        for path in self.folder.glob("*.py"):
            sys.modules.pop(path.stem, None)
        importlib.invalidate_caches()
        plugins._load_all.cache_clear()


@pytest.fixture
def packages(tmp_path, monkeypatch):
    (folder := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # it would hide a second edit within one second
    yield (installed := Packages(folder))
    installed.forget()


def install_stakes(packages):
    packages.install("stakes", "stakes:STAKES", {"stakes": STAKES})


@pytest.fixture
def club(packages):
    """A sealed ledger with a pool of stakes, `p`, and one of Elo."""
    install_stakes(packages)
    with Ledger() as ledger:
        ledger.append([pool("stakes", stake=7), pool("elo", "other"), win("a", "b"), win("a", "b", pool="other")])
        ledger.append([win("cheat", "a"), {"type": "rules", "pool": "p", "params": {"stake": 3}, "at": "2024-03-02"}])
        ledger.seal()


def test_the_guides_example_is_installed_by_pip_and_rates(packages):
    Path("project").mkdir()
    Path("project/stakes.py").write_text(STAKES)
    Path("project/pyproject.toml").write_text(PROJECT)
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "-t", packages.folder, "./project"], check=True)

    games = win("a", "b", "2024-03-02"), win("cheat", "a"), win("a", "c")
    run("append", "-", stdin=lines(pool("stakes", stake=7), *games))
    moves = run_json("ban", "cheat", "--reason", "cheating")["rows"]
    assert [(row["player"], row["after"]) for row in moves] == [("a", 114)]
    rows = run_json("leaderboard", "--all")["rows"]
    assert [(row["player"], row["rating"], row["unlisted"]) for row in rows] == [
        ("a", 114, None),
        ("b", 93, "1 more game"),
        ("c", 93, "1 more game"),
    ]


def test_the_state_machine_takes_a_plugin(packages, tmp_path, monkeypatch):
    install_stakes(packages)
    monkeypatch.setattr(test_invariants, "STEPS", 15)
    assert test_invariants.run("stakes", 0, tmp_path / "machine")["game"]


def test_a_ninth_category_is_its_players_own(packages, ledger):
    packages.install("maps", "maps:SYSTEM", MAPS)
    ledger.append([pool("maps"), win("a", "b", category="map8"), win("b", "c", category="map0")])
    Path("games.csv").write_text("date,winner,loser,category\n2024-03-02,c,a,Map7\n")
    ledger.import_files(["games.csv"])
    assert ratings(ledger) == {
        ("a", "map8"): 105,
        ("b", "map8"): 95,
        ("b", "map0"): 105,
        ("c", "map0"): 95,
        ("c", "map7"): 105,
        ("a", "map7"): 95,
    }
    assert [row.extras for row in ledger.player("a").rows] == [{"lead": -5}, {"lead": 5}]
    for wrong, cause in [({"category": "blitz"}, "must be 'map0'"), ({"clock": {"base": 60}}, "is needed in maps")]:
        with pytest.raises(Refused, match=cause):
            ledger.append(win("a", "b", **wrong))


def test_tune_searches_a_plugins_parameters(packages, ledger):
    packages.install("maps", "maps:SYSTEM", MAPS)
    ledger.append([pool("maps"), *(win("a", "b", f"2024-03-{day:02}", category="map0") for day in range(1, 21))])
    found = ledger.tune().about["params"]
    assert (list(found), found["pace"] > 10) == (["pace"], True)  # one player always wins, so faster is better


def test_an_edit_in_another_module_is_noticed_and_compiled(packages):
    packages.install("maps", "maps:SYSTEM", MAPS)
    with Ledger() as ledger:
        ledger.append([pool("maps"), opening("a", 100, category="map0"), win("a", "b", category="map0")])
        assert ratings(ledger)["a", "map0"] == 105
    packages.edit("maps_constants", "1", "3")
    with Ledger() as ledger:
        with pytest.raises(Refused, match=r"the rules of the system 'maps' have changed.*`rerate`"):
            ledger.leaderboard()
        ledger.rerate()
        assert ratings(ledger)["a", "map0"] == 115


@pytest.mark.parametrize(
    ("module", "old", "new", "counts"),
    [
        ("maps_change", "FACTOR *", "FACTOR +", True),
        ("maps", "max_seats=2", "max_seats=2, whole=True", True),
        ("maps_change", "    return", '    """Said."""\n\n    # And remarked.\n    return', False),
        ("maps", '"pace", 10', '"pace", 20', False),
        ("maps", "Elo for each map", "Maps", False),
    ],
)
def test_a_version_that_is_not_declared_goes_by_what_decides_ratings(packages, module, old, new, counts):
    packages.install("maps", "maps:SYSTEM", MAPS)
    before = Ledger.systems()[-1].version
    packages.edit(module, old, new)
    assert (Ledger.systems()[-1].version != before) == counts


def test_a_new_version_is_refused_until_a_rerate_which_keeps_the_pools_rules(club, packages):
    packages.edit("stakes", "    max_seats", '    version="2",\n    max_seats')
    packages.edit("stakes", "        *listing", '        points("bonus", 1, "unused"),\n        *listing')
    with Ledger() as ledger:
        for use in (lambda: ledger.append(win("a", "b")), ledger.seal, lambda: ledger.leaderboard("p")):
            with pytest.raises(Refused, match="to 2; either `rerate`"):
                use()
        assert "can be used again" in ledger.rerate("p").consequences[0].text
        ledger.append(win("a", "b", "2024-03-03"))
        assert ratings(ledger) == {"a": 103, "b": 90, "cheat": 107}
        assert sum(row.change for row in ledger.explain("a", pool="p").rows) == 103
        ledger.seal()
        audit = ledger.audit()
        assert (audit.ok, audit.seals) == (True, 2)
        assert "and 1 seal" in audit.checked[1]
        assert [line.partition(",")[0] for line in audit.unchecked] == ["Not checked: 1 seal"]
    packages.edit("stakes", '"bonus", 1', '"bonus", 9')
    with Ledger() as ledger:
        assert ledger.rules("p").params["bonus"] == 1


def test_without_its_plugin_only_that_pool_fails(club, packages):
    packages.remove("stakes")
    with Ledger() as ledger:
        uses = [ledger.seal, lambda: ledger.rerate("p"), lambda: ledger.table("standings")]
        for use in (*uses, lambda: ledger.leaderboard("p"), lambda: ledger.append(win("a", "b"))):
            with pytest.raises(Refused, match=r"the pool 'p' cannot be used: .* install `stakes==1\.0`"):
                use()
        ledger.append(win("c", "d", pool="other"))
        assert ratings(ledger, "other") == {"a": 1516, "b": 1484, "c": 1516, "d": 1484}
        assert [bool(info.unavailable) for info in ledger.pools()] == [True, False]
        assert [row.pool for row in ledger.player("a").not_yet_rated] == ["p"]
        assert (ledger.player("c").not_yet_rated, ledger.changes(0).left_out) == ([], ["p"])
        assert "unknown" in [each.kind for each in ledger.ban("cheat", reason="cheating").consequences]
        assert ledger.tick(seal=True).appended == 1
        audit = ledger.audit()
        assert (audit.ok, audit.seals, len(audit.unchecked)) == (True, 1, 2)
        with Ledger("copy.db") as copy:
            copy.restore(io.BytesIO(b"".join(ledger.export())))
            copy.rerate("p", system="elo")
            assert ratings(copy) == {"a": 1516, "b": 1484}
    assert "Warning: the pool 'p' cannot be used" in run("history", "a").stderr
    install_stakes(packages)
    with Ledger() as ledger:
        assert ratings(ledger) == {"a": 107, "b": 93}
        audit = ledger.audit()
        assert (audit.ok, audit.unchecked) == (True, [])


def test_the_feed_of_corrections_waits_for_a_plugin_and_loses_no_row(club, packages):
    with Ledger() as ledger:
        ledger.ban("cheat", reason="cheating")
        ledger.append(win("c", "d", pool="other", id="g"))
        ledger.void("g", pool="other")
    packages.remove("stakes")
    with Ledger() as ledger:
        with pytest.raises(LedgerError, match="has to wait: the pool 'p' cannot be used"):
            ledger.corrections()
        assert [row.player for row in ledger.corrections(pool="other").rows] == ["c", "d"]
        ledger.rerate("p", system="elo")
        assert ledger.corrections().left_out == ["p"]
    install_stakes(packages)
    with Ledger() as ledger:
        first = ledger.corrections().rows[0]
        assert (first.player, first.before, first.after) == ("a", 100, 107)


def test_the_server_takes_one_plugin_and_does_without_another(club, packages):
    packages.install("maps", "maps:SYSTEM", MAPS)
    with Ledger() as ledger:
        ledger.append([pool("maps", "gone"), win("a", "b", pool="gone", category="map0")])
        key = ledger.create_key("admin", "admin")
    packages.remove("maps")
    with Server("ledger.db") as server:
        api, console = server.client(key), signed_in(server, key)
        assert api.get("/v1/pools/p/leaderboard").json()["rows"][0]["rating"] == 100
        refusal = api.get("/v1/pools/gone/leaderboard")
        assert (refusal.status_code, "maps==1.0" in refusal.text) == (422, True)
        assert "The loser pays the winner" in words(console.get("/rules?pool=p"))
        for path in ("/", "/player?id=a"):
            assert "install" in words(console.get(path))
        assert "install" in words(console.get("/leaderboard?pool=gone"), 422)
        for path in ("/record", "/manage", "/manage/pool?pool=p", "/manage/new-pool"):
            assert console.get(path).status_code == 200
        assert "no seal is made" in server.log
    with Ledger() as ledger:
        ledger.publish("site")
    assert "maps" in Path("site/index.html").read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("range(9)", "range(65)", "65 categories, and the most is 64"),
        ('name="maps"', 'name="elo"', "another system called 'elo'"),
        ("@compiled\ndef step", "def step", "must be marked @compiled"),
        (", *listing()", "", "lacks the parameters active_days, min_games"),
        ('f"map{number}"', 'f"Map{number}"', "must be in lower case"),
        ('f"map{number}"', '"map"', "the category 'map' is declared twice"),
        ('"pace", 10', '"placements", 10', "a parameter cannot be called 'placements'"),
        ("max_seats=2", 'fields=[("games", "i4")]', "a field cannot be called 'games'"),
        ("from maps_change", "from absent", "No module named 'absent'"),
    ],
)
def test_a_broken_plugin_is_named_and_harms_no_other(packages, ledger, old, new, cause):
    install_stakes(packages)
    packages.install("maps", "maps:SYSTEM", MAPS)
    packages.edit("maps", old, new)
    with pytest.raises(Refused, match=f"`maps==1.0` cannot be loaded: .*{cause}"):
        ledger.create_pool("p", "maps")
    ledger.create_pool("p", "stakes")


def test_no_parameter_can_take_a_name_that_the_rules_have_already():
    own = vars(Rulebook(ELO, {}).seasons[0]).keys() - ELO.defaults.keys()
    assert len(own) > 5
    for name in own:
        with pytest.raises(ValueError, match="cannot be called"):
            replace(ELO, params=(*ELO.params, points(name, 1, "")))


def test_a_step_that_does_not_compile_is_blamed_and_spares_the_other_pools(packages, caplog):
    install_stakes(packages)
    packages.edit("stakes", "rules.stake", "rules.steak")
    with Ledger() as ledger:
        ledger.append([pool("stakes"), pool("elo", "other"), win("a", "b"), win("a", "b", pool="other")])
        with pytest.raises(LedgerError, match=r"of `stakes==1\.0`, failed to compile"):
            ledger.leaderboard("p")
        assert "steak" in caplog.text
        assert ratings(ledger, "other")["a"] == 1516


def test_a_ledger_of_built_in_systems_imports_no_plugin(packages, ledger):
    install_stakes(packages)
    ledger.append([pool(), win("a", "b", category="blitz")])
    ledger.close()
    with Ledger() as reopened:
        assert ratings(reopened)["a"] == 1516
    assert "stakes" not in sys.modules
