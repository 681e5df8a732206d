"""An import, from the files to one batch."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import polars as pl

from ledger.importers import remarks
from ledger.importers.files.games import SEPARATOR
from ledger.importers.files.rows import MAX_PROBLEMS, ParsedFile, listed
from ledger.importers.options import File, ImportOptions
from ledger.importers.reading import Progress, read_files, read_frame
from ledger.importers.reconcile.destination import Destination, ImportPool, Overtaken, target_of
from ledger.importers.reconcile.game_events import game_events
from ledger.importers.reconcile.openings import as_recorded, opening_events
from ledger.importers.reconcile.plan import Plan
from ledger.importers.reconcile.reconcile import all_games, check_plan, reconcile, without_repeats
from ledger.importers.summary import ImportSummary
from ledger.store.names import PLACEHOLDER
from projections.errors import Conflict, Problem, Refused

DEFAULT_CATEGORY = "classical"
MAX_ATTEMPTS = 200  # the ledger names only the first row that it refuses
MAX_OVERTAKEN = 10
Events = Callable[[pl.DataFrame], Iterator[dict[str, Any]]]


def import_files(
    ledger: Destination, files: Sequence[File], options: ImportOptions, progress: Progress
) -> ImportSummary:
    """Appends all that is new in the files as one batch, or raises Refused and stores nothing."""
    if not files or isinstance(files, str):
        raise Refused(Problem("must be a list of one file or more", "files"))
    target = target_of(ledger, options)
    readings = read_files(files, options, ledger.timezone, bool(target.system.categories), progress)
    return import_until_not_overtaken(ledger, readings, options)


def import_frame(ledger: Destination, frame: Any, name: str, options: ImportOptions) -> ImportSummary:
    uses_clocks = bool(target_of(ledger, options).system.categories)
    return import_until_not_overtaken(ledger, read_frame(frame, name, options, ledger.timezone, uses_clocks), options)


def import_until_not_overtaken(
    ledger: Destination, readings: list[ParsedFile], options: ImportOptions
) -> ImportSummary:
    for _ in range(MAX_OVERTAKEN):
        with suppress(Overtaken):
            return import_readings(ledger, readings, options)
    return import_readings(ledger, readings, options)


def import_readings(ledger: Destination, readings: list[ParsedFile], options: ImportOptions) -> ImportSummary:
    """The rows are compared without the write lock, so that other writers need not wait for that."""
    readings = [replace(reading, problems=list(reading.problems)) for reading in readings]  # it rejects more rows
    target = target_of(ledger, options)
    summary = ImportSummary(pool=target.pool, system=target.system.name, dry_run=options.dry_run)
    job = Import(ledger, target, options, readings, summary)
    if options.openings:
        job.add_openings()
    else:
        job.add_games()
    skipped = sum((reading.skipped + Counter(invalid=reading.invalid) for reading in readings), Counter[str]())
    summary.skipped = dict(sorted(skipped.items()))
    summary.invalid = job.problems()
    return summary


@dataclass(frozen=True, slots=True)
class Import:
    ledger: Destination
    target: ImportPool
    options: ImportOptions
    readings: list[ParsedFile]
    summary: ImportSummary

    def add_openings(self) -> None:
        self.check_rows()
        parts = (reading.rows.with_columns(file=file) for file, reading in enumerate(self.readings))
        rows = pl.concat(parts).sort("at", maintain_order=True)
        events = partial(opening_events, pool=self.target.pool, zone=self.ledger.timezone, reset=self.options.reset)
        if not self.target.is_new:
            recorded = self.ledger.recorded_openings(self.target.pool)
            rows = as_recorded(rows, recorded, self.ledger.find_players, self.options.amend)
        erased = rows.filter(pl.col("player").str.contains(f"^{PLACEHOLDER.pattern}$"))
        self.describe_files(
            events, {(file, line): name for file, line, name in erased["file", "line", "player"].rows()}
        )
        remarks.note_names(self.summary, rows["player"], self.ledger)
        self.append([], rows, events)

    def add_games(self) -> None:
        ledger, target, summary = self.ledger, self.target, self.summary
        plan = Plan(revives=self.options.amend and not self.options.keep_void)
        for reading in self.readings:
            refuse_crowds(reading, target)
        games = without_repeats(all_games(self.readings, self.options), self.readings, ledger.timezone, plan)
        self.check_rows()
        recorded = {} if target.is_new else ledger.recorded_games(target.pool, wanted_ids(games, self.readings))
        new = reconcile(games, self.readings, recorded, self.options, ledger.find_players, ledger.timezone, plan)
        check_plan(plan, not new.is_empty(), self.readings, self.options, ledger.timezone)

        if target.system.categories:
            summary.default_category = new["clock"].null_count()
            new = new.with_columns(pl.col("clock").fill_null(DEFAULT_CATEGORY))
        remarks.note_names(summary, remarks.seats_of(new), ledger)
        verdicts, events = plan.verdicts(target.pool), partial(game_events, pool=target.pool)
        self.describe_files(events, {place: SEPARATOR.join(row.players) for place, row in plan.unnamed.items()})
        new = self.append(verdicts, new, events)

        summary.duplicates += len(plan.duplicates) - len(plan.returned) * plan.revives
        summary.replaced, summary.voided = new["replaces"].count(), len(plan.gone)
        summary.restored = len(verdicts) - len(plan.gone)
        summary.void_duplicates, summary.kept_missing = plan.void_duplicates, plan.kept_missing
        summary.rematches, summary.shared = plan.rematches, plan.shared
        summary.unrated, summary.partial_dates = int((~new["rated"]).sum()), int(new["partial"].sum())
        summary.before_opening = remarks.before_openings(new, ledger, target)

    def describe_files(self, events: Events, masks: dict[tuple[int, int], str]) -> None:
        for file, reading in enumerate(self.readings):
            own = {line: masks[file, line] for line in reading.rows["line"].head() if (file, line) in masks}
            self.summary.files.append(remarks.file_summary(reading, events, self.ledger.timezone, own))

    def problems(self) -> list[Problem]:
        in_order = (sorted(reading.problems, key=lambda problem: problem.line or 0) for reading in self.readings)
        return list(chain.from_iterable(in_order))[:MAX_PROBLEMS]

    def check_rows(self) -> None:
        invalid = sum(reading.invalid for reading in self.readings)
        valid = sum(reading.rows.height for reading in self.readings)
        if invalid > valid and not (self.options.skip_invalid and (valid or invalid == 1)):
            advice = (
                "Nothing was stored. Most rows are bad, so a column may be taken for something that it is not: "
                "name the right one with --column FIELD=HEADER, or ignore one with --column FIELD="
            )
            raise Refused(*listed(self.problems(), invalid, advice if invalid > 1 else "Nothing was stored"))
        if invalid and not self.options.skip_invalid:
            advice = "Nothing was stored. Mend the file, or leave such rows out with --skip-invalid"
            raise Refused(*listed(self.problems(), invalid, advice))

    def append(self, verdicts: list[dict[str, Any]], rows: pl.DataFrame, events: Events) -> pl.DataFrame:
        """Returns the rows that the ledger took."""
        target, summary = self.target, self.summary
        first = [{"type": "pool", "pool": target.pool, "system": target.system.name}] * target.is_new + verdicts
        for _ in range(MAX_ATTEMPTS):
            try:
                batch, total = chain(first, events(rows)), len(first) + rows.height
                receipt = self.ledger.append_import(
                    batch, target.pool, target.seen, dry_run=self.options.dry_run, total=total
                )
            except Overtaken:
                raise
            except Refused as refusal:
                rows = self.without_refused(refusal, rows, len(first))
            else:
                summary.created_pool = target.is_new and receipt.appended > 0  # another import may have been quicker
                summary.appended = receipt.appended - summary.created_pool
                summary.duplicates = receipt.duplicates - (target.is_new and not summary.created_pool)
                summary.position, summary.outliers = receipt.position, receipt.outliers
                return rows
        raise Refused(*self.problems(), Problem(f"the ledger refused over {MAX_ATTEMPTS} rows; nothing was stored"))

    def without_refused(self, refusal: Refused, rows: pl.DataFrame, before: int) -> pl.DataFrame:
        """Traces the ledger's refusal back to the files, and raises it unless those rows may be left out."""
        places: dict[int, Problem] = {}
        for problem in refusal.problems:
            if not problem.line or problem.line <= before:
                raise type(refusal)(replace(problem, line=None)) from None
            places.setdefault(problem.line - before - 1, problem)
        traced = []
        for place, problem in places.items():
            reading = self.readings[rows["file"][place]]
            cause = problem.cause.replace("say `reset`", "give --reset")
            traced.append(Problem(cause, problem.field, rows["line"][place], reading.name))
            reading.reject(traced[-1])
        if isinstance(refusal, Conflict) and self.options.openings:
            traced.append(Problem("To change an opening, `void` it and give --amend, or import it under a later date"))
        if isinstance(refusal, Conflict) or not self.options.skip_invalid:
            raise type(refusal)(*traced) from None
        return rows.filter(~pl.int_range(pl.len()).is_in(list(places)))


def wanted_ids(games: pl.DataFrame, readings: Sequence[ParsedFile]) -> set[str] | None:
    """Which recorded games matter. A row with no id of its own may be an edit of any."""
    if games["keyed"].any() or games["tags_and_moves"].count():
        return None
    return set(chain(games["id"], *(frame["id"] for reading in readings for frame in reading.unplayed)))


def refuse_crowds(reading: ParsedFile, target: ImportPool) -> None:
    most = target.system.max_seats
    crowded = reading.rows["players"].str.count_matches(SEPARATOR, literal=True) >= most
    if crowded.any():
        for line, teams in reading.rows.filter(crowded).select("line", "teams").iter_rows():
            limit = "no teams" if teams and not target.system.rates_teams else f"games of at most {most} players"
            reading.reject(Problem(f"{target.system.name} rates {limit}", None, line, reading.name))
        reading.rows = reading.rows.filter(~crowded)
