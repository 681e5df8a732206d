"""An export: a line for each event, with the name that it commits to, and a last line that proves it whole."""

from collections.abc import Iterable, Iterator

import msgspec
import orjson

from ledger.store.database import Database
from ledger.store.names import LabelRow, NameRow, Names
from ledger.store.recorder import LogRow, Recorder
from ledger.store.verify import Verifier
from projections.errors import Problem, Refused

_MOST_BLANK_LINES = 100  # in a row


class Export:
    """A ledger as of one moment: the end of its log, and its names."""

    def __init__(self, database: Database) -> None:
        self._database = database
        with database.frozen() as session:
            self.head = Recorder(session).head()
            self.names = Names(session).rows()
            self.labels = Names(session).label_rows()

    def lines(self) -> Iterator[bytes]:
        named: dict[int, NameRow | LabelRow] = {row.position: row for row in self.names}
        named |= {row.position: row for row in self.labels}
        for row in Recorder(self._database.session()).walk(self.head.position):
            line = msgspec.structs.asdict(row)
            if name := named.get(row.position):
                line |= {"name": name.name, "salt": name.salt}
            yield orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)
        yield orjson.dumps({"end": self.head.position, "hash": self.head.hash}, option=orjson.OPT_APPEND_NEWLINE)


def verified(lines: Iterable[bytes], names: list[NameRow], labels: list[LabelRow]) -> Iterator[LogRow]:
    """An export's rows. Its names go into `names` and `labels`. Only at the end is the export known to be whole."""
    verifier = Verifier()
    end = None
    number = 0
    blanks = 0
    for number, line in enumerate(lines, 1):
        blanks = 0 if line.strip() else blanks + 1
        if 0 < blanks <= _MOST_BLANK_LINES:
            continue
        try:
            fields = orjson.loads(line)
            if end is not None:
                raise Refused(Problem("the export goes on after its last line", line=number))
            if "end" in fields:
                end = (fields["end"], fields["hash"])
                continue
            row = msgspec.convert([fields[name] for name in LogRow.__struct_fields__], LogRow)
            verifier.check([row])
            if "name" in fields:
                name = row.position, orjson.loads(row.state).get("player"), str(fields["name"]), str(fields["salt"])
                if row.topic in ("player", "rename"):
                    names.append(NameRow(*name, verifier.guests[name[1]]))
                else:
                    labels.append(LabelRow(*name))
        except (AttributeError, KeyError, TypeError, ValueError):
            raise Refused(Problem("this is not a whole line of an export", line=number)) from None
        if verifier.faults:
            raise Refused(Problem(f"the export is damaged: {verifier.faults[0]}", line=number))
        yield row
    if not verifier.head.position or end != (verifier.head.position, verifier.head.hash):
        raise Refused(Problem("the export is cut short: its last line is missing or does not match", line=number))
    verifier.check_names(names, labels)
    if verifier.faults:
        raise Refused(Problem(f"the export is damaged: {verifier.faults[0]}"))
