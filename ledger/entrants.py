"""The players and the terms of a game that has not been played, as a caller gives them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from ledger.admission.commands import read_declared, refuse
from ledger.snapshots import names_in
from projections.errors import Refused, suggest
from projections.events import Game, plain_fields
from projections.views.forecasts import Entrants
from projections.views.ratings import NOBODY
from projections.views.snapshot import Snapshot

# What may be said of a game that has not been played. Its category is given for a whole question.
TERMS = {field.name: field for field in plain_fields() if field.name != "category"}


def read_terms(given: Mapping[str, Any], prefix: str = "") -> Game:
    """A game that has these fields, checked as if it had been sent. Its players and its time mean nothing."""
    check_fields(prefix.removesuffix("."), given, TERMS)
    values = {name: value for name, value in given.items() if value is not None}
    try:
        game = read_declared(Game, {"players": ["1", "2"], "at": 0, "day": 0, **values})
    except Refused as refusal:
        refuse(f"{prefix}{refusal.problems[0].field}", refusal.problems[0].cause)
    assert isinstance(game, Game)
    return replace(game, players=(1, 2))


def entrants_of(snapshot: Snapshot, ids: Sequence[str]) -> Entrants:
    known = names_in(snapshot).find(set(ids))
    numbers = np.array([known[id].player if id in known else NOBODY for id in ids], int)
    numbers[numbers > len(snapshot.state.players)] = NOBODY  # they came after the position that is read
    return Entrants(snapshot, ids, snapshot.state.verdicts.accounts(numbers)["person"].astype(int))


def check_fields(field: str | None, given: Any, known: Iterable[str]) -> None:
    if not isinstance(given, dict | Mapping):
        refuse(field, "must be a JSON object")
    for name in given:
        if name not in known:
            shown = str(name)[:60]
            refuse(f"{field}.{shown}" if field else shown, f"unknown field{suggest(shown, sorted(known))}")
