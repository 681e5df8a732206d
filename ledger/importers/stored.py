"""What an import reads from a ledger, and how it appends to one."""

from collections.abc import Collection, Iterable
from typing import Any

import orjson

from ledger.importers.reconcile.destination import Overtaken
from ledger.importers.reconcile.recorded import GONE_NOTE, Recorded, RecordedOpening, recorded_from
from ledger.snapshots import Snapshots, names_in
from ledger.store.names import Names, placeholder
from ledger.store.recorder import Recorder
from ledger.writer import Batch, Receipt, Writer
from projections.errors import Problem
from projections.events.columns import code_of
from projections.state.timeline import OPENING

_PAGE = 50_000
_GENERATED_IDS = (f"%____-__-__-{'_' * 16}%", "undated-%")  # as patterns for LIKE


def pool_systems(snapshots: Snapshots) -> dict[str, str]:
    """Each pool's system, or none where there is no ledger yet."""
    if not snapshots.database.exists():
        return {}
    with snapshots.take() as snapshot:
        return {name: pool.system.name for name, pool in snapshot.state.pools.items()}


def recorded_games(snapshots: Snapshots, pool: str, ids: Collection[str] | None = None) -> dict[str, Recorded]:
    """A pool's games by id, oldest record first, struck ones too, under the players' present names.

    With `ids`, only those games and the ones that replace them.
    """
    games: dict[int, Recorded] = {}
    with snapshots.take() as snapshot:
        log, last = names_in(snapshot).log, snapshot.state.position
        pool, present = snapshot.state.pool(pool).key, names_in(snapshot).current_names()
        names = [present.get(player) or placeholder(player) for player in range(len(snapshot.state.players) + 1)]
        erased = {player for player in range(1, len(names)) if player not in present}
        for start in range(0, last, _PAGE):
            snapshots.progress("Reading recorded games", start, last)
            for row in log.rows(start, min(start + _PAGE, last), topics=["game"], pool=pool):
                position, id, state = row.position, str(row.id), orjson.loads(row.state)
                replaced = games.get(state.get("replaces"))
                if replaced or ids is None or id in ids:
                    games[position] = recorded_from(id, position, state, names)
                    games[position].has_erased = not erased.isdisjoint(state["players"])
                if replaced:
                    replaced.successor = games[position]
        void = [position for position in games if position in snapshot.state.verdicts.void]
        singled_out = _voided_singly(log, pool) if void else set()
        for position in void:
            games[position].void, games[position].taken_back = True, position not in singled_out
    return {game.id: game for game in games.values()}


def recorded_openings(snapshots: Snapshots, pool: str) -> list[RecordedOpening]:
    """Oldest first, under the players' present names."""
    with snapshots.take() as snapshot:
        found, verdicts = snapshot.state.pool(pool), snapshot.state.verdicts
        results = found.timeline.results.take((found.timeline.results.column("kind") == OPENING).nonzero()[0])
        players = found.timeline.seats.take(results["first"])["player"].tolist()
        names, stamps = snapshot.labels.names(set(players)), snapshot.labels.stamps(results["position"].tolist())
        categories = {code_of(name): name for name in found.system.categories}
        return [
            RecordedOpening(
                str(stamps[position].id), names[player], categories.get(category), at, verdicts.is_struck(position)
            )
            for player, (position, category, at) in zip(
                players, results[["position", "category", "at"]].tolist(), strict=True
            )
        ]


def append_import(writer: Writer, events: Iterable[Any], pool: str, seen: int, *, dry_run: bool, total: int) -> Receipt:
    """Appends, unless the pool has got games with generated ids since position `seen`: no id would catch those."""

    def check(log: Recorder) -> None:
        if any(log.rows(seen, topics=["game"], pool=pool, id_like=pattern, limit=1) for pattern in _GENERATED_IDS):
            raise Overtaken(Problem("other imports keep changing this pool; try again when they have ended"))

    return writer.append_batch(Batch(events, total=total, check=check, is_import=True), dry_run)


def find_players(snapshots: Snapshots, names: Collection[str]) -> dict[str, str]:
    """The present name for each of these that is a known name or alias."""
    if not snapshots.database.exists():
        return {}
    names_table = Names(snapshots.database.session())
    known = names_table.find(names)
    present = names_table.names({each.player for each in known.values()})
    return {name: present[each.player] for name, each in known.items()}


def _voided_singly(log: Recorder, pool: str) -> set[int]:
    """The positions on which there is a verdict of their own, which no import overrules. A batch's void has no pool."""
    voids = (orjson.loads(row.state) for row in log.rows(topics=["void"], pool=pool))
    return {void["first"] for void in voids if void.get("note") != GONE_NOTE}
