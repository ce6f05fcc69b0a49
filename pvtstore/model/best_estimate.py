"""The best estimate of one oil: the lab's results where there are some, and predictions elsewhere."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from pvtstore.lab import Fluid
from pvtstore.messages import Message
from pvtstore.model.bands import Table
from pvtstore.model.derived.rows import Derived
from pvtstore.model.inference.target import Target
from pvtstore.model.key_results import KeyResult, key_results
from pvtstore.model.notes import target_notes
from pvtstore.model.predictor import Predictor, Request
from pvtstore.model.properties import TESTS
from pvtstore.model.properties.bo import BoPrediction, FlashedBoCurves
from pvtstore.model.properties.cce import CcePrediction
from pvtstore.model.properties.prediction import Prediction
from pvtstore.model.properties.pressures import checked_pressures
from pvtstore.model.source import Source
from pvtstore.model.targets import lab_data
from pvtstore.results import ResultWithCurves


@dataclass(frozen=True, repr=False)
class BestEstimate(ResultWithCurves):
    """One oil's lab data, and the predictions that use all of it."""

    fluid: Fluid
    tests: dict[str, Prediction[Any]]
    reservoir_pressure_psia: float | None
    cautions: list[str]
    """Whether the composition is inferred or contaminated, what a what-if changed, and what QC kept out."""

    @property
    def results(self) -> list[KeyResult]:
        """Psat, and Bo, Rs, density, viscosity and co there and at reservoir pressure."""
        return key_results(self.tests, self.reservoir_pressure_psia)

    @property
    def cce(self) -> CcePrediction:
        """The constant composition expansion."""
        return cast(CcePrediction, self.tests["cce"])

    @property
    def bo(self) -> BoPrediction:
        """Bo, Rs and density against pressure."""
        return cast(BoPrediction, self.tests["bo"])

    @property
    def study(self) -> Derived:
        """The oil's derived rows."""
        return self.cce.target.study

    @property
    def bo_curves(self) -> FlashedBoCurves:
        """The expected Bo, Rs and density, on the basis that a simulator needs."""
        return cast(FlashedBoCurves, self.bo.curves)

    @property
    def basis(self) -> dict[str, str]:
        """Say of each result whether it was measured or predicted."""
        lab = {name: value for test in self.tests.values() for name, value in test.lab_endpoints.items()}
        measured = {
            "psat": lab.get("psat_psia"),
            "saturated_density": lab.get("rho_sat_g_cm3"),
            "single_phase_cce": lab.get("co_sat_per_psi"),
            "two_phase_cce": lab.get("p2_psia"),
            "bo_at_psat": lab.get("bo_sat"),
            "rs_at_psat": lab.get("rs_sat_scf_stb"),
            "viscosity_at_psat": lab.get("viscosity_sat_cp"),
            "bo_below_psat": len(self.bo_curves.lab.measured_shares) and lab.get("bo_sat"),
        }
        return {name: "measured" if known else "predicted" for name, known in measured.items()}

    @cached_property
    def bo_table(self) -> Table:
        """Bo, Rs and density in order of rising pressure, with what each row rests on."""
        table, basis, stages = self.bo.table, self.basis, self.bo_curves.lab
        columns = {"bo": table.bo, "rs_scf_stb": table.rs_scf_stb, "oil_density_g_cm3": table.density_g_cm3}
        measured = "measured" if basis["rs_at_psat"] == "measured" else "measured Bo, predicted Rs"
        at_psat, above = "predicted", "predicted"
        if basis["bo_at_psat"] == "measured":
            at_psat, above = measured, f"measured Bo at Psat, {basis['single_phase_cce']} Vr"
        below = ["predicted"] * (len(stages.shares) - 1)
        if basis["bo_below_psat"] == "measured":
            below = [measured if share in stages.measured_shares else "interpolated" for share in stages.shares[:0:-1]]
        rows = [*below, at_psat, *[above] * (len(table.pressure_psia) - len(stages.shares))]
        return replace(table, name="bo", columns=columns, basis=rows)


def best_estimate(
    source: Source, fluid: str | Fluid, target: Target, reservoir_pressure_psia: float | None = None
) -> BestEstimate:
    """Predict every test of a fluid, with all of its own data."""
    lab = target.lab or lab_data(source, fluid)
    if reservoir_pressure_psia is not None:
        checked_pressures(reservoir_pressure_psia)
    pressure = reservoir_pressure_psia or lab.sample.reservoir_pressure_psia
    tests = Predictor(source, Request(basis="whitson-torp")).predict_tests(target, TESTS)
    estimate = BestEstimate(lab, tests, pressure, target_notes(source, target, blind=False))
    if not (notes := _free_gas_notes(estimate)):
        return estimate
    cce = replace(estimate.cce, notes=[*estimate.cce.notes, *notes])
    return replace(estimate, tests=tests | {"cce": cce}, cautions=estimate.cautions + notes)


def _free_gas_notes(estimate: BestEstimate) -> list[str]:
    """If a predicted Psat is above the reservoir pressure, give the oil that is left in solution there."""
    pressure, target = estimate.reservoir_pressure_psia, estimate.cce.target
    if not pressure or pressure >= estimate.cce.psat_psia or target.baseline.matched or target.what_if:
        return []
    saturated = estimate.bo_curves.at(np.array([pressure]))
    note = Message(
        "The predicted Psat is above the reservoir's {p_psia:g}, so the GOR probably includes free gas. The oil that "
        "is saturated there has an Rs of {rs_scf_stb:.0f} and a Bo of {bo:.3f}. For all of its results, give "
        "--saturated in place of the GOR.",
        p_psia=pressure,
        rs_scf_stb=float(saturated["rs_scf_stb"][0]),
        bo=float(saturated["bo"][0]),
    )
    return [note]
