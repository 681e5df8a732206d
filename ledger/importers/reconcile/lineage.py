"""Is this file a later state of a table that was imported before, and if so, which of its rows are gone?

Only then may a recorded row be called gone: next month's results and another club's owe the ledger nothing.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from ledger.importers.reconcile.recorded import FileGame, GameFacts, Recorded

Pairs = dict[Recorded, FileGame]


@dataclass(frozen=True, slots=True)
class File:
    first: int
    last: int
    players: set[str]
    found: set[Recorded]  # the recorded games that it holds
    new: Sequence[FileGame]
    has_dates: bool  # of its own, and not from --date


@dataclass(frozen=True, slots=True)
class Changes:
    rescored: Pairs
    corrected: Pairs  # in a name, or in the date
    gone: list[Recorded]
    dropped: int  # rows that the table seems to have let go, rather than taken back


def changes_since(table: Sequence[Recorded], file: File, same_name: bool) -> Changes | None:
    """How `file` differs from the recorded rows of `table`, or None if it is another table."""
    missing = [game for game in table if game not in file.found]
    rescored = pair(missing, file.new, lambda game: [(game.at, frozenset(game.players))])
    renamed = pair(missing, file.new, but_for_one_name, rescored)
    moved = pair(missing, file.new, lambda game: [(game.players, game.scores)], rescored | renamed)

    # A player meets others, and a pair meets again, so such pairs prove little. A changed spelling proves more.
    known = {name for game in table for name in game.players}
    respelled = [game for game, row in renamed.items() if is_respelled(game, row, known, file.players)]
    same = len(table) - len(missing)
    evidence = same + len(rescored) + len(respelled)
    in_range = [game for game in missing if file.first <= game.at <= file.last]
    if same_name:
        all_moved = len(table) == len(moved) > 2 and (len(moved) == len(file.new) or not file.has_dates)
        is_whole = 2 * evidence >= len(table) or all_moved
    else:
        is_whole = same > 0 and 2 * (evidence + bool(moved)) > len(table)
    if is_whole:
        older = [game for game in missing if game.at < file.first]
        rolled_on = len({game.at for game in older}) > 1 and not all(game in moved for game in older)
        lacking = [game for game in missing if not (rolled_on and game.at < file.first)]
    elif same_name and evidence and 2 * evidence >= same + len(in_range):
        lacking = in_range
    else:
        return None
    paired = renamed | moved
    corrected = {game: paired[game] for game in lacking if game in paired}
    gone = [game for game in lacking if game not in rescored and game not in corrected]
    return Changes(rescored, corrected, gone, len(missing) - len(lacking))


def is_respelled(game: Recorded, row: FileGame, before: set[str], now: set[str]) -> bool:
    """The row's other name is new to the table, and the old one has either left it or is much like it."""
    old, new = next((pair for pair in zip(game.players, row.players, strict=True) if pair[0] != pair[1]), ("", ""))
    return new not in before and (old not in now or bool(get_close_matches(new, [old])))


def but_for_one_name(game: GameFacts) -> list[Hashable]:
    players = game.players
    return [(game.at, game.scores, seat, hash(players[:seat] + players[seat + 1 :])) for seat in range(len(players))]


def pair(
    games: Sequence[Recorded],
    rows: Sequence[FileGame],
    marks: Callable[[GameFacts], Iterable[Hashable]],
    taken: Pairs | None = None,
) -> Pairs:
    """Pairs games with rows that share a mark, each at most once, and none that is taken."""
    taken = taken or {}
    waiting: dict[Hashable, deque[Recorded]] = defaultdict(deque)
    for game in games:
        for mark in marks(game) if game not in taken else ():
            waiting[mark].append(game)
    pairs: Pairs = {}
    used = set(taken.values())
    for row in rows if waiting else ():
        for mark in marks(row):
            queue = waiting.get(mark)
            while queue and row not in used:
                if (game := queue.popleft()) not in pairs:
                    pairs[game] = row
                    used.add(row)
    return pairs
