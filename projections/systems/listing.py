"""Who is on a leaderboard: the rules that every system has, and then its own."""

from functools import cache

from projections.days import date_of
from projections.records import Array, Record
from projections.systems.base import ListingRule, Rules, System


@cache
def listing_rules(system: System) -> tuple[ListingRule, ...]:
    games, active_day = system.counted_games, system.active_day

    def is_inactive(standings: Array, day: int, rules: Rules) -> Array:
        inactive: Array = (day - standings[active_day] > rules.active_days) & (rules.active_days > 0)
        return inactive

    def inactive_since(standing: Record, rules: Rules) -> str:
        return f"inactive since {date_of(standing[active_day])}"

    return (
        ListingRule(
            fails=lambda standings, day, rules: standings[games] < rules.min_games,
            reason=lambda standing, rules: _more(rules.min_games - standing[games], "game"),
        ),
        ListingRule(
            fails=lambda standings, day, rules: standings["season_games"] < rules.placements,
            reason=lambda standing, rules: _more(rules.placements - standing["season_games"], "placement game"),
        ),
        ListingRule(is_inactive, inactive_since),
        *system.listing_rules,
    )


def _more(count: int, noun: str) -> str:
    return f"1 more {noun}" if count == 1 else f"{count} more {noun}s"
