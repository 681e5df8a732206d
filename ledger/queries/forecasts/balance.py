"""The fairest split of some players into sides. The search is in splitting.py."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

import numpy as np

from ledger.admission.commands import refuse
from ledger.arguments import pool_name
from ledger.queries.forecasts.entrants import (
    NeededCategory,
    array_in,
    entrants_of,
    forecaster_of,
    id_meant_by,
    ids_in,
    in_context,
    members_of,
    notes_on_context,
    one_category,
    standings_of,
)
from ledger.queries.forecasts.lineups import Lineups
from ledger.queries.forecasts.splitting import fairest_split
from ledger.queries.forecasts.terms import TERM_OPTIONS, terms_and_time
from ledger.queries.parameters import OnePool
from ledger.queries.question import Input, question
from ledger.snapshots import Snapshots
from projections.errors import suggest
from projections.views.ratings import NOBODY, Ratings

MAX_BALANCED = 100
ToBeSplit = Annotated[Sequence[str], Input("Everyone who is to play.", "PLAYER...", example=["ana", "bo"])]
Parties = Annotated[Sequence[Sequence[str]], Input("Parties, each of which stays on one side.")]


@dataclass(slots=True)
class Balance:
    as_of: datetime | None
    position: int
    sides: list[list[str]]
    expected: list[float]  # each side's; against several, the mean
    newcomers: list[str]  # the ids that the ledger does not know
    closed: list[str]  # those whose accounts are closed
    notes: list[str]


@question(
    "reader", route="/v1/pools/{pool}/balance", method="POST", command="balance", lane="match", options=TERM_OPTIONS
)
def balance(
    snapshots: Snapshots,
    /,
    players: ToBeSplit,
    *,
    sides: Annotated[int, Input("How many sides.")] = 2,
    together: Parties = (),
    pool: OnePool = None,
    category: NeededCategory = None,
    by_name: bool = False,
    **options: Any,
) -> Balance:
    """The fairest split of some players into sides of equal size, or as near as can be.

    An id that is not known is a newcomer. With `by_name`, display names are understood too. The options are the two
    kinds of time, and the game's plain fields: the first of two sides has the pool's `advantage`, unless `neutral`.
    """
    terms, when = terms_and_time(options)
    asked = ids_in("players", players, 2, MAX_BALANCED)
    if type(sides) is not int or not 2 <= sides <= len(asked):
        refuse("sides", f"must be a whole number from 2 to {len(asked)}, the number of players")
    together = array_in("together", together, 0, MAX_BALANCED)
    together = [ids_in(f"together[{number}]", party, 0, MAX_BALANCED) for number, party in enumerate(together)]
    with snapshots.take(**when) as snapshot:
        if by_name:
            asked = [id_meant_by(snapshot, name) for name in asked]
            together = [[id_meant_by(snapshot, name) for name in party] for party in together]
        ids = sorted(asked)  # so that the answer does not depend on the order of the list
        parties = _parties(ids, together)
        ratings = Ratings(snapshot, snapshot.state.pool(pool_name(pool)))
        forecaster = forecaster_of(ratings)
        entrants = entrants_of(snapshot, ids)
        any_split = Lineups.of([range(side, len(ids), sides) for side in range(sides)], terms)
        if fault := any_split.first_fault(ratings.system, entrants.numbers, ids):
            refuse("players", fault[1])
        standings = standings_of(ratings, entrants.persons, one_category(ratings, category))
        members = members_of(in_context(ratings, standings, terms.context))
        split = fairest_split(forecaster, members, standings["player"] == NOBODY, parties, sides, any_split.games)
        chosen = any_split._replace(seats=np.concatenate(split), sizes=np.array([len(side) for side in split]))
        return Balance(
            snapshot.as_of,
            snapshot.state.position,
            [sorted((ids[index] for index in side), key=asked.index) for side in split],
            chosen.outlook(forecaster, members).expected.tolist(),
            entrants.newcomers,
            entrants.closed,
            notes_on_context(ratings, terms.context),
        )


def _parties(names: Sequence[str], together: Sequence[Sequence[str]]) -> list[list[int]]:
    """Everyone's party, as indices among the names. Parties that share a player are one."""
    indices = {name: index for index, name in enumerate(names)}
    party_of = list(range(len(names)))
    for number, party in enumerate(together):
        joined = set()
        for name in party:
            if name not in indices:
                refuse(f"together[{number}]", f"{name!r} is not among the players{suggest(name, names)}")
            joined.add(party_of[indices[name]])
        party_of = [min(joined) if each in joined else each for each in party_of]
    parties: dict[int, list[int]] = {}
    for index, first_member in enumerate(party_of):
        parties.setdefault(first_member, []).append(index)
    return list(parties.values())
