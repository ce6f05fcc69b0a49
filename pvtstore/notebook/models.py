"""A gradient, a phase envelope and a swelling test, as rows and charts for a notebook."""

from pvtstore.model.envelope import Envelope
from pvtstore.model.gradient import Gradient
from pvtstore.model.swelling_test import SwellingTest
from pvtstore.report import envelope, gradient, swelling
from pvtstore.report.chart import Chart
from pvtstore.report.output import Rows
from pvtstore.report.words import SYNTHETIC
from pvtstore.units import System

Modelled = Gradient | Envelope | SwellingTest


def rows(result: Modelled) -> Rows:
    """Return the rows of a result's data frame."""
    if isinstance(result, Gradient):
        return gradient.gradient_rows(result, in_full=True)
    return envelope.envelope_rows(result) if isinstance(result, Envelope) else swelling.swelling_rows(result)


def words(result: Modelled) -> tuple[str, list[str]]:
    """Return a result's heading and notes."""
    notes = [*[SYNTHETIC] * result.synthetic, *result.notes]
    if isinstance(result, Gradient):
        return f"Fluid {result.fluid_id} against depth", [gradient.contact_words(result), *notes]
    if isinstance(result, Envelope):
        return f"The phase envelope of fluid {result.fluid_id}", notes
    return f"Fluid {result.fluid_id} swollen with {result.gas}", notes


def charts(result: Modelled, system: System) -> list[Chart]:
    """Return a result's charts."""
    if isinstance(result, Gradient):
        return gradient.gradient_charts(result, system)
    return (
        [envelope.envelope_chart(result, system)]
        if isinstance(result, Envelope)
        else swelling.swelling_charts(result, system)
    )
