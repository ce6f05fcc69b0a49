"""The part of `Archive` that builds one equation of state for some samples, and what follows from it."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pvtstore.errors import ArchiveError, ExportError, PredictionError
from pvtstore.lab import Component, Fluid, same_temperature
from pvtstore.predicting import Fluids, PredictingArchive
from pvtstore.store import audit
from pvtstore.store.handle import reading

if TYPE_CHECKING:
    from pvtstore.export.formats import ExportFormat
    from pvtstore.export.model_options import ModelOptions
    from pvtstore.model.best_estimate import BestEstimate
    from pvtstore.model.envelope import Envelope
    from pvtstore.model.gradient import Gradient
    from pvtstore.model.tuned_eos import TunedEos
    from pvtstore.units import System


class ModellingArchive(PredictingArchive):
    """Every call that takes `conditions` takes those of `summary`."""

    def envelope(self, fluid: str | Fluid, **conditions: Any) -> Envelope:
        """Return the phase envelope of a fluid's regressed equation of state."""
        from pvtstore.export.model_options import ModelOptions
        from pvtstore.model.envelope import envelope

        return envelope(self._tuned_eos([fluid], ModelOptions(), conditions))

    def gradient(
        self,
        fluid: str | Fluid,
        others: Fluids = None,
        *,
        depths_ft: tuple[float, float] | None = None,
        depth_ft: float | None = None,
        corrected: bool = True,
        **conditions: Any,
    ) -> Gradient:
        """Return a fluid against depth, from `depths_ft`'s top to its bottom.

        It starts at its own depth and pressure, or at `depth_ft` and `reservoir_pressure_psia`. Some `others`, by
        default the rest of its field, correct it.
        """
        from pvtstore.export.model_options import ModelOptions

        model = ModelOptions(depths_ft=depths_ft, depth_ft=depth_ft, corrected=corrected)
        return self._gradient(self._tuned_eos([fluid], model, conditions), others, model)

    @reading
    def field_gradient(self, field: str) -> Gradient | None:
        """Return a field's gradient, from its best-known sample. None if no sample can start one."""
        fluids = self.snapshot.lab(audit.fluids_of_field(self.snapshot, field)).values()
        placed = [one for one in fluids if one.sample.depth_ft is not None and one.sample.reservoir_pressure_psia]
        for fluid in sorted(placed, key=lambda one: (not one.all(Component), -len(one.records), one.fluid_id)):
            with suppress(PredictionError):
                return self.gradient(fluid.fluid_id)
        return None

    def iter_export(
        self,
        fluid_ids: Fluids,
        file_format: ExportFormat,
        *,
        units: System = "field",
        field: str | None = None,
        **options: Any,
    ) -> Iterator[str | bytes]:
        """Yield the contents of `export` in pieces, so that memory does not grow with the number of fluids.

        With no `fluid_ids`, a `field` chooses its samples. The options are the conditions; for pvto, the fields of
        `DeckOptions`; and for e300, those of `ModelOptions`.
        """
        from pvtstore.export.formats import check_options
        from pvtstore.export.model_options import ModelOptions

        check_options(file_format, [name for name in ModelOptions.__annotations__ if options.get(name) is not None])
        model = ModelOptions(**{name: options.pop(name) for name in ModelOptions.__annotations__ if name in options})
        if field is not None:
            if fluid_ids is not None:
                raise ExportError("Choose either some fluids or a field.")
            fluid_ids = self._answerable(field)
        if file_format != "e300":
            return super().iter_export(fluid_ids, file_format, units=units, **options)
        check_options(file_format, options)
        from pvtstore.export.e300 import e300

        eos = self._tuned_eos(fluid_ids, model, options)
        others = [sample.fluid for sample in eos.samples[1:]]
        gradient = self._gradient(eos, others or None, model) if model.depths_ft else None
        return iter([e300(eos, units, gradient)])

    @reading
    def _gradient(self, eos: TunedEos, others: Fluids, model: ModelOptions) -> Gradient:
        """A what-if is another fluid than the field's, so those samples do not correct it."""
        from pvtstore.model.gradient import depth_sample, gradient
        from pvtstore.model.targets import lab_data

        first, snapshot = eos.samples[0], self.snapshot
        if others is None:
            field = None if first.cce.target.what_if else first.fluid.sample.field
            others = audit.fluids_of_field(snapshot, field) if field else []
        fluids = [lab_data(snapshot, other) for other in others if _id_of(other) != eos.fluid_ids[0]]
        usable = [
            depth_sample(fluid)
            for fluid in fluids
            if model.corrected
            and fluid.fluid_id not in model.leave_out
            and bool(fluid.sample.synthetic) == first.cce.synthetic
        ]
        return gradient(eos, model.depth_ft, list(filter(None, usable)), model.depths_ft)

    @reading
    def _answerable(self, field: str) -> list[str]:
        """Return the ids of a field's samples, and warn of each that has no estimate."""
        if not (ids := audit.fluids_of_field(self.snapshot, field)):
            raise ArchiveError(f"The archive has no field {field!r}.")
        kept = []
        for fluid_id in ids:
            try:
                self.summary(fluid_id)
                kept.append(fluid_id)
            except PredictionError as why:
                warnings.warn(f"Fluid {fluid_id} is left out. {why}", stacklevel=2)
        return kept

    @reading
    def _tuned_eos(self, fluids: Fluids, model: ModelOptions, conditions: dict[str, Any]) -> TunedEos:
        from pvtstore.export.model_options import MOST_SAMPLES
        from pvtstore.model.tuned_eos import tuned_eos

        by_id = {_id_of(fluid): fluid for fluid in (self.snapshot.fluid_ids() if fluids is None else fluids)}
        weights = {**model.weights, **dict.fromkeys(model.leave_out, 0.0)}
        dropped = {name for name in by_id if weights.get(name) == 0}
        if not 0 < len(by_id) - len(dropped) <= MOST_SAMPLES:
            raise ExportError(f"One model takes 1 to {MOST_SAMPLES} samples. Choose them with --fluid or --field.")
        samples = [self._studies(fluid, conditions) for name, fluid in by_id.items() if name not in dropped]
        return tuned_eos(samples, model.components, {name: weights[name] for name in weights.keys() - dropped})

    def _studies(self, fluid: str | Fluid, conditions: dict[str, Any]) -> Sequence[BestEstimate]:
        """Return a sample's estimate at each temperature of its tests. No lab has tested a what-if."""
        main = self.summary(fluid, **conditions)
        others = [] if main.cce.target.what_if else main.fluid.temperatures
        return [
            main,
            *(
                self.summary(fluid, temperature_degF=temperature, separator=conditions.get("separator"))
                for temperature in others
                if not same_temperature(temperature, main.cce.temperature_degF)
            ),
        ]


def _id_of(fluid: str | Fluid) -> str:
    return fluid.fluid_id if isinstance(fluid, Fluid) else str(fluid)
