"""Games, tallies, tournaments, openings and adjustments."""

from collections import Counter
from collections.abc import Sequence
from typing import NoReturn

from ledger.admission.batch_state import BatchState
from ledger.admission.commands import refuse
from ledger.admission.decide.players import enrol, new_guests
from ledger.admission.resolve import Command, Decided
from projections import events
from projections.events.runs import Games
from projections.state.rulebook import Rulebook
from projections.systems import all_categories
from projections.systems.base import System


def games(current: BatchState, command: Command) -> list[Decided]:
    games: Games = command.event
    system = _rulebook_for(current, command, events.Game).system
    for terms in games.terms:
        _check_leavers(terms, system)
        _check_sides(terms, system)
        if (seats := len(terms.players)) > system.max_seats:
            refuse("players", f"{system.name} rates games of {system.max_seats} players, and this has {seats}")
        if (terms.scores is None) == (terms.places is None):
            refuse("players[0].score", "give every seat a `score`, or else every seat a `place`")
        _check_clock(terms, system)
        _check_margin(terms)
    if sum(map(len, map(set, games.lineups()))) < len(games.seats):
        _refuse_twice(command.sent.first().players, "players", "cannot play against themselves")
    if (old := command.target) and current.verdicts.is_struck(old.position):
        refuse("replaces", f"the game {old.id!r} is void or already replaced, so it cannot be replaced")
    return [*enrol(current, command, "players"), *new_guests(current, command), games]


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


def _check_leavers(game: events.Game, system: System) -> None:
    for field in ("left", "party", "protected") if not system.rates_leavers else ():
        if values := getattr(game, field):
            seat = next(seat for seat, value in enumerate(values) if value)
            cause = f"{system.name} has no rules for leavers, parties or protection"
            refuse(f"players[{seat}].{field}", f"{cause}; bayes, elo, glicko2 and weng-lin have")
    first_seats: dict[str, int] = {}
    for seat, party in enumerate(game.party or ()):
        first = seat if party is None else first_seats.setdefault(party, seat)
        if first != seat and not (
            game.teams and game.teams[seat] is not None and game.teams[seat] == game.teams[first]
        ):
            cause = f"a party is on one side, and {party!r} also has players[{first}], who is on another"
            refuse(f"players[{seat}].party", cause)


def _first(values: tuple[object, ...], usual: object) -> int:
    return next(seat for seat, value in enumerate(values) if value != usual)


def _check_clock(game: events.Game, system: System) -> None:
    has_clock = game.base is not None or game.days is not None
    if (game.base is None and game.increment is not None) or (game.base is not None and game.days):
        refuse("clock", "must have `base` and `increment` in seconds, or else `days`")
    if game.category:
        _check_category(game.category, system)
    elif system.needs_category:
        refuse("category", f"is needed in {system.name}: {', '.join(system.categories)}")
    elif system.categories and not has_clock:
        refuse("clock", f"a game in {system.name} needs a `clock` or a `category`")


def _check_margin(game: events.Game) -> None:
    if game.margin is not None:
        teams = [team for team in game.teams or () if team is not None]
        sides = len(set(teams)) + len(game.players) - len(teams)
        if sides != 2:
            refuse("margin", f"is one side's lead over the other, and this game has {sides} sides")


def _check_category(category: str, system: System) -> None:
    if category not in (system.categories or all_categories()):
        *others, last = map(repr, dict.fromkeys(system.categories or all_categories()))
        refuse("category", f"must be {', '.join(others)} or {last}" if others else f"must be {last}")


def tally(current: BatchState, command: Command) -> list[Decided]:
    _rulebook_for(current, command, events.Tally)
    _check_each_once(command, "votes", "votes twice")
    return [*enrol(current, command, "votes"), command.event]


def tournament(current: BatchState, command: Command) -> list[Decided]:
    tournament: events.Tournament = command.event
    most = _rulebook_for(current, command, events.Tournament).at(tournament.at).max_top_ups
    entrants = zip(tournament.top_ups, tournament.votes, tournament.agreements, strict=True)
    for index, (top_ups, votes, agreement) in enumerate(entrants):
        if top_ups > most:
            refuse(f"players[{index}].top_ups", f"a player has at most {most} top-ups, not {top_ups}")
        if (votes is None) != (agreement is None) and votes != 0:
            refuse(f"players[{index}]", "give both `votes` and `agreement`, or neither to count the tallies")
    _check_each_once(command, "players", "is listed twice")
    return [*enrol(current, command, "players"), tournament]


def opening(current: BatchState, command: Command) -> list[Decided]:
    """Whether it would wipe out a result takes a replay to tell, so `review` checks that."""
    opening: events.Opening = command.event
    system = current.pool(command.sent.pool).rulebook.system
    name = command.sent.player
    _check_standings_category(opening.category, system)
    if (system.whole and opening.rating % 1) or opening.rating < system.lowest:
        refuse("rating", f"must be a whole number from {system.lowest} in {system.name}")
    if opening.player in current.verdicts.merges:
        refuse("player", f"{name!r} is merged into another account, which has the standing")
    if current.is_guest(opening.player, command.sent.pool) and not system.rates_guests:
        refuse("player", f"{name!r} is a guest, and {system.name} rates no guests")
    return [*enrol(current, command, "player"), opening]


def adjustment(current: BatchState, command: Command) -> list[Decided]:
    """One for a player who has no standing is stored all the same, since an earlier game may yet arrive."""
    adjustment: events.Adjustment = command.event
    system = current.pool(command.sent.pool).rulebook.system
    _check_standings_category(adjustment.category, system)
    if system.whole and adjustment.points % 1:
        refuse("points", f"must be a whole number in {system.name}")
    return [*enrol(current, command, "player"), adjustment]


def _check_standings_category(category: str | None, system: System) -> None:
    if bool(category) != bool(system.categories):
        refuse("category", f"{system.name} has {'several, so one is needed' if system.categories else 'no categories'}")
    if category:
        _check_category(category, system)


def _check_each_once(command: Command, field: str, cause: str) -> None:
    if len(set(command.event.players)) < len(command.event.players):
        _refuse_twice(command.sent.players, field, cause)


def _refuse_twice(names: Sequence[str], field: str, cause: str) -> NoReturn:
    name, seats = Counter(names).most_common(1)[0]
    refuse(field, f"{name!r} {cause}" if seats > 1 else f"a player, under an old name and the new one, {cause}")


def _rulebook_for(current: BatchState, command: Command, kind: type[events.Event]) -> Rulebook:
    rulebook = current.pool(command.sent.pool).rulebook
    if kind not in rulebook.system.intake.events:
        system = rulebook.system
        refuse("type", f"the pool {command.sent.pool!r} is {system.name}, which takes {system.intake.words}")
    return rulebook
