"""The precision and recall of `suspects` on simulated seasons, as a Markdown table.

python -m scripts.measure_suspects
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ledger import Ledger
from scripts.simulate import Season, simulate

PLANTED = 10  # of each kind, in each season
KINDS = {"above_expectation": "cheaters", "near_perfect": "cheaters", "fed": "boosters", "losing_run": "sandbaggers"}


def tally(season: Season, flagged: set[tuple[str, str]]) -> Counter[tuple[str, str]]:
    """For each kind of misconduct, and for any: the accounts planted, those flagged for it, and those that are both."""
    wanted = {kind: set(getattr(season, kind)) for kind in KINDS.values()}
    wanted["any"] = set().union(*wanted.values())
    counts: Counter[tuple[str, str]] = Counter()
    for kind, planted in wanted.items():
        found = {player for player, signal in flagged if kind in (KINDS[signal], "any")}
        counts[kind, "planted"], counts[kind, "flagged"] = len(planted), len(found)
        counts[kind, "right"] = len(found & planted)
        counts[kind, "honest"] = len(found - wanted["any"] - set(season.feeders))
    return counts


def measure(season: Season, system: str, threshold: float | None = None) -> Counter[tuple[str, str]]:
    with TemporaryDirectory() as folder, Ledger(Path(folder, "ledger.db")) as ledger:
        ledger.append({"type": "pool", "pool": "simulated", "system": system})
        ledger.append(season.events("simulated"))
        return tally(season, set(ledger.suspects(threshold=threshold).select("player", "signal").iter_rows()))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure `suspects` on simulated seasons.")
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103, 104, 105])
    parser.add_argument("--systems", nargs="+", default=["csr", "elo"])
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--players", type=int, default=1_000)
    parser.add_argument("--threshold", type=float)
    parser.add_argument("--honest-for", type=float, nargs=2, default=(0.2, 0.6), help="shares of a cheater's season")
    options = parser.parse_args()
    plants: dict[str, Any] = dict.fromkeys(KINDS.values(), PLANTED) | {"honest_for": options.honest_for}
    print("| system | kind | planted | flagged | precision | recall | honest accounts flagged |")
    print("| --- " * 7 + "|")
    for system in options.systems:
        counts: Counter[tuple[str, str]] = Counter()
        for seed in options.seeds:
            counts.update(
                measure(simulate(options.games, options.players, seed=seed, **plants), system, options.threshold)
            )
        for kind in dict.fromkeys(kind for kind, _ in counts):
            planted, flagged, right, honest = (counts[kind, n] for n in ("planted", "flagged", "right", "honest"))
            shares = f"{right / max(flagged, 1):.0%} | {right / planted:.0%}"
            print(f"| `{system}` | {kind} | {planted} | {flagged} | {shares} | {honest} |")


if __name__ == "__main__":
    main()
