"""What an import reads from a ledger."""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain

import numpy as np
import polars as pl

from ledger.importers.files.rows import EarlierImport
from ledger.importers.reconcile.by_hand import TYPED_ID
from ledger.importers.reconcile.recorded import RecordedGames, games_from
from ledger.snapshots import Snapshots, names_in
from ledger.store.names import Names, placeholder
from ledger.store.pages import lines_as_frame
from projections import events
from projections.days import DAY
from projections.events.columns import code_of
from projections.events.generated_ids import GENERATED_ID
from projections.recorded.decisions import Replacement
from projections.recorded.timeline import OPENING
from projections.records import Array, find, union
from projections.state.pool import Pool

PAGE = 50_000
OPENINGS = {"id": pl.String, "player": pl.String, "category": pl.String, "at": pl.Int64, "void": pl.Boolean}


class Stored:
    """The ledger as it was when an import began to compare. There may be no ledger yet."""

    def __init__(self, snapshots: Snapshots) -> None:
        self.state, self.progress = snapshots.follower.empty, snapshots.progress
        self._names: Names | None = None
        if snapshots.database.exists():
            with snapshots.take() as snapshot:
                self.state, self._names = snapshot.state, names_in(snapshot)

    @cached_property
    def _everyone(self) -> list[tuple[int, str]]:
        return self._names.everyone() if self._names else []

    @cached_property
    def names(self) -> dict[int, str]:
        """Every player's present name or placeholder."""
        present = dict(self._everyone)
        return {player: present.get(player) or placeholder(player) for player in range(1, len(self.state.players) + 1)}

    def numbers(self, names: Collection[str]) -> dict[str, int]:
        """Of those that are known, as names or aliases."""
        players = range(1, len(self.state.players) + 1)
        if len(names) > len(players) // 8:  # reading all is then quicker than looking each up
            found = {name: player for player, name in chain(self._everyone, self.names.items())}
        else:
            found = {name: known.player for name, known in self._names.find(names).items()} if self._names else {}
        return {name: found[name] for name in names if found.get(name, 0) in players}

    def people(self, names: Collection[str]) -> dict[str, str]:
        """For each known name, the present name of the account that is rated for it."""
        return {name: self._person(player) for name, player in self.numbers(names).items()}

    def _person(self, player: int) -> str:
        return self.names[self.state.verdicts.person_of(player)]

    def earlier_imports(self, pool: str) -> list[EarlierImport]:
        if not (self._names and (found := self.state.pools.get(pool))):
            return []
        decisions = self.state.decisions.standing
        imports = [each for each in decisions if isinstance(each, events.Import) and each.pool == found.key]
        names = {row.position: row.name for row in self._names.labels_at([each.position for each in imports])}
        return [
            EarlierImport(each.position, names.get(each.position, ""), each.digest, each.reading) for each in imports
        ]

    def games(self, pool: str, rows: pl.DataFrame | None = None) -> RecordedGames | None:
        """With the `id` and `at` of some rows, only the games that those could be."""
        assert self._names
        key = self.state.pool(pool).key
        positions = None if rows is None else self._bearing_on(rows, self.state.pool(pool))
        pages = [games_from(page, self._person) for page in self._pages(key, ("state", "id", "recorded"), positions)]
        imports = [each for each in self.state.decisions.all if isinstance(each, events.Import) and each.pool == key]
        names = {row.position: row.name for row in self._names.labels_at([each.position for each in imports])}
        return RecordedGames(pages, imports, names, self.state) if pages else None

    def _bearing_on(self, rows: pl.DataFrame, pool: Pool) -> Array | None:
        """The positions of the games with these ids, and of replacements. None if any game may matter."""
        assert self._names
        found = [each.position for each in self.state.decisions.all if isinstance(each, Replacement)]
        known = [np.array(found, int)]
        for page in rows.iter_slices(PAGE):
            known.append(np.array(self._names.log.positions_of(pool.key, page["id"].to_list()), int))
        positions = union(*known)
        # A game that came with no id may be one of the rows, if it has the same time. Then all of its file is needed.
        moments = union(rows["at"].drop_nulls().to_numpy())
        doubtful = union(pool.timeline.positions_at(moments), positions)
        typed = []
        for page in self._pages(pool.key, ("id",), union(doubtful, self._positions_near(moments, pool))):
            if find(page.filter(pl.col("id").str.contains(GENERATED_ID))["position"].to_numpy(), doubtful)[0].any():
                return None
            typed.append(page.filter(pl.col("id").str.contains(TYPED_ID))["position"].to_numpy())
        return union(positions, *typed)

    @staticmethod
    def _positions_near(moments: Array, pool: Pool) -> Array:
        """Of the results that may be on the same days as these moments, which are in order."""
        results, days = pool.timeline.results, union(moments // DAY)
        days = union(days - 1, days, days + 1)
        span = (results.count_up_to("at", at) for at in (moments[0] - DAY, moments[-1] + DAY)) if len(days) else (0, 0)
        found = (part["position"][find(part["at"] // DAY, days)[0]] for part in results.parts(*span))
        return np.concatenate([np.zeros(0, int), *found])

    def _pages(self, key: str, columns: tuple[str, ...], positions: Array | None) -> Iterator[pl.DataFrame]:
        """The log's rows of a pool's games: those at some positions, or all."""
        assert self._names
        last = self.state.position
        for page in range(0, last, PAGE) if positions is None else (union((positions - 1) // PAGE) * PAGE).tolist():
            self.progress("Reading recorded games", page, last)
            lines = self._names.log.lines(columns, page, min(page + PAGE, last), topics=["game"], pool=key)
            if lines is None:
                continue
            rows = lines_as_frame(lines)
            rows = rows if positions is None else rows.filter(find(rows["position"].to_numpy(), positions)[0])
            if rows.height:
                yield rows

    def openings(self, pool: str) -> pl.DataFrame:
        """Oldest first, under the players' present names."""
        if not (self._names and (found := self.state.pools.get(pool)) and len(found.inputs.openings)):
            return pl.DataFrame(schema=OPENINGS)
        results = found.timeline.results.take((found.timeline.results.column("kind") == OPENING).nonzero()[0])
        positions = results["position"].tolist()
        stamps, categories = self._names.stamps(positions), {code_of(name): name for name in found.system.categories}
        columns = {
            "id": [stamps[position].id for position in positions],
            "player": [self.names[player] for player in found.timeline.seats.take(results["first"])["player"].tolist()],
            "category": [categories.get(code) for code in results["category"].tolist()],
            "at": results["at"].tolist(),
            "void": self.state.verdicts.are_struck(results["position"]).tolist(),
        }
        return pl.DataFrame(columns, OPENINGS)
