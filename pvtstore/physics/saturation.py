"""The saturation point: the highest pressure at which a fluid has two phases. It is a bubble point or a dew point.

There the first bubble or drop has S = sum(z_i K_i) = 1 in the stability test. Newton's method finds that quickly, and
is trusted far from a critical point. Any other fluid is bracketed by stability tests. Pressures are psia. Source:
Whitson and Brule, chapter 4.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pvtstore.arrays import Bools, Floats, Ints, take
from pvtstore.physics.constants import HIGHEST_PSIA
from pvtstore.physics.cubic import Cubic
from pvtstore.physics.eos import with_offset
from pvtstore.physics.flash import FAR_FROM_CRITICAL, SUBSTITUTIONS
from pvtstore.physics.solvers import Step, dot, falling_root, fixed_point
from pvtstore.physics.stability import stability

LARGEST_KIJ_OFFSET = 0.2

_LN_PSIA_RANGE = (np.log(0.1), np.log(HIGHEST_PSIA))
_SCANNED_LN_PSIA = np.log(
    [0.1, 1, 5, 15, 50, 120, 250, 450, 750, 1100, 1600, 2400, 3600, 5400, 8000, 15e3, HIGHEST_PSIA]
)
_SCANNED_OFFSETS = np.linspace(-LARGEST_KIJ_OFFSET, LARGEST_KIJ_OFFSET, 5)
_TOLERANCE = 1e-9
_NUDGE = 1e-5
_NARROW_BRACKET = 1e-4

Conditions = Callable[[Floats, Ints], tuple[Cubic, Floats]]
"""The equation of state and the pressure of some fluids, for values of a variable that stabilises them as it rises."""


@dataclass(frozen=True)
class SaturationPoint:
    """Each fluid's saturation pressure, and ln(y / x) there. Both are NaN if it has none, or the solve failed."""

    pressure_psia: Floats
    ln_k: Floats
    is_dew_point: Bools
    """Whether the new phase is the denser."""
    is_one_phase: Bools
    """Whether the fluid is one phase at every pressure."""


@np.errstate(all="ignore")
def saturation_point(cubic: Cubic, z: Floats, guess_psia: Floats | None = None) -> SaturationPoint:
    """Find each fluid's upper saturation point, between 0.1 psia and `HIGHEST_PSIA`. A NaN is no guess."""
    start = np.clip(dot(z, np.exp(cubic.ln_vapour_pressure)) / 2, 1, 2500)
    if guess_psia is not None:
        start = np.where(np.isnan(guess_psia), start, guess_psia)

    def conditions(ln_pressure: Floats, columns: Ints) -> tuple[Cubic, Floats]:
        return take(cubic, columns), np.exp(ln_pressure)

    ln_pressure, ln_k = _by_newton(cubic, z, conditions, np.log(start), start, slope=-0.6, bounds=_LN_PSIA_RANGE)
    is_one_phase = np.zeros(len(start), bool)
    if len(left := np.flatnonzero(np.isnan(ln_pressure) & np.isfinite(z.sum(0) + cubic.kij.changes.sum((0, 1))))):
        ln_pressure[left], ln_k[:, left], is_one_phase[left] = _bracketed(z, conditions, left, _SCANNED_LN_PSIA)
    pressure, both = np.exp(ln_pressure), np.array([z, z * np.exp(ln_k)])
    feed, new_phase = dot(both, cubic.mw) / cubic.molar_volume(both, pressure, "stable")
    is_dew_point = new_phase > feed
    return SaturationPoint(pressure, np.where(is_dew_point, -ln_k, ln_k), is_dew_point, is_one_phase)


@np.errstate(all="ignore")
def matching_offset(cubic: Cubic, z: Floats, psat_psia: Floats) -> Floats:
    """Return the offset for `EosModel.tuned` that puts each fluid's saturation point at `psat_psia`.

    It solves S = 1 at that pressure, and is NaN if no offset within `LARGEST_KIJ_OFFSET` does. Tuning methane's
    interaction with the heavy end is Katz and Firoozabadi's practice (JPT 30, 1978, 1649).
    """

    def conditions(negated_offset: Floats, columns: Ints) -> tuple[Cubic, Floats]:
        part = take(cubic, columns)
        return replace(part, kij=with_offset(part.kij, -negated_offset)), psat_psia[columns]

    bounds = (-LARGEST_KIJ_OFFSET, LARGEST_KIJ_OFFSET)
    start, near_psia = np.zeros_like(psat_psia), np.minimum(psat_psia, 2500)
    negated_offset, _ = _by_newton(cubic, z, conditions, start, near_psia, slope=-2.0, bounds=bounds)
    if len(left := np.flatnonzero(np.isnan(negated_offset))):
        negated_offset[left], _, _ = _bracketed(z, conditions, left, _SCANNED_OFFSETS)
    return -negated_offset


def _by_newton(
    cubic: Cubic,
    z: Floats,
    conditions: Conditions,
    start: Floats,
    near_psia: Floats,
    *,
    slope: float,
    bounds: tuple[float, float],
) -> tuple[Floats, Floats]:
    """Solve S = 1 for the variable, and return it with ln(new phase / feed). Both are NaN where it is not trusted.

    ln(S) falls as the variable rises, by about `slope`. Each substitution of ln K comes with a Newton step in the
    variable. The new phase starts as Wilson's vapour at `near_psia`, or for a gas as his liquid.
    """
    is_gas = cubic.temperature_degR > cubic.pseudo_critical_degR(z)

    def slopes_for(columns: Ints) -> Callable[[Floats], tuple[Floats, Floats, Floats, Floats]]:
        twice = np.tile(columns, 2)
        feed, swapped, count = z.take(twice, -1), is_gas[twice], len(columns)
        sign = np.where(swapped, -1.0, 1.0)

        def slopes(unknowns: Floats) -> tuple[Floats, Floats, Floats, Floats]:
            """Return the next ln K and ln S, each with its derivative."""
            new_phase, value = feed * np.exp(np.hstack([unknowns[:-1]] * 2)), unknowns[-1]
            phases = np.array([feed, new_phase / new_phase.sum(0)])
            part, pressure = conditions(np.concatenate([value, value + _NUDGE]), twice)
            liquid, vapour = part.ln_fugacity_coefficients(np.where(swapped, phases[::-1], phases), pressure, "both")
            ln_k = sign * (liquid - vapour)
            ln_s = np.log(dot(feed, np.exp(ln_k)))
            own_ln_k, own_ln_s = ln_k[:, :count], ln_s[:count]
            return own_ln_k, (ln_k[:, count:] - own_ln_k) / _NUDGE, own_ln_s, (ln_s[count:] - own_ln_s) / _NUDGE

        return slopes

    def step_for(columns: Ints) -> Step:
        slopes = slopes_for(columns)

        def step(unknowns: Floats) -> Floats:
            ln_k, ln_k_slope, ln_s, ln_s_slope = slopes(unknowns)
            change = np.minimum(np.maximum(-ln_s / np.minimum(ln_s_slope, slope / 100), 0.3 / slope), -0.3 / slope)
            value = unknowns[-1] + change
            is_lost = (dot(ln_k, ln_k) < (FAR_FROM_CRITICAL / 2) ** 2) | (value < bounds[0]) | (value > bounds[1])
            return np.vstack([ln_k + ln_k_slope * change, np.where(is_lost, np.nan, value)])

        return step

    ln_k = np.where(is_gas, -1, 1) * cubic.wilson_ln_k(near_psia)
    found = fixed_point(step_for, np.vstack([ln_k, start]), _TOLERANCE, SUBSTITUTIONS)
    is_trusted = dot(found[:-1], found[:-1]) > FAR_FROM_CRITICAL**2
    if len(gases := np.flatnonzero(is_gas & is_trusted)):  # at the lower dew point, S rises with pressure
        is_trusted[gases] = slopes_for(gases)(found[:, gases])[-1] < 0
    found = np.where(is_trusted, found, np.nan)
    return found[-1], found[:-1]


def _bracketed(z: Floats, conditions: Conditions, columns: Ints, scanned: Floats) -> tuple[Floats, Floats, Bools]:
    """Find the highest value of the variable at which some fluids are unstable, by stability tests alone.

    Returns it, ln(new phase / feed) there, and whether the fluid is stable at every value.
    """
    count = len(columns)
    unstable_at, stable_at, ln_k = np.full(count, -np.inf), np.full(count, np.inf), np.full((len(z), count), np.nan)

    def ln_s_at(values: Floats, fluids: Ints) -> Floats:
        """Test some fluids, and keep the highest value at which each has been unstable. The values rise."""
        cubic, pressure = conditions(values, columns[fluids])
        trial = stability(cubic, z[:, columns[fluids]], pressure)
        higher = trial.is_unstable & (values > unstable_at[fluids])
        unstable_at[fluids[higher]], ln_k[:, fluids[higher]] = values[higher], trial.ln_k[:, higher]
        return np.where(trial.is_unstable | ~(trial.ln_s > 0), trial.ln_s, -np.inf)  # the rest is rounding

    def instability(values: Floats, fluids: Ints) -> Floats:
        ln_s = ln_s_at(values, fluids)
        stable_at[fluids] = np.where(ln_s <= 0, values, stable_at[fluids])
        return np.where(np.isinf(ln_s), np.nan, ln_s)

    every = np.arange(count)
    scan = ln_s_at(np.repeat(scanned, count), np.tile(every, len(scanned))).reshape(len(scanned), count)
    # Near its cricondentherm a gas has two phases only in a narrow range, which is about the peak of S.
    peaks = _peaks(scanned, scan)
    if len(narrow := np.flatnonzero(np.isinf(unstable_at) & np.isfinite(peaks))):
        ln_s_at(peaks[narrow], narrow)
    is_one_phase = np.isinf(unstable_at) & ~np.isnan(scan).any(0)
    above = np.append(scanned, np.nan)[np.searchsorted(scanned, unstable_at, "right")]
    stable_at[:] = above
    start = np.where(np.isinf(unstable_at), np.nan, (unstable_at + above) / 2)
    root = falling_root(instability, start, -1e-3, (unstable_at.copy(), above), _TOLERANCE)
    # At a critical point S only touches 1, and it is the bracket that closes.
    root = np.where(np.isnan(root) & (stable_at - unstable_at < _NARROW_BRACKET), unstable_at, root)
    if len(solved := np.flatnonzero(np.isfinite(root))):
        ln_s_at(root[solved] - 10 * _TOLERANCE, solved)
    return root, np.where(np.isnan(root), np.nan, ln_k - np.log(dot(z[:, columns], np.exp(ln_k)))), is_one_phase


def _peaks(x: Floats, y: Floats) -> Floats:
    """Return, for each column of `y`, the top of the parabola through its highest point and those beside it."""
    middle = np.clip(np.nan_to_num(y, nan=-np.inf).argmax(0), 1, len(x) - 2)
    rows = middle + np.array([[-1], [0], [1]])
    (x0, x1, x2), (y0, y1, y2) = x[rows], np.take_along_axis(y, rows, 0)
    rising, falling = (y1 - y0) / (x1 - x0), (y2 - y1) / (x2 - x1)
    top = (x0 + x1) / 2 + (x2 - x0) / 2 * rising / (rising - falling)
    return np.where((x0 < top) & (top < x2), top, np.nan)
