"""Predictions of any test, by any method, from an archive's stored rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.errors import PredictionError
from pvtstore.methods import CORRELATION_METHODS, EQUATIONS_OF_STATE, LEARNERS, Basis, Inputs, methods_for
from pvtstore.model.inference.belief import Belief
from pvtstore.model.inference.estimate import Estimate
from pvtstore.model.inference.lim import Blend, Surroundings
from pvtstore.model.inference.swelling import Normal
from pvtstore.model.inference.target import Target
from pvtstore.model.neighbours.ranking import Family, Neighbourhood
from pvtstore.model.notes import neighbour_notes, target_notes
from pvtstore.model.properties import predicted_test
from pvtstore.model.properties.prediction import Prediction
from pvtstore.model.properties.separator import asked_train
from pvtstore.model.search import Search
from pvtstore.model.source import Source
from pvtstore.model.what_if import Scenario, scenario

if TYPE_CHECKING:
    from pvtstore.model.baselines.learnt import Learner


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

    def predict_tests(self, target: Target, tests: Sequence[str]) -> dict[str, Prediction[Any]]:
        """Predict some tests of one target. Each comes out the same whichever others are asked for."""
        return self.predict_around(Search(self.source, target), tests)

    def predict_around(self, search: Search, tests: Sequence[str]) -> dict[str, Prediction[Any]]:
        """Predict some tests of the target of a search, which several methods may share."""
        method, oil = self.request.method, _Oil(search, self.request)
        for test in tests:
            if method not in methods_for(predicted_test(test).test):
                raise PredictionError(
                    f"The test {test} has no method {method!r}. Choose from {', '.join(methods_for(test))}."
                )
        if method in EQUATIONS_OF_STATE:
            from pvtstore.model.baselines.eos import untuned_eos

            return {test: untuned_eos(oil.predict(test), method) for test in tests}
        if method in CORRELATION_METHODS:
            from pvtstore.model.baselines.correlated import correlated

            return {test: correlated(oil.predict(test), method) for test in tests}
        if method in LEARNERS:
            return {test: self._learner.predict(oil.predict(test)) for test in tests}
        return {test: oil.predict(test) for test in tests}

    @cached_property
    def _learner(self) -> "Learner":
        from pvtstore.model.baselines.learnt import Learner

        request = self.request
        return Learner(self.source, request.method, request.inputs, self.fluid_ids, search=request.search)


class _Oil:
    """One target among its neighbours. Each test's residuals are estimated once, however many tests use them."""

    def __init__(self, search: Search, request: Request) -> None:
        self.search, self.source, self.target, self.request = search, search.source, search.target, request
        # Only lim and the learners, which take their Psat from it, draw on the neighbours' residuals.
        self.kriges = request.method == "lim" or request.method in LEARNERS
        self._blends: dict[tuple[str, bool, bool], Blend] = {}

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
        def residual(test: str, name: str) -> Normal:
            estimate = self.blend(test, self.target).estimate
            place = estimate.quantities.index(name)
            return Normal(float(estimate.mean[place]), float(np.sqrt(estimate.covariance[place, place])))

        return scenario(self.target, residual)

    def blend(self, test: str, target: Target) -> Blend:
        """Estimate one test's own residuals."""
        if (key := (test, target.blind, target.without_density)) not in self._blends:
            self._blends[key] = self._estimated(test, target)
        return self._blends[key]

    def _estimated(self, test: str, target: Target) -> Blend:
        kind, known = predicted_test(test), dict(target.misses)
        for other, names in kind.informed_by.items():
            if not predicted_test(other).is_hidden(target):
                known |= {n: value for n in names if (value := getattr(target.study.own_residuals, n)) is not None}
        belief = Belief(target, kind.priors_for(target), known)
        own = [kind.measurements(target), None if kind.is_hidden(target) else target.from_sibling(kind.priors)]
        measurements = [measured for measured in reversed(own) if measured]
        if self.kriges:
            blend = self.surroundings.lim(belief, measurements)
            needed = [self.blend(other, kind.target_for(other, target)).estimate for other in kind.needs]
            law = kind.balance(target, {name: value for e in needed for name, value in e.named(e.mean).items()})
            return replace(blend, estimate=blend.estimate.given(law)) if law else blend
        if self.request.method == "lim-paper":
            from pvtstore.model.baselines.lim_paper import lim_paper

            return lim_paper(self.source, belief, self.near, measurements)
        from pvtstore.model.baselines.eos import matched_eos

        return matched_eos(belief, measurements)

    def predict(self, test: str) -> Prediction[Any]:
        """Put one test together from its own residuals and those of the tests that it needs."""
        kind, target, near = predicted_test(test), self.target, self.near
        parts = [name for name in (*kind.needs, test) if predicted_test(name).priors]
        blends = [self.blend(name, kind.target_for(name, target)) for name in parts]
        estimate = Estimate.joined([self._with_change(name, blend) for name, blend in zip(parts, blends, strict=True)])
        weights = dict(zip(estimate.quantities, np.hstack([blend.weights for blend in blends]).T, strict=True))
        weighed_by = next((name for name in kind.weighed_by if weights[name].any()), next(iter(kind.weighed_by)))
        has_weight = np.any(list(weights.values()), 0)
        listed = np.flatnonzero(has_weight | (np.arange(len(has_weight)) < len(near.ranking)))
        estimate = replace(estimate, from_neighbours=estimate.from_neighbours[listed])
        notes = kind.own_data_notes(target) + target_notes(self.source, target, blind=kind.is_hidden(target))
        if self.kriges:
            notes += neighbour_notes(self.surroundings, kind.weighed_by, weights)
        summary = target.study.summary
        return kind(
            method=self.request.method,
            archive_version=self.source.version,
            synthetic=bool(summary.synthetic),
            tier=near.tier.without_advice() if target.study.is_tested else near.tier,
            family=Family(summary.kind, int((self.surroundings.in_family > 0).sum())),
            neighbours=list(map(near.neighbour, listed.tolist(), weights[weighed_by][listed].tolist())),
            weights_in=kind.weighed_by[weighed_by],
            notes=notes,
            target=target,
            simulation=self.scenario.simulation,
            temperature_degF=self.scenario.temperature_degF,
            slate=self.scenario.slate,
            separator=asked_train(target),
            estimate=estimate if self.kriges else estimate.without_doubt(),
            pressures_psia=self.request.pressures_psia,
            basis=self.request.basis,
            of_the_change=self.scenario.results if test == "cce" else {},
        )

    def _with_change(self, test: str, blend: Blend) -> Estimate:
        kind = predicted_test(test)
        estimate = self.scenario.with_thermal_expansion(blend.estimate)
        estimate = estimate.widened(self.scenario.added_covariance(kind.priors, of_separator=kind.uses_separator))
        return self.scenario.swollen.applied_to(estimate) if self.scenario.swollen else estimate
