"""Reading the log itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Unpack

from ledger.admission.text import When, id_for, moment_to_read
from ledger.api.core import AsOf, Core
from ledger.api.ratings import check_page
from projections import events
from projections.errors import Problem, Refused, suggest
from projections.views.readable import readable

_PAGE = 2_000


@dataclass(slots=True)
class LogPage:
    position: int  # the end of the log
    rows: list[dict[str, Any]]


class Browsing(Core):
    def log(
        self,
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
        with self.snapshot(**when) as snapshot:
            where = [(f"{name} = ?", id_for(name, value)) for name, value in (("pool", pool), ("id", id)) if value]
            number = None if player is None else self.number_of(snapshot, player)
            if number:
                where.append(("state LIKE ?", f"%{number}%"))  # only a first sieve
            low = -(2**63) if since is None else moment_to_read("since", since, snapshot.state.zone, end_of_day=False)
            high = 2**63 if until is None else moment_to_read("until", until, snapshot.state.zone)
            high = high if snapshot.at is None else min(high, snapshot.at)
            last = snapshot.state.position if before is None else min(max(before - 1, 0), snapshot.state.position)
            found = (
                (event, hash)
                for event, hash in self._events(after, last, types, where, latest=latest, page=limit)
                if low <= getattr(event, "at", event.recorded) <= high
                and (not number or number in events.players_in(event))
            )
            chosen = sorted(islice(found, limit and min(limit, last)), key=lambda pair: pair[0].position)
            rows = readable(snapshot, [event for event, _ in chosen])
            return LogPage(
                snapshot.state.position, [row | {"hash": hash} for row, (_, hash) in zip(rows, chosen, strict=True)]
            )

    def _events(
        self,
        after: int,
        last: int,
        types: Sequence[str],
        where: Sequence[tuple[str, Any]],
        *,
        latest: bool = False,
        page: int | None = None,
    ) -> Iterator[tuple[Any, str]]:
        """Stored events with their hashes. The first query asks for no more than a `page`."""
        select, size = self._log.recorder.select_events, min(page or _PAGE, _PAGE)
        while entries := select(
            "ledger", gt=min(after, last), lte=last, desc=latest, limit=size, topics=types, where=where
        ):
            yield from ((self._log.mapper.to_domain_event(entry), entry.hash) for entry in entries)
            after, last, size = (after, entries[-1].id - 1, _PAGE) if latest else (entries[-1].id, last, _PAGE)
