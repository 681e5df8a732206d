"""Importing files, and what an import needs to know of the ledger."""

from collections.abc import Collection, Sequence
from pathlib import Path

import orjson

from ledger.api.appending import Appending
from ledger.api.ratings import Ratings
from ledger.importers.options import ImportOptions
from ledger.importers.recorded import Recorded, recorded_from
from ledger.importers.summary import ImportSummary
from ledger.store.directory import Directory, placeholder
from projections.timeline import OPENING
from projections.verdicts import VOID

_PAGE = 50_000


class Importing(Ratings, Appending):
    def import_files(self, files: Sequence[str | Path], options: ImportOptions | None = None) -> ImportSummary:
        """Appends all that is new in PGN, NDJSON or table files as one batch, or raises Refused and stores nothing."""
        from ledger.importers.importing import import_files

        return import_files(self, files, options or ImportOptions(), self.progress)

    def pool_systems(self) -> dict[str, str]:
        """Each pool's system. Unlike `pools`, it rates nothing."""
        if not self.exists():
            return {}
        with self.reading() as reading:
            return {name: pool.system.name for name, pool in reading.image.pools.items()}

    def recorded_games(self, pool: str, ids: Collection[str] | None = None) -> dict[str, Recorded]:
        """A pool's games by id, oldest record first, struck ones too, under the players' present names.

        With `ids`, only those games and the ones that replace them.
        """
        sql = "SELECT position, id, state FROM ledger_events WHERE position > ? AND position <= ?"
        sql += " AND topic = 'game' AND pool || '' = ? ORDER BY position"  # the || keeps it off the id index
        games: dict[int, Recorded] = {}
        with self.reading() as reading, self.database.session() as session:
            last, present = reading.image.position, Directory(session).current_names()
            names = [present.get(player) or placeholder(player) for player in range(len(reading.image.players) + 1)]
            void = set((reading.image.verdicts.docket.struck & VOID).nonzero()[0].tolist())
            for start in range(0, last, _PAGE):
                self.progress("Reading recorded games", start, last)
                for position, id, text in session.run(sql, start, min(start + _PAGE, last), pool):
                    state = orjson.loads(text)
                    replaced = games.get(state.get("replaces"))
                    if replaced or ids is None or id in ids:
                        games[position] = recorded_from(id, position, state, names, position in void)
                    if replaced:
                        replaced.successor = games[position]
        return {game.id: game for game in games.values()}

    def opened_at(self, pool: str) -> dict[tuple[str, str | None], int]:
        """The moment of each player's latest opening in each category, void ones aside."""
        with self.reading() as reading:
            found, docket = reading.image.pool(pool), reading.image.verdicts.docket
            results = found.timeline.results.take((found.timeline.results.column("kind") == OPENING).nonzero()[0])
            players = found.timeline.seats.take(results["first"])["player"].tolist()
            names, openings = reading.labels.names(set(players)), results[["position", "category", "at"]].tolist()
            return {
                (names[player], found.system.category_name(category)): at
                for player, (position, category, at) in zip(players, openings, strict=True)
                if not docket.mark_of(position)
            }

    def find_players(self, names: Collection[str]) -> dict[str, str]:
        """The present name for each of these that is a known name or alias."""
        if not self.exists():
            return {}
        with self.database.session() as session:
            known = Directory(session).find(names)
            present = Directory(session).names({each.player for each in known.values()})
            return {name: present[each.player] for name, each in known.items()}
