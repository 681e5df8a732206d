"""What goes to and fro while a file is being uploaded: the file itself, and how it is to be read.

Each page carries the file back in its form. So no server keeps a copy, and any server can take the next step.
"""

import base64
import re
import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
from starlette.exceptions import HTTPException

from ledger.importers.options import AUTO, ImportOptions, Upload
from ledger.importers.questions import Answer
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
    "columns": Setting("Columns", "textarea", "One on each line, such as player1=Home, score1=Goals or date=Day"),
    "category": Setting("Category", "text", "For games with no time control, such as blitz"),
    "timezone": Setting("Time zone of the file", "text", "Such as America/New_York"),
    "encoding": Setting("Encoding", "text", "If letters look wrong, try cp1252"),
    "input_format": Setting("Kind of file", "text", "csv, excel, pgn, trf, ndjson or parquet"),
    "clock_unit": Setting("Unit of time controls", "text", "minutes or seconds"),
    "variant": Setting("Variant", "text", "Rate only this one, such as chess960"),
    "id_prefix": Setting("Label for this file", "text", "Keeps its games apart from another file's"),
}
_OPTION = re.compile(r"(?<![\w-])--([a-z][a-z-]+)(?: NAME\b)?")


def _setting_of(option: str) -> str:
    return "columns" if option == "column" else option.replace("-", "_")


def settings_named_in(text: str) -> set[str]:
    return {_setting_of(option) for option in _OPTION.findall(text)} & SETTINGS.keys()


def in_form_words(text: str) -> str:
    """The importer's messages name the command's options. Here each has a label."""

    def label(option: re.Match[str]) -> str:
        setting = SETTINGS.get(_setting_of(option[1]))
        return f"“{setting.label}”" if setting else option[1].replace("-", " ")

    return _OPTION.sub(label, text)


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
        if chosen := visit.get("answer"):
            options = Answer("", msgspec.json.decode(chosen, type=dict[str, Any])).applied_to(options)
            options = msgspec.json.decode(as_json(options), type=ImportOptions)
    except msgspec.ValidationError as error:
        field = str(error).rpartition("$.")[2].rstrip("`")
        raise Refused(
            Problem(SETTINGS[field].hint, SETTINGS[field].label) if field in SETTINGS else _NOT_OURS
        ) from None
    except (msgspec.DecodeError, TypeError):
        raise Refused(_NOT_OURS) from None
    return replace(options, dry_run=not (visit.get("confirm") and as_json(options) == as_json(shown)))


def _settings_in(visit: LiveVisit) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, setting in SETTINGS.items():
        text = visit.form.get(name, "").strip()
        values[name] = bool(text) if setting.kind == "checkbox" else text or None
    pairs = (line.partition("=") for line in (values["columns"] or "").splitlines() if line.strip())
    values["columns"] = {field.strip(): header.strip() for field, _, header in pairs}
    return values | {"id_prefix": values["id_prefix"] or ""}
