"""What is asked before a game is stored: who is meant by a name, and whether the date and the teams are right.

An answer is a field of the form that is sent again, so the server keeps nothing between the steps.
"""

from typing import Any

from starlette.responses import Response

from ledger.application import Ledger
from ledger.server.console.visit import LiveVisit
from ledger.writes.typed_games import NewPlayers, OddDate
from projections.errors import Problem, Refused, SharedName

_MEANT = "meant:"  # and then the name as it was typed
_NEAR_NAMES = 4


class ShortTeam(Refused):
    """In doubles, a side has fewer players than the other, or only one."""

    def __init__(self, sides: list[list[str]]) -> None:
        super().__init__(Problem("a name may have been left out"))
        self.sides = sides


Doubt = NewPlayers | SharedName | OddDate | ShortTeam
DOUBTS = (NewPlayers, SharedName, OddDate, ShortTeam)


def meant(visit: LiveVisit) -> dict[str, str]:
    """For each name that was asked about, the id that the visitor chose."""
    fields = {**visit.request.query_params, **visit.form}
    return {field.removeprefix(_MEANT): id for field, id in fields.items() if field.startswith(_MEANT) and id}


def answers(visit: LiveVisit) -> dict[str, Any]:
    """What the visitor has confirmed, as options for storing the game."""
    return {"new_players": bool(visit.get("add")), "odd_date": bool(visit.get("odd_date")), "meant": meant(visit)}


def near_names(ledger: Ledger, name: str) -> dict[str, str]:
    """The players for whom a name may be a slip: their ids, with what to call them."""
    return {player: player.shown for player in ledger.search(name, limit=_NEAR_NAMES, near=True)}


async def ask_about(visit: LiveVisit, question: Doubt) -> Response:
    def offers(ledger: Ledger) -> dict[str, dict[str, str]]:
        if isinstance(question, SharedName):
            names = ledger.display_names(question.ids)
            return {question.name: {id: f"{names[id]} ({id})" if id in names else id for id in question.ids}}
        return {name: near_names(ledger, name) for name in question.names} if isinstance(question, NewPlayers) else {}

    offered = await visit.run(offers, "read")
    answer = {NewPlayers: "add", SharedName: "chosen", OddDate: "odd_date", ShortTeam: "short_team"}[type(question)]
    others = {field: value for field, value in visit.form.items() if field not in [_MEANT + name for name in offered]}
    return visit.render("club/question", question=question, answer=answer, offered=offered, others=others)
