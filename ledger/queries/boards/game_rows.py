"""A game as answers show it: its sides and scores as they were sent, and what it does to each player's rating."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from ledger.queries.fair_play.struck import Why, why_struck
from projections.events import Game
from projections.records import Array, Record
from projections.views.changes import why_unrated
from projections.views.game_fields import SHOWN_FIELDS, with_game_fields
from projections.views.protection import SparedFor, add_protection
from projections.views.ratings import NOBODY, Ratings
from projections.views.snapshot import CLOSED_ACCOUNT, PlayerId
from projections.views.wording import game_in_words


@dataclass(slots=True)
class SeatRow:
    player: PlayerId  # for a merged account, the one that it went into
    before: float | None = None  # None, like the next two, if the game does not rate this player
    after: float | None = None
    change: float | None = None
    left: bool = False
    protected: bool = False
    spared: float = 0
    spared_for: SparedFor | None = None
    party: str | None = None
    share: float = 1.0
    computer: bool = False


@dataclass(slots=True)
class SideRow:
    team: str | None
    score: float | None  # None in a game that was sent with places
    place: int  # as it was sent, or by the scores. Sides that tie share one
    players: list[SeatRow]


@dataclass(slots=True)
@with_game_fields
class GameRow:
    id: str | None  # None for the public, if a closed or merged account played in it
    position: int
    at: datetime
    pool: str
    category: str | None
    result: str  # in words, such as "Ana beat Bo 11-7"
    sides: list[SideRow]  # in the order in which they were sent
    stands: bool = True
    struck: Why | None = None  # why it does not stand
    unrated: str | None = None  # why it rates nobody. A casual game rates nobody, and stands
    context: str | None = None


def game_rows(ratings: Ratings, games: Array) -> list[GameRow]:
    """From these rows of the pool's timeline. The log is read too, since a timeline has no text."""
    snapshot = ratings.snapshot
    positions = games["position"].tolist()
    stored = snapshot.labels.games(positions)
    stamps = snapshot.labels.stamps(positions)
    postings = ratings.postings_of(games)
    seats = _seats(ratings, [stored[position] for position in positions], postings)
    rows = []
    first = 0
    for game in games:
        own = slice(first, first + game["count"])
        position = int(game["position"])
        rows.append(_row(ratings, game, stored[position], stamps[position].id, seats[own], postings[own]))
        first = own.stop
    return rows


def _seats(ratings: Ratings, games: list[Game], postings: Array) -> list[SeatRow]:
    """Those of all the games, in the order of the postings."""
    person_of = ratings.snapshot.state.verdicts.person_of
    shown = ratings.system.shown
    players = ratings.snapshot.players(person_of(player) for game in games for player in game.players)
    seats = [
        SeatRow(
            players[person_of(player)],
            left=bool(game.left and game.left[seat]),
            party=game.party[seat] if game.party else None,
            share=game.shares[seat] if game.shares else 1.0,
            computer=bool(game.computers and game.computers[seat]),
        )
        for game in games
        for seat, player in enumerate(game.players)
    ]
    indices = np.flatnonzero(postings["player"] != NOBODY)
    rated = [seats[index] for index in indices.tolist()]
    postings = postings.take(indices)
    for seat, (before, after) in zip(rated, postings[["before", "rating"]].tolist(), strict=True):
        seat.before = shown(before)
        seat.after = shown(after)
        seat.change = seat.after - seat.before
    add_protection(rated, ratings, postings)
    if ratings.snapshot.closed_accounts:  # a rating would tell who it is
        return [SeatRow(seat.player) if seat.player == CLOSED_ACCOUNT else seat for seat in seats]
    return seats


def _row(ratings: Ratings, game: Record, sent: Game, id: str | None, seats: list[SeatRow], postings: Array) -> GameRow:
    pool, snapshot = ratings.pool, ratings.snapshot
    sides = _sides(sent, seats)
    row = GameRow(id, sent.position, snapshot.time(sent.at), pool.name, sent.category, _in_words(sides), sides)
    for declared in SHOWN_FIELDS:
        setattr(row, declared.name, getattr(sent, declared.name))
    if len(categories := postings["category"][postings["player"] != NOBODY]):
        row.category = pool.system.category_name(categories[0]) or sent.category
    else:
        row.struck = why_struck(snapshot, game, snapshot.state.verdicts.accounts(np.array(sent.players)))
        row.stands = row.struck is None
        row.unrated = why_unrated(pool, game)
    if id is None:  # like its id, the name of a team or a party may lead to an account that is withheld
        for side in sides:
            side.team = None
        for seat in seats:
            seat.party = None
    return row


def _sides(game: Game, seats: list[SeatRow]) -> list[SideRow]:
    sides: dict[str | int, SideRow] = {}
    for index, seat in enumerate(seats):
        team = game.teams[index] if game.teams else None
        side = SideRow(team, game.scores[index] if game.scores else None, game.places[index] if game.places else 0, [])
        sides.setdefault(index if team is None else team, side).players.append(seat)
    if game.scores:
        places: dict[float | None, int] = {}
        for place, side in enumerate(sorted(sides.values(), key=lambda side: -(side.score or 0)), 1):
            side.place = places.setdefault(side.score, place)
    return list(sides.values())


def _in_words(sides: list[SideRow]) -> str:
    scored = [
        (-side.place if side.score is None else side.score, [seat.player.shown for seat in side.players])
        for side in sides
    ]
    return game_in_words(scored, has_scores=sides[0].score is not None)
