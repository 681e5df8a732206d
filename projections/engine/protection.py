"""Inside the replay loop: giving back a fall that was not the player's fault, and withholding an unfair rise."""

from collections.abc import Callable

from projections.engine.compiling import compiled, compiled_for
from projections.engine.contexts import NO_CONTEXT
from projections.engine.leavers import count_leavers
from projections.engine.system import Rules, System, Table
from projections.events.columns import NO_TEXT
from projections.records import Array, Record

# A posting's `spared_for` is an index of these: why its rating is not the one that the step gave.
SPARED_FOR = (None, "protected", "leaver", "refund", "cheaters_party")
NOT_SPARED, PROTECTED, LEAVER, REFUND, CHEATERS_PARTY = range(len(SPARED_FOR))


def protect_in(system: System) -> Callable[[Table, Record, Array, Rules], None]:
    protection_of = _protection if system.rates_leavers else _no_protection
    take_back_offset = _take_back_offset if system.has_contexts else _no_offset

    @compiled_for(system.name)
    def protect(table: Table, game: Record, accounts: Array, rules: Rules) -> None:
        """After the step. It changes only ratings and offsets."""
        cheaters = _count_cheaters(table, 0, table.size, game, accounts)
        for side in table.sides:
            faces_a_cheater = cheaters > _count_cheaters(table, side.first, side.end, game, accounts)
            has_a_leaver = count_leavers(table, side.first, side.end) > 0
            for seat in range(side.first, side.end):
                after = table.after[seat]
                cause = NOT_SPARED
                if after.rating < after.before and not table.seats[seat].left:
                    if table.seats[seat].protected:
                        cause = PROTECTED
                    elif faces_a_cheater:
                        cause = REFUND
                    elif has_a_leaver and not _queued_with_a_leaver(table, side, seat):
                        cause = LEAVER
                elif (
                    after.rating > after.before
                    and cheaters
                    and _queued_with_a_cheater(table, side, seat, game, accounts)
                ):
                    cause = CHEATERS_PARTY
                kept = 1.0 - protection_of(rules) if cause == LEAVER else 0.0
                if cause != NOT_SPARED and kept < 1.0:
                    rating = after.before + kept * (after.rating - after.before)
                    after.spared = rating - after.rating
                    after.spared_for = cause
                    after.rating = rating
                    take_back_offset(table, seat, kept)

    return protect


@compiled
def may_need_protection(table: Table, accounts: Array) -> bool:
    found = False
    for seat in range(table.size):
        found |= table.seats[seat].left | table.seats[seat].protected | accounts[table.seats[seat].player].refund
    return found


@compiled
def _is_cheater(table: Table, seat: int, game: Record, accounts: Array) -> bool:
    """Under a ban with `refund`. Such a player is at the table only in a game that was recorded with two sides."""
    account = accounts[table.seats[seat].player]
    return bool(account.refund and game.at >= account.dropped_since)


@compiled
def _count_cheaters(table: Table, first: int, end: int, game: Record, accounts: Array) -> int:
    count = 0
    for seat in range(first, end):
        count += _is_cheater(table, seat, game, accounts)
    return count


@compiled
def _queued_together(table: Table, seat: int, other: int) -> bool:
    party = table.seats[seat].party
    return bool(other != seat and party != NO_TEXT and party == table.seats[other].party)


@compiled
def _queued_with_a_leaver(table: Table, side: Record, seat: int) -> bool:
    found = False
    for other in range(side.first, side.end):
        found |= table.seats[other].left and _queued_together(table, seat, other)
    return found


@compiled
def _queued_with_a_cheater(table: Table, side: Record, seat: int, game: Record, accounts: Array) -> bool:
    found = False
    for other in range(side.first, side.end):
        found |= _queued_together(table, seat, other) and _is_cheater(table, other, game, accounts)
    return found


@compiled
def _protection(rules: Rules) -> float:
    return float(rules.protection)


@compiled
def _no_protection(rules: Rules) -> float:
    return 0.0


@compiled
def _take_back_offset(table: Table, seat: int, kept: float) -> None:
    if table.context != NO_CONTEXT:
        before = table.before[seat].offsets[table.context]
        offsets = table.after[seat].offsets
        offsets[table.context] = before + kept * (offsets[table.context] - before)


@compiled
def _no_offset(table: Table, seat: int, kept: float) -> None:
    pass
