"""The standings that changed between two positions, for a site that keeps its own copy."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np

from ledger.arguments import check_page
from ledger.queries.question import question
from ledger.snapshots import Snapshots, names_in
from projections.errors import Problem, Refused
from projections.recorded.verdicts import ALWAYS
from projections.records import Array, joined, record_type, union
from projections.state.pool import Pool
from projections.views.contexts import ContextRating, context_ratings
from projections.views.printing import Printed
from projections.views.ratings import MAX_CATEGORIES, NOBODY, Ratings, key_of, keys_of
from projections.views.snapshot import Snapshot
from projections.views.standings import Standings

_STATE = [("rating", "f8"), ("deviation", "f8"), ("games", "i4"), ("level", "i4"), ("listed", "?"), ("present", "?")]
_ENTRY = record_type([("player", "i4"), ("category", "i4"), ("former_id", "?"), *_STATE])


@dataclass(slots=True)
class FeedRow:
    player: str
    number: int  # the same for ever, through a rename or an erasure
    pool: str
    category: str | None
    rating: float | None
    deviation: float | None
    games: int
    listed: bool
    removed: bool  # the standing is gone: its results were struck, or the account was closed, merged or renamed
    level: str | None = None
    name: str | None = None  # the display name
    contexts: list[ContextRating] = field(default_factory=list)  # those played in, the strongest first


@dataclass(slots=True)
class SeasonNews:
    """The season that a pool is now in: a new one, or an earlier one after an undo."""

    pool: str
    season: str
    began: datetime | None


@dataclass(slots=True, repr=False)
class Feed(Printed):
    as_of: datetime | None
    after: int
    position: int
    total: int
    rows: list[FeedRow]
    seasons: list[SeasonNews] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # the pools whose plug-in is missing or has changed


class NameChanges(NamedTuple):
    renamed: Mapping[int, str | None]  # each renamed or erased player's old id, unless that has been erased
    named: Collection[int]  # those who were given a display name


class _Part(NamedTuple):
    """The entries of one pool. An entry's `level` is an index of `levels`."""

    standings: Standings  # as they are now
    levels: list[str | None]
    entries: Array


@question("reader", lane="feed")
def changes(
    snapshots: Snapshots, after: int, *, position: int | None = None, limit: int | None = None, offset: int = 0
) -> Feed:
    """The standings that differ from those at position `after`. To page, pass the first page's `position`."""
    check_page(limit, offset)
    with snapshots.take(position=position) as new:
        last = new.state.position
        if not 0 <= after <= last:
            raise Refused(Problem(f"must be from 0 to {last}", "after"))
        old = Snapshot(new.state.known_at(after), new.labels)
        names = names_in(new)
        news = NameChanges({}, ())
        if after:
            news = NameChanges(names.renamed(after, last), names.given_display_names(after, last))
        return _feed(old, new, news, limit=limit, offset=offset)


def _feed(old: Snapshot, new: Snapshot, changes: NameChanges, *, limit: int | None, offset: int) -> Feed:
    rows = list[FeedRow]()
    total = 0
    for was, now in _pairs(old, new):
        if now.system.fault:
            continue
        part = _part(old, was, new, now, changes)
        page = part.entries[max(offset - total, 0) :][: None if limit is None else limit - len(rows)]
        rows += _rows(new, part._replace(entries=page), changes)
        total += len(part.entries)
    left_out = list(new.state.unavailable())
    return Feed(new.as_of, old.state.position, new.state.position, total, rows, _seasons(old, new), left_out)


def _pairs(old: Snapshot, new: Snapshot) -> Iterator[tuple[Pool, Pool]]:
    """Each pool as it was and as it is. One that was undone, or has other categories now, is first emptied."""
    for was in old.state.pools.values():
        now = new.state.pools.get(was.name)
        if now is None or now.key != was.key or now.system.categories != was.system.categories:
            yield was, was.until(ALWAYS)
    for now in new.state.pools.values():
        was = old.state.counterpart(now)
        yield was if was.system.categories == now.system.categories else now.until(ALWAYS), now


def _part(old: Snapshot, was: Pool, new: Snapshot, now: Pool, changes: NameChanges) -> _Part:
    """A removal for each standing under a former id, and then each standing that differs."""
    only = None
    relabelled = [*changes.renamed, *changes.named]
    is_ruled_alike = (old.day, old.state.verdicts, was.rulebook) == (new.day, new.state.verdicts, now.rulebook)
    if is_ruled_alike and now.system.rates_games and len(now.timeline) >= len(was.timeline) > 0:
        # The usual case, in which only a posting or a name changes a row.
        only = union(_reposted(new, now, old.state.position), _keys_of(relabelled))
    sides = Standings(old, was, only), Standings(new, now, only)
    if only is not None and sides[0].retirement_day != sides[1].retirement_day:  # others may have retired
        sides = Standings(old, was), Standings(new, now)
    keys = union(sides[0].keys, sides[1].keys)
    levels = list(dict.fromkeys([None, *sides[0].tiers, *sides[1].tiers]))
    before, after = (_states(side, keys, levels) for side in sides)
    is_relabelled = np.isin(before["player"], relabelled) & before["present"]
    with_old_id = [player for player, id in changes.renamed.items() if id]
    removals = before[is_relabelled & np.isin(before["player"], with_old_id)]
    removals["former_id"], removals["present"], removals["listed"], removals["games"] = True, False, False, 0
    differs = (before != after) | is_relabelled
    for context in {*was.rulebook.contexts, *now.rulebook.contexts}:
        differs |= _states_in(context, sides[0], keys) != _states_in(context, sides[1], keys)
    return _Part(sides[1], levels, joined([removals, after[differs]]))


def _keys_of(players: list[int]) -> Array:
    keys: Array = key_of(np.array(players, int)[:, None], np.arange(MAX_CATEGORIES)).ravel()
    return keys


def _reposted(snapshot: Snapshot, pool: Pool, position: int) -> Array:
    """The keys of the standings that were posted to by a result recorded after this position, or by a later one."""
    postings = Ratings(snapshot, pool).postings(pool.timeline.first_recorded_after(position))
    return union(keys_of(postings[postings["player"] != NOBODY]))


def _states(standings: Standings, keys: Array, levels: list[str | None]) -> Array:
    states = np.zeros(len(keys), _ENTRY)
    is_open = ~standings.closed
    states["player"], states["category"] = np.divmod(keys, MAX_CATEGORIES)
    present = keys.searchsorted(standings.keys[is_open])
    for name in ("rating", "deviation", "games"):
        states[name][present] = standings.rows[name][is_open]
    states["listed"][present], states["present"][present] = standings.listed[is_open], True
    codes = np.array([levels.index(name) for name in (None, *standings.tiers)])
    states["level"][present] = codes[standings.tiers_reached[is_open]]
    return states


def _states_in(context: str, standings: Standings, keys: Array) -> Array:
    """A corrected game may differ only in its context, and leave the player's own rating as it was."""
    states = np.zeros(len(keys), record_type([("offset", "f8"), ("variance", "f8"), ("games", "i4")]))
    if context in standings.pool.rulebook.contexts:
        index = standings.context(context)
        rows = standings.rows
        has_played = ~standings.closed & (rows["context_games"][:, index] > 0)
        present = keys.searchsorted(standings.keys[has_played])
        for name, column in (("offset", "offsets"), ("variance", "offset_variances"), ("games", "context_games")):
            states[name][present] = rows[column][has_played, index]
    return states


def _rows(snapshot: Snapshot, part: _Part, changes: NameChanges) -> list[FeedRow]:
    standings = part.standings
    system = part.standings.system
    players = union(part.entries["player"]).tolist()
    ids = snapshot.labels.names(players)
    names = snapshot.labels.display_names(players)
    rows = [
        FeedRow(
            (former_id and changes.renamed[player]) or ids[player],
            player,
            standings.pool.name,
            system.category_name(category),
            system.shown(rating) if present else None,
            deviation if present and system.has_deviation else None,
            games,
            listed,
            not present,
            part.levels[level] if present else None,
            names.get(player) if present else None,
        )
        for player, category, former_id, rating, deviation, games, level, listed, present in part.entries.tolist()
    ]
    if standings.pool.rulebook.contexts:
        held = standings.rows.take(standings.keys.searchsorted(keys_of(part.entries[part.entries["present"]])))
        for row, contexts in zip(
            (row for row in rows if not row.removed), context_ratings(standings, held), strict=True
        ):
            row.contexts = contexts
    return rows


def _seasons(old: Snapshot, new: Snapshot) -> list[SeasonNews]:
    news = []
    for pool in new.state.pools.values():
        was, now = Ratings(old, old.state.counterpart(pool)), Ratings(new, pool)
        season = pool.rulebook.seasons[now.season]
        if was.pool.rulebook.seasons[was.season].position != season.position:
            news.append(SeasonNews(pool.name, season.name, new.time(season.from_at) if now.season else None))
    return news
