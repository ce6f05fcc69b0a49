"""Finding the tables in a sheet, and then the titles and facts around them."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from pvtstore.intake.blocks.bodies import Body
from pvtstore.intake.blocks.headers import HeaderFinder
from pvtstore.intake.blocks.parts import Fact, Table, Title
from pvtstore.intake.blocks.statements import Line, title_facts
from pvtstore.intake.blocks.turned import turned_table
from pvtstore.intake.cells.cell import text
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.labels import Interpreter
from pvtstore.intake.ledger import Ledger
from pvtstore.intake.quantities import KEYS


@dataclass
class Layout:
    """What a sheet holds."""

    sheet: Sheet
    tables: list[Table] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    titles: list[Title] = field(default_factory=list)


def lay_out(sheet: Sheet, meaning: Interpreter, ledger: Ledger) -> Layout:
    """Take each table's cells in turn, and read what is left as titles and facts."""
    layout, free = Layout(sheet), list(sheet.rows)
    finder = HeaderFinder(free, meaning, has_groups=not sheet.is_aligned)
    if sheet.is_one_table:
        columns = finder.columns({0: {i: text(cell) for i, cell in enumerate(sheet.rows[0])}})
        rows = [row for row in range(1, len(free)) if any(cell != "" for cell in free[row])]
        ledger.label(sheet, [0], range(len(free[0])))
        return Layout(sheet, [Table(sheet=sheet, top=0, columns=columns, rows=rows)] if columns else [])
    for row in range(len(free)):
        if any(free[row]) and (table := turned_table(sheet, free, row, meaning)) and table.turned:
            layout.tables.append(table)
            turned = table.turned
            ledger.open(turned.sheet)
            ledger.label(turned.sheet, range(turned.rows[0]), range(turned.last + 1))
            ledger.label(turned.sheet, turned.rows, range(table.top, turned.first))
        for columns, band in list(finder.at(row)) if free[row] else ():
            before = {number: free[number] for number in band}
            for number, words in band.items():
                free[number] = ["" if column in words else cell for column, cell in enumerate(free[number])]
            tables = Body(Table(sheet=sheet, top=min(band), columns=columns), free, meaning).take(max(band) + 1)
            if tables[0].rows or tables[0].column(*KEYS, "fluid_id"):
                layout.tables += tables
                for number, words in band.items():
                    ledger.label(sheet, [number], words)
            else:  # words that head no rows are titles after all
                for number, cells in before.items():
                    free[number] = cells
    for row, cells in enumerate(free):
        for part in Line(sheet, row, meaning).parts(cells) if cells else ():
            if isinstance(part, Fact):
                layout.facts.append(part)
            else:
                layout.titles.append(part)
    _join_broken_titles(layout)
    layout.tables.sort(key=lambda table: (table.top, table.first))
    return layout


def _join_broken_titles(layout: Layout) -> None:
    """Read a note that runs on, and a title that ends in "bottle no.:", with the line below it."""
    for title, below in reversed(list(pairwise(layout.titles))):
        if below.row == title.row + 1 and title.role == "note" != below.role and below.words[0].islower():
            title.words += f" {below.words}"
            layout.titles.remove(below)
        if below.row == title.row + 1 and re.search(r"(?i)(bottle|sample|cylinder) (no|id)\W*$", title.words):
            whole = replace(title, words=f"{title.words} {below.words}")
            layout.facts += [fact for fact in title_facts(layout.sheet, whole) if fact.meaning.quantity == "fluid_id"]
    layout.facts.sort(key=lambda fact: (fact.row, fact.column))
