"""The separator test: Bo, GOR and the gravities at the surface, stage by stage, for any train."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import exp, log

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.model.bands import LabTable, Table
from pvtstore.model.derived.residuals import ln_ratio
from pvtstore.model.derived.rows import Derived, SeparatorRow
from pvtstore.model.inference.estimate import Corrections, Measured
from pvtstore.model.inference.priors import Prior, Priors
from pvtstore.model.inference.target import Target
from pvtstore.model.properties.cce import BALANCE_ERROR, CceCurves, own_results
from pvtstore.model.properties.prediction import Candidate, Prediction, Score
from pvtstore.physics.constants import STANDARD_PSIA, api_gravity, specific_gravity, surface_mass_g_cm3
from pvtstore.physics.experiments import STOCK_TANK, Separation
from pvtstore.physics.simulation import (
    DEFAULT_SEPARATOR,
    Baseline,
    Separator,
    Simulation,
    format_separator,
    parse_separator,
    separated,
    separations,
)
from pvtstore.qc.accepted import Accepted
from pvtstore.qc.liberation import from_psat_down

# The GOR factors are half of what a wrong heavy-end mass would give: the other half is the GOR's own error.
PRIORS: Priors = {
    "bo_sat": Prior(
        mean=0.03,
        spread=0.07,
        inferred=0.1,
        noise=0.02,
        per_miss={"gor": 0.45, "gas_gravity": 0.3, "correlation_bo": 0.3, "bod_sat": 0.5},
        correlation={"rs_sat": 0.5},
    ),
    "rs_sat": Prior(spread=0.04, inferred=0.02, noise=0.015, per_miss={"gor": 0.5, "rsd_sat": 0.4}),
    "separator_sto_sg": Prior(spread=0.004, inferred=0.002, noise=0.0015, per_miss={"sto_sg": 1.0}),
    "separator_gas_gravity": Prior(spread=0.025, inferred=0.02, noise=0.01, per_miss={"gas_gravity": 0.7}),
}
SCORES = {
    "bo_sat": Score("Bo at Psat", "bo_sat"),
    "rs_sat": Score("Separator GOR", "rs_sat_scf_stb"),
    "api": Score("Stock-tank API", "api"),
    "separator_gas_gravity": Score("Separator gas gravity", "gas_gravity"),
}
_READING_ERRORS = {"bo_sat": 0.003, "rs_sat_scf_stb": 0.01}
_SAME_TRAIN = 0.02  # in `train_distance`: about 2% in a pressure, or 2 F
_TRIAL_PRESSURES = 24


def train_distance(a: Separator, b: Separator) -> float:
    """Say how unlike two trains are: the sum over the stages of |ln(P / P')| + |T - T'| / 100 F."""
    longest = max(len(a), len(b))
    padded = ([*train, *[STOCK_TANK] * (longest - len(train))] for train in (a, b))
    return sum(abs(log(p / q)) + abs(t - u) / 100 for (p, t), (q, u) in zip(*padded, strict=True))


def asked_train(target: Target) -> Separator:
    """Return the train that is asked about, which by default is the oil's own."""
    return parse_separator(target.study.summary.separator) if target.separator is None else target.separator


def nearest_test(target: Target) -> SeparatorRow | None:
    """Return the lab's test whose train is most like the one that is asked about."""
    train, tests = asked_train(target), target.study.separator_results
    return min(tests, key=lambda test: train_distance(parse_separator(test.separator), train), default=None)


def matching_test(target: Target) -> SeparatorRow | None:
    """Return the lab's test of the train that is asked about, if it ran one."""
    test = nearest_test(target)
    return test if test and train_distance(parse_separator(test.separator), asked_train(target)) < _SAME_TRAIN else None


def separator_endpoints(target: Target) -> dict[str, float | None]:
    """Return the lab's Psat, and its results for the train that is asked about.

    Where that is a single flash, they include the flash data; but not in a blind check, which was given those.
    """
    if target.what_if:
        return {}
    found = {"psat_psia": target.study.summary.psat_psia, **_endpoints_of(matching_test(target))}
    if not (target.blind or asked_train(target) or target.study.summary.separator):
        flash, misses = target.study.descriptors[0], target.misses
        known = {"gor": "rs_sat_scf_stb", "sto_sg": "api", "gas_gravity": "gas_gravity"}
        values = {"rs_sat_scf_stb": flash.gor_scf_stb, "api": flash.api, "gas_gravity": flash.gas_gravity}
        found |= {name: found.get(name) or values[name] for miss, name in known.items() if miss in misses}
    return found


def _endpoints_of(test: SeparatorRow | None) -> dict[str, float | None]:
    return {name: getattr(test, name) for name in ("bo_sat", "rs_sat_scf_stb", "api", "gas_gravity")} if test else {}


def _compared(test: SeparatorRow, baseline: Baseline) -> dict[str, float | None]:
    return {
        "bo_sat": ln_ratio(test.bo_sat and test.bo_sat - 1, baseline.bo_sat - 1),
        "rs_sat": ln_ratio(test.rs_sat_scf_stb, baseline.rs_sat_scf_stb),
        "separator_sto_sg": ln_ratio(test.api and specific_gravity(test.api), baseline.separator_sto_sg),
        "separator_gas_gravity": ln_ratio(test.gas_gravity, baseline.separator_gas_gravity),
    }


@dataclass(frozen=True)
class SeparatorCurves:
    """A simulated separator test. Bo - 1, the GOR and the two gravities are each multiplied by exp(its residual)."""

    baseline: Baseline
    residuals: Corrections

    @cached_property
    def endpoints(self) -> Mapping[str, float]:
        """Psat, and Bo, the total GOR, and the gravities of the stock-tank oil and of all the gas."""
        baseline, residuals = self.baseline, self.residuals
        return {
            "psat_psia": CceCurves(baseline, residuals).psat_psia,
            "bo_sat": 1 + (baseline.bo_sat - 1) * exp(residuals["bo_sat"]),
            "rs_sat_scf_stb": baseline.rs_sat_scf_stb * exp(residuals["rs_sat"]),
            "api": api_gravity(baseline.separator_sto_sg * exp(residuals["separator_sto_sg"])),
            "gas_gravity": baseline.separator_gas_gravity * exp(residuals["separator_gas_gravity"]),
        }

    def by_stage(self, simulated: Separation) -> dict[str, Floats]:
        """Share the corrected totals out among the stages, as the simulation does."""
        return {
            "gor_scf_stb": simulated.stage_gor_scf_stb[:, 0] * exp(self.residuals["rs_sat"]),
            "gas_gravity": simulated.stage_gas_gravity[:, 0] * exp(self.residuals["separator_gas_gravity"]),
        }


def _mass_balance(target: Target) -> Measured | None:
    """Return the oil's own density as a measurement of (stock-tank oil + gas) / Bo, unless it is hidden."""
    if not (density := own_results(target).rho_sat_g_cm3):
        return None

    def ln_density(residuals: Corrections) -> Floats:
        test = SeparatorCurves(target.baseline, {"psat": 0.0, **residuals}).endpoints
        mass = surface_mass_g_cm3(specific_gravity(test["api"]), test["rs_sat_scf_stb"], test["gas_gravity"])
        return np.log([mass / test["bo_sat"]])

    return Measured(ln_density, np.log([density]), np.array([BALANCE_ERROR]))


class SeparatorPrediction(Prediction[SeparatorCurves]):
    """The separator test of one oil, through one train."""

    test = "separator"
    title = "Separator test"
    priors = PRIORS
    needs = ("cce",)
    informed_by = {"dl": ("bod_sat", "rsd_sat")}  # noqa: RUF012
    weighed_by = {"bo_sat": "Bo at Psat"}  # noqa: RUF012
    scores = SCORES
    uses_separator = True

    @staticmethod
    def keep_rows(lab: Accepted, separator: Separator, study: Derived) -> None:
        """Keep one accepted test for each train. A reported Bo at Psat counts as one."""
        own_train = format_separator(separator)
        rows: dict[str, SeparatorRow] = {}
        for test in (lab.separator_test, *lab.separator_tests):
            if test:
                name = format_separator(test.stages or separator)
                row = SeparatorRow(
                    separator=name,
                    is_own_train=name == own_train,
                    bo_sat=test.bo_sat,
                    rs_sat_scf_stb=test.gor_scf_stb,
                    api=test.api,
                    gas_gravity=None if test.is_first_stage_only else test.gas_gravity,
                )
                rows.setdefault(name, row)
        reported = from_psat_down(lab.reported_bo, lab.psat_psia) if lab.psat_psia else []
        own = rows.get(own_train) or SeparatorRow(
            separator=own_train, is_own_train=True, bo_sat=None, rs_sat_scf_stb=None, api=None, gas_gravity=None
        )
        if not own.bo_sat and (bo := lab.saturation.bo_sat or (reported[0].bo if reported else None)):
            rs = own.rs_sat_scf_stb or (reported[0].rs_scf_stb if reported else None)
            rows[own_train] = own._replace(bo_sat=bo, rs_sat_scf_stb=rs)
        study.separator_results = [rows[name] for name in sorted(rows)]

    @staticmethod
    def simulated(simulation: Simulation, temperature_degF: float) -> Mapping[str, float]:
        """Return Bo - 1, the GOR and the gravities."""
        baseline = simulation.baseline
        return {
            "bo_sat": baseline.bo_sat - 1,
            "rs_sat": baseline.rs_sat_scf_stb,
            "separator_sto_sg": baseline.separator_sto_sg,
            "separator_gas_gravity": baseline.separator_gas_gravity,
        }

    @staticmethod
    def residuals(lab: Accepted, study: Derived, simulation: Simulation) -> Mapping[str, float | None]:
        """Compare the test of the oil's own train. Each oil is simulated through its own, so residuals carry over."""
        return _compared(test, simulation.baseline) if (test := study.own_separator_test) else {}

    @staticmethod
    def is_complete(study: Derived) -> bool:
        """Ask for a measured Bo, from which the composition was not inferred."""
        return any(test.bo_sat for test in study.separator_results) and not study.is_inferred_from("separator")

    @staticmethod
    def measurements(target: Target) -> Measured | None:
        """Return the residuals of the oil's nearest test, and of a flash that is its own train; or else its density."""
        study, own = target.study, target.study.own_residuals
        known: dict[str, float | None] = {}
        if not study.summary.separator:
            known = {"rs_sat": own.gor, "separator_sto_sg": own.sto_sg, "separator_gas_gravity": own.gas_gravity}
        if (test := nearest_test(target)) and not SeparatorPrediction.is_hidden(target):
            baseline = target.baseline
            if not test.is_own_train:
                baseline = separated(study.slate, baseline, parse_separator(test.separator))
            known |= {name: value for name, value in _compared(test, baseline).items() if value is not None}
        direct = Measured.directly({name: value for name, value in known.items() if value is not None})
        return direct if test and test.bo_sat else Measured.together(direct, _mass_balance(target))

    @staticmethod
    def own_data_notes(target: Target) -> list[str]:
        """Say whether this is a blind check."""
        hidden = SeparatorPrediction.is_hidden(target)
        return ["Blind check: this oil's own separator test was hidden."] if hidden else []

    def curves_for(self, corrections: Corrections) -> SeparatorCurves:
        """Correct the simulation."""
        return SeparatorCurves(self.simulation.baseline, corrections)

    def tables_at(self, pressure_psia: Floats | None) -> list[Table]:
        """Tabulate each stage's gas. The pressures are those of the train, whichever are asked for."""
        return [self._stages]

    @cached_property
    def _stages(self) -> Table:
        train = self.separator or ()
        simulated = separations(self.slate, self.simulation.baseline, [train])
        pressure = np.array([psia for psia, _ in (*train, STOCK_TANK)])
        return Table(
            "separator_stages", "by stage", pressure, self.with_bands(lambda curves: curves.by_stage(simulated))
        )

    @cached_property
    def best_train(self) -> Separator:
        """The stage pressures that give the most stock-tank oil, at the train's own temperatures.

        That is the least Bo. It is searched for on a grid in ln(P), which is then refined twice about the best.
        """
        temperatures = [degf for _, degf in self.separator or DEFAULT_SEPARATOR]
        points = max(_TRIAL_PRESSURES // len(temperatures), len(temperatures) + 3)
        lowest, highest = log(1.1 * STANDARD_PSIA), log(max(0.8 * self.psat_psia, 2 * STANDARD_PSIA))
        grid, step = np.linspace(highest, lowest, points, retstep=True)
        trials = np.array(list(combinations(grid, len(temperatures))))
        for _ in range(3):
            trains = [tuple(zip(np.exp(trial).tolist(), temperatures, strict=True)) for trial in trials]
            best = int(
                np.nan_to_num(separations(self.slate, self.simulation.baseline, trains).bo_sat, nan=np.inf).argmin()
            )
            step /= 3
            around = np.array(np.meshgrid(*[np.arange(-2, 3)] * len(temperatures))).reshape(len(temperatures), -1).T
            trials = np.clip(trials[best] + step * around, lowest, highest)
        return tuple((round(psia, 1), degf) for psia, degf in trains[best])

    def details(self) -> Mapping[str, object]:
        """Give the best stage pressures, and the Bo that they would give."""
        best = SeparatorCurves(separated(self.slate, self.simulation.baseline, self.best_train), self.curves.residuals)
        pressures = [psia for psia, _ in self.best_train]
        return {"best_stage_pressure_psia": pressures, "best_stage_bo_sat": best.endpoints["bo_sat"]}

    @property
    def own_lab_table(self) -> LabTable:
        """No rows, since a stored test has only its totals."""
        return LabTable.of([], {}, hidden=False)

    @staticmethod
    def measured(study: Derived) -> Mapping[str, float | None]:
        """Return the lab's results for the oil's own train."""
        return _endpoints_of(study.own_separator_test)

    @property
    def lab_endpoints(self) -> Mapping[str, float | None]:
        """The lab's results for the train that is asked about, if it ran that test."""
        return separator_endpoints(self.target)

    def candidates(self) -> list[Candidate[SeparatorCurves]]:
        """Offer Bo and the GOR of this train."""

        def endpoint(words: str, name: str) -> Candidate[SeparatorCurves]:
            return Candidate(words, None, lambda curves: curves.endpoints[name], _READING_ERRORS[name])

        return [endpoint("separator Bo", "bo_sat"), endpoint("separator GOR", "rs_sat_scf_stb")]
