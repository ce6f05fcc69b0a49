"""A sample as a compositional model takes it: an oil by its best estimates, or a gas by its lab data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pvtstore.errors import PredictionError
from pvtstore.lab import Fluid, SeparatorTest
from pvtstore.messages import Message
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.derived.rows import Derived
from pvtstore.model.field import is_rejected
from pvtstore.model.observations import gas_observations, oil_observations
from pvtstore.physics.constants import specific_gravity
from pvtstore.physics.observation import Observation
from pvtstore.physics.regression import Composition
from pvtstore.physics.simulation import DEFAULT_SEPARATOR, Separator
from pvtstore.physics.slate import to_slate, with_properties
from pvtstore.qc.checks import CHECKS
from pvtstore.qc.inspection import Flag
from pvtstore.qc.sample import amounts_of, has_composition

_UNMEASURED_FREEDOM = 4.0  # times a lab's error, for a composition or a plus fraction's molar mass that no lab gave
_OF_ITS_LAB_DATA = "This is a gas, so the model is regressed to its lab data alone. No prediction fills a gap."


@dataclass(frozen=True, kw_only=True)
class ModelSample:
    """One of a model's samples. Its conditions are those of its main study."""

    fluid: Fluid
    temperature_degF: float
    reservoir_pressure_psia: float | None
    separator: Separator
    composition: Composition
    observations: Callable[[int], list[Observation]]
    """Its results, given its number among the model's compositions."""
    studies: Sequence[Derived]
    """Those that the lab measured, the main one first. A what-if has none."""
    flags: Sequence[Flag]
    cautions: Sequence[str]
    estimate: BestEstimate | None = None
    """A gas has none."""

    @property
    def fluid_id(self) -> str:
        """Its id."""
        return self.fluid.fluid_id

    @property
    def synthetic(self) -> bool:
        """Whether it is marked as synthetic."""
        return bool(self.fluid.sample.synthetic)


def oil_sample(estimates: Sequence[BestEstimate]) -> ModelSample:
    """Take an oil's best estimate at each of its temperatures, the main one first."""
    main = estimates[0]
    study = main.study
    return ModelSample(
        fluid=main.fluid,
        temperature_degF=main.cce.temperature_degF,
        reservoir_pressure_psia=main.reservoir_pressure_psia,
        separator=main.tests["separator"].separator or (),
        composition=Composition(main.cce.slate, _freedom(study)),
        observations=lambda number: oil_observations(estimates, number),
        studies=[] if main.cce.target.what_if else [estimate.study for estimate in estimates],
        flags=study.qc_flags,
        cautions=main.cautions,
        estimate=main,
    )


def is_a_gas(study: Derived) -> bool:
    """Say whether QC found a study to be of a gas."""
    return any(flag.check_code == "not_an_oil" for flag in study.qc_flags)


def gas_sample(
    fluid: Fluid, studies: Sequence[Derived], separator: Separator | None, reservoir_pressure_psia: float | None
) -> ModelSample:
    """Take a gas that has a sound composition, with its studies that no engineer has rejected."""
    main, api = studies[0], fluid.sample.api
    faults = [flag.message for flag in main.qc_flags if flag.blocks and _spoils_a_gas(flag)]
    if faults or not has_composition(fluid):
        why = faults or ["It has no composition."]
        raise PredictionError(Message.joined([f"The gas {fluid.fluid_id} cannot be modelled.", *why]))
    sound = [study for study in studies if not is_rejected(study.qc_flags)]
    own_trains = [test.stages for test in fluid.all(SeparatorTest)] + [()] * bool(fluid.sample.gor_scf_stb)
    slate = to_slate(with_properties(amounts_of(fluid), api and specific_gravity(api)))
    return ModelSample(
        fluid=fluid,
        temperature_degF=main.key.temperature_degF,
        reservoir_pressure_psia=reservoir_pressure_psia or fluid.sample.reservoir_pressure_psia,
        separator=next(iter(own_trains), DEFAULT_SEPARATOR) if separator is None else separator,
        composition=Composition(slate, _freedom(main)),
        observations=lambda number: gas_observations(fluid, [study.key.temperature_degF for study in sound], number),
        studies=sound,
        flags=main.qc_flags,
        cautions=[_OF_ITS_LAB_DATA],
    )


def _spoils_a_gas(flag: Flag) -> bool:
    if flag.check_code == "rejected":
        return flag.pressure_psia is None
    return CHECKS[flag.check_code].blocks == "fluid" and flag.check_code != "not_an_oil"


def _freedom(study: Derived) -> float:
    is_assumed = any(flag.check_code == "plus_estimated" and flag.subject == "mw" for flag in study.qc_flags)
    return _UNMEASURED_FREEDOM if study.summary.inferred_from or is_assumed else 1.0
