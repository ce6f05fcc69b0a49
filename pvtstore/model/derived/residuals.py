"""Residuals: how far the lab is from the simulation. They are what neighbours tell one another."""

from collections.abc import Callable, Mapping, Sequence
from math import exp, log
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Floats

_SMALL_GOR_SCF_STB = 30.0
_SMALL_CGR_STB_SCF = 0.5e-6
_LOOSEST = 0.15
_NUDGE = 1e-5
_MOST_STEPS, _SHORT_STEP = 6, 0.05


class Fitted(NamedTuple):
    """A residual that is not known exactly, with its standard error."""

    value: float
    error: float


Residuals = Mapping[str, float | Fitted | None]
"""By name. One that the lab's results do not give is None, or is left out."""


def values_of(residuals: Residuals) -> dict[str, float]:
    """Return those of some residuals that there are, without their errors."""
    known = {name: found for name, found in residuals.items() if found is not None}
    return {name: found.value if isinstance(found, Fitted) else found for name, found in known.items()}


def ln_ratio(lab: float | None, simulated: float) -> float | None:
    """Return the residual ln(lab / simulated), or None if there is no positive value to compare.

    >>> round(ln_ratio(110, 100), 4), ln_ratio(None, 100)
    (0.0953, None)
    """
    return log(lab / simulated) if lab and lab > 0 and simulated > 0 else None


def bounded_gor(gor_scf_stb: float) -> float:
    """Return (GOR + 30) / (1 + GOR / 2e6), whose logarithm is finite for a dead oil and for a dry gas.

    In between it goes with the GOR. A GOR's residual is taken in it.
    """
    return (gor_scf_stb + _SMALL_GOR_SCF_STB) / (1 + gor_scf_stb * _SMALL_CGR_STB_SCF)


def gor_residual(lab: float | None, simulated: float) -> float | None:
    """Return the residual of a GOR in scf/stb, which may be 0."""
    return None if lab is None else ln_ratio(bounded_gor(lab), bounded_gor(simulated))


def corrected_gor(simulated: float, residual: float) -> float:
    """Invert `gor_residual`. No fluid gives less than no gas, or less than no oil.

    >>> [round(corrected_gor(500, gor_residual(lab, 500)), 6) for lab in (0, 640)], corrected_gor(1e8, 0.1)
    ([0.0, 640.0], inf)
    """
    bounded = bounded_gor(simulated) * exp(residual)
    oil = 1 - bounded * _SMALL_CGR_STB_SCF
    return round(max(bounded - _SMALL_GOR_SCF_STB, 0.0) / oil, 9) if oil > 0 else np.inf


def fitted(design: Mapping[str, Floats], misfit: Floats, error: Floats | float) -> dict[str, Fitted | None]:
    """Fit a curve's residuals r to the lab's points by weighted least squares: misfit = sum(r x design).

    Blank points are skipped. A residual that the points leave loose, with a standard error over 0.15, is None.

    >>> fitted({"level": np.ones(2), "slope": np.zeros(2)}, np.array([0.1, 0.3]), 0.001)["slope"] is None
    True
    """
    weighted = np.array([*design.values(), misfit]) / error
    weighted = weighted[:, np.isfinite(weighted).all(0)]
    x, y = weighted[:-1].T, weighted[-1]
    covariance = np.linalg.inv(x.T @ x + np.eye(len(design)))  # the identity keeps a loose residual near zero
    found = map(Fitted, (covariance @ x.T @ y).tolist(), np.sqrt(covariance.diagonal()).tolist())
    return {name: one if one.error < _LOOSEST else None for name, one in zip(design, found, strict=True)}


def fitted_curve(
    curve: Callable[[Mapping[str, float]], Floats], names: Sequence[str], lab: Floats, error: Floats | float
) -> dict[str, Fitted | None]:
    """Fit the residuals of a curve that is not linear in them, by Gauss and Newton's method."""
    residuals = dict.fromkeys(names, 0.0)
    found: dict[str, Fitted | None] = {}
    for _ in range(_MOST_STEPS):
        now = curve(residuals)
        design = {name: (curve(residuals | {name: residuals[name] + _NUDGE}) - now) / _NUDGE for name in names}
        found = fitted(design, lab - now + sum(design[name] * residuals[name] for name in names), error)
        step = {name: value - residuals[name] for name, value in values_of(found).items()}
        if (longest := max(map(abs, step.values()), default=0)) < _SHORT_STEP:
            break
        residuals |= {name: residuals[name] + change / max(longest, 1) for name, change in step.items()}
    return found
