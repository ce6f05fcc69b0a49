"""The saturation point: the highest pressure at which a fluid has two phases. It is a bubble point or a dew point.

There the first bubble or drop has S = sum(z_i K_i) = 1 in the stability test. Substitution finds that quickly far from
a critical point, and Newton's method near one. Any other fluid is bracketed by stability tests. Pressures are psia.
Source: Whitson and Brule, chapter 4.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pvtstore.arrays import Bools, Floats, Ints, slices, take
from pvtstore.physics.constants import HIGHEST_PSIA
from pvtstore.physics.cubic import Cubic
from pvtstore.physics.eos import with_offset
from pvtstore.physics.flash import SUBSTITUTIONS
from pvtstore.physics.newton import newton
from pvtstore.physics.solvers import Step, dot, falling_root, fixed_point
from pvtstore.physics.stability import stability

LARGEST_KIJ_OFFSET = 0.2

_LN_PSIA_RANGE = (np.log(0.1), np.log(HIGHEST_PSIA))
_SCANNED_LN_PSIA = np.log(
    [0.1, 1, 5, 15, 50, 120, 250, 450, 750, 1100, 1600, 2400, 3600, 5400, 8000, 15e3, HIGHEST_PSIA]
)
_SCANNED_OFFSETS = np.linspace(-LARGEST_KIJ_OFFSET, LARGEST_KIJ_OFFSET, 5)
_GAS_ABOVE_REDUCED_TEMPERATURE = 0.85  # Li's rule puts a condensate's critical temperature up to 15% too high
_LONGEST_STEP_IN_LN_S = 0.3
_NEAR_CRITICAL = 4.0  # the length of ln(K) below which substitution crawls
_FIRST_S = 0.7  # from which Newton's method finds a root on either side of the critical point
_TOO_NEAR_CRITICAL = 0.02  # the s below which rounding spoils the quotients of `_near_critical`
_TOLERANCE = 1e-6  # of the last step in ln(K). S is stationary in K, so the error in the pressure is of second order
_NEAR_CRITICAL_A_BLOCK = 50
_BRACKET_TOLERANCE = 1e-9
_NUDGE = 1e-5
_NARROW_BRACKET = 1e-4

Conditions = Callable[[Ints], Callable[[Floats], tuple[Cubic, Floats]]]
"""For some fluids, the equation of state and the pressure as a function of a variable that stabilises as it rises."""


@dataclass(frozen=True)
class SaturationPoint:
    """Each fluid's saturation pressure, and ln(y / x) there. Both are NaN if it has none, or the solve failed."""

    pressure_psia: Floats
    ln_k: Floats
    is_dew_point: Bools
    """Whether the new phase is the denser."""
    is_one_phase: Bools
    """Whether the fluid is one phase at every pressure."""
    molar_volume: Floats
    """The fluid's own there, in ft3/lbmol."""


@np.errstate(all="ignore")
def saturation_point(cubic: Cubic, z: Floats, guess_psia: Floats | None = None) -> SaturationPoint:
    """Find each fluid's upper saturation point, between 0.1 psia and `HIGHEST_PSIA`. A NaN is no guess."""
    start = np.clip(dot(z, np.exp(cubic.ln_vapour_pressure)) / 2, 1, 2500)
    if guess_psia is not None:
        start = np.where(np.isnan(guess_psia), start, guess_psia)

    def conditions(columns: Ints) -> Callable[[Floats], tuple[Cubic, Floats]]:
        part = take(cubic, columns)
        return lambda ln_pressure: (part, np.exp(ln_pressure))

    ln_pressure, ln_k = _by_newton(cubic, z, conditions, np.log(start), start, slope=-0.6, bounds=_LN_PSIA_RANGE)
    is_one_phase = np.zeros(len(start), bool)
    if len(left := np.flatnonzero(np.isnan(ln_pressure) & np.isfinite(z.sum(0) + cubic.kij.changes.sum((0, 1))))):
        ln_pressure[left], ln_k[:, left], is_one_phase[left] = _bracketed(z, conditions, left, _SCANNED_LN_PSIA)
    pressure, both = np.exp(ln_pressure), np.array([z, z * np.exp(ln_k)])
    volumes = cubic.molar_volume(both, pressure, "stable")
    feed, new_phase = dot(both, cubic.mw) / volumes
    is_dew_point = new_phase > feed
    return SaturationPoint(pressure, np.where(is_dew_point, -ln_k, ln_k), is_dew_point, is_one_phase, volumes[0])


@np.errstate(all="ignore")
def matching_offset(cubic: Cubic, z: Floats, psat_psia: Floats) -> Floats:
    """Return the offset for `EosModel.tuned` that puts each fluid's saturation point at `psat_psia`.

    It solves S = 1 at that pressure, and is NaN if no offset within `LARGEST_KIJ_OFFSET` does. Tuning methane's
    interaction with the heavy end is Katz and Firoozabadi's practice (JPT 30, 1978, 1649).
    """

    def conditions(columns: Ints) -> Callable[[Floats], tuple[Cubic, Floats]]:
        part, pressure = take(cubic, columns), psat_psia[columns]
        return lambda negated_offset: (replace(part, kij=with_offset(part.kij, -negated_offset)), pressure)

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
    """Solve S = 1 for the variable, and return it with ln(new phase / feed). Both are NaN where that fails.

    ln(S) falls as the variable rises, by about `slope`. Each substitution of ln K comes with a Newton step in the
    variable. Where ln(S) rises instead, as at a lower dew point, the step is a long one away from that root. The new
    phase starts as Wilson's vapour at `near_psia`, or for a gas as his liquid.
    """
    is_gas = cubic.temperature_degR > _GAS_ABOVE_REDUCED_TEMPERATURE * cubic.pseudo_critical_degR(z)
    longest_change, is_near_critical = _LONGEST_STEP_IN_LN_S / -slope, np.zeros(len(start), bool)

    def step_for(columns: Ints) -> Step:
        twice, count = np.concatenate([columns, columns]), len(columns)  # the second time, with the variable nudged
        at, feed = conditions(twice), z.take(twice, -1)
        phases = np.array([feed, feed])

        def step(unknowns: Floats) -> Floats:
            amounts, value = feed[:, :count] * np.exp(unknowns[:-1]), unknowns[-1]
            phases[1, :, :count] = phases[1, :, count:] = amounts / amounts.sum(0)
            part, pressure = at(np.concatenate([value, value + _NUDGE]))
            ln_phi = part.ln_fugacity_coefficients(phases, pressure, "stable")
            both_ln_k = ln_phi[0] - ln_phi[1]
            both_ln_s = np.log(dot(feed, np.exp(both_ln_k)))
            ln_k, ln_s = both_ln_k[:, :count], both_ln_s[:count]
            fall = np.maximum((ln_s - both_ln_s[count:]) / _NUDGE, 1e-9)
            change = np.minimum(np.maximum(ln_s / fall, -longest_change), longest_change)
            value = value + change
            image = np.concatenate([ln_k + (both_ln_k[:, count:] - ln_k) * (change / _NUDGE), value[None]])
            crawls = dot(ln_k, ln_k) < _NEAR_CRITICAL**2
            if np.count_nonzero(stops := crawls | (value < bounds[0]) | (value > bounds[1])):
                image[:, stops] = np.where(crawls, unknowns, np.nan)[:, stops]
                is_near_critical[columns[crawls]] = True
            return image

        return step

    wilson = cubic.wilson_ln_k(near_psia)
    first = np.concatenate([np.where(is_gas, -wilson, wilson), start[None]])
    found = fixed_point(step_for, first, _TOLERANCE, SUBSTITUTIONS)
    near = is_near_critical.nonzero()[0]
    for block in slices(len(near), _NEAR_CRITICAL_A_BLOCK):
        solved = _near_critical(z, conditions, near[block], found[:, near[block]])
        found[:, near[block]] = np.where((solved[-1] > bounds[0]) & (solved[-1] < bounds[1]), solved, np.nan)
    return found[-1], found[:-1]


def _near_critical(z: Floats, conditions: Conditions, columns: Ints, start: Floats) -> Floats:
    """Solve for ln K and the variable together, by Newton's method with the trivial root K = 1 divided out.

        f_i = ln(y_i phi_i(y)) - ln(z_i phi_i(z))        (f_i + ln S) / s = 0        sum((y_i + z_i) f_i) / s^3 = 0

    y is the new phase, and s is the last component's ln K. As y nears z, each f_i vanishes as s and the last sum as
    s^3. So in the unknowns ln(K_i) / s and s, the equations stay regular through a critical point, where s is 0.
    """
    feed = z[:, columns]

    def ln_k_of(unknowns: Floats) -> Floats:
        return np.vstack([unknowns[:-2] * unknowns[-2], unknowns[-2]])

    def equations(unknowns: Floats, among: Ints) -> Floats:
        ln_k, s, own = ln_k_of(unknowns), unknowns[-2], feed[:, among]
        amounts = own * np.exp(ln_k)
        total = amounts.sum(0)
        phases, (part, pressure) = np.array([own, amounts / total]), conditions(columns[among])(unknowns[-1])
        ln_phi = part.ln_fugacity_coefficients(phases, pressure, "stable")
        gaps = ln_k + ln_phi[1] - ln_phi[0]
        return np.vstack([gaps / s, dot(phases[0] + phases[1], gaps - np.log(total)) / (s * s * s)])

    first = np.vstack([start[:-2] / start[-2], start[-2:]])
    found, jacobian = newton(
        equations, np.vstack([first[:-2], np.copysign(_FIRST_S, first[-2]), first[-1]]), _TOLERANCE
    )
    if len(left := np.flatnonzero(np.isnan(found[-1]))):  # they may be nearer to where substitution stopped
        found[:, left], jacobian[left] = newton(lambda x, among: equations(x, left[among]), first[:, left], _TOLERANCE)
    ln_k, s = ln_k_of(found), found[-2]
    fall = s * dot(feed * np.exp(ln_k), jacobian[:, :-1, -1].T)
    return np.where((fall > 0) & (np.abs(s) > _TOO_NEAR_CRITICAL), np.vstack([ln_k, found[-1]]), np.nan)


def _bracketed(z: Floats, conditions: Conditions, columns: Ints, scanned: Floats) -> tuple[Floats, Floats, Bools]:
    """Find the highest value of the variable at which some fluids are unstable, by stability tests alone.

    Returns it, ln(new phase / feed) there, and whether the fluid is stable at every value.
    """
    count = len(columns)
    unstable_at, stable_at, ln_k = np.full(count, -np.inf), np.full(count, np.inf), np.full((len(z), count), np.nan)

    def ln_s_at(values: Floats, fluids: Ints) -> Floats:
        """Test some fluids, and keep the highest value at which each has been unstable. The values rise."""
        cubic, pressure = conditions(columns[fluids])(values)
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
    root = falling_root(instability, start, -1e-3, (unstable_at.copy(), above), _BRACKET_TOLERANCE)
    # At a critical point S only touches 1, and it is the bracket that closes.
    root = np.where(np.isnan(root) & (stable_at - unstable_at < _NARROW_BRACKET), unstable_at, root)
    if len(solved := np.flatnonzero(np.isfinite(root))):
        ln_s_at(root[solved] - 10 * _BRACKET_TOLERANCE, solved)
    return root, np.where(np.isnan(root), np.nan, ln_k - np.log(dot(z[:, columns], np.exp(ln_k)))), is_one_phase


def _peaks(x: Floats, y: Floats) -> Floats:
    """Return, for each column of `y`, the top of the parabola through its highest point and those beside it."""
    middle = np.clip(np.nan_to_num(y, nan=-np.inf).argmax(0), 1, len(x) - 2)
    rows = middle + np.array([[-1], [0], [1]])
    (x0, x1, x2), (y0, y1, y2) = x[rows], np.take_along_axis(y, rows, 0)
    rising, falling = (y1 - y0) / (x1 - x0), (y2 - y1) / (x2 - x1)
    top = (x0 + x1) / 2 + (x2 - x0) / 2 * rising / (rising - falling)
    return np.where((x0 < top) & (top < x2), top, np.nan)
