"""What is expected of a residual before any neighbour is seen. Each predicted test declares its own priors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Prior:
    """The prior of one residual. Spreads are standard deviations, for an oil whose Psat and flash data are known."""

    mean: float = 0.0
    """Where real oils lie."""
    spread: float
    """How far the equation of state is usually off, about that."""
    inferred: float = 0.0
    """The further spread of an oil whose composition is inferred."""
    noise: float
    """The usual scatter between two samples of one oil, errors in their reported compositions included."""
    per_miss: Mapping[str, float] = field(default_factory=dict)
    """By how much each of `MISSES` carries over to this residual."""
    correlation: Mapping[str, float] = field(default_factory=dict)
    """With other residuals of the same test; each pair is declared once."""
    fit_error: str | None = None
    """The column that has each study's own standard error of it, if a lab's points can leave it loose."""


Priors = Mapping[str, Prior]


class Miss(NamedTuple):
    """The usual size of a miss, with a measured composition and with an inferred one."""

    measured: float
    inferred: float


MISSES = {
    "gor": Miss(0.04, 0.04),
    "sto_sg": Miss(0.005, 0.005),
    "gas_gravity": Miss(0.025, 0.15),
    "sto_mw": Miss(0.02, 0.1),
    "psat_tuning": Miss(0.05, 0.05),
    "curvature": Miss(0.25, 0.25),
    "stiffness": Miss(0.2, 0.2),
    "psat": Miss(0.1, 0.2),
    "correlation_psat": Miss(0.15, 0.15),
    "correlation_bo": Miss(0.1, 0.1),
    "correlation_viscosity": Miss(0.25, 0.25),
    "bo_sat": Miss(0.04, 0.08),
    "rs_sat": Miss(0.04, 0.04),
    "bod_sat": Miss(0.04, 0.08),
    "rsd_sat": Miss(0.04, 0.06),
}
"""The residuals that, once known for an oil, tell of its other residuals."""


USUAL_PSAT_MISS = 0.04
"""ln(lab / untuned Psat) of a real oil."""
_LARGEST_MISS = 8  # usual sizes
_LARGEST_GAS_ERROR = 0.05  # in ln(Psat)


def telling_part(miss: str, values: Floats, size: float) -> Floats:
    """Return as much of a miss as tells of other residuals. A huge one is a blunder.

    An error of a few percent in a reported composition's share of gas is common. It shifts Psat, and matching Psat
    through methane's interaction then bends the other results. A larger miss on Psat is the equation of state's own
    fault, which the matching cures. So that miss tells only up to a limit.
    """
    if miss == "psat_tuning":
        return np.asarray(_LARGEST_GAS_ERROR * np.tanh((values - USUAL_PSAT_MISS) / _LARGEST_GAS_ERROR))
    return np.asarray(np.clip(values, -_LARGEST_MISS * size, _LARGEST_MISS * size))


def prior_correlation(priors: Priors) -> Floats:
    """Return the prior correlations between residuals."""
    return np.array([
        [1 if a == b else priors[a].correlation.get(b, priors[b].correlation.get(a, 0.0)) for b in priors]
        for a in priors
    ])  # fmt: skip
