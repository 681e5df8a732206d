"""Paths into streams: archives, compression and text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path, PurePath
from typing import IO, Any, get_args

import zstandard

from ledger.importers.options import File, ImportOptions, InputFormat, Upload
from projections.errors import Problem, Refused

BLOCK_BYTES = 8 << 20
MAX_LINE = 16 << 20
MAX_TABLE_BYTES = 2 << 30  # a table is held whole; PGN and NDJSON are streamed
# Results pack to a tenth or so of their size. A small file that unpacks to far more only costs memory and time.
FREE_BYTES = 4 << 20
MAX_EXPANSION = 300

SUFFIXES: dict[InputFormat, tuple[str, ...]] = {
    "pgn": (".pgn",),
    "ndjson": (".ndjson", ".jsonl", ".json"),
    "trf": (".trf", ".trfx", ".trf16", ".trf25", ".trf26"),
    "csv": (".csv", ".tsv", ".tab", ".txt"),
    "excel": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".pq"),
}
FORMATS = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}
# What gives away a file that is no table, though its name ends in .txt.
BEGINNINGS: dict[InputFormat, bytes] = {
    "pgn": rb'(?m)^(\xef\xbb\xbf)?\[(Event|White) +"[^"]*"\]\s*\[',
    "trf": rb"(?:^|[\r\n])001 [ \d]{4} .{70}",
}
JSON_SHAPES = (
    "JSON can be read in two shapes: Lichess's games, one on each line, or flat records, one on each line or all in "
    'one array, such as {"date": "2026-03-14", "winner": "Ana", "loser": "Bo"}'
)
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstandard.ZstdError)


class NotText(Refused):
    """The file is not in the encoding in which it was read."""


class ZstdFile(io.RawIOBase):
    """Reads every frame. Unlike the library's own reader, it does not take a cut-off download for a whole one."""

    def __init__(self, file: IO[bytes]) -> None:
        self.pieces = self.decompress(file)
        self.piece = memoryview(b"")

    @staticmethod
    def decompress(file: IO[bytes]) -> Iterator[bytes]:
        decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)
        frame = None
        while data := file.read(1024):  # which may unpack to 32 MiB
            while data:
                frame = frame or decompressor.decompressobj()
                if piece := frame.decompress(data):
                    yield piece
                data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
        if frame:
            raise EOFError("the compressed file is cut off")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self.piece or memoryview(next(self.pieces, b""))
        size = min(len(buffer), len(piece))
        buffer[:size], self.piece = piece[:size], piece[size:]
        return size


DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: io.BufferedReader(ZstdFile(file)),
}


@dataclass(frozen=True, slots=True)
class Source:
    """One file, or one member of an archive, decompressed as it is read."""

    name: str
    format: InputFormat
    stream: IO[bytes]
    encoding: str
    beginning: bytes  # the first block, which `stream` is past
    on_block: Callable[[int], None]
    digest: Any = field(default_factory=sha256)  # of the blocks so far

    def refused(self, cause: str, line: int | None = None) -> Refused:
        return Refused(Problem(cause, line=line, file=self.name))

    def blocks(self) -> Iterator[bytes]:
        size = 0
        block = self.beginning
        while block:
            size += len(block)
            if size > MAX_TABLE_BYTES and self.format not in ("pgn", "ndjson"):
                raise self.refused(f"a table may have at most {MAX_TABLE_BYTES >> 30} GiB; split it")
            self.on_block(len(block))
            self.digest.update(block)
            yield block
            with readable(self.name):
                block = self.stream.read(BLOCK_BYTES)

    def texts(self) -> Iterator[tuple[int, str]]:
        """Runs of whole lines, without the last line end, each with the number of its first line."""
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)(), translate=True)
        line = 1
        rest = ""
        blocks = self.blocks()
        block = next(blocks, b"")
        while block:
            following = next(blocks, b"")
            try:
                text = rest + decoder.decode(block, final=not following)
            except UnicodeError as error:
                line += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
                name = self.encoding.removesuffix("-sig").upper()
                cause = f"not {name} text; name its --encoding, such as cp1252 or utf-16"
                raise NotText(Problem(cause, line=line, file=self.name)) from None
            if not following:
                yield line, text
                return
            text, line_end, rest = text.rpartition("\n")
            if len(rest) > MAX_LINE:
                raise self.refused(f"a line may have at most {MAX_LINE >> 20} MiB", line)
            if line_end:
                yield line, text
                line += text.count("\n") + 1
            block = following


@contextmanager
def readable(name: str) -> Iterator[None]:
    try:
        yield
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise Refused(Problem(f"cannot be read: {cause}", file=name)) from None


def _opened(given: File) -> AbstractContextManager[IO[bytes]]:
    if isinstance(given, Upload):
        return io.BytesIO(given.content)
    return nullcontext(sys.stdin.buffer) if str(given) == "-" else Path(given).open("rb")


def open_sources(given: File, options: ImportOptions, progress: Callable[[int, int], None]) -> Iterator[Source]:
    """The sources in a file; `-` is standard input. `progress` hears how many of the file's bytes are read."""
    path = str(given)
    with readable(path), _opened(given) as file:
        if isinstance(given, Upload):
            size = len(given.content)
        else:
            size = Path(path).stat().st_size if path != "-" and file.seekable() else 0
        unpacked = 0

        def on_block(length: int) -> None:
            nonlocal unpacked
            unpacked += length
            if size:
                check_expansion(path, size, unpacked)
                progress(file.tell(), size)

        def source(name: str, stream: Any) -> Source:
            if decompress := DECOMPRESSORS.get(PurePath(name).suffix.lower()):
                stream = decompress(stream)
            beginning = stream.read(BLOCK_BYTES)
            found = options.input_format or format_by_content(name, beginning[: 1 << 16])
            name = name.encode(errors="replace").decode()  # a path need not be text
            return Source(name, found, stream, options.encoding or "utf-8-sig", beginning, on_block)

        if not path.lower().endswith(".zip"):
            yield source(path, file)
            return
        with zipfile.ZipFile(file) as archive:
            for member in results_in(archive, path):
                try:
                    stream = archive.open(member)
                except RuntimeError as error:  # a password, or an unknown compression
                    raise OSError(str(error)) from None
                yield source(f"{path}/{member}", stream)


def check_expansion(name: str, size: int, unpacked: int) -> None:
    if unpacked > FREE_BYTES + MAX_EXPANSION * size:
        cause = f"unpacks to over {MAX_EXPANSION} times its size; if it holds results, save them as a plain file"
        raise Refused(Problem(cause, file=name))


def format_by_content(name: str, beginning: bytes) -> InputFormat:
    by_name = format_of(name)
    if by_name in (None, "csv"):
        for found, pattern in BEGINNINGS.items():
            if re.search(pattern, beginning):
                return found
    if not by_name:
        cause = f"its name does not say what it holds; give --input-format {'|'.join(get_args(InputFormat))}"
        raise Refused(Problem(cause, file=name))
    return by_name


def format_of(name: str) -> InputFormat | None:
    path = PurePath(name.lower())
    return FORMATS.get(PurePath(path.stem).suffix if path.suffix in DECOMPRESSORS else path.suffix)


def results_in(archive: zipfile.ZipFile, path: str) -> list[str]:
    names = sorted(name for name in archive.namelist() if format_of(name) and not PurePath(name).name.startswith("."))
    if not names:
        raise Refused(Problem(f"holds no file that ends in {', '.join(FORMATS)}", file=path))
    return [name for name in names if not name.lower().endswith(".txt")] or names  # beside data, .txt is a read-me
