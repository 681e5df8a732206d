"""All that says who won must agree. A disagreement in a few rows is a slip, and in many a question.

Columns that no field has taken are heard too. Who won a game of two sides is 1 for the first, -1 for the second, and 0
for neither.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import SupportsInt

import polars as pl

from ledger.importers.files.rows import SAMPLE
from ledger.importers.files.scores import NO, WORDS, YES
from ledger.importers.questions import Answer, Question
from ledger.importers.table_view import base_of
from ledger.importers.tables.columns import LOSING, WINNING, FileColumn, counts_wins, marks_of, repeats_row, score_pairs
from ledger.importers.tables.fields import words
from ledger.importers.tables.flags import (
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
from ledger.importers.tables.table_rows import TableRows

SCORES = r".*score\d?|each_set"  # as patterns of fields
OUTCOMES = rf"{SCORES}|result|winner|.*place\d?"
OUTCOME = f"{WINNING}|{LOSING}|result|outcome"
FILLERS = words("set match game is has was did who the of side team player p name flag index id code final overall")
ANOTHER_MATTER = (
    r"\b(toss|first|half|ht|htr|streak|last|prev\w*|pred\w*|expected|pick|bet|odds|prob\w*|favou?rite|seed|score|goals"
    r"|points|margin|(set|game|leg|map|round|period) \d)"
)
FEWEST_STEADY = 8  # games that must point one way before a column with any header is taken to say who won
WON = (*YES, "w", "win", "won", "winner")


def are_many(against: SupportsInt, along: SupportsInt) -> bool:
    """Whether so many games disagree that a column may be misread."""
    return int(against) >= 2 and 5 * int(against) > int(along)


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
        rows, settled = self.rows, won
        won = won.set(rows.skips.is_not_null(), None)  # a row of totals is no evidence
        for column in rows.spare():
            if not column.sample or is_about_another_matter(column) or (says := self.testimony(column, won)) is None:
                continue
            along, against = int((says * won > 0).sum()), int((says * won < 0).sum())
            is_steady = along + against >= FEWEST_STEADY and 10 * min(along, against) <= max(along, against)
            if not (column.has_word(OUTCOME) or (is_steady and says.drop_nulls().n_unique() > 1)):
                continue
            if are_many(against, along) or against > along:
                field = "result" if column.kind == "scores" else "winner"
                raise contradiction(rows, {field: column}, says * won < 0, along)
            if plainly_says_who_won(column, self.names):
                object_to_witness(rows, column, says * won < 0)
            if "winner" not in rows.used and "winner" not in rows.declined:
                settled = says.zip_with(self.tie_breaks(column, says, is_level & rows.skips.is_null()), settled)
        return settled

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
            cells = self.rows.cells_of(column)
            leads = {text: lead_in(text) for text in cells.unique().drop_nulls()}
            if -1 in leads.values():  # or the winner's score comes first
                return cells.replace_strict(leads, default=None, return_dtype=pl.Int8)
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
        known = {*FLAGS, *self.stated_code(column)}
        flags = set(
            list(dict.fromkeys(mark for text, _ in counts.most_common() if (mark := mark_of(text)) in known))[:3]
        )
        others = sum(count for text, count in counts.items() if mark_of(text) not in flags)
        return flags if others <= min(2, counts.total() // 4) else set()

    def stated_code(self, column: FileColumn) -> dict[str, int]:
        """The marks that cannot be read the other way: words such as `home`, and a flag under `home_win`."""
        code = {word: LEADS[result] for word, result in WORDS.items() if word not in FLAGS}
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


def lead_in(result: str) -> int | None:
    both = re.fullmatch(r"(\d{1,9}) ?[-–:] ?(\d{1,9})", result)
    return (int(both[1]) > int(both[2])) - (int(both[1]) < int(both[2])) if both else None


def check_counts(rows: TableRows, score_of: dict[str, str], won: pl.Series) -> None:
    """Where only a word says who won, a spare pair such as `Games A` and `Games B` must bear it out.

    `score_of` has the two fields of names, each with that of its score.
    """
    if rows.options.low_wins or not score_of.keys() <= rows.used.keys():
        return
    for pair in score_pairs(rows.spare(), *(rows.used[side] for side in score_of)):
        if counts_wins(pair[0]):
            ours, theirs = (rows.cells_of(column).cast(pl.Float64, strict=False).fill_nan(None) for column in pair)
            agreement = (ours - theirs).sign() * won
            if are_many((agreement < 0).sum(), along := (agreement > 0).sum()):
                raise contradiction(rows, dict(zip(score_of.values(), pair, strict=True)), agreement < 0, along)
            rows.note(f"Won by the side that has less in {titles(pair)}", (agreement < 0).sum())


def hear_witnesses_of_seats(rows: TableRows, is_best: pl.Expr) -> pl.Series:
    """For a row for each seat. Returns verdicts for the games in which a column settles a tie for first place."""
    verdicts = rows.blank.cast(pl.Float64)
    own = [pl.col(field).str.to_lowercase() for field in ("player", "name of player", "team", "side") if field in rows]
    for column in rows.spare():
        is_mark = all(text.lower() in (*WON, *NO, *WORDS, "loser") for text in set(column.sample))
        if not (plainly_says_who_won(column) and (is_mark or column.kind == "name")):
            continue
        if column.has_word(LOSING) or not column.sample:
            continue
        rows["witness"] = rows.cells_of(column).str.to_lowercase()
        is_named = pl.any_horizontal(pl.col("witness").first(ignore_nulls=True).over("start") == each for each in own)
        seats = rows.cells.select(
            "start", marked=(is_named | pl.col("witness").is_in(WON)).fill_null(False), best=is_best
        )
        marked, best, is_first_seat = pl.col("marked"), pl.col("best"), seats["start"].is_first_distinct()
        speaks, agrees = (marked.any() & ~marked.all()).over("start"), (marked & best).any().over("start")
        settles_a_tie = speaks & agrees & (best & ~marked).any().over("start")
        seats = seats.select(
            against=speaks & ~agrees, along=speaks & agrees, verdict=pl.when(settles_a_tie).then(marked)
        )
        against, along = seats["against"] & is_first_seat, (seats["along"] & is_first_seat).sum()
        if are_many(against.sum(), along) or against.sum() > along:
            raise contradiction(rows, {"winner": column}, against, along)
        object_to_witness(rows, column, against)
        if seats["verdict"].count() and not rows["verdict"].count() and "winner" not in rows.declined:
            rows.use("tie-break", column)
            verdicts = seats["verdict"].cast(pl.Float64)
    return verdicts


def object_to_witness(rows: TableRows, column: FileColumn, against: pl.Series) -> None:
    ignore = Answer("", rows.dismissing(column))
    rows.object_to(
        against, column.title, f"says that another side won; if it is about something else, give {ignore.line}"
    )


def contradiction(rows: TableRows, spare: dict[str, FileColumn], against: pl.Series, along: SupportsInt) -> Question:
    """The question for spare columns that often disagree with the result. Each could be read as its field."""
    columns = list(spare.values())
    has_named_winner = "loser" in rows.used
    used = columns_for(rows, "winner" if has_named_winner else OUTCOMES)
    answers = []
    if not along and not rows.options.low_wins and (len(columns) == 2 or used == columns_for(rows, SCORES)):
        answers.append(Answer("Both are right, since the lowest score wins", {"low_wins": True}))
    if not (columns[0].has_word(LOSING) or has_named_winner):
        answers.append(Answer(f"By {titles(columns)}", rows.dismissing(*used, **spare)))
    answers.append(Answer(f"By {titles(used)}", rows.dismissing(*columns), is_as_before=True))
    return disagreement_question(rows, columns, used, against, along, *answers)
