"""A segment's rows as they are on disk: in compressed blocks, so that a few can be read without the rest.

A head comes first, with where each block starts, its size and its checksum.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from struct import Struct

import lz4.block
import numpy as np
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from projections.recorded.segments import BLOCK_ROWS, SEGMENT_ROWS
from projections.records import Array

_BLOCKS = SEGMENT_ROWS // BLOCK_ROWS
_ENTRY = Struct("<IIQ")
_HEAD_BYTES = _BLOCKS * _ENTRY.size
_MOST_BYTES = 2**20  # of a block, whatever a damaged head says
_LAYOUT = 3  # seeds a name, so that a file of another layout has another name
ReadBytes = Callable[[int, int], bytes | memoryview]  # like os.pread, it takes a size and a start


def name_of(rows: Array) -> str:
    return xxh3_128_hexdigest(rows.view(np.uint8).data, seed=_LAYOUT)


def packed(rows: Array, name: str) -> bytes:
    head = b""
    blocks = []
    start = _HEAD_BYTES
    for number in range(_BLOCKS):
        own = rows[number * BLOCK_ROWS : (number + 1) * BLOCK_ROWS]
        block = lz4.block.compress(own.view(np.uint8), mode="fast", acceleration=4)
        head += _ENTRY.pack(start, len(block), _checksum(block, name, number))
        blocks.append(block)
        start += len(block)
    return b"".join([head, *blocks])


def unpacked(data: bytes, name: str) -> memoryview:
    """Raises OSError unless these are the rows that have this name."""
    view = memoryview(data)
    blocks = _blocks(lambda size, start: view[start : start + size], name, range(_BLOCKS))
    # One block at a time. If all were freed together, the system would take their pages back, which doubles the time.
    first = next(blocks)
    whole = np.empty(_BLOCKS * len(first), np.uint8).data
    size = 0
    for block in chain([first], blocks):
        whole[size : size + len(block)] = block
        size += len(block)
    return whole[:size].toreadonly()


def unpacked_block(read: ReadBytes, name: str, number: int) -> bytes:
    """The same for one block, which is all that it reads."""
    return next(_blocks(read, name, [number]))


def _blocks(read: ReadBytes, name: str, numbers: Iterable[int]) -> Iterator[bytes]:
    head = bytes(read(_HEAD_BYTES, 0)).ljust(_HEAD_BYTES)
    for number in numbers:
        start, size, checksum = _ENTRY.unpack_from(head, number * _ENTRY.size)
        block = read(min(size, _MOST_BYTES), start)
        if _checksum(block, name, number) != checksum:
            raise OSError(f"the segment {name} is damaged")
        yield lz4.block.decompress(block)


def _checksum(block: bytes | memoryview, name: str, number: int) -> int:
    """It holds for one place of one segment alone."""
    return xxh3_64_intdigest(block, seed=int(name[:15], 16) + number)
