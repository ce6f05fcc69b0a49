"""Tables and self-contained reports in HTML. Every value is escaped."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from pvtstore.report.chart import Chart
from pvtstore.report.output import Rows
from pvtstore.report.svg import figures
from pvtstore.report.words import SYNTHETIC, columns, title, written
from pvtstore.units import System

Link = Callable[[str, Mapping[str, Any]], str | None]
"""Given a column's name and a row, the address that the cell opens."""


class Section(NamedTuple):
    """A part of a report."""

    heading: str
    paragraphs: Sequence[str] = ()
    rows: Rows | None = None
    charts: Sequence[Chart] = ()
    titles: Mapping[str, str] | None = None
    level: int = 2


@cache
def _templates() -> Environment:
    environment = Environment(loader=PackageLoader("pvtstore.report"), autoescape=True)
    environment.globals.update(columns=columns, title=title, written=written, figures=figures, table=table)
    return environment


def table(
    rows: Rows,
    only: Sequence[str] = (),
    system: System = "field",
    link: Link = lambda name, row: None,
    titles: Mapping[str, str] | None = None,
) -> Markup:
    """Write rows as a table. `titles` gives the headings of any columns whose names do not."""
    template = _templates().get_template("table.html")
    return Markup(template.render(rows=rows, only=only, system=system, link=link, titles=titles or {}))


def stylesheet() -> Markup:
    """Return the styles that reports and the audit site share."""
    return Markup(_templates().get_template("style.css").render())


def report(
    heading: str, sections: Sequence[Section], *, archive: str, synthetic: bool, system: System = "field"
) -> str:
    """Write a page that needs no other file. It names its date, this release and the `archive` that it is from."""
    template = _templates().get_template("report.html")
    return template.render(
        heading=heading,
        today=datetime.now(UTC).date().isoformat(),
        release=version("pvtstore"),
        archive=archive,
        notice=SYNTHETIC if synthetic else "",
        sections=sections,
        system=system,
    )
