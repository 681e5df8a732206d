"""What may be said of a game that has not been played: the plain fields of Game, such as `neutral`."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ledger.admission.commands import read_declared, refuse
from ledger.arguments import check_fields
from ledger.queries.question import Input, Parameter
from ledger.snapshots import AsOf
from projections.errors import Refused
from projections.events import Game, plain_fields

# The category is not among them, since it is given for a whole question.
TERMS = {field.name: field for field in plain_fields() if field.name != "category"}
_HELP = {
    "neutral": "The first side has no advantage.",
    "context": "Such as a map or a surface.",
    "margin": "The winner's lead, in a finer unit than the score.",
}
TERM_OPTIONS = tuple(
    Parameter(
        name,
        bool if field.kind is bool else field.kind | None,
        False if field.kind is bool else None,
        Input(_HELP.get(name, f"The game's `{name}`, as an event has it.")),
    )
    for name, field in TERMS.items()
)


def read_terms(given: Mapping[str, Any], prefix: str = "") -> Game:
    """A game that has these fields, checked as if it had been sent. Its players and its time mean nothing."""
    values = {name: value for name, value in given.items() if value is not None}
    try:
        game = read_declared(Game, {"players": ["1", "2"], "at": 0, "day": 0, **values})
    except Refused as refusal:
        refuse(f"{prefix}{refusal.problems[0].field}", refusal.problems[0].cause)
    assert isinstance(game, Game)
    return msgspec.structs.replace(game, players=(1, 2))


def terms_and_time(options: Mapping[str, Any]) -> tuple[Game, Any]:
    """A question's further keywords, as the game's terms and an AsOf."""
    check_fields(None, options, [*TERMS, *AsOf.__annotations__])
    terms = read_terms({name: value for name, value in options.items() if name in TERMS})
    return terms, {name: value for name, value in options.items() if name not in TERMS}
