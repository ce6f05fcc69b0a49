"""Tait's equation for the single-phase branch of a CCE, and its fit to lab points.

    Vr = 1 - C ln((P + D) / (Psat + D))

P and Psat are psia, D is psi and C has no unit. It holds for a liquid at one temperature, from Psat up to well over
any reservoir's pressure. Source: Dymond and Malhotra, "The Tait equation: 100 years on", Int. J. Thermophys. 9
(1988) 941.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.physics.solvers import Misfits, least

HANDBOOK_C = 0.0894
REFERENCE_PSI = 1000.0  # "compression" is 1 - Vr at this far above Psat
READING_ERROR = 7e-5  # of a relative volume printed to four decimals

_LN_C_SPREAD = 0.5  # a weak prior about the handbook's, so that a short run of points still has a fit
_LN_SPANS = np.linspace(5.0, 12.5, 301)


@dataclass(frozen=True)
class Tait:
    """A single-phase curve through (Psat, 1).

    >>> curve = Tait.through(psat_psia=2000, c=HANDBOOK_C, compression=0.012)
    >>> round(float(curve.relative_volume(3000)), 6)
    0.988
    """

    psat_psia: float
    c: float
    d_psi: float

    @classmethod
    def through(cls, psat_psia: float, c: float, compression: float, at_psi: float = REFERENCE_PSI) -> Self:
        """Return the curve with this C that has lost `compression` of its volume `at_psi` above Psat."""
        return cls(psat_psia=psat_psia, c=c, d_psi=float(at_psi / np.expm1(compression / c) - psat_psia))

    @property
    def compression(self) -> float:
        """The loss of volume over the first `REFERENCE_PSI`."""
        return 1 - float(self.relative_volume(self.psat_psia + REFERENCE_PSI))

    def relative_volume(self, pressure: Floats | float) -> Floats:
        """Return V / Vsat."""
        return np.asarray(1 - self.c * np.log1p((pressure - self.psat_psia) / (self.psat_psia + self.d_psi)))

    def compressibility(self, pressure: Floats | float) -> Floats:
        """Return co = -d ln(V) / dP = C / ((P + D) Vr), per psi."""
        return np.asarray(self.c / (pressure + self.d_psi) / self.relative_volume(pressure))

    def gradient(self, pressure: Floats) -> Floats:
        """Return the derivatives of ln(1 - Vr) with ln(C) and ln(compression), a row for each pressure."""

        def elasticity(above: Floats | float) -> Floats:
            ratio = np.maximum(above, 1e-6) / (self.psat_psia + self.d_psi)
            return np.asarray(ratio / (1 + ratio) / np.log1p(ratio))

        by_compression = elasticity(pressure - self.psat_psia) / elasticity(REFERENCE_PSI)
        return np.column_stack([1 - by_compression, by_compression])


def fit_tait(psat_psia: float, pressure: Floats, relative_volume: Floats) -> tuple[Tait, float]:
    """Fit C and D by least squares in Vr, to points above Psat. Returns the curve and the standard error of ln(C).

    For a given D the best C is a linear fit, so only ln(Psat + D) is searched: on a coarse grid, then a fine one.
    """
    above, loss = pressure - psat_psia, 1 - relative_volume
    every_point = np.ones((len(loss), 1))
    coarse = _LN_SPANS[_profile(_LN_SPANS, above, loss, every_point)[1].argmin()]
    fine = coarse + (_LN_SPANS[1] - _LN_SPANS[0]) * np.linspace(-1, 1, 61)
    ln_span = least(fine, _profile(fine, above, loss, every_point)[1][:, 0])
    c = _profile(np.array([ln_span]), above, loss, every_point)[0]
    curve = Tait(psat_psia=psat_psia, c=c.item(), d_psi=float(np.exp(ln_span) - psat_psia))
    misfit = curve.relative_volume(pressure) - relative_volume
    variance = (misfit @ misfit + 4 * READING_ERROR**2) / (len(loss) + 2)
    design = curve.gradient(pressure) * loss[:, None]
    precision = design.T @ design / variance + np.eye(2) / _LN_C_SPREAD**2
    return curve, float(np.sqrt(np.linalg.inv(precision)[0, 0]))


def tait_misfits(psat_psia: float, pressure: Floats, relative_volume: Floats) -> Misfits:
    """Leave each point out in turn, and compare its Vr with the Tait curve through the others."""
    above, loss = pressure - psat_psia, 1 - relative_volume
    c, cost = _profile(_LN_SPANS, above, loss, 1 - np.eye(len(loss)))
    best = cost.argmin(0)
    each = np.arange(len(loss))
    expected = 1 - c[best, each] * np.log1p(above / np.exp(_LN_SPANS[best]))
    return Misfits(cost=cost[best, each], relative=relative_volume / expected - 1, significant=np.ones(len(loss), bool))


def _profile(ln_spans: Floats, above: Floats, loss: Floats, subsets: Floats) -> tuple[Floats, Floats]:
    """Return the best C and its cost for each ln(Psat + D) (rows) and each subset of the points (columns)."""
    x = np.log1p(above / np.exp(ln_spans)[:, None])
    xx, xy = (x * x) @ subsets, (x * loss) @ subsets
    c = np.maximum(xy / xx, 1e-6)
    squares = np.maximum((loss * loss) @ subsets - 2 * c * xy + c * c * xx, 0)
    # Noisier points than usual must not outweigh the prior on C any more than clean ones do.
    variance = READING_ERROR**2 + squares.min(0) / subsets.sum(0)
    return c, squares + variance * (np.log(c / HANDBOOK_C) / _LN_C_SPREAD) ** 2
