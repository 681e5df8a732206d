"""An import's summary, in words."""

import shlex
import textwrap
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

from ledger.cli.output import Output
from ledger.importers.summary import FileSummary, ImportSummary
from projections.views.wording import counted, short_time

if TYPE_CHECKING:
    from ledger.queries.fair_play.imports import ImportRow

_MOST_NAMES = 20
_NO_COLUMNS = ("layout", "header", "sheet", "date order", "scores", "flags", "remembered", "not used")


def show_summary(out: Output, summary: ImportSummary, noun: str) -> None:
    def as_table() -> None:
        for file in summary.files:
            _show_file(out, file, noun, summary.dry_run)
        for line in _outcome(summary, noun):
            out.line(line)

    counts = {name: getattr(summary, name) for name in ("appended", "duplicates", "skipped", "position")}
    out.show(summary, as_table, [counts])
    for remark in _remarks(summary):
        (out.line if out.format == "table" else out.say)(remark)


def import_cells(row: "ImportRow") -> tuple[object, ...]:
    counts = {"added": row.added, "corrected": row.replaced, "made void": row.voided, "restored": row.restored}
    did = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    source, command = row.source or "(erased)", row.take_back or "(taken back)"
    return row.position, short_time(row.recorded), row.pool, source, _span(row.first, row.last), did, command


def _span(first: datetime | None, last: datetime | None) -> str:
    return " to ".join(dict.fromkeys(f"{when:%Y-%m-%d}" for when in (first, last) if when))


def _show_file(out: Output, file: FileSummary, noun: str, in_detail: bool) -> None:
    out.line(", ".join(filter(None, [f"{file.name}: {counted(file.rows, noun)}", _span(file.first, file.last)])))
    if file.example:
        out.line(f"  For example: {file.example}.")
    columns = {field: header for field, header in file.understood.items() if field not in _NO_COLUMNS}
    if columns and not in_detail:
        out.line("  Columns: " + ", ".join(_column(field, header) for field, header in columns.items()) + ".")
        if unused := file.understood.get("not used"):
            out.line(f"  Not used: {textwrap.shorten(unused, 100, placeholder=' and more, which --dry-run lists')}.")
    if in_detail:
        for field, header in file.understood.items():
            out.line(f"  {field}: {header}")
        out.line()
        out.table(("Line>", "When", "Players", "Details"), map(_sample_row, file.sample))
        out.line()


def _column(field: str, header: str) -> str:
    return header if header.lower() == field else f"{header} (as {field})"


def _seat(seat: dict[str, Any]) -> str:
    text = f"{seat['id']} {seat['score']:g}" if "score" in seat else f"{seat['id']} place {seat['place']}"
    return f"{text} (team {seat['team']})" if "team" in seat else text


def _sample_row(event: dict[str, Any]) -> tuple[object, ...]:
    seats = ", ".join(map(_seat, event.get("players", ())))
    details = []
    for name, value in event.items():
        if name == "clock":
            details.append(f"{value['base']:g}+{value['increment']:g} s")
        elif name not in ("line", "at", "players", "player"):
            details.append(name if value is True else f"not {name}" if value is False else f"{name} {value}")
    return event["line"], short_time(event["at"]), seats or event["player"], ", ".join(details)


def _outcome(summary: ImportSummary, noun: str) -> Iterator[str]:
    added = summary.appended - summary.voided - summary.replaced - summary.restored
    verb = "Would add" if summary.dry_run else "Added"
    pool = f"the new pool {summary.pool}" if summary.created_pool else summary.pool
    parts = [f"{verb} {counted(added, noun)} to {pool} ({summary.system})"]
    changes = {"corrected": summary.replaced, "made void": summary.voided, "restored": summary.restored}
    parts += [f"{count:,} {what}" for what, count in changes.items() if count]
    others = {"duplicate": summary.duplicates, "new player": summary.new_players}
    parts += [counted(count, what) for what, count in others.items() if count]
    yield "; ".join(parts) + "."
    if summary.skipped:
        yield "Skipped: " + ", ".join(f"{count:,} {reason}" for reason, count in summary.skipped.items()) + "."
    if summary.dry_run:
        yield "Nothing was stored."
    elif summary.appended:
        yield f"To take this import back: rating-ledger void --batch {summary.position}"


def _remarks(summary: ImportSummary) -> Iterator[str]:
    yield from summary.remarks()
    if summary.worth_tuning:
        command = shlex.join(["rating-ledger", "tune", "--adopt", "--pool", summary.pool])
        yield f"{summary.why_tune()}. To fit them to its games: {command}"
    joined = [f"{new!r} is {known!r}" for new, known in summary.joined]
    yield from _listed("These spellings are joined as one player (--exact-names keeps them apart):", joined)
    merges = [shlex.join(["rating-ledger", "merge", new, "--into", known]) for new, known in summary.look_alikes]
    yield from _listed("Some new names look like others. If they are one person, merge them:", merges)


def _listed(heading: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield heading
        yield from (f"  {line}" for line in lines[:_MOST_NAMES])
    if len(lines) > _MOST_NAMES:
        yield f"  … and {len(lines) - _MOST_NAMES:,} more, which --format json lists"
