"""One file against the recorded games: which row is which game."""

import polars as pl

from ledger.importers.files.rows import ParsedFile
from ledger.importers.options import ImportOptions
from ledger.importers.reconcile.by_hand import IS_FROM_NO_FILE, TYPED_ID, same_day_pairs
from ledger.importers.reconcile.erased import with_placeholders
from ledger.importers.reconcile.fingerprints import (
    BY_CONTENT,
    BY_ID,
    CLOCK,
    DETAILS,
    EXTRAS,
    names_of,
    pair,
    renamed,
    sent_as,
    with_bare_results,
    with_marks,
    without,
)
from ledger.importers.reconcile.recorded import RecordedGames
from ledger.importers.reconcile.sources import Sources, as_equal, redated
from ledger.importers.stored import StoredLedger
from ledger.importers.tables.headers import GAMES

SEATS = pl.col("people")


class Pairing:
    """Each step pairs some of the rows that are `left` with games."""

    def __init__(
        self,
        file: ParsedFile,
        rows: pl.DataFrame,
        recorded: RecordedGames,
        stored: StoredLedger,
        options: ImportOptions,
    ) -> None:
        self.file, self.recorded, self.options = file, recorded, options
        self.sources = Sources(recorded, file, options)
        people = stored.people(names_of(rows))
        rows = rows.with_columns(people=renamed(pl.col("players"), people))
        rows, self.erased_names = with_placeholders(rows, self.sources, set(people))
        rows = with_marks(rows.with_columns(people=renamed(pl.col("players"), people)))
        self.rows = self.left = self._as_first_recorded(with_bare_results(rows))
        self.has_ids = bool((rows["kind"] != BY_CONTENT).any())
        named = GAMES.check(options.columns)
        self.unread = [name for name in EXTRAS if not rows[name].count() and sent_as(name) not in named]
        self.own, self.resembled = self.sources.find(self.rows)
        self.games = self.sources.games.filter(pl.col("of").is_in(list(self.own)))
        self.pairs = pl.DataFrame(schema={"index": pl.UInt32, "position": pl.Int64, "line": pl.Int64})
        self.missing = self.games.clear()
        self.redated: list[int] = []  # the sources whose games the rows that are left may be, on other dates
        self._find_equal_rows()
        self.zone = stored.state.zone
        self.typed = self.pairs.select("index", "position").clear()  # the rows whose games were recorded by hand
        if self.sources.typed_games.height:
            known = self.sources.typed_games.filter(pl.col("of").is_in(list(self.own)))
            self.accept_typed(same_day_pairs(self.left, self.unpaired(known), self.zone))

    def _as_first_recorded(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A row whose game was recorded without its score takes that game's `result`, and so is found again."""
        if not rows["bare_result"].count():
            return rows
        left = rows
        games = self.sources.lines
        bare = []
        namesakes = self.sources.games.filter(pl.col("of").is_in(list(self.sources.named)))["position"]
        for on in (["at", "result"], ["result"]):
            for result in ("result", "bare_result"):
                found = pair(left.with_columns(result=result).drop_nulls("result"), games, *on)
                bare += [found["index"]] if result == "bare_result" else []
                left = without(left, "index", found["index"])
                games = without(games, "position", found["position"])
            games = games.filter(pl.col("position").is_in(namesakes.implode()))  # only their dates may have changed
        is_bare = pl.col("index").is_in(pl.concat(bare).implode())
        return rows.with_columns(result=pl.when(is_bare).then("bare_result").otherwise("result"))

    def accept(self, pairs: pl.DataFrame) -> None:
        pairs = pairs.join(self.recorded.versions.select("position", "line"), "position")
        self.pairs, self.left = pl.concat([self.pairs, pairs]), without(self.left, "index", pairs["index"])

    def accept_typed(self, pairs: pl.DataFrame) -> None:
        """Such games stay as they were recorded, so they are not among the `pairs`, which are compared in detail."""
        self.typed, self.left = pl.concat([self.typed, pairs]), without(self.left, "index", pairs["index"])

    def unpaired(self, games: pl.DataFrame) -> pl.DataFrame:
        return without(games, "line", self.pairs["line"]).filter(pl.col("line").is_first_distinct())

    def _take(self, games: pl.DataFrame, *on: str | pl.Expr) -> None:
        if self.left.height and games.height:
            self.accept(pair(self.left, self.unpaired(games), *on))

    def _comparable(self, games: pl.DataFrame) -> pl.DataFrame:
        """Where a row and a game both have ids, those alone say whether they are the same."""
        return games.filter(pl.col("kind") == BY_CONTENT) if self.has_ids else games

    def _find_equal_rows(self) -> None:
        if self.has_ids:
            newest = self.recorded.versions.select("key", "position").filter(pl.col("key").is_last_distinct())
            self.accept(self.left.select("key", "index").join(newest, "key").drop("key"))
            # A results sheet has the ids as they are stored, also generated ones and those of corrections.
            stored_ids = self.recorded.versions.select("position", key="id")
            with_own_ids = self.left.filter(pl.col("kind") == BY_ID).select("key", "index")
            self.accept(with_own_ids.join(stored_ids, "key").drop("key"))
        # Of equal rows that differ in a detail, each takes its own game. A key is stale once a player is renamed.
        extras = [field for field in EXTRAS if field not in self.unread]
        for details in dict.fromkeys([(*DETAILS, *CLOCK, *extras), (*DETAILS, *CLOCK), DETAILS, ()]):
            self._take(self._comparable(self.games), "key", "result", *details)
            self._take(self._comparable(self.games), *as_equal(self.rows), *details)
        self._take(self._comparable(self.games), "key")

    def find_changed_rows(self, accounted: pl.Series) -> None:
        """Likeness only decides between one replacement, and a void with a new game. Either needs --amend.

        `accounted` has the lines that any file of this import holds.
        """
        until = pl.col("of").replace_strict(self.own, default=0, return_dtype=pl.Int64)
        games = self.games.filter(~pl.col("taken_back"), pl.col("kind") != BY_ID, pl.col("since") <= until)
        self.missing = missing = without(games, "line", accounted)
        if self.left.is_empty() or missing.is_empty() or (self.left["kind"] == BY_ID).all():
            return
        self._take(missing, "at", "who")
        if not self.keeps_missing():
            self._take(missing, "at", "scores", "places", SEATS.list.first())
            self._take(missing, "at", "scores", "places", SEATS.list.last())
            self._take(missing.filter(~self.rolled_out()), "result")
            # An old row that is missing has rolled out of an export, unless it is now among the later ones.
            if self.left.height:
                inserted = self.left.filter(pl.col("at") < self.games["at"].max())
                self.accept(pair(inserted, self.unpaired(missing), "result", "people"))

    def find_redated_rows(self, accounted: pl.Series) -> None:
        """Only `--source` says that such rows are corrections. Without it, `redated` leads to a question."""
        if self.options.overlap == "separate" or self.left.is_empty() or (self.left["kind"] == BY_ID).all():
            return
        namesakes = self.sources.games.filter(pl.col("of").is_in(self.sources.namesakes), pl.col("kind") != BY_ID)
        games = without(self.missing if self.own else namesakes, "line", accounted).filter(~pl.col("void"))
        games = without(games, "line", self.pairs["line"])
        self.redated = redated(games, self.left)
        if self.redated and self.options.source:
            self._take(games, "result")
            self._take(games, "who")

    def keeps_missing(self) -> bool:
        return self.options.keep_missing or self.file.invalid > 0  # a row that was left out as invalid is not gone

    def rolled_out(self) -> pl.Expr:
        if self.rows.is_empty() or self.sources.copies or self.redated or not self.sources.has_dates:
            return pl.lit(self.rows.is_empty())
        return pl.col("at") < self.rows["at"].min()

    def others(self) -> pl.DataFrame:
        """The games that stand, and that are none of this file's."""
        standing = without(self.sources.lines.filter(~pl.col("void")), "position", self.typed["position"])
        return without(self.unpaired(standing), "line", self.games["line"])

    def overlap(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """New rows that equal a game from another file, and those that equal one that was recorded by hand."""
        others = self.others() if self.left.height else self.games.clear()
        of_files = pair(self.left, self._comparable(others.filter(~IS_FROM_NO_FILE)), *as_equal(self.rows))
        typed = others.filter(IS_FROM_NO_FILE, pl.col("key").str.contains(TYPED_ID) | (not self.has_ids))
        return of_files, same_day_pairs(without(self.left, "index", of_files["index"]), typed, self.zone)
