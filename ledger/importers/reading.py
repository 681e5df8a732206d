"""Each file to its reader."""

from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo
from functools import partial
from pathlib import Path

from ledger.importers.chess.lichess import read_lichess
from ledger.importers.chess.pgn import read_pgn
from ledger.importers.files.rows import ParsedFile
from ledger.importers.files.sources import Source, open_sources
from ledger.importers.options import ImportOptions
from ledger.importers.tables.finding import read_tables
from ledger.importers.tables.games import read_table_games
from ledger.importers.tables.headers import GAMES, OPENINGS
from ledger.importers.tables.openings import read_openings
from projections.errors import Problem, Refused

Progress = Callable[[str, int, int], None]  # (what, done, total)


def read_files(
    files: Sequence[str | Path], options: ImportOptions, zone: tzinfo, has_categories: bool, progress: Progress
) -> list[ParsedFile]:
    try:
        b"text".decode(options.encoding or "utf-8", "ignore")
    except (LookupError, UnicodeError):
        raise Refused(Problem(f"unknown encoding {options.encoding!r}", "--encoding")) from None
    return [
        reading
        for path in map(str, files)
        for source in open_sources(path, options, partial(progress, f"Reading {Path(path).name}"))
        for reading in read_source(source, options, zone, has_categories)
    ]


def read_source(source: Source, options: ImportOptions, zone: tzinfo, has_categories: bool) -> Iterator[ParsedFile]:
    if source.format in ("pgn", "ndjson"):
        if options.openings:
            raise source.refused("holds games; --openings reads a table of ratings")
        yield (read_pgn if source.format == "pgn" else read_lichess)(source, options, zone)
    elif options.openings:
        for rows in read_tables(source, OPENINGS, options):
            yield read_openings(rows, options, zone, has_categories)
    else:
        for rows in read_tables(source, GAMES, options):
            yield read_table_games(rows, options, zone)
