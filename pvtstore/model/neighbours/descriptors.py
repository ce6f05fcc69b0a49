"""A study's place in fluid space, from its composition, temperature, Psat and flash data."""

from collections.abc import Sequence

import numpy as np

from pvtstore.lab import Sample
from pvtstore.model.derived.rows import Descriptors
from pvtstore.physics.constants import SLATE, api_gravity
from pvtstore.physics.simulation import Baseline, Sensitivity
from pvtstore.physics.slate import Slate

LUMPS = {
    "n2": ("N2",),
    "co2": ("CO2",),
    "h2s": ("H2S",),
    "c1": ("C1",),
    "c2": ("C2",),
    "c3": ("C3",),
    "c4_c5": ("iC4", "nC4", "iC5", "nC5"),
    "c6": ("C6",),
    "c7_c11": ("C7", "C8", "C9", "C10", "C11"),
    "c12_plus": ("C12+",),
}
"""The components of the slate that each lump holds."""

_TRACE = 1e-9  # a mole fraction that gives a weight to a lump which the oil lacks
_HEAVY_BELOW_API = 22.3
_VOLATILE_ABOVE_SCF_STB = 1750


def describe(
    slate: Slate, baseline: Baseline, sensitivities: Sequence[Sensitivity], psat_psia: float | None, flash: Sample
) -> Descriptors:
    """Describe a study. What was not measured is taken from the simulation; no CCE result enters.

    The weight of a variable x, which is a mole fraction or the temperature in F, is

        w = sqrt(((d ln Psat / dx)**2 + (d ln P2 / dx)**2) / 2)

    A lump's mole fraction is the sum of its components', and its weight is their mean by mole fraction.
    """
    weight = {row.variable: float(np.hypot(row.psat, row.p2) / np.sqrt(2)) for row in sensitivities}
    z = dict(zip(SLATE, slate.z.tolist(), strict=True))
    lumped = {}
    for lump, members in LUMPS.items():
        first, *others = members
        shares = {name: z[name] + _TRACE for name in members}
        lumped[lump] = z[first] + sum(z[name] for name in others)
        lumped[f"weight_{lump}"] = sum(share * weight[name] for name, share in shares.items()) / sum(shares.values())
    plus = SLATE.index("C12+")
    return Descriptors(
        **lumped,
        weight_temperature=weight["temperature_degF"],
        mw=float(slate.z @ slate.mw),
        plus_mw=float(slate.mw[plus]),
        plus_sg=float(slate.sg[plus]),
        psat_psia=psat_psia or baseline.psat_psia,
        gor_scf_stb=flash.gor_scf_stb or baseline.gor_scf_stb,
        api=flash.api or api_gravity(baseline.sto_sg),
        sto_mw=flash.sto_mw or baseline.sto_mw,
        gas_gravity=flash.gas_gravity or baseline.gas_gravity,
    )


def oil_kind(descriptors: Descriptors) -> str:
    """Class an oil by the usual limits: heavy under 22.3 API, volatile over a GOR of 1,750 scf/stb."""
    if descriptors.gor_scf_stb > _VOLATILE_ABOVE_SCF_STB:
        return "volatile oil"
    return "heavy oil" if descriptors.api < _HEAVY_BELOW_API else "black oil"
