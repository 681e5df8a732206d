"""What an analysis returns. Importing this imports Polars, so a question makes one with `frames.report`."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

import polars as pl

from projections.views.snapshot import PlayerId
from projections.views.wording import as_of


class Report(pl.DataFrame):
    """A Polars frame. `about` has its `as_of` and `position`, and whatever else is not a row."""

    about: Mapping[str, Any] = MappingProxyType({})
    players: Mapping[str, Mapping[str, PlayerId]] = MappingProxyType({})  # for each column of ids, those in it

    @property
    def heading(self) -> str:
        """Of a report on one pool."""
        return f"{self.about['pool']} ({self.about['system']}) {as_of(self.about['as_of'])}"

    def with_rows(self, rows: pl.DataFrame) -> "Report":
        """Other rows, with the same `about` and players. Polars' own methods would lose those."""
        other = Report(rows)
        other.about = self.about
        other.players = self.players
        return other

    def as_json(self, rows: pl.DataFrame) -> dict[str, Any]:
        """What is `about` it, with these of its rows. Where those have players, `names` has their display names."""
        found = {name: each.to_dicts() if isinstance(each, pl.DataFrame) else each for name, each in self.about.items()}
        if self.players:
            found["names"] = {str(player): player.name for player in self._players_in(rows) if player.name}
        return found | {"rows": rows.to_dicts()}

    def _players_in(self, rows: pl.DataFrame) -> Iterator[PlayerId]:
        yield from (each for each in self.about.values() if isinstance(each, PlayerId))
        for column, players in self.players.items():
            if column in rows:
                ids = rows[column].list.explode() if rows[column].dtype == pl.List else rows[column]
                yield from (players[id] for id in ids.drop_nulls())

    def records(self, rows: pl.DataFrame | None = None) -> list[dict[str, Any]]:
        """Some of its rows, by default all, with each id as a PlayerId. A frame can hold only the ids themselves."""
        records = (self if rows is None else rows).to_dicts()
        for column, players in self.players.items():
            for record in records:
                ids = record[column]
                record[column] = [players[id] for id in ids] if isinstance(ids, list) else players.get(ids)
        return records
