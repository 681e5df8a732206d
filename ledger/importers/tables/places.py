"""The order of finish in a game of any number of sides, by all the evidence in their rows."""

import math
import re

import polars as pl

from ledger.importers.files.names import simplified
from ledger.importers.files.numbers import parse_number, plain, spelled
from ledger.importers.files.rows import SAMPLE, most
from ledger.importers.files.scores import NO, POINTS, YES, parse_score
from ledger.importers.questions import Answer
from ledger.importers.tables.columns import FileColumn
from ledger.importers.tables.evidence import (
    SCORES,
    WON,
    are_many,
    check_agreement,
    columns_for,
    disagreement_question,
    hear_witnesses_of_seats,
    is_steady,
    names_the_seat,
    titles,
)
from ledger.importers.tables.forfeits import marked_rows, settle_forfeits
from ledger.importers.tables.headers import SEATS
from ledger.importers.tables.outcomes import LOW_WINS, disagreement
from ledger.importers.tables.table_rows import TableRows

DID_NOT_FINISH = r"(?i)^(dn[fsqc]|dnpq|dsq|dq|disq(ualified)?|ret(ired)?|nc|wd|withdrawn|cut|mc|otl|did not \w+)\.?$"
NO_PLACE = ("r", "d", "w", "f", "n", "e", "\\n", "-", "pu", "ur")  # how tables of races say the same
DURATION = r"^\+?(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)$"
PLACES = r".*place\d?"  # as a pattern of fields
OF_A_RACE = "race|heat|runner|athlete|rider|driver|s|secs?|seconds|ms"  # words in headers
LAST = math.inf
UNPLACED = 1e15  # after all who have a place, and before those who did not finish


def settle_times(rows: TableRows, layout: str) -> None:
    """A `Result` of 12:51 is a time. One of 12.51 may be a sprint's time or a jump's length."""
    fields = "result" if layout == SEATS else r"score\d"
    results = {field: each for field, each in rows.used.items() if re.fullmatch(fields, field)}
    if not any(column.has_word("result") for column in results.values()) or rows.named & {"score", "score1"}:
        return
    cells = pl.concat(rows[field] for field in results).drop_nulls().head(SAMPLE)
    cells = cells.filter(~cells.str.contains(DID_NOT_FINISH))
    if not most(cells.str.contains(DURATION)):
        if not could_be_seconds(rows, cells) or columns_for(rows, f"{PLACES}|winner"):
            return
        if not rows.options.low_wins:
            ask_about_times(rows, results)
            return
    if layout == SEATS:
        rows.rename("result", "score")  # any other score only follows from the time


def ask_about_times(rows: TableRows, results: dict[str, FileColumn]) -> None:
    """To name them as the scores, or as the result beside other scores, says that the highest wins."""
    if "score" not in rows:
        results = {field.replace("result", "score"): column for field, column in results.items()}
    if not rows.named.issuperset(results):
        raise rows.question(
            "are these numbers times, or points?",
            titles(list(results.values())),
            None,
            Answer("Times: the lowest wins", {"low_wins": True}),
            Answer("Points or distances: the highest wins", rows.dismissing(**results), is_as_before=True),
        )


def could_be_seconds(rows: TableRows, cells: pl.Series) -> bool:
    """Points come in wholes and halves, and some player has few or none."""
    numbers = cells.str.replace(",", ".").cast(pl.Float64, strict=False)
    is_race = any(column.has_word(OF_A_RACE) for column in rows.used.values())
    return most(numbers.is_not_null()) and (numbers > 2).all() and (is_race or (numbers % 0.5 != 0).any())


def read_evidence(rows: TableRows) -> None:
    """Adds `place`, `verdict` (from a result or a winner), `points` (the score) and `scores` (the same as text)."""
    rows.ignore_unless_it_holds("place", parse_place)
    settle_result_column(rows)
    settle_forfeits(rows, marked_rows(rows, ["score"]))
    rows["verdict"] = read_verdicts(rows)
    decided = rows["verdict"].is_not_null() | rows["place"].is_not_null()
    rows["scores"], causes = rows.attempt(rows["score"], parse_seat_score)
    rows.reject(causes.is_not_null() & ~decided, "score", causes)
    rows["points"] = rows["scores"].cast(pl.Float64)
    is_time = "time" in simplified(rows.headers.get("score", "")) or most(rows["score"].str.contains(DURATION))
    if is_time:
        rows.about["scores"] = "times"
        is_gap = rows["score"].str.starts_with("+").fill_null(False)  # to the winner
        if is_gap.any():
            rows["best"] = pl.when(~is_gap).then("points")
            rows["points"] = pl.col("points") + pl.when(is_gap).then(
                pl.min("best").over("start").fill_null(0)
            ).otherwise(0)
    places = read_places(rows)
    rows["place"] = pl.when(rows["score"].str.contains(DID_NOT_FINISH) & places.is_null()).then(LAST).otherwise(places)
    if rows.spare():
        check_no_places_are_unused(rows)
        rows["verdict"] = rows["verdict"].fill_null(hear_witnesses_of_seats(rows, is_best(rows)))


def check_no_places_are_unused(rows: TableRows) -> None:
    """Whatever its header, a column that ranks each game steadily by its scores may reverse them, or break ties."""
    if rows["place"].count() or "place" in rows.declined or not rows["points"].count():
        return
    place = pl.col("place")
    merit = merit_by_points(rows)
    for column in (each for each in rows.spare() if "1" in each.sample and "0" not in each.sample):
        seats = rows.cells.select("start", merit=merit, place=rows.cells_of(column).cast(pl.Float64, strict=False))
        seats = seats.drop_nulls().filter((place.min() == 1).over("start"), (place.max() <= pl.len()).over("start"))
        steps = seats.sort("start", "place").select(pl.all().diff()).filter(pl.col("start") == 0, place > 0)["merit"]
        along, against = int((steps < 0).sum()), int((steps > 0).sum())
        is_unanimous = not (along and against) and along + against >= 4  # enough to ask
        if (is_unanimous or is_steady(along, against)) and (against > along or (steps == 0).any()):
            raise rows.question(
                "seems to rank each game's players, and not just as the scores do. Are these their places?",
                column.title,
                None,
                Answer("Places, which decide", rows.dismissing(place=column)),
                Answer("Something else", rows.dismissing(column), is_as_before=True),
            )


def is_best(rows: TableRows) -> pl.Expr:
    """Whether a seat is first in its game, alone or not. One that has no result may be."""
    merit = merit_by_points(rows)
    for stronger in (pl.col("verdict"), -pl.col("place")):
        merit = pl.when(stronger.is_not_null().any().over("start")).then(stronger).otherwise(merit)
    rows["merit"] = merit
    return (pl.col("merit") == pl.col("merit").max().over("start")).fill_null(True)


def settle_result_column(rows: TableRows) -> None:
    """A `Result` of 1, 2, 3 may be places or points."""
    if "result" not in rows or "place" in rows:
        return
    if most(rows["result"].str.contains(r"(?i)^\d+(st|nd|rd|th)$")):
        rows.rename("result", "place")
        return
    number = pl.col("result").cast(pl.Float64, strict=False)
    is_ranking = (number.min() == 1) & number.max().is_between(2, pl.len())
    if most(rows.cells.group_by("start").agg(is_ranking)["result"]):
        header = rows.headers["result"]
        raise rows.question(
            "are these numbers places or points?",
            "result",
            None,
            Answer("Places: 1 is the best", {"columns": {"place": header, "result": ""}}),
            Answer("Points: the highest wins", {"columns": {"score": header, "result": ""}}),
        )
    if "score" not in rows:
        is_words = rows["result"].str.to_lowercase().is_in(list(POINTS)).any()
        if not is_words:
            rows.rename("result", "score")


def read_verdicts(rows: TableRows) -> pl.Series:
    """1 for a winner, and 0 for a loser. A `winner` column holds a name, or a mark in the winner's row."""
    if "score" in rows or "place" in rows:
        rows.ignore_unless_it_holds("result", parse_verdict)
    verdicts = rows.parse("result", parse_verdict, pl.Float64)
    if "winner" not in rows:
        return verdicts
    winner = pl.col("winner").str.to_lowercase()
    won = names_the_seat(rows, "winner")
    numbers_a_team = rows.evaluate(winner.str.contains(r"^\d$") & (winner.n_unique().over("start") == 1)).all()
    if rows.evaluate(winner.is_in([*YES, *NO, *POINTS])).all() and "player1" not in rows and not numbers_a_team:
        won = winner.is_in(WON).fill_null(False)
    else:
        nobody = ~won.any().over("start") & ~winner.is_in(["draw", "tie"])
        rows.reject(nobody, "winner", pl.format("'{}' is no player of this game", "winner"))
    marks = rows.evaluate(pl.when(winner.is_not_null().any().over("start")).then(won.cast(pl.Float64)))
    check_agreement(rows, "winner", "result", (verdicts - marks).abs() == 1, (verdicts == marks).sum())
    rows.reject((verdicts - marks).abs() == 1, "winner", f"says the opposite of {rows.headers.get('result')}")
    return verdicts.fill_null(marks)


def read_places(rows: TableRows) -> pl.Series:
    places = rows.parse("place", parse_place, pl.Float64)
    if (places == 0).any():
        places = without_empty_zeros(rows, places)
    if (zero := places == 0).any():
        if not rows.options.zero_place:
            first = Answer("The winner: places count from 0", {"zero_place": "first"})
            last = Answer("One who did not finish", {"zero_place": "last"})
            raise rows.question("who has the place 0?", "place", zero, first, last)
        places = places.replace(0, LAST) if rows.options.zero_place == "last" else places
    elif "place" in rows and "place" not in rows.named and (rows["points"].count() or rows["verdict"].count()):
        rows["ranked"] = places
        has_no_first = rows.evaluate(pl.col("ranked").fill_null(1).min().over("start") > 1)
        is_borne_out = pl.col("ranked").rank().over("start") == (-merit_by_points(rows)).rank().over("start")
        # World rankings have no 1 either. A club's places in a large race agree with its times or scores.
        if most(has_no_first) and not (rows["points"].count() and rows.evaluate(is_borne_out).all()):
            use = Answer("Places, which decide", {"columns": {"place": rows.headers["place"]}}, is_as_before=True)
            ignore = Answer("Something else", {"columns": {"place": ""}})
            raise rows.question(
                "most games have no 1 here. What are these numbers?", "place", has_no_first, use, ignore
            )
    return places


def without_empty_zeros(rows: TableRows, places: pl.Series) -> pl.Series:
    """Some programs write 0 for no place: for all of a game's players, or for all but its winner."""
    rows["ranked"] = places
    place, verdict = pl.col("ranked"), pl.col("verdict")
    has_other_word = (verdict.is_not_null() | pl.col("points").is_not_null()).any().over("start")
    is_unranked = (place == 0).all().over("start") & has_other_word
    winner_is_ranked = ((place == 1) & (verdict == 1)).any().over("start") & (verdict == 0)
    return rows.evaluate(pl.when((place == 0) & (is_unranked | winner_is_ranked)).then(None).otherwise(place))


def rank_sides(rows: TableRows) -> None:
    """Sets `scores` and `places`. A game keeps its own scores where they give the right order."""
    place, verdict, points = pl.col("place"), pl.col("verdict"), pl.col("points")
    if not rows["points"].count():  # a result's 1, 0.5 and 0 are the scores
        rows["points"] = verdict
        rows["scores"] = rows["verdict"].cast(pl.String).str.strip_suffix(".0")
    judged = pl.any_horizontal(place.is_not_null(), points.is_not_null(), verdict.is_not_null())
    has_score = points.is_not_null() | (verdict.is_not_null() & points.is_null().all().over("start"))
    lacking = place.is_null() & ~has_score & judged.any().over("start")
    if rows["points"].has_nulls():
        rows.reject(lacking, None, "has no score or place, though others in its game have; write DNF for none")
    rows["places"] = rows.blank
    if not (rows["place"].count() or rows["verdict"].count() or lower_wins(rows)):
        return

    rows["verdict"] = pl.when(verdict.is_not_null().any().over("start")).then(verdict.fill_null(0))
    weigh_places(rows)
    rows["cost"] = points if weigh_scores(rows) else -points
    unplaced = place.is_null()
    breaks_ties = unplaced | verdict.is_in([0.0, 1.0]).all().over("start")
    rows["order"] = pl.struct(
        place.fill_null(UNPLACED), pl.when(breaks_ties).then(-verdict), pl.when(unplaced).then("cost").alias("cost")
    ).rank("dense")
    rows["rank"] = pl.col("order").rank("min").over("start")
    fits = (pl.col("rank") == points.rank("min", descending=True).over("start")).fill_null(False)
    rows["by_place"] = ~fits.all().over("start") & judged.any().over("start")
    rows["places"] = pl.when("by_place").then(pl.col("rank").cast(pl.String))
    rows["scores"] = (
        pl.when("by_place").then((pl.len().over("start") - pl.col("rank")).cast(pl.String)).otherwise("scores")
    )


def lower_wins(rows: TableRows) -> bool:
    return rows.options.low_wins or "scores" in rows.about


def merit_by_points(rows: TableRows) -> pl.Expr:
    return -pl.col("points") if lower_wins(rows) else pl.col("points")


def first_rows(rows: TableRows, games: pl.Series) -> pl.Series:
    return rows["start"].is_in(games.implode()) & rows["start"].is_first_distinct()


def count_games(sides: pl.DataFrame, *fields: str) -> int:
    return sides.drop_nulls(fields)["start"].n_unique()


def weigh_places(rows: TableRows) -> None:
    """Holds the places against a winner's mark, and against the scores, of which the highest or the lowest may win."""
    if not rows["place"].count():
        return
    sides = rows.cells.with_columns(merit=-pl.col("place"), cost=-pl.col("points"))
    if rows["verdict"].count():
        marked = sides.filter(pl.col("verdict").max().over("start") == 1)
        against = first_rows(rows, games_against(marked, "merit", "verdict"))
        check_agreement(rows, PLACES, "result|winner", against, count_games(marked, "merit") - against.sum())
        field = "winner" if "winner" in rows.headers else "result"
        rows.object_to(against, field, "marks a winner who does not have the best place")
    if not (scores := columns_for(rows, SCORES)):
        return
    not_high, not_low = games_against(sides, "merit", "points"), games_against(sides, "merit", "cost")
    rows.note("Decided by the places, though the scores say otherwise", len(not_low if lower_wins(rows) else not_high))
    against = first_rows(rows, min(not_high, not_low, key=len))
    along = count_games(sides, "merit", "points") - against.sum()
    if are_many(against.sum(), along) and "place" in rows.used and "place" not in rows.named:
        place = rows.used["place"]
        by_place = Answer(f"By {place.title}", rows.dismissing(place=place), is_as_before=True)
        by_scores = Answer(f"By {titles(scores)}", rows.dismissing(place))
        raise disagreement_question(rows, [place], scores, against, along, by_place, by_scores)


def weigh_scores(rows: TableRows) -> bool:
    """Holds the scores against the verdicts, in games with no places. Returns whether the lower score wins."""
    sides = rows.cells.with_columns(cost=-pl.col("points"))
    sides = sides.filter(pl.col("place").is_null().all().over("start"))
    not_high, not_low = games_against(sides, "verdict", "points"), games_against(sides, "verdict", "cost")
    low_wins = lower_wins(rows) or len(not_high) > len(not_low)
    field = "result" if "result" in rows.headers else "winner"
    against = first_rows(rows, not_low if low_wins else not_high)
    check_agreement(rows, field, SCORES, against, count_games(sides, "verdict", "points") - against.sum())
    rows.reject(against, field, disagreement(rows, low_wins))
    drawn = (pl.col("verdict") == 0.5).fill_null(False).all() & (pl.col("points").n_unique() > 1)
    rows.reject(drawn.over("start"), field, "the scores differ, but the game is marked as a draw")
    rows.note(LOW_WINS, sides["start"].n_unique() if low_wins else 0)
    return low_wins


def games_against(sides: pl.DataFrame, merit: str, score: str) -> pl.Series:
    """The games in which a side with more merit has a lower score."""
    ordered = sides.select("start", merit, score).drop_nulls().sort("start", merit, score)
    return ordered.filter(pl.col("start") == pl.col("start").shift(), pl.col(score).diff() < 0)["start"].unique()


def parse_seat_score(text: str) -> str | None:
    if re.match(DID_NOT_FINISH, text):
        return None
    if time := re.match(DURATION, text[:30]):
        return spelled([3600 * int(time[1] or 0) + 60 * int(time[2]) + float(time[3].replace(",", "."))])
    return parse_score(text)


def parse_verdict(text: str) -> float | None:
    score = "0" if re.match(DID_NOT_FINISH, text) else parse_seat_score(text)
    return None if score is None else float(score)


def parse_place(text: str) -> float:
    if re.match(DID_NOT_FINISH, text) or plain(text) in NO_PLACE:
        return LAST
    place = parse_number(plain(text).strip("=").lstrip("tp").rstrip("stndrh"))
    if place < 0:
        raise ValueError("is not a place; write DNF for one who did not finish")
    return place
