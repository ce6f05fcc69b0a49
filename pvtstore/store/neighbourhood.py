"""Neighbour search. Ranks and tiers come from the view ``neighbours``, for stored and new fluids alike."""

import json
from collections.abc import Sequence

import numpy as np

from pvtstore.arrays import Bools
from pvtstore.model.distances import NEIGHBOURS, Pair, Space, nearest, reach
from pvtstore.model.neighbours import Neighbourhood, Ranked, Tier
from pvtstore.model.rows import StudyKey
from pvtstore.store.snapshot import Snapshot
from pvtstore.store.tables import PAIRS

_RANKING = f"""SELECT {", ".join(Ranked._fields)} FROM neighbours
WHERE fluid_id = :fluid AND temperature_degF = :temperature ORDER BY rank"""
_GIVEN_PAIRS = (
    "SELECT :fluid AS fluid_id, :temperature AS temperature_degF, {} FROM json_each(:pairs)".format(
        ", ".join(f"json_extract(value, '$[{i}]') AS {name}" for i, name in enumerate(Pair._fields))
    )
)


def stored_neighbourhood(snapshot: Snapshot, key: StudyKey) -> Neighbourhood:
    """Return the neighbourhood of a stored study, from its rows in the pair table."""
    pairs = [
        Pair._make(row[2:]) for row in snapshot.rows(PAIRS, [key.fluid_id]) if row[1] == key.temperature_degF
    ]
    ranking = snapshot.query(_RANKING, fluid=key.fluid_id, temperature=key.temperature_degF)
    return _neighbourhood(snapshot, pairs, [Ranked(**row) for row in ranking])


def measured_neighbourhood(snapshot: Snapshot, target: Space, eligible: Bools) -> Neighbourhood:
    """Measure the distances from any one study to the `eligible` ones among `snapshot.all_nodes`."""
    space = snapshot.all_nodes.space
    distances = np.where(eligible, target.distances(space)[:, 0], np.inf)
    pairs = nearest(distances, reach(distances), space.keys)
    return _neighbourhood(snapshot, pairs, ranked(snapshot, [pair for pair in pairs if pair.contender]))


def ranked(snapshot: Snapshot, pairs: Sequence[Pair]) -> list[Ranked]:
    """Rank pairs that are not in the pair table."""
    instead = {"current_pair_distances": _GIVEN_PAIRS}
    return [
        Ranked(**row)
        for row in snapshot.query(_RANKING, instead, fluid="", temperature=0, pairs=json.dumps(pairs))
    ]


def _neighbourhood(snapshot: Snapshot, pairs: list[Pair], ranking: list[Ranked]) -> Neighbourhood:
    meanings = snapshot.tier_meanings
    number = ranking[-1].tier if len(ranking) == NEIGHBOURS else max(meanings)
    first = {row[:2]: i for i, row in enumerate(ranking)}
    pairs.sort(key=lambda pair: (first.get(pair[:2], NEIGHBOURS), sum(pair[2:6]), pair))
    return Neighbourhood(pairs, ranking, Tier(number, meanings[number]))
