"""The manual is true: its examples run, its links lead somewhere, and its tables are the product's."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import textwrap
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from ledger.cli.index import INDEX_FILE
from scripts import command_index, python_page, systems_page
from tests.serving import Server
from tests.support import lines, pool, run, run_json, win

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, info):
    return re.findall(rf"^```{info}\n(.*?)^```$", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def name(page):
    return page.name


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:sh|python) run")], ids=name)
def test_the_examples_run(page):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    commands = [["bash", "-euo", "pipefail", "-c", "".join(blocks(page, "sh run"))]]
    for command in commands + [[sys.executable, "-c", block] for block in blocks(page, "python run")]:
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_files_that_the_manual_names_exist():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    paths = re.findall(r"`((?:ledger|projections|scripts|tests)/[\w/.]*)`", manual)
    assert len(paths) > 20
    assert {path for path in paths if not (ROOT / path).exists()} == {"ledger/queries/boards/busiest.py"}  # an example


def test_no_two_classes_have_one_name():
    files = {*ROOT.glob("ledger/**/*.py"), *ROOT.glob("projections/**/*.py")}
    files.remove(ROOT / "ledger/inputs.py")  # the events again, as they are sent
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    counts = Counter(re.findall(r"^class ([A-Z]\w*)", source, re.MULTILINE))
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_systems_page_is_made_by_the_product():
    page = systems_page.PAGE.read_text(encoding="utf-8")
    assert systems_page.filled(page) == page, "run `make docs`"
    assert systems_page.filled(page.replace("| 1651.602 |", "| 1 |")) == page


def test_the_python_reference_is_made_from_the_code():
    page = python_page.PAGE.read_text(encoding="utf-8")
    assert python_page.page() == page, "run `make docs`"
    assert "history(player, *, pool=None, category=None" in page


def test_the_index_of_commands_is_made_from_the_code():
    assert command_index.text() == INDEX_FILE.read_text(encoding="utf-8"), "run `python -m scripts.command_index`"


def test_the_tutorial_runs():
    program = "".join(blocks(ROOT / "docs/tutorial.md", "python tutorial"))
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, "ledger.undo" in program) == (0, True), done.stderr


def insert(path, before, text):
    source = Path(path).read_text(encoding="utf-8")
    assert before in source
    Path(path).write_text(source.replace(before, text + before, 1), encoding="utf-8")


def test_a_question_a_field_and_an_event_are_added_as_the_guide_says(tmp_path):
    for package in ("ledger", "projections"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    field, event, handler = (
        blocks(ROOT / "CONTRIBUTING.md", f"python {kind}")[0] for kind in ("field", "event", "handler")
    )
    insert("projections/events/results.py", "    neutral: bool", textwrap.indent(field, "    "))
    insert("projections/events/results.py", "class GuestLeft", event)
    insert("projections/events/__init__.py", "__all__", "from projections.events.results import Caution\n")
    insert("ledger/admission/decide/players.py", "def guest_left", handler)
    insert("ledger/admission/decide/__init__.py", "    events.Ban:", "    events.Caution: players.caution,\n")
    Path("ledger/queries/boards/busiest.py").write_text(blocks(ROOT / "CONTRIBUTING.md", "python question")[0])
    insert("ledger/reader.py", "from ledger.snapshots", "from ledger.queries.boards.busiest import busiest\n")
    insert("ledger/reader.py", "    rules = _read", "    busiest = _read(busiest)\n")

    caution = {"type": "caution", "id": "c1", "player": "a", "reason": "late"}
    sent = lines(pool(), win("a", "b", moves=41), caution)
    assert [run_json("append", "-", stdin=sent)["appended"] for _ in range(2)] == [3, 0]
    assert "moves: must be from 1 to 10,000" in run("append", "-", stdin=lines(win("a", "b", moves=0)), status=1).stderr
    assert "no player 'z'" in run("append", "-", stdin=lines(caution | {"id": "c2", "player": "z"}), status=1).stderr
    game, stored = run_json("log")["rows"][-2:]
    assert (game["moves"], caution.items() <= stored.items()) == (41, True)
    columns = "with Ledger().snapshots.take() as s: print(s.state.pool('p').timeline.results.column('moves'))"
    assert (
        subprocess.check_output([sys.executable, "-c", f"from ledger import Ledger\n{columns}"], text=True) == "[41]\n"
    )
    Path("games.csv").write_text("Date,White,Black,Result,Moves\n2024-03-02,a,b,1-0,23\n2024-03-03,a,b,0-1,\n")
    run("import", "games.csv")
    assert [row["moves"] for row in run_json("history", "b")["rows"]] == [41, 23, None]
    run("rebuild", "--tables", "games", "--into", "tables.db")
    with closing(sqlite3.connect("tables.db")) as tables:
        assert tables.execute("select moves from games order by at").fetchall() == [(41,), (23,), (None,)]
    assert run("busiest", "--format", "csv").stdout == "player,games\na,3\nb,3\n"
    with Server("ledger.db", "--public") as server:
        answer = server.client().get("/v1/pools/p/busiest?offset=1").json()
    assert answer == {"total": 2, "rows": [{"player": "b", "games": 3}]}


def test_the_demo_runs_twice_and_touches_no_other_ledger(monkeypatch):
    monkeypatch.setenv("RATING_LEDGER_DB", "mine.db")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for _ in range(2):
        tour = subprocess.run([sys.executable, "-m", "scripts.demo"], capture_output=True, text=True, check=True).stdout
    cheater = re.search(r"planted cheater, (\S+)\.", tour)[1]
    assert len(re.findall(rf"^1 +{cheater} ", tour, re.MULTILINE)) == 2  # before the ban, and as people saw it then
    assert "correction: ban of an account" in tour
    cheater = re.search(r"in which (\S+) cheats", tour)[1]
    assert re.search(rf"The champion of the season first in arena becomes [\w-]+, instead of {cheater}\.", tour)
    assert [path.name for path in Path().iterdir()] == [".demo"]
