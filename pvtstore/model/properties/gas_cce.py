"""A gas's constant composition expansion: its dew point, Z, volume and liquid dropout."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np

from pvtstore.arrays import Floats, distinct
from pvtstore.model.bands import LabTable, Table, column_of
from pvtstore.model.derived.covariates import DROPOUT_SCALE
from pvtstore.model.derived.residuals import Fitted, Residuals, fitted_curve, ln_ratio
from pvtstore.model.derived.rows import Derived, GasCceRow, ViscosityRow
from pvtstore.model.inference.estimate import Corrections, Measured
from pvtstore.model.inference.priors import Prior, Priors
from pvtstore.model.inference.target import Target
from pvtstore.model.properties.gas_curves import (
    CORRELATION_WEIGHT,
    DROPOUT_NODES,
    LEAST_SEEN_LIQUID,
    Z_NODES_PSIA,
    GasCceCurves,
    SimulatedGas,
    liquid_shape,
)
from pvtstore.model.properties.prediction import PossibleMeasurement, Prediction, Score
from pvtstore.model.properties.pressures import pressures_at
from pvtstore.physics import constants as c
from pvtstore.physics.simulated import DEPLETION_GRID, Simulation
from pvtstore.physics.simulation import Separator
from pvtstore.qc.accepted import Accepted
from pvtstore.qc.cce import AT_PSAT


def _dropout(mean: float, spread: float, by_tuning: float, **correlation: float) -> Prior:
    """Return the prior of one node. A real gas's liquid starts more slowly than the simulated.

    Matching a dew point by one parameter moves the whole dropout, when it was only the heaviest tail that differed.
    """
    slopes = {"dew_tuning": by_tuning, "gor": -0.5}
    return Prior(
        mean=mean,
        spread=spread,
        inferred=0.6 * spread,
        noise=0.25 * spread,
        slopes=slopes,
        correlation=correlation,
        scale=DROPOUT_SCALE,
    )


# docs/priors.md says which real gases set each number.
PRIORS: Priors = {
    "psat": Prior(spread=0.12, inferred=0.14, noise=0.025, slopes={"visible_dew": 1.0}, scale=DROPOUT_SCALE),
    "z_low": Prior(spread=0.015, inferred=0.008, noise=0.004, correlation={"z_high": 0.6}),
    "z_high": Prior(spread=0.018, inferred=0.008, noise=0.005),
    "cell_z_low": Prior(
        spread=0.012, inferred=0.005, noise=0.003, correlation={"cell_z_middle": 0.8, "cell_z_high": 0.4}
    ),
    "cell_z_middle": Prior(spread=0.015, inferred=0.005, noise=0.003, correlation={"cell_z_high": 0.7}),
    "cell_z_high": Prior(spread=0.008, inferred=0.004, noise=0.002),
    "dropout_low": _dropout(-0.05, 0.2, -0.3, dropout_middle=0.9, dropout_high=0.7, dropout_near_dew=0.45),
    "dropout_middle": _dropout(-0.08, 0.22, -0.6, dropout_high=0.85, dropout_near_dew=0.6),
    "dropout_high": _dropout(-0.35, 0.3, -2.0, dropout_near_dew=0.85),
    "dropout_near_dew": _dropout(-1.2, 0.7, -2.0),
}
SCORES = {
    "z": Score("Z of the gas", "gas_z", "gas_cce"),
    "gas_vr": Score("Vr of the gas", "relative_volume", "gas_cce"),
    "dropout": Score("CCE liquid", "liquid_pct_of_vsat", "gas_cce"),
    "max_liquid": Score("Largest dropout", "max_liquid_pct"),
}
Z_ERROR = 0.004
LIQUID_ERROR = 0.03
"""Of a curve's largest value."""

_OF_Z = (*Z_NODES_PSIA, "cell_z_low", "cell_z_middle", "cell_z_high")
_VR_ERROR_ABOVE, _VR_ERROR_BELOW = 0.001, 0.003
_VISCOSITY_ERROR = 0.1  # of Lee, Gonzalez and Eakin's correlation, for a rich gas
_FEWEST_IN_FULL_TEST = 5
_ROUND_PSIA = np.append(np.geomspace(100, 1000, 25)[:-1].round(), np.arange(1000, 12_001, 100.0))
_COLUMNS = ("gas_z", "relative_volume", "liquid_pct_of_vsat")

Observed = tuple[Callable[[GasCceCurves], Floats], Floats, Floats]
"""How to read some results off the curves, the lab's values, and their standard errors."""


def has_dew_point(study: Derived, simulated: SimulatedGas, *, is_what_if: bool = False) -> bool:
    """Say whether a lab would see one: it has, or the simulation drops enough liquid."""
    is_seen = bool(study.summary.psat_psia) and not is_what_if
    liquid = simulated.dropout["liquid"].max()
    return bool(liquid > 0 if is_seen else liquid > LEAST_SEEN_LIQUID)


def liquid_error(liquid_pct: Floats) -> float:
    """Return the standard error of each of a curve's liquid volumes, in percent of the volume at the dew point."""
    return float(np.hypot(LIQUID_ERROR * np.nanmax(liquid_pct, initial=0), 100 * LEAST_SEEN_LIQUID))


def _observed_volumes(rows: list[GasCceRow], psat_psia: float) -> Observed:
    """Observe ln(Z) and ln(Vr)."""
    pressure, z, volume = (column_of(rows, name) for name in ("pressure_psia", "gas_z", "relative_volume"))
    known = np.isfinite(lab := np.log(np.append(z, volume if psat_psia > 0 else np.nan * volume)))
    errors = np.append(np.full(len(z), Z_ERROR), np.where(pressure > psat_psia, _VR_ERROR_ABOVE, _VR_ERROR_BELOW))

    def read(curves: GasCceCurves) -> Floats:
        cell_z, at_dew = curves.cell_z(pressure), curves.one_phase_z(np.array(psat_psia))
        return np.asarray(np.log(np.append(cell_z, cell_z / pressure * psat_psia / at_dew))[known])

    return read, lab[known], errors[known]


def _observed_liquid(rows: list[GasCceRow], psat_psia: float) -> Observed:
    """Observe the liquid below the dew point."""
    rows = [row for row in rows if row.liquid_pct_of_vsat is not None and row.pressure_psia < (1 - AT_PSAT) * psat_psia]
    pressure, lab = column_of(rows, "pressure_psia"), column_of(rows, "liquid_pct_of_vsat")
    return (
        lambda curves: 100 * curves.below_dew_point(pressure, curves.liquid),
        lab,
        np.full(len(lab), liquid_error(lab)),
    )


class GasCcePrediction(Prediction[GasCceCurves]):
    """The CCE of one gas at one temperature."""

    test = "cce"
    title = "Constant composition expansion"
    priors = PRIORS
    weighed_by = {"psat": "the dew point", "dropout_middle": "the dropout", "z_high": "Z"}  # noqa: RUF012
    scores = SCORES

    @staticmethod
    def keep_rows(lab: Accepted, separator: Separator, study: Derived) -> None:
        """Keep the accepted steps, with Z from a density where it must be: Z = P M / (density R T).

        Below the dew point labs print Z of either the gas or the cell, so there only the volumes count.
        """
        psat, slate, rt = lab.psat_psia or 0, study.slate, c.GAS_CONSTANT * (study.key.temperature_degF + c.RANKINE)

        def z_at(pressure: float, z: float | None, density: float | None) -> float | None:
            by_density = density and pressure * float(slate.z @ slate.mw) / (density * c.LB_FT3_PER_G_CM3 * rt)
            return (z or by_density or None) if pressure >= (1 - AT_PSAT) * psat else None

        rows = [
            (p.pressure_psia, z_at(p.pressure_psia, p.gas_z, p.density_g_cm3), p.relative_volume, p.liquid_pct_of_vsat)
            for p in lab.gas_cce
        ]
        if psat and lab.rho_sat_g_cm3 and not any(z for _, z, _, _ in rows):
            rows.append((psat, z_at(psat, None, lab.rho_sat_g_cm3), None, None))
        study.gas_cce_curves = [GasCceRow(step, *row) for step, row in enumerate(sorted(rows, key=lambda row: -row[0]))]
        study.viscosity_curves = [
            ViscosityRow(step, point.pressure_psia, point.viscosity_cp) for step, point in enumerate(lab.viscosity)
        ]

    @staticmethod
    def simulated(simulation: Simulation) -> Mapping[str, float]:
        """Return the dew point, Z at two pressures, and the dropout at its nodes."""
        gas = SimulatedGas(simulation)
        z = gas.z(np.array(list(Z_NODES_PSIA.values())))
        liquid = np.interp(list(DROPOUT_NODES.values()), DEPLETION_GRID[::-1], gas.dropout["liquid"][::-1])
        values = zip((*Z_NODES_PSIA, *DROPOUT_NODES), np.append(z, liquid).tolist(), strict=True)
        return {"psat": simulation.baseline.psat_psia, **dict(values)}

    @staticmethod
    def is_simulated(simulation: Simulation) -> bool:
        """Ask for the dropout, if there is a dew point."""
        return bool(simulation.dropout) or not simulation.baseline.psat_psia > c.STANDARD_PSIA

    @staticmethod
    def residuals(lab: Accepted, study: Derived, simulation: Simulation, earlier: Corrections) -> Residuals:
        """Fit the residuals of Z and of the dropout to the lab's steps, at equal shares of the dew point."""
        gas, rows, psat = (
            SimulatedGas(simulation),
            study.gas_cce_curves,
            ln_ratio(lab.psat_psia, simulation.baseline.psat_psia),
        )
        low, high = gas.z_gap(np.array(list(Z_NODES_PSIA.values()))).tolist()
        found: dict[str, float | Fitted | None] = {"psat": psat, "z_gap_low": low, "z_gap_high": high}
        found["assumed_split"] = None if simulation.baseline.inferred else float(lab.is_split_assumed)
        known = dict.fromkeys(PRIORS, 0.0) | {"psat": psat or 0.0}
        if psat is None:  # it has no dew point, in the lab or in the simulation, so only one phase can be compared
            rows = [row for row in rows if row.gas_z]
        observed = {_OF_Z: _observed_volumes(rows, (psat is not None and lab.psat_psia) or np.nan)}
        if psat is not None and lab.psat_psia:
            observed[tuple(DROPOUT_NODES)] = _observed_liquid(rows, lab.psat_psia)

        def fit(
            names: tuple[str, ...], read: Callable[[GasCceCurves], Floats], lab: Floats, errors: Floats
        ) -> Residuals:
            return fitted_curve(
                lambda own: read(GasCceCurves(gas, {**known, **own}, psat is not None)), names, lab, errors
            )

        for names, (read, values, errors) in observed.items():
            found |= fit(names, read, values, errors) if len(values) else {}
        return found

    @staticmethod
    def is_complete(study: Derived) -> bool:
        """Ask for five steps or more."""
        return len(study.gas_cce_curves) >= _FEWEST_IN_FULL_TEST

    @classmethod
    def measurements(cls, target: Target) -> list[Measured]:
        """Return Z, the volume and the liquid at the gas's own steps."""
        study = target.study
        if not study.gas_cce_curves or cls.is_hidden(target):
            return []
        gas, psat = SimulatedGas(target.simulation), study.summary.psat_psia or np.nan
        condenses = has_dew_point(study, gas) and psat > 0

        def measured(names: tuple[str, ...], observed: Observed) -> Measured:
            read, values, errors = observed
            return Measured(lambda residuals: read(GasCceCurves(gas, residuals, condenses)), values, errors, names)

        rows = study.gas_cce_curves
        return [
            measured(_OF_Z, _observed_volumes(rows, psat if condenses else np.nan)),
            measured(tuple(DROPOUT_NODES), _observed_liquid(rows if condenses else [], psat)),
        ]

    @classmethod
    def own_data_notes(cls, target: Target) -> list[str]:
        """Say whether this is a blind check, and where the viscosity is from."""
        notes = (
            ["Blind check: this gas's own CCE was hidden, except for its dew point."] if cls.is_hidden(target) else []
        )
        if not target.study.viscosity_curves:
            notes.append("The viscosity is Lee, Gonzalez and Eakin's correlation; no lab measured it.")
        return notes

    @classmethod
    def main_residuals(cls, target: Target) -> Mapping[str, str]:
        """Give only Z, if there is no dew point."""
        return cls.weighed_by if has_dew_point(target.study, SimulatedGas(target.simulation)) else {"z_high": "Z"}

    def explained(self, curves: GasCceCurves) -> Mapping[str, float]:
        """Add Z at the reservoir's pressure. A gas that has neither that nor a dew point gets Z at 6,000 psia."""
        pressure = self.target.reservoir_pressure_psia
        if curves.has_dew_point and not pressure:
            return curves.endpoints
        z = float(curves.cell_z(np.array([pressure or Z_NODES_PSIA["z_high"]]))[0])
        return {**curves.endpoints, "gas_z_reservoir" if pressure else "gas_z_reference": z}

    @cached_property
    def gas(self) -> SimulatedGas:
        """The simulation. Only the default method leans towards a correlation's Z."""
        return SimulatedGas(self.simulation, CORRELATION_WEIGHT if self.method == "lim" else 0.0)

    @cached_property
    def _has_dew_point(self) -> bool:
        return has_dew_point(self.target.study, self.gas, is_what_if=self.target.what_if is not None)

    @cached_property
    def _viscosity_factor(self) -> float:
        """The mean of the lab's viscosities of the single phase over the correlation's, or 1."""
        study, gas = self.target.study, SimulatedGas(self.target.simulation)
        pressure, lab = (column_of(study.viscosity_curves, name) for name in ("pressure_psia", "viscosity_cp"))
        if not len(lab):
            return 1.0
        ratios = lab / GasCceCurves(gas, self.estimate.expected, has_dew_point(study, gas)).at(pressure)["viscosity_cp"]
        return float(np.exp(np.log(ratios[ratios > 0]).mean())) if (ratios > 0).any() else 1.0

    @cached_property
    def as_tested(self) -> GasCceCurves | None:
        """The estimate at the lab's own conditions, if its liquid is to pass through the lab's."""
        study, gas = self.target.study, SimulatedGas(self.target.simulation)
        is_seen = self.method == "lim" and study.summary.psat_psia and has_dew_point(study, gas)
        return GasCceCurves(gas, self.estimate.expected, has_dew_point=True) if is_seen else None

    @cached_property
    def _own_shape(self) -> Floats | float:
        if self.is_hidden(self.target) or not (fitted := self.as_tested):
            return 1.0
        return liquid_shape(self.target.study.gas_cce_curves, fitted.psat_psia, fitted.liquid)

    def curves_for(self, corrections: Corrections) -> GasCceCurves:
        """Correct the simulation."""
        return GasCceCurves(
            self.gas,
            corrections,
            has_dew_point=self._has_dew_point,
            viscosity_factor=self._viscosity_factor,
            own_shape=self._own_shape,
        )

    def reading_errors(self, values: Mapping[str, Floats]) -> dict[str, Floats]:
        """Allow for the error of the viscosity's correlation, unless the lab has measured some."""
        share = 0.0 if self.target.study.viscosity_curves else _VISCOSITY_ERROR
        return {name: share * column for name, column in values.items() if name.startswith("viscosity")}

    def tables_at(self, pressure_psia: Floats | None) -> list[Table]:
        """Tabulate the expansion, by default from 100 psia up to 12,000 or the reservoir's pressure."""
        if pressure_psia is None:
            highest = max(self.target.reservoir_pressure_psia or 0, np.nan_to_num(1.1 * self.psat_psia))
            pressure_psia = distinct(_ROUND_PSIA, np.arange(12_500, highest + 500, 500.0))
            if self.curves.has_dew_point:
                nodes = pressures_at(DEPLETION_GRID, self.psat_psia)
                pressure_psia = distinct(pressure_psia, nodes[nodes > pressure_psia[0]])
        at = pressure_psia
        return [Table("gas_cce", "", at, self.with_bands(lambda curves: curves.at(at)))]

    @property
    def own_lab_table(self) -> LabTable:
        """The lab's accepted steps."""
        rows = self.target.study.gas_cce_curves
        return LabTable.of(rows, {name: name for name in _COLUMNS}, hidden=self.is_hidden(self.target))

    @staticmethod
    def measured(study: Derived) -> Mapping[str, float | None]:
        """Return the lab's dew point, its Z and density there, and its largest dropout."""
        psat, rows = study.summary.psat_psia, study.gas_cce_curves
        at_dew = [row.gas_z for row in rows if psat and abs(row.pressure_psia / psat - 1) <= AT_PSAT]
        liquid = [row.liquid_pct_of_vsat for row in rows if row.liquid_pct_of_vsat]
        return {
            "psat_psia": psat,
            "gas_z_sat": next(iter(at_dew), None),
            "rho_sat_g_cm3": study.summary.rho_sat_g_cm3,
            "max_liquid_pct": max(liquid) if len(liquid) >= _FEWEST_IN_FULL_TEST else None,
        }

    def candidates(self) -> list[PossibleMeasurement[GasCceCurves]]:
        """Offer the dew point, Z at two pressures, and the liquid at three."""

        def column(words: str, name: str, pressure: float, error: float) -> PossibleMeasurement[GasCceCurves]:
            return PossibleMeasurement(
                words, pressure, lambda curves: float(curves.at(np.array([pressure]))[name][0]), error
            )

        if not self.curves.has_dew_point:
            return [column("Z", "gas_z", psia, Z_ERROR) for psia in Z_NODES_PSIA.values()]
        above, below = (self.psat_psia * np.array(shares) for shares in ([1.05, 1.4], [0.85, 0.55, 0.3]))
        return [
            PossibleMeasurement("dew-point pressure", None, lambda curves: curves.psat_psia, 0.006),
            *(column("Z", "gas_z", psia, Z_ERROR) for psia in above.round(-1).tolist()),
            *(column("liquid volume", "liquid_pct_of_vsat", psia, LIQUID_ERROR) for psia in below.round(-1).tolist()),
        ]
