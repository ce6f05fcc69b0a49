"""Stored studies as the model searches them: where each lies, and what each measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Bools, Floats
from pvtstore.model.derived.rows import CceFit, Descriptors
from pvtstore.model.neighbours.distances import Key, Pair, Space, nearest, search_radii


class NodeFacts(NamedTuple):
    """The part of a study's summary that decides whether it may be a neighbour."""

    cce_hash: str | None
    has_cce: bool
    results: str
    field_key: str | None
    population: str


class Nodes:
    """Studies in fluid space, and which results each has measured."""

    def __init__(self, descriptors: Mapping[Key, Floats], facts: Mapping[Key, NodeFacts]) -> None:
        keys = list(descriptors)
        values = np.array(list(descriptors.values())).reshape(-1, len(Descriptors._fields))
        self.space = Space(keys, values, [facts[key].cce_hash for key in keys], [facts[key].population for key in keys])
        self.has_cce = np.array([facts[key].has_cce for key in keys], bool)
        self.usable = np.array([bool(facts[key].results) for key in keys], bool)
        """Whether each has any result to tell a neighbour."""
        self.facts = [facts[key] for key in keys]

    def pairs_near(self, target: Space, eligible: Bools) -> list[Pair]:
        """Measure the distances from one study to the `eligible` ones, and keep the nearest."""
        distances = np.where(eligible, target.distances(self.space)[:, 0], np.inf)
        return [Pair._make(values) for values in nearest(distances, search_radii(distances), self.space)]


@dataclass(frozen=True)
class NeighbourResults:
    """Some studies, and what each measured."""

    space: Space
    facts: Sequence[NodeFacts]
    inferred: Bools
    """Whether each one's residuals are against an inferred composition."""
    places: Mapping[str, int]
    """The row of each residual in `residuals` and `errors`, which have a column for each study."""
    residuals: Floats
    errors: Floats

    def residual(self, name: str) -> Floats:
        """Return each study's value of a residual or covariate. One that the lab did not measure is NaN."""
        return self.residuals[self.places[name]] if name in self.places else np.full(len(self.facts), np.nan)

    def error(self, name: str) -> Floats:
        """Return the standard errors of those values."""
        return np.nan_to_num(self.errors[self.places[name]]) if name in self.places else np.zeros(len(self.facts))


class Landscape(NamedTuple):
    """The archive as a whole, for charts."""

    pairs_by_bin: Floats
    """How many pairs of studies lie in each bin of the sensitivity-weighted distance."""
    fits: list[CceFit]
    """An even sample of the stored CCE curves."""
    nodes: Nodes
    """An even sample of the studies; in a small archive, all."""
