"""The isothermal flash: a feed stays one phase, splits into two, or cannot be solved.

Successive substitution from a guess is quick, and is trusted where it finds two phases that are far from alike. Any
other feed gets a stability test, and then Newton's method on its Gibbs energy. The denser phase is the liquid.

Source: Michelsen, "The isothermal flash problem. Part II. Phase-split calculation", Fluid Phase Equilib. 9 (1982) 21;
Whitson and Brule, chapter 4.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pvtstore.arrays import Bools, Floats, Ints, take
from pvtstore.physics.cubic import Cubic
from pvtstore.physics.solvers import Step, descent, dot, fixed_point, per_component
from pvtstore.physics.stability import stability

FAR_FROM_CRITICAL = 1.0
"""The length of ln(K) above which substitution has only one solution to find."""
SUBSTITUTIONS = 60

_TOLERANCE = 1e-9
_MOST_VAPOUR = 1 - 1e-12
_RACHFORD_RICE_STEPS = 60


@dataclass(frozen=True)
class Split:
    """Each feed as a liquid `x` and a vapour `y`, with K = y / x and each phase's molar volume in ft3/lbmol.

    The vapour fraction is 0 or 1 for one phase, and NaN where the flash failed. For flashes in series, each array has
    a first axis of stages.
    """

    ln_k: Floats
    vapour_fraction: Floats
    x: Floats
    y: Floats
    liquid_molar_volume: Floats
    vapour_molar_volume: Floats

    @property
    def phases(self) -> Ints:
        """How many phases each feed has: 1 or 2, or 0 where the flash failed."""
        fraction = self.vapour_fraction
        return np.where(np.isnan(fraction), 0, np.where((fraction > 0) & (fraction < 1), 2, 1))

    @property
    def liquid_volume(self) -> Floats:
        """The ft3 of liquid from each lbmol of feed."""
        return np.asarray((1 - self.vapour_fraction) * self.liquid_molar_volume)

    @property
    def volume(self) -> Floats:
        """The ft3 of both phases from each lbmol of feed."""
        return np.asarray(self.liquid_volume + self.vapour_fraction * self.vapour_molar_volume)

    def stage(self, number: int) -> Self:
        """Return one stage of a series."""
        return type(self)(**{name: values[number] for name, values in vars(self).items()})


class _Phases(NamedTuple):
    vapour_fraction: Floats
    x: Floats
    y: Floats


def flash(
    cubic: Cubic, z: Floats, pressure: Floats, ln_k: Floats | None = None, tolerance: float = _TOLERANCE
) -> Split:
    """Flash each feed at `pressure`. A guess at `ln_k` saves time, and does not change the answer."""
    return flashes_in_series(cubic, z, pressure[None], None if ln_k is None else ln_k[None], tolerance).stage(0)


@np.errstate(all="ignore")
def flashes_in_series(
    cubic: Cubic, z: Floats, pressures: Floats, ln_k: Floats | None = None, tolerance: float = _TOLERANCE
) -> Split:
    """Flash each feed at the first row of `pressures`, its liquid at the second row, and so on."""
    split = _by_substitution(cubic, z, pressures, cubic.wilson_ln_k(pressures) if ln_k is None else ln_k, tolerance)
    is_trusted = (dot(split.ln_k, split.ln_k) > FAR_FROM_CRITICAL**2) & _is_in_order(cubic, split)
    is_possible = np.isfinite(z.sum(0) + pressures.sum(0))
    if len(others := np.flatnonzero(~is_trusted.all(0) & is_possible)):
        feed = z[:, others]
        for stage, pressure in enumerate(pressures[:, others]):
            tested = _after_stability_test(take(cubic.at_stage(stage), others), feed, pressure)
            for name, values in vars(tested).items():
                getattr(split, name)[stage][..., others] = values
            feed = tested.x
    return split


def _by_substitution(cubic: Cubic, z: Floats, pressures: Floats, ln_k: Floats, tolerance: float) -> Split:
    """Iterate K_i = phi_i(liquid) / phi_i(vapour), in all stages at once.

    Each substitution also takes one Newton step on each stage's material balance, so the unknowns are ln K and the
    vapour fractions. Where a fraction stays at 0 or 1, this is a stability test of the phase that is absent.
    """
    stages, components, _ = ln_k.shape

    def joined(ln_k: Floats, fractions: Floats) -> Floats:
        return np.concatenate([ln_k.reshape(stages * components, fractions.shape[1]), fractions])

    def ln_k_of(unknowns: Floats) -> Floats:
        return unknowns[:-stages].reshape(stages, components, unknowns.shape[1])

    def step_for(columns: Ints) -> Step:
        part, part_z, part_pressures = take(cubic, columns), z.take(columns, -1), pressures.take(columns, -1)

        def step(unknowns: Floats) -> Floats:
            fractions, x, y = _material_balance(part_z, ln_k_of(unknowns), unknowns[-stages:], steps=1)
            liquid, vapour = part.ln_fugacity_coefficients(np.array([x, y]), part_pressures, "both")
            return joined(liquid - vapour, fractions)

        return step

    start = _material_balance(z, ln_k, np.full(pressures.shape, 0.3), steps=3).vapour_fraction
    found = fixed_point(step_for, joined(ln_k, start), tolerance, SUBSTITUTIONS)
    return _split(cubic, pressures, ln_k_of(found), _material_balance(z, ln_k_of(found), found[-stages:], steps=1))


def _after_stability_test(cubic: Cubic, z: Floats, pressure: Floats) -> Split:
    """Test each feed, and take an unstable one from its trial phase down to the least Gibbs energy.

    G / RT = (1 - V) sum(x_i ln(x_i phi_i(x))) + V sum(y_i ln(y_i phi_i(y))), less terms that no split changes
    """
    trial = stability(cubic, z, pressure)
    unstable = np.flatnonzero(trial.is_unstable)

    def phases_for(ln_k: Floats, columns: Ints) -> _Phases:
        start = np.full((1, len(columns)), 0.5)
        return _Phases(*(part[0] for part in _material_balance(z[:, columns], ln_k[None], start, _RACHFORD_RICE_STEPS)))

    def substitute(ln_k: Floats, among_unstable: Ints) -> tuple[Floats, Floats]:
        columns = unstable[among_unstable]
        fraction, *phases = phases_for(ln_k, columns)
        both = np.array(phases)
        ln_phi = take(cubic, columns).ln_fugacity_coefficients(both, pressure[columns], "stable")
        first, second = dot(both, ln_phi + np.log(np.where(both > 0, both, 1)))
        return ln_phi[0] - ln_phi[1], (1 - fraction) * first + fraction * second

    ln_k = np.where(np.isnan(trial.ln_s), np.nan, np.zeros_like(z))
    fraction, x, y = np.where(cubic.is_liquid(z, pressure), 0.0, 1.0) + ln_k[0], z + ln_k, z + ln_k
    if len(unstable):
        ln_k[:, unstable] = descent(substitute, trial.split_ln_k[:, unstable])
        fraction[unstable], x[:, unstable], y[:, unstable] = phases_for(ln_k[:, unstable], unstable)
    volumes = cubic.molar_volume(np.array([x, y]), pressure, "stable")
    found = Split(ln_k, fraction, x, y, *volumes)
    swapped = Split(-ln_k, 1 - fraction, y, x, *volumes[::-1])
    in_order = _is_in_order(cubic, found)
    return Split(**{name: np.where(in_order, own, getattr(swapped, name)) for name, own in vars(found).items()})


def _split(cubic: Cubic, pressure: Floats, ln_k: Floats, phases: _Phases) -> Split:
    return Split(ln_k, *phases, *cubic.molar_volume(np.array([phases.x, phases.y]), pressure, "both"))


def _is_in_order(cubic: Cubic, split: Split) -> Bools:
    """Say whether the liquid is at least as dense as the vapour."""
    return dot(split.x, cubic.mw) / split.liquid_molar_volume >= dot(split.y, cubic.mw) / split.vapour_molar_volume


def _material_balance(z: Floats, ln_k: Floats, fractions: Floats, steps: int) -> _Phases:
    """Improve each stage's vapour fraction V, between 0 and 1, by some `steps` of Newton's method.

        sum(z_i (K_i - 1) / (1 + V (K_i - 1))) = 0        x_i = z_i / (1 + V (K_i - 1))        y_i = K_i x_i

    Source: Rachford and Rice, JPT 4 (October 1952) 19. For this feed `chemicals` gives 0.690730:

    >>> z, k = np.array([[0.5], [0.3], [0.2]]), np.array([[[1.685], [0.742], [0.532]]])
    >>> _material_balance(z, np.log(k), np.array([[0.3]]), steps=5).vapour_fraction.round(6)
    array([[0.69073]])
    """
    k = np.exp(ln_k)
    fractions, x = np.minimum(np.maximum(fractions, 0), _MOST_VAPOUR), np.empty_like(k)
    feed = z
    for stage, excess in enumerate(k - 1):
        fraction = fractions[stage]
        for _ in range(steps):
            terms = excess / (1 + fraction * excess)
            weighted = feed * terms
            newton = fraction + weighted.sum(0) / dot(weighted, terms)
            # The sum has a pole just past V = 1, so a step goes at most halfway there.
            last, fraction = fraction, np.minimum(np.maximum(newton, 0), (1 + fraction) / 2)
            if steps == _RACHFORD_RICE_STEPS and not (np.abs(fraction - last) > 1e-14).any():
                break
        if (fraction > 0.9).any():  # it may have no liquid at all: sum(z / K) is then at most 1
            fraction = np.where((feed / k[stage]).sum(0) <= 1, 1.0, fraction)
        liquid = feed / (1 - fraction + fraction * k[stage])
        fractions[stage] = fraction
        feed = x[stage] = liquid / liquid.sum(0)
    y = x * k
    return _Phases(vapour_fraction=fractions, x=x, y=y / per_component(y.sum(1)))
