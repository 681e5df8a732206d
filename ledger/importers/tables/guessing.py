"""Readings that the cells of an unknown table would allow. They are offered, and never taken unasked."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise

from ledger.importers.table_view import base_of
from ledger.importers.tables.columns import (
    LOSING,
    NO_SCORES,
    PLACE_WORDS,
    TOTAL,
    FileColumn,
    are_siblings,
    counts_wins,
    holds_rankings,
    of_kind,
    one_for_each,
    repeats_row,
    score_pairs,
    share_among,
)
from ledger.importers.tables.evidence import titles
from ledger.importers.tables.fields import MAX_SEATS
from ledger.importers.tables.headers import fields_of, layout_of
from ledger.importers.tables.inferring import FieldColumns, Shape, each_for_themselves, each_of, first_as, team_of

Guesses = Iterator[tuple[str, FieldColumns]]  # the likeliest first, each with a few words for it
MOST_OUTCOMES = 4
BEST = {"place": "lowest", "score": "highest"}


def guesses(shape: Shape) -> Guesses:
    """Each has only the fields that its layout has a use for, since one that is named is never passed over."""
    dates = {} if "date" in shape.found else first_as("date", of_kind(shape.spare, "date"))
    for words, more in _layouts(shape):
        if layout := layout_of(fields := shape.with_fields(dates | more)):
            wanted = {*map(base_of, more), "date", "game", "player", "place", "score", "result", "score1", "score2"}
            wanted &= fields_of(layout)
            yield (
                words,
                {field: index for field, index in fields.items() if base_of(field) in wanted or field in shape.said},
            )


def _layouts(shape: Shape) -> Guesses:
    names = [column for column in shape.names if column.index != shape.found.get("game")]
    names = [column for column in names if not column.has_word("id")] or names
    winners = [column for place, column in enumerate(names) if place > 1 and repeats_row(column, names[:place])]
    names = [column for column in names if column not in winners]
    winners = [column for column in winners if not column.has_word(LOSING)]
    recurring = [column for column in names if share_among(column, names)]
    recurring = [each for each in names if each in recurring or any(map(partial(are_siblings, each), recurring))]
    untitled = [column for column in names if recurring and column.index >= recurring[0].index and not column.header]
    players = max(untitled, recurring, key=len) or names
    seats = [] if recurring else list(_seats(shape, names))
    if len(players) > 1:
        yield from seats
        yield from _games_in_rows(shape, players, winners)
        return
    yield from seats
    if "player" not in shape.found and (not seats or len(of_kind(shape.spare, "number")) > 2):
        own = [column for column in shape.spare if could_be_a_player(column)]
        if len(own) > 1:
            if holds_rankings(own, but_for_zeros=True):
                yield "A column for each player, with their places", each_of("each_place", own)
            yield "A column for each player, with their scores", each_of("each_score", own)


def _seats(shape: Shape, names: list[FileColumn]) -> Guesses:
    """A game's rows stand together, so its column repeats itself, and that of the players does not."""
    known = shape.found.keys()
    dates = [shape.columns[shape.found["date"]]] if "date" in known else []
    games = [column for column in (*shape.spare, *dates) if stands_in_runs(column)]
    games.sort(key=lambda column: (column.kind == "date", -len(set(column.sample))))
    games = [] if known & {"game", "id"} else games
    game = first_as("game", games)
    if not (game or known & {"game", "id"}):
        return
    outcomes: list[FieldColumns] = [{}] if known & {"place", "score", "result"} else []
    numbers = [] if outcomes else of_kind((each for each in shape.spare if each not in games[:1]), "number")
    for column in sorted(numbers, key=lambda column: not counts_wins(column)):
        fields = ["place", "score"] if "1" in column.sample else ["score"] + ["place"] * (not counts_wins(column))
        outcomes += [{field: column.index} for field in fields]
    names = sorted(names, key=lambda column: column.index != shape.found.get("player"))
    for player in [column for column in names if column not in games][:2]:
        for outcome in outcomes[:MOST_OUTCOMES]:
            own = "".join(f", by the {BEST[field]} {shape.columns[index].title}" for field, index in outcome.items())
            yield f"A row for each player, who is in {player.title}{own}", game | {"player": player.index} | outcome


def stands_in_runs(column: FileColumn) -> bool:
    lengths = [len(list(run)) for _, run in groupby(column.head)]
    return len(column.sample) > 1 and 2 * sum(length > 1 for length in lengths) > len(lengths)


def _games_in_rows(shape: Shape, players: list[FileColumn], winners: list[FileColumn]) -> Guesses:
    half = len(players) // 2
    numbers = [column for column in of_kind(shape.open, "number") if NO_SCORES.isdisjoint(column.words)]
    numbers = [column for column in numbers if column.index > players[0].index]
    groups = one_for_each(players, of_kind(shape.open, "number")) or [numbers]
    for own in groups[:MOST_OUTCOMES] if len(players) <= MAX_SEATS else []:
        if len(own) == len(players) and (len(own) > 2 or own[0].has_word("|".join(PLACE_WORDS))):
            yield f"Each for themselves, by {titles(own)}", each_for_themselves(players, own)
    outcomes = _outcomes(shape, score_pairs(numbers, players[0], players[half]), numbers, winners)
    if len(players) % 2 == 0:
        sides = team_of("player1", players[:half], all_play=True) | team_of("player2", players[half:], all_play=True)
        against = f"{titles(players[:half])} against {titles(players[half:])}"
        for outcome in outcomes[:MOST_OUTCOMES]:
            by = titles([shape.columns[index] for index in outcome.values()])
            yield f"{against}, by {by}" if by else against, sides | outcome
            if half == 1 and "score1" in outcome and not counts_wins(shape.columns[outcome["score1"]]):
                places = {field.replace("score", "place"): index for field, index in outcome.items()}
                yield f"{against}, by the lower of {by}", sides | places
    if len(players) > 2:
        yield "The names are in order of finish", each_of("finishers", players)
    elif len(numbers) != 2 and not of_kind(shape.open, "scores", "word") and "place" not in shape.found:
        for winner, loser in (players, players[::-1]):
            yield f"{winner.title} beat {loser.title}", {"winner": winner.index, "loser": loser.index}


def _outcomes(
    shape: Shape, pairs: list[tuple[FileColumn, FileColumn]], numbers: list[FileColumn], winners: list[FileColumn]
) -> list[FieldColumns]:
    """The columns that could say which of two sides won."""
    outcomes: list[FieldColumns] = [{}] if shape.found.keys() & {"result", "score", "score1", "winner"} else []
    if not pairs and len(numbers) > 2 and len(numbers) % 2 == 0:
        outcomes.append(each_of("each_set", numbers))
    pairs = sorted(pairs, key=lambda pair: not counts_wins(pair[0])) or list(pairwise(numbers[:2]))
    outcomes += [{"score1": ours.index, "score2": theirs.index} for ours, theirs in pairs]
    results = of_kind(shape.spare, "scores", "word")
    if len(sets := of_kind(results, "scores")) > 1:
        outcomes.append(each_of("each_set", sets))
    outcomes += [{"result": column.index} for column in results[:2]]
    outcomes += [{"winner": column.index} for column in winners[:1]]
    return outcomes or [{"result": column.index} for column in numbers]


def could_be_a_player(column: FileColumn) -> bool:
    is_name = re.search(r"[^\W\d]", column.header) and not re.match(TOTAL, column.header)
    return bool(is_name) and column.kind in ("number", "word", "nothing")
