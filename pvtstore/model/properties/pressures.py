"""The pressures at which tests are tabulated."""

import numpy as np
from numpy.typing import ArrayLike

from pvtstore.arrays import Floats, distinct
from pvtstore.errors import PredictionError
from pvtstore.messages import Message
from pvtstore.physics.constants import HIGHEST_PSIA, STANDARD_PSIA

_STEP_PSI = 500
LAST_STEP = 0.1
"""The share from which a lab's DL usually goes down to atmospheric pressure in one step."""
SHARES = np.append(LAST_STEP + (1 - LAST_STEP) * np.linspace(1, 0, 20) ** 1.25, [0.065, 0.035, 0.015, 0.004, 0])
"""The steps of a curve below Psat, as shares of the way up from atmospheric pressure. They close up where it bends."""
ATMOSPHERIC_PSIA = 1.2 * STANDARD_PSIA
"""Whatever the lab's barometer read, a stage below this is at atmospheric pressure."""
_NEAR_A_STAGE = 0.025  # in the square root of the share


def share_of(pressure_psia: Floats, psat_psia: float) -> Floats:
    """Return s = (P - 14.696) / (Psat - 14.696), the share of the way from atmospheric pressure up to Psat."""
    return np.asarray((pressure_psia - STANDARD_PSIA) / (psat_psia - STANDARD_PSIA))


def stage_shares(pressure_psia: Floats, psat_psia: float) -> Floats:
    """Return the shares of a lab's stages. One at atmospheric pressure has 0."""
    return np.where(pressure_psia < ATMOSPHERIC_PSIA, 0, share_of(pressure_psia, psat_psia))


def shares_with(stages: Floats) -> Floats:
    """Return falling shares: a lab's stages, and those of `SHARES` that are not near one."""
    apart = np.abs(np.sqrt(SHARES)[:, None] - np.sqrt(stages)).min(1, initial=1)
    return distinct([0, 1], stages, SHARES[apart > _NEAR_A_STAGE])[::-1]


def pressures_at(shares: Floats, psat_psia: float) -> Floats:
    """Invert `share_of`. A share of 1 gives Psat exactly, and that of a lab's stage gives its pressure."""
    return np.where(shares == 1, psat_psia, (STANDARD_PSIA + shares * (psat_psia - STANDARD_PSIA)).round(6))


def along(at: Floats, shares: Floats, column: Floats) -> Floats:
    """Interpolate a column that stands at falling `shares`, linearly. Above Psat it keeps its value there."""
    return np.asarray(np.interp(at, shares[::-1], column[::-1]))


def depletion_grid(psat_psia: float, shares: Floats = SHARES) -> Floats:
    """Return rising pressures: some shares of the way up to Psat, and round ones above it."""
    return np.append(pressures_at(shares[:0:-1], psat_psia), single_phase_grid(psat_psia))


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
