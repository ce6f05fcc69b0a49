"""One equation of state that is regressed to the tests of some samples, for a compositional simulator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import NamedTuple, get_args

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.errors import PredictionError
from pvtstore.model.model_samples import ModelSample
from pvtstore.model.observations import swelling_observations, with_room
from pvtstore.physics import lbc
from pvtstore.physics.common_components import PLUS, Fluids
from pvtstore.physics.fitting import NoStart
from pvtstore.physics.lumping import Lumping
from pvtstore.physics.observation import Charge, Observation, Test, grouped
from pvtstore.physics.regression import Regression
from pvtstore.physics.slate import Slate
from pvtstore.qc.swelling import accepted_steps, injection_gas

TESTS: tuple[Test, ...] = get_args(Test)


class ModelledObservation(NamedTuple):
    """An observation, and what the model gives for it."""

    observation: Observation
    simulated: float

    @property
    def deviation(self) -> float:
        """Simulated less observed, as a share of the observation's scale."""
        return (self.simulated - self.observation.value) / self.observation.scale


class Misfit(NamedTuple):
    """How the model misses one result, or one curve: by its worst point, or on average where its limit is on that."""

    observation: Observation
    """That of the worst point."""
    error: float

    @property
    def is_past_limit(self) -> bool:
        """Whether the model does not match a measured result that it was regressed to."""
        limit, weight = self.observation.limit, self.observation.weight
        return limit is not None and weight > 0 and not abs(self.error) <= limit


class Movement(NamedTuple):
    """How far the regression moved a sample's composition. Fractions are of the moles, on the common slate."""

    lab_z: Floats
    z: Floats
    lab_plus_mw: float
    plus_mw: float


@dataclass(frozen=True)
class TunedEos:
    """A regressed model with its viscosity, the compositions in it, and what they were to reproduce."""

    samples: Sequence[ModelSample]
    """Their compositions come first in `fluids`, and then any injection gases."""
    fluids: Fluids
    viscosity: lbc.Lbc
    lumping: Lumping
    movements: Sequence[Movement]
    observations: Sequence[Observation]

    @property
    def fluid_ids(self) -> list[str]:
        """The samples' ids."""
        return [sample.fluid_id for sample in self.samples]

    @property
    def temperature_degF(self) -> float:
        """The first sample's."""
        return self.samples[0].temperature_degF

    @property
    def separator(self) -> tuple[tuple[float, float], ...]:
        """The psia and degrees F of the first sample's stages before the stock tank."""
        return self.samples[0].separator

    @property
    def cautions(self) -> list[str]:
        """What to bear in mind of the first sample, and of the model's match to it."""
        past_limit = any(one.is_past_limit and not one.observation.charge.sample for one in misfits(self.comparisons()))
        poor_match = "The equation of state misses some of this fluid's tests; export --format e300 says which."
        return [*self.samples[0].cautions, *[poor_match] * past_limit]

    def target(self, quantity: str) -> Observation | None:
        """Return the first sample's result at its saturation point, or through its own separators."""
        charge = Charge(0, self.temperature_degF)
        wanted = {(charge, "saturation", quantity, ()), (charge, "separator", quantity, self.separator)}
        return next((o for o in self.observations if (o.charge, o.test, o.quantity, o.separator) in wanted), None)

    @np.errstate(all="ignore")
    def comparisons(self) -> list[ModelledObservation]:
        """Run every test again, on the model as it now is."""
        simulated = lbc.simulate_all(self.fluids, self.viscosity, self.observations)
        return list(map(ModelledObservation, self.observations, simulated[:, 0].tolist()))


def misfits(comparisons: Sequence[ModelledObservation]) -> list[Misfit]:
    """Sum up each result and each curve. A failed simulation is the worst point."""
    deviation_of = {one.observation: one.deviation for one in comparisons}
    found = []
    for curve in grouped(list(deviation_of), _curve_of).values():
        worst = max(curve, key=lambda one: abs(deviation_of[one]) if isfinite(deviation_of[one]) else np.inf)
        mean = float(np.abs([deviation_of[one] for one in curve]).mean())
        found.append(Misfit(worst, mean if worst.has_limit_on_mean else deviation_of[worst]))
    return found


def _curve_of(one: Observation) -> tuple[object, ...]:
    return one.charge.sample, one.charge.temperature_degF, one.test, one.quantity, one.separator, one.limit


@np.errstate(all="ignore")
def tuned_eos(
    samples: Sequence[ModelSample], components: int | None = None, weights: Mapping[str, float] | None = None
) -> TunedEos:
    """Regress one Peng-Robinson model, with at most `components`, to every test of some samples; then its viscosity.

    `weights` are by the name of a test, by a sample's id, or by ``ID:TEST``. Those that apply to a result multiply.
    """
    ids = [sample.fluid_id for sample in samples]
    observed, gases = _observed(samples)
    observed = _weighted(observed, ids, weights or {})
    regression = Regression([sample.composition for sample in samples], gases, components)
    if not any(one.weight and not one.is_viscosity for one in observed):
        raise PredictionError("There is nothing to regress to: every test is left out, or none was run.")
    try:
        changes = regression.solve([one for one in observed if one.weight])
    except NoStart as failure:
        raise PredictionError(
            f"The equation of state cannot simulate the tests of fluid {ids[failure.sample]}. Check it with pvtstore "
            "qc, or leave it out."
        ) from None
    fluids, unlumped = regression.fluids(changes), regression.unlumped(changes)
    return TunedEos(
        samples=samples,
        fluids=fluids,
        viscosity=lbc.changed(fluids.model, regression.lumping, changes.shared),
        lumping=regression.lumping,
        movements=[
            _movement(sample.slate, unlumped.z[number, :, 0], unlumped.model.mw[:, 0])
            for number, sample in enumerate(regression.samples)
        ],
        observations=observed,
    )


def _observed(samples: Sequence[ModelSample]) -> tuple[list[Observation], list[Slate]]:
    """Return every observation, and the gas of each swelling test."""
    found, gases = list[Observation](), list[Slate]()
    for number, sample in enumerate(samples):
        found += sample.observations(number)
        for derived in sample.studies:
            study = sample.fluid.study(temperature := derived.key.temperature_degF)
            if (steps := accepted_steps(study, derived.qc_flags)) and (gas := injection_gas(study)):
                found += swelling_observations(steps, Charge(number, temperature, gas=len(samples) + len(gases)))
                gases.append(gas)
    return with_room(found), gases


def _weighted(observed: Sequence[Observation], ids: Sequence[str], weights: Mapping[str, float]) -> list[Observation]:
    def names(one: Observation) -> set[str]:
        return {one.test, ids[one.charge.sample], f"{ids[one.charge.sample]}:{one.test}"}

    known = {name for one in observed for name in names(one)}
    for name, weight in weights.items():
        if name not in known:
            tests = ", ".join(test for test in TESTS if test in known)
            raise PredictionError(
                f"{name!r} is not a test or a sample of this model. Give a test ({tests}), a sample's id, or ID:TEST."
            )
        if not 0 <= weight < np.inf:
            raise PredictionError(f"The weight of {name} must be a number from 0 up.")
    return [one._replace(weight=float(np.prod([weights.get(name, 1) for name in names(one)]))) for one in observed]


def _movement(lab: Slate, z: Floats, mw: Floats) -> Movement:
    plus_z = z[PLUS].sum()
    return Movement(
        lab_z=lab.z,
        z=np.append(z[: PLUS.start], plus_z),
        lab_plus_mw=float(lab.mw[-1]),
        plus_mw=float(z[PLUS] @ mw[PLUS] / plus_z if plus_z else lab.mw[-1]),
    )
