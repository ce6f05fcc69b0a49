"""A seeded generator of synthetic oils and their lab reports. No lab measured any of them.

The truth is Soave-Redlich-Kwong with traits that each field hides, so the Peng-Robinson model that pvtstore
predicts with is wrong about these oils in ways that only their neighbours reveal.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pvtstore.arrays import Floats, slices
from pvtstore.lab import CcePoint, Component, DlPoint, Fluid, Record, Sample, Saturation, SeparatorTest
from pvtstore.physics import experiments
from pvtstore.physics.characterisation import characterise
from pvtstore.physics.constants import HEPTANES, SLATE, SPECIES, STANDARD_PSIA, api_gravity
from pvtstore.physics.experiments import SaturatedOil
from pvtstore.physics.forms import FORMS
from pvtstore.physics.slate import Slate, typical_gravity

DEMO_FLUIDS = 490
DEMO_FLUID_ID = "10325"
FIRST_ID = 10001

_SINGLE_PHASE_PSI = np.array([3200, 2500, 1900, 1400, 1000, 600, 250])[:, None]
_TWO_PHASE_SHARES = np.geomspace(0.96, 0.2, 14)[:, None]
_DL_SHARES = np.linspace(1, 0, 8)[1:, None]
_MISREAD_SHARE = 0.1
# Mole fractions of C2 to C11 over that of the oil without its gases, in a middling oil.
_INTERMEDIATES = np.array([0.1, 0.085, 0.02, 0.045, 0.02, 0.022, 0.062, 0.06, 0.054, 0.047, 0.041, 0.035])


@dataclass(frozen=True)
class _Truth:
    """A batch of oils as they really are."""

    field: list[int]
    slate: Slate
    temperature_degF: Floats
    kij_offset: Floats
    stiffness: Floats


def synthetic_fluids(count: int = DEMO_FLUIDS, seed: int = 0, first_id: int = FIRST_ID) -> list[Fluid]:
    """Make `count` oils, from heavy to volatile, in fields of uneven size, with lab noise and some misread points."""
    random = np.random.default_rng(seed)
    sizes = np.minimum(random.zipf(1.45, 2 * count + 10), 24)
    fields = random.permutation(np.repeat(np.arange(len(sizes)), sizes)[: count + count // 10 + 10])
    traits = random.normal(size=(len(sizes), 24)).clip(-2.2, 2.2)
    reports = (
        records
        for batch in slices(len(fields), 500)
        for records in _reports(_oils(fields[batch].tolist(), traits, random), random)
    )
    return [Fluid(str(first_id + i), records) for i, records in zip(range(count), reports, strict=False)]


def _oils(field: list[int], field_traits: Floats, random: np.random.Generator) -> _Truth:
    traits = field_traits[field].T + 0.22 * random.normal(size=(field_traits.shape[1], len(field)))
    maturity, gas, heat, weight, aromatics, sourness, wetness, affinity, stiffness, *rest = traits
    methane = np.clip(0.38 + 0.09 * maturity + 0.07 * gas, 0.06, 0.62)
    gases = np.array(
        [0.004 * np.exp(0.7 * rest[0]), 0.01 * np.exp(0.8 * rest[1]), 0.025 * np.maximum(sourness - 0.8, 0), methane]
    )
    richness = np.exp(
        np.outer(np.linspace(0.22, 0.02, len(_INTERMEDIATES)), wetness + maturity) + 0.05 * np.array(rest[2:14])
    )
    liquids = np.vstack([_INTERMEDIATES[:, None] * richness, 0.42 * np.exp(-0.15 * maturity)])
    z = np.vstack([gases, liquids / liquids.sum(0) * (1 - gases.sum(0))])
    mw, sg = (np.outer([SPECIES[name.rstrip("+")][i] for name in SLATE], np.ones(len(field))) for i in (1, 2))
    mw[-1] = 355 * np.exp(0.12 * weight - 0.11 * maturity)
    sg[-1] = typical_gravity(mw[-1]) * (1.03 + 0.018 * aromatics)
    sg[HEPTANES:-1] *= 1 + 0.006 * aromatics
    temperature = np.round(212 + 30 * heat + 14 * maturity)
    return _Truth(field, Slate(z, mw, sg), temperature, 0.05 + 0.015 * affinity, 0.72 + 0.04 * stiffness)


def _reports(truth: _Truth, random: np.random.Generator) -> Iterator[tuple[Record, ...]]:
    """Run the experiments, and write each oil's results down as a lab would."""
    count = len(truth.field)

    def noisy(values: Floats, error: float) -> Floats:
        return np.asarray(values * np.exp(error * random.normal(size=np.shape(values))))

    separator = (random.choice([65.0, 115.0, 165.0, 265.0], count), random.choice([75.0, 90.0, 105.0], count))
    with np.errstate(all="ignore"):
        mixture = characterise(truth.slate, FORMS["srk3"])
        oil = SaturatedOil.of(mixture.tuned(truth.kij_offset), truth.temperature_degF)
        pressure = np.vstack(
            [np.round(oil.psat_psia + _SINGLE_PHASE_PSI, -1), np.round(oil.psat_psia * _TWO_PHASE_SHARES)]
        )
        volume = experiments.expansion(oil, pressure)
        volume = np.where(
            volume < 1,
            1 - (1 - volume) * truth.stiffness + 6e-5 * random.normal(size=volume.shape),
            1 + noisy(volume - 1, 0.003),
        )
        dl_pressure = np.maximum(np.round(oil.psat_psia * _DL_SHARES), STANDARD_PSIA)
        liberated = experiments.differential_liberation(oil, dl_pressure)
        flashed, tested = experiments.separator_test(oil, []), experiments.separator_test(oil, [separator])
    misread = np.flatnonzero(random.random(count) < _MISREAD_SHARE)
    step = random.choice([1, 3, 5, 11, 14, 17], len(misread))
    volume[step, misread] *= 1 + random.choice([-1, 1], len(misread)) * np.where(step < 7, 0.004, 0.03)
    psat, density = np.round(noisy(oil.psat_psia, 0.002)), noisy(oil.density_g_cm3, 0.001).round(4)
    z = noisy(truth.slate.z, 0.01)
    z = (100 * z / z.sum(0)).round(3)
    plus = np.array([noisy(truth.slate.mw[-1], 0.02).round(1), noisy(truth.slate.sg[-1], 0.002).round(4)])
    flash = np.array(
        [
            noisy(flashed.gor_scf_stb, 0.015).round(1),
            (141.5 / noisy(flashed.sto_sg, 0.0007) - 131.5).round(1),
            noisy(flashed.gas_gravity, 0.006).round(3),
            noisy(flashed.sto_mw, 0.01).round(1),
        ]
    )
    stages = np.array(
        [
            np.vstack([psat, dl_pressure]),
            noisy(liberated.bod, 0.0008).round(4),
            (liberated.rsd_scf_stb * noisy(np.ones(count), 0.01)).round(1),
            noisy(liberated.oil_density_g_cm3, 0.001).round(4),
        ]
    )
    bo_sat, gor = noisy(tested.bo_sat, 0.002).round(4), noisy(tested.gor_scf_stb, 0.01).round(1)
    for i in np.flatnonzero(np.isfinite(volume).all(0) & np.isfinite(stages).all((0, 1)) & (psat > 200)):
        name = f"Synthetic {truth.field[i] + 1:03d}"
        flash_data = dict(zip(("gor_scf_stb", "api", "gas_gravity", "sto_mw"), flash[:, i].tolist(), strict=True))
        steps = sorted(
            [*zip(pressure[:, i].tolist(), volume[:, i].round(4).tolist(), strict=True), (float(psat[i]), 1.0)],
            reverse=True,
        )
        *cuts, plus_pct = z[:, i].tolist()
        yield (
            Sample(
                field=name,
                well=f"S{truth.field[i] + 1}-{random.integers(1, 13)}",
                temperature_degF=float(truth.temperature_degF[i]),
                synthetic=True,
                **flash_data,
            ),
            Saturation(psat_psia=float(psat[i]), rho_sat_g_cm3=float(density[i])),
            *(Component(component=component, mol_pct=pct) for component, pct in zip(SLATE, cuts, strict=False)),
            Component(component=SLATE[-1], mol_pct=plus_pct, mw=float(plus[0, i]), sg=float(plus[1, i])),
            *(CcePoint(pressure_psia=p, relative_volume=vr) for p, vr in steps if vr < 4),
            *(
                DlPoint(pressure_psia=p, bod=bod, rsd_scf_stb=rsd, oil_density_g_cm3=rho)
                for p, bod, rsd, rho in stages[:, :, i].T.tolist()
            ),
            SeparatorTest(
                separator_pressure_psia=float(separator[0][i]),
                separator_temperature_degF=float(separator[1][i]),
                bo_sat=float(bo_sat[i]),
                gor_scf_stb=float(gor[i]),
                api=round(api_gravity(float(tested.sto_sg[i])), 1),
                gas_gravity=round(float(tested.gas_gravity[i]), 3),
            ),
        )
