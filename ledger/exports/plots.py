"""Reports drawn as SVG or PNG. No window and no global figure is involved."""

import warnings
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ledger.queries.boards import distribution as histograms
from ledger.queries.report import Report
from ledger.text import for_terminal
from projections.errors import Problem, Refused
from projections.views.wording import counted, percent

MAX_LINES = 10  # as many as there are colours
MAX_INTERVALS = 200
_BAND_POINTS = 2_000  # more than a picture can show
_DOT_AT_THE_END: Any = {"marker": "o", "markersize": 4, "markevery": [-1]}
_STYLE: Any = {
    "text.parse_math": False,  # a name with dollar signs is a name
    "svg.fonttype": "none",
    "svg.hashsalt": "rating-ledger",  # the same plot gives the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "0.92",
    "legend.frameon": False,
}


def save(draw: Callable[[Figure, Report], str], rows: Report, path: Path) -> None:
    """`draw` fills the figure and returns its title."""
    if (format := path.suffix.lower()[1:]) not in ("svg", "png"):
        raise Refused(Problem(f"{path} must end in .svg or .png", "into"))
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG leaves its text to the viewer's fonts
        figure = Figure((9, 5), dpi=130, layout="constrained")
        picture = BytesIO()
        figure.suptitle(for_terminal(f"{draw(figure, rows)}\n{rows.heading}"))
        figure.savefig(picture, format=format, metadata={"Date": None})
    path.write_bytes(picture.getvalue())


def rating(figure: Figure, rows: Report) -> str:
    players = _players_in(rows)
    parts = rows.partition_by("category", as_dict=True)
    drawn = {}
    panels = _panels(figure, len(parts), sharey=True)
    for axes, ((category,), part) in zip(panels, parts.items(), strict=True):
        for (player,), line in part.partition_by("player", as_dict=True).items():
            drawn[player] = _rating_line(axes, line, f"C{players.index(player)}")
        axes.set_title(category or "", loc="left", fontsize="medium")
        axes.set_ylabel("Rating")
        axes.margins(x=0.01)
    _mark_dates(panels[-1])
    names = [for_terminal(rows.players["player"][player].shown) for player in drawn]
    if len(players) > 1:
        figure.legend(drawn.values(), names, loc="outside lower center", ncols=min(len(drawn), 5))
    whose = names[0] if len(players) == 1 else "Ratings"
    return f"{whose} over time" if rows["deviation"].has_nulls() else f"{whose} over time, with a band of ±2 RD"


def _players_in(rows: Report) -> list[str]:
    players = rows["player"].unique(maintain_order=True).to_list()
    if len(players) > MAX_LINES:
        raise Refused(Problem(f"a plot has room for {MAX_LINES}, and these are {len(players)}", "players"))
    return players


def _mark_dates(axes: Axes) -> None:
    axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))  # type: ignore[no-untyped-call]


def _panels(figure: Figure, count: int, *, sharey: bool = False) -> list[Axes]:
    """One for each category, from top to bottom."""
    figure.set_figheight(max(5, 1.2 + 1.7 * count))
    return list(figure.subplots(count, sharex=True, sharey=sharey, squeeze=False)[:, 0])


def _rating_line(axes: Axes, line: pl.DataFrame, colour: str) -> Line2D:
    at = line["at"].dt.replace_time_zone(None).to_numpy()
    ratings = line["rating"].to_numpy()
    deviations = line["deviation"].to_numpy()
    if not line["deviation"].has_nulls():
        some = np.unique(np.linspace(0, len(line) - 1, _BAND_POINTS).round().astype(int))
        low, high = (ratings[some] + side * deviations[some] for side in (-2, 2))
        axes.fill_between(at[some], low, high, step="post", color=colour, alpha=0.18, linewidth=0)
    (steps,) = axes.step(at, ratings, where="post", color=colour, linewidth=1.2, **_DOT_AT_THE_END)
    return steps


def distribution(figure: Figure, rows: Report) -> str:
    parts = rows.partition_by("category", as_dict=True)
    bins = histograms.distribution(rows["rating"].to_numpy())
    assert bins
    edges = [bins.low + bins.width * number - 0.5 for number in range(len(bins.counts) + 1)]  # of ratings as shown
    panels = _panels(figure, len(parts))
    for axes, ((category,), part) in zip(panels, parts.items(), strict=True):
        groups = [part.filter(listed=listed)["rating"].to_numpy() for listed in (True, False)]
        axes.hist(groups, edges, stacked=True, color=["C0", "0.75"], label=["listed", "unlisted"], rwidth=0.92)
        summary = f"{counted(len(part), 'player')}, median {np.median(part['rating'].to_numpy()):.0f}"
        axes.set_title(": ".join(filter(None, (category, summary))), loc="left", fontsize="medium")
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.set_ylabel("Players")
    panels[-1].set_xlabel("Rating")
    if not rows["listed"].all():
        panels[0].legend()
    return "Distribution of ratings"


def calibration(figure: Figure, rows: Report) -> str:
    """Of a backtest's best rules."""
    figure.set_size_inches(6.5, 7.5)
    axes, counts = figure.subplots(2, sharex=True, height_ratios=(5, 1))
    axes.plot([0, 1], [0, 1], color="0.6", linestyle="--", linewidth=1)
    keys = ["system", *rows.about["params"]]
    parts = rows.about["calibration"].partition_by(keys)[:MAX_LINES]
    for number, (best, bins) in enumerate(zip(rows.iter_rows(named=True), parts, strict=False)):
        settings = (f"{name}={best[name]:g}" for name in keys[1:] if best[name] is not None)
        label = f"{' '.join([best['system'], *settings])} (log loss {best['log_loss']:.4f})"
        axes.plot(bins["expected"], bins["score"], marker="o", markersize=4, linewidth=1.2, label=label, clip_on=False)
        width = 0.09 / len(parts)
        counts.bar(bins["low"] + 0.005 + number * width, bins["predictions"], width, align="edge")
    axes.set(xlim=(0, 1), ylim=(0, 1), ylabel="Mean score")
    axes.legend(loc="upper left", fontsize="small")
    counts.set(xlabel="Expected score", ylabel="Predictions")
    return f"Calibration on {counted(rows['games'][0], 'game')}"


def hindsight_curves(figure: Figure, rows: Report) -> str:
    axes = figure.subplots()
    lines = {}
    for number, player in enumerate(_players_in(rows)):
        days, ratings, low, high = rows.filter(player=player).select("date", "rating", "low", "high")
        colour = f"C{number}"
        axes.fill_between(days, low, high, color=colour, alpha=0.18, linewidth=0 if len(days) > 1 else 6)
        (lines[player],) = axes.plot(days, ratings, color=colour, **_DOT_AT_THE_END)
    axes.set_ylabel("Rating")
    _mark_dates(axes)
    names = [for_terminal(rows.players["player"][player].shown) for player in lines]
    figure.legend(lines.values(), names, loc="outside lower center", ncols=min(len(lines), 5))
    return _hindsight_title(rows)


def hindsight_intervals(figure: Figure, rows: Report) -> str:
    """With constant strengths, the chance that a player is stronger than the next stands between the two."""
    figure.set_figheight(max(3.5, 1.6 + 0.28 * len(rows)))
    axes = figure.subplots()
    records = rows.records()
    labels = []
    for place, row in enumerate(records):
        colour = f"C{row['group'] - 1}"
        axes.plot([row["low"], row["high"]], [place, place], color=colour, linewidth=2, alpha=0.6)
        axes.plot(row["rating"], place, "o", color=colour, markersize=5)
        group = f", group {row['group']}" if rows["group"].n_unique() > 1 else ""
        labels.append(for_terminal(row["player"].shown[:50] + group))
    axes.set_yticks(range(len(rows)), labels)
    axes.set(xlabel="Rating", ylim=(len(rows) - 0.5, -0.5))
    if chances := {place + 0.5: row["ahead"] for place, row in enumerate(records[:-1]) if row.get("ahead") is not None}:
        between = axes.secondary_yaxis("right")
        between.set_ticks(list(chances), [percent(chance) for chance in chances.values()])
        between.set_ylabel("Chance that the upper is stronger")
    return _hindsight_title(rows)


def _hindsight_title(rows: Report) -> str:
    where = f" in {rows.about['category']}" if rows.about["category"] else ""
    return f"Strength{where} with hindsight, and its 95% interval"
