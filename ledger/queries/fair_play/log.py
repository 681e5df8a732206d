"""The log itself. Its route is a feed and its command shows the latest events, so both are written by hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import merge
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, Unpack

from ledger.admission.text import When, id_for, moment_to_read
from ledger.arguments import check_page
from ledger.queries.fair_play.log_subjects import about_accounts, about_pool
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, names_in, number_of
from ledger.store.mapper import event_of
from ledger.store.recorder import LogRow, Recorder
from projections import events
from projections.errors import Problem, Refused, suggest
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
        state, recorder = snapshot.state, names_in(snapshot).log
        filters: dict[str, Any] = {name: id_for(name, value) for name, value in (("pool", pool), ("id", id)) if value}
        accounts = [] if player is None else state.verdicts.accounts_of(number_of(snapshot, player))
        subjects = [about_accounts(snapshot, accounts)] if accounts else []
        if pool:
            filters["pool"] = state.pools[filters["pool"]].key if filters["pool"] in state.pools else filters["pool"]
            subjects.append(about_pool(snapshot, filters["pool"]))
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
        _add_subjects(snapshot, stored, rows)
        return LogPage(state.position, rows)


def _add_subjects(snapshot: Snapshot, stored: Sequence[events.Event], rows: Sequence[dict[str, Any]]) -> None:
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
