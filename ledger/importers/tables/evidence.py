"""All that says who won must agree. A disagreement in a few rows is a slip, and in many a question.

Columns that no field has taken are heard too. Who won a game of two sides is 1 for the first, -1 for the second, and 0
for neither.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import SupportsInt

import polars as pl

from ledger.importers.files.rows import SAMPLE
from ledger.importers.files.scores import CALLED_OFF, FORFEIT_WORD, NO, WORDS, YES
from ledger.importers.questions import Answer, Question
from ledger.importers.table_view import base_of
from ledger.importers.tables.columns import (
    LOSING,
    PARTS_OF_A_MATCH,
    WINNER,
    WINNING,
    FileColumn,
    counts_wins,
    marks_of,
    of_kind,
    one_for_each,
    repeats_row,
    score_pairs,
)
from ledger.importers.tables.fields import words
from ledger.importers.tables.flags import (
    COLOURS,
    FLAGS,
    LEADS,
    LOWERED,
    MOST_SPELLINGS,
    RAISED,
    code_of,
    leads_by,
    mark_of,
    marks_in,
    says_yes_or_no,
    side_in_header,
)
from ledger.importers.tables.inferring import set_number
from ledger.importers.tables.table_rows import TableRows

SCORES = r".*score\d?|each_set"  # as patterns of fields
OUTCOMES = rf"{SCORES}|result|winner|.*place\d?"
OUTCOME = f"{WINNING}|{LOSING}|result|outcome"
REMARKS = "status|comments?|notes?|remarks?|method"
FILLERS = words("set match game is has was did who the of side team player p name flag index id code final overall")
ANOTHER_MATTER = (
    r"\b(toss|first|half|ht|htr|streak|last|prev\w*|pred\w*|expected|pick|bet|odds|prob\w*|favou?rite|seed|score|goals"
    r"|points|margin|(set|game|leg|map|round|period) \d)"
)
PART = "map|set|game|leg|frame"  # of a match
FEWEST_STEADY = 8  # games
WON = (*YES, "w", "win", "won", "winner")


def are_many(against: SupportsInt, along: SupportsInt) -> bool:
    """Whether so many games disagree that a column may be misread."""
    return int(against) >= 2 and 5 * int(against) > int(along)


def is_steady(along: int, against: int) -> bool:
    """Whether so many games point one way that a column says who won, whatever its header."""
    return along + against >= FEWEST_STEADY and 10 * min(along, against) <= max(along, against)


def are_unrelated(along: int, against: int) -> bool:
    """Whether two columns agree about as often as two coins would."""
    return along + against >= FEWEST_STEADY and 2 * min(along, against) >= max(along, against)


def compare(says: pl.Series, won: pl.Series) -> tuple[pl.Series, int]:
    """The games in which the two name different winners, and the number in which they name the same."""
    return says * won < 0, int((says * won > 0).sum())


def columns_for(rows: TableRows, fields: str) -> list[FileColumn]:
    return [column for field, column in rows.used.items() if re.fullmatch(fields, base_of(field))]


def titles(columns: Sequence[FileColumn]) -> str:
    return " and ".join(column.title for column in columns)


def check_agreement(
    rows: TableRows, ours: str, theirs: str, against: pl.Series, along: SupportsInt, *, are_bad: bool = True
) -> None:
    """For two fields that are both read, given as patterns. `are_bad` says that the rows `against` are rejected."""
    first, second = columns_for(rows, ours), columns_for(rows, theirs)
    against = against & rows.skips.is_null()
    if are_many(against.sum(), along) and first and second and not (are_bad and rows.options.skip_invalid):
        names_players = "loser" in rows.used  # then earlier releases passed a single score over
        answers = [Answer(f"By {titles(first)}", rows.dismissing(*second), is_as_before=names_players)]
        answers += [] if names_players else [Answer(f"By {titles(second)}", rows.dismissing(*first))]
        answers += [Answer("Those rows are slips, so leave them out", {"skip_invalid": True})] if are_bad else []
        raise disagreement_question(rows, first, second, against, along, *answers)


def disagreement_question(
    rows: TableRows,
    ours: Sequence[FileColumn],
    theirs: Sequence[FileColumn],
    against: pl.Series,
    along: SupportsInt,
    *answers: Answer,
) -> Question:
    count = int(against.sum())
    text = f"disagrees with {titles(theirs)} in {count:,} of {count + int(along):,} games. How is the winner told?"
    return rows.question(text, titles(ours), against, *answers)


def is_about_another_matter(column: FileColumn) -> bool:
    return bool(re.search(ANOTHER_MATTER, " ".join(column.words)))


def plainly_says_who_won(column: FileColumn, sides: Sequence[FileColumn] = ()) -> bool:
    """As `set winner` and `home_win` do, but not `shootout_winner`."""
    known = {*FILLERS, *(word for side in sides for word in side.words)}
    is_plain = all(word in known or re.fullmatch(OUTCOME, word) for word in column.words)
    return is_plain and column.has_word(OUTCOME) and not is_about_another_matter(column)


class Hearing:
    """For games of two sides. `side_named` says which side each cell of a column names."""

    def __init__(self, rows: TableRows, sides: Sequence[str], side_named: Callable[[pl.Series], pl.Series]) -> None:
        self.rows, self.sides, self.side_named = rows, sides, side_named
        self.names = [rows.used[field] for field in sides if field in rows.used]
        self.players = columns_for(rows, r"(player|opponent).*")

    def settle(self, won: pl.Series, is_level: pl.Series) -> pl.Series:
        """Who won. That differs from `won` only where the scores are level, and no word says that it is a draw."""
        rows = self.rows
        settled = won
        won = won.set(rows.skips.is_not_null(), None)  # a row of totals is no evidence
        for column in rows.spare():
            if not column.sample or is_about_another_matter(column) or (says := self.testimony(column, won)) is None:
                continue
            says = won.zip_with(self.parts_of_matches(column, says, won), says)
            against, along = compare(says, won)
            count = int(against.sum())
            is_plain = plainly_says_who_won(column, self.names)
            varies = says.drop_nulls().n_unique() > 1
            if not (column.has_word(OUTCOME) or (is_steady(along, count) and varies)):
                continue
            has_loose_flags = not is_plain and self.flags_in(column) - self.stated_code(column).keys()
            if has_loose_flags and are_many(count, along) and not (varies and column.has_word(WINNER)):
                continue  # as under `Prize won`: they fit the winners neither way round
            if are_many(count, along) or count > along:
                raise contradiction(rows, [column], ["result" if column.kind == "scores" else "winner"], against, along)
            if is_plain:
                object_to_witness(rows, [column], against)
            if "winner" not in rows.used and "winner" not in rows.declined:
                settled = says.zip_with(self.tie_breaks(column, says, is_level & rows.skips.is_null()), settled)
        return settled

    def parts_of_matches(self, column: FileColumn, says: pl.Series, won: pl.Series) -> pl.Series:
        """Where each map or set has a row, `match_winner` need only have won most of its match's rows. These are the
        rows of the matches in which it did."""
        rows = self.rows
        if not (column.has_word("match|series") and any(each.has_word(PART) for each in rows.table)):
            return rows.blank.is_not_null()
        rows.needs_whole_table |= (says != won).any()
        ours, theirs = (rows[side] for side in self.sides)
        parts = pl.DataFrame({"winner": ours.zip_with(says > 0, theirs), "loser": theirs.zip_with(says > 0, ours)})
        parts = parts.select(match=pl.struct("winner", "loser").rle_id(), lead=says * won)
        return parts.select(pl.sum("lead").over("match") > 0).to_series()

    def testimony(self, column: FileColumn, won: pl.Series) -> pl.Series | None:
        """Who won, by a column of flags, names or results. None for any other."""
        if flags := self.flags_in(column):
            marks = marks_in(self.rows.cells_of(column), flags)
            code = self.stated_code(column)
            code = code if set(marks.unique().drop_nulls()) <= code.keys() else code_of(marks, won)
            return leads_by(self.rows.decide(f"the flags of {column.label}", code), marks)
        if repeats_row(column, self.players) and (column.has_word(OUTCOME) or self.leans(column, won)):
            return self.side_named(self.rows.cells_of(column)) * (-1 if column.has_word(LOSING) else 1)
        if column.has_word(OUTCOME) and column.kind == "scores":
            leads = leads_in(self.rows.cells_of(column))
            return leads if (leads < 0).any() else None  # or else the winner's score comes first
        return None

    def leans(self, column: FileColumn, won: pl.Series) -> bool:
        """Whether its first cells mostly name the winner, or mostly the loser. Most columns can be left at that."""
        rows = zip(column.head, *(side.head for side in self.names), won.head(SAMPLE), strict=False)
        agreements = [((cell in sides[:1]) - (cell in sides[1:])) * (lead or 0) for cell, *sides, lead in rows]
        return 2 * abs(sum(agreements)) >= sum(map(abs, agreements))

    def flags_in(self, column: FileColumn) -> set[str]:
        """Its marks, if it holds up to three, and little else but a total or a slip."""
        counts = Counter(column.sample)
        if len(counts) > MOST_SPELLINGS:
            return set()
        known = {*FLAGS, *COLOURS, *self.stated_code(column)}
        flags = set(
            list(dict.fromkeys(mark for text, _ in counts.most_common() if (mark := mark_of(text)) in known))[:3]
        )
        others = sum(count for text, count in counts.items() if mark_of(text) not in flags)
        return flags if others <= min(2, counts.total() // 4) else set()

    def stated_code(self, column: FileColumn) -> dict[str, int]:
        """The marks that cannot be read the other way: words such as `home`, and a flag under `home_win`."""
        code = {word: LEADS[result] for word, result in WORDS.items() if word not in (*FLAGS, *COLOURS)}
        if len(self.names) == 2:
            for marks in (*marks_of(*self.names), [side.header.lower() for side in self.names]):
                code |= {mark: lead for mark, lead in zip(marks, (1, -1), strict=True) if mark not in FLAGS}
        if column.has_word(LOSING):
            code = {mark: -lead for mark, lead in code.items()}
        if side := side_in_header(self.rows, column, self.sides):
            code |= dict.fromkeys(RAISED, side) | dict.fromkeys(LOWERED, -side)
        return code

    def tie_breaks(self, column: FileColumn, says: pl.Series, is_level: pl.Series) -> pl.Series:
        """The rows with level scores that this column decides."""
        rows = self.rows
        decides = (is_level & (says != 0)).fill_null(False)
        if not decides.any():
            return decides
        # A 0 may only mean that nobody won, unless the row has marks in place of scores.
        is_doubtful = marks_in(rows.cells_of(column), LOWERED).is_not_null() & ~rows["is_scoreless"]
        if says_yes_or_no(rows, column, self.sides):
            decides &= ~is_doubtful
        if not decides.any():
            return decides
        is_plain = plainly_says_who_won(column, self.names) and not (decides & is_doubtful).any()
        if not (is_plain or column.has_word(LOSING)):
            yes = Answer("Yes", rows.dismissing(winner=column))
            no = Answer("No, those games are draws", rows.dismissing(column), is_as_before=True)
            text = "names a side where the scores are level. Did that side win?"
            raise rows.question(text, column.title, decides, yes, no)
        rows.use("tie-break", column)
        return decides


def leads_in(results: pl.Series) -> pl.Series:
    """Who won, by cells such as `3-1`."""
    ours, theirs = results.str.extract_groups(r"^([0-9]{1,9}) ?[-–:] ?([0-9]{1,9})$").struct.unnest().cast(pl.Int64)
    return (ours - theirs).sign().cast(pl.Int8)


def ahead_in(rows: TableRows, pair: Sequence[FileColumn]) -> pl.Series:
    ours, theirs = (rows.cells_of(column).cast(pl.Float64, strict=False).fill_nan(None) for column in pair)
    return (ours - theirs).sign()


def check_counts(rows: TableRows, score_of: dict[str, str], won: pl.Series, scores: Sequence[FileColumn] = ()) -> None:
    """Unused pairs such as `Games A` and `Games B`. `score_of` has the two fields of names, each with that of its
    score. `won` is by the columns `scores`, or else by a word."""
    if rows.options.low_wins or not score_of.keys() <= rows.used.keys():
        return
    for pair in score_pairs(rows.spare(), *(rows.used[side] for side in score_of)):
        if not all(map(counts_wins, pair)):
            continue
        against, along = compare(ahead_in(rows, pair), won.set(rows.skips.is_not_null(), None))
        count = int(against.sum())
        must_ask = are_many(count, along)
        if not scores:
            rows.note(f"Won by the side that has less in {titles(pair)}", count)
        elif scores[0].has_word("points|pts|goals") and pair[0].has_word("|".join(PARTS_OF_A_MATCH)):
            must_ask = count > 0  # a match is won by sets, whoever has more points
        elif scores[0].has_word("score|goals") and are_unrelated(along, count):
            must_ask = False  # such as each side's wins so far
        if must_ask:
            raise contradiction(rows, pair, list(score_of.values()), against, along, scores)


def check_sets(rows: TableRows, won: pl.Series) -> None:
    """Unused columns such as `Set 1` and `Set 2`, each with both scores."""
    sets = of_kind((column for column in rows.spare() if set_number(column)), "scores")
    if len(sets) > 1 and not rows.options.low_wins:
        ahead = pl.select(pl.sum_horizontal(leads_in(rows.cells_of(column)) for column in sets).sign()).to_series()
        against, along = compare(ahead, won)
        if are_many(against.sum(), along) and (ahead < 0).any():  # or the winner's points come first
            used = columns_for(rows, OUTCOMES)
            by_sets = rows.dismissing(*used)["columns"] | {"each_set": ",".join(column.label for column in sets)}
            as_read = Answer(f"By {titles(used)}", rows.dismissing(*sets), is_as_before=True)
            answers = [Answer("By the sets", {"columns": by_sets}), as_read]
            raise disagreement_question(rows, sets, used, against, along, *answers)


def check_remarks(rows: TableRows, won: pl.Series) -> None:
    """An unused column such as `Status` may say that a game was drawn, or never played."""
    for column in [] if "result" in rows or "result" in rows.declined else rows.spare():
        if not column.has_word(REMARKS):
            continue
        cells = rows.cells_of(column).str.to_lowercase()
        is_drawn = cells.is_in(["draw", "drawn", "tie", "tied"]) & (won != 0) & ("loser" in rows)
        is_forfeit = cells.str.contains(FORFEIT_WORD.pattern) & ~cells.str.contains(r"time|default \w")
        marked = is_drawn | is_forfeit | cells.str.contains(f"^(?:{CALLED_OFF.pattern})$")
        if (marked := marked & won.is_not_null() & rows.skips.is_null()).any():
            raise rows.question(
                f"says {cells.filter(marked)[0][:60]!r} here. Does this column count?",
                column.title,
                marked,
                Answer("Yes: a draw is a draw, and what was not played is left out", rows.dismissing(result=column)),
                Answer("No", rows.dismissing(column), is_as_before=True),
            )


def witnesses_of_seats(rows: TableRows) -> Iterator[tuple[Sequence[FileColumn], pl.Series]]:
    """The unused columns that name or mark a game's winner, with a cell for each seat."""

    def holds_marks(column: FileColumn) -> bool:
        return all(text.lower() in (*WON, *NO, *WORDS, "loser") for text in set(column.sample))

    players = columns_for(rows, r"player\d")
    spare = [each for each in rows.spare() if plainly_says_who_won(each, players) and not each.has_word(LOSING)]
    groups = one_for_each(players, list(filter(holds_marks, spare))) if players else []
    for group in groups:  # such as `Player 1 win` to `Player 4 win`
        cells = (pl.when(pl.col("side") == str(seat)).then(rows.cells_of(each)) for seat, each in enumerate(group, 1))
        yield group, rows.evaluate(pl.coalesce(cells))
    for column in spare:
        is_alone = not any(column in group for group in groups)
        if is_alone and column.sample and (holds_marks(column) or column.kind == "name"):
            yield [column], rows.cells_of(column)


def names_the_seat(rows: TableRows, field: str) -> pl.Expr:
    """Whether a game's first cell of this field has the seat's player, team or side."""
    first = pl.col(field).str.to_lowercase().first(ignore_nulls=True).over("start")
    own = (pl.col(each) for each in ("player", "name of player", "team", "side") if each in rows)
    return pl.any_horizontal(first == each.str.to_lowercase() for each in own).fill_null(False)


def hear_witnesses_of_seats(rows: TableRows, is_best: pl.Expr) -> pl.Series:
    """Returns verdicts for the games in which a column settles a tie for first place."""
    verdicts = rows.blank.cast(pl.Float64)
    for columns, cells in witnesses_of_seats(rows):
        rows["witness"] = cells.str.to_lowercase()
        is_named = names_the_seat(rows, "witness") & (len(columns) == 1)  # a seat's own 1 is no side's number
        seats = rows.cells.select(
            "start", marked=(is_named | pl.col("witness").is_in(WON)).fill_null(False), best=is_best
        )
        marked = pl.col("marked")
        best = pl.col("best")
        is_first_seat = seats["start"].is_first_distinct()
        speaks, agrees = (marked.any() & ~marked.all()).over("start"), (marked & best).any().over("start")
        settles_a_tie = speaks & agrees & (best & ~marked).any().over("start")
        seats = seats.select(
            against=speaks & ~agrees, along=speaks & agrees, verdict=pl.when(settles_a_tie).then(marked)
        )
        against = seats["against"] & is_first_seat
        along = (seats["along"] & is_first_seat).sum()
        if are_many(against.sum(), along) or against.sum() > along:
            raise contradiction(rows, columns, ["winner"], against, along)
        object_to_witness(rows, columns, against)
        if seats["verdict"].count() and not rows["verdict"].count() and "winner" not in rows.declined:
            rows.use("tie-break", columns[0])
            verdicts = seats["verdict"].cast(pl.Float64)
    return verdicts


def object_to_witness(rows: TableRows, columns: Sequence[FileColumn], against: pl.Series) -> None:
    advice = f"if it is about something else, give {Answer('', rows.dismissing(*columns)).line}"
    rows.object_to(against, titles(columns), f"says that another side won; {advice}")


def contradiction(
    rows: TableRows,
    columns: Sequence[FileColumn],
    fields: Sequence[str],
    against: pl.Series,
    along: SupportsInt,
    scores: Sequence[FileColumn] = (),
) -> Question:
    """The question for unused columns that could be read as these fields, and that disagree with the `scores`, or
    else with the result."""
    has_named_winner = "loser" in rows.used
    used = scores or columns_for(rows, "winner" if has_named_winner else OUTCOMES)
    answers = []
    only_one_has_scores = not scores and (len(fields) == 2 or used == columns_for(rows, SCORES))
    if not along and not rows.options.low_wins and only_one_has_scores:
        answers.append(Answer("Both are right, since the lowest score wins", {"low_wins": True}))
    if len(fields) == len(columns) and not (columns[0].has_word(LOSING) or has_named_winner):
        instead = dict(zip(fields, columns, strict=True))
        answers.append(Answer(f"By {titles(columns)}", rows.dismissing(*used, **instead)))
    answers.append(Answer(f"By {titles(used)}", rows.dismissing(*columns), is_as_before=True))
    return disagreement_question(rows, columns, used, against, along, *answers)
