"""Parameters that several questions take."""

from typing import Annotated

from ledger.queries.question import Param
from projections.events.fields import MAX_POSITION

OnePool = Annotated[str | None, Param("Needed only if there are several pools.", example="chess")]
OnlyPool = Annotated[str | None, Param("Only this pool.", example="chess")]
Category = Annotated[str | None, Param("Only this category, such as blitz.", example="blitz")]
OnePlayer = Annotated[str, Param("A player's id or display name.", "PLAYER", example="ana")]
Limit = Annotated[int | None, Param("The most rows.", least=0)]
Offset = Annotated[int, Param("How many rows to pass over.", least=0, most=MAX_POSITION)]
