"""Commands about games that have not been played."""

from typing import Annotated, Any

import typer

from ledger.cli.call import Call, Category, Pool, command
from ledger.cli.reports import change, show
from ledger.text import JOINT, decimal, percent, whole

Neutral = Annotated[bool, typer.Option("--neutral", help="The first side has no advantage.")]
_OUTCOMES = ("win", "draw", "loss")


@command("Analysis", timed=True)
def predict(
    call: Call,
    first: Annotated[str, typer.Argument(metavar="A", help='Who moves first, or is at home: Ana, or "Ana & Bo".')],
    second: Annotated[str, typer.Argument(metavar="B", help="The other side.")],
    others: Annotated[list[str] | None, typer.Argument(metavar="[C]...", help="More sides, as in a race.")] = None,
    pool: Pool = None,
    category: Category = None,
    neutral: Neutral = False,
    newcomers: Annotated[bool, typer.Option("--newcomers", help="Take unknown names as new players.")] = False,
) -> None:
    """Show each side's chances in a game, and the rating points at stake."""
    found = call.ledger.predict(
        first, second, *others or (), pool=pool, category=category, neutral=neutral, newcomers=newcomers, **call.when
    )

    def tables() -> None:
        advantage = "" if others else "; neutral" if neutral else f"; the first side, or at home: {first}"
        call.out.line(found.heading + advantage)
        sides = found.group_by("category", "side", maintain_order=True).agg(found.columns[0]).to_dicts()
        chances = found.unique(["category", "side"], keep="first", maintain_order=True).to_dicts()
        if chances[0]["expected"] is not None:
            headers = ("Category", "Side", "Wins>", "Draws>", "Loses>", "Finishes first>", "Expected score>")
            names = (" & ".join(side["player"]) for side in sides)
            call.out.line()
            call.out.table(headers, map(_chances, chances, names), "Chances")
        stakes = ("Category", "Player", "Rating>", "RD>", "Points for a win>", "for a draw>", "for a loss>")
        call.out.line()
        call.out.table(stakes, map(_stakes, found.to_dicts()), "Rating points at stake")

    show(call, found, tables)
    _say_who(call, found.about["newcomers"], found.about["closed"])


def _say_who(call: Call, newcomers: list[str], closed: list[str]) -> None:
    if newcomers:
        call.out.say(f"Not known, and so taken as new players: {', '.join(newcomers)}")
    if closed:
        call.out.say(f"These accounts are closed: {', '.join(closed)}")


def _chances(row: dict[str, Any], side: str) -> list[str]:
    if row["win_chance"] is None:
        return [row["category"], side, "", "", "", percent(row["first_chance"]), decimal(row["expected"], 3)]
    outcomes = [percent(row[f"{name}_chance"]) for name in _OUTCOMES]
    return [row["category"], side, *outcomes, "", decimal(row["expected"], 3)]


def _stakes(row: dict[str, Any]) -> list[str]:
    points = [change(row[name]) for name in _OUTCOMES]
    return [row["category"], row["player"], whole(row["rating"]), whole(row["deviation"]), *points]


@command("Analysis", timed=True)
def balance(
    call: Call,
    players: Annotated[list[str], typer.Argument(metavar="PLAYER...", help="Everyone who is to play.")],
    sides: Annotated[int, typer.Option(help="How many sides.")] = 2,
    together: Annotated[
        list[str] | None, typer.Option(metavar='"A & B"', help="Players who stay on one side. Repeatable.")
    ] = None,
    pool: Pool = None,
    category: Annotated[str | None, typer.Option(help="Needed in a pool that has categories.")] = None,
    neutral: Neutral = False,
) -> None:
    """Split players into the fairest sides."""
    parties = [_party(text, players) for text in together or ()]
    found = call.ledger.balance(
        players, sides=sides, together=parties, neutral=neutral, pool=pool, category=category, **call.when
    )
    rows: list[dict[str, Any]] = [
        {"side": number, "players": side, "expected": expected}
        for number, (side, expected) in enumerate(zip(found.sides, found.expected, strict=True), 1)
    ]
    cells = ((row["side"], ", ".join(row["players"]), decimal(row["expected"], 3)) for row in rows)
    call.out.show(found, lambda: call.out.table(("Side>", "Players", "Expected score>"), cells), rows)
    _say_who(call, found.newcomers, found.closed)


def _party(text: str, players: list[str]) -> list[str]:
    """The names in "Ana & Bo" or "Ana, Bo". A player's own name may hold either sign."""
    for names in (text.split(" & "), text.split(","), JOINT.split(text)):
        if set(party := [name.strip() for name in names]) <= set(players):
            break
    return party
