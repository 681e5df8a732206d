"""Inside the replay loop: a leaver loses, whatever became of their side."""

import math
from collections.abc import Callable
from typing import NamedTuple

from projections.engine.compiling import compiled, compiled_for
from projections.engine.system import Past, Rules, System, Table
from projections.records import Array, Record


class Trials(NamedTuple):
    """Working room for rating one game in several ways."""

    sent: Array  # the table's seats, as they were sent
    game: Array  # one result: the game as the table has it now
    lower: Array  # for each leaver, the standing that they will take


@compiled
def has_leavers(table: Table) -> bool:
    return count_leavers(table, 0, table.size) > 0


@compiled
def count_leavers(table: Table, first: int, end: int) -> int:
    count = 0
    for seat in range(first, end):
        count += table.seats[seat].left
    return count


def rate_leavers_in(system: System) -> Callable[[Table, Record, Rules, Past, Trials], None]:
    step = system.step if system.rates_leavers else _no_step  # which saves compiling the step a second time

    @compiled_for(system.name)
    def rate_leavers(table: Table, game: Record, rules: Rules, past: Past, trials: Trials) -> None:
        """Fills in `trials.lower`. It then lays the table, and `trials.game`, for those who stayed."""
        for seat in range(table.size):
            trials.sent[seat] = table.seats[seat]
        for own, side in enumerate(table.sides):
            for is_put_last in range(2 if count_leavers(table, side.first, side.end) else 0):
                _lay_for_leavers(table, own, game, trials)
                if is_put_last:
                    _put_last(table, side, trials)
                step(table, trials.game[0], rules, past)
                for seat in range(side.first, side.end):
                    if not is_put_last or table.after[seat].rating <= trials.lower[seat].rating:
                        trials.lower[seat] = table.after[seat]
        _lay_as_sent(table, game, trials)
        for side in table.sides:
            if count_leavers(table, side.first, side.end) == side.end - side.first:
                _put_last(table, side, trials)

    return rate_leavers


@compiled
def settle_leavers(table: Table, trials: Trials) -> None:
    """After the step for those who stayed."""
    for seat in range(table.size):
        if table.seats[seat].left:
            table.after[seat] = trials.lower[seat]


@compiled
def _lay_as_sent(table: Table, game: Record, trials: Trials) -> None:
    trials.game[0] = game
    for seat in range(table.size):
        table.seats[seat] = trials.sent[seat]
        table.after[seat] = table.before[seat]
    for side in table.sides:
        side.score = table.seats[side.first].score
        side.skipped = False


@compiled
def _lay_for_leavers(table: Table, own: int, game: Record, trials: Trials) -> None:
    """Leaving early must not make a loss smaller, so this side's leavers have full shares."""
    _lay_as_sent(table, game, trials)
    for other, side in enumerate(table.sides):
        side.skipped = other != own
    for seat in range(table.sides[own].first, table.sides[own].end):
        if table.seats[seat].left:
            table.seats[seat].share = 1.0


@compiled
def _put_last(table: Table, side: Record, trials: Trials) -> None:
    """The game then has places and no margin. A step reads the order from the scores, and of `place` that it is set."""
    side.score = -math.inf
    trials.game[0].margin = math.nan
    for seat in range(table.size):
        table.seats[seat].place = 1
    for seat in range(side.first, side.end):
        table.seats[seat].score = side.score


@compiled
def _no_step(table: Table, game: Record, rules: Rules, past: Past) -> None:
    pass
