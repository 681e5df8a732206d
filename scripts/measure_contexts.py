"""What surfaces and margins add to forecasts of tennis, as a Markdown table for docs/systems.md.

python -m scripts.measure_contexts tennis.csv

The file needs the columns tourney_date, surface, winner_name, loser_name, score, best_of and serve_margin.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from ledger import Ledger
from ledger.importers.options import ImportOptions

SPLIT = "2018-01-01"
BEST_OF_FIVE = 1.7  # the weight of such a match


def measure(file: Path, system: str, columns: dict[str, str]) -> str:
    """The system is tuned on the games before the split, and scored on the rest."""
    with TemporaryDirectory() as folder, Ledger(Path(folder, "ledger.db"), use_cache=False) as ledger:
        ledger.import_files([file], ImportOptions(pool="tennis", system=system, columns=columns))
        tuned = ledger.tune(split=SPLIT).row(1, named=True)
    return f"{tuned['log_loss']:.4f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=f"Tune on the matches before {SPLIT}, and score the later ones.")
    parser.add_argument("file", type=Path)
    file = parser.parse_args().file
    with TemporaryDirectory() as folder:
        weighted = Path(folder, "weighted.csv")
        weight = pl.when(pl.col("best_of") == "5").then(BEST_OF_FIVE).otherwise(1.0)
        pl.read_csv(file, infer_schema=False).with_columns(weight=weight).write_csv(weighted)
        cases = {
            "`elo`": (file, "elo", {}),
            "`bayes`, from the winner alone": (file, "bayes", {"context": "", "score": ""}),
            "`bayes`, from the file as it is: surfaces, and the margin in games": (file, "bayes", {}),
            f"the same with `--column margin=serve_margin`, and a `weight` of {BEST_OF_FIVE} for best of five": (
                weighted,
                "bayes",
                {"margin": "serve_margin", "weight": "weight"},
            ),
        }
        print("| Tuned system | Log loss |\n| --- | --- |")
        for label, case in cases.items():
            print(f"| {label} | {measure(*case)} |", flush=True)


if __name__ == "__main__":
    main()
