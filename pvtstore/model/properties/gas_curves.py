"""The curves of a gas's CCE and CVD, which obey the material balance by construction.

Z of the single phase stands against pressure. All else stands at shares s = (P - 14.696) / (Pd - 14.696) of the way up
to the dew point Pd. Liquid volumes L are shares of the volume there. Source: Whitson and Brule, chapter 6.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.model.bands import column_of
from pvtstore.model.derived.rows import CvdRow, GasCceRow
from pvtstore.model.inference.estimate import Corrections
from pvtstore.model.properties.pressures import along, pressures_at, share_of
from pvtstore.model.properties.shapes import hats
from pvtstore.physics import constants as c
from pvtstore.physics import viscosity
from pvtstore.physics.experiments import z_factor
from pvtstore.physics.natural_gas import correlated_z
from pvtstore.physics.simulated import DEPLETION_GRID, Simulation
from pvtstore.physics.simulation import tuned_mixture
from pvtstore.qc.cce import AT_PSAT

CORRELATION_WEIGHT = 0.6
"""That of Dranchuk and Abou-Kassem's Z against the cubic's, in the Z that the residuals correct."""
LEAST_SEEN_LIQUID = 0.0005
"""A lab sees no dew point in a gas that never drops this share of liquid."""
DROPOUT_NODES = {"dropout_low": 0.2, "dropout_middle": 0.5, "dropout_high": 0.75, "dropout_near_dew": 0.93}
Z_NODES_PSIA = {"z_low": 2500.0, "z_high": 6000.0}

_TABULATED_PSIA = np.append(np.arange(0.0, 13_000, 100), np.arange(13_000, c.HIGHEST_PSIA + 1000, 500)) + 1
_HALF_DENSE_PSIA = 3000.0
_RICH_LIQUID = 0.5  # the dropout at which none of it is left
_STEP_PSI = 100.0
_S = DEPLETION_GRID
_DROPOUT_SHAPES = hats(_S, DROPOUT_NODES)
_CVD_LIQUID_SHAPES = hats(_S, {"cvd_liquid_low": 0.2, "cvd_liquid_high": 0.8})
_C7_PLUS_SHAPES = hats(_S, {"c7_plus_low": 0.15, "c7_plus_middle": 0.45, "c7_plus_high": 0.8, "c7_plus_at_dew": 1.0})
# Each is none at the dew point, where there is one phase, and at atmospheric pressure, where the gas is ideal.
Z_SHARES = {"low": 0.17, "middle": 0.46, "high": 0.83}
_BOWS = hats(_S, {"ideal": 0.0, **Z_SHARES, "dew": 1.0})
_CELL_SHAPES = {f"cell_z_{node}": _BOWS[node] for node in Z_SHARES}
_GAS_Z_SHAPES = {f"cvd_z_{node}": _BOWS[node] for node in Z_SHARES}


def _summed(shapes: Mapping[str, Floats], residuals: Corrections) -> Floats:
    return np.asarray(sum(shape * residuals[name] for name, shape in shapes.items()))


def _factors(shapes: Mapping[str, Floats], residuals: Corrections) -> Floats:
    return np.asarray(sum(shape * exp(residuals[name]) for name, shape in shapes.items()))


@dataclass(frozen=True, eq=False)
class SimulatedGas:
    """A gas's simulation, as the columns that its curves start from."""

    simulation: Simulation
    correlation_weight: float = CORRELATION_WEIGHT

    @cached_property
    def mw(self) -> float:
        """The whole fluid's molar mass."""
        return float(self.simulation.slate.z @ self.simulation.slate.mw)

    @cached_property
    def _cubic_z(self) -> Floats:
        mixture = tuned_mixture(self.simulation)
        cubic, pressure = mixture.model.at(self.simulation.temperature_degF), _TABULATED_PSIA[:, None]
        return z_factor(cubic, pressure, cubic.molar_volume(mixture.z, pressure, "stable"))[:, 0]

    def z_gap(self, pressure_psia: Floats) -> Floats:
        """Return ln(the correlation's Z / the cubic's), or 0 where the correlation has none."""
        correlated = correlated_z(self.simulation.slate, self.simulation.temperature_degF, pressure_psia)
        return np.asarray(np.nan_to_num(np.log(correlated / np.interp(pressure_psia, _TABULATED_PSIA, self._cubic_z))))

    @cached_property
    def _ln_z(self) -> Floats:
        """The cubic's Z, moved towards the correlation's.

        Below the dew point of a rich gas the correlation has no data, and the move there only fades away.
        """
        move = self.z_gap(_TABULATED_PSIA)
        if steps := self.simulation.dropout:
            psat, richness = (
                steps[0].pressure_psia,
                min(max(step.liquid_volume for step in steps[1:]) / _RICH_LIQUID, 1),
            )
            fading = np.interp(psat, _TABULATED_PSIA, move) * _TABULATED_PSIA / psat
            move += richness * (psat > _TABULATED_PSIA) * (fading - move)
        return np.asarray(np.log(self._cubic_z) + self.correlation_weight * move)

    def z(self, pressure_psia: Floats) -> Floats:
        """Return Z of the whole fluid as one phase, below its dew point too."""
        return np.asarray(np.exp(np.interp(pressure_psia, _TABULATED_PSIA, self._ln_z)))

    @cached_property
    def _one_phase_z(self) -> Floats:
        pressure = pressures_at(_S, self.simulation.baseline.psat_psia)
        return np.asarray(np.interp(pressure, _TABULATED_PSIA, self._cubic_z))

    @cached_property
    def dropout(self) -> dict[str, Floats]:
        """The CCE at `DEPLETION_GRID`: its liquid, and the cell's Z over the one phase's."""
        if not (steps := self.simulation.dropout):
            return {"liquid": np.zeros(len(_S)), "z_ratio": np.ones(len(_S))}
        cell_z = column_of(steps, "relative_volume") * column_of(steps, "pressure_psia") / self._one_phase_z
        return {"liquid": np.append(0, column_of(steps[1:], "liquid_volume")), "z_ratio": cell_z / cell_z[0]}

    @cached_property
    def cvd(self) -> dict[str, Floats]:
        """The CVD there: its liquid and that's molar density, and its gas's C7+, gravity and Z over the one phase's."""
        ones, heavy = np.ones(len(_S)), self.simulation.slate.z[c.HEPTANES :].sum()
        if not (stages := self.simulation.cvd[1:]):
            gravity = ones * self.mw / c.AIR_MOLAR_MASS
            return {
                "liquid": 0 * ones,
                "molar_density": ones,
                "z_ratio": ones,
                "c7_plus": heavy * ones,
                "gravity": gravity,
            }
        return {
            "liquid": np.append(0, column_of(stages, "liquid_volume")),
            "molar_density": np.append(1, column_of(stages, "liquid_molar_density")),
            "z_ratio": np.append(1, column_of(stages, "gas_z") / self._one_phase_z[1:]),
            "c7_plus": np.append(heavy, column_of(stages, "gas_c7_plus")),
            "gravity": np.append(self.mw / c.AIR_MOLAR_MASS, column_of(stages, "gas_gravity")),
        }


@dataclass(frozen=True)
class GasCceCurves:
    """A gas's CCE. Without `has_dew_point`, it is one phase at every pressure."""

    simulated: SimulatedGas
    residuals: Corrections
    has_dew_point: bool
    viscosity_factor: float = 1.0
    """The lab's viscosity over Lee, Gonzalez and Eakin's."""
    own_shape: Floats | float = 1.0
    """See `liquid_shape`."""

    @cached_property
    def psat_psia(self) -> float:
        """The dew point, or NaN."""
        simulated = self.simulated.simulation.baseline.psat_psia
        return round(simulated * exp(self.residuals["psat"]), 8) if self.has_dew_point else np.nan

    def one_phase_z(self, pressure_psia: Floats) -> Floats:
        """Return Z as one phase. Its correction is a parabola through zero in x = P / (P + 3000), as density is."""
        x = pressure_psia / (pressure_psia + _HALF_DENSE_PSIA)
        low, high = (psia / (psia + _HALF_DENSE_PSIA) for psia in Z_NODES_PSIA.values())
        by_low, by_high = x / low * (x - high) / (low - high), x / high * (x - low) / (high - low)
        return np.asarray(
            self.simulated.z(pressure_psia)
            * np.exp(by_low * self.residuals["z_low"] + by_high * self.residuals["z_high"])
        )

    def below_dew_point(self, pressure_psia: Floats, column: Floats) -> Floats:
        """Interpolate a column that stands at `DEPLETION_GRID`. With one phase, it keeps its first value."""
        if not self.has_dew_point:
            return np.full(len(pressure_psia), column[0])
        return along(share_of(pressure_psia, self.psat_psia), _S, column)

    @cached_property
    def dropout_factors(self) -> Floats:
        """The liquid over the simulated, at `DEPLETION_GRID`."""
        return _factors(_DROPOUT_SHAPES, self.residuals)

    @cached_property
    def liquid(self) -> Floats:
        """The liquid there. Its odds are corrected, so that it never outgrows the volume at the dew point."""
        return corrected_liquid(self.simulated.dropout["liquid"], self.dropout_factors * self.own_shape)

    def cell_z(self, pressure_psia: Floats) -> Floats:
        """Return P V / (n R T) of the whole cell."""
        ratio = self.simulated.dropout["z_ratio"] * np.exp(_summed(_CELL_SHAPES, self.residuals))
        return np.asarray(self.one_phase_z(pressure_psia) * self.below_dew_point(pressure_psia, ratio))

    def at(self, pressure_psia: Floats) -> dict[str, Floats]:
        """Return every column. Those of the single phase are NaN below the dew point.

        Vr = (Z / P) / (Zd / Pd)        Bg = Z R T / (379.5 P)
        density = P M / (Z R T)        cg = 1 / P - d ln Z / dP
        """
        z, degf, psat = self.cell_z(pressure_psia), self.simulated.simulation.temperature_degF, self.psat_psia
        one_phase, mw = np.where(pressure_psia < psat, np.nan, 1.0), self.simulated.mw
        step = np.minimum(_STEP_PSI, pressure_psia / 2)
        z_slope = np.log(self.one_phase_z(pressure_psia + step) / self.one_phase_z(pressure_psia - step)) / (2 * step)
        lb_ft3 = pressure_psia * mw / (z * c.GAS_CONSTANT * (degf + c.RANKINE))
        return {
            "gas_z": z,
            "relative_volume": z / pressure_psia * psat / self.one_phase_z(np.array(psat)),
            "liquid_pct_of_vsat": 100 * self.below_dew_point(pressure_psia, self.liquid),
            "bg_ft3_scf": one_phase * z * c.ideal_bg_ft3_scf(pressure_psia, degf),
            "density_g_cm3": one_phase * lb_ft3 / c.LB_FT3_PER_G_CM3,
            "compressibility_per_psi": one_phase * (1 / pressure_psia - z_slope),
            "viscosity_cp": one_phase
            * self.viscosity_factor
            * viscosity.gas(np.array(mw / c.AIR_MOLAR_MASS), degf, pressure_psia, z),
            "p_over_z_psia": pressure_psia / z,
        }

    @cached_property
    def endpoints(self) -> Mapping[str, float]:
        """The dew point, the gas there, and the largest dropout. Without a dew point they are all NaN."""
        at_dew = {name: float(values[0]) for name, values in self.at(np.array([self.psat_psia])).items()}
        found = {
            "psat_psia": self.psat_psia,
            "max_liquid_pct": 100 * float(self.liquid.max()),
            "gas_z_sat": at_dew["gas_z"],
            "bg_sat_ft3_scf": at_dew["bg_ft3_scf"],
            "rho_sat_g_cm3": at_dew["density_g_cm3"],
            "cg_sat_per_psi": at_dew["compressibility_per_psi"],
            "viscosity_sat_cp": at_dew["viscosity_cp"],
        }
        return found if self.has_dew_point else dict.fromkeys(found, np.nan)


def corrected_liquid(simulated: Floats, factors: Floats | float) -> Floats:
    """Return f L / (1 - L + f L), which is f L while there is little liquid."""
    return np.asarray(factors * simulated / (1 - simulated + factors * simulated))


def liquid_shape(rows: Sequence[GasCceRow | CvdRow], psat_psia: float, fitted: Floats) -> Floats | float:
    """Return the factors on the odds that take the `fitted` liquid through a lab's own volumes, at `DEPLETION_GRID`.

    A few residuals cannot follow a gas near its critical point, whose curve has another shape than the simulated.
    """
    shares = share_of(column_of(rows, "pressure_psia"), psat_psia)
    lab, model = column_of(rows, "liquid_pct_of_vsat") / 100, along(shares, _S, fitted)
    seen = (shares < 1 - AT_PSAT) & (np.minimum(lab, model) > LEAST_SEEN_LIQUID) & (lab < 1)
    if not seen.any():
        return 1.0
    lab, model = lab[seen], model[seen]
    return np.exp(along(_S, shares[seen], np.log(lab / (1 - lab) * (1 - model) / model)))


@dataclass(frozen=True)
class CvdCurves:
    """A gas's CVD.

    With moles as shares of those at the dew point, the moles that are left in the cell are

        n = (1 - L) (P / Z) / (Pd / Zd) + L x the liquid's molar density        two-phase Z = (P / n) / (Pd / Zd)

    and 1 - n have been produced. A gas with no dew point starts from `initial_psia`.
    """

    cce: GasCceCurves
    initial_psia: float = np.nan
    own_shape: Floats | float = 1.0
    """See `liquid_shape`. It changes the liquid's molar density, and not the moles that the cell holds."""

    @property
    def start_psia(self) -> float:
        """The pressure at which the cell has its volume and all of its moles."""
        return self.cce.psat_psia if self.cce.has_dew_point else self.initial_psia

    @cached_property
    def _modelled_liquid(self) -> Floats:
        """It takes the CCE's correction, and then its own."""
        factors = self.cce.dropout_factors * _factors(_CVD_LIQUID_SHAPES, self.cce.residuals)
        return corrected_liquid(self.cce.simulated.cvd["liquid"], factors)

    @cached_property
    def liquid(self) -> Floats:
        """The liquid at `DEPLETION_GRID`."""
        return corrected_liquid(self._modelled_liquid, self.own_shape)

    @cached_property
    def c7_plus_factors(self) -> Floats:
        """The produced gas's C7+ over the simulated, there."""
        return np.exp(_summed(_C7_PLUS_SHAPES, self.cce.residuals))

    @cached_property
    def endpoints(self) -> Mapping[str, float]:
        """The dew point, and the most liquid."""
        most = 100 * float(self.liquid.max()) if self.cce.has_dew_point else np.nan
        return {"psat_psia": self.cce.psat_psia, "max_cvd_liquid_pct": most}

    def at(self, pressure_psia: Floats) -> dict[str, Floats]:
        """Return every column. Above the start, less than nothing has been produced."""
        cce, simulated, residuals = self.cce, self.cce.simulated.cvd, self.cce.residuals
        z_ratio = simulated["z_ratio"] * np.exp(_summed(_GAS_Z_SHAPES, residuals))
        z, liquid = (
            cce.one_phase_z(pressure_psia) * cce.below_dew_point(pressure_psia, z_ratio),
            cce.below_dew_point(pressure_psia, self._modelled_liquid),
        )
        liquid_moles = cce.below_dew_point(pressure_psia, self._modelled_liquid * simulated["molar_density"])
        first_p_over_z = self.start_psia / cce.one_phase_z(np.array(self.start_psia))
        left = (1 - liquid) * pressure_psia / z / first_p_over_z + liquid_moles * exp(residuals["liquid_molar_density"])
        two_phase_z = pressure_psia / left / first_p_over_z if cce.has_dew_point else z
        ln_c7_plus = np.log(simulated["c7_plus"] * self.c7_plus_factors + 1e-12)
        return {
            "liquid_pct_of_vsat": 100 * cce.below_dew_point(pressure_psia, self.liquid),
            "produced_mol_pct": (100 * (1 - left)).round(10),
            "gas_z": z,
            "two_phase_z": two_phase_z,
            "produced_c7_plus_mol_pct": 100 * np.exp(cce.below_dew_point(pressure_psia, ln_c7_plus)),
            "p_over_z_psia": pressure_psia / two_phase_z,
        }
