"""One equation of state for ten samples of a field, beside one for each. They are Python calls, with no start-up."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from statistics import mean

from pvtstore import Archive, synthetic_fluids
from pvtstore.intake.reader import read_files
from pvtstore.lab import Component, Fluid
from timing.clock import Cost, of_call
from timing.commands import GASES

_SAMPLES, _FIELDS, _OILS = 10, 3, 300


def field_models(seed: int) -> dict[str, Cost]:
    """Return the mean time of a file, over a few fields of oils and a few of gases."""
    return _of_fields("oil", synthetic_fluids(_OILS, seed)) | _of_fields("gas", read_files([GASES]).fluids)


def _of_fields(kind: str, fluids: Sequence[Fluid]) -> dict[str, Cost]:
    by_field = defaultdict(list)
    for fluid in fluids:
        if fluid.all(Component):
            by_field[fluid.sample.field].append(fluid.fluid_id)
    fields = [ids[:_SAMPLES] for ids in by_field.values() if len(ids) >= _SAMPLES][:_FIELDS]
    with Archive(":memory:") as archive, warnings.catch_warnings(action="ignore"):
        archive.add(fluids)
        for ids in fields:  # so that no call is charged for loading modules and neighbours
            archive.export(ids, "e300")
        together = [of_call(archive.export, ids, "e300").seconds for ids in fields]
        alone = [of_call(archive.export, [one], "e300").seconds for ids in fields for one in ids]
    return {f"EoS of ten samples, {kind}": Cost(mean(together)), f"EoS of one sample, {kind}": Cost(mean(alone))}
