"""Each file to its reader."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import polars as pl

from ledger.importers.chess.lichess import read_lichess
from ledger.importers.chess.pgn import read_pgn
from ledger.importers.chess.trf import read_trf
from ledger.importers.files.grids import frame_grid
from ledger.importers.files.rows import EarlierImport, ParsedFile, ReadSettings
from ledger.importers.files.sources import NotText, Source, open_sources
from ledger.importers.options import File, ImportOptions
from ledger.importers.tables.asking import NO_COLUMNS
from ledger.importers.tables.reading import grids_of, read_tables
from ledger.importers.tables.remembering import encoding_before
from projections.errors import Problem, Refused, suggest

Progress = Callable[[str, int, int], None]  # (what, done, total)
CHESS_READERS = {"pgn": read_pgn, "ndjson": read_lichess, "trf": read_trf}
CHESS_LAYOUTS = ("PGN", "Lichess NDJSON", "TRF")


def read_files(
    files: Sequence[File],
    options: ImportOptions,
    zone: tzinfo,
    uses_clocks: bool,
    progress: Progress,
    earlier: Sequence[EarlierImport] = (),
) -> list[ParsedFile]:
    """`zone` is the ledger's."""
    settings = settings_from(options, zone, uses_clocks, earlier)
    parsed: list[ParsedFile] = []
    for file in files:
        try:
            parsed += read_file(file, settings, progress)
        except NotText:
            if options.encoding or file == "-" or not (encoding := encoding_before(settings.earlier, str(file))):
                raise
            parsed += read_file(file, replace(settings, options=replace(options, encoding=encoding)), progress)
    if any(options.columns.values()) and all(each.understood.get("layout") in CHESS_LAYOUTS for each in parsed):
        raise Refused(Problem("names the columns of a table, and no file here is one; leave it out", "--column"))
    return parsed


def read_file(file: File, settings: ReadSettings, progress: Progress) -> list[ParsedFile]:
    sources = open_sources(file, settings.options, partial(progress, f"Reading {Path(str(file)).name}"))
    return [parsed for source in sources for parsed in read_source(source, settings)]


def read_frame(
    frame: Any, name: str, options: ImportOptions, zone: tzinfo, uses_clocks: bool, earlier: Sequence[EarlierImport]
) -> list[ParsedFile]:
    if not (isinstance(frame, pl.DataFrame | pl.LazyFrame) or hasattr(frame, "iterrows")):
        raise Refused(Problem("must be a Polars or pandas DataFrame", "frame"))
    grid = frame_grid(frame)
    digest = sha256(grid.write_csv().encode()).hexdigest()
    return list(read_tables(name, digest, {"": grid}, settings_from(options, zone, uses_clocks, earlier)))


def settings_from(
    options: ImportOptions, zone: tzinfo, uses_clocks: bool, earlier: Sequence[EarlierImport]
) -> ReadSettings:
    try:
        b"text".decode(options.encoding or "utf-8", "ignore")
    except (LookupError, UnicodeError):
        raise Refused(Problem(f"unknown encoding {options.encoding!r}", "--encoding")) from None
    if name := options.timezone:
        if name not in (known := available_timezones()):
            raise Refused(Problem(f"unknown time zone {name!r}{suggest(name, sorted(known))}", "--timezone"))
        zone = ZoneInfo(name)
    return ReadSettings(options, zone, uses_clocks, () if options.forget_reading else earlier)


def read_source(source: Source, settings: ReadSettings) -> Iterable[ParsedFile]:
    is_flat_json = source.format == "ndjson" and not re.search(rb'"players"\s*:\s*[{\[]', source.beginning)
    if is_flat_json or source.format not in CHESS_READERS:
        grids = grids_of(source, settings.options)
        return read_tables(source.name, source.digest.hexdigest(), grids, settings)
    if settings.options.openings:
        raise source.refused("holds games; --openings reads a table of ratings")
    if settings.options.choose_columns:
        raise source.refused(NO_COLUMNS)
    parsed = CHESS_READERS[source.format](source, settings)
    return [replace(parsed, digest=source.digest.hexdigest())]
