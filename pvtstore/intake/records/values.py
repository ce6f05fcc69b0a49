"""Cells as values in canonical units, with a located message for each that cannot be read."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from pvtstore.intake.blocks.parts import Fact
from pvtstore.intake.cells import cell as cells
from pvtstore.intake.cells.cell import (
    ROW_MARK,
    Cell,
    Numeral,
    Percentage,
    Uncalculated,
    Unreadable,
    is_blank,
    numeral,
    quoted,
)
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.labels import Meaning, squash
from pvtstore.intake.options import ReadOptions
from pvtstore.intake.quantities import CONDITIONS, QUANTITIES, is_numeric
from pvtstore.physics.constants import RANKINE, STANDARD_DEGF, STANDARD_PSIA
from pvtstore.units import AMBIGUOUS_PRESSURES, UNITS, Unit

_FOOTNOTE = re.compile(r"[(\[]\w[)\]]|(?<!\S)\w\)|[*†‡=:]|(?<![a-z])[¹²³⁴]|[()]")
_GAUGE_NOTE = f"Gauge pressures are taken from a base of {STANDARD_PSIA} psia; --base-pressure sets another."
_TRACE = re.compile(r"(?i)<.*|tr\.?|trace|n\.?d\.?|nil")
_CAN_BE_THOUSANDS = ("pressure", "gor", "volume", "viscosity", "molar mass", "density", "gravity", "depth")
_NEEDS_A_UNIT = ("pressure", "temperature", "density", "gor", "depth", "compressibility", "gas fvf", "percent")
_YES = ("1", "1.0", "yes", "true", "y", "dew point", "dewpoint", "dew")
_OIL_EXPANSION_PER_DEGF = 4.5e-4
GAUGE_OR_ABSOLUTE = "could be absolute or gauge"
SAME_IN_ANOTHER_UNIT = 0.01
_ROWS_TO_JUDGE_BY = 200


@dataclass
class Conventions:
    """What holds for a whole file: the user's options, and where problems and notes are collected."""

    options: ReadOptions
    problems: list[str]
    notes: list[str]
    base_psia: float = STANDARD_PSIA
    standard_psia: float = STANDARD_PSIA
    standard_degF: float = STANDARD_DEGF


class Slot(NamedTuple):
    """A column or a fact: its label and meaning, where the label is, and a column's cells."""

    label: str
    meaning: Meaning
    row: int
    position: int
    cells: Sequence[Cell] = ()


def decimal_mark(written: Iterable[tuple[str, Sequence[Cell]]]) -> str | None:
    """Return the decimal mark that most numbers show, if any do. Each group of cells comes with its quantity."""
    votes: Counter[str | None] = Counter()
    for quantity, group in written:
        can_be_thousands = QUANTITIES[quantity].dimension.name in _CAN_BE_THOUSANDS
        for cell in group[:_ROWS_TO_JUDGE_BY] if is_numeric(quantity) else ():
            if isinstance(cell, str) and (found := numeral(cell)):
                votes[found.decimal_mark or (None if can_be_thousands else found.unsure_mark)] += 1
    return "comma" if votes["comma"] > votes["point"] else "point" if votes["point"] else None


@dataclass
class Values:
    """Reads the cells of one table, or the facts of one sheet."""

    sheet: Sheet
    conventions: Conventions
    decimal: str = "point"
    date_order: str | None = None
    _grouped: dict[int, bool] = field(default_factory=dict)

    def of_fact(self, fact: Fact) -> Any:
        """Read a stated fact. A second number beside it must be the same value in another unit."""
        slot = Slot(fact.label, fact.meaning, fact.row, fact.position)
        value = self.value(fact.cell, fact.row, slot)
        if fact.more and value is not None and not self._says_the_same(fact.more, slot, value):
            self._complain(
                fact.row,
                fact.position,
                f"{fact.label!r} has a second number, {quoted(fact.more)}. Keep one, or add "
                f"{self.sheet.skip_advice(fact.row)}",
            )
        return value

    def _says_the_same(self, words: str, slot: Slot, value: float) -> bool:
        try:
            number, unit = self._number(words, slot)
            slack = 1.0 if QUANTITIES[slot.meaning.quantity].dimension.name == "temperature" else 0.0
            other = self._canonical(number, f"{unit}a" if unit in AMBIGUOUS_PRESSURES else unit, slot)
        except Unreadable:
            return False
        return bool(unit) and abs(other - value) <= max(SAME_IN_ANOTHER_UNIT * abs(value), slack)

    def reader(self, slot: Slot) -> Callable[[Cell, int], Any]:
        """Return the function that reads a column's cell, given its row. Plain numbers take a short way."""
        dimension = QUANTITIES[slot.meaning.quantity].dimension
        if not self._is_canonical(slot):
            return lambda cell, row: self.value(cell, row, slot)

        @cache  # a value that stands in many rows is then one object
        def plain(cell: str) -> float | None:
            return value if cells.is_plain(cell) and dimension.low <= (value := float(cell)) <= dimension.high else None

        def read(cell: Cell, row: int) -> Any:
            value = plain(cell) if type(cell) is str else None
            return self.value(cell, row, slot) if value is None else value

        return read

    def _is_canonical(self, slot: Slot) -> bool:
        """Say whether a column's plain numbers can be taken as they stand."""
        if self.decimal != "point" or not is_numeric(slot.meaning.quantity):
            return False
        try:
            return all(self._canonical(number, slot.meaning.unit, slot) == number for number in (0.5, 500))
        except Unreadable:
            return False

    def value(self, cell: Cell, row: int, slot: Slot) -> Any:
        """Read a cell. A blank, and a cell that is complained of, give None."""
        known = QUANTITIES[slot.meaning.quantity]
        dimension = known.dimension
        if dimension.name == "text" and self.sheet.exported:
            return re.sub(r"^'(?=\s*[-=+@'])", "", str(cell)) if cell != "" else None
        if is_blank(cell):
            return None
        try:
            if isinstance(cell, Uncalculated):
                raise Unreadable("is a formula with no saved result. Open the workbook in Excel, and save it again")
            if not dimension.is_numeric:
                return self._words(cell, dimension.name)
            if (
                dimension.name == "pressure"
                and isinstance(cell, str)
                and squash(cell) in ("atm", "atmospheric", "ambient")
            ):
                return self.conventions.base_psia
            number, unit = self._number(cell, slot)
        except Unreadable as why:
            self._complain(row, slot.position, f"{quoted(cell)} under {slot.label!r} {why}")
            return None
        try:
            value = self._canonical(number, unit or slot.meaning.unit, slot)
        except Unreadable as why:
            self._complain(row if unit else slot.row, slot.position, f"{slot.label!r} {why}")
            return None
        if dimension.low <= value <= dimension.high:
            return value
        if value != 0 or not known.zero_is_blank:
            self._complain(row, slot.position, f"{quoted(cell)} {self._why_impossible(value, row, slot)}")
        return None

    def _words(self, cell: Cell, dimension: str) -> str | bool | None:
        if dimension == "date":
            is_as_stored = self.sheet.exported and not re.match(r"\d\d?[-/.]|\d{5}$", str(cell))
            return str(cell) if is_as_stored else cells.iso_date(cell, self.date_order)
        if dimension == "yes or no":
            return cells.text(cell).casefold() in _YES or (False if self.sheet.exported else None)
        return cells.text(cell)

    def _why_impossible(self, value: float, row: int, slot: Slot) -> str:
        quantity, unit = (
            slot.meaning.quantity,
            slot.meaning.unit or squash(self.conventions.options.pressure_unit or ""),
        )
        dimension = QUANTITIES[quantity].dimension
        if value == 0 and quantity in ("pressure", "separator_pressure"):
            gauge = f"{unit.removesuffix('a')}g" if unit.startswith(("psi", "bar")) else f"{unit}g"
            return f"is not a possible absolute pressure. If these are gauge pressures, add {relabel(slot, gauge)}"
        allowed = (
            f" It must be from {dimension.low:g} to {dimension.high:g} {dimension.units[0]}."
            if quantity in CONDITIONS
            else ""
        )
        return (
            f"is not a possible value of {slot.label!r}.{allowed} Correct it, or if it was not measured add "
            f'--cell "{self.sheet.reference(row, slot.position)}="'
        )

    def _complain(self, row: int, column: int, complaint: str) -> None:
        self.conventions.problems.append(f"{self.sheet.place(row, column)}: {complaint}.")

    def _number(self, cell: Cell, slot: Slot) -> tuple[float, str]:
        """Return a cell's number, and the unit written in the cell if there is one."""
        dimension = QUANTITIES[slot.meaning.quantity].dimension.name
        if isinstance(cell, float) and not isinstance(cell, Percentage):
            return cell, ""
        words = cells.text(cell) if not isinstance(cell, str) else cell
        if self.decimal == "point" and cells.is_plain(words):
            return float(words), ""
        if dimension == "amount" and _TRACE.fullmatch(words):
            return 0.0, ""
        written = numeral(words.removeprefix("'"))
        unit = _unit_in(written.annotation, dimension) if written else ""
        if not written or (unit and unit not in UNITS[dimension]):
            if re.search(r"\d[\s;]+[-.]?\d", words):
                raise Unreadable("is not a number. It may be two cells that have lost their delimiter")
            raise Unreadable("is not a number")
        return (float(cell), unit) if isinstance(cell, float) else (written.value(self._mark_of(written, slot)), unit)

    def _mark_of(self, written: Numeral, slot: Slot) -> str | None:
        """Return a number's decimal mark. In 1,321 or 1.321 the rest of the table must settle which it is."""
        mark = written.unsure_mark
        if mark is None:
            return written.decimal_mark
        if mark == self.decimal:
            return mark
        can_be_thousands = QUANTITIES[slot.meaning.quantity].dimension.name in _CAN_BE_THOUSANDS
        if can_be_thousands and (self.conventions.options.decimal or self._is_grouped(slot)):
            return None
        advice = f", or add --decimal {self.decimal} if it marks thousands" if can_be_thousands else ""
        raise Unreadable(
            f"has a {mark} where other numbers have a decimal {self.decimal}, so it could be either of two numbers. "
            f"Retype it{advice}"
        )

    def _is_grouped(self, slot: Slot) -> bool:
        """Say whether a column marks its thousands throughout."""
        if slot.position not in self._grouped:
            digits = [found.digits for cell in slot.cells if (found := numeral(str(cell)))]
            mark = "," if self.decimal == "point" else "."
            is_marked = sum(mark in number for number in digits) > 1
            self._grouped[slot.position] = is_marked and not any(re.match(r"\d{4}", number) for number in digits)
        return self._grouped[slot.position]

    def _canonical(self, number: float, spelling: str, slot: Slot) -> float:
        """Convert a number to its canonical unit, and a standard volume to 14.696 psia and 60 F."""
        dimension, conventions = QUANTITIES[slot.meaning.quantity].dimension.name, self.conventions
        unit = self._unit(number, spelling, slot)
        if unit.gauge and conventions.base_psia == STANDARD_PSIA and _GAUGE_NOTE not in conventions.notes:
            conventions.notes.append(_GAUGE_NOTE)
        value = number * unit.scale + (conventions.base_psia if unit.gauge else unit.offset)
        gas = (
            conventions.standard_psia
            / STANDARD_PSIA
            * (STANDARD_DEGF + RANKINE)
            / (conventions.standard_degF + RANKINE)
        )
        oil = 1 + _OIL_EXPANSION_PER_DEGF * (conventions.standard_degF - STANDARD_DEGF)
        if (conventions.standard_psia, conventions.standard_degF) != (STANDARD_PSIA, STANDARD_DEGF):
            value *= {"gor": gas * oil, "oil fvf": oil, "gas fvf": 1 / gas}.get(dimension, 1)
        return value if value == number else float(f"{value:.11g}")

    def _unit(self, number: float, spelling: str, slot: Slot) -> Unit:
        dimension = QUANTITIES[slot.meaning.quantity].dimension
        spelling = self._with_options(spelling, slot)
        if unit := UNITS[dimension.name].get(spelling):
            return unit
        example = dimension.units[0] if dimension.units else ""
        if spelling and dimension.name != "amount":
            choices = f"one of {', '.join(dimension.units)}" if dimension.units else "no unit"
            raise Unreadable(
                f"has a unit that is not known. If it stands for {choices}, say so, as in {relabel(slot, example)}. "
                f'If not, convert the numbers, or add --label "{slot.label}=skip"'
            )
        if dimension.name == "gravity" and number > 100:  # a density in kg/m3 that the lab calls SG
            return UNITS["gravity"]["kgm3"]
        if dimension.name in _NEEDS_A_UNIT and not (dimension.name == "density" and number < 1.5):
            option = f", or with --{dimension.name}-unit" if dimension.name in ("pressure", "temperature") else ""
            raise Unreadable(f"has no unit. Give it, as in {relabel(slot, example)}{option}")
        return Unit()

    def _with_options(self, spelling: str, slot: Slot) -> str:
        """Complete the spelling of a pressure's or temperature's unit from the user's options."""
        quantity, options = slot.meaning.quantity, self.conventions.options
        dimension = QUANTITIES[quantity].dimension.name
        if dimension == "temperature":
            return spelling or squash(options.temperature_unit or "")
        if dimension != "pressure" or quantity in CONDITIONS:
            return spelling
        chosen = squash(options.pressure_unit or "")
        if spelling in ("a", "g"):  # the label says only "absolute" or "gauge"
            return chosen[:-1] + spelling if chosen[:-1] in AMBIGUOUS_PRESSURES else ""
        if spelling in AMBIGUOUS_PRESSURES and not chosen.startswith(spelling.replace("kgf", "kg")):
            written = "kg/cm2" if spelling.startswith("kg") else spelling
            raise Unreadable(f"{GAUGE_OR_ABSOLUTE}. Say which, with --pressure-unit {written}a or {written}g")
        return chosen if not spelling or spelling in AMBIGUOUS_PRESSURES else spelling


def _unit_in(annotation: str, dimension: str) -> str:
    """Return the unit among the words beside a number, without any mark or footnote."""
    whole = squash(annotation)
    return whole if whole in UNITS[dimension] else squash(_FOOTNOTE.sub("", ROW_MARK.sub("", annotation)))


def relabel(slot: Slot, unit: str) -> str:
    """Return the option that gives a label its meaning again, with a unit."""
    found = slot.meaning
    plus = {"plus_mw": "plus MW", "plus_sg": "plus SG"}
    name = plus.get(found.quantity) or QUANTITIES[found.quantity].labels[0]
    at, unit = f" at {found.at}" if found.at else "", f" ({unit})" if unit else ""
    return f'--label "{slot.label}={name}{at}{unit}"'
