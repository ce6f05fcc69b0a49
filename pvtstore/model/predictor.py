"""Predictions of any test, by any method, from an archive's stored rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import exp
from typing import TYPE_CHECKING, Any

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.errors import PredictionError
from pvtstore.fluid_types import FluidType
from pvtstore.methods import (
    CORRELATION_METHODS,
    EQUATIONS_OF_STATE,
    GAS_CORRELATION_METHODS,
    LEARNERS,
    Basis,
    Inputs,
    methods_for,
)
from pvtstore.model.inference.estimate import Measured
from pvtstore.model.inference.lim import Surroundings, WeightedEstimate
from pvtstore.model.inference.target import Target
from pvtstore.model.neighbours.ranking import Family, Neighbourhood
from pvtstore.model.notes import free_gas_notes, neighbour_notes, target_notes
from pvtstore.model.properties import predicted_test, predicted_tests
from pvtstore.model.properties.prediction import Prediction
from pvtstore.model.properties.separator import asked_train
from pvtstore.model.search import Search
from pvtstore.model.source import Source
from pvtstore.model.what_if import Scenario, scenario
from pvtstore.physics.simulated import Simulation

if TYPE_CHECKING:
    from pvtstore.model.baselines.learnt import Learner

_ODDS_RELATED = 20.0  # before its own results are seen, that the target behaves as its neighbours do


@dataclass(frozen=True, kw_only=True)
class Request:
    """How tests are to be predicted."""

    method: str = "lim"
    pressures_psia: Floats | None = None
    inputs: Inputs = "normal"
    basis: Basis = "conventional"
    """That of Bo below Psat. The lab's curves are stored, and methods are scored, on the conventional one."""
    search: bool = False
    """Whether a tree learner searches for its settings."""


class Predictor:
    """Predicts tests from one version of an archive. `fluid_ids` are all that it will be asked about."""

    def __init__(self, source: Source, request: Request | None = None, fluid_ids: Sequence[str] = ()) -> None:
        self.source, self.request, self.fluid_ids = source, request or Request(), fluid_ids

    def predict(self, target: Target, test: str = "cce") -> Prediction[Any]:
        """Predict one test of one target."""
        return self.predict_tests(target, [test])[test]

    def predict_solved(self, target: Target, tests: Sequence[str]) -> dict[str, Prediction[Any]]:
        """Predict those of some tests whose experiments the equation of state solves. QC flags the others."""
        solved = [test for test in tests if _is_simulated(test, target.study.type, target.simulation)]
        return self.predict_tests(target, solved or tests)

    def predict_tests(self, target: Target, tests: Sequence[str]) -> dict[str, Prediction[Any]]:
        """Predict some tests of one target. Each comes out the same whichever others are asked for."""
        return self.predict_around(Search(self.source, target), tests)

    def predict_around(self, search: Search, tests: Sequence[str]) -> dict[str, Prediction[Any]]:
        """Predict some tests of the target of a search, which several methods may share."""
        method, fluid_type = self.request.method, search.target.study.type
        for test in tests:
            if method not in (methods := methods_for(predicted_test(test, fluid_type).test, fluid_type.name)):
                raise PredictionError(
                    f"The test {test} of {fluid_type.with_article} has no method {method!r}. "
                    f"Choose from {', '.join(methods)}."
                )
        fluid = _Fluid(search, self.request, tests)
        if method in GAS_CORRELATION_METHODS:
            from pvtstore.model.baselines.gas_correlations import correlated_gas

            return {test: correlated_gas(fluid.predict(test), method) for test in tests}
        if method in EQUATIONS_OF_STATE:
            from pvtstore.model.baselines.eos import untuned_eos

            return {test: untuned_eos(fluid.predict(test), method) for test in tests}
        if method in CORRELATION_METHODS:
            from pvtstore.model.baselines.correlated import correlated

            return {test: correlated(fluid.predict(test), method) for test in tests}
        if method in LEARNERS:
            return {test: self._learner.predict(fluid.predict(test)) for test in tests}
        return {test: fluid.predict(test) for test in tests}

    @cached_property
    def _learner(self) -> "Learner":
        from pvtstore.model.baselines.learnt import Learner

        request = self.request
        return Learner(self.source, request.method, request.inputs, self.fluid_ids, search=request.search)


class _Fluid:
    """One target among its neighbours, and the joint estimate of which each of some `tests` is a view.

    A blind check has an estimate of its own, from which every test that the lab ran in full is hidden.
    """

    def __init__(self, search: Search, request: Request, tests: Sequence[str]) -> None:
        self.search, self.source, self.target, self.request = search, search.source, search.target, request
        self.kinds = predicted_tests(self.target.study.type)
        self.asked = tests
        # Only lim and the learners, which take their Psat from it, draw on the neighbours' residuals.
        self.kriges = request.method == "lim" or request.method in LEARNERS
        self._estimates: dict[bool, WeightedEstimate] = {}

    @cached_property
    def near(self) -> Neighbourhood:
        if self.request.method == "lim-paper":
            return self.search.nearest_with_cce()
        return self.search.candidates() if self.kriges else self.search.nearest

    @cached_property
    def surroundings(self) -> Surroundings:
        return self.search.surroundings(self.near)

    @cached_property
    def scenario(self) -> Scenario:
        return scenario(self.target, lambda name: self.estimate(blind=False).estimate.of(name))

    def estimate(self, *, blind: bool) -> WeightedEstimate:
        """Estimate the residuals that the asked tests read, and any others that the fluid's own results bear on."""
        if blind not in self._estimates:
            self._estimates[blind] = self._estimated(replace(self.target, blind=blind))
        return self._estimates[blind]

    def _estimated(self, target: Target) -> WeightedEstimate:
        uses_own_results = self.kriges or self.request.method in ("lim-paper", "eos")
        belief, own = self.search.belief, self._measurements(target) if uses_own_results else {}
        measurements = [measured for of_test in own.values() for measured in of_test]
        if self.request.method == "lim-paper":
            from pvtstore.model.baselines.lim_paper import lim_paper

            return lim_paper(self.source, belief, self.near, own.get("cce", []))
        if not self.kriges:
            from pvtstore.model.baselines.eos import matched_eos

            return matched_eos(belief, measurements)
        tests = {*self.asked, *own, *(["separator"] if target.what_if else [])}
        kriged = self.surroundings.kriged(belief.residuals_of(tests | {n for t in tests for n in self.kinds[t].needs}))
        estimate, weights = kriged.estimate, kriged.weights
        for test, of_test in own.items():  # the neighbours count only as far as they predict the fluid's own results
            names = belief.residuals_of([test])
            estimate, share = estimate.against(belief.unaided, names, of_test, _ODDS_RELATED)
            weights[:, estimate.places(names)] *= share
        return WeightedEstimate(estimate.given(measurements), weights)

    def _measurements(self, target: Target) -> dict[str, list[Measured]]:
        """Return the fluid's own results, by test: at this temperature, and at the nearest other."""
        found = {}
        for test, kind in self.kinds.items():
            if _is_simulated(test, target.study.type, target.simulation):
                sibling = None if kind.is_hidden(target) else target.from_sibling(kind.priors)
                found[test] = [one for one in (*kind.measurements(target), sibling) if one and len(one.values)]
        return {test: measurements for test, measurements in found.items() if measurements}

    def predict(self, test: str) -> Prediction[Any]:
        """Return one test's view of the estimate."""
        study, near = self.target.study, self.near
        kind = self.kinds[test]
        if not all(_is_simulated(test, study.type, one) for one in (study.simulation, self.scenario.simulation)):
            raise PredictionError(
                f"The equation of state cannot solve the {kind.title.lower()} of fluid {study.key.fluid_id}."
            )
        target = replace(self.target, blind=kind.is_hidden(self.target))
        whole, names = self.estimate(blind=target.blind), self.search.belief.residuals_of([test, *kind.needs])
        joint = self.scenario.applied_to(whole.estimate, self.search.belief)
        estimate = joint.marginal(names)
        weights = dict(zip(estimate.quantities, whole.weights[:, whole.estimate.places(names)].T, strict=True))
        main = kind.main_residuals(target)
        weighed_by = next((name for name in main if weights[name].any()), next(iter(main)))
        has_weight = np.any(list(weights.values()), 0)
        listed = np.flatnonzero(has_weight | (np.arange(len(has_weight)) < len(near.ranking)))
        estimate = replace(estimate, from_neighbours=estimate.from_neighbours[listed])
        notes = kind.own_data_notes(target) + target_notes(self.source, target, blind=target.blind)
        notes += free_gas_notes(target, self.scenario.simulation.baseline.psat_psia * exp(estimate.expected["psat"]))
        if self.kriges:
            notes += neighbour_notes(self.surroundings, target, main, weights)
        return kind(
            method=self.request.method,
            archive_version=self.source.version,
            synthetic=bool(study.summary.synthetic),
            tier=near.tier.without_advice() if study.is_tested else near.tier,
            family=Family(study.summary.kind, int((self.surroundings.in_family > 0).sum())),
            neighbours=near.neighbours(listed.tolist(), weights[weighed_by][listed].tolist()),
            weights_in=main[weighed_by],
            notes=notes,
            target=target,
            simulation=self.scenario.simulation,
            separator=asked_train(target),
            estimate=estimate if self.kriges else estimate.mean_alone(),
            joint=joint,
            pressures_psia=self.request.pressures_psia,
            basis=self.request.basis,
            of_the_change=self.scenario.results if test == "cce" else {},
        )


def _is_simulated(test: str, fluid_type: FluidType, simulation: Simulation) -> bool:
    names = (test, *predicted_test(test, fluid_type).needs)
    return all(predicted_test(name, fluid_type).is_simulated(simulation) for name in names)
