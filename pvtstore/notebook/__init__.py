"""Results in a notebook: their tables, their reprs and their plots.

This module is the `Views` of `pvtstore.results`. Each view loads its code on first use, so no command pays for it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

    from pvtstore.results import Units


def as_frame(result: object, units: Units) -> DataFrame:
    """Return a result's rows as a data frame."""
    from pvtstore.notebook import display

    return display.as_frame(result, units)


def as_html(result: object) -> str:
    """Return a short account of a result in HTML."""
    from pvtstore.notebook import display

    return display.as_html(result)


def as_text(result: object) -> str:
    """Return a short account of a result in plain text."""
    from pvtstore.notebook import display

    return display.as_text(result)


def plot(result: object, quantity: str | None, axes: Axes | None, units: Units, colour: str | None) -> Axes:
    """Draw one quantity of a result."""
    from pvtstore.notebook import plotting

    return plotting.plot(result, quantity, axes, units, colour)
