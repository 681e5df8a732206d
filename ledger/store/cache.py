"""A state of the ledger on disk, so that a command starts at once. It holds no names, and is safe to delete.

The file is a checksum of the rest, a line of JSON, and then the rows that are in no sealed segment. Those segments are
in a folder beside it, and are read only when they are needed.
"""

import fcntl
import glob
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, cast

import msgspec
import numpy as np
import orjson
from xxhash import xxh3_128

from ledger.store.database import Database
from ledger.store.segments import STAGING, NewSegment, SavedSegment, name_of, save_segments, sweep, write_whole
from projections.engine.compiling import source_digest
from projections.engine.segments import Rows
from projections.events.codec import event_from
from projections.records import Array
from projections.state.decisions import Decision, Replacement
from projections.state.ledger_state import LedgerState
from projections.state.parts import rows_in, state_from
from projections.systems import SYSTEMS

_CHECKSUM = 16  # bytes
_STATE_SOURCES = ("*.py", "events/*.py", "state/*.py", "engine/*.py", "systems/**/*.py")
Remake = Callable[[int, str], Array]  # (the position of a saved state, the name of one of its segments)


class Saved(NamedTuple):
    state: LedgerState
    hash: str  # of the event at its position


def path_for(database: Database) -> Path | None:
    if database.path:
        return database.path.with_name(database.path.name + "-cache")
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
    except RuntimeError:  # the user has no home
        return None
    return folder / "rating-ledger" / sha256(str(database).encode()).hexdigest()[:32]


def segments_folder(path: Path) -> Path:
    return path.with_name(path.name + "-segments")


def _code_digest() -> str:
    """Covers whatever turns a log into a state."""
    return source_digest(_STATE_SOURCES, __name__, *(system.step.__module__ for system in SYSTEMS.values()))


def save(path: Path, state: LedgerState, hash: str) -> None:
    """A cache is a convenience, so one that cannot be written is left out."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(path.parent, os.W_OK):
            return
        parts, folder = list(rows_in(state)), segments_folder(path)
        segments = [segment for rows in parts for segment in rows.sealed]
        with _alone_in(path.parent):
            save_segments(folder, segments)
            write_whole(path, _pieces(state, hash, parts))
            sweep(folder.glob("*"), set(map(name_of, segments)))
            sweep(path.parent.glob(glob.escape(path.name) + f"{STAGING}*"), ())


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Saves take turns, so whatever a save finds half written was left by a process that was killed."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _pieces(state: LedgerState, hash: str, parts: list[Rows]) -> list[Any]:
    header = {
        "code": _code_digest(),
        "position": state.position,
        "hash": hash,
        "day": state.day,
        "decisions": [(getattr(each, "topic", None), msgspec.to_builtins(each)) for each in state.decisions.all],
        "parts": [(list(map(name_of, rows.sealed)), len(rows.tail)) for rows in parts],
    }
    pieces = [orjson.dumps(header, option=orjson.OPT_APPEND_NEWLINE), *(rows.tail.view(np.uint8) for rows in parts)]
    checksum = xxh3_128()
    for piece in pieces:
        checksum.update(piece)  # type: ignore[arg-type]
    return [checksum.digest(), *pieces]


def load(path: Path, remake: Remake) -> Saved | None:
    """The saved state, unless the file is absent, damaged or from other code."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    if xxh3_128(memoryview(data)[_CHECKSUM:]).digest() != data[:_CHECKSUM]:
        return None
    offset = data.find(b"\n", _CHECKSUM) + 1
    try:
        header = orjson.loads(data[_CHECKSUM:offset])
    except ValueError:  # another release's layout
        return None
    if header["code"] != _code_digest():
        return None
    parts, folder, position = iter(header["parts"]), segments_folder(path), header["position"]

    def take(dtype: np.dtype[Any]) -> Rows:
        nonlocal offset
        names, size = next(parts)
        tail, offset = np.frombuffer(data, dtype, size, offset), offset + size * dtype.itemsize
        return Rows(tuple(SavedSegment(folder, name, dtype, remake_own) for name in names), tail, NewSegment)

    def remake_own(name: str) -> Array:
        return remake(position, name)

    decisions = [_decision(topic, fields) for topic, fields in header["decisions"]]
    return Saved(state_from(position, header["day"], decisions, take, NewSegment), header["hash"])


def _decision(topic: str | None, fields: dict[str, Any]) -> Decision:
    return cast(Decision, event_from(topic, fields)) if topic else Replacement(**fields)
