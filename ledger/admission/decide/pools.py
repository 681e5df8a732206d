"""Pools, and how they are rated: rules, seasons and re-ratings."""

from collections.abc import Mapping

from msgspec.structs import replace

from ledger.admission.batch_state import BatchState
from ledger.admission.commands import refuse
from ledger.admission.resolve import Command
from projections import events
from projections.recorded.timeline import ADJUSTMENT, OPENING
from projections.state.compatibility import why_uncategorised, why_unfit
from projections.state.rulebook import FIRST_SEASON, Rulebook, carried_into, tidy
from projections.systems import SYSTEMS, system_named

_SAME_SCALE = 0.05  # scales that differ by less than this part count as one


def new_pool(current: BatchState, command: Command) -> list[events.Event]:
    pool: events.NewPool = command.event
    _check_tiers(pool.tiers)
    system = system_named(pool.system)
    pool = replace(pool, params=tidy(system.checked(pool.params)), package=system.package, version=system.version)
    Rulebook.of(pool).check()
    return [pool]


def change_rules(current: BatchState, command: Command) -> list[events.Event]:
    """Whether the parameters agree with one another on every date is checked once for the batch, in `review`."""
    change: events.RulesChange = command.event
    if not change.params and change.tiers is None:
        refuse("params", "is missing; give `params`, `tiers` or both")
    current.pool(command.sent.pool).rulebook.system.check_each(change.params)
    _check_tiers(change.tiers)
    if (latest := current.latest_result(command.sent.pool)) is not None and change.at < latest:
        refuse(
            "at", f"is before the pool's latest result, at {current.time(latest)}; results keep the rules of their day"
        )
    return [replace(change, params=tidy(change.params))]


def _check_tiers(tiers: Mapping[str, float] | None) -> None:
    beginning_at: dict[float, str] = {}
    for name, rating in (tiers or {}).items():
        if beginning_at.setdefault(rating, name) != name:
            refuse("tiers", f"{beginning_at[rating]!r} and {name!r} both begin at {rating:g}")


def season(current: BatchState, command: Command) -> list[events.Event]:
    season: events.Season = command.event
    book = current.pool(command.sent.pool).rulebook
    if season.name in (FIRST_SEASON, book.first_season):
        refuse("name", f"{season.name!r} is the name of the time before any season")
    for other in book.season_starts:
        if other.name == season.name:
            began = "begins" if other.at > command.origin.now else "began"
            start = f"the season {other.name!r} {began} at {current.time(other.at)}"
            refuse("name", f"{start}; to change it, undo {other.position}")
        if other.at == season.at:
            refuse("at", f"the season {other.name!r} begins at that very moment")
    newcomers = getattr(book.at(season.at), "start_deviation", None)
    if season.deviation and newcomers and season.deviation > newcomers:
        refuse("deviation", f"may not exceed a newcomer's, which is {newcomers:g}")
    latest = current.latest_result(command.sent.pool)
    if not book.system.revises_the_past and latest is not None and season.at <= latest:
        played = current.time(latest)
        refuse("at", f"must be after the pool's latest result, at {played}: {book.system.name} is never recomputed")
    return [replace(season, scheduled=season.at > command.origin.now)]


def first_season(current: BatchState, command: Command) -> list[events.Event]:
    naming: events.FirstSeason = command.event
    if any(season.name == naming.name for season in current.pool(command.sent.pool).rulebook.season_starts):
        refuse("name", f"{naming.name!r} is the name of a later season")
    return [naming]


def rerate(current: BatchState, command: Command) -> list[events.Event]:
    rerate: events.Rerate = command.event
    pool = current.state.pools[command.sent.pool]
    if not pool.system.revises_the_past:
        refuse(
            "pool", f"{pool.system.name} ratings that were earned are never recomputed; change the rules from now on"
        )
    name = rerate.system or pool.system.name
    if name == pool.system.name and name not in SYSTEMS:
        pool.rulebook.require_system(pool.name)
    system = system_named(name)
    is_new_version = pool.system.fault is not None and name == pool.system.name
    if rerate.system is None and not rerate.params and rerate.contexts is None and not is_new_version:
        refuse("params", "say what is to be different: a parameter, the contexts or the system")
    system.check_each(rerate.params)
    (book := pool.rulebook.rerated(system, rerate.params, rerate.contexts)).check()
    for rules in book.epochs if is_new_version else ():  # it may allow less
        system.check_each(book.values(rules))
    if cause := why_unfit(pool, system) or why_uncategorised(pool, system):
        refuse("system", cause)
    for kind, noun in ((OPENING, "openings"), (ADJUSTMENT, "adjustments")):
        if len(pool.last_standing(current.verdicts, kind)) and not is_new_version:
            _check_same_scale(pool.rulebook, book, noun)
    if book.has_postings_like(pool.rulebook) and book.epochs == pool.rulebook.epochs:
        return []
    # Defaults that come into use are stored too, so that a later release with other defaults cannot change the pool.
    settled = pool.rulebook.params if name == pool.system.name else carried_into(system)
    defaults = {} if system is pool.system else {n: v for n, v in system.defaults.items() if n not in settled}
    params = tidy(defaults | rerate.params)
    return [replace(rerate, system=name, params=params, package=system.package, version=system.version)]


def _check_same_scale(old: Rulebook, new: Rulebook, noun: str) -> None:
    if differences := what_openings_lose(old, new):
        cause = f"the pool has {noun}, which would lose their meaning: {' and '.join(differences)} would change"
        refuse("system" if old.system is not new.system else "params", f"{cause}. Void them first, or use a new pool")


def what_openings_lose(old: Rulebook, new: Rulebook) -> list[str]:
    """An opening or an adjustment is a number on one scale, and would mean something else on another."""
    differences = []
    if old.system.categories != new.system.categories:
        differences.append("the categories")
    if [rules.start for rules in old.epochs] != [rules.start for rules in new.epochs]:
        differences.append("`start`")
    scales = [(old.system.scale(was), new.system.scale(now)) for was, now in zip(old.epochs, new.epochs, strict=True)]
    if any(abs(now / was - 1) > _SAME_SCALE for was, now in scales) or old.system.whole != new.system.whole:
        differences.append("the scale")
    return differences


def begin_import(current: BatchState, command: Command) -> list[events.Event]:
    return [command.event]
