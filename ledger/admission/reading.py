"""Reading a batch into commands, a chunk at a time. The games of one pool that follow one another become one run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Any, NamedTuple

import msgspec

from ledger.admission.batch import Batch, ImportBatch
from ledger.admission.commands import JSON_OBJECT, Clock, moment_from, read_command
from ledger.admission.text import clean_ids
from projections import events
from projections.days import day_of, start_of
from projections.errors import Problem, Refused, without_frames
from projections.events.runs import Games

CHUNK = 8_000
MAX_PROBLEMS = 20
WellFormed = events.Event | Games[str]  # a command whose form is checked


class Reading(NamedTuple):
    """A batch of which the first chunk is read. Most have no other."""

    batch: Batch
    now: int  # when it came
    first_chunk: list[WellFormed]
    later_chunks: Iterator[list[WellFormed]]


def begin_reading(batch: Batch, clock: Clock) -> Reading | Refused:
    chunks = _read_chunks(batch, clock)
    try:
        return Reading(batch, clock.now, next(chunks, []), chunks)
    except Refused as refusal:
        return without_frames(refusal)


def _read_chunks(batch: Batch, clock: Clock) -> Iterator[list[WellFormed]]:
    line = 1
    is_import = isinstance(batch, ImportBatch)
    for chunk in _chunks_of_import(batch.events) if is_import else _chunks_of(batch.events, CHUNK):
        commands = _read_chunk(chunk, line, clock, is_import=is_import)
        line += sum(len(each) if isinstance(each, Games) else 1 for each in commands)
        yield commands


def _chunks_of(sent: Iterable[Any], size: int) -> Iterator[list[Any]]:
    remaining = iter(sent)
    while chunk := list(islice(remaining, size)):
        yield chunk


def _chunks_of_import(sent: Iterable[Any]) -> Iterator[list[Any]]:
    """Its games come in runs already, and each is a chunk."""
    for are_runs, own in groupby(sent, lambda each: isinstance(each, Games)):
        yield from _chunks_of(own, 1 if are_runs else CHUNK)


def _read_chunk(chunk: list[Any], first_line: int, clock: Clock, *, is_import: bool) -> list[WellFormed]:
    """A refusal lists the chunk's first faults, and not just one."""
    commands: list[WellFormed] = []
    problems: list[Problem] = []
    for pool, own in groupby(chunk, _pool_of_game):
        alike = list(own)
        if pool is not None and len(alike) > 1 and (games := read_run(alike, clock)):
            commands.append(games)
        else:
            for line, sent in enumerate(alike, first_line):
                try:
                    is_checked = is_import and isinstance(sent, events.Event | Games)  # the importer built it
                    command = sent if is_checked else read_command(sent, clock)
                    commands.append(Games.of(command) if isinstance(command, events.Game) else command)
                except Refused as refusal:
                    problems += (replace(problem, line=line) for problem in refusal.problems)
                if len(problems) >= MAX_PROBLEMS:
                    raise Refused(*problems)
        first_line += len(alike)
    if problems:
        raise Refused(*problems)
    return commands


def _pool_of_game(sent: Any) -> str | int | None:
    pool = sent.get("pool") if isinstance(sent, JSON_OBJECT) and sent.get("type") == "game" else None
    return pool if isinstance(pool, (str, int)) else None


def read_run(sent: Sequence[Mapping[str, Any]], clock: Clock) -> Games[str] | None:
    """The games of one pool as a run. None if anything is amiss, which reading them one by one will then explain."""
    try:
        return _run_of(sent, clock)
    except (Refused, ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return None


def _run_of(sent: Sequence[Mapping[str, Any]], clock: Clock) -> Games[str]:
    """Most games differ only in their id, time and players. The rest, their terms, is read once for each value."""
    terms: list[Any] = []
    terms_of = []
    known: dict[bytes, int] = {}
    names = []
    as_bytes = msgspec.msgpack.Encoder(enc_hook=_plain, decimal_format="number").encode
    for game in sent:
        if type(game["players"]) not in (list, tuple):
            raise TypeError
        nameless = []
        for seat in game["players"]:
            names.append(seat["id"])
            nameless.append({**seat, "id": None})
        shape = {**game, "id": None, "at": game.get("at") is None, "players": nameless}
        # Unlike a comparison, the bytes tell 1 from true.
        terms_of.append(index := known.setdefault(as_bytes(shape), len(terms)))
        if index == len(terms):
            terms.append(read_command(game, clock))
    ids = clean_ids([game["id"] for game in sent])
    moments = [clock.now if (at := game.get("at")) is None else moment_from(at, clock) for game in sent]
    days = _days_of(moments, clock)
    return Games(terms[0].pool, ids, moments, days, clean_ids(names), range(len(names)), terms, terms_of)


def _plain(value: object) -> str | dict[Any, Any]:
    """For what a Python caller may send in place of text or a dict."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str(value)
    raise TypeError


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
