"""A state of the ledger on disk, so that a command starts at once. It holds no names, and is safe to delete.

The file is a checksum of the rest, a line of JSON, and then the rows that are in no sealed segment. Those segments are
in a folder beside it, and are read only when they are needed.
"""

import fcntl
import glob
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, cast
from weakref import WeakValueDictionary

import msgspec
import numpy as np
import orjson
from xxhash import xxh3_128

from ledger.store.database import Database
from ledger.store.file_access import FileAccess
from ledger.store.segments import STAGING, KeptSegment, Remake, kept, saved_segment, sweep, write_segment, write_whole
from projections.engine.source_code import files_digest
from projections.events import NewPool, Rerate
from projections.events.codec import event_from
from projections.recorded.decisions import Decision, Replacement
from projections.recorded.segments import Rows, Shelf
from projections.records import Array
from projections.state.ledger_state import LedgerState
from projections.state.serialise import rows_in, state_from
from projections.systems import BUILT_IN, SYSTEMS
from projections.systems.plugins import PluginFailed

_CANNOT_SAVE = "The cache cannot be saved (%s), so starts will be slow. It is safe to delete %s and %s."
_CHECKSUM = 16  # bytes
_LAYOUT = 3  # seeds the checksum, so that a release with another layout takes the file for damaged, and never parses it
_STATE_SOURCES = ("*.py", "events/*.py", "recorded/*.py", "state/*.py", "engine/*.py", "systems/**/*.py")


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


class Cache:
    """A convenience, so whatever cannot be read or written is left out."""

    def __init__(
        self, path: Path, shelf: Shelf, remake: Callable[[int, str], Array], ledger: Path | None = None
    ) -> None:
        """`remake` gives a lost segment, from the position of a state that has it and from its name.

        The files get the owner and mode of the `ledger`, if that is a file.
        """
        self.path = path
        self._folder = segments_folder(path)
        self._shelf = shelf
        self._remake = remake
        self._ledger = ledger
        self._has_warned = False
        self._seen: tuple[int, int] | None = None
        # A state that is loaded shares these with the process's others, which tells at a glance where they agree.
        self._in_use: WeakValueDictionary[tuple[str, np.dtype[Any]], KeptSegment] = WeakValueDictionary()

    @property
    def has_changed(self) -> bool:
        """Whether another process has saved it since this one last read or wrote it."""
        return self._version() != self._seen

    def load(self) -> Saved | None:
        """The saved state, unless the file is absent, damaged or from other code."""
        self._seen = self._version()
        try:
            data = self.path.read_bytes()
            if xxh3_128(memoryview(data)[_CHECKSUM:], _LAYOUT).digest() != data[:_CHECKSUM]:
                return None
            offset = data.index(b"\n", _CHECKSUM) + 1
            header = orjson.loads(data[_CHECKSUM:offset])
        except (OSError, ValueError):
            return None
        if header["code"] != _code_digest() or header["plugins"] != _plugins(header["plugins"]):
            return None
        parts = iter(header["parts"])
        remake = partial(self._remake, header["position"])

        def take(dtype: np.dtype[Any]) -> Rows:
            nonlocal offset
            names, size = next(parts)
            rows = np.frombuffer(data, dtype, len(names) + size, offset)
            offset += rows.nbytes
            sealed = tuple(self._saved_segment(name, dtype, remake) for name in names)
            return Rows(sealed, rows[: len(names)], rows[len(names) :], self._shelf)

        decisions = [_decision(topic, fields) for topic, fields in header["decisions"]]
        return Saved(state_from(header["position"], header["day"], decisions, take, self._shelf), header["hash"])

    def save(self, saved: Saved) -> bool:
        """Saves a state that is committed, which from then on reads its segments from here. Says whether it did."""
        with suppress(OSError, PluginFailed), self._turn() as access:
            parts = self._write_segments(saved.state, access, is_committed=True)
            self._write_file(saved, parts, access)
            sweep(self._folder.glob("*"), {kept(segment).name for rows in parts for segment in rows.sealed})
            sweep(self.path.parent.glob(glob.escape(self.path.name) + f"{STAGING}*"), ())
            return True
        return False

    def save_ahead(self, state: LedgerState, hash: str | None = None) -> None:
        """Saves a state before it is committed, so that other processes need not replay it.

        With no `hash`, it saves only the segments. If the commit fails, no log has that hash, so the file is ignored.
        """
        with (
            suppress(OSError, PluginFailed),
            self._turn(wait=hash is None) as access,
        ):  # with a hash, the caller holds the write lock
            parts = self._write_segments(state, access, is_committed=False)
            if hash:
                self._write_file(Saved(state, hash), parts, access)

    def _saved_segment(self, name: str, dtype: np.dtype[Any], remake: Remake) -> KeptSegment:
        return self._in_use.setdefault((name, dtype), saved_segment(self._folder, name, dtype, remake))

    @contextmanager
    def _turn(self, *, wait: bool = False) -> Iterator[FileAccess]:
        """One process saves at a time, so whatever it finds half written was left by one that was killed."""
        access = FileAccess.like(self._ledger) if self._ledger else FileAccess.private_in(self.path.parent)
        access.make_folder(self.path.parent)
        if not os.access(self.path.parent, os.W_OK):
            raise PermissionError(self.path.parent)
        descriptor = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            yield access
        except BlockingIOError:  # another process is saving
            raise
        except OSError as error:
            if not self._has_warned:
                logging.getLogger(__name__).warning(_CANNOT_SAVE, error.strerror, self.path, self._folder)
                self._has_warned = True
            raise
        finally:
            os.close(descriptor)

    def _write_segments(self, state: LedgerState, access: FileAccess, *, is_committed: bool) -> list[Rows]:
        parts = list(rows_in(state))
        remake = partial(self._remake, state.position)
        for rows in parts:
            for segment in map(kept, rows.sealed):
                write_segment(self._folder, segment, access)
                if is_committed:  # only then can the log give it again
                    segment.rely_on(self._folder, rows.dtype, remake)
                    self._in_use[segment.name, rows.dtype] = segment
        return parts

    def _write_file(self, saved: Saved, parts: list[Rows], access: FileAccess) -> None:
        state = saved.state
        header = {
            "code": _code_digest(),
            "plugins": _plugins(str(each.system) for each in state.decisions.all if isinstance(each, NewPool | Rerate)),
            "position": state.position,
            "hash": saved.hash,
            "day": state.day,
            "decisions": [(getattr(each, "topic", None), msgspec.to_builtins(each)) for each in state.decisions.all],
            "parts": [([kept(segment).name for segment in rows.sealed], len(rows.tail)) for rows in parts],
        }
        pieces: list[Any] = [orjson.dumps(header, option=orjson.OPT_APPEND_NEWLINE)]
        for rows in parts:
            pieces += (rows.heads.view(np.uint8), rows.tail.view(np.uint8))
        checksum = xxh3_128(seed=_LAYOUT)
        for piece in pieces:
            checksum.update(piece)
        write_whole(self.path, [checksum.digest(), *pieces], access)
        self._seen = self._version()

    def _version(self) -> tuple[int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns


def _code_digest() -> str:
    """Covers whatever turns a log into a state."""
    return files_digest(_STATE_SOURCES, __file__)


def _plugins(systems: Iterable[str]) -> dict[str, str]:
    """What is installed of each of these that is not built in. Other plug-ins are not even imported."""
    found = {name: SYSTEMS.get(name) for name in systems if name not in BUILT_IN}
    return {name: repr(each and (each.version, each.code_digest, each.params)) for name, each in found.items()}


def _decision(topic: str | None, fields: dict[str, Any]) -> Decision:
    return cast(Decision, event_from(topic, fields)) if topic else Replacement(**fields)
