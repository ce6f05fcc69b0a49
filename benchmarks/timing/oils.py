"""Write the synthetic lab files that are timed: python -m timing.oils FOLDER COUNT SEED KIND."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from pvtstore import synthetic_fluids
from pvtstore.export.lab_csv import lab_files
from pvtstore.intake.reader import read_files
from pvtstore.lab import Component, Fluid, Sample, Saturation
from timing.commands import GASES, IMPORTS, NEW_OILS

_ORIGINALS = 10


def without_composition(fluid: Fluid) -> Fluid:
    """Keep all else."""
    return replace(fluid, records=tuple(record for record in fluid.records if not isinstance(record, Component)))


def near_copy(fluid: Fluid, number: int) -> Fluid:
    """Return an oil's sample and Psat under another id, with each mole fraction moved by about 0.1%."""
    noise = np.random.default_rng(number)
    components = [replace(row, mol_pct=row.mol_pct * noise.normal(1, 0.001)) for row in fluid.all(Component)]
    return Fluid(f"copy {number}", (*fluid.all(Sample), *fluid.all(Saturation), *components))


def write(folder: Path, fluids: list[Fluid]) -> None:
    """Write CSV files into a new folder."""
    folder.mkdir(parents=True)
    for name, text in lab_files([fluids], {}):
        (folder / name).write_text(text, encoding="utf-8", newline="")


def main(folder: Path, count: int, seed: int, kind: str) -> None:
    """Write the oils of one archive. Those of the usual kind come with a few more, each in a folder of its own."""
    if kind == "near-copies":
        originals = synthetic_fluids(_ORIGINALS, seed)
        write(folder / "oils", [near_copy(originals[i % _ORIGINALS], i) for i in range(count)])
    elif kind == "ten imports":
        fluids = synthetic_fluids(IMPORTS * count, seed)
        for i in range(IMPORTS):
            write(folder / f"oils-{i}", fluids[i * count : (i + 1) * count])
    elif kind == "gases":
        gases = read_files([GASES]).fluids
        new = [gas.fluid_id for gas in gases if gas.all(Component)][-NEW_OILS:]
        write(folder / "gases", [gas for gas in gases if gas.fluid_id not in new])
        for i, fluid_id in enumerate(new):
            write(folder / f"new-{i}", [gas for gas in gases if gas.fluid_id == fluid_id])
    elif kind == "no composition":
        write(folder / "oils", list(map(without_composition, synthetic_fluids(count, seed))))
    else:
        write(folder / "oils", synthetic_fluids(count, seed))
        for i, fluid in enumerate(synthetic_fluids(NEW_OILS, seed + 1)):
            write(folder / f"new-{i}", [replace(fluid, fluid_id=f"new-{i}")])
            write(folder / f"old-{i}", [replace(without_composition(fluid), fluid_id=f"old-{i}")])


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])
