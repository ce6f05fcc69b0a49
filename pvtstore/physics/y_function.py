"""The Y-function, which makes the two-phase branch of a CCE nearly a straight line.

    Y = (Psat - P) / (P (Vr - 1))

It is held as a quadratic in the depletion u = 1 - P / Psat.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pvtstore.arrays import Bools, Floats
from pvtstore.physics.tait import READING_ERROR

NODES = np.array([0.2, 0.6, 1.0])  # where curves are compared, as shares of the way from Psat to P2
EXPANSION_ERROR = 0.003  # of Vr - 1, in a lab's reading
PSAT_ERROR = 0.002
_SPREAD = np.array([10.0, 3.0, 0.6])  # of each coefficient, relative to Y: only the curvature is held in
_DEPLETIONS = np.linspace(1e-6, 1 - 1e-6, 201)


@dataclass(frozen=True)
class YFunction:
    """A two-phase curve through (Psat, 1), with Y = y0 + y1 u + y2 u^2.

    >>> YFunction(psat_psia=3000, y0=2.0, y1=0.0, y2=0.0).p2_psia
    1000.0
    """

    psat_psia: float
    y0: float
    y1: float
    y2: float

    @classmethod
    def through(cls, psat_psia: float, depletion: Floats, y: Floats) -> Self:
        """Return the quadratic through three points, straightened if need be so that the volume only grows."""
        for degree in (2, 1, 0):
            anchors = {2: [0, 1, 2], 1: [0, 2], 0: [2]}[degree]
            coefficients = np.linalg.solve(_powers(depletion[anchors])[:, : degree + 1], y[anchors])
            curve = cls(psat_psia, *coefficients.tolist(), *[0.0] * (2 - degree))
            if curve.is_monotone:
                break
        return curve

    @property
    def is_monotone(self) -> bool:
        """Whether the volume grows all the way from Psat to zero pressure."""
        u = _DEPLETIONS
        y = self.at_depletion(u)
        return bool((y > 0).all() and (y > u * (1 - u) * (self.y1 + 2 * self.y2 * u)).all())

    @property
    def p2_psia(self) -> float:
        """The pressure at which the relative volume is 2."""
        return round(float(self.pressure_at(np.array(2.0))), 9)

    def at_depletion(self, u: Floats) -> Floats:
        """Return Y at ``u = 1 - P / Psat``."""
        return np.asarray(self.y0 + u * (self.y1 + u * self.y2))

    def relative_volume(self, pressure: Floats) -> Floats:
        """Return the total volume over Vsat."""
        u = 1 - pressure / self.psat_psia
        return np.asarray(1 + u / ((1 - u) * self.at_depletion(u)))

    def pressure_at(self, relative_volume: Floats) -> Floats:
        """Invert `relative_volume`."""
        growth = relative_volume - 1
        u = np.interp(growth, _DEPLETIONS / ((1 - _DEPLETIONS) * self.at_depletion(_DEPLETIONS)), _DEPLETIONS)
        for _ in range(3):
            y = self.at_depletion(u)
            u = u - (growth * (1 - u) * y - u) / (growth * ((1 - u) * (self.y1 + 2 * self.y2 * u) - y) - 1)
        return np.asarray(self.psat_psia * (1 - u))


def y_values(psat_psia: Floats | float, pressure: Floats, relative_volume: Floats) -> Floats:
    """Return Y at each point."""
    return np.asarray((psat_psia - pressure) / (pressure * (relative_volume - 1)))


def y_errors(psat_psia: float, pressure: Floats, relative_volume: Floats) -> Floats:
    """Return the relative error to expect in each point's Y.

    Rounding and the error in Psat dominate just below Psat; far past Vr = 2 a quadratic is only roughly right.
    """
    near_psat = np.hypot(READING_ERROR / (relative_volume - 1), PSAT_ERROR * psat_psia / (psat_psia - pressure))
    return np.asarray(np.hypot(near_psat, EXPANSION_ERROR * np.maximum(1, relative_volume - 2)))


def fit_y_function(psat_psia: float, pressure: Floats, relative_volume: Floats) -> tuple[YFunction, Floats]:
    """Fit Y by weighted least squares. Returns the curve and the covariance of its coefficients."""
    design, target, _, covariance = _regression(psat_psia, pressure, relative_volume)
    return YFunction(psat_psia, *(covariance @ design.T @ target).tolist()), covariance


def y_error_at(curve: YFunction, covariance: Floats, depletion: Floats) -> Floats:
    """Return the relative standard error of a fitted curve's Y."""
    powers = _powers(depletion)
    return np.asarray(np.sqrt(((powers @ covariance) * powers).sum(1)) / curve.at_depletion(depletion))


def y_misfits(psat_psia: float, pressure: Floats, relative_volume: Floats) -> tuple[Floats, Floats, Bools]:
    """Leave each point out in turn.

    Returns how well the others then fit, the point's own relative misfit, and whether that is significant.
    """
    design, target, scale, covariance = _regression(psat_psia, pressure, relative_volume)
    residual = target - design @ covariance @ design.T @ target
    freedom = np.maximum(1 - ((design @ covariance) * design).sum(1), 1e-9)
    deleted = residual / freedom * scale
    surprise = residual**2 / freedom
    return -surprise, deleted / (target * scale - deleted), surprise > 4**2


def break_pressure(psat_psia: float, pressure: Floats, relative_volume: Floats) -> tuple[float, float]:
    """Estimate Psat from the two-phase points alone. Returns it and its standard error."""
    growth = pressure * (relative_volume - 1)
    design = np.column_stack([np.ones(len(growth)), -growth[:, None] * _powers(1 - pressure / psat_psia)])
    scale = np.hypot(EXPANSION_ERROR * (psat_psia - pressure), 3e-4 * psat_psia)
    weighted = design / scale[:, None]
    inverse = np.linalg.pinv(weighted)
    solution = inverse @ (pressure / scale)
    scatter = ((weighted @ solution - pressure / scale) ** 2).sum() / max(len(growth) - 4, 1)
    return float(solution[0]), float(np.sqrt(inverse[0] @ inverse[0] * max(1, scatter)))


def _powers(depletion: Floats) -> Floats:
    return np.vander(depletion, 3, increasing=True)


def _regression(psat_psia: float, pressure: Floats, volume: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the weighted design and target, each point's error, and the coefficients' covariance."""
    y = y_values(psat_psia, pressure, volume)
    typical = np.sort(y)[len(y) // 2]
    scale = y_errors(psat_psia, pressure, volume) * np.clip(y, typical / 2, typical * 2)
    design = _powers(1 - pressure / psat_psia) / scale[:, None]
    return design, y / scale, scale, np.linalg.inv(design.T @ design + np.diag((_SPREAD * typical) ** -2.0))
