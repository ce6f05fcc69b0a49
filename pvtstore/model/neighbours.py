"""A target's neighbours, tier and family."""

from dataclasses import dataclass
from typing import NamedTuple

from pvtstore.model.distances import METRICS, Pair
from pvtstore.model.rows import StudyKey


class Ranked(NamedTuple):
    """One of the five best-ranked neighbours. `tier` is the best that it would allow as the fifth."""

    neighbour_id: str
    neighbour_temperature_degF: float
    rank: int
    percentile: float | None
    distance: float
    sensitivity: float
    bulk: float
    lumped: float
    hellinger: float
    tier: int


class Tier(NamedTuple):
    """How well the archive covers a fluid, from 1 (best) to 6."""

    number: int
    meaning: str


class Neighbour(NamedTuple):
    """A neighbour's part in a prediction. Kriging weights may be negative."""

    fluid_id: str
    temperature_degF: float
    distance: float
    percentile: float | None
    weight: float


class Family(NamedTuple):
    """The target's class of oil, and how many of its neighbours no wide gap parts from it."""

    kind: str
    members: int


@dataclass(frozen=True)
class Neighbourhood:
    """The studies near a target: those of `ranking` first, and then the others by distance."""

    pairs: list[Pair]
    ranking: list[Ranked]
    tier: Tier

    @property
    def keys(self) -> list[StudyKey]:
        """Which study each pair leads to."""
        return [StudyKey(*pair[:2]) for pair in self.pairs]

    def weighted(self, weights: list[float]) -> list[Neighbour]:
        """List the first neighbours, as many as there are weights."""
        percentiles = [row.percentile for row in self.ranking] + [None] * len(self.pairs)
        return [
            Neighbour(pair[0], pair[1], sum(pair[2:6]) / len(METRICS), percentile, weight)
            for pair, percentile, weight in zip(self.pairs, percentiles, weights, strict=False)
        ]
