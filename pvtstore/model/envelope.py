"""The phase envelope of a regressed fluid, with the conditions that it meets on its way to the stock tank."""

from collections.abc import Sequence
from dataclasses import dataclass

from pvtstore.errors import PredictionError
from pvtstore.messages import Message
from pvtstore.model.tuned_eos import TunedEos
from pvtstore.physics.constants import STANDARD_DEGF, STANDARD_PSIA
from pvtstore.physics.envelope import PhaseEnvelope, State, phase_envelope
from pvtstore.results import ResultWithCurves


@dataclass(frozen=True, repr=False)
class Envelope(ResultWithCurves):
    """One fluid's bubble and dew points at every temperature."""

    fluid_id: str
    synthetic: bool
    curve: PhaseEnvelope
    reservoir: State | None
    """None if its pressure is not known."""
    separators: Sequence[State]
    """Each stage, and last the stock tank."""
    measured: Sequence[State]
    """The lab's saturation points."""
    notes: Sequence[str]


def envelope(eos: TunedEos) -> Envelope:
    """Trace the envelope of a model's first sample."""
    sample, temperature = eos.samples[0], eos.temperature_degF
    if (curve := phase_envelope(eos.fluids.mixture(0), temperature)) is None:
        raise PredictionError(f"Fluid {eos.fluid_ids[0]} is one phase at any temperature of a well or a plant.")
    measured = [
        State(one.charge.temperature_degF, one.value)
        for one in eos.observations
        if (one.charge.sample, one.test, one.quantity, one.measured) == (0, "saturation", "psat_psia", True)
    ]
    notes = [
        *eos.cautions,
        Message(
            "The curve is Peng-Robinson's, regressed to the fluid's tests. Far from {t_degF:.0f} it is an "
            "extrapolation, and it leaves out wax, asphaltene and water.",
            t_degF=temperature,
        ),
    ]
    if curve.critical_point is None:
        notes.append("The curve ends before any critical point, where the cold fluid would have a second liquid.")
    pressure, stages = sample.reservoir_pressure_psia, (*eos.separator, (STANDARD_PSIA, STANDARD_DEGF))
    return Envelope(
        fluid_id=eos.fluid_ids[0],
        synthetic=sample.synthetic,
        curve=curve,
        reservoir=State(temperature, pressure) if pressure else None,
        separators=[State(degF, psia) for psia, degF in stages],
        measured=measured,
        notes=notes,
    )
