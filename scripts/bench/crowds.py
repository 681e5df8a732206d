"""Measures among many players who have few games each, as a real site has."""

import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import orjson

from ledger import Ledger
from scripts.bench import peers
from scripts.bench.rig import COMMAND, Rig, Site, output, report, seconds
from scripts.bench.scale import USUAL_APPENDS, cost_of, long_replays, own_megabytes, while_appending
from scripts.bench.serving import more_games, serving
from scripts.simulate import Season, simulate

_CROWD_GAMES = 10_000_000
_CROWD_PLAYERS = 3_000_000
_LATE_BY = 11_400  # games
_OWN_GAMES = 100  # of the player whose statement is read
_ROUNDS = 60


def crowded_season(games: int, players: int) -> Season:
    """A month in which every player is seated."""
    season = simulate(games, players, days=30, cheaters=1)
    season.white[1 + np.random.default_rng(1).permutation(games - 1)[:players]] = np.arange(players)
    alone = season.white == season.black
    season.black[alone] = (season.black[alone] + 1) % players
    return season


def newcomers(rig: Rig) -> None:
    """From a file to the first board, with two players for every five games."""
    season = crowded_season(rig.games, rig.games * 2 // 5)
    table, lines = rig.folder / "newcomers.csv", rig.folder / "newcomers.jsonl"
    season.write_csv(table)
    with lines.open("wb") as file:
        file.write(b'{"type":"pool","pool":"p","system":"csr"}\n')
        file.writelines(orjson.dumps(event) + b"\n" for event in season.events("p"))
    rig.site(1000)  # compiles
    script = seconds(partial(output, sys.executable, peers.__file__, "glicko2", table))
    ways = {"CSV": (["import", table, "--pool", "p", "--system", "csr"], 1.5), "JSON Lines": (["append", lines], 1)}
    for name, (arguments, least) in ways.items():
        db = rig.folder / f"newcomers-{arguments[0]}.db"
        storing = seconds(partial(output, *COMMAND, *arguments, "--db", db))
        reading = seconds(partial(output, *COMMAND, "leaderboard", "--db", db))
        measure = f"the script ÷ from {name} to the first board, {len(season.names):,} players"
        figures = f"{script:.1f} s and {storing:.1f} + {reading:.1f} s"
        report(measure, figures, script / (storing + reading), least=least)


def _crowd(rig: Rig) -> Site:
    """It is imported once, and kept for later runs. Measures must leave it as it is."""
    season, db = crowded_season(_CROWD_GAMES, _CROWD_PLAYERS), rig.kept / "crowd.db"
    if not db.exists():
        season.write_csv(file := rig.folder / "crowd.csv")
        took, megabytes = cost_of("import", file, "--pool", "p", "--system", "csr", "--db", db)
        report(f"import among {_CROWD_PLAYERS:,} players", f"{took:.0f} s, {megabytes:,.0f} MB")
        file.unlink()
    output(*COMMAND, "leaderboard", "--db", db)  # writes the cache, if the code has changed
    return Site(season, str(db), 0)


def crowd_board(rig: Rig) -> None:
    large, small = _crowd(rig).db, rig.site(2000).db
    times = [seconds(partial(output, *COMMAND, "leaderboard", "--db", db), 7) for db in (large, small)]
    figures = f"{times[0]:.2f} s and {times[1]:.2f} s; {cost_of('leaderboard', '--db', large)[1]:,.0f} MB"
    report(f"warm leaderboard among {_CROWD_PLAYERS:,} ÷ among 1,000", figures, times[0] / times[1], most=2)


def crowd_replays(rig: Rig) -> None:
    season = _crowd(rig).season
    for kept in rig.kept.glob("crowd.db*"):
        (shutil.copytree if kept.is_dir() else shutil.copy)(kept, rig.folder / kept.name)
    site = Site(season, str(rig.folder / "crowd.db"), 0)
    with serving(rig, site.db) as server:
        report(f"a server's own memory among {_CROWD_PLAYERS:,} players, MB", "", own_megabytes(server.pid))
        place = len(season) - _LATE_BY + USUAL_APPENDS
        late = next(season.events("p")) | {"id": "a while late", "at": season.frame(place, place + 1)["time"][0]}
        while_appending(site, server, f"the first result that is {_LATE_BY:,} games late", late, megabytes=3000)
        long_replays(site, server, megabytes=3000, late_game=len(season) // 2)


def other_pools(rig: Rig) -> None:
    """Calls about one player, or about a small pool, when a large pool has ten times the games and players."""
    large, small = (_calls_beside(rig, games) for games in (rig.games, rig.games // 10))
    for name in large:
        figures = f"{large[name] * 1000:.1f} ms and {small[name] * 1000:.1f} ms"
        report(f"{name}: ten times the games", figures, large[name] / small[name], most=1.5)


def _calls_beside(rig: Rig, games: int) -> dict[str, float]:
    """The median seconds of each call. Before each round the large pool gets a game, as it would on a live site."""
    site = _site_with_a_club(rig, games)
    with Ledger(site.db) as ledger:
        club_key = ledger.create_key("club", "service", pools=["club"])
    times: dict[str, list[float]] = {}
    with serving(rig, site.db, "--public") as server:
        public, limited = server._replace(key=""), server._replace(key=club_key)
        for number, game in enumerate(more_games(site, _ROUNDS)):
            server.post([game])
            name = orjson.dumps({"type": "name", "player": "member1", "name": f"Member {number}"})
            calls = {
                f"a statement of {_OWN_GAMES} games": (server, "GET /v1/players/regular/statement", b""),
                "a public history in another pool": (public, "GET /v1/players/member1/history", b""),
                "a player's page in another pool": (public, "GET /player?id=member1", b""),
                "pools": (public, "GET /v1/pools", b""),
                "a limited key's name event": (limited, "POST /v1/events", name),
            }
            for what, (caller, line, body) in calls.items():
                times.setdefault(what, []).extend(caller.call([(line, body)]))
    return {what: float(np.median(own)) for what, own in times.items()}


def _site_with_a_club(rig: Rig, games: int) -> Site:
    """The large pool's `regular` has the same number of games at any size. The club has a closed account."""
    season = crowded_season(games, games * 2 // 5)
    season.white[games // _OWN_GAMES - 1 :: games // _OWN_GAMES] = len(season.names)
    season.names.append("regular")
    file, db = rig.folder / "beside.csv", rig.folder / f"beside-{games}.db"
    season.write_csv(file)
    output(*COMMAND, "import", file, "--pool", "p", "--system", "csr", "--db", db)
    with Ledger(db) as ledger:
        ledger.create_pool("club", "csr")
        ledger.append(_club_game(number) for number in range(500))
        ledger.ban("member2", reason="underage")
    return Site(season, str(db), 0)


def _club_game(number: int) -> dict[str, object]:
    seats = [{"id": f"member{number % 10}", "score": 1}, {"id": f"member{10 + number % 11}", "score": 0}]
    return {"type": "game", "id": number, "pool": "club", "at": "2024-01-15", "category": "blitz", "players": seats}


def install(rig: Rig) -> None:
    """The size of a new virtual environment with this package. It needs a package index."""
    folder = rig.folder / "venv"
    output(sys.executable, "-m", "venv", folder)
    output(folder / "bin/pip", "install", Path(__file__).parents[2])
    megabytes = int(output("du", "-sm", folder).split()[0])
    report("the installed size, MB", "", megabytes, most=880)
