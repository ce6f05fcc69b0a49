"""The general cubic equation of state, of which every form in `forms` is a case.

    P = RT / (v - b) - a / (v^2 + (1 + 3w) b v - 3w b^2)

Redlich-Kwong and Soave have w = 0, Peng-Robinson has w = 1/3, and Schmidt-Wenzel mixes w from the
acentric factors.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.physics.constants import GAS_CONSTANT, METHANE
from pvtstore.physics.solvers import dot

Phase = Literal["liquid", "vapour"]

_W_MIXING_POWER = 0.7


@dataclass(frozen=True)
class Cubic:
    """The parameters of a batch of fluids, each at its own temperature.

    `sqrt_a`, `b` and `shift` are divided by RT, so that multiplying by pressure makes them dimensionless.
    The interaction parameters are `kij`, which all fluids share, plus each fluid's own `methane_kij`.
    """

    temperature_degR: Floats
    sqrt_a: Floats
    b: Floats
    shift: Floats
    w: Floats | float
    methane_kij: Floats
    kij: Floats = field(metadata={"shared": True})

    def ln_fugacity_coefficients(self, x: Floats, pressure: Floats, phase: Phase) -> Floats:
        """Return ln(phi) of each component in a phase of composition `x`."""
        attraction = self._attraction(x)
        a, b, w = dot(x, attraction), dot(x, self.b), self._mixed_w(x)
        big_a, big_b = a * pressure, b * pressure
        z = compressibility_factor(big_a, big_b, w, phase)
        spread = np.sqrt(1 + 18 * w + 9 * w * w)
        upper, lower = z + big_b * (1 + 3 * w + spread) / 2, z + big_b * (1 + 3 * w - spread) / 2
        integral = np.log(upper / lower) / spread
        ln_phi = self.b * ((z - 1 + a / b * integral) / b) - attraction * (2 * integral / b)
        ln_phi -= np.log(z - big_b)
        if isinstance(self.w, np.ndarray):
            widening = 9 * (1 + w) / spread
            by_w = (big_b / 2 * ((3 + widening) / upper - (3 - widening) / lower) - integral * widening) / spread
            weights = self.b**_W_MIXING_POWER
            ln_phi -= weights * (self.w - w) * (a / b * by_w / dot(x, weights))
        return np.asarray(ln_phi)

    def molar_volume(self, x: Floats, pressure: Floats, phase: Phase) -> Floats:
        """Return the shifted molar volume of a phase, in ft3/lbmol."""
        a, b = dot(x, self._attraction(x)), dot(x, self.b)
        z = compressibility_factor(a * pressure, b * pressure, self._mixed_w(x), phase)
        return np.asarray((z / pressure - dot(x, self.shift)) * GAS_CONSTANT * self.temperature_degR)

    def _attraction(self, x: Floats) -> Floats:
        """Return the sum over j of x_j a_ij."""
        weighted = x * self.sqrt_a
        total = (1 - self.kij) @ weighted - self.methane_kij * weighted[METHANE]
        total[METHANE] -= dot(self.methane_kij, weighted)
        return np.asarray(total * self.sqrt_a)

    def _mixed_w(self, x: Floats) -> Floats | float:
        if not isinstance(self.w, np.ndarray):
            return self.w
        weights = x * self.b**_W_MIXING_POWER
        return np.asarray(dot(weights, self.w) / weights.sum(0))


def compressibility_factor(a: Floats, b: Floats, w: Floats | float, phase: Phase) -> Floats:
    """Solve the cubic for Z, given dimensionless `a` and `b`.

    Of three physical roots, a liquid takes the smallest and a vapour the largest.
    """
    c2 = 3 * w * b - 1
    c1 = a - b * (1 + 3 * w + b * (1 + 6 * w))
    c0 = b * (3 * w * b * (1 + b) - a)
    q = (c2 * c2 - 3 * c1) / 9
    r = (c2 * (2 * c2 * c2 - 9 * c1) + 27 * c0) / 54
    discriminant = r * r - q * q * q
    cardano = -np.copysign(np.cbrt(np.abs(r) + np.sqrt(np.abs(discriminant))), r)
    z = cardano + q / cardano - c2 / 3
    if (three := discriminant < 0).any():
        radius, centre = np.sqrt(q[three]), -c2[three] / 3
        angle = np.arccos(np.clip(r[three] / radius**3, -1, 1)) / 3
        root = centre - 2 * radius * np.cos(angle + 2 * np.pi / 3)
        if phase == "liquid":
            smallest = centre - 2 * radius * np.cos(angle)
            root = np.where(smallest > b[three], smallest, root)
        z[three] = root
    # One Newton step restores the digits that the closed form loses at low pressure.
    return np.asarray(z - (((z + c2) * z + c1) * z + c0) / ((3 * z + 2 * c2) * z + c1))
