"""The general cubic equation of state, of which every form in `forms` is a case.

    P = RT / (v - b) - a / (v^2 + (1 + 3w) b v - 3w b^2)

Redlich-Kwong and Soave have w = 0, Peng-Robinson has w = 1/3, and Schmidt-Wenzel mixes w from the
acentric factors. Source: Schmidt and Wenzel, Chem. Eng. Sci. 35 (1980) 1503. The mixing rules are

    a = sum(x_i x_j sqrt(a_i a_j) (1 - k_ij))        b = sum(x_i b_i)        w = sum(x_i b_i^0.7 w_i) / sum(x_i b_i^0.7)

and A = a P / (RT)^2 and B = b P / RT are their dimensionless forms.
"""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from pvtstore.arrays import Bools, Floats
from pvtstore.physics.constants import GAS_CONSTANT
from pvtstore.physics.interactions import Interactions
from pvtstore.physics.solvers import dot, per_component

Phase = Literal["liquid", "vapour", "both", "stable"]
"""Which root of the cubic to take. With "both", a first axis holds the liquid and then the vapour. The "stable" one has
the lower Gibbs energy."""

_W_MIXING_POWER = 0.7
_CRITICAL_V_OVER_B = 3.9  # 3.95 for Peng-Robinson, and 3.85 for Redlich-Kwong


@dataclass(frozen=True)
class Cubic:
    """The parameters of a batch of fluids, each at its own temperature.

    `sqrt_a`, `b` and `shift` are divided by RT, so that multiplying by pressure makes them dimensionless.

    A composition has a component a row and a fluid a column. Axes in front of those two, such as phases or stages,
    are broadcast, so that one call serves them all.
    """

    temperature_degR: Floats
    sqrt_a: Floats
    b: Floats
    shift: Floats
    w: Floats | float
    kij: Interactions
    mw: Floats
    tc_degR: Floats
    ln_vapour_pressure: Floats
    """Wilson's estimate, in psia: ln(Pc) + 5.373 (1 + acentric) (1 - Tc / T)."""

    def at_stage(self, stage: int) -> Self:
        """Return the parameters of one stage of a process, if they differ by stage."""
        if self.temperature_degR.ndim == 1:
            return self
        staged = ("temperature_degR", "sqrt_a", "b", "shift", "ln_vapour_pressure")
        return replace(self, **{name: getattr(self, name)[stage] for name in staged})

    def wilson_ln_k(self, pressure: Floats) -> Floats:
        """Return Wilson's K = vapour pressure / P. It holds at low pressure, and only starts iterations.

        Source: Wilson, "A modified Redlich-Kwong equation of state", 65th National AIChE Meeting (1969).
        """
        return np.asarray(self.ln_vapour_pressure - per_component(np.log(pressure)))

    def pseudo_critical_degR(self, x: Floats) -> Floats:
        """Estimate a mixture's critical temperature as sum(x_i b_i Tc_i) / sum(x_i b_i).

        This is Li's rule (Can. J. Chem. Eng. 49, 1971, 709), with b in place of the critical volume.
        """
        return np.asarray(dot(x * self.b, self.tc_degR) / dot(x, self.b))

    def is_liquid(self, x: Floats, pressure: Floats) -> Bools:
        """Name a lone phase: a liquid is colder and denser than its critical point, as far as that is estimated."""
        critical_volume = _CRITICAL_V_OVER_B * dot(x, self.b) * GAS_CONSTANT * self.temperature_degR
        is_dense = self.molar_volume(x, pressure, "stable") < critical_volume
        return np.asarray(is_dense & (self.temperature_degR < self.pseudo_critical_degR(x)))

    def ln_fugacity_coefficients(self, x: Floats, pressure: Floats, phase: Phase) -> Floats:
        """Return ln(phi) of each component in a phase of mole fractions `x`, at `pressure` in psia."""
        return self.ln_phi_and_z(x, pressure, phase)[0]

    def ln_phi_and_z(self, x: Floats, pressure: Floats, phase: Phase) -> tuple[Floats, Floats]:
        """Return the logarithms of a phase's fugacity coefficients, and its Z before the volume shift.

            ln(phi_i) = (b_i / b) (Z - 1) - ln(Z - B) - (A / B) (2 sum_j(x_j a_ij) / a - b_i / b) I
            I = ln((Z + m1 B) / (Z + m2 B)) / (m1 - m2)        m1, m2 = (1 + 3w +- sqrt(1 + 18w + 9w^2)) / 2

        Where w depends on composition, (A / B) (dI / dw) (n dw / dn_i) is taken off too. Source: Michelsen and
        Mollerup, Thermodynamic Models: Fundamentals and Computational Aspects (2007), chapter 3.
        """
        attraction = self._attraction(x)
        a, b, w = dot(x, attraction), dot(x, self.b), self._mixed_w(x)
        big_b, a_over_b = b * pressure, a / b
        z_less_b = _z_less_b(a_over_b * big_b, big_b, w, phase)
        z, spread = z_less_b + big_b, (1 + 18 * w + 9 * w * w) ** 0.5
        upper, lower = z + big_b * ((1 + 3 * w + spread) / 2), z + big_b * ((1 + 3 * w - spread) / 2)
        integral = np.log(upper / lower) / spread
        ln_phi = self.b * per_component((z - 1.0 + a_over_b * integral) / b)
        attraction *= per_component((integral + integral) / b)
        ln_phi -= attraction
        ln_phi -= per_component(np.log(z_less_b))
        if isinstance(self.w, np.ndarray):
            widening = 9 * (1 + w) / spread
            by_w = (big_b / 2 * ((3 + widening) / upper - (3 - widening) / lower) - integral * widening) / spread
            weights = self.b**_W_MIXING_POWER
            w_excess = self.w - per_component(np.asarray(w))
            ln_phi -= weights * w_excess * per_component(a_over_b * by_w / dot(x, weights))
        return ln_phi, z

    def molar_volume(self, x: Floats, pressure: Floats, phase: Phase) -> Floats:
        """Return the molar volume of a phase in ft3/lbmol."""
        a, b = dot(x, self._attraction(x)), dot(x, self.b)
        z = compressibility_factor(a * pressure, b * pressure, self._mixed_w(x), phase)
        return self.shifted_volume(x, pressure, z)

    def shifted_volume(self, x: Floats, pressure: Floats, z: Floats) -> Floats:
        """Return the molar volume in ft3/lbmol for a root Z of the cubic: v = Z R T / P - sum(x_i s_i b_i).

        The shift changes no equilibrium. Source: Peneloux, Rauzy and Freze, Fluid Phase Equilib. 8 (1982) 7.
        """
        return np.asarray((z / pressure - dot(x, self.shift)) * (GAS_CONSTANT * self.temperature_degR))

    def _attraction(self, x: Floats) -> Floats:
        """Return the sum over j of x_j a_ij."""
        total = self.kij.mixed(x * self.sqrt_a)
        total *= self.sqrt_a
        return total

    def _mixed_w(self, x: Floats) -> Floats | float:
        if not isinstance(self.w, np.ndarray):
            return self.w
        weights = x * self.b**_W_MIXING_POWER
        return np.asarray(dot(weights, self.w) / weights.sum(-2))


def compressibility_factor(a: Floats, b: Floats, w: Floats | float, phase: Phase) -> Floats:
    """Solve the cubic for Z, given the dimensionless A and B as `a` and `b`."""
    return _z_less_b(a, b, w, phase) + b


def _z_less_b(a: Floats, b: Floats, w: Floats | float, phase: Phase) -> Floats:
    """Solve the cubic by Cardano's formula, for y = Z - B, in which it is shortest.

        (y - 1) (y^2 + 3 (1 + w) B y + 2 B^2) + A y = 0        or        y^3 + c2 y^2 + c1 y - 2 B^2 = 0

    A root is physical if it is positive. Of three such, a liquid takes the smallest and a vapour the largest.
    """
    linear, b_squared = (3.0 + 3.0 * w) * b, b * b
    constant = b_squared + b_squared
    c2, c1 = linear - 1.0, a - linear + constant
    third = c2 / 3.0
    third_squared = third * third
    q = third_squared - c1 / 3.0
    r = third * (third_squared - 0.5 * c1) - b_squared
    discriminant = r * r - q * q * q
    radical = np.sqrt(np.abs(discriminant))
    cardano = np.cbrt(-r - np.copysign(radical, r))
    y = np.asarray(cardano + q / cardano - third)
    if np.count_nonzero(three_roots := discriminant < 0.0):
        diameter, angle = -2.0 * np.sqrt(np.abs(q)), np.arctan2(radical, r) / 3.0
        np.copyto(y, diameter * np.cos(angle + 2 * np.pi / 3) - third, where=three_roots)
        # By Descartes' rule of signs, these are the cubics whose three roots are all positive.
        if phase != "vapour" and np.count_nonzero(takes_smallest := three_roots & (np.maximum(c2, -c1) < 0.0)):
            smallest = diameter * np.cos(angle) - third
            if phase == "both":
                takes_smallest[1] = False
            elif phase == "stable":
                with np.errstate(all="ignore"):
                    takes_smallest &= _gibbs_energy(smallest + b, a, b, w) < _gibbs_energy(y + b, a, b, w)
            np.copyto(y, smallest, where=takes_smallest)
    # One Newton step restores the digits that the closed form loses at low pressure.
    inner = y + c2
    quadratic = inner * y + c1
    return np.asarray(y - (quadratic * y - constant) / ((inner + y) * y + quadratic))


def _gibbs_energy(z: Floats, a: Floats, b: Floats, w: Floats | float) -> Floats:
    """Return a root's residual Gibbs energy over RT, Z - 1 - ln(Z - B) - (A / B) I, with I as in the fugacity."""
    spread = (1 + 18 * w + 9 * w * w) ** 0.5
    integral = np.log((2 * z + b * (1 + 3 * w + spread)) / (2 * z + b * (1 + 3 * w - spread))) / spread
    return np.asarray(z - 1 - np.log(z - b) - a / b * integral)
