"""A player's record in rated games, by opponent or by partner. The cost follows the player's games, not the pool's."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import numpy as np

from ledger.arguments import context_code, pool_name
from ledger.queries.frames import categories_of, frame_of, pl, report, times_of
from ledger.queries.parameters import Category, OnePlayer, OnlyContext, OnlyPool
from ledger.queries.players.tracks import meetings, tracks_of
from ledger.queries.question import Input, TableColumn, question
from ledger.snapshots import AsOf, Snapshots, person_of
from projections.errors import Problem, Refused
from projections.recorded.timeline import GAME
from projections.views.ratings import Track
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.wording import signed

if TYPE_CHECKING:
    from ledger.queries.report import Report

LATEST_GAMES = 10
Opponent = Annotated[str | None, Input("By default, each opponent.", "OPPONENT", example="bo", is_argument=True)]


@dataclass
class _Tally:
    games: int
    wins: Annotated[int, TableColumn("Won")]
    draws: Annotated[int, TableColumn("Drawn")]
    losses: Annotated[int, TableColumn("Lost")]
    score: float
    expected: float | None
    change: Annotated[float, TableColumn("Points", signed)]
    first: datetime
    last: datetime


@dataclass
class _Against:
    pool: str
    opponent: Annotated[PlayerId, TableColumn("Against")]


@dataclass
class _Beside:
    pool: str
    partner: Annotated[PlayerId, TableColumn("With")]


@dataclass
class OpponentRecord(_Tally, _Against):
    pass


@dataclass
class PartnerRecord(_Tally, _Beside):
    pass


@dataclass
class Records:
    as_of: datetime | None
    position: int
    player: PlayerId
    names: dict[str, str]  # the display names, by id
    total: int
    rows: list[OpponentRecord]


@dataclass
class PartnerRecords:
    as_of: datetime | None
    position: int
    player: PlayerId
    names: dict[str, str]  # the display names, by id
    total: int
    rows: list[PartnerRecord]


@question("reader", route="/v1/players/{id}/versus", command="versus", report=Records, on_public_pages=True)
def versus(
    snapshots: Snapshots,
    player: OnePlayer,
    opponent: Opponent = None,
    *,
    pool: OnlyPool = None,
    category: Category = None,
    context: OnlyContext = None,
    **when: Unpack[AsOf],
) -> "Report":
    """A player's record in rated games against another, or against each opponent, the most games first.

    With an opponent, `about["latest"]` has their latest games.
    """
    with snapshots.take(**when) as snapshot:
        person = person_of(snapshot, player)
        tracks = tracks_of(snapshot, person, pool_name(pool), category)
        code = context_code(snapshot, pool, context)
        games = _games(snapshot, [_against(track, code) for track in tracks])
        about: dict[str, Any] = {"player": snapshot.player(person)}
        if opponent is not None:
            other = person_of(snapshot, opponent)
            if other == person:
                raise Refused(Problem(f"{player!r} and {opponent!r} are the same player"))
            games = games.filter(person=other)
            about |= {"opponent": snapshot.player(other), "latest": _latest(snapshot, games)}
        order = [-pl.col("games"), pl.col("opponent"), pl.col("pool")]
        return report(_tallies(games, "opponent"), snapshot, of=OpponentRecord, order=order, **about)


@question("reader", route="/v1/players/{id}/partners", command="partners", report=PartnerRecords, on_public_pages=True)
def partners(
    snapshots: Snapshots,
    player: OnePlayer,
    *,
    pool: OnlyPool = None,
    category: Category = None,
    context: OnlyContext = None,
    **when: Unpack[AsOf],
) -> "Report":
    """A player's record in rated games beside each teammate, the most games first."""
    with snapshots.take(**when) as snapshot:
        person = person_of(snapshot, player)
        tracks = tracks_of(snapshot, person, pool_name(pool), category)
        code = context_code(snapshot, pool, context)
        games = _games(snapshot, [_meetings(track, code, are_partners=True) for track in tracks])
        order = [-pl.col("games"), pl.col("partner"), pl.col("pool")]
        return report(
            _tallies(games, "partner"), snapshot, of=PartnerRecord, order=order, player=snapshot.player(person)
        )


def _games(snapshot: Snapshot, parts: list["pl.DataFrame"]) -> "pl.DataFrame":
    schema = pl.Schema(
        {
            **dict.fromkeys(("pool", "category"), pl.String()),
            **dict.fromkeys(("at", "position", "person"), pl.Int64()),
            **dict.fromkeys(("score", "expected", "change"), pl.Float64()),
        }
    )
    games = pl.concat([schema.to_frame(), *(part.select(schema.names()).cast(schema) for part in parts)])
    return games.with_columns(at=times_of(games["at"], snapshot.state.timezone))


def _latest(snapshot: Snapshot, games: "pl.DataFrame") -> "pl.DataFrame":
    latest = games.sort("at", "position").tail(LATEST_GAMES)
    stamps = snapshot.labels.stamps(latest["position"].to_list())
    ids = pl.Series("event", [stamps[position].id for position in latest["position"]], pl.String)
    return latest.drop("person").insert_column(3, ids)


def _tallies(games: "pl.DataFrame", role: str) -> "pl.DataFrame":
    score, expected = pl.col("score"), pl.col("expected")
    return games.group_by("pool", pl.col("person").alias(role)).agg(
        games=pl.len().cast(pl.Int64),
        wins=(score > 0.5).sum().cast(pl.Int64),
        draws=(score == 0.5).sum().cast(pl.Int64),
        losses=(score < 0.5).sum().cast(pl.Int64),
        score=score.sum(),
        expected=pl.when(expected.is_not_null().all()).then(expected.sum()),
        change=pl.col("change").sum(),
        first=pl.col("at").min(),
        last=pl.col("at").max(),
    )


def _against(track: Track, context: int | None) -> "pl.DataFrame":
    """A game's change is shared out among the opponents. One of several sides has no expected score for a pair."""
    return _meetings(track, context, are_partners=False).with_columns(
        score="score_against",
        expected=pl.when(pl.col("sides") == 2).then("expected"),
        change=pl.col("change") / pl.len().over("position"),
    )


def _meetings(track: Track, context: int | None, *, are_partners: bool) -> "pl.DataFrame":
    """A row for each partner, or each opponent, in each game, with the player's own figures of that game."""
    pool = track.ratings.pool
    is_wanted = track.results["kind"] == GAME
    if context is not None:
        is_wanted &= track.results["context"] == context
    met = meetings(track, np.flatnonzero(is_wanted))
    met = met[met["is_partner"] == are_partners]
    own = track.postings.take(met["step"])
    frames = frame_of(track.results.take(met["step"]), "at", "position"), frame_of(own, "score", "expected")
    return pl.concat([*frames, frame_of(met, "person", "sides")], how="horizontal").with_columns(
        pool=pl.lit(pool.name),
        category=categories_of(pool.system, np.full(len(met), track.category)),
        score_against=met["score"].copy(),
        change=own["rating"] - own["before"],
    )
