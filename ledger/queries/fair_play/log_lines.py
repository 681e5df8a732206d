"""Any event in a line of words, with what has become of it since."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ledger.corrections.consequences import in_force, superseding_ban
from ledger.queries.question import question
from ledger.snapshots import Snapshots, names_in
from ledger.store.mapper import event_of
from projections import events
from projections.days import date_of
from projections.recorded.decisions import PoolRule
from projections.state.ledger_state import LedgerState
from projections.views.snapshot import Snapshot
from projections.views.wording import counted, day_in_words, decisions_in_words, game_in_words, span_in_words

EventStatus = Literal["void", "replaced", "taken back", "superseded", "no longer in force"]
RESULTS = events.Game | events.Tally | events.Tournament | events.Opening | events.Adjustment


@dataclass(slots=True)
class LogLine:
    position: int
    words: str
    status: EventStatus | None  # None while it stands
    can_undo: bool
    batch: tuple[int, int] | None = None  # the first and last position of a result's batch, unless it came alone


@question("admin")
def log_lines(snapshots: Snapshots, positions: Collection[int]) -> list[LogLine]:
    """The events at these positions in words, in order of position, and whether each still stands."""
    with snapshots.take() as snapshot:
        state = snapshot.state
        log = names_in(snapshot).log
        rows = log.at_positions([position for position in positions if position <= state.position])
        stored = sorted(map(event_of, rows), key=lambda event: event.position)
        lines = _lines(snapshot, stored)
        first = 0
        last = 0
        for event, line in zip(stored, lines, strict=True):
            if isinstance(event, RESULTS | events.Import):
                if event.position > last:
                    first, last = log.batch_with(event.position, state.position, state.decisions.repairs)
                line.batch = (first, last) if first < last else None
        return lines


def _lines(snapshot: Snapshot, stored: Sequence[events.Event]) -> list[LogLine]:
    decisions = [event for event in stored if isinstance(event, events.Verdict | PoolRule)]
    decided = dict(zip((each.position for each in decisions), decisions_in_words(snapshot, decisions), strict=True))
    names = snapshot.shown(player for event in stored for player in events.players_in(event))
    sources = snapshot.labels.sources(event.position for event in stored if isinstance(event, events.Import))
    holding = in_force(snapshot.state)
    lines = []
    for event in stored:
        words = decided.get(event.position) or _in_words(snapshot, event, names, sources)
        status = _status(snapshot.state, event, holding)
        can_undo = status is None and isinstance(event, events.Verdict | PoolRule | events.Tick)
        if isinstance(event, events.NewPool) and can_undo:
            can_undo = not snapshot.state.pools[events.pool_name(event.pool)].has_standing_results()
        lines.append(LogLine(event.position, words, status, can_undo))
    return lines


def _status(state: LedgerState, event: events.Event, holding: set[int]) -> EventStatus | None:
    position = event.position
    if isinstance(event, RESULTS):
        return (
            "replaced" if position in state.verdicts.replaced else "void" if position in state.verdicts.void else None
        )
    if isinstance(event, events.Tick):
        return None if position in state.standing_ticks()["position"] else "taken back"
    if position in state.decisions.taken_back:
        return "taken back"
    if superseding_ban(state, event):
        return "superseded"
    has_lapsed = isinstance(event, events.Ban | events.Clear | events.Merge | events.Void) and position not in holding
    return "no longer in force" if has_lapsed else None


def _in_words(snapshot: Snapshot, event: events.Event, names: Mapping[int, str], sources: Mapping[int, str]) -> str:
    match event:
        case events.Game():
            return _game(event, names)
        case events.Tally():
            return f"{counted(len(event.players), 'vote')} in {event.tournament}"
        case events.Tournament():
            return f"the tournament {event.id} ends"
        case events.Opening():
            return f"the opening of {names[event.player]} at {event.rating:g}"
        case events.Adjustment():
            return f"the adjustment of {names[event.player]} by {event.points:+g}"
        case events.Import():
            days = [snapshot.time(moment).date() for moment in (event.since, event.until) if moment is not None]
            span = f", {span_in_words(days[0], days[-1])}" if days else ""
            return f"the import of {sources.get(event.position, 'a file')}{span}"
        case events.Tick():
            return f"{day_in_words(date_of(event.day))} begins"
        case events.Seal():
            return f"the ratings up to position {event.covers} are sealed"
        case events.ClockRepair():
            return f"the clock is repaired; it was ahead from position {event.first}"
        case events.Club():
            changes = [f"{field}: {text or 'none'}" for field, text in event.given.items()]
            return f"the club's {'; '.join(changes)}"
        case events.Settings():
            return f"days follow {event.timezone}"
    who = ", ".join(names[player] for player in events.players_in(event))
    return f"{who or 'a file'} {_ABOUT_A_PLAYER.get(event.topic, '')}"


_ABOUT_A_PLAYER = {
    "player": "first appears",
    "guest": "is a guest",
    "guest_left": "leaves",
    "rename": "is renamed",
    "name": "gets a display name",
    "erase": "is erased",
}


def _game(game: events.Game[int], names: Mapping[int, str]) -> str:
    scores = game.scores if game.places is None else [-place for place in game.places]
    sides: dict[str | int, tuple[float, list[str]]] = {}
    for player, team, score in zip(game.players, game.teams or [None] * len(game.players), scores or (), strict=True):
        sides.setdefault(player if team is None else team, (score, []))[1].append(names[player])
    return game_in_words(list(sides.values()), has_scores=game.places is None)
