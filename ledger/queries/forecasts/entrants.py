"""The players whom a question names, and the standings that they would bring. No other standing is looked at."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Any

import numpy as np

from ledger.admission.commands import refuse
from ledger.admission.text import clean_id, id_for
from ledger.queries.question import Input
from ledger.snapshots import names_in, number_of
from projections.engine.forecasting import MEMBER, Forecaster
from projections.errors import Problem, Refused, UnknownPlayer, suggest
from projections.records import Array, copied, find
from projections.views.ratings import NOBODY, Ratings, key_of
from projections.views.snapshot import PlayerId, Snapshot

NeededCategory = Annotated[str | None, Input("Needed in a pool that has categories.", example="blitz")]


@dataclass(frozen=True)
class Entrants:
    """The players whom a question names."""

    snapshot: Snapshot
    ids: Sequence[str]
    persons: Array  # the account that is rated for each, or NOBODY

    @property
    def are_closed(self) -> Array:
        return find(self.persons, self.snapshot.state.verdicts.closed)[0]

    @property
    def closed(self) -> list[str]:
        return list(dict.fromkeys(compress(self.ids, self.are_closed)))

    @property
    def newcomers(self) -> list[str]:
        return list(dict.fromkeys(compress(self.ids, self.persons == NOBODY)))

    @property
    def numbers(self) -> Array:
        """A number for each person. Newcomers have those that they would get on their first game."""
        first = len(self.snapshot.state.players) + 1
        new = {id: number for number, id in enumerate(self.newcomers, first)}
        return np.where(self.persons == NOBODY, [new.get(id, NOBODY) for id in self.ids], self.persons)


def entrants_of(snapshot: Snapshot, ids: Sequence[str]) -> Entrants:
    known = names_in(snapshot).find(set(ids))
    numbers = np.array([known[id].player if id in known else NOBODY for id in ids], int)
    numbers[numbers > len(snapshot.state.players)] = NOBODY  # they came after the position that is read
    return Entrants(snapshot, ids, snapshot.state.verdicts.accounts(numbers)["person"].astype(int))


def id_meant_by(snapshot: Snapshot, typed: str) -> PlayerId:
    """The id of the player with this display name, with that name. An id, or a name that nobody has, stays as it is."""
    meant = PlayerId(id_for("player", typed))
    with suppress(UnknownPlayer):
        player = snapshot.player(number_of(snapshot, meant))
        if meant in (player, player.name):
            return player
    return meant


def one_category(ratings: Ratings, name: str | None) -> int:
    if name is None and ratings.system.categories:
        known = ", ".join(ratings.system.categories)
        raise Refused(Problem(f"is missing, and {ratings.system.name} has a rating for each of {known}", "category"))
    return ratings.categories(name)[0]


def standings_of(ratings: Ratings, persons: Array, category: int) -> Array:
    """The standing with which each would come to a game. NOBODY, like anyone who has no standing, is a newcomer."""
    everywhere = ratings.latest(key_of(persons[:, None], np.array(ratings.categories())).ravel())
    is_held = (everywhere["player"] != NOBODY).reshape(len(persons), len(ratings.categories()))
    standings = copied(ratings.brought_forward(everywhere[category :: is_held.shape[1]].copy()))
    if not is_held[:, category].all():
        standings[~is_held[:, category]] = ratings.start(NOBODY, category)
        for index in np.flatnonzero(is_held.any(axis=1) & ~is_held[:, category]):  # seeded by other categories
            standings[index] = ratings.start(persons[index], category)
    return standings


def in_context(ratings: Ratings, standings: Array, context: str | None) -> Array:
    """The standings as a game of this context weighs them. One that the pool does not list changes nothing."""
    contexts = ratings.pool.rulebook.contexts
    return ratings.in_context(standings, contexts.index(context)) if context in contexts else standings


def notes_on_context(ratings: Ratings, context: str | None) -> list[str]:
    """So that a typing error shows."""
    contexts = ratings.pool.rulebook.contexts
    if context is None or context in contexts:
        return []
    return [
        f"The context {context!r} changes nothing, since the pool has no ratings for it{suggest(context, contexts)}"
    ]


def members_of(standings: Array) -> Array:
    members = np.empty(len(standings), MEMBER)
    members["rating"] = standings["rating"]
    members["deviation"] = standings["deviation"]
    members["share"] = 1
    return members


def forecaster_of(ratings: Ratings) -> Forecaster:
    system = ratings.system
    rulebook = ratings.pool.rulebook
    if system.expect is None:
        raise Refused(Problem(f"{system.name} has no expected score for a game, so it forecasts nothing", "pool"))
    epoch = rulebook.epoch_at(ratings.snapshot.moment)
    return Forecaster(system, np.asarray(rulebook.records.epochs)[epoch : epoch + 1])


def ids_in(field: str, given: Any, least: int, most: int) -> list[str]:
    names: list[str] = []
    try:
        for name in array_in(field, given, least, most):
            names.append(clean_id(name))
    except ValueError as error:
        refuse(f"{field}[{len(names)}]", str(error))
    return names


def array_in(field: str, given: Any, least: int, most: int) -> Sequence[Any]:
    if not isinstance(given, list | tuple):
        refuse(field, "is missing" if given is None else "must be an array")
    if len(given) < least:
        refuse(field, f"needs at least {least}")
    if len(given) > most:
        refuse(field, f"may have at most {most:,}, and has {len(given):,}")
    return given
