"""From a fluid's lab data to its derived rows: QC, fits, simulations, descriptors and residuals.

A study is simulated up to four times: untuned and matched to Psat, with its measured composition and with one
inferred from its flash data. The inferred pair lets it inform oils that have no composition, like for like.

A batch of simulations costs little more than one, so they run in two rounds: a study's own, and then the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import hypot, log

import numpy as np

from pvtstore.lab import Fluid, Study
from pvtstore.model.derived.inferred_composition import Inferred, PsatMiss, infer, typical_oils
from pvtstore.model.derived.normalised import cce_fit, normalised
from pvtstore.model.derived.residuals import misses
from pvtstore.model.derived.rows import (
    Derived,
    InferenceError,
    MeasuredEndpoint,
    Residuals,
    SlateRow,
    StudyKey,
    Summary,
)
from pvtstore.model.neighbours.descriptors import describe, oil_kind
from pvtstore.model.properties import TESTS, predicted_test
from pvtstore.names import field_key
from pvtstore.physics.constants import SLATE
from pvtstore.physics.simulation import DEFAULT_SEPARATOR, Case, Separator, Simulation, format_separator, simulate
from pvtstore.physics.slate import Slate
from pvtstore.qc.accepted import Accepted
from pvtstore.qc.review import Review


@dataclass
class _Study:
    """One study on its way through `derive`."""

    review: Review
    is_primary: bool
    slate: Slate | None
    inferred: Inferred | None = None
    bubble_point: tuple[float, float] | None = None
    """The degrees F and psia of the sample's accepted bubble point that is nearest in temperature."""
    simulations: list[Simulation] = field(default_factory=list)
    alternatives: list[Simulation] = field(default_factory=list)

    @property
    def separator(self) -> Separator:
        """The train that Bo is given for: its own test's, or that of its own flash data if it has no composition."""
        review = self.review
        if review.separator_test and review.separator_test.stages:
            return review.separator_test.stages
        flash = review.flash
        is_described_by_flash = flash.gor_scf_stb or ((flash.api or flash.gas_gravity) and not review.dl)
        return () if review.slate is None and is_described_by_flash and not review.separator_test else DEFAULT_SEPARATOR

    def case(self, slate: Slate, *, inferred: bool, matched: bool) -> Case:
        bubble_point = self.bubble_point if matched else None
        return Case(slate, self.review.study.temperature_degF, self.separator, bubble_point, inferred=inferred)

    def cases(self, slate: Slate, *, inferred: bool) -> list[Case]:
        """Return the untuned case, and the matched one if there is a bubble point."""
        tunings = (False, True) if self.bubble_point else (False,)
        return [self.case(slate, inferred=inferred, matched=matched) for matched in tunings]

    @property
    def own(self) -> Simulation | None:
        """The simulation that its own predictions start from."""
        own = [s for s in self.simulations if s.baseline.inferred == bool(self.inferred)]
        return own[-1] if own else None


@np.errstate(all="ignore")  # absurd lab values give NaN, which the checks turn into flags
def derive(
    fluids: Sequence[Fluid],
    tolerances: Mapping[str, float],
    *,
    as_neighbours: bool = True,
    psat_miss: PsatMiss | None = None,
) -> list[Derived]:
    """Derive the rows of every study of every fluid. The simulator runs on them all together.

    Fluids that are only to be predicted, and not to serve `as_neighbours`, need no inferred pair of simulations.
    `psat_miss` is what their neighbours expect, for a composition that is inferred from Psat.
    """
    reviews = [[Review(fluid, study, tolerances) for study in _studies_of(fluid)] for fluid in fluids]
    samples = [[_Study(review, i == 0, review.slate) for i, review in enumerate(sample)] for sample in reviews]
    studies = [study for sample in samples for study in sample]
    _infer_compositions(samples, psat_miss)
    _simulate_own(samples)
    _simulate_others(studies, as_neighbours=as_neighbours)
    return [_rows(study) for study in studies]


def _studies_of(fluid: Fluid) -> Sequence[Study | None]:
    """Return a fluid's studies. One with no temperature has none, and is reviewed all the same."""
    return fluid.studies() or (None,)


def _infer_compositions(samples: list[list[_Study]], psat_miss: PsatMiss | None) -> None:
    """Give each sample without a composition one, from its first study that has enough results."""
    chosen = [
        (sample, study)
        for sample in samples
        if (study := next((study for study in sample if study.review.can_be_inferred), None))
    ]
    found = infer([study.review for _, study in chosen], [study.separator for _, study in chosen], psat_miss)
    for (sample, _), inferred in zip(chosen, found, strict=True):
        for study in sample:
            if study.review.inspection.passes("fluid"):
                study.slate, study.inferred = inferred.slate, inferred


def _nearest_bubble_point(own: _Study, sample: list[_Study]) -> tuple[float, float] | None:
    measured = {study.review.study.temperature_degF: psat for study in sample if (psat := study.review.psat_psia)}
    nearest = min(measured, key=lambda temperature: abs(temperature - own.review.study.temperature_degF), default=None)
    return None if nearest is None else (nearest, measured[nearest])


def _simulate_own(samples: list[list[_Study]]) -> None:
    """Simulate each study's own composition. If the untuned Psat discredits a lab's, match again without that one."""

    def run(studies: list[_Study]) -> None:
        cases = [(s, case) for s in studies if s.slate for case in s.cases(s.slate, inferred=bool(s.inferred))]
        for study, simulation in _solved(cases, with_sensitivities=True):
            study.simulations.append(simulation)

    for sample in samples:
        for study in sample:
            study.bubble_point = _nearest_bubble_point(study, sample)
    run([study for sample in samples for study in sample])
    again = []
    for sample in samples:
        for study in sample:
            if study.simulations and not (first := study.simulations[0].baseline).matched:
                study.review.compare_with_untuned(first)
        for study in sample:
            if (accepted := _nearest_bubble_point(study, sample)) != study.bubble_point:
                study.bubble_point, study.simulations = accepted, []
                again.append(study)
    run(again)


def _simulate_others(studies: list[_Study], *, as_neighbours: bool) -> None:
    """Simulate the typical oil of each analysed one, and the other compositions that an inferred one could have."""
    analysed = [(study, study.own.baseline) for study in studies if as_neighbours and study.own and not study.inferred]
    slates = typical_oils([(study.review.flash, baseline) for study, baseline in analysed])
    typical = [
        (study, case)
        for (study, _), slate in zip(analysed, slates, strict=True)
        for case in study.cases(slate, inferred=True)
    ]
    alternatives = [
        (study, study.case(slate, inferred=True, matched=study.own.baseline.matched))
        for study in studies
        if study.inferred and study.own
        for slate in study.inferred.alternatives
    ]
    for study, simulation in _solved(typical + alternatives):
        (study.alternatives if study.inferred else study.simulations).append(simulation)


def _solved(cases: list[tuple[_Study, Case]], *, with_sensitivities: bool = False) -> list[tuple[_Study, Simulation]]:
    simulations = simulate([case for _, case in cases], with_sensitivities=with_sensitivities)
    return [(study, simulation) for (study, _), simulation in zip(cases, simulations, strict=True) if simulation]


def _rows(study: _Study) -> Derived:
    review, slate, own = study.review, study.slate, study.own
    lab = review.finish(own)
    derived = Derived(StudyKey(review.fluid.fluid_id, review.study.temperature_degF))
    derived.qc_flags, derived.screened_points = review.flags, lab.cce.points
    for test in TESTS:
        predicted_test(test).keep_rows(lab, study.separator, derived)
    if slate:
        derived.slates = [
            SlateRow(component=name, mole_fraction=z, mw=mw, sg=sg)
            for name, z, mw, sg in zip(SLATE, slate.z.tolist(), slate.mw.tolist(), slate.sg.tolist(), strict=True)
        ]
    if lab.psat_psia and (lab.cce.tait or lab.cce.y_function):
        derived.cce_fits = [cce_fit(lab.psat_psia, lab.cce.tait, lab.cce.y_function)]
        derived.normalised_curves = normalised(derived.cce_fits[0])
    if slate and own:
        derived.descriptors = [describe(slate, own.baseline, own.sensitivities, lab.psat_psia, lab.flash)]
        derived.sensitivities, derived.baseline_stages = own.sensitivities, own.stages
        derived.baselines = [simulation.baseline for simulation in study.simulations]
        derived.residuals = [_residuals(study, lab, derived, simulation) for simulation in study.simulations]
        derived.inference_errors = _inference_errors(own, study.alternatives, derived.key.temperature_degF)
    derived.studies = [_summary(study, lab, derived)]
    measured = {name: value for test in TESTS for name, value in predicted_test(test).measured(derived).items()}
    derived.measured_endpoints = [MeasuredEndpoint(quantity=n, value=v) for n, v in sorted(measured.items()) if v]
    return derived


def _residuals(study: _Study, lab: Accepted, derived: Derived, simulation: Simulation) -> Residuals:
    """Gather the residuals of every predicted test into one row."""
    baseline = simulation.baseline
    same_oil = [other.baseline for other in study.simulations if other.baseline.inferred == baseline.inferred]
    untuned = next((other for other in same_oil if not other.matched), None)
    found = misses(lab.flash, baseline, untuned, derived.key.temperature_degF)
    for test in TESTS:
        found |= predicted_test(test).residuals(lab, derived, simulation)
    return Residuals(matched=baseline.matched, inferred=baseline.inferred, kij_offset=baseline.kij_offset, **found)


def _inference_errors(own: Simulation, alternatives: list[Simulation], temperature_degF: float) -> list[InferenceError]:
    """Add up, as variances, how far each simulated value moves with each alternative composition."""
    errors: dict[str, float] = {}
    for test in TESTS if alternatives else ():
        values = predicted_test(test).simulated(own, temperature_degF)
        others = [predicted_test(test).simulated(other, temperature_degF) for other in alternatives]
        for name, value in values.items():
            errors[name] = hypot(*(log(other[name] / value) for other in others if other[name] > 0 and value > 0))
    return [InferenceError(quantity=name, error=error) for name, error in sorted(errors.items())]


def _summary(study: _Study, lab: Accepted, derived: Derived) -> Summary:
    review, sample = study.review, study.review.fluid.sample
    own = derived.own_residuals if derived.residuals else None
    results = ["psat"] if own and (own.psat is not None or own.rho_sat is not None) else []
    for test in TESTS:
        names = predicted_test(test).priors.keys() - {"psat", "rho_sat"}
        if own and any(getattr(own, name) is not None for name in names):
            results.append(test)
    return Summary(
        is_primary=study.is_primary,
        field=sample.field,
        kind=oil_kind(derived.descriptors[0]) if derived.descriptors else review.not_an_oil or "unknown",
        qc_state=review.state,
        has_cce=bool(derived.cce_fits and own),
        has_bo=bool(own and (own.bo_sat is not None or own.shrinkage_low is not None)),
        cce_hash=review.cce_hash,
        psat_psia=lab.psat_psia,
        rho_sat_g_cm3=lab.rho_sat_g_cm3,
        separator=format_separator(study.separator),
        not_checked=" ".join(review.not_checked),
        synthetic=bool(sample.synthetic),
        field_key=field_key(sample.field),
        inferred_from=" ".join(study.inferred.inferred_from) if study.inferred else None,
        reservoir_pressure_psia=sample.reservoir_pressure_psia,
        results=" ".join(results),
    )
