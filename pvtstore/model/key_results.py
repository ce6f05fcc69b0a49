"""The numbers that an engineer takes away: six properties of an oil, at Psat and at reservoir pressure."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from pvtstore.model.bands import Interval
from pvtstore.model.properties.prediction import Prediction

Tests = Mapping[str, Prediction[Any]]


class KeyResult(NamedTuple):
    """One property at one pressure. A predicted one has a 90% band; a measured one has none."""

    quantity: str
    at: Literal["Psat", "reservoir pressure"]
    pressure_psia: float
    value: float
    low: float | None
    high: float | None
    basis: Literal["measured", "predicted"]


class _Property(NamedTuple):
    """Where a property is found: its test, its endpoint at Psat, and its column in that test's first table."""

    test: str
    endpoint: str
    column: str


_PROPERTIES = {
    "bo": _Property("bo", "bo_sat", "bo"),
    "rs_scf_stb": _Property("bo", "rs_sat_scf_stb", "rs_scf_stb"),
    "density_g_cm3": _Property("cce", "rho_sat_g_cm3", "density_g_cm3"),
    "viscosity_cp": _Property("viscosity", "viscosity_sat_cp", "viscosity_cp"),
    "compressibility_per_psi": _Property("cce", "co_sat_per_psi", "compressibility_per_psi"),
}


def key_results(tests: Tests, reservoir_pressure_psia: float | None) -> list[KeyResult]:
    """List Psat, and Bo, Rs, density, viscosity and co there and, if it is known, at reservoir pressure.

    A value at reservoir pressure counts as measured if it lies within the lab's own points.
    """
    psat, reservoir = tests["cce"].psat_psia, reservoir_pressure_psia
    results = [
        _result(
            "psat_psia", "Psat", psat, tests["cce"].endpoints["psat_psia"], tests["cce"].lab_endpoints.get("psat_psia")
        )
    ]
    for quantity, (test, endpoint, _) in _PROPERTIES.items():
        prediction = tests[test]
        results.append(
            _result(quantity, "Psat", psat, prediction.endpoints[endpoint], prediction.lab_endpoints.get(endpoint))
        )
    results += [_result(name, "Psat", psat, band, None) for name, band in tests["cce"].of_the_change.items()]
    if reservoir is None:
        return results
    for quantity, where in _PROPERTIES.items():
        if predicted := _at_pressure(tests, where, reservoir):
            measured = predicted.value if _is_measured(tests, quantity, reservoir) else None
            results.append(_result(quantity, "reservoir pressure", reservoir, predicted, measured))
    return results


def _result(
    quantity: str,
    at: Literal["Psat", "reservoir pressure"],
    pressure_psia: float,
    predicted: Interval,
    measured: float | None,
) -> KeyResult:
    if measured:
        return KeyResult(quantity, at, pressure_psia, measured, None, None, "measured")
    return KeyResult(quantity, at, pressure_psia, predicted.value, predicted.low, predicted.high, "predicted")


def _at_pressure(tests: Tests, where: _Property, pressure_psia: float) -> Interval | None:
    """Tabulate a property at one pressure. Below Psat the density is the liberation's, and there is no co."""
    test = "bo" if where.column == "density_g_cm3" and pressure_psia < tests["cce"].psat_psia else where.test
    table = tests[test].tables_at(np.array([pressure_psia]))[0]
    rows = np.flatnonzero(table.pressure_psia == pressure_psia)
    return table.columns[where.column].at(rows[0]) if len(rows) else None


def _is_measured(tests: Tests, quantity: str, pressure_psia: float) -> bool:
    """Say whether the lab's own points fix a property at a pressure."""
    where = _PROPERTIES[quantity]
    if quantity == "viscosity_cp":
        return _spans(tests["viscosity"], where.column, pressure_psia)
    if pressure_psia < tests["cce"].psat_psia:
        return _spans(tests["bo"], where.column, pressure_psia)
    at_psat = bool(tests[where.test].lab_endpoints.get(where.endpoint))
    return at_psat and (quantity == "rs_scf_stb" or _spans(tests["cce"], "compressibility_per_psi", pressure_psia))


def _spans(prediction: Prediction[Any], column: str, pressure_psia: float) -> bool:
    lab = prediction.lab
    pressures = lab.pressure_psia[lab.used & np.isfinite(lab.columns.get(column, np.nan))]
    return bool(len(pressures) and pressures.min() <= pressure_psia <= pressures.max())
