"""The log itself. Its route is a feed and its command shows the latest events, so both are written by hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Unpack

from ledger.admission.text import When, id_for, moment_to_read
from ledger.arguments import check_page
from ledger.queries.question import question
from ledger.snapshots import AsOf, Snapshots, names_in, number_of
from ledger.store.mapper import event_of
from ledger.store.recorder import Recorder
from projections import events
from projections.errors import Problem, Refused, suggest
from projections.views.printing import Printed
from projections.views.readable import readable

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
    time, when it was recorded.
    """
    check_page(limit, after)
    for kind in set(types) - events.TOPICS.keys():
        raise Refused(Problem(f"unknown type {kind!r}{suggest(kind, events.TOPICS)}", "type"))
    with snapshots.take(**when) as snapshot:
        number = None if player is None else number_of(snapshot, player)
        filters: dict[str, Any] = {name: id_for(name, value) for name, value in (("pool", pool), ("id", id)) if value}
        if filters.get("pool") in snapshot.state.pools:
            filters["pool"] = snapshot.state.pools[filters["pool"]].key
        filters["topics"] = types
        if number:
            filters["state_like"] = f"%{number}%"  # only a first sieve
        low = -(2**63) if since is None else moment_to_read("since", since, snapshot.state.zone, end_of_day=False)
        high = 2**63 if until is None else moment_to_read("until", until, snapshot.state.zone)
        high = high if snapshot.at is None else min(high, snapshot.at)
        last = snapshot.state.position if before is None else min(max(before - 1, 0), snapshot.state.position)
        found = (
            (event, hash)
            for event, hash in _events(names_in(snapshot).log, after, last, filters, latest=latest, page=limit)
            if low <= getattr(event, "at", event.recorded) <= high
            and (not number or number in events.players_in(event))
        )
        chosen = sorted(islice(found, limit and min(limit, last)), key=lambda pair: pair[0].position)
        rows = readable(snapshot, [event for event, _ in chosen])
        return LogPage(
            snapshot.state.position, [row | {"hash": hash} for row, (_, hash) in zip(rows, chosen, strict=True)]
        )


def _events(
    recorder: Recorder, after: int, last: int, filters: dict[str, Any], *, latest: bool, page: int | None
) -> Iterator[tuple[Any, str]]:
    """Stored events with their hashes. The first query asks for no more than a `page`."""
    size = min(page or _PAGE, _PAGE)
    while rows := recorder.rows(min(after, last), last, latest_first=latest, limit=size, **filters):
        yield from ((event_of(row), row.hash) for row in rows)
        size = _PAGE
        if latest:
            last = rows[-1].position - 1
        else:
            after = rows[-1].position
