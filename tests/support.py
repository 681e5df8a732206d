"""Tiny ledgers in few words."""

import itertools
import json
import subprocess
import sys

DAY = "2024-03-01"
_ids = itertools.count(1)


def pool(system="elo", name="p", **params):
    return {"type": "pool", "pool": name, "system": system, "params": params}


def match(scores, at=DAY, **fields):
    seats = [{"id": player, "score": score} for player, score in scores.items()]
    return {"type": "game", "id": f"auto{next(_ids)}", "pool": "p", "at": at, "players": seats, **fields}


def win(winner, loser, at=DAY, **fields):
    return match({winner: 1, loser: 0}, at, **fields)


def loss(loser, winner, at=DAY, **fields):
    return match({loser: 0, winner: 1}, at, **fields)


def draw(one, other, at=DAY, **fields):
    return match({one: 0.5, other: 0.5}, at, **fields)


def teams(*sides, at=DAY, **fields):
    """Sides as strings of one-letter names, the best first: teams("ab", "cd")."""
    seats = []
    for place, side in enumerate(sides):
        seats += [{"id": name, "team": side, "score": len(sides) - place} for name in side]
    return match({}, at, players=seats, **fields)


def opening(player, rating, deviation=None, at=DAY, **fields):
    given = {"player": player, "rating": rating, "deviation": deviation, "at": at}
    return {"type": "opening", "pool": "p", **given, **fields}


def ratings(ledger, pool="p", **when):
    """Everyone's rating, by name, or by (name, category) where there are categories."""
    rows = ledger.leaderboard(pool, all=True, **when).rows
    return {(row.player, row.category) if row.category else row.player: row.rating for row in rows}


def seen(ledger):
    """All that taking something back must restore: the day, each board and its rules, and every account's status."""
    with ledger.snapshots.take() as snapshot:
        state, names = snapshot.state, snapshot.labels.current_names()
    boards = {name: (ledger.leaderboard(name, all=True).rows, ledger.rules(name).params) for name in state.pools}
    bans = {name: {ban.reason for ban in state.verdicts.bans_of(player)} for player, name in names.items()}
    merges = {names[player]: names[merge.into] for player, merge in state.verdicts.merges.items()}
    return state.day, boards, {name: reasons for name, reasons in bans.items() if reasons}, merges


def standing(ledger, player, category=None, **when):
    return next(row for row in ledger.player(player, **when).rows if category in (None, row.category))


def run(*arguments, stdin="", status=0):
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "ledger", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    assert "Internal error" not in done.stderr
    return done


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)
