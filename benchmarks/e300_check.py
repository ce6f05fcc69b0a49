"""Check e300 files against the lab with thermopack, using only the printed deck.

Usage: python benchmarks/e300_check.py FOLDER... [--fluids N | --fields N | --together ID...] [--components N]
"""

import argparse
import warnings
from collections import defaultdict

import numpy as np
from e300_deck import Deck, depth_tables

from pvtstore import Archive, PvtstoreError
from pvtstore.intake.reader import read_files
from pvtstore.lab import CcePoint, Component, CvdPoint, DlPoint, SeparatorTest, ViscosityPoint

LIMITS_PCT = {
    "psat": 0.5, "density": 1.5, "compression": 15, "vr": 3, "vr past 2": 10, "bod": 5, "rsd": 5, "dl density": 4,
    "bo": 2, "gor": 5, "oil gravity": 1.2, "viscosity": 10,
    "dew point": 1, "z": 2, "cce liquid": 10, "cvd liquid": 10, "cvd produced": 4, "cvd z": 2,
}  # fmt: skip
ON_AVERAGE = ("cce liquid", "cvd liquid")
OF_THE_LARGEST = ("compression", "rsd", "cvd produced", *ON_AVERAGE)


def pairs(deck, study, *, is_gas):
    """Yield the name of each result that the lab measured, the deck's value, and the lab's."""
    at_psat = next((point for point in study.all(CcePoint) if point.relative_volume == 1), CcePoint(pressure_psia=0))
    psat = study.saturation.psat_psia or at_psat.pressure_psia
    yield "dew point" if is_gas else "psat", deck.psat or 0, psat or None
    yield "density", deck.density, None if is_gas else study.saturation.rho_sat_g_cm3 or at_psat.density_g_cm3
    for point in study.all(CcePoint):
        psia, volume = point.pressure_psia, point.relative_volume
        if psia < 0.999 * psat and deck.psat:
            ours, liquid = deck.expansion(psia)
            yield "vr past 2" if volume and volume > 2 else "vr", ours, volume
            yield "cce liquid", liquid, point.liquid_pct_of_vsat if is_gas else None
        elif is_gas:
            yield "z", deck.gas_z(deck.peer.z, psia), point.gas_z
        elif volume and psia > 1.02 * psat > 0:
            yield "compression", 1 - deck.expansion(psia)[0], 1 - volume
    if stages := [stage for stage in study.all(DlPoint) if 30 < stage.pressure_psia < 1.001 * psat]:
        for stage, bod, rsd, density in zip(stages, *deck.liberation([s.pressure_psia for s in stages]), strict=True):
            yield from (
                ("bod", bod, stage.bod),
                ("rsd", rsd, stage.rsd_scf_stb),
                ("dl density", density, stage.oil_density_g_cm3),
            )
    if deck.psat and (stages := [stage for stage in study.all(CvdPoint) if 30 < stage.pressure_psia < 0.999 * psat]):
        for stage, liquid, produced, z in zip(stages, *deck.depletion([s.pressure_psia for s in stages]), strict=True):
            yield from (
                ("cvd liquid", liquid, stage.liquid_pct_of_vsat),
                ("cvd produced", produced, stage.produced_mol_pct),
                ("cvd z", z, stage.gas_z),
            )
    if not is_gas:
        yield from _surface_and_viscosity(deck, study, psat)


def _surface_and_viscosity(deck, study, psat):
    for test in study.all(SeparatorTest):
        bo, gor, gravity = deck.separator(test.stages)
        yield from (("bo", bo, test.bo_sat), ("gor", gor, test.gor_scf_stb))
        yield "oil gravity", gravity, test.api and 141.5 / (131.5 + test.api)
    for point in study.all(ViscosityPoint):
        if abs(point.pressure_psia - psat) < 0.01 * psat:
            yield "viscosity", deck.viscosity(), point.viscosity_cp


def misses_pct(deck, fluid, samples=1):
    """Return the deck's miss on each result that the lab measured at its temperature, and the limit of each."""
    study, found = fluid.study(deck.degf), defaultdict(list)
    is_gas = any(row.liquid_pct_of_vsat == 0 for row in study.all(CvdPoint)) or (fluid.sample.gor_scf_stb or 0) > 4000
    for name, ours, lab in pairs(deck, study, is_gas=is_gas):
        if lab is not None:
            found[name].append((ours, lab))
    misses = {}
    for name, both in found.items():
        ours, lab = np.array(both).T
        each = 100 * (ours - lab) / (lab.max() if name in OF_THE_LARGEST else lab)
        limit = max(LIMITS_PCT[name], 0.4 / lab.max()) if name == "compression" else LIMITS_PCT[name]
        limit *= 1 if abs(deck.degf - fluid.temperatures[0]) < 0.5 else 1.6
        limit = 2 if name == "psat" and (len(fluid.temperatures) > 1 or samples > 2) else limit
        misses[name] = (np.abs(each).mean() if name in ON_AVERAGE else max(each, key=abs)), limit
    return misses


def past_limits(misses):
    """Keep the misses that are past their limits."""
    return {name: round(float(miss), 1) for name, (miss, limit) in misses.items() if not abs(miss) <= limit}


def decks(text, fluids):
    """Yield each sample of a file with its deck, at each of its temperatures."""
    compositions = [table[0, 1:] for table in depth_tables(text)] if len(fluids) > 1 else [None]
    for fluid, z in zip(fluids, compositions, strict=True):
        yield from ((fluid, Deck(text, z, degf)) for degf in fluid.temperatures)


def models(archive, fluids, asked):
    """Choose the samples of each model."""
    by_id = {fluid.fluid_id: fluid for fluid in fluids}
    if asked.together:
        return [[by_id[name] for name in asked.together]]
    if asked.fields:
        return [[by_id[name] for name in archive.fluids_of_field(field[0])] for field in archive.fields(asked.fields)]
    if asked.fluids:
        fluids = sorted((one for one in fluids if one.all(Component)), key=lambda one: one.sample.gor_scf_stb or 0)
        fluids = [fluids[round(i)] for i in np.linspace(0, len(fluids) - 1, asked.fluids)]
    return [[fluid] for fluid in fluids]


def main():
    """Print each sample that misses a limit, and the mean and worst misses."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--fluids", type=int, help="check only this many, evenly from the lowest GOR to the highest")
    parser.add_argument("--fields", type=int, help="check one model for each of this many fields, the largest first")
    parser.add_argument("--together", nargs="+", help="check one model for these fluids")
    parser.add_argument("--components", type=int)
    asked, found, matched = parser.parse_args(), defaultdict(list), {}
    fluids = read_files(asked.folders).fluids
    with Archive(":memory:") as archive:
        archive.add(fluids)
        for samples in models(archive, fluids, asked):
            with warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("always")
                try:
                    text = archive.export([one.fluid_id for one in samples], "e300", components=asked.components)
                except PvtstoreError as why:
                    print(why)
                    matched |= dict.fromkeys((one.fluid_id for one in samples), False)
                    continue
            for fluid, deck in decks(text, samples):
                off = past_limits(misses := misses_pct(deck, fluid, len(samples)))
                said = any(f"of {fluid.fluid_id} misses" in str(warning.message) for warning in warned)
                matched[fluid.fluid_id] = matched.get(fluid.fluid_id, True) and not (off or said)
                for name, (miss, _) in misses.items():
                    found[name].append(abs(miss))
                if off or said or deck.faults():
                    print(
                        fluid.sample.field or "",
                        fluid.fluid_id,
                        deck.degf,
                        off,
                        *deck.faults(),
                        "said" if said else "NOT SAID",
                    )
    print(f"{sum(matched.values())} of {len(matched)} samples are within every limit.")
    for name, limit in LIMITS_PCT.items():
        if sizes := found[name]:
            print(f"{name:12} {len(sizes):4}  mean {np.mean(sizes):5.2f}%  worst {max(sizes):5.2f}%  limit {limit}%")


if __name__ == "__main__":
    main()
