"""Reading ratings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Unpack

from ledger.admission.text import id_for
from ledger.arguments import check_page, pool_name
from ledger.snapshots import AsOf, Snapshots, names_in, number_of, person_of
from ledger.store.names import Names
from projections.errors import Problem, Refused
from projections.systems.turbo import table
from projections.views import card, catalogue, feed, statement
from projections.views import history as history_view
from projections.views import leaderboard as leaderboard_view
from projections.views import seasons as season_view
from projections.views import verdicts as verdict_view
from projections.views.snapshot import Snapshot


def leaderboard(
    snapshots: Snapshots,
    pool: str | None = None,
    *,
    category: str | None = None,
    all: bool = False,
    limit: int | None = None,
    offset: int = 0,
    around: str | None = None,
    season: str | None = None,
    as_seen: bool = False,
    **when: Unpack[AsOf],
) -> leaderboard_view.Leaderboard:
    """The ranking. `all` adds the unlisted. `limit` and `offset` count within each category, and `around`
    centres the page on a player. `season` gives that season's last board: as corrected since, or `as_seen` then."""
    check_page(limit, offset)
    with season_snapshot(snapshots, pool, season, as_seen, when) as snapshot:
        centre = None if around is None else person_of(snapshot, around)
        return leaderboard_view.leaderboard(
            snapshot, pool_name(pool), category, everyone=all, limit=limit, offset=offset, around=centre
        )


@contextmanager
def season_snapshot(
    snapshots: Snapshots, pool: str | None, season: str | None, as_seen: bool, when: AsOf
) -> Iterator[Snapshot]:
    """The snapshot at the end of a season, if one is named. `as_seen`, it has only what was known when that ended."""
    if as_seen and season is None:
        raise Refused(Problem("needs a `season`", "as_seen"))
    with snapshots.take(**when) as snapshot:
        if season is None:
            yield snapshot
            return
        found = snapshot.state.pool(pool_name(pool))
        number = season_view.number_of_season(snapshot, found, id_for("season", season))
        last = season_view.at_end_of(snapshot, found, number)
        if last is snapshot or not as_seen:
            yield last
            return
        following = found.rulebook.seasons[number + 1]
        entered = snapshot.labels.stamps([following.position])[following.position].recorded
        known_at = snapshot.time(max(entered, following.from_at))  # it may have been entered ahead of its day
    with snapshots.take(known_at=known_at) as then:
        yield replace(then, at=last.at, ends_season=True)


def season_names(snapshots: Snapshots, pool: str | None = None, **when: Unpack[AsOf]) -> list[str]:
    """Those of the seasons that have begun, oldest first. Unlike `seasons`, it reads no rating."""
    with snapshots.take(**when) as snapshot:
        return season_view.names_of_seasons(snapshot, snapshot.state.pool(pool_name(pool)))


def seasons(snapshots: Snapshots, pool: str | None = None, **when: Unpack[AsOf]) -> season_view.SeasonList:
    """Each season's dates, games and champion, oldest first."""
    with snapshots.take(**when) as snapshot:
        return season_view.seasons(snapshot, snapshot.state.pool(pool_name(pool)))


def player(snapshots: Snapshots, player: str, *, pool: str | None = None, **when: Unpack[AsOf]) -> card.Card:
    """The card: the player's standing in every pool and category."""
    with snapshots.take(**when) as snapshot:
        return card.card(snapshot, number_of(snapshot, player), pool_name(pool))


def history(
    snapshots: Snapshots,
    player: str,
    *,
    pool: str | None = None,
    category: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    **when: Unpack[AsOf],
) -> history_view.History:
    """Each rated result, oldest first. `limit` and `offset` count back from the latest."""
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        number = number_of(snapshot, player)
        return history_view.history(snapshot, number, pool_name(pool), category, limit=limit, offset=offset)


def explain(
    snapshots: Snapshots,
    player: str,
    *,
    pool: str | None = None,
    complete: bool = False,
    limit: int | None = None,
    **when: Unpack[AsOf],
) -> statement.Statement:
    """Results, decay and corrections in the order in which they became known. They sum to the rating."""
    check_page(limit)
    with snapshots.take(**when) as snapshot:
        number = number_of(snapshot, player)
        return statement.statement(snapshot, number, pool_name(pool), complete=complete, limit=limit)


def tournament(
    snapshots: Snapshots,
    id: str,
    *,
    pool: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    **when: Unpack[AsOf],
) -> table.TournamentTable:
    """A Turbo tournament's table."""
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        voting = [name for name, each in snapshot.state.pools.items() if not each.system.rates_games]
        found = snapshot.state.pool(voting[0] if pool is None and len(voting) == 1 else pool_name(pool))
        name = id_for("tournament", id)
        position = names_in(snapshot).position_of(found.key, name)
        return table.tournament(snapshot, found, name, position, limit=limit, offset=offset)


def pools(snapshots: Snapshots, **when: Unpack[AsOf]) -> list[catalogue.PoolInfo]:
    """Every pool, with its system and its size."""
    with snapshots.take(**when) as snapshot:
        return catalogue.pools(snapshot)


def rules(snapshots: Snapshots, pool: str | None = None, **when: Unpack[AsOf]) -> catalogue.PoolRules:
    """The parameters in force, and the dated list of changes."""
    with snapshots.take(**when) as snapshot:
        return catalogue.rules(snapshot, snapshot.state.pool(pool_name(pool)))


def verdicts(snapshots: Snapshots, **when: Unpack[AsOf]) -> verdict_view.VerdictList:
    """Every verdict, oldest first, and whether it is in force."""
    with snapshots.take(**when) as snapshot:
        return verdict_view.verdicts(snapshot)


def changes(
    snapshots: Snapshots, after: int, *, position: int | None = None, limit: int | None = None, offset: int = 0
) -> feed.Feed:
    """The standings that differ from those at position `after`. To page, pass the first page's `position`."""
    check_page(limit, offset)
    with snapshots.take(position=position) as new:
        if not 0 <= after <= new.state.position:
            raise Refused(Problem(f"must be from 0 to {new.state.position}", "after"))
        old = Snapshot(new.state.known_at(after), new.labels)
        names, span = names_in(new), (after, new.state.position)
        news = (
            feed.NameChanges(names.renamed(*span), names.given_display_names(*span))
            if after
            else feed.NameChanges({}, ())
        )
        return feed.feed(old, new, news, limit=limit, offset=offset)


def player_names(snapshots: Snapshots) -> list[str]:
    """Everyone's present name, in order of first appearance. Erased players have none."""
    return list(Names(snapshots.database.session()).current_names().values())


def pools_with_guests(snapshots: Snapshots) -> set[str]:
    """Those that a `guest_left` reaches."""
    with snapshots.take() as snapshot:
        return {name for name, pool in snapshot.state.pools.items() if pool.system.rates_guests}
