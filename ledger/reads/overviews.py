"""Reads that gather what a page shows, each from a single snapshot."""

from typing import Unpack

from ledger.arguments import check_page, pool_name
from ledger.reads.ratings import season_snapshot
from ledger.reads.searching import search
from ledger.snapshots import AsOf, Snapshots, names_in, number_of, person_of
from projections.systems.turbo import table
from projections.systems.turbo.table import TournamentList
from projections.views import account as account_view
from projections.views import overview as overview_view
from projections.views import profile as profile_view
from projections.views.account import Account
from projections.views.overview import Overview
from projections.views.profile import LostStanding, Profile
from projections.views.snapshot import Snapshot

_MOST_MATCHES = 2_000


def overview(
    snapshots: Snapshots,
    pool: str | None = None,
    *,
    category: str | None = None,
    all: bool = False,
    limit: int = 50,
    offset: int = 0,
    around: str | None = None,
    matching: str | None = None,
    season: str | None = None,
    as_seen: bool = False,
    **when: Unpack[AsOf],
) -> Overview:
    """One category's board and distribution. `matching` keeps the players whom a `search` for it finds."""
    check_page(limit, offset)
    names = None if matching is None else search(snapshots, matching, limit=_MOST_MATCHES)
    with season_snapshot(snapshots, pool, season, as_seen, when) as snapshot:
        centre = None if around is None else person_of(snapshot, around)
        among = None if names is None else _persons(snapshot, names)
        return overview_view.overview(
            snapshot,
            pool_name(pool),
            category,
            everyone=all,
            limit=limit,
            offset=offset,
            around=centre,
            among=among,
        )


def tournaments(
    snapshots: Snapshots, pool: str | None = None, *, limit: int = 50, offset: int = 0, **when: Unpack[AsOf]
) -> TournamentList:
    """A pool's Turbo tournaments, the latest first."""
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        return table.tournaments(snapshot, pool_name(pool), limit=limit, offset=offset)


def profile(
    snapshots: Snapshots,
    player: str,
    *,
    pool: str | None = None,
    category: str | None = None,
    limit: int = 25,
    offset: int = 0,
    **when: Unpack[AsOf],
) -> Profile:
    """The card, with one standing's curve and a page of its history."""
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        number = number_of(snapshot, player)
        return profile_view.profile(snapshot, number, pool_name(pool), category, limit=limit, offset=offset)


def lost_standings(snapshots: Snapshots, player: str, **when: Unpack[AsOf]) -> list[LostStanding]:
    """The pools and categories in which verdicts took all of the player's results. Each still has a statement."""
    with snapshots.take(**when) as snapshot:
        return profile_view.lost_standings(snapshot, number_of(snapshot, player))


def account(
    snapshots: Snapshots,
    player: str,
    *,
    pool: str | None = None,
    category: str | None = None,
    limit: int = 25,
    offset: int = 0,
    **when: Unpack[AsOf],
) -> Account:
    """A page of one standing's statement, from its latest line, and its corrections as a chart marks them."""
    check_page(limit, offset)
    with snapshots.take(**when) as snapshot:
        number = number_of(snapshot, player)
        return account_view.account(snapshot, number, pool_name(pool), category, limit=limit, offset=offset)


def _persons(snapshot: Snapshot, names: list[str]) -> list[int]:
    """The accounts that are rated for these names, in the names' order."""
    known, verdicts = names_in(snapshot).find(names), snapshot.state.verdicts
    return list(dict.fromkeys(verdicts.person_of(known[name].player) for name in names if name in known))
