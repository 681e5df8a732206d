"""What an import reads from a ledger."""

from collections.abc import Collection
from functools import cached_property

import polars as pl

from ledger.importers.reconcile.recorded import RecordedGames, could_be_among, games_from
from ledger.snapshots import Snapshots, names_in
from ledger.store.names import Names, placeholder
from projections import events
from projections.events.columns import code_of
from projections.state.timeline import OPENING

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
    def names(self) -> dict[int, str]:
        """Every player's present name or placeholder."""
        present = self._names.current_names() if self._names else {}
        return {player: present.get(player) or placeholder(player) for player in range(1, len(self.state.players) + 1)}

    def numbers(self, names: Collection[str]) -> dict[str, int]:
        """Of those that are known, as names or aliases."""
        found = self._names.find(names) if self._names else {}
        return {name: known.player for name, known in found.items() if known.player <= len(self.state.players)}

    def people(self, names: Collection[str]) -> dict[str, str]:
        """For each known name, the present name of the account that is rated for it."""
        return {name: self._person(player) for name, player in self.numbers(names).items()}

    def _person(self, player: int) -> str:
        return self.names[self.state.verdicts.person_of(player)]

    @cached_property
    def _persons(self) -> dict[int, str]:
        return {player: self._person(player) for player in self.names}

    def games(self, pool: str, ids: pl.Series | None = None) -> RecordedGames | None:
        """With `ids`, only the games that rows with these ids could be, so that a large pool costs no memory."""
        assert self._names
        key, last = self.state.pool(pool).key, self.state.position
        pages, hashes = [], None if ids is None else ids.hash().sort().to_numpy()
        for start in range(0, last, PAGE):
            self.progress("Reading recorded games", start, last)
            columns = ("state", "id", "position", "recorded")
            if lines := self._names.log.lines(columns, start, min(start + PAGE, last), topics=["game"], pool=key):
                columns_read = (pl.Series([text.decode()]).str.split("\n")[0] for text in lines)
                rows = pl.DataFrame(dict(zip(("state", "id", "position", "batch"), columns_read, strict=True)))
                if hashes is not None:
                    rows = could_be_among(rows, hashes)
                if rows.height:
                    pages.append(games_from(rows, self._persons))
        imports = [each for each in self.state.decisions.all if isinstance(each, events.Import) and each.pool == key]
        names = {row.position: row.name for row in self._names.labels_at([each.position for each in imports])}
        return RecordedGames(pages, imports, names, self.state) if pages else None

    def openings(self, pool: str) -> pl.DataFrame:
        """Oldest first, under the players' present names."""
        if not (self._names and (found := self.state.pools.get(pool))):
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
