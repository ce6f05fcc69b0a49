"""A fluid's lab data from version to version: which row took the place of which, and where each value was read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pvtstore.lab import RECORDS, Fluid, R, Record, filled, same_value

_FURTHER_SOURCE = re.compile(r"; (\w+(?:, \w+)*) from ")


def citation(sources: Mapping[str, str | None]) -> str | None:
    """Word the `source` of a row, given each field's. Any place after the first is named with the fields that it holds.

    >>> citation({"well": "a.csv, row 2", "api": "b.csv, row 5", "gor_scf_stb": "b.csv, row 5"})
    'a.csv, row 2; api, gor_scf_stb from b.csv, row 5'
    """
    holds: dict[str, list[str]] = {}
    for name, place in sources.items():
        if place:
            holds.setdefault(place, []).append(name)
    parts = [f"{', '.join(names)} from {place}" if i else place for i, (place, names) in enumerate(holds.items())]
    return "; ".join(parts) or None


def first_source(record: Record) -> str | None:
    """Return the place that holds a row's values, but for those that its `source` puts elsewhere."""
    return record.source and _FURTHER_SOURCE.split(record.source)[0]


def sources(record: Record) -> dict[str, str | None]:
    """Return the place that holds each of a row's values. This undoes `citation`."""
    further = _FURTHER_SOURCE.split(record.source or "")[1:]
    elsewhere = {n: place for names, place in zip(further[::2], further[1::2], strict=True) for n in names.split(", ")}
    return {name: elsewhere.get(name) or first_source(record) for name in record.values()}


def joined(first: R, second: R) -> R:
    """Fill a row's blanks from another row of the same import, and cite that for them."""
    own = sources(first)
    return replace(filled(first, [second]), source=citation(own | sources(second) | own))


class LabFile(NamedTuple):
    """A file that was read."""

    file_name: str
    sha256: str


class Edition(NamedTuple):
    """A fluid as one version left it: who wrote that version, when and why, and every file that it read."""

    version: int
    created_at: str
    author: str
    action: str
    reason: str | None
    files: list[LabFile]
    fluid: Fluid


class Origin(NamedTuple):
    """Where a value was read, and the version that first stored it. One that was typed with a question has neither."""

    source: str | None
    version: int | None

    def is_in(self, file: LabFile) -> bool:
        """Say whether the source is a place in a file of that name."""
        return f"{self.source}, ".startswith(f"{file.file_name}, ")


class Lineage:
    """The origin of each value that a fluid has or has had. `editions` are oldest first.

    A row that a later import changes or adds to is stored afresh, under that import's source. The values that it
    keeps are still the earlier file's.
    """

    def __init__(self, editions: Sequence[Edition] = ()) -> None:
        self._origins: dict[tuple[str, int | None], Mapping[str, Origin]] = {}
        before = Fluid("")
        for edition in editions:
            for old, new in replacements(before, edition.fluid):
                if new is None:
                    continue
                origins = {name: Origin(place, edition.version) for name, place in sources(new).items()}
                if old is not None:
                    changed = changed_fields(old, new)
                    origins |= {name: origin for name, origin in self.of(old).items() if name not in changed}
                self._origins[new.table, new.id] = origins
            before = edition.fluid

    def of(self, record: Record) -> Mapping[str, Origin]:
        """Return the origin of each value in a row, by its field's name."""
        unstored = {name: Origin(place, None) for name, place in sources(record).items()}
        return self._origins.get((record.table, record.id), unstored)


def replacements(before: Fluid, after: Fluid) -> Iterator[tuple[Record | None, Record | None]]:
    """Pair each stored row that is new with the one that it replaces. An added or removed row is paired with None."""
    for kind in RECORDS:
        old, new = ({row.id: row for row in fluid.all(kind)} for fluid in (before, after))
        gone = {row_id: row for row_id, row in old.items() if row_id not in new}
        for row in (row for row_id, row in new.items() if row_id not in old):
            rivals = [other for other in gone.values() if not set(kind.key) & set(changed_fields(other, row))]
            replaced = min(rivals, key=lambda other: _unlikeness(other, row), default=None)
            yield (gone.pop(replaced.id) if replaced else None), row
        yield from ((row, None) for row in gone.values())


def changed_fields(old: Record, new: Record) -> list[str]:
    """Name the fields that were changed, filled or cleared."""
    was, now = old.values(), new.values()
    return [name for name in was | now if not same_value(name, was.get(name), now.get(name))]


def _unlikeness(a: Record, b: Record) -> tuple[bool, int]:
    """Rank rows of one key: first by whether they are of one study, and then by their values."""
    changed = changed_fields(a, b)
    return "temperature_degF" in changed, len(changed)
