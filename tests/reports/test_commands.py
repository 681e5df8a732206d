import csv
import json

import pytest
from typer.testing import CliRunner

from ledger.cli.main import app
from tests.postgres import execute
from tests.support import loss, pool, run, run_json, win

COMMANDS = {
    "diff --from 2024-03-10 --to 2024-03-20": "Risers",
    "what-if --param k=10 --without cy": "without cy",
    "what-if --system csr": "classical",
    "backtest": "Calibration",
    "backtest --system elo,glicko2 --param k=16,32 --calibration": "glicko2",
    "tune --holdout 0.5": "held out",
    "tune --holdout 0.5 --system elo --param k": "rerate --pool p --system elo --param k=",
    "predict =ana bo": "Expected",
    "versus =ana bo": "Latest",
    "versus bo": "=ana",
    "suspects": "against bo",
    "plot rating =ana --into r.svg": "Wrote r.svg",
    "plot distribution --into d.svg": "Wrote d.svg",
    "plot calibration --into c.svg": "Wrote c.svg",
}


@pytest.fixture(autouse=True)
def _games(ledger):
    ledger.append([pool(), *(win("=ana", "bo", f"2024-03-{day}") for day in range(10, 25)), loss("cy", "bo")])


def output(command):
    done = CliRunner().invoke(app, command, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.mark.parametrize(("command", "shown"), COMMANDS.items())
def test_each_command_has_each_format_and_writes_nothing(ledger, command, shown):
    position = ledger.position
    assert shown in output(command)
    answer = json.loads(output(f"{command} --format json --position {position - 1}"))
    assert answer["position"] == position - 1
    rows = list(csv.DictReader(output(f"{command} --format csv --position {position - 1}").splitlines()))
    assert [list(row) for row in rows] == [list(row) for row in answer["rows"]] != []
    assert "=ana" not in [cell for row in rows for cell in row.values()]
    assert ledger.position == position


def test_a_csv_with_no_rows_has_its_header():
    assert output("suspects --at 2020-01-01 --format csv").startswith("player,signal,")


def test_a_range_includes_both_of_its_ends():
    rows = json.loads(output("backtest --param k=0.1:0.3:0.1,7 --format json"))["rows"]
    assert sorted(row["k"] for row in rows) == [0.1, 0.2, 0.3, 7]


@pytest.mark.parametrize("values", ["k", "k=a", "k=1:5", "k=1:5:0", "k=5:1:1", "k=0:1e99:1", "k=nan:1:1"])
def test_a_grid_that_cannot_be_read_is_a_wrong_call(values):
    assert CliRunner().invoke(app, ["backtest", "--param", values]).exit_code == 2


def test_rebuild_runs_as_a_process(ledger):
    answer = run_json("rebuild", "--at", "2024-03-01", "--into", "ratings.db")
    assert (answer["as_of"][:10], answer["position"]) == ("2024-03-01", ledger.position)
    assert execute("ratings.db", "SELECT rank, player, rating FROM standings") == [(1, "bo", 1516), (2, "cy", 1484)]
    assert "is the ledger" in run("rebuild", "--into", "ledger.db", status=1).stderr
