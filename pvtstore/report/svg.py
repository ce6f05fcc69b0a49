"""Charts as inline SVG. They need no script, take a millisecond, and their points can be links."""

from collections.abc import Iterator

import numpy as np
from markupsafe import Markup, escape

from pvtstore.arrays import Floats
from pvtstore.report.chart import Chart, Series

_WIDTH, _HEIGHT = 460, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 444, 12, 256
_STYLES = {
    "line": 'fill="none" stroke-width="1.6"',
    "dashed": 'fill="none" stroke-width="1.2" stroke-dasharray="5 4"',
    "band": 'fill="{colour}" fill-opacity="0.22" stroke-width="0"',
    "points": 'stroke-linecap="round" stroke-width="{size}" stroke-opacity="0.8"',
    "links": 'fill="{colour}" fill-opacity="0.8" stroke-width="0"',
    "crosses": 'fill="none" stroke-width="2"',
}
_MARKS = {"points": "M{:.1f} {:.1f}h0", "crosses": "M{:.1f} {:.1f}m-4 -4l8 8m0 -8l-8 8"}


def ticks(values: Floats) -> Floats:
    """Return round numbers that span some values.

    >>> ticks(np.array([0.3, 9.2]))
    array([ 0.,  2.,  4.,  6.,  8., 10.])
    """
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
    if high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) / 10 or 1), high + (abs(low) / 10 or 1)
    decade = 10 ** np.floor(np.log10((high - low) / 6))
    step = next(factor * decade for factor in (1, 2, 5, 10) if (high - low) / (factor * decade) <= 6)
    return np.asarray(step * np.arange(np.floor(low / step + 1e-9), np.ceil(high / step - 1e-9) + 1))


def figure(chart: Chart) -> Markup:
    """Draw a chart with its caption and legend."""
    caption = f'<figure class="chart"><figcaption>{escape(chart.title)}</figcaption>'
    if not (series := [one for one in chart.series if len(one.x)]):
        return Markup(f'{caption}<p class="quiet">Nothing to draw yet.</p></figure>')
    x_ticks, y_ticks = (ticks(np.concatenate([one[axis] for one in series])) for axis in (1, 2))

    def across(x: Floats) -> Floats:
        return np.asarray(_LEFT + (x - x_ticks[0]) / np.ptp(x_ticks) * (_RIGHT - _LEFT))

    def up(y: Floats) -> Floats:
        return np.asarray(_BOTTOM - (y - y_ticks[0]) / np.ptp(y_ticks) * (_BOTTOM - _TOP))

    parts = [
        *(
            f'<path class="grid" d="M{x:.1f} {_TOP}V{_BOTTOM}"/><text x="{x:.1f}" y="{_BOTTOM + 16}" '
            f'text-anchor="middle">{tick:z.6g}</text>'
            for x, tick in zip(across(x_ticks), x_ticks, strict=True)
        ),
        *(
            f'<path class="grid" d="M{_LEFT} {y:.1f}H{_RIGHT}"/><text x="{_LEFT - 6}" y="{y + 4:.1f}" '
            f'text-anchor="end">{tick:z.6g}</text>'
            for y, tick in zip(up(y_ticks), y_ticks, strict=True)
        ),
        f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_HEIGHT - 8}" text-anchor="middle">{escape(chart.x_label)}</text>',
        f'<text transform="translate(13 {(_TOP + _BOTTOM) / 2}) rotate(-90)" '
        f'text-anchor="middle">{escape(chart.y_label)}</text>',
        *(part for one in series for part in _drawn(one, across(one.x).tolist(), up(one.y).tolist())),
    ]
    legend = "".join(
        f'<span><i class="{one.kind}" style="color:{one.colour}"></i>{escape(one.label)}</span>'
        for one in series
        if one.label
    )
    return Markup(
        f'{caption}<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="{escape(chart.title)}">{"".join(parts)}</svg>'
        f'<div class="legend">{legend}</div></figure>'
    )


def _drawn(series: Series, xs: list[float], ys: list[float]) -> Iterator[str]:
    style = _STYLES["links" if series.links else series.kind].format(
        colour=series.colour, size=6 if len(xs) < 400 else 4
    )
    yield f'<g stroke="{series.colour}" {style}>'
    if series.links:
        for x, y, (address, words) in zip(xs, ys, series.links, strict=True):
            yield (
                f'<a href="{escape(address)}"><title>{escape(words)}</title><circle cx="{x:.1f}" cy="{y:.1f}" '
                'r="2.5"/></a>'
            )
    else:
        steps, pen = [], "M"
        for x, y in zip(xs, ys, strict=True):
            if x == x and y == y:
                steps.append(_MARKS.get(series.kind, pen + "{:.1f} {:.1f}").format(x, y))
            pen = "L" if x == x and y == y else "M"
        yield f'<path d="{"".join(steps)}"/>'
    yield "</g>"
