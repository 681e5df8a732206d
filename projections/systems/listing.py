"""Who is on a leaderboard: the rules that every system has, and then its own."""

from functools import cache

from projections.days import date_of
from projections.records import Array, Record
from projections.systems.base import ListingRule, Rules, System


@cache
def listing_rules(system: System) -> tuple[ListingRule, ...]:
    """The last one, RETIRED, goes by whom the others list."""
    return (_enough_games(system), _placed(system), _active(system), *system.listing_rules, RETIRED)


def retire_days(rules: Rules) -> int:
    """0 where nobody retires."""
    return int(getattr(rules, "retire_days", 0))


# Its `day` is the latest on which anyone who meets the other rules played, so it never empties a board.
RETIRED = ListingRule(
    fails=lambda standings, day, rules: (day - standings["day"] > retire_days(rules)) & (retire_days(rules) > 0),
    reason=lambda standing, rules: f"no game since {date_of(standing['day'])}; play one to be listed again",
    summary=lambda standings, rules: f"no game for over {_count(rules.retire_days, 'day')} (`retire_days`)",
    is_met_by_any_game=True,
)


def _enough_games(system: System) -> ListingRule:
    games = system.counted_games
    noun = system.intake.result
    which = " against registered players, outside tournaments" if games != "games" else ""
    return ListingRule(
        fails=lambda standings, day, rules: standings[games] < rules.min_games,
        reason=lambda standing, rules: _count(rules.min_games - standing[games], f"more {noun}"),
        summary=lambda standings, rules: (
            f"fewer than {_count(rules.min_games, noun)}{which} (`min_games`; the most is {standings[games].max()})"
        ),
    )


def _placed(system: System) -> ListingRule:
    noun = f"placement {system.intake.result}"
    return ListingRule(
        fails=lambda standings, day, rules: standings["season_games"] < rules.placements,
        reason=lambda standing, rules: _count(rules.placements - standing["season_games"], f"more {noun}"),
        summary=lambda standings, rules: f"yet to finish the season's {_count(rules.placements, noun)}",
    )


def _active(system: System) -> ListingRule:
    active_day = system.active_day
    noun = system.intake.result

    def is_idle(standings: Array, day: int, rules: Rules) -> Array:
        idle: Array = (day - standings[active_day] > rules.active_days) & (rules.active_days > 0)
        return idle

    def reason(standing: Record, rules: Rules) -> str:
        return f"inactive since {date_of(standing[active_day])}; play one {noun} to be listed again"

    return ListingRule(
        fails=is_idle,
        reason=reason,
        summary=lambda standings, rules: f"no {noun} in the last {_count(rules.active_days, 'day')} (`active_days`)",
        is_met_by_any_game=True,
    )


def _count(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
