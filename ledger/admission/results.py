"""Games, tallies, tournaments and guests' leavings: from the wire to the stored state."""

from collections import Counter
from collections.abc import Sequence

from ledger.admission.context import UNKNOWN, Context, State, refuse
from ledger.admission.parsing import Event
from ledger.admission.text import id_for
from projections.state.rulebook import Rulebook
from projections.state.verdicts import Replacement


def game(event: Event, context: Context) -> State:
    system, seats = _rulebook_for(event, context, votes=False).system, event["players"]
    if len(seats) > system.max_seats:
        refuse("players", f"{system.name} rates games of {system.max_seats} players, and this has {len(seats)}")
    state = context.dated(event.get("at"))
    players, scores = state["players"], state["scores"] = [], []
    for seat in seats:
        players.append(context.player(seat["id"], seat.get("guest")))
        scores.append(seat["score"])
        if seat.get("computer") and "computers" not in state:
            state["computers"] = [bool(each.get("computer")) for each in seats]
    if len(set(players)) < len(players):
        _refuse_twice("players", players, [seat["id"] for seat in seats], "cannot play against themselves")
    if (clock := event.get("clock")) is not None:
        base, increment, days = clock.get("base"), clock.get("increment"), clock.get("days")
        if base is not None and not days:
            state["base"], state["increment"] = base, increment or 0.0
        elif days and base is None and not increment:
            state["days"] = days
        else:
            refuse("clock", "must have `base` and `increment` in seconds, or else `days`")
    if category := event.get("category"):
        state["category"] = category
    elif system.categories and clock is None:
        refuse("clock", f"a game in {system.name} needs a `clock` or a `category`")
    if (variant := event.get("variant")) and variant.casefold() != "standard":
        state["variant"] = variant
    if event.get("rated") is False:
        state["unrated"] = True
    if event.get("neutral"):
        state["neutral"] = True
    if event.get("tournament_game"):
        state["tournament_game"] = True
    if event.get("replaces"):
        _replace(event, state, context)
    return state


def _replace(event: Event, state: State, context: Context) -> None:
    name, found = event["replaces"], context.stored(event["pool"], event["replaces"])
    if found is None or found[1] != "game":
        refuse("replaces", f"the pool {event['pool']!r} has no game {name!r}")
    position, _, old = found
    state["replaces"], state["place"] = position, old.get("place", position)
    if "undated" in state:
        state["at"], state["day"] = old["at"], old["day"]
    if not context.is_repeat:
        if context.docket.mark_of(position):
            refuse("replaces", f"the game {name!r} is void or already replaced, so it cannot be replaced")
        context.docket.enter(Replacement(context.scribe.position + 1, position))


def tally(event: Event, context: Context) -> State:
    _rulebook_for(event, context, votes=True)
    state, names = context.dated(event.get("at")), voters_of(event)
    players = [context.player(name, field="votes") for name in names]
    if len(set(players)) < len(players):
        _refuse_twice("votes", players, names, "votes twice")
    # Sorted, so that the order of a JSON object's keys is no part of the content.
    votes = sorted(zip(event["votes"].values(), players, strict=True))
    state |= {"tournament": event["tournament"], "played": event["played"]}
    return state | {"players": [player for _, player in votes], "moves": [move for move, _ in votes]}


def voters_of(event: Event) -> list[str]:
    return [id_for("votes", name) for name in event["votes"]]


def tournament(event: Event, context: Context) -> State:
    rulebook, entrants = _rulebook_for(event, context, votes=True), event.get("players") or []
    state = context.dated(event.get("at"))
    most = rulebook.at(state["at"]).max_top_ups
    for index, entrant in enumerate([] if context.is_repeat else entrants):
        if (entrant.get("top_ups") or 0) > most:
            refuse(f"players[{index}].top_ups", f"a player has at most {most} top-ups, not {entrant['top_ups']}")
        if (entrant.get("votes") is None) != (entrant.get("agreement") is None) and entrant.get("votes") != 0:
            refuse(f"players[{index}]", "give both `votes` and `agreement`, or neither to count the tallies")
    state["format"] = event["format"]
    state["players"] = players = [context.player(entrant["id"]) for entrant in entrants]
    if len(set(players)) < len(players):
        _refuse_twice("players", players, [entrant["id"] for entrant in entrants], "is listed twice")
    state |= {name: [entrant.get(name) or 0 for entrant in entrants] for name in ("wins", "draws", "losses", "top_ups")}
    return state | {"votes": [e.get("votes") for e in entrants], "agreements": [e.get("agreement") for e in entrants]}


def guest_left(event: Event, context: Context) -> State:
    player, guest = context.existing_player("player", event["player"])
    if not guest and not context.is_repeat:
        refuse("player", f"{event['player']!r} is not a guest")
    return context.dated(event.get("at")) | {"player": player}


def _rulebook_for(event: Event, context: Context, *, votes: bool) -> Rulebook:
    rulebook = context.rulebook(event["pool"])
    if rulebook.system.rates_votes != votes:
        takes = "games" if votes else "tallies and tournaments"
        refuse("type", f"the pool {event['pool']!r} is {rulebook.system.name}, which takes {takes}")
    return rulebook


def _refuse_twice(field: str, players: Sequence[int], names: Sequence[str], cause: str) -> None:
    for player, seats in Counter(players).items():
        if seats > 1 and player != UNKNOWN:
            refuse(field, f"{names[players.index(player)]!r} {cause}")
