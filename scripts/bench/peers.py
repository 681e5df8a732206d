"""The peers: a plain script that reads a CSV and rates it in memory. It prints the seconds of its rating loop.

python scripts/bench/peers.py PEER FILE [GAMES]
"""

import csv
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

Games = list[tuple[str, str, float]]
SCORES = {"1-0": 1.0, "1/2-1/2": 0.5, "0-1": 0.0}


def with_glicko2() -> Callable[[Games], None]:
    from glicko2 import Player

    def rate(games: Games) -> None:
        players: dict[str, Any] = defaultdict(Player)
        for white, black, score in games:
            one, other = players[white], players[black]
            rating, deviation = one.rating, one.rd
            one.update_player([other.rating], [other.rd], [score])
            other.update_player([rating], [deviation], [1 - score])

    return rate


def with_openskill() -> Callable[[Games], None]:
    from openskill.models import PlackettLuce

    def rate(games: Games) -> None:
        model = PlackettLuce()
        players: dict[str, Any] = defaultdict(model.rating)
        for white, black, score in games:
            [players[white]], [players[black]] = model.rate(
                [[players[white]], [players[black]]], scores=[score, 1 - score]
            )

    return rate


def with_elote(competitor: str) -> Callable[[Games], None]:
    import elote

    def rate(games: Games) -> None:
        players: dict[str, Any] = defaultdict(getattr(elote, competitor))
        for white, black, score in games:
            one, other = (players[white], players[black]) if score else (players[black], players[white])
            one.tied(other) if score == 0.5 else one.beat(other)

    return rate


# Like csr, these keep an uncertainty beside each rating. Plain Elo does much less, and is measured for comparison.
PEERS: dict[str, Callable[[], Callable[[Games], None]]] = {
    "glicko2": with_glicko2,
    "openskill": with_openskill,
    "elote": partial(with_elote, "Glicko2Competitor"),
}
PLAIN_ELO = "elote-elo"

if __name__ == "__main__":
    rate = with_elote("EloCompetitor") if sys.argv[1] == PLAIN_ELO else PEERS[sys.argv[1]]()
    with open(sys.argv[2], newline="") as file:  # noqa: PTH123
        rows = islice(csv.reader(file), 1, int(sys.argv[3]) + 1 if sys.argv[3:] else None)
        games = [(white, black, SCORES[result]) for _, _, white, black, result, _ in rows]
    start = time.perf_counter()
    rate(games)
    print(time.perf_counter() - start)
