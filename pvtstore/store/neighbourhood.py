"""Neighbour search. Ranks and tiers come from the SQL of the audit views, for stored and new fluids alike."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import Executable, Select, bindparam, func, literal, select, text

from pvtstore.model.derived.rows import StudyKey
from pvtstore.model.neighbours.distances import METRICS, NEIGHBOURS, Pair, bin_of
from pvtstore.model.neighbours.ranking import Neighbourhood, Ranked, Tier
from pvtstore.store import sql
from pvtstore.store.selects import select_fields, typed_select
from pvtstore.store.tables import PAIRS

if TYPE_CHECKING:
    from pvtstore.store.snapshot import Snapshot


PERCENTILE_COLUMNS = ("population", "bin", *METRICS)


def _given(parameter: str, columns: Sequence[str]) -> Select[Any]:
    """Select from rows that are passed as JSON."""
    rows = func.json_each(bindparam(parameter)).table_valued("value")
    return select(*(func.json_extract(rows.c.value, f"$[{i}]").label(name) for i, name in enumerate(columns)))


@cache
def _ranking_of_given_pairs() -> Executable:
    """Select from `neighbours` and `tiers`, redefined for an archive of one study whose pairs are given."""
    study = (literal("").label("fluid_id"), literal(0.0).label("temperature_degF"))
    redefined = (
        select(*study).cte("current_descriptors"),
        select(*study, bindparam("population").label("population")).cte("current_studies"),
        _given("pairs", Pair._fields).add_columns(*study).cte("current_pair_distances"),
        _given("percentiles", PERCENTILE_COLUMNS).cte("percentiles"),
        *(text(sql.views()[name]).columns().cte(name) for name in ("pair_scores", "neighbours", "tiers")),
    )
    tier = typed_select({"tier": int}, "tiers").label("tier")
    return select_fields(Ranked, "neighbours").add_columns(tier).order_by("rank").add_cte(*redefined)


def stored_neighbourhood(snapshot: Snapshot, key: StudyKey, population: str) -> Neighbourhood:
    """Return the neighbourhood of a stored study, from its rows in the pair table."""
    pairs = [pair for study, pair in snapshot.by_study(PAIRS, [key.fluid_id]) if study == key]
    return neighbourhood(snapshot, pairs, population)


def neighbourhood(snapshot: Snapshot, pairs: list[Pair], population: str) -> Neighbourhood:
    """Rank one study's pairs against the fingerprint of its population."""
    shortlist = [pair for pair in pairs if pair.shortlisted]
    bins = set(bin_of(np.array([getattr(pair, metric) for pair in shortlist for metric in METRICS])).tolist())
    percentiles = [row for number in sorted(bins) if (row := snapshot.percentiles.get((population, number)))]
    given = {"pairs": json.dumps(shortlist), "percentiles": json.dumps(percentiles), "population": population}
    rows = snapshot.execute(_ranking_of_given_pairs(), given)
    ranking = [Ranked._make(getattr(row, name) for name in Ranked._fields) for row in rows]
    ranks = {_identity(row): row.rank for row in ranking}
    unranked = NEIGHBOURS + 1

    def place(pair: Pair) -> tuple[int, float, str, float]:
        rank = ranks.get(_identity(pair), unranked) if pair.shortlisted else unranked
        return rank, pair.distance, pair.neighbour_id, pair.neighbour_temperature_degF

    meanings = snapshot.tier_meanings
    number = rows[0].tier if rows else max(meanings)
    return Neighbourhood(sorted(pairs, key=place), ranking, Tier.of(number, meanings[number], ranking))


def _identity(neighbour: Pair | Ranked) -> tuple[str, float]:
    """SQLite may lose a temperature's last digit in reading JSON, so a neighbour is known by its rounded one."""
    return neighbour.neighbour_id, round(neighbour.neighbour_temperature_degF, 6)
