"""Everything that a label can mean: the fields that `pvtstore.lab` declares, and what files have besides."""

from typing import NamedTuple

from pvtstore.lab import RECORDS, Sample, Saturation, lab_fields
from pvtstore.lab.dimensions import (
    AMOUNT,
    DENSITY,
    GOR,
    GRAVITY,
    MOLAR_MASS,
    PERCENT,
    PRESSURE,
    RATIO,
    TEMPERATURE,
    TEXT,
    VOLUME,
    Dimension,
)

SKIP = "skip"


class Quantity(NamedTuple):
    """Something that a label can mean. The first of its labels is the one that messages use."""

    dimension: Dimension
    labels: tuple[str, ...] = ()
    zero_is_blank: bool = False


def _quantity(dimension: Dimension, labels: str = "") -> Quantity:
    return Quantity(dimension, tuple(labels.split("; ")) if labels else ())


# No record stores these as they stand.
_UNDECLARED = {
    SKIP: _quantity(TEXT, SKIP),
    "fluid_id": _quantity(
        TEXT,
        "fluid id; fluid; sample; sample id; sample name; sample no; sample number; fluid name; id; oil id; oil no; "
        "oil name; bottle no; bottle; cylinder no",
    ),
    "temperature": _quantity(TEMPERATURE, "temperature; temp; t"),
    "dew_pressure": _quantity(PRESSURE, "dew point pressure; pdew; pd"),
    "sto_density": _quantity(
        DENSITY,
        "stock tank oil density; sto density; stock tank density; flashed oil density; density of stock tank oil; "
        "density of sto",
    ),
    "gor": _quantity(GOR, "gor; gas oil ratio; recombination gor"),
    "flash_gor": _quantity(GOR, "flash gor; single flash gor; single stage gor"),
    "stage_gor": _quantity(
        GOR, "stage gor; liberated gas; liberated gas removed; separator gor; gas released; released gas; gas liberated"
    ),
    "cumulative_gor": _quantity(GOR, "cumulative gor; cum gor; cumulative gas oil ratio; cumulative gas released"),
    "volume": _quantity(VOLUME, "cell volume; volume; total volume; sample volume; v; vt"),
    "relative_oil_volume": _quantity(RATIO._replace(low=0), "relative oil volume; liquid volume; vro"),
    "liquid_pct_of_total": _quantity(PERCENT, "liquid share of total volume"),
    "stage": _quantity(TEXT, "stage; step; stage no; step no; stage number"),
    "test": _quantity(TEXT, "test; test no; test number"),
    "separator_volume_factor": _quantity(RATIO, "separator volume factor; separator fvf; svf"),
    "base_pressure": _quantity(
        PRESSURE._replace(low=8, high=16), "base pressure; pressure base; atmospheric pressure; barometric pressure"
    ),
    "standard_pressure": _quantity(PRESSURE._replace(low=14, high=16), "standard pressure"),
    "standard_temperature": _quantity(TEMPERATURE._replace(low=32, high=80), "standard temperature; base temperature"),
    "basis": _quantity(TEXT, "composition basis"),
    "pdf_source": _quantity(TEXT, "pdf source"),
    "setting": _quantity(TEXT, "setting"),
    "setting_value": _quantity(RATIO._replace(low=0), "setting value"),
    "lab_label": _quantity(TEXT, "lab label"),
    "label_meaning": _quantity(TEXT, "label meaning"),
    "plus_mw": _quantity(MOLAR_MASS),
    "plus_sg": _quantity(GRAVITY),
    "moles": _quantity(AMOUNT),
    "mass": _quantity(AMOUNT),
}


def _all() -> dict[str, Quantity]:
    found = dict(_UNDECLARED)
    for one in (one for kind in RECORDS for one in lab_fields(kind) if one.quantity not in _UNDECLARED):
        known = found.get(one.quantity, Quantity(one.dimension, (), one.zero_is_blank))
        spelt_out = one.quantity.replace("_", " ")
        found[one.quantity] = known._replace(labels=(*known.labels, one.label, spelt_out, *one.other_labels))
    return found


QUANTITIES = _all()
OF_A_SAMPLE = {q for one in lab_fields(Sample) for q in one.sources}
OF_A_SATURATION = {q for one in lab_fields(Saturation) for q in one.sources} - {"test_temperature"}
OF_A_PLUS_FRACTION = {"plus_mw", "plus_sg"}
KEYS = ("pressure", "component", "separator_pressure", "gas_mol_pct_of_mixture", "setting", "lab_label")
"""The quantities that tell a table's rows apart."""
AMOUNTS = ("moles", "mass")
IN_THE_GAS = {"CO2": "gas_co2", "H2S": "gas_h2s", "N2": "gas_n2"}
"""The components that a sample may give without a composition, and the quantities that they then are."""
COMPONENT_PROPERTIES = ("mw", "sg", "density", "sto_density")
TEMPERATURES = ("test_temperature", "temperature")
CONDITIONS = ("base_pressure", "standard_pressure", "standard_temperature")
OF_ANY_FLASH = {"gor", "total_gor", "rs", "api", "sto_density", "gas_gravity", "bo"}
"""Results that are the single flash's, unless they stand with a DL or a separator test."""
STATABLE = OF_A_SAMPLE | OF_A_SATURATION | OF_A_PLUS_FRACTION | {"fluid_id", "basis", *TEMPERATURES, *CONDITIONS}
"""What a sheet can state as a fact."""


def is_numeric(quantity: str) -> bool:
    """Say whether a quantity's values are numbers."""
    return QUANTITIES[quantity].dimension.is_numeric


def can_be_shared(quantity: str) -> bool:
    """Say whether a fact that stands above several samples can be true of them all."""
    return not is_numeric(quantity) or quantity in (
        "reservoir_temperature",
        "reservoir_pressure",
        *TEMPERATURES,
        *CONDITIONS,
    )


def known_labels() -> list[dict[str, str]]:
    """List each quantity's labels, and the usual units of those that need one."""
    return [
        {"label": first, "other_labels": ", ".join(others), "units": ", ".join(quantity.dimension.units)}
        for quantity in QUANTITIES.values()
        if quantity.labels
        for first, *others in [dict.fromkeys(label.casefold() for label in quantity.labels)]
    ]
