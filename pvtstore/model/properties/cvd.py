"""A gas's constant volume depletion: its liquid, what it produces, and the Z factors."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from pvtstore.arrays import Floats, distinct
from pvtstore.model.bands import LabTable, Table, column_of
from pvtstore.model.derived.residuals import Fitted, Residuals, fitted_curve, values_of
from pvtstore.model.derived.rows import CvdRow, Derived
from pvtstore.model.inference.estimate import Corrections, Measured
from pvtstore.model.inference.priors import Prior, Priors
from pvtstore.model.inference.target import Target
from pvtstore.model.properties import gas_cce
from pvtstore.model.properties.gas_cce import LIQUID_ERROR, Z_ERROR, GasCcePrediction, has_dew_point, liquid_error
from pvtstore.model.properties.gas_curves import (
    DROPOUT_NODES,
    Z_NODES_PSIA,
    CvdCurves,
    GasCceCurves,
    SimulatedGas,
    liquid_shape,
)
from pvtstore.model.properties.prediction import PossibleMeasurement, Prediction, Score
from pvtstore.model.properties.pressures import pressures_at
from pvtstore.physics.simulated import DEPLETION_GRID, Simulation
from pvtstore.physics.simulation import Separator
from pvtstore.qc.accepted import Accepted
from pvtstore.qc.cce import AT_PSAT

PRIORS: Priors = {
    "cvd_liquid_low": Prior(spread=0.12, noise=0.03, correlation={"cvd_liquid_high": 0.5}),
    "cvd_liquid_high": Prior(spread=0.12, noise=0.03),
    "cvd_z_low": Prior(spread=0.015, inferred=0.005, noise=0.004, correlation={"cvd_z_middle": 0.8, "cvd_z_high": 0.4}),
    "cvd_z_middle": Prior(spread=0.018, inferred=0.005, noise=0.004, correlation={"cvd_z_high": 0.7}),
    "cvd_z_high": Prior(spread=0.012, inferred=0.005, noise=0.003),
    "liquid_molar_density": Prior(spread=0.1, inferred=0.05, noise=0.025),
    "c7_plus_at_dew": Prior(spread=0.03, inferred=0.1, noise=0.015, slopes={"gor": -0.4}),
    "c7_plus_high": Prior(spread=0.1, inferred=0.1, noise=0.025, slopes={"dew_tuning": 0.5, "gor": -0.2}),
    "c7_plus_middle": Prior(
        spread=0.2, inferred=0.12, noise=0.04, slopes={"dew_tuning": 1.0}, correlation={"c7_plus_high": 0.7}
    ),
    "c7_plus_low": Prior(
        spread=0.22,
        inferred=0.12,
        noise=0.04,
        slopes={"dew_tuning": 0.5},
        correlation={"c7_plus_middle": 0.7, "c7_plus_high": 0.4},
    ),
}
SCORES = {
    "cvd_liquid": Score("CVD liquid", "liquid_pct_of_vsat", "cvd"),
    "cvd_produced": Score("CVD production", "produced_mol_pct", "cvd"),
    "cvd_z": Score("CVD gas Z", "gas_z", "cvd"),
    "two_phase_z": Score("Two-phase Z", "two_phase_z", "cvd"),
    "c7_plus": Score("Produced C7+", "produced_c7_plus_mol_pct", "cvd"),
}
_COLUMNS = tuple(name for name in CvdRow._fields if name not in ("step", "pressure_psia"))
_LIQUID, _MOLES, _C7_PLUS = ("liquid_pct_of_vsat",), ("produced_mol_pct", "gas_z", "two_phase_z"), _COLUMNS[-1:]
# Which residuals each group of the lab's columns sets, in the order in which they are fitted.
_FITTED_TO = {
    _LIQUID: ("cvd_liquid_low", "cvd_liquid_high"),
    _MOLES: ("cvd_z_low", "cvd_z_middle", "cvd_z_high", "liquid_molar_density"),
    _C7_PLUS: ("c7_plus_at_dew", "c7_plus_high", "c7_plus_middle", "c7_plus_low"),
}
_PRODUCED_ERROR_PCT, _C7_PLUS_ERROR = 0.15, 0.03
_FEWEST_IN_FULL_TEST = 3
_FINE_SHARES = distinct(DEPLETION_GRID, np.linspace(0, 1, 41).round(3))


def _reading_errors(name: str, values: Floats) -> Floats:
    """Return the standard errors of one of a lab's columns."""
    errors: dict[str, Floats | float] = {
        "liquid_pct_of_vsat": liquid_error(values),
        "produced_mol_pct": _PRODUCED_ERROR_PCT,
        "produced_c7_plus_mol_pct": _C7_PLUS_ERROR * (values + 0.01),
    }
    return np.broadcast_to(errors.get(name, Z_ERROR * values), values.shape)


class _Observed:
    """Some columns of a lab's CVD, without their blanks."""

    def __init__(self, stages: list[CvdRow], names: tuple[str, ...]) -> None:
        self._pressure, self._names = column_of(stages, "pressure_psia"), names
        lab = {name: column_of(stages, name) for name in names}
        values = np.concatenate(list(lab.values()))
        self._known = np.isfinite(values)
        self.values = values[self._known]
        self.errors = np.concatenate([_reading_errors(name, lab[name]) for name in names])[self._known]

    def read(self, curves: CvdCurves) -> Floats:
        columns = curves.at(self._pressure)
        return np.asarray(np.concatenate([columns[name] for name in self._names])[self._known])


class CvdPrediction(Prediction[CvdCurves]):
    """The constant volume depletion of one gas at one temperature."""

    test = "cvd"
    title = "Constant volume depletion"
    priors = PRIORS
    needs = ("cce",)
    weighed_by = {"dropout_middle": "the liquid", "z_low": "Z"}  # noqa: RUF012
    scores = SCORES

    @staticmethod
    def keep_rows(lab: Accepted, separator: Separator, study: Derived) -> None:
        """Keep the accepted stages, from the dew point down."""
        stages = [stage for stage in lab.cvd if stage.pressure_psia <= (1 + AT_PSAT) * (lab.psat_psia or 0)]
        study.cvd_curves = [CvdRow.of(step, stage) for step, stage in enumerate(stages)]

    @staticmethod
    def simulated(simulation: Simulation) -> Mapping[str, float]:
        """Return the gas's C7+ at its nodes."""
        c7_plus = SimulatedGas(simulation).cvd["c7_plus"]
        return dict(
            zip(
                _FITTED_TO[_C7_PLUS],
                np.interp([1, 0.8, 0.45, 0.15], DEPLETION_GRID[::-1], c7_plus[::-1]).tolist(),
                strict=True,
            )
        )

    @staticmethod
    def is_simulated(simulation: Simulation) -> bool:
        """Ask for the depletion, if there is a dropout."""
        return bool(simulation.cvd) or not simulation.dropout

    @staticmethod
    def residuals(lab: Accepted, study: Derived, simulation: Simulation, earlier: Corrections) -> Residuals:
        """Fit each group of columns in turn. Without a CCE's liquid, the CVD's gives the residuals of the dropout."""
        if not (study.cvd_curves and simulation.cvd and "psat" in earlier):
            return {}
        gas, found = SimulatedGas(simulation), dict[str, Fitted | None]()
        fitted_to = (
            _FITTED_TO if earlier.keys() & DROPOUT_NODES.keys() else _FITTED_TO | {_LIQUID: tuple(DROPOUT_NODES)}
        )
        for columns, names in fitted_to.items():
            observed = _Observed(study.cvd_curves, columns)
            known = dict.fromkeys((*gas_cce.PRIORS, *PRIORS), 0.0) | dict(earlier) | values_of(found)

            def read(residuals: Corrections, observed: _Observed = observed, known: Corrections = known) -> Floats:
                return observed.read(CvdCurves(GasCceCurves(gas, {**known, **residuals}, has_dew_point=True)))

            if len(observed.values):
                found |= fitted_curve(read, names, observed.values, observed.errors)
        return found

    @staticmethod
    def is_complete(study: Derived) -> bool:
        """Ask for three stages or more."""
        return len(study.cvd_curves) >= _FEWEST_IN_FULL_TEST

    @classmethod
    def measurements(cls, target: Target) -> list[Measured]:
        """Return every column of the gas's own CVD."""
        study, gas = target.study, SimulatedGas(target.simulation)
        if not study.cvd_curves or cls.is_hidden(target) or not has_dew_point(study, gas):
            return []
        observed = _Observed(study.cvd_curves, _COLUMNS)

        def read(residuals: Corrections) -> Floats:
            return observed.read(CvdCurves(GasCceCurves(gas, residuals, has_dew_point=True)))

        return [Measured(read, observed.values, observed.errors, (*Z_NODES_PSIA, *DROPOUT_NODES, *PRIORS))]

    @classmethod
    def own_data_notes(cls, target: Target) -> list[str]:
        """Say whether this is a blind check."""
        return ["Blind check: this gas's own CVD was hidden."] if cls.is_hidden(target) else []

    @classmethod
    def main_residuals(cls, target: Target) -> Mapping[str, str]:
        """Give only Z, if there is no dew point."""
        return cls.weighed_by if has_dew_point(target.study, SimulatedGas(target.simulation)) else {"z_low": "Z"}

    @cached_property
    def _cce(self) -> GasCcePrediction:
        return self.as_test(GasCcePrediction)

    @cached_property
    def _own_shape(self) -> Floats | float:
        if self.is_hidden(self.target) or not (cce := self._cce.as_tested):
            return 1.0
        return liquid_shape(self.target.study.cvd_curves, cce.psat_psia, CvdCurves(cce).liquid)

    def curves_for(self, corrections: Corrections) -> CvdCurves:
        """Correct the simulation."""
        return CvdCurves(
            self._cce.curves_for(corrections),
            initial_psia=self.target.reservoir_pressure_psia or np.nan,
            own_shape=self._own_shape,
        )

    def tables_at(self, pressure_psia: Floats | None) -> list[Table]:
        """Tabulate the depletion, from the dew point down. A gas that has none starts from the reservoir's pressure."""
        start = self.curves.start_psia
        if pressure_psia is None:
            pressure_psia = pressures_at(_FINE_SHARES, float(np.nan_to_num(start, nan=12_000)))
        at = pressure_psia[~(pressure_psia > start)]
        return [Table("cvd", "", at, self.with_bands(lambda curves: curves.at(at)))]

    @property
    def own_lab_table(self) -> LabTable:
        """The lab's accepted stages."""
        return LabTable.of(self.target.study.cvd_curves, {n: n for n in _COLUMNS}, hidden=self.is_hidden(self.target))

    def candidates(self) -> list[PossibleMeasurement[CvdCurves]]:
        """Offer the dew point, and the liquid at three pressures."""

        def liquid(psia: float) -> PossibleMeasurement[CvdCurves]:
            return PossibleMeasurement(
                "CVD liquid volume",
                psia,
                lambda curves: float(curves.at(np.array([psia]))[_LIQUID[0]][0]),
                LIQUID_ERROR,
            )

        if not self.curves.cce.has_dew_point:
            return []
        dew_point = PossibleMeasurement[CvdCurves](
            "dew-point pressure", None, lambda curves: curves.cce.psat_psia, 0.006
        )
        return [dew_point, *map(liquid, (self.psat_psia * np.array([0.85, 0.55, 0.3])).round(-1).tolist())]
