"""An import, from the files to one batch."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from ledger.admission.text import id_for
from ledger.importers import own_sheet, remarks
from ledger.importers.batch import FromRows, ImportOvertaken, Part, RowsLeftOut, send
from ledger.importers.files.rows import MAX_PROBLEMS, EarlierImport, ParsedFile, listed
from ledger.importers.files.spilling import reordered
from ledger.importers.options import AUTO, File, ImportOptions
from ledger.importers.reading import read_files, read_frame
from ledger.importers.reconcile.commands import game_commands, with_ids
from ledger.importers.reconcile.destination import DEFAULT_SYSTEM, target_of
from ledger.importers.reconcile.difference import Difference, objectionable
from ledger.importers.reconcile.fingerprints import HAS_CLOCK, names_of, without
from ledger.importers.reconcile.openings import as_recorded, opening_events
from ledger.importers.reconcile.reconcile import differences, rows_of, rows_with_ids, with_default_clock
from ledger.importers.reconcile.recorded import GONE_NOTE
from ledger.importers.reconcile.sources import source_name
from ledger.importers.reconcile.spellings import (
    Spellings,
    join_spellings,
    look_alikes,
    most_frequent,
    with_one_spelling,
)
from ledger.importers.stored import StoredLedger
from ledger.importers.summary import ImportSummary
from ledger.queries.analysis.choosing import Choice, choose_rules
from ledger.queries.analysis.rerating import rulebook_for
from ledger.snapshots import Snapshots
from ledger.store.names import PLACEHOLDER
from ledger.text import mentions
from ledger.writer import Writer
from projections import events
from projections.errors import Problem, Refused
from projections.events.pools import MAX_CONTEXTS
from projections.systems import system_named

DEFAULT_CATEGORY = "classical"
MAX_ATTEMPTS = 200  # the ledger names only the first row that it refuses


def import_files(snapshots: Snapshots, writer: Writer, files: Sequence[File], options: ImportOptions) -> ImportSummary:
    if not files or isinstance(files, str):
        raise Refused(Problem("must be a list of one file or more", "files"))
    zone, uses_clocks, earlier = what_readers_need(StoredLedger(snapshots), options)
    parsed = read_files(files, options, zone, uses_clocks, snapshots.progress, earlier)
    return import_parsed(snapshots, writer, parsed, options)


def import_frame(snapshots: Snapshots, writer: Writer, frame: Any, name: str, options: ImportOptions) -> ImportSummary:
    parsed = read_frame(frame, name, options, *what_readers_need(StoredLedger(snapshots), options))
    return import_parsed(snapshots, writer, parsed, options)


def what_readers_need(stored: StoredLedger, options: ImportOptions) -> tuple[tzinfo, bool, list[EarlierImport]]:
    """The ledger's time zone, whether the pool uses clocks, and its imports."""
    target = target_of(stored.state, options)
    return stored.state.zone, bool(target.system.categories), stored.earlier_imports(target.pool)


def import_parsed(
    snapshots: Snapshots, writer: Writer, files: list[ParsedFile], options: ImportOptions
) -> ImportSummary:
    """The rows are compared without the write lock, so that other writers need not wait for that."""
    if options.source is not None:
        id_for("--source", options.source)
    if own_sheets := [file for file in files if file.understood.get("layout") == own_sheet.LAYOUT]:
        own_sheet.with_names_for_the_erased(own_sheets, StoredLedger(snapshots))
        options = replace(options, exact_names=options.exact_names or len(own_sheets) == len(files))
    choice = None
    for _ in range(MAX_ATTEMPTS):
        with suppress(ImportOvertaken, RowsLeftOut):
            if options.system == AUTO:
                choice = ImportAttempt(StoredLedger(snapshots), files, options).choose(writer)
                options = replace(options, system=choice.system)
            return ImportAttempt(StoredLedger(snapshots), files, options).run(writer, choice)
    cause = f"the ledger refused over {MAX_ATTEMPTS} rows, or kept changing; nothing was stored"
    raise Refused(*problems_in(files), Problem(cause))


class ImportAttempt:
    def __init__(self, stored: StoredLedger, files: list[ParsedFile], options: ImportOptions) -> None:
        self.stored = stored
        self.files = files
        self.options = options
        self.zone = stored.state.zone
        self.target = target = target_of(stored.state, options)
        self.summary = ImportSummary(pool=target.pool, system=target.system.name, dry_run=options.dry_run)

    def choose(self, writer: Writer) -> Choice:
        """The rules for the pool, from a trial of the import that stores nothing."""
        target = self.target
        if not target.is_new:
            return Choice(target.system.name, reason="The pool is there already, and keeps the rules that it has.")
        if self.options.openings or not any(parts := self.game_parts()):
            return Choice(DEFAULT_SYSTEM, reason="There are too few games to tell which rules are best: none.")
        seen = self.stored.state.position
        trial = send(writer.snapshot_after, [[self.new_pool()], *parts], target.pool, seen, self.options)
        pool = trial.state.pool(target.pool)
        usual = rulebook_for(pool, DEFAULT_SYSTEM, system_named(DEFAULT_SYSTEM).defaults)
        return choose_rules(trial, pool, usual, f"the default {DEFAULT_SYSTEM}", self.stored.progress)

    def run(self, writer: Writer, choice: Choice | None) -> ImportSummary:
        target, summary = self.target, self.summary
        parts = self.opening_parts() if self.options.openings else self.game_parts()
        summary.position = self.stored.state.position
        if any(parts):
            summary.created_pool = target.is_new
            if choice and choice.contexts == []:  # they made the forecasts worse
                summary.contexts = []
                summary.unlisted_context = 0
            pool = [self.new_pool() | {"params": choice and choice.params}] if target.is_new else []
            append = partial(writer.append_batch, dry_run=self.options.dry_run)
            receipt = send(append, [pool, *parts], target.pool, summary.position, self.options)
            summary.position, summary.outliers = receipt.position, receipt.outliers
        summary.choice = choice
        if not (self.options.dry_run or (choice and target.is_new)):
            added = 0 if self.options.openings else summary.appended - 2 * summary.voided - summary.replaced
            summary.worth_tuning = remarks.is_worth_tuning(
                target.system, self.stored.state.pools.get(target.pool), added
            )
        skipped = sum((file.skipped + Counter(invalid=file.invalid) for file in self.files), Counter[str]())
        summary.skipped, summary.invalid = dict(sorted(skipped.items())), problems_in(self.files)
        return summary

    def new_pool(self) -> dict[str, Any]:
        contexts = self.summary.contexts or None
        return {"type": "pool", "pool": self.target.pool, "system": self.target.system.name, "contexts": contexts}

    def opening_parts(self) -> list[Part]:
        """Openings that are recorded go to the ledger too, which refuses those that differ."""
        check_rows(self.files, self.options)
        recorded = self.stored.openings(self.target.pool)
        parts = list[Part]()
        names = list[str]()
        taken = recorded["id"]
        of_erased = recorded.filter(pl.col("player").str.contains(PLACEHOLDER.pattern))
        for file in self.files:
            rows = as_recorded(file.rows, recorded, self.stored, self.options.amend).sort("at", maintain_order=True)
            if added := without(rows, "id", taken)["id"].n_unique():
                erased = file.rows.join(of_erased, "id", "semi")["player"].to_list()
                parts.append([self.beginning(file, erased, added=added)])
            commands = partial(opening_events, rows, self.target.pool, self.zone, self.options.reset)
            parts.append(FromRows(file, rows["line"], commands))
            taken = pl.concat([taken, rows["id"]])
            names = names + rows["player"].to_list()
            self.summary.appended += added
            self.summary.duplicates += rows.height - added
            self.summary.files.append(remarks.file_summary(file, rows, self.zone))
        known = self.stored.numbers(names)
        self.note_names(Spellings(known, [name for name in dict.fromkeys(names) if name not in known]))
        return parts

    def game_parts(self) -> list[Part]:
        stored, target, summary = self.stored, self.target, self.summary
        for file in self.files:
            self.refuse_crowds(file)
            if target.is_new:
                file.uphold_objections(file.rows)
        frames = rows_of(self.files, self.options, self.zone)
        check_rows(self.files, self.options)
        recorded = None if target.is_new else stored.games(target.pool, rows_with_ids(self.files, frames, self.options))
        contexts = [] if target.is_new else list(stored.state.pool(target.pool).rulebook.contexts)
        frames = with_one_spelling(frames, contexts + (most_frequent([recorded.versions]) if recorded else []))
        found, summary.shared = differences(self.files, frames, recorded, stored, self.options)
        if sum(each.file.uphold_objections(objectionable(each)) for each in found):
            check_rows(self.files, self.options)
            raise RowsLeftOut
        summary.files = [remarks.file_summary(each.file, each.rows, self.zone) for each in found]

        games = pl.concat(games_to_add(each).with_columns(file=file) for file, each in enumerate(found))
        games = with_ids(games, recorded.taken(games["key"]) if recorded else games["key"].clear())
        if target.system.categories:
            summary.default_category = games.select((~HAS_CLOCK).sum()).item()
            games = with_default_clock(games, DEFAULT_CATEGORY)
        if target.system.has_contexts:
            if target.is_new:
                summary.contexts = contexts = most_frequent([games])[:MAX_CONTEXTS]
            summary.unlisted_context = int((~games["context"].drop_nulls().is_in(contexts)).sum())
        counting = pl.concat(
            frame.select("players") for frame in (games, *(each.returned for each in found)) if frame.width
        )
        every_row = pl.concat(each.rows.select("players") for each in found)
        spellings = join_spellings(names_of(counting), every_row, stored, self.options)
        self.note_names(spellings)
        summary.unrated = games["unrated"].count()
        summary.first_side_score = remarks.uneven_first_score(games)
        summary.partial_dates = int(games["partial"].sum())
        summary.before_opening = remarks.before_openings(games, stored, target.pool)

        own = [(each, in_order(games.filter(file=file))) for file, each in enumerate(found)]
        own.sort(key=lambda pair: pair[1].select("at", "round").head(1).rows())
        guests = spellings.guests.union(*(file.guests.intersection(spellings.new) for file in self.files))
        parts = [part for each, rows in own for part in self.parts_of(each, rows, guests)]
        merges = [{"type": "merge", "player": name, "into": into} for name, into in spellings.joined.items()]
        shown = {id: name for file in self.files for id, name in file.display_names.items()}
        namings = [{"type": "name", "player": id, "name": shown[id]} for id in spellings.new if id in shown]
        known_by_name = stored.numbers({shown[id] for id in spellings.new if id in shown}) if shown else {}
        summary.look_alikes += [(id, shown[id]) for id in spellings.new if shown.get(id) in known_by_name]
        return [*parts, merges, namings]

    def parts_of(self, found: Difference, games: pl.DataFrame, guests: frozenset[str]) -> list[Part]:
        """The unvoids go before the games, since a void game cannot be replaced."""
        pool = self.target.pool
        summary = self.summary
        restored = found.restored_ids
        gone = found.gone["id"].to_list() if found.gone.height else []
        summary.appended += games.height + len(gone) + len(restored)
        summary.duplicates += found.file.rows.height - games.height - found.restored_as_they_were
        summary.replaced += found.changed.height
        summary.voided += len(gone)
        summary.restored += len(restored)
        summary.void_duplicates += found.void_duplicates
        summary.kept_missing += found.kept_missing
        summary.rematches += found.rematches
        summary.unfilled = dict(Counter(summary.unfilled) + Counter(found.unfilled))
        if not (games.height or gone or restored):
            return []
        counts = {
            "added": found.new.height,
            "replaced": found.changed.height,
            "voided": len(gone),
            "restored": len(restored),
        }
        return [
            [self.beginning(found.file, found.erased_names, source=found.source, shares=found.shares, **counts)],
            [{"type": "unvoid", "pool": pool, "target": id} for id in restored],
            [{"type": "void", "pool": pool, "target": id, "note": GONE_NOTE} for id in gone],
            FromRows(found.file, games["line"], partial(game_commands, games, pool, self.zone, guests)),
        ]

    def beginning(self, file: ParsedFile, erased_names: Collection[str], **fields: Any) -> events.Import:
        name = source_name(file, self.options.source)
        name = "(erased)" if any(mentions(name, erased) for erased in erased_names) else name
        since, until = file.rows.select(since=pl.min("at"), until=pl.max("at")).row(0)
        fields |= {"digest": file.digest, "reading": file.reading, "since": since, "until": until}
        return events.Import(pool=self.target.pool, name=name, **fields)

    def note_names(self, spellings: Spellings) -> None:
        self.summary.new_players = len(set(spellings.new) - spellings.joined.keys())
        self.summary.joined = list(spellings.joined.items())
        self.summary.look_alikes = self.stored.shown_as(spellings.new) + look_alikes(spellings, self.stored)

    def refuse_crowds(self, file: ParsedFile) -> None:
        system = self.target.system
        crowded = file.rows["players"].list.len() > system.max_seats
        if crowded.any():
            for line, teams in file.rows.filter(crowded).select("line", "teams").iter_rows():
                limit = (
                    "no teams" if teams and not system.rates_teams else f"games of at most {system.max_seats} players"
                )
                file.reject(Problem(f"{system.name} rates {limit}", None, line, file.name))
            file.rows = file.rows.filter(~crowded)


def games_to_add(found: Difference) -> pl.DataFrame:
    if found.changed.is_empty():
        return found.new
    return pl.concat([found.new, found.changed.select(found.new.columns)]).sort("index")


def in_order(games: pl.DataFrame) -> pl.DataFrame:
    """Of play. Most files are so already, and need no copy."""
    is_sorted = games["at"].is_sorted() and games["round"].min() == games["round"].max()
    return games if is_sorted else reordered(games, games.select(pl.arg_sort_by("at", "round", "index")).to_series())


def problems_in(files: Sequence[ParsedFile]) -> list[Problem]:
    by_line = (sorted(file.problems, key=lambda problem: problem.line or 0) for file in files)
    return list(chain.from_iterable(by_line))[:MAX_PROBLEMS]


def check_rows(files: Sequence[ParsedFile], options: ImportOptions) -> None:
    invalid, valid = sum(file.invalid for file in files), sum(file.rows.height for file in files)
    if invalid > valid and not (options.skip_invalid and (valid or invalid == 1)):
        is_misread = invalid > 1 and bool(files[0].reading)  # only a table has one
        advice = (
            "Nothing was stored. Most rows are bad, so a column may be taken for something that it is not: "
            "--choose-columns shows how each is read"
        )
        raise Refused(*listed(problems_in(files), invalid, advice if is_misread else "Nothing was stored"))
    if invalid and not options.skip_invalid:
        advice = "Nothing was stored. Mend the file, or leave such rows out with --skip-invalid"
        raise Refused(*listed(problems_in(files), invalid, advice))
