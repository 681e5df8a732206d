"""Teams: partners in columns of their own or joined in one cell, and the labels of a `Team` column."""

import re
from collections import Counter, defaultdict

import polars as pl

from ledger.importers.files.games import SEPARATOR
from ledger.importers.files.names import parse_name, read_names
from ledger.importers.files.rows import most
from ledger.importers.questions import Answer, Question
from ledger.importers.tables.fields import partners_of
from ledger.importers.tables.table_rows import TableRows
from ledger.text import JOINT, folded

COUNTRY = re.compile(r".*(and|&)(tobago|herzegovina|barbuda|nevis|thegrenadines|principe|caicos|miquelon|futuna).*")
LIST_JOINT = r"[,;|]| (?:und|et|en|e|y|og|och|i) "  # between teammates, but also within a name
PATH = re.compile(r"\S/\S*\d")  # as maker/model-7b
MARKUP = re.compile(r"<[^<>]*>|\[\w?\d*\]|\[/\w+\]|\{\{[^{}]*\}\}|&#?\w+;|\([^()]*\)|[\W_]")


def read_sides(rows: TableRows, first: str, second: str) -> tuple[pl.Series, pl.Series]:
    """Each side's members, with SEPARATOR between them."""
    names = [read_names(rows, first), read_names(rows, second)]
    if joined := joined_names(rows, [first, second], pl.concat(names)):
        meets_team = pl.concat(name.is_in(list(joined)) for name in reversed(names))
        if rows.decide("teams", are_teams(rows, [first, second], joined, pl.concat(names), meets_team)):
            names = [split(rows, field, name, joined) for field, name in zip((first, second), names, strict=True)]
    for place, side in enumerate((first, second)):
        if partners := [read_names(rows, field) for field in partners_of(side) if field in rows]:
            names[place] = rows.evaluate(pl.concat_str(names[place], *partners, separator=SEPARATOR, ignore_nulls=True))
    return names[0], names[1]


def joined_names(rows: TableRows, fields: list[str], names: pl.Series) -> dict[str, list[str]]:
    """Those that could be several players, with those players."""
    found, lists = {}, {}
    for name in names.filter(names.str.contains(rf"[&+/]| (and|And|AND) |{LIST_JOINT}")).unique().sort():
        if len(parts := JOINT.split(name)) > 1 and not COUNTRY.fullmatch(folded(name)):
            if " and " in name or " & " in name:  # Ana, Bo and Cy; but not Lee, Ana & Ray, Bo
                parts = parts if "," in parts[-1] else ",".join(parts).split(",")
            found[name] = [part.strip() for part in parts]
        elif len(parts := re.split(LIST_JOINT, name)) > 1:
            lists[name] = [part.strip(" []'\"") for part in parts]
    if lists and rows.options.joined_names in (None, "auto"):
        ask_about_lists(rows, fields, lists, set(names.unique()))
    return found | lists if rows.options.joined_names == "list" else found


def ask_about_lists(rows: TableRows, fields: list[str], lists: dict[str, list[str]], names: set[str]) -> None:
    """The parts of `Lee, Ana` keep their places. Those of `Ana, Bo` change them, or also stand alone."""
    places = defaultdict[str, set[int]](set)
    for parts in lists.values():
        for place, part in enumerate(parts):
            places[part] |= {place, -1} if part in names else {place}
    moving = sum(len(own) > 1 for own in places.values())
    is_marked = 2 * sum(";" in name or name.startswith("[") for name in lists) > len(names)
    if is_marked or (moving > 1 and 2 * moving >= len(places)):
        raise team_or_name(rows, fields, min(lists), lists, "list")


def team_or_name(rows: TableRows, fields: list[str], name: str, joined: dict[str, list[str]], how: str) -> Question:
    return rows.question(
        f"is {name!r} a team, or one name?",
        None,
        rows.evaluate(pl.any_horizontal(pl.col(fields) == name)),
        Answer(f"A team of {len(joined[name])} players, each with a rating", {"joined_names": how}),
        Answer("One name, with one rating", {"joined_names": "whole"}, is_as_before=how == "list"),
    )


def are_teams(
    rows: TableRows, fields: list[str], joined: dict[str, list[str]], names: pl.Series, meets_team: pl.Series
) -> bool:
    """Teams meet other teams, and their members turn up elsewhere. `Brighton & Hove` does neither."""
    if rows.options.joined_names not in (None, "auto"):
        return rows.options.joined_names != "whole"
    whole = set(names.unique())
    seen = Counter(whole)
    for parts in joined.values():
        seen.update(parts)
    is_joined = names.is_in(list(joined))
    seats = pl.DataFrame({"name": names, "meets_team": meets_team}).filter(is_joined)
    among_teams = set(seats.filter(pl.col("meets_team").mean().over("name") > 0.5)["name"])
    regrouped = {name for name, parts in joined.items() if all(seen[part] > 1 for part in parts)}
    regrouped |= {name for name, parts in joined.items() if not whole.isdisjoint(parts)}
    if not (among_teams or regrouped):
        return False
    are_fixed_pairs = rows.named.issuperset(fields) and len(fields) == 2 and not rows.options.joined_names
    if are_fixed_pairs:  # the documented way to rate them
        rows.note("With joined names taken as one player, which --joined-names split would part", seats.height // 2)
        return False
    has_known_member = any(seen[part] > 1 for name in among_teams for part in joined[name])
    if (has_known_member or most(is_joined & meets_team)) and not any(map(PATH.search, joined)):
        return True
    raise team_or_name(rows, fields, min(among_teams or regrouped), joined, "split")


def split(rows: TableRows, field: str, names: pl.Series, joined: dict[str, list[str]]) -> pl.Series:
    def members(name: str) -> str:
        if not all(joined[name]):
            raise ValueError("lacks a name")
        return SEPARATOR.join(map(parse_name, joined[name]))

    return rows.parse(field, members, only=rows.evaluate(pl.when(names.is_in(list(joined))).then(names))).fill_null(
        names
    )


def for_each_member(value: pl.Expr, members: pl.Expr) -> pl.Expr:
    """A side's score, place or number, once for each of its members."""
    size = members.str.count_matches(SEPARATOR, literal=True) + 1
    return pl.when(value.is_not_null()).then(value.cast(pl.String).repeat_by(size).list.join(" "))


def reject_repeats(rows: TableRows, players: pl.Series) -> None:
    names = players.str.split(SEPARATOR)
    if (names.list.n_unique() < names.list.len()).any():
        twice = names.list.eval(pl.element().filter(pl.element().is_duplicated())).list.first()
        rows.reject(twice.is_not_null(), None, "'" + twice + "' sits twice in one game")


def settle_odd_labels(rows: TableRows, field: str) -> None:
    """A slip in one label, such as `Red</b>`, would make a player a side of their own.

    So two sides of a game that have one `outcome` may be one team: if their labels differ only in markup, or if one
    label stands nowhere else and makes a third side where most games have two.
    """
    if rows.options.odd_teams == "apart":
        return
    sides = rows.cells.group_by("start", label=field).agg(pl.min("line"), pl.max("outcome"), size=pl.len())
    sides = sides.drop_nulls("label").with_columns(count=pl.len().over("start"), uses=pl.sum("size").over("label"))
    counts = sides.unique("start")["count"]
    are_duels = 2 * (counts == 2).sum() > len(counts)
    bare = {label: MARKUP.sub("", label) or label for label in sides["label"].unique()}
    sides = sides.with_columns(bare=pl.col("label").replace(bare))
    is_third = (pl.col("count") == 3) & (pl.col("uses") == 1).any().over("start", "outcome") & are_duels
    sides = sides.with_columns(kin=pl.when(~is_third).then("bare"))
    sides = sides.filter(pl.len().over("start", "outcome", "kin") > 1, pl.col("outcome").is_not_null()).sort("line")
    if sides.is_empty():
        return
    sides = sides.with_columns(joined=pl.col("label").first().over("start", "outcome", "kin"))
    if not rows.options.odd_teams:
        odd = sides.filter(pl.col("label") != pl.col("joined")).row(0, named=True)
        raise rows.question(
            f"are {odd['joined']!r} and {odd['label']!r} one team? They have the same result in this game.",
            field,
            rows["line"] == odd["line"],
            Answer("One team", {"odd_teams": "join"}),
            Answer("Two sides", {"odd_teams": "apart"}, is_as_before=True),
        )
    seats = rows.cells.select("start", label=field).join(sides, ["start", "label"], "left", maintain_order="left")
    rows[field] = seats["joined"].fill_null(rows[field])
