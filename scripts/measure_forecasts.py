"""How well each system forecasts the games of some files, as a Markdown table for docs/systems.md.

python -m scripts.measure_forecasts football.csv doubles.csv
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from ledger import Ledger
from ledger.importers.options import ImportOptions
from projections.views.wording import decimal

SYSTEMS = ("bayes", "glicko2", "elo", "weng-lin")


def measure(file: Path) -> dict[str, str]:
    """Each system is tuned on the earlier games, and scored on the last fifth."""
    with TemporaryDirectory() as folder, Ledger(Path(folder, "ledger.db"), use_cache=False) as ledger:
        ledger.import_files([file], ImportOptions(pool="games", system="bayes"))
        tunings = {system: ledger.tune(system=system) for system in SYSTEMS}
    column = {"Games held out": f"{tunings['bayes']['games'][0]:,}"}
    for system, tuning in tunings.items():
        default, tuned = tuning["log_loss"]
        column[f"`{system}`, tuned (and as it comes)"] = f"{tuned:.4f} ({default:.4f})"
    column["`bayes`, tuned: win, draw or loss"] = decimal(tunings["bayes"]["three_way_log_loss"][1], 4)
    return column


def main() -> None:
    parser = argparse.ArgumentParser(description="Tune each system on each file, and print the held-out log losses.")
    parser.add_argument("files", nargs="+", type=Path, help="whatever `rating-ledger import` reads with no options")
    columns = {file.stem: measure(file) for file in parser.parse_args().files}
    rows = [["", *columns], ["---"] * (len(columns) + 1)]
    rows += [[label, *(column[label] for column in columns.values())] for label in next(iter(columns.values()))]
    for row in rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
