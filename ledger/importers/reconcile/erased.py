"""Which names in a file are those of erased players. The ledger has forgotten them, but their games give them away."""

from typing import Any

import polars as pl

from ledger.importers.files.fields import scores_of
from ledger.importers.files.ids import game_keys
from ledger.importers.files.numbers import spelled
from ledger.importers.reconcile.fingerprints import BY_ID, differs, renamed, without
from ledger.importers.reconcile.sources import KEY_LENGTH, Sources
from ledger.store.names import PLACEHOLDER

WAS = ("at", "people", "scores", "places", "key")
IS_ERASED = pl.element().str.contains(PLACEHOLDER.pattern)


def with_placeholders(rows: pl.DataFrame, sources: Sources, known: set[str]) -> tuple[pl.DataFrame, set[str]]:
    """The rows with those names replaced, and the names. One that is a player's again is replaced in old rows only."""
    has_erased = pl.col("people").list.eval(IS_ERASED).list.any()
    if (games := sources.recorded.versions.filter(has_erased)).is_empty():
        return rows, set()
    by_key = rows.join(as_it_was(games.unique("key", keep="first")), left_on="key", right_on="key_was")
    missing = sources.games.filter(has_erased, pl.col("of").is_in(list(sources.named)), pl.col("kind") != BY_ID)
    new_rows = without(rows, "key", sources.recorded.taken(rows["key"]))
    edited = edited_rows(new_rows, without(without(missing, "key", rows["key"]), "id", rows["key"]))
    columns = ("index", "players", "people", "scores", "places", "any_order", "people_was", "scores_was", "places_was")
    masks: dict[str, str] = {}
    masked: dict[int, list[str]] = {}
    for row in pl.concat([by_key.select(columns), edited.select(columns)]).iter_rows(named=True):
        found = placeholders_in(row)
        masked[row["index"]] = [found.get(name, name) for name in row["players"]]
        masks |= found
    players = renamed(pl.col("players"), {name: mask for name, mask in masks.items() if name not in known})
    old_rows = pl.DataFrame(list(masked.items()), {"index": pl.UInt32, "masked": pl.List(pl.String)}, orient="row")
    rows = rows.join(old_rows, "index", "left", maintain_order="left")
    return rows.with_columns(players=pl.coalesce("masked", players)).drop("masked"), set(masks)


def as_it_was(games: pl.DataFrame) -> pl.DataFrame:
    return games.select(pl.col(WAS).name.suffix("_was"))


def edited_rows(rows: pl.DataFrame, games: pl.DataFrame) -> pl.DataFrame:
    """New rows beside missing games, where only the erased players' seats differ. The two have the same time, or else
    the row gives the game's key once the game's time is put back."""
    named = pl.col("people_was").list.filter(~IS_ERASED)
    seats = pl.col("people")
    games = as_it_was(games).with_columns(named=named, opponent=named.list.first())
    both = rows.with_columns(opponent=seats).explode("opponent").join(games, "opponent")
    both = both.filter(
        pl.col("named").list.set_difference(seats).list.len() == 0,
        seats.list.len() == pl.col("people_was").list.len(),
    )
    put_back = both.with_columns(
        written=pl.col("written") - pl.col("at") + pl.col("at_was"),
        own=pl.coalesce("keyed_scores", "tags_and_moves"),
        recorded=pl.Series([scores and spelled(scores) for scores in both["scores_was"].to_list()], dtype=pl.String),
    )
    key = both["key_was"].str.tail(KEY_LENGTH)
    is_sure = (game_keys(put_back, "own") == key) | (game_keys(put_back, "recorded") == key)
    both = both.with_columns(is_sure=is_sure).filter(pl.col("is_sure") | (pl.col("at") == pl.col("at_was")))
    best_first = both.sort(~pl.col("is_sure"), differs("scores") | differs("places"), "index")
    return best_first.unique("key_was", keep="first", maintain_order=True)


def placeholders_in(row: dict[str, Any]) -> dict[str, str]:
    """A row's strangers take the places of its game's erased players: by seat or, if seats have no order, by score."""
    names, people, was = (row[column] for column in ("players", "people", "people_was"))
    strangers = [seat for seat, person in enumerate(people) if person not in was]
    erased = [seat for seat, person in enumerate(was) if PLACEHOLDER.fullmatch(person) and person not in people]
    if len(strangers) > len(erased):
        strangers = [seat for seat in erased if seat in strangers]
    elif row["any_order"]:
        strangers.sort(key=scores_of(row).__getitem__)
        erased.sort(key=scores_of(row, "_was").__getitem__)
    return {names[ours]: was[theirs] for ours, theirs in zip(strangers, erased, strict=False)}
