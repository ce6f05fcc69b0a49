"""The separator test: Bo, GOR and the gravities at the surface, stage by stage, for any train."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import exp, hypot, log

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.model.bands import LabTable, Table
from pvtstore.model.derived.residuals import (
    Fitted,
    Residuals,
    bounded_gor,
    corrected_gor,
    gor_residual,
    ln_ratio,
    values_of,
)
from pvtstore.model.derived.rows import Derived, SeparatorRow
from pvtstore.model.inference.estimate import EXACT, Corrections, Measured
from pvtstore.model.inference.priors import Prior, Priors
from pvtstore.model.inference.target import Target
from pvtstore.model.properties.cce import CceCurves
from pvtstore.model.properties.prediction import PossibleMeasurement, Prediction, Score
from pvtstore.physics.constants import STANDARD_PSIA, api_gravity, specific_gravity, surface_mass_g_cm3
from pvtstore.physics.experiments import STOCK_TANK, SurfaceProducts
from pvtstore.physics.simulated import Baseline, Simulation
from pvtstore.physics.simulation import (
    DEFAULT_SEPARATOR,
    Separator,
    format_separator,
    parse_separator,
    separated,
    separations,
)
from pvtstore.qc.accepted import Accepted
from pvtstore.qc.liberation import from_psat_down

# The factors on the flash's GOR are half of what a wrong heavy-end mass would give: the rest is that GOR's own error.
PRIORS: Priors = {
    "gor": Prior(spread=0.04, noise=0.02),
    "sto_sg": Prior(spread=0.005, noise=0.0015),
    "gas_gravity": Prior(spread=0.025, noise=0.01),
    "rs_sat": Prior(spread=0.04, inferred=0.02, noise=0.015, slopes={"gor": 0.5}),
    "separator_sto_sg": Prior(spread=0.004, inferred=0.002, noise=0.0015, slopes={"sto_sg": 1.0}),
    "separator_gas_gravity": Prior(spread=0.025, inferred=0.02, noise=0.01, slopes={"gas_gravity": 0.7}),
    "balance_gap": Prior(spread=0.004, noise=0.0),
}
OF_A_FLASH, OF_A_TRAIN = ("gor", "sto_sg", "gas_gravity"), ("rs_sat", "separator_sto_sg", "separator_gas_gravity")
"""The residuals of the GOR and the two gravities."""
SCORES = {
    "bo_sat": Score("Bo at Psat", "bo_sat"),
    "rs_sat": Score("Separator GOR", "rs_sat_scf_stb"),
    "api": Score("Stock-tank API", "api"),
    "separator_gas_gravity": Score("Separator gas gravity", "gas_gravity"),
}
_READING_ERRORS = {"bo_sat": 0.003, "rs_sat_scf_stb": 0.01}
_SAME_TRAIN = 0.02  # in `train_distance`: about 2% in a pressure, or 2 F
_UNMETERED_ERROR = 0.25  # of the gas that is simulated and was not metered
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

    Where that is a single flash, they include the flash data.
    """
    if target.what_if:
        return {}
    found = {"psat_psia": target.study.summary.psat_psia, **_endpoints_of(matching_test(target))}
    if not asked_train(target):
        flash = target.study.descriptors[0]
        gor = round(corrected_gor(target.baseline.gor_scf_stb, target.covariates.get("gor", 0.0)), 6)
        values = {"rs_sat_scf_stb": gor, "api": flash.api, "gas_gravity": flash.gas_gravity}
        found |= {
            name: values[name] for name, known in zip(values, OF_A_FLASH, strict=True) if known in target.covariates
        }
    return found


def _endpoints_of(test: SeparatorRow | None) -> dict[str, float | None]:
    if test is None:
        return {}
    found = {name: getattr(test, name) for name in ("bo_sat", "rs_sat_scf_stb", "api", "gas_gravity")}
    return found | {"gas_gravity": None} if _is_first_stage_only(test) else found


def _is_first_stage_only(test: SeparatorRow) -> bool:
    return test.rs_sat_scf_stb is None and test.first_stage_gor_scf_stb is not None


def _compared(test: SeparatorRow, baseline: Baseline) -> dict[str, float | Fitted | None]:
    """Return the residuals of a test's GOR and gravities, against the baseline of its own train.

    Those of the first stage's gas stand for all the gas, less surely the more of it the later stages free.
    """
    sto_sg = ln_ratio(test.api and specific_gravity(test.api), baseline.separator_sto_sg)
    if _is_first_stage_only(test):
        unmetered = 1 - bounded_gor(baseline.first_stage_gor_scf_stb) / bounded_gor(baseline.rs_sat_scf_stb)
        of_gas = (
            gor_residual(test.first_stage_gor_scf_stb, baseline.first_stage_gor_scf_stb),
            ln_ratio(test.gas_gravity, baseline.first_stage_gas_gravity),
        )
        gor, gravity = (None if one is None else Fitted(one, _UNMETERED_ERROR * unmetered) for one in of_gas)
        return dict(zip(OF_A_TRAIN, (gor, sto_sg, gravity), strict=True))
    of_all = (
        gor_residual(test.rs_sat_scf_stb, baseline.rs_sat_scf_stb),
        sto_sg,
        ln_ratio(test.gas_gravity, baseline.separator_gas_gravity),
    )
    return dict(zip(OF_A_TRAIN if test.separator else OF_A_FLASH, of_all, strict=True))


@dataclass(frozen=True)
class SeparatorCurves:
    """A simulated separator test or single flash, with its GOR and gravities corrected. Bo follows from them.

        Bo = (stock-tank density + k GOR x gas gravity) / saturated density x exp(balance_gap)

    with k = 2.18e-4 g/cm3 for each scf/stb. The gap is what a lab's own errors leave. It is expected to be none, and no
    neighbour informs it.
    """

    baseline: Baseline
    residuals: Corrections
    is_flash: bool

    @cached_property
    def _corrections(self) -> list[float]:
        return [self.residuals[name] for name in (OF_A_FLASH if self.is_flash else OF_A_TRAIN)]

    @cached_property
    def products(self) -> tuple[float, float, float]:
        """The total GOR in scf/stb, and the gravities of the stock-tank oil and of all the gas."""
        baseline, (of_gor, of_oil, of_gas) = self.baseline, self._corrections
        gor = corrected_gor(baseline.rs_sat_scf_stb, of_gor)
        return gor, baseline.separator_sto_sg * exp(of_oil), baseline.separator_gas_gravity * exp(of_gas)

    def mass_g_cm3(self, rs_scf_stb: Floats | float) -> Floats:
        """Return the mass of 1 cm3 of stock-tank oil with some of the gas."""
        _, sto_sg, gas_gravity = self.products
        return surface_mass_g_cm3(sto_sg, rs_scf_stb, gas_gravity)

    @cached_property
    def bo_sat(self) -> float:
        """Bo at Psat."""
        density = self.baseline.rho_sat_g_cm3 * exp(self.residuals["rho_sat"] - self.residuals["balance_gap"])
        return float(self.mass_g_cm3(self.products[0]) / density)

    @cached_property
    def endpoints(self) -> Mapping[str, float]:
        """Psat, and Bo, the total GOR, and the gravities of the stock-tank oil and of all the gas."""
        gor, sto_sg, gas_gravity = self.products
        return {
            "psat_psia": CceCurves(self.baseline, self.residuals).psat_psia,
            "bo_sat": self.bo_sat,
            "rs_sat_scf_stb": gor,
            "api": api_gravity(sto_sg),
            "gas_gravity": gas_gravity,
        }

    def by_stage(self, simulated: SurfaceProducts) -> dict[str, Floats]:
        """Share the corrected totals out among the stages, as the simulation does."""
        gor = simulated.stage_gor_scf_stb[:, 0]
        return {
            "gor_scf_stb": gor / (gor.sum() or 1) * self.endpoints["rs_sat_scf_stb"],
            "gas_gravity": simulated.stage_gas_gravity[:, 0] * exp(self._corrections[-1]),
        }


class SeparatorPrediction(Prediction[SeparatorCurves]):
    """The separator test of one oil, through one train."""

    test = "separator"
    title = "Separator test"
    priors = PRIORS
    needs = ("cce",)
    weighed_by = {"rho_sat": "the density (and so Bo)", "rs_sat": "the GOR"}  # noqa: RUF012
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
                    gas_gravity=test.gas_gravity,
                    first_stage_gor_scf_stb=test.first_stage_gor_scf_stb,
                )
                rows.setdefault(name, row)
        reported = from_psat_down(lab.reported_bo, lab.psat_psia) if lab.psat_psia else []
        own = rows.get(own_train) or SeparatorRow(separator=own_train, is_own_train=True)
        if not own.bo_sat and (bo := lab.saturation.bo_sat or (reported[0].bo if reported else None)):
            rs = own.rs_sat_scf_stb or (reported[0].rs_scf_stb if reported else None)
            rows[own_train] = own._replace(bo_sat=bo, rs_sat_scf_stb=rs)
        study.separator_results = [rows[name] for name in sorted(rows)]

    @staticmethod
    def simulated(simulation: Simulation) -> Mapping[str, float]:
        """Return Bo - 1, and the GOR and gravities of the single flash and of the study's own train."""
        b = simulation.baseline
        flash = bounded_gor(b.gor_scf_stb), b.sto_sg, b.gas_gravity
        train = bounded_gor(b.rs_sat_scf_stb), b.separator_sto_sg, b.separator_gas_gravity
        return {"bo_sat": b.bo_sat - 1, **dict(zip((*OF_A_FLASH, *OF_A_TRAIN), (*flash, *train), strict=True))}

    @staticmethod
    def is_simulated(simulation: Simulation) -> bool:
        """Ask for the train's products."""
        return simulation.baseline.separator_sto_sg > 0

    @staticmethod
    def residuals(lab: Accepted, study: Derived, simulation: Simulation, earlier: Corrections) -> Residuals:
        """Compare the test of the fluid's own train. Each is simulated through its own, so residuals carry over.

        Where the density was not measured, Bo gives it.
        """
        if not (test := study.own_separator_test):
            return {}
        baseline = simulation.baseline
        found = {name: value for name, value in _compared(test, baseline).items() if name not in earlier}
        if test.bo_sat and baseline.bo_sat > 1:
            found["bo_sat"] = ln_ratio(test.bo_sat - 1, baseline.bo_sat - 1)
        if test.bo_sat and "rho_sat" not in earlier:
            known, names = {**earlier, **values_of(found)}, OF_A_TRAIN if test.separator else OF_A_FLASH
            of_flash = {name: earlier.get(name, 0.0) for name in OF_A_FLASH}
            expected = dict(zip(OF_A_TRAIN, of_flash.values(), strict=True)) | of_flash
            curves = SeparatorCurves(baseline, expected | known | {"rho_sat": 0, "balance_gap": 0}, not test.separator)
            gas_share = 1 - float(curves.mass_g_cm3(0) / curves.mass_g_cm3(curves.products[0]))
            unmeasured = zip(names, (0.05 * gas_share, 0.005, 0.05 * gas_share), strict=True)
            error = hypot(*(size for name, size in unmeasured if name not in known))
            found["rho_sat"] = Fitted(log(curves.bo_sat / test.bo_sat), error)
        return found

    @staticmethod
    def is_complete(study: Derived) -> bool:
        """Ask for a measured Bo, from which the composition was not inferred."""
        return any(test.bo_sat for test in study.separator_results) and not study.is_inferred_from("bo_sat")

    @classmethod
    def measurements(cls, target: Target) -> list[Measured]:
        """Return the GOR, gravities and Bo of the fluid's test whose train is nearest to the one asked about."""
        if not (test := nearest_test(target)) or cls.is_hidden(target):
            return []
        baseline = (
            target.baseline if test.is_own_train else separated(target.simulation, parse_separator(test.separator))
        )
        compared = {name: found for name, found in _compared(test, baseline).items() if name not in target.covariates}
        known = values_of(compared)
        errors = [found.error if isinstance(found := compared[name], Fitted) else 0 for name in known]
        measured = [Measured.directly(known, np.hypot(errors, EXACT))]
        if test.bo_sat and "balance_gap" in cls.priors:

            def ln_bo(residuals: Corrections) -> Floats:
                return np.log([SeparatorCurves(baseline, residuals, not test.separator).bo_sat])

            measured.append(Measured(ln_bo, np.log([test.bo_sat]), np.array([EXACT]), ("rho_sat", *PRIORS)))
        return measured

    @classmethod
    def own_data_notes(cls, target: Target) -> list[str]:
        """Say whether this is a blind check."""
        return ["Blind check: this fluid's own separator test was hidden."] if cls.is_hidden(target) else []

    def curves_for(self, corrections: Corrections) -> SeparatorCurves:
        """Correct the simulation."""
        return SeparatorCurves(self.simulation.baseline, corrections, is_flash=not self.separator)

    def tables_at(self, pressure_psia: Floats | None) -> list[Table]:
        """Tabulate each stage's gas. The pressures are those of the train, whichever are asked for."""
        return [self._stages]

    @cached_property
    def _stages(self) -> Table:
        train = self.separator or ()
        simulated = separations(self.simulation, [train])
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
        lowest, highest = (
            log(1.1 * STANDARD_PSIA),
            log(max(np.nan_to_num(0.8 * self.psat_psia, nan=1500), 2 * STANDARD_PSIA)),
        )
        grid, step = np.linspace(highest, lowest, points, retstep=True)
        trials = np.array(list(combinations(grid, len(temperatures))))
        for _ in range(3):
            trains = [tuple(zip(np.exp(trial).tolist(), temperatures, strict=True)) for trial in trials]
            best = int(np.nan_to_num(separations(self.simulation, trains).sto_ft3).argmax())
            step /= 3
            around = np.array(np.meshgrid(*[np.arange(-2, 3)] * len(temperatures))).reshape(len(temperatures), -1).T
            trials = np.clip(trials[best] + step * around, lowest, highest)
        return tuple((round(psia, 1), degf) for psia, degf in trains[best])

    def details(self) -> Mapping[str, object]:
        """Give the best stage pressures, and the Bo that they would give."""
        best = replace(self.curves, baseline=separated(self.simulation, self.best_train))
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

    def candidates(self) -> list[PossibleMeasurement[SeparatorCurves]]:
        """Offer Bo and the GOR of this train."""

        def endpoint(words: str, name: str) -> PossibleMeasurement[SeparatorCurves]:
            return PossibleMeasurement(words, None, lambda curves: curves.endpoints[name], _READING_ERRORS[name])

        return [endpoint("separator Bo", "bo_sat"), endpoint("separator GOR", "rs_sat_scf_stb")]
