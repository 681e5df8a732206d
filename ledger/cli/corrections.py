"""What a verdict, a season or a re-rating does, as every command shows it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ledger.cli.call import Call
from ledger.cli.output import Output
from projections.views.wording import counted, decimal, signed

if TYPE_CHECKING:
    from ledger.corrections.correction import Correction

_MOST_POSITIONS = 20
_MOST_WRITTEN_OUT = 5  # of the positions of verdicts that were given together


def show_correction(call: Call, correction: "Correction") -> None:
    """The answer to a write, and where it was stored."""
    show_effect(call, correction)
    say_where_stored(call, correction)


def say_where_stored(call: Call, correction: "Correction") -> None:
    if correction.duplicate:
        call.out.say(
            f"A duplicate: the same verdict is in force, at position {correction.position}. Nothing was stored."
        )
    elif correction.dry_run:
        call.out.say("A dry run: nothing was stored.")
    elif len(correction.positions) > _MOST_WRITTEN_OUT:
        undo = f"rating-ledger undo --batch {correction.position}"
        call.out.say(f"Stored up to position {correction.position}. To take it all back: {undo}")
    else:
        call.out.say(f"Stored at position {correction.position}. {how_to_undo(correction.positions)}".rstrip())


def how_to_undo(positions: Sequence[int]) -> str:
    if len(positions) > _MOST_POSITIONS:
        return f"`rating-ledger undo` takes back any of those from position {positions[0]} to {positions[-1]}."
    return f"To take it back: rating-ledger undo {' '.join(map(str, positions))}" if positions else ""


def show_effect(call: Call, correction: "Correction") -> None:
    from ledger.corrections.correction import Move

    call.out.show(correction, lambda: correction_in_words(call.out, correction), correction.rows, Move)
    for consequence in correction.consequences if call.out.format == "csv" else ():  # CSV has room only for the moves
        call.out.say(consequence.text)


def correction_in_words(out: Output, correction: "Correction") -> None:
    if correction.subject:
        out.line(f"{correction.subject[0].upper()}{correction.subject[1:]}:")
    for consequence in correction.consequences:
        out.line(f"- {consequence.text}")
    if not correction.duplicate:
        cost = f", of whom {correction.lost_a_point:,} by a point or more" if correction.lost else ""
        out.line(f"Players who gain: {correction.gained:,}. Players who lose: {correction.lost:,}{cost}.")
        _tables(out, correction)


def _tables(out: Output, correction: "Correction") -> None:
    pools = {row.pool for row in correction.rows} | {row.pool for row in correction.ranks}
    has_teammates = any(move.games_with for move in correction.rows) or any(
        each.kind == "teammates" for each in correction.consequences
    )
    moves, ranks = [], []
    for move in correction.rows:
        ratings = decimal(move.before), decimal(move.after), signed(move.after - move.before)
        meetings = (move.relation, move.games_with or None, move.games_against or None) if has_teammates else [None] * 3
        marks = "yes" if move.direct else None, *meetings
        moves.append((move.player, move.pool if len(pools) > 1 else None, move.category, *ratings, *marks))
    for rank in correction.ranks:
        places = rank.before or "-", rank.after or "-"
        ranks.append((rank.player, rank.pool if len(pools) > 1 else None, rank.category, *places))
    headers = ("Player", "Pool", "Category", "Before>", "After>")
    if moves:
        out.line()
        title = f"{len(moves):,} of {counted(correction.moved, 'move')}"
        out.table((*headers, "Change>", "Direct", "Played as", "With>", "Against>"), moves, title)
    if ranks:
        out.line()
        out.table(headers, ranks, f"The top {len(ranks):,} of {counted(correction.reranked, 'change')} of rank")
