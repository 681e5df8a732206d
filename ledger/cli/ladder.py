"""Commands that run a ladder: the club's name, seasons, display names, and rating a pool anew."""

from dataclasses import asdict
from typing import Annotated

import typer

from ledger.cli.call import (
    Call,
    Contexts,
    DryRun,
    Limit,
    Note,
    Params,
    PlayerArgument,
    PoolOption,
    command,
    parameters_from,
    subcommands,
)
from ledger.cli.corrections import show_correction
from ledger.cli.output import Output
from ledger.cli.questions import Asked, layout, table_for
from ledger.queries.boards.club import ClubDetails, club
from ledger.queries.boards.seasons import SeasonList, SeasonRow, seasons
from ledger.queries.players.search import player_meant
from projections.views.wording import as_of, listed, short_time, whole

_season = subcommands("Setup", "season", "Start a season, name the first, or list them.")
_club = subcommands("Setup", "club", "The name, the line of text and the colour that the pages have.")


@command(None, "start", writes=True, group=_season)
def start_season(
    call: Call,
    name: Annotated[str, typer.Argument(help='The season\'s name, such as "2026 Q2".')],
    pool: PoolOption = None,
    at: Annotated[
        str | None, typer.Option(metavar="T", help="When it begins: by default now, or a day up to a year ahead.")
    ] = None,
    keep: Annotated[
        float | None, typer.Option(help="How much of its distance from the start a rating keeps: 0 to 1. By default 1.")
    ] = None,
    deviation: Annotated[float | None, typer.Option(help="Lower deviations rise to this.")] = None,
    placements: Annotated[int | None, typer.Option(help="The games in it that list a player. By default 1.")] = None,
    dry_run: DryRun = False,
    limit: Limit = None,
) -> None:
    """Begin a season, and end the one before."""
    correction = call.ledger.start_season(
        name,
        pool=pool,
        at=at,
        keep=keep,
        deviation=deviation,
        placements=placements,
        dry_run=dry_run,
        limit=call.limit(limit),
    )
    show_correction(call, correction)


@command(None, "name-first", writes=True, group=_season)
def name_first_season(
    call: Call, name: Annotated[str, typer.Argument(help='Such as "2025/26".')], pool: PoolOption = None
) -> None:
    """Name the first season: the time before any other began."""
    answer = {"season": name, "position": call.ledger.name_first_season(name, pool=pool).position}
    call.out.show(answer, lambda: call.out.line(f"The first season is called {name}."))


@table_for(seasons)
def show_seasons(out: Output, found: SeasonList) -> None:
    cells = []
    for row in found.rows:
        dates = short_time(row.began), short_time(row.ended) or ("to come" if row.to_come else "still running")
        cells.append(
            (row.season, row.category, *dates, f"{row.games:,}", _champion(row), whole(row.rating), row.position)
        )
    headers = ("Season", "Category", "Began", "Ended", "Games>", "Champion", "Rating>", "Position>")
    out.table(headers, cells, f"Seasons of {found.pool} {as_of(found.as_of)}")


def _champion(row: SeasonRow) -> str:
    if row.champion is None:
        return "nobody was listed" if row.ended else ""
    return listed([player.in_full for player in (row.champion, *row.shared_with[:9])], 1 + len(row.shared_with))


@command("Setup", writes=True)
def rerate(
    call: Call,
    pool: PoolOption = None,
    system: Annotated[str | None, typer.Option(help="By default, the pool's own.")] = None,
    param: Params = None,
    contexts: Contexts = None,
    no_contexts: Annotated[bool, typer.Option("--no-contexts", help="List none any more.")] = False,
    note: Note = None,
    dry_run: DryRun = False,
    limit: Limit = None,
) -> None:
    """Rate a pool's whole history anew, under other parameters or another system. `undo` takes it back."""
    if contexts and no_contexts:
        raise typer.BadParameter("give either --context or --no-contexts")
    params = parameters_from(param)
    contexts = [] if no_contexts else contexts or None
    show_correction(
        call,
        call.ledger.rerate(
            pool, system=system, params=params, contexts=contexts, note=note, dry_run=dry_run, limit=call.limit(limit)
        ),
    )


@command("Setup", "name", writes=True)
def set_name(
    call: Call, player: PlayerArgument, name: Annotated[str, typer.Argument(help="It need not be unique.")]
) -> None:
    """Give a player a display name, which is shown in place of their id."""
    player = call.ledger.ask(player_meant, player)
    receipt = call.ledger.set_name(player, name)
    answer = {"player": player, "name": name, "position": receipt.position}
    call.out.show(answer, lambda: call.out.line(f"{player} is shown as {name}."))


@command(None, "set", writes=True, group=_club)
def set_club(
    call: Call,
    name: Annotated[str | None, typer.Option(help="It heads every page.")] = None,
    tagline: Annotated[str | None, typer.Option(help="A line of text for the front page.")] = None,
    colour: Annotated[str | None, typer.Option("--colour", "--color", help='Such as "#0b7a4b".')] = None,
) -> None:
    """Set any of the three. The others stay, and "" removes one."""
    position = call.ledger.set_club(name, tagline=tagline, colour=colour).position
    found = call.ledger.club()
    call.out.show(asdict(found) | {"position": position}, lambda: _show_club(call.out, found))


@layout(club)
def show_club(asked: Asked[ClubDetails]) -> None:
    asked.show(lambda: _show_club(asked.call.out, asked.answer))


def _show_club(out: Output, found: ClubDetails) -> None:
    for field, text in asdict(found).items():
        out.line(f"{field.capitalize()}: {text or 'none'}")
