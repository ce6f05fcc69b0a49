"""The numbers that an engineer takes away. Each type of fluid declares its own."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from pvtstore.fluid_types import OIL, KeyProperty, Place
from pvtstore.model.bands import Interval
from pvtstore.model.properties.prediction import Prediction

Tests = Mapping[str, Prediction[Any]]


class KeyResult(NamedTuple):
    """One property at one place. One that was not measured has a 90% band. The pressure is NaN if none applies."""

    quantity: str
    at: Place
    pressure_psia: float
    value: float
    low: float | None
    high: float | None
    basis: Literal["measured", "predicted", "correlation"]


def key_results(tests: Tests, reservoir_psia: float | None, abandonment_psia: float | None = None) -> list[KeyResult]:
    """List Psat first, and then a type's key properties: at Psat, at each pressure that is known, and elsewhere.

    A value at reservoir pressure counts as measured if it lies within the lab's own points. What a fluid does not
    have is left out, except that Psat is NaN for a gas that has no dew point.
    """
    cce = tests["cce"]
    properties = [own for own in cce.target.study.type.key_properties if own.test in tests]
    results = [_of_endpoint(tests, own) for own in properties if own.at == "Psat"]
    results += [_result(tests, name, "Psat", cce.psat_psia, band, None) for name, band in cce.of_the_change.items()]
    if reservoir_psia:
        results += [
            _at_pressure(tests, own, "reservoir pressure", reservoir_psia)
            for own in properties
            if own.at == "Psat" and own.column
        ]
    results += [_of_endpoint(tests, own) for own in properties if own.at in ("surface", "depletion")]
    if abandonment_psia:
        results += [_at_pressure(tests, own, own.at, abandonment_psia) for own in properties if own.at == "abandonment"]
    return results[:1] + [result for result in results[1:] if np.isfinite(result.value)]


def _result(
    tests: Tests, quantity: str, at: Place, pressure_psia: float, predicted: Interval, measured: float | None
) -> KeyResult:
    if measured is not None:
        return KeyResult(quantity, at, pressure_psia, measured, None, None, "measured")
    study = tests["cce"].target.study
    is_correlated = quantity == "viscosity_cp" and study.type is not OIL and not study.viscosity_curves
    return KeyResult(quantity, at, pressure_psia, *predicted, "correlation" if is_correlated else "predicted")


def _of_endpoint(tests: Tests, own: KeyProperty) -> KeyResult:
    prediction, name = tests[own.test], own.endpoint or ""
    pressure = prediction.psat_psia if own.at == "Psat" else np.nan
    return _result(
        tests, own.quantity, own.at, pressure, prediction.endpoints[name], prediction.lab_endpoints.get(name)
    )


def _at_pressure(tests: Tests, own: KeyProperty, at: Place, pressure_psia: float) -> KeyResult:
    """Tabulate a property at one pressure. Below Psat, that is the remaining oil's or gas's, from the test `bo`."""
    column = own.column or ""
    is_depleted = (
        pressure_psia < tests["cce"].psat_psia
        and "bo" in tests
        and column in tests["bo"].curves.at(np.array([pressure_psia]))
    )
    prediction = tests["bo" if is_depleted else own.test]
    table = prediction.tables_at(np.array([pressure_psia]))[0]
    rows = np.flatnonzero(table.pressure_psia == pressure_psia)
    band = table.columns[column].at(rows[0]) if len(rows) else Interval(np.nan, np.nan, np.nan)
    is_measured = _spans(prediction, column, pressure_psia) or (
        not is_depleted and _follows_from_cce(tests, own, pressure_psia)
    )
    return _result(tests, own.quantity, at, pressure_psia, band, band.value if is_measured else None)


def _follows_from_cce(tests: Tests, own: KeyProperty, pressure_psia: float) -> bool:
    """Say whether an oil's property above Psat is fixed by its measured value at Psat, and its measured volumes."""
    if own.quantity == "viscosity_cp" or tests[own.test].lab_endpoints.get(own.endpoint or "") is None:
        return False
    return own.quantity == "rs_scf_stb" or _spans(tests["cce"], "compressibility_per_psi", pressure_psia)


def _spans(prediction: Prediction[Any], column: str, pressure_psia: float) -> bool:
    lab = prediction.lab
    pressures = lab.pressure_psia[lab.used & np.isfinite(lab.columns.get(column, np.nan))]
    return bool(len(pressures) and pressures.min() <= pressure_psia <= pressures.max())
