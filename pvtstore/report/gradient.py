"""A fluid against depth, as charts and as rows."""

from collections.abc import Callable
from math import isfinite

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.messages import Message
from pvtstore.model.gradient import Gradient
from pvtstore.report.chart import BLACK, BLUE, GREEN, GREY, ORANGE, RED, Chart, Series, band, spans_decades
from pvtstore.report.output import Rows
from pvtstore.report.words import title, with_part
from pvtstore.units import System, shown

Address = Callable[[str], str]

_MEASURED = ("pressure_psia", "psat_psia", "gor_scf_stb")
_WITH_BANDS = ("psat_psia", "gor_scf_stb", "density_g_cm3")


def gradient_rows(gradient: Gradient, *, in_full: bool = False) -> Rows:
    """List the fluid at each depth. `in_full` adds the other bands, and every component's mole percentage."""
    rows = []
    for row, depth in enumerate(gradient.depth_ft.tolist()):
        cells: dict[str, float] = {}
        for name, column in gradient.columns.items():
            cells[name], low, high = column.at(row)
            if in_full or name in _WITH_BANDS:
                cells |= {with_part(name, "low"): low, with_part(name, "high"): high}
        if in_full:
            shares = zip(gradient.components, gradient.z[row].tolist(), strict=True)
            cells |= {f"{name.lower().replace('-', '_to_')}_mol_pct": 100 * share for name, share in shares}
        numbers = {name: value if isfinite(value) else None for name, value in cells.items()}
        rows.append({"depth_ft": depth, "phase": gradient.phase[row], **numbers})
    return rows


def sample_rows(gradient: Gradient) -> Rows:
    """List each other sample's measurements, and the column's error in them before and after its correction."""
    rows: dict[str, dict[str, object]] = {}
    for one in gradient.misfits:
        stem = one.quantity.removesuffix(shown(one.quantity, "field").suffix)
        rows.setdefault(one.fluid_id, {"fluid_id": one.fluid_id, "depth_ft": one.depth_ft}).update({
            one.quantity: one.measured,
            f"{stem}_error_before_pct": 100 * (one.equilibrium / one.measured - 1),
            f"{stem}_error_after_pct": 100 * (one.corrected / one.measured - 1),
        })  # fmt: skip
    return list(rows.values())


def contact_words(gradient: Gradient) -> Message:
    """Say where the gas-oil contact is."""
    if (contact := gradient.contact) is None:
        return Message("There is no gas-oil contact at these depths.")
    return Message(
        "The gas-oil contact is at {depth_ft:.0f} ({low_ft:.0f} to {high_ft:.0f}) and {pressure_psia:.0f}.{kind}",
        depth_ft=contact.depth_ft.value,
        low_ft=contact.depth_ft.low,
        high_ft=contact.depth_ft.high,
        pressure_psia=contact.pressure_psia,
        kind="" if contact.saturated else " It is undersaturated: oil grades into gas through a critical mixture.",
    )


def gradient_charts(gradient: Gradient, system: System, address: Address | None = None) -> list[Chart]:
    """Draw pressure and Psat, GOR, density and composition against depth, with the samples as points."""
    depth = gradient.depth_ft * shown("_ft", system).scale

    def curves(name: str, colour: str, label: str) -> list[Series]:
        value, low, high = (part * shown(name, system).scale for part in gradient.columns[name])
        known = np.isfinite(value)
        outline = band(depth[known], low[known], high[known], colour)
        series = [outline._replace(x=outline.y, y=outline.x), Series("line", value, depth, colour, label)]
        if gradient.misfits and name != "pressure_psia":
            uncorrected = gradient.equilibrium[name] * shown(name, system).scale
            series.append(Series("dashed", uncorrected, depth, GREY, "Uncorrected"))
        return series + ([_samples(gradient, name, colour, system, address)] if name in _MEASURED else [])

    def chart(heading: str, axis: str, quantity: str, series: list[Series]) -> Chart:
        drawn = Chart(heading, axis, title("depth_ft", system), series, quantity, y_downward=True)
        if gradient.contact:
            level = np.full(2, gradient.contact.depth_ft.value * shown("_ft", system).scale)
            series.append(Series("dashed", np.array(drawn.span("x")), level, RED, "Gas-oil contact"))
        drawn.x_logarithmic = quantity == "gor_scf_stb" and spans_decades(np.array(drawn.span("x")) * [1, 5])
        return drawn

    pressures = [*curves("pressure_psia", BLACK, "Pressure")[1:], *curves("psat_psia", BLUE, "Psat")]
    composition = [*curves("c1_mol_pct", ORANGE, "Methane"), *curves("c7_plus_mol_pct", GREEN, "C7+")]
    return [
        chart("Pressure and Psat", title("pressure_psia", system), "psat_psia", pressures),
        chart("GOR", title("gor_scf_stb", system), "gor_scf_stb", curves("gor_scf_stb", BLUE, "GOR")),
        chart("Density", title("density_g_cm3", system), "density_g_cm3", curves("density_g_cm3", BLUE, "Density")),
        chart("Composition", "Mole %", "c1_mol_pct", composition),
    ]


def _samples(gradient: Gradient, name: str, colour: str, system: System, address: Address | None) -> Series:
    """Each is drawn as far from the curve as it is from the column at its own temperature and separators."""
    start, depths = gradient.start, gradient.depth_ft

    def on_curve(depth_ft: float) -> float:
        return float(np.interp(depth_ft, depths, gradient.columns[name].value, left=np.nan, right=np.nan))

    points = [(start.fluid_id, getattr(start, name) or np.nan, start.depth_ft)] + [
        (one.fluid_id, on_curve(one.depth_ft) * one.measured / one.corrected, one.depth_ft)
        for one in gradient.misfits
        if one.quantity == name
    ]
    points = [point for point in points if isfinite(point[1])]
    x: Floats = np.array([value for _, value, _ in points]) * shown(name, system).scale
    y: Floats = np.array([depth for _, _, depth in points]) * shown("_ft", system).scale
    links = tuple((address(fluid_id), fluid_id) for fluid_id, _, _ in points) if address else ()
    return Series("points", x, y, colour, "Samples" if colour == BLUE else "", links)
