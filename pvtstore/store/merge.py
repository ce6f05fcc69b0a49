"""What an import would change: which rows are new, which supersede stored ones, and which conflict."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import cast

from pvtstore.lab import (
    RECORDS,
    Component,
    Fluid,
    Measurement,
    Override,
    Point,
    Record,
    Sample,
    Saturation,
    disagreements,
    filled,
    same_temperature,
    same_value,
)

_FEWEST_IN_A_TABLE = 4
_SATURATION_FIELDS = {"psat_psia", "rho_sat_g_cm3"}


@dataclass
class Merge:
    """The changes to one fluid. `differences` are those that only a correction may make."""

    stored: Fluid
    added: list[Record] = field(default_factory=list)
    superseded: list[Record] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)

    @property
    def result(self) -> Fluid:
        """The fluid as it would then be."""
        gone = {id(record) for record in self.superseded}
        kept = [record for record in self.stored.records if id(record) not in gone]
        return Fluid(self.stored.fluid_id, (*kept, *self.added))


def merge(stored: Fluid, incoming: Fluid, *, correcting: bool) -> Merge:
    """Work out how incoming data joins what is stored.

    New tables, new points and values for blanks simply join. With `correcting`, an incoming table takes the
    place of the stored one at its temperature, and an engineer's acceptances of the old data lapse.
    """
    plan = Merge(stored)
    if not stored.records:
        plan.added = list(incoming.records)
        return plan
    incoming = _keeping_reservoir_temperature(stored, incoming)
    if correcting and stored.all(Saturation) and not incoming.all(Saturation) and _SATURATION_FIELDS & incoming.blank:
        incoming = replace(incoming, records=(*incoming.records, Saturation(source=incoming.sample.source)))
    for kind in RECORDS:
        for old, new in _groups(stored, incoming, kind):
            if kind in (Sample, Saturation) and old:
                _merge_header(plan, old, filled(new[0], new[1:]), incoming.blank if correcting else frozenset())
            else:
                _merge_table(plan, old, new, correcting=correcting)
    if plan.differences:
        plan.superseded += [
            row for row in stored.all(Override) if row.decision == "accept" and row not in plan.superseded
        ]
    return plan


def _keeping_reservoir_temperature(stored: Fluid, incoming: Fluid) -> Fluid:
    """Keep the stored reservoir temperature if the incoming data has a study there, among others."""
    kept, given = stored.sample.temperature_degF, incoming.sample.temperature_degF
    if kept is None or given is None or same_temperature(kept, given):
        return incoming
    if not any(same_temperature(kept, temperature) for temperature in incoming.temperatures):
        return incoming

    def restated(record: Record) -> Record:
        if isinstance(record, Sample):
            return replace(record, temperature_degF=kept)
        if isinstance(record, Measurement) and record.temperature_degF is None:
            return replace(record, temperature_degF=given)
        return record

    return replace(incoming, records=tuple(map(restated, incoming.records)))


def _groups(stored: Fluid, incoming: Fluid, kind: type[Record]) -> Iterable[tuple[list[Record], list[Record]]]:
    """Pair the stored and the incoming rows of one table, study by study."""
    reservoirs = [t for t in (stored.sample.temperature_degF, incoming.sample.temperature_degF) if t is not None]

    def study_of(record: Record) -> float | None:
        tested = record.temperature_degF if isinstance(record, Measurement) else None
        return None if tested is None or any(same_temperature(tested, t) for t in reservoirs[-1:]) else tested

    groups: dict[float | None, tuple[list[Record], list[Record]]] = {}
    for side, fluid in enumerate((stored, incoming)):
        for record in fluid.all(kind):
            study = study_of(record)
            study = next((known for known in groups if same_value("degF", known, study)), study)
            groups.setdefault(study, ([], []))[side].append(record)
    return [(old, new) for old, new in groups.values() if new]


def _merge_header(plan: Merge, old: list[Record], new: Record, blank: frozenset[str]) -> None:
    """Merge a sample's description or saturation point, field by field."""
    before = filled(old[0], old[1:])
    cleared = [name for name in before.values() if name in blank and name not in new.values()]
    differing = sorted({name for row in old for name in disagreements(row, new)}) + cleared
    if (
        differing
        or new.values().keys() - before.values().keys() - {"temperature_degF"}
        or _gains_temperature(before, new)
    ):
        plan.differences += [_difference(before, new, name) for name in differing]
        plan.superseded += old
        plan.added.append(replace(filled(new, old), **dict.fromkeys(cleared)))


def _gains_temperature(old: Record, new: Record) -> bool:
    return isinstance(old, Sample) and old.temperature_degF is None and "temperature_degF" in new.values()


def _merge_table(plan: Merge, old: list[Record], new: list[Record], *, correcting: bool) -> None:
    unmatched, fresh = list(old), []
    for row in new:
        same_step = [other for other in unmatched if _same_key(other, row)]
        if not same_step:
            fresh.append(row)
            continue
        other = min(same_step, key=lambda other: len(disagreements(other, row)))
        unmatched = [candidate for candidate in unmatched if candidate is not other]
        differing = disagreements(other, row)
        plan.differences += [_difference(other, row, name) for name in differing]
        if differing or row.values().keys() - other.values().keys() - {"temperature_degF"}:
            plan.superseded.append(other)
            plan.added.append(row if differing else filled(row, [other]))
    plan.added += fresh
    if old and type(old[0]) is not Override and (correcting or _is_another_table(unmatched, fresh, old, new)):
        plan.superseded += unmatched
        plan.differences += [f"{_name(row)} is stored, and not in the new data" for row in unmatched]
    if old and type(old[0]) is Component:
        plan.differences += [
            f"{_name(row)} is new to the stored composition" for row in fresh if len(new) < len(old) or not unmatched
        ]


def _is_another_table(unmatched: list[Record], fresh: list[Record], old: list[Record], new: list[Record]) -> bool:
    """Say whether the incoming rows are another version of the stored table, rather than more of it."""
    if type(old[0]) is Component:
        return bool(fresh)
    if not (unmatched and fresh and isinstance(old[0], Point)) or min(len(old), len(new)) < _FEWEST_IN_A_TABLE:
        return False
    theirs, ours = ([cast(Point, row).pressure_psia for row in rows] for rows in (old, new))
    return min(theirs) < max(ours) and min(ours) < max(theirs)


def _same_key(a: Record, b: Record) -> bool:
    return all(same_value(name, getattr(a, name), getattr(b, name)) for name in a.key)


def _name(row: Record) -> str:
    return " ".join([row.table, *(f"{name}={_shown(value)}" for name in row.key if (value := getattr(row, name)))])


def _difference(old: Record, new: Record, name: str) -> str:
    place = f" ({new.source})" if new.source else ""
    return (
        f"{_name(old)}: {name} is stored as {_shown(getattr(old, name))}, and is now "
        f"{_shown(getattr(new, name))}{place}"
    )


def _shown(value: object) -> str:
    return "blank" if value is None else f"{value:.8g}" if isinstance(value, float) else str(value)
