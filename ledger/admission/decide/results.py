"""Games, tallies, tournaments and openings."""

from ledger.admission.commands import refuse
from ledger.admission.decide.players import enrol, new_guests, refuse_twice
from ledger.admission.facts import Facts
from ledger.admission.resolve import Command
from projections import events
from projections.state.rulebook import Rulebook
from projections.systems import all_categories
from projections.systems.base import System

_CATEGORIES = all_categories()


def game(facts: Facts, command: Command) -> list[events.Event]:
    game: events.Game = command.event
    system = _rulebook_for(facts, command).system
    if game.teams or game.shares or game.weight != 1:
        _check_sides(game, system)
    if len(game.players) > system.max_seats:
        refuse("players", f"{system.name} rates games of {system.max_seats} players, and this has {len(game.players)}")
    refuse_twice(command, "players", "cannot play against themselves")
    if (game.scores is None) == (game.places is None):
        refuse("players[0].score", "give every seat a `score`, or else every seat a `place`")
    _check_clock(game, system)
    if game.replaces and facts.verdicts.is_struck(game.replaces):
        refuse("replaces", f"the game {command.sent.replaces!r} is void or already replaced, so it cannot be replaced")
    if command.newcomers or command.sent.guests:
        return [*enrol(facts, command, "players"), *(new_guests(facts, command) if command.sent.guests else ()), game]
    return [game]


def _check_sides(game: events.Game, system: System) -> None:
    if game.teams and not system.rates_teams:
        refuse(f"players[{_first(game.teams, None)}].team", f"{system.name} rates no teams")
    if game.shares and set(game.shares) != {1} and not system.rates_shares:
        refuse(f"players[{_first(game.shares, 1)}].share", f"{system.name} has no shares: each seat counts in full")
    if game.weight != 1 and not system.rates_shares:
        refuse("weight", f"{system.name} has no weights: each game counts the same")
    field, results = ("score", game.scores) if game.scores else ("place", game.places or ())
    of_team: dict[str, float] = {}
    for seat, (team, result) in enumerate(zip(game.teams or (), results, strict=False)):
        if team is not None and of_team.setdefault(team, result) != result:
            cause = f"teammates have the same {field}, and the team {team!r} has both {of_team[team]:g} and {result:g}"
            refuse(f"players[{seat}].{field}", cause)
    if game.teams and len(of_team) == 1 and None not in game.teams:
        refuse("players", f"a game needs two sides, and every seat is in the team {game.teams[0]!r}")


def _first(values: tuple[object, ...], usual: object) -> int:
    return next(seat for seat, value in enumerate(values) if value != usual)


def _check_clock(game: events.Game, system: System) -> None:
    has_clock = game.base is not None or game.days is not None
    if (game.base is None and game.increment is not None) or (game.base is not None and game.days):
        refuse("clock", "must have `base` and `increment` in seconds, or else `days`")
    if game.category:
        _check_category(game.category)
    elif system.categories and not has_clock:
        refuse("clock", f"a game in {system.name} needs a `clock` or a `category`")


def _check_category(category: str) -> None:
    if category not in _CATEGORIES:
        refuse("category", f"must be {', '.join(map(repr, _CATEGORIES[:-1]))} or {_CATEGORIES[-1]!r}")


def tally(facts: Facts, command: Command) -> list[events.Event]:
    _rulebook_for(facts, command)
    refuse_twice(command, "votes", "votes twice")
    return [*enrol(facts, command, "votes"), command.event]


def tournament(facts: Facts, command: Command) -> list[events.Event]:
    tournament: events.Tournament = command.event
    most = _rulebook_for(facts, command).at(tournament.at).max_top_ups
    entrants = zip(tournament.top_ups, tournament.votes, tournament.agreements, strict=True)
    for index, (top_ups, votes, agreement) in enumerate(entrants):
        if top_ups > most:
            refuse(f"players[{index}].top_ups", f"a player has at most {most} top-ups, not {top_ups}")
        if (votes is None) != (agreement is None) and votes != 0:
            refuse(f"players[{index}]", "give both `votes` and `agreement`, or neither to count the tallies")
    refuse_twice(command, "players", "is listed twice")
    return [*enrol(facts, command, "players"), tournament]


def opening(facts: Facts, command: Command) -> list[events.Event]:
    """Whether it would wipe out a result takes a replay to tell, so `review` checks that."""
    opening: events.Opening = command.event
    system, name = facts.pool(command.sent.pool).rulebook.system, command.sent.player
    if bool(opening.category) != bool(system.categories):
        refuse("category", f"{system.name} has {'several, so one is needed' if system.categories else 'no categories'}")
    if opening.category:
        _check_category(opening.category)
    if (system.whole and opening.rating % 1) or opening.rating < system.lowest:
        refuse("rating", f"must be a whole number from {system.lowest} in {system.name}")
    if opening.player in facts.verdicts.merges:
        refuse("player", f"{name!r} is merged into another account, which has the standing")
    if facts.is_guest(opening.player, command.sent.pool) and not system.rates_guests:
        refuse("player", f"{name!r} is a guest, and {system.name} rates no guests")
    return [*enrol(facts, command, "player"), opening]


def _rulebook_for(facts: Facts, command: Command) -> Rulebook:
    rulebook = facts.pool(command.sent.pool).rulebook
    if type(command.event) not in rulebook.system.intake.events:
        system = rulebook.system
        refuse("type", f"the pool {command.sent.pool!r} is {system.name}, which takes {system.intake.words}")
    return rulebook
