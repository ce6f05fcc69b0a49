"""Check black-oil decks against the lab, as OPM reads them.

    python benchmarks/black_oil_decks.py FOLDER [--oils 40] [--flow]

FOLDER has lab files. Their oils go into one archive, and the chosen ones are spread evenly from the lowest GOR to the
highest. Nothing here uses the checks that pvtstore prints in a deck.
It needs the package opm, and --flow needs OPM Flow.
"""

import argparse
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from opm.io.ecl_state import EclipseState
from opm.io.parser import Parser

from pvtstore import Archive
from pvtstore.arrays import Floats

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
PASCAL_PER_PSI, SCF_STB = 6894.757293, 5.614583333
_PARSER = Parser()
_GRID = "GRID\nDX\n9 /\nDY\n9 /\nDZ\n9 /\nTOPS\n9 /\nPORO\n0.2 /\nPROPS\n"


def parsed(text: str, units: str = "field"):
    """Return a deck as OPM reads it, once `EclipseState` has accepted it with the sizes that its header asks for."""
    header = " ".join(line[3:] for line in text.splitlines() if line.startswith("-- "))
    regions, rows = re.search(r"NTPVT = (\d+), and NPPVT and NRPVT of at least (\d+)", header).groups()
    phases = "\n".join(re.findall("[A-Z]{3,}", re.search(r"RUNSPEC needs (.*?)\.", header)[1]))
    runspec = f"RUNSPEC\nDIMENS\n1 1 1 /\n{phases}\n{units.upper()}\nTABDIMS\n1 {regions} 20 {rows} 1 {rows} /\n"
    deck = _PARSER.parse_string(runspec + _GRID + text)
    EclipseState(deck)
    return deck


def _records(keyword, region: int) -> list[tuple[float, Floats]]:
    """Return the first value of each record of PVTO or PVTG, and its rows. An empty record ends a region."""
    regions = [[]]
    for record in keyword:
        if rows := record[1].get_SI_data_list():
            regions[-1].append((record[0].get_SI_data_list()[0], np.reshape(rows, (-1, 3))))
        else:
            regions.append([])
    return regions[region]


def _line(at: Floats, x: Floats, y: Floats) -> Floats:
    """Interpolate linearly, and carry the last step on past the end."""
    return np.interp(at, x, y) + np.maximum(at - x[-1], 0) * (y[-1] - y[-2]) / (x[-1] - x[-2])


@dataclass
class Tables:
    """One PVT region, in SI units."""

    oil: Floats
    """The saturated records: Rs, pressure, Bo and viscosity."""
    undersaturated: list[Floats]
    """Each record's further rows: pressure, Bo and viscosity."""
    gas: Floats
    """The saturated gas: pressure, Rv, Bg and viscosity."""
    densities: list[float]
    """Of oil, water and gas."""

    @classmethod
    def of(cls, text: str, units: str = "field", region: int = 0) -> "Tables":
        """Read one region of a deck."""
        deck = parsed(text, units)
        records = _records(deck["PVTO"], region) if "PVTO" in deck else []
        if "PVTG" in deck:
            gas = np.array([(pressure, *rows[0]) for pressure, rows in _records(deck["PVTG"], region)])
        else:
            gas = np.insert(np.reshape(deck["PVDG"][region][0].get_SI_data_list(), (-1, 3)), 1, 0, axis=1)
        return cls(
            oil=np.array([(rs, *rows[0]) for rs, rows in records]),
            undersaturated=[rows[1:] for _, rows in records],
            gas=gas,
            densities=[deck["DENSITY"][region][i].get_SI_data_list()[0] for i in range(3)],
        )

    def saturated(self, psia) -> dict[str, Floats]:
        """Return the saturated oil and gas as a simulator finds them: Rs, Rv, 1 / Bo and 1 / Bg are linear."""
        at = np.asarray(psia, float) * PASCAL_PER_PSI
        (rs, oil_pressure, bo, viscosity), (gas_pressure, rv, bg, gas_viscosity) = self.oil.T, self.gas.T
        found = {
            "rs": _line(at, oil_pressure, rs),
            "bo": 1 / _line(at, oil_pressure, 1 / bo),
            "viscosity_cp": 1000 * _line(at, oil_pressure, viscosity),
            "rv": _line(at, gas_pressure, rv),
            "bg": 1 / _line(at, gas_pressure, 1 / bg),
            "gas_viscosity_cp": 1000 * _line(at, gas_pressure, gas_viscosity),
        }
        density = (self.densities[0] + found["rs"] * self.densities[2]) / found["bo"] / 1000
        return found | {"rs_scf_stb": found["rs"] * SCF_STB, "density_g_cm3": density}

    def least_total_compressibility(self) -> float:
        """Return that of the saturated oil or gas, per psi, at 2,000 pressures up to the highest in any table."""
        highest = max(self.gas[-1, 0], *(rows[-1, 0] for rows in self.undersaturated))
        psia, step = np.linspace(self.oil[0, 1], highest, 2000) / PASCAL_PER_PSI, 1e-3
        here, ahead = self.saturated(psia), self.saturated(psia + step)
        rs, rv, bo, bg = (here[name] for name in ("rs", "rv", "bo", "bg"))
        slope = {name: (ahead[name] - here[name]) / step for name in here}
        oil = (-slope["bo"] + slope["rs"] * (bg - rv * bo) / (1 - rs * rv)) / bo
        gas = (-slope["bg"] + slope["rv"] * (bo - rs * bg) / (1 - rs * rv)) / bg
        return float(min(oil.min(), gas.min()))


def misfits_pct(tables: Tables, estimate) -> dict[str, float]:
    """Return the size of the deck's misfit to each result that the lab measured and QC accepted."""
    psat, tests = estimate.cce.psat_psia, estimate.tests
    lab = {
        "bo": tests["separator"].lab_endpoints.get("bo_sat"),
        "rs_scf_stb": tests["separator"].lab_endpoints.get("rs_sat_scf_stb"),
        "viscosity_cp": tests["viscosity"].lab_endpoints.get("viscosity_sat_cp"),
    }
    found = {name: abs(tables.saturated(psat)[name] / value - 1) for name, value in lab.items() if value}
    stages = [s for s in estimate.study.dl_curves if s.oil_density_g_cm3 and s.pressure_psia >= psat / 5]
    if stages:
        pressure, density = np.array([(stage.pressure_psia, stage.oil_density_g_cm3) for stage in stages]).T
        found["dl_density"] = np.abs(tables.saturated(pressure)["density_g_cm3"] / density - 1).max()
    return {name: 100 * float(value) for name, value in found.items()}


def run_flow(example: str, text: str, psat_psia: float, folder: Path) -> dict[str, Floats]:
    """Run an example deck from about 500 psi above the bubble point, and return the summary's vectors."""
    rs = float(Tables.of(text).saturated(psat_psia)["rs_scf_stb"]) / 1000
    data = (EXAMPLES / example).read_text()
    data = re.sub(r"(?m)^(  [79]000) 0.5", rf"\1 {rs:.6f}", data).replace("7000 4700", f"7000 {psat_psia + 200:.0f}")
    (folder / example).write_text(data.replace("-- VAPOIL", "VAPOIL") if "\nPVTG\n" in text else data)
    (folder / "PVT.INC").write_text(text)
    return flow_summary(folder, example)


def flow_summary(folder: Path, name: str) -> dict[str, Floats]:
    """Run one of a folder's decks in Flow, and return the summary's vectors."""
    from opm.io.ecl import ESmry

    command = ["flow", name, "--threads-per-process=1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode or "End of simulation" not in done.stdout:
        raise RuntimeError(done.stdout[-2000:] + done.stderr[-2000:])
    summary = ESmry(str((folder / name).with_suffix(".SMSPEC")))
    return {key: np.array(summary[key]) for key in summary.keys()}  # noqa: SIM118


def main() -> None:
    """Print each oil's misfits, and the worst of each kind."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--oils", type=int, default=40)
    parser.add_argument("--flow", action="store_true", help="also run both example decks on each oil")
    asked, worst, least = parser.parse_args(), {}, np.inf
    with Archive(":memory:") as archive:
        archive.import_files([asked.folder])
        by_gor = sorted((e.bo.curves.endpoints["rs_sat_scf_stb"], e.cce.fluid_id) for e in archive.iter_summaries())
        for place in np.unique(np.linspace(0, len(by_gor) - 1, asked.oils).round().astype(int)):
            gor, fluid_id = by_gor[place]
            text, estimate = archive.export([fluid_id], "pvto"), archive.summary(fluid_id)
            tables = Tables.of(text)
            misfits, compressibility = misfits_pct(tables, estimate), tables.least_total_compressibility()
            least = min(least, compressibility)
            for name, misfit in misfits.items():
                worst.setdefault(name, []).append((misfit, fluid_id))
            words = [f"{name} {misfit:.2f}%" for name, misfit in misfits.items()]
            for example in ("DEPLETION.DATA", "INJECTION.DATA") if asked.flow else ():
                with tempfile.TemporaryDirectory() as scratch:
                    days = run_flow(example, text, estimate.cce.psat_psia, Path(scratch))["TIME"][-1]
                words.append(f"{example} {days:.0f} days")
            gas = "PVTG" if "\nPVTG\n" in text else "PVDG"
            print(f"{fluid_id:18} GOR {gor:5.0f} {gas} least ct {compressibility:9.2e}/psi", *words, sep="  ")
    for name, misfits in worst.items():
        print(f"{name}: {len(misfits)} oils, worst {max(misfits)[0]:.3f}% ({max(misfits)[1]})")
    print(f"least total compressibility: {least:.2e}/psi")


if __name__ == "__main__":
    main()
