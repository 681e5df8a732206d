"""How `predict` and `balance` show their answers."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger.cli.call import Call
from ledger.cli.questions import Asked, layout
from ledger.queries.forecasts.balance import Balance, balance
from ledger.queries.forecasts.predict import predict
from ledger.text import JOINT, teammates_in
from projections.views.wording import decimal, percent, signed, whole

if TYPE_CHECKING:
    from ledger.queries.report import Report

_OUTCOMES = ("win", "draw", "loss")
_JOINT_OR_COMMA = re.compile(f"{JOINT.pattern}|,")


@layout(predict)
def show_prediction(asked: Asked["Report"]) -> None:
    out = asked.call.out
    found = asked.answer

    def tables() -> None:
        rows = found.records()
        sides = [list(side) for _, side in groupby(rows, lambda row: (row["category"], row["side"]))]
        if asked.arguments.get("others"):
            out.line(found.heading)
        elif found.about["neutral"]:
            out.line(f"{found.heading}; neutral")
        elif not found.about["advantage"]:
            out.line(f"{found.heading}; this pool gives the first side, or the one at home, no advantage")
        else:
            out.line(f"{found.heading}; the first side, or at home: {_names(sides[0])}")
        if rows[0]["expected"] is not None:
            headers = ("Category", "Side", "Wins>", "Draws>", "Loses>", "Finishes first>", "Expected score>")
            out.line()
            out.table(headers, map(_chances, sides), "Chances")
        stakes = ("Category", "Player", "Rating>", "RD>", "Points for a win>", "for a draw>", "for a loss>")
        out.line()
        out.table(stakes, map(_stakes, rows), "Rating points at stake")

    asked.show(tables)
    _say_who(asked.call, found.about["newcomers"], found.about["closed"])


def _names(side: Sequence[dict[str, Any]]) -> str:
    return " & ".join(row["player"].shown for row in side)


def _chances(side: Sequence[dict[str, Any]]) -> list[str]:
    row = side[0]
    if row["win_chance"] is None:
        chances = ["", "", "", percent(row["first_chance"])]
    else:
        chances = [*(percent(row[f"{name}_chance"]) for name in _OUTCOMES), ""]
    return [row["category"], _names(side), *chances, decimal(row["expected"], 3)]


def _stakes(row: dict[str, Any]) -> list[str]:
    points = [signed(row[name]) for name in _OUTCOMES]
    return [row["category"], row["player"], whole(row["rating"]), whole(row["deviation"]), *points]


@layout(balance)
def show_split(
    asked: Asked[Balance],
    together: Annotated[
        list[str] | None, typer.Option(metavar='"A & B"', help="Players who stay on one side. Repeatable.")
    ] = None,
) -> None:
    out = asked.call.out
    parties = [_party(text, asked.arguments["players"]) for text in together or ()]
    asked.arguments |= {"together": parties, "by_name": True}
    found = asked.answer
    rows: list[dict[str, Any]] = [
        {"side": number, "players": side, "expected": expected}
        for number, (side, expected) in enumerate(zip(found.sides, found.expected, strict=True), 1)
    ]
    cells = ((row["side"], row["players"], decimal(row["expected"], 3)) for row in rows)
    out.show(found, lambda: out.table(("Side>", "Players", "Expected score>"), cells), rows)
    _say_who(asked.call, found.newcomers, found.closed)
    for note in found.notes:
        asked.call.out.say(note)


def _say_who(call: Call, newcomers: list[str], closed: list[Any]) -> None:
    if newcomers:
        call.out.say(f"Not known, and so taken as new players: {', '.join(newcomers)}")
    if closed:
        call.out.say(f"These accounts are closed: {', '.join(player.in_full for player in closed)}")


def _party(text: str, players: list[str]) -> list[str]:
    return [name.strip() for name in teammates_in(text, players.__contains__, _JOINT_OR_COMMA)]
