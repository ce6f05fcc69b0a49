"""A composition for an oil that has none, inferred from what was measured.

`physics.recombination` makes a typical oil from a GOR and two gravities. Where the lab did not report one of those
three, it is estimated: the value that best reproduces the oil's Psat, density, separator test and DL, given the
range that real oils have. That is a Gauss-Newton fit, and its covariance is the doubt that is left.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import exp
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.lab import Sample, SeparatorTest
from pvtstore.model.bands import column_of
from pvtstore.physics.constants import specific_gravity
from pvtstore.physics.experiments import Separation
from pvtstore.physics.recombination import FlashData, recombined
from pvtstore.physics.simulation import Baseline, Case, Separator, Stage, separations, simulate
from pvtstore.physics.slate import Slate
from pvtstore.qc.review import Review
from pvtstore.qc.surface import Surface


class _Range(NamedTuple):
    """The median of a quantity among real oils, the standard deviation of its logarithm, and its limits."""

    median: float
    spread: float
    low: float
    high: float


# Rounded from the 606 published oils that the manual lists.
_REAL_OILS = {
    "gor_scf_stb": _Range(500, 1.0, 3, 4500),
    "sto_sg": _Range(0.85, 0.07, 0.72, 1.05),
    "gas_gravity": _Range(0.95, 0.25, 0.57, 1.5),
}
_MEDIAN, _SPREAD, _LOW, _HIGH = (
    column_of([_REAL_OILS[name] for name in FlashData._fields], part) for part in ("median", "spread", "low", "high")
)
_GOR = FlashData._fields.index("gor_scf_stb")
_IMPLIED_GOR_WEIGHT = 0.1  # of the prior, in a GOR that is to invert a predicted Psat and not be drawn to the median
_ITERATIONS = 5
_NUDGE = 0.01  # in prior standard deviations
_SHORTEST_STEP, _LONGEST_STEP = 0.002, 1.2


class PsatMiss(NamedTuple):
    """What is expected of ln(lab Psat / a typical oil's untuned Psat): its mean and standard deviation."""

    mean: float = 0.0
    spread: float = 0.25


@dataclass(frozen=True)
class _Trial:
    """A trial composition, and its simulation."""

    case: Case
    baseline: Baseline
    stages: list[Stage]

    @cached_property
    def separation(self) -> Separation:
        return separations(self.case.slate, self.baseline, [self.case.separator])


class _Result(NamedTuple):
    """A measured value, how to read it off a simulation, and by what share a typical oil may be expected to miss it."""

    test: str
    value: float | None
    simulated: Callable[[_Trial], float]
    error: float


@dataclass(frozen=True)
class Inferred:
    """An inferred composition, and the results that it was inferred from."""

    slate: Slate
    inferred_from: list[str]
    alternatives: list[Slate] = field(default_factory=list)
    """Compositions one standard deviation away, in each direction that the results leave open."""


def typical_oils(flashes: Sequence[tuple[Sample, Baseline]]) -> list[Slate]:
    """Return the typical oil for each measured flash. The oil's own simulation fills any gap in it."""
    known = np.array([_flash_values(flash) for flash, _ in flashes]).reshape(-1, len(FlashData._fields))
    simulated = np.array([[getattr(own, name) for name in FlashData._fields] for _, own in flashes])
    return _slates(np.where(np.isnan(known), simulated.reshape(known.shape), known))


def infer(reviews: Sequence[Review], separators: Sequence[Separator], psat_miss: PsatMiss | None) -> list[Inferred]:
    """Infer a composition for each study. `separators` are the trains that their results are for."""
    fits = [_Fit(review, separator, psat_miss) for review, separator in zip(reviews, separators, strict=True)]
    for _ in range(_ITERATIONS):
        unsettled = [fit for fit in fits if not fit.settled]
        trials = [(fit, values) for fit in unsettled for values in fit.trials()]
        slates = _slates(np.array([values for _, values in trials]))
        cases = [
            Case(slate, fit.temperature_degF, fit.separator) for (fit, _), slate in zip(trials, slates, strict=True)
        ]
        simulated = zip(cases, simulate(cases), strict=True)
        tried = (_Trial(case, found.baseline, found.stages) if found else None for case, found in simulated)
        for fit in unsettled:
            fit.improve([next(tried) for _ in range(1 + len(fit.unknown))])
    answers = [fit.answers() for fit in fits]
    slates_left = iter(_slates(np.array([values for answer in answers for values in answer])))
    found = []
    for fit, answer in zip(fits, answers, strict=True):
        best, *alternatives = (next(slates_left) for _ in answer)
        found.append(Inferred(best, fit.inferred_from, alternatives))
    return found


class _Fit:
    """The estimate of one oil's missing flash data. `position` is in prior standard deviations from the median."""

    def __init__(self, review: Review, separator: Separator, psat_miss: PsatMiss | None) -> None:
        self.temperature_degF, self.separator = review.study.temperature_degF, separator
        self.known = _flash_values(review.flash)
        self.unknown = np.flatnonzero(np.isnan(self.known))
        results = _results(review, psat_miss or PsatMiss()) if len(self.unknown) else []
        self.results = [result for result in results if result.value and result.value > 0]
        self.last_solved = np.zeros(len(self.unknown))
        guess = np.clip(_flash_values(Surface.of(review.separator_tests)), _LOW, _HIGH)
        self.position = np.nan_to_num(np.log(guess / _MEDIAN) / _SPREAD)[self.unknown]
        self.covariance = np.eye(len(self.unknown))
        self.prior_weight = np.diag(np.where(bool(psat_miss) & (self.unknown == _GOR), _IMPLIED_GOR_WEIGHT, 1.0))
        self.settled = not self.results

    @property
    def inferred_from(self) -> list[str]:
        flash = ["flash"] if len(self.unknown) < len(self.known) else []
        return list(dict.fromkeys([*flash, *(result.test for result in self.results)]))

    def values_at(self, position: Floats) -> Floats:
        values = self.known.copy()
        estimated = _MEDIAN[self.unknown] * np.exp(_SPREAD[self.unknown] * position)
        values[self.unknown] = np.clip(estimated, _LOW[self.unknown], _HIGH[self.unknown])
        return values

    def trials(self) -> list[Floats]:
        """Return the flash data now, and then with each unknown raised a little."""
        steps = _NUDGE * np.eye(len(self.unknown))
        return [self.values_at(self.position), *(self.values_at(self.position + step) for step in steps)]

    def improve(self, simulations: list[_Trial | None]) -> None:
        """Take one Gauss-Newton step; or if a trial had no bubble point, go halfway back."""
        if not (solved := [s for s in simulations if s]) or len(solved) < len(simulations):
            self.position = (self.position + self.last_solved) / 2
            return
        errors = column_of(self.results, "error")
        simulated = np.log([[result.simulated(simulation) for result in self.results] for simulation in solved])
        misfit = (np.log(column_of(self.results, "value")) - simulated[0]) / errors
        jacobian = (simulated[1:] - simulated[0]).T / _NUDGE / errors[:, None]
        if np.isfinite(jacobian).all():
            self.covariance = np.linalg.inv(jacobian.T @ jacobian + self.prior_weight)
            step = self.covariance @ (jacobian.T @ misfit - self.prior_weight @ self.position)
            self.last_solved = self.position
            self.position = self.position + step / max(1, np.abs(step).max() / _LONGEST_STEP)
            self.settled = bool(np.abs(step).max() < _SHORTEST_STEP)

    def answers(self) -> list[Floats]:
        """Return the last flash data that could be simulated, and then that moved along each axis of doubt."""
        variances, axes = np.linalg.eigh(self.covariance)
        # Each axis is taken towards less gas, where an oil cannot lose its bubble point.
        steps = (axes * np.sqrt(variances) * np.where(axes[:1] > 0, -1, 1)).T
        return [self.values_at(self.last_solved), *(self.values_at(self.last_solved + step) for step in steps)]


def _flash_values(flash: Sample | Surface) -> Floats:
    known = {"gor_scf_stb": flash.gor_scf_stb, "gas_gravity": flash.gas_gravity}
    known["sto_sg"] = specific_gravity(flash.api) if flash.api else None
    return np.array([known[name] for name in FlashData._fields], float)


def _slates(values: Floats) -> list[Slate]:
    """Recombine an oil for each row of flash data."""
    if not len(values):
        return []
    batch = recombined(FlashData(*values.T))
    return [replace(batch, z=batch.z[:, i], mw=batch.mw[:, i], sg=batch.sg[:, i]) for i in range(len(values))]


def _results(review: Review, psat_miss: PsatMiss) -> list[_Result]:
    """List the results that tell of an oil's GOR and gravities."""
    saturation, test = review.study.saturation, review.separator_test
    density = saturation.rho_sat_g_cm3 or (review.dl[0].oil_density_g_cm3 if review.dl else None)
    bo_sat = (test and test.bo_sat) or saturation.bo_sat
    results = [
        _Result("psat", review.psat_psia, lambda s: s.baseline.psat_psia * exp(psat_miss.mean), psat_miss.spread),
        _Result("density", density, lambda s: s.baseline.rho_sat_g_cm3, 0.02),
        _Result("separator", bo_sat and bo_sat - 1, lambda s: s.baseline.bo_sat - 1, 0.1),
    ]
    if test:
        results += _surface_results(test)
    if review.dl:
        top, last = review.dl[0], review.dl[-1]
        results += [
            _Result("dl", top.rsd_scf_stb, lambda s: s.stages[0].rsd_scf_stb, 0.06),
            _Result("dl", top.bod and top.bod - 1, lambda s: s.stages[0].bod - 1, 0.1),
        ]
        if last.rsd_scf_stb == 0 and last.bod and last.oil_density_g_cm3:
            residual_oil = last.bod * last.oil_density_g_cm3
            results.append(
                _Result("dl", residual_oil, lambda s: s.stages[-1].bod * s.stages[-1].oil_density_g_cm3, 0.008)
            )
    return results


def _surface_results(test: SeparatorTest) -> list[_Result]:
    """List a separator test's GOR and gravities. They stand for a flash's, so they are matched closely."""
    oil = _Result("separator", test.api and specific_gravity(test.api), lambda s: s.baseline.separator_sto_sg, 0.001)
    if test.is_first_stage_only:
        return [
            oil,
            _Result("separator", test.first_stage_gor_scf_stb, lambda s: s.separation.stage_gor_scf_stb[0, 0], 0.02),
            _Result("separator", test.gas_gravity, lambda s: s.separation.stage_gas_gravity[0, 0], 0.02),
        ]
    return [
        oil,
        _Result("separator", test.gor_scf_stb, lambda s: s.baseline.rs_sat_scf_stb, 0.01),
        _Result("separator", test.gas_gravity, lambda s: s.baseline.separator_gas_gravity, 0.01),
    ]
