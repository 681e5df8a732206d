"""A system's parameters, and those that several systems share."""

from projections.engine.system import Param as Param


def points(name: str, default: float, meaning: str, *, whole: bool = False, at_most: str | None = None) -> Param:
    """A parameter that is a rating, or a number of rating points."""
    return Param(name, default, 0, 100_000, meaning, whole, at_most)


def count(name: str, default: int, meaning: str, *, low: int = 0) -> Param:
    return Param(name, default, low, 1_000_000, meaning, whole=True)


def advantage(default: float) -> Param:
    return Param("advantage", default, -1000, 1000, "points added to the first of two sides, unless neutral", step=50)


OUTNUMBER = Param("outnumber", 0, -1000, 1000, "points added to a side each time that its size doubles", step=100)
PROTECTION = Param("protection", 1, 0, 1, "the part of a fall that a leaver's teammates get back")
RETIRE_DAYS = count(
    "retire_days", 730, "a player is unlisted this many days behind the last game of anyone listed; 0 is never"
)
LISTING_PARAMS = ("min_games", "active_days", "retire_days")


def listing(min_games: int = 0, active_days: int = 0) -> tuple[Param, Param]:
    """Every system has these two."""
    return (
        count("min_games", min_games, "the games that it takes to be listed"),
        count(
            "active_days", active_days, "the days after their last game for which a player stays listed; 0 is for ever"
        ),
    )
