"""Reading many games that were sent one after another. Most differ only in their id, their time and their players.

So the form of all the rest, their terms, is checked once for each distinct value.
"""

import marshal
from collections.abc import Sequence
from typing import Any

from ledger.admission.commands import Clock, moment_from, read_command
from ledger.admission.text import clean_ids
from projections.days import day_of, start_of
from projections.errors import Refused
from projections.events.runs import Games

_WITHOUT_REFERENCES = 2  # a version of marshal's format, in which equal values give equal bytes


def read_run(sent: Sequence[dict[str, Any]], clock: Clock) -> Games[str] | None:
    """The games of one pool as a run. None if anything is amiss, which reading them one by one will then explain."""
    try:
        return _run_of(sent, clock)
    except (Refused, ValueError, TypeError, KeyError):
        return None


def _run_of(sent: Sequence[dict[str, Any]], clock: Clock) -> Games[str]:
    terms: list[Any] = []
    terms_of = []
    known: dict[bytes, int] = {}
    names = []
    for game in sent:
        if type(game["players"]) not in (list, tuple):
            raise TypeError
        nameless = []
        for seat in game["players"]:
            names.append(seat["id"])
            nameless.append({**seat, "id": None})
        shape = {**game, "id": None, "at": game.get("at") is None, "players": nameless}
        # Unlike a comparison, the bytes tell 1 from true.
        terms_of.append(index := known.setdefault(marshal.dumps(shape, _WITHOUT_REFERENCES), len(terms)))
        if index == len(terms):
            terms.append(read_command(game, clock))
    players: dict[str, int] = {}
    seats = [players.setdefault(name, len(players)) for name in clean_ids(names)]
    ids = clean_ids([game["id"] for game in sent])
    moments = [clock.now if (at := game.get("at")) is None else moment_from(at, clock) for game in sent]
    return Games(terms[0].pool, ids, moments, _days_of(moments, clock), list(players), seats, terms, terms_of)


def _days_of(moments: list[int], clock: Clock) -> list[int]:
    """Most games are on the same day as the one before."""
    days = []
    day = start = end = 0
    for moment in moments:
        if not start <= moment < end:
            day = day_of(moment, clock.zone)
            start = start_of(day, clock.zone)
            end = start_of(day + 1, clock.zone)
        days.append(day)
    return days
