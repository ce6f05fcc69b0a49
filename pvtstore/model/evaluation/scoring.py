"""A prediction against the lab's hidden results, at the lab's own pressures."""

from typing import Any, NamedTuple

import numpy as np

from pvtstore.arrays import Floats, distinct
from pvtstore.model.bands import Band, Interval
from pvtstore.model.properties.prediction import Prediction


class _Summary(NamedTuple):
    """One comparison's errors, or an array of each over many."""

    mape: Any
    mean_deviation: Any
    max_deviation: Any
    coverage: Any
    has_band: Any


class Comparison:
    """One property, as the lab measured it and as it was predicted.

    A validation holds about 90 for each oil. So the numbers are kept as bytes, in a third of four arrays' memory.
    Its errors are summed up at once, on the core that made it, since every table of a validation asks for them.
    """

    __slots__ = ("_lab", "_predicted", "_summary")

    def __init__(self, lab: Floats, predicted: Band) -> None:
        self._lab, self._predicted = np.array(lab, float).tobytes(), np.array(predicted, float).tobytes()
        deviations, count = np.abs(predicted.value - lab), len(lab)
        inside = np.count_nonzero((predicted.low <= lab) & (lab <= predicted.high))
        means = 100 * (deviations / np.abs(lab)).sum() / count, deviations.sum() / count
        self._summary = np.array(_Summary(*means, deviations.max(), inside / count, predicted.has_band)).tobytes()

    def __repr__(self) -> str:
        return f"Comparison(lab={self.lab}, predicted={self.predicted.value})"

    @property
    def lab(self) -> Floats:
        """The lab's value at each point."""
        return np.frombuffer(self._lab)

    @property
    def predicted(self) -> Band:
        """The prediction at each point."""
        return Band._make(np.frombuffer(self._predicted).reshape(len(Band._fields), -1))

    @property
    def error_pct(self) -> Floats:
        """The error at each point."""
        return np.asarray(100 * (self.predicted.value / self.lab - 1))

    @property
    def mape(self) -> float:
        """The mean absolute percentage error: the mean of 100 |predicted / lab - 1|."""
        return float(_Summary._make(np.frombuffer(self._summary)).mape)

    @property
    def coverage(self) -> float:
        """The share of the lab's points that are inside the band."""
        return float(_Summary._make(np.frombuffer(self._summary)).coverage)


def compare_endpoint(measured: float, predicted: Interval) -> Comparison:
    """Compare one number."""
    return Comparison(np.array([measured]), Band(*np.array(predicted)[:, None]))


def compare(prediction: Prediction[Any]) -> dict[str, Comparison]:
    """Compare each of a test's `scores` that the lab measured, if the prediction is a blind check."""
    if not prediction.is_hidden(prediction.target):
        return {}
    lab, found = prediction.lab, {}
    pressures = distinct(lab.pressure_psia[lab.hidden])
    tables = {table.name: table for table in prediction.tables_at(pressures)} if len(pressures) else {}
    for key, score in prediction.scores.items():
        if score.table is None:
            if measured := prediction.lab_endpoints.get(score.quantity):
                found[key] = compare_endpoint(measured, prediction.endpoints[score.quantity])
        elif tables and score.quantity in lab.columns and score.quantity in (table := tables[score.table]).columns:
            row_at = {pressure: row for row, pressure in enumerate(table.pressure_psia.tolist())}
            tabulated = np.array([pressure in row_at for pressure in lab.pressure_psia.tolist()], bool)
            values = lab.columns[score.quantity]
            chosen = lab.hidden & tabulated & (values > 0) & (values <= score.up_to)
            if chosen.any():
                rows = np.array([row_at[pressure] for pressure in lab.pressure_psia[chosen].tolist()])
                found[key] = Comparison(values[chosen], table.columns[score.quantity].rows(rows))
    return found


class Statistics(NamedTuple):
    """The spread of one property's curve errors over some fluids. Errors are percentages unless named."""

    fluids: int
    mean: float
    median: float
    sd: float
    p95: float
    mae: float
    max_deviation: float
    coverage_pct: float | None
    """None for a method that gives no bands."""


def statistics(comparisons: list[Comparison]) -> Statistics:
    """Summarise one property over fluids, each of which counts once."""
    joined = np.frombuffer(b"".join(comparison._summary for comparison in comparisons))
    each = _Summary._make(joined.reshape(len(comparisons), -1).T)
    return Statistics(
        fluids=len(comparisons),
        mean=float(each.mape.mean()),
        median=float(np.median(each.mape)),
        sd=float(each.mape.std()),
        p95=float(np.percentile(each.mape, 95)),
        mae=float(each.mean_deviation.mean()),
        max_deviation=float(each.max_deviation.max()),
        coverage_pct=100 * float(each.coverage.mean()) if each.has_band.any() else None,
    )
