"""Tables that have a column for each sample or for each temperature, as the facts and tables that they stand for."""

import re
from dataclasses import dataclass, replace

from pvtstore.intake.blocks.parts import Column, Fact, Table
from pvtstore.intake.cells.cell import is_blank, is_number, quoted, rough_value, text
from pvtstore.intake.component_names import does_not_add, unknown_component
from pvtstore.intake.labels import Interpreter, Meaning, is_other_stream, is_reservoir_fluid, is_unit, squash
from pvtstore.intake.ledger import UNKNOWN_COLUMN, Ledger
from pvtstore.intake.meanings.kinds import is_wide
from pvtstore.intake.quantities import AMOUNTS, STATABLE, TEMPERATURES

_WELL_IN_BRACKETS = re.compile(r"(?i)(.+?)\s*\(well (.+)\)")
_NOT_A_SAMPLE = re.compile(r"(?i)units?|values?|remarks?|total|mean|average")
_AS_MEASURED = re.compile(r"(?i)((as )?(measured|received|sampled)|experimental|lab|contaminated|uncorrected)( \w+)?")
_ADJUSTED = re.compile(
    r"(?i)((de|un)contaminated|corrected|clean(ed)?|calculated|simulated|predicted|model|eos)( [a-z]+)*"
)
_ROWS_TO_JUDGE_BY = 300


def by_temperature(table: Table) -> list[Table]:
    """Split a table with columns such as "Viscosity at 150 F" into one table for each temperature."""
    stated = {column: column.meaning.at for column in table.columns if column.meaning and column.meaning.at}
    if not stated:
        return [table]
    shared = [c for c in table.columns if c.quantity in ("fluid_id", "pressure") and c not in stated]
    groups: dict[str, list[Column]] = {}
    at = ""
    for column in (column for column in table.columns if column not in shared):
        # Among several temperatures, a column that states none is under the one to its left.
        at = stated.get(column, at if len(set(stated.values())) > 1 else "")
        groups.setdefault(at, []).append(column)
    tables = []
    for at, own in groups.items():
        part = replace(table, columns=sorted([*shared, *own], key=lambda column: column.position))
        if at:
            part.temperature, part.rivals = table.fact(own[0].row, own[0], Meaning("test_temperature"), at), ()
        tables.append(part)
    return tables


@dataclass
class Transposed:
    """A table that may have components or properties for its rows, and samples for its columns."""

    table: Table
    meaning: Interpreter
    ledger: Ledger
    problems: list[str]

    def samples(self) -> dict[str, list[Column]]:
        """Return the columns of each sample. There are none if the table is of any other kind."""
        table, first = self.table, self.table.columns[0]
        if is_wide(table) or table.sheet.exported or table.column("pressure") or not self._has_labels_for_rows():
            return {}
        samples: dict[str, list[Column]] = {}
        for column in table.columns[1:]:
            name = column.label if not column.meaning or column.component else column.stream
            if is_reservoir_fluid(name) or (column.quantity in AMOUNTS and not name):
                return {}
            is_name = name and not is_other_stream(name) and not _NOT_A_SAMPLE.fullmatch(name)
            if is_name and any(map(is_number, table.cells(column))):
                samples.setdefault(name, []).append(column)
        adds_up = first.quantity != "component" or all(self._adds_up(columns[0]) for columns in samples.values())
        return samples if len(samples) > 1 and adds_up else {}

    def _labels(self) -> list[Meaning | None]:
        return [self.meaning(text(cell)) for cell in self.table.cells(self.table.columns[0])[:_ROWS_TO_JUDGE_BY]]

    def _has_labels_for_rows(self) -> bool:
        """Say whether most rows begin with a label. Ids such as C-1 and C-2, under "Sample", are no components."""
        table, labels = self.table, self._labels()
        known = [label for label in labels if label and (label.component or label.quantity in STATABLE)]
        has_own_results = table.columns[0].quantity == "fluid_id" and table.column(*STATABLE - {"fluid_id"})
        return 2 * len(known) > len(labels) and not has_own_results

    def _adds_up(self, column: Column) -> bool:
        """Say whether a column's numbers could be a composition, as those of critical pressures could not."""
        rows = zip(self._labels(), self.table.cells(column), strict=False)
        total = sum(
            rough_value(cell) for label, cell in rows if label and label.component and label.quantity in AMOUNTS
        )
        return 0.9 < total < 1.1 or 90 < total < 110

    def facts(self, samples: dict[str, list[Column]], stated_basis: str) -> list[Fact]:
        """Make a fact of each sample's name, and of each cell under it."""
        table, facts = self.table, []
        basis = _basis(" ".join([stated_basis, table.title, table.sheet.name, table.columns[0].label]))
        measured = self._as_measured(samples)
        for name in [measured] if measured else samples:
            own = [] if measured else self._naming(name, samples[name][0])
            sample = own[0] if own else table.sample
            own += [fact for row in table.rows for column in samples[name] if (fact := self._fact(row, column, basis))]
            tested = next((fact for fact in own if fact.quantity in TEMPERATURES), table.temperature)
            for fact in own:
                fact.sample, fact.temperature = sample, fact.own_temperature() if fact.meaning.at else tested
            facts += own
        return facts

    def _naming(self, name: str, head: Column) -> list[Fact]:
        """Make the facts that a column's header states: the sample's id, and perhaps its well."""
        in_well = _WELL_IN_BRACKETS.fullmatch(name)
        facts = [self.table.fact(head.row, head, Meaning("fluid_id"), in_well[1] if in_well else name)]
        if in_well:
            facts.append(self.table.fact(head.row, head, Meaning("well"), in_well[2], "Well"))
        return facts

    def _as_measured(self, samples: dict[str, list[Column]]) -> str | None:
        """Of one sample's columns, such as "As measured" and "Decontaminated", name the measured one."""
        measured = [name for name in samples if not _ADJUSTED.fullmatch(name)]
        if len(measured) != 1 or not _AS_MEASURED.fullmatch(measured[0]):
            return None
        for name in filter(_ADJUSTED.fullmatch, samples):
            columns = [column.position for column in samples[name]]
            self.ledger.leave(self.table.sheet, self.table.rows, columns, name, "the values as measured are stored")
        return measured[0]

    def _fact(self, row: int, column: Column, basis: str | None) -> Fact | None:
        table, sheet, first = self.table, self.table.sheet, self.table.columns[0]
        label, cell = text(sheet.cell(row, first.position)), sheet.cell(row, column.position)
        found = self.meaning(label)
        if is_blank(cell):
            return None
        if not found or not (found.component or found.quantity in STATABLE):
            if first.quantity == "component" and not (found or does_not_add(label)):
                self.problems.append(f"{sheet.place(row)}: {unknown_component(label)}")
            self.ledger.leave(sheet, [row], None, f"row {row + 1} {quoted(label)}", UNKNOWN_COLUMN)
            return None
        beside = text(sheet.cell(row, first.position + 1))
        unit = squash(beside) if is_unit(beside) and not is_number(beside) else ""
        self.ledger.label(sheet, [row], [first.position, first.position + 1] if unit else [first.position])
        if found.quantity not in AMOUNTS:
            return table.fact(row, column, found._replace(unit=unit or found.unit), cell, label)
        quantity = (column.quantity if column.stream else None) or _basis(f"{label} {beside}") or basis
        if not quantity:
            self.problems.append(
                f"{sheet.place(table.top)}: the amounts could be by mole or by weight. Add "
                '--fact "Composition basis=mole" or --fact "Composition basis=weight".'
            )
        return table.fact(row, column, found._replace(quantity=quantity or "moles"), cell, label)


def _basis(words: str) -> str | None:
    """Say whether some words speak of amounts by mole or by mass."""
    found = re.search(r"(?i)(?<![a-z])(?:(mol(?:es?|ar)?)|weights?|wt|mass)(?![a-z])(?! (?:mass|weight))", words)
    if not found:
        return None
    return "moles" if found[1] else "mass"
