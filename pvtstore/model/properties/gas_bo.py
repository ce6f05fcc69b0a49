"""A gas's black-oil properties, and what its depletion recovers. They follow from its CCE, CVD and separator test.

Each stage's gas and liquid go through the separators (Whitson and Torp, JPT 35, 1983, 610). With n the moles that are
left in a reservoir of constant volume, and d the share of a gas's moles that is still gas at the surface,

    Bg of the dry gas = Bg / d        gas recovered = sum(d dn)        condensate recovered = sum(CGR d dn)

Both are given as shares of what was in place at the reservoir's pressure. No water flows in, and no condensate flows.
The condensate that has left the gas is that in the CVD's liquid, so the CGR is fitted to that balance.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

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
from pvtstore.model.properties.pressures import along, depletion_grid, pressures_at
from pvtstore.physics import constants as c
from pvtstore.physics import viscosity
from pvtstore.physics.simulated import DEPLETION_GRID
from pvtstore.physics.whitson_torp import MOST_RS_RV, Equilibria, depleted

PRIORS: Priors = {}
SCORES: Mapping[str, Score] = {}

_FINE_SHARES = distinct(DEPLETION_GRID, np.linspace(0, 1, 51).round(2))[::-1]
_NO_DEW_POINT_PSIA = 4000.0  # where the table of a gas that has none goes over to round pressures
_SWELLING_RB_SCF = 5e-4  # the usual rise in Bo with Rs
# In ln(CGR over its first value): how well the gas's C7+ gives it, if that is predicted and if it is measured.
_CGR_SD, _MEASURED_CGR_SD = 0.3, 0.08
_LIKENESS = np.exp(-2 * np.abs(DEPLETION_GRID[:, None] - DEPLETION_GRID))  # 1 / e, half the dew point apart
_CGR_CORRELATION = (_LIKENESS - np.outer(_LIKENESS[0], _LIKENESS[0]))[1:, 1:]  # given no error at the dew point
# Of the condensate in the liquid: each stage's error, its least as a share of the most, and that which all stages have
# from 2% each in the first CGR and the simulated Bo.
_STAGE_ERROR, _LEAST_STAGE_ERROR, _SHARED_ERROR = 0.05, 0.01, 0.03
_BALANCE_STEPS = 3
_LIQUID_MOLES_SD, _MOLES_ERROR = 0.25, 0.005  # of a simulated liquid's moles, and of the share that a lab produced
_NEARLY_DEAD_SCF_STB = 100.0  # such a liquid has little gas to gain or lose


class Condensate(NamedTuple):
    """The saturated liquid at `DEPLETION_GRID`."""

    bo: Floats
    rs_scf_stb: Floats


class _Cell(NamedTuple):
    """A CVD of 1 MMscf of the reservoir's gas. All but Bg, in rb/MMscf, are of the stages below the dew point."""

    bg: Floats
    liquid_rb: Floats
    produced: Floats
    """A row for each stage, with the MMscf that it and each earlier one gave."""
    as_gas: Floats
    """The same, with the gas that is still in the cell."""


class _Balanced(NamedTuple):
    """The CGR at `DEPLETION_GRID`, and the standard errors of its logarithm and of the share that is recovered."""

    stb_mmscf: Floats
    ln_sd: Floats
    recovery_sd: Floats


@dataclass(frozen=True)
class GasBoCurves:
    """The depletion of a gas, as a simulator or a material balance takes it."""

    cvd: CvdCurves
    separator: GasSeparatorCurves
    flashes: Equilibria | None
    """The simulated liquid and gas of each stage, if the gas has a dew point."""
    initial_psia: float
    """The reservoir's pressure; without that, the dew point; and without that, NaN."""
    has_measured_c7_plus: bool = False

    @cached_property
    def endpoints(self) -> Mapping[str, float]:
        """The dew point, and the CGR above it."""
        return {name: self.separator.endpoints[name] for name in ("psat_psia", "cgr_stb_mmscf")}

    @cached_property
    def _simulated_liquid(self) -> Condensate:
        """The liquid's Bo and Rs, as they are simulated. Below the last liquid they run on to a dead oil's.

        A simulator finds the bubble point from Rs, so both stay level wherever Rs would fall as the pressure rises, as
        it does for the heavy first drops of a lean gas. They stay level near a critical point too.
        """
        assert self.flashes
        exists = (self.cvd.cce.simulated.cvd["liquid"] > 0) & (self.flashes.bo > 0) | (DEPLETION_GRID == 1)
        shares, bo, rs = (column[exists] for column in (DEPLETION_GRID, self.flashes.bo, self.flashes.rs_scf_stb))
        if shares[-1]:
            shares, bo = np.append(shares, 0), np.append(bo, max(bo[-1] - _SWELLING_RB_SCF * rs[-1], 1))
            rs = np.append(rs, 0)
        most_so_far = np.maximum.accumulate(rs[::-1])[::-1]
        level, rises = self._level(along(DEPLETION_GRID, shares, most_so_far)), rs == most_so_far
        return Condensate(along(level, rs[rises], bo[rises]), level)

    @cached_property
    def _cell(self) -> _Cell:
        pressure, liquid = pressures_at(DEPLETION_GRID, self.endpoints["psat_psia"]), self.cvd.liquid[1:]
        columns, degf = self.cvd.at(pressure), self.cvd.cce.simulated.simulation.temperature_degF
        bg = columns["gas_z"] * c.ideal_bg_ft3_scf(pressure, degf) * SCF_PER_MMSCF / c.FT3_PER_BBL
        produced = np.tri(len(liquid)) * np.diff(columns["produced_mol_pct"]) / 100
        return _Cell(bg, liquid * bg[0], produced, produced + np.diag((1 - liquid) * bg[0] / bg[1:]))

    @cached_property
    def condensate(self) -> Condensate:
        """The liquid's Bo and Rs. The dry gas that the CVD has neither produced nor kept as gas is dissolved in it.

            Rs N = d0 - sum(d dn, over the stages so far) - (1 - L) d Bg0 / Bg

        with N and L from the same balance of the condensate. That Rs counts as far as there is enough liquid for a
        lab's moles to show it, and for the rest the simulated one stands.
        """
        (bo, rs), cell, cgr = self._simulated_liquid, self._cell, self._cgr.stb_mmscf
        d = 1 / (1 + cgr * self._gas_equivalents)
        stb = np.maximum(cgr[0] * d[0] - cell.as_gas @ (cgr * d)[1:], 0)
        displaced = (stb * bo[1:] - cell.liquid_rb) / cell.bg[1:] * d[1:]
        unexplained_scf = SCF_PER_MMSCF * (d[0] - cell.as_gas @ d[1:] + displaced) - stb * rs[1:]
        moles_scf_stb = rs + SCF_PER_MMSCF * self._gas_equivalents
        variance = (_LIQUID_MOLES_SD * moles_scf_stb * rs / (rs + _NEARLY_DEAD_SCF_STB))[1:] ** 2
        change = variance * stb * unexplained_scf / (variance * stb**2 + (_MOLES_ERROR * SCF_PER_MMSCF) ** 2)
        return Condensate(bo, self._level(rs + np.append(0, np.maximum(change, -rs[1:] / 2))))

    def _level(self, rs: Floats) -> Floats:
        most = MOST_RS_RV * np.nan_to_num(self.separator.endpoints["rs_sat_scf_stb"], nan=np.inf)
        return np.asarray(np.minimum(np.maximum.accumulate(rs[::-1])[::-1], most))

    @cached_property
    def _gas_equivalents(self) -> Floats:
        """The condensate's moles in MMscf/stb, which is 0.133 SG / M, at `DEPLETION_GRID`."""
        baseline = self.separator.baseline
        lbmol_per_stb = baseline.sto_sg * c.WATER_G_CM3 * c.LB_FT3_PER_G_CM3 * c.FT3_PER_BBL / baseline.sto_mw
        scf_stb = np.full(len(DEPLETION_GRID), np.nan_to_num(lbmol_per_stb) * c.SCF_PER_LBMOL)
        if flashes := self.flashes:
            np.divide(1 / flashes.dry_share - 1, flashes.rv_stb_scf, out=scf_stb, where=flashes.rv_stb_scf > 0)
        return np.asarray(scf_stb / SCF_PER_MMSCF)

    @cached_property
    def _cgr(self) -> _Balanced:
        """The CGR. It starts from the simulated one, corrected as the gas's C7+ is."""
        first = self.endpoints["cgr_stb_mmscf"]
        if not (self.flashes and self.flashes.rv_stb_scf[0] and first):
            return _Balanced(np.full(len(DEPLETION_GRID), first), *np.zeros((2, len(DEPLETION_GRID))))
        cgr = self.flashes.rv_stb_scf * self.cvd.c7_plus_factors
        return self._balanced(first * cgr / cgr[0])

    def _balanced(self, cgr: Floats) -> _Balanced:
        """Return the likeliest CGRs, given that each stage's liquid L has the condensate that the gas has lost.

        With q = CGR d, the condensate in a standard volume of the reservoir's gas, and 0 for the dew point,

            L Bg0 / Bo = q0 - sum(q dn, over the stages so far) - (1 - L) q Bg0 / Bg

        It is solved for ln(CGR) by Gauss and Newton's method, with a Gaussian prior about `cgr`.
        """
        _, liquid_rb, so_far, in_gas = self._cell
        in_liquid = liquid_rb / self._simulated_liquid.bo[1:]
        noise = np.diag((_STAGE_ERROR * in_liquid) ** 2 + (_LEAST_STAGE_ERROR * in_liquid.max()) ** 2)
        noise += _SHARED_ERROR**2 * np.outer(in_liquid, in_liquid)
        prior = (_MEASURED_CGR_SD if self.has_measured_c7_plus else _CGR_SD) ** 2 * _CGR_CORRELATION
        change = np.zeros(len(cgr))
        for _ in range(_BALANCE_STEPS):
            dry_share = 1 / (1 + cgr * np.exp(change) * self._gas_equivalents)
            q = cgr * np.exp(change) * dry_share
            jacobian = in_gas * (q * dry_share)[1:]
            innovation = q[0] - in_liquid - in_gas @ q[1:] + jacobian @ change[1:]
            gain = np.linalg.solve(jacobian @ prior @ jacobian.T + noise, jacobian @ prior).T
            change[1:] = gain @ innovation
        posterior, recovered = prior - gain @ jacobian @ prior, so_far * (q * dry_share)[1:] / q[0]
        variances = posterior.diagonal(), ((recovered @ posterior) * recovered).sum(1)
        return _Balanced(cgr * np.exp(change), *(np.sqrt(np.append(0, variance)) for variance in variances))

    def cgr_stb_mmscf(self, pressure_psia: Floats) -> Floats:
        """Return the stock-tank condensate that the reservoir's gas gives, for each MMscf of dry gas."""
        return self.cvd.cce.below_dew_point(pressure_psia, self._cgr.stb_mmscf)

    def balance_errors(self, pressure_psia: Floats) -> dict[str, Floats]:
        """Return the standard errors that the balance leaves in two columns, besides those of the residuals."""
        cce, (cgr, ln_cgr_sd, recovery_sd) = self.cvd.cce, self._cgr
        return {
            "cgr_stb_mmscf": cce.below_dew_point(pressure_psia, cgr * ln_cgr_sd),
            "condensate_recovery_pct": 100 * cce.below_dew_point(pressure_psia, recovery_sd),
        }

    def dry_share(self, pressure_psia: Floats) -> Floats:
        """Return d = 1 / (1 + CGR x the condensate's gas equivalent)."""
        equivalent = self.cvd.cce.below_dew_point(pressure_psia, self._gas_equivalents)
        return np.asarray(1 / (1 + self.cgr_stb_mmscf(pressure_psia) * equivalent))

    @property
    def first_dry_share(self) -> float:
        """That of the gas before any liquid drops out."""
        return float(1 / (1 + self.endpoints["cgr_stb_mmscf"] * self._gas_equivalents[0]))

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
        return self.gas_at(pressure_psia) | self._recovered(pressure_psia)

    def gas_at(self, pressure_psia: Floats) -> dict[str, Floats]:
        """Return the reservoir gas's columns."""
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
        }


class GasBoPrediction(Prediction[GasBoCurves]):
    """The formation volume factor of one gas, and its recovery."""

    test = "bo"
    title = "Gas formation volume factor and recovery, by depletion"
    priors = PRIORS
    needs = ("cce", "cvd", "separator")
    weighed_by = {"z_high": "Z (and so Bg)"}  # noqa: RUF012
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
        initial_psia = self.target.reservoir_pressure_psia or cvd.cce.psat_psia
        has_c7_plus = any(stage.produced_c7_plus_mol_pct for stage in self.target.study.cvd_curves[1:])
        return GasBoCurves(cvd, separator, self._flashes, initial_psia, has_c7_plus)

    def tables_at(self, pressure_psia: Floats | None) -> list[Table]:
        """Tabulate the gas, with its P/Z. The reservoir's pressure is among the pressures of its own grid."""
        if pressure_psia is None:
            grid = depletion_grid(float(np.nan_to_num(self.psat_psia, nan=_NO_DEW_POINT_PSIA)), DEPLETION_GRID)
            pressure_psia = distinct(grid, self.target.reservoir_pressure_psia or [])
        at = pressure_psia
        return [Table("", "", at, self.with_bands(lambda curves: curves.at(at), self.curves.balance_errors(at)))]

    @property
    def table(self) -> Table:
        """The columns in order of rising pressure."""
        return self.tables[0]

    @property
    def own_lab_table(self) -> LabTable:
        """No rows."""
        return LabTable.of([], {}, hidden=False)
