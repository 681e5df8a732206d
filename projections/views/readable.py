"""Stored events as people read them: close to the form in which they were sent."""

from collections.abc import Sequence
from typing import Any

from projections import events
from projections.days import date_of
from projections.views.snapshot import Snapshot

_SEAT_ARRAYS = {"scores": "score", "computers": "computer", "agreements": "agreement"} | {
    name: name for name in ("wins", "draws", "losses", "votes", "top_ups")
}
_INTERNAL = ("day", "undated", "place", "commitment")


def readable(snapshot: Snapshot, stored: Sequence[events.Event]) -> list[dict[str, Any]]:
    names = snapshot.labels.names({player for event in stored for player in events.players_in(event)})
    targets = snapshot.labels.stamps(
        {p for e in stored for name in ("replaces", "first") if (p := getattr(e, name, None))}
    )
    rows = []
    for event in stored:
        row: dict[str, Any] = {"position": event.position, "type": events.TOPIC_OF[type(event)]}
        row |= {name: value for name, value in vars(event).items() if value not in (None, "") and value is not False}
        row = {name: value for name, value in row.items() if name not in _INTERNAL}
        row |= {name: snapshot.time(row[name]) for name in ("recorded", "at", "since") if name in row}
        row |= {name: names[row[name]] for name in ("player", "into") if name in row}
        players = [names[player] for player in row.pop("players", ())]
        match event:
            case events.Tick():
                row["day"] = date_of(event.day)
            case events.Erase():
                row["players"] = [{"id": name} for name in players]
            case events.Tally():
                row["votes"] = dict(zip(players, row.pop("moves"), strict=True))
            case events.Strike():
                first, last = row.pop("first"), row.pop("last")
                row |= {"target": targets[first].id} if first == last else {"batch": last}
            case events.Game() | events.Tournament():
                arrays = {field: row.pop(name) for name, field in _SEAT_ARRAYS.items() if name in row}
                row["players"] = [
                    {"id": name} | {field: values[seat] for field, values in arrays.items()}
                    for seat, name in enumerate(players)
                ]
                if clock := {name: row.pop(name) for name in ("base", "increment", "days") if name in row}:
                    row["clock"] = clock
                if row.pop("unrated", False):
                    row["rated"] = False
                if "replaces" in row:
                    row["replaces"] = targets[row["replaces"]].id
        rows.append(row)
    return rows
