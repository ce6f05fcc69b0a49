"""What the pages can be asked: a new well's data, and what-ifs. These are the options of ``pvtstore summary``."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pvtstore.archive import Archive
from pvtstore.errors import InputError
from pvtstore.fluid_types import FLUID_TYPES
from pvtstore.lab import MOST_SEPARATOR_STAGES, Component, Fluid, Sample
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.given import Given
from pvtstore.report.sample_charts import LUMPS
from pvtstore.site.forms import Form, FormInput, Group

_MOST_POINTS = 3


def _two_by_two(count: int, *entries: FormInput) -> list[FormInput]:
    return [FormInput(one.name.format(n), one.label.format(n)) for n in range(1, count + 1) for one in entries]


_TEMPERATURE = FormInput("temperature_degF", "Reservoir temperature")
_PRESSURE = FormInput("reservoir_pressure_psia", "Reservoir pressure")
_ABANDONMENT = FormInput("abandonment_pressure_psia", "Abandonment pressure")
_STAGES = _two_by_two(
    MOST_SEPARATOR_STAGES,
    FormInput("stage{}_psia", "Stage {} pressure"),
    FormInput("stage{}_degF", "Stage {} temperature"),
)
_VOLUMES = _two_by_two(_MOST_POINTS, FormInput("vr{}_psia", "Pressure of Vr {}"), FormInput("vr{}", "Vr {}"))
_VISCOSITIES = _two_by_two(
    _MOST_POINTS, FormInput("viscosity{}_psia", "Pressure of viscosity {}"), FormInput("viscosity{}_cp", "Viscosity {}")
)
_AMOUNTS = {name: FormInput(f"{name.replace('+', '_plus')}_mol_pct", f"{name} (mol%)") for name in LUMPS}
_GOR_BASES = {"first-stage": "the first stage's", "flash": "a single flash's"}
_WELL_TEST = [
    FormInput("gor_scf_stb", "GOR"),
    FormInput("cgr_stb_mmscf", "CGR"),
    FormInput("gor_basis", "The GOR is", "choice", _GOR_BASES),
    FormInput("api", "API gravity"),
    FormInput("gas_gravity", "Gas gravity (air = 1)"),
    *(FormInput(f"{gas.lower()}_mol_pct", f"{gas} in the gas (mol%)") for gas in ("CO2", "H2S", "N2")),
    FormInput("saturated", "Saturated at reservoir pressure", "tick"),
    FormInput("fluid_type", "Type", "choice", {name: name for name in FLUID_TYPES}),
]
_SATURATION = [FormInput("psat_psia", "Bubble or dew point"), FormInput("rho_sat_g_cm3", "Density at Psat")]
_FIELD = FormInput("field", "Field", "text")
_GIVEN = [_FIELD, *_WELL_TEST, *_SATURATION]
"""The inputs that are fields of `Given`, under the same names."""
_RECOMBINED = [
    FormInput("recombine_gor_scf_stb", "Recombined to GOR"),
    FormInput("recombine_psat_psia", "Recombined to Psat"),
]
_MUD = [
    FormInput("remove_mud", "Without its oil-based mud", "tick"),
    FormInput("filtrate", "The mud filtrate's id", "text"),
]
_INJECTED = [FormInput("inject", "Injected gas", "text"), FormInput("inject_mol_pct", "Its mol% of the mixture")]
_CONDITIONS = [_TEMPERATURE, _PRESSURE, *_RECOMBINED, *_MUD, *_INJECTED]
"""The inputs that are keywords of `Archive.summary`, under the same names."""
_RESERVOIR = Group("Reservoir", [_TEMPERATURE, _PRESSURE, _ABANDONMENT], "Abandonment is for a gas's recovery.")
_SEPARATOR = Group("Separator", _STAGES, "The stages before the stock tank.", is_folded=True)
_RECOMBINING = "Recombining adds or removes the fluid's own gas."
_INJECTING = "An injected gas is a pure one, such as CO2, or a stored fluid's id."

NEW_WELL = (
    Group("Well", [FormInput("well", "Well", "text"), _FIELD]),
    _RESERVOIR,
    Group("Well test", _WELL_TEST, "With a separator, the GOR and gravities are its totals, unless you say otherwise."),
    _SEPARATOR,
    Group("Lab results", [*_SATURATION, *_VOLUMES, *_VISCOSITIES], is_folded=True),
    Group(
        "Composition",
        [*_AMOUNTS.values(), FormInput("plus_mw", "C7+ molar mass"), FormInput("plus_sg", "C7+ specific gravity")],
        "That of the reservoir fluid. A blank is none.",
        is_folded=True,
    ),
    Group("What if", [*_RECOMBINED, *_INJECTED], f"{_RECOMBINING} {_INJECTING}", is_folded=True),
)
WHAT_IF = (
    _RESERVOIR,
    Group("Fluid", [*_RECOMBINED, *_MUD], f"{_RECOMBINING} Without a filtrate, mud is skimmed off."),
    Group("Injection", _INJECTED, _INJECTING, is_folded=True),
    _SEPARATOR,
)


class PageQuestion(NamedTuple):
    """A fluid, stored or not, and the keywords that `Archive.summary` and `Archive.export` take for it."""

    fluid: str | Fluid
    conditions: dict[str, Any]
    abandonment_pressure_psia: float | None
    is_what_if: bool = False

    def estimate(self, archive: Archive) -> BestEstimate:
        """Answer the question."""
        return archive.summary(self.fluid, abandonment_pressure_psia=self.abandonment_pressure_psia, **self.conditions)

    @property
    def fluid_id(self) -> str:
        """The fluid's id."""
        return self.fluid if isinstance(self.fluid, str) else self.fluid.fluid_id


def of_stored_fluid(form: Form, fluid_id: str, temperature_degF: float | None) -> PageQuestion:
    """Ask about a stored study, with any what-if. A pressure alone changes no fluid, and so is none."""
    conditions = {"temperature_degF": temperature_degF} | _conditions(form)
    changes = form.values.keys() - {_PRESSURE.name, _ABANDONMENT.name}
    return PageQuestion(fluid_id, conditions, form.values.get(_ABANDONMENT.name), is_what_if=bool(changes))


def of_new_well(form: Form, archive: Archive) -> PageQuestion:
    """Ask about a well that is not stored."""
    values, conditions = form.checked(), _conditions(form)
    if _TEMPERATURE.name not in values:
        raise InputError(["Give the reservoir's temperature."])
    given = Given(**_chosen(form, _GIVEN), points=form.pairs(_VOLUMES), viscosities=form.pairs(_VISCOSITIES))
    well = values.get("well")
    fluid_id = well or "unnamed"
    while archive.listing([fluid_id]):  # under a stored fluid's id, that fluid could not be its neighbour
        fluid_id += " (new)"
    fluid = Fluid(fluid_id, (Sample(well=well), *_composition(form)))
    return PageQuestion(fluid, conditions | {"given": given}, values.get(_ABANDONMENT.name))


def _chosen(form: Form, entries: Sequence[FormInput]) -> dict[str, Any]:
    return {entry.name: form.values[entry.name] for entry in entries if entry.name in form.checked()}


def _conditions(form: Form) -> dict[str, Any]:
    return _chosen(form, _CONDITIONS) | {"separator": form.pairs(_STAGES) or None}


def _composition(form: Form) -> list[Component]:
    values, plus = form.values, {"mw": form.values.get("plus_mw"), "sg": form.values.get("plus_sg")}
    amounts = {name: values[entry.name] for name, entry in _AMOUNTS.items() if entry.name in values}
    problems = [f"{name} must be 0 to 100 mol%." for name, amount in amounts.items() if not 0 <= amount <= 100]
    if any(value is not None and not (value > 0 and amounts.get("C7+")) for value in plus.values()):
        problems.append("The molar mass and gravity of C7+ must be above 0, and so must its mol%.")
    if problems:
        raise InputError(problems)
    return [
        Component(component=name, mol_pct=amount, **(plus if name == "C7+" else {})) for name, amount in amounts.items()
    ]
