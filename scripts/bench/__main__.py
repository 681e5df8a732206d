"""Runs the measures side by side, on seeded simulated games, and prints a Markdown table. It needs Linux."""

import argparse
import os
import platform
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.bench import commands, conditions, crowds, hindsight, month, scale, serving, soak, teams
from scripts.bench.rig import Rig

ON_REQUEST = (crowds.crowd_board, crowds.crowd_replays, crowds.install, conditions.conditions, month.month)
# Those that add games to the ledgers come last.
MEASURES = {
    measure.__name__: measure
    for measure in (
        *(commands.kernel, commands.files, commands.elo, commands.pgn, commands.board, commands.grid, commands.growth),
        *(hindsight.whole_history, hindsight.hindsight),
        *(teams.teams, teams.tuning, teams.matchmaking),
        *(serving.ban, serving.latency, serving.throughput, serving.pools),
        *(scale.many_pools, scale.import_memory, scale.memory, scale.busy),
        *(soak.soak, crowds.newcomers, crowds.other_pools),
        *ON_REQUEST,
    )
}
USUAL = [name for name, measure in MEASURES.items() if measure not in ON_REQUEST]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--games", type=int, default=1_000_000)
parser.add_argument("--only", default=",".join(USUAL), help=f"of: {', '.join(MEASURES)}")
parser.add_argument("--postgres", metavar="URL", help="a server on which to create, and then drop, scratch databases")
parser.add_argument("--keep", type=Path, default=Path(".bench"), help="the folder for ledgers that are built once")
options = parser.parse_args()
if unknown := set(options.only.split(",")) - MEASURES.keys():
    parser.error(f"no such measure: {', '.join(unknown)}")
if options.games < 200_000:
    parser.error("--games must be at least 200000")

print(f"{options.games:,} games; {platform.machine()}, {os.cpu_count()} cores; Python {platform.python_version()}\n")
print("| Measure | Figures | Value | Target | |\n| --- | --- | --- | --- | --- |")
Path(".bench").mkdir(exist_ok=True)  # /tmp may be memory, where a commit costs nothing
with TemporaryDirectory(dir=".bench") as folder, ExitStack() as stack:
    rig = Rig(options.games, Path(folder).absolute(), options.keep.absolute(), options.postgres, stack)
    for name, measure in MEASURES.items():
        if name in options.only.split(","):
            measure(rig)
