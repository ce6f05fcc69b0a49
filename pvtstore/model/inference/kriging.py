"""Kriging of one residual, centred on the target (Cressie, Statistics for Spatial Data, chapter 3).

A neighbour's residual is the target's, plus some differences that are zero at the target, plus noise:

    r = t 1 + sum(d_k) + e        t ~ N(0, s^2),  d_k ~ N(0, v_k C_k),  e ~ N(0, v_e / trust^2 + error^2)

With K the covariance of r, the weights are w = s^2 K^-1 1, and the estimate of t is w . r, with the variance
s^2 (1 - sum(w)). So the weights add up to less than one, and to nothing when no neighbour is near.

The variances v are read off the neighbours at each prediction, and nothing is kept. They are the most probable
values under log-normal priors, found by Newton steps with the average information (Gilmour, Thompson and
Cullis, Biometrics 51, 1995).
"""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.model.bands import Z_90

_FIRST_STEPS, _IN_FIRST_STEPS = 3, 50  # the first steps take only the best neighbours, which is far quicker
_LAST_STEPS = 1
_LONGEST_STEP = 2.0  # in ln(variance)
_OUTLYING = 2.5  # standard deviations; a neighbour farther than this from what the others expect loses weight
_NORMAL_VOTES = 25  # neighbours' worth of trust that errors are normal, in setting the width of a 90% band


class VarianceTerm(NamedTuple):
    """One way in which neighbours differ from the target.

    `size` is the prior guess at sqrt(v), and `ln_size_sd` the standard deviation of the logarithm of that.
    """

    covariance: Floats
    size: float
    ln_size_sd: float


@dataclass(frozen=True)
class Kriged:
    """The answer for one residual. Each array has a row for each neighbour."""

    weights: Floats
    standardised_errors: Floats
    """Each neighbour's leave-one-out error, in standard deviations."""
    variance: float
    """Of a lab's result for the target about the estimate, widened or narrowed so that its 90% band holds."""


def krige(
    values: Floats, spread: float, noise: VarianceTerm, differences: list[VarianceTerm], errors: Floats
) -> Kriged:
    """Weigh the neighbours' `values`, of which the most trusted come first.

    `spread` is the prior standard deviation of the target's value, and `errors` are the values' known standard errors.
    """
    terms = [noise, *differences]
    covariances = np.array([term.covariance for term in terms])
    prior = 2 * np.log([term.size for term in terms])
    prior_precision = (2 * np.array([term.ln_size_sd for term in terms])) ** -2.0
    ln_variances, outlier_variance = prior, np.zeros(len(values))
    for count in (_IN_FIRST_STEPS,) * _FIRST_STEPS + (len(values),) * _LAST_STEPS:
        some = slice(count)
        fit = _Fit(
            values[some],
            spread=spread,
            covariances=covariances[:, some, some],
            variances=np.exp(ln_variances),
            errors=errors[some],
            outlier_variance=outlier_variance[some],
        )
        ln_variances = ln_variances + fit.newton_step(prior_precision, ln_variances - prior)
        outlier_variance[some] = np.maximum((fit.left_out_error / _OUTLYING) ** 2 - fit.left_out_variance, 0)
    variances = np.exp(ln_variances)
    fit = _Fit(
        values,
        spread=spread,
        covariances=covariances,
        variances=variances,
        errors=errors,
        outlier_variance=outlier_variance,
    )
    weights = spread**2 * fit.precision.sum(1)
    standardised_errors = fit.left_out_error / np.sqrt(fit.left_out_variance)
    variance = spread**2 * max(1 - weights.sum(), 0) + variances[0]
    variance *= _calibration(standardised_errors)
    unaided = spread**2 + noise.size**2
    widened = min(variance * _inflation(len(values)), max(variance * _inflation(inf), unaided))
    return Kriged(weights, standardised_errors, float(widened))


class _Fit:
    """The neighbours' values under one guess at the `variances` of the terms, of which the noise is the first.

    `outlier_variance` is the further variance of a neighbour that the others contradict.
    """

    def __init__(
        self,
        values: Floats,
        *,
        spread: float,
        covariances: Floats,
        variances: Floats,
        errors: Floats,
        outlier_variance: Floats,
    ) -> None:
        self.covariances, self.variances = np.ascontiguousarray(covariances), variances
        self._flat = self.covariances.reshape(len(variances), -1)
        covariance = (variances @ self._flat).reshape(len(values), -1)
        covariance += spread**2
        covariance.flat[:: len(values) + 1] += errors**2 + outlier_variance
        self.precision = np.linalg.inv(covariance)
        self.dual_weights = self.precision @ values
        # Leave-one-out errors and variances follow from the inverse (Dubrule, Mathematical Geology 15, 1983).
        diagonal = self.precision.diagonal()
        self.left_out_error = self.dual_weights / diagonal
        self.left_out_variance = np.maximum(
            1 / diagonal - outlier_variance, 1e-6 * variances[0] * covariances[0].diagonal()
        )

    def newton_step(self, prior_precision: Floats, from_prior: Floats) -> Floats:
        """Return the step in each ln(variance) towards the most probable values."""
        by_term = self.variances[:, None] * (self.covariances @ self.dual_weights)
        traces = self.variances * (self._flat @ self.precision.ravel())
        gradient = (by_term @ self.dual_weights - traces) / 2 - prior_precision * from_prior
        information = by_term @ self.precision @ by_term.T / 2 + np.diag(
            prior_precision + np.abs(gradient) / _LONGEST_STEP
        )
        return np.linalg.solve(information, gradient).clip(-_LONGEST_STEP, _LONGEST_STEP)


def _inflation(neighbours: float) -> float:
    """Return the factor on a variance that allows for the variances being estimates: 1.25 + 14 / (n + 6).

    It makes the bands hold on 606 real oils, each predicted from its best n = 2 to 120 neighbours. Its part for few
    neighbours never widens a band past the one that the oil would have with none.
    """
    return 1.25 + 14 / (neighbours + 6)


def _calibration(standardised_errors: Floats) -> float:
    """Return the factor on a variance with which nine of ten of the neighbours' own errors are inside their bands."""
    ninth_of_ten = np.sort(np.abs(standardised_errors))[
        min(int(0.9 * (len(standardised_errors) + 1)), len(standardised_errors) - 1)
    ]
    seen = min(ninth_of_ten / Z_90, _OUTLYING) ** 2
    return float((len(standardised_errors) * seen + _NORMAL_VOTES) / (len(standardised_errors) + _NORMAL_VOTES))
