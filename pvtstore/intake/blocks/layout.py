"""Finding the tables in a sheet, and then the titles and facts around them."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from pvtstore.intake.blocks.bodies import Body
from pvtstore.intake.blocks.headers import HeaderFinder
from pvtstore.intake.blocks.parts import Fact, Table, Title
from pvtstore.intake.blocks.statements import Line, title_facts
from pvtstore.intake.cells.cell import text
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.labels import Interpreter
from pvtstore.intake.ledger import Ledger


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
    finder = HeaderFinder(free, meaning)
    if sheet.is_one_table:
        columns = finder.columns({0: {i: text(cell) for i, cell in enumerate(sheet.rows[0])}})
        rows = [row for row in range(1, len(free)) if any(cell != "" for cell in free[row])]
        ledger.label(sheet, [0], range(len(free[0])))
        return Layout(sheet, [Table(sheet=sheet, top=0, columns=columns, rows=rows)] if columns else [])
    for row in range(len(free)):
        for columns, band in list(finder.at(row)) if free[row] else ():
            for number, words in band.items():
                ledger.label(sheet, [number], words)
                free[number] = ["" if column in words else cell for column, cell in enumerate(free[number])]
            table = Table(sheet=sheet, top=min(band), columns=columns)
            layout.tables += Body(table, free, meaning).take(max(band) + 1)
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
    """Read a title that ends in "bottle no.:" with the line below it."""
    for title, below in pairwise(layout.titles):
        if below.row == title.row + 1 and re.search(r"(?i)(bottle|sample|cylinder) (no|id)\W*$", title.words):
            whole = replace(title, words=f"{title.words} {below.words}")
            layout.facts += [fact for fact in title_facts(layout.sheet, whole) if fact.meaning.quantity == "fluid_id"]
    layout.facts.sort(key=lambda fact: (fact.row, fact.column))
