"""Measures what the feed of corrections costs, and whom each kind of ban costs points, on simulated games of five
against five. Times are the processor's.

python -m scripts.measure_corrections
"""

import time
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from ledger import Ledger
from scripts.simulate import simulate_teams

GAMES, PLAYERS = 100_000, 10_000
VOIDS, BANS = 200, 10
SEEDS = range(1, 6)


def processor_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def follow(ledger: Ledger) -> None:
    calls, rows, position, offset, more = 0, 0, 0, 0, True
    while more:
        page = ledger.corrections(position, offset=offset, limit=1_000)
        position, offset, more = page.position, page.offset, page.more
        calls += 1
        rows += len(page.rows)
    print(f"  {rows:,} rows in {calls} calls", end="")


def feed(db: Path) -> None:
    """Voids of recent games and bans that reach back to the start, evenly spread. Then another process's first read."""
    season = simulate_teams(GAMES, PLAYERS, cheaters=BANS + 1)
    events, verdicts = season.events("p"), 0.0
    with Ledger(db) as ledger:
        ledger.create_pool("p", "bayes")
        for number in range(1, VOIDS + 1):
            games = list(islice(events, GAMES // VOIDS))
            ledger.append(games)
            ledger.leaderboard(limit=1)
            verdicts += processor_seconds(partial(ledger.void, games[-10]["id"], limit=0))
            if number % (VOIDS // BANS) == 0:
                cheater = season.cheaters[number // (VOIDS // BANS)]
                verdicts += processor_seconds(partial(ledger.ban, cheater, reason="cheating", limit=0))
    print(f"{GAMES:,} games. Giving {VOIDS} voids and {BANS} bans took {verdicts:.1f} s.")
    with Ledger(db, use_cache=False) as ledger:
        print(f"  One replay from the log: {processor_seconds(partial(ledger.leaderboard, limit=1)):.2f} s")
    with Ledger(db) as ledger:
        for which in ("first", "second"):
            print(f": {processor_seconds(partial(follow, ledger)):.1f} s for the {which} follower")
        ban = partial(ledger.ban, season.cheaters[0], reason="cheating", dry_run=True, limit=0)
        rounds = [[processor_seconds(partial(ban, refund=refund)) for refund in (False, True)] for _ in range(7)]
        exact, refund = map(median, zip(*rounds, strict=True))
        print(f"  An exact ban takes {exact:.2f} s, and one with a refund {refund:.2f} s.")


def refunds(folder: Path) -> None:
    print("\nOne cheater among 400 players, in 4,000 games. The others who lose a point or more, for each seed:")
    for system in ("bayes", "elo", "glicko2", "weng-lin"):
        losers: dict[bool, list[int]] = {False: [], True: []}
        changes: dict[bool, list[float]] = {False: [], True: []}
        for seed in SEEDS:
            season = simulate_teams(4_000, 400, cheaters=1, seed=seed)
            with Ledger(folder / f"{system}-{seed}.db") as ledger:
                ledger.create_pool("p", system)
                ledger.append(season.events("p"))
                for refund in (False, True):
                    rows = ledger.ban(*season.cheaters, reason="cheating", refund=refund, dry_run=True).rows
                    changes[refund] += [row.after - row.before for row in rows]
                    losers[refund].append(sum(row.after - row.before <= -1 for row in rows))
        for refund, moves in changes.items():
            figures = f"lowest change {min(moves):+.1f}, mean {sum(moves) / (399 * len(SEEDS)):+.1f}"
            print(f"  {system}, {'refund' if refund else 'exact'}: {losers[refund]}; {figures}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        feed(Path(scratch, "feed.db"))
        refunds(Path(scratch))
