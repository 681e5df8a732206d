"""The tables that `rebuild` writes, each as a run of frames. docs/analysis.md describes the columns."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ledger.queries.boards.seasons import seasons_of
from ledger.queries.fair_play.verdicts import describe
from ledger.queries.frames import categories_of, frame_of, names_of
from ledger.queries.hindsight.answers import DRIFT, SPREAD, fits_of, is_shown
from ledger.snapshots import names_in
from ledger.store.pages import lines_as_frame
from projections.days import date_of, day_of, end_of
from projections.errors import Problem, Refused, suggest
from projections.events.fields import Field
from projections.recorded.timeline import GAME, KINDS, PLAYED, side_numbers
from projections.records import Array, spans
from projections.state.pool import Pool
from projections.views.game_fields import SHOWN_FIELDS, values_of
from projections.views.ratings import SPARED_FOR, Ratings
from projections.views.snapshot import Snapshot
from projections.views.standings import UNRANKED, ContextStandings, Standings

CHUNK = 200_000  # rows in memory at a time, roughly
MAX_BOARDS = 100_000
_INTERVALS = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
_CONTEXT = next(field for field in SHOWN_FIELDS if field.name == "context")
_TYPES: dict[str, Any] = {
    **dict.fromkeys(
        ("position", "rank", "games", "players", "batch", "side", "sides", "side2", "place1", "place2"), pl.Int64
    ),
    **dict.fromkeys(("listed", "placements", "party"), pl.Int64),
    **dict.fromkeys(("rating", "deviation", "volatility", "keep", "before", "after", "base", "increment"), pl.Float64),
    **dict.fromkeys(("score", "expected", "score1", "score2", "share", "share1", "share2", "spared"), pl.Float64),
    **dict.fromkeys(("provisional", "in_force", "keep_wins", "refund", "left", "protected"), pl.Boolean),
    **dict.fromkeys(("as_of", "day", "last_played"), pl.Date),
    **dict.fromkeys(("at", "recorded", "since", "began", "ended"), pl.Datetime("us", "UTC")),
}
_TYPES |= {"date": pl.Date, "low": pl.Float64, "high": pl.Float64, "group": pl.Int64}
_TYPES |= {"context_rating": pl.Float64}
_TYPES |= dict.fromkeys(("is_latest", "is_peak"), pl.Boolean)
_COLUMNS = {
    "standings": "as_of pool category rank player rating deviation volatility games provisional level last_played"
    " position name season",
    "postings": "pool category at day event position kind player score expected before after deviation volatility"
    " games side share name left party protected spared spared_for context context_rating",
    "games": "pool category at day event position status players player1 player2 score1 score2 others base increment"
    " neutral sides side2 place1 place2 share1 share2 weight name1 name2",
    "verdicts": "position event type recorded author in_force player reason since keep_wins merged_into pool target"
    " batch note refund",
    "seasons": "pool season category began ended games listed champion name rating position keep deviation placements",
    "hindsight": "pool category player name date rating low high games group is_latest is_peak position",
    "contexts": "as_of pool context rank player rating deviation games level last_played position name season",
}
# A fit takes longer than all of the other tables, and few pools list contexts.
USUAL_TABLES = [table for table in _COLUMNS if table not in ("hindsight", "contexts")]
SCHEMAS = {
    table: pl.Schema({name: _TYPES.get(name, pl.String) for name in names.split()}) for table, names in _COLUMNS.items()
}
SCHEMAS["games"].update(pl.Schema({field.name: field.kind for field in SHOWN_FIELDS}))


def could_be(table: str, columns: Sequence[str]) -> bool:
    """Whether `rebuild` may have written these columns. An earlier release wrote fewer, but never under a dozen."""
    return set(columns) <= set(SCHEMAS[table]) and len(columns) >= min(len(SCHEMAS[table]), 12)


def checked_tables(names: str | Sequence[str] | None, every: str | None, since: object) -> list[str]:
    """The tables that were asked for, by default the usual ones. One string may name several, with commas."""
    given = names.split(",") if isinstance(names, str) else USUAL_TABLES if names is None else names
    tables = list(dict.fromkeys(name.strip().lower() for name in given if name.strip()))
    for name in tables or [""]:
        if name not in SCHEMAS:
            raise Refused(Problem(f"there is no table {name!r}{suggest(name, SCHEMAS)}", "tables"))
    if every is not None and not {"standings", "contexts"}.intersection(tables):
        raise Refused(Problem("applies only to the tables standings and contexts", "every"))
    if since is not None and every is None:
        raise Refused(Problem("is the date of the first board, so it needs `every`", "from"))
    return tables


class Tables:
    def __init__(
        self, snapshot: Snapshot, pool: str | None, every: str | None = None, since: int | None = None
    ) -> None:
        self.snapshot = snapshot
        self.only = pool
        self.every = every
        self.since = since
        self.pools = [snapshot.state.pool(name) for name in (snapshot.state.pools if pool is None else [pool])]

    def frames(self, table: str) -> Iterator[pl.DataFrame]:
        """At least one frame, so that an empty table still has its columns."""
        schema = SCHEMAS[table]
        yield schema.to_frame()
        if table in ("verdicts", "seasons"):
            yield self._verdicts() if table == "verdicts" else self._seasons()
            return
        build = {
            "standings": self._standings,
            "contexts": self._contexts,
            "postings": self._postings,
            "games": self._games,
            "hindsight": self._hindsight,
        }[table]
        for pool in self.pools:
            for frame in build(pool):
                absent = [] if pool.system.has_deviation else ["deviation", "volatility"]
                frame = frame.with_columns(*(pl.lit(None).alias(name) for name in absent), pool=pl.lit(pool.name))
                yield frame.select(schema.names()).cast(schema)

    @cached_property
    def _names(self) -> pl.Series:
        """By player number."""
        numbers = np.arange(len(self.snapshot.state.players) + 1)
        return names_of(self.snapshot, numbers)

    @cached_property
    def _display_names(self) -> pl.Series:
        """By player number."""
        last = len(self.snapshot.state.players)
        given = {player: name for player, name in names_in(self.snapshot).display_names().items() if player <= last}
        names = pl.repeat(None, last + 1, dtype=pl.String, eager=True)
        return names.scatter(list(given), list(given.values())) if given else names

    @cached_property
    def _ids(self) -> pl.Series:
        """By position."""
        log = names_in(self.snapshot).log
        last = self.snapshot.state.position
        parts = [pl.Series([""])]
        for start in range(0, last, CHUNK):
            lines = log.lines(["id"], start, min(start + CHUNK, last))
            assert lines, "the snapshot has replayed these positions"
            parts.append(lines_as_frame(lines).sort("position")["id"])
        return pl.concat(parts, rechunk=True)

    def _contexts(self, pool: Pool) -> Iterator[pl.DataFrame]:
        for context in pool.rulebook.contexts:
            yield from (frame.with_columns(context=pl.lit(context)) for frame in self._standings(pool, context))

    def _standings(self, pool: Pool, context: str | None = None) -> Iterator[pl.DataFrame]:
        snapshot = self.snapshot
        moments = [snapshot.moment] if self.every is None else _period_ends(snapshot, pool, self.every, self.since)
        boards: list[dict[str, Array]] = []
        size = 0
        for number, overall in enumerate(Standings(snapshot, pool).at_each(moments), 1):
            standings = overall if context is None else ContextStandings(overall, context)
            boards.append(_board(standings))
            size += len(standings.rows)
            if size >= CHUNK or number == len(moments):
                columns = {name: np.concatenate([board[name] for board in boards]) for name in boards[0]}
                frame = pl.DataFrame(columns).with_columns(
                    pl.col("rank").replace(UNRANKED, None),
                    player=self._names.gather(columns["player"]),
                    name=self._display_names.gather(columns["player"]),
                    season=pl.Series([season.name for season in pool.rulebook.seasons]).gather(columns["season"]),
                    position=snapshot.state.position,
                    level=pl.col("level").replace("", None),
                )
                frame = frame.sort("as_of", "category", -pl.col("rating"), "player")
                yield frame.with_columns(category=categories_of(pool.system, frame["category"]))
                boards = []
                size = 0

    def _hindsight(self, pool: Pool) -> Iterator[pl.DataFrame]:
        from ledger.queries.hindsight.strengths import Strengths

        for category, fit in fits_of(Ratings(self.snapshot, pool), DRIFT, SPREAD).items():
            strengths = Strengths(fit, {})
            shown = np.flatnonzero(is_shown(self.snapshot, pool, fit.person)[strengths.player_of])
            whole = strengths.frame(shown).with_columns(
                is_latest=np.isin(shown, fit.last), is_peak=np.isin(shown, strengths.peaks())
            )
            for frame in whole.iter_slices(CHUNK):
                yield frame.with_columns(
                    player=self._names.gather(frame["player"]),
                    name=self._display_names.gather(frame["player"]),
                    category=pl.lit(pool.system.category_name(category)),
                    position=self.snapshot.state.position,
                )

    def _results(self, pool: Pool) -> Iterator[Array]:
        count = Standings(self.snapshot, pool).result_count
        for start in range(0, count, CHUNK // 2):
            yield pool.timeline.results.slice(start, min(start + CHUNK // 2, count))

    def _postings(self, pool: Pool) -> Iterator[pl.DataFrame]:
        for results in self._results(pool):
            postings = Ratings(self.snapshot, pool).postings_of(results)
            fields = ("player", "category", "score", "expected", "before", "deviation", "volatility", "games")
            events = frame_of(results, "at", "day", "position", "kind").with_columns(
                self._plain_column(results, _CONTEXT)
            )
            events = events[np.repeat(np.arange(len(results)), results["count"])]
            seats = _seats(pool, results).select("side", "share").hstack(_conduct(pool, results))
            frame = frame_of(postings, *fields, "rating", "spared", "spared_for").hstack(events).hstack(seats)
            frame = frame.with_columns(_context_ratings(pool, results, postings)).filter(pl.col("player") != 0)
            yield frame.with_columns(
                pl.when(pl.col("kind").is_in(PLAYED)).then(pl.col("score", "expected")),
                after="rating",
                spared_for=pl.Series(SPARED_FOR).gather(frame["spared_for"]),
                player=self._names.gather(frame["player"]),
                name=self._display_names.gather(frame["player"]),
                category=categories_of(pool.system, frame["category"]),
                event=self._ids.gather(frame["position"]),
                kind=pl.Series(KINDS).gather(frame["kind"]),
            )

    def _games(self, pool: Pool) -> Iterator[pl.DataFrame]:
        verdicts = self.snapshot.state.verdicts
        for results in self._results(pool):
            games = results[results["kind"] == GAME]
            seats = _seats(pool, games)
            postings = Ratings(self.snapshot, pool).postings_of(games)
            firsts = np.cumsum(games["count"]) - games["count"]
            rated = np.add.reduceat(postings["player"] != 0, firsts) > 0
            replaced, void = (struck.has_each(games["position"]) for struck in (verdicts.replaced, verdicts.void))
            status = np.select([rated, replaced, void], [0, 1, 2], 3)
            named = seats.with_columns(player=self._names.gather(seats["player"]))
            category = categories_of(pool.system, np.maximum.reduceat(postings["category"], firsts))
            yield frame_of(games, "at", "day", "position", "count", "base", "increment").with_columns(
                *(self._plain_column(games, field) for field in SHOWN_FIELDS),
                *(
                    named[name].gather(firsts + seat).alias(f"{name}{seat + 1}")
                    for name in named.columns
                    for seat in (0, 1)
                ),
                name1=self._display_names.gather(seats["player"].gather(firsts)),
                name2=self._display_names.gather(seats["player"].gather(firsts + 1)),
                players="count",
                sides=np.maximum.reduceat(seats["side"].to_numpy(), firsts),
                others=_other_seats(named, firsts, games["count"]),
                increment=pl.when(pl.col("base").is_not_null()).then("increment"),
                category=pl.when(pl.Series(rated)).then(category),
                event=self._ids.gather(games["position"].copy()),
                status=pl.Series(["rated", "replaced", "void", "unrated"]).gather(status),
            )

    def _plain_column(self, games: Array, field: Field) -> pl.Series:
        values, indices = values_of(self.snapshot, games, field)
        return pl.Series(field.name, values, SCHEMAS["games"][field.name]).gather(indices)

    def _seasons(self) -> pl.DataFrame:
        rows = []
        for pool in (pool for pool in self.pools if pool.rulebook.season_starts):
            begun = (row for row in seasons_of(self.snapshot, pool).rows if not row.to_come)
            rows += [asdict(row) | {"pool": pool.name} for row in begun]
        return _frame_from(rows, "seasons")

    def _verdicts(self) -> pl.DataFrame:
        rows = [
            asdict(row) | {"event": row.id, "author": row.by, "merged_into": row.into}
            for row in describe(self.snapshot, self.snapshot.state.decisions.rulings)
            if self.only is None or row.pool in (None, self.only)
        ]
        return _frame_from(rows, "verdicts")


def _period_ends(snapshot: Snapshot, pool: Pool, every: str, since: int | None) -> list[int]:
    """The last moment of each period from the pool's first result on. The snapshot's own moment ends the last."""
    if every not in _INTERVALS:
        raise Refused(Problem(f"unknown period {every!r}{suggest(every, _INTERVALS)}", "every"))
    if since is not None and since > snapshot.moment:
        raise Refused(Problem(f"is after the last board's date, {date_of(snapshot.day)}", "from"))
    if not len(pool.timeline):
        return []
    first = int(pool.timeline.results[0]["day"])
    zone = snapshot.state.zone
    first = first if since is None else max(first, day_of(since, zone))
    days = pl.date_range(date_of(first), date_of(snapshot.day), eager=True)
    starts = days.filter(days.dt.truncate(_INTERVALS[every]) == days).cast(pl.Int32)
    if len(starts) > MAX_BOARDS:
        raise Refused(Problem(f"that is {len(starts):,} boards, and the most is {MAX_BOARDS:,}", "every"))
    return [*(end_of(start - 1, zone) for start in starts if start > first), snapshot.moment]


def _frame_from(rows: list[dict[str, Any]], table: str) -> pl.DataFrame:
    return pl.DataFrame([[row[name] for name in SCHEMAS[table]] for row in rows], SCHEMAS[table], orient="row")


def _seats(pool: Pool, results: Array) -> pl.DataFrame:
    seats = pool.timeline.seats.take(spans(results["first"], results["count"]))
    return frame_of(seats, "player", "score", "place", "share").with_columns(
        score=pl.when(pl.col("place") == 0).then("score"),
        place=pl.col("place").replace(0, None),
        side=side_numbers(seats, results["count"]),
    )


def _context_ratings(pool: Pool, results: Array, postings: Array) -> pl.Series:
    """Each posting's rating in the context of its game, if the pool lists that."""
    ratings = np.full(len(postings), np.nan)
    codes = np.repeat(results["context"], results["count"])
    for index, code in enumerate(pool.rulebook.context_codes):
        ratings = np.where(codes == code, postings["rating"] + postings["offsets"][:, index], ratings)
    return pl.Series("context_rating", ratings, nan_to_null=True)


def _conduct(pool: Pool, results: Array) -> pl.DataFrame:
    """Of each seat: whether it left or was protected, and the number of its party within its game."""
    seats = pool.timeline.seats.take(spans(results["first"], results["count"]))
    frame = frame_of(seats, "left", "protected").with_columns(party=pl.lit(None, pl.Int64))
    if len(queued := np.flatnonzero(seats["party"])):
        games = np.repeat(results["position"], results["count"])
        parties = pl.DataFrame({"seat": queued, "game": games[queued], "code": seats["party"][queued]})
        first_seats = parties.with_columns(pl.col("seat").min().over("game", "code"))
        numbers = first_seats.select(pl.col("seat").rank("dense").over("game").cast(pl.Int64)).to_series()
        frame = frame.with_columns(frame["party"].scatter(queued, numbers))
    return frame


def _board(standings: Standings) -> dict[str, Array]:
    """The rows of `leaderboard --all`, as columns."""
    shown = standings.shown
    rows = standings.rows[shown]
    board = {
        name: rows[name] for name in ("player", "category", "rating", "deviation", "volatility", "games", "season")
    }
    board |= {"as_of": np.full(len(rows), standings.snapshot.day), "rank": standings.ranks[shown]}
    board["last_played"] = rows["day"]
    board["provisional"] = rows["deviation"] > standings.provisional_above
    levels = np.array(["", *standings.tiers])
    board["level"] = levels[standings.tiers_reached[shown]]
    return board


def _other_seats(seats: pl.DataFrame, firsts: Array, counts: Array) -> pl.Series:
    """Each game's seats after the second, as a JSON array; null for a game of two."""
    others = seats[spans(firsts + 2, counts - 2)].with_columns(game=np.repeat(np.arange(len(counts)), counts - 2))
    seat = pl.struct("player", "score", "place", "side", "share").struct.json_encode()
    seat = seat.str.replace_all(r',"(score|place)":null|,"share":1\.0', "")
    texts = others.group_by("game").agg(text=seat.str.join(","))
    return pl.repeat(None, len(counts), dtype=pl.String, eager=True).scatter(texts["game"], "[" + texts["text"] + "]")
