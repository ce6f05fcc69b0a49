"""What the parts of a fluid share while its rows are still coming in."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from pvtstore.intake.ledger import Ledger
from pvtstore.intake.records.rows import Row
from pvtstore.lab import M, Point, Record, disagreements, lab_fields, same_temperature
from pvtstore.lab.lineage import first_source, joined
from pvtstore.physics.constants import WATER_G_CM3, api_gravity

TWO_RUNS = (
    "If they are of two fluids or temperatures, give each its id or temperature; if not, leave one out with --skip-row."
)


@dataclass
class Draft:
    """A fluid's id and reservoir temperature, and where its problems and its cells' fates are noted."""

    fluid_id: str
    ledger: Ledger
    problems: list[str]
    reservoir_degF: float | None = None
    _studies: list[float] = field(default_factory=list)

    def refuse(self, row: Row, why: str) -> None:
        """Note a problem with a row."""
        self.problems.append(f"{row.source}: {why}")

    def refuse_row(self, row: Row, why: str) -> None:
        """Note a problem with a row, and offer to leave the row out. `why` ends in the other remedy."""
        self.refuse(row, f"{why}, or add {row.sheet.skip_advice(row.number)}.")

    def without_repeats(self, rows: Iterable[M]) -> list[M]:
        """Join the rows of one study that have the same key, as steps of one pressure do. They must agree."""
        unique: dict[tuple[float | None, ...], M] = {}
        for row in rows:
            key = (self.study(row.temperature_degF), *(round(getattr(row, name) or 0, 2) for name in row.key))
            first = unique.setdefault(key, row)
            if first is row:
                continue
            if names := disagreements(first, row):
                where = f"at {row.pressure_psia:g} psia" if isinstance(row, Point) else f"for one test ({row.title})"
                self.problems.append(
                    f"{row.source}: fluid {self.fluid_id} has two values of {names[0]} {where}, here and at "
                    f"{first_source(first)}. {TWO_RUNS}"
                )
            unique[key] = replace(joined(first, row), temperature_degF=first.temperature_degF)
        return list(unique.values())

    def study(self, temperature_degF: float | None) -> float | None:
        """Return one temperature for all that are of the same study, and None for the reservoir's."""
        if temperature_degF is None or (
            self.reservoir_degF is not None and same_temperature(temperature_degF, self.reservoir_degF)
        ):
            return None
        known = next((known for known in self._studies if same_temperature(known, temperature_degF)), None)
        if known is None:
            self._studies.append(temperature_degF)
        return temperature_degF if known is None else known


def field_names(kind: type[Record], available: Any) -> dict[str, str]:
    """Choose among the `available` quantities the one that fills each field of a record, but for its temperature."""
    return dict(_field_names(kind, frozenset(available)))  # type: ignore[arg-type]


@lru_cache
def _field_names(kind: type[Record], available: frozenset[Any]) -> dict[str, str]:
    chosen = (
        (next((quantity for quantity in one.sources if quantity in available), None), one.name)
        for one in lab_fields(kind)
    )
    return {quantity: name for quantity, name in chosen if quantity and name != "temperature_degF"}


def field_value(quantity: str, value: Any) -> Any:
    """Return what a quantity puts in its field. A stock-tank density is stored as degrees API."""
    return round(api_gravity(value / WATER_G_CM3), 4) if quantity == "sto_density" else value
