"""The precision and recall of `suspects` on simulated seasons, as a Markdown table.

python -m scripts.measure_suspects
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from ledger import Ledger
from scripts.simulate import Season, simulate

PLANTED = 10  # of each kind, in each season


def tally(season: Season, flagged: set[tuple[str, str]]) -> Counter[tuple[str, str]]:
    """For each signal, and for all together: the accounts planted, those flagged, and those that are both."""
    kinds = {"above_expectation": season.cheaters, "fed": season.boosters, "losing_run": season.sandbaggers}
    wanted = {signal: set(names) for signal, names in kinds.items()}
    wanted["any"] = {name for names in kinds.values() for name in names}
    counts: Counter[tuple[str, str]] = Counter()
    for signal, planted in wanted.items():
        found = {player for player, own in flagged if signal in (own, "any")}
        counts[signal, "planted"], counts[signal, "flagged"] = len(planted), len(found)
        counts[signal, "right"] = len(found & planted)
        counts[signal, "honest"] = len(found - wanted["any"] - set(season.feeders))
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
    options = parser.parse_args()
    print("| system | signal | planted | flagged | precision | recall | honest accounts flagged |")
    print("| --- " * 7 + "|")
    for system in options.systems:
        counts: Counter[tuple[str, str]] = Counter()
        for seed in options.seeds:
            season = simulate(
                options.games, options.players, seed=seed, cheaters=PLANTED, boosters=PLANTED, sandbaggers=PLANTED
            )
            counts.update(measure(season, system, options.threshold))
        for signal in dict.fromkeys(signal for signal, _ in counts):
            planted, flagged, right, honest = (counts[signal, n] for n in ("planted", "flagged", "right", "honest"))
            shares = f"{right / max(flagged, 1):.0%} | {right / planted:.0%}"
            print(f"| `{system}` | {signal} | {planted} | {flagged} | {shares} | {honest} |")


if __name__ == "__main__":
    main()
