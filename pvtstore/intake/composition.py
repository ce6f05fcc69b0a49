"""A lab's list of components as the reservoir fluid's composition in mole percent."""

from dataclasses import dataclass, replace

from pvtstore.intake.options import MOST_COMPONENTS
from pvtstore.lab import Component
from pvtstore.physics.constants import LIGHTS, PLUS_FRACTIONS, SPECIES


@dataclass(frozen=True, slots=True)
class Entry:
    """A component as a file lists it. Its amounts are in percent or as fractions."""

    component: str
    label: str
    moles: float | None
    mass: float | None
    mw: float | None
    sg: float | None
    source: str
    as_reported: str


def composition(entries: list[Entry], problems: list[str], notes: list[str]) -> list[Component]:
    """Drop the totals that overlap other rows, convert mass to moles, and add up rows of one component."""
    if len(entries) > MOST_COMPONENTS:
        problems.append(
            f"{entries[MOST_COMPONENTS].source}: one fluid has more than the limit of {MOST_COMPONENTS} components."
        )
        return []
    entries = _without_overlaps(_without_repeats(entries, problems), notes)
    entries = _with_moles(entries, problems)
    scale = 100 if sum(entry.moles or 0 for entry in entries) < 1.5 else 1
    by_name: dict[str, list[Entry]] = {}
    for entry in entries:
        by_name.setdefault(entry.component, []).append(entry)
    return [
        Component(
            component=name,
            mol_pct=float(f"{scale * sum(entry.moles or 0 for entry in same):.11g}"),
            mw=same[0].mw if len(same) == 1 else None,
            sg=same[0].sg if len(same) == 1 else None,
            source=same[0].source,
            as_reported=same[0].as_reported if len(same) == 1 else f"[{','.join(entry.as_reported for entry in same)}]",
        )
        for name, same in by_name.items()
    ]


def _without_repeats(entries: list[Entry], problems: list[str]) -> list[Entry]:
    """Join rows that name the same thing, such as a plus fraction's amount and its properties."""
    unique: dict[str, Entry] = {}
    for entry in entries:
        # Isomers that share a component, such as m- and p-xylene, have rows of their own.
        adds_up = entry.component in ("m/p-xylene", "C6")
        first = unique.setdefault(key := entry.label.casefold() if adds_up else entry.component, entry)
        given = {name: value for name in ("moles", "mass", "mw", "sg") if (value := getattr(entry, name)) is not None}
        if any(getattr(first, name) not in (None, value) for name, value in given.items()):
            problems.append(
                f"{entry.source}: {entry.label} is also at {first.source}, with other values. Keep one of them."
            )
        elif first is not entry:
            unique[key] = replace(first, **given)
    return list(unique.values())


def _without_overlaps(entries: list[Entry], notes: list[str]) -> list[Entry]:
    """Keep the one plus fraction that starts after the last cut."""
    listed = [entry for entry in entries if entry.moles is not None or entry.mass is not None]
    last_cut = max((PLUS_FRACTIONS.get(f"{entry.component}+", 0) for entry in listed), default=0)
    beyond = [number for entry in listed if (number := PLUS_FRACTIONS.get(entry.component, 0)) > last_cut]
    kept = f"C{min(beyond, default=0)}+"
    dropped = [entry for entry in entries if entry.component in PLUS_FRACTIONS and entry.component != kept]
    if dropped:
        notes.append(
            f"Ignored {', '.join(sorted({entry.component for entry in dropped}))} in "
            f"{dropped[0].source.split(',')[0]}: they overlap other rows."
        )
    return [entry for entry in listed if entry not in dropped]


def _with_moles(entries: list[Entry], problems: list[str]) -> list[Entry]:
    if any(entry.moles for entry in entries):
        return [_with_mw_from_mass(entry, entries) for entry in entries]
    if lacking := [entry for entry in entries if entry.component in PLUS_FRACTIONS and not entry.mw]:
        problems.append(
            f"{lacking[0].source}: a composition by weight needs the molar mass of {lacking[0].label}. Add it."
        )
        return []
    moles = [(entry.mass or 0) / (entry.mw or SPECIES[entry.component].mw) for entry in entries]
    # The total stays as far from 100 as the lab's was, for QC to judge.
    scale = sum(entry.mass or 0 for entry in entries) / (sum(moles) or 1)
    return [replace(entry, moles=amount * scale) for entry, amount in zip(entries, moles, strict=True)]


def _with_mw_from_mass(entry: Entry, entries: list[Entry]) -> Entry:
    """Give a plus fraction the molar mass that its mole and weight amounts imply, if it has none."""
    if entry.component not in PLUS_FRACTIONS or entry.mw or not (entry.moles and entry.mass):
        return entry
    lights = [other for other in entries if other.component in LIGHTS and other.moles and other.mass]
    if not lights:
        return entry
    grams_per_part = sum((e.moles or 0) * SPECIES[e.component].mw for e in lights) / sum(e.mass or 0 for e in lights)
    return replace(entry, mw=round(grams_per_part * entry.mass / entry.moles, 1))
