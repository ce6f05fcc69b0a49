"""A PDF report to a workbook, with an account of what became of each page."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from pvtstore.errors import ExportError, InputError
from pvtstore.extract.book import Origin, workbook
from pvtstore.extract.pages import Page, read_pages
from pvtstore.extract.reading import SectionReader
from pvtstore.extract.sections import Section, sections
from pvtstore.files import refuse_to_replace, write_file
from pvtstore.intake.cells import files
from pvtstore.intake.cells.aligned import line_text
from pvtstore.intake.options import ReadOptions
from pvtstore.lab import Fluid
from pvtstore.progress import Progress, silent
from pvtstore.results import Result
from pvtstore.store.audit import RaisedFlag

_FEWEST_NUMBERS = 6


class FoundTable(NamedTuple):
    """One table of the workbook, and the pages that it is from."""

    fluid_id: str
    table: str
    rows: int
    pages: list[int]


class SetAside(NamedTuple):
    """A part of the report that is on a sheet which is not imported."""

    page: int
    title: str
    why: str


@dataclass(repr=False)
class Extraction(Result):
    """What a report gave: its tables, the pages that have numbers and gave none, and the flags of an import."""

    tables: list[FoundTable] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    pages_without_tables: list[int] = field(default_factory=list)
    scanned_pages: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    flags: list[RaisedFlag] = field(default_factory=list)


def extract(
    path: Path,
    output: Path,
    options: ReadOptions,
    remembered: Mapping[str, str],
    *,
    force: bool,
    progress: Progress = silent,
) -> Extraction:
    """Write the lab data of a PDF to a workbook, in the report's own units."""
    if output.suffix.lower() != ".xlsx":
        raise ExportError(f"{output} must end in .xlsx.")
    refuse_to_replace(output, force=force)
    name, content = files.name_of(path), files.read_bytes(path)
    pages = read_pages(name, content, progress)
    report = SectionReader(name, options, remembered)
    report.read(sections(pages, report.choices.meaning))
    selection = report.selection
    if not any(fluid.records for fluid in selection.fluids.values()):
        reasons = [f"Page {section.pages[0]}: {why}" for section, why in selection.set_aside]
        raise InputError([f"{name} has no table that pvtstore can read.", *reasons])
    set_aside = sorted(selection.set_aside, key=lambda pair: pair[0].pages[0])
    origin = Origin(name, sha256(content).hexdigest(), report.units, report.conditions)
    others = [(section.pages[0], why, section.sheet(name, report.choices.meaning).rows) for section, why in set_aside]
    write_file(output, workbook(list(selection.fluids.values()), others, origin, selection.notes), force=force)
    return _account(pages, list(selection.fluids.values()), set_aside, selection.notes)


def _account(
    pages: list[Page], fluids: list[Fluid], set_aside: list[tuple[Section, str]], notes: list[str]
) -> Extraction:
    found = Extraction(
        notes=list(dict.fromkeys(notes)), scanned_pages=[page.number for page in pages if page.is_scanned]
    )
    accounted = {page for section, _ in set_aside for page in section.pages}
    for fluid in fluids:
        for title in dict.fromkeys(record.title for record in fluid.records):
            rows = [record for record in fluid.records if record.title == title]
            own = sorted({int(page) for row in rows for page in str(row.source).split(", ")})
            found.tables.append(FoundTable(fluid.fluid_id, title, len(rows), own))
            accounted |= set(own)
    found.set_aside += [SetAside(section.pages[0], section.title, why) for section, why in set_aside]
    for page in pages:
        numbers = re.findall(r"(?<!\S)-?\d[\d.,]*(?!\S)", " ".join(map(line_text, page.lines)))
        if page.number not in accounted and len(numbers) >= _FEWEST_NUMBERS:
            found.pages_without_tables.append(page.number)
    return found
