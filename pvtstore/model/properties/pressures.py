"""The pressures at which tests are tabulated, and the simulated liberation between its stages."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from pvtstore.arrays import Floats, distinct
from pvtstore.errors import PredictionError
from pvtstore.messages import Message
from pvtstore.model.bands import column_of
from pvtstore.physics.constants import HIGHEST_PSIA, STANDARD_PSIA
from pvtstore.physics.simulation import LIBERATION_GRID, Simulation

_STEP_PSI = 500
SHARES = np.linspace(1, 0, 25) ** 1.75
"""The steps of a curve below Psat, as shares of the way up from atmospheric pressure. They close up where it bends."""


def _spline(knots: Floats, at: Floats) -> Floats:
    """Return the matrix that takes values at the knots to those of their natural cubic spline at other points."""

    def terms(x: Floats) -> Floats:
        return np.column_stack([np.abs(x[:, None] - knots) ** 3, np.ones(len(x)), x])

    ends = np.hstack([terms(knots)[:, -2:].T, np.zeros((2, 2))])
    return np.asarray(terms(at) @ np.linalg.inv(np.vstack([terms(knots), ends]))[:, : len(knots)])


_SMOOTHING = _spline(np.sqrt(LIBERATION_GRID), np.sqrt(SHARES))


class SmoothStages(NamedTuple):
    """A simulated liberation at `SHARES`, from a cubic spline in the square root of the share."""

    bod: Floats
    rsd_scf_stb: Floats
    gas_gravity: Floats
    gas_z: Floats

    @classmethod
    def of(cls, simulation: Simulation) -> Self:
        """Interpolate between a simulation's stages."""
        smooth = {name: _SMOOTHING @ column_of(simulation.stages, name) for name in cls._fields}
        smooth["rsd_scf_stb"] = np.append(np.maximum(smooth["rsd_scf_stb"][:-1], 0), 0)
        return cls(**smooth)

    @staticmethod
    def at(share: Floats, column: Floats) -> Floats:
        """Interpolate a column linearly."""
        return np.asarray(np.interp(share, SHARES[::-1], column[::-1]))


def share_of(pressure_psia: Floats, psat_psia: float) -> Floats:
    """Return s = (P - 14.696) / (Psat - 14.696), the share of the way from atmospheric pressure up to Psat."""
    return np.asarray((pressure_psia - STANDARD_PSIA) / (psat_psia - STANDARD_PSIA))


def saturated_at(pressure_psia: Floats, psat_psia: float, column: Floats) -> Floats:
    """Interpolate a column that stands at `SHARES`. Above Psat it keeps its value there."""
    return SmoothStages.at(share_of(pressure_psia, psat_psia), column)


def depletion_grid(psat_psia: float) -> Floats:
    """Return rising pressures: `SHARES` of the way up to Psat, and round ones above it."""
    return np.append(STANDARD_PSIA + SHARES[:0:-1] * (psat_psia - STANDARD_PSIA), single_phase_grid(psat_psia))


def single_phase_grid(psat_psia: float) -> Floats:
    """Return Psat, and then round pressures up to 10,000 psia or well past Psat.

    >>> single_phase_grid(8450.0)
    array([ 8450.,  9000.,  9500., 10000., 10500.])
    """
    first = np.ceil((psat_psia + _STEP_PSI / 5) / _STEP_PSI) * _STEP_PSI
    return np.append(psat_psia, np.arange(first, max(10_000, first + 3 * _STEP_PSI) + 1, _STEP_PSI))


def checked_pressures(pressures_psia: ArrayLike) -> Floats:
    """Return pressures in rising order, without repeats."""
    pressure = distinct(np.asarray(pressures_psia, float))
    if not ((pressure >= 1) & (pressure <= HIGHEST_PSIA)).all():
        raise PredictionError(
            Message(
                "Pressures must be absolute, and between {low_psia} and {high_psia:,.0f}.",
                low_psia=1,
                high_psia=HIGHEST_PSIA,
            )
        )
    return pressure
