"""The multiset difference between a file and its source: which rows are new, which changed, and which are gone."""

from dataclasses import dataclass, field

import polars as pl

from ledger.importers.files.fields import SEAT_FIELDS
from ledger.importers.files.rows import ParsedFile
from ledger.importers.reconcile.fingerprints import (
    BY_CONTENT,
    BY_ID,
    CLOCK,
    HAS_CLOCK,
    beside,
    differs,
    names_of,
    pair,
    renamed,
    without,
)
from ledger.importers.reconcile.pairing import Pairing
from ledger.importers.stored import StoredLedger

IS_CHANGED = pl.col("changes") != ""
FILLS_IN = pl.col("fills") != ""


@dataclass
class Difference:
    """What one file would change. The rows that have games are `beside` them."""

    file: ParsedFile
    rows: pl.DataFrame  # all, with placeholders for erased players
    new: pl.DataFrame
    changed: pl.DataFrame = field(default_factory=pl.DataFrame)
    clashes: pl.DataFrame = field(default_factory=pl.DataFrame)  # the id is the same, but hardly the game
    returned: pl.DataFrame = field(default_factory=pl.DataFrame)  # their games were taken back
    gone: pl.DataFrame = field(default_factory=pl.DataFrame)  # games
    restored_ids: list[str] = field(default_factory=list)  # of the games that those rows bring back
    restored_as_they_were: int = 0
    source: int | None = None
    shares: tuple[int, ...] = ()  # as in `events.Import`
    erased_names: set[str] = field(default_factory=set)
    void_duplicates: int = 0
    kept_missing: int = 0
    rematches: int = 0
    unfilled: dict[str, int] = field(default_factory=dict)  # what --amend would fill in, and in how many games


def difference_of(found: Pairing, accounted: pl.Series, stored: StoredLedger) -> Difference:
    versions = found.recorded.versions
    options = found.options
    both = beside(found.rows.join(found.pairs.drop("line"), "index", maintain_order="left"), versions, found.unread)
    stays_void = pl.col("void_was") & (~pl.col("taken_back_was") | options.keep_void)
    # It is a line's latest version that is replaced, and a correction by other means may have made that right.
    differing = both.filter(IS_CHANGED | FILLS_IN, ~stays_void)
    is_untouched = pl.col("position") == pl.col("latest_was")  # what was corrected by hand is not filled in
    differing = differing.filter(IS_CHANGED | is_untouched).select(*found.rows.columns, position="latest_was")
    differing = beside(differing, versions, found.unread)
    changed = differing.filter(IS_CHANGED | (FILLS_IN & options.amend))
    unfilled = without(differing.filter(FILLS_IN), "index", changed["index"])["fills"]
    misplaced = out_of_order(both.filter(~IS_CHANGED), found)
    changed = pl.concat([without(changed, "index", misplaced["index"]), misplaced])
    missing = found.unpaired(
        without(found.missing, "line", accounted).filter(~pl.col("void"), pl.col("kind") == BY_CONTENT)
    )
    returned = both.filter("taken_back_was", ~stays_void)
    withdrawn = lost_results(found, stored)
    gone = [missing.filter(~found.rolled_out() & (not found.keeps_missing()))["latest"]]
    gone += [] if options.keep_missing else [withdrawn]
    source = next((source for source in found.own if source in found.sources.named), min(found.own, default=None))
    return Difference(
        found.file,
        found.rows,
        new=found.left,
        changed=as_replacements(changed, found.unread),
        clashes=clashes_among(both.filter(IS_CHANGED, ~pl.col("taken_back_was")), found),
        returned=returned,
        restored_ids=versions.filter(pl.col("position").is_in(returned["latest_was"].implode()))["id"].to_list(),
        restored_as_they_were=without(returned, "index", changed["index"]).height,
        gone=versions.filter(pl.col("position").is_in(pl.concat(gone).implode())),
        source=source,
        shares=runs_of(gained_by(source, both, found)),
        erased_names=found.erased_names,
        void_duplicates=both.filter(stays_void).height,
        kept_missing=missing.height + len(withdrawn) - sum(map(len, gone)),
        rematches=0 if found.has_ids else pair(found.left, found.others(), "at", "who").height,
        unfilled=dict(unfilled.str.split(" and ").explode().drop_nulls().value_counts().sort("fills").iter_rows()),
    )


def objectionable(found: Difference) -> pl.DataFrame:
    """The rows to which an objection applies: those that are new or changed."""
    changed = [found.changed.filter(IS_CHANGED)] if found.changed.height else []
    return pl.concat(rows.select("line", "objection") for rows in (found.new, *changed))


def as_replacements(changed: pl.DataFrame, unread: list[str]) -> pl.DataFrame:
    """Each row replaces its game, and keeps what its file says nothing about, as far as that still applies."""
    is_same_game = ~(differs("people") | differs("result") | differs("teams_mark"))
    kept = {name: pl.when(HAS_CLOCK).then(name).otherwise(f"{name}_was") for name in CLOCK}
    for name in unread:
        applies = is_same_game if name in (*SEAT_FIELDS, "margin") else pl.lit(True)
        kept[name] = pl.when(applies).then(f"{name}_was").otherwise(name)
    return changed.with_columns(replaces="id_was", **kept)


def clashes_among(changed: pl.DataFrame, found: Pairing) -> pl.DataFrame:
    """Rows that are like no version of the game with their id, as when each month's file numbers its games from 1."""
    rows = changed.filter(pl.col("kind") == BY_ID).select(found.rows.columns)
    both = beside(rows.join(found.recorded.versions.select("key", "position"), "key"), found.recorded.versions)
    in_common = pl.col("people").list.set_intersection("people_was")
    is_another = (in_common.list.len() == 0) | pl.col("changes").str.contains("^date and (players|score|order)")
    # The same bytes hold the same games however they are read, and the first release took 0 and 1 for names.
    is_misread = pl.col("source_was").is_in(list(found.sources.copies)).fill_null(False)
    is_misread |= pl.col("is_old_was") & pl.col("people_was").list.join(" ").is_in(["0 1", "1 0"])
    return both.filter((is_another & ~is_misread).all().over("index")).unique("index", keep="last").sort("index")


def lost_results(found: Pairing, stored: StoredLedger) -> pl.Series:
    """The games whose rows have an id, and no result now. A fixture that only has the same number is not one."""
    versions = found.recorded.versions
    if not found.file.unplayed:
        return versions["position"].clear()
    rows = without(pl.concat(found.file.unplayed), "id", found.rows["key"])
    games = versions.filter(~pl.col("void")).select("latest", "people", id="key", at_was="at")
    both = rows.join(games, "id").filter(pl.col("at").is_null() | ~differs("at"))
    seats = renamed(pl.col("players"), stored.people(names_of(both)))
    return both.filter(seats.list.set_intersection("people").list.len() > 0)["latest"].unique()


def out_of_order(unchanged: pl.DataFrame, found: Pairing) -> pl.DataFrame:
    """The first release knew fewer names of rounds. Each row that it misplaced replaces the game in its right place."""
    old = unchanged.filter("is_old_was", ~pl.col("void_was"), pl.col("position") == pl.col("latest_was"))
    instant = ("at_was", "batch_was")
    as_recorded = old.sort(*instant, "line_was")
    as_played = old.sort(*instant, "round", "line_was").with_columns(right=as_recorded["position"])
    misplaced = as_played.filter(pl.col("right") != pl.col("position")).select(*found.rows.columns, position="right")
    return beside(misplaced, found.recorded.versions, found.unread).with_columns(changes=pl.lit("order of play"))


def gained_by(source: int | None, both: pl.DataFrame, found: Pairing) -> pl.Series:
    members = found.recorded.members.filter(pl.col("source").eq_missing(source))
    typed = found.typed.join(found.recorded.versions, "position")["line"]
    lines = pl.concat([both.filter(pl.col("kind_was") != BY_ID)["line_was"], typed])
    return lines.filter(~lines.is_in(members["line"].implode()))


def runs_of(positions: pl.Series) -> tuple[int, ...]:
    edges = pl.concat([positions.unique(), positions.unique() + 1])
    return tuple(edges.filter(edges.is_unique()).sort())
