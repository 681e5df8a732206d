"""The forms of the ids that imports give to games and openings that come with none. Each holds a hash of names."""

import re

_DAY = r"\d{4}-\d\d-\d\d"
_HASH = "[0-9a-f]{16}"
# A table's row is KEY-1, and an equal one KEY-2. The first release stored KEY-TABLEFILE and KEY.2-TABLEFILE, with 8
# digits for the table, and 4 from a hash of the file's name. Any --id-prefix comes first.
ROW_ID = rf"^.*{_DAY}-{_HASH}(?:\.\d+)?-[0-9a-f]{{1,12}}$"
MOVES_ID = rf"^(?:{_DAY}|undated)-{_HASH}(?:\.\d+)?(?:~\d+)?$"  # a PGN game with no URL
OPENING_ID = rf"^opening-{_DAY}-{_HASH}(?:~\d+)?$"
GENERATED_ID = f"{ROW_ID}|{MOVES_ID}|{OPENING_ID}"

_GENERATED = re.compile(GENERATED_ID)


def is_generated(id: object) -> bool:
    return isinstance(id, str) and _GENERATED.match(id) is not None
