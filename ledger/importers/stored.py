"""What an import reads from a ledger."""

from collections.abc import Collection, Iterable, Iterator, Sequence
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
_INDEXED_FROM_FORMAT = 3
_ALWAYS_LOOKED_UP = 1_000  # names
OPENINGS = {"id": pl.String, "player": pl.String, "category": pl.String, "at": pl.Int64, "void": pl.Boolean}


class StoredLedger:
    """The ledger as it was when an import began to compare. There may be no ledger yet."""

    def __init__(self, snapshots: Snapshots) -> None:
        self.state = snapshots.follower.empty
        self.progress = snapshots.progress
        self._names: Names | None = None
        self._looked_up = 0
        if snapshots.database.exists():
            with snapshots.take() as snapshot:
                self.state = snapshot.state
                self._names = names_in(snapshot)

    @cached_property
    def _everyone(self) -> list[tuple[int, str]]:
        return self._names.everyone() if self._names else []

    @cached_property
    def _all_names(self) -> dict[int, str]:
        present = dict(self._everyone)
        return {player: present.get(player) or placeholder(player) for player in range(1, len(self.state.players) + 1)}

    def _will_look_up(self, wanted: Collection[object]) -> bool:
        """Counts these as looked up, and says if that is still quicker than reading every name once."""
        self._looked_up += len(wanted)
        return self._looked_up <= max(len(self.state.players) // 8, _ALWAYS_LOOKED_UP)

    def names(self, players: Iterable[int]) -> dict[int, str]:
        """Their present names or placeholders."""
        wanted = set(players)
        if self._names and self._will_look_up(wanted):
            return self._names.names(wanted)
        return {player: self._all_names[player] for player in wanted}

    def names_like(self, names: Collection[str]) -> dict[int, str]:
        """The present names that may be other spellings of these, and some that are not; the oldest player's first."""
        if not (self._names and self._will_look_up(names) and self.state.format >= _INDEXED_FROM_FORMAT):
            return self._all_names
        alike = self.names(player for player in self._names.alike(names) if player <= len(self.state.players))
        return dict(sorted(alike.items()))

    def numbers(self, names: Collection[str]) -> dict[str, int]:
        """Of those that are known, as names or aliases."""
        players = range(1, len(self.state.players) + 1)
        if self._names and self._will_look_up(names):
            found = {name: known.player for name, known in self._names.find(names).items()}
        else:
            found = {name: player for player, name in chain(self._everyone, self._all_names.items())}
        return {name: found[name] for name in names if found.get(name, 0) in players} if found else {}

    def shown_as(self, names: Sequence[str]) -> list[tuple[str, str]]:
        """Those among the first of these that are a player's display name, each with that player's id."""
        bearers = self._names.bearers(names[:_ALWAYS_LOOKED_UP]) if self._names else {}
        return [(name, id) for name, own in bearers.items() for id in own.values() if id != name]

    def people(self, names: Collection[str]) -> dict[str, str]:
        """For each known name, the present name of the account that is rated for it."""
        numbers = self.numbers(names)
        persons = self._persons(numbers.values())
        return {name: persons[player] for name, player in numbers.items()}

    def _persons(self, players: Iterable[int]) -> dict[int, str]:
        persons = {player: self.state.verdicts.person_of(player) for player in players}
        names = self.names(persons.values())
        return {player: names[person] for player, person in persons.items()}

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
        pages = [games_from(page, self._persons) for page in self._pages(key, ("state", "id", "recorded"), positions)]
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
        results = pool.timeline.results
        days = union(moments // DAY)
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
        stamps = self._names.stamps(positions)
        categories = {code_of(name): name for name in found.system.categories}
        players = found.timeline.seats.take(results["first"])["player"].tolist()
        names = self.names(players)
        columns = {
            "id": [stamps[position].id for position in positions],
            "player": [names[player] for player in players],
            "category": [categories.get(code) for code in results["category"].tolist()],
            "at": results["at"].tolist(),
            "void": self.state.verdicts.are_struck(results["position"]).tolist(),
        }
        return pl.DataFrame(columns, OPENINGS)
