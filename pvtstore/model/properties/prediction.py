"""What every predicted test has: endpoints and tables with bands, its neighbours, and the lab's own results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.methods import Basis
from pvtstore.model.bands import Z_90, Band, Interval, LabTable, Table
from pvtstore.model.derived.residuals import Residuals
from pvtstore.model.derived.rows import Derived
from pvtstore.model.inference.estimate import Corrections, Estimate, Measured
from pvtstore.model.inference.priors import Priors
from pvtstore.model.inference.target import Target
from pvtstore.model.neighbours.ranking import Family, Neighbour, Tier
from pvtstore.model.saved import SavedEndpoint
from pvtstore.physics.simulated import Simulation
from pvtstore.physics.simulation import Separator, format_separator
from pvtstore.physics.slate import Slate
from pvtstore.qc.accepted import Accepted
from pvtstore.results import ResultWithCurves

_WIDEST_BAND = 4.0  # in ln
_NONE_AT_PSAT = ("liquid_pct_of_vsat", "produced_mol_pct")


class Curves(Protocol):
    """A test's results for one value of each residual."""

    @property
    def endpoints(self) -> Mapping[str, float]:
        """The single numbers that sum the test up, such as Psat. Each name ends in its unit."""


C = TypeVar("C", bound=Curves)
P = TypeVar("P", bound="Prediction[Any]")


class Score(NamedTuple):
    """Something that a blind check compares with the lab: an endpoint, or a column of one `table`."""

    title: str
    quantity: str
    table: str | None = None
    up_to: float = np.inf
    """Larger lab values are not scored."""


class PossibleMeasurement(NamedTuple, Generic[C]):
    """A measurement that could be made. `error` is the lab's relative error in reading `value`."""

    measurement: str
    pressure_psia: float | None
    value: Callable[[C], float]
    error: float


class Contribution(NamedTuple):
    """One term of an explanation. For each endpoint, the terms add up to the prediction."""

    source: str
    endpoints: Mapping[str, float]


@dataclass(frozen=True, kw_only=True, repr=False)
class Prediction(ResultWithCurves, ABC, Generic[C]):
    """One test of one fluid at one temperature: a simulation, corrected by an estimate of its residuals."""

    test: ClassVar[str]
    title: ClassVar[str]
    priors: ClassVar[Priors]
    """The residuals that this test takes from its neighbours."""
    needs: ClassVar[tuple[str, ...]] = ()
    """The other tests whose residuals its curves use."""
    weighed_by: ClassVar[Mapping[str, str]]
    """Residuals, and their names in words. The neighbours' listed weights are in the first in which they have any."""
    scores: ClassVar[Mapping[str, Score]]
    uses_separator: ClassVar[bool] = False

    method: str
    archive_version: int
    synthetic: bool
    """Whether the fluid is synthetic. Its neighbours are then synthetic too, and otherwise they are all real."""
    tier: Tier
    family: Family
    neighbours: list[Neighbour]
    weights_in: str
    """In words, what the neighbours' weights are weights in."""
    notes: list[str]
    target: Target
    simulation: Simulation
    """The study's own, except in a what-if."""
    separator: Separator | None
    """The stages before the stock tank; None for a method that knows nothing of them."""
    estimate: Estimate
    """The part of the fluid's joint estimate that this test's curves read."""
    joint: Estimate
    """The whole of it. It has the neighbours' part in the tests that were asked for together."""
    pressures_psia: Floats | None = None
    """The pressures that were asked for, if any."""
    basis: Basis = "conventional"
    """That of Bo and Rs below Psat."""
    given_curves: C | None = None
    """The answer of a method that corrects no simulation, such as a learner."""
    of_the_change: Mapping[str, Interval] = field(default_factory=dict)
    """The endpoints that only a what-if has."""

    # What each test defines.

    @staticmethod
    def keep_rows(lab: Accepted, separator: Separator, study: Derived) -> None:
        """Add this test's accepted lab results to a study's derived rows. `separator` is the study's own train."""

    @staticmethod
    def simulated(simulation: Simulation) -> Mapping[str, float]:
        """Return the simulated value that each residual is a factor on, for those that are one."""
        return {}

    @staticmethod
    def residuals(lab: Accepted, study: Derived, simulation: Simulation, earlier: Corrections) -> Residuals:
        """Compare a study's accepted results with a simulation. `earlier` has its covariates, and earlier tests'."""
        return {}

    @staticmethod
    def as_simulated(simulation: Simulation) -> Corrections:
        """Return those residuals that are not zero when the curves give a simulation just as it is."""
        return {}

    @staticmethod
    def is_simulated(simulation: Simulation) -> bool:
        """Say whether the experiments that this test starts from were solved."""
        return True

    @staticmethod
    @abstractmethod
    def is_complete(study: Derived) -> bool:
        """Say whether the lab has run this test in full."""

    @classmethod
    def measurements(cls, target: Target) -> list[Measured]:
        """Return those of the target's own results of this test that the estimate uses."""
        return []

    @abstractmethod
    def curves_for(self, corrections: Corrections) -> C:
        """Correct the simulation."""

    @abstractmethod
    def tables_at(self, pressure_psia: Floats | None) -> list[Table]:
        """Tabulate the test at some rising pressures, or on its own grid."""

    @property
    @abstractmethod
    def own_lab_table(self) -> LabTable:
        """The lab's own results, under the same column names as the tables have."""

    @staticmethod
    def measured(study: Derived) -> Mapping[str, float | None]:
        """Return the lab's own value of each endpoint, besides Psat."""
        return {}

    @property
    def lab_endpoints(self) -> Mapping[str, float | None]:
        """The lab's own value of each endpoint. No lab has measured a what-if."""
        study = self.target.study
        return {} if self.target.what_if else {"psat_psia": study.summary.psat_psia, **self.measured(study)}

    def reading_errors(self, values: Mapping[str, Floats]) -> dict[str, Floats]:
        """Return the standard error that some endpoints or columns have, besides that of the residuals."""
        return {}

    def details(self) -> Mapping[str, object]:
        """Return any further results, which have no bands. Each name ends in its unit."""
        return {}

    def candidates(self) -> list[PossibleMeasurement[C]]:
        """List the single measurements that would narrow the bands."""
        return []

    @classmethod
    def own_data_notes(cls, target: Target) -> list[str]:
        """Say what the prediction took from the target's own results."""
        return []

    @classmethod
    def main_residuals(cls, target: Target) -> Mapping[str, str]:
        """Return those of `weighed_by` that bear on the target."""
        return cls.weighed_by

    def explained(self, curves: C) -> Mapping[str, float]:
        """Return the numbers that `explain` splits up, and whose bands advice seeks to narrow."""
        return curves.endpoints

    # What follows from that.

    @classmethod
    def is_hidden(cls, target: Target) -> bool:
        """Say whether the target's own run of this test is kept from the prediction, as a blind check."""
        return target.blind and cls.is_complete(target.study)

    def as_test(self, kind: type[P]) -> P:
        """Return one of the tests that this one `needs`, from the same estimate."""
        return kind(**{own.name: getattr(self, own.name) for own in fields(self) if own.name != "given_curves"})

    @property
    def fluid_id(self) -> str:
        """The fluid's id."""
        return self.target.study.key.fluid_id

    @property
    def temperature_degF(self) -> float:
        """The temperature of the test."""
        return self.simulation.temperature_degF

    @property
    def slate(self) -> Slate:
        """The composition that was simulated."""
        return self.simulation.slate

    @property
    def psat_psia(self) -> float:
        """The bubble or dew point. It is NaN for a gas that has none."""
        return self.curves.endpoints["psat_psia"]

    @property
    def has_bands(self) -> bool:
        """Whether the method gives bands."""
        return self.method == "lim"

    @cached_property
    def lab(self) -> LabTable:
        """The lab's own results. No lab has measured a what-if."""
        return LabTable.of([], {}, hidden=False) if self.target.what_if else self.own_lab_table

    @cached_property
    def curves(self) -> C:
        """The expected results."""
        return self.given_curves or self.curves_for(self.estimate.expected)

    @cached_property
    def endpoints(self) -> dict[str, Interval]:
        """The value, low and high of each endpoint."""
        names, values = list(self.curves.endpoints), np.array(list(self.curves.endpoints.values()))
        errors = self.reading_errors(dict(zip(names, values, strict=True)))
        together = {"all": np.array([errors.get(name, 0) for name in names])}
        band = self.with_bands(lambda curves: {"all": np.array(list(curves.endpoints.values()))}, together)["all"]
        return {name: band.at(row) for row, name in enumerate(names)} | dict(self.of_the_change)

    @cached_property
    def tables(self) -> list[Table]:
        """The test at the pressures that were asked for, or on its own grid."""
        return self.tables_at(self.pressures_psia)

    def with_bands(
        self, columns: Callable[[C], Mapping[str, Floats]], reading_errors: Mapping[str, Floats] | None = None
    ) -> dict[str, Band]:
        """Return positive results, and the bands in which nine of ten lab readings of them would fall.

        With J the derivatives of a result y with the residuals, S their covariance and e the lab's reading error,

            sd^2 = J S J' + e^2,    band = y exp(-1.645 sd / y) to y exp(1.645 sd / y).
        """
        varied, bands = {i: columns(curves) for i, curves in self._nudged_curves.items()}, {}
        errors = self.reading_errors(values := columns(self.curves)) | dict(reading_errors or {})
        for name, value in values.items():
            jacobian = self.estimate.jacobian(value, {i: results[name] for i, results in varied.items()})
            variance = np.maximum(((jacobian @ self.estimate.covariance) * jacobian).sum(1), 0)
            if name in errors and self.has_bands:
                variance = variance + errors[name] ** 2
            factor = np.exp(np.minimum(Z_90 * np.sqrt(variance) / np.maximum(value, 1e-12), _WIDEST_BAND))
            high = value * factor
            if name in _NONE_AT_PSAT:  # near there sd / y has no bound, and exp() would give more than the cell holds
                high = np.minimum(high, value + 2 * Z_90 * np.sqrt(variance))
            bands[name] = Band(value, value / factor, high)
        return bands

    @cached_property
    def _nudged_curves(self) -> dict[int, C]:
        return {i: self.curves_for(residuals) for i, residuals in self.estimate.nudged().items()}

    def saved_endpoints(self) -> list[SavedEndpoint]:
        """Return the rows that record the endpoints."""
        return [
            SavedEndpoint(
                fluid_id=self.fluid_id,
                temperature_degF=self.temperature_degF,
                test=self.test,
                quantity=name,
                method=self.method,
                archive_version=self.archive_version,
                separator=format_separator(self.separator or ()) if self.uses_separator else None,
                value=endpoint.value,
                low=endpoint.low if endpoint.has_band else None,
                high=endpoint.high if endpoint.has_band else None,
            )
            for name, endpoint in self.endpoints.items()
            if np.isfinite(endpoint.value)
        ]

    def explain(self) -> list[Contribution]:
        """Split each endpoint into the simulated baseline, each neighbour's part, and the rest: own data and the prior.

        The parts of the residuals are added one by one, and each term is the change that its part makes.
        """
        estimate = self.estimate
        parts = np.vstack([np.zeros(len(estimate.quantities)), estimate.from_neighbours, estimate.from_own_data])
        names = [neighbour.fluid_id for neighbour in self.neighbours[: len(estimate.from_neighbours)]]
        terms, before = [], dict.fromkeys(self.explained(self.curves), 0.0)
        for source, residuals in zip(
            ["simulated baseline", *names, "own data and prior"], parts.cumsum(0), strict=True
        ):
            after = dict(self.explained(self.curves_for(estimate.named(residuals))))
            terms.append(Contribution(source, {name: after[name] - before[name] for name in after}))
            before = after
        return terms
