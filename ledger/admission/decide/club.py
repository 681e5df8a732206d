"""The club's name, line of text and colour."""

from ledger.admission.batch_state import BatchState
from ledger.admission.commands import refuse
from ledger.admission.resolve import Command
from ledger.admission.text import id_for
from projections import events
from projections.events.upkeep import COLOUR


def describe_club(current: BatchState, command: Command) -> list[events.Event]:
    club: events.Club = command.event
    if not club.given:
        refuse("name", "is missing; give `name`, `tagline` or `colour`")
    for field, text in club.given.items():
        if text:
            id_for(field, text)  # refuses line breaks and other control characters
    if club.colour and not COLOUR.fullmatch(club.colour):
        refuse("colour", f"{club.colour!r} is not # and six hexadecimal digits, such as #0b7a4b")
    return [club]
