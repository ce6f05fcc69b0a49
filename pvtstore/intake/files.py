"""Text files, workbooks and JSON as sheets of cells."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pvtstore.errors import InputError
from pvtstore.intake.cells import Cell, is_blank, is_number
from pvtstore.intake.labels import meaning
from pvtstore.intake.nesting import flatten
from pvtstore.intake.options import MOST_BYTES, MOST_CELLS, MOST_COLUMNS, MOST_ROWS

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LINES_TO_JUDGE_BY = 200
_DELIMITERS = {"\t": 2, ";": 2, ",": 2, "|": 2, "  ": 1, " ": 0}


@dataclass
class Sheet:
    """A grid of cells. `name` is a worksheet's, or a key's in JSON."""

    file: str
    name: str
    rows: list[list[Cell]]

    def place(self, row: int | None = None, column: int | None = None) -> str:
        """Say where a cell is, counting from 1 and from A as a spreadsheet does."""
        letters = ""
        while column is not None and column >= 0:
            column, letters = column // 26 - 1, chr(ord("A") + column % 26) + letters
        parts = [
            self.file,
            self.name and f"sheet {self.name!r}",
            row is not None and f"row {row + 1}",
            letters and f"column {letters}",
        ]
        return ", ".join(part for part in parts if part)


def in_folder(path: Path) -> list[Path]:
    """Return the lab files in a folder, leaving out Excel's lock files, or else the path itself."""
    suffixes = (".csv", ".tsv", ".txt", ".json", *WORKBOOKS)
    found = [file for file in path.glob("[!~.]*") if file.suffix.lower() in suffixes] if path.is_dir() else []
    return sorted(found) or [path]


def read_bytes(path: Path) -> bytes:
    """Return a file's contents, unless it is past the size limit."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise _refusal(path, f"is over the limit of {MOST_BYTES >> 20} MB. Split it")
        return path.read_bytes()
    except OSError as error:
        raise _refusal(path, f"cannot be read: {error.strerror}") from None


def sheets(path: Path, content: bytes, encoding: str) -> list[Sheet]:
    """Split a file's contents into cells."""
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        raise _refusal(
            path,
            "is a PDF, which pvtstore does not read. Copy its tables into the workbook that pvtstore template writes",
        )
    if suffix in WORKBOOKS:
        found = list(_workbook(path, content))
    else:
        text = _decoded(path, content, encoding)
        found = _json(path, text) if suffix == ".json" else [Sheet(path.name, "", _table(path, text))]
    for sheet in found:
        _check_size(path, len(sheet.rows), max(map(len, sheet.rows), default=0))
    return found


def _refusal(path: Path, complaint: str) -> InputError:
    return InputError([f"{path.name} {complaint}."])


def _check_size(path: Path, rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        limits = f"{MOST_ROWS:,} rows, {MOST_COLUMNS} columns and {MOST_CELLS:,} cells"
        raise _refusal(path, f"is over the limit of {limits} a sheet. Split it, or delete what is unused")


def _decoded(path: Path, content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        raise InputError([
            f"{path.name}, row {row}: this is not {encoding} text. Save it as UTF-8, or name its encoding: "
            "--encoding cp1252 for Excel's plain CSV, --encoding utf-16 for its Unicode text."
        ]) from None  # fmt: skip
    except LookupError:
        raise InputError([f"There is no encoding called {encoding!r}. Try cp1252 or utf-16."]) from None


def _table(path: Path, text: str) -> list[list[Cell]]:
    """Split text at whichever delimiter brings out the most labels that pvtstore knows."""
    _check_size(path, text.count("\n"), 1)

    def split(text: str, delimiter: str) -> Iterable[list[str]]:
        lines = io.StringIO(text, newline=None)
        if delimiter.isspace() and delimiter != "\t":
            return _aligned(lines, delimiter)
        return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)

    def labels_found(delimiter: str) -> tuple[bool, int, int]:
        rows = [row[:MOST_COLUMNS] for row in split(start, delimiter) if len(row) > 1]
        counts = [sum(meaning(cell.strip()) is not None for cell in row) for row in rows]
        # Spaces also stand inside labels, so they part columns only when nothing else does.
        return max(counts, default=0) > 1, _DELIMITERS[delimiter], sum(counts)

    start = "\n".join(text[:100_000].splitlines()[:_LINES_TO_JUDGE_BY])
    try:
        return [[cell.strip() for cell in row] for row in split(text, max(_DELIMITERS, key=labels_found))]
    except csv.Error as error:
        raise _refusal(
            path, f"cannot be read as a table ({error}). Look for a quotation mark that is not closed"
        ) from None


def _aligned(lines: Iterable[str], gap: str) -> Iterator[list[str]]:
    """Split lines at runs of spaces. A row with empty cells is lined up under the header above it."""
    header: list[re.Match[str]] = []
    for line in (line.expandtabs().replace("\N{NO-BREAK SPACE}", " ") for line in lines):
        cells = list(re.finditer(r"\S+(?: \S+)*" if len(gap) > 1 else r"\S+", line))
        singly = list(re.finditer(r"\S+", line))
        if len(cells) < len(singly) == len(header) and all(is_number(c[0]) or is_blank(c[0]) for c in singly):
            cells = singly
        if sum(meaning(cell[0]) is not None for cell in cells) > 1:
            header = cells
        under = [min(range(len(header)), key=lambda i: _apart(cell, header[i])) for cell in cells if header]
        if 0 < len(cells) < len(header) and len(set(under)) == len(cells):
            placed = dict(zip(under, cells, strict=True))
            yield [placed[i][0] if i in placed else "" for i in range(len(header))]
        else:
            yield [cell[0] for cell in cells]


def _apart(a: re.Match[str], b: re.Match[str]) -> int:
    """Return the gap between two stretches of a line; it is negative where they overlap."""
    return max(a.start(), b.start()) - min(a.end(), b.end())


def _workbook(path: Path, content: bytes) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            _check_unpacked(path, zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                cells = [
                    [value.value if isinstance(value, CellError) else _cell(value) for value in row] for row in rows
                ]
                yield Sheet(path.name, about.name, cells)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise _refusal(
            path, f"cannot be read as a workbook ({error}). Open it, and save it again without a password"
        ) from None


def _check_unpacked(path: Path, archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
        raise _refusal(path, f"unpacks to more than the limit of {MOST_BYTES >> 20} MB. Split it")
    # A stray cell far from the rest would make the whole rectangle between them be allocated.
    for name in archive.namelist():
        with archive.open(name) as member:
            if extent := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096)):
                columns = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(extent[1])))
                if int(extent[2]) * columns > MOST_CELLS:
                    _check_size(path, int(extent[2]), columns)


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value) if value == value else ""
    return value if isinstance(value, date) else "" if value is None else str(value).strip()


def _json(path: Path, text: str) -> list[Sheet]:
    try:
        tables = flatten(json.loads(text, parse_int=str))
    except json.JSONDecodeError as error:
        raise InputError([f"{path.name}, row {error.lineno}, column {error.colno}: {error.msg}."]) from None
    except RecursionError:
        raise _refusal(path, "is nested too deeply") from None
    found = []
    for name, records in tables.items():
        header: list[Cell] = list(dict.fromkeys(key for record in records for key in record))
        _check_size(path, len(records), len(header))
        found.append(Sheet(path.name, name, [header, *([_cell(r.get(str(key))) for key in header] for r in records)]))
    return found
