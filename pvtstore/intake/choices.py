"""Applying what the user has said about sheets, rows, columns, cells and labels."""

import codecs
import re
from collections.abc import Iterable, Mapping

from pvtstore.errors import InputError
from pvtstore.intake.cells.sheet import Sheet, column_number
from pvtstore.intake.labels import QUANTITIES, SKIP, Meaning, label_key, meaning, squash, units_of
from pvtstore.intake.ledger import BY_OPTION, Ledger
from pvtstore.intake.limits import MOST_COLUMNS, is_storable
from pvtstore.intake.options import ReadOptions

EXAMPLE_SHEET_PREFIX = "Example"
SET_ASIDE_SHEET_PREFIX = "Not imported"
_PLACE = re.compile(r"(?:(?P<sheet>.+)[:!])?(?P<column>[A-Z]{1,2})?(?:(?P<row>[1-9]\d{0,6})(?:-(?P<last>\d{1,7}))?)?")


def label_problems(labels: Mapping[str, str]) -> list[str]:
    """Say which labels are given a meaning or a unit that is not known."""
    problems = []
    for label, meant in labels.items():
        found = meaning(meant)
        is_known = found and (not found.unit or found.unit in units_of(found.quantity))
        if not (is_known and label_key(label) and is_storable(label)):
            problems.append(
                f"The label {label!r} cannot mean {meant!r}. Give a label and unit that pvtstore knows, such as "
                "'pressure (psig)' or 'C7+', or else 'skip'. pvtstore labels --known lists them."
            )
    return problems


class Choices:
    """The user's options, and the labels that the archive remembers. It notes which options found something."""

    def __init__(self, options: ReadOptions, remembered: Mapping[str, str]) -> None:
        _check(options)
        self.options = options
        given = dict.fromkeys(options.skip_columns, SKIP) | dict(options.labels)
        self._labels = {label_key(label): meant for label, meant in (dict(remembered) | given).items()}
        self._found: set[str] = set()

    def meaning(self, label: str) -> Meaning | None:
        """Interpret a label. One that the user has explained may be followed by a unit."""
        if self._labels and len(label) < 200:
            for end in (len(label), *(gap.start() for gap in re.finditer(r"[\s_,(\[]", label))):
                if (meant := self._labels.get(label_key(label[:end]))) and (found := meaning(meant)):
                    unit = squash(label[end:])
                    if not label_key(label[end:]) or unit in units_of(found.quantity):
                        self._found.add(label_key(label[:end]))
                        return found._replace(unit=found.unit or unit or _own_unit(label, found.quantity))
        return meaning(label)

    def why_not(self, sheet: Sheet, *, in_workbook: bool) -> str | None:
        """Give the reason not to read a sheet, if there is one."""
        if self._names(self.options.skip_sheets, sheet):
            return BY_OPTION
        if self._names(self.options.sheets, sheet) or not in_workbook:
            return None
        if self.options.sheets:
            return "not named by --sheet"
        if sheet.hidden:
            return "a hidden sheet is read only if --sheet names it"
        if sheet.name.startswith((EXAMPLE_SHEET_PREFIX, SET_ASIDE_SHEET_PREFIX)):
            return "to read one, name it with --sheet"
        return None

    def _names(self, names: Iterable[str], sheet: Sheet) -> bool:
        matching = {label_key(name) for name in names if name.casefold() == sheet.name.casefold()}
        self._found |= matching
        return bool(matching)

    def edit(self, sheet: Sheet, ledger: Ledger) -> None:
        """Put the user's text in the cells that they overrule, and empty the rows and columns that they skip."""
        for reference, words in self.options.cells.items():
            if (place := self._place(reference, sheet)) and place["row"] and place["column"]:
                row, column = int(place["row"]) - 1, column_number(place["column"])
                if row <= len(sheet.rows) and column < MOST_COLUMNS:
                    sheet.overruled.setdefault((row, column), sheet.cell(row, column))
                    sheet.put(row, column, words.strip())
                    self._found.add(label_key(reference))
        columns = [reference for reference in self.options.skip_columns if re.search("[:!]", reference)]
        for reference in (*self.options.skip_rows, *columns):
            if (place := self._place(reference, sheet)) and _empty(sheet, place):
                self._found.add(label_key(reference))
                ledger.skip(sheet.place(), reference, BY_OPTION)

    def _place(self, reference: str, sheet: Sheet) -> re.Match[str] | None:
        place = _PLACE.fullmatch(reference)
        names = (sheet.name.casefold(), sheet.file.casefold())
        is_here = place and (not place["sheet"] or place["sheet"].casefold() in names)
        return place if place and is_here and (place["row"] or place["column"]) else None

    def unmatched(self) -> list[str]:
        """Return a problem for each option that names something which no file has."""
        options = self.options
        given = {
            "--sheet": options.sheets,
            "--skip-sheet": options.skip_sheets,
            "--skip-column": options.skip_columns,
            "--skip-row": options.skip_rows,
            "--label": list(options.labels),
            "--cell": list(options.cells),
        }
        return [
            f"{option} names {name!r}, which is not in these files. Check its spelling."
            for option, names in given.items()
            for name in names
            if label_key(name) not in self._found
        ]


def _own_unit(label: str, quantity: str) -> str:
    """Return the unit at the end of a label, if it is one of a quantity's."""
    ends = (squash(label[gap.start() :]) for gap in re.finditer(r"[\s_,(\[]", label))
    return next((unit for unit in ends if unit in units_of(quantity)), "")


def _empty(sheet: Sheet, place: re.Match[str]) -> bool:
    """Empty some rows, or a column. Returns whether there was anything in them."""
    rows = range(len(sheet.rows))
    if place["row"]:
        rows = rows[int(place["row"]) - 1 : int(place["last"] or place["row"])]
    filled = [
        (row, column)
        for row in rows
        for column in ([column_number(place["column"])] if place["column"] else range(len(sheet.rows[row])))
        if sheet.cell(row, column) != ""
    ]
    for row, column in filled:
        sheet.overruled.setdefault((row, column), sheet.cell(row, column))
        sheet.put(row, column, "")
    return bool(filled)


def _check(options: ReadOptions) -> None:
    problems = label_problems(options.labels)
    if not all(map(is_storable, [options.fluid_id or "", *options.cells.values(), *options.facts.values()])):
        problems.append("An option has a character that is not text, or is too long.")
    for name, value in options.conditions().items():
        dimension = QUANTITIES[name].dimension
        if not dimension.low <= value <= dimension.high:
            problems.append(f"The {name.replace('_', ' ')} must be from {dimension.low} to {dimension.high}.")
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        problems.append(f"There is no encoding called {options.encoding!r}. Try cp1251 or utf-16.")
    if problems:
        raise InputError(problems)
