"""Step two: a command whose id is in the log is a retry if it says the same, and otherwise a conflict."""

from typing import Any

from msgspec.structs import asdict

from ledger.admission.resolve import Command
from ledger.store.names import Names
from projections import events
from projections.errors import Conflict, Problem
from projections.events.codec import ROW_FIELDS, player_fields
from projections.events.upcasting import BEFORE_FORMAT_3
from projections.systems import SYSTEMS

# The ledger fills these in, from what was sent and from what it knew at the time.
_NOT_CONTENT = {
    *ROW_FIELDS,
    "undated",
    "day",
    "order",
    "commitment",
    "first",
    "whole",
    "edits",
    "lifts",
    "package",
    "version",
    "scheduled",
}
_ANYONE = 0


def check_retry(command: Command, stored: events.Event, names: Names) -> None:
    if differing := _differences(command, stored, names):
        is_pool = isinstance(command.event, events.NewPool)
        what = f"the pool {command.sent.pool!r}" if is_pool else f"the id {stored.id!r}"
        cause = (
            f"conflict: {what} is recorded at position {stored.position} with other content ({', '.join(differing)})"
        )
        raise Conflict(Problem(cause, "pool" if is_pool else "id"))


def _differences(command: Command, stored: events.Event, names: Names) -> list[str]:
    if type(command.event) is not type(stored):
        return ["type"]
    sent, kept = asdict(command.event), asdict(stored)
    if events.players_in(command.event) != events.players_in(stored):
        _mask_erased(sent, kept, stored, names)
    if sent.get("undated") and kept["undated"]:
        sent["at"] = kept["at"]
    match stored:
        case events.Naming():
            kept["name"] = next((row.name for row in names.labels_at([stored.position])), sent["name"])
        case events.NewPool() | events.Rerate():
            _fill_defaults(sent, kept, is_pool=isinstance(stored, events.NewPool))
        case events.Unban() if sent["reason"] is None:
            sent["reason"] = kept["reason"]
    return sorted(name for name in sent.keys() - _NOT_CONTENT if sent[name] != kept[name])


def _fill_defaults(sent: dict[str, Any], kept: dict[str, Any], *, is_pool: bool) -> None:
    """Gives both events every parameter, since the stored one may be from a release that had fewer."""
    sent["system"] = sent["system"] or kept["system"]
    defaults = SYSTEMS[kept["system"]].defaults if kept["system"] in SYSTEMS else {}
    if is_pool:  # it is stored with all the parameters of its release
        added_since = BEFORE_FORMAT_3.get(kept["system"], {})
        defaults = defaults | {name: value for name, value in added_since.items() if name not in kept["params"]}
    sent["params"], kept["params"] = defaults | sent["params"], defaults | kept["params"]


def _mask_erased(sent: dict[str, Any], kept: dict[str, Any], stored: events.Event, names: Names) -> None:
    """An erased player's name is gone, so any name that is not otherwise in the event may stand for them."""
    players = set(events.players_in(stored))
    named = players - names.erased(players)
    for values in (sent, kept):
        for field, is_many in player_fields(type(stored)):
            masked = [
                player if player in named else _ANYONE for player in (values[field] if is_many else [values[field]])
            ]
            values[field] = sorted(zip(values["moves"], masked, strict=True)) if "moves" in values else masked
