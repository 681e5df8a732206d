"""An export: a line for each event, with the name that it commits to, and a last line that proves it whole."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from ledger.store.chain import Head
from ledger.store.directory import NameRow
from ledger.store.log import Entry
from ledger.store.verify import Verifier
from projections.errors import Problem, Refused

_FIELDS = ("position", "topic", "pool", "id", "recorded", "by", "state", "hash")
_TYPES = (int, str, str, str | None, int, str, str, str)


def lines_of(entries: Iterable[Entry], names: Iterable[NameRow], head: Head) -> Iterator[bytes]:
    named = {row.position: row for row in names}
    for entry in entries:
        line = dict(zip(_FIELDS, entry.row, strict=True))
        if row := named.get(entry.id):
            line |= {"name": row.name, "salt": row.salt}
        yield orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)
    yield orjson.dumps({"end": head.position, "hash": head.hash}, option=orjson.OPT_APPEND_NEWLINE)


def verified(lines: Iterable[bytes], names: list[NameRow]) -> Iterator[Entry]:
    """An export's entries; its names are added to `names`. It is sound only if this runs to its end."""
    verifier, end, number = Verifier(), None, 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            fields = orjson.loads(line)
            if end is not None:
                raise Refused(Problem("the export goes on after its last line", line=number))
            if "end" in fields:
                end = (fields["end"], fields["hash"])
                continue
            verifier.check(entry := _entry(fields))
            if "name" in fields:
                player = orjson.loads(entry.state)["player"]
                names.append(
                    NameRow(entry.id, player, str(fields["name"]), str(fields["salt"]), verifier.guests[player])
                )
        except (KeyError, TypeError, ValueError):
            raise Refused(Problem("this is not a whole line of an export", line=number)) from None
        if verifier.faults:
            raise Refused(Problem(f"the export is damaged: {verifier.faults[0]}", line=number))
        yield entry
    if not verifier.head.position or end != (verifier.head.position, verifier.head.hash):
        raise Refused(Problem("the export is cut short: its last line is missing or does not match", line=number))
    verifier.check_directory(names)
    if verifier.faults:
        raise Refused(Problem(f"the export is damaged: {verifier.faults[0]}"))


def _entry(fields: dict[str, Any]) -> Entry:
    row = tuple(fields[name] for name in _FIELDS)
    if not all(map(isinstance, row, _TYPES)):
        raise TypeError(row)
    return Entry.of(row)
