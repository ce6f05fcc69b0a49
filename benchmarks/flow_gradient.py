"""Initialise a column in OPM Flow from exported tables, and compare its GOR against depth with the gradient's.

Usage: python benchmarks/flow_gradient.py FOLDER [--fluids N]
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from pvtstore import Archive

CELLS, TOP_FT, BOTTOM_FT = 50, 7000, 9000
DECK = f"""RUNSPEC
DIMENS
  1 1 {CELLS} /
OIL
GAS
WATER
DISGAS
VAPOIL
FIELD
TABDIMS
  1 1 20 99 1 99 /
EQLDIMS
  1 2000 50 /
UNIFOUT
GRID
DX
  {CELLS}*300 /
DY
  {CELLS}*300 /
DZ
  {CELLS}*{(BOTTOM_FT - TOP_FT) / CELLS} /
TOPS
  {TOP_FT} /
PORO
  {CELLS}*0.2 /
PERMX
  {CELLS}*100 /
PERMY
  {CELLS}*100 /
PERMZ
  {CELLS}*10 /
PROPS
INCLUDE
  'PVT.INC' /
ROCK
  5000 4e-6 /
SWOF
  0.2 0 1 0
  1.0 1 0 0 /
SGOF
  0.0 0 1 0
  0.8 1 0 0 /
SOLUTION
INCLUDE
  'EQUIL.INC' /
RPTRST
  BASIC=2 /
SCHEDULE
TSTEP
  0.01 /
END
"""


def misses_pct(archive, fluid, psia, folder):
    """Return Flow's miss in each cell's GOR and pressure, and whether it is gas. The contact's own cell is left out."""
    from opm.io.ecl import ERst

    where = {"depths_ft": (TOP_FT, BOTTOM_FT), "depth_ft": (TOP_FT + BOTTOM_FT) / 2, "reservoir_pressure_psia": psia}
    (folder / "COLUMN.DATA").write_text(DECK)
    (folder / "PVT.INC").write_text(archive.export([fluid], "pvto", vaporised_oil=True, **where))
    (folder / "EQUIL.INC").write_text(archive.export([fluid], "equil", **where))
    subprocess.run(["flow", "COLUMN.DATA", "--threads-per-process=1"], cwd=folder, capture_output=True, check=True)
    start, gradient = ERst(str(folder / "COLUMN.UNRST")), archive.gradient(fluid, **where)
    depth, is_gas = np.linspace(TOP_FT, BOTTOM_FT, 2 * CELLS + 1)[1::2], start["SGAS", 0] > 0.4
    gor = 1000 * np.where(is_gas, 1 / np.maximum(start["RV", 0], 1e-30), start["RS", 0])
    ours = {name: np.interp(depth, gradient.depth_ft, column.value) for name, column in gradient.columns.items()}
    whole = np.abs(depth - (gradient.contact.depth_ft.value if gradient.contact else 0)) > np.diff(depth)[0] / 2
    misses = 100 * (gor / ours["gor_scf_stb"] - 1), 100 * (start["PRESSURE", 0] / ours["pressure_psia"] - 1)
    return misses[0][whole], misses[1][whole], is_gas[whole]


def main():
    """Print each fluid's worst misfits, with the sample far above its Psat and then near a contact."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fluids", type=int, default=6)
    asked = parser.parse_args()
    with Archive(":memory:") as archive, tempfile.TemporaryDirectory() as folder:
        archive.import_files([asked.folder])
        ids = archive.fluid_ids()
        for fluid_id in (ids[place] for place in np.unique(np.linspace(0, len(ids) - 1, asked.fluids).astype(int))):
            for above_psi in (1500, 250):
                psia = archive.summary(fluid_id).cce.psat_psia + above_psi
                if np.isnan(psia):
                    continue
                gor, pressure, is_gas = misses_pct(archive, fluid_id, psia, Path(folder))
                oil, gas = (np.abs(gor[zone]).max(initial=0) for zone in (~is_gas, is_gas))
                print(
                    f"{fluid_id:18} {above_psi:5} psi above Psat: GOR of the oil {oil:.2f}%, "
                    f"of {is_gas.sum()} gas cells {gas:.2f}%; pressure {np.abs(pressure).max():.2f}%"
                )


if __name__ == "__main__":
    main()
