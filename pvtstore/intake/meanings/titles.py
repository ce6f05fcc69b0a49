"""Tables and facts that have the labels of the reservoir oil's lab results, but say that they are something else."""

import re

from pvtstore.intake.blocks.parts import Fact, Table
from pvtstore.intake.cells.cell import quoted, text
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.labels import is_reservoir_fluid
from pvtstore.intake.meanings.kinds import Kind, title_of
from pvtstore.intake.quantities import OF_A_SATURATION, OF_ANY_FLASH
from pvtstore.lab import CcePoint, Component, DlPoint, Point, SeparatorTest, ViscosityPoint

_CALCULATED = re.compile(r"(?i)correlation|\b(simulated|simulation results|predicted|modell?ed|tuned|eos)\b")
_MAY_BE_MEASURED = re.compile(r"(?i)measur|experiment|observed|\b(lab|laboratory|vs|versus|input|for|against)\b")
_WITH_ADDED_GAS = re.compile(r"(?i)\b(swelling|swollen|injection gas|gas (injection|addition))\b")
_GAS = re.compile(
    r"(?i)\b((separator|liberated|evolved|flashed) gas|gas.phase)\b|\bgas (properties|viscosit|pvt)"
    r"|\bof (the )?gas\W*($|at\b|@)|^\W*gas\W*$"
)
_WATER = re.compile(
    r"(?i)\b(formation water|brine)\b|\bwater (properties|viscosit|pvt)|\bof (the )?water\W*($|at\b|@)|^\W*water\W*$"
)
_DEAD_OIL = re.compile(r"(?i)\b(dead|stock.?tank|residual|flashed).(oil|liquid)\b")
_SEPARATOR_LIQUID = re.compile(r"(?i)\bseparator.(oil|liquid)\b")
_FILTRATE = re.compile(r"(?i)\bfiltrate\b")
_ALSO_THE_OIL = re.compile(r"(?i)\b(and|with|including|to|live|reservoir (fluid|oil))\b|&")
_LIBERATION = re.compile(rf"(?i)\b({DlPoint.title_words})\b")
_ABOVE_PSAT = re.compile(r"(?i)\b(reservoir|initial) (pressure|conditions?)\b")
_AT_PSAT = re.compile(r"(?i)sat|bubble|dew|\b(pb|bob|bp)\b")
_NOT_MEASURED, _NOT_THE_OIL = "calculated, and not measured", "not of the reservoir oil"


def why_not_a_test(table: Table, kind: Kind | None) -> str | None:
    """Say why a table is not a measurement of the reservoir oil, if the line above it or its sheet's name says so."""
    if not (isinstance(kind, type) and issubclass(kind, Point | SeparatorTest | Component)) or table.sheet.is_one_table:
        return None
    words = (title_of(table) or table.sheet.name).rpartition("\n")[2]
    if _is_calculated(words):
        return _says(words, _NOT_MEASURED)
    if _WITH_ADDED_GAS.search(words) or _names(words, *_other_fluids(table, kind)):
        return _says(words, _NOT_THE_OIL)
    return None


def _other_fluids(table: Table, kind: Kind) -> list[re.Pattern[str]]:
    """Return the fluids of which a lab might print a table like this one."""
    if kind is Component:  # a filtrate's is read, since it can be subtracted from the oil's
        has_the_oils = any(is_reservoir_fluid(column.stream) for column in table.columns)
        return [] if has_the_oils else [_GAS, _DEAD_OIL, _SEPARATOR_LIQUID]
    if kind not in (CcePoint, ViscosityPoint):
        return []
    fluids = [_SEPARATOR_LIQUID, _FILTRATE]
    if len(table.rows) > 1:  # a dead oil's one viscosity is the end of the live oil's curve
        fluids.append(_DEAD_OIL)
    if not any(re.search(r"(?i)\boil\b", column.label) for column in table.columns):
        fluids += [_GAS, _WATER]
    return fluids


def why_not_a_result(fact: Fact, heading: str) -> str | None:
    """Say why a fact is not the oil's saturation point or single flash, if the heading of its list says so."""
    is_saturated = fact.quantity in OF_A_SATURATION
    if not (is_saturated or fact.quantity in OF_ANY_FLASH):
        return None
    if _is_calculated(heading):
        return _says(heading, _NOT_MEASURED)
    others = [_WATER, _FILTRATE]
    if fact.quantity not in ("api", "sto_density"):
        others.append(_SEPARATOR_LIQUID)
    if fact.quantity == "psat":
        others.append(_DEAD_OIL)
    if _WITH_ADDED_GAS.search(heading) or _names(heading, *others):
        return _says(heading, _NOT_THE_OIL)
    if fact.quantity in (*OF_ANY_FLASH, "bo_sat") and _names(heading, _LIBERATION):
        return _says(heading, "of the DL, and not of a flash")
    if is_saturated and _names(heading, _ABOVE_PSAT) and not _AT_PSAT.search(f"{heading} {fact.label}"):
        return _says(heading, "not at the saturation pressure")
    return None


def _is_calculated(words: str) -> bool:
    return bool(_CALCULATED.search(words)) and not _MAY_BE_MEASURED.search(words)


def _names(words: str, *subjects: re.Pattern[str]) -> bool:
    """Say whether a title is about one of some subjects, and about nothing else."""
    return any(subject.search(words) for subject in subjects) and not _ALSO_THE_OIL.search(words)


def _says(title: str, what: str) -> str:
    return f"{quoted(title)} says that it is {what}"


def is_prediction(sheet: Sheet) -> bool:
    """Say whether pvtstore wrote a sheet as an answer. Each of those states the archive version that it came from."""
    first_row = sheet.rows[0] if sheet.rows else []
    is_workbooks = text(sheet.cell(0, 0)).startswith("pvtstore: ") and text(sheet.cell(1, 0)).startswith(
        "Archive version"
    )
    return is_workbooks or "archive_version" in first_row
