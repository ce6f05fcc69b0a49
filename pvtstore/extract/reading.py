"""Reading each section of a report by itself, so that one that cannot be read costs no other."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pvtstore.errors import InputError
from pvtstore.extract.sections import Section
from pvtstore.extract.selection import UNNAMED, Candidate, Selection
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.choices import Choices
from pvtstore.intake.ledger import UNKNOWN_COLUMN, Ledger
from pvtstore.intake.options import ReadOptions
from pvtstore.intake.quantities import CONDITIONS, OF_A_PLUS_FRACTION, QUANTITIES, TEMPERATURES
from pvtstore.intake.reader import Reader
from pvtstore.intake.records.document import Document
from pvtstore.intake.records.values import GAUGE_OR_ABSOLUTE, Conventions
from pvtstore.lab import Component, Fluid

_NEVER_LEFT_OUT = ("fluid_id", *TEMPERATURES)
"""The facts without which a table would be read wrongly."""


class SectionReader:
    """Reads a report's sections into a `selection`, and notes its `units` and standard `conditions`."""

    def __init__(self, name: str, options: ReadOptions, remembered: Mapping[str, str]) -> None:
        self.name, self.options = name, options
        # The workbook keeps the lab's own numbers, and states the standard conditions for the import to apply.
        plain = replace(options, fluid_id=None, standard_pressure_psia=None, standard_temperature_degF=None)
        self.choices = Choices(plain, remembered)
        self.selection = Selection()
        self.units: Counter[tuple[str, str]] = Counter()
        self.conditions: dict[str, float] = {}

    def read(self, sections: list[Section]) -> None:
        """Read every section, and choose among them. A pressure that may be gauge or absolute stops it all."""
        sheets = [section.sheet(self.name, self.choices.meaning) for section in sections]
        surveys = [Document(self.name, [s], self.choices, Ledger(), Conventions(self.options, [], [])) for s in sheets]
        self._take_conditions(surveys)
        candidates, problems = [], []
        for section, sheet, survey in zip(sections, sheets, surveys, strict=True):
            self._count_units(survey)
            try:
                own = self._candidates(section, sheet, survey)
            except InputError as error:
                problems += [problem for problem in error.problems if GAUGE_OR_ABSOLUTE in problem]
                self.selection.set_aside.append((section, f"it cannot be read: {error.problems[0].rstrip('.')}"))
                own = []
            # A section that gives nothing still says which sample the next ones are of.
            candidates += own or [Candidate(section, Fluid(name)) for name in sorted(survey.sample_names)]
        if problems := problems or self.choices.unmatched():
            raise InputError(problems)
        self.selection.take(candidates, Path(self.name).stem)
        if self.options.fluid_id and len(self.selection.fluids) == 1:
            (fluid,) = self.selection.fluids.values()
            self.selection.fluids = {self.options.fluid_id: replace(fluid, fluid_id=self.options.fluid_id)}

    def _take_conditions(self, surveys: list[Document]) -> None:
        """Take the base pressure and standard conditions out of the sections: they hold for the whole report."""
        stated = [(f, survey.values.of(f)) for survey in surveys for f in survey.facts if f.quantity in CONDITIONS]
        for fact, value in stated:
            if value is not None:
                fact.sheet.rows[fact.row] = []
                if abs(self.conditions.setdefault(fact.quantity, value) - value) > 0.01:
                    label = QUANTITIES[fact.quantity].labels[0]
                    self.selection.notes.append(f"On {fact.sheet.name}, the {label} differs. The first one is kept.")
        for quantity, value in self.options.conditions().items():
            self.conditions.setdefault(quantity, value)
        base = self.conditions.get("base_pressure") or self.conditions.get("standard_pressure")
        self.choices.options = replace(self.choices.options, base_pressure_psia=base)

    def _count_units(self, survey: Document) -> None:
        columns = [column.meaning for table, kind in survey.kinds.items() if kind for column in table.columns]
        for found in filter(None, (*columns, *(fact.meaning for fact in survey.facts))):
            dimension = QUANTITIES[found.quantity].dimension.name
            is_open = dimension == "pressure" and found.unit in ("", "psi", "bar")
            self.units[dimension, (self.options.pressure_unit or "") if is_open else found.unit] += 1

    def _candidates(self, section: Section, sheet: Sheet, survey: Document) -> list[Candidate]:
        if section.is_corrected_for_mud:
            self.selection.set_aside.append((section, "it is corrected for mud, and not as measured"))
            return []
        is_of_another_stream = not any(survey.kinds.values()) and any(t.column("component") for t in survey.kinds)
        if not is_of_another_stream:
            return [Candidate(section, fluid) for fluid in self._fluids(section, sheet, survey)]
        if not section.is_of_tank_oil:
            return []
        for row in section.titles:  # so that it is read, for the properties of its cuts
            sheet.rows[row] = [
                re.sub(r"(?i)composition|analys[ie]s|\b(oil|liquid)\b", "", str(cell)) for cell in sheet.rows[row]
            ]
        fluids = [fluid for fluid in self._fluids(section, sheet, survey) if fluid.all(Component)]
        return [Candidate(section, fluid, is_tank_oil=True) for fluid in fluids]

    def _fluids(self, section: Section, sheet: Sheet, survey: Document) -> list[Fluid]:
        """Read a section. A stated fact that is refused is left out, and noted; a table's problem is raised."""
        in_tables = {row for table in survey.kinds for row in range(table.top, table.bottom + 1)}
        facts = {f.row: f for f in survey.facts if not (f.title or f.quantity in _NEVER_LEFT_OUT or f.row in in_tables)}
        while True:
            reader = Reader(self.choices)
            try:
                reader.add_sheets(self.name, [sheet], in_folder=True)
                (document,) = reader.documents
                fluids = reader.fluids(default_id=UNNAMED)
                break
            except InputError as error:
                problem, row = error.problems[0], _row_in(error.problems[0])
                if row not in facts or GAUGE_OR_ABSOLUTE in problem:
                    raise
                sheet.rows[row] = []
                if facts.pop(row).quantity not in OF_A_PLUS_FRACTION or any(survey.kinds.values()):
                    self.selection.notes.append(f"Left out: {problem}")
        if fluids:
            self._note_unread(section, document)
        return [_with_pages(fluid, section) for fluid in fluids]

    def _note_unread(self, section: Section, document: Document) -> None:
        unused, page = document.ledger.unused, section.pages[0]
        if labels := [one.what for one in unused if one.why == UNKNOWN_COLUMN]:
            self.selection.notes.append(f"Page {page} has columns that are not read: {', '.join(labels)}.")
        for table, kind in document.kinds.items():
            if kind is None and table.rows:
                labels = [column.label for column in table.columns]
                self.selection.notes.append(f"Page {page} has a table that is not read: {', '.join(labels)}.")


def _row_in(place: str | None) -> int:
    """Return the row that a record's source, or a problem, starts by naming."""
    found = re.search(r"', row (\d+)", place or "")
    return int(found[1]) - 1 if found else 0


def _with_pages(fluid: Fluid, section: Section) -> Fluid:
    """Make each record's source the number of its page."""
    last = len(section.pages) - 1
    records = (replace(row, source=str(section.pages[min(_row_in(row.source), last)])) for row in fluid.records)
    return replace(fluid, records=tuple(records))
