"""A pool's recorded games in the form of a file's rows, each with the source that it came from.

A game and those that replaced it are the versions of one `line`.
"""

from collections.abc import Callable, Mapping, Sequence

import polars as pl

from ledger.importers.files.fields import FIELDS
from ledger.importers.reconcile.fingerprints import BY_CONTENT, BY_ID, BY_MOVES, with_marks, without
from projections import events
from projections.events.generated_ids import MOVES_ID, ROW_ID
from projections.recorded.timeline import GAMES
from projections.state.ledger_state import LedgerState

GONE_NOTE = "no longer in the table that it was imported from"
STATE = GAMES.json_schema()


def games_from(rows: pl.DataFrame, persons_of: Callable[[list[int]], dict[int, str]]) -> pl.DataFrame:
    """`rows` has the log's `position`, `state`, `id` and `recorded`."""
    state = pl.col("state").str.json_decode(pl.Struct(STATE))
    states = rows.select("id", "position", state, batch=pl.col("recorded").cast(pl.Int64))
    states = states.unnest("state")
    id = pl.col("id")
    people = persons_of(states["players"].explode().unique().to_list())
    kind = pl.when(id.str.contains(ROW_ID)).then(BY_CONTENT).when(id.str.contains(MOVES_ID)).then(BY_MOVES)
    correction = pl.when(pl.col("replaces").is_not_null()).then(id.str.replace(r"~\d+$", "")).otherwise(id)
    fields = {
        name: pl.col(field.stored_as) if states[field.stored_as].count() else pl.lit(None, STATE[field.stored_as])
        for name, field in FIELDS.items()
        if name not in ("players", "replaces")
    }
    games = states.select(
        *("position", "batch", "id", "at"),
        line=pl.coalesce("place", "replaces", "position"),
        kind=kind.otherwise(BY_ID),
        key=pl.when(kind == BY_CONTENT).then(id.str.replace(r"(\.\d+)?-[0-9a-f]+$", "")).otherwise(correction),
        people=pl.col("players").list.eval(pl.element().replace_strict(people, return_dtype=pl.String)),
        **fields,
    )
    return with_marks(games).sort("position")


class RecordedGames:
    def __init__(
        self, pages: list[pl.DataFrame], imports: Sequence[events.Import], names: Mapping[int, str], state: LedgerState
    ) -> None:
        self.imports, self.names = imports, names
        self.standing_imports = [each for each in imports if each.position not in state.decisions.taken_back]
        games = pl.concat(pages)
        self.keys, self._ids = games["key"], games["id"]  # of every id that is taken
        # A replacement that was taken back is as if it had never come.
        games = without(games, "position", pl.Series(list(state.decisions.taken_back), dtype=pl.Int64))
        self.versions = with_fate(with_sources(games, imports, state), state)
        # Each game as a file last had it. A later correction by hand is left out, since the file cannot contain it.
        self.lines = self.versions
        if self.lines.select((pl.col("void") | (pl.col("line") != pl.col("position"))).any()).item():
            from_files_last = self.lines.sort(pl.col("source").is_not_null(), maintain_order=True)
            self.lines = from_files_last.filter(pl.col("line").is_last_distinct()).sort("void", "line")
        self.members = self._members()

    def taken(self, wanted: pl.Series) -> pl.Series:
        """The `keys`, and those of the stored ids that are wanted as keys, as they are by a results sheet."""
        return pl.concat([self.keys, self._ids.filter(self._ids.is_in(wanted.implode()) & (self._ids != self.keys))])

    def _members(self) -> pl.DataFrame:
        """The lines of each source, and the position `since` which it has had each."""
        parts = [self.versions.select("source", "line", "since").drop_nulls()]
        for each in self.standing_imports:
            if each.shares:
                runs = pl.DataFrame({"first": each.shares[::2], "end": each.shares[1::2]})
                lines = runs.select(line=pl.int_ranges("first", "end").explode())
                parts.append(lines.select(source=source_of(each), line="line", since=each.position))
        return pl.concat(part.cast(pl.Int64) for part in parts).group_by("source", "line").min()


def source_of(event: events.Import) -> int:
    return event.source or event.position


def with_sources(games: pl.DataFrame, imports: Sequence[events.Import], state: LedgerState) -> pl.DataFrame:
    """A game is of the import that precedes it in its batch. For the first release's, the id tells, or the batch."""
    schema = {"since": pl.Int64, "its_batch": pl.Int64, "source": pl.Int64}
    starts = pl.DataFrame([(each.position, each.recorded, source_of(each)) for each in imports], schema, orient="row")
    is_imported = pl.col("batch") == pl.col("its_batch")
    games = games.join_asof(starts, left_on="position", right_on="since").with_columns(
        source=pl.when(is_imported).then("source"), since=pl.when(is_imported).then("since").otherwise("position")
    )
    settings = [each for each in state.decisions.all if isinstance(each, events.Settings)]
    upgrade = next((each.position for each in settings if each.format > 1), state.position + 1)
    games = games.drop("its_batch").with_columns(is_old=pl.col("position") < upgrade)
    if games["is_old"].any():
        table = pl.when(pl.col("kind") == BY_CONTENT).then(pl.col("id").str.slice(-12, 8))
        first = pl.col("position").min().over(pl.coalesce(table, pl.col("batch").cast(pl.String)))
        games = games.with_columns(source=pl.when("is_old", pl.col("kind") != BY_ID).then(first).otherwise("source"))
    return games


def with_fate(games: pl.DataFrame, state: LedgerState) -> pl.DataFrame:
    """The `latest` version of each game's line, whether that is `void`, and if so, whether it was `taken_back` with
    its batch or for leaving its table. A verdict on the game itself is no import's to overrule."""
    voids = [each for each in state.decisions.standing if isinstance(each, events.Void)]
    singled_out = [void.first for void in voids if void.pool and void.note != GONE_NOTE]
    latest = games.select(pl.col("position").max().over("line")).to_series()
    void = pl.Series(state.verdicts.void.has_each(latest.to_numpy()))
    return games.with_columns(latest=latest, void=void, taken_back=void & ~latest.is_in(singled_out))
