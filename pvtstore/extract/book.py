"""What was read from a report, as a workbook in the template's layout and the report's own units."""

import io
from collections import Counter
from typing import Any, NamedTuple

from pvtstore.export.template import Column, sheet_columns, write_sheet
from pvtstore.export.workbook import new_workbook
from pvtstore.intake.cells.cell import Cell
from pvtstore.intake.choices import SET_ASIDE_SHEET_PREFIX
from pvtstore.intake.labels import squash
from pvtstore.intake.quantities import QUANTITIES
from pvtstore.lab import RECORDS, Fluid, LabField, Record, lab_fields
from pvtstore.lab.dimensions import AMOUNT
from pvtstore.physics.constants import STANDARD_PSIA
from pvtstore.units import UNITS, Unit

_GUIDE = (
    "pvtstore extract made this workbook from a PDF. Check it against the pages that its last columns name.",
    "Correct any cell, or add what is missing. Row 2 of each sheet gives the units.",
    f"The sheets whose names start with '{SET_ASIDE_SHEET_PREFIX}' hold the report's other tables.",
    "Check the file:  pvtstore import --dry-run FILE.xlsx      Store it:  pvtstore import FILE.xlsx",
)


class Origin(NamedTuple):
    """The PDF's name and hash, how often it has each unit of each dimension, and its standard conditions."""

    name: str
    sha256: str
    units: Counter[tuple[str, str]]
    conditions: dict[str, float]

    def source(self, pages: str | None) -> str:
        """Say where a row is from."""
        return f"{self.name}, page{'s' if ',' in str(pages) else ''} {pages}, SHA-256 {self.sha256}"


def workbook(
    fluids: list[Fluid], others: list[tuple[int, str, list[list[Cell]]]], origin: Origin, notes: list[str]
) -> bytes:
    """Write the fluids, and then the `others`: each a page, the reason that it is not imported, and its cells."""
    content = io.BytesIO()
    with new_workbook(content) as book:
        guide = book.add_worksheet(f"{SET_ASIDE_SHEET_PREFIX} - read me")
        guide.set_column(0, 0, 120)
        guide.write_column(0, 0, [*_GUIDE, "", *dict.fromkeys(notes)])
        for name, fields in sheet_columns().items():
            rows = [(fluid.fluid_id, row) for fluid in fluids for row in fluid.records if row.sheet == name]
            columns = [_column(one, rows, origin) for one in _with_all_values(name, fields, [row for _, row in rows])]
            columns.append(Column("PDF source", [origin.source(row.source) for _, row in rows], is_text=True))
            write_sheet(book, name, [fluid_id for fluid_id, _ in rows], columns)
        if origin.conditions:
            sheet = book.add_worksheet("Conditions")
            sheet.set_column(0, 0, 24)
            for row, (name, value) in enumerate(origin.conditions.items()):
                quantity = QUANTITIES[name]
                sheet.write_row(row, 0, [quantity.labels[0].capitalize(), value, quantity.dimension.units[0]])
        counts = Counter[int]()
        for page, why, cells in others:
            counts[page] += 1
            suffix = f" ({counts[page]})" if counts[page] > 1 else ""
            _write_cells(book.add_worksheet(f"{SET_ASIDE_SHEET_PREFIX} - page {page}{suffix}"), why, cells)
    return content.getvalue()


def _with_all_values(sheet: str, fields: list[LabField], rows: list[Record]) -> list[LabField]:
    """Add to the template's columns those that it leaves out and the report has values for."""
    declared = [one for kind in RECORDS if kind.sheet == sheet for one in lab_fields(kind)]
    used = {one.label for row in rows for one in lab_fields(type(row)) if one.name in row.values()}
    return fields + [one for one in declared if one.label in used and not one.in_template]


def _column(one: LabField, rows: list[tuple[str, Record]], origin: Origin) -> Column:
    held = (one.name, one.quantity)  # a sample's temperature and a saturation point's share a name and a sheet
    values = [
        getattr(row, one.name) if held in ((own.name, own.quantity) for own in lab_fields(type(row))) else None
        for _, row in rows
    ]
    if not one.dimension.is_numeric:
        return Column.of(one, ["yes" if value is True else value for value in values])
    label, unit = _unit(one, origin)
    base = origin.conditions.get("base_pressure") or origin.conditions.get("standard_pressure") or STANDARD_PSIA
    zero = base if unit.gauge else unit.offset
    shown = [None if value is None else float(f"{round((value - zero) / unit.scale, 12):.8g}") for value in values]
    return Column.of(one, [0.0 if value and abs(value) < 1e-9 else value for value in shown])._replace(unit=label)


def _unit(one: LabField, origin: Origin) -> tuple[str, Unit]:
    """Choose among the template's units for a field the one that the report uses most."""
    dimension = one.dimension
    if not dimension.units or dimension == AMOUNT or dimension.name == "percent":
        return next(iter(dimension.units), ""), Unit()
    known, votes = UNITS[dimension.name], Counter[Unit | None]()
    for (name, spelling), count in origin.units.items():
        if name == dimension.name:
            votes[known.get(squash(spelling))] += count
    label = max(dimension.units, key=lambda label: votes[known[squash(label)]])
    return label, known[squash(label)]


def _write_cells(sheet: Any, why: str, cells: list[list[Cell]]) -> None:
    sheet.set_tab_color("#999999")
    sheet.set_column(0, 0, 30)
    sheet.write(0, 0, f"This is not imported: {why}.")
    for number, row in enumerate((row for row in cells if row), 2):
        sheet.write_row(number, 0, row)
