"""A report's lines, cut into sections at its titles. A table that runs over pages stays in one section."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from pvtstore.extract.pages import Page
from pvtstore.intake.blocks.statements import is_note, named_sample, names_test, states_fact
from pvtstore.intake.cells.aligned import Line, grid, is_row, line_text
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.labels import Interpreter, is_other_stream

_SUBJECT = re.compile(r"(?i)composition|analys[ie]s|single.stage|single.flash|flash (data|results)|summary")
_CORRECTED = re.compile(
    r"(?i)(?<!un)(?<!not )corrected for (\w+ )?(mud|obm|contam|drilling)|decontaminated|(mud|obm|contamination).free"
    r"|(mud|obm).corrected|cleaned"
)
_CONTINUED = re.compile(r"(?i)\bcont(inued|'?d|\.)")
_FLASH = re.compile(r"(?i)single.stage|single.flash|flash (data|results)")
_TANK_OIL = re.compile(r"(?i)(stock.?tank|flashed) (oil|liquid)")
_MOST_TITLE_LINES = 4


@dataclass
class Section:
    """Some lines under one title. `pages` has each line's page; empty lines above keep their numbers on the first."""

    lines: list[Line] = field(default_factory=list)
    pages: list[int] = field(default_factory=list)
    titles: list[int] = field(default_factory=list)
    has_rows: bool = False

    @property
    def title(self) -> str:
        """All of its titles, as one line."""
        return " ".join(line_text(self.lines[i]) for i in self.titles)

    @property
    def is_corrected_for_mud(self) -> bool:
        """Whether its numbers are a calculation of the oil without its mud, and not a measurement."""
        return bool(_CORRECTED.search(self.title))

    @property
    def is_of_tank_oil(self) -> bool:
        """Whether it is the composition of the single flash's oil."""
        return bool(_SUBJECT.search(self.title) and _TANK_OIL.search(self.title)) and is_other_stream(self.title)

    def sheet(self, file: str, meaning: Interpreter) -> Sheet:
        """Make a sheet of the section."""
        rows = grid(self.lines, meaning)
        if _FLASH.search(self.title):  # whose only product with a molar mass of its own is the oil
            for row in rows:
                if row and re.fullmatch(r"(?i)(mean |average )?mol(ecular weight|ar mass):?", str(row[0])):
                    row[0] = "STO MW"
        return Sheet(file, f"page {self.pages[0]}", rows)


def sections(pages: list[Page], meaning: Interpreter) -> list[Section]:
    """Start a section at each page that does not go on with a table, and at each title of a new subject."""
    found: list[Section] = []
    for page in pages:
        start = _continuation(found[-1], page, meaning) if found else None
        if start is None:
            found.append(Section())
        for i, line in enumerate(page.lines[start:], start or 0):
            section, words = found[-1], line_text(line)
            is_title = _is_title(line, meaning)
            goes_on = bool(line) and _goes_on_with_title(section, line, meaning)
            repeats_name = states_fact(words, meaning) and named_sample(words) == named_sample(section.title)
            if is_title and not (goes_on or repeats_name) and (section.has_rows or _differs(section, words)):
                section = Section([[] for _ in range(i)], [page.number for _ in range(i)])
                found.append(section)
            if is_title or goes_on:
                section.titles.append(len(section.lines))
            section.has_rows = section.has_rows or (not is_title and _is_step(line, meaning))
            section.lines.append(line)
            section.pages.append(page.number)
    return [section for section in found if any(section.lines)]


def _is_step(line: Line, meaning: Interpreter) -> bool:
    """Say whether a line is a table's row, and not a fact that has a label of its own."""
    if not is_row(line, meaning):
        return False
    named = meaning(" ".join(word.text for word in line if not word.text[0].isdigit()))
    return bool(line[0].text[0].isdigit() or (named and named.component) or sum(w.text[0].isdigit() for w in line) > 1)


def _is_title(line: Line, meaning: Interpreter) -> bool:
    words = line_text(line)
    gaps = sum(after.start - before.end > 4 for before, after in pairwise(line))
    has_columns = gaps > (1 if re.match(r"(?i)table|\d|sample|bottle", words) else 0)
    if not line or has_columns or is_row(line, meaning) or is_note(words) or re.search(r"(?i)refer to|\bsee\b", words):
        return False
    if states_fact(words, meaning) or meaning(words) or not re.match(r"[A-Z\d]", words):
        return bool(named_sample(words)) and not words.endswith(".")
    return bool(names_test(words) or named_sample(words) or _SUBJECT.search(words) or _CORRECTED.search(words))


def _goes_on_with_title(section: Section, line: Line, meaning: Interpreter) -> bool:
    """Say whether a line is the next of a title that has begun."""
    is_prose = all(after.start - before.end < 2 for before, after in pairwise(line))
    follows = (
        bool(section.titles)
        and section.titles[-1] == len(section.lines) - 1
        and len(section.titles) < 2 * _MOST_TITLE_LINES
    )
    return follows and (is_prose or _is_title(line, meaning)) and not is_row(line, meaning)


def _differs(section: Section, title: str) -> bool:
    """Say whether a title turns a list of facts from what was measured to what was corrected, or back."""
    has_facts = any(section.lines[max(section.titles, default=-1) + 1 :])
    return has_facts and bool(_CORRECTED.search(title)) != section.is_corrected_for_mud


def _continuation(section: Section, page: Page, meaning: Interpreter) -> int | None:
    """Return the line at which a page goes on with a section's table, below any repeated title and header."""
    last = next((line for line in reversed(section.lines) if line and not _CONTINUED.search(line_text(line))), [])
    if not (section.has_rows and _is_step(last, meaning)):
        return None
    earlier = {line_text(line) for line in section.lines}
    for i, line in enumerate(page.lines):
        if _is_step(line, meaning):
            return i
        if line and line_text(line) not in earlier and not _CONTINUED.search(line_text(line)):
            return None
    return None
