"""A copy of the memory image on disk, so that a command starts at once. It holds no names, and is safe to delete.

The file is a checksum of the rest, the length of a JSON header, the header, and then the columns as they are in memory.
"""

import mmap
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
import orjson
from xxhash import xxh3_128

from ledger.store.database import Database
from projections import events
from projections.engine.compiling import source_digest
from projections.engine.journal import Journal
from projections.engine.segments import Tape
from projections.records import Array
from projections.state.ledger_state import LedgerState, with_tapes
from projections.state.pool import Pool
from projections.state.verdicts import Replacement, Verdicts
from projections.systems import SYSTEMS

_CHECKSUM, _LENGTH, _ALIGNMENT = 16, 8, 8
_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (*events.TOPICS.values(), Replacement)}


def path_for(database: Database) -> Path:
    if database.path:
        return database.path.with_name(database.path.name + "-cache")
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser())
    return folder / "rating-ledger" / sha256(str(database).encode()).hexdigest()[:32]


def _code_digest() -> str:
    """Covers whatever turns a log into an image."""
    decoder = Path(__file__).with_name("pages.py").read_bytes() + Path(__file__).read_bytes()
    return source_digest(*(system.step.__module__ for system in SYSTEMS.values())) + sha256(decoder).hexdigest()[:16]


def save(path: Path, state: LedgerState, hash: str) -> None:
    """A cache is a convenience, so one that cannot be written is left out."""
    columns: list[tuple[Array, ...]] = [(pool.journal.head,) for pool in state.pools.values()]

    def note(tape: Tape) -> Tape:
        columns.append(tape.parts())
        return tape

    with_tapes(state, note)
    kept = [event for pool in state.pools.values() for event in (pool.created, *pool.rulebook.changes)]
    header = orjson.dumps(
        {
            "code": _code_digest(),
            "position": state.position,
            "hash": hash,
            "timezone": state.timezone,
            "events": [(type(event).__name__, event) for event in (*kept, *state.verdicts.rulings)],
            "sizes": [sum(part.nbytes for part in parts) for parts in columns],
        }
    )
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, prefix=f"{path.name}-", delete=False) as file:
            try:
                checksum = xxh3_128()
                file.seek(_CHECKSUM)
                for piece in _pieces(header, columns):
                    checksum.update(piece)
                    file.write(piece)
                file.seek(0)
                file.write(checksum.digest())
                file.close()
                Path(file.name).replace(path)
            finally:
                Path(file.name).unlink(missing_ok=True)


def _pieces(header: bytes, columns: list[tuple[Array, ...]]) -> Iterator[Any]:
    # Spaces keep the JSON valid, and align the heads, which come first.
    header += b" " * (-len(header) % _ALIGNMENT)
    yield len(header).to_bytes(_LENGTH) + header
    yield from (part.reshape(-1).view(np.uint8) for parts in columns for part in parts)


def load(path: Path) -> tuple[LedgerState, str] | None:
    """The image and the hash of its last event, unless the file is absent, damaged or from other code."""
    try:
        with path.open("rb") as file:
            # Private pages: the columns are writable, as the compiled loop expects, and the file never changes.
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    except (OSError, ValueError):
        return None
    if xxh3_128(data[_CHECKSUM:]).digest() != data[:_CHECKSUM]:
        return None
    start = _CHECKSUM + _LENGTH
    stop = start + int.from_bytes(data[_CHECKSUM:start])
    header = orjson.loads(data[start:stop])
    if header["code"] != _code_digest():
        return None
    ends = stop + np.cumsum(header["sizes"])
    columns = (data[end - size : end] for end, size in zip(ends.tolist(), header["sizes"], strict=True))
    kept = [_KINDS[kind](**fields) for kind, fields in header["events"]]
    pools = {}
    for created in (event for event in kept if isinstance(event, events.NewPool)):
        pool = Pool.new(created)
        changes = [event for event in kept if isinstance(event, events.RulesChange) and event.pool == pool.name]
        head = np.frombuffer(next(columns), np.int32).reshape(-1, pool.journal.head.shape[1])
        pools[pool.name] = replace(
            pool, rulebook=pool.rulebook.after(changes), journal=Journal(pool.journal.postings, head)
        )
    verdicts = Verdicts().after([event for event in kept if isinstance(event, events.Verdict | Replacement)])
    skeleton = LedgerState(header["position"], header["timezone"], verdicts=verdicts, pools=pools)
    return with_tapes(skeleton, lambda tape: Tape.of(np.frombuffer(next(columns), tape.dtype))), header["hash"]
