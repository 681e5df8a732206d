"""Importing files, and what an import needs to know of the ledger."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

import orjson

from ledger.api.appending import Appending
from ledger.api.ratings import Ratings
from ledger.store.directory import Directory, placeholder
from projections.events import CATEGORIES
from projections.timeline import OPENING
from projections.verdicts import REPLACED, VOID

_PAGE = 50_000


class RecordedGame(NamedTuple):
    id: str
    position: int
    at: datetime
    players: list[str]
    scores: list[float]
    replaces: str | None
    void: bool
    replaced: bool
    rated: bool
    neutral: bool
    variant: str | None
    category: str | None
    clock: tuple[float, float] | None


class RecordedOpening(NamedTuple):
    player: str
    category: str | None
    at: datetime


class Importing(Ratings, Appending):
    def recorded_games(self, pool: str) -> Iterator[RecordedGame]:
        """A pool's games in order of position, struck ones too, under the players' present names."""
        sql = "SELECT position, id, state FROM ledger_events WHERE position > ? AND position <= ?"
        sql += " AND topic = 'game' AND pool || '' = ? ORDER BY position"  # the || keeps it off the id index
        with self.reading() as reading, self.database.session() as session:
            names, docket, last = (
                Directory(session).current_names(),
                reading.image.verdicts.docket,
                reading.image.position,
            )
            for start in range(0, last, _PAGE):
                for position, id, state in session.run(sql, start, min(start + _PAGE, last), pool):
                    game, mark = orjson.loads(state), docket.mark_of(position)
                    target = game.get("replaces")
                    yield RecordedGame(
                        id,
                        position,
                        reading.time(game["at"]),
                        [names.get(player) or placeholder(player) for player in game["players"]],
                        game["scores"],
                        reading.labels.stamps([target])[target].id if target else None,
                        bool(mark & VOID),
                        bool(mark & REPLACED),
                        "unrated" not in game,
                        "neutral" in game,
                        game.get("variant"),
                        game.get("category"),
                        (game["base"], game["increment"]) if "base" in game else None,
                    )

    def openings(self, pool: str) -> list[RecordedOpening]:
        """A pool's openings that are not void, oldest first."""
        with self.reading() as reading:
            found, docket = reading.image.pool(pool), reading.image.verdicts.docket
            results = found.timeline.results.take((found.timeline.results.column("kind") == OPENING).nonzero()[0])
            players = found.timeline.seats.take(results["first"])["player"].tolist()
            names = reading.labels.names(set(players))
            return [
                RecordedOpening(
                    names[player], CATEGORIES[category] if found.system.categories else None, reading.time(at)
                )
                for player, (position, category, at) in zip(
                    players, results[["position", "category", "at"]].tolist(), strict=True
                )
                if not docket.mark_of(position)
            ]

    def find_players(self, names: Collection[str]) -> dict[str, str]:
        """The present name for each of these that is a known name or alias."""
        with self.database.session() as session:
            known = Directory(session).find(names)
            present = Directory(session).names({each.player for each in known.values()})
            return {name: present[each.player] for name, each in known.items()}
