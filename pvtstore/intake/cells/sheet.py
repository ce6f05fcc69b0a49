"""A sheet of cells, and the names of its places."""

from dataclasses import dataclass, field

from pvtstore.intake.cells.cell import Cell
from pvtstore.lab import Record


def column_letters(column: int) -> str:
    """Name a column as a spreadsheet does.

    >>> column_letters(0), column_letters(27)
    ('A', 'AB')
    """
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def column_number(letters: str) -> int:
    """Undo `column_letters`."""
    return sum((ord(letter) - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters.upper()))) - 1


@dataclass(eq=False)
class Sheet:
    """A grid of cells. `name` is a worksheet's, or a key's in JSON."""

    file: str
    name: str
    rows: list[list[Cell]]
    hidden: bool = False
    merged: dict[tuple[int, int], int] = field(default_factory=dict)
    """For each cell that is merged with those above it, the row that holds the value."""
    is_one_table: bool = False
    """Whether the first row is known to be a header and all others its rows, as in JSON."""
    exported: type[Record] | None = None
    """The record whose CSV export this is. Its text is then taken letter for letter."""
    overruled: dict[tuple[int, int], Cell] = field(default_factory=dict)
    """What the file itself has in the cells that the user has given other text."""

    def cell(self, row: int, column: int) -> Cell:
        """Return a cell, which is empty if it is beyond the sheet."""
        return self.rows[row][column] if row < len(self.rows) and column < len(self.rows[row]) else ""

    def is_empty(self, row: int, columns: range) -> bool:
        """Say whether a row has nothing in some columns."""
        return all(cell == "" for cell in self.rows[row][columns.start : columns.stop])

    def put(self, row: int, column: int, cell: Cell) -> None:
        """Set a cell, making room for it if need be."""
        self.rows += [[] for _ in range(row + 1 - len(self.rows))]
        self.rows[row] += ["" for _ in range(column + 1 - len(self.rows[row]))]
        self.rows[row][column] = cell

    def place(self, row: int | None = None, column: int | None = None) -> str:
        """Say where a cell is, counting from 1 and from A as a spreadsheet does."""
        place = f"{self.file}, sheet {self.name!r}" if self.name else self.file
        if row is not None:
            place += f", row {row + 1}"
        return place if column is None else f"{place}, column {column_letters(column)}"

    def reference(self, row: int | None = None, column: int | None = None) -> str:
        """Name a cell, row or column as the options do."""
        letters, number = "" if column is None else column_letters(column), "" if row is None else row + 1
        return f"{self.name or self.file}:{letters}{number}"

    def skip_advice(self, row: int) -> str:
        """Return the option that leaves out a row."""
        return f'--skip-row "{self.reference(row)}"'
