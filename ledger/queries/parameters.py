"""Parameters that several questions take."""

from collections.abc import Sequence
from typing import Annotated

from ledger.queries.question import Input
from projections.errors import Problem, Refused
from projections.events.fields import MAX_POSITION

OneOrSeveral = str | Sequence[str]  # one, or several
OnePool = Annotated[str | None, Input("Needed only if there are several pools.", example="chess")]
OnlyPool = Annotated[str | None, Input("Only this pool.", example="chess")]
Category = Annotated[str | None, Input("Only this category, such as blitz.", example="blitz")]
OnlyContext = Annotated[str | None, Input("Only games in this context, such as a surface or a map.")]
OnePlayer = Annotated[str, Input("A player's id or display name.", "PLAYER", example="ana")]
Limit = Annotated[int | None, Input("The most rows.", least=0)]
Offset = Annotated[int, Input("How many rows to pass over.", least=0, most=MAX_POSITION)]
MayReplay = Annotated[bool, Input("Answer even if that takes a replay.", is_costly=True)]


def listed(names: OneOrSeveral) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def names_from(texts: list[str]) -> list[str]:
    """From repeated text, of which each may be a list such as "elo,bayes"."""
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]


def numbers_from(pairs: list[str], example: str = "k=24") -> dict[str, float]:
    numbers = {}
    for pair in pairs:
        name, equals, value = pair.rpartition("=")  # a player's id may have one too
        try:
            numbers[name.strip()] = float(value if equals else "")
        except ValueError:
            raise Refused(Problem(f"{pair!r} is not NAME=NUMBER, such as {example}")) from None
    return numbers
