"""Commands that add events, and the one that shows them."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger.cli.call import Call, DryRun, Limit, command
from ledger.cli.corrections import how_to_undo
from projections.views.snapshot import PlayerId
from projections.views.wording import counted, protection_in_words, short_time

if TYPE_CHECKING:
    from ledger.writer import Receipt

LinesFile = Annotated[str, typer.Argument(metavar="FILE", help="A file of JSON Lines, or - for standard input.")]
_IN_OTHER_COLUMNS = {"position", "type", "pool", "id", "at", "recorded", "by", "hash"}
_PLAYER_FIELDS = ("player", "into")
_MOST_SEATS_SHOWN = 6
_MOST_REMARKS_SHOWN = 10


def opened(call: Call, file: str) -> Any:
    return sys.stdin.buffer if file == "-" else call.stack.enter_context(open(file, "rb"))  # noqa: PTH123


def show_receipt(call: Call, receipt: "Receipt", *, dry_run: bool = False, **more: object) -> None:
    answer = {name: getattr(receipt, name) for name in ("appended", "duplicates", "position", "unrated", "outliers")}
    answer["level_changes"] = [change for change in receipt.changes if change.level_change]
    answer["left_or_protected"] = unusual = [change for change in receipt.changes if change.left or change.spared_for]
    done = f"{'Would append' if dry_run else 'Appended'} {counted(receipt.appended, 'event')}"
    repeats = f"; {counted(receipt.duplicates, 'duplicate')}" if receipt.duplicates else ""

    def in_words() -> None:
        call.out.line(f"{done}{repeats}. The log ends at position {receipt.position}.")
        if receipt.undoable:
            call.out.line(how_to_undo(receipt.undoable))
        show_level_changes(call, receipt)
        for change in unusual[:_MOST_REMARKS_SHOWN]:
            call.out.line(f"{change.player.in_full} in {change.event}: {protection_in_words(change)}.")
        if (others := len(unusual) - _MOST_REMARKS_SHOWN) > 0:
            call.out.line(f"{others:,} more left or were protected. --format json lists them all.")
        for game in receipt.unrated[:_MOST_REMARKS_SHOWN]:
            call.out.line(f"Not rated: {game.event} in {game.pool}, because {game.reason}.")
        if (others := len(receipt.unrated) - _MOST_REMARKS_SHOWN) > 0:
            call.out.line(f"Not rated either: {counted(others, 'more game')}. --format json lists them all.")

    call.out.show(answer | more, in_words)
    show_outliers(call, receipt)


def show_outliers(call: Call, receipt: "Receipt") -> None:
    from ledger.admission.outliers import outliers_in_words

    for remark in outliers_in_words(receipt.outliers):
        call.out.say(remark)


def show_level_changes(call: Call, receipt: "Receipt") -> None:
    for change in receipt.changes:
        if change.level_change:
            where = f"to {change.level}" if change.level else f"out of {change.level_before}"
            call.out.line(f"{change.player.in_full} moves {change.level_change} {where} in {change.pool}.")


@command("Events", writes=True)
def append(call: Call, file: LinesFile, dry_run: DryRun = False) -> None:
    """Append events, one JSON object on each line: all of them, or none."""
    show_receipt(call, call.ledger.append_lines(opened(call, file), dry_run=dry_run), dry_run=dry_run)


@command("Events", writes=True)
def tick(
    call: Call, date: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="By default, today.")] = None
) -> None:
    """Open a new day, so that decay and idleness move on. For cron, where no server runs."""
    ticked = call.ledger.tick(date)
    done = f"now at {ticked.day}. {how_to_undo([ticked.position])}" if ticked.appended else f"already at {ticked.day}."
    call.out.show(ticked, lambda: call.out.line(f"The ledger is {done}"))


@command("Audit", "repair-clock", writes=True)
def repair_clock(call: Call, dry_run: DryRun = False) -> None:
    """After a clock that was ahead has been set right: take back its ticks, and list the events that it dated."""
    repaired = call.ledger.repair_clock(dry_run=dry_run)

    def in_words() -> None:
        call.out.line(f"The events from position {repaired.first} on were recorded by a clock that was ahead.")
        call.out.line(f"Ticks taken back: {repaired.ticks:,}. The ledger's day: {repaired.day or 'none yet'}.")
        if repaired.rows:
            call.out.line("These are dated in the future, and hold the ledger's day there. Void, replace or undo each:")
            _show_events(call, repaired.rows)

    call.out.show(repaired, in_words, repaired.rows)
    call.out.say("A dry run: nothing was stored." if dry_run else f"Stored at position {repaired.position}.")


@command("Events", timed=True)
def log(
    call: Call,
    player: Annotated[str | None, typer.Option(help="Only events that name this player.")] = None,
    pool: Annotated[str | None, typer.Option(help="Only this pool's events.")] = None,
    type: Annotated[list[str] | None, typer.Option(help="Only this type, such as game. May be repeated.")] = None,
    id: Annotated[str | None, typer.Option(help="Only the event with this id.")] = None,
    since: Annotated[str | None, typer.Option("--since", "--from", metavar="T", help="Only from then on.")] = None,
    until: Annotated[str | None, typer.Option("--until", "--to", metavar="T", help="Only up to then.")] = None,
    after: Annotated[int | None, typer.Option(min=0, metavar="N", help="The first events after this position.")] = None,
    limit: Limit = None,
) -> None:
    """Show events. With a limit it shows the latest, unless --after says where to begin."""
    filters: dict[str, Any] = {"player": player, "pool": pool, "id": id, "since": since, "until": until}
    page = call.ledger.log(
        **filters, types=type or (), after=after or 0, limit=call.limit(limit), latest=after is None, **call.when
    )
    call.out.show(page, lambda: _show_events(call, page.rows), page.rows)


def _show_events(call: Call, rows: list[dict[str, Any]]) -> None:
    names = call.ledger.display_names(id for row in rows for id in _ids_in(row))
    cells = (
        (
            row["position"],
            short_time(row.get("at", row["recorded"])),
            row["type"],
            row.get("pool"),
            row.get("id"),
            _details(row, names),
            row["by"],
        )
        for row in rows
    )
    call.out.table(("Position>", "When", "Type", "Pool", "Id", "Details", "By"), cells, nothing="No such events.")


def _ids_in(row: dict[str, Any]) -> list[str]:
    seats = row.get("players", ())[:_MOST_SEATS_SHOWN]
    return [*(seat["id"] for seat in seats), *(row[field] for field in _PLAYER_FIELDS if field in row)]


def _details(row: dict[str, Any], names: dict[str, str]) -> str:
    def in_full(id: str) -> str:
        player = PlayerId(id)
        player.name = names.get(id)
        return player.in_full

    parts: list[str] = []
    for name, value in row.items():
        if name == "players":
            seats = [in_full(seat["id"]) + (f" {seat['score']:g}" if "score" in seat else "") for seat in value]
            parts.insert(0, ", ".join(seats) if len(seats) <= _MOST_SEATS_SHOWN else counted(len(seats), "player"))
        elif name in _PLAYER_FIELDS:
            parts.append(f"{name}: {in_full(value)}")
        elif name == "votes":
            parts.append(counted(len(value), "vote"))
        elif isinstance(value, dict):
            parts += [] if row["type"] == "pool" else [" ".join(f"{key}={number:g}" for key, number in value.items())]
        elif name not in _IN_OTHER_COLUMNS:
            parts.append(name if value is True else f"{name}: {value}")
    return "; ".join(parts)
