"""Whether a study is of an oil or a gas, as far as that can be told without a simulation.

The lab's word comes first, then its tests, and then the GOR and API. The limits are near McCain's (The Properties of
Petroleum Fluids, chapter 5), who parts oils from gases at 3,200 scf/stb. A composition is left to the simulator.
"""

from typing import NamedTuple

import numpy as np

from pvtstore.lab import BoPoint, CcePoint, Component, DlPoint, Fluid, SeparatorTest, Study
from pvtstore.qc.surface import Surface

# The GOR above which a gas is the likelier, at two API gravities. A heavier liquid keeps its bubble point for longer.
_LIKELIER_GAS_SCF_STB = {38.0: 8000.0, 50.0: 3200.0}
_RICHEST_OIL_SCF_STB = 8000.0
_LEAST_CONDENSATE_SCF_STB = 3000.0
_HEAVIEST_CONDENSATE_API = 25.0


class Gas(NamedTuple):
    """What a fluid that is not an oil is called, and how that is known."""

    kind: str
    evidence: str


def gas_evidence(fluid: Fluid, study: Study) -> Gas | None:
    """Say why a study is not an oil's, if it is not."""
    words, stated = (fluid.sample.fluid_type or "").casefold(), study.saturation
    tests, steps = study.all(SeparatorTest), study.all(CcePoint)
    gor, api, _ = Surface.of([fluid.sample, *tests])
    if "condens" in words or "retrograd" in words:
        return Gas("gas condensate", "It is named a gas condensate")
    if "oil" in words or "crude" in words:
        return None
    if "gas" in words:
        return Gas("gas", "It is named a gas")
    if stated.dew_point is not None:
        return Gas("gas condensate", "The report gives a dew point") if stated.dew_point else None
    if fluid.all(Component) or (gor and gor < _LEAST_CONDENSATE_SCF_STB):
        return None
    if steps and steps[0].gas_z:
        return Gas("gas condensate", "The report gives a gas Z factor above Psat, as for a gas condensate")
    if (
        any(isinstance(row, DlPoint | BoPoint) for row in study.records)
        or stated.bo_sat
        or any(test.bo_sat for test in tests)
    ):
        return None
    return _by_surface_data(gor, api) if gor and api else None


def _by_surface_data(gor_scf_stb: float, api: float) -> Gas | None:
    boundary = np.interp(api, list(_LIKELIER_GAS_SCF_STB), list(_LIKELIER_GAS_SCF_STB.values()))
    if gor_scf_stb <= boundary or api < _HEAVIEST_CONDENSATE_API:
        return None
    if gor_scf_stb > _RICHEST_OIL_SCF_STB:
        return Gas("gas condensate", "Its GOR and API are a gas condensate's, if their units are right")
    return Gas("near-critical gas", "It is near-critical, and likelier a gas condensate; --type oil says otherwise")
