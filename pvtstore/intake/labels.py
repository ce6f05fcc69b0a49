"""What a column's header, or the label of a stated fact, means."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from pvtstore.intake.component_names import component_named
from pvtstore.intake.quantities import IN_THE_GAS
from pvtstore.intake.quantities import QUANTITIES as QUANTITIES
from pvtstore.intake.quantities import SKIP as SKIP
from pvtstore.units import UNITS

TEMPERATURE = re.compile(
    r"(?<![\w.,/-])(?:-?\d{1,3}(?:[.,]\d+)?)[\s_-]*"
    r"(?i:(?:[°º˚]|(?-i:o(?=[FC]))|deg(?:rees?|\.)?)[\s_]*(?:fahrenheit|celsius|centigrade|kelvin|rankine|[FCKR])"
    r"|fahrenheit|celsius|centigrade|kelvin|[FCK℃℉])(?![^\W_]|\+|-\d)"
)
"""A temperature with its unit, among other words."""
STANDARD_TEMPERATURE = re.compile(r"(?i)(60|59)([.,]0+)?\D*f|15([.,](0+|56?|6))?\D*c")
NOT_MEASURED = re.compile(r"(?i)model|calc|fit|simul|predict|\beos\b|correlat|smooth|tuned|regress|estimat|error")
"""Words that mark a column as someone's calculation."""
_OF_ANOTHER_THING = re.compile(
    r"(?i)gas|vapou?r|water|brine|flashed|stock|residual|dead|separator|total|cum|kinematic|sampl|relative|reservoir"
    r"|saturat|bubble|dew|critical|reduced|liquid|oil|phase|molar|specific"
)
_RESERVOIR_FLUID = re.compile(r"(?i)reservoir.?(fluid|oil)|recombin|well.?stream|live.?oil|bottom.?hole")
_OTHER_STREAM = re.compile(
    r"(?i)\b(gas(es)?|vapou?r|flashed|stock.?tank|separator|residual|liquid|filtrate|mud|dead|sto|stage)\b|^oil$"
)
_NO_STREAM = re.compile(r"(?i)(composition|amounts?|measured|analysis|component|fluid|total|of|in|zi?|\W|_)*")
_FOOTNOTE = re.compile(r"(?i)[(\[](\d|[a-e])[)\]]\s*(?=$|[(\[])|\s\d\)$|(?<![mtn])[¹²³⁴]|[*†‡]")
_GAUGE_OR_ABSOLUTE = re.compile(r"(?i)(?<![a-z])(gauge|gage|absolute|abs)(?![a-z])")
_AMOUNT = re.compile(
    r"(?i)(?<![a-z])(?:(mole?s?|molar|weight|wt|mass)[\W_]*?(?:%|pct|per ?cent(?:age)?|fractions?|frac|amounts?)"
    r"|%\W*(?:by )?(mole?s?|weight|wt|mass))(?![a-z])(?:\W*(?:%|frac))?"
)
_IN_PLUS = re.compile(
    r"(?:(?P<before>.+?)(?:of|for))?(?P<plus>c\d+(?:\+|plus)|[a-z]+anes?(?:\+|plus)|plus)(?:fraction)?(?P<after>.*)"
)
_NO_UNIT = re.compile(r"|\d|v.*v.*|.*bbl.*|dim.*|ratio|unitless|none|exp|experimental|measured|observed|lab")


class Meaning(NamedTuple):
    """A quantity and the spelling of its unit."""

    quantity: str
    unit: str = ""
    component: str | None = None
    """For one component's amount, molar mass or gravity."""
    at: str = ""
    """A temperature that the label states."""
    stream: str = ""
    """For a composition's column, what the label says it is of."""


Interpreter = Callable[[str], Meaning | None]


def squash(text: str) -> str:
    """Keep only the lower-case letters, digits, percent and plus signs of a label or unit.

    >>> squash("Density (g/cm³)")
    'densitygcm3'
    """
    return "".join(_words(text))


def label_key(label: str) -> str:
    """Return what is left of a label in any script without its case, spaces and punctuation."""
    return re.sub(r"[^\w%+]|_", "", unicodedata.normalize("NFKC", label).casefold())


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("@", " at ")
    return re.findall(r"[^\W_]+\+?|[%+]", plain.replace("ρ", "rho").replace("μ", "mu").replace("\u03b3", "gamma"))


_NAMES = {squash(label): name for name, quantity in QUANTITIES.items() for label in quantity.labels}
_ALL_UNITS = {spelling for units in UNITS.values() for spelling in units}


def units_of(quantity: str) -> dict[str, object]:
    """Return the spellings of a quantity's units."""
    return UNITS[QUANTITIES[quantity].dimension.name]  # type: ignore[return-value]


def is_unit(words: str) -> bool:
    """Say whether some words are the unit of any quantity."""
    return squash(words) in _ALL_UNITS


def is_reservoir_fluid(stream: str) -> bool:
    """Say whether words name the stream whose composition is stored."""
    return bool(_RESERVOIR_FLUID.search(stream))


def is_other_stream(stream: str) -> bool:
    """Say whether words name a flashed gas, a stock-tank oil or the like, and not the reservoir fluid."""
    stream = re.sub(r"(?i)gas.condensate|gas.chromatogra|(un)?corrected for.*", "", stream).replace("_", " ")
    return bool(_OTHER_STREAM.search(stream)) and not is_reservoir_fluid(stream)


def names_stream(words: str) -> bool:
    """Say whether words are the name of a stream, with no label after it."""
    is_stream = is_reservoir_fluid(words) or re.search(r"(?i)(flashed|tank|separator|residual) (gas|oil|liquid)", words)
    return bool(is_stream) and not _AMOUNT.search(words)


def changes_meaning(words: str) -> bool:
    """Say whether words over a label may make it another quantity, as "Gas" does to "Viscosity"."""
    return bool(NOT_MEASURED.search(words) or _OF_ANOTHER_THING.search(words))


@lru_cache(maxsize=4096)
def meaning(label: str) -> Meaning | None:
    """Interpret a label, or return None if it is not one that pvtstore uses.

    >>> meaning("Gas-oil ratio (Rsd, scf/STB)")[:2], meaning("Gauge P (psi)")[:2], meaning("Psat at 155 F").at
    (('rsd', 'scfstb'), ('pressure', 'psig'), '155 F')
    >>> meaning("Pressure drop (psi)") is None
    True
    """
    if len(label) > 100 or not re.search(r"[^\W\d]", label):
        return None
    plain = _FOOTNOTE.sub(" ", re.sub(r"(?i)^(components?) \(?C1 ?(-|–|to) ?C\d+ ?\+?\)?$", r"\1", label))
    return _known(label) or _known(plain) or _with_datum(plain) or _at_temperature(plain) or _in_unknown_unit(plain)


def _known(label: str) -> Meaning | None:
    words = _words(label)
    found = _quantity(words) or _of_component(words) or _amount(label)
    if found and "pct" in words and not found.unit and QUANTITIES[found.quantity].dimension.name == "percent":
        return found._replace(unit="%")
    return found


def _quantity(words: list[str], *, may_repeat: bool = True) -> Meaning | None:
    """Match a name, then perhaps a second name such as its symbol, and then a unit."""
    for end in range(len(words), 0, -1):
        if quantity := _NAMES.get("".join(words[:end])):
            unit = "".join(words[end + 1 :] if words[end : end + 1] == ["in"] else words[end:])
            if not unit or unit in units_of(quantity):
                return Meaning(quantity, unit)
            if quantity == "dew_point" and unit in units_of("dew_pressure"):
                return Meaning("dew_pressure", unit)
            second = _quantity(words[end:], may_repeat=False) if may_repeat else None
            if second and second.quantity in _SYMBOLS.get(quantity, ()):
                return second
            if second and second.quantity == quantity and units_of(quantity):
                return second
    return None


# The quantities that a symbol after a general name may narrow it to.
_SYMBOLS = {
    "gor": ("rs", "rsd"),
    "rs": ("rsd",),
    "bo": ("bod", "bo_sat"),
    "relative_oil_volume": ("bod", "bo"),
    "pressure": ("psat",),
}


def _amount(label: str) -> Meaning | None:
    """Match a column of mole or mass amounts, which may say what stream or sample it is of."""
    found = _AMOUNT.search(label)
    basis = (found[1] or found[2]) if found else squash(_RESERVOIR_FLUID.sub("", label))
    if not found and basis not in ("mol", "mole", "moles", "weight", "wt", "mass", "zi"):
        return None
    stream = label.replace(found[0], " ").strip(" ()[],_-:") if found else ""
    return Meaning(
        "moles" if basis.casefold().startswith(("mol", "zi")) else "mass",
        stream="" if _NO_STREAM.fullmatch(stream) else stream,
    )


def _of_component(words: list[str]) -> Meaning | None:
    """Match a wide table's column for one component, or for a property of the plus fraction."""
    for end in range(len(words), 0, -1):
        if name := component_named(" ".join(words[:end])):
            rest = "".join(words[end:])
            if not rest or rest in UNITS["amount"]:
                return Meaning("moles", rest, name)
            if name in IN_THE_GAS and rest.startswith("ppm"):
                return Meaning(IN_THE_GAS[name], rest)
            if (amount := _amount(" ".join(words[end:]))) and not amount.stream:
                return Meaning(amount.quantity, "", name)
    text = "".join(words)
    properties = ("mw", "sg", "density")
    for prefix in (
        "",
        *(name for name, quantity in _NAMES.items() if quantity in properties and text.startswith(name)),
    ):
        if found := _IN_PLUS.fullmatch(text.removeprefix(prefix).removeprefix("of")):
            rest = prefix + (found["before"] or "") + found["after"]
            splits = (_quantity([rest[:i], rest[i:]]) for i in range(len(rest), 0, -1))
            if (own := next(filter(None, splits), None)) and own.quantity in properties:
                quantity = "plus_mw" if own.quantity == "mw" else "plus_sg"
                return Meaning(quantity, own.unit, component_named(found["plus"]))
    return None


def _with_datum(label: str) -> Meaning | None:
    """Match a pressure whose label says apart from its unit that it is gauge or absolute."""
    datum = _GAUGE_OR_ABSOLUTE.search(label)
    found = _known(_GAUGE_OR_ABSOLUTE.sub(" ", label)) if datum else None
    if not (datum and found and QUANTITIES[found.quantity].dimension.name == "pressure"):
        return None
    letter = datum[1][0].lower()
    is_said_twice = found.unit.endswith(letter) and found.unit[:-1] in UNITS["pressure"]
    return found if is_said_twice else found._replace(unit=found.unit + letter)


def _at_temperature(label: str) -> Meaning | None:
    """Match a label that states a temperature, such as "Saturation pressure at 155 F"."""
    label = re.sub(r"(?i)(\bat|@) (reservoir temp\w*|tres)\b", " ", label.replace("_", " "))
    stated = TEMPERATURE.search(label)
    rest = re.sub(r"(?i)(\bat|@|\bT ?=)\s*$", "", label[: stated.start()]) + label[stated.end() :] if stated else label
    found = _known(rest)
    if not (found and stated):
        return found
    if STANDARD_TEMPERATURE.match(stated[0]) and found.quantity == "density":
        return found._replace(quantity="sto_density")
    if found.quantity in ("api", "sg", "sto_density", "gas_gravity", "plus_sg"):
        return found
    return found._replace(at=stated[0]) if units_of(found.quantity) and "temperature" not in found.quantity else None


def _in_unknown_unit(label: str) -> Meaning | None:
    """Match a known name with something else in brackets, so that the reader can complain of the unit."""
    found = re.fullmatch(r"(.+?)[(\[](.+)[)\]]\s*", label)
    if not found or NOT_MEASURED.search(found[2]) or not (quantity := _NAMES.get(squash(found[1]))):
        return None
    dimension, unit = QUANTITIES[quantity].dimension, squash(found[2])
    has_none = not dimension.is_numeric or (not dimension.units and _NO_UNIT.fullmatch(unit))
    return Meaning(quantity, "" if has_none else unit)
