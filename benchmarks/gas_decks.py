"""Check the black-oil decks of gases, as OPM reads them, and deplete one cell of each in OPM Flow.

    python benchmarks/gas_decks.py FOLDER [--gases 30] [--no-flow]

The chosen gases are spread evenly from the richest to the driest. `EclipseState` reads each one's low, base and high
deck. Flow then depletes the base case from the dew point to the CVD's last stage, with a condensate that cannot flow.
Its recovery is compared with that of `summary`, and with what the lab's own rows give.
"""

import argparse
import re
import tempfile
import warnings
from pathlib import Path

import numpy as np
from black_oil_decks import Tables, flow_summary, parsed

from pvtstore import Archive
from pvtstore.model.bands import column_of

LIMITS_PCT = {"gas": 2, "condensate": 10, "lab's moles": 2, "lab's C7+": 10}
USUAL_PSIA = 5000.0, 700.0
"""Where a depletion starts without a dew point, and where it ends without a CVD."""
_STEPS = 100
_OF_A_STAGE = ("pressure_psia", "produced_mol_pct", "produced_c7_plus_mol_pct")
_DECK = """RUNSPEC
DIMENS
  1 1 1 /
{phases}
FIELD
TABDIMS
  1 1 20 99 1 99 /
WELLDIMS
  1 1 1 1 /
UNIFOUT
GRID
DX
  1000 /
DY
  1000 /
DZ
  100 /
TOPS
  8000 /
PORO
  0.2 /
PERMX
  1000 /
PERMY
  1000 /
PERMZ
  1000 /
PROPS
INCLUDE
  'PVT.INC' /
ROCK
  5000 0 /
SWFN
  0 0 0
  1 1 0 /
SGFN
  0 0 0
  1 1 0 /
{oil_curve}
SOLUTION
PRESSURE
  {start_psia} /
SWAT
  0 /
{saturations}
SUMMARY
FPR
FGPT
FGIP
{oil_vectors}
SCHEDULE
WELSPECS
  'P' 'G' 1 1 8050 'GAS' /
/
COMPDAT
  'P' 1 1 1 1 'OPEN' 2* 0.5 /
/
{schedule}
END
"""


def depleted_in_flow(text: str, start_psia: float, end_psia: float, folder: Path) -> dict[str, float]:
    """Return the Mscf and stb that were in one cell, and that it has given when it is down to `end_psia`."""
    header = " ".join(line[3:] for line in text.splitlines() if line.startswith("-- "))
    phases = re.findall("[A-Z]{3,}", re.search(r"RUNSPEC needs (.*?)\.", header)[1])
    cgr, has_oil = re.search(r"-- Separator CGR +\S+ +(\S+)", text), "OIL" in phases
    step = "WCONPROD\n  'P' 'OPEN' 'BHP' 5* {:.3f} /\n/\nTSTEP\n  100 /"
    deck = _DECK.format(
        phases="\n".join(phases),
        oil_curve="SOF3\n  0 0 0\n  0.9 0 0\n  1 1 1 /" * has_oil,
        saturations=f"SGAS\n  1 /\nRS\n  0 /\nRV\n  {cgr[1] if cgr else 0} /" * has_oil,
        oil_vectors="FOPT\nFOIP" * has_oil,
        start_psia=start_psia,
        schedule="\n".join(map(step.format, np.linspace(start_psia, 0.95 * end_psia, _STEPS + 1)[1:])),
    )
    (folder / "CELL.DATA").write_text(deck)
    (folder / "PVT.INC").write_text(text)
    vectors = flow_summary(folder, "CELL.DATA")
    assert vectors["FPR"][-1] < end_psia
    found = {}
    for name, letter in (("gas", "G"), ("condensate", "O"))[: 1 + has_oil]:
        found[name] = float(np.interp(-end_psia, -vectors["FPR"], vectors[f"F{letter}PT"]))
        found[f"{name} in place"] = float(vectors[f"F{letter}PT"][0] + vectors[f"F{letter}IP"][0])
    return found


def recovery_misfits_pct(archive, fluid, folder: Path, **options) -> dict[str, float]:
    """Return how far Flow's recoveries are from those of `summary` and of the lab's CVD, in percent of them.

    The lab's moles count a barrel of condensate as 133 SG / M Mscf, with Cragoe's M.
    Its produced C7+ is turned into condensate at the simulated yield of each stage. That falls as the gas gets leaner,
    since more of a light C7+ stays in the separator gas.
    """
    estimate = archive.summary(fluid)
    stages = [stage for stage in estimate.study.cvd_curves if stage.pressure_psia > 100]
    start = float(np.nan_to_num(1.001 * estimate.cce.psat_psia, nan=USUAL_PSIA[0]))
    end = stages[-1].pressure_psia if stages else min(USUAL_PSIA[1], start / 3)
    flow = depleted_in_flow(archive.export([fluid], "pvto", **options), start, end, folder)
    shares = {name: 100 * flow[name] / flow[f"{name} in place"] for name in ("gas", "condensate") if flow.get(name)}
    results = archive.summary(fluid, reservoir_pressure_psia=start, abandonment_pressure_psia=end).results
    implied = {one.quantity.removesuffix("_recovery_pct"): one.value for one in results if one.at == "abandonment"}
    if stages and "condensate" in shares:
        api = estimate.tests["separator"].curves.endpoints["api"]
        mscf_stb = 133 * 141.5 / (131.5 + api) / (6084 / (api - 5.9))
        produced, in_place = (flow[f"gas{k}"] + mscf_stb * flow[f"condensate{k}"] for k in ("", " in place"))
        shares["lab's moles"], implied["lab's moles"] = 100 * produced / in_place, stages[-1].produced_mol_pct
        if all(stage.produced_c7_plus_mol_pct for stage in stages) and not stages[0].produced_mol_pct:
            psia, moles, c7_plus = (column_of(stages, name) for name in _OF_A_STAGE)
            flashes, simulated = estimate.bo.curves.flashes, column_of(estimate.cce.simulation.cvd, "gas_c7_plus")
            per_c7_plus = flashes.rv_stb_scf * flashes.dry_share / simulated
            condensate = c7_plus * np.interp(
                -psia / psia[0], -flashes.pressure_psia / flashes.pressure_psia[0], per_c7_plus
            )
            shares["lab's C7+"] = shares["condensate"]
            implied["lab's C7+"] = np.trapezoid(condensate, moles) / condensate[0]
    return {name: 100 * float(shares[name] / implied[name] - 1) for name in shares if implied.get(name)}


def main() -> None:
    """Print each gas's misfits, and the mean and worst of each kind."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gases", type=int, default=30)
    parser.add_argument("--no-flow", action="store_true")
    asked, found, least, decks, warned = parser.parse_args(), {}, np.inf, 0, set()
    with Archive(":memory:") as archive, tempfile.TemporaryDirectory() as scratch:
        archive.import_files([asked.folder])
        ids = sorted(archive.fluid_ids(), key=lambda name: archive.fluid(name).sample.gor_scf_stb or np.inf)
        for fluid_id in (ids[i] for i in np.unique(np.linspace(0, len(ids) - 1, asked.gases).round().astype(int))):
            psia = archive.summary(fluid_id).reservoir_pressure_psia or USUAL_PSIA[0]
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                for case in ("low", "high", "base"):
                    parsed(text := archive.export([fluid_id], "pvto", case=case, reservoir_pressure_psia=psia))
                    decks += 1
                    if "\nPVTO\n" in text:
                        least = min(least, Tables.of(text).least_total_compressibility())
                misfits = {} if asked.no_flow else recovery_misfits_pct(archive, fluid_id, Path(scratch))
            warned |= {fluid_id for warning in caught if "misses the measured" in str(warning.message)}
            for name, misfit in misfits.items():
                found.setdefault(name, []).append((abs(misfit), fluid_id))
            words = (
                f"{name} {misfit:+.2f}%" + " PAST" * (abs(misfit) > LIMITS_PCT[name])
                for name, misfit in misfits.items()
            )
            print(f"{fluid_id:16}", "PVTG" if "\nPVTG\n" in text else "PVDG", *words, sep="  ")
    for name, sizes in found.items():
        mean, (worst, where) = np.mean([size for size, _ in sizes]), max(sizes)
        print(
            f"{name:12} {len(sizes):3} gases  mean {mean:.2f}%  worst {worst:.2f}% ({where})  limit {LIMITS_PCT[name]}%"
        )
    print(f"EclipseState accepts all {decks} decks. The least total compressibility is {least:.2e}/psi.")
    print(f"{len(warned)} warn of a lab's point past its limit: {' '.join(sorted(warned))}")


if __name__ == "__main__":
    main()
