"""The events. Each is declared once, and its codec, its checks of form and its columns come from that declaration."""

from projections.events.base import FORMAT_VERSION, TOPICS, Dated, Event, Noted, pool_key, pool_name
from projections.events.codec import players_in
from projections.events.pools import FirstSeason, NewPool, Rerate, RulesChange, Season
from projections.events.results import Adjustment, Game, GuestLeft, Opening, plain_fields
from projections.events.turbo import Tally, Tournament
from projections.events.upkeep import (
    ClockRepair,
    Club,
    DisplayName,
    Erase,
    Guest,
    Import,
    Naming,
    Player,
    Rename,
    Seal,
    Settings,
    Tick,
)
from projections.events.verdicts import REASONS, Ban, Merge, Reason, Strike, Unban, Undo, Unmerge, Unvoid, Verdict, Void

__all__ = [
    "FORMAT_VERSION",
    "REASONS",
    "TOPICS",
    "Adjustment",
    "Ban",
    "ClockRepair",
    "Club",
    "Dated",
    "DisplayName",
    "Erase",
    "Event",
    "FirstSeason",
    "Game",
    "Guest",
    "GuestLeft",
    "Import",
    "Merge",
    "Naming",
    "NewPool",
    "Noted",
    "Opening",
    "Player",
    "Reason",
    "Rename",
    "Rerate",
    "RulesChange",
    "Seal",
    "Season",
    "Settings",
    "Strike",
    "Tally",
    "Tick",
    "Tournament",
    "Unban",
    "Undo",
    "Unmerge",
    "Unvoid",
    "Verdict",
    "Void",
    "plain_fields",
    "players_in",
    "pool_key",
    "pool_name",
]
