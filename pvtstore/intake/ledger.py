"""The fate of every cell that was read: where it is stored, or why it is not used."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pvtstore.intake.cells.cell import Cell, is_blank, is_number, quoted, text
from pvtstore.intake.cells.sheet import Sheet, column_letters

UNKNOWN_COLUMN = "pvtstore does not know the label"
UNKNOWN_TABLE = "no table or label that pvtstore knows"
BY_OPTION = "skipped by an option"
REMARKS = "remarks"
_HINTS = {
    UNKNOWN_COLUMN: 'To import an ignored column, add --label "LABEL=MEANING". pvtstore labels --known lists meanings.',
    "says that": "If such words are not about a value after all, add --take with its place, as SHEET:ROW.",
}
_MOST_NAMED = 8
_MOST_REMARKS = 2


class Destination(NamedTuple):
    """Where values are stored. With no temperature, they are the sample's or at its reservoir temperature."""

    fluid_id: str
    table: str
    temperature_degF: float | None = None


class Entry(NamedTuple):
    """One cell and its fate. A "label" is a header, unit, title, id or mark that says what other cells are."""

    file: str
    sheet: str
    row: int
    column: str
    cell: str
    fate: Literal["stored", "label", "unused"]
    fluid_id: str | None = None
    table: str | None = None
    temperature_degF: float | None = None
    field: str | None = None
    why: str | None = None


class Unused(NamedTuple):
    """A file, sheet, table, column or row that is not stored."""

    place: str
    what: str
    why: str


Fields = tuple[tuple[int, str], ...]
"""Columns, each with the name of the field that it fills."""


@dataclass
class _Account:
    """One sheet's cells. Each row's mask has a bit for each column."""

    taken: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    owed: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    stored: list[tuple[int, Fields, Destination]] = field(default_factory=list)
    left: list[tuple[Iterable[int], int, str, str]] = field(default_factory=list)
    reasons: dict[int, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))


def _mask(columns: Iterable[int] | None) -> int:
    return -1 if columns is None else sum(1 << column for column in set(columns))


class Ledger:
    """Takes note of each cell that is used. `close` then finds all the others, so that none can go unsaid.

    Only with `every_cell` does it keep what `entries` needs, which takes more memory than the lab data itself.
    """

    def __init__(self, *, every_cell: bool = True) -> None:
        self.every_cell = every_cell
        self.unused: list[Unused] = []
        self._accounts: dict[Sheet, _Account] = defaultdict(_Account)

    def open(self, sheet: Sheet) -> None:
        """Start to account for a sheet."""
        self._accounts[sheet] = _Account()

    def store(self, sheet: Sheet, row: int, fields: Fields, destination: Destination) -> None:
        """Note that some of a row's cells are stored."""
        account = self._accounts[sheet]
        if self.every_cell:
            account.stored.append((row, fields, destination))
        for column, _ in fields:
            account.taken[row] |= 1 << column

    def label(self, sheet: Sheet, rows: Iterable[int], columns: Iterable[int]) -> None:
        """Note that cells say what other cells are."""
        taken, mask = self._accounts[sheet].taken, _mask(columns)
        for row in rows:
            taken[row] |= mask

    def expect(self, sheet: Sheet, rows: Iterable[int], columns: Iterable[int]) -> None:
        """Note that cells are being read, so that a number in them must be stored, or left for a reason."""
        owed, mask = self._accounts[sheet].owed, _mask(columns)
        for row in rows:
            owed[row] |= mask

    def leave(self, sheet: Sheet, rows: Iterable[int], columns: Iterable[int] | None, what: str, why: str) -> None:
        """Give the reason why cells are not used, in case they are not. With no `columns`, they are whole rows."""
        self._accounts[sheet].left.append((rows, _mask(columns), what, why))

    def skip(self, place: str, what: str, why: str) -> None:
        """Note a file, folder or sheet that is not read."""
        if self.unused[-1:] != [(place, what, why)]:
            self.unused.append(Unused(place, what, why))

    def release(self, sheet: Sheet) -> None:
        """Let go of the rows of a sheet that has been read, if all their cells are accounted for."""
        if self.every_cell:
            return
        account, open_rows = self._accounts[sheet], self._open_rows(sheet)
        emptied: list[list[Cell]] = [[]] * len(sheet.rows)
        for row in open_rows:
            emptied[row] = sheet.rows[row]
        sheet.rows = emptied
        account.taken = defaultdict(int, {row: account.taken[row] for row in open_rows})
        account.owed = defaultdict(int, {row: account.owed[row] for row in open_rows})

    def _open_rows(self, sheet: Sheet) -> list[int]:
        """Return the rows that have a cell which is neither blank nor accounted for."""
        taken = self._accounts[sheet].taken
        unfilled = (row for row, cells in enumerate(sheet.rows) if ~taken.get(row, 0) & ((1 << len(cells)) - 1))
        return [row for row in unfilled if self._untaken(sheet, row, -1)]

    def close(self) -> list[str]:
        """List what is unused, and return a problem for each number that was being read and found no place."""
        problems = []
        for sheet, account in self._accounts.items():
            for rows, mask, what, why in account.left:
                if sum(self._explain(sheet, row, mask, why) for row in rows):
                    self.unused.append(Unused(sheet.place(), what, why))
            for row in self._open_rows(sheet):
                problems += self._sweep(sheet, row)
        self.unused[:] = dict.fromkeys(self.unused)
        return problems

    def _untaken(self, sheet: Sheet, row: int, mask: int) -> list[int]:
        mask &= ~self._accounts[sheet].taken.get(row, 0)
        return [column for column, cell in enumerate(sheet.rows[row]) if mask >> column & 1 and not is_blank(cell)]

    def _explain(self, sheet: Sheet, row: int, mask: int, why: str) -> int:
        account, columns = self._accounts[sheet], self._untaken(sheet, row, mask)
        if columns:
            account.reasons[row].append((_mask(columns), why))
            account.taken[row] |= _mask(columns)
        return len(columns)

    def _sweep(self, sheet: Sheet, row: int) -> list[str]:
        columns = self._untaken(sheet, row, -1)
        cells, owed = sheet.rows[row], self._accounts[sheet].owed.get(row, 0)
        why = UNKNOWN_TABLE if any(is_number(cells[column]) for column in columns) else REMARKS
        words = " ".join(text(cells[column]) for column in columns[:4])
        self._explain(sheet, row, -1, why)
        self.unused.append(Unused(sheet.place(), f"{sheet.line(row)} {quoted(words)}", why))
        return [
            f"{sheet.place(row, column)}: {quoted(cells[column])} is in a table that is being read, and has no place "
            f"in the archive. Correct the row, or add {sheet.skip_advice(row)}."
            for column in columns
            if owed >> column & 1 and is_number(cells[column])
        ]

    def brief(self) -> list[str]:
        """Say what is unused, in one line for each sheet and reason."""
        groups: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for place, what, why in self.unused:
            groups[place, why][what] = None
        lines = []
        for (place, why), whats in groups.items():
            most = _MOST_REMARKS if why == REMARKS else _MOST_NAMED
            named = ", ".join(list(whats)[:most])
            if len(whats) > most:
                named += f", and {len(whats) - most} more"
            lines.append(
                f"Ignored columns in {place}: {named}."
                if why == UNKNOWN_COLUMN
                else f"Ignored in {place} ({why}): {named}."
            )
        lines += [hint for why, hint in _HINTS.items() if any(why in reason for _, reason in groups)]
        return lines

    def places(self) -> dict[str, tuple[str, str]]:
        """Return the file and the name of each sheet that was read, by the words with which messages name it."""
        return {sheet.place(): (sheet.file, sheet.name) for sheet in self._accounts}

    def entries(self) -> Iterator[Entry]:
        """Yield the fate of each cell that is not empty, in every sheet that was read."""
        for sheet, account in self._accounts.items():
            stored: dict[tuple[int, int], tuple[Destination, str]] = {}
            for row, fields, destination in account.stored:
                for column, name in fields:
                    stored.setdefault((row, column), (destination, name))
            for row, cells in enumerate(sheet.rows):
                for column, cell in enumerate(cells):
                    own = sheet.overruled.get((row, column), cell)
                    down, across = (column, row) if sheet.is_turned else (row, column)
                    entry = Entry(sheet.file, sheet.name, down + 1, column_letters(across), text(own), "label")
                    why = next((why for mask, why in account.reasons.get(row, ()) if mask >> column & 1), None)
                    if cell == "":
                        if own != "":
                            yield entry._replace(fate="unused", why=BY_OPTION)
                    elif found := stored.get((row, column)):
                        yield entry._replace(fate="stored", field=found[1], **found[0]._asdict())
                    elif why or is_blank(cell):
                        yield entry._replace(fate="unused", why=why or "it stands for no value")
                    else:
                        yield entry
