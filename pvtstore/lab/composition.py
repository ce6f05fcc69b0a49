"""The reservoir fluid's composition."""

from dataclasses import dataclass

from pvtstore.lab.dimensions import AMOUNT, GRAVITY, MOLAR_MASS, TEXT
from pvtstore.lab.record import Record, lab_field


@dataclass(frozen=True, kw_only=True, slots=True)
class Component(Record):
    """One row of the reservoir fluid's composition."""

    table = "components"
    title = "Composition"
    file_stem = "composition"
    sheet = "Composition"
    key = ("component",)

    component: str = lab_field(TEXT, "Component", required=True)
    mol_pct: float = lab_field(AMOUNT, "Amount", quantity="moles", required=True)
    mw: float | None = lab_field(MOLAR_MASS, "Molar mass", zero_is_blank=True)
    sg: float | None = lab_field(GRAVITY, "Specific gravity", zero_is_blank=True)
