"""Published viscosity correlations, in cP, for simulator tables of oils whose viscosity was not measured."""

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.physics.constants import AIR_MOLAR_MASS, GAS_CONSTANT, LB_FT3_PER_G_CM3, RANKINE

OIL_CORRELATIONS = "Beggs and Robinson (1975) to Psat, Vasquez and Beggs (1980) above it"
GAS_CORRELATION = "Lee, Gonzalez and Eakin (1966)"


def saturated_oil(api: float, temperature_degF: float, rs_scf_stb: Floats) -> Floats:
    """Return the viscosity of gas-saturated oil (Beggs and Robinson), for 16 to 58 API and 70 to 295 F.

    >>> saturated_oil(30, 200, np.array([0.0, 500.0])).round(2)
    array([2.64, 0.72])
    """
    dead = 10 ** (10 ** (3.0324 - 0.02023 * api) * temperature_degF**-1.163) - 1
    return np.asarray(10.715 * (rs_scf_stb + 100) ** -0.515 * dead ** (5.44 * (rs_scf_stb + 150) ** -0.338))


def undersaturated_factor(pressure: Floats, psat_psia: float) -> Floats:
    """Return oil viscosity over its value at Psat (Vasquez and Beggs)."""
    return np.asarray((pressure / psat_psia) ** (2.6 * pressure**1.187 * np.exp(-11.513 - 8.98e-5 * pressure)))


def gas(gravity: Floats, temperature_degF: float, pressure: Floats, z: Floats) -> Floats:
    """Return the viscosity of natural gas (Lee, Gonzalez and Eakin)."""
    mw, temperature = AIR_MOLAR_MASS * gravity, temperature_degF + RANKINE
    density = pressure * mw / (z * GAS_CONSTANT * temperature) / LB_FT3_PER_G_CM3
    x = 3.5 + 986 / temperature + 0.01 * mw
    dilute = (9.4 + 0.02 * mw) * temperature**1.5 / (209 + 19 * mw + temperature)
    return np.asarray(1e-4 * dilute * np.exp(x * density ** (2.4 - 0.2 * x)))
