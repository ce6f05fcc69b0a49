"""What kind of table a header makes, and which of its columns are then read."""

import re
from collections import Counter
from typing import Literal

from pvtstore.intake.blocks.parts import Column, Table
from pvtstore.intake.blocks.statements import SEPARATOR_WORDS
from pvtstore.intake.cells.cell import is_blank, rough_value
from pvtstore.intake.labels import is_other_stream, is_reservoir_fluid
from pvtstore.intake.quantities import (
    AMOUNTS,
    COMPONENT_PROPERTIES,
    OF_A_PLUS_FRACTION,
    OF_A_SAMPLE,
    OF_A_SATURATION,
    OF_ANY_FLASH,
    TEMPERATURES,
)
from pvtstore.lab import (
    EXPERIMENTS,
    BoPoint,
    CcePoint,
    Component,
    CvdComponent,
    DlPoint,
    InjectionGasComponent,
    Override,
    Point,
    Record,
    Sample,
    SeparatorTest,
    SwellingStep,
    ViscosityPoint,
    lab_fields,
)

Kind = type[Record] | Literal["settings", "labels"]

GROUPING = {"fluid_id", "pdf_source", *TEMPERATURES}
"""The quantities that say what a row is about."""
IN_ANY_TABLE = (OF_A_SAMPLE | OF_A_SATURATION) - OF_ANY_FLASH | OF_A_PLUS_FRACTION | {"sto_density"}
COMPOSITIONS = (Component, CvdComponent, InjectionGasComponent)
_ALSO_READ: dict[Kind, set[str]] = {
    Sample: OF_ANY_FLASH,
    **{kind: {*AMOUNTS, *COMPONENT_PROPERTIES} for kind in COMPOSITIONS},
    CcePoint: {"volume", "liquid_pct_of_total"},
    SeparatorTest: {"pressure", "stage", "test", "cumulative_gor", "separator_volume_factor", "density"},
    "settings": {"setting", "setting_value"},
    "labels": {"lab_label", "label_meaning"},
}
# These have columns that other experiments also have, and so are tried last.
_LESS_DISTINCT = (CcePoint, BoPoint, ViscosityPoint)


def quantities_of(kind: type[Record]) -> set[str]:
    """Return all that can fill a record's fields."""
    return {quantity for one in lab_fields(kind) for quantity in one.sources}


def kind_of(table: Table) -> Kind | None:
    """Name a table's kind from its columns and title, or return None if it lacks a column that it needs."""
    has = table.column
    if table.sheet.exported:
        return table.sheet.exported
    if has("setting") or has("lab_label"):
        return "settings" if has("setting") else "labels"
    if has("decision") and has("reason"):
        return Override
    if has("component") and not is_wide(table):
        return _composition(table)
    if has("gas_mol_pct_of_mixture"):
        return SwellingStep
    if _is_separator(table):
        return SeparatorTest
    if has("pressure"):
        return _experiment(table) or (Sample if is_wide(table) else None)
    return Sample if _describes_samples(table) else None


def _composition(table: Table) -> Kind | None:
    if table.column("pressure"):
        return CvdComponent if table.column(*AMOUNTS) else None
    if any("injection" in column.stream.casefold() for column in table.columns) or is_titled(table, "injection.gas"):
        return InjectionGasComponent
    return Component if _amounts(table) else None


def title_of(table: Table) -> str:
    """Return the lines above a table, or if it has none, those above the one that it continues."""
    return table.continues.title if table.continues and not table.title else table.title


def is_titled(table: Table, words: str) -> bool:
    """Say whether a table's title has some words. The name of its sheet or file serves if the title names no test."""
    title = title_of(table)
    tests = "|".join([SEPARATOR_WORDS, *(kind.title_words for kind in EXPERIMENTS)])
    if not re.search(rf"(?i)(?<![a-z])({tests})(?![a-z])", title):
        title = table.sheet.name or table.sheet.file
    return bool(re.search(rf"(?i)(?<![a-z])({words})(?![a-z])", title))


def is_wide(table: Table) -> bool:
    """Say whether a table has a column for each component."""
    return sum(bool(column.meaning and column.meaning.component) for column in table.columns) > 3


def _is_separator(table: Table) -> bool:
    has, is_named = table.column, is_titled(table, SEPARATOR_WORDS)
    if has("separator_pressure") or (has("bo_sat") and (has("pressure") or (is_named and not has("psat")))):
        return True
    is_another = has("bod", "rsd") or is_wide(table) or is_titled(table, DlPoint.title_words)
    if is_another or not (has("pressure") and has("gor", "rs", "total_gor", "stage_gor", "cumulative_gor")):
        return False
    if is_named or has("separator_temperature"):
        return True
    # An oil's Bo against pressure may also give a temperature and an API gravity, but the same ones on every row.
    has_stages = _varies(table, "temperature") and has("api", "stage", "test")
    has_results = has("api") and has("temperature") and (_varies(table, "api") or len(table.rows) == 1)
    return bool((has_stages or has_results) and not has("psat") and not (has("rs") and not has("stage", "stage_gor")))


def _varies(table: Table, quantity: str) -> bool:
    column = table.column(quantity)
    return column is not None and len(set(table.cells(column))) > 1


def _experiment(table: Table) -> type[Point] | None:
    has = table.column
    distinct = [kind for kind in EXPERIMENTS if kind not in _LESS_DISTINCT]
    if known := next((kind for kind in distinct if has(*kind.known_by)), None):
        return known
    for kind in distinct:
        if is_titled(table, kind.title_words) and not is_titled(table, BoPoint.title_words):
            own = quantities_of(kind) - {"pressure", *TEMPERATURES} | {"relative_oil_volume"}
            if has(*own) or not has("viscosity"):
                return kind if has(*own) else None
    has_liberated_gas = (
        has("bo") and has("gas_z", "gas_gravity") and not (has("api") or is_titled(table, BoPoint.title_words))
    )
    if has_liberated_gas or (has("relative_oil_volume") and has("rs", "gor")):
        return DlPoint
    if known := next((kind for kind in _LESS_DISTINCT if has(*kind.known_by)), None):
        return known
    return CcePoint if has("density", "gas_z") and not has("rs", "gor", "gas_gravity") else None


def _describes_samples(table: Table) -> bool:
    has = table.column
    is_of_steps = has("relative_volume", "volume", "bod", "rsd") or (
        has("bo", "viscosity", "rs") and not has("psat", "api", "reservoir_temperature")
    )
    results = has(*(OF_A_SAMPLE | OF_A_SATURATION)) or is_wide(table)
    return not is_of_steps and bool(results or (has("fluid_id") and has(*TEMPERATURES, *OF_A_PLUS_FRACTION, *AMOUNTS)))


def _amounts(table: Table) -> list[Column]:
    """Return the columns of amounts that are, or may be, the reservoir fluid's."""
    amounts = [c for c in table.columns if c.meaning and c.quantity in AMOUNTS and not c.meaning.component]
    if wanted := [column for column in amounts if is_reservoir_fluid(column.stream)]:
        return wanted
    titles = [
        line for line in (table.title or table.sheet.name).splitlines() if re.search(r"(?i)composition|analys", line)
    ]
    if titles and is_other_stream(titles[-1]):
        return []
    return [column for column in amounts if not is_other_stream(column.stream)]


def columns_read(table: Table, kind: Kind) -> list[Column]:
    """Return the columns that a table of this kind uses."""
    wanted = GROUPING | _ALSO_READ.get(kind, set())
    if not isinstance(kind, str):
        wanted |= quantities_of(kind) | IN_ANY_TABLE
        if issubclass(kind, Point):
            wanted |= quantities_of(ViscosityPoint)
    if kind is BoPoint:
        wanted |= {quantity for quantity in ("api", "gas_gravity") if _is_one_for_each_fluid(table, quantity)}
    if table.column("relative_volume"):
        wanted.discard("volume")
    columns = [_as_dropout(table, column) if "liquid_pct_of_vsat" in wanted else column for column in table.columns]
    if kind is Component:
        return _of_reservoir_fluid(
            table, [c for c in columns if c.meaning and c.quantity in wanted and not c.meaning.component]
        )
    gors = [column for column in columns if column.quantity == "gor" and column.meaning]
    per_separator_barrel = [column for column in gors if column.meaning and "sep" in column.meaning.unit]
    if len(per_separator_barrel) < len(gors):  # the same gas is also given per stock-tank barrel
        columns = [column for column in columns if column not in per_separator_barrel]
    has_components = is_wide(table) or kind is Sample
    return [column for column in columns if (has_components if column.component else column.quantity in wanted)]


def _is_one_for_each_fluid(table: Table, quantity: str) -> bool:
    column, ids = table.column(quantity), table.column("fluid_id")
    fluids = table.cells(ids) if ids else ["" for _ in table.rows]
    return column is not None and len(set(zip(fluids, table.cells(column), strict=True))) == len(set(fluids))


def _of_reservoir_fluid(table: Table, columns: list[Column]) -> list[Column]:
    """Keep the reservoir fluid's amounts, and the properties that are its own or are given only once."""
    amounts = _amounts(table)
    streams = {"", *(column.stream for column in amounts)}
    counts = Counter(column.quantity for column in columns)
    others = [c for c in columns if c.quantity not in AMOUNTS and (c.stream in streams or counts[c.quantity] == 1)]
    return [column for column in columns if column in amounts or column in others]


def _as_dropout(table: Table, column: Column) -> Column:
    """Take a liquid volume that grows from nothing as pressure falls for a gas condensate's dropout."""
    pressure = table.column("pressure")
    if not (column.meaning and column.quantity == "relative_oil_volume" and pressure):
        return column
    steps = [
        (rough_value(p), rough_value(volume))
        for p, volume in zip(table.cells(pressure), table.cells(column), strict=True)
        if not is_blank(volume)
    ]
    if len(steps) < 2 or (
        table.column("relative_volume") and max(steps)[1] >= 0.5 * max(volume for _, volume in steps)
    ):
        return column
    unit = column.meaning.unit or ("%" if max(volume for _, volume in steps) > 1.5 else "")
    quantity = "liquid_pct_of_total" if "vtot" in unit else "liquid_pct_of_vsat"
    return column._replace(meaning=column.meaning._replace(quantity=quantity, unit=unit))
