"""Regression of the Peng-Robinson model to one oil's Psat, densities and CCE, for a compositional simulator."""

from dataclasses import dataclass, replace

import numpy as np

from pvtstore.arrays import Floats, take
from pvtstore.errors import ExportError
from pvtstore.physics.characterisation import Mixture, characterise
from pvtstore.physics.constants import HEPTANES, METHANE
from pvtstore.physics.equilibrium import match_bubble_point
from pvtstore.physics.experiments import SaturatedOil, expansion, separator_test
from pvtstore.physics.slate import Slate

# How far each parameter may be expected to move; none goes past three times that. They are ln Tc, ln Pc and
# ln acentric factor of C7 and heavier, the shifts of those and of the rest, and methane's interaction with C2 to C6.
_SPREADS = np.array([0.05, 0.15, 0.15, 0.1, 0.15, 0.04])
_NUDGE = 1e-3
_VOLUME_ERROR, _DENSITY_ERROR, _STOCK_TANK_ERROR = 1e-4, 2e-5, 1e-3


@dataclass(frozen=True)
class Observed:
    """What the model is to reproduce. The CCE's pressures fall."""

    temperature_degF: float
    psat_psia: float
    rho_sat_g_cm3: float
    sto_sg: float
    pressure_psia: Floats
    relative_volume: Floats


def regress(slate: Slate, observed: Observed) -> tuple[Mixture, Observed]:
    """Return the regressed fluid, and what it gives for the same observations. Psat is matched exactly."""
    from scipy.optimize import least_squares

    start = characterise(Slate.batch([slate]))
    target = np.log([observed.rho_sat_g_cm3, observed.sto_sg, *observed.relative_volume])
    errors = np.array([_DENSITY_ERROR, _STOCK_TANK_ERROR, *[_VOLUME_ERROR] * len(observed.relative_volume)])

    def misfits(parameters: Floats) -> Floats:
        values = _simulate(start, parameters, observed)[1]
        return np.vstack([(np.log(values[1:]) - target[:, None]) / errors[:, None], parameters])

    def misfit(parameters: Floats) -> Floats:
        return misfits(parameters[:, None])[:, 0]

    def jacobian(parameters: Floats) -> Floats:
        batch = misfits(parameters[:, None] + _NUDGE * np.eye(len(parameters), len(parameters) + 1))
        return np.nan_to_num((batch[:, :-1] - batch[:, -1:]) / _NUDGE)

    with np.errstate(all="ignore"):
        if not np.isfinite(misfit(np.zeros(len(_SPREADS)))).all():
            raise ExportError("The equation of state cannot be matched to this Psat. Check the composition and Psat.")
        fit = least_squares(misfit, np.zeros(len(_SPREADS)), jacobian, bounds=(-3, 3), ftol=1e-3, max_nfev=30)
        mixture, values = _simulate(start, fit.x[:, None], observed)
    psat, rho_sat, sto_sg = values[:3, 0].tolist()
    return mixture, replace(
        observed, psat_psia=psat, rho_sat_g_cm3=rho_sat, sto_sg=sto_sg, relative_volume=values[3:, 0]
    )


def _simulate(start: Mixture, parameters: Floats, observed: Observed) -> tuple[Mixture, Floats]:
    """Return the fluid for each column of parameters, and its Psat, densities and relative volumes."""
    count = parameters.shape[1]
    tc, pc, acentric, heavy_shift, light_shift, kij = parameters * _SPREADS[:, None]
    mixture = take(start, np.zeros(count, int))
    position = np.arange(len(mixture.z))[:, None]
    heavy = position >= HEPTANES
    mixture = replace(
        mixture,
        tc_degR=mixture.tc_degR * np.exp(heavy * tc),
        pc_psia=mixture.pc_psia * np.exp(heavy * pc),
        acentric=mixture.acentric * np.exp(heavy * acentric),
        methane_kij=mixture.methane_kij + ((position > METHANE) & ~heavy) * kij,
    )
    # New critical properties change b; the shift first takes up that change, so that the density hardly moves.
    b_ratio = np.exp(heavy * (pc - tc))
    mixture = replace(
        mixture,
        shift=mixture.shift + 1.1 * (1 - b_ratio) * (1 - mixture.shift) + np.where(heavy, heavy_shift, light_shift),
    )
    temperature, psat = np.full(count, observed.temperature_degF), np.full(count, observed.psat_psia)
    oil = SaturatedOil.of(mixture.tuned(match_bubble_point(mixture, temperature, psat)), temperature, psat)
    volumes = expansion(oil, np.repeat(observed.pressure_psia[:, None], count, axis=1))
    return oil.mixture, np.vstack([oil.psat_psia, oil.density_g_cm3, separator_test(oil, []).sto_sg, volumes])
