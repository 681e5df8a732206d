"""The frame that every reader of games fills."""

import re
from functools import partial

import polars as pl

from ledger.importers.files.fields import FIELDS, column_for
from ledger.importers.files.numbers import plain
from ledger.importers.files.rows import FileRows, ParsedFile
from ledger.importers.files.spilling import reordered

SEPARATOR = "\x1f"  # between names, which hold no control character
LAST_ROUND = 1e10
# Rounds that have names, and where they stand among those that have numbers.
STAGES = {
    r"rr|round ?robin|groups?( stage| [a-z])?": 0.0,
    r"qf|quarter[- ]?finals?": LAST_ROUND - 8,
    r"sf|semi[- ]?finals?": LAST_ROUND - 4,
    r"br|bronze.*|(third|3rd)[- ]place.*": LAST_ROUND - 3,
    r"f|(the |grand )?finals?": LAST_ROUND - 2,
}
CHESS_960 = ("chess960", "960", "fischerandom", "fischerrandom", "fischerrandomchess", "frc", "freestyle")

# What an import knows of a game besides its declared fields, its `line` and its date, with the usual values.
OWN_COLUMNS = {
    "id": pl.lit(None, pl.String),
    "keyed_scores": pl.lit(None, pl.String),  # with time and players, what the id of a table's row is made from
    "tags_and_moves": pl.lit(None, pl.String),  # the same for a PGN game
    "bare_scores": pl.lit(None, pl.String),  # `1 0` for a named winner's 3-1, which release 0.2.0 stored as that
    "objection": pl.lit(None, pl.String),  # see `FileRows.object_to`
    "round": pl.lit(LAST_ROUND),
    "from_site": pl.lit(False),  # the id is a site's own, and its exports differ in detail
    "any_order": pl.lit(False),  # the order of the seats may change when the file is sorted
}


def seat_players(rows: FileRows, first: pl.Series, second: pl.Series) -> pl.Series:
    if (same := first == second).any():
        rows.reject(same, None, "'" + first + "' plays against themselves")
    return rows.evaluate(pl.concat_str(first, second, separator=SEPARATOR, ignore_nulls=True))


def skip_unfinished(rows: FileRows, scores: pl.Series) -> None:
    """Comes before the dates are read, since a fixture has none yet, or one in the future."""
    rows.skip(scores.is_null() & rows.faults.is_null(), "unfinished")


def finish_games(
    rows: FileRows, dates: pl.DataFrame, players: pl.Series, scores: pl.Series, **given: pl.Series
) -> ParsedFile:
    """`given` has fields of `Game`, and OWN_COLUMNS. Where a game has `places`, its `scores` only go into its id."""
    if "id" not in given or given["id"].has_nulls():
        given["keyed_scores"] = given["bare_scores"].fill_null(scores) if "bare_scores" in given else scores
    if "places" in given and given["places"].count():
        scores = rows.blank.zip_with(given["places"].is_not_null(), scores)
    given |= {"players": players.str.split(SEPARATOR), "scores": scores}
    if wanted := rows.options.variant:  # in its own pool, a variant is the standard game
        variant = parse_variant(wanted) or ""
        spellings = CHESS_960 if variant in CHESS_960 else [variant]
        rows.skip(~given.pop("variant", rows.blank).fill_null("").is_in(spellings), "of another variant")
    games = dates.with_columns(
        line=rows["line"].cast(pl.Int64),
        **{name: column_for(field, given.get(name)) for name, field in FIELDS.items()},
        **{
            name: pl.coalesce(given[name], usual) if name in given and given[name].count() else usual
            for name, usual in OWN_COLUMNS.items()
        },
    )
    rows.note("Of a variant, which --variant NAME rates in a pool of its own", games["variant"].count())
    if games["variant"].count() or games["computers"].count():
        is_unrated = pl.any_horizontal(pl.col("unrated", "variant", "computers").is_not_null())
        games = games.with_columns(unrated=pl.when(is_unrated).then(True))
    parsed = rows.finish(games)
    if parsed.skipped:  # a site never takes a result back, but its older export has the game still running
        unplayed = games.filter(rows.skips.is_in(["unfinished", "forfeit", "bye"]), ~pl.col("from_site"))
        parsed.unplayed.append(unplayed.select("id", "at", "players").drop_nulls("id"))
    return parsed


def read_rounds(rows: FileRows, field: str) -> pl.Series:
    """Numbers that sort as the rounds were played."""
    written = {plain(text) for text in rows[field].unique().drop_nulls()} if field in rows else set()
    rows.decide("rounds before a last 16", written & {f"r{2**power - 1}" for power in range(4, 9)})
    return rows.parse(field, partial(parse_round, written=written), pl.Float64)


def parse_round(text: str, written: set[str]) -> float | None:
    """`9.2` comes after `9` and before `10`. `R16` is the last 16, unless the file has an `R15`."""
    text = plain(text)
    left = re.fullmatch(r"(?:r|round of |last )(16|32|64|128|256)", text)
    if left and f"r{int(left[1]) - 1}" not in written:
        return LAST_ROUND - int(left[1])
    if qualifying := re.fullmatch(r"q(\d)", text):
        return int(qualifying[1]) - 10
    numbered = r"(?:r|rd|round|(?:match ?)?(?:week|day))?\.? ?(\d{1,6})(?:[.-](\d{1,4}))?(?:[.-](\d{1,4}))?"
    if match := re.fullmatch(numbered, re.sub(r"(st|nd|rd|th) round$", "", text)):
        number, board, game = (int(part or 0) for part in match.groups())
        return number + board / 1e4 + game / 1e8
    return next((order for stage, order in STAGES.items() if re.fullmatch(stage, text)), None)


def parse_variant(text: str) -> str | None:
    """One spelling for PGN's `King of the Hill` and NDJSON's `kingOfTheHill`. None is standard chess."""
    variant = re.sub(r"[\W_]", "", plain(text))[:50]
    return None if variant in ("", "standard", "normal", "chess", "classical") else variant


def oldest_first(games: pl.DataFrame) -> pl.DataFrame:
    """Turns a newest-first file round, so that its games of one instant are in the order of play too."""
    if games["at"].is_sorted() or not games["at"].is_sorted(descending=True):
        return games
    return reordered(games, pl.int_range(games.height, eager=True).reverse())
