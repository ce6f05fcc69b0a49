"""Finding fluids by id, well or field."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Boolean, Text, column, false, func, intersect, or_, select, table, type_coerce

from pvtstore.names import plain_words
from pvtstore.store.selects import OF_LISTED_FLUIDS, listed, typed_select
from pvtstore.store.snapshot import Snapshot

_LAST_LETTER = "\U0010ffff"
_MOST_WORDS_LOOKED_UP = 8


class Found(NamedTuple):
    """A fluid that a search found."""

    fluid_id: str
    well: str | None
    field: str | None
    temperature_degF: float | None
    retracted: bool


def _words(text: str) -> list[str]:
    """Split a name into runs of letters and runs of digits, so that A1 has the words of A-1.

    >>> _words("15/9-F4 Sør")
    ['15', '9', 'f', '4', 'sor']
    """
    return [run for word in plain_words(text) for run in re.findall(r"\d+|\D+", word)]


def words_of(snapshot: Snapshot, fluid_ids: Sequence[str]) -> list[tuple[str, str]]:
    """Return each word in the id, well and field of some fluids, with the fluid's id."""
    samples = typed_select({"fluid_id": str, "well": str, "field": str}, "current_samples").where(OF_LISTED_FLUIDS)
    names = [(fluid_id, fluid_id) for fluid_id in fluid_ids]
    names += [
        (f"{row.well or ''} {row.field or ''}", row.fluid_id) for row in snapshot.execute(samples, listed(fluid_ids))
    ]
    return sorted({(word, fluid_id) for name, fluid_id in names for word in _words(name)})


def search(snapshot: Snapshot, typed: str, count: int) -> list[Found]:
    """Find the fluids, retracted or not, in one of whose names each typed term begins. The closest come first."""
    typed = typed.strip()
    terms = [words for term in typed.split() if (words := " ".join(_words(term)))]
    ranked = [
        (closeness, fluid)
        for fluid in _candidates(snapshot, typed, _words(typed))
        if (closeness := _closeness(fluid, typed, terms))
    ]
    ranked.sort(key=lambda match: (-match[0], match[1].retracted, match[1].fluid_id))
    return [fluid for _, fluid in ranked[:count]]


def _closeness(fluid: Found, typed: str, terms: list[str]) -> int:
    """Score a match: 0 for none, and most for the id just as it was typed."""
    if fluid.fluid_id == typed:
        return 5
    names = own_id, *_ = [" ".join(_words(name or "")) for name in (fluid.fluid_id, fluid.well, fluid.field)]
    if not (terms and all(any(f" {term}" in f" {name}" for name in names) for term in terms)):
        return 0
    whole = " ".join(terms)
    if whole in names:
        return 4 if whole == own_id else 3
    return 2 if any(name.startswith(whole) for name in names) else 1


def _candidates(snapshot: Snapshot, typed: str, wanted: list[str]) -> list[Found]:
    """Read the fluid of that very id, and those whose names have or once had every word."""
    word = column("word", Text)
    having = [
        typed_select({"fluid_id": str}, "name_words").where(word >= start, word < start + _LAST_LETTER)
        for start in sorted(set(wanted), key=len)[-_MOST_WORDS_LOOKED_UP:]
    ]
    ids = table("fluid_ids", column("fluid_id"), column("first_version"))
    facts = ("well", "field", "temperature_degF")
    samples = table("current_samples", column("fluid_id"), *map(column, facts))
    retracted = ids.c.fluid_id.in_(typed_select({"fluid_id": str}, "current_retractions"))
    fluids = (
        select(
            ids.c.fluid_id,
            *(func.min(samples.c[name]).label(name) for name in facts),
            type_coerce(retracted, Boolean).label("retracted"),
        )
        .outerjoin_from(ids, samples, ids.c.fluid_id == samples.c.fluid_id)
        .where(ids.c.first_version <= snapshot.version)
        .where(or_(ids.c.fluid_id == typed, ids.c.fluid_id.in_(intersect(*having)) if having else false()))
        .group_by(ids.c.fluid_id)
    )
    return snapshot.read(Found, fluids)
