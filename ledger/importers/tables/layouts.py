"""Who played, and with what scores, in each layout that has a game a row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import polars as pl

from ledger.importers.files.games import SEPARATOR, seat_players
from ledger.importers.files.names import read_names
from ledger.importers.files.numbers import plain
from ledger.importers.files.rows import Rows
from ledger.importers.files.scores import DRAW, LOSS, WIN, WORDS, parse_flag, parse_result, parse_score, parse_side
from ledger.importers.options import ImportOptions
from ledger.importers.tables.finding import DOUBLES_CAUSE, skip_notes
from ledger.importers.tables.headers import MAX_SEATS, simplified
from ledger.importers.tables.seats import SEATS

PARTNERS = r"\s*[/&+]\s*| and "


@dataclass(frozen=True, slots=True)
class Seating:
    players: pl.Series
    scores: pl.Series
    neutral: pl.Series
    any_order: pl.Series


def sides(rows: Rows, options: ImportOptions) -> Seating:
    """White and black, home and away, or players 1, 2, 3…"""
    seats = [seat for seat in range(1, MAX_SEATS + 1) if rows[f"player{seat}"].count() or seat <= 2]
    if any(f"score{seat}" not in rows for seat in seats[2:]):
        raise rows.refused_whole(
            f"more than two players share one result: {DOUBLES_CAUSE}; or give each a score column"
        )
    names = read_pair(rows, "player1", "player2", options)
    scores = read_outcome(rows, "player1", "player2", "score1", "score2")
    for seat in seats[2:]:
        names.append(read_names(rows, f"player{seat}"))
        score = rows.parse(f"score{seat}", parse_score)
        lacking = scores.is_not_null() & (names[-1].is_null() != score.is_null())
        rows.reject(lacking, f"player{seat}", "a player needs a score, and a score a player")
        scores = (scores + " " + score).fill_null(scores)
    never = rows.blank.is_not_null()
    return Seating(seat_players(rows, names), scores, never, never)


def winner_and_loser(rows: Rows, options: ImportOptions) -> Seating:
    names = read_pair(rows, "winner", "loser", options)
    scores = read_scores(rows, "winner_score", "loser_score")
    rows.reject(margin(scores) < 0, "winner_score", "the winner has the lower score")
    drawn = rows.parse("draw", parse_flag, pl.Boolean).fill_null(False)
    for field in ("result", "score"):
        drawn |= rows.parse(field, says_draw, pl.Boolean).fill_null(False)
    rows.reject(drawn & (margin(scores) != 0), "winner_score", "the scores differ, but the game is marked as a draw")
    always = rows.blank.is_null()
    scores = rows.evaluate(pl.coalesce(scores, pl.when(drawn).then(pl.lit(DRAW)), pl.lit(WIN)))
    return Seating(seat_players(rows, names), scores, always, always)


def player_and_opponent(rows: Rows, options: ImportOptions) -> Seating:
    names = read_pair(rows, "player", "opponent", options)
    scores = read_outcome(rows, "player", "opponent", "score", "opponent_score")
    players, mirrored = seat_players(rows, names), names[1] + SEPARATOR + names[0]
    reversed_scores = scores.str.split(" ").list.reverse().list.join(" ")
    day = rows["date"].fill_null("")
    twice = (day + mirrored + reversed_scores).is_in((day + players + scores).implode())
    if "id" not in rows and 2 * twice.sum() > len(twice):
        raise rows.refused_whole("each game seems to have a row for both its players; add a column of game ids")
    side = rows.parse("side", parse_side, pl.Int64)
    first = (side == 1).fill_null(True)
    return Seating(players.zip_with(first, mirrored), scores.zip_with(first, reversed_scores), *[side.is_null()] * 2)


def gathered(rows: Rows, options: ImportOptions) -> Seating:
    return Seating(rows["players"], rows["scores"], rows.blank.is_not_null(), rows["unordered"])


LAYOUTS: dict[str, Callable[[Rows, ImportOptions], Seating]] = {
    "sides": sides,
    "winner and loser": winner_and_loser,
    "player and opponent": player_and_opponent,
    SEATS: gathered,
}


def read_pair(rows: Rows, first: str, second: str, options: ImportOptions) -> list[pl.Series]:
    skip_notes(rows, [first, second])
    if not {header.strip() for header in options.columns.values()} >= {rows.headers[first], rows.headers[second]}:
        refuse_doubles(rows, first, second)
    for field in (first, second):
        rows.reject(rows[field].is_null(), field, "names no player")
    return [read_names(rows, first), read_names(rows, second)]


def refuse_doubles(rows: Rows, first: str, second: str) -> None:
    """`Ana / Bo` against `Cy / Di`. Trinidad & Tobago may meet Bosnia & Herzegovina, but neither half plays alone."""
    pairs = rows[first].str.contains(PARTNERS)
    if not (pairs.any() and (pairs := pairs & rows[second].str.contains(PARTNERS)).any()):
        return
    if 2 * pairs.sum() > len(pairs):
        fix = f"to rate each pair as one team, name both columns, as in --column '{first}={rows.headers[first]}'"
        raise rows.refused(first, rows[first].filter(pairs)[0], f"{DOUBLES_CAUSE}; {fix}")
    singles = pl.concat([rows[first], rows[second]]).implode()
    partner = rows[first].str.replace_all(PARTNERS, SEPARATOR).str.split(SEPARATOR)
    rows.reject(
        pairs & (partner.list.first().is_in(singles) | partner.list.last().is_in(singles)), first, DOUBLES_CAUSE
    )


def read_outcome(rows: Rows, first: str, second: str, first_score: str, second_score: str) -> pl.Series:
    """The two scores where a row has them, and else its result, or its winner."""
    both = first_score in rows and second_score in rows
    scores = read_scores(rows, first_score, second_score) if both else rows.blank
    fields = [field for field in ("result", "winner") if field in rows]
    if not (both or "result" in fields):
        fields[:0] = [field for field in dict.fromkeys((first_score, "score")) if field in rows][:1]
    for field in fields:
        result = read_result(rows, field, first, second, lenient=scores.is_not_null())
        if scores.count():
            rows.reject(margin(scores) * margin(result) < 0, field, "says the opposite of the scores")
        scores = scores.fill_null(result)
    if "draw" in rows:
        scores = rows.evaluate(
            pl.coalesce(scores, pl.when(rows.parse("draw", parse_flag, pl.Boolean)).then(pl.lit(DRAW)))
        )
    if fields == ["winner"] and "draw" not in rows and not both:
        rows.reject(rows["winner"].is_null(), "winner", "is empty; write draw for a draw, or * for an unfinished game")
    return scores


def read_scores(rows: Rows, first: str, second: str) -> pl.Series:
    ours, theirs = rows.parse(first, parse_score), rows.parse(second, parse_score)
    rows.reject(ours.is_null() & theirs.is_not_null(), first, "has no score, though the other player has one")
    rows.reject(theirs.is_null() & ours.is_not_null(), second, "has no score, though the other player has one")
    return ours + " " + theirs


def read_result(rows: Rows, field: str, first: str, second: str, lenient: pl.Series) -> pl.Series:
    """A result may name the winner. Where `lenient`, the row has its scores already, and the cell may hold a remark."""
    texts = rows[field]
    words = result_words(rows, field, first, second)
    parse = partial(parse_result, words=words, chess="white" in simplified(rows.headers[first]))
    named = rows.blank
    if texts.str.contains(r"\p{L}").any() or field == "winner":
        lower = texts.str.to_lowercase()
        wins = [lower == rows[side].str.to_lowercase() for side in (first, second)]
        named = rows.evaluate(pl.when(wins[0]).then(pl.lit(WIN)).when(wins[1]).then(pl.lit(LOSS)))
    unnamed = pl.when(named.is_null()).then(texts)
    faults = rows.faults
    results = rows.parse(field, parse, only=rows.evaluate(unnamed))
    rows.faults = faults.zip_with(lenient, rows.faults)
    return results.fill_null(named)


def result_words(rows: Rows, field: str, first: str, second: str) -> dict[str, str]:
    """What single words and digits mean in this column: `A` is away, or player A; `0` a loss, or beside 2 a draw."""
    words = dict(WORDS)
    for side, result in ((first, WIN), (second, LOSS)):
        header = plain(rows.headers[side])
        words |= {header: result, header.replace("_", " "): result, header.replace(" ", ""): result}
        if simplified(header) in ("playera", "teama", "modela", "playerb", "teamb", "modelb"):
            words[header[-1]] = result
    digits = {text.removesuffix(".0") for text in rows[field].unique().drop_nulls()}
    if field == "winner":
        del words["0"]
        return words | {"2": LOSS, "none": DRAW, "nobody": DRAW} | ({"0": DRAW} if "2" in digits else {})
    return words | {"2": LOSS} if "0" not in digits else words


def margin(scores: pl.Series) -> pl.Series:
    both = scores.str.splitn(" ", 2).struct.unnest().cast(pl.Float64)
    return both.to_series(0) - both.to_series(1)


def says_draw(text: str) -> bool:
    """Beside a winner and a loser, a result only matters if it is a draw or a forfeit."""
    try:
        scores = (parse_result(text) or WIN).split()
    except ValueError:
        return False
    return scores[0] == scores[1]
