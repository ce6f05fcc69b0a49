"""An oil's black-oil deck against the lab: each test is run again on the numbers as they are printed."""

from collections.abc import Iterator

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.export.deck_text import DeckResult, lab_points
from pvtstore.export.oil_tables import OilTables
from pvtstore.export.printed_tables import PrintedTables
from pvtstore.model.bands import column_of
from pvtstore.physics import constants as c
from pvtstore.physics.whitson_torp import ideal_bg_rb_scf

_LARGEST_VR = 2


def against_lab(oil: OilTables, tables: PrintedTables, *, only_at_psat: bool = False) -> list[DeckResult]:
    """Compare the values at Psat with the lab's, or else the predicted ones; and then every point of every test."""
    checks = list(_at_psat(oil, tables))
    if not (only_at_psat or oil.estimate.cce.target.what_if):
        checks += [check for test in (_cce, _liberation, _reported_bo, _viscosity) for check in test(oil, tables)]
    return checks


def density_misfit(oil: OilTables, tables: PrintedTables) -> float:
    """Return the largest share by which the deck misses a measured oil density, from Psat down to a fifth of it."""
    estimate = oil.estimate
    stages = [] if estimate.cce.target.what_if else estimate.study.dl_curves
    psia = np.append(oil.psat_psia, column_of(stages, "pressure_psia"))
    lab = np.append(estimate.cce.lab_endpoints.get("rho_sat_g_cm3") or np.nan, column_of(stages, "oil_density_g_cm3"))
    misfits = _density(tables, psia * tables.units.pressure) / tables.units.density / lab - 1
    return float(np.nan_to_num(np.abs(misfits[psia >= oil.psat_psia / 5])).max())


def _density(tables: PrintedTables, pressure: Floats) -> Floats:
    """Return the oil's density = (surface oil density + Rs x surface gas density) / Bo."""
    at = tables.depleted(pressure)
    return (tables.oil_density + at["rs"] * tables.units.gas_per_oil * tables.gas_density) / at["bo"]


def _at_psat(oil: OilTables, tables: PrintedTables) -> Iterator[DeckResult]:
    units, record, tests = tables.units, tables.records[tables.own], oil.estimate.tests
    air_density = c.GAS_G_CM3 * c.FT3_PER_BBL * units.density
    for quantity, test, endpoint, unit, deck in (
        ("Psat", "cce", "psat_psia", units.pressure, record.pressure),
        ("Density at Psat", "cce", "rho_sat_g_cm3", units.density, _density(tables, np.array([record.pressure]))[0]),
        ("Separator Bo", "separator", "bo_sat", 1, record.bo),
        ("Separator GOR", "separator", "rs_sat_scf_stb", units.rs, record.rs),
        ("Stock-tank API", "separator", "api", 1, c.api_gravity(tables.oil_density / units.density / c.WATER_G_CM3)),
        ("Surface gas gravity", "separator", "gas_gravity", 1, tables.gas_density / air_density),
        ("Viscosity at Psat", "viscosity", "viscosity_sat_cp", 1, record.oil_viscosity),
    ):
        if oil.is_one_phase and quantity in ("Separator GOR", "Surface gas gravity"):
            continue
        lab = tests[test].lab_endpoints.get(endpoint)
        yield DeckResult(
            quantity, unit * (lab or tests[test].curves.endpoints[endpoint]), deck, "measured" if lab else "predicted"
        )


def _cce(oil: OilTables, tables: PrintedTables) -> Iterator[DeckResult]:
    """Expand one surface volume of the oil: the free gas G and the liquid oil N keep its oil and its gas.

    N + Rv G = 1        N Rs + G = Rs_sat        Vr = (N Bo + G Bg) / Bo_sat
    """
    highest = tables.compressed[tables.own].pressure[-1] / tables.units.pressure
    points = [
        p for p in oil.estimate.study.branch_points if p.relative_volume <= _LARGEST_VR and p.pressure_psia <= highest
    ]
    pressure, own = column_of(points, "pressure_psia") * tables.units.pressure, tables.records[tables.own]
    at = tables.depleted(pressure)
    gas = (own.rs - at["rs"]) / (1 - at["rs"] * at["rv"])
    volume = (1 - at["rv"] * gas) * at["bo"] + gas * at["bg"]
    yield from lab_points("CCE Vr", pressure, column_of(points, "relative_volume"), volume / own.bo)


def _liberation(oil: OilTables, tables: PrintedTables) -> Iterator[DeckResult]:
    """Free the gas stage by stage. The oil that each stage's gas carries off is lost to the next.

    The atmospheric stage is not compared, since its results depend on the size of the lab's last step.
    """
    stages = [stage for stage in oil.estimate.study.dl_curves if stage.pressure_psia > 2 * c.STANDARD_PSIA]
    if not stages:
        return
    units, psia = tables.units, column_of(stages, "pressure_psia")
    pressure = psia * units.pressure
    at = tables.depleted(pressure)
    freed = -np.diff(at["rs"]) / (1 - at["rs"] * at["rv"])[1:]
    volume = np.cumprod(1 - at["rv"][1:] * freed) * at["bo"][1:] / at["bo"][0]
    bod, density = column_of(stages, "bod"), column_of(stages, "oil_density_g_cm3") * units.density
    yield from lab_points("DL Bod / Bod at Psat", pressure[1:], bod[1:] / bod[0], volume)
    yield from lab_points("DL oil density", pressure, density, _density(tables, pressure))
    bg_rb_scf = at["bg"] * units.rs * oil.dry_share_at(psia)
    z = bg_rb_scf / ideal_bg_rb_scf(psia, oil.estimate.cce.temperature_degF)
    yield from lab_points("DL gas Z", pressure, column_of(stages, "gas_z"), z)
    yield from lab_points(
        "DL Bg", pressure, column_of(stages, "bg_ft3_scf") / c.FT3_PER_BBL / units.rs, bg_rb_scf / units.rs
    )
    yield from lab_points("DL gas viscosity", pressure, column_of(stages, "gas_viscosity_cp"), at["gas_viscosity"])


def _reported_bo(oil: OilTables, tables: PrintedTables) -> Iterator[DeckResult]:
    """Compare a Bo table that the lab gave, if the deck is for the same separators."""
    if not (oil.estimate.bo_curves.reported and oil.estimate.bo.lab_endpoints.get("bo_sat")):
        return
    lab = oil.estimate.bo.lab
    pressure = lab.pressure_psia * tables.units.pressure
    at = tables.depleted(pressure)
    yield from lab_points("Bo", pressure, lab.columns["bo"], at["bo"])
    yield from lab_points("Rs", pressure, lab.columns["rs_scf_stb"] * tables.units.rs, at["rs"])


def _viscosity(oil: OilTables, tables: PrintedTables) -> Iterator[DeckResult]:
    highest = tables.compressed[tables.own].pressure[-1] / tables.units.pressure
    points = [point for point in oil.estimate.study.viscosity_curves if point.pressure_psia <= highest]
    pressure = column_of(points, "pressure_psia") * tables.units.pressure
    yield from lab_points(
        "Viscosity", pressure, column_of(points, "viscosity_cp"), tables.depleted(pressure)["oil_viscosity"]
    )
