"""The viscosity model of compositional simulators, and its tuning to one oil.

    ((viscosity - dilute) xi + 1e-4)^(1/4) = a0 + a1 r + a2 r^2 + a3 r^3 + a4 r^4
    r = sum(x Vc) / v        xi = sum(x Tc)^(1/6) / (sum(x M)^(1/2) sum(x Pc)^(2/3))

Viscosities are cP, Tc is K and Pc atm; v is the phase's molar volume, with its shift. The polynomial was fitted up to
a reduced density r of about 3, so an oil's viscosity is far off until the heavy components' Vc is tuned. Source:
Lohrenz, Bray and Clark, "Calculating viscosities of reservoir fluids from their compositions", JPT 16 (1964) 1171.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.physics import constants as c
from pvtstore.physics.characterisation import critical_volume
from pvtstore.physics.eos import EosModel
from pvtstore.physics.experiments import SaturatedFluid
from pvtstore.physics.flash import flash
from pvtstore.physics.lumping import Lumping
from pvtstore.physics.regression import JUST_BELOW_PSAT, Observation, Parameter, fit, pressures_of

COEFFICIENTS = np.array([0.1023, 0.023364, 0.058533, -0.040758, 0.0093324])

# A parabola that equals the polynomial at r = 0 and 1, and so leaves a gas's viscosity nearly as it is. Every blend
# of the two that `PARAMETERS` allows rises with r.
_PARABOLA = np.array([*COEFFICIENTS[:2], COEFFICIENTS[2:].sum(), 0, 0])
PARAMETERS = {
    "cuts_ln_vc": Parameter(spread=0.3, least=-0.7, most=1.5),
    "heavy_ln_vc": Parameter(spread=0.3, least=-0.7, most=1.0),
    "parabola_share": Parameter(spread=0.3, least=-0.5, most=1.0),
}
_PSIA_PER_ATM = 14.696


class Lbc(NamedTuple):
    """Each component's critical volume in ft3/lbmol, and a0 to a4. Both have one model a column."""

    critical_volume: Floats
    coefficients: Floats


class Liquids(NamedTuple):
    """The oil at some pressures, one a column: its mole fractions, and its molar volume in ft3/lbmol."""

    x: Floats
    molar_volume: Floats


def viscosity(eos: EosModel, model: Lbc, temperature_degF: float, phases: Liquids) -> Floats:
    """Return the viscosity in cP, with a row for each phase and a column for each model.

    A component's dilute-gas viscosity is Stiel and Thodos's (AIChE J. 7, 1961, 611), and they are mixed with weights
    x sqrt(M):

        dilute xi = 34e-5 Tr^0.94 up to Tr = 1.5, and 17.78e-5 (4.58 Tr - 1.67)^0.625 above it
    """
    x, mw, tc_K, pc_atm = phases.x.T, eos.mw, eos.tc_degR / 1.8, eos.pc_psia / _PSIA_PER_ATM
    tr = (temperature_degF + c.RANKINE) / eos.tc_degR
    reduced = np.where(tr <= 1.5, 34e-5 * tr**0.94, 17.78e-5 * np.maximum(4.58 * tr - 1.67, 0) ** 0.625)
    dilute = x @ (reduced / _xi(tc_K, mw, pc_atm) * np.sqrt(mw)) / (x @ np.sqrt(mw))
    density = x @ model.critical_volume / phases.molar_volume[:, None]
    polynomial = sum(coefficient * density**power for power, coefficient in enumerate(model.coefficients))
    return np.asarray(dilute + (polynomial**4 - 1e-4) / _xi(x @ tc_K, x @ mw, x @ pc_atm))


def _xi(tc_K: Floats, mw: Floats, pc_atm: Floats) -> Floats:
    return np.asarray(tc_K ** (1 / 6) / (np.sqrt(mw) * pc_atm ** (2 / 3)))


def liquids(oil: SaturatedFluid, observations: Sequence[Observation]) -> Liquids:
    """Return one oil at each observation's pressure. Below Psat its gas is removed at each, as in a viscometer."""
    psat, cubic, x = oil.psat_psia, oil.cubic, oil.mixture.z
    found: dict[float | None, tuple[Floats, Floats]] = {None: (x, oil.molar_volume)}
    ln_k, last = oil.ln_k, psat
    for asked in pressures_of(observations, "viscosity_cp"):
        pressure = np.array([asked])
        if asked < JUST_BELOW_PSAT * psat.item():
            split = flash(cubic, x, pressure, ln_k + oil.ln_k_at(pressure) - oil.ln_k_at(last))
            x, ln_k, last = split.x, split.ln_k, pressure
        found[asked] = x, cubic.molar_volume(x, pressure, "liquid")
    compositions, volumes = zip(*(found[one.pressure_psia] for one in observations), strict=True)
    return Liquids(x=np.hstack(compositions), molar_volume=np.hstack(volumes))


def tune(
    eos: EosModel, lumping: Lumping, temperature_degF: float, observations: Sequence[Observation], oils: Liquids
) -> Lbc:
    """Fit the critical volumes of C7 and heavier, and how steep the polynomial is. No volume or equilibrium changes."""
    observed = np.log([[observation.value] for observation in observations])
    errors = np.array([[observation.error] for observation in observations])
    untuned = critical_volume(eos.tc_degR, eos.pc_psia, eos.rackett_z)
    is_cut = (np.arange(len(untuned)) >= c.HEPTANES)[:, None]
    hexanes_mw = c.SPECIES["C6"].mw
    heaviness = np.log(eos.mw / hexanes_mw) / np.log(eos.mw[lumping.rows].max() / hexanes_mw)

    def models(changes: Mapping[str, Floats]) -> Lbc:
        ln_factor = np.where(is_cut, changes["cuts_ln_vc"] + heaviness * changes["heavy_ln_vc"], 0.0)
        return Lbc(
            critical_volume=lumping.rising(untuned * np.exp(ln_factor)),
            coefficients=COEFFICIENTS[:, None] + np.outer(_PARABOLA - COEFFICIENTS, changes["parabola_share"]),
        )

    def misfits(changes: Mapping[str, Floats]) -> Floats:
        return np.asarray((np.log(viscosity(eos, models(changes), temperature_degF, oils)) - observed) / errors)

    return models({name: np.array([value]) for name, value in fit(misfits, PARAMETERS, {}).items()})
