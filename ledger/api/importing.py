"""Importing files, and what an import needs to know of the ledger."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import orjson

from ledger.api.appending import Appending, Batch, Receipt
from ledger.api.ratings import Ratings
from ledger.importers.options import ImportOptions
from ledger.importers.reconcile.destination import Overtaken
from ledger.importers.reconcile.recorded import GONE_NOTE, Recorded, RecordedOpening, recorded_from
from ledger.importers.summary import ImportSummary
from ledger.store.directory import Directory, placeholder
from ledger.store.sessions import Session
from projections.errors import Problem
from projections.state.timeline import OPENING
from projections.state.verdicts import VOID

_PAGE = 50_000


class Importing(Ratings, Appending):
    def import_files(self, files: Sequence[str | Path], options: ImportOptions | None = None) -> ImportSummary:
        """Appends all that is new in PGN, NDJSON or table files as one batch, or raises Refused and stores nothing."""
        from ledger.importers.importing import import_files

        return import_files(self, files, options or ImportOptions(), self.progress)

    def pool_systems(self) -> dict[str, str]:
        """Each pool's system, or none where there is no ledger yet."""
        if not self.exists():
            return {}
        with self.snapshot() as snapshot:
            return {name: pool.system.name for name, pool in snapshot.state.pools.items()}

    def recorded_games(self, pool: str, ids: Collection[str] | None = None) -> dict[str, Recorded]:
        """A pool's games by id, oldest record first, struck ones too, under the players' present names.

        With `ids`, only those games and the ones that replace them.
        """
        sql = "SELECT position, id, state FROM ledger_events WHERE position > ? AND position <= ?"
        sql += " AND topic = 'game' AND pool || '' = ? ORDER BY position"  # the || keeps it off the id index
        games: dict[int, Recorded] = {}
        with self.snapshot() as snapshot, self.database.session() as session:
            last, present = snapshot.state.position, Directory(session).current_names()
            names = [present.get(player) or placeholder(player) for player in range(len(snapshot.state.players) + 1)]
            erased = {player for player in range(1, len(names)) if player not in present}
            for start in range(0, last, _PAGE):
                self.progress("Reading recorded games", start, last)
                for position, id, text in session.run(sql, start, min(start + _PAGE, last), pool):
                    state = orjson.loads(text)
                    replaced = games.get(state.get("replaces"))
                    if replaced or ids is None or id in ids:
                        games[position] = recorded_from(id, position, state, names)
                        games[position].has_erased = not erased.isdisjoint(state["players"])
                    if replaced:
                        replaced.successor = games[position]
            void = games.keys() & (snapshot.state.verdicts.docket.struck & VOID).nonzero()[0].tolist()
            singled_out = _voided_singly(session, pool) if void else set()
            for position in void:
                games[position].void, games[position].taken_back = True, position not in singled_out
        return {game.id: game for game in games.values()}

    def recorded_openings(self, pool: str) -> list[RecordedOpening]:
        """Oldest first, under the players' present names."""
        with self.snapshot() as snapshot:
            found, docket = snapshot.state.pool(pool), snapshot.state.verdicts.docket
            results = found.timeline.results.take((found.timeline.results.column("kind") == OPENING).nonzero()[0])
            players = found.timeline.seats.take(results["first"])["player"].tolist()
            names, stamps = snapshot.labels.names(set(players)), snapshot.labels.stamps(results["position"].tolist())
            category_name = found.system.category_name
            return [
                RecordedOpening(
                    str(stamps[position].id), names[player], category_name(category), at, bool(docket.mark_of(position))
                )
                for player, (position, category, at) in zip(
                    players, results[["position", "category", "at"]].tolist(), strict=True
                )
            ]

    def append_import(self, events: Iterable[Any], pool: str, seen: int, *, dry_run: bool, total: int) -> Receipt:
        """Appends, unless the pool has got games with generated ids since position `seen`: no id would catch those."""

        def check(session: Session) -> None:
            sql = "SELECT 1 FROM ledger_events WHERE position > ? AND topic = 'game' AND pool || '' = ?"
            sql += " AND (id LIKE ? OR id LIKE ?) LIMIT 1"
            if session.run(sql, seen, pool, f"%____-__-__-{'_' * 16}%", "undated-%"):
                raise Overtaken(Problem("other imports keep changing this pool; try again when they have ended"))

        return self._append(Batch(events, total=total, check=check), dry_run)

    def find_players(self, names: Collection[str]) -> dict[str, str]:
        """The present name for each of these that is a known name or alias."""
        if not self.exists():
            return {}
        with self.database.session() as session:
            known = Directory(session).find(names)
            present = Directory(session).names({each.player for each in known.values()})
            return {name: present[each.player] for name, each in known.items()}


def _voided_singly(session: Session, pool: str) -> set[int]:
    """The positions on which there is a verdict of their own, which no import overrules. A batch's void has no pool."""
    rows = session.run("SELECT state FROM ledger_events WHERE topic = 'void' AND pool || '' = ?", pool)
    voids = (orjson.loads(state) for (state,) in rows)
    return {void["first"] for void in voids if void.get("note") != GONE_NOTE}
