"""The facts and titles in the cells that no table holds."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pvtstore.intake.blocks.parts import Fact, Title
from pvtstore.intake.cells.cell import ENUMERATOR, Cell, is_blank, is_number, text
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.labels import STANDARD_TEMPERATURE, TEMPERATURE, Interpreter, Meaning, squash, units_of
from pvtstore.intake.quantities import QUANTITIES, SKIP, STATABLE, is_numeric
from pvtstore.lab import EXPERIMENTS, BoPoint

SEPARATOR_WORDS = r"separators?|separation"
_TESTS = "|".join([*(kind.title_words for kind in EXPERIMENTS if kind is not BoPoint), "expansion|liberation"])
_TEST = re.compile(rf"(?i)(?<![a-z])({_TESTS}|({SEPARATOR_WORDS}) (tests?|stud\w+))(?![a-z])[-_]?")
_QUANTITY_LIKE_A_TEST = re.compile(
    r"(?i)(\w+ )?viscosity\W*(\w\w\w?\W*s?\W*)?|(\w+ ){2,3}viscosity\W*[(\[]\w\w\w?\W*s?\W*"
    r"|(\w+ )?(expansion (factor|coefficient)|thermal expansion)( \w\w?)?( ?[(\[].*)?"
)
_NOTE = re.compile(r"(?i)\W*(\(?\w\)|\[\w\]|[*†‡¹²³⁴]|notes?\b|remarks?\b|comments?\b|figure\b)")
OTHER_CONDITIONS = re.compile(
    r"(?i)sampl(ing|ed)|separat(or|ion)|flash|stock.?tank|standard|transfer|opening|ambient|well.?head|surface|residual"
    r"|gravity|stor(ed|age)|restor|heated|pour|cloud|wax|room"
)
"""Words after which a temperature is not that of a test."""
_NAMED_SAMPLE = re.compile(
    r"(?<![^\W_])(?i:sample|(?<!reservoir )(?<!recombined )fluid|bottle|cylinder|^oil)"
    r"(?:\s+(?i:id|no|number|name)\b\.?)?(?:\s*[:#]\s*|\s+(?=[\w./-]*\d|[A-Z]\b(?![-/])))"
    r"([\w./-]*\w)(?![\w+]|[./-]\w)(?!\s+(?i:of)\s*\d)"
)
_NUMBERED = re.compile(
    r"(?i)\b(?:(well|table|report|job|run|test|study|file|page)\s+(?:no\.?\s*)?)([^\s,;]*\d[^\s,;]*)"
)
_BARE_DEGREES = re.compile(r"(?i)(?<![^\s(@=])((?:[2-9]\d|[1-4]\d\d)(?:[.,]\d+)?)\s*(?:[°º]|deg\w*)?\s*(?:$|[),;])")
_UNREADABLE_DEGREES = re.compile(r"(?i)\b(?:\w+ ?(?:°|degrees?\b)(?! ?API)|\d{3}(?:\.\d+)? ?R\b)")
_PRESSURE = re.compile(r"(?i)\d[\d.,]*\s*(?:psia?|bara?|kpa|atm)\b")
_FIGURE = re.compile(r"([-+<>~]?[.,]?\d(?:[\d.,]*\d|\.)?(?:[ '\u00a0\u202f]\d{3}(?!\d)[\d.,]*)*(?:[eE][-+]?\d+)?)(.*)")
_REFERENCE = re.compile(r"(?<![\w(])\(?\d\)|\[\d\]")


def is_title(words: str) -> bool:
    """Say whether words name a test or a sample, as a title does and a column's label does not."""
    return names_test(words) or bool(named_sample(words) or re.match(r"(?i)all tests|table \d", words))


def names_test(words: str) -> bool:
    """Say whether words name a test. "Oil viscosity (cP)" names a quantity."""
    return bool(_TEST.search(words)) and not _QUANTITY_LIKE_A_TEST.fullmatch(words)


def named_sample(words: str) -> str | None:
    """Return the sample that words name, as "Sample A-2" and "bottle no.: 6103" do."""
    found = _NAMED_SAMPLE.search(words)
    is_temperature = found and re.match(r"[\d.]+( ?°| ?deg| [FC]\b)", words[found.start(1) :])
    return found[1] if found and not is_temperature else None


def is_note(words: str) -> bool:
    """Say whether words start as a footnote does."""
    return bool(_NOTE.match(words)) and len(words.split()) > 1


def states_fact(cell: Cell, meaning: Interpreter) -> bool:
    """Say whether one cell holds a label and its value, as "Psat: 2620 psig" does."""
    return isinstance(cell, str) and not meaning(cell) and _in_sentence(cell, meaning) is not None


def fact_label(cell: Cell, meaning: Interpreter) -> Meaning | None:
    """Interpret a cell as the label of a fact."""
    found = meaning(ENUMERATOR.sub("", cell).strip("#:= ")) if isinstance(cell, str) and cell else None
    return found if found and (found.quantity in STATABLE or found.quantity in ("pressure", SKIP)) else None


def _in_sentence(words: str, meaning: Interpreter) -> tuple[str, Meaning, str] | None:
    """Split "Psat = 2620 psig" or "Psat 2620 psig" into its label and value. "Sample 2 of 3" is no such thing."""
    if len(words) > 300:
        return None
    label, _, value = re.sub(r"=(?![^(]*\))", ":", words, count=1).partition(":")
    if value.strip() and (found := fact_label(label, meaning)):
        return label.strip("#* "), found, value.strip()
    for gap in reversed(list(re.finditer(r"\s+(?=\d)", words))):
        found = fact_label(words[: gap.start()].removesuffix(" of").removesuffix(" is"), meaning)
        if found and is_numeric(found.quantity):
            return words[: gap.start()].strip("#* "), found, words[gap.end() :]
    return None


@dataclass
class Line:
    """Reads one row's cells from left to right."""

    sheet: Sheet
    row: int
    meaning: Interpreter

    def parts(self, cells: Sequence[Cell]) -> Iterator[Fact | Title]:
        """Find labels with their values in the next cells or in their own, and titles."""
        filled = [(column, cell) for column, cell in enumerate(cells) if cell != ""]
        while filled:
            column, cell = filled.pop(0)
            if not isinstance(cell, str):
                continue
            label = fact_label(cell, self.meaning)
            if re.match(r"(?i)\W*(standard|base|std\.?) conditions", cell):
                yield Title(row=self.row, column=column, words=cell)
                yield from self._standard_conditions(column, cell, filled)
                return
            if label and (tail := self._tail(label, filled)):
                yield self._fact(column, cell.strip("#:= "), label, tail)
            elif filled and is_number(filled[0][1]) and not _in_sentence(cell, self.meaning) and not _TEST.search(cell):
                self._tail(Meaning("api"), filled)  # a label that is not known, with its value
            else:
                yield from self._sentence(column, cell, filled)

    def _tail(self, label: Meaning, filled: list[tuple[int, Cell]]) -> list[tuple[int, Cell]]:
        """Take the cells that belong to a label: its value, and for a number any unit and remarks."""
        tail: list[tuple[int, Cell]] = []
        while filled and (is_numeric(label.quantity) or not tail):
            column, cell = filled[0]
            if cell in (":", "="):
                filled.pop(0)
                continue
            is_unit = isinstance(cell, str) and squash(cell) in units_of(label.quantity)
            next_label = fact_label(cell, self.meaning) if tail or len(text(cell)) > 3 else None
            is_far = bool(tail) and column > tail[-1][0] + 1
            if not is_unit and (
                str(cell).endswith(":") or next_label or is_far or (tail and states_fact(cell, self.meaning))
            ):
                break
            tail.append(filled.pop(0))
        return tail

    def _fact(self, column: int, label: str, found: Meaning, tail: list[tuple[int, Cell]]) -> Fact:
        positions = (column, *(position for position, _ in tail))
        if found.quantity == "dew_point" and is_number(tail[0][1]) and text(tail[0][1]) not in ("0", "1"):
            found = Meaning("dew_pressure")
        if len(tail) > 1 and isinstance(tail[0][1], str) and squash(tail[0][1]) in units_of(found.quantity):
            found, tail = found._replace(unit=squash(tail[0][1])), tail[1:]
        (position, value), more = tail[0], ""
        if is_numeric(found.quantity):
            rest = [text(cell) for _, cell in tail[1:] if not is_blank(cell)]
            if isinstance(value, str) and (split := _FIGURE.fullmatch(value)):
                value, rest = split[1], [split[2], *rest]
            elif isinstance(value, str) and not tail[1:] and squash(value) in units_of(found.quantity):
                value = ""
            found, more = _qualified(found, " ".join(rest))
        return Fact(
            sheet=self.sheet, row=self.row, column=column, position=position, label=label, meaning=found, cell=value,
            positions=positions, more=more,
        )  # fmt: skip

    def _standard_conditions(self, column: int, cell: str, filled: list[tuple[int, Cell]]) -> Iterator[Fact]:
        sentence = " ".join([cell, *(text(value) for _, value in filled)])
        positions = (column, *(position for position, _ in filled))
        for quantity, pattern in (("standard_pressure", _PRESSURE), ("standard_temperature", TEMPERATURE)):
            if found := pattern.search(sentence):
                fact = self._fact(column, "Standard conditions", Meaning(quantity), [(positions[-1], found[0])])
                fact.positions = positions
                yield fact

    def _sentence(self, column: int, sentence: str, filled: list[tuple[int, Cell]]) -> Iterator[Fact | Title]:
        """Read a cell that holds whole statements, a title, or both."""
        positions = [column]
        rest: list[str] = []
        while filled and filled[0][0] == positions[-1] + 1 and _TEST.search(sentence) and _ends_a_title(filled[0][1]):
            positions.append(filled[0][0])
            sentence += " " + text(filled.pop(0)[1])
        for part in re.split(r"[;,]\s+(?=\D)|\s[-–|]\s|\s{2,}(?=\D+[:=])", sentence):
            pieces = [part] if _in_sentence(part, self.meaning) else re.split(r"[()]", part)
            for piece in pieces:
                stated = _in_sentence(piece, self.meaning)
                # An id with a full stop after it is part of a title, which may go on.
                if stated and not (stated[1].quantity == "fluid_id" and re.search(r"\.$|\. [A-Z][a-z]", stated[2])):
                    label, found, value = stated
                    has_unit_beside = filled and squash(text(filled[0][1])) in units_of(found.quantity)
                    tail = [filled.pop(0)] if has_unit_beside else []
                    yield self._fact(column, label, found, [(column, value), *tail])
                else:
                    rest.append(piece)
        if words := ", ".join(filter(None, map(str.strip, rest))):
            is_remark = is_note(sentence)
            title = Title(
                row=self.row,
                column=column,
                words=words,
                is_note=is_remark,
                names_test=bool(_TEST.search(words)) and not is_remark,
            )
            yield title
            yield from title_facts(self.sheet, title, tuple(positions))


def _ends_a_title(cell: Cell) -> bool:
    """Say whether a cell is part of a temperature that a title has spilt into the cells beside it."""
    return is_number(cell) or cell in ("at", "@") or squash(text(cell)) in units_of("temperature")


def title_facts(sheet: Sheet, title: Title, positions: tuple[int, ...] = ()) -> Iterator[Fact]:
    """Find the sample and the test temperature that a title names."""

    def fact(quantity: str, value: str) -> Fact:
        return Fact(
            sheet=sheet, row=title.row, column=title.column, position=title.column, label=title.words,
            meaning=Meaning(quantity), cell=value, positions=positions, title=title,
        )  # fmt: skip

    words = title.words[:300]
    if (name := named_sample(words)) and not title.is_note:
        yield fact("fluid_id", name)
        words = _NAMED_SAMPLE.sub(" ", words, count=1)
    stated = _temperatures_in(words, names_test=title.names_test)
    if not stated and title.names_test and positions:
        rest = _without_other_numbers(words)
        stated = _BARE_DEGREES.findall(rest) or _UNREADABLE_DEGREES.findall(rest)
    yield from (fact("test_temperature", value) for value in stated)


def _without_other_numbers(words: str) -> str:
    """Take the numbers of wells and tables out of a title, and set free a number that is joined to a word."""
    words = _NUMBERED.sub(lambda found: found[0] if _is_test_at(found[1], words[found.start(2) :]) else " ", words)
    words = re.sub(r"(?<=[^\W\d]{3})[-_]?(?=\d)", " ", _TEST.sub(" ", words)).replace("_", " ")
    other = OTHER_CONDITIONS.search(words)
    return words[: other.start()] if other else words


def _is_test_at(noun: str, rest: str) -> bool:
    return noun.casefold() in ("test", "run", "study") and bool(TEMPERATURE.match(rest))


def _temperatures_in(words: str, *, names_test: bool) -> list[str]:
    if not names_test and OTHER_CONDITIONS.search(words):
        return []
    stated = [found[0] for found in TEMPERATURE.finditer(_without_other_numbers(words))]
    if len(stated) > 1 or not names_test:
        return [one for one in stated if not STANDARD_TEMPERATURE.match(one)]
    return stated


def _qualified(found: Meaning, words: str) -> tuple[Meaning, str]:
    """Read what follows a fact's number: its unit, the temperature that it is at, and any further number."""
    dimension = QUANTITIES[found.quantity].dimension
    words = _REFERENCE.sub(" ", words)
    if dimension.name != "temperature" and (at := re.search(rf"(?:\b[aA][tT]|@)\s*({TEMPERATURE.pattern})", words)):
        words = words.replace(at[0], " ")
        if found.quantity not in ("api", "sto_density", "gas_gravity", "plus_sg"):
            found = found._replace(at=at[1])
    if found.quantity == "depth" and re.search(r"\bm?MD\b", words):
        found = found._replace(quantity="measured_depth")
    pieces = re.sub(r"\bm(?=MD|TVD)", "m ", words).split()
    units = (
        end for end in range(min(len(pieces), 4), 0, -1) if squash(" ".join(pieces[:end])) in units_of(found.quantity)
    )
    if end := next(units, 0):
        found, pieces = found._replace(unit=squash(" ".join(pieces[:end]))), pieces[end:]
    elif pieces and not found.unit and dimension.units and not re.match(r"[\d(*]", pieces[0]):
        found, pieces = found._replace(unit=squash(pieces[0])), pieces[1:]
    more = re.search(r"(?<![\w.,])\d.*", " ".join(pieces))
    return found, more[0].rstrip(").") if more else ""
