"""Units that a table's header leaves to its footnotes, as older reports do."""

import re

from pvtstore.intake.blocks.parts import Column, Table
from pvtstore.intake.cells.cell import text
from pvtstore.intake.quantities import QUANTITIES

_ROWS_OF_NOTES = 25
_UNITS = {
    "gor": {
        "scfbbl": r"cubic feet of gas.*? per barrel of (residual|stock.?tank) oil",
        "scfsepbbl": r"cubic feet of gas.*? per barrel of (separator oil|oil (at|@) (the )?(given|indicated))",
    },
    "gas fvf": {"ft3scf": r"cubic feet of gas (at|@) indicated.*? per (standard )?cubic f(oo|ee)t"},
}


def with_footnote_units(table: Table) -> list[Column]:
    """Return a table's columns, each with the unit that its numbered footnote spells out, if it has no other."""
    below = table.sheet.rows[table.bottom + 1 : table.bottom + 1 + _ROWS_OF_NOTES]
    notes = " ".join(text(cell) for row in below for cell in row if cell != "")
    return [_with_unit(column, notes) for column in table.columns]


def _with_unit(column: Column, notes: str) -> Column:
    mark = re.search(r"[(\[](\d)[)\]]", column.label)
    if not (mark and column.meaning) or column.meaning.unit:
        return column
    note = re.search(rf"[(\[]{mark[1]}[)\]](.{{0,300}}?)([(\[]\d[)\]]|$)", notes)
    for unit, words in _UNITS.get(QUANTITIES[column.meaning.quantity].dimension.name, {}).items():
        if note and re.search(words, note[1], re.IGNORECASE):
            return column._replace(meaning=column.meaning._replace(unit=unit))
    return column
