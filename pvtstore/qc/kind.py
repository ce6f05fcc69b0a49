"""Which type of fluid a study is of. This is the one place that decides it.

The lab's word comes first, then its tests, and then the composition, or else the GOR and API. The limits are near
McCain's (The Properties of Petroleum Fluids, chapter 5), who parts oils from gases at 12.5 mol% of C7+ and at
3,200 scf/stb.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from pvtstore.fluid_types import GAS, OIL, FluidType, Kind
from pvtstore.lab import BoPoint, CcePoint, CvdPoint, DlPoint, Fluid, Saturation, SeparatorTest, Study
from pvtstore.physics.characterisation import characterise
from pvtstore.physics.constants import HEPTANES
from pvtstore.physics.experiments import SaturatedFluid
from pvtstore.physics.slate import Slate
from pvtstore.qc.surface import Surface

_EITHER_C7_PLUS = (0.09, 0.16)
_CRITICAL_LN_K, _NEAR_CRITICAL_LN_K = 0.15, 0.7  # of the middle part of C12+
_EITHER_GOR_SCF_STB = (3000.0, 8000.0)
# The GOR above which a gas is the likelier, at two API gravities. A heavier liquid keeps its bubble point for longer.
_LIKELIER_GAS = {38.0: 8000.0, 50.0: 3200.0}
_HEAVIEST_CONDENSATE_API = 25.0


def kind_of(fluid: Fluid, study: Study, slate: Slate | None) -> Kind:
    """Decide the type of one study. `slate` is its composition, if it has one that is sound."""
    if stated := next(_by_the_lab(fluid, study), None):
        return Kind(stated)
    if slate:
        return _by_composition(slate, study.temperature_degF)
    return _by_surface_data(fluid, study)


def type_named(words: str | None) -> FluidType | None:
    """Return the type that a lab's words name, if they name one.

    >>> [type_named(words).name for words in ("Retrograde gas", "gas-saturated OIL", "Condensate")]
    ['gas', 'oil', 'gas']
    """
    words = (words or "").casefold()
    is_gas, is_oil = any(word in words for word in ("condens", "retrograd")), "oil" in words or "crude" in words
    return GAS if is_gas else OIL if is_oil else GAS if "gas" in words else None


def _by_the_lab(fluid: Fluid, study: Study) -> Iterator[FluidType]:
    """Return what the lab's words and tests say, the strongest first."""
    stated, tests = study.saturation, study.all(SeparatorTest)
    said = [
        type_named(fluid.sample.fluid_type),
        None if stated.dew_point is None else GAS if stated.dew_point else OIL,
        OIL if any(isinstance(row, DlPoint | BoPoint) for row in study.records) else None,
        _by_liquid_volumes(study.all(CcePoint)),
        _by_liquid_volumes(study.all(CvdPoint)),
        OIL if stated.bo_sat or any(test.bo_sat for test in tests) else None,
    ]
    return filter(None, said)


def _by_liquid_volumes(steps: Sequence[CcePoint] | Sequence[CvdPoint]) -> FluidType | None:
    """Just below a dew point there is little liquid, and just below a bubble point little else."""
    liquid = [step.liquid_pct_of_vsat for step in steps if step.liquid_pct_of_vsat is not None]
    return None if not any(liquid) else GAS if liquid[0] < 50 else OIL


def _by_composition(slate: Slate, temperature_degF: float) -> Kind:
    (leanest, richest), heavy = _EITHER_C7_PLUS, float(slate.z[HEPTANES:].sum())
    if not leanest < heavy < richest:
        return Kind(GAS if heavy <= leanest else OIL)
    fluid = SaturatedFluid.of(characterise(Slate.batch([slate])), np.array([temperature_degF]))
    # At the critical point every K is 1. Nearer to it than the equation of state can tell, a gas's tests suit either.
    apart = float(np.abs(np.nan_to_num(fluid.ln_k[-2], nan=np.inf)).item())
    is_gas = fluid.is_dew_point or fluid.is_one_phase or apart < _CRITICAL_LN_K
    return Kind(GAS if is_gas else OIL, near_critical=apart < _NEAR_CRITICAL_LN_K)


def _by_surface_data(fluid: Fluid, study: Study) -> Kind:
    sample = fluid.sample
    gor, api, _ = Surface.of([sample, *fluid.all(SeparatorTest)])
    if gor is None:
        has_liquid = api is not None or any(row.psat_psia for row in fluid.all(Saturation)) or fluid.all(DlPoint)
        has_z = any(point.gas_z for point in study.all(CcePoint))
        return Kind(GAS if has_z or (sample.gas_gravity and not has_liquid) else OIL)
    lowest, highest = _EITHER_GOR_SCF_STB
    if gor <= lowest or (api is not None and api < _HEAVIEST_CONDENSATE_API):
        return Kind(OIL)
    boundary = np.interp(api or max(_LIKELIER_GAS), list(_LIKELIER_GAS), list(_LIKELIER_GAS.values()))
    return Kind(GAS if gor > boundary else OIL, near_critical=gor < highest)
