"""The `import` command."""

import sys
from dataclasses import fields
from functools import partial
from typing import Annotated, Any

import typer

from ledger.cli.call import Call, DryRun, command
from ledger.cli.import_columns import choose_columns as choose_on_terminal
from ledger.cli.import_summary import import_cells, show_summary
from ledger.cli.questions import Asked, layout
from ledger.importers.options import (
    ClockUnit,
    DateOrder,
    FlagMeans,
    ImportOptions,
    InputFormat,
    JoinedNames,
    MirroredRows,
    NegativeScores,
    NilNil,
    OddTeams,
    Overlap,
    PlayerIds,
    ScoreOrder,
    Seeds,
    ZeroMeans,
    ZeroPlace,
)
from ledger.importers.questions import ColumnsQuestion, Question, view_of_table
from ledger.queries.fair_play.imports import Imports, imports

_READING, _ANSWERS, _AGAIN = "Reading the file", "Answers to an import's questions", "Importing again"


def _option(help: str, panel: str | None = None, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


@command("Events", "import", writes=True)
def import_files(
    call: Call,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE…", help="CSV, Excel, Parquet, JSON Lines, PGN or TRF, also compressed."),
    ],
    pool: Annotated[str | None, _option("A new one is created. Needed unless there is exactly one.")] = None,
    system: Annotated[
        str | None, _option("The rating system of a new pool: by default elo. `auto` finds the best for the file.")
    ] = None,
    dry_run: DryRun = False,
    skip_invalid: Annotated[bool, _option("Leave bad rows out.", None, "--skip-invalid")] = False,
    openings: Annotated[bool, _option("The table holds present ratings, not results.", None, "--openings")] = False,
    reset: Annotated[bool, _option("Let openings override earlier results.", None, "--reset")] = False,
    column: Annotated[
        list[str] | None,
        _option("A column's header or number, as in white=Weiß. May be repeated.", _READING, metavar="FIELD=HEADER"),
    ] = None,
    choose_columns: Annotated[
        bool, _option("Show how each column is read, so that it can be changed.", _READING, "--choose-columns")
    ] = False,
    forget_reading: Annotated[
        bool, _option("Take no columns or answers from earlier files.", _READING, "--forget-reading")
    ] = False,
    sheet: Annotated[
        list[str] | None, _option("A workbook's sheet. May be repeated.", _READING, metavar="NAME")
    ] = None,
    date: Annotated[str | None, _option("The date of rows that have none.", _READING, metavar="YYYY-MM-DD")] = None,
    timezone: Annotated[
        str | None, _option("Of the file's times. By default, the ledger's.", _READING, metavar="ZONE")
    ] = None,
    low_wins: Annotated[bool, _option("The lowest score wins, as in golf.", _READING, "--low-wins")] = False,
    variant: Annotated[
        str | None, _option("Rate only this variant's games, such as chess960.", _READING, metavar="NAME")
    ] = None,
    category: Annotated[str | None, _option("Of games with no time control. By default, classical.", _READING)] = None,
    encoding: Annotated[str | None, _option("Such as cp1252 or utf-16. By default, UTF-8.", _READING)] = None,
    input_format: Annotated[InputFormat | None, _option("If the file's name does not say.", _READING)] = None,
    date_order: Annotated[DateOrder | None, _option("How to read 01/02/2026.", _ANSWERS)] = None,
    clock_unit: Annotated[ClockUnit | None, _option("How to read the 10 of 10+5.", _ANSWERS)] = None,
    score_order: Annotated[ScoreOrder | None, _option("Whose score comes first in 3-1.", _ANSWERS)] = None,
    zero_place: Annotated[ZeroPlace | None, _option("What a place of 0 means.", _ANSWERS)] = None,
    zero_means: Annotated[ZeroMeans | None, _option("What 0 means in a player's own column.", _ANSWERS)] = None,
    mirrored_rows: Annotated[
        MirroredRows | None, _option("How 'Ana beat Bo' and 'Bo lost to Ana' count.", _ANSWERS)
    ] = None,
    joined_names: Annotated[JoinedNames | None, _option("Whether 'Ana & Bo' is two players.", _ANSWERS)] = None,
    fill_dates: Annotated[bool, _option("A row with no date has the one above it.", _ANSWERS, "--fill-dates")] = False,
    flag_means: Annotated[
        FlagMeans | None, _option("Whom a 1, a yes or a letter names as the winner.", _ANSWERS)
    ] = None,
    negative_scores: Annotated[NegativeScores | None, _option("What a score of -1 means.", _ANSWERS)] = None,
    nil_nil: Annotated[NilNil | None, _option("What a score of 0-0 means.", _ANSWERS)] = None,
    seeds: Annotated[Seeds | None, _option("Whether the (1) of 'Ana (1)' stays in the name.", _ANSWERS)] = None,
    player_ids: Annotated[PlayerIds | None, _option("Whether ids tell the players apart.", _ANSWERS)] = None,
    odd_teams: Annotated[OddTeams | None, _option("Whether 'Red' and 'Red*' are one team.", _ANSWERS)] = None,
    uneven_sides: Annotated[
        bool, _option("It is right that no game has sides of one size.", _ANSWERS, "--uneven-sides")
    ] = False,
    new_pool: Annotated[
        bool, _option("Create the pool, though its name is like another's.", _ANSWERS, "--new-pool")
    ] = False,
    overlap: Annotated[
        Overlap | None, _option("Whether rows that another file has are the same games.", _ANSWERS)
    ] = None,
    join_closed: Annotated[
        bool, _option("Join new spellings to closed and guest accounts too.", _ANSWERS, "--join-closed")
    ] = False,
    exact_names: Annotated[
        bool, _option("Keep apart names that differ only in case or spacing.", _READING, "--exact-names")
    ] = False,
    source: Annotated[
        str | None, _option("The earlier import that this file continues, or a new name.", _AGAIN, metavar="NAME")
    ] = None,
    amend: Annotated[
        bool, _option("Record edited, deleted and returned rows as corrections.", _AGAIN, "--amend")
    ] = False,
    keep_missing: Annotated[
        bool, _option("Let games stand whose rows have left the file.", _AGAIN, "--keep-missing")
    ] = False,
    keep_void: Annotated[bool, _option("Leave void the games that were taken back.", _AGAIN, "--keep-void")] = False,
    id_prefix: Annotated[str, _option("Keeps this table's ids apart from others'.", _AGAIN, metavar="TEXT")] = "",
) -> None:
    """Import results files: all that is new in them, or nothing."""
    if reset and not openings:
        raise typer.BadParameter("--reset goes with --openings")
    given: dict[str, Any] = locals() | {"columns": _columns_from(column or []), "sheets": sheet or ()}
    given["category"] = category and category.lower()
    options = ImportOptions(**{field.name: given[field.name] for field in fields(ImportOptions)})
    while True:
        try:
            summary = call.ledger.import_files(files, options)
            break
        except Question as question:
            if "-" in files or not (sys.stdin.isatty() and sys.stderr.isatty()):
                raise
            options = _ask(call, question, files, options)
    show_summary(call.out, summary, "opening" if openings else "game")


@layout(imports)
def show_imports(asked: Asked[Imports]) -> None:
    out = asked.call.out
    rows = asked.answer.rows
    headers = ("Position>", "Recorded", "Pool", "Source", "Played", "Did", "To take it back")
    asked.show(lambda: out.table(headers, map(import_cells, rows)) if rows else out.line("No imports."))


def _ask(call: Call, question: Question, files: list[str], options: ImportOptions) -> ImportOptions:
    call.out.end_progress()
    table = question.table if isinstance(question, ColumnsQuestion) else None
    if not (table and options.choose_columns):
        call.out.say(question.text)
        answers = [answer.words if table else f"{answer.words} ({answer.line})" for answer in question.answers]
        answers += ["Show the first rows, and say what each column is"] if table else []
        for number, words in enumerate(answers, 1):
            call.out.say(f"  {number}. {words}")
        choice = int(typer.prompt("Type a number, or press Enter to stop", default=0, show_default=False, err=True))
        if not 1 <= choice <= len(answers):
            raise typer.Abort
        if choice <= len(question.answers):
            return question.answers[choice - 1].applied_to(options)
    assert table
    return choose_on_terminal(call.out, table, options, partial(view_of_table, call.ledger.import_files, files))


def _columns_from(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise typer.BadParameter(
                f"{pair!r} is not FIELD=HEADER, such as white=Weiß or date=1", param_hint="--column"
            )
    return dict(pair.split("=", 1) for pair in pairs)
