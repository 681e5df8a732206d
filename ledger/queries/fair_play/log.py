"""The log itself. Its route is a feed and its command shows the latest events, so both are written by hand."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple, Unpack

import numpy as np

from ledger.admission.text import When, id_for, moment_to_read
from ledger.arguments import check_page
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, names_in, number_of
from ledger.store.mapper import event_of
from ledger.store.recorder import LogRow, Recorder
from projections import events
from projections.errors import Problem, Refused, suggest
from projections.recorded.decisions import Replacement
from projections.records import union
from projections.views.printing import Printed
from projections.views.readable import readable
from projections.views.snapshot import Snapshot
from projections.views.wording import decisions_in_words

_PAGE = 2_000


@dataclass(slots=True, repr=False)
class LogPage(Printed):
    position: int  # the end of the log
    rows: list[dict[str, Any]]


@question("admin", lane="desk")
def log(
    snapshots: Snapshots,
    *,
    player: str | None = None,
    pool: str | None = None,
    types: Sequence[str] = (),
    id: str | None = None,
    since: When | None = None,
    until: When | None = None,
    after: int = 0,
    before: int | None = None,
    limit: int | None = None,
    latest: bool = False,
    **when: Unpack[AsOf],
) -> LogPage:
    """Events in order of position, with names and times spelt out. `limit` keeps the first, or the `latest`.

    `after` and `before` are positions. `since` and `until` go by when an event happened or, if it has no such
    time, when it was recorded. A `player`'s events include those of the accounts that are merged with theirs. Both
    they and a `pool`'s include the verdicts that strike or take back one of them.
    """
    check_page(limit, after)
    for kind in set(types) - events.TOPICS.keys():
        raise Refused(Problem(f"unknown type {kind!r}{suggest(kind, events.TOPICS)}", "type"))
    with snapshots.take(**when) as snapshot:
        state = snapshot.state
        recorder = names_in(snapshot).log
        filters: dict[str, Any] = {name: id_for(name, value) for name, value in (("pool", pool), ("id", id)) if value}
        accounts = [] if player is None else state.verdicts.accounts_of(number_of(snapshot, player))
        subjects = [_about_accounts(snapshot, accounts)] if accounts else []
        if pool:
            filters["pool"] = state.pools[filters["pool"]].key if filters["pool"] in state.pools else filters["pool"]
            subjects.append(_about_pool(snapshot, filters["pool"]))
        low = -(2**63) if since is None else moment_to_read("since", since, state.zone, end_of_day=False)
        high = 2**63 if until is None else moment_to_read("until", until, state.zone)
        high = high if snapshot.at is None else min(high, snapshot.at)
        last = state.position if before is None else min(max(before - 1, 0), state.position)

        def is_wanted(event: events.Event) -> bool:
            return (
                low <= getattr(event, "at", event.recorded) <= high
                and (not types or event.topic in types)
                and filters.get("id") in (None, event.id)
                and all(subject.has(event) for subject in subjects)
            )

        sieves = [filters | {"topics": types, "state_like": f"%{account}%"} for account in accounts]
        sources = [
            _rows(recorder, after, last, sieve, latest=latest, page=limit)
            for sieve in sieves or [filters | {"topics": types}]
        ]
        verdicts = {position for subject in subjects for position in subject.verdicts if after < position <= last}
        sources.append(_rows_at(recorder, sorted(verdicts, reverse=latest)))
        candidates = (row for row, _ in groupby(merge(*sources, key=attrgetter("position"), reverse=latest)))
        found = ((event, row.hash) for row in candidates if is_wanted(event := event_of(row)))
        chosen = sorted(islice(found, limit and min(limit, last)), key=lambda pair: pair[0].position)
        stored = [event for event, _ in chosen]
        rows = [row | {"hash": hash} for row, (_, hash) in zip(readable(snapshot, stored), chosen, strict=True)]
        _spell_out_positions(snapshot, stored, rows)
        return LogPage(state.position, rows)


def _spell_out_positions(snapshot: Snapshot, stored: Sequence[events.Event], rows: Sequence[dict[str, Any]]) -> None:
    """An undo and the void of a batch have only a position, which tells people little."""
    indirect = [
        (event, row)
        for event, row in zip(stored, rows, strict=True)
        if isinstance(event, events.Undo) or (isinstance(event, events.Strike) and not event.pool)
    ]
    subjects = decisions_in_words(snapshot, [event for event, _ in indirect]) if indirect else []
    for (_, row), subject in zip(indirect, subjects, strict=True):
        row["subject"] = subject


def _rows_at(recorder: Recorder, positions: Sequence[int]) -> Iterator[LogRow]:
    """In the order given."""
    for start in range(0, len(positions), _PAGE):
        page = positions[start : start + _PAGE]
        rows = {row.position: row for row in recorder.at_positions(page)}
        yield from (rows[position] for position in page)


def _rows(
    recorder: Recorder, after: int, last: int, filters: dict[str, Any], *, latest: bool, page: int | None
) -> Iterator[LogRow]:
    """The first query asks for no more than a `page`."""
    size = min(page or _PAGE, _PAGE)
    while rows := recorder.rows(min(after, last), last, latest_first=latest, limit=size, **filters):
        yield from rows
        size = _PAGE
        if latest:
            last = rows[-1].position - 1
        else:
            after = rows[-1].position


class _Subject(NamedTuple):
    """A player or a pool. A verdict may be about it, although the verdict holds only the position of another event."""

    is_named_by: Callable[[events.Event], bool]
    verdicts: set[int]  # the positions of the decisions that name it, or strike or take back an event about it

    def has(self, event: events.Event) -> bool:
        return event.position in self.verdicts or self.is_named_by(event)


def _about_accounts(snapshot: Snapshot, accounts: Collection[int]) -> _Subject:
    def is_named_by(event: events.Event) -> bool:
        return any(player in accounts for player in events.players_in(event))

    pools = snapshot.state.every_pool()
    decisions = snapshot.state.decisions.all
    results = np.zeros(0, int)
    if any(isinstance(each, events.Strike | Replacement) for each in decisions):
        # A tally is on no timeline, so those that were struck are read from the log.
        with_tallies = {pool.key for pool in pools if not pool.system.rates_games}
        struck = [each.first for each in decisions if isinstance(each, events.Strike) and each.pool in with_tallies]
        tallies = [row.position for row in names_in(snapshot).log.at_positions(struck) if is_named_by(event_of(row))]
        played = (pool.positions_with(np.array(list(accounts))) for pool in pools)
        results = union(np.array(tallies, int), *played)

    def has_result(first: int, last: int) -> bool:
        return bool(results.searchsorted(first) < results.searchsorted(last, "right"))

    return _subject(snapshot, is_named_by, has_result)


def _about_pool(snapshot: Snapshot, key: str) -> _Subject:
    def has_event(first: int, last: int) -> bool:
        return bool(names_in(snapshot).log.rows(first - 1, last, pool=key, limit=1))

    return _subject(snapshot, lambda event: event.pool == key, has_event, are_in_one_pool=True)


def _subject(
    snapshot: Snapshot,
    is_named_by: Callable[[events.Event], bool],
    has_any_between: Callable[[int, int], bool],
    *,
    are_in_one_pool: bool = False,
) -> _Subject:
    """With `are_in_one_pool`, a verdict on a single result names the subject itself, and needs no looking up."""
    verdicts = set[int]()
    for decision in snapshot.state.decisions.all:
        match decision:
            case Replacement():
                is_about = not are_in_one_pool and has_any_between(decision.target, decision.target)
            case events.Strike() if not (are_in_one_pool and decision.pool):
                is_about = has_any_between(decision.first, decision.last)
            case events.Undo():
                is_about = decision.target in verdicts
            case _:
                is_about = is_named_by(decision)
        if is_about:
            verdicts.add(decision.position)
    return _Subject(is_named_by, verdicts)
