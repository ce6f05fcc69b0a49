"""The parts that are found in a sheet: tables, titles and stated facts."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pvtstore.intake.cells.cell import Cell
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.labels import Meaning
from pvtstore.intake.quantities import AMOUNTS


class Column(NamedTuple):
    """A table's column. `meaning` is None if its label, which ends in row `row`, is not understood."""

    position: int
    row: int
    label: str
    meaning: Meaning | None

    @property
    def quantity(self) -> str | None:
        """What the column holds."""
        return self.meaning.quantity if self.meaning else None

    @property
    def component(self) -> str | None:
        """The component whose amount it holds, in a table that has a column for each."""
        return self.meaning.component if self.meaning and self.meaning.quantity in AMOUNTS else None

    @property
    def stream(self) -> str:
        """The stream or sample that a composition's column is of, if its label says."""
        return self.meaning.stream if self.meaning else ""


@dataclass(eq=False, kw_only=True)
class Part:
    """Something in a sheet that is about one sample, and perhaps about one test temperature."""

    sheet: Sheet
    sample: "Fact | None" = None
    temperature: "Fact | None" = None
    """Where there is none, the part is about the reservoir temperature."""
    rivals: "tuple[Fact | None, ...]" = ()
    """Other temperatures that it could be about. Unless they prove to be the same, it is refused."""


@dataclass(eq=False, kw_only=True)
class Fact(Part):
    """A value that a sheet states outside its tables. Its label is in `column`, and the value in `position`."""

    row: int
    column: int
    position: int
    label: str
    meaning: Meaning
    cell: Cell
    positions: tuple[int, ...] = ()
    """The columns of its label, unit and remarks."""
    more: str = ""
    """Any further number, which must be the same value in another unit."""
    title: "Title | None" = None
    """The title that states it."""
    table: "Table | None" = None
    """The table whose result it is, if it is not the sample's."""

    @property
    def quantity(self) -> str:
        """What the fact states."""
        return self.meaning.quantity

    def own_temperature(self) -> "Fact":
        """Return the temperature in a label such as "Psat at 155 F", as a fact."""
        return replace(self, meaning=Meaning("test_temperature"), cell=self.meaning.at, more="", positions=())


@dataclass(eq=False, kw_only=True)
class Title:
    """Words that state no fact: a heading or a note."""

    row: int
    column: int
    words: str
    names_test: bool = False
    is_note: bool = False


@dataclass(eq=False, kw_only=True)
class Table(Part):
    """A table's columns, and the numbers of its rows. Its header starts in row `top`."""

    top: int
    columns: list[Column]
    rows: list[int] = field(default_factory=list)
    asides: list[int] = field(default_factory=list)
    """The rows of titles and facts that part it from the table that it continues."""
    title: str = ""
    notes: str = ""
    """The footnotes below it."""
    continues: "Table | None" = None
    """The table whose header it shares, if it has none of its own."""

    @property
    def first(self) -> int:
        """The leftmost column."""
        return self.columns[0].position

    @property
    def last(self) -> int:
        """The rightmost column."""
        return self.columns[-1].position

    @property
    def bottom(self) -> int:
        """The last row."""
        return self.rows[-1] if self.rows else max(column.row for column in self.columns)

    def column(self, *quantities: str) -> Column | None:
        """Return the first column with one of these quantities."""
        return next((column for column in self.columns if column.quantity in quantities), None)

    def fact(self, row: int, column: Column, meaning: Meaning, cell: Cell, label: str = "") -> Fact:
        """Make a fact of something that one of a column's cells says."""
        place = column.position
        return Fact(
            sheet=self.sheet,
            row=row,
            column=place,
            position=place,
            label=label or column.label,
            meaning=meaning,
            cell=cell,
        )

    def cells(self, column: Column) -> list[Cell]:
        """Return a column's cells."""
        return [self.sheet.cell(row, column.position) for row in self.rows]
