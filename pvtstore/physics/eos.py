"""An equation-of-state model, which has no composition, and a mixture, which is one composition in it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.physics import constants as c
from pvtstore.physics.cubic import Cubic
from pvtstore.physics.forms import CubicForm, Pure
from pvtstore.physics.interactions import Interactions
from pvtstore.physics.solvers import per_component


@dataclass(frozen=True)
class EosModel:
    """Components, their properties and their interactions, which any number of samples and gases may share.

    Each array has a component a row, and a column for each model of a batch. `shift` is in units of a component's b.
    """

    form: CubicForm
    mw: Floats
    tc_degR: Floats
    pc_psia: Floats
    acentric: Floats
    rackett_z: Floats
    shift: Floats
    kij: Interactions

    def at(self, temperature_degF: Floats | float) -> Cubic:
        """Evaluate the model's parameters at a temperature.

            a / (RT)^2 = Omega_a alpha / (Tr^2 Pc)        b / RT = Omega_b / (Tr Pc)

        With a row of temperatures for each stage of a process, the parameters have a first axis of stages.
        """
        temperature = temperature_degF + np.full(self.mw.shape[1], c.RANKINE)
        tr = per_component(temperature) / self.tc_degR
        pure = self.form.coefficients(Pure(reduced_temperature=tr, acentric=self.acentric, rackett_z=self.rackett_z))
        b = pure.omega_b / (tr * self.pc_psia)
        return Cubic(
            temperature_degR=temperature,
            sqrt_a=np.sqrt(pure.omega_a / self.pc_psia) / tr,
            b=b,
            shift=b * self.shift,
            w=pure.w,
            kij=self.kij.compact(),
            mw=self.mw,
            tc_degR=self.tc_degR,
            ln_vapour_pressure=np.log(self.pc_psia) + 5.373 * (1 + self.acentric) * (1 - 1 / tr),
        )

    def tuned(self, kij_offset: Floats, component: int = c.METHANE) -> Self:
        """Add `kij_offset` to one component's interaction with C7 and heavier."""
        return replace(self, kij=with_offset(self.kij, kij_offset, component))


@dataclass(frozen=True)
class Mixture:
    """A batch of fluids: each column has the mole fractions `z` of the components of that column's model."""

    model: EosModel
    z: Floats

    def tuned(self, kij_offset: Floats) -> Self:
        """Add `kij_offset` to methane's interaction with C7 and heavier."""
        return replace(self, model=self.model.tuned(kij_offset))


def with_offset(kij: Interactions, kij_offset: Floats, component: int = c.METHANE) -> Interactions:
    """Return the interactions with `kij_offset` added to those of one component with C7 and heavier."""
    is_heavy = (np.arange(len(kij.shared)) >= c.HEPTANES)[:, None]
    return kij.plus(component, np.where(is_heavy, kij_offset, 0.0))
