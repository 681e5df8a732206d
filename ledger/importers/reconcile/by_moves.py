"""PGN games with no URL. Their id is a hash of time, players, tags and moves, so an edit makes one look new."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from datetime import tzinfo
from itertools import chain, islice

import polars as pl

from ledger.importers.files.games import SEPARATOR
from ledger.importers.reconcile.ids import content_hashes
from ledger.importers.reconcile.lineage import Pairs, pair
from ledger.importers.reconcile.plan import Edit, FindPlayers, Plan, rows_of, with_current_names
from ledger.importers.reconcile.recorded import FileGame, GameFacts, Recorded

HASHED_ID = re.compile(r"(?:\d{4}-\d\d-\d\d|undated)-([0-9a-f]{16})(?:\.\d+)?")
MOST_GUESSES = 1_000_000  # in one import


def match_by_moves(
    games: pl.DataFrame, recorded: Mapping[str, Recorded], find_players: FindPlayers, zone: tzinfo, plan: Plan
) -> None:
    """Adds to the plan those games with new ids that are edits of recorded games which the files lack."""
    games = games.filter(pl.col("tags_and_moves").is_not_null())
    known = games["id"].is_in(pl.Series(list(recorded), dtype=pl.String).implode())
    held, new = {recorded[id].latest() for id in games["id"].filter(known)}, games.filter(~known)
    hashed = [game for game in recorded.values() if HASHED_ID.fullmatch(game.id)] if new.height else []
    missing = [game for game in hashed if len(game.players) == 2 and game.latest().stands and game.latest() not in held]
    if not missing:
        return
    written = list(rows_of(new))
    rows = with_current_names(written, find_players)
    versions, most = Versions(missing, zone), max(4, MOST_GUESSES // len(rows))
    pairs: Pairs = {}
    for row, as_written, rest in zip(rows, written, new["tags_and_moves"], strict=True):
        if held or not rest.endswith(SEPARATOR):  # tags with no moves prove little on their own
            found = (game.latest() for game in versions.of(row, as_written.players, rest, most))
            if game := next((game for game in found if game not in pairs), None):
                pairs[game] = row
    dated = [row for row, partial in zip(rows, new["partial"], strict=True) if not partial]
    pairs |= retagged(list(dict.fromkeys(game.latest() for game in missing)), dated, pairs, bool(held))
    plan.edits += [Edit(row, game) for game, row in pairs.items()]


class Versions:
    """Finds a game whose id shows that it has a row's tags and moves, under another date or other names."""

    def __init__(self, games: Sequence[Recorded], zone: tzinfo) -> None:
        self.zone = zone
        self.by_hash: dict[str, list[Recorded]] = defaultdict(list)
        self.alike: dict[Hashable, dict[Hashable, Recorded]] = defaultdict(dict)
        for game in games:
            self.by_hash[game.id.partition(".")[0][-16:]].append(game)
            self.alike[game.at][game.players] = game
            self.alike[game.named_players()][game.at] = game

    def of(self, row: FileGame, written: tuple[str, ...], tags_and_moves: str, most: int) -> Iterator[Recorded]:
        white, black = row.players
        marks = (row.at, row.players, (white, None), (None, black))
        for game in chain.from_iterable(islice(self.alike.get(mark, {}).values(), most) for mark in marks):
            seats = zip(game.named_players(), row.players, written, strict=True)
            players = [name if old in (None, now) else old for old, now, name in seats]
            at = None if game.id.startswith("undated") else game.at
            for digest in content_hashes(at, self.zone, *players, tags_and_moves):
                yield from self.by_hash.get(digest, ())


def retagged(missing: Sequence[Recorded], rows: Sequence[FileGame], taken: Pairs, overlaps: bool) -> Pairs:
    """Equal results with other tags or moves. They are rematches, unless the rest of the file shows otherwise."""

    def result(game: GameFacts) -> list[Hashable]:
        return [(game.at, game.players, game.scores)]

    pairs = pair(missing, rows, result, taken)
    if overlaps:
        return pairs
    meetings = Counter((row.at, row.players) for row in rows)  # in a match, equal results are no sign
    single = sum(meetings[row.at, row.players] == 1 for row in pairs.values())
    return pairs if single > 2 and 4 * single > 3 * min(len(rows), len(missing)) else {}
