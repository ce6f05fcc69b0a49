"""The options that messages offer. Each is built from the file's own words, and can be pasted into any shell."""

import re
from collections.abc import Iterable

from pvtstore.intake.blocks.parts import Slot
from pvtstore.intake.cells.cell import text
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.component_names import nearest_component
from pvtstore.intake.labels import Meaning
from pvtstore.intake.quantities import DIMENSIONS, SKIP
from pvtstore.intake.vocabulary import LABELS, squash

_UNSAFE = re.compile(r'["$`!\\]')


def label_option(label: str, meant: str) -> str:
    """Return the option that gives a label or a heading its meaning. It matches whatever its punctuation.

    >>> label_option('Run "B", T = 40 C', "skip")
    '--label "Run B , T 40 C=skip"'
    """
    words = " ".join(_UNSAFE.sub(" ", label).replace("=", " ").split())
    return f'--label "{words}={meant}"'


def cell_option(sheet: Sheet, row: int, column: int, words: str = "") -> str:
    """Return the option that puts other words in a cell, or none."""
    words = _UNSAFE.sub("", words)
    return f'--cell "{sheet.reference(row, column)}={words}"'


def relabel(sheet: Sheet, slot: Slot, meant: str) -> str:
    """Return the option that gives one label a meaning, and leaves alone any other with the same words."""
    label, row, column = slot.label, slot.row, slot.position
    is_repeated = sheet.cell(row, column) == label and sum(cells.count(label) for cells in sheet.rows[:2000]) > 1
    return cell_option(sheet, row, column, meant) if is_repeated else label_option(label, meant)


def spelt(found: Meaning, unit: str = "") -> str:
    """Write a meaning as a label."""
    name = LABELS[found.quantity][0]
    name = name.replace("plus", found.component) if found.component else name
    return name + (f" at {found.at}" if found.at else "") + (f" ({unit})" if unit else "")


def dating(sheet: Sheet, row: int, column: int, label: str, degrees: str) -> str:
    """Return the option that adds a temperature in F to a label, which may be a part of its cell."""
    words = text(sheet.cell(row, column))
    return cell_option(sheet, row, column, words.replace(label or words, f"{label or words} at {degrees} F", 1))


def as_quantity(sheet: Sheet, slot: Slot, quantity: str) -> str:
    """Return the option that makes a label another quantity, in the unit that it has."""
    unit = next((unit for unit in DIMENSIONS[quantity].units if squash(unit) == slot.meaning.unit), slot.meaning.unit)
    return relabel(sheet, slot, spelt(slot.meaning._replace(quantity=quantity), unit))


def unit_options(sheet: Sheet, slot: Slot) -> str:
    """Offer each unit that a label could have."""
    units = DIMENSIONS[slot.meaning.quantity].units or ("",)
    return either(relabel(sheet, slot, spelt(slot.meaning, unit)) for unit in units)


def either(options: Iterable[str]) -> str:
    """Join options of which the user must choose one."""
    *others, last = dict.fromkeys(options)
    return f"{', '.join(others)} or {last}" if others else last


def unknown_component(label: str) -> str:
    """Complain of a name that is no component's, and offer the nearest known one."""
    nearest, skip = nearest_component(label), label_option(label[:100], SKIP)
    question = f"Did you mean {nearest}? If so," if nearest else "To say which it is,"
    option = label_option(label[:100], nearest or "COMPONENT")
    return f"{label[:50]!r} is not a known component. {question} add {option}. To leave it out, add {skip}."
