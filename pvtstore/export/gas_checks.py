"""A gas's black-oil deck against the lab: each test is run again on the numbers as they are printed."""

from collections.abc import Iterator

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.export.deck_text import DeckResult, lab_points
from pvtstore.export.gas_tables import GasTables
from pvtstore.export.printed_tables import PrintedTables
from pvtstore.model.bands import column_of
from pvtstore.model.properties.gas_separator import SCF_PER_MMSCF
from pvtstore.physics import constants as c
from pvtstore.physics.whitson_torp import ideal_bg_rb_scf

_LARGEST_VR = 2


def against_lab(gas: GasTables, tables: PrintedTables, *, only_at_psat: bool = False) -> list[DeckResult]:
    """Compare the original gas with the lab's, or else the predicted one; and then every point of its CCE and CVD."""
    checks = list(_original_gas(gas, tables))
    if not (only_at_psat or gas.estimate.cce.target.what_if):
        checks += [*_cce(gas, tables), *_cvd(gas, tables)]
    return checks


def _original_gas(gas: GasTables, tables: PrintedTables) -> Iterator[DeckResult]:
    """Its density = (surface gas density + Rv x surface oil density) / Bg."""
    units, tests = tables.units, gas.estimate.tests
    pressure = tables.records[tables.own].pressure
    rv, bg = (float(tables.depleted(np.array([pressure]))[name][0]) for name in ("rv", "bg"))
    density = (units.gas_per_oil * tables.gas_density + rv * tables.oil_density) / bg
    rows = [
        ("Dew point", "cce", "psat_psia", units.pressure, pressure),
        ("Density at Psat", "cce", "rho_sat_g_cm3", units.density, density),
    ]
    if gas.vaporised_oil:
        air_density = c.GAS_G_CM3 * c.FT3_PER_BBL * units.density
        api = c.api_gravity(tables.oil_density / units.density / c.WATER_G_CM3)
        rows += [
            ("Separator CGR", "separator", "cgr_stb_mmscf", 1 / SCF_PER_MMSCF / units.rs, rv),
            ("Stock-tank API", "separator", "api", 1, api),
            ("Surface gas gravity", "separator", "gas_gravity", 1, tables.gas_density / air_density),
        ]
    for quantity, test, endpoint, unit, deck in rows:
        lab = tests[test].lab_endpoints.get(endpoint)
        if (target := lab or tests[test].curves.endpoints[endpoint]) > 0:
            yield DeckResult(quantity, unit * target, deck, "measured" if lab else "predicted")


def _z(gas: GasTables, tables: PrintedTables, psia: Floats) -> Floats:
    """Return the Z of the table's gas, with its condensate."""
    bg_rb_scf = tables.depleted(psia * tables.units.pressure)["bg"] * tables.units.rs * gas.dry_share_at(psia)
    return bg_rb_scf / ideal_bg_rb_scf(psia, gas.temperature_degF)


def _cce(gas: GasTables, tables: PrintedTables) -> Iterator[DeckResult]:
    """Expand one surface volume of the gas: the liquid N and the free gas G keep its condensate and its gas.

    N + Rv G = Rv at the dew point        N Rs + G = 1        Vr = (N Bo + G Bg) / Bg at the dew point
    """
    highest = tables.records[-1].pressure / tables.units.pressure
    steps = [step for step in gas.estimate.study.gas_cce_curves if step.pressure_psia <= highest]
    psia, volume = column_of(steps, "pressure_psia"), column_of(steps, "relative_volume")
    pressure, own = psia * tables.units.pressure, tables.records[tables.own]
    yield from lab_points("CCE Z", pressure, column_of(steps, "gas_z"), _z(gas, tables, psia))
    if gas.drops_liquid:
        at, below = tables.depleted(pressure), psia < gas.psat_psia
        liquid = below * (own.rv - at["rv"]) / (1 - at["rs"] * at["rv"])
        total = (liquid * at["bo"] + (1 - liquid * at["rs"]) * at["bg"]) / own.bg
        yield from lab_points("CCE Vr", pressure, np.where(below & (volume <= _LARGEST_VR), volume, np.nan), total)
        lab = column_of(steps, "liquid_pct_of_vsat")
        yield from lab_points("CCE liquid", pressure, lab, 100 * liquid * at["bo"] / own.bg)


def _cvd(gas: GasTables, tables: PrintedTables) -> Iterator[DeckResult]:
    """Take gas out at each of the lab's stages, until the cell has its first volume again.

    The atmospheric stage is not compared, since its results depend on the size of the lab's last step.
    """
    stages = [s for s in gas.estimate.study.cvd_curves if 2 * c.STANDARD_PSIA < s.pressure_psia < 0.999 * gas.psat_psia]
    psia, own = column_of(stages, "pressure_psia"), tables.records[tables.own]
    pressure = psia * tables.units.pressure
    at, (liquids, taken) = tables.depleted(pressure), np.empty((2, len(stages)))
    surface_gas, surface_oil = 1 / own.bg, own.rv / own.bg
    for i, (rs, bo, rv, bg) in enumerate(zip(at["rs"], at["bo"], at["rv"], at["bg"], strict=True)):
        oil = max((surface_oil - rv * surface_gas) / (1 - rs * rv), 0)
        liquids[i], taken[i] = oil * bo, surface_gas - oil * rs - (1 - oil * bo) / bg
        surface_gas, surface_oil = surface_gas - taken[i], surface_oil - rv * taken[i]
    first_moles = 1 / own.bg / gas.dry_share_at(np.array([gas.psat_psia]))
    produced = 100 * np.cumsum(taken / gas.dry_share_at(psia)) / first_moles
    yield from lab_points("CVD produced", pressure, column_of(stages, "produced_mol_pct"), produced)
    if gas.drops_liquid:
        yield from lab_points("CVD liquid", pressure, column_of(stages, "liquid_pct_of_vsat"), 100 * liquids)
        yield from lab_points("CVD gas Z", pressure, column_of(stages, "gas_z"), _z(gas, tables, psia))
