"""The volume of a black-oil table's gas, where the lab gave no Z but ran a CCE."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.export.deck_rules import Record, broken_rule
from pvtstore.model.bands import column_of

_Z_ERROR, _MOST_CHANGE = 0.03, 0.06  # a predicted Z's standard error, and twice that
_VR_ERROR = 0.005  # a black-oil table has one path of depletion, and a CCE's is not quite a DL's
_LARGEST_VR = 2


def with_gas_of_the_cce(records: Sequence[Record], psat_psia: float, pressure: Floats, vr: Floats) -> list[Record]:
    """Move the predicted Bg below Psat, within its error, towards what a lab's CCE shows of the free gas G.

        Vr Bo_sat = (1 - Rv G) Bo + G Bg (1 + change x 4 x (1 - x))        G = (Rs_sat - Rs) / (1 - Rs Rv)

    With x = P / Psat, the gas stays ideal at low pressure, and joins the records above Psat. If the change would break
    one of a simulator's rules, none is made.
    """

    def shape(psia: Floats) -> Floats:
        return np.asarray(np.maximum(4 * psia / psat_psia * (1 - psia / psat_psia), 0))

    def at(name: str, power: int = 1) -> Floats:
        return np.asarray(np.interp(pressure, at_records, column_of(records, name) ** power) ** power)

    at_records, own = column_of(records, "pressure"), next(one for one in records if one.pressure == psat_psia)
    gas = (own.rs - at("rs")) / (1 - at("rs") * at("rv"))
    gas_volume, lab_volume = gas * at("bg", power=-1), vr * own.bo
    miss = 1 - ((1 - at("rv") * gas) * at("bo", power=-1) + gas_volume) / lab_volume
    slope = np.where((pressure < psat_psia) & (vr <= _LARGEST_VR), shape(pressure) * gas_volume / lab_volume, 0)
    change = np.clip(slope @ miss / (slope @ slope + (_VR_ERROR / _Z_ERROR) ** 2), -_MOST_CHANGE, _MOST_CHANGE)
    factors = (1 + change * shape(at_records)).tolist()
    moved = [one._replace(bg=f * one.bg, dry_bg=f * one.dry_bg) for one, f in zip(records, factors, strict=True)]
    return list(records) if any(broken_rule(low, high) for low, high in pairwise(moved)) else moved
