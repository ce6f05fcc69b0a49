"""One file's sheets: laid out, settled, and then read into fluids."""

from collections import defaultdict
from collections.abc import Callable
from math import nan

from pvtstore.intake.blocks.layout import Layout, lay_out
from pvtstore.intake.blocks.parts import Fact, Part, Table
from pvtstore.intake.blocks.whitson import is_whitson_template, whitson_layout
from pvtstore.intake.cells.cell import quoted, text
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.choices import Choices
from pvtstore.intake.ledger import UNKNOWN_TABLE, Ledger
from pvtstore.intake.meanings.footnotes import with_footnote_units
from pvtstore.intake.meanings.kinds import Kind, kind_of
from pvtstore.intake.meanings.names import Names, sample_names
from pvtstore.intake.meanings.reshaping import Transposed, by_temperature
from pvtstore.intake.meanings.temperatures import settle
from pvtstore.intake.meanings.titles import why_not_a_test
from pvtstore.intake.quantities import CONDITIONS, TEMPERATURES, can_be_shared
from pvtstore.intake.records.assembly import Assembly
from pvtstore.intake.records.facts import FactValues
from pvtstore.intake.records.rows import Row, fact_row, key_of
from pvtstore.intake.records.tables import TableReader, unlabelled_numbers
from pvtstore.intake.records.values import Conventions
from pvtstore.lab import CcePoint, Component, Sample, SeparatorTest, ViscosityPoint, same_temperature

_LABELS = ("fluid_id", "basis", *TEMPERATURES, *CONDITIONS)
"""The facts that say what other cells are, and are not stored themselves."""
_WITHOUT_A_FLASH = (Sample, Component, CcePoint, ViscosityPoint)
"""The tables beside which a GOR or a gravity is still the single flash's."""


class Document:
    """The tables and facts of one file."""

    def __init__(
        self, name: str, sheets: list[Sheet], choices: Choices, ledger: Ledger, conventions: Conventions
    ) -> None:
        self.name, self.choices, self.ledger, self.conventions = name, choices, ledger, conventions
        self.sheets = sheets
        self.values = FactValues(conventions, choices.meaning)
        self.facts: list[Fact] = []
        self.kinds: dict[Table, Kind | None] = {}
        self.not_the_oils: dict[Table, str] = {}
        """Why some tables that look like tests have no kind."""
        self.settings: dict[str, float] = {}
        self.labels: dict[str, str] = {}
        for sheet in sheets:
            if is_whitson_template(sheets):
                self._add(whitson_layout(sheet, choices.meaning, ledger))
            else:
                self._add_free_form(lay_out(sheet, choices.meaning, ledger))
        self.sample_names = sample_names([*self.kinds, *self.facts])

    def _add_free_form(self, layout: Layout) -> None:
        taken = {(fact.row, column) for fact in layout.facts for column in fact.positions}
        taken |= {(row, table.first) for table in layout.tables if table.first for row in table.rows}
        self.values.learn_habits(layout)
        for table in layout.tables:
            table.columns = table.continues.columns if table.continues else with_footnote_units(table)
        settle(layout, self.values.of, self.ledger, self.conventions.problems)
        for table in self._add(layout):
            self.conventions.problems += unlabelled_numbers(table, taken)

    def _add(self, layout: Layout) -> list[Table]:
        """Take a sheet's facts, and name the kind of each of its tables. Returns the tables that will be read."""
        self.facts += layout.facts
        basis = next((text(f.cell) for f in (*layout.facts, *self.values.given) if f.quantity == "basis"), "")
        read = []
        for table in layout.tables:
            transposed = Transposed(table, self.choices.meaning, self.ledger, self.conventions.problems)
            if samples := transposed.samples():
                self.facts += transposed.facts(samples, basis)
                continue
            parts = {part: kind_of(part) for part in by_temperature(table)}
            for part, kind in parts.items():
                if why := why_not_a_test(part, kind):
                    parts[part], self.not_the_oils[part] = None, why
            self.kinds |= parts
            if any(parts.values()):
                read.append(table)
        return read

    @property
    def has_lab_data(self) -> bool:
        """Whether there is a table of a known kind, or else a few stated facts and no more than that."""
        stated = sum(not fact.title for fact in self.facts)
        return any(self.kinds.values()) or stated > (2 if any(table.rows for table in self.kinds) else 1)

    def complaint(self) -> str:
        """Say why a file that has no lab data cannot be read, and name the labels of its likeliest table."""
        if self.not_the_oils:
            table, why = next(iter(self.not_the_oils.items()))
            place = table.sheet.place(table.top)
            return f"{place}: the table is not read, since {why}. If that is wrong, change the title."
        tables = [table for table in self.kinds if table.rows]
        if not tables:
            return (
                f"{self.name} is not a table that pvtstore reads. It has no table with a header such as 'Pressure "
                "(psia), Relative volume' or 'Component, Mole %'; pvtstore template writes a workbook to copy from."
            )
        table = max(tables, key=lambda table: (sum(bool(column.meaning) for column in table.columns), len(table.rows)))
        need, example = (
            "A test needs a pressure and a result",
            "relative volume" if table.column("pressure") else "pressure (psia)",
        )
        if table.column("component"):
            need, example = "A composition needs the reservoir fluid's amounts", "reservoir fluid mole %"
        label = next((column for column in table.columns if not column.meaning), table.columns[-1]).label[:50]
        return (
            f"{table.sheet.place(table.top)}: the columns {_labels(table)} make no table that pvtstore knows. {need}; "
            f'if a column has that, give its label its meaning, as in --label "{label}={example}".'
        )

    def read(self, assembly_of: Callable[[str], Assembly], default_id: str | None, *, may_rename: bool) -> None:
        """Give each table's rows and each fact to its fluid."""
        self.values.settle_conditions(self.facts)
        names = Names(self.kinds, self.facts, self.conventions.options.fluid_id, default_id, may_rename=may_rename)
        fluids: dict[str, Assembly] = {}
        listed: dict[Sheet, dict[str, Assembly]] = defaultdict(dict)
        for table, kind in self.kinds.items():
            if kind is None:
                what = f"the table in row {table.top + 1} ({_labels(table)})"
                why = self.not_the_oils.get(table, UNKNOWN_TABLE)
                self.ledger.leave(table.sheet, table.rows, range(table.first, table.last + 1), what, why)
                continue
            own = self._read_table(
                TableReader(
                    table, kind, self.conventions, self.ledger, self.choices.meaning, assembly_of, names.of(table)
                )
            )
            fluids |= own
            listed[table.sheet] |= own
        stated = set()
        for fact in self.facts if self.has_lab_data else ():
            if row := self._row_of(fact):
                fluid_id = names.of(fact)
                own = {} if fact.sample else listed[fact.sheet]
                own = own or ({fluid_id: assembly_of(fluid_id)} if fluid_id else {})
                self._read_fact(fact, row, own)
                fluids |= own
                stated |= {(fluid_id, key_of(fact.meaning)) for fluid_id in own}
        for fact in self.values.given:
            key, value = key_of(fact.meaning), self.values.of(fact)
            for fluid_id, fluid in fluids.items() if key not in _LABELS and value is not None else ():
                if (fluid_id, key) not in stated:
                    temperature = fact.own_temperature() if fact.meaning.at else self.values.given_temperature
                    fluid.describe(key, fact_row(fact, value), self.values.of(temperature))

    def _temperature(self, part: Part, *, is_test: bool) -> float | None:
        """Return a part's temperature. The user's settles a doubt, and serves for a test that states none."""
        given = self.values.given_temperature
        is_open = part.rivals or (is_test and not part.temperature)
        temperature: float | None = self.values.of(given if given and is_open else part.temperature)
        return temperature

    def _doubt(self, part: Part, fluid: Assembly, problem: str) -> None:
        if part.rivals and not self.values.given_temperature:
            fluid.doubts.setdefault(tuple(self.values.of(fact) for fact in (part.temperature, *part.rivals)), problem)

    def _read_table(self, reader: TableReader) -> dict[str, Assembly]:
        """Read a table, and return the fluids that it has rows of."""
        table, kind = reader.table, reader.kind
        fluids: dict[str, Assembly] = {}
        if not isinstance(kind, str) and kind is not Component:
            reader.temperature_degF = self._temperature(table, is_test=kind is not Sample)
        for rows in reader.batches(self.values.decimals.get(table.sheet)):
            if kind == "settings":
                self.settings |= {row.first("setting") or "": row.values.get("setting_value", nan) for row in rows}
            elif kind == "labels":
                self.labels |= {row.first("lab_label") or "": row.first("label_meaning") or "" for row in rows}
            elif kind is SeparatorTest:
                self._prepare_separator(reader, rows)
            fluids |= reader.gather(rows)
        if kind not in (Component, Sample) and not table.column("test_temperature"):
            problem = (
                f"{table.sheet.place(table.top)}: this test states no temperature of its own, and could be at the "
                "reservoir's or at one that stands near it. Write it in a title above the table, or add "
                '--fact "Test temperature=150 F" with the right one.'
            )
            for fluid in fluids.values():
                self._doubt(table, fluid, problem)
        return fluids

    def _prepare_separator(self, reader: TableReader, rows: list[Row]) -> None:
        """Give a separator test the facts that stand with it. The temperature in its title may be the separator's."""
        table, stated = reader.table, reader.temperature_degF
        own = [fact for fact in self.facts if fact.table is table and self.values.of(fact) is not None]
        reader.totals = [fact_row(fact, self.values.of(fact)) for fact in own]
        title = table.temperature.title if table.temperature else None
        if stated is None or not (title and title.names_test and title.words in table.title):
            return
        stages = [t for row in rows if (t := row.first("separator_temperature", "temperature")) is not None]
        if not stages:
            for row in rows:
                row.values["separator_temperature"] = stated
        if not stages or any(same_temperature(stage, stated) for stage in stages):
            reader.temperature_degF, table.temperature = None, None

    def _row_of(self, fact: Fact) -> Row | None:
        """Enter a fact's label in the ledger, and return its value as a row if that is to be stored."""
        value = self.values.of(fact)
        is_label = value is None or fact.quantity in _LABELS
        self.ledger.label(
            fact.sheet, [fact.row], [c for c in fact.positions or [fact.position] if is_label or c != fact.position]
        )
        if value is None or (is_label and not _is_listed(fact)):
            return None
        row = fact_row(fact, value)
        if fact.table and self.kinds.get(fact.table, Sample) not in _WITHOUT_A_FLASH:
            row.leave(self.ledger, "it is of the table beside it, and not of the single flash", fact.quantity)
            return None
        return row

    def _read_fact(self, fact: Fact, row: Row, fluids: dict[str, Assembly]) -> None:
        sheet, place, label = fact.sheet, fact.sheet.place(fact.row), quoted(fact.label)
        if not fluids:
            self.conventions.problems.append(f"{sheet.place()}: the facts name no fluid. Add --fluid ID.")
        elif len(fluids) > 1 and not can_be_shared(fact.quantity):
            self.conventions.problems.append(
                f"{place}: {label} does not say which of the sheet's fluids it is of. Give it a column in their table, "
                f"or add {sheet.skip_advice(fact.row)}."
            )
        for fluid in fluids.values():
            if _is_listed(fact):
                fluid.description.listed.append((row.values["temperature"], row))
                advice = f'--label "{fact.label}=test temperature" or {sheet.skip_advice(fact.row)}'
            else:
                fluid.describe(key_of(fact.meaning), row, self._temperature(fact, is_test=False))
                dated = f"{sheet.reference(fact.row, fact.column)}={fact.label} at 150 F"
                advice = f'the right one to its label, as in --cell "{dated}"'
            self._doubt(fact, fluid, f"{place}: {label} could be about either of two temperatures. Add {advice}.")


def _is_listed(fact: Fact) -> bool:
    """Say whether a fact is a plain temperature among those that describe the sample."""
    return fact.quantity == "temperature" and fact.temperature is fact


def _labels(table: Table) -> str:
    return ", ".join(quoted(column.label) for column in table.columns[:12])
