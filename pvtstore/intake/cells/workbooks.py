"""Workbooks as sheets of cells."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from pvtstore.intake.cells.cell import Percentage, Uncalculated, as_cell
from pvtstore.intake.cells.sheet import Sheet, column_number
from pvtstore.intake.limits import MOST_BYTES, MOST_CELLS, check_size, refusal

_WITH_MERGES = (".xlsx", ".xlsm", ".xls")
_PERCENT_STYLE = re.compile(rb'<(\w+:)?xf [^>]*numFmtId="(9|10)"|formatCode="[^"]*%')
_FORMULA_WITHOUT_RESULT = re.compile(rb"</(\w+:)?f>\s*(<(\w+:)?v ?/>|<(\w+:)?v>0?</|</)")


def workbook_sheets(name: str, content: bytes) -> Iterator[Sheet]:
    """Yield each sheet, hidden or not. Calamine gives the values; it does not see formats or formulas."""
    from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

    try:
        styled = _with_formats(name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            found = book.get_sheet_by_name(about.name, load_merged_cells=name.lower().endswith(_WITH_MERGES))
            values = found.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
            rows = [[v.value if isinstance(v, CellError) else as_cell(v) for v in row] for row in values]
            sheet = Sheet(name, about.name, rows, hidden=about.visible != SheetVisibleEnum.Visible)
            for (top, left), (bottom, _) in found.merged_cell_ranges or ():
                sheet.merged |= {(row, left): top for row in range(top + 1, min(bottom + 1, len(rows)))}
            if styled:
                _apply_formats(sheet, values, styled)
            yield sheet
    except (CalamineError, zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise refusal(
            name, f"cannot be read as a workbook ({error}). Open it, and save it again without a password"
        ) from None


def _with_formats(name: str, content: bytes) -> Any:
    """Check a zipped workbook's size, and open it with openpyxl if a format or formula changes what a cell means."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise refusal(name, f"unpacks to more than the limit of {MOST_BYTES >> 20} MB. Split it")
    matters = False
    for member in archive.namelist():
        if member.startswith("xl/") and member.endswith(".xml"):
            xml = archive.read(member)
            # A stray cell far from the rest would make the whole rectangle between them be allocated.
            if extent := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml[:4096]):
                rows, columns = int(extent[2]), column_number(extent[1].decode()) + 1
                if rows * columns > MOST_CELLS:
                    check_size(name, rows, columns)
            sign = _PERCENT_STYLE if member.endswith("styles.xml") else _FORMULA_WITHOUT_RESULT
            matters = matters or bool(sign.search(xml))
    if not matters:
        return None
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
    # Programs that write formulas without working them out leave a result of 0, and ask Excel to calculate.
    return book, b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")


def _apply_formats(sheet: Sheet, values: list[list[Any]], styled: Any) -> None:
    """Show percentages as the user sees them, and mark the formulas that were never calculated."""
    book, awaits_calculation = styled
    with warnings.catch_warnings(action="ignore"):  # of the extensions that openpyxl would drop if it saved
        cells = [cell for row in book[sheet.name].iter_rows() for cell in row if cell.value is not None]
    for cell in cells:
        row, column = cell.row - 1, cell.column - 1
        value = values[row][column] if row < len(values) and column < len(values[row]) else None
        if cell.data_type == "f" and (value is None or (value == 0 and awaits_calculation)):
            sheet.put(row, column, Uncalculated(cell.value if isinstance(cell.value, str) else "=..."))
        elif isinstance(value, int | float) and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
            sheet.put(row, column, Percentage(f"{100 * value:.12g}"))
