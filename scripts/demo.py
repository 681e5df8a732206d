"""A tour of the command line on simulated games. It works in .demo/ alone, and starts afresh each time."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from ledger import Ledger
from scripts.simulate import simulate, simulate_teams

FOLDER = Path(".demo")
DB = FOLDER / "ledger.db"
COMMAND = [sys.executable, "-m", "ledger", "--db", str(DB)]
BOARD = ("leaderboard", "--category", "blitz", "--limit", "8")


def show(story: str, *arguments: str) -> None:
    print(f"\n# {story}\n$ rating-ledger {shlex.join(arguments)}", flush=True)
    subprocess.run([*COMMAND, *arguments], check=True)


def import_season() -> str:
    """Returns the planted cheater."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    season, file = simulate(30_000, 200, seed=6, days=180, cheaters=1), FOLDER / "season.csv"
    season.write_csv(file)
    story = f"A simulated season: {len(season):,} chess games, and one planted cheater, {season.cheaters[0]}."
    show(story, "import", str(file), "--pool", "chess", "--system", "csr")
    return season.cheaters[0]


def chess_act() -> None:
    cheater = import_season()
    show("The board at the end of the season.", *BOARD)
    with Ledger(DB) as ledger:
        position = ledger.position
        moves = ledger.ban(cheater, reason="cheating", dry_run=True).rows
    victim = next(move.player for move in moves if move.direct)
    show("Ban the cheater. Who gets how many points back?", "ban", cheater, "--reason", "cheating", "--limit", "8")
    show("The board, as if the cheater had never played.", *BOARD)
    show("What support sends to a player whose rating moved overnight.", "explain", victim, "--limit", "2")
    show("An earlier date, with all that is known now.", *BOARD, "--at", "2024-05-31")
    show("The same date, as people saw it then.", *BOARD, "--at", "2024-05-31", "--position", str(position))


def record_arena() -> str:
    """Records 5v5 games as a game server would, with ids and display names. Returns the planted cheater."""
    games = simulate_teams(1_500, 60, seed=2, days=120, start="2024-07-01", cheaters=1)
    ids = {name: f"u{number}" for number, name in enumerate(games.names, 1001)}
    with Ledger(DB) as ledger:
        ledger.create_pool("arena", "bayes", tiers={"Bronze": 0, "Silver": 1450, "Gold": 1650})
        ledger.append(replace(games, names=list(ids.values())).events("arena"))
        ledger.append({"type": "name", "player": id, "name": name} for name, id in ids.items())
    print(f"\n# Act two: {len(games):,} simulated 5v5 games, in which {games.cheaters[0]} cheats.")
    return games.cheaters[0]


def arena_act() -> None:
    cheater, arena = record_arena(), ("--pool", "arena")
    terms = ("--at", "2024-10-01", "--keep", "0.5", "--deviation", "120", "--placements", "5", "--limit", "0")
    show("A new season from October on, with a soft reset.", "season", "start", "autumn", *arena, *terms)
    show("The cheater is the first season's champion.", "season", "list", *arena)
    show("The ban reaches across the reset, and says so.", "ban", cheater, "--reason", "cheating", "--limit", "3")
    show("The first season's last board, as corrected.", "leaderboard", *arena, "--season", "first", "--limit", "5")


def tour() -> None:
    chess_act()
    arena_act()
    show("Anyone can check the log and the ratings.", "audit")
    print(f"\nTo go on: .venv/bin/rating-ledger --db {DB} --help, or `make serve` for the console.")


def serve(port: str) -> None:
    if not DB.exists():
        import_season()
    with Ledger(DB) as ledger:
        key = ledger.create_key(f"demo-{len(ledger.keys()) + 1}", "admin")
    print(f"\nOpen http://127.0.0.1:{port}/ in a browser. Ctrl-C stops the server.")
    print(f"For the fair-play desk, sign in with this key:\n\n    {key}\n", flush=True)
    os.execv(sys.executable, [*COMMAND, "serve", "--public", "--port", port])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--serve", metavar="PORT", help="serve the demo's ledger instead")
    port = parser.parse_args().serve
    serve(port) if port else tour()
