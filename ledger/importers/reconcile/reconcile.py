"""Which of the games that were read are new, which are known, and which contradict the record."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo
from itertools import islice

import polars as pl

from ledger.importers.files import ids
from ledger.importers.files.games import SEPARATOR, oldest_first
from ledger.importers.files.rows import MAX_PROBLEMS, ParsedFile, listed
from ledger.importers.options import ImportOptions
from ledger.importers.reconcile.by_content import TableGames
from ledger.importers.reconcile.by_id import correction_id, match_by_id, withdrawn
from ledger.importers.reconcile.by_moves import match_by_moves
from ledger.importers.reconcile.plan import Edit, FindPlayers, Plan, rows_of
from ledger.importers.reconcile.recorded import FileGame, Recorded
from projections.errors import Conflict, Problem


def all_games(readings: Sequence[ParsedFile], options: ImportOptions) -> pl.DataFrame:
    """One frame. A row that had no id has its key, and `keyed` says so."""
    parts = []
    for file, reading in enumerate(readings):
        games = oldest_first(reading.rows)
        keyed = games["id"].has_nulls()
        if keyed:
            keys = ids.content_keys(games, "players", "scores")
            games = games.with_columns(id=options.id_prefix + keys if options.id_prefix else keys)
        parts.append(games.with_columns(file=pl.lit(file), keyed=pl.lit(keyed)))
    clock = pl.col("clock").fill_null(pl.lit(options.category, pl.String))
    return pl.concat(parts).with_columns(clock).with_row_index()


def without_repeats(games: pl.DataFrame, readings: Sequence[ParsedFile], zone: tzinfo, plan: Plan) -> pl.DataFrame:
    """An id may come twice, as from a game's PGN and its NDJSON. With other content, the later row is invalid."""
    repeated = games.filter(~pl.col("keyed")).filter(pl.col("id").is_duplicated())
    first: dict[str, FileGame] = {}
    dropped = []
    for row in rows_of(repeated):
        if (other := first.setdefault(row.id, row)) is row:
            continue
        dropped.append(row.index)
        if row.differences(other):
            place = f"line {other.line}" + f" of {readings[other.file].name}" * (other.file != row.file)
            cause = f"{row.id!r} is also the id of {place}, {other.describe(zone)}"
            readings[row.file].reject(Problem(cause, "id", row.line, readings[row.file].name))
        else:
            plan.duplicates.append(row.index)
    return games.filter(~pl.col("index").is_in(dropped)) if dropped else games


def reconcile(
    games: pl.DataFrame,
    readings: Sequence[ParsedFile],
    recorded: Mapping[str, Recorded],
    options: ImportOptions,
    find_players: FindPlayers,
    zone: tzinfo,
    plan: Plan,
) -> pl.DataFrame:
    """Fills the plan, and returns the games to append, in the order of play."""
    keyed, named = games.filter("keyed"), games.filter(~pl.col("keyed"))
    match_by_id(named, recorded, find_players, plan)
    if recorded and not options.keep_missing:
        match_by_moves(named, recorded, find_players, zone, plan)
    for file, reading in enumerate(readings):
        for unplayed in reading.unplayed if recorded else ():
            only_unplayed = unplayed.join(named, "id", "anti", maintain_order="left").unique("id", maintain_order=True)
            gone = [(file, game) for game in withdrawn(only_unplayed, recorded, find_players)]
            plan.kept_missing += len(gone) * options.keep_missing
            plan.gone += [] if options.keep_missing else gone
    parts = [named.filter(~pl.col("index").is_in(plan.duplicates))]
    if keyed.height:
        tables = TableGames(recorded.values(), options.id_prefix, zone)
        parts.append(tables.match(keyed, readings, options.keep_missing, find_players, plan))
    new = pl.concat(parts)
    return with_corrections(new, recorded, plan).sort("at", "round", "index")


def with_corrections(new: pl.DataFrame, recorded: Mapping[str, Recorded], plan: Plan) -> pl.DataFrame:
    """An edited row replaces its game, has its clock by default, and leaves an erased player erased."""
    plan.edits = [Edit(edit.row.as_in(edit.game), edit.game) for edit in plan.edits]
    plan.unnamed |= {(edit.row.file, edit.row.line): edit.row for edit in plan.edits if edit.game.has_erased}
    rows = [*plan.unnamed.values(), *(edit.row for edit in plan.edits)]
    corrections = {
        "players": {row.index: SEPARATOR.join(row.players) for row in rows},
        "clock": {edit.row.index: edit.game.clock for edit in plan.edits if edit.game.clock and not edit.row.clock},
        "replaces": {edit.row.index: edit.game.id for edit in plan.edits},
        "id": {edit.row.index: correction_id(edit.row.id, recorded) for edit in plan.edits if edit.row.id in recorded},
    }
    return new.with_columns(
        pl.col("index").replace_strict(values, default=pl.col(column)).alias(column)
        for column, values in corrections.items()
        if values
    )


def check_plan(plan: Plan, adds: bool, readings: Sequence[ParsedFile], options: ImportOptions, zone: tzinfo) -> None:
    """Refuses what --amend cannot settle and, without it, every change to a recorded game."""

    def at(row: FileGame, cause: str) -> Problem:
        return Problem(cause, line=row.line, file=readings[row.file].name)

    if plan.clashes:
        problems = [
            at(clash.row, f"the id {clash.row.id!r} belongs to another game, {clash.game.describe(zone)}")
            for clash in plan.clashes[:MAX_PROBLEMS]
        ]
        advice = "If this file numbers its own games, give it an --id-prefix. Otherwise correct one thing at a time"
        raise Conflict(*listed(problems, len(plan.clashes), advice))
    # A file that adds nothing contradicts nothing. One that does would go in only in part, without its void games.
    returned = plan.returned if adds and not options.keep_void else {}
    if options.amend or not (plan.edits or plan.gone or returned):
        return
    problems = []
    for edit in sorted(plan.edits, key=lambda edit: (edit.row.file, edit.row.line))[:MAX_PROBLEMS]:
        what = " and ".join(edit.row.differences(edit.game)) or "tags or moves"
        was, now = edit.game.describe(zone), edit.row.describe(zone)
        change = f"{now}" if was == now else f"was {was}; is now {now}"
        problems.append(at(edit.row, f"changed in {what}: {change} (game {edit.game.id})"))
    for file, game in plan.gone[:MAX_PROBLEMS]:
        what = "has no result now" if any(map(len, readings[file].unplayed)) else "is gone"
        problems.append(Problem(f"a row {what}: {game.describe(zone)} (game {game.id})", file=readings[file].name))
    problems += [
        at(row, f"was taken back, and is void: {game.describe(zone)} (game {game.id})")
        for game, row in islice(returned.items(), MAX_PROBLEMS)
    ]
    advice = "Nothing was stored. --amend records these corrections"
    moved = (edit for edit in plan.edits if edit.row.id not in edit.game.id)
    if plan.gone or any(edit.row.differences(edit.game) != ["score"] for edit in moved):
        advice += "; --keep-missing lets the recorded games stand, and adds what is new"
    if any(reading.rows["id"].has_nulls() for reading in readings) and (plan.edits or plan.gone):
        advice += "; --id-prefix takes it as a table of its own"
    if returned:
        advice += "; --keep-void leaves void what was taken back, which --amend alone restores"
    raise Conflict(*listed(problems, len(plan.edits) + len(plan.gone) + len(returned), advice))
