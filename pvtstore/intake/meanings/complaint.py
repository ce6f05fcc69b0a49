"""Why a file gave no lab data, and what would make it give some."""

import re
from collections.abc import Collection, Mapping

from pvtstore.intake.advice import as_quantity, label_option
from pvtstore.intake.blocks.parts import Column, SheetTable, Slot
from pvtstore.intake.cells.cell import is_number, quoted
from pvtstore.intake.quantities import units_of
from pvtstore.intake.vocabulary import understand

_GARBLED = re.compile("[À-ÿ]{4}")


def complaint(name: str, tables: Collection[SheetTable], left_out: Mapping[SheetTable, str]) -> str:
    """Name the cause for a file's likeliest table."""
    for table, why in left_out.items():
        area = table.sheet.area([table.top, table.bottom], [table.first, table.last])
        return f'{table.sheet.place(table.top)}: the table is not read, since {why}. If it is not, add --take "{area}".'
    if not any(table.rows for table in tables):
        return (
            f"{name} is not a table that pvtstore reads. It has no table with a header such as 'Pressure "
            "(psia), Relative volume' or 'Component, Mole %'; pvtstore template writes a workbook to copy from."
        )
    table = max(tables, key=lambda table: (sum(bool(column.meaning) for column in table.columns), len(table.rows)))
    if any(_GARBLED.search(column.label) for column in table.columns):
        return (
            f"{name} is not Unicode, and its labels make no sense as Windows-1252. Name its encoding, as with "
            "--encoding cp1251 for Cyrillic, or save it as UTF-8."
        )
    return (
        f"{table.sheet.place(table.top)}: the columns {table.labels} make no table that pvtstore knows. {_need(table)}"
    )


def _need(table: SheetTable) -> str:
    if ruled_out := next((column for column in table.columns if column.why_not), None):
        return f"{quoted(ruled_out.label)} is not read, since {ruled_out.why_not}."
    unknown = [column for column in table.columns if not column.meaning and any(map(is_number, table.cells(column)))]
    if (gas := table.column("rs", "gor")) and gas.meaning and table.column("pressure") and not unknown:
        option = as_quantity(table.sheet, Slot(gas.label, gas.meaning, gas.row, gas.position), "rsd")
        return f"{quoted(gas.label)} is stored only with a Bo, or as a DL's. If it is per residual oil, add {option}."
    need = "A composition needs its amounts" if table.column("component") else "A test needs a pressure and a result"
    pressures = [] if table.column("pressure", "component") else list(filter(_may_be_pressure, unknown))
    options = [label_option(column.label, "pressure" if [column] == pressures else "MEANING") for column in unknown[:6]]
    advice = f" Say what the labels mean, with {' '.join(options)}; pvtstore labels --known lists the meanings."
    return f"{need}.{advice if options else ''}"


def _may_be_pressure(column: Column) -> bool:
    context = understand(column.label)
    return "pressure" in context.quantities or any(unit in units_of("pressure") for unit in context.units)
