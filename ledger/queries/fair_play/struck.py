"""The games that verdicts have taken from a player. They have no postings, so they are read from the recorded seats."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, NamedTuple, Unpack

import numpy as np

from ledger.arguments import check_page, pool_name
from ledger.queries.parameters import Limit, Offset, OnePlayer, OnlyPool
from ledger.queries.players.history import MAX_OPPONENTS_NAMED
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots, person_of
from projections.recorded.timeline import GAME, NO_TEAM
from projections.records import Array, Record
from projections.state.pool import Pool
from projections.views.ratings import NOBODY, Ratings
from projections.views.snapshot import PlayerId, Snapshot

Why = Literal["void", "replaced", "ban", "merge"]


@dataclass(slots=True)
class StruckGame:
    at: datetime
    event: str | None
    pool: str
    partners: list[PlayerId]
    opponents: list[PlayerId]
    score: float  # the mean against the opponents: 1 for a win, ½ for a draw
    why: Why
    position: int


@dataclass(slots=True)
class StruckRecord:
    pool: str
    opponent: PlayerId
    games: int
    wins: int
    draws: int
    losses: int


@dataclass(slots=True)
class StruckGames:
    player: PlayerId
    position: int
    total: int
    rows: list[StruckGame]  # oldest first
    records: list[StruckRecord]  # over all of the games, the most first


class _Game(NamedTuple):
    at: int
    position: int
    pool: str
    why: Why
    partners: list[int]
    scores: dict[int, float]  # against each opponent


@question("admin", route="/v1/players/{id}/struck", lane="desk")
def struck_games(
    snapshots: Snapshots,
    player: OnePlayer,
    opponent: Annotated[str | None, Input("Only against this opponent.", example="bo")] = None,
    *,
    pool: OnlyPool = None,
    limit: Limit = None,
    offset: Offset = 0,
    **when: Unpack[AsOf],
) -> StruckGames:
    """The player's games that verdicts keep out of `history` and `versus`, and the record in them by opponent.

    `limit` and `offset` count back from the latest game. `limit` also holds for the records.
    """
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        person = person_of(snapshot, player)
        other = None if opponent is None else person_of(snapshot, opponent)
        return _struck_games(snapshot, person, other, pool_name(pool), limit, offset)


def _struck_games(
    snapshot: Snapshot, person: int, opponent: int | None, pool: str | None, limit: int | None, offset: int
) -> StruckGames:
    pools = snapshot.state.pools.values() if pool is None else [snapshot.state.pool(pool)]
    games = sorted(game for each in pools for game in _games(snapshot, each, person))
    games = [game for game in games if opponent is None or opponent in game.scores]
    stop = max(len(games) - offset, 0)
    page = games[0 if limit is None else max(stop - limit, 0) : stop]
    scores: defaultdict[tuple[str, int], Counter[float]] = defaultdict(Counter)
    for game in games:
        for other in game.scores if opponent is None else [opponent]:
            scores[game.pool, other][game.scores[other]] += 1
    met = {other for game in page for other in (*game.partners, *game.scores)}
    names = snapshot.players(met | {other for _, other in scores})
    stamps = snapshot.labels.stamps(game.position for game in page)
    rows = []
    for at, position, where, why, partners, against in page:
        others = ([names[other] for other in side[:MAX_OPPONENTS_NAMED]] for side in (partners, list(against)))
        score = sum(against.values()) / len(against)
        rows.append(
            StruckGame(snapshot.time(at), stamps[position].id, where, next(others), next(others), score, why, position)
        )
    records = [
        StruckRecord(where, names[other], count.total(), count[1], count[0.5], count[0])
        for (where, other), count in scores.items()
    ]
    records.sort(key=lambda record: (-record.games, record.opponent, record.pool))
    return StruckGames(snapshot.player(person), snapshot.state.position, len(games), rows, records[:limit])


def _games(snapshot: Snapshot, pool: Pool, person: int) -> Iterator[_Game]:
    timeline = pool.timeline
    verdicts = snapshot.state.verdicts
    own_seats = pool.seats_of(np.array(verdicts.accounts_of(person)))
    own_seats = own_seats[Ratings(snapshot, pool).postings_at(own_seats)["player"] == NOBODY]
    indices, firsts = np.unique(timeline.results_with(own_seats), return_index=True)
    for result, seat in zip(timeline.results.take(indices), own_seats[firsts], strict=True):
        if result["kind"] != GAME or result["at"] > snapshot.moment:
            continue
        seats = timeline.seats_at(result)
        accounts = verdicts.accounts(seats["player"])
        own = int(seat - result["first"])
        if why := why_struck(snapshot, result, accounts):
            is_beside = (seats["team"] == seats[own]["team"]) & (seats["team"] != NO_TEAM)
            is_other = np.arange(len(seats)) != own
            scores = (np.sign(seats[own]["score"] - seats["score"]) + 1) / 2
            persons = accounts["person"]
            is_against = is_other & ~is_beside
            against = dict(zip(persons[is_against].tolist(), scores[is_against].tolist(), strict=True))
            partners = persons[is_other & is_beside].tolist()
            yield _Game(int(result["at"]), int(result["position"]), pool.name, why, partners, against)


def why_struck(snapshot: Snapshot, result: Record, accounts: Array) -> Why | None:
    """None where no verdict is the cause, as in a casual game."""
    verdicts = snapshot.state.verdicts
    if verdicts.is_struck(result["position"]):
        return "replaced" if result["position"] in verdicts.replaced else "void"
    if result["unrated"]:
        return None
    if (accounts["dropped_since"] <= result["at"]).any():
        return "ban"
    return "merge" if len(set(accounts["person"].tolist())) < len(accounts) else None
