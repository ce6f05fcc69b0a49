"""Any lab composition on one slate of 17 components, with its moles, mass and liquid volume conserved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.physics.constants import LIGHTS, PLUS_FRACTIONS, SLATE, SPECIES

CH2_MW = 14.0
_POSITION = {name: position for position, name in enumerate(SLATE)}
_DEFAULTS = [SPECIES[name.rstrip("+")] for name in SLATE]
# The iso share of butanes and pentanes that are reported as one, as is usual in oils.
_ISOMERS = {"C4": ("iC4", "nC4", 0.3), "C5": ("iC5", "nC5", 0.45)}


class Amount(NamedTuple):
    """Moles of a named species or plus fraction, with its molar mass and gravity where they are known."""

    name: str
    moles: float
    mw: float | None = None
    sg: float | None = None


@dataclass(frozen=True)
class Slate:
    """Mole fraction, molar mass and liquid gravity of each component in `SLATE`, for one fluid or a batch."""

    z: Floats
    mw: Floats
    sg: Floats

    @classmethod
    def batch(cls, slates: Sequence[Self]) -> Self:
        """Set single fluids side by side."""
        return cls(*(np.stack([getattr(s, name) for s in slates], axis=-1) for name in ("z", "mw", "sg")))

    def lump(self, first: int) -> tuple[Floats, Floats, Floats]:
        """Return the mole fraction, molar mass and gravity of the components from position `first` on."""
        z = self.z[first:] + 1e-12
        mass = z * self.mw[first:]
        return z.sum(0), mass.sum(0) / z.sum(0), mass.sum(0) / (mass / self.sg[first:]).sum(0)


def typical_gravity(mw: Floats) -> Floats:
    """Gravity of a petroleum cut from its molar mass (Soreide, with the mid-range factor 0.29)."""
    return np.asarray(0.2855 + 0.29 * np.maximum(mw - 66.0, 1.0) ** 0.13)


def split_gravities(shares: Floats, mw: Floats, plus_sg: Floats | float) -> Floats:
    """Give the parts of a plus fraction typical gravities, scaled so that their volumes add up to its own."""
    sg, mass = typical_gravity(mw), shares * mw
    return np.asarray(sg * plus_sg * (mass / sg).sum(0) / mass.sum(0))


def with_properties(amounts: Sequence[Amount], sto_sg: float | None = None) -> list[Amount]:
    """Fill in each molar mass and gravity that the lab left out; light components take handbook values.

    A plus fraction's missing gravity is the one that gives the stock-tank oil `sto_sg`, if that is known.
    """
    moles = {amount.name: amount.moles for amount in amounts}
    filled = []
    for name, amount, mw, sg in amounts:
        if number := PLUS_FRACTIONS.get(name):
            # A geometric tail that starts from the last cut has this mean.
            last_cut = moles.get(f"C{number - 1}")
            carbons_beyond = min(amount / last_cut, 25.0) if last_cut else 9.0
            mw = mw or SPECIES[f"C{number}"].mw + CH2_MW * carbons_beyond
            filled.append(Amount(name, amount, mw, sg or float(typical_gravity(np.array(mw)))))
        elif (species := SPECIES[name]).joins in LIGHTS:
            filled.append(Amount(name, amount, species.mw, species.sg))
        else:
            filled.append(Amount(name, amount, mw or species.mw, sg or species.sg))
    for i, given in enumerate(amounts):
        if sto_sg and given.name in PLUS_FRACTIONS and given.moles and not given.sg:
            filled[i] = filled[i]._replace(sg=_gravity_from_stock_tank(filled[i], filled, sto_sg))
    return filled


def _gravity_from_stock_tank(plus: Amount, amounts: Sequence[Amount], sto_sg: float) -> float:
    """Take the stock-tank oil to be the pentanes and heavier, mixed ideally."""
    assert plus.mw and plus.sg
    liquid = [(a.moles * a.mw, a.sg) for a in amounts if a is not plus and a.mw and a.sg and a.mw > 70]
    mass = plus.moles * plus.mw
    volume = (mass + sum(m for m, _ in liquid)) / sto_sg - sum(m / sg for m, sg in liquid)
    return float(np.clip(mass / max(volume, 1e-12), 0.92 * plus.sg, 1.1 * plus.sg))


def to_slate(amounts: Sequence[Amount]) -> Slate:
    """Lump or split a composition onto the slate, and normalise it.

    >>> slate = to_slate([Amount("C1", 60), Amount("C7+", 40, mw=218, sg=0.85)])
    >>> [round(float(value), 3) for value in slate.lump(SLATE.index("C7"))]
    [0.4, 218.0, 0.85]
    """
    moles, mass, volume = ([0.0] * len(SLATE) for _ in range(3))
    for amount in with_properties(amounts):
        for name, part, mw, sg in _parts(amount):
            position = _POSITION[name]
            moles[position] += part
            mass[position] += part * mw
            volume[position] += part * mw / sg
    return Slate(
        z=np.array(moles) / sum(moles),
        mw=np.array([m / n if n else d.mw for m, n, d in zip(mass, moles, _DEFAULTS, strict=True)]),
        sg=np.array([m / v if v else d.sg for m, v, d in zip(mass, volume, _DEFAULTS, strict=True)]),
    )


def _parts(amount: Amount) -> Iterable[tuple[str, float, float, float]]:
    """Name the slate components that share `amount`, each with its moles, molar mass and gravity."""
    name, moles, mw, sg = amount
    assert mw and sg
    if name in _ISOMERS:
        iso, normal, share = _ISOMERS[name]
        return [(iso, moles * share, mw, sg), (normal, moles * (1 - share), mw, sg)]
    if name not in PLUS_FRACTIONS:
        return [(SPECIES[name].joins, moles, mw, sg)]
    cuts = [f"C{number}" for number in range(PLUS_FRACTIONS[name], 12)]
    if not cuts:
        return [("C12+", moles, mw, sg)]
    # Mole fractions fall geometrically with carbon number; C12+ takes the mass that is left.
    excess = max(mw - SPECIES[cuts[0]].mw, CH2_MW)
    ratio = excess / (excess + CH2_MW)
    shares = ratio ** np.arange(len(cuts) + 1.0)
    shares[:-1] *= 1 - ratio
    masses = np.array([SPECIES[cut].mw for cut in cuts]) * min(1.0, mw / (SPECIES[cuts[0]].mw + CH2_MW))
    masses = np.append(masses, (mw - shares[:-1] @ masses) / shares[-1])
    return zip([*cuts, "C12+"], moles * shares, masses, split_gravities(shares, masses, sg), strict=True)
