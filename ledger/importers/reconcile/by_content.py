"""Table rows that have no ids, held against what is recorded.

Such a game's id is `KEY-TABLEFILE`, or `KEY.2-TABLEFILE` for a second equal row. KEY is made from the row's content,
and finds the game again. TABLE is shared by all the rows of one table, as it grows and is renamed. FILE is a hash of
the name that the file had.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import PurePath

import polars as pl
from xxhash import xxh3_64_hexdigest

from ledger.importers.files import ids
from ledger.importers.files.rows import ParsedFile
from ledger.importers.reconcile.erased import confirmed_placeholders, placeholders_in
from ledger.importers.reconcile.ids import fingerprint
from ledger.importers.reconcile.lineage import Changes, File, changes_since, pair
from ledger.importers.reconcile.plan import Edit, FindPlayers, Plan, rows_of, with_current_names
from ledger.importers.reconcile.recorded import FileGame, GameFacts, Recorded, is_erased

TABLE, FILE = slice(-12, -4), slice(-4, None)
MOST_COMPARED = 200


@dataclass(slots=True)
class Match:
    """One file's rows, as far as they have been found among the recorded games."""

    games: pl.DataFrame
    file_mark: str
    has_dates: bool
    found: set[Recorded] = field(default_factory=set)
    new: list[FileGame] = field(default_factory=list)
    restored: list[Edit] = field(default_factory=list)  # rows that an import has corrected since


class TableGames:
    """The recorded games that came from tables with no ids."""

    def __init__(self, recorded: Collection[Recorded], prefix: str, zone: tzinfo) -> None:
        self.recorded, self.zone = recorded, zone
        self.pattern = re.compile(rf"({re.escape(prefix)}\d{{4}}-\d\d-\d\d-[0-9a-f]{{16}})(?:\.\d+)?-[0-9a-f]{{12}}")
        self.by_key: dict[str, list[Recorded]] = defaultdict(list)
        self.by_table: dict[str, list[Recorded]] = defaultdict(list)
        for game in recorded:
            if match := self.pattern.fullmatch(game.id):
                self.by_key[match[1]].append(game)
                self.by_table[game.id[TABLE]].append(game)

    def match(
        self, games: pl.DataFrame, readings: Sequence[ParsedFile], keep_missing: bool, find: FindPlayers, plan: Plan
    ) -> pl.DataFrame:
        """Adds to the plan, and returns the rows that are no duplicates, with ids. `games` has keys for ids."""
        files = [(part, readings[part["file"][0]]) for part in games.partition_by("file")]
        matches = [
            Match(part, xxh3_64_hexdigest(PurePath(file.name).name.encode())[:4], "date" in file.understood)
            for part, file in files
        ]
        for match in matches if self.recorded else ():
            self.find_rows(match, find, plan)
        accounted = {game for match in matches for game in match.found}
        parts = []
        for match, (_, file) in zip(matches, files, strict=True):
            # A row that was left out as invalid is not gone.
            table = self.find_changes(match, accounted, keep_missing or file.invalid > 0, plan)
            parts.append(self.with_ids(match, table, plan))
        new = pl.concat(parts)
        if len(parts) > 1:  # files that overlap
            first = new["id"].str.head(TABLE.start).is_first_distinct()
            plan.duplicates += new["index"].filter(~first).to_list()
            plan.shared += int((~first).sum())
            new = new.filter(first)
        return new

    def find_rows(self, match: Match, find: FindPlayers, plan: Plan) -> None:
        placeholders: dict[str, str] = {}

        def found(row: FileGame, game: Recorded) -> None:
            match.found.add(game)
            if game.has_erased and row.id in game.id:
                placeholders.update(placeholders_in(row, game))
            if game.successor and self.pattern.fullmatch(game.latest().id):
                match.restored.append(Edit(row, game.latest()))
            elif plan.may_replace(game) and row.other_details(game):
                plan.edits.append(Edit(row, game))
            else:
                plan.duplicate(row, game)

        unknown = []
        waiting: dict[str, list[Recorded]] = {}
        for row in rows_of(match.games):
            equals = self.by_key.get(row.id, ())
            if len(equals) > 1 and row.id not in waiting:
                waiting[row.id] = sorted(equals, key=lambda game: (game.stands, not game.successor))
            if len(equals) == 1 and equals[0] not in match.found:
                found(row, equals[0])
            elif left := waiting.get(row.id):
                found(row, left.pop(best_fit(row, left)))
            else:
                unknown.append(row)
        # The key differs, but not the game, once the file has a player's new name, or its times in another zone.
        current = with_current_names(unknown, find)
        others = [game for games in self.by_table.values() for game in games if game not in match.found]
        placeholders |= confirmed_placeholders(others, unknown, current, self.zone)
        unknown = [row.under(placeholders) for row in current] if placeholders else current
        same = pair([game for game in others if not game.successor], unknown, seats_and_time)
        for game, row in same.items():
            found(row, game)
        taken = set(same.values())
        match.new = [row for row in unknown if row not in taken]

    def find_changes(self, match: Match, accounted: set[Recorded], keep: bool, plan: Plan) -> str:
        """Adds the edited and the missing rows to the plan. Returns the mark of the table that this file is."""
        for edit in match.restored:
            if edit.game in match.found:  # the file has the row both as it was and as it became: two games
                match.new.append(edit.row)
            elif not plan.may_replace(edit.game) or edit.game in accounted:
                plan.duplicate(edit.row, edit.game)
            else:
                plan.edits.append(edit)
                match.found.add(edit.game)
                accounted.add(edit.game)
        mark = None
        for table, games in sorted(self.related_tables(match).items(), key=lambda item: -len(item[1])):
            same_name = any(game.id[FILE] == match.file_mark for game in self.by_table[table])
            if changes := changes_since(games, self.outline(match), same_name):
                mark = mark or table
                add_changes(changes, match, accounted, keep, plan)
            elif not same_name and match.new:
                plan.shared += len(match.found.intersection(games))
        strangers = [game for game in self.recorded if game.stands and game not in accounted] if match.new else []
        plan.rematches += len(pair(strangers, match.new, lambda game: [(game.at, frozenset(game.players))]))
        return mark or fingerprint(match.games["id"])

    def related_tables(self, match: Match) -> dict[str, list[Recorded]]:
        """The games that the file should hold, for each table that shares a row or a name with it."""
        related = {}
        for table, games in self.by_table.items():
            # What came later under other names was never in this file, unless the file has some of it.
            until = max((game.position for game in games if game.id[FILE] == match.file_mark), default=0)
            if until and not any(game.position > until and game in match.found for game in games):
                games = [game for game in games if game.position <= until]
            games = [game for game in games if game.stands or game in match.found]
            if games and (until or not match.found.isdisjoint(games)):
                related[table] = games
        return related

    @staticmethod
    def outline(match: Match) -> File:
        first, last = match.games.select(first=pl.min("at"), last=pl.max("at")).row(0)
        players = {name for game in (*match.found, *match.new) for name in game.players}
        return File(first, last, players, match.found, match.new, match.has_dates)

    def with_ids(self, match: Match, table: str, plan: Plan) -> pl.DataFrame:
        new = match.games.filter(~pl.col("index").is_in(plan.duplicates)) if plan.duplicates else match.games
        before = ids.occurrences(new["id"])
        if self.by_key:
            before += pl.Series([len(self.by_key.get(key, ())) for key in new["id"]], dtype=pl.Int64)
        return new.with_columns(id=ids.numbered(new["id"], before) + f"-{table}{match.file_mark}")


def best_fit(row: FileGame, equals: Sequence[Recorded]) -> int:
    """Of equal rows that differ in a detail, such as the clock, each takes its own game. Those that stand are last."""
    places = range(len(equals))[::-1][:MOST_COMPARED]
    return next((place for place in places if equals[place].stands and not row.other_details(equals[place])), -1)


def seats_and_time(game: GameFacts) -> list[Hashable]:
    seats = tuple(zip(game.players, game.scores, strict=True))
    return [(game.at, frozenset(seats) if game.neutral else seats)]


def add_changes(changes: Changes, match: Match, accounted: set[Recorded], keep_missing: bool, plan: Plan) -> None:
    # Only an erased player's name differs: the file has their last one, or has blotted it out.
    same = {game: row for game, row in changes.corrected.items() if not row.differences(game)}
    for game, row in same.items():
        plan.duplicate(row, game)
    accounted.update(same)
    lacking = [game for game in (*changes.corrected, *changes.gone) if game not in accounted]
    pairs = changes.rescored if keep_missing else changes.rescored | changes.corrected
    edits = [Edit(row, game) for game, row in pairs.items() if game not in accounted]
    plan.edits += edits
    plan.kept_missing += changes.dropped + keep_missing * len(lacking)
    if not keep_missing:
        plan.gone += [(match.games["file"][0], game) for game in changes.gone if game not in accounted]
        # A row that was changed past recognition is gone and new, but no reason to bring a name back.
        erased = {name for game in changes.gone if game.has_erased for name in game.players if is_erased(name)}
        plan.unnamed |= {(row.file, row.line): row for row in match.new if not erased.isdisjoint(row.players)}
    accounted.update(lacking, pairs)
    edited = {*(edit.row for edit in edits), *same.values()}
    match.new = [row for row in match.new if row not in edited]
