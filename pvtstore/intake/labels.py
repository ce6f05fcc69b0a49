"""What a column's header, or the label of a stated fact, means."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from pvtstore.intake.component_names import component_named
from pvtstore.units import UNITS

_PSAT = "psat; pb; pbp; pbub; saturation pressure; sat pressure; bubble point; bubble point pressure"
# Each quantity's dimension, and the names that labs give it.
QUANTITIES = {
    "fluid_id": ("text", "fluid id; fluid; sample; sample id; sample name; sample no; sample number; fluid name; id"),
    "well": ("text", "well; well name; well id; well no"),
    "field": ("text", "field; field name"),
    "sampled_on": ("date", "sampled on; date; sample date; sampling date; date sampled"),
    "synthetic": ("text", "synthetic"),
    "temperature": ("temperature", "temperature; temp; t"),
    "reservoir_temperature": ("temperature", "reservoir temperature; reservoir temp; res temp; tres"),
    "test_temperature": ("temperature", "test temperature; test temp; cell temperature"),
    "psat": ("pressure", _PSAT),
    "dew_pressure": ("pressure", "dew point pressure; pdew"),
    "saturation_type": ("text", "saturation pressure type; saturation type; dew point"),
    "rho_sat": ("density", "rho sat; saturated density; saturation density; saturated oil density; density at psat; "
                "density at pb; density at saturation; density at saturation pressure; density at bubble point; "
                "bubble point density"),
    "gor": ("gor", "gor; gas oil ratio; total gor; stage gor; liberated gas; liberated gas removed; separator gor"),
    "flash_gor": ("gor", "flash gor; single flash gor; single stage gor; recombination gor"),
    "api": ("api", "api; api gravity; oil api; oil gravity; stock tank api; stock tank gravity; sto api; "
            "stock tank oil gravity"),
    "sto_density": ("density", "sto density; stock tank density; stock tank oil density; flashed oil density"),
    "gas_gravity": ("gas gravity", "gas gravity; gas sg; gas specific gravity; incremental gas gravity"),
    "sto_mw": ("molar mass", "sto mw; sto molar mass; stock tank oil mw; stock tank mw; sto molecular weight; "
               "stock tank oil molar mass; stock tank oil molecular weight"),
    "component": ("text", "component; components; component name; comp; compound; name"),
    "mw": ("molar mass", "mw; m; molar mass; molecular weight; mol wt; mole weight; mol weight; reported mw"),
    "sg": ("gravity", "sg; specific gravity; gravity; relative density"),
    "pressure": ("pressure", "pressure; pres; press; p; stage pressure; cell pressure"),
    "relative_volume": ("ratio", "relative volume; vr; rel vol; rel volume; relative vol; v vsat; v vb; vt vsat; "
                        "vt vb; vrel; relative total volume; total relative volume"),
    "volume": ("volume", "volume; cell volume; total volume; sample volume; v; vt"),
    "relative_oil_volume": ("ratio", "relative oil volume; liquid volume; liquid dropout; retrograde liquid; vro"),
    "density": ("density", "density; oil density; rho; rho o; liquid density; single phase density"),
    "gas_z": ("ratio", "z; z factor; gas z; gas z factor; deviation factor; deviation factor z"),
    "bod": ("ratio", "bod"),
    "bo": ("ratio", "bo; oil fvf; fvf; formation volume factor; oil formation volume factor"),
    "bo_sat": ("ratio", "bo sat; bosb; bofb; bob"),
    "stock_tank_bo": ("ratio", "stock tank bo"),
    "rsd": ("gor", "rsd"),
    "rs": ("gor", "rs; solution gor; solution gas oil ratio"),
    "viscosity": ("viscosity", "viscosity; oil viscosity; visc; mu; mu o"),
    "stage": ("text", "stage; step; stage no"),
    "test": ("text", "test; test no; test number; separator test"),
    "separator_volume_factor": ("ratio", "separator volume factor; separator fvf; svf"),
    "base_pressure": ("pressure", "base pressure; pressure base; atmospheric pressure; barometric pressure"),
    "standard_pressure": ("pressure", "standard pressure"),
    "standard_temperature": ("temperature", "standard temperature; base temperature"),
    "check_code": ("text", "check code"),
    "decision": ("text", "decision"),
    "reason": ("text", "reason"),
    "setting": ("text", "setting"),
    "setting_value": ("ratio", "setting value"),
} | {
    f"separator{number}_{name}": (name, "; ".join(
        f"{prefix} {word}" for word in words for n in ([number] if number else ["", 1])
        for prefix in (f"separator {n}", f"sep {n}", *([f"stage {n}"] if n else []))
    ))
    for number in ("", 2, 3, 4)
    for name, words in (("pressure", ("pressure", "p")), ("temperature", ("temperature", "temp", "t")))
}  # fmt: skip
DIMENSIONS = {quantity: dimension for quantity, (dimension, _) in QUANTITIES.items()} | {
    "plus_mw": "molar mass",
    "plus_sg": "gravity",
    "moles": "amount",
    "mass": "amount",
}
_NAMES = {name.replace(" ", ""): quantity for quantity, (_, names) in QUANTITIES.items() for name in names.split("; ")}

_FOOTNOTE = re.compile(r"\((\d|[a-e])\)\s*(?=$|[(\[])|(?<![mtn])[¹²³⁴]|[*†‡]")
_AMOUNT = re.compile(r"(mole?s?|molar|weight|wt|mass)(%|pct|percent|fraction|frac|amounts?)?(%|frac)?")
_WANTED_STREAM = r"(reservoirfluid|reservoiroil|recombined(fluid)?|wellstream|calculatedwellstream|composition)"
_IN_PLUS = re.compile(
    r"(?:(?P<before>.+?)(?:of|for))?(?P<plus>c\d+(?:\+|plus)|[a-z]+anes?(?:\+|plus)|plus)(?:fraction)?(?P<after>.*)"
)


class Meaning(NamedTuple):
    """A quantity and the spelling of its unit. `component` is for a component's amount, molar mass or gravity."""

    quantity: str
    unit: str = ""
    component: str | None = None


def squash(text: str) -> str:
    """Keep only the lower-case letters, digits, percent and plus signs of a label or unit.

    >>> squash("Density (g/cm³)")
    'densitygcm3'
    """
    return "".join(_words(text))


def _words(text: str) -> list[str]:
    return re.findall(
        r"[a-z0-9+]+|%", unicodedata.normalize("NFKC", text).casefold().replace("ρ", "rho").replace("μ", "mu")
    )


@lru_cache(maxsize=4096)
def meaning(label: str) -> Meaning | None:
    """Interpret a label, or return None if it is not one that pvtstore uses.

    >>> meaning("Gas-oil ratio (Rsd, scf/STB)")
    Meaning(quantity='rsd', unit='scfstb', component=None)
    >>> meaning("Pressure drop (psi)") is None
    True
    """
    if len(label) > 100:
        return None
    if not re.search(r"(?i)\b(psi|bar|[km]pa)\s*\(a\)", label):
        label = _FOOTNOTE.sub(" ", label)
    words = _words(label)
    return _quantity(words) or _amount(words) or _of_component(words) or _in_unknown_unit(label)


def _quantity(words: list[str], *, may_repeat: bool = True) -> Meaning | None:
    """Match a name, then perhaps a second name such as its symbol, and then a unit."""
    for end in range(len(words), 0, -1):
        if quantity := _NAMES.get("".join(words[:end])):
            unit = "".join(words[end + (words[end : end + 1] == ["in"]) :])
            if not unit or unit in UNITS[DIMENSIONS[quantity]]:
                return Meaning(quantity, unit)
            second = _quantity(words[end:], may_repeat=False) if may_repeat else None
            if second and DIMENSIONS[second.quantity] == DIMENSIONS[quantity] != "text":
                return second if quantity in ("gor", "bo", "rs", "pressure") else Meaning(quantity, second.unit)
    return None


def _amount(words: list[str]) -> Meaning | None:
    """Match the column of the reservoir fluid's mole or mass amounts."""
    text, wanted = re.subn(_WANTED_STREAM, "", "".join(words).removeprefix("amount"))
    if found := _AMOUNT.fullmatch(text):
        return Meaning("moles" if found[1].startswith("mol") else "mass", "wanted" if wanted else "")
    return Meaning("moles") if text == "zi" else None


def _of_component(words: list[str]) -> Meaning | None:
    """Match a wide table's column for one component, or for a property of the plus fraction."""
    for end in range(len(words), 0, -1):
        rest = "".join(words[end:])
        if name := component_named(" ".join(words[:end])):
            if not rest or rest in UNITS["amount"]:
                return Meaning("moles", "", name)
            if amount := _amount(words[end:]):
                return Meaning(amount.quantity, "", name)
    text = "".join(words)
    for prefix in (
        "",
        *(name for name, quantity in _NAMES.items() if quantity in ("mw", "sg", "density") and text.startswith(name)),
    ):
        if found := _IN_PLUS.fullmatch(text.removeprefix(prefix).removeprefix("of")):
            rest = prefix + (found["before"] or "") + found["after"]
            splits = (_quantity([rest[:i], rest[i:]]) for i in range(len(rest), 0, -1))
            if (own := next(filter(None, splits), None)) and own.quantity in ("mw", "sg", "density"):
                return Meaning(
                    "plus_mw" if own.quantity == "mw" else "plus_sg", own.unit, component_named(found["plus"])
                )
    return None


def _in_unknown_unit(label: str) -> Meaning | None:
    """Match a known name with something else in brackets, so that the reader can complain of the unit."""
    found = re.fullmatch(r"(.+?)[(\[](.+)[)\]]\s*", label)
    if found and (quantity := _NAMES.get(squash(found[1]))):
        dimension = DIMENSIONS[quantity]
        return Meaning(quantity, "" if dimension in ("text", "date", "ratio", "api") else squash(found[2]))
    return None
