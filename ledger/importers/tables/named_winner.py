"""Tables whose columns name a winner and a loser, perhaps with the score in one cell."""

import polars as pl

from ledger.importers.files.names import simplified
from ledger.importers.files.scores import DRAW, TWO_NUMBERS, WIN, parse_flag, parse_result, parse_sets
from ledger.importers.tables.evidence import check_agreement
from ledger.importers.tables.outcomes import (
    LOW_WINS,
    WITHOUT_SCORE,
    decide,
    lead,
    read_points,
)
from ledger.importers.tables.table_rows import TableRows

RETIRED = r"(?i)\b(ret|retd|rtd|retired|def|dq|dsq|ab[dn]|aban\w*|unfinished)\b"


def read_named_winner(rows: TableRows, score_fields: list[str]) -> tuple[pl.Series, pl.Series]:
    """The two scores, and whether they only stand for places, as `read_outcome` gives them for other tables."""
    points = read_points(rows, score_fields)
    verdict = winner_or_draw(rows, points)
    if points.count():
        return decide(rows, points.fill_null(verdict), points, verdict, "winner")
    no_places = rows.blank.is_not_null()
    for field in ("score", "result"):
        if rows[field].str.contains(TWO_NUMBERS).any():
            scores = scores_in(rows, field, verdict).fill_null(verdict)
            rows["bare_scores"] = pl.when(scores != verdict).then(verdict)
            return scores, no_places
        if field == "score" and rows[field].str.contains(r"\d").any():
            rows.ignore(field)  # one number, such as the winner's points
    return verdict, no_places


def winner_or_draw(rows: TableRows, points: pl.Series) -> pl.Series:
    """The named winner won, unless the row is marked as a draw or has a level score."""
    drawn = rows.parse("draw", parse_flag, pl.Boolean).fill_null(False)
    for field in ("result", "score"):
        if field in rows:
            drawn |= (lead(rows.attempt(rows[field], parse_result)[0]) == 0).fill_null(False)
    if simplified(rows.headers["winner"]) == "winnertie":
        drawn |= (lead(points) == 0).fill_null(False)
    return rows.evaluate(pl.when(drawn).then(pl.lit(DRAW)).otherwise(pl.lit(WIN)))


def scores_in(rows: TableRows, field: str, verdict: pl.Series) -> pl.Series:
    """The scores and sets that bear the verdict out. A plain score that does not is a fault of its row."""
    cells = rows[field]
    is_retired = cells.str.contains(RETIRED).fill_null(False)
    has_numbers = cells.str.contains(TWO_NUMBERS).fill_null(False)
    finished = rows.evaluate(pl.when(has_numbers & ~is_retired).then(cells))
    sets = rows.attempt(finished, parse_sets)[0]
    plain = rows.attempt(rows.blank.zip_with(sets.is_not_null(), finished), parse_result)[0]
    scores = plain.fill_null(sets)

    against = (lead(plain) < 0).sum()
    low_wins = rows.options.low_wins or against > max((lead(scores) > 0).sum(), 1)
    won = lead(verdict)
    ahead = -lead(plain) if rows.decide("the low score wins", low_wins) else lead(plain)
    advice = f"says that the winner lost; if these are not the winner's and the loser's scores, give --column {field}="
    check_agreement(rows, "winner", field, ahead * won < 0, (lead(sets).fill_null(ahead) * won > 0).sum())
    rows.object_to(ahead * won < 0, field, "'" + cells + f"' {advice}")
    rows.object_to((won == 0) & (ahead != 0), field, "the scores differ, but the game is marked as a draw")
    if low_wins:
        rows.note(LOW_WINS, (ahead > 0).sum())

    is_kept = (lead(scores) == won).fill_null(False)
    is_lost = (has_numbers | is_retired) & plain.is_null() & ~is_kept
    rows.note(WITHOUT_SCORE, (is_lost & rows.skips.is_null()).sum())
    rows["has_no_score"] = ~is_kept
    return scores.zip_with(is_kept, rows.blank)
