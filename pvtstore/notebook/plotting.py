"""A result's curves on Matplotlib axes."""

from dataclasses import replace
from functools import singledispatch
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes

from pvtstore.errors import PvtstoreError
from pvtstore.lab import EXPERIMENTS, Fluid
from pvtstore.model.bands import LabTable, Table
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.evaluation.validation import Validation
from pvtstore.model.properties.prediction import Prediction
from pvtstore.notebook import models
from pvtstore.report.chart import PALETTE, Chart
from pvtstore.report.field_charts import Drawn, experiment_charts
from pvtstore.report.fluid_charts import column_chart, prediction_charts
from pvtstore.report.image import draw
from pvtstore.report.validation import parity_chart
from pvtstore.report.words import with_unit
from pvtstore.results import ByTest, Listing
from pvtstore.units import System, renamed


@singledispatch
def _curves(result: Any, system: System) -> tuple[str, list[list[Chart]]]:
    """Name a result, and return its charts, in a group for each test."""
    raise PvtstoreError(f"A {type(result).__name__} has no curves to plot. Try to_frame().")


@_curves.register(Prediction)
def _(prediction: Prediction[Any], system: System) -> tuple[str, list[list[Chart]]]:
    return prediction.fluid_id, [prediction_charts(prediction, system)]


@_curves.register(ByTest)
def _(tests: ByTest[Prediction[Any]], system: System) -> tuple[str, list[list[Chart]]]:
    return next(iter(tests.values())).fluid_id, [prediction_charts(test, system) for test in tests.values()]


@_curves.register
def _(estimate: BestEstimate, system: System) -> tuple[str, list[list[Chart]]]:
    order = (*estimate.study.type.derived_tests, *estimate.tests)
    return _curves(ByTest({test: estimate.tests[test] for test in order if test in estimate.tests}), system)


@_curves.register
def _(table: Table, system: System) -> tuple[str, list[list[Chart]]]:
    no_lab = LabTable.of([], {}, hidden=False)
    return "", [[column_chart(table, name, no_lab, no_lab.used, system) for name in table.columns]]


@_curves.register
def _(fluid: Fluid, system: System) -> tuple[str, list[list[Chart]]]:
    studies = [
        Drawn(with_unit("_degF", study.temperature_degF, system), colour, study)
        for study, colour in zip(fluid.studies(), cycle(PALETTE))
    ]
    return fluid.fluid_id, [experiment_charts(kind, studies, system) for kind in EXPERIMENTS]


@_curves.register
def _(validation: Validation, system: System) -> tuple[str, list[list[Chart]]]:
    split = validation.trials[0].split if validation.trials else "fluid"
    return "", [[parity_chart(validation, split, code, system)] for code in validation.scores]


@_curves.register
def _(result: models.Modelled, system: System) -> tuple[str, list[list[Chart]]]:
    return result.fluid_id, [models.charts(result, system)]


def plot(result: object, quantity: str | None, axes: Axes | None, system: System, colour: str | None) -> Axes:
    """Draw one quantity of a result, or of each result in a list, on `axes` or else on a new figure."""
    items = list(zip(result, cycle(PALETTE))) if isinstance(result, Listing) else [(result, colour)]
    charts = [_chart_of(item, quantity, system, colour or own_colour) for item, own_colour in items]
    if not charts:
        raise PvtstoreError("The list is empty, so there is nothing to plot.")
    if axes is None:
        from matplotlib import pyplot

        _, axes = pyplot.subplots(layout="constrained")
    for chart in charts:
        draw(chart, axes)
    return axes


def _chart_of(result: object, quantity: str | None, system: System, colour: str | None) -> Chart:
    """Join the charts of one quantity in the first test that has it, such as Vr above Psat and below."""
    name, groups = _curves(result, system)
    known = list(dict.fromkeys(chart.quantity for group in groups for chart in group))
    wanted = next((one for one in known if quantity in (None, one, renamed(one, "metric"))), None)
    if wanted is None:
        raise PvtstoreError(f"There is no curve of {quantity or 'anything'}. Choose from: {', '.join(known)}.")
    parts = next(found for group in groups if (found := [chart for chart in group if chart.quantity == wanted]))
    series = [one for part in parts for one in part.series]
    if colour:
        series = [one._replace(colour=colour, label=name if one.kind == "line" else "") for one in series]
    return replace(parts[0], title="" if colour else name, series=series)
