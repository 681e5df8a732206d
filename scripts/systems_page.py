"""Fills the tables of docs/systems.md by running the product. A test fails when the page is out of date."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ledger import Ledger
from ledger.queries.forecasts.ratings_of import PlayerRating
from projections.systems import SYSTEMS, glicko
from projections.views.wording import decimal, signed, whole

PAGE = Path(__file__).parents[1] / "docs/systems.md"
DAY = date(2024, 3, 11)
Rows = Iterable[Sequence[object]]  # the first is the header
_MARKED = re.compile(r"(<!-- made: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
_ids = count()


@contextmanager
def scratch(system: str, *events: dict[str, Any], **params: float) -> Iterator[Ledger]:
    with TemporaryDirectory() as folder, Ledger(Path(folder, "ledger.db")) as ledger:
        ledger.create_pool("p", system, params)
        ledger.append({"pool": "p", "at": DAY, "id": next(_ids)} | event for event in events)
        yield ledger


def opening(player: str, rating: float, deviation: float = 100, idle: int = 0, **more: Any) -> dict[str, Any]:
    return {
        "type": "opening",
        "player": player,
        "rating": rating,
        "deviation": deviation,
        "at": DAY - timedelta(idle),
    } | more


def game(*scores: float, guest: bool = False, **more: Any) -> dict[str, Any]:
    seats = [{"id": "abcd"[seat], "score": score, "guest": guest and not seat} for seat, score in enumerate(scores)]
    return {"type": "game", "players": seats} | more


def idle_growth() -> Rows:
    days = (7, 30, 90, 180, 365, 730)
    yield "Idle days", *days
    with scratch("csr") as ledger, ledger.snapshots.take() as snapshot:
        rules = snapshot.state.pool("p").rulebook.epochs[0]
    for start in (60, 100):
        yield f"RD from {start}", *(whole(glicko.grown(start, rules.start_volatility, idle, rules)) for idle in days)


def csr_games() -> Rows:
    yield "Case", "Player", "Before", "Expected", "After", "RD"
    blitz: dict[str, Any] = {"category": "blitz"}
    cases = {
        "Two new players; White wins": [game(1, 0, **blitz)],
        "±60 and ±80, idle a day; a draw": [
            opening("a", 1843, 60, 1, **blitz),
            opening("b", 1700, 80, 1, **blitz),
            game(1, 1, **blitz),
        ],
        "±50 and ±60; White wins": [
            opening("a", 1843, 50, **blitz),
            opening("b", 1600, 60, **blitz),
            game(1, 0, **blitz),
        ],
    }
    for case, events in cases.items():
        with scratch("csr", *events) as ledger:
            for label, colour, player in ((case, "White", "a"), ("", "Black", "b")):
                row = ledger.history(player).rows[-1]
                yield (
                    label,
                    colour,
                    whole(row.before),
                    *(decimal(value, 3) for value in (row.expected, row.after, row.deviation)),
                )


def csr_categories() -> Rows:
    clocks = ((1, 0), (1, 2), (2, 1), (3, 0), (5, 0), (10, 0), (25, 0), (30, 0))
    yield "Minutes + seconds", *(f"{minutes}+{seconds}" for minutes, seconds in clocks)
    with scratch("csr", *(game(1, 0, clock={"base": 60 * m, "increment": s}) for m, s in clocks)) as ledger:
        yield "Category", *(row.category for row in ledger.history("a").rows)


def csr_seeds() -> Rows:
    known = (("blitz", 1900, 60, 40), ("rapid", 1800, 90, 12), ("correspondence", 1600, 120, 6))
    yield "Category", "Rating", "RD", "Games", "Seeded"
    with scratch("csr", *(opening("a", r, rd, category=name, games=n) for name, r, rd, n in known)) as ledger:
        for row in ledger.player("a").rows:
            yield row.category, whole(row.rating), whole(row.deviation), row.games, "yes" if row.seeded else ""


def csr_floors() -> Rows:
    peaks = (1450, 1843, 2000, 2399, 2400)
    yield "Peak", *peaks
    with scratch("csr", *(opening(str(peak), peak, category="blitz") for peak in peaks)) as ledger:
        yield "Floor", *(ledger.player(str(peak)).rows[0].floor for peak in peaks)


def tsr_example() -> Rows:
    table = (("Anna", 72, 31, 2), ("Ben", 65, 28, 1), ("Cleo", 64.5, 25, 2), ("Dev", 50, 12, 1), ("Eve", 80, 9, 2))
    players = [{"id": n, "agreement": a, "votes": v, "wins": w, "losses": 3 - w} for n, a, v, w in table]
    before = opening("Ben", 1620, 90, 3), opening("Cleo", 1480, 120, 10), opening("Dev", 1550, 70, 1)
    yield "Player", "Agreement", "Votes", "Team", "Field", "Before", "After", "RD", "After a ban of Anna"
    with scratch("tsr", *before, {"type": "tournament", "id": "t", "format": "10min", "players": players}) as ledger:
        rows = ledger.tournament("t").rows
        ledger.ban("Anna", reason="cheating")
        corrected = {row.player: row.after for row in ledger.tournament("t").rows}
        for r in rows:
            after = (decimal(value, 3) for value in (r.after, r.deviation, corrected[r.player]))
            yield r.player, r.agreement, r.votes, r.team, r.field or r.unrated, whole(r.before), *after


def decay_series() -> Rows:
    yield "Straight wins between equals", *range(1, 8)
    with scratch("decay-elo", *(game(1, 0) for _ in range(7))) as ledger:
        yield "Points in all", *(row.after for row in ledger.history("a").rows)


def decay_days() -> Rows:
    days = (1, 7, 30, 90, 365, 426)
    yield "Idle days", *days
    for start in (500, 1000):
        with scratch("decay-elo", opening("a", start)) as ledger:
            yield f"From {start}", *(ledger.player("a", at=DAY + timedelta(idle)).rows[0].rating for idle in days)


def linear_games() -> Rows:
    yield "Player", "Opponent", "Win", "Draw", "Loss"
    for own, other, guest in (
        (1500, 1500, False),
        (1500, 1518, False),
        (1500, 2400, False),
        (2400, 1500, False),
        (1500, 2000, True),
    ):
        changes = []
        for score in (1, 0.5, 0):
            openings = [opening("b", other)] if guest else [opening("b", other), opening("a", own)]
            with scratch("linear", *openings, game(score, 0.5, guest=guest)) as ledger:
                changes.append(signed(ledger.player("a").rows[0].rating - own))
        yield f"{own} (guest)" if guest else own, other, *changes


def nsa_games() -> Rows:
    yield "Equal newcomers", "Changes, from first place to last"
    for players in (2, 3, 4):
        with scratch("nsa", game(*range(players))) as ledger:
            yield players, ", ".join(signed(row.rating - 1000) for row in ledger.leaderboard(all=True).rows)


def sides_game(*sides: tuple[str, float], **more: Any) -> dict[str, Any]:
    seats = []
    for members, score in sides:
        seats += [{"id": member, "team": members, "score": score} for member in members]
    return {"type": "game", "players": seats} | more


def _after(cases: Iterable[tuple[str, dict[str, Any], Sequence[str]]]) -> Rows:
    """Where each case's game leaves four players, in each of its systems."""
    four = opening("a", 1700, 60), opening("b", 1500, 150), opening("c", 1450, 100), opening("d", 1550, 80)
    for case, played, systems in cases:
        for system in systems:
            with scratch(system, *four, played) as ledger:
                cells = (_standing(row) if row.games else "" for row in ledger.ratings_of(list("abcd")).rows)
                yield case if system == systems[0] else "", f"`{system}`", *cells


def _standing(row: PlayerRating) -> str:
    return decimal(row.rating) if row.deviation is None else f"{decimal(row.rating)} ±{decimal(row.deviation)}"


def team_games() -> Rows:
    lost, partly = sides_game(("ab", 0), ("cd", 1)), sides_game(("ab", 0), ("cd", 1), weight=2)
    partly["players"][1]["share"] = 0.5
    yield "Game", "System", "a, from 1700 ±60", "b, from 1500 ±150", "c, from 1450 ±100", "d, from 1550 ±80"
    yield from _after(
        [
            ("a and b lose to c and d", lost, ("elo", "glicko2", "bayes", "weng-lin")),
            ("the same; b's `share` is ½, and the `weight` 2", partly, ("elo", "glicko2", "bayes")),
            ("all against all: b, d, then a and c level", game(1, 3, 1, 2), ("bayes", "weng-lin")),
        ]
    )


def leaver_games() -> Rows:
    def played(score: float, **of_seats: dict[str, Any]) -> dict[str, Any]:
        game = sides_game(("ab", score), ("cd", 1 - score))
        return game | {"players": [seat | of_seats.get(seat["id"], {}) for seat in game["players"]]}

    left, party = {"left": True}, {"party": "1"}
    yield (
        "a and b against c and d",
        "System",
        "a, from 1700 ±60",
        "b, from 1500 ±150",
        "c, from 1450 ±100",
        "d, from 1550 ±80",
    )
    yield from _after(
        [
            ("they lose; b left, with `share` 0.1", played(0, b=left | {"share": 0.1}), ("elo", "bayes")),
            ("they lose; b left, and they are a party", played(0, a=party, b=left | party), ("elo",)),
            ("they win; b left", played(1, b=left), ("elo", "bayes")),
        ]
    )


def bayes_margins() -> Rows:
    margins = (-3, -1, 0, 1, 2, 3, 6)
    yield "The favourite's score less the other's", *margins
    for points in (0, 150):
        changes = []
        for margin in margins:
            events = opening("a", 1700, 100), opening("b", 1500, 100), game(margin, 0)
            with scratch("bayes", *events, margin_points=points) as ledger:
                changes.append(signed(ledger.player("a").rows[0].rating - 1700))
        yield f"Its change, with `margin_points` {points}", *changes


def bayes_days() -> Rows:
    days = (0, 30, 100, 365, 3650)
    yield "Idle days", *days
    for half_life in (0, 365):
        with scratch("bayes", opening("a", 1700, 60), half_life=half_life) as ledger:
            rows = (ledger.ratings_of(["a"], at=DAY + timedelta(idle)).rows[0] for idle in days)
            yield f"`half_life` {half_life}", *map(_standing, rows)


def parameters(name: str) -> Rows:
    """Those of the shared Glicko-2 step are listed once, as `glicko`."""
    yield "Parameter", "Default", "Meaning"
    params = glicko.PARAMS if name == "glicko" else SYSTEMS[name].params
    if name != "glicko" and set(params) > set(glicko.PARAMS):
        params = tuple(param for param in params if param not in glicko.PARAMS)
    for param in params:
        yield f"`{param.name}`", f"{param.default:.10g}", param.meaning


EXAMPLES: dict[str, Callable[[], Rows]] = {
    make.__name__: make
    for make in (
        idle_growth,
        csr_games,
        csr_categories,
        csr_seeds,
        csr_floors,
        tsr_example,
        decay_series,
        decay_days,
        linear_games,
        nsa_games,
        team_games,
        leaver_games,
        bayes_margins,
        bayes_days,
    )
}


def filled(page: str) -> str:
    def table(marked: re.Match[str]) -> str:
        header, *rows = EXAMPLES[marked[2]]() if marked[2] in EXAMPLES else parameters(marked[2])
        lines = (f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))
        return marked[1] + "".join(lines) + marked[3]

    return _MARKED.sub(table, page)


if __name__ == "__main__":
    PAGE.write_text(filled(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
