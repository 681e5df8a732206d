"""Measures of the replay loop and of whole commands."""

import os
import sys
from contextlib import suppress
from datetime import UTC
from functools import partial
from pathlib import Path

import numpy as np

from ledger import Ledger
from ledger.importers.options import ImportOptions
from ledger.importers.reading import read_files
from projections.progress import silent
from projections.state.pool import Pool
from projections.state.rulebook import Rulebook
from projections.systems import SYSTEMS
from projections.systems.base import System
from scripts.bench.rig import COMMAND, Rig, output, report, seconds

_PGN_GAMES = 100_000


def _replay(pool: Pool, system: System) -> object:
    return pool.rated_by(Rulebook(system, {})).journal


def kernel(rig: Rig) -> None:
    peer_rate = rig.games / rig.peer.loop
    with Ledger(rig.site(rig.games).db) as ledger, ledger.snapshots.take() as snapshot:
        pool, rates = snapshot.state.pool("p"), {}
        for system in (system for system in SYSTEMS.values() if system.rates_games):
            replay = partial(_replay, pool, system)
            replay()
            rates[system.name] = rig.games / seconds(replay, 3)
    csr = rates.pop("csr")
    report("replay kernel, csr ÷ the peer's loop", f"{csr:,.0f} games a second", csr / peer_rate, least=25)
    others = ", ".join(f"{name} {rate / 1e6:.1f}" for name, rate in rates.items())
    report("the slowest other system ÷ csr", f"millions a second: {others}", min(rates.values()) / csr, least=1)


def _rebuild(rig: Rig, db: str) -> float:
    return seconds(
        lambda: output(*COMMAND, "rebuild", "--tables", "standings", "--into", rig.folder / "out.db", "--db", db), 3
    )


def files(rig: Rig) -> None:
    for on_postgres in (False, True) if rig.postgres else (False,):
        peer, site = rig.peer, rig.site(rig.games, on_postgres=on_postgres)
        label, least = (", PostgreSQL", 1.5) if on_postgres else ("", 2.2)
        took = site.import_seconds
        report(f"the peer's script ÷ import{label}", f"{took:.1f} s", peer.script / took, least=least)
        rebuild = _rebuild(rig, site.db)
        report(f"the peer's script ÷ rebuild{label}", f"{rebuild:.1f} s", peer.script / rebuild, least=3)
        audit = seconds(partial(output, *COMMAND, "audit", "--db", site.db))
        report(f"audit ÷ import{label}", f"{audit:.1f} s and {took:.1f} s", audit / took, most=1)


def elo(rig: Rig) -> None:
    ours = _rebuild(rig, rig.site(rig.games, system="elo").db)
    script = Path(__file__).with_name("evalica_script.py")
    theirs = seconds(partial(output, sys.executable, script, rig.season(rig.games)[1]), 3)
    report("a script on evalica ÷ rebuild of elo", f"{theirs:.2f} s and {ours:.2f} s", theirs / ours, least=1.2)


def growth(rig: Rig) -> None:
    times = []
    for site in (rig.site(games) for games in (1000, rig.games // 10, rig.games)):
        audit = seconds(partial(output, *COMMAND, "audit", "--db", site.db))
        times.append((site.import_seconds, _rebuild(rig, site.db), audit))
    for name, (start_up, tenth, whole) in zip(("import", "rebuild", "audit"), zip(*times, strict=True), strict=True):
        figures = f"{whole:.1f} s and {tenth:.1f} s, less {start_up:.1f} s"
        report(f"{name}: ten times the games", figures, (whole - start_up) / (tenth - start_up), most=13)


def board(rig: Rig) -> None:
    calls = ["leaderboard", "--db", rig.site(rig.games).db], ["leaderboard", "--db", rig.site(1000).db], ["--help"]
    large, small, help = (seconds(partial(output, *COMMAND, *call), 11) for call in calls)
    report("warm leaderboard ÷ that of 1,000 games", f"{large:.2f} s and {small:.2f} s", large / small, most=1.2)
    report("warm leaderboard ÷ --help", f"{large:.2f} s and {help:.2f} s", large / help, most=3)


def grid(rig: Rig) -> None:
    cores = sorted(os.sched_getaffinity(0))
    with Ledger(rig.site(rig.games).db) as ledger:
        backtest = partial(ledger.backtest, params={"advantage": list(range(0, 100, 5))})
        ledger.backtest()
        times = []
        for count in (1, 2):
            for thread in Path("/proc/self/task").iterdir():
                with suppress(ProcessLookupError):  # it has just ended
                    os.sched_setaffinity(int(thread.name), cores[:count])
            times.append(seconds(backtest))
    os.sched_setaffinity(0, cores)
    report(
        "a 20-point backtest, one core ÷ two", f"{times[0]:.1f} s and {times[1]:.1f} s", times[0] / times[1], least=1.6
    )


def pgn(rig: Rig) -> None:
    import chess.pgn

    def read_headers() -> None:
        with file.open(encoding="utf-8") as text:
            while chess.pgn.read_headers(text) is not None:
                pass

    for style, with_urls in (("with URLs", True), ("with ids from the moves", False)):
        file = _write_pgn(rig, with_urls)
        ours = seconds(partial(read_files, [file], ImportOptions(), UTC, False, silent), 3)
        theirs = seconds(read_headers, 3)
        report(f"PGN {style}: read_headers ÷ ours", f"{theirs:.2f} s and {ours:.2f} s", theirs / ours, least=5)


def _write_pgn(rig: Rig, with_urls: bool) -> Path:
    """With the tags of Lichess's export, and 35 made-up moves a game: neither reader parses them."""
    games, file = rig.season(min(rig.games, _PGN_GAMES))[0].frame(), rig.folder / "games.pgn"
    moves = np.random.default_rng(1).choice(["e4", "Nf3", "O-O", "Bxc6+", "Qd2", "Rae8"], (len(games), 35, 2)).tolist()
    with file.open("w", encoding="utf-8") as text:
        for number, ((_, time, white, black, result, clock), own) in enumerate(
            zip(games.iter_rows(), moves, strict=True)
        ):
            day, site = time[:10].replace("-", "."), f"https://lichess.org/{number:08}" if with_urls else "Simulation"
            tags = {"Event": "Rated game", "Site": site, "Date": day, "White": white, "Black": black, "Result": result}
            tags |= {
                "GameId": f"{number:08}",
                "UTCDate": day,
                "UTCTime": time[11:19],
                "WhiteElo": "1500",
                "BlackElo": "1500",
            }
            tags |= {"WhiteRatingDiff": "+6", "BlackRatingDiff": "-6", "Variant": "Standard", "TimeControl": clock}
            tags |= {"ECO": "C01", "Termination": "Normal"}
            line = " ".join(f"{turn}. {first} {second}" for turn, (first, second) in enumerate(own, 1))
            text.write("".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + f"\n{line} {result}\n\n\n")
    return file
