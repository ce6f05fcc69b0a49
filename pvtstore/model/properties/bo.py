"""Bo, Rs and oil density against pressure, per stock-tank barrel. They follow from the CCE, DL and separator test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from pvtstore.arrays import Floats, distinct
from pvtstore.methods import EQUATIONS_OF_STATE, LEARNERS
from pvtstore.model.bands import Band, LabTable, Table, column_of
from pvtstore.model.derived.measured_bo import at_least_one, measured_bo
from pvtstore.model.derived.rows import BoRow, Derived
from pvtstore.model.inference.estimate import Corrections
from pvtstore.model.inference.priors import Priors
from pvtstore.model.inference.target import Target
from pvtstore.model.properties.cce import own_results
from pvtstore.model.properties.dl import own_dl
from pvtstore.model.properties.dl_curves import DlCurves, OwnDl, SimulatedDl
from pvtstore.model.properties.prediction import Prediction, Score
from pvtstore.model.properties.pressures import along, depletion_grid, pressures_at, share_of, stage_shares
from pvtstore.model.properties.separator import SeparatorCurves, matching_test, separator_endpoints
from pvtstore.model.properties.shapes import LabShape, progress, tilted
from pvtstore.physics.simulated import LIBERATION_GRID, Simulation
from pvtstore.physics.simulation import Separator, parse_separator
from pvtstore.physics.whitson_torp import Equilibria, ideal_bg_rb_scf, liberated
from pvtstore.qc.accepted import Accepted
from pvtstore.qc.liberation import from_psat_down

PRIORS: Priors = {}
SCORES = {"bo": Score("Bo", "bo", "")}
_RS_TILT_SD = 0.15  # as for the shape of Rsd
_CCE_PATH_ERROR = 0.005  # in Vr: a CCE keeps the gas that a liberation takes away
_LARGEST_VR = 2


class Saturated(NamedTuple):
    """The saturated oil from Psat down."""

    bo: Floats
    rs_scf_stb: Floats
    density_g_cm3: Floats


class ReportedBo(NamedTuple):
    """The shapes of a Bo table that the lab gave per stock-tank barrel. A what-if keeps them."""

    shares: Floats
    bo_left: LabShape
    rs_left: LabShape | None
    dead_over_saturated: float

    @classmethod
    def of(cls, study: Derived) -> Self | None:
        """Compare the table with the simulated liberation, along which it is carried down to the dead oil."""
        psat = study.summary.psat_psia
        rows = from_psat_down([row for row in study.bo_curves if row.basis == "reported"], psat)
        if not psat or len(rows) < 2 or rows[-1].bo >= rows[0].bo:
            return None
        pressure, bo, rs = (column_of(rows, name) for name in ("pressure_psia", "bo", "rs_scf_stb"))
        shares = np.append(1, stage_shares(np.minimum(pressure[1:], psat), psat))
        simulated = SimulatedDl(study.simulation, np.append(shares, 0))
        volume_left = simulated.volume_left[:-1]
        dead = bo[0] - (bo[0] - bo[-1]) / (1 - volume_left[-1])
        dead = max(dead, min(bo[-1], (1 + bo[-1]) / 2))  # a dead oil is no smaller when it is warm
        rs_left = LabShape.through(simulated.gas_left[:-1], rs / rs[0]) if rs[0] > 0 else None
        return cls(shares, LabShape.through(volume_left, (bo - dead) / (bo[0] - dead)), rs_left, dead / bo[0])


@dataclass(frozen=True)
class BoCurves:
    """A predicted DL on the conventional basis: Bo = Bod Bo_sat / Bod_sat, and Rs = Rsd Rs_sat / Rsd_sat."""

    dl: DlCurves
    separator: SeparatorCurves

    @classmethod
    def of(cls, simulation: Simulation, corrections: Corrections) -> Self:
        """Correct a simulation through a separator train."""
        return cls(
            DlCurves(SimulatedDl(simulation), corrections), SeparatorCurves(simulation.baseline, corrections, False)
        )

    @cached_property
    def endpoints(self) -> Mapping[str, float]:
        """Psat, and Bo and Rs there."""
        return {name: self.separator.endpoints[name] for name in ("psat_psia", "bo_sat", "rs_sat_scf_stb")}

    @property
    def pressure_psia(self) -> Floats:
        """The saturated rows' pressures, from Psat down."""
        return pressures_at(self.dl.shares, self.endpoints["psat_psia"])

    @cached_property
    def saturated(self) -> Saturated:
        """Bo, Rs and density at those pressures."""
        dl = self.dl
        bo = at_least_one(dl.shares, dl.bod * self.endpoints["bo_sat"] / dl.bod_sat)
        return Saturated(bo, self.endpoints["rs_sat_scf_stb"] * dl.gas_left, dl.oil_density_g_cm3)

    def grid(self) -> Floats:
        """Return the steps up to Psat, and a round grid above it."""
        return depletion_grid(self.endpoints["psat_psia"], self.dl.shares)

    def at(self, pressure_psia: Floats) -> dict[str, Floats]:
        """Return Bo, Rs and density. Above Psat, Bo = Bo_sat Vr."""
        psat = self.endpoints["psat_psia"]
        if (pressure_psia >= psat).all():
            at_psat = self.endpoints["bo_sat"], self.endpoints["rs_sat_scf_stb"], self.dl.cce.rho_sat_g_cm3
            bo, rs, density = (np.full(np.shape(pressure_psia), value) for value in at_psat)
        else:
            bo, rs, density = (along(share_of(pressure_psia, psat), self.dl.shares, own) for own in self.saturated)
        volume = self.dl.cce.tait.relative_volume(np.maximum(pressure_psia, psat))
        return {"bo": bo * volume, "rs_scf_stb": rs, "density_g_cm3": density / volume}


@dataclass(frozen=True)
class FlashedBoCurves(BoCurves):
    """The same on Whitson and Torp's basis: Rs is what each stage's oil gives when it goes through the separators.

        Rs = Rs_sat G(Rsd / Rsd_sat)        Bo = (stock-tank density + k Rs x gas gravity) / the DL's oil density

    G is the same relation in the simulation, with a tilt if the lab ran a CCE. Bo obeys the mass balance with one pair
    of surface gravities, as in a simulator. A Bo table that the lab gave takes the place of both.
    """

    flashed: Callable[[], Equilibria]
    """This and `rs_tilt` are called only for the rows below Psat, since they run the simulator."""
    reported: ReportedBo | None = None
    rs_tilt: Callable[[], float] = float

    @property
    def flashes(self) -> Equilibria:
        """The simulated oil and gas of each stage."""
        return self.flashed()

    @cached_property
    def saturated(self) -> Saturated:
        """Bo, Rs and density at `pressure_psia`."""
        dl, simulated, bo_sat, rs_sat = (
            self.dl,
            self.dl.simulated,
            self.endpoints["bo_sat"],
            self.endpoints["rs_sat_scf_stb"],
        )
        stages_left = progress(column_of(simulated.simulation.dl, "rsd_scf_stb"))
        rs = rs_sat * tilted(along(dl.gas_left, stages_left, self.flashes.rs_left), self.rs_tilt())
        if reported := self.reported:
            dead = reported.dead_over_saturated
            bo = bo_sat * (dead + (1 - dead) * reported.bo_left(simulated.volume_left))
            rs = rs_sat * reported.rs_left(simulated.gas_left) if reported.rs_left else rs
            density = self.separator.mass_g_cm3(rs) / bo
            return Saturated(bo, rs, density * dl.cce.rho_sat_g_cm3 / density[0])
        volume = self.separator.mass_g_cm3(rs) / dl.oil_density_g_cm3
        return Saturated(bo_sat * volume / volume[0], rs, dl.oil_density_g_cm3)

    def two_phase_volume(self, pressure_psia: Floats) -> Floats:
        """Return the CCE's Vr below Psat, from the free gas G that each stock-tank barrel gives.

            G = (Rs_sat - Rs) / (1 - Rs Rv)        Vr = ((1 - Rv G) Bo + G Bg) / Bo_sat

        Rv and Bg are per scf of the gas that stays dry at the surface. Source: Whitson and Brule, chapter 7.
        """
        share, flashes = share_of(pressure_psia, self.endpoints["psat_psia"]), self.flashes
        bo, rs, z = (along(share, self.dl.shares, column) for column in (*self.saturated[:2], self.dl.gas_z))
        rv, dry_share = (along(share, LIBERATION_GRID, column) for column in (flashes.rv_stb_scf, flashes.dry_share))
        bg = z * ideal_bg_rb_scf(pressure_psia, self.dl.simulated.simulation.temperature_degF) / dry_share
        gas = (self.endpoints["rs_sat_scf_stb"] - rs) / (1 - rs * rv)
        return np.asarray(((1 - rv * gas) * bo + gas * bg) / self.endpoints["bo_sat"])

    def tilt_towards(self, pressure_psia: Floats, relative_volume: Floats) -> float:
        """Return the likeliest tilt t of Rs, given a lab's CCE below Psat. Its points share one error e.

        t = mean(J y) / (mean(J^2) + (e / sd)^2),    y = ln(lab's Vr / Vr without a tilt),    J = d ln Vr / dt
        """
        level, bent = (
            replace(self, rs_tilt=partial(float, tilt)).two_phase_volume(pressure_psia) for tilt in (0, -_RS_TILT_SD)
        )
        slopes, misfits = np.log(level / bent) / _RS_TILT_SD, np.log(relative_volume / level)
        return float(np.mean(slopes * misfits) / (np.mean(slopes**2) + (_CCE_PATH_ERROR / _RS_TILT_SD) ** 2))


def lab_bo(target: Target) -> list[BoRow]:
    """Return the lab's Bo curve for the train that is asked about, if it tested that train."""
    rows, test = target.study.stock_tank_bo, matching_test(target)
    own = target.study.own_separator_test
    if target.separator is None or (test and test == own):
        return rows
    if not (test and test.bo_sat and own and own.bo_sat):
        return []
    rs_scale = test.rs_sat_scf_stb / own.rs_sat_scf_stb if test.rs_sat_scf_stb and own.rs_sat_scf_stb else None
    return [
        row._replace(
            bo=max(row.bo * test.bo_sat / own.bo_sat, 1),
            rs_scf_stb=None if row.rs_scf_stb is None or rs_scale is None else row.rs_scf_stb * rs_scale,
        )
        for row in rows
    ]


class BoPrediction(Prediction[BoCurves]):
    """The formation volume factor of one oil."""

    test = "bo"
    title = "Oil formation volume factor, per stock-tank volume"
    priors = PRIORS
    needs = ("cce", "separator", "dl")
    weighed_by = {"rho_sat": "the density (and so Bo)"}  # noqa: RUF012
    scores = SCORES
    uses_separator = True

    @staticmethod
    def keep_rows(lab: Accepted, separator: Separator, study: Derived) -> None:
        """Keep the measured Bo."""
        study.bo_curves = measured_bo(lab)

    @staticmethod
    def is_complete(study: Derived) -> bool:
        """Ask for a measured curve per stock-tank barrel, from which the composition was not inferred."""
        return bool(study.stock_tank_bo) and not study.is_inferred_from("bod_sat", "bo_sat")

    @classmethod
    def own_data_notes(cls, target: Target) -> list[str]:
        """Say whether this is a blind check."""
        return ["Blind check: this oil's own DL and separator tests were hidden."] if cls.is_hidden(target) else []

    @cached_property
    def _uses_own_shapes(self) -> bool:
        return not (self.is_hidden(self.target) or self.method in EQUATIONS_OF_STATE)

    @cached_property
    def own_dl(self) -> OwnDl:
        """The shapes of the oil's own DL, if they are used."""
        return own_dl(self.target) if self._uses_own_shapes else OwnDl()

    @cached_property
    def _reported(self) -> ReportedBo | None:
        return ReportedBo.of(self.target.study) if self._uses_own_shapes else None

    @cached_property
    def _simulated(self) -> SimulatedDl:
        return self.own_dl.simulated(self.simulation, self._reported.shares if self._reported else None)

    @cached_property
    def _flashes(self) -> Equilibria:
        return liberated(self.simulation, self.separator or ())

    @cached_property
    def _rs_tilt(self) -> float:
        """What the oil's own CCE shows of its free gas, through its own train. A what-if keeps it."""
        study, measured = self.target.study, self.target.simulation
        points = [point for point in own_results(self.target).points if 1 < point.relative_volume <= _LARGEST_VR]
        if not (points and self._uses_own_shapes and "psat" in study.own_residuals) or self._reported:
            return 0.0
        train, residuals = parse_separator(study.summary.separator), self.estimate.expected
        dl = DlCurves(self.own_dl.simulated(measured), residuals | {"psat": study.own_residuals["psat"]}, self.own_dl)
        flashes = self._flashes if self.simulation is measured else liberated(measured, train)
        curves = FlashedBoCurves(dl, SeparatorCurves(measured.baseline, residuals, is_flash=not train), lambda: flashes)
        return curves.tilt_towards(*(column_of(points, name) for name in ("pressure_psia", "relative_volume")))

    @property
    def measured_shares(self) -> Floats:
        """The shares of the rows of the lab's Bo table, or else of its DL."""
        return self._reported.shares if self._reported else self.own_dl.shares

    def curves_for(self, corrections: Corrections) -> BoCurves:
        """Correct the simulation."""
        return self._on_basis(DlCurves(self._simulated, corrections, self.own_dl), self._reported)

    def _on_basis(self, dl: DlCurves, reported: ReportedBo | None = None) -> BoCurves:
        separator = SeparatorCurves(self.simulation.baseline, dl.residuals, is_flash=not self.separator)
        if self.basis == "conventional":
            return BoCurves(dl, separator)
        return FlashedBoCurves(dl, separator, lambda: self._flashes, reported, lambda: self._rs_tilt)

    def details(self) -> Mapping[str, object]:
        """Name the basis, for a method that has one. A learner's is that of the curves it was fitted to."""
        if self.method in LEARNERS:
            return {"basis": "conventional"}
        return {} if self.given_curves else {"basis": self.basis}

    def tables_at(self, pressure_psia: Floats | None) -> list[Table]:
        """Tabulate Bo, Rs and density. Psat is always among the pressures."""
        pressure = self.curves.grid() if pressure_psia is None else distinct(pressure_psia, self.psat_psia)
        columns = self.with_bands(lambda curves: curves.at(pressure))
        bo = columns["bo"]
        if self.has_bands:
            # A saturated oil is no smaller than its stock-tank oil. Above Psat that least volume is compressed too.
            least = np.where(pressure > self.psat_psia, bo.value / self.bo_sat, 1)
            columns["bo"] = Band(bo.value, np.maximum(bo.low, least), bo.high)
        return [Table("", "", pressure, columns)]

    @property
    def table(self) -> Table:
        """Bo, Rs and density in order of rising pressure. A learner gives only Bo."""
        return self.tables[0]

    @property
    def bo_sat(self) -> float:
        """Bo at the bubble point."""
        return self.curves.endpoints["bo_sat"]

    def bo_at(self, pressure_psia: Floats) -> Floats:
        """Interpolate Bo in the table."""
        return self.table.interpolated("bo", pressure_psia)

    @property
    def lab_endpoints(self) -> Mapping[str, float | None]:
        """The lab's Psat, and its Bo and Rs for the train that is asked about."""
        return separator_endpoints(self.target)

    @property
    def own_lab_table(self) -> LabTable:
        """The lab's DL, adjusted to its separator test on the same basis, or the Bo that it reported."""
        columns = {"bo": "bo", "rs_scf_stb": "rs_scf_stb", "density_g_cm3": "oil_density_g_cm3"}
        lab = LabTable.of(rows := lab_bo(self.target), columns, hidden=self.is_hidden(self.target))
        if not (isinstance(self.curves, FlashedBoCurves) and rows and rows[0].basis == "separator"):
            return lab
        study = self.target.study
        curves: BoCurves = self.curves
        if self.is_hidden(self.target):
            own = own_dl(replace(self.target, blind=False))
            measured = {name: study.own_residuals.get(name, value) for name, value in self.estimate.expected.items()}
            curves = self._on_basis(DlCurves(own.simulated(self.simulation), measured, own))
        # The DL's rows are the last. Each is scaled to the lab's own value at Psat.
        first = len(rows) - len(study.dl_curves)
        stages = curves.at(np.append(curves.endpoints["psat_psia"], lab.pressure_psia[first + 1 :]))
        converted = {name: lab.columns[name].copy() for name in ("bo", "rs_scf_stb")}
        for name, column in converted.items():
            column[first:] = np.where(
                np.isnan(column[first:]), np.nan, column[first] * stages[name] / (stages[name][0] or 1)
            )
        return replace(lab, columns={**lab.columns, **converted})
