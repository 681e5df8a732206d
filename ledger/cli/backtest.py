"""Commands that score a pool's predictions."""

import shlex
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger.cli.call import Call, Category, DryRun, Limit, Pool, command
from ledger.cli.corrections import correction_in_words, say_where_stored
from ledger.cli.reports import note_the_rest, show
from ledger.text import counted, decimal, short_time

if TYPE_CHECKING:
    import polars as pl

    from ledger.reports.report import Report

Systems = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="The systems to compare. By default, the pool's own.")
]
Grid = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUES", help="Values to try: k=16,24,32, or k=10:50:5 for a range. Repeatable."),
]
Since = Annotated[str | None, typer.Option("--from", metavar="T", help="Earlier games are rated, but not scored.")]
_MEASURES = {
    "log_loss": "Log loss>",
    "brier": "Brier>",
    "accuracy": "Accuracy>",
    "calibration_error": "Calibration error>",
    "three_way_log_loss": "Win-draw-loss log loss>",
}


def names_from(options: list[str] | None) -> list[str]:
    return [name.strip() for option in options or () for name in option.split(",") if name.strip()]


def grid_from(options: list[str] | None) -> dict[str, list[float]]:
    grid: dict[str, list[float]] = {}
    for option in options or ():
        name, _, values = option.partition("=")
        try:
            grid.setdefault(name.strip(), []).extend(value for part in values.split(",") for value in _values(part))
        except (ValueError, ArithmeticError):
            raise typer.BadParameter(f"{option!r} is not like k=16,24,32 or k=LOW:HIGH:STEP") from None
    return grid


def _values(text: str) -> list[float]:
    from ledger.reports.backtest import MAX_CANDIDATES

    if ":" not in text:
        return [float(text)]
    low, high, step = map(Decimal, text.split(":"))  # in floats, 0.1 + 0.2 would miss 0.3
    if not 0 <= (steps := (high - low) / step) < MAX_CANDIDATES:
        raise typer.BadParameter(f"the range {text} must have from 1 to {MAX_CANDIDATES:,} values")
    return [float(low + number * step) for number in range(int(steps) + 1)]


def _settings(row: dict[str, Any], params: Sequence[str]) -> list[str]:
    return ["" if row[name] is None else f"{row[name]:.10g}" for name in params]


def _measures(row: dict[str, Any]) -> list[str]:
    return [decimal(row[name], 5 if name == "log_loss" else 4) for name in _MEASURES]


@command("Analysis", timed=True)
def backtest(
    call: Call,
    pool: Pool = None,
    system: Systems = None,
    param: Grid = None,
    since: Since = None,
    category: Category = None,
    calibration: Annotated[bool, typer.Option("--calibration", help="Show the predictions by tenths.")] = False,
    limit: Limit = None,
) -> None:
    """Score the predictions made before each game, for several systems or a grid of parameters."""
    found = call.ledger.backtest(
        pool, systems=names_from(system), params=grid_from(param), since=since, category=category, **call.when
    )
    params, rows = found.about["params"], found[: call.limit(limit)]
    keys = ["system", *params]
    bins = found.about["calibration"].join(rows, keys, "semi", nulls_equal=True, maintain_order="left")
    headers = ("System", *(f"{name}>" for name in params))

    def tables() -> None:
        cells = ((row["system"], *_settings(row, params), *_measures(row)) for row in rows.to_dicts())
        title = f"{found.heading}: {counted(found['games'][0], 'game')}{', the best first' if len(found) > 1 else ''}"
        call.out.table((*headers, *_MEASURES.values()), cells, title)
        note_the_rest(call, len(rows), len(found))
        call.out.line("Lower is better, but for accuracy. Always saying 0.5 has a log loss of 0.69315.")
        if calibration or len(found) == 1:
            _calibration(call, bins, headers, params)

    show(call, found, tables, bins if calibration else rows)


def _calibration(call: Call, bins: "pl.DataFrame", headers: Sequence[str], params: Sequence[str]) -> None:
    cells = (
        (
            *(row["system"], *_settings(row, params), f"{row['low']:.1f} to {row['high']:.1f}"),
            *(f"{row['predictions']:,}", decimal(row["expected"], 3), decimal(row["score"], 3)),
        )
        for row in bins.to_dicts()
    )
    call.out.line()
    call.out.table((*headers, "Expected score", "Predictions>", "Mean expected>", "Mean score>"), cells, "Calibration")


@command("Analysis", timed=True, writes=True)
def tune(
    call: Call,
    pool: Pool = None,
    system: Annotated[str | None, typer.Option(help="By default, the pool's own. `all` ranks them.")] = None,
    param: Annotated[list[str] | None, typer.Option(metavar="A,B", help="What to search, such as k,advantage.")] = None,
    split: Annotated[str | None, typer.Option(metavar="T", help="Hold out the games from then on.")] = None,
    holdout: Annotated[float | None, typer.Option(help="Or this share of the games. By default 0.2.")] = None,
    adopt: Annotated[bool, typer.Option("--adopt", help="Rate the pool's whole history by the tuned rules.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Search for the best parameters on earlier games, and test them on later ones."""
    if dry_run and not adopt:
        raise typer.BadParameter("--dry-run goes with --adopt; without that, tune stores nothing")
    found = call.ledger.tune(pool, system=system, params=names_from(param), split=split, holdout=holdout, **call.when)
    about, adopted = found.about, None
    if adopt and about["why_not_adopt"]:
        found.about = {**about, "adopted": None}
    elif adopt:
        rules = {"system": about["system"], "params": about["params"]}
        adopted = call.ledger.rerate(about["pool"], **rules, dry_run=dry_run, limit=call.limit(None))
        found.about = {**about, "position": adopted.position, "adopted": adopted}

    def tables() -> None:
        _tuning(call, found, is_ranking=system == "all")
        if adopted:
            call.out.line()
            correction_in_words(call.out, adopted)
        elif not about["why_not_adopt"]:
            _how_to_adopt(call, about)
        elif not adopt:
            call.out.line(f"Not worth adopting: {about['why_not_adopt']}.")

    show(call, found, tables)
    if adopted:
        say_where_stored(call, adopted)
    elif adopt:
        call.out.say(f"Nothing was adopted: {about['why_not_adopt']}.")


def _tuning(call: Call, found: "Report", *, is_ranking: bool) -> None:
    about, rows = found.about, found.to_dicts()
    learnt, tested = counted(rows[0]["train_games"], "game"), counted(rows[0]["games"], "game")
    call.out.line(f"{about['pool']} as of {short_time(about['as_of'])}")
    tuned = "each system" if is_ranking else about["system"]
    call.out.line(f"Tuned {tuned} on {learnt} before {short_time(about['split'])}.\n")
    if is_ranking:
        cells = ((row["system"], row["rules"], *_measures(row)) for row in rows)
        call.out.table(("System", "Rules", *_MEASURES.values()), cells, f"On the {tested} held out, the best first")
    else:
        _before_and_after(call, rows, list(about["params"]), f"On the {tested} held out")
    if about["gain"] is not None:
        call.out.line(f"\n{_conclusion(about['gain'], about['gain_error'])}")


def _how_to_adopt(call: Call, about: Mapping[str, Any]) -> None:
    settings = [f"--param {name}={value:.10g}" for name, value in about["params"].items()]
    command = shlex.join(["rating-ledger", "rerate", "--pool", about["pool"], "--system", about["system"]])
    call.out.line(f"To rate the pool's whole history by them: {' '.join([command, *settings])}")


def _before_and_after(call: Call, rows: Sequence[dict[str, Any]], params: Sequence[str], title: str) -> None:
    labels = [*params, "Log loss in tuning", *(name.rstrip(">") for name in _MEASURES.values())]
    columns = [[*_settings(row, params), decimal(row["train_log_loss"], 5), *_measures(row)] for row in rows]
    lines = list(zip(labels, *columns, strict=True))
    call.out.table(("", "Current>", "Tuned>"), lines[: -len(_MEASURES)])
    call.out.line()
    call.out.table(("", "Current>", "Tuned>"), [line for line in lines[-len(_MEASURES) :] if line[1]], title)


def _conclusion(gain: float, error: float | None) -> str:
    if gain <= 0:
        return "The tuned rules did no better on the games held out."
    if error is None or gain < 2 * error:
        return f"The tuned rules did better by {gain:.5f}, which could be luck."
    return f"The tuned rules did better by {gain:.5f}, with a standard error of {error:.5f}."
