"""From the games that were read to what each file changes, with a question or a refusal where that is not plain."""

from collections.abc import Sequence
from datetime import tzinfo

import polars as pl

from ledger.importers.files import ids
from ledger.importers.files.games import oldest_first
from ledger.importers.files.rows import MAX_PROBLEMS, ParsedFile, listed
from ledger.importers.files.spilling import by_pieces
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Answer, Question
from ledger.importers.reconcile.difference import IS_CHANGED, Difference, difference_of
from ledger.importers.reconcile.fingerprints import (
    BY_CONTENT,
    BY_ID,
    BY_MOVES,
    EXTRAS,
    HAS_CLOCK,
    beside,
    describe,
    pair,
    with_marks,
    without,
)
from ledger.importers.reconcile.pairing import Pairing
from ledger.importers.reconcile.recorded import RecordedGames
from ledger.importers.stored import StoredLedger
from projections.errors import Conflict, Problem
from projections.views.wording import counted

SAME = Answer("The same games, which count once", {"overlap": "same"})
SEPARATE = Answer("Other games, which count too", {"overlap": "separate"})


def rows_of(files: Sequence[ParsedFile], options: ImportOptions, zone: tzinfo) -> list[pl.DataFrame]:
    """Each file's games, with the `kind` of `key` that finds them again, and an `index` that runs through all files."""
    frames = []
    count = 0
    for file in files:
        rows = oldest_first(file.rows).with_row_index(offset=count)
        count += rows.height
        kind = pl.when(pl.col("tags_and_moves").is_null()).then(BY_ID).otherwise(BY_MOVES).cast(pl.Int8)
        if rows["id"].has_nulls():
            keys = by_pieces(rows, lambda piece: options.id_prefix + ids.game_keys(piece, "keyed_scores"))
            rows = rows.with_columns(id=keys)
            kind = pl.lit(BY_CONTENT, pl.Int8)
        if options.category:
            rows = with_default_clock(rows, options.category)
        frames.append(rows.with_columns(kind=kind, key="id"))
    return without_repeated_ids(frames, files, zone)


def with_default_clock(games: pl.DataFrame, category: str) -> pl.DataFrame:
    if games.select(HAS_CLOCK.all()).item():
        return games
    filled = pl.when(HAS_CLOCK).then("category").otherwise(pl.lit(category))
    return games.with_columns(by_pieces(games, lambda piece: piece.select(filled).to_series()))


def without_repeated_ids(frames: list[pl.DataFrame], files: Sequence[ParsedFile], zone: tzinfo) -> list[pl.DataFrame]:
    """An id may come twice, as from a game's PGN and its NDJSON. With other content, the later row is invalid."""
    with_ids = [
        frame.with_columns(file=file) for file, frame in enumerate(frames) if BY_CONTENT not in frame["kind"][:1]
    ]
    if not with_ids or (repeated := (rows := pl.concat(with_ids))[ids.repeats(rows["key"])]).is_empty():
        return frames
    repeated = with_marks(repeated.with_columns(people="players", position=pl.col("index").first().over("key")))
    is_first = pl.col("index") == pl.col("position")
    later = beside(repeated.filter(~is_first), repeated.filter(is_first), unread=EXTRAS)
    for row in later.filter(IS_CHANGED).iter_rows(named=True):
        file, other = files[row["file"]], files[row["file_was"]]
        place = f"line {row['line_was']}" if other is file else f"line {row['line_was']} of {other.name}"
        cause = f"{row['key']!r} is also the id of {place}, {describe(row, zone, '_was')}"
        file.reject(Problem(cause, "id", row["line"], file.name))
        file.rows = file.rows.filter(pl.col("line") != row["line"])
    return [without(frame, "index", later["index"]) for frame in frames]


def rows_with_ids(
    files: Sequence[ParsedFile], frames: list[pl.DataFrame], options: ImportOptions
) -> pl.DataFrame | None:
    """The `id` and `at` of all rows, also of those with no result, if those are enough to find their games by."""
    if options.source or options.date or any((frame["kind"] != BY_ID).any() for frame in frames):
        return None
    return pl.concat(rows.select("id", "at") for rows in (*frames, *(rows for file in files for rows in file.unplayed)))


def differences(
    files: Sequence[ParsedFile],
    frames: list[pl.DataFrame],
    recorded: RecordedGames | None,
    stored: StoredLedger,
    options: ImportOptions,
) -> tuple[list[Difference], int]:
    """Also returns how many rows were taken as the same games as another file's."""
    zone = stored.state.zone
    shared = 0
    if recorded is None:
        found = [Difference(file, rows, new=rows) for file, rows in zip(files, frames, strict=True)]
    else:
        comparisons = [Pairing(*each, recorded, stored, options) for each in zip(files, frames, strict=True)]
        for each in comparisons:
            accounted = pl.concat(other.pairs["line"] for other in comparisons)
            each.find_changed_rows(accounted)
            shared += settle_overlap(each, zone)
            each.find_redated_rows(accounted)
            check_dates(each)
        accounted = pl.concat(each.pairs["line"] for each in comparisons)
        found = [difference_of(each, accounted, stored) for each in comparisons]
    for place, later in enumerate(found):
        for earlier in found[:place]:
            shared += settle_overlap_of_files(earlier, later, options)
    check_changes(found, options, zone)
    return found, shared


def settle_overlap(found: Pairing, zone: tzinfo) -> int:
    """A file may share games with another source, or only look as if it did. No row is dropped on a guess."""
    file = found.file
    answer = found.options.overlap
    of_files, typed = found.overlap()
    overlap = pl.concat([of_files, typed])
    is_known = any(each.digest == file.digest for each in found.recorded.standing_imports)
    if answer == "same" or (is_known and not answer):
        found.accept(of_files)
        found.accept_typed(typed)
        return overlap.height
    if answer or found.left.is_empty():
        return 0
    if overlap.height:
        row = beside(found.rows.join(overlap, "index"), found.recorded.versions).sort("line").row(0, named=True)
        source = row["source_was"] and found.sources.option_for(row["source_was"])
        origin = f"from {source}" if source else "recorded by hand on the same day"
        cause = f"the pool already has {counted(overlap.height, 'game')} like this file's, as {describe(row, zone)}"
        problem = Problem(f"{cause}, {origin}. Which are they?", line=row["line"], file=file.name)
        raise Question(problem, SAME, SEPARATE, *later_state_of(source))
    if found.resembled:
        source = found.sources.option_for(found.resembled[-1])
        cause = f"it looks like {source}, which was imported before, but its games differ. Which is it?"
        raise Question(Problem(cause, file=file.name), SEPARATE, *later_state_of(source))
    return 0


def check_dates(found: Pairing) -> None:
    if found.redated and not found.options.source:
        source = found.sources.option_for(found.redated[-1])
        cause = f"it has the players and results that were imported from {source}, on other dates. Which are they?"
        corrected = Answer("The same games, with their dates corrected", {"source": source, "amend": True})
        raise Question(Problem(cause, file=found.file.name), SEPARATE, corrected)


def later_state_of(source: str | None) -> list[Answer]:
    return [Answer(f"The file is {source} as it is now", {"source": source})] if source else []


def settle_overlap_of_files(earlier: Difference, later: Difference, options: ImportOptions) -> int:
    if options.overlap == "separate" or BY_CONTENT not in later.new["kind"].head(1):
        return 0
    overlap = pair(later.new, earlier.new.select("key", "scores", position="index"), "key", "scores")
    if overlap.height and not options.overlap and earlier.file.digest != later.file.digest:
        line = later.new.join(overlap, "index")["line"].sort()[0]
        cause = f"{earlier.file.name} also has {counted(overlap.height, 'row')} like this file's. Which are they?"
        raise Question(Problem(cause, line=line, file=later.file.name), SAME, SEPARATE)
    later.new = without(later.new, "index", overlap["index"])
    return overlap.height


def check_changes(found: Sequence[Difference], options: ImportOptions, zone: tzinfo) -> None:
    """Refuses what --amend cannot settle and, without it, every change to a recorded game."""
    if count := sum(each.clashes.height for each in found):
        problems = [
            Problem(
                f"the id {row['key']!r} belongs to another game, {describe(row, zone, '_was')}",
                None,
                row["line"],
                each.file.name,
            )
            for each in found
            for row in each.clashes.head(MAX_PROBLEMS).iter_rows(named=True)
        ]
        advice = "If this file numbers its own games, give it an --id-prefix. Otherwise correct one thing at a time"
        raise Conflict(*listed(problems, count, advice))
    if options.amend:
        return
    for each in found:
        if count := each.returned.height:
            cause = f"{counted(count, 'game')} of this file had been imported, and taken back. Which is wanted?"
            again = Answer("Count them again, and record any corrections", {"amend": True})
            raise Question(Problem(cause, file=each.file.name), again, Answer("Leave them void", {"keep_void": True}))
    if count := sum(each.changed.height + each.gone.height for each in found):
        advice = (
            "Nothing was stored. --amend records these corrections; --keep-missing lets games stand whose rows have "
            "left; if the file only has an earlier one's name, --source gives it another"
        )
        raise Conflict(*listed([problem for each in found for problem in changes_of(each, zone)], count, advice))


def changes_of(found: Difference, zone: tzinfo) -> list[Problem]:
    problems = []
    for row in found.changed.sort("line").head(MAX_PROBLEMS).iter_rows(named=True):
        was, now = describe(row, zone, "_was"), describe(row, zone)
        change = now if was == now else f"was {was}; is now {now}"
        cause = f"changed in {row['changes']}: {change} (game {row['id_was']})"
        problems.append(Problem(cause, line=row["line"], file=found.file.name))
    for game in found.gone.head(MAX_PROBLEMS).iter_rows(named=True):
        what = "is gone" if game["kind"] == BY_CONTENT else "has no result now"
        problems.append(Problem(f"a row {what}: {describe(game, zone)} (game {game['id']})", file=found.file.name))
    return problems
