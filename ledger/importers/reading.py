"""Each file to its reader."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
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
from ledger.importers.files.rows import ParsedFile, Settings
from ledger.importers.files.sources import Source, open_sources
from ledger.importers.options import File, ImportOptions
from ledger.importers.own_sheet import is_own_sheet, read_own_sheet
from ledger.importers.tables.finding import grids_of, read_grids
from ledger.importers.tables.games import read_table_games
from ledger.importers.tables.openings import read_openings
from projections.errors import Problem, Refused, suggest

Progress = Callable[[str, int, int], None]  # (what, done, total)
CHESS_READERS = {"pgn": read_pgn, "ndjson": read_lichess, "trf": read_trf}
CHESS_LAYOUTS = ("PGN", "Lichess NDJSON", "TRF")


def read_files(
    files: Sequence[File], options: ImportOptions, zone: tzinfo, uses_clocks: bool, progress: Progress
) -> list[ParsedFile]:
    """`zone` is the ledger's."""
    settings = settings_from(options, zone, uses_clocks)
    parsed: list[ParsedFile] = []
    for file in files:
        for source in open_sources(file, options, partial(progress, f"Reading {Path(str(file)).name}")):
            parsed += with_digests(read_source(source, settings), source.name, source.digest.hexdigest())
    if any(options.columns.values()) and all(each.understood.get("layout") in CHESS_LAYOUTS for each in parsed):
        raise Refused(Problem("names the columns of a table, and no file here is one; leave it out", "--column"))
    return parsed


def read_frame(frame: Any, name: str, options: ImportOptions, zone: tzinfo, uses_clocks: bool) -> list[ParsedFile]:
    if not (isinstance(frame, pl.DataFrame | pl.LazyFrame) or hasattr(frame, "iterrows")):
        raise Refused(Problem("must be a Polars or pandas DataFrame", "frame"))
    grid = frame_grid(frame)
    parsed = read_tables(name, {"": grid}, settings_from(options, zone, uses_clocks))
    return with_digests(parsed, name, sha256(grid.write_csv().encode()).hexdigest())


def with_digests(parsed: Iterable[ParsedFile], name: str, digest: str) -> list[ParsedFile]:
    """A sheet that was asked for by name has a digest of its own."""
    sheets = ((each, each.name.removeprefix(name)) for each in parsed)
    return [
        replace(each, digest=sha256(f"{digest}{sheet}".encode()).hexdigest() if sheet else digest)
        for each, sheet in sheets
    ]


def settings_from(options: ImportOptions, zone: tzinfo, uses_clocks: bool) -> Settings:
    try:
        b"text".decode(options.encoding or "utf-8", "ignore")
    except (LookupError, UnicodeError):
        raise Refused(Problem(f"unknown encoding {options.encoding!r}", "--encoding")) from None
    if name := options.timezone:
        if name not in (known := available_timezones()):
            raise Refused(Problem(f"unknown time zone {name!r}{suggest(name, sorted(known))}", "--timezone"))
        zone = ZoneInfo(name)
    return Settings(options, zone, uses_clocks)


def read_source(source: Source, settings: Settings) -> Iterable[ParsedFile]:
    is_flat_json = source.format == "ndjson" and not re.search(rb'"players"\s*:\s*[{\[]', source.beginning)
    if is_flat_json or source.format not in CHESS_READERS:
        return read_tables(source.name, grids_of(source, settings.options), settings)
    if settings.options.openings:
        raise source.refused("holds games; --openings reads a table of ratings")
    return [CHESS_READERS[source.format](source, settings)]


def read_tables(name: str, grids: Mapping[str, pl.DataFrame], settings: Settings) -> list[ParsedFile]:
    own = [grid for grid in grids.values() if is_own_sheet(grid)]
    if len(own) == 1 and not (settings.options.openings or settings.options.columns or settings.options.sheets):
        return [read_own_sheet(name, own[0], settings)]
    read = read_openings if settings.options.openings else read_table_games
    return list(read_grids(name, grids, settings, read))
