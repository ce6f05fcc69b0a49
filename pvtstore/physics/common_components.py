"""One set of components for several samples, each of which keeps the molar mass of its own plus fraction.

After Whitson, Anderson and Soreide, "C7+ characterization of related equilibrium fluids using the gamma distribution"
(1989), as Whitson and Brule give it in chapter 5: the parts of the plus fraction have the same properties in every
sample, and only their amounts differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.physics.characterisation import PLUS_SHARES, split_plus
from pvtstore.physics.eos import EosModel, Mixture
from pvtstore.physics.slate import Slate, typical_gravity
from pvtstore.physics.solvers import per_component

PLUS = slice(-len(PLUS_SHARES), None)
"""The rows of the parts of C12+."""

_TRACE = 1e-12
_LEAST_SHARE_OF_RANGE = 0.002
_NEWTON_STEPS = 40


@dataclass(frozen=True)
class Fluids:
    """Some compositions in one model. `z` is by composition, component and trial; the model has a column a trial."""

    model: EosModel
    z: Floats

    def mixture(self, number: int) -> Mixture:
        """Return one of the compositions in the model."""
        return Mixture(self.model, self.z[number])


def common_components(samples: Sequence[Slate]) -> Slate:
    """Return the samples' mean composition, with C12+ in parts that span the lightest sample's and the heaviest's.

    A cut's molar mass and gravity are its means by moles and by volume. One sample keeps its own.
    """
    own = split_plus(Slate.batch(samples))
    moles = own.z + _TRACE
    mass = moles * own.mw
    mw, sg = mass.sum(1) / moles.sum(1), mass.sum(1) / (mass / own.sg).sum(1)
    if (has_plus := own.z[-1] > 0).any():
        density_factor = sg[PLUS] / typical_gravity(mw[PLUS])
        parts = own.mw[PLUS][:, has_plus]
        mw[PLUS] = [parts[0].min(), *np.exp(np.log(parts[1:-1]).mean(1)), parts[-1].max()]
        sg[PLUS] = density_factor * typical_gravity(mw[PLUS])
    return Slate(z=own.z.mean(1), mw=mw, sg=sg)


def with_molar_mass(shares: Floats, mw: Floats, wanted_mw: Floats) -> Floats:
    """Tilt the mole shares of some parts, in the last axis but one, until they have a mean molar mass.

        share_i = starting share_i exp(tilt M_i) / sum

    This is the change that another slope of an exponential distribution makes. No blend is lighter than its lightest
    part, or heavier than its heaviest, so a wanted molar mass beyond those gives nearly that part alone.

    >>> with_molar_mass(np.array([[0.5], [0.5]]), np.array([[200.0], [400.0]]), np.array([250.0])).round(6)
    array([[0.75],
           [0.25]])
    """
    lightest, width = mw.min(-2), np.ptp(mw, axis=-2) + _TRACE
    position = (mw - lightest) / width
    wanted = np.clip((wanted_mw - lightest) / width, _LEAST_SHARE_OF_RANGE, 1 - _LEAST_SHARE_OF_RANGE)
    for _ in range(_NEWTON_STEPS):
        shares = shares / per_component(shares.sum(-2))
        mean = (shares * position).sum(-2)
        variance = (shares * (position - per_component(mean)) ** 2).sum(-2)
        tilt = np.clip((wanted - mean) / (variance + _TRACE), -2, 2)
        if np.abs(tilt).max() < _TRACE:
            break
        shares = shares * np.exp(per_component(tilt) * position)
    return np.asarray(shares / per_component(shares.sum(-2)))
