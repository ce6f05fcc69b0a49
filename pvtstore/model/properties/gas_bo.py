"""A gas's black-oil properties, and what its depletion recovers. They follow from its CCE, CVD and separator test.

Each stage's gas and liquid go through the separators (Whitson and Torp, JPT 35, 1983, 610). With n the moles that are
left in a reservoir of constant volume, and d the share of a gas's moles that is still gas at the surface,

    Bg of the dry gas = Bg / d        gas recovered = sum(d dn)        condensate recovered = sum(CGR d dn)

Both are given as shares of what was in place at the reservoir's pressure. No water flows in, and no condensate flows.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pvtstore.arrays import Floats, distinct
from pvtstore.model.bands import LabTable, Table
from pvtstore.model.derived.rows import Derived
from pvtstore.model.inference.estimate import Corrections
from pvtstore.model.inference.priors import Priors
from pvtstore.model.inference.target import Target
from pvtstore.model.properties.cvd import CvdPrediction
from pvtstore.model.properties.gas_cce import GasCcePrediction
from pvtstore.model.properties.gas_curves import CvdCurves
from pvtstore.model.properties.gas_separator import SCF_PER_MMSCF, GasSeparatorCurves, GasSeparatorPrediction
from pvtstore.model.properties.prediction import Prediction, Score
from pvtstore.model.properties.pressures import along, depletion_grid, pressures_at, share_of
from pvtstore.physics import constants as c
from pvtstore.physics import viscosity
from pvtstore.physics.simulated import DEPLETION_GRID
from pvtstore.physics.whitson_torp import Equilibria, depleted

PRIORS: Priors = {}
SCORES: Mapping[str, Score] = {}

_FINE_SHARES = distinct(DEPLETION_GRID, np.linspace(0, 1, 51).round(2))[::-1]
_NO_DEW_POINT_PSIA = 4000.0  # where the table of a gas that has none goes over to round pressures


@dataclass(frozen=True)
class GasBoCurves:
    """The depletion of a gas, as a simulator or a material balance takes it."""

    cvd: CvdCurves
    separator: GasSeparatorCurves
    flashes: Equilibria | None
    """The simulated liquid and gas of each stage, if the gas has a dew point."""
    initial_psia: float
    """The reservoir's pressure; without that, the dew point; and without that, NaN."""

    @cached_property
    def endpoints(self) -> Mapping[str, float]:
        """The dew point, and the CGR above it."""
        return {name: self.separator.endpoints[name] for name in ("psat_psia", "cgr_stb_mmscf")}

    @cached_property
    def _cgr_left(self) -> Floats:
        """Each stage's CGR over the first one's. It is corrected as the gas's C7+ is."""
        if not (self.flashes and self.flashes.rv_stb_scf[0]):
            return np.ones(len(DEPLETION_GRID))
        cgr = self.flashes.rv_stb_scf * self.cvd.c7_plus_factors
        return np.asarray(cgr / cgr[0])

    def cgr_stb_mmscf(self, pressure_psia: Floats) -> Floats:
        """Return the stock-tank condensate that the reservoir's gas gives, for each MMscf of dry gas."""
        return np.asarray(self.endpoints["cgr_stb_mmscf"] * self.cvd.cce.below_dew_point(pressure_psia, self._cgr_left))

    def dry_share(self, pressure_psia: Floats) -> Floats:
        """Return d = 1 / (1 + CGR x the condensate's gas equivalent), which is 133,000 SG / M scf/stb."""
        baseline = self.separator.baseline
        lbmol_per_stb = baseline.sto_sg * c.WATER_G_CM3 * c.LB_FT3_PER_G_CM3 * c.FT3_PER_BBL / baseline.sto_mw
        equivalent_mmscf = np.nan_to_num(lbmol_per_stb) * c.SCF_PER_LBMOL / SCF_PER_MMSCF
        return np.asarray(1 / (1 + self.cgr_stb_mmscf(pressure_psia) * equivalent_mmscf))

    def _recovered(self, pressure_psia: Floats) -> dict[str, Floats]:
        """Add up what each step produces, by the trapezoid rule. Above the dew point the gas does not change."""
        steps = pressures_at(_FINE_SHARES, self.initial_psia)
        if self.endpoints["psat_psia"] < self.initial_psia:
            steps = np.append(self.initial_psia, pressures_at(_FINE_SHARES, self.endpoints["psat_psia"]))
        moles, gas = self.cvd.at(steps)["p_over_z_psia"], self.dry_share(steps)
        left = self.cvd.at(pressure_psia)["p_over_z_psia"]
        found = {}
        for name, content in (("gas", gas), ("condensate", gas * self.cgr_stb_mmscf(steps))):
            produced = np.append(0, np.cumsum((content[1:] + content[:-1]) / 2 * -np.diff(moles)))
            share = np.interp(left, moles[::-1], produced[::-1]) / (content[0] * moles[0] or np.nan)
            found[f"{name}_recovery_pct"] = np.where(pressure_psia <= self.initial_psia, 100 * share, np.nan)
        return found

    def at(self, pressure_psia: Floats) -> dict[str, Floats]:
        """Return the reservoir gas's columns, and the recoveries. Those are blank above `initial_psia`."""
        cce, columns = self.cvd.cce, self.cvd.at(pressure_psia)
        z, degf = columns["gas_z"], cce.simulated.simulation.temperature_degF
        bg, gravity = (
            z * c.ideal_bg_ft3_scf(pressure_psia, degf),
            cce.below_dew_point(pressure_psia, cce.simulated.cvd["gravity"]),
        )
        return {
            "dry_gas_bg_ft3_scf": bg / self.dry_share(pressure_psia),
            "cgr_stb_mmscf": self.cgr_stb_mmscf(pressure_psia),
            "gas_z": z,
            "gas_viscosity_cp": cce.viscosity_factor * viscosity.gas(gravity, degf, pressure_psia, z),
            "p_over_z_psia": columns["p_over_z_psia"],
            **self._recovered(pressure_psia),
        }

    def condensate_at(self, pressure_psia: Floats) -> dict[str, Floats]:
        """Return the saturated liquid's Bo and Rs, as they are simulated, at or below the dew point."""
        assert self.flashes
        share = share_of(pressure_psia, self.endpoints["psat_psia"])
        return {
            "bo": along(share, DEPLETION_GRID, self.flashes.bo),
            "rs_scf_stb": along(share, DEPLETION_GRID, self.flashes.rs_scf_stb),
        }


class GasBoPrediction(Prediction[GasBoCurves]):
    """The formation volume factor of one gas, and its recovery."""

    test = "bo"
    title = "Gas formation volume factor and recovery, by depletion"
    priors = PRIORS
    needs = ("cce", "cvd", "separator")
    weighed_by = {"z_high": "Z, and so Bg"}  # noqa: RUF012
    scores = SCORES
    uses_separator = True

    @staticmethod
    def is_complete(study: Derived) -> bool:
        """No lab runs it."""
        return False

    @classmethod
    def own_data_notes(cls, target: Target) -> list[str]:
        """Say where the viscosity is from, as the CCE does."""
        return GasCcePrediction.own_data_notes(target)

    @property
    def lab_endpoints(self) -> Mapping[str, float | None]:
        """The lab's dew point, and its CGR for the train that is asked about."""
        return self._parts[1].lab_endpoints

    @cached_property
    def _parts(self) -> tuple[CvdPrediction, GasSeparatorPrediction]:
        return self.as_test(CvdPrediction), self.as_test(GasSeparatorPrediction)

    @cached_property
    def _flashes(self) -> Equilibria | None:
        return depleted(self.simulation, self.separator or ()) if self._parts[0].curves.cce.has_dew_point else None

    def curves_for(self, corrections: Corrections) -> GasBoCurves:
        """Correct the simulation."""
        cvd, separator = self._parts[0].curves_for(corrections), self._parts[1].curves_for(corrections)
        return GasBoCurves(cvd, separator, self._flashes, self.target.reservoir_pressure_psia or cvd.cce.psat_psia)

    def tables_at(self, pressure_psia: Floats | None) -> list[Table]:
        """Tabulate the gas, with its P/Z. The reservoir's pressure is among the pressures of its own grid."""
        if pressure_psia is None:
            grid = depletion_grid(float(np.nan_to_num(self.psat_psia, nan=_NO_DEW_POINT_PSIA)), DEPLETION_GRID)
            pressure_psia = distinct(grid, self.target.reservoir_pressure_psia or [])
        at = pressure_psia
        return [Table("", "", at, self.with_bands(lambda curves: curves.at(at)))]

    @property
    def table(self) -> Table:
        """The columns in order of rising pressure."""
        return self.tables[0]

    @property
    def own_lab_table(self) -> LabTable:
        """No rows."""
        return LabTable.of([], {}, hidden=False)
