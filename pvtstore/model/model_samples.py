"""A sample as a compositional model takes it: by its best estimate at each of its temperatures."""

from collections.abc import Sequence
from dataclasses import dataclass

from pvtstore.lab import Fluid
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.derived.rows import Derived
from pvtstore.model.observations import observations
from pvtstore.physics.observation import Observation
from pvtstore.physics.regression import SampleComposition
from pvtstore.physics.simulation import Separator

_UNMEASURED_FREEDOM = 4.0  # times a lab's error, for a composition or a plus fraction's molar mass that no lab gave


@dataclass(frozen=True)
class ModelSample:
    """One of a model's samples, an oil or a gas. Its conditions are those of its main study."""

    estimates: Sequence[BestEstimate]
    """The main one first."""

    @property
    def estimate(self) -> BestEstimate:
        """That of the main study."""
        return self.estimates[0]

    @property
    def fluid(self) -> Fluid:
        """Its lab data."""
        return self.estimate.fluid

    @property
    def fluid_id(self) -> str:
        """Its id."""
        return self.fluid.fluid_id

    @property
    def synthetic(self) -> bool:
        """Whether it is marked as synthetic."""
        return bool(self.fluid.sample.synthetic)

    @property
    def temperature_degF(self) -> float:
        """The main study's."""
        return self.estimate.cce.temperature_degF

    @property
    def reservoir_pressure_psia(self) -> float | None:
        """The reservoir's pressure, if it is known."""
        return self.estimate.reservoir_pressure_psia

    @property
    def separator(self) -> Separator:
        """The train that is asked about."""
        return self.estimate.cce.separator or ()

    @property
    def cautions(self) -> Sequence[str]:
        """What to bear in mind of its estimate."""
        return self.estimate.cautions

    @property
    def studies(self) -> list[Derived]:
        """Those that the lab measured. A what-if has none."""
        return [] if self.estimate.cce.target.what_if else [estimate.study for estimate in self.estimates]

    @property
    def composition(self) -> SampleComposition:
        """Where the regression starts, and how far it may move from there."""
        study = self.estimate.study
        is_assumed = any(flag.check_code == "plus_estimated" and flag.subject == "mw" for flag in study.qc_flags)
        freedom = _UNMEASURED_FREEDOM if study.summary.inferred_from or is_assumed else 1.0
        return SampleComposition(self.estimate.cce.slate, freedom)

    def observations(self, number: int) -> list[Observation]:
        """Return its results, given its number among the model's compositions."""
        return observations(self.estimates, number)
