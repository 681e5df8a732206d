"""Who won a game of two sides, by all the evidence in its row."""

import re

import polars as pl

from ledger.importers.files.games import SEPARATOR
from ledger.importers.files.names import simplified
from ledger.importers.files.numbers import plain
from ledger.importers.files.rows import most
from ledger.importers.files.scores import (
    DRAW,
    LOSS,
    SIDES,
    TWO_NUMBERS,
    WIN,
    WORDS,
    parse_flag,
    parse_margin_of_sets,
    parse_result,
    parse_score,
    parse_sets,
    parse_side,
)
from ledger.importers.questions import Answer
from ledger.importers.tables.columns import marks_of
from ledger.importers.tables.evidence import SCORES, check_agreement, compare
from ledger.importers.tables.flags import (
    COLOURS,
    FLAGS,
    LEADS,
    LOWERED,
    RESULTS,
    flag_words,
    marks_in,
    says_yes_or_no,
    side_in_header,
)
from ledger.importers.tables.table_rows import TableRows
from ledger.text import JOINT

LOW_WINS = "Won by the lower score"
LEVEL = "With level scores, and decided by the winner or the result"
WITHOUT_SCORE = "With a retirement, or with sets that do not show the winner, and so stored with no score"
SAID_OF_THE_FIRST = ("won", "win", "iswinner")  # as headers of a winner's column
INITIALS = r"^(\p{L}\.?|(\p{Lu}\.? ?){2,3})$"
BY_POSITION = r"(?i)^([012]([.,]0)?|[wl]|win|won|loss|lost)$"  # marks that name no side, but count from the first
SideColumns = dict[str, pl.Series]  # each of the two fields of names, with its members


def read_outcome(rows: TableRows, sides: SideColumns, score_fields: list[str]) -> tuple[pl.Series, pl.Series]:
    """The two scores, and whether they only stand for places because the row's own scores do not give the winner."""
    points = read_points(rows, score_fields)
    has_points = score_fields[1] in rows
    if has_points:
        ignore_league_points(rows)
    fields = [field for field in ("result", "winner") if field in rows]
    if "score" in rows and not (has_points and "score" in score_fields):
        fields.append("score")
    said = read_results(rows, fields, sides, points)
    if has_points:
        check_flags_beside_level_scores(rows, said, list(sides), points)
    result, score, winner = (said.get(field, rows.blank) for field in ("result", "score", "winner"))
    if "draw" in rows:
        winner = winner.fill_null(rows.evaluate(pl.when(rows.parse("draw", parse_flag, pl.Boolean)).then(pl.lit(DRAW))))
    elif fields == ["winner"] and not has_points:
        rows.reject(rows["winner"].is_null(), "winner", "is empty; write draw for a draw, or * for an unfinished game")
    if len(fields) + has_points + ("draw" in rows) == 1 and not rows.options.low_wins:
        return points.fill_null(result).fill_null(score).fill_null(winner), rows.blank.is_not_null()

    # Two numbers in a cell are the scores if the row has no others. All else says who won.
    disagree = (lead(result) != 0) & (lead(result) != lead(winner))
    check_agreement(rows, "winner", "result", disagree, (lead(result) == lead(winner)).sum())
    rows.reject(disagree, "winner", f"disagrees with {rows.headers.get('result')}")
    in_score, in_result = (rows[field].str.contains(TWO_NUMBERS).fill_null(False) for field in ("score", "result"))
    result_is_points = in_result & ((points.is_null() & ~in_score) | ((lead(result) == 0) & (result != DRAW)))
    verdict = winner.fill_null(rows.blank.zip_with(result_is_points, result))
    is_sets = rows.attempt(rows["score"], parse_sets)[0].is_not_null()
    second_won = (lead(verdict) < 0).fill_null(False)
    winners_first = (lead(score.filter(in_score)) >= 0).all() or most(lead(score.filter(is_sets & second_won)) > 0)
    if rows.decide("the winner's score comes first", winners_first):
        score = turned(score).zip_with(second_won & in_score, score)
    contradicts = (is_sets & (lead(score) * lead(verdict) < 0)).fill_null(False)
    agreeing = (lead(score) * lead(verdict) > 0).sum()
    check_agreement(rows, "winner|result", SCORES, contradicts, agreeing, are_bad=False)
    rows.note(WITHOUT_SCORE, contradicts.sum())
    rows["has_no_score"] = contradicts
    score = rows.blank.zip_with(contradicts, score)
    stored = points.fill_null(result).fill_null(score).fill_null(winner)
    points = rows.evaluate(pl.coalesce(points, pl.when(in_score).then(score), pl.when(in_result).then(result)))
    return decide(rows, stored, points, verdict, "winner" if "winner" in rows else "result")


def read_points(rows: TableRows, score_fields: list[str]) -> pl.Series:
    """The scores, if each side has a column for its own. One such column alone is taken to hold both."""
    if all(field in rows for field in score_fields):
        return in_order_of_seats(rows, read_scores(rows, *score_fields), score_fields[0], rows.blank)
    if score_fields[0] in rows and score_fields[0] != "score":
        rows.rename(score_fields[0], "score")
    return rows.blank


def margins_of_sets(rows: TableRows, scores: pl.Series) -> pl.Series:
    """The first side's lead in games or points, where its scores are the sets that a cell lists."""
    margins = rows.blank.cast(pl.Float64)
    for field in ("score", "result"):
        sets = rows.attempt(rows[field], parse_sets)[0]
        if sets.count():
            written = rows.attempt(rows[field], parse_margin_of_sets, pl.Float64)[0]
            ways = [pl.when(scores == sets).then(written), pl.when(scores == turned(sets)).then(0 - written)]
            if seated_first_but_named_second(rows) and rows.options.score_order != "home-first":  # level sets fit both
                ways.reverse()
            margins = rows.evaluate(pl.coalesce(margins, *ways))
    return rows.evaluate(pl.when(~pl.col("has_no_score")).then(margins)) if "has_no_score" in rows else margins


def ignore_league_points(rows: TableRows) -> None:
    """Beside the scores, a `Result` of -3, 0 or 7 is a margin or league points."""
    numbers = set(rows["result"].unique().cast(pl.Float64, strict=False).drop_nulls())
    if not (numbers <= {0, 0.5, 1} or numbers <= {1, 2}):
        rows.ignore("result")


def check_flags_beside_level_scores(
    rows: TableRows, said: dict[str, pl.Series], sides: list[str], points: pl.Series
) -> None:
    """Where draws have no mark, 0 may only mean "no win"."""
    for field in sorted(said.keys() & {"result", "winner"} & rows.used.keys()):
        numbers = set(rows[field].unique().cast(pl.Float64, strict=False).drop_nulls())
        if not rows.decide(f"the {field} has no mark for a draw", numbers <= {0, 1}):
            continue
        if (no_win := marks_in(rows[field], LOWERED).is_not_null() & ~rows["is_scoreless"]).any():
            if not says_yes_or_no(rows, rows.used[field], sides):
                no_win &= (said[field] == LOSS) & (field not in rows.named)
            cause = "could be a loss or a draw, since the scores are level; write L or D"
            rows.reject(no_win & (lead(points) == 0), field, cause)


def decide(
    rows: TableRows, stored: pl.Series, points: pl.Series, verdict: pl.Series, field: str
) -> tuple[pl.Series, pl.Series]:
    """The verdict decides. Scores must all agree with it, or all run the other way, as in golf."""
    ahead, won = lead(points), lead(verdict)
    against, along = compare(ahead, won)
    low_wins = rows.options.low_wins or (against & ~points.is_in([WIN, LOSS])).sum() > along
    if rows.decide("the low score wins", low_wins):
        ahead = -ahead
        rows.note(LOW_WINS, (ahead != 0).sum())
    scores = f"{SCORES}|result" if field == "winner" else SCORES
    is_no_draw = (won == 0) & (ahead != 0)
    check_agreement(rows, field, scores, (ahead * won < 0) | is_no_draw, (ahead == won).sum())
    rows.reject(ahead * won < 0, field, disagreement(rows, low_wins))
    rows.reject(is_no_draw, field, "the scores differ, but the game is marked as a draw" + how_to_ignore_scores(rows))
    rows.note(LEVEL, ((ahead == 0) & (won != 0)).sum())
    won = won.fill_null(ahead)
    by_place = (won != lead(stored)).fill_null(False)
    return won.replace_strict(RESULTS).zip_with(by_place, stored), by_place


def disagreement(rows: TableRows, low_wins: bool) -> str:
    cause = f"says the opposite of the scores, where the {'lower' if low_wins else 'higher'} one wins"
    return cause + how_to_ignore_scores(rows)


def how_to_ignore_scores(rows: TableRows) -> str:
    ignore = " ".join(f"--column {field}=" for field in rows.headers if "score" in field)
    return f"; if they are not this game's scores, give {ignore}" if ignore else ""


def read_scores(rows: TableRows, first: str, second: str) -> pl.Series:
    ours, theirs = rows.parse(first, parse_score), rows.parse(second, parse_score)
    rows.reject(ours.is_null() & theirs.is_not_null(), first, "has no score, though the other player has one")
    rows.reject(theirs.is_null() & ours.is_not_null(), second, "has no score, though the other player has one")
    return ours + " " + theirs


def seated_first_but_named_second(rows: TableRows) -> str:
    """`home`, `white` or `red`, if that side's column comes after the other's, as in `Blue, Red`. It is `numbered` for
    `Player 2, Player 1`, unless other columns say who won. Otherwise empty."""
    if [name for name in rows.cells.columns if name in ("player1", "player2")] != ["player2", "player1"]:
        return ""
    numbers = {"player1": "1|a|one|first", "player2": "2|b|two|second"}
    is_numbered = all(field in rows.used and rows.used[field].has_word(number) for field, number in numbers.items())
    is_open = "score2" not in rows and ("winner" not in rows or rows.options.score_order)
    sides = (side for side in ("home", "white", "red") if side in simplified(rows.headers["player1"]))
    return next(sides, "numbered" if is_numbered and is_open else "")


def is_chess(rows: TableRows, scores: pl.Series) -> bool:
    is_black = "black" in simplified(rows.headers["player2"])
    return is_black and rows.decide("chess results", scores.is_in([WIN, DRAW, LOSS]).all())


def in_order_of_seats(rows: TableRows, scores: pl.Series, field: str, points: pl.Series) -> pl.Series:
    """After `Away, Home`, `80-101` or `Score 1` may be in either order, and so may a winner of 1 or 2 with no `points`
    to settle it. After two colours it is in the file's, but for a result of chess, which is always White's first."""
    side = seated_first_but_named_second(rows)
    if not side:
        return scores
    marks = rows.blank.is_not_null()
    if field in ("result", "winner") and not points.count():
        marks = marks_by_position(rows, field, side) & (lead(scores) != 0).fill_null(False)
    if side == "white" and is_chess(rows, scores) and not marks.any():
        return scores
    if field == "score1":
        doubtful = scores.is_not_null() & (rows.headers[field] != rows.headers["score2"])
        doubtful &= simplified(rows.headers[field]) in ("score1", "scorea", "points1", "goals1")
    else:
        doubtful = rows[field].str.contains(TWO_NUMBERS).fill_null(False) | marks
    must_ask = side in ("home", "numbered") or "player1" in rows.named or marks.any()
    if doubtful.any() and not rows.options.score_order and must_ask:
        first, second = rows.headers["player1"], rows.headers["player2"]
        as_named = Answer(f"That of {second}", {"score_order": "away-first"})
        as_seated = Answer(f"That of {first}", {"score_order": "home-first"}, side != "home" or marks.any())
        doubt = "Whose win is a 1 or a W?" if marks.any() else "Whose score comes first?"
        text = f"{second} is named before {first}. {doubt}"
        raise rows.question(text, field, doubtful, as_named, as_seated)
    return scores if rows.options.score_order == "home-first" else turned(scores).zip_with(doubtful, scores)


def marks_by_position(rows: TableRows, field: str, side: str) -> pl.Series:
    """The cells such as 1 and 2, unless the header, the user or the custom of chess says whose they are."""
    is_settled = rows.options.flag_means or side_in_header(rows, rows.used[field], ["player1", "player2"])
    if side in ("red", "numbered") or is_settled:  # `result_words` has turned those of Blue and Red
        return rows.blank.is_not_null()
    if side == "white":
        return rows[field].is_in(["1", "2"]) & (field == "winner" or "2" in rows[field])
    return rows[field].str.contains(BY_POSITION).fill_null(False)


def read_results(rows: TableRows, fields: list[str], sides: SideColumns, points: pl.Series) -> dict[str, pl.Series]:
    """A cell that cannot be read is a remark, such as `normal`, if the rest of its row says who won."""
    attempts = {field: read_result(rows, field, sides, points) for field in fields}
    known = rows.evaluate(pl.coalesce(points, *(results for results, _ in attempts.values())))
    for field, (_, causes) in attempts.items():
        if causes.count():
            needed = (lead(known) == 0).fill_null(True) if field == "winner" else known.is_null()
            rows.reject(needed & causes.is_not_null(), field, causes)
            remark = f"With a {rows.headers[field]} that names no winner, and decided by the other columns"
            rows.note(remark, causes.filter(~needed).count())
    if "opponent" in sides and "side" in rows:
        is_alone = len(fields) == 1 and not points.count()
        return {field: for_the_player(rows, results, field, is_alone) for field, (results, _) in attempts.items()}
    return {field: in_order_of_seats(rows, results, field, points) for field, (results, _) in attempts.items()}


def for_the_player(rows: TableRows, results: pl.Series, field: str, is_alone: bool) -> pl.Series:
    """In a player's own list, `black` or `away` is a win if the player was that side, and so may `0-1` be."""
    cells = rows[field].str.to_lowercase()
    is_second = rows.attempt(rows["side"], parse_side, pl.Int64)[0] == 2
    by_seat = cells.is_in([word for word in SIDES if word != "w" or "b" in cells])
    is_own = cells.str.contains("^[a-z]") | rows.attempt(cells, parse_sets)[0].is_not_null()  # `W 2-1`, or sets
    has_two = cells.str.contains(TWO_NUMBERS) & ~is_own
    if is_alone and not rows.options.score_order and (doubtful := has_two & is_second & (lead(results) != 0)).any():
        own = Answer(f"That of {rows.headers['player']}", {"score_order": "player-first"}, is_as_before=True)
        seated = Answer("That of White, or of the home side", {"score_order": "home-first"})
        raise rows.question("the player is Black or away here. Whose score comes first?", field, doubtful, own, seated)
    by_seat |= has_two & (rows.options.score_order == "home-first")
    return turned(results).zip_with((by_seat & is_second).fill_null(False), results)


def read_result(rows: TableRows, field: str, sides: SideColumns, points: pl.Series) -> tuple[pl.Series, pl.Series]:
    texts = rows[field]
    words = result_words(rows, field, *sides)
    has_white = "white" in simplified(rows.headers[next(iter(sides))])
    if field == "score" and ("result" in rows or points.count()):  # a lone number there may be league points
        words = {}
    named = rows.blank.cast(pl.Int8)
    if field == "winner" or texts.str.contains(r"\p{L}").any():
        named = side_named(rows, sides, texts)
    if field == "winner" and simplified(rows.headers[field]) not in SAID_OF_THE_FIRST:
        named = named.fill_null(by_initials(rows, sides, points))
    winners = named.replace_strict(RESULTS, default=None, return_dtype=pl.String)
    for flags in (FLAGS,) if "red" in words or named.count() else (FLAGS, COLOURS):
        if field != "score" and marks_in(texts, flags).count():
            words |= flag_words(rows, field, flags, words, list(sides), ahead_by_scores(rows, points))
    rows.decide(f"the words of the {field}", words)

    def parse(text: str) -> str | None:
        try:
            return parse_result(text, words, chess=has_white)
        except ValueError:
            if sets := parse_sets(text):
                return sets
            raise

    results, causes = rows.attempt(rows.evaluate(pl.when(named.is_null()).then(texts)), parse)
    return results.fill_null(winners), causes


def ahead_by_scores(rows: TableRows, points: pl.Series) -> pl.Series:
    """One cell that has both scores shows nothing if the first is never the lower, since it may be the winner's."""
    ahead = lead(points)
    if not points.count() and rows["score"].str.contains(TWO_NUMBERS).any():
        sets, plain = (rows.attempt(rows["score"], parser)[0] for parser in (parse_sets, parse_result))
        in_one_cell = lead(sets.fill_null(plain))
        ahead = in_one_cell if (in_one_cell < 0).any() else ahead
    return -ahead if rows.options.low_wins else ahead


def side_named(rows: TableRows, sides: SideColumns, texts: pl.Series) -> pl.Series:
    """1 where a cell names the first side alone, and -1 for the second."""
    found = []
    for side, members in sides.items():
        found.append(is_named(texts, rows[side], members).fill_null(False))
        if (names := rows[f"name of {side}"]).count():  # the players are known by their ids
            found[-1] |= is_named(texts, names, names).fill_null(False)
    return (found[0].cast(pl.Int8) - found[1].cast(pl.Int8)).replace(0, None)


def is_named(texts: pl.Series, cells: pl.Series, members: pl.Series) -> pl.Series:
    """`Ana`, `Ana won by 5 wickets`, or for a team one of its members, with or without the others."""
    texts = texts.str.to_lowercase().str.replace(r" (won|wins?)( by .*)?$", "")
    found = texts == cells.str.to_lowercase()
    if members.str.contains(SEPARATOR, literal=True).any():
        first = texts.replace({text: JOINT.split(text)[0].strip() for text in texts.unique().drop_nulls()})
        found |= members.str.to_lowercase().str.split(SEPARATOR).list.contains(first)
    return found


def by_initials(rows: TableRows, sides: SideColumns, points: pl.Series) -> pl.Series:
    """As `side_named`, where each letter in the winner's column is an initial of its own row. `AL` is Ana Lee too."""
    nobody = rows.blank.cast(pl.Int8)
    is_short = rows["winner"].str.contains(INITIALS)
    if not is_short.any() or rows.options.flag_means == "sides":
        return nobody
    is_short &= side_named(rows, sides, rows["winner"]).is_null()
    cells = rows["winner"].str.to_lowercase().str.replace_all(r"[. ]", "").zip_with(is_short, rows.blank)
    initials = (rows[side].str.to_lowercase().str.replace_all(r"(\w)\w*\W*", "$1") for side in sides)
    first, second = (((cells == each) | (cells == each.str.head(1))).fill_null(False) for each in initials)
    fits = first | second
    proofs = fits.filter(~cells.is_in([word for word in WORDS if WORDS[word] == DRAW]))
    are_initials = proofs.all() and (len(proofs) > 0 or rows.options.flag_means == "initials")
    if not rows.decide("initials", are_initials):
        return nobody
    says = (first.cast(pl.Int8) - second.cast(pl.Int8)).replace(0, None)
    agreement = says * ahead_by_scores(rows, points)
    leads = {word: LEADS[result] for word, result in words_for_sides(rows, "winner", set(), *sides).items()}
    clashes = fits & says.ne_missing(cells.replace_strict(leads, default=says, return_dtype=pl.Int8))
    if clashes.any() and not rows.options.flag_means:
        if (agreement < 0).any():
            return nobody
        if not (agreement.filter(clashes) > 0).any():
            by_side = Answer("A side, as the headers call it", {"flag_means": "sides"}, is_as_before=True)
            by_name = Answer("The winner's initial", {"flag_means": "initials"})
            raise rows.question("what does this letter stand for?", "winner", clashes, by_side, by_name)
    could_be_a_draw = fits & cells.is_in(cells.filter(~fits).implode()) & agreement.ne_missing(1)
    is_doubtful = ((first & second & ~(lead(points) != 0).fill_null(False)) | could_be_a_draw).fill_null(False)
    rows.object_to(is_doubtful, "winner", "'" + rows["winner"] + "' could mean two things here; write it in full")
    return nobody.zip_with(is_doubtful, says)


def result_words(rows: TableRows, field: str, first: str, second: str) -> dict[str, str]:
    """What single words and digits mean in this column: `A` is away, or player A; `0` a loss, or beside 2 a draw."""
    cells = {text.lower().removesuffix(".0") for text in rows[field].unique().drop_nulls()}
    words = {word: result for word, result in WORDS.items() if word not in COLOURS}
    if field != "winner":
        words |= {"-1": LOSS, "0": DRAW} if "-1" in cells and "2" not in cells else {}
        words |= {} if "0" in cells else {"2": LOSS}
    elif simplified(rows.headers[field]) in SAID_OF_THE_FIRST:
        words |= {"true": WIN, "yes": WIN, "y": WIN, "false": LOSS, "no": LOSS, "n": LOSS}
    else:
        del words["0"]
        words |= {"2": LOSS, "none": DRAW, "nobody": DRAW} | ({"0": DRAW} if "2" in cells else {})
    if ("b" in cells or field == "winner") and "h" not in cells and "home" not in simplified(rows.headers[first]):
        words["a"] = WIN
    if seated_first_but_named_second(rows) == "red" and first not in rows.named:
        words = {word: " ".join(reversed(result.split())) for word, result in words.items()}
    return words | words_for_sides(rows, field, cells, first, second)


def words_for_sides(rows: TableRows, field: str, cells: set[str], first: str, second: str) -> dict[str, str]:
    """What the two headers call the sides: `Team A`, `A`, `Blue`, and perhaps `B` for Blue."""
    words: dict[str, str] = {}
    for side, result in ((first, WIN), (second, LOSS)):
        header = plain(rows.headers[side])
        words |= dict.fromkeys((header, header.replace("_", " "), header.replace(" ", "")), result)
        if marked := re.match(r"(player|team|model|side|fighter)[ _]?([12]|[ab](?![a-z]))", header):
            words |= {f"{word}{gap}{marked[2]}": result for word in (marked[1], "team") for gap in ("", " ", "_")}
    marks = marks_of(rows.used[first], rows.used[second]) if {first, second} <= rows.used.keys() else []
    for ours, theirs in (mark for mark in marks[:1] if "".join(mark).isalpha()):
        words |= {ours: WIN, theirs: LOSS}
        if ours[0] != theirs[0] and (field == "winner" or {ours[0], theirs[0]} <= cells):
            words |= {ours[0]: WIN, theirs[0]: LOSS}
    for colour, other in (COLOURS, COLOURS[::-1]):
        if own := words.get(colour) or (words.get(colour[0]) if {"r", "b"} <= words.keys() else None):
            words = {colour: own, other: LOSS if own == WIN else WIN} | words
    return words


def lead(scores: pl.Series) -> pl.Series:
    """1 where the first of the two scores is the higher, -1 where it is the lower, and 0 where they are level."""
    both = scores.str.splitn(" ", 2).struct.unnest().cast(pl.Float64)
    return (both.to_series(0) - both.to_series(1)).sign().cast(pl.Int8)


def turned(scores: pl.Series) -> pl.Series:
    both = scores.str.splitn(" ", 2).struct.unnest()
    return both.to_series(1) + " " + both.to_series(0)
