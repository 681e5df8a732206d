"""A snapshot as the public sees it: with no closed account, and nothing that links a person's accounts or names."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Literal

from msgspec import structs

from ledger.audience.generated_ids import names_without_generated_ids
from ledger.store.names import Known, Names
from projections.errors import NotFound
from projections.events import Game
from projections.recorded.verdicts import Verdicts
from projections.views.snapshot import CLOSED_ACCOUNT, Snapshot, Stamp

HiddenAs = Literal["closed", "merged"]


class Withheld(NotFound):
    """A read named an account of which the public may know only its status."""

    def __init__(self, player: str, status: HiddenAs) -> None:
        super().__init__(f"the account {player!r} is {status}")
        self.player, self.status = player, status


def for_the_public(snapshot: Snapshot, today: Verdicts) -> Snapshot:
    """The ratings stay those of the snapshot's own position. What is hidden also goes by the verdicts of `today`."""
    names = PublicNames(snapshot, today)
    return replace(
        snapshot,
        labels=names,
        withheld=names.withheld,
        closed_accounts=names.closed_accounts(),
        is_public=True,
        shows_notes=False,
    )


class PublicNames(Names):
    """It has no session, so a lookup that is added to Names fails here until it is given a rule."""

    def __init__(self, snapshot: Snapshot, today: Verdicts) -> None:
        self._whole = names_without_generated_ids(snapshot)
        self._then = snapshot.state.verdicts
        self._today = today
        self._closed = {*self._then.closed.tolist(), *today.closed.tolist()}
        self.withheld = frozenset({*self._closed, *self._then.merges, *today.merges})

    def closed_accounts(self) -> frozenset[int]:
        merged = self.withheld - self._closed
        return frozenset({*self._closed, *filter(self._is_closed, merged)})

    def find(self, names: Collection[str]) -> dict[str, Known]:
        """An old name is not found. The name of a closed or merged account raises Withheld."""
        found = self._whole.find(names)
        present = self._whole.names({known.player for known in found.values()})
        found = {name: known for name, known in found.items() if present[known.player] == name}
        for name, known in found.items():
            if known.player in self.withheld:
                raise Withheld(name, "closed" if self._is_closed(known.player) else "merged")
        return found

    def names(self, players: Iterable[int]) -> dict[int, str]:
        """A merged account goes by the name of the one that it went into, as an old name goes by the new."""
        players = list(players)
        hidden = self.withheld.intersection(players)
        persons = {player: self._person_of(player) for player in hidden if not self._is_closed(player)}
        names = self._whole.names({*players, *persons.values()})
        shown = {player: names[player] for player in players}
        return shown | dict.fromkeys(hidden, CLOSED_ACCOUNT) | {player: names[p] for player, p in persons.items()}

    def display_names(self, players: Iterable[int] | None = None) -> dict[int, str]:
        """A closed account has none. A merged one has that of the account that it went into, if it is asked for."""
        if players is None:
            return {player: name for player, name in self._whole.display_names().items() if player not in self.withheld}
        persons = {player: self._person_of(player) if player in self.withheld else player for player in players}
        names = self._whole.display_names(set(persons.values()))
        named = (player for player, person in persons.items() if person in names)
        return {player: names[persons[player]] for player in named if not self._is_closed(player)}

    def display_names_by_id(self, ids: Collection[str]) -> dict[str, str]:
        """Only by present ids."""
        names = self.display_names(known.player for known in self._whole.find(ids).values())
        return {id: names[player] for player, id in self._whole.names(names).items() if id in ids}

    def bearers(self, names: Collection[str]) -> dict[str, dict[int, str]]:
        return {
            name: {player: id for player, id in players.items() if player not in self.withheld}
            for name, players in self._whole.bearers(names).items()
        }

    def current_names(self) -> dict[int, str]:
        return {player: name for player, name in self._whole.current_names().items() if player not in self.withheld}

    def stamps(self, positions: Iterable[int]) -> dict[int, Stamp]:
        """With no authors. An id may hold a name or lead to one, so only tournaments and open games keep theirs."""
        stamps = self._whole.stamps(positions)
        games = [position for position, stamp in stamps.items() if stamp.type == "game"]
        with_id = {position for position, stamp in stamps.items() if stamp.type == "tournament"}
        with_id.update(self._open_among(games))
        return {p: stamp._replace(by="", id=stamp.id if p in with_id else None) for p, stamp in stamps.items()}

    def games(self, positions: Iterable[int]) -> dict[int, Game]:
        """With no ids and no authors. A party is often called after a player, so it gets a number."""
        games = self._whole.games(positions)
        return {at: structs.replace(game, id=None, by="", party=_numbered(game.party)) for at, game in games.items()}

    def position_of(self, pool: str, id: str) -> int | None:
        return self._whole.position_of(pool, id)

    def _person_of(self, player: int) -> int:
        return self._today.person_of(self._then.person_of(player))

    def _is_closed(self, player: int) -> bool:
        persons = self._then.person_of(player), self._today.person_of(player), self._person_of(player)
        return not self._closed.isdisjoint(persons)

    def _open_among(self, games: list[int]) -> list[int]:
        """The positions of those in which no withheld account has a seat."""
        if not self.withheld:
            return games
        return [at for at, game in self._whole.games(games).items() if self.withheld.isdisjoint(game.players)]


def _numbered(parties: tuple[str | None, ...] | None) -> tuple[str | None, ...] | None:
    numbers: dict[str, str] = {}
    return parties and tuple(party and numbers.setdefault(party, str(len(numbers) + 1)) for party in parties)
