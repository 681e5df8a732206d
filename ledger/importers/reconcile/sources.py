"""Which earlier imports a file continues."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import polars as pl
from xxhash import xxh3_64_hexdigest

from ledger.admission.text import id_for
from ledger.importers.files.names import CONTROL
from ledger.importers.files.rows import ParsedFile
from ledger.importers.options import ImportOptions
from ledger.importers.reconcile.by_hand import IS_FROM_NO_FILE
from ledger.importers.reconcile.fingerprints import BY_CONTENT, BY_ID, BY_MOVES
from ledger.importers.reconcile.recorded import RecordedGames, source_of
from ledger.store.recorder import END
from projections.errors import Problem, Refused
from projections.events.fields import MAX_ID_LENGTH

KEY_LENGTH = len("1974-02-17-") + 16


def position_in(source: str | None) -> int | None:
    """`--source @12` names a source by an import's position."""
    return int(source[1:]) if source and re.fullmatch(r"@[0-9]{1,18}", source) else None


def source_name(file: ParsedFile, given: str | None) -> str:
    name = given if given and position_in(given) is None else PurePath(file.name).name
    return id_for("--source", CONTROL.sub(" ", name).strip()[:MAX_ID_LENGTH] or "-")


def as_equal(rows: pl.DataFrame) -> list[str]:
    """The columns in which two rows agree if they are equal."""
    return ["at", "result"] if rows["any_order"].any() else ["at", "result", "people"]


class Sources:
    """A pool's sources as one file sees them. Each is known by its first position."""

    def __init__(self, recorded: RecordedGames, file: ParsedFile, options: ImportOptions) -> None:
        self.recorded = recorded
        self.given = options.source
        self.has_dates = "date" in file.understood or not options.date
        # Another prefix makes another table.
        is_in_view = (pl.col("kind") != BY_CONTENT) | (pl.col("key").str.head(-KEY_LENGTH) == options.id_prefix)
        self.lines = recorded.lines.filter(is_in_view)
        members = recorded.members.rename({"source": "of"})
        games = self.lines.drop("since").join(members, "line", maintain_order="left")
        self.games = games.filter(~IS_FROM_NO_FILE)
        self.typed_games = games.filter(IS_FROM_NO_FILE)  # recorded by hand, and known to be rows of a source
        self.copies = {source_of(each) for each in recorded.imports if each.digest == file.digest and not self.given}
        self.named = self._named(file)
        self.namesakes: list[int] = []  # `find` lists those that have, or may have had, the file's name

    def _named(self, file: ParsedFile) -> dict[int, int]:
        """The sources that have had the file's name or its bytes, each with the last position at which they had."""
        recorded = self.recorded
        name = source_name(file, self.given)
        if (position := position_in(self.given)) is not None:
            known = {each.position: source_of(each) for each in recorded.imports}
            if position not in known and position not in recorded.members["source"]:
                raise Refused(Problem(f"the pool has no import at position {position}", "--source"))
            return {known.get(position, position): END}
        mark = xxh3_64_hexdigest((self.given or PurePath(file.name).name).encode())[:4]
        old = recorded.versions.filter("is_old", pl.col("kind") == BY_CONTENT, pl.col("id").str.ends_with(mark))
        named = dict(old.group_by("source").agg(pl.col("since").max()).iter_rows())
        for each in recorded.imports:
            if recorded.names.get(each.position) == name or (each.digest == file.digest and not self.given):
                named[source_of(each)] = each.position
        return dict.fromkeys(named, END) if self.given else named

    def find(self, rows: pl.DataFrame) -> tuple[dict[int, int], list[int]]:
        """The file's own sources, each with the position up to which it must have their rows, and those like it."""
        own = {}
        resembled = []
        for tally in self._tallies(rows).iter_rows(named=True):
            source, size = tally["of"], tally["size"]
            if tally["has_ids"]:  # its games with other ids were not read
                imports = (each for each in self.recorded.standing_imports if source_of(each) == source)
                size = max(size, sum(each.added + each.restored - each.voided for each in imports))
            has_name = source in self.named or (tally["is_nameless"] and not self.given)
            self.namesakes += [source] if has_name else []
            has_its_times = has_name and size in (tally["times"], 0 if self.has_dates else tally["results"])
            shares_a_game = tally["held"] or (tally["pairings"] and not tally["has_ids"])
            is_misread = has_its_times and tally["is_old"] and not tally["has_ids"]  # and it has no digest to tell by
            if source in self.copies or (has_name and shares_a_game) or is_misread:
                own[source] = self.named.get(source, END)
            elif tally["held"] == size and not self.given:
                own[source] = END
            elif tally["may_be_edited"] and (tally["pairings"] == size or has_its_times):
                resembled.append(source)
        if self.given and self.named and not own:
            return {max(self.named): END}, []
        return own, [] if own else resembled

    def _tallies(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For each source, how many of its games the file has: whole, or by pairing, time or result alone."""
        games = self.games.filter(~pl.col("void") | pl.col("void").all().over("of"))
        has_ids = (pl.col("kind") != BY_CONTENT).all() & (rows["kind"] != BY_CONTENT).any()
        tallies = games.group_by("of").agg(
            size=pl.len(),
            has_ids=has_ids,
            is_old=pl.col("is_old").all(),
            is_nameless=(pl.col("is_old") & (pl.col("kind") == BY_MOVES)).any(),
            may_be_edited=~has_ids | ((pl.col("kind") != BY_ID).any() & (rows["kind"] != BY_ID).any()),
        )
        ways = {
            "keys": ["key"],
            "keyed_results": ["key", "result"],
            "equal": as_equal(rows),
            "pairings": ["at", "who"],
            "times": ["at"],
        }
        for name, on in (ways | {"results": ["result"]}).items():
            tallies = tallies.join(counted_in(rows, games, on, name), "of", "left")
        held = pl.when("has_ids").then("keys").otherwise(pl.max_horizontal("keyed_results", "equal"))
        return tallies.fill_null(0).with_columns(held=held).sort("of")

    def option_for(self, source: int) -> str:
        """What `--source` takes for it: its name if no other has that, and otherwise its position."""
        names = [(source_of(each), self.recorded.names.get(each.position)) for each in self.recorded.imports]
        name = dict(names).get(source)
        return name if name and {of for of, other in names if other == name} == {source} else f"@{source}"


def redated(games: pl.DataFrame, rows: pl.DataFrame) -> list[int]:
    """The sources whose games these rows could be, with other dates: they have the same players and results.

    Either they have all of a source's results and not many more, or most of them in the same order.
    """
    nth = pl.int_range(pl.len())
    in_order = games.select("of", "result", nth=nth.over("of")).join(rows.select("result", nth=nth), ["nth", "result"])
    tallies = games.group_by("of").len("size").join(counted_in(rows, games, ["result"], "same"), "of")
    tallies = tallies.join(in_order.group_by("of").len("in_order"), "of", "left").fill_null(0)
    has_all = (pl.col("same") == pl.col("size")) & (2 * pl.col("size") >= rows.height)
    has_most = (pl.col("in_order") >= 2) & (3 * pl.col("in_order") >= 2 * pl.col("size"))
    return tallies.filter(has_all | has_most).sort("in_order", "of")["of"].to_list()


def counted_in(rows: pl.DataFrame, games: pl.DataFrame, on: Sequence[str], name: str) -> pl.DataFrame:
    mark = pl.struct(on).hash().alias("mark")
    ours, theirs = rows.select(mark).group_by("mark").len("ours"), games.select("of", mark).group_by("of", "mark").len()
    return theirs.join(ours, "mark").group_by("of").agg(pl.min_horizontal("len", "ours").sum().alias(name))
