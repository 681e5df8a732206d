"""A pool's games, the latest first; and one game by its id."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Annotated, Unpack

import numpy as np

from ledger.admission.text import id_for
from ledger.arguments import check_page, context_code, pool_name
from ledger.queries.boards.game_rows import GameRow, game_rows
from ledger.queries.fair_play.struck import why_struck
from ledger.queries.parameters import Limit, Offset, OnePool, OnlyContext
from ledger.queries.question import Input, question
from ledger.snapshots import AsOf, Snapshots, names_in, person_of
from projections.errors import NotFound, Problem, Refused
from projections.recorded.timeline import GAME, Timeline, Turn, side_numbers
from projections.records import Array, joined, spans, starts, union
from projections.views.changes import Change, SentResult, changes_by
from projections.views.printing import Printed
from projections.views.ratings import NOBODY, Ratings

MOST_SEATS = 20_000  # in a page that has a limit


@dataclass(slots=True, repr=False)
class GameList(Printed):
    as_of: datetime | None
    position: int
    pool: str
    rows: list[GameRow]
    next_offset: int | None  # where the next page begins, if there is one
    names: dict[str, str]  # the display names of the players in it, by id


@dataclass(slots=True)
class OneGame(GameRow):
    rows: list[Change] = field(default_factory=list)  # as in the answer to an append, with all that is known now
    names: dict[str, str] = field(default_factory=dict)


@question("public", route="/v1/pools/{pool}/games", command="games")
def games(
    snapshots: Snapshots,
    pool: OnePool = None,
    *,
    player: Annotated[str | None, Input("Only this player's games.", "PLAYER", example="ana")] = None,
    opponent: Annotated[str | None, Input("Only games against this player.", "PLAYER", example="bo")] = None,
    context: OnlyContext = None,
    all: Annotated[bool, Input("Add the games that do not stand, such as void ones.")] = False,
    limit: Limit = None,
    offset: Offset = 0,
    **when: Unpack[AsOf],
) -> GameList:
    """A pool's games, the latest first, with their scores as they were sent and each player's change.

    A page of very large games may end before its `limit`, so follow `next_offset`.
    """
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        ratings = Ratings(snapshot, snapshot.state.pool(pool_name(pool)))
        persons = [person_of(snapshot, name) for name in (player, opponent) if name is not None]
        if len(set(persons)) < len(persons):
            raise Refused(Problem(f"{player!r} and {opponent!r} are the same player"))
        found = _matching(ratings, persons, context_code(snapshot, ratings.pool.name, context), with_struck=all)
        page, has_more = _page(ratings, found, limit, offset)
        rows = game_rows(ratings, page)
        next_offset = offset + len(rows) if has_more else None
        return GameList(snapshot.as_of, snapshot.state.position, ratings.pool.name, rows, next_offset, _names(rows))


@question("public", route="/v1/pools/{pool}/games/{id}", command="game", is_paged=False)
def game(
    snapshots: Snapshots,
    id: Annotated[str, Input("The game's id.", example="g1")],
    *,
    pool: OnePool = None,
    **when: Unpack[AsOf],
) -> OneGame:
    """One game: its sides, its scores, each player's change, and whether it stands."""
    with snapshots.take(**when) as snapshot:
        ratings = Ratings(snapshot, snapshot.state.pool(pool_name(pool)))
        found = _with_id(ratings, id_for("id", id))
        rows = game_rows(ratings, found)
        if not rows or rows[0].id is None:
            raise NotFound(f"there is no game {id!r} in {ratings.pool.name!r}")
        row = rows[0]
        sent = SentResult(ratings.pool.key, rows[0].id, Turn.of(found[0]))
        changes = changes_by(snapshot, [sent]).get(row.position, [])
        return OneGame(**{each.name: getattr(row, each.name) for each in fields(row)}, rows=changes, names=_names(rows))


def _with_id(ratings: Ratings, id: str) -> Array:
    """The game's row of the timeline, or no row if it has not been recorded or played by the snapshot's moment."""
    snapshot = ratings.snapshot
    timeline = ratings.pool.timeline
    position = names_in(snapshot).position_of(ratings.pool.key, id)
    if position is None or (sent := snapshot.labels.games([position]).get(position)) is None:
        return timeline.results.tail[:0]
    index = timeline.index_of(Turn(sent.at, sent.order or position, position))
    found = timeline.results.slice(index, min(index + 1, ratings.result_count))
    own: Array = found[found["position"] == position]
    return own


def _names(rows: list[GameRow]) -> dict[str, str]:
    players = (seat.player for row in rows for side in row.sides for seat in side.players)
    return {str(player): player.name for player in players if player.name}


def _page(ratings: Ratings, found: Iterator[Array], limit: int | None, offset: int) -> tuple[Array, bool]:
    """The games of one page, and whether more follow. It reads no further than it must."""
    parts = [ratings.pool.timeline.results.tail[:0]]
    count = 0
    for part in found:
        parts.append(part[max(offset - count, 0) :].copy())
        count += len(part)
        if limit is not None and count > offset + limit:
            break
    page = joined(parts)[:limit]
    if limit is not None:
        page = page[np.cumsum(page["count"]) <= MOST_SEATS]
    return page, count > offset + len(page)


def _matching(ratings: Ratings, persons: list[int], context: int | None, *, with_struck: bool) -> Iterator[Array]:
    """The latest first, a few at a time. Two persons must be on different sides."""
    snapshot = ratings.snapshot
    accounts = [np.array(snapshot.state.verdicts.accounts_of(person)) for person in persons]
    for results in _results_of(ratings, accounts[0]) if accounts else _results(ratings):
        found = results[results["kind"] == GAME]
        if context is not None:
            found = found[found["context"] == context]
        if len(found) and len(accounts) == 2:
            found = found[are_opponents(ratings.pool.timeline, found, *accounts)]
        if len(found) and snapshot.closed_accounts:
            found = found[_are_public(ratings, found)]
        if len(found) and not with_struck:
            found = found[_stand(ratings, found)]
        yield found


def _results(ratings: Ratings) -> Iterator[Array]:
    for _, results in ratings.pool.timeline.results.parts_backwards(ratings.result_count):
        yield results[::-1]


def _results_of(ratings: Ratings, accounts: Array) -> Iterator[Array]:
    """From the recorded seats, since a game that rates nobody has no postings to follow."""
    timeline = ratings.pool.timeline
    done = ratings.result_count
    for first, seats in timeline.seats.parts_backwards(timeline.first_seat(done)):
        if len(own := first + np.flatnonzero(np.isin(seats["player"], accounts))):
            indices = union(timeline.results_with(own))
            yield timeline.results.take(indices[indices < done][::-1])  # one with two of the accounts counts once
            done = indices[0]


def _seats(ratings: Ratings, games: Array) -> Array:
    return ratings.pool.timeline.seats.take(spans(games["first"], games["count"]))


def _in_any_seat(games: Array, of_seats: Array) -> Array:
    of_games: Array = np.logical_or.reduceat(of_seats, starts(games["count"]))
    return of_games


def _on_several_sides(games: Array, seats: Array, is_chosen: Array) -> Array:
    """For each game, whether its chosen seats are."""
    sides = np.where(is_chosen, side_numbers(seats, games["count"]), np.nan)
    firsts = starts(games["count"])
    found: Array = np.fmin.reduceat(sides, firsts) < np.fmax.reduceat(sides, firsts)
    return found


def are_opponents(timeline: Timeline, games: Array, accounts: Array, others: Array) -> Array:
    """For each game, whether one of `accounts` and one of `others` are on different sides."""
    seats = timeline.seats.take(spans(games["first"], games["count"]))
    is_own, is_other = np.isin(seats["player"], accounts), np.isin(seats["player"], others)
    are_apart = _on_several_sides(games, seats, is_own | is_other)
    found: Array = are_apart & _in_any_seat(games, is_own) & _in_any_seat(games, is_other)
    return found


def _are_public(ratings: Ratings, games: Array) -> Array:
    """A game with a closed account is, if it stands and others met in it, as in a race."""
    seats = _seats(ratings, games)
    is_closed = np.isin(seats["player"], list(ratings.snapshot.closed_accounts))
    are_public = ~_in_any_seat(games, is_closed)
    if not are_public.all():
        others_met = ~are_public & _on_several_sides(games, seats, ~is_closed)
        if others_met.any():
            are_public[others_met] = _stand(ratings, games[others_met])
    return are_public


def _stand(ratings: Ratings, games: Array) -> Array:
    snapshot = ratings.snapshot
    verdicts = ratings.snapshot.state.verdicts
    stand: Array = ~verdicts.are_struck(games["position"])
    if len(verdicts.touched_players):
        is_touched = _in_any_seat(games, np.isin(_seats(ratings, games)["player"], verdicts.touched_players))
        for index in np.flatnonzero(stand & is_touched).tolist():
            if (ratings.postings_of(games[index : index + 1])["player"] == NOBODY).all():
                accounts = verdicts.accounts(ratings.pool.timeline.seats_at(games[index])["player"])
                stand[index] = why_struck(snapshot, games[index], accounts) is None
    return stand
