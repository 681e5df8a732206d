"""Which names in a table are erased players'. The ledger has forgotten them, but a game's key can confirm one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from itertools import islice

from ledger.importers.files.numbers import spelled
from ledger.importers.reconcile.ids import content_hashes
from ledger.importers.reconcile.recorded import FileGame, Recorded

MOST_GUESSES = 200  # for one game


def placeholders_in(row: FileGame, game: Recorded) -> dict[str, str]:
    """For a row that has the game's key, and so its players in its order."""
    seats = zip(row.players, game.players, game.named_players(), strict=True)
    return {name: placeholder for name, placeholder, named in seats if named is None}


def confirmed_placeholders(
    missing: Iterable[Recorded], written: Sequence[FileGame], current: Sequence[FileGame], zone: tzinfo
) -> dict[str, str]:
    """From rows whose score or date was edited: with the recorded ones put back, they give the game's key."""
    missing = [game for game in missing if game.has_erased]
    met: dict[str, dict[tuple[str, ...], FileGame]] = defaultdict(dict)
    for row, now in zip(written, current, strict=True) if missing else ():
        for name in now.players:
            met[name][row.players] = row
    found: dict[str, str] = {}
    for game in missing:
        opponent = next(filter(None, game.named_players()), "")
        for row in islice(met[opponent].values(), MOST_GUESSES):
            if any(each in game.id for each in content_hashes(game.at, zone, *row.players, spelled(game.scores))):
                found |= placeholders_in(row, game)
    return found
