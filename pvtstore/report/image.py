"""Charts as PNG, SVG or PDF files, with Matplotlib."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from pvtstore.errors import ExportError
from pvtstore.files import whole_file
from pvtstore.model.properties.prediction import Prediction
from pvtstore.report.chart import OFF_THE_CHART, Chart
from pvtstore.report.fluid_charts import prediction_charts
from pvtstore.report.words import SYNTHETIC
from pvtstore.units import System

MOST_ROWS = 8
_CHARTS_A_ROW = 4
_SUFFIXES = (".png", ".svg", ".pdf")
_STYLES = {"line": "-", "dashed": "--", "points": "o", "squares": "s", "rings": "o", "crosses": "x"}
_SIZES = {"crosses": 7, "rings": 10}


def save_predictions(predictions: Sequence[Prediction[Any]], path: Path, system: System) -> None:
    """Draw a row of charts for each prediction."""
    _check_count(len({(prediction.fluid_id, prediction.temperature_degF) for prediction in predictions}))
    rows = [prediction_charts(prediction, system) for prediction in predictions]
    for prediction, (chart, *_) in zip(predictions, rows, strict=True):
        chart.title = f"{prediction.fluid_id}, {prediction.test}: {chart.title}"
    first = predictions[0]
    caption = f"Method {first.method}, archive version {first.archive_version}."
    _save(rows, path, f"{caption} {SYNTHETIC}" if first.synthetic else caption)


def save_charts(rows: Sequence[Sequence[Chart]], path: Path, caption: str = "") -> None:
    """Draw rows of charts into one file, whose suffix gives its format. An earlier picture is replaced."""
    _check_count(len(rows))
    if not any(rows):
        raise ExportError("There is nothing to draw: these fluids have no such table.")
    _save(rows, path, caption)


def _check_count(studies: int) -> None:
    if not 0 < studies <= MOST_ROWS:
        raise ExportError(f"A plot takes 1 to {MOST_ROWS} studies. Choose some with --fluid.")


def _save(groups: Sequence[Sequence[Chart]], path: Path, caption: str) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise ExportError(f"A plot's name must end in {', '.join(_SUFFIXES)}; {path.name} does not.")
    with whole_file(path, force=True) as scratch:
        figure = Figure(layout="constrained")
        _fill(figure, groups, caption)
        figure.savefig(scratch, dpi=130)


def _fill(figure: Figure, groups: Sequence[Sequence[Chart]], caption: str) -> None:
    """Draw groups of charts on an empty figure, each from the start of a row, and size the figure to hold them."""
    rows = [group[start : start + _CHARTS_A_ROW] for group in groups for start in range(0, len(group), _CHARTS_A_ROW)]
    width = max(map(len, rows))
    figure.set_size_inches(4.6 * width, 3.6 * len(rows) + 0.3)
    with rc_context({"text.parse_math": False, "font.size": 9}):
        figure.suptitle(caption, fontsize=9, wrap=True)
        for r, row in enumerate(rows):
            for c, chart in enumerate(row):
                draw(chart, figure.add_subplot(len(rows), width, r * width + c + 1))


@rc_context({"text.parse_math": False})
def draw(chart: Chart, axes: Axes) -> Axes:
    """Draw a chart on Matplotlib axes."""
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
    if chart.x_logarithmic:
        axes.set_xscale("log")
    if chart.y_logarithmic:
        axes.set_yscale("log")
    for axis, (low, high) in [(axes.xaxis, chart.span("x"))] * chart.x_logarithmic + [
        (axes.yaxis, chart.span("y"))
    ] * chart.y_logarithmic:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axis.set_major_formatter("{x:g}")  # Matplotlib's own labels are in math text, which is off
        axis.set_minor_formatter("")
    axes.yaxis.set_inverted(chart.y_downward)
    axes.grid(color="#eeeeee")
    axes.set_axisbelow(True)
    for series in (one for one in chart.series if len(one.x)):
        if series.kind == "band":
            axes.fill(series.x, series.y, color=series.colour, alpha=0.22, linewidth=0, label=series.label)
            continue
        x, y = series.x.clip(*chart.span("x")), series.y.clip(*chart.span("y"))
        off = np.isfinite(x + y) & ((x != series.x) | (y != series.y))
        marks: dict[str, Any] = {
            "markersize": _SIZES.get(series.kind, 4),
            "fillstyle": "none" if series.kind == "rings" else "full",
        }
        axes.plot(x[~off], y[~off], _STYLES[series.kind], color=series.colour, label=series.label, **marks)
        if off.any():
            axes.plot(x[off], y[off], "^", color=series.colour, markersize=8, label=OFF_THE_CHART)
    handles, labels = axes.get_legend_handles_labels()
    if once_each := dict(zip(labels, handles, strict=True)):
        axes.legend(list(once_each.values()), list(once_each), frameon=False)
    return axes
