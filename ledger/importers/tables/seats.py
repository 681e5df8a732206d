"""Tables with a row for each seat, or with more than two players in a row, gathered into a row for each game.

While the rows are seats, the column `start` tells their games apart: it is the line of the game's first seat.
"""

import re

import polars as pl

from ledger.importers.files.fields import SEAT_DETAILS
from ledger.importers.files.games import SEPARATOR
from ledger.importers.files.names import likeness, read_names
from ledger.importers.files.numbers import parse_number, plain, spelled
from ledger.importers.files.rows import most
from ledger.importers.files.scores import SIDES
from ledger.importers.questions import Answer
from ledger.importers.tables.columns import FileColumn
from ledger.importers.tables.evidence import columns_for, titles
from ledger.importers.tables.fields import MAX_SEATS, OF_THE_GAME, partners_of
from ledger.importers.tables.notes import NOTE, skip_notes, skip_totals_of_teams
from ledger.importers.tables.places import rank_sides, read_evidence
from ledger.importers.tables.plain_fields import read_field
from ledger.importers.tables.table_rows import TableRows
from ledger.importers.tables.teams import (
    are_teams,
    for_each_member,
    joined_names,
    reject_repeats,
    settle_odd_labels,
    split,
)

TABLE = r"(table|board|heat|pod|lobby|play|match|game|session)(id|no|nr|num|number)?"
BY_SEAT = ("scores", "places", "teams")


def read_seat_rows(rows: TableRows) -> None:
    if "game" in rows and ("id" not in rows or rows["id"].is_unique().all()):  # then `id` numbers the rows
        rows.rename("game", "id")
    if not {"game", "id"} <= rows.named:
        rows.ignore("game")
    skip_notes(rows, ["player"])
    rows.drop_skipped(NOTE)
    rows.reject(rows["id"].is_null(), "id", "is empty")
    find_games(rows)
    ask_about_tables(rows)
    if "date" not in rows and not rows.options.date and "id" in rows.used and rows.used["id"].kind == "date":
        rows.rename("id", "date")  # there is one game a day
    skip_totals_of_teams(rows)
    rows.drop_skipped(NOTE)
    rows.reject(rows["player"].is_null(), "player", "is empty")
    for field in [field for field in ("context", "party") if field in rows]:  # one spelling for all of a game's rows
        rows[field] = pl.col(field).first().over("start", rows.parse(field, likeness).alias("likeness"))
    for field in OF_THE_GAME[2:]:  # such as a runner's time, or a horse's weight
        if field in rows and field not in rows.named and most(in_games(rows, differs(field)).fill_null(False)):
            if field == "time" and not rows.headers.keys() & {"place", "score", "result"}:
                rows.rename("time", "score")
            rows.ignore(field)
    gather_seats(rows)


def read_wide_rows(rows: TableRows) -> None:
    """`Player 1, Score 1, … Player 4, Score 4`."""
    skip_notes(rows, ["player1", "player2"])
    seats = [seat for seat in range(1, MAX_SEATS + 1) if rows[f"player{seat}"].count() or seat <= 2]
    has_own = [f"score{seat}" in rows or f"place{seat}" in rows for seat in seats]
    if not all(has_own) and (any(has_own) or not has_one_winner(rows, len(seats))):
        raise who_plays_whom(rows, len(seats))
    if partner := next((field for field in rows.headers if "partner" in field), None):
        raise rows.refused("partners in a game of over two sides need a row for each seat, and a team column", partner)
    ask_about_paired_scores(rows, seats)
    rows.ignore("result", "score", "draw")
    kinds = [kind for kind in ("player", "score", "place") if f"{kind}1" in rows]
    parts = []
    for seat in seats:
        own = {kind: rows[f"{kind}{seat}"] for kind in kinds}
        part = rows.with_verdicts().with_columns(**own, side=pl.lit(str(seat)), start="line")
        parts.append(part.filter(pl.any_horizontal(pl.col(kinds).is_not_null()) | (seat <= 2)))
    rows.refill(pl.concat(parts).sort("line", maintain_order=True))
    rows.reject(rows["player"].is_null(), "player", "names no player")
    gather_seats(rows)


def has_one_winner(rows: TableRows, count: int) -> bool:
    """Whether one player is named as the winner, of a game that can hardly be two teams'."""
    if count % 2 or rows[f"player{count}"].has_nulls():
        return most(rows.evaluate(pl.any_horizontal(pl.col(r"^player\d$") == rows["winner"])))
    return rows["winner"].is_in(rows["player3"].implode()).any()


def who_plays_whom(rows: TableRows, count: int) -> Exception:
    text = f"{count} players share one result"
    if count % 2 or len(columns_for(rows, r"player\d")) < count:
        return rows.refused(f"{text}; give each a score column, or name partners, as --column player1_partner=HEADER")
    answers = (as_teams(rows, teams) for teams in usual_teams(list(range(1, count + 1))))
    return rows.question(f"{text}. Who plays with whom?", None, None, *answers)


def usual_teams(seats: list[int]) -> list[list[list[int]]]:
    """Teammates stand side by side, or in every other seat."""
    half = len(seats) // 2
    return [[seats[:half], seats[half:]], [seats[::2], seats[1::2]]]


def as_teams(rows: TableRows, teams: list[list[int]], kind: str | None = None) -> Answer:
    """If each player has a column of this `kind`, score or place, a team has that of its first player."""
    names = [[rows.used[f"player{seat}"] for seat in team] for team in teams]
    columns: dict[str, FileColumn] = {}
    for side, team in zip(("player1", "player2"), names, strict=True):
        columns |= dict(zip([side, *partners_of(side)], team, strict=False))
    if kind:
        columns |= {f"score{side}": rows.used[f"{kind}{team[0]}"] for side, team in enumerate(teams, 1)}
    others = [each for each in columns_for(rows, r"(score|place)\d") if kind and each not in columns.values()]
    options = rows.dismissing(*others, **columns) | ({"low_wins": True} if kind == "place" else {})
    return Answer(" against ".join(map(titles, names)), options)


def ask_about_paired_scores(rows: TableRows, seats: list[int]) -> None:
    """Scores such as 10, 10, 6, 6 in every game may be those of two teams."""
    kind = "score" if "score1" in rows else "place"
    fields = [f"{kind}{seat}" for seat in seats]
    has_columns = all(f"{field}{seat}" in rows.used for field in ("player", kind) for seat in (3, *seats))
    if len(seats) % 2 or len(seats) < 4 or not has_columns or "player3" in rows.named:
        return
    games = rows.cells.filter(rows.skips.is_null(), pl.col(fields[0]).is_not_null()).select(fields)
    full = games.drop_nulls()
    if len(full) < 3 and 2 * len(full) <= len(games):  # among smaller games, one or two such may be chance
        return
    for teams in usual_teams(seats):
        ours, theirs = ([full[f"{kind}{seat}"] for seat in team] for team in teams)
        if all(each.equals(team[0]) for team in (ours, theirs) for each in team) and not ours[0].equals(theirs[0]):
            alone = Answer("Each plays alone", rows.dismissing(player3=rows.used["player3"]), is_as_before=True)
            text = f"the same columns always share a {kind}. Are these games of two teams?"
            raise rows.question(text, None, None, as_teams(rows, teams, kind), alone)


def find_games(rows: TableRows) -> None:
    """A `Game` column may name what was played, as `Chess` or `Monaco`. Then the date or the round is needed too."""

    def number_games(key: list[str]) -> None:
        rows["start"] = pl.when(pl.col("id").is_null()).then("line").otherwise(pl.col("line").min().over(key))

    def has_repeats() -> bool:
        return rows.cells.select("start", "player").is_duplicated().any()

    def count_tables() -> int:
        return int((rows["start"].unique_counts() > 1).sum())

    key = [field for field in ("id", "game") if field in rows]
    number_games(key)
    for field in [field for field in ("date", "round", "time") if field in rows]:
        if not in_games(rows, differs(field)).any():
            continue
        if field == "date" or has_repeats():
            before = count_tables()
            rows[field] = pl.col(field).forward_fill().backward_fill().over("start")
            number_games([*key, field])
            if count_tables() > before:
                key.append(field)
            else:
                number_games(key)
    if (len(key) > 1 or not rows["id"].str.contains(r"\d").any()) and has_repeats():
        rows["rematch"] = rematches()
        if rows["rematch"].max():
            key.append("rematch")
            number_games(key)
    if len(key) > 1:
        rows["id"] = rows.blank
        rows.headers["game"] = " and ".join(rows.headers.pop(field) for field in key if field in ("id", "game"))


def rematches() -> pl.Expr:
    """Counts the games that the same players have played in a row, where nothing else tells those apart."""
    nth, times = pl.int_range(pl.len()).over("start", "player"), pl.len().over("start", "player")
    are_whole_games = (nth.diff().fill_null(0) >= 0) & (times == times.max())
    return pl.when(are_whole_games.all().over("start")).then(nth)


def ask_about_tables(rows: TableRows) -> None:
    """An unused column may divide what is read as one game: `Table`, or any whose groups each have a first place."""
    seats = rows.cells.select("start", is_first=rows["place"].eq_missing("1"))
    has_many_firsts = "team" not in rows and seats.filter("is_first")["start"].is_duplicated().any()
    for column in rows.spare() if "id" in rows.used and "game" not in rows.used else []:
        if (is_table := re.fullmatch(TABLE, "".join(column.words))) or has_many_firsts:
            seats = seats.with_columns(table=rows.cells_of(column))
            tables = seats.group_by("start", "table").agg(pl.len(), pl.any("is_first"))
            are_games = (tables["len"] > 1).all() and (is_table or tables["is_first"].all())
            if are_games and tables["start"].is_duplicated().any():
                raise rows.question(
                    "divides the players of a game into groups. Did each group play a game of its own?",
                    column.title,
                    seats.select(pl.col("table").n_unique().over("start") > 1).to_series(),
                    Answer("Yes", rows.dismissing(id=rows.used["id"], game=column)),
                    Answer("No, all played one game", rows.dismissing(column), is_as_before=True),
                )


def differs(field: str) -> pl.Expr:
    return pl.col(field).min() != pl.col(field).max()


def in_games(rows: TableRows, value: pl.Expr) -> pl.Series:
    return rows.cells.group_by("start").agg(value.alias("value"))["value"]


def gather_seats(rows: TableRows) -> None:
    """A fault in any seat is a fault of its game, which is then named by the line of that seat."""
    shared = [field for field in OF_THE_GAME if field in rows]
    for field in shared:
        first = pl.col(field).first(ignore_nulls=True).over("start")
        complain = rows.object_to if field == "context" else rows.reject
        complain(pl.col(field) != first, field, "differs within one game")
    read_evidence(rows)
    rows["player"] = read_members(rows)
    rows["seat"] = rows.parse("side", parse_seat, pl.Int64)
    rows.ignore_unless_it_holds("share", parse_share)
    rows["share"] = rows.parse("share", parse_share).fill_null("1") if "share" in rows else rows.blank
    if rows["share"].count():
        rows["share"] = for_each_member(pl.col("share"), pl.col("player"))
    read_seat_details(rows)
    rows["objection"] = rows["objection"]
    shared.append("objection")
    join_teammates(rows, shared)
    rows.reject(pl.len().over("start") < 2, "game" if "game" in rows.headers else "id", "no other row has this game")
    rank_sides(rows)
    join_sides(rows, shared)
    if "party" in rows and not rows["teams"].count():  # with no teams it means something else, as in an election
        rows.ignore("party")


def read_seat_details(rows: TableRows) -> None:
    """Such as `left` and `party`. Each cell becomes a list, with a value for each player in its row."""
    size = pl.col("player").str.count_matches(SEPARATOR, literal=True).fill_null(0) + 1
    for column, field in SEAT_DETAILS.items():
        if (values := read_field(rows, column, field)) is not None:
            rows[column] = values if field.sent.absent is None else values.fill_null(field.sent.absent)
            rows[column] = pl.col(column).repeat_by(size)


def joined_details(rows: TableRows) -> list[pl.Expr]:
    return [pl.col(column).list.explode() for column in SEAT_DETAILS if column in rows]


def join_sides(rows: TableRows, shared: list[str]) -> None:
    sides = rows.with_verdicts().sort("seat", maintain_order=True)
    sides = sides.with_columns(teams=pl.lit(None, pl.String), shares="share")
    has_teams = pl.col("player").str.contains(SEPARATOR, literal=True)
    if rows.evaluate(has_teams).any():
        number = pl.when(has_teams.any().over("start")).then(pl.col("line").cum_count().over("start"))
        sides = sides.with_columns(teams=number)
        sides = sides.with_columns(for_each_member(pl.col(field), pl.col("player")).alias(field) for field in BY_SEAT)
    games = sides.group_by("start").agg(
        pl.col(*shared, "skip", "fault").first(ignore_nulls=True),
        pl.col("scores", *(field for field in ("places", "teams", "shares") if sides[field].count())).str.join(" "),
        *joined_details(rows),
        line=pl.coalesce(pl.when(pl.col("fault").is_not_null()).then("line").min(), pl.col("line").min()),
        players=pl.col("player").str.join(SEPARATOR),
        any_order=pl.col("seat").is_null().any(),
    )
    rows.refill(games.sort("start").with_columns(pl.col("^(scores|places|teams|shares)$").replace("", None)))
    reject_repeats(rows, rows["players"])


def read_members(rows: TableRows) -> pl.Series:
    names = read_names(rows, "player")
    if joined := joined_names(rows, ["player"], names):
        rows["is_joined"] = names.is_in(list(joined))
        meets_team = rows.evaluate(pl.col("is_joined").sum().over("start") > 1)
        if are_teams(rows, ["player"], joined, names, meets_team):
            names = split(rows, "player", names, joined)
    if "player_partner" in rows:
        partners = read_names(rows, "player_partner")
        names = rows.evaluate(pl.concat_str(names, partners, separator=SEPARATOR, ignore_nulls=True))
    return names


def join_teammates(rows: TableRows, shared: list[str]) -> None:
    """Leaves a row for each side."""
    field = next((field for field in ("team", "side") if field in rows and names_sides(rows, field)), None)
    if not field:
        return
    together = rows.evaluate(has_teammates(field))
    has_own_score = together & rows.evaluate(differs("points").over("start", field))
    if has_own_score.any() and (rows["verdict"].count() or rows["place"].count()):
        rows.ignore("score")  # each player's own, such as goals
        rows["points"], rows["scores"] = pl.lit(None, pl.Float64), rows.blank
    rows["first_of_side"] = pl.when(together).then(pl.col("line").min().over("start", field)).otherwise("line")
    of_the_side = pl.col(*shared, "line", "seat", "scores", "place", "verdict", "points", "skip", "fault")
    sides = rows.with_verdicts().group_by("start", "first_of_side", maintain_order=True)
    members = pl.col("player").str.join(SEPARATOR), pl.col("share").str.join(" "), *joined_details(rows)
    rows.refill(
        sides.agg(of_the_side.first(ignore_nulls=True), *members).with_columns(pl.col("share").replace("", None))
    )


def names_sides(rows: TableRows, field: str) -> bool:
    """Whether those with one label in a game play together. Drivers of one team each have a place of their own."""
    rows[field] = rows.parse(field, likeness)
    rows["outcome"] = pl.coalesce("place", "verdict", "points")
    settle_odd_labels(rows, field)
    together = rows.evaluate(has_teammates(field))
    if not together.any():
        return False
    apart = rows.evaluate(differs("outcome").over("start", field)).fill_null(False)
    if field in rows.named or not most(apart.filter(together)):
        rows.reject(together & apart, field, "teammates have different scores or places")
        return True
    if most(rows.evaluate(pl.col(field).n_unique().over("start") == 2).filter(together)):
        text = "teammates have different scores or places. Give them their team's, or do they play alone?"
        raise rows.question(text, field, apart, Answer("Each plays alone", {"columns": {field: ""}}))
    rows.ignore(field)
    return False


def has_teammates(field: str) -> pl.Expr:
    label = pl.col(field)
    return label.is_not_null() & (pl.len().over("start", field) > 1) & (label.n_unique().over("start") > 1)


def parse_seat(text: str) -> int | None:
    return int(text[:9]) if text.isdecimal() else SIDES.get(plain(text))


def parse_share(text: str) -> str:
    share = parse_number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < share <= 1:
        raise ValueError("must be over 0, and at most 1")
    return spelled([share])
