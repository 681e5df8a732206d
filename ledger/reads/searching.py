"""Finding a player from what someone types."""

from collections.abc import Iterable
from difflib import get_close_matches

from ledger.admission.text import id_for
from ledger.arguments import check_page
from ledger.snapshots import Snapshots, names_in
from ledger.text import folded

_NEAR = 0.72  # the share of letters that two spellings have in common: one slip in four letters is still near
_MOST_NEAR = 8


def search(snapshots: Snapshots, text: str, *, limit: int = 20, near: bool = False) -> list[str]:
    """The ids of the players whose id or display name holds this text, the closest first.

    Case, accents and spaces do not matter. `near` adds, after those, a few names that are spelt almost like it.
    """
    check_page(limit)
    text = id_for("text", text)
    with snapshots.take() as snapshot:
        ids, display_names = names_in(snapshot).current_names(), names_in(snapshot).display_names()
    bearers = {id: [id] for id in ids.values()}
    for player in sorted(display_names.keys() & ids.keys(), key=ids.__getitem__):
        bearers.setdefault(display_names[player], []).append(ids[player])
    names = list(bearers)
    found = _holding(text, names)
    if near and len(found) < limit:
        found = list(dict.fromkeys([*found, *_spelt_like(text, names)]))
    return list(dict.fromkeys(id for name in found for id in bearers[name]))[:limit]


def display_names(snapshots: Snapshots, players: Iterable[str]) -> dict[str, str]:
    """The display names of those of these players who have one, by id."""
    with snapshots.take() as snapshot:
        return names_in(snapshot).display_names_by_id(set(players))


def _holding(text: str, names: list[str]) -> list[str]:
    wanted = folded(text)
    places = {name: plain.index(wanted) for name in names if wanted in (plain := folded(name))}
    return sorted(places, key=lambda name: (name != text, places[name], len(folded(name)), name))


def _spelt_like(text: str, names: list[str]) -> list[str]:
    """By the whole name or by one of its words, so that "Capablanka" finds "Capablanca, José"."""
    owners: dict[str, list[str]] = {}
    for name in sorted(names):
        for spelling in {name, *name.replace(",", " ").split()}:
            owners.setdefault(folded(spelling), []).append(name)
    found: list[str] = []
    for spelling in get_close_matches(folded(text), owners, n=_MOST_NEAR, cutoff=_NEAR):
        found += owners[spelling]
    return found[:_MOST_NEAR]
