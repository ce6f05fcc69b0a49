"""How each quantity is titled and rounded, in the terminal, on pages and in workbooks."""

from collections.abc import Iterable, Mapping, Sequence
from math import isnan

from pvtstore.messages import sentence_in
from pvtstore.physics.simulation import Separator
from pvtstore.qc.accepted import NO_TEMPERATURE
from pvtstore.units import System, converted, shown

SYNTHETIC = "This archive holds synthetic oils, which no lab measured. Do not use these numbers for a real reservoir."

_TERMS = {
    "lim": "The default method. It simulates each test with an equation of state, and corrects the result by how far "
    "that simulation is from the lab's results on similar stored fluids, the neighbours.",
    "Tier": "How near the neighbours are, from 1 (nearest) to 6.",
    "Distance, weight": "How unlike this fluid a neighbour is, and its share in the correction.",
    "Psat": "The saturation pressure: an oil's bubble point, or a condensate's dew point.",
    "Vr": "Relative volume: the fluid's volume over its volume at Psat.",
    "P2": "The pressure at which the fluid has twice its volume at Psat. It sums up the expansion below Psat, and is "
    "not a percentile.",
    "co": "The oil's compressibility.",
    "P90, P50, P10": "The values that are exceeded 9 times, 5 times and once in 10. So P90 is the low one.",
}
TERMS: list[dict[str, object]] = [{"term": term, "meaning": meaning} for term, meaning in _TERMS.items()]
"""What a reader from outside needs to have explained."""

_TITLES = {
    "fluid_id": "Fluid", "neighbour_id": "Neighbour", "temperature": "T", "neighbour_temperature": "Its T",
    "relative_volume": "Vr", "lab_relative_volume": "Lab Vr", "error_pct": "Error %", "rho_sat": "Saturated density",
    "co_sat": "co at Psat", "compressibility": "co", "p2": "P2", "lab_p2": "Lab P2", "bo_sat": "Bo at Psat",
    "check_code": "Check", "table_name": "Table", "created_at": "When (UTC)", "author": "Who", "reason": "Why",
    "apre_pct": "APRE %", "aapre_pct": "AAPRE %", "rmse": "RMSE", "r2": "R2", "sd": "SD", "p95": "95th pct",
    "mae": "MAE", "peak_mb": "Peak MB", "mw": "Molar mass", "sg": "Gravity", "api": "API", "gor": "GOR",
    "qc_state": "QC", "with_cce": "With CCE", "with_bo": "With Bo", "failing_qc": "Failing QC", "mol_pct": "Mole %",
    "predicted_bo": "Predicted Bo", "lab_bo": "Lab Bo", "lab_bod": "Lab Bod", "bod_sat": "Bod at Psat",
    "rs_sat": "Rs at Psat", "rsd_sat": "Rsd at Psat", "gas_z": "Gas Z", "viscosity_sat": "Viscosity at Psat",
    "viscosity_dead": "Dead-oil viscosity", "best_stage_pressure": "Stage pressures for the most stock-tank oil",
    "best_stage_bo_sat": "Bo at Psat with those stages", "rho_sat_pct": "Saturated density %",
    "co_sat_pct": "co at Psat %", "p90": "P90", "p50": "P50", "p10": "P10",
    "c1_mol_pct": "Methane mol %", "c7_plus_mol_pct": "C7+ mol %", "gor_error_before_pct": "GOR error before %",
    "gor_error_after_pct": "GOR error after %",
}  # fmt: skip
# The formats in field and in metric units, by the ending of a quantity's name.
_FORMATS = {
    "_psia": (".1f", ".2f"), "_per_psi": (".3e", ".3e"), "_degF": (".1f", ".1f"), "_g_cm3": (".4f", ".1f"),
    "_scf_stb": (".1f", ".2f"), "mol_pct": (".3f",) * 2, "_pct": (".2f",) * 2, "percentile": (".1f",) * 2,
    "weight": (".3f",) * 2, "distance": (".2f",) * 2, "_ft": (".1f",) * 2,
}  # fmt: skip


def title(name: str, system: System, joint: str = " ") -> str:
    """Title a quantity, with its unit.

    >>> title("rs_low_scf_stb", "metric")
    'Rs low (Sm3/Sm3)'
    """
    stem = name.removesuffix(shown(name, "field").suffix)
    base, _, part = stem.rpartition("_")
    if part in ("low", "high") and base:
        words = f"{title(base, system)} {part}"
    else:
        words = _TITLES.get(stem) or stem.replace("_pct", " %").replace("_", " ").capitalize()
    unit = shown(name, system).label
    return f"{words}{joint}({unit})" if unit else words


def written(name: str, value: object, system: System) -> str:
    """Write a value of a quantity, in the units of `system` and without them.

    >>> written("depth_ft", 12840.0, "field"), written("viscosity_cp", 12840.3, "field")
    ('12840.0', '12840')
    """
    if value is None or (name.endswith("_degF") and value == NO_TEMPERATURE):
        return ""
    if isinstance(value, str):
        return sentence_in(value, system)
    if not isinstance(value, float):
        return ("yes" if value else "no") if isinstance(value, bool) else str(value)
    if isnan(value):  # such as the dew point of a gas that has none
        return "none"
    default = (".4f",) * 2 if "volume" in name or {"bo", "bod"} & set(name.split("_")) else (".4g",) * 2
    formats = next((found for ending, found in _FORMATS.items() if name.endswith(ending)), default)
    number, spec = converted(name, value, system), formats[system == "metric"]
    return format(number, "z.0f" if spec == ".4g" and 1000 <= abs(number) < 1e12 else f"z{spec}")


def quantity_in(column: str, row: Mapping[str, object]) -> str:
    """Name the quantity in a cell. That is its column's name, except where each row names its own."""
    named = row.get("quantity")
    return named if isinstance(named, str) and column in ("value", "low", "high", "lab_value") else column


def columns(rows: Iterable[Mapping[str, object]], only: Sequence[str] = ()) -> dict[str, bool]:
    """Name the columns that have a value, of `only` if that is given, and say of each if it holds numbers."""
    has_numbers: dict[str, bool] = {}
    has_value = set()
    for row in rows:
        for name, value in row.items():
            has_numbers[name] = has_numbers.get(name) or isinstance(value, int | float)
            if value not in (None, ""):
                has_value.add(name)
    return {name: has_numbers[name] for name in only or has_numbers if name in has_value}


def with_unit(name: str, value: object, system: System) -> str:
    """Write a value and its unit."""
    return f"{written(name, value, system)} {shown(name, system).label}".strip()


def separator_words(stages: Separator, system: System) -> str:
    """Describe a separator train."""
    words = [f"{with_unit('_psia', float(p), system)} and {with_unit('_degF', float(t), system)}" for p, t in stages]
    return ", then ".join([*words, "the stock tank"]) if words else "the stock tank only (a single flash)"
