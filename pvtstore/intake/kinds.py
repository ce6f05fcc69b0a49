"""What kind of table a header makes, and which of its columns are then read."""

import re
from typing import Literal

from pvtstore.intake.labels import QUANTITIES
from pvtstore.intake.layout import Column, Table

Kind = Literal["samples", "composition", "cce", "dl", "bo", "separator", "viscosity", "overrides", "settings"]

_EVERYWHERE = {
    "fluid_id", "well", "field", "sampled_on", "synthetic", "temperature", "reservoir_temperature",
    "test_temperature", "psat", "dew_pressure", "saturation_type", "rho_sat", "flash_gor", "sto_mw", "plus_mw",
    "plus_sg",
}  # fmt: skip
_FLASH = {"gor", "api", "sto_density", "gas_gravity"}
_READS: dict[Kind, set[str]] = {
    "samples": _FLASH,
    "composition": {"component", "moles", "mass", "mw", "sg", "density"},
    "cce": {"pressure", "relative_volume", "volume", "density", "viscosity", "gas_z", "relative_oil_volume"},
    "dl": {
        "pressure",
        "bod",
        "bo",
        "relative_oil_volume",
        "rsd",
        "rs",
        "gor",
        "density",
        "gas_gravity",
        "gas_z",
        "viscosity",
    },
    "bo": {"pressure", "bo", "rs", "gor", "viscosity"},
    "viscosity": {"pressure", "viscosity"},
    "separator": {name for name in QUANTITIES if name.startswith("separator")}
    | {"pressure", "stage", "test", "bo", "bo_sat", "stock_tank_bo", "rs", "density", *_FLASH},
    "overrides": {"pressure", "check_code", "decision", "reason"},
    "settings": {"setting", "setting_value"},
}


def kind_of(table: Table) -> Kind | None:
    """Name a table's kind from its columns and title, or return None if it lacks a column that it needs."""
    has = table.column

    def titled(words: str) -> bool:
        return bool(re.search(rf"(?i)(?<![a-z])({words})", table.title))

    rules: list[tuple[object, Kind | None]] = [
        (has("setting"), "settings"),
        (has("decision"), "overrides"),
        (
            has("component") and not has("pressure") and not _is_wide(table),
            "composition" if has("moles", "mass") else None,
        ),
        (has("separator_pressure", "bo_sat") and (has("pressure", "separator_pressure") or has("gor")), "separator"),
        (
            any(
                c.meaning and c.meaning.quantity in ("moles", "mass") and not c.meaning.component for c in table.columns
            ),
            None,
        ),
        (not has("pressure"), None if has("relative_volume", "volume", "bod", "bo", "viscosity") else "samples"),
        (has("bod", "rsd"), "dl"),
        (
            has("temperature")
            and has("gor", "rs")
            and (titled("separator") or has("api", "stage", "test"))
            and not _is_wide(table),
            "separator",
        ),
        (has("relative_oil_volume") and has("rs", "gor"), "dl"),
        (has("bo", "relative_oil_volume") and titled(r"dle?(?![a-z])|differential"), "dl"),
        (has("relative_volume", "volume"), "cce"),
        (has("bo"), "bo"),
        (has("viscosity"), "viscosity"),
        (has("density"), "cce"),
        (_is_wide(table), "samples"),
    ]
    return next((kind for applies, kind in rules if applies), None)


def columns_read(table: Table, kind: Kind) -> list[Column]:
    """Return the columns that a table of this kind uses."""
    columns = [
        column
        for column in table.columns
        if column.meaning and (column.meaning.quantity in _EVERYWHERE | _READS[kind] or column.meaning.component)
    ]
    if any(column.meaning and column.meaning.unit == "wanted" for column in columns):
        columns = [c for c in columns if c.meaning and (c.meaning.quantity not in ("moles", "mass") or c.meaning.unit)]
    # A CCE's Z factor and liquid volume matter only together, as the sign of a gas condensate.
    unused = {"volume"} if table.column("relative_volume") else set()
    if kind == "cce" and not (table.column("gas_z") and table.column("relative_oil_volume")):
        unused |= {"gas_z", "relative_oil_volume"}
    return [column for column in columns if column.meaning and column.meaning.quantity not in unused]


def _is_wide(table: Table) -> bool:
    return sum(bool(column.meaning and column.meaning.component) for column in table.columns) > 3
