"""Reports drawn as SVG or PNG. No window and no global figure is involved."""

import warnings
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ledger.reports.report import Report
from ledger.text import counted, for_terminal, short_time
from projections.errors import Problem, Refused

MAX_LINES = 10  # as many as there are colours
_BAND_STEPS = 1_000  # more than a picture can show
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
        figure, picture = Figure((9, 5), dpi=130, layout="constrained"), BytesIO()
        title = f"{draw(figure, rows)}\n{rows.about['pool']}, as of {short_time(rows.about['as_of'])}"
        figure.suptitle(for_terminal(title))
        figure.savefig(picture, format=format, metadata={"Date": None})
    path.write_bytes(picture.getvalue())


def rating(figure: Figure, rows: Report) -> str:
    axes, lines = figure.subplots(), rows.partition_by("player", "category", as_dict=True)
    if len(lines) > MAX_LINES:
        raise Refused(
            Problem(f"that is {len(lines)} lines, and the most is {MAX_LINES}; name a category or fewer players")
        )
    drawn = []
    for line in lines.values():
        line = line.with_columns(pl.col("at").dt.replace_time_zone(None))
        drawn += axes.plot(line["at"].to_numpy(), line["rating"].to_numpy(), linewidth=1.2)
        if not line["deviation"].has_nulls():
            band = line[np.unique(np.linspace(0, len(line) - 1, 2 * _BAND_STEPS).round().astype(int))]
            edges = (band["rating"] + side * 2 * band["deviation"] for side in (-1, 1))
            axes.fill_between(band["at"].to_numpy(), *edges, color=drawn[-1].get_color(), alpha=0.15, linewidth=0)
    axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))  # type: ignore[no-untyped-call]
    axes.margins(x=0.01)
    axes.set_ylabel("Rating" if rows["deviation"].has_nulls() else "Rating, with a band of ±2 RD")
    labels = [for_terminal(", ".join(filter(None, key))) for key in lines]
    figure.legend(drawn, labels, loc="outside lower center", ncols=min(len(labels), 5))
    return f"Rating over time ({rows.about['system']})"


def distribution(figure: Figure, rows: Report) -> str:
    parts = rows.partition_by("category", as_dict=True)
    figure.set_figheight(max(5, 1.2 + 1.5 * len(parts)))
    ratings = rows["rating"].to_numpy()
    bins = int(np.clip(2 * np.sqrt(len(rows) / len(parts)), 8, 60))
    edges = list(MaxNLocator(bins, steps=[1, 2, 2.5, 5, 10]).tick_values(ratings.min() - 1, ratings.max() + 1))
    panels = figure.subplots(len(parts), sharex=True, squeeze=False)[:, 0]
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
    return f"Distribution of ratings ({rows.about['system']})"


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
