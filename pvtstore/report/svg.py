"""Charts as inline SVG. They need no script, take a millisecond, and their points can be links."""

from collections.abc import Iterator, Sequence
from math import isfinite
from typing import NamedTuple

import numpy as np
from markupsafe import Markup, escape

from pvtstore.arrays import Floats
from pvtstore.report.chart import OFF_THE_CHART, Chart, Series

_WIDTH, _HEIGHT = 460, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 66, 438, 12, 256
_STYLES = {
    "line": 'fill="none" stroke-width="1.6"',
    "dashed": 'fill="none" stroke-width="1.2" stroke-dasharray="5 4"',
    "band": 'fill="{colour}" fill-opacity="0.22" stroke-width="0"',
    "points": 'stroke-linecap="round" stroke-width="{size}" stroke-opacity="0.8"',
    "squares": 'fill="{colour}" fill-opacity="0.8" stroke-width="0.5"',
    "rings": 'fill="none" stroke-width="1.6"',
    "crosses": 'fill="none" stroke-width="2"',
}
_MARKS = {
    "points": "M{:.1f} {:.1f}h0",
    "squares": "M{:.1f} {:.1f}m-4 -4h8v8h-8z",
    "rings": "M{:.1f} {:.1f}m-8 0a8 8 0 1 0 16 0a8 8 0 1 0 -16 0",
    "crosses": "M{:.1f} {:.1f}m-4 -4l8 8m0 -8l-8 8",
}
_MANY_POINTS, _FEW_LINKS = 400, 40
_MOST_DECADES_LABELLED = 5
_LONGEST_TICK = 5  # characters; a longer one is written smaller, to clear the axis's label
_NARROWEST_AXIS = 1e-4  # of its values; the ticks of a narrower one would all read the same


def ticks(low: float, high: float) -> Floats:
    """Return round numbers that span a range.

    >>> ticks(0.3, 9.2)
    array([ 0.,  2.,  4.,  6.,  8., 10.])
    >>> ticks(371.9999, 372)
    array([320., 340., 360., 380., 400., 420.])
    """
    if high - low <= _NARROWEST_AXIS * abs(high):
        low, high = low - (abs(low) / 10 or 1), high + (abs(low) / 10 or 1)
    decade = 10 ** np.floor(np.log10((high - low) / 6))
    step = next(factor * decade for factor in (1, 2, 5, 10) if (high - low) / (factor * decade) <= 6)
    return np.asarray(step * np.arange(np.floor(low / step + 1e-9), np.ceil(high / step - 1e-9) + 1))


def _decades(low: float, high: float) -> Floats:
    return np.asarray(10 ** np.arange(np.floor(np.log10(low)), np.floor(np.log10(high)) + 2))


class _Axis(NamedTuple):
    """The values of an axis's ticks, and the pixels of its first and last."""

    ticks: Floats
    start: float
    end: float
    logarithmic: bool

    def pixels(self, values: Floats) -> Floats:
        ends = self.ticks[[0, -1]]
        if self.logarithmic:
            values, ends = np.log(values), np.log(ends)
        return np.asarray(self.start + (values - ends[0]) / (ends[1] - ends[0]) * (self.end - self.start))


def _axes(chart: Chart) -> tuple[_Axis, _Axis]:
    x_ticks = (_decades if chart.x_logarithmic else ticks)(*chart.span("x"))
    y_ticks = (_decades if chart.y_logarithmic else ticks)(*chart.span("y"))
    if chart.x_names:
        x_ticks = np.arange(len(chart.x_names), dtype=float)
    first, last = (_TOP, _BOTTOM) if chart.y_downward else (_BOTTOM, _TOP)
    return _Axis(x_ticks, _LEFT, _RIGHT, chart.x_logarithmic), _Axis(y_ticks, first, last, chart.y_logarithmic)


def figures(charts: Sequence[Chart], *, wide: bool = False) -> Markup:
    """Draw charts side by side, in as many rows as they need."""
    return Markup('<div class="charts{}">{}</div>').format(" wide" * wide, Markup().join(map(figure, charts)))


def figure(chart: Chart) -> Markup:
    """Draw a chart with its caption and legend."""
    caption = f'<figure class="chart"><figcaption>{escape(chart.title)}</figcaption>'
    if not (series := [one for one in chart.series if np.isfinite(one.x + one.y).any()]):
        return Markup(f'{caption}<p class="quiet">Nothing to draw yet.</p></figure>')
    across, up = _axes(chart)
    parts = list(_frame(chart, across, up))
    entries: list[tuple[str, str, str]] = [(one.kind, one.colour, one.label) for one in series if one.label]
    for one in series:
        x, y = across.pixels(one.x), up.pixels(one.y)
        off = (np.abs(x - x.clip(_LEFT, _RIGHT)) > 1) | (np.abs(y - y.clip(_TOP, _BOTTOM)) > 1)
        off &= np.isfinite(x + y)
        parts += _drawn(one, np.where(off, np.nan, x).tolist(), y.tolist())
        if off.any():
            parts += (_edge_mark(one, i, x[i], y[i]) for i in np.flatnonzero(off).tolist())
            entries.append(("edge", one.colour, OFF_THE_CHART))
    legend = "".join(
        f'<span><i class="{kind}" style="color:{colour}"></i>{escape(label)}</span>'
        for kind, colour, label in dict.fromkeys(entries)
    )
    return Markup(
        f'{caption}<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="{escape(chart.title)}">{"".join(parts)}</svg>'
        f'<div class="legend">{legend}</div></figure>'
    )


def _frame(chart: Chart, across: _Axis, up: _Axis) -> Iterator[str]:
    """Draw the grid, and label its ticks and axes."""
    for i, x in enumerate(across.pixels(across.ticks)):
        yield f'<path class="grid" d="M{x:.1f} {_TOP}V{_BOTTOM}"/>'
        if chart.x_names:
            turned = f"translate({x + 4:.1f} {_BOTTOM + 6}) rotate(-90)"
            yield f'<text transform="{turned}" text-anchor="end">{escape(chart.x_names[i])}</text>'
        elif not (across.logarithmic and len(across.ticks) > _MOST_DECADES_LABELLED and i % 2):
            yield f'<text x="{x:.1f}" y="{_BOTTOM + 16}" text-anchor="middle">{across.ticks[i]:z.9g}</text>'
    size = ' class="long"' * any(len(f"{tick:z.9g}") > _LONGEST_TICK for tick in up.ticks)
    for y, tick in zip(up.pixels(up.ticks), up.ticks, strict=True):
        yield f'<path class="grid" d="M{_LEFT} {y:.1f}H{_RIGHT}"/>'
        yield f'<text x="{_LEFT - 6}" y="{y + 4:.1f}" text-anchor="end"{size}>{tick:z.9g}</text>'
    yield f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_HEIGHT - 8}" text-anchor="middle">{escape(chart.x_label)}</text>'
    turned = f"translate(13 {(_TOP + _BOTTOM) / 2}) rotate(-90)"
    yield f'<text transform="{turned}" text-anchor="middle">{escape(chart.y_label)}</text>'


def _edge_mark(series: Series, point: int, x: float, y: float) -> str:
    """Draw a triangle at the edge of the chart that points to where a point lies."""
    edge_x, edge_y = min(max(x, _LEFT), _RIGHT), min(max(y, _TOP), _BOTTOM)
    degrees = np.degrees(np.arctan2(np.sign(y - edge_y), np.sign(x - edge_x)))
    return (
        f'<path class="edge" fill="{series.colour}" d="M6 0L-5 6V-6z" '
        f'transform="translate({edge_x:.1f} {edge_y:.1f}) rotate({degrees:.0f})">'
        f"<title>{OFF_THE_CHART}, at {series.x[point]:.6g} and {series.y[point]:.6g}</title></path>"
    )


def _drawn(series: Series, xs: list[float], ys: list[float]) -> Iterator[str]:
    size = 8 if 0 < len(series.links) < _FEW_LINKS else 6 if len(xs) < _MANY_POINTS else 4
    style = _STYLES[series.kind].format(colour=series.colour, size=size)
    yield f'<g stroke="{series.colour}" {style}>'
    if series.links:
        # The keyboard skips these, which may be thousands: the tables have the same links.
        for x, y, (address, words) in zip(xs, ys, series.links, strict=True):
            yield (
                f'<a href="{escape(address)}" tabindex="-1"><title>{escape(words)}</title>'
                f'<path d="{_MARKS[series.kind].format(x, y)}"/></a>'
            )
    else:
        steps, pen = [], "M"
        for x, y in zip(xs, ys, strict=True):
            known = isfinite(x + y)
            if known:
                steps.append(_MARKS.get(series.kind, pen + "{:.1f} {:.1f}").format(x, y))
            pen = "L" if known else "M"
        # Of the marks that fall on one spot, one is enough: so a chart can show every point of a large archive.
        yield f'<path d="{"".join(dict.fromkeys(steps) if series.kind in _MARKS else steps)}"/>'
    yield "</g>"
