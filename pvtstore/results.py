"""What every result has in a notebook: a short repr, an HTML one, a data frame and, for curves, a plot.

Showing a result takes the reports, which are far above this layer. So the package's `__init__` supplies the `Views`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

T = TypeVar("T")
Units = Literal["field", "metric"]


class Views(Protocol):
    """The ways to show any result."""

    def as_frame(self, result: object, units: Units) -> DataFrame:
        """Return its rows as a data frame."""

    def as_html(self, result: object) -> str:
        """Return a short account of it in HTML."""

    def as_text(self, result: object) -> str:
        """Return a short account of it in plain text."""

    def plot(self, result: object, quantity: str | None, axes: Axes | None, units: Units, colour: str | None) -> Axes:
        """Draw one of its quantities."""


_views: Views


def show_with(views: Views) -> None:
    """Have every result show itself with these views."""
    global _views
    _views = views


def frame_of(result: object, units: Units) -> DataFrame:
    """Return a result's rows as a data frame. A named tuple calls this, as it cannot be a `Result`."""
    return _views.as_frame(result, units)


def html_of(result: object) -> str:
    """Return a short account of a result in HTML."""
    return _views.as_html(result)


class Result:
    """A result that shows itself briefly, and can become a data frame."""

    __slots__ = ()

    def to_frame(self, units: Units = "field") -> DataFrame:
        """Return the rows as a pandas data frame. Each column's name ends in its unit."""
        return frame_of(self, units)

    def _repr_html_(self) -> str:
        return html_of(self)

    def __repr__(self) -> str:
        return _views.as_text(self)


class ResultWithCurves(Result):
    """A result that can also be plotted."""

    __slots__ = ()

    def plot(
        self, quantity: str | None = None, *, ax: Axes | None = None, units: Units = "field", color: str | None = None
    ) -> Axes:
        """Draw one quantity, by default the first, with Matplotlib. A `color` tells oils apart on one `ax`."""
        return _views.plot(self, quantity, ax, units, color)


class Listing(ResultWithCurves, list[T]):
    """A list of results or records. With their `row_type`, even an empty one gives a frame with columns."""

    def __init__(self, items: Iterable[T] = (), row_type: Any = None) -> None:
        super().__init__(items)
        self.row_type = row_type


class ByTest(ResultWithCurves, dict[str, T]):
    """One oil's predictions, by the name of the test."""


class ByName(Result, dict[str, T]):
    """Some values by their names, such as an archive's settings."""
