"""Which of the games that were read are new, which are known, and which contradict the record."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo

import polars as pl

from ledger.importers import ids
from ledger.importers.by_content import TableGames
from ledger.importers.by_id import correction_id, match_by_id
from ledger.importers.games import oldest_first
from ledger.importers.options import ImportOptions
from ledger.importers.plan import FindPlayers, Plan, rows_of
from ledger.importers.recorded import Recorded, Row
from ledger.importers.rows import MAX_PROBLEMS, Reading, listed
from projections.errors import Conflict, Problem


def all_games(readings: Sequence[Reading], options: ImportOptions) -> pl.DataFrame:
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


def without_repeats(games: pl.DataFrame, readings: Sequence[Reading], zone: tzinfo, plan: Plan) -> pl.DataFrame:
    """An id may come twice, as from a game's PGN and its NDJSON. With other content, the later row is invalid."""
    repeated = games.filter(~pl.col("keyed")).filter(pl.col("id").is_duplicated())
    first: dict[str, Row] = {}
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
    readings: Sequence[Reading],
    recorded: Mapping[str, Recorded],
    options: ImportOptions,
    find_players: FindPlayers,
    plan: Plan,
) -> pl.DataFrame:
    """Fills the plan, and returns the games to append, in the order of play."""
    keyed, named = games.filter("keyed"), games.filter(~pl.col("keyed"))
    match_by_id(named, recorded, find_players, plan)
    parts = [named.filter(~pl.col("index").is_in(plan.duplicates))]
    if keyed.height:
        # A row that was left out as invalid is not gone.
        keep_missing = {file for file, reading in enumerate(readings) if options.keep_missing or reading.invalid}
        tables = TableGames(recorded.values(), options.id_prefix)
        parts.append(tables.match(keyed, [reading.name for reading in readings], keep_missing, find_players, plan))
    new = pl.concat(parts)
    if plan.edits:
        replaced = {edit.row.index: edit.game.id for edit in plan.edits}
        renamed = {edit.row.index: correction_id(edit.row.id, recorded) for edit in plan.edits}
        index = pl.col("index")
        new = new.with_columns(
            replaces=index.replace_strict(replaced, default=None),
            id=pl.when("keyed").then("id").otherwise(index.replace_strict(renamed, default=pl.col("id"))),
        )
    return new.sort("at", "round", "index")


def check_plan(plan: Plan, readings: Sequence[Reading], options: ImportOptions, zone: tzinfo) -> None:
    """Refuses what --amend cannot settle and, without it, every change to a recorded game."""

    def at(row: Row, cause: str) -> Problem:
        return Problem(cause, line=row.line, file=readings[row.file].name)

    if plan.clashes:
        problems = [
            at(clash.row, f"the id {clash.row.id!r} belongs to another game, {clash.game.describe(zone)}")
            for clash in plan.clashes[:MAX_PROBLEMS]
        ]
        advice = "If this file numbers its own games, give it an --id-prefix. Otherwise correct one thing at a time"
        raise Conflict(*listed(problems, len(plan.clashes), advice))
    if options.amend or not (plan.edits or plan.gone):
        return
    problems = []
    for edit in sorted(plan.edits, key=lambda edit: (edit.row.file, edit.row.line))[:MAX_PROBLEMS]:
        what = " and ".join(edit.row.differences(edit.game))
        was, now = edit.game.describe(zone), edit.row.describe(zone)
        change = f"{now}" if was == now else f"was {was}; is now {now}"
        problems.append(at(edit.row, f"changed in {what}: {change} (game {edit.game.id})"))
    problems += [
        Problem(f"a row is gone: {game.describe(zone)} (game {game.id})", file=readings[file].name)
        for file, game in plan.gone[:MAX_PROBLEMS]
    ]
    advice = "Nothing was stored. --amend records these corrections"
    if plan.gone or any(edit.row.id not in edit.game.id for edit in plan.edits):
        advice += "; --keep-missing lets rows that have left the file stand; --id-prefix takes it as a table of its own"
    raise Conflict(*listed(problems, len(plan.edits) + len(plan.gone), advice))
