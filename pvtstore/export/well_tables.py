"""Properties against pressure at several temperatures, in plain columns, for well and material-balance models."""

from collections.abc import Iterator, Sequence
from math import ceil, isfinite

import numpy as np

from pvtstore.arrays import Floats, distinct
from pvtstore.messages import sentence_in
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.physics import constants as c
from pvtstore.physics import viscosity
from pvtstore.report.words import SYNTHETIC, with_unit
from pvtstore.units import System, converted, renamed

_USUAL_WELLHEAD_DEGF, _TEMPERATURES = 80.0, 5
_ROUND_STEPS_PSI = (50, 100, 250, 500, 1000, 2000)
_MOST_STEPS = 20
_SAME_PRESSURE = 1e-3

# For each column, the test and the column of that test's table that it is taken from.
_OIL_COLUMNS = {
    "rs_scf_stb": ("bo", "rs_scf_stb"),
    "bo": ("bo", "bo"),
    "oil_density_g_cm3": ("bo", "density_g_cm3"),
    "oil_viscosity_cp": ("viscosity", "viscosity_cp"),
    "bg_ft3_scf": ("dl", "bg_ft3_scf"),
    "gas_z": ("dl", "gas_z"),
    "gas_gravity": ("dl", "gas_gravity"),
}


def usual_temperatures(reservoir_degF: float) -> list[float]:
    """Return some round temperatures from a wellhead's up, and last the reservoir's.

    >>> usual_temperatures(224.6)
    [80.0, 120.0, 150.0, 190.0, 224.6]
    """
    cooler = np.linspace(_USUAL_WELLHEAD_DEGF, reservoir_degF, _TEMPERATURES)[:-1].round(-1)
    return [*distinct(cooler[cooler < reservoir_degF - 1]).tolist(), reservoir_degF]


def cautions(main: BestEstimate, estimates: Sequence[BestEstimate], system: System) -> list[str]:
    """Say what the tables rest on."""
    moved = [with_unit("_degF", one.cce.temperature_degF, system) for one in estimates if one.cce.target.what_if]
    return [
        *[SYNTHETIC] * main.cce.synthetic,
        *(sentence_in(note, system) for note in main.cautions),
        *[f"At {', '.join(moved)} the values are predicted; pvtstore summary --temperature gives bands."] * bool(moved),
    ]


def well_tables(estimates: Sequence[BestEstimate], system: System) -> str:
    """Write one fluid's estimates at some temperatures, as one table with tabs between its columns.

    Each temperature has the same pressures, and its own Psat among them. A cell is empty where there is no such phase.
    """
    highest = max(
        1.1 * max(one.reservoir_pressure_psia or 0, 1.2 * np.nan_to_num(one.cce.psat_psia)) for one in estimates
    )
    step = next((step for step in _ROUND_STEPS_PSI if highest <= _MOST_STEPS * step), _ROUND_STEPS_PSI[-1])
    pressures = distinct(c.STANDARD_PSIA, step * np.arange(1.0, ceil(highest / step) + 1))
    rows = [row for estimate in estimates for row in _rows(estimate, pressures)]
    lines = [[renamed(name, system) for name in rows[0]]]
    lines += [
        [f"{converted(name, value, system):.6g}" if isfinite(value) else "" for name, value in row.items()]
        for row in rows
    ]
    return "".join("\t".join(line) + "\n" for line in lines)


def _rows(estimate: BestEstimate, round_psia: Floats) -> Iterator[dict[str, float]]:
    """The gas's density is its mass in a standard volume, over Bg."""
    psat = estimate.cce.psat_psia
    pressure = distinct(round_psia[np.abs(round_psia / psat - 1) > _SAME_PRESSURE], psat)
    tables = {test: estimate.tests[test].tables_at(pressure)[0] for test in {test for test, _ in _OIL_COLUMNS.values()}}
    columns = {name: tables[test].columns[column].value for name, (test, column) in _OIL_COLUMNS.items()}
    columns["gas_density_g_cm3"] = columns["gas_gravity"] * c.GAS_G_CM3 * c.FT3_PER_BBL / columns["bg_ft3_scf"]
    columns["gas_viscosity_cp"] = viscosity.gas(
        columns["gas_gravity"], estimate.cce.temperature_degF, pressure, columns["gas_z"]
    )
    for row, psia in enumerate(pressure.tolist()):
        conditions = {"temperature_degF": estimate.cce.temperature_degF, "pressure_psia": psia, "psat_psia": psat}
        yield conditions | {name: float(values[row]) for name, values in columns.items()}
