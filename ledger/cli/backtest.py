"""How `backtest` and `tune` show their answers, and what `tune --adopt` does."""

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger.cli.call import Call, DryRun
from ledger.cli.corrections import correction_in_words, say_where_stored
from ledger.cli.questions import Asked, layout, note_the_rest
from ledger.queries.analysis.backtest import backtest
from ledger.queries.analysis.tuning import ALL, tune
from projections.views.wording import as_of, counted, decimal, short_time

if TYPE_CHECKING:
    import polars as pl

    from ledger.queries.report import Report

_MEASURES = {
    "log_loss": "Log loss>",
    "brier": "Brier>",
    "accuracy": "Accuracy>",
    "calibration_error": "Calibration error>",
    "three_way_log_loss": "Win-draw-loss log loss>",
}


def _settings(row: dict[str, Any], params: Sequence[str]) -> list[str]:
    return ["" if row[name] is None else f"{row[name]:.10g}" for name in params]


def _measures(row: dict[str, Any]) -> list[str]:
    return [decimal(row[name], 5 if name == "log_loss" else 4) for name in _MEASURES]


@layout(backtest)
def show_backtest(
    asked: Asked["Report"],
    calibration: Annotated[bool, typer.Option("--calibration", help="Show the predictions by tenths.")] = False,
) -> None:
    call = asked.call
    found = asked.answer
    params = found.about["params"]
    rows = found[: asked.limit]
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

    asked.show(tables, bins if calibration else rows)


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


@layout(tune, writes=True)
def show_tuning(
    asked: Asked["Report"],
    adopt: Annotated[bool, typer.Option("--adopt", help="Rate the pool's whole history by the tuned rules.")] = False,
    dry_run: DryRun = False,
) -> None:
    if dry_run and not adopt:
        raise typer.BadParameter("--dry-run goes with --adopt; without that, tune stores nothing")
    call = asked.call
    found = asked.answer
    about = found.about
    adopted = None
    if adopt and about["why_not_adopt"]:
        found.about = {**about, "adopted": None}
    elif adopt:
        rules = {name: about[name] for name in ("system", "params", "contexts")}
        adopted = call.ledger.rerate(about["pool"], **rules, dry_run=dry_run, limit=call.limit(None))
        found.about = {**about, "position": adopted.position, "adopted": adopted}

    def tables() -> None:
        _tuning(call, found, is_ranking=asked.arguments.get("system") == ALL)
        if adopted:
            call.out.line()
            correction_in_words(call.out, adopted)
        elif not about["why_not_adopt"]:
            _how_to_adopt(call, about)
        elif not adopt:
            call.out.line(f"Not worth adopting: {about['why_not_adopt']}.")

    asked.show(tables)
    if adopted:
        say_where_stored(call, adopted)
    elif adopt:
        call.out.say(f"Nothing was adopted: {about['why_not_adopt']}.")


def _tuning(call: Call, found: "Report", *, is_ranking: bool) -> None:
    about = found.about
    rows = found.to_dicts()
    learnt, tested = counted(rows[0]["train_games"], "game"), counted(rows[0]["games"], "game")
    call.out.line(f"{about['pool']} {as_of(about['as_of'])}")
    tuned = "each system" if is_ranking else about["system"]
    call.out.line(f"Tuned {tuned} on the first {learnt}. Those held out are from {short_time(about['split'])} on.\n")
    if is_ranking:
        cells = ((row["system"], row["rules"], *_measures(row)) for row in rows)
        call.out.table(("System", "Rules", *_MEASURES.values()), cells, f"On the {tested} held out, the best first")
    else:
        _before_and_after(call, rows, list(about["params"]), f"On the {tested} held out")
    call.out.line()
    if about["gain"] is not None and about["gain"] > 0:  # if not, `why_not_adopt` says so
        call.out.line(_conclusion(about["gain"], about["gain_error"]))


def _how_to_adopt(call: Call, about: Mapping[str, Any]) -> None:
    settings = [f"--param {name}={value:.10g}" for name, value in about["params"].items()]
    if about["contexts"] is not None:
        settings += [shlex.join(["--context", context]) for context in about["contexts"]] or ["--no-contexts"]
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
    if error is None or gain < 2 * error:
        return f"The tuned rules did better by {gain:.5f}, which could be luck."
    return f"The tuned rules did better by {gain:.5f}, with a standard error of {error:.5f}."
