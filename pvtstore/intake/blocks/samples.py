"""Which sample each table and fact of a sheet is about.

A sample's block runs from its id to the next one's, within the columns that the id stands in.
"""

import re
from bisect import bisect_left, bisect_right, insort
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

from pvtstore.intake.blocks.layout import Layout
from pvtstore.intake.blocks.parts import Column, Fact, SheetTable, Title
from pvtstore.intake.cells.cell import quoted, text
from pvtstore.intake.quantities import can_be_shared
from pvtstore.intake.vocabulary import squash

_NOT_A_NAME = re.compile(
    r"(?i).*(ions?|ies|ys[ie]s|ing|ity|data|details?|summary|history|type|report|results?|info|study|tests?|sheet)$"
)


def blocks(layout: Layout, problems: list[str]) -> list[Layout]:
    """Part a sheet into lanes for samples that stand side by side, and each lane into blocks."""
    sheet, edges = layout.sheet, _lane_edges(layout)
    lanes = [Layout(sheet, columns=range(start, end)) for start, end in pairwise([0, *edges, layout.columns.stop])]
    for item in layout.items:
        lane = bisect_right(
            edges, item.span.start + isinstance(item, SheetTable)
        )  # an id may be indented over its table
        lanes[lane].add(item)
        if isinstance(item, SheetTable) and lane != bisect_right(edges, item.last):
            problems.append(f"{sheet.place(item.top)}: the table stands under two samples. Give it an id column.")
    found = [block for lane in lanes for block in _stacked(lane, problems)]
    problems += [problem for block in found for problem in _other_names(block)]
    return found


def _ids(facts: list[Fact]) -> list[Fact]:
    return [fact for fact in facts if fact.quantity == "fluid_id" and text(fact.cell)]


def _lane_edges(layout: Layout) -> list[int]:
    """Return the columns in which an id stands over its own tables, or beside another sample's id."""
    ids = _ids(layout.facts)
    leftmost = min((fact.column for fact in ids), default=0)
    at_left = {(fact.row, fact.label) for fact in ids if fact.column == leftmost}
    over_tables = {table.first + indent for table in layout.tables for indent in (0, 1)}
    others = [fact for fact in ids if fact.column > leftmost + 1]
    return sorted({fact.column for fact in others if fact.column in over_tables or (fact.row, fact.label) in at_left})


def _stacked(lane: Layout, problems: list[str]) -> list[Layout]:
    """Part a lane at each new id. What stands above the first is every sample's, unless it has tables of its own."""
    _demote_aliases(lane)
    every_id = _ids(lane.facts)
    ids = every_id[:1] + [fact for before, fact in pairwise(every_id) if text(fact.cell) != text(before.cell)]
    is_between_tables = ids and lane.tables and lane.tables[0].bottom < ids[0].row <= lane.tables[-1].top
    if len(ids) < 2 and not is_between_tables:
        return [replace(lane, sample=ids[0] if ids else None)]
    starts = _starts(lane, ids)
    head, *named = every = [Layout(lane.sheet, columns=lane.columns, sample=fact) for fact in (None, *ids)]
    for item in lane.items:
        every[bisect_right(starts, item.top)].add(item)
    if head.tables and not named[-1].tables:
        place = lane.sheet.place(ids[0].row)
        problems.append(f"{place}: the samples are named below their tables. Move each name above its tables.")
    if head.tables:
        return every
    _share(head.facts, named, problems)
    for block in named:
        block.titles[:0] = head.titles
    return named


def _share(facts: list[Fact], named: list[Layout], problems: list[str]) -> None:
    for fact in facts:
        if not can_be_shared(fact.quantity):
            problems.append(
                f"{fact.sheet.place(fact.row)}: {quoted(fact.label)} stands above the names of several samples. Move "
                f"it below its own sample's name, or add {fact.sheet.skip_advice(fact.row)}."
            )
        for block in named:
            if all(other.quantity != fact.quantity for other in block.facts):
                insort(block.facts, replace(fact), key=attrgetter("row", "column"))


def sureness_of_id(named: Fact | Column) -> int:
    """Say how surely a label gives a sample's own name, and not its bottle's number or its kind of fluid."""
    label = squash(named.label)
    if "bottle" in label or "cylinder" in label:
        return 1
    return 2 if label in ("fluid", "sampleno", "samplenumber") else 3


def _demote_aliases(lane: Layout) -> None:
    """Make a remark of an id that stands beside a surer one, with no table between, and of its later repeats."""
    tops = [table.top for table in lane.tables]
    gaps: dict[int, list[Fact]] = {}
    for fact in _ids(lane.facts):
        gaps.setdefault(bisect_left(tops, fact.row), []).append(fact)
    aliases = set()
    for ids in gaps.values():
        surest = max(map(sureness_of_id, ids))
        names = {text(fact.cell) for fact in ids if sureness_of_id(fact) == surest}
        aliases |= {text(fact.cell) for fact in ids} - names
    for fact in (fact for fact in _ids(lane.facts) if text(fact.cell) in aliases):
        lane.facts.remove(fact)
        remark = Title(row=fact.row, column=fact.column, words=f"{fact.label}: {text(fact.cell)}", role="remark")
        lane.titles += [] if fact.title else [remark]


def _starts(lane: Layout, ids: list[Fact]) -> list[int]:
    """Return the first row of each sample's block, which may be above the row that names it."""
    starts: list[int] = []
    for before, named in zip([None, *ids], ids, strict=False):
        tables = lane.tables[: bisect_right(lane.tables, named.row, key=lambda table: table.top)]
        floor = max(tables[-1].bottom if tables else -1, before.row if before else -1)
        row = named.row
        while row - 1 > floor and not lane.sheet.is_empty(row - 1, lane.columns):
            row -= 1
        if tables and tables[-1].bottom >= named.row:  # the id is in a cell beside its table
            row = tables[-1].top
        elif before and row - 1 <= floor:
            # With no empty row to part them, a block has as many rows above its name as the first block has.
            row = max(row, named.row - (ids[0].row - starts[0]))
        starts.append(row)
    return starts


def _other_names(block: Layout) -> list[str]:
    """Return a problem for each title between two tables that may name another sample, and does not say so."""
    sheet, own, problems = block.sheet, text(block.sample.cell) if block.sample else "", []
    patterns = [r"^(?:Sample|Oil|Well),? (\S+(?: \S*\d\S*)?)$"]
    if re.search(r"[^\W\d].*\d", own):
        like_own = re.sub(r"\d+", r"\\d+", re.escape(own))
        patterns.append(rf"(?<![\w-])({like_own})(?![\w-])")
    for title in block.titles:
        if title.role == "heading" and block.tables and block.tables[0].top < title.row < block.tables[-1].top:
            names = [name for pattern in patterns for name in re.findall(pattern, title.words)]
            problems += [
                f"{sheet.place(title.row)}: {quoted(title.words)} may name another sample. If it does, add --cell "
                f'"{sheet.reference(title.row, title.column)}=Sample: {name}"; if not, add '
                f"{sheet.skip_advice(title.row)}."
                for name in names
                if name != own and not _NOT_A_NAME.match(name) and not (name.isalpha() and name.islower())
            ]
    return problems
