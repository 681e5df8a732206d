"""Verifies an export with the standard library alone: python verify_export.py EXPORT. See docs/format.md."""

import json
import sys
from collections.abc import Iterable
from hashlib import sha256


def digest(*parts: object) -> str:
    return sha256("\n".join("" if part is None else str(part) for part in parts).encode()).hexdigest()


def require(condition: bool, position: int, fault: str) -> None:
    if not condition:
        sys.exit(f"position {position}: {fault}")


def verify(lines: Iterable[bytes]) -> str:
    position, previous, recorded, end = 0, "0" * 64, 0, None
    nameless: dict[int, int | None] = {}  # by position: the player, or None for an import
    for event in map(json.loads, lines):
        require(end is None, position, "the export goes on after its last line")
        if "end" in event:
            end = event["end"], event["hash"]
            continue
        position += 1
        fields = [event[name] for name in ("position", "topic", "pool", "id", "recorded", "by", "state")]
        require(event["position"] == position, position, "the event is missing")
        require(not any("\n" in str(field) for field in fields[:-1]), position, "a field holds a line feed")
        previous = digest(previous, *fields)
        require(previous == event["hash"], position, "wrong hash")
        require(event["recorded"] >= recorded or event["topic"] == "clock", position, "recorded before the last event")
        recorded = event["recorded"]
        state = json.loads(event["state"])
        if "name" in event:
            require(digest(event["salt"], event["name"]) == state.get("commitment"), position, "wrong name")
        elif "commitment" in state:
            nameless[position] = state.get("player")
        elif event["topic"] == "erase":
            players, imports = set(state.get("players", ())), set(state.get("imports", ()))
            nameless = {at: player for at, player in nameless.items() if player not in players and at not in imports}
    require(end == (position, previous), position, "the export is cut short")
    require(not nameless, position, f"the events at {sorted(nameless)} have no name, and were not erased")
    return f"{position}:{previous}"


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as export:  # noqa: PTH123
        print(verify(export))
