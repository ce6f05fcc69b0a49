"""Michelsen's test of whether a fluid stays one phase.

Source: Michelsen, "The isothermal flash problem. Part I. Stability", Fluid Phase Equilib. 9 (1982) 1; Whitson and
Brule, chapter 4.
"""

from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Bools, Floats, Ints, take
from pvtstore.physics.cubic import Cubic
from pvtstore.physics.solvers import descent, dot

_SAME_PHASE = 1e-3  # in the length of ln(K): a trial phase this near to the feed is the feed
_ROUNDING = 1e-14


class TrialPhase(NamedTuple):
    """The phase that is nearest to forming in each feed, of the amounts z exp(`ln_k`)."""

    ln_s: Floats
    """Positive where the feed splits. It is -inf if there is no other phase, and NaN if the test failed."""
    ln_k: Floats
    split_ln_k: Floats
    """Where a flash should start. If a lighter and a heavier phase both would form, it is between those two."""

    @property
    def is_unstable(self) -> Bools:
        """Whether each feed splits."""
        return self.ln_s > _ROUNDING


def stability(cubic: Cubic, z: Floats, pressure: Floats) -> TrialPhase:
    """Look for a phase that would lower the Gibbs energy, from Wilson's vapour and from Wilson's liquid.

    Each trial goes down to a minimum of its distance from the plane that is tangent to the energy at the feed:

        distance = 1 + sum(z_i K_i (ln K_i + ln phi_i(trial) - ln phi_i(feed) - 1))

    At a minimum, ln K_i = ln phi_i(feed) - ln phi_i(trial), and the distance is 1 - S, with S = sum(z_i K_i).
    """
    fluids = np.tile(np.arange(len(pressure)), 2)
    feed_ln_phi = cubic.ln_fugacity_coefficients(z, pressure, "stable")

    def substitute(ln_k: Floats, trials: Ints) -> tuple[Floats, Floats]:
        columns = fluids[trials]
        amounts = z[:, columns] * np.exp(ln_k)
        ln_phi = take(cubic, columns).ln_fugacity_coefficients(amounts / amounts.sum(0), pressure[columns], "stable")
        next_ln_k = feed_ln_phi[:, columns] - ln_phi
        return next_ln_k, 1 + dot(amounts, ln_k - next_ln_k - 1)

    wilson = cubic.wilson_ln_k(pressure)
    ln_k = descent(substitute, np.hstack([wilson, -wilson]))
    ln_s = np.where(dot(ln_k, ln_k) < _SAME_PHASE**2, -np.inf, np.log(dot(z[:, fluids], np.exp(ln_k))))
    light, heavy = ln_s.reshape(2, -1)
    # One trial that splits the feed settles the matter, even if the other failed.
    takes_light = np.where(np.isnan(light), ~(heavy > _ROUNDING), (light >= heavy) | (np.isnan(heavy) & (light > 0)))
    chosen = np.arange(len(pressure)) + np.where(takes_light, 0, len(pressure))
    light_ln_k, heavy_ln_k = np.hsplit(ln_k, 2)
    on_both_sides = (light > _ROUNDING) & (heavy > _ROUNDING) & (dot(light_ln_k, heavy_ln_k) < 0)
    return TrialPhase(ln_s[chosen], ln_k[:, chosen], np.where(on_both_sides, light_ln_k - heavy_ln_k, ln_k[:, chosen]))
