"""The workbook in which an engineer enters lab reports."""

import io
from typing import Any, NamedTuple

from pvtstore.export.workbook import header_format, new_workbook
from pvtstore.intake.choices import EXAMPLE_SHEET_PREFIX
from pvtstore.lab import RECORDS, Fluid, LabField, Sample, lab_fields
from pvtstore.lab.dimensions import AMOUNT, TEXT

_GUIDE = (
    "Fill in Samples and Composition. Every other sheet, and every other column, may stay empty.",
    "Choose each column's unit in row 2. Pressures are absolute (psia, bara) or gauge (psig, barg).",
    "Give every row its fluid's id. One workbook takes any number of fluids.",
    "A test with no temperature is taken to be at the reservoir's.",
    "If GOR, API and gas gravity in Samples are from a single flash to standard conditions, write flash as GOR basis.",
    "A well test is a row of Separator with no Bo. If only the first stage's gas was metered, use First-stage GOR.",
    "The plus fraction may be anything from C7+ to C36+. Give its molar mass and specific gravity.",
    "The Example sheets show a synthetic oil, and are not imported.",
    "To try the import on the example, copy its rows into the sheets of the same names.",
    "Check the file:  pvtstore import --dry-run FILE.xlsx      Store it:  pvtstore import FILE.xlsx",
)


class TemplateColumn(NamedTuple):
    """One column of a sheet. Its second row shows `unit`, and offers the other `units`."""

    label: str
    values: list[Any]
    units: tuple[str, ...] = ()
    unit: str = ""
    is_text: bool = False

    @classmethod
    def of(cls, declared: LabField, values: list[Any]) -> "TemplateColumn":
        """Make a field's column, in its canonical unit."""
        units = declared.dimension.units
        return cls(declared.label, values, units, units[0] if units else "", declared.dimension == TEXT)


def template_workbook(example: Fluid) -> bytes:
    """Write the guide, the empty sheets, and then the example's."""
    content, sheets = io.BytesIO(), sheet_columns()
    with new_workbook(content) as book:
        guide = book.add_worksheet("Guide")
        guide.set_column(0, 0, 110)
        guide.write_column(0, 0, _GUIDE)
        for name, fields in sheets.items():
            write_sheet(book, name, [], [TemplateColumn.of(one, []) for one in fields])
        for name, fields in sheets.items():
            if rows := _rows(example, name):
                columns = [TemplateColumn.of(one, [row.get(one.name) for row in rows]) for one in fields]
                ids = [example.fluid_id for _ in rows]
                write_sheet(book, f"{EXAMPLE_SHEET_PREFIX} {name}", ids, columns).set_tab_color("#999999")
    return content.getvalue()


def sheet_columns() -> dict[str, list[LabField]]:
    """Return each sheet's columns. Records that share a sheet share the fields that have one name."""
    sheets: dict[str, dict[str, LabField]] = {}
    for kind in RECORDS:
        for one in lab_fields(kind):
            if kind.sheet and one.in_template:
                label = kind.stream.capitalize() if one.dimension == AMOUNT else ""
                sheets.setdefault(kind.sheet, {}).setdefault(one.name, one._replace(label=label or one.label))
    return {name: list(columns.values()) for name, columns in sheets.items()}


def _rows(fluid: Fluid, sheet: str) -> list[dict[str, Any]]:
    rows = [record.values() for record in fluid.records if record.sheet == sheet]
    if sheet == Sample.sheet:
        return [{name: value for row in rows for name, value in row.items()}]
    return rows


def write_sheet(book: Any, name: str, fluid_ids: list[str], columns: list[TemplateColumn]) -> Any:
    """Add a sheet that has a row of labels, a row of units, and then a row for each id."""
    sheet, header = book.add_worksheet(name), header_format(book)
    as_text, choice = (book.add_format({"num_format": "@"}), book.add_format({"bg_color": "#fff6dd", "bottom": 1}))
    sheet.freeze_panes(2, 1)
    sheet.set_row(0, 32)
    for j, column in enumerate([TemplateColumn("Fluid ID", fluid_ids, is_text=True), *columns]):
        # A text column keeps the id 0012, and the well 3-4, from being turned into a number or a date.
        sheet.set_column(j, j, 14, as_text if column.is_text else None)
        sheet.write(0, j, column.label, header)
        sheet.write(1, j, column.unit, choice if column.units else header)
        if column.units:
            sheet.data_validation(1, j, 1, j, {"validate": "list", "source": list(column.units)})
        sheet.write_column(2, j, column.values)
    return sheet
