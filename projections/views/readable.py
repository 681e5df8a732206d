"""Stored events as people read them: in the form in which they were sent, with names and times spelt out."""

from collections.abc import Mapping, Sequence
from typing import Any

from projections import events
from projections.days import date_of
from projections.events.codec import player_fields
from projections.events.fields import NOT_STORED, TIME, Field, fields_of
from projections.state.rulebook import tidy
from projections.views.snapshot import Snapshot, Stamp

_INTERNAL = ("day", "undated", "order", "commitment", "per_pool", "whole", "edits", "reading")


def readable(snapshot: Snapshot, stored: Sequence[events.Event]) -> list[dict[str, Any]]:
    players, targets = set(), set()
    for event in stored:
        players.update(events.players_in(event))
        targets.add(event.first if isinstance(event, events.Strike) else getattr(event, "replaces", None))
    names = snapshot.labels.names(players)
    stamps = snapshot.labels.stamps(filter(None, targets))
    return [_row(snapshot, event, names, stamps) for event in stored]


def _row(
    snapshot: Snapshot, event: events.Event, names: Mapping[int, str], targets: Mapping[int, Stamp]
) -> dict[str, Any]:
    row: dict[str, Any] = {"position": event.position, "type": event.topic}
    naming = dict(player_fields(type(event)))
    for field in fields_of(type(event)):
        value = getattr(event, field.name)
        if field.name in _INTERNAL or NOT_STORED in field.marks or _goes_without_saying(field, value):
            continue
        if field.name in naming:
            value = [names[player] for player in value] if naming[field.name] else names[value]
        elif TIME in field.marks:
            value = snapshot.time(value)
        _put(row, field, value)
    if not (pool := events.pool_name(row.pop("pool", ""))):
        pool = targets[event.first].pool if isinstance(event, events.Strike) and event.first == event.last else ""
    row |= {"pool": pool} if pool else {}
    match event:
        case events.Tick() | events.ClockRepair():
            row["day"] = date_of(event.day)
        case events.Erase():
            row["players"] = [{"id": names[player]} for player in event.players]
        case events.Strike():
            first, last = row.pop("first"), row.pop("last")
            row |= {"target": targets[first].id} if first == last else {"batch": last}
        case events.Game(replaces=int(replaced)):
            row["replaces"] = targets[replaced].id
        case events.NewPool() | events.RulesChange() | events.Rerate():
            row["params"] = tidy(event.params)
    return row


def _goes_without_saying(field: Field, value: Any) -> bool:
    return value is None or value is False or value == "" or (field.name == "weight" and value == field.default)


def _put(row: dict[str, Any], field: Field, value: Any) -> None:
    """Puts a value where a sender has it."""
    outer, form, inner = field.place
    if form == "[].":
        for seat, own in zip(row.setdefault(outer, [{} for _ in value]), value, strict=True):
            seat[inner] = own
    elif form == ".":
        row.setdefault(outer, {})[inner] = value
    elif inner == "values":
        row[outer] = dict(zip(row[outer], value, strict=True))
    else:
        row[outer] = not value if field.sent.negated else value
