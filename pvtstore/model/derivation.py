"""From a fluid's lab data to its derived rows: QC, fits, simulations, descriptors and residuals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256

import numpy as np

from pvtstore.lab import CcePoint, Fluid, Measurement, Override, Sample, Study
from pvtstore.model.bo_data import measured_bo
from pvtstore.model.curves import cce_fit, normalised
from pvtstore.model.descriptors import describe, oil_kind
from pvtstore.model.residuals import Accepted, residuals
from pvtstore.model.rows import NO_TEMPERATURE, Derived, SlateRow, StudyKey, Summary
from pvtstore.physics.characterisation import characterise
from pvtstore.physics.constants import SLATE
from pvtstore.physics.equilibrium import why_no_bubble_point
from pvtstore.physics.simulation import DEFAULT_SEPARATOR, Case, Simulation, format_separator, simulate
from pvtstore.physics.slate import Slate
from pvtstore.qc.cce import Screening, screen_cce
from pvtstore.qc.checks import CHECKS
from pvtstore.qc.inspection import Inspection
from pvtstore.qc.liberation import basis_test, check_liberation, check_reported_bo
from pvtstore.qc.sample import check_sample
from pvtstore.qc.saturation import check_psat, saturated_density, stated_psat


@np.errstate(all="ignore")  # absurd lab values give NaN, which the checks turn into flags
def derive(fluids: Sequence[Fluid], tolerances: Mapping[str, float]) -> list[Derived]:
    """Derive the rows of every study of every fluid. The simulator runs on them all together."""
    by_fluid = [
        [_Derivation(fluid, study, tolerances, primary=i == 0) for i, study in enumerate(fluid.studies() or [None])]
        for fluid in fluids
    ]
    studies = [study for siblings in by_fluid for study in siblings]
    untuned = [(study, study.case) for study in studies if study.case]
    for (study, _), simulation in zip(untuned, simulate([case for _, case in untuned]), strict=True):
        study.take_untuned(simulation)
    matched = [
        (study, replace(study.case, bubble_point=point))
        for siblings in by_fluid
        for study in siblings
        if study.case and (point := _nearest_bubble_point(study, siblings))
    ]
    for (study, _), simulation in zip(matched, simulate([case for _, case in matched]), strict=True):
        study.simulations += [simulation] if simulation else []
    return [study.finish() for study in studies]


def _nearest_bubble_point(study: "_Derivation", siblings: list["_Derivation"]) -> tuple[float, float] | None:
    """Return the sample's accepted bubble point nearest to the study's temperature."""
    points = [(s.study.temperature_degF, s.psat) for s in siblings if s.psat and s.inspection.passes("psat")]
    return min(points, key=lambda point: abs(point[0] - study.study.temperature_degF), default=None)


class _Derivation:
    """One study on its way through `derive`."""

    def __init__(self, fluid: Fluid, study: Study | None, tolerances: Mapping[str, float], *, primary: bool) -> None:
        self.fluid, self.primary = fluid, primary
        self.study = study or Study(NO_TEMPERATURE, tuple(r for r in fluid.records if isinstance(r, Measurement)))
        self.inspection = inspection = Inspection(tolerances, self.study.all(Override))
        self.slate = check_sample(inspection, fluid, study)
        self.psat = stated_psat(inspection, self.study)
        self.stages = check_liberation(inspection, self.study, self.psat)
        self.test = basis_test(inspection, self.study, self.stages)
        self.reported = check_reported_bo(inspection, self.study, self.psat)
        self.separator = (self.test.stages if self.test else ()) or DEFAULT_SEPARATOR
        self.case = Case(self.slate, self.study.temperature_degF, self.separator) if self.slate else None
        self.simulations: list[Simulation] = []
        self.kind = "gas condensate" if self.study.saturation.dew_point else "unknown"

    def take_untuned(self, simulation: Simulation | None) -> None:
        if simulation:
            self.simulations.append(simulation)
            if self.psat:
                check_psat(self.inspection, self.psat, simulation.baseline)

    def finish(self) -> Derived:
        derived = Derived(StudyKey(self.fluid.fluid_id, self.study.temperature_degF))
        if self.slate:
            self._check_solved(self.slate)
            columns = np.array([self.slate.z, self.slate.mw, self.slate.sg]).T.tolist()
            derived.slates = [SlateRow(name, *row) for name, row in zip(SLATE, columns, strict=True)]
        lab = self._accepted()
        derived.screened_points, derived.bo_curves = lab.cce.points, list(lab.bo)
        if lab.psat_psia and (lab.cce.tait or lab.cce.y_function):
            derived.cce_fits = [cce_fit(lab.psat_psia, lab.cce.tait, lab.cce.y_function)]
            derived.normalised_curves = normalised(derived.cce_fits[0])
        if self.slate and self.simulations:
            best = self.simulations[-1]
            derived.descriptors = [describe(self.slate, best.baseline, best.sensitivities, lab.psat_psia, lab.flash)]
            derived.sensitivities = best.sensitivities
            derived.baselines = [simulation.baseline for simulation in self.simulations]
            derived.baseline_stages = [stage for simulation in self.simulations for stage in simulation.stages]
            derived.residuals = [residuals(lab, simulation) for simulation in self.simulations]
            self.kind = oil_kind(derived.descriptors[0])
        derived.qc_flags = list({flag[:2]: flag for flag in self.inspection.flags}.values())
        derived.studies = [self._summary(derived, lab)]
        return derived

    def _check_solved(self, slate: Slate) -> None:
        self.inspection.checked.add("eos_failed")
        if self.simulations:
            return
        why = why_no_bubble_point(characterise(Slate.batch([slate])), self.study.temperature_degF)
        if why == "no bubble point":
            message = (
                "The equation of state finds no bubble point above atmospheric pressure, or cannot expand the "
                "oil from it. Check that the composition is a live reservoir fluid's."
            )
            self.inspection.flag("eos_failed", message)
        else:
            self.kind = why
            message = f"At {self.study.temperature_degF:g} F this composition is a {why}; pvtstore predicts oils."
            self.inspection.flag("not_an_oil", message)

    def _accepted(self) -> Accepted:
        """Finish the checks, and gather what passed them."""
        inspection = self.inspection
        baseline = self.simulations[-1].baseline if self.simulations else None
        cce = screen_cce(inspection, self.study, self.psat, baseline)
        density = baseline and saturated_density(inspection, self.study, self.psat, cce.tait, baseline)
        psat = self.psat if inspection.passes("psat") else None
        flash = self.fluid.sample if inspection.passes("flash") else Sample()
        override = inspection.decision()
        if override and override.decision == "reject":
            inspection.flag("rejected", f"An engineer rejected the study: {override.reason}")
        elif psat and inspection.passes("fluid"):
            bo = measured_bo(cce.points, self.stages, self.test, self.reported)
            return Accepted(psat, density or None, cce, flash, self.test, bo)
        elif self.psat is None and inspection.passes("fluid"):
            return Accepted(None, density or None, cce, flash, self.test, measured_bo([], [], None, self.reported))
        unused = Screening([point._replace(used=False) for point in cce.points])
        return Accepted(psat, None, unused, flash, None, [])

    def _summary(self, derived: Derived, lab: Accepted) -> Summary:
        pending = [flag for flag in derived.qc_flags if flag.state != "accepted"]
        failed = any(f.blocks and f.pressure_psia is None and CHECKS[f.check_code].blocks != "nothing" for f in pending)
        own = derived.own_residuals if derived.residuals else None
        points = [(round(p.pressure_psia), round(p.relative_volume or 0, 4)) for p in self.study.all(CcePoint)]
        return Summary(
            is_primary=self.primary,
            field=self.fluid.sample.field,
            kind=self.kind,
            qc_state="fail" if failed else "warn" if pending else "pass",
            has_cce=bool(derived.cce_fits and own),
            has_bo=bool(own and (own.swelling is not None or own.shrinkage_low is not None)),
            cce_hash=sha256(repr(points).encode()).hexdigest()[:16] if len(points) > 4 else None,
            psat_psia=lab.psat_psia,
            rho_sat_g_cm3=lab.rho_sat_g_cm3,
            separator=format_separator(self.separator),
            not_checked=" ".join(sorted(CHECKS.keys() - self.inspection.checked - {"duplicate_study"})),
        )
