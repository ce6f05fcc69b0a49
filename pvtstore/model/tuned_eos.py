"""An equation of state that is regressed to one oil's best estimate, for a compositional simulator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import exp, hypot, log, sqrt
from typing import Any, NamedTuple

import numpy as np

from pvtstore.arrays import Floats, distinct
from pvtstore.model.bands import Z_90, Interval
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.derived.rows import Derived
from pvtstore.model.properties.prediction import Prediction
from pvtstore.physics import lbc, regression
from pvtstore.physics.characterisation import characterise
from pvtstore.physics.constants import STANDARD_PSIA, specific_gravity
from pvtstore.physics.eos import Mixture
from pvtstore.physics.experiments import SaturatedFluid
from pvtstore.physics.lumping import Lumping
from pvtstore.physics.regression import Observation, Quantity
from pvtstore.physics.simulation import Separator, parse_separator
from pvtstore.physics.slate import Slate

ERRORS: dict[Quantity, float] = {
    "psat_psia": 0.0003,
    "rho_sat_g_cm3": 0.003,
    "bo_sat": 0.004,
    "gor_scf_stb": 0.01,
    "sto_sg": 0.005,
    "bod": 0.015,
    "rsd_scf_stb": 0.04,
    "oil_density_g_cm3": 0.008,
    "viscosity_cp": 0.04,
}
"""How near a physical fluid can be expected to come to a lab's test. A prediction's own error is added."""
LIMITS: dict[Quantity, float] = {
    "psat_psia": 0.005,
    "rho_sat_g_cm3": 0.015,
    "bo_sat": 0.02,
    "gor_scf_stb": 0.05,
    "viscosity_cp": 0.1,
}
"""A fluid that is farther than this from a measured result at Psat does not match the oil."""

_COMPRESSION_ERROR, _EXPANSION_ERROR = 0.08, 0.01  # of |Vr - 1|
_VISCOSITY_AT_PSAT_ERROR, _DEAD_OIL_ERROR = 0.005, 0.3
_SINGLE_FLASH_ERROR = 2.0  # times a separator test's: its lightest liquid is easily lost
_SMALL_GOR_SCF_STB = 1.0
_NEAR_PSAT = 0.02
_ABOVE_PSAT_PSI = np.array([3000.0, 1000.0])
_VOLUMES = np.array([1.1, 1.3, 1.6, 2.0])
_SHARES_OF_PSAT = np.array([0.8, 0.6, 0.4, 0.2, 0.08])
_MOST_STAGES = 8


class Comparison(NamedTuple):
    """An observation, and what the fluid gives for it."""

    observation: Observation
    simulated: float

    @property
    def miss(self) -> float:
        """Simulated over observed, less one."""
        return self.simulated / self.observation.value - 1

    @property
    def is_off(self) -> bool:
        """Whether it is beyond its limit."""
        return self.observation.limit is not None and not abs(self.miss) <= self.observation.limit


@dataclass(frozen=True)
class TunedEos:
    """A regressed fluid with its viscosity model, and what they were to reproduce."""

    fluid: Mixture
    viscosity: lbc.Lbc
    lumping: Lumping
    temperature_degF: float
    changes: dict[str, float]
    """How far each of `regression.PARAMETERS` moved."""
    volumetric: Sequence[Observation]
    viscosities: Sequence[Observation]

    @np.errstate(all="ignore")
    def comparisons(self) -> list[Comparison]:
        """Run every test again, on the fluid as it now is."""
        volumetric = regression.simulate(self.fluid, self.temperature_degF, self.volumetric)
        oils = _liquids(self.fluid, self.temperature_degF, self.volumetric, self.viscosities)
        viscosities = lbc.viscosity(self.fluid.model, self.viscosity, self.temperature_degF, oils)
        simulated = np.vstack([volumetric, viscosities])[:, 0].tolist()
        return list(map(Comparison, [*self.volumetric, *self.viscosities], simulated))


@np.errstate(all="ignore")
def tuned_eos(estimate: BestEstimate, components: int | None = None) -> TunedEos:
    """Regress Peng-Robinson, with at most `components`, to all of an oil's tests; then tune its viscosity.

    Each test is the lab's where there is one, and otherwise the prediction. The points of one curve share their
    errors, so together they weigh as much as one.
    """
    cce, tests = estimate.cce, estimate.tests
    temperature, lumping = cce.temperature_degF, Lumping.of(characterise(Slate.batch([cce.slate])).z[:, 0], components)
    volumetric = [*_saturation(cce), *_cce(estimate), *_dl(tests["dl"]), *_separators(tests["separator"])]
    viscosities = list(_viscosities(tests["viscosity"]))
    fluid, changes = regression.regress(cce.slate, temperature, volumetric, lumping, cce.simulation.baseline.kij_offset)
    model = lbc.tune(
        fluid.model, lumping, temperature, viscosities, _liquids(fluid, temperature, volumetric, viscosities)
    )
    return TunedEos(
        fluid=fluid,
        viscosity=model,
        lumping=lumping,
        temperature_degF=temperature,
        changes=changes,
        volumetric=volumetric,
        viscosities=viscosities,
    )


def _liquids(
    fluid: Mixture, temperature_degF: float, volumetric: Sequence[Observation], viscosities: Sequence[Observation]
) -> lbc.Liquids:
    psat = np.array([one.value for one in volumetric if one.quantity == "psat_psia"])
    return lbc.liquids(SaturatedFluid.of(fluid, np.array([temperature_degF]), psat), viscosities)


def _relative_error(band: Interval) -> float:
    return log(band.high / band.value) / Z_90


def _at_psat(test: Prediction[Any], endpoint: str, quantity: Quantity, error: float | None = None) -> Observation:
    """Observe an endpoint. With an `error`, the fluid is held to it even if it is only predicted."""
    if lab := test.lab_endpoints.get(endpoint):
        return Observation(quantity, lab, error or ERRORS[quantity], measured=True, limit=LIMITS.get(quantity))
    band = test.endpoints[endpoint]
    return Observation(quantity, band.value, error or hypot(ERRORS[quantity], _relative_error(band)), measured=False)


def _saturation(cce: Prediction[Any]) -> list[Observation]:
    return [
        _at_psat(cce, "psat_psia", "psat_psia", ERRORS["psat_psia"]),
        _at_psat(cce, "rho_sat_g_cm3", "rho_sat_g_cm3"),
    ]


def _spread_out(pressure: Floats, most: int) -> Floats:
    """Choose at most `most` of some falling pressures, evenly, with the first and the last."""
    rows = np.linspace(0, len(pressure) - 1, min(most, len(pressure))).round().astype(int)
    return np.take(pressure, rows)


def _lab_pressures(test: Prediction[Any], column: str, low: float, high: float) -> Floats:
    lab = test.lab
    if column not in lab.columns:
        return np.empty(0)
    known = lab.used & (lab.columns[column] > 0) & (lab.pressure_psia > low) & (lab.pressure_psia < high)
    return distinct(lab.pressure_psia[known])[::-1]


def _curve(test: Prediction[Any], quantity: Quantity, pressure: Floats, errors: Floats) -> Iterator[Observation]:
    """Observe a column at some pressures: the lab's value where it has one, and else the prediction."""
    lab, predicted = test.lab, dict[float, Interval]()
    measured = {
        at: value
        for at, value, used in zip(lab.pressure_psia.tolist(), lab.columns.get(quantity, ()), lab.used, strict=False)
        if used and value > 0
    }
    if missing := sorted(set(pressure.tolist()) - measured.keys()):
        for table in test.tables_at(np.array(missing)):
            predicted |= {at: table.columns[quantity].at(row) for row, at in enumerate(table.pressure_psia.tolist())}
    for at, error in zip(pressure.tolist(), errors.tolist(), strict=True):
        if at in measured:
            yield Observation(quantity, float(measured[at]), error * sqrt(len(pressure)), True, at)
        elif (band := predicted[at]).value > 0:
            yield Observation(
                quantity, band.value, hypot(error, _relative_error(band)) * sqrt(len(pressure)), False, at
            )


def _cce(estimate: BestEstimate) -> Iterator[Observation]:
    cce, curves = estimate.cce, estimate.cce.curves
    psat, two_phase = cce.psat_psia, curves.y_function.pressure_at(_VOLUMES)
    branches = (
        (
            _lab_pressures(cce, "relative_volume", (1 + _NEAR_PSAT) * psat, np.inf),
            psat + _ABOVE_PSAT_PSI,
            _COMPRESSION_ERROR,
        ),
        (
            _lab_pressures(cce, "relative_volume", 0.5 * two_phase[-1], (1 - _NEAR_PSAT) * psat),
            two_phase,
            _EXPANSION_ERROR,
        ),
    )
    for lab, usual, error in branches:
        pressure = _spread_out(lab, len(usual) + 1) if len(lab) > 1 else distinct(usual.round(1))[::-1]
        volume = curves.relative_volume(pressure)
        yield from _curve(cce, "relative_volume", pressure, np.hypot(error * (1 - 1 / volume), 3e-4))


def _dl(dl: Prediction[Any]) -> Iterator[Observation]:
    """The last stage is left out, since it depends on how the lab vents the cell."""
    yield _at_psat(dl, "bod_sat", "bod")
    yield _at_psat(dl, "rsd_sat_scf_stb", "rsd_scf_stb")
    low, high = 2 * STANDARD_PSIA, (1 - _NEAR_PSAT) * dl.psat_psia
    pressure = _spread_out(_lab_pressures(dl, "bod", low, high), _MOST_STAGES)
    if not len(pressure):
        pressure = (dl.psat_psia * _SHARES_OF_PSAT).round(1)
        pressure = pressure[pressure > low]
    quantities: tuple[Quantity, ...] = ("bod", "rsd_scf_stb", "oil_density_g_cm3")
    for quantity in quantities:
        # Rsd falls to nothing, and its error does not.
        growth = np.sqrt(dl.psat_psia / pressure) if quantity == "rsd_scf_stb" else np.ones(len(pressure))
        yield from _curve(dl, quantity, pressure, ERRORS[quantity] * growth)


def _separators(test: Prediction[Any]) -> Iterator[Observation]:
    """Observe every train that the lab ran, its single flash, and the prediction for the train that is asked about."""
    lab = [] if test.target.what_if else _lab_separators(test.target.study)
    yield from lab
    api, asked = test.endpoints["api"], test.separator or ()
    predicted: dict[Quantity, Interval] = {
        "bo_sat": test.endpoints["bo_sat"],
        "gor_scf_stb": test.endpoints["rs_sat_scf_stb"],
        "sto_sg": Interval(specific_gravity(api.value), low=specific_gravity(api.high), high=specific_gravity(api.low)),
    }
    measured = {one.quantity for one in lab if one.separator == asked}
    for quantity, band in predicted.items():
        if quantity not in measured and band.value > 0:
            error = hypot(ERRORS[quantity], _relative_error(band))
            yield Observation(quantity, band.value, error, measured=False, separator=asked)


def _lab_separators(study: Derived) -> list[Observation]:
    """Where the lab ran a separator test, its single flash counts for less, and has no limit."""
    found: dict[tuple[Quantity, Separator], Observation] = {}

    def add(quantity: Quantity, value: float | None, train: Separator, scale: float, *, limited: bool) -> None:
        if value:
            rounding = _SMALL_GOR_SCF_STB / value if quantity == "gor_scf_stb" else 0
            error, limit = hypot(scale * ERRORS[quantity], rounding), LIMITS.get(quantity) if limited else None
            observation = Observation(quantity, value, error, measured=True, separator=train, limit=limit)
            found.setdefault((quantity, train), observation)

    tests, own, baseline = study.separator_results, study.own_residuals, study.baseline
    for row in tests:
        train, scale = parse_separator(row.separator), sqrt(len(tests))
        add("bo_sat", row.bo_sat, train, scale, limited=True)
        add("gor_scf_stb", row.rs_sat_scf_stb, train, scale, limited=True)
        add("sto_sg", row.api and specific_gravity(row.api), train, scale, limited=True)
    alone = not any(row.rs_sat_scf_stb for row in tests)
    scale = 1 if alone else _SINGLE_FLASH_ERROR
    if own.gor is not None:
        add("gor_scf_stb", baseline.gor_scf_stb * exp(own.gor), (), scale, limited=alone)
    if own.sto_sg is not None:
        add("sto_sg", baseline.sto_sg * exp(own.sto_sg), (), scale, limited=alone)
    return list(found.values())


def _viscosities(test: Prediction[Any]) -> Iterator[Observation]:
    psat = test.psat_psia
    above = _spread_out(_lab_pressures(test, "viscosity_cp", (1 + _NEAR_PSAT) * psat, np.inf), len(_ABOVE_PSAT_PSI))
    below = _spread_out(_lab_pressures(test, "viscosity_cp", 0, (1 - _NEAR_PSAT) * psat), len(_SHARES_OF_PSAT) + 1)
    if not len(above):
        above = (psat + _ABOVE_PSAT_PSI).round(1)
    if len(below) < 2:
        below = distinct(below, np.maximum(psat * _SHARES_OF_PSAT, STANDARD_PSIA).round(1))[::-1]
    yield from _curve(test, "viscosity_cp", above, np.full(len(above), ERRORS["viscosity_cp"]))
    yield _at_psat(test, "viscosity_sat_cp", "viscosity_cp", _VISCOSITY_AT_PSAT_ERROR)
    errors = np.where(below < 2 * STANDARD_PSIA, _DEAD_OIL_ERROR, ERRORS["viscosity_cp"])
    yield from _curve(test, "viscosity_cp", below, errors)
