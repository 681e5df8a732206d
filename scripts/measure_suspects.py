"""How many of each planted kind `suspects` finds in simulated seasons, and how many honest players. A Markdown table.

python -m scripts.measure_suspects
python -m scripts.measure_suspects --ladder spread=350 friends=0.2
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ledger import Ledger
from ledger.queries.parameters import numbers_from
from scripts.matched_season import Ladder
from scripts.simulate import TeamSeason, simulate_matched

SEASONS = {1: 60_000, 5: 25_000}  # games, by the size of a team
# For each planted kind: its words, and the signals that count as finding it.
KINDS = {
    "improved": ("becomes 700 points stronger in mid-season", {"above_expectation"}),
    "newcomer": ("a new account, 1,200 above the mean", {"new_account"}),
    "fed_by_one": ("is thrown 20 games by one account that otherwise plays normally", {"fed"}),
    "fed_by_ten": ("is thrown 20 games by ten accounts that play nobody else", {"throwaways"}),
    "ring": ("heads a ring of five, whose other four throw about 20 games and meet each other", {"ring"}),
    "thrower": ("throws 15 games in a row", {"losing_run"}),
}
Tally = Counter[tuple[str, str]]


def tally(season: TeamSeason, rows: Iterable[Mapping[str, Any]]) -> Tally:
    """A case is found only by its own signal, and only if that names most of the accomplices."""
    rows = list(rows)
    counts: Tally = Counter()
    involved = set()
    for kind, number, accomplices in season.cases:
        player, feeders = season.names[number], {season.names[each] for each in accomplices}
        involved |= {player, *feeders}
        own = [row for row in rows if row["player"] == player and row["signal"] in KINDS[kind][1]]
        counts[kind, "all"] += 1
        counts[kind, "flagged"] += any(len(feeders & set(row["feeders"])) >= 0.75 * len(feeders) for row in own)
    counts["honest", "all"] = len(set(season.names) - involved)
    counts["honest", "flagged"] = len({row["player"] for row in rows} - involved)
    return counts


def measure(season: TeamSeason, system: str, threshold: float | None = None) -> tuple[Tally, float]:
    """The tally, and the seconds of processor time that `suspects` took."""
    with TemporaryDirectory() as folder, Ledger(Path(folder, "ledger.db")) as ledger:
        ledger.append({"type": "pool", "pool": "simulated", "system": system})
        ledger.append(season.events("simulated"))
        ledger.leaderboard()
        began = time.process_time()
        rows = ledger.suspects(threshold=threshold).to_dicts()
        return tally(season, rows), time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure `suspects` on simulated seasons.")
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103, 104, 105])
    parser.add_argument("--system", default="bayes")
    parser.add_argument("--players", type=int, default=1_200, help="the games grow in step")
    parser.add_argument("--threshold", type=float)
    parser.add_argument("--ladder", nargs="+", default=[], metavar="NAME=NUMBER", help=f"default: {Ladder()}")
    options = parser.parse_args()
    ladder = Ladder(**numbers_from(options.ladder))
    totals: list[Tally] = []
    slowest = []
    for size, games in SEASONS.items():
        games = games * options.players // 1_200
        seasons = (
            simulate_matched(games, options.players, team_size=size, seed=n, ladder=ladder) for n in options.seeds
        )
        tallies, seconds = zip(*(measure(season, options.system, options.threshold) for season in seasons), strict=True)
        totals.append(sum(tallies, Counter()))
        slowest.append(f"{max(seconds):.1f} s")
    print(f"| planted | {' | '.join(f'{size} against {size}' for size in SEASONS)} |\n| --- | --- | --- |")
    for kind, (words, _) in (KINDS | {"honest": ("honest players flagged", set())}).items():
        counts = [(total[kind, "flagged"], total[kind, "all"]) for total in totals]
        print(f"| {words} | {' | '.join(f'{some} of {all:,} ({some / all:.1%})' for some, all in counts)} |")
    print(f"| the slowest season, in processor time | {' | '.join(slowest)} |")


if __name__ == "__main__":
    main()
