"""What goes to and fro while a file is being uploaded: the file itself, and how it is to be read.

Each page carries the file back in its form. So no server keeps a copy, and any server can take the next step.
"""

import base64
import re
import zlib
from dataclasses import replace
from datetime import time
from typing import Any, NamedTuple

import msgspec
from starlette.exceptions import HTTPException

from ledger.importers.options import AUTO, ImportOptions, Upload
from ledger.importers.questions import Answer
from ledger.importers.summary import ImportSummary
from ledger.importers.table_view import GAME_CHOICES, TableView
from ledger.server import limits
from ledger.server.console.visit import LiveVisit
from projections.errors import Problem, Refused

_NOT_OURS = Problem("the form was damaged on its way; choose the file again")


class Setting(NamedTuple):
    label: str
    kind: str = "checkbox"  # of input
    hint: str = ""


# By the field of ImportOptions. The others are set by the answers to questions.
SETTINGS = {
    "skip_invalid": Setting("Leave out bad rows"),
    "low_wins": Setting("The lowest score wins"),
    "amend": Setting("Record corrections", hint="Rows that were edited or deleted since an earlier upload"),
    "keep_missing": Setting("Keep missing games", hint="Games stand though their rows have left the file"),
    "keep_void": Setting("Keep void games void"),
    "openings": Setting("These are starting ratings", hint="The file holds players' ratings, not results"),
    "reset": Setting("Starting ratings override results"),
    "exact_names": Setting("Names exactly as spelt", hint="So that ana and Ana are two players"),
    "source": Setting("An update of", "text", "The name of an earlier file, of which this is a later version"),
    "date": Setting("Date", "date", "For rows that have none"),
    "forget_reading": Setting("Read it afresh", hint="With no columns or answers from earlier files"),
    "category": Setting("Category", "text", "For games with no time control, such as blitz"),
    "timezone": Setting("Time zone of the file", "text", "Such as America/New_York"),
    "encoding": Setting("Encoding", "text", "If letters look wrong, try cp1252"),
    "input_format": Setting("Kind of file", "text", "csv, excel, pgn, trf, ndjson or parquet"),
    "clock_unit": Setting("Unit of time controls", "text", "minutes or seconds"),
    "variant": Setting("Variant", "text", "Rate only this one, such as chess960"),
    "id_prefix": Setting("Label for this file", "text", "Keeps its games apart from another file's"),
}
_COLUMN = re.compile(r"--column (?:'(\w+)=([^']*)'|(\w+)=([^\s,;]*))")
_OPTION = re.compile(r"(?<![\w-])--([a-z][a-z-]+)(?: NAME\b)?")


def settings_named_in(text: str) -> set[str]:
    return {option.replace("-", "_") for option in _OPTION.findall(text)} & SETTINGS.keys()


def settings_for(options: ImportOptions, table: TableView | None, summary: ImportSummary | None) -> set[str]:
    """Those that are set, and those that could change how this file is read."""
    fields = set(table.fields if table else ())
    files = summary.files if summary else []
    applies = {
        "low_wins": any("score" in field or field == "result" for field in fields),
        "date": table is not None and fields.isdisjoint(["date", "time"]),
        "openings": table is not None and not table.example,
        "exact_names": bool(summary and summary.joined),
        "timezone": any(when and when.time() != time() for file in files for when in (file.first, file.last)),
        "source": bool(summary and summary.rematches),
    }
    remarked = settings_named_in(" ".join(summary.remarks())) if summary else set()
    return remarked | {name for name in SETTINGS if getattr(options, name) or applies.get(name)}


def in_form_words(text: str) -> str:
    """The importer's messages name the command's options. Here each has a label, and each column a drop-down."""

    def column(option: re.Match[str]) -> str:
        field, header = option[1] or option[3], option[2] or option[4]
        label = next((group[field] for group in GAME_CHOICES.values() if field in group), field)
        if field == "unused" or not header:
            return f"“Not used” to {header or f'the column for “{label}”'}"
        return f"“{label}” over {'its column' if header.isupper() else header}"

    def label(option: re.Match[str]) -> str:
        setting = SETTINGS.get(option[1].replace("-", "_"))
        return f"“{setting.label}”" if setting else option[1].replace("-", " ")

    text = text.replace("--choose-columns", "the table below")
    return _OPTION.sub(label, _COLUMN.sub(column, text))


def upload_in(visit: LiveVisit) -> Upload:
    name, content = visit.upload or (visit.get("name") or "", _unpacked(visit.form.get("content", "")))
    if not name:
        raise Refused(Problem("choose a file"))
    if len(content) > limits.UPLOAD_BYTES:
        raise HTTPException(413, f"a file may have at most {limits.UPLOAD_BYTES >> 20} MB")
    return Upload(re.split(r"[/\\]", name)[-1][-200:], content)


def packed(upload: Upload) -> str:
    return base64.urlsafe_b64encode(zlib.compress(upload.content, 1)).decode()


def _unpacked(text: str) -> bytes:
    unpacker = zlib.decompressobj()
    try:
        content = unpacker.decompress(base64.urlsafe_b64decode(text), limits.UPLOAD_BYTES + 1)
    except (ValueError, zlib.error):
        raise Refused(_NOT_OURS) from None
    if text and not unpacker.eof:
        raise Refused(_NOT_OURS)
    return content


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def options_in(visit: LiveVisit) -> ImportOptions:
    """Those of the last page with its settings as they are now, and the answer that was chosen. It is a dry run unless
    the visitor confirms exactly what that page showed."""
    if visit.upload:
        if new_pool := (visit.get("new_pool") or "").strip():
            return ImportOptions(pool=new_pool, system=AUTO, dry_run=True)
        return ImportOptions(pool=visit.need("pool"), dry_run=True)
    try:
        shown = msgspec.json.decode(visit.need("options"), type=ImportOptions)
        options = msgspec.convert(msgspec.to_builtins(shown) | _settings_in(visit), ImportOptions)
        options = _with_columns(visit, options)
        if chosen := visit.get("answer"):
            options = Answer("", msgspec.json.decode(chosen, type=dict[str, Any])).applied_to(options)
            options = msgspec.json.decode(as_json(options), type=ImportOptions)
    except msgspec.ValidationError as error:
        field = str(error).rpartition("$.")[2].rstrip("`")
        raise Refused(
            Problem(SETTINGS[field].hint, SETTINGS[field].label) if field in SETTINGS else _NOT_OURS
        ) from None
    except (msgspec.DecodeError, TypeError, IndexError):
        raise Refused(_NOT_OURS) from None
    return replace(options, dry_run=not (visit.get("confirm") and as_json(options) == as_json(shown)))


def choice_as_json(table: TableView) -> str:
    """What the next step needs, to tell which drop-downs were changed."""
    return as_json(replace(table, headers=[], rows=[], example=""))


def _with_columns(visit: LiveVisit, options: ImportOptions) -> ImportOptions:
    if not (shown := visit.get("table")):
        return options
    table = msgspec.json.decode(shown, type=TableView)
    fields = [visit.form.get(f"column-{index}", field) for index, field in enumerate(table.fields)]
    return table.choose(fields, options) if fields != table.fields or visit.get("use_columns") else options


def _settings_in(visit: LiveVisit) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, setting in SETTINGS.items():
        text = visit.form.get(name, "").strip()
        values[name] = bool(text) if setting.kind == "checkbox" else text or None
    return values | {"id_prefix": values["id_prefix"] or ""}
