"""Finding a player from what someone types."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ledger.admission.text import id_for
from ledger.arguments import check_page
from ledger.queries.question import question
from ledger.snapshots import Snapshots, names_in, number_of
from ledger.store.names import Names
from ledger.text import folded, spelt_like
from projections.errors import NotFound, Refused
from projections.views.snapshot import PlayerId

_MOST_OFFERED = 8


class Typed(NamedTuple):
    name: str  # the id of the player who is meant; or if that is not clear, the text as it was typed
    others: list[PlayerId]  # players who may be meant instead


@question("reader", lane="costly", on_public_pages=True)
def search(snapshots: Snapshots, text: str, *, limit: int = 20, near: bool = False) -> list[PlayerId]:
    """The players whose id or display name holds this text, the closest first.

    Case, accents and spaces do not matter. `near` adds, after those, a few names that are spelt almost like it.
    """
    check_page(limit)
    text = id_for("text", text)
    with snapshots.take() as snapshot:
        ids = names_in(snapshot).current_names()
        display_names = names_in(snapshot).display_names()
        bearers = {id: [number] for number, id in ids.items()}
        for number in sorted(display_names.keys() & ids.keys(), key=ids.__getitem__):
            bearers.setdefault(display_names[number], []).append(number)
        found = _holding(text, list(bearers))
        if near and len(found) < limit:
            found += spelt_like(text, list(bearers))
        numbers = list(dict.fromkeys(number for name in found for number in bearers[name]))[:limit]
        players = snapshot.players(numbers)
        return [players[number] for number in numbers]


@question("admin", lane="desk")
def typed_player(snapshots: Snapshots, text: str) -> Typed:
    """Who is meant. Case, accents and spaces do not matter, unless they are all that tells two players apart."""
    found = search(snapshots, text, limit=_MOST_OFFERED, near=True) if text.strip() else []
    alike = [player for player in found if folded(text) in (folded(player), folded(player.name or player))]
    with suppress(NotFound, Refused), snapshots.take() as snapshot:
        meant = snapshot.player(number_of(snapshot, text))
        return Typed(meant, [player for player in alike if player != meant])
    return Typed(alike[0], []) if len(alike) == 1 else Typed(text, found)


@question("admin")
def player_meant(snapshots: Snapshots, player: str) -> PlayerId:
    """The player with exactly this id, former id or display name."""
    with snapshots.take() as snapshot:
        return snapshot.player(number_of(snapshot, player))


@question("public")
def display_names(snapshots: Snapshots, players: Iterable[str]) -> dict[str, str]:
    """The display names of those of these players who have one, by id."""
    with snapshots.take() as snapshot:
        return names_in(snapshot).display_names_by_id(set(players))


@question("admin")
def player_names(snapshots: Snapshots) -> list[str]:
    """Everyone's present id, in order of first appearance. Erased players have none."""
    return list(Names(snapshots.database.session()).current_names().values())


def _holding(text: str, names: list[str]) -> list[str]:
    wanted = folded(text)
    places = {name: plain.index(wanted) for name in names if wanted in (plain := folded(name))}
    return sorted(places, key=lambda name: (name != text, places[name], len(folded(name)), name))
