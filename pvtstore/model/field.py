"""A field's samples side by side: what the lab measured on each, and which disagree with the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.fluid_types import FLUID_TYPES, FluidType
from pvtstore.lab import CcePoint, Fluid, SeparatorTest, Study, ViscosityPoint
from pvtstore.model.derived.rows import Derived
from pvtstore.qc.accepted import NO_TEMPERATURE
from pvtstore.qc.checks import CHECKS
from pvtstore.qc.inspection import Flag

FEWEST_SAMPLES = 3
_FEWEST_DEPTHS = 5
_OUTLYING_SCORE = 3.5
_SD_PER_MAD = 1.4826
_NEAR_PSAT = 0.03
_FEWEST_LIQUID_POINTS = 5

SMALLEST_DISAGREEMENT = {
    "psat_psia": 0.05,
    "gor_scf_stb": 0.10,
    "cgr_stb_mmscf": 0.15,
    "api": 0.05,
    "rho_sat_g_cm3": 0.02,
    "viscosity_sat_cp": 0.25,
    "max_liquid_pct": 0.25,
}
"""The quantities that are compared, and the least difference in the logarithm of each that is reported."""
_COMPARED = {
    "oil": ("psat_psia", "gor_scf_stb", "api", "rho_sat_g_cm3", "viscosity_sat_cp"),
    "gas": ("psat_psia", "cgr_stb_mmscf", "api", "rho_sat_g_cm3", "max_liquid_pct"),
}


class MeasuredSample(NamedTuple):
    """What the lab measured on one study. Nothing here is predicted."""

    fluid_id: str
    temperature_degF: float | None
    type: FluidType
    depth_ft: float | None
    reservoir_pressure_psia: float | None
    psat_psia: float | None
    gor_scf_stb: float | None
    cgr_stb_mmscf: float | None
    """A gas has this in place of the GOR."""
    gor_from: str | None
    api: float | None
    rho_sat_g_cm3: float | None
    viscosity_sat_cp: float | None
    max_liquid_pct: float | None
    left_out: frozenset[str] = frozenset()
    """The quantities that an engineer or QC has set aside."""

    def sound(self, quantity: str) -> float | None:
        """Return a measurement, unless it is set aside."""
        return None if quantity in self.left_out else getattr(self, quantity)


def is_rejected(flags: Sequence[Flag]) -> bool:
    """Say whether an engineer has rejected a whole study."""
    return any(flag.check_code == "rejected" and flag.pressure_psia is None for flag in flags)


def measured_sample(fluid: Fluid, derived: Derived) -> MeasuredSample:
    """Gather a study's results. GOR and API are the single flash's, or else the first separator test's."""
    sample, summary, temperature = fluid.sample, derived.summary, derived.key.temperature_degF
    study = fluid.study(temperature)
    separator = next(iter(study.all(SeparatorTest)), SeparatorTest())
    psat = summary.psat_psia or study.saturation.psat_psia
    gor, gor_from = (sample.gor_scf_stb, "flash") if sample.gor_scf_stb else (separator.gor_scf_stb, "separator")
    failed = {CHECKS[flag.check_code].blocks for flag in derived.qc_flags if flag.blocks}
    scopes = {
        "psat_psia": "psat",
        "gor_scf_stb": gor_from,
        "cgr_stb_mmscf": gor_from,
        "max_liquid_pct": "cce",
        "api": "flash" if sample.api else "separator",
        "rho_sat_g_cm3": "density",
    }
    left_out = frozenset(name for name, scope in scopes.items() if scope in failed)
    own = _COMPARED[derived.type.name]
    liquid = [point.liquid_pct_of_vsat for point in study.all(CcePoint) if point.liquid_pct_of_vsat]
    return MeasuredSample(
        fluid_id=fluid.fluid_id,
        temperature_degF=None if temperature == NO_TEMPERATURE else temperature,
        type=derived.type,
        depth_ft=sample.depth_ft,
        reservoir_pressure_psia=sample.reservoir_pressure_psia,
        psat_psia=psat,
        gor_scf_stb=gor if "gor_scf_stb" in own else None,
        cgr_stb_mmscf=1e6 / gor if gor and "cgr_stb_mmscf" in own else None,
        gor_from=gor_from if gor else None,
        api=sample.api or separator.api,
        rho_sat_g_cm3=summary.rho_sat_g_cm3 or study.saturation.rho_sat_g_cm3,
        viscosity_sat_cp=study.saturation.viscosity_sat_cp or _viscosity_at(study, psat),
        max_liquid_pct=max(liquid) if len(liquid) >= _FEWEST_LIQUID_POINTS and "max_liquid_pct" in own else None,
        left_out=frozenset(SMALLEST_DISAGREEMENT) if is_rejected(derived.qc_flags) else left_out,
    )


def _viscosity_at(study: Study, psat_psia: float | None) -> float | None:
    """Return the viscosity that was measured nearest to Psat, if that was within 3% of it."""
    if not psat_psia:
        return None
    near = [point for point in study.all(ViscosityPoint) if abs(point.pressure_psia / psat_psia - 1) <= _NEAR_PSAT]
    return min(near, key=lambda point: abs(point.pressure_psia - psat_psia)).viscosity_cp if near else None


class Trend(NamedTuple):
    """The logarithm y of a quantity against depth D, and how far from it a sample may lie.

        y = ln_middle + slope (D - D_middle),    limit = sqrt(scatter_limit^2 + (slope_limit (D - D_middle))^2)

    That is a line's prediction interval, with robust measures of the scatter and of the spread of the depths.
    """

    middle_ft: float
    ln_middle: float
    slope_per_ft: float
    scatter_limit: float
    slope_limit_per_ft: float

    @classmethod
    def fitted(cls, depth_ft: Floats, y: Floats, smallest: float) -> "Trend":
        """Fit Theil and Sen's line. A slope that is within its own limit is taken to be none.

        With n distinct depths, slope_limit = scatter_limit / (sqrt(n) 1.4826 MAD of those depths). So samples from a
        few feet of a well say little about one that is far below them.
        """
        from scipy.stats import theilslopes

        depths = np.unique(depth_ft)
        middle = float(np.median(depths))
        lever_ft = np.sqrt(len(depths)) * _SD_PER_MAD * float(np.median(np.abs(depths - middle)))

        def with_slope(slope: float) -> "Trend":
            level = y - slope * (depth_ft - middle)
            limit = _limit(level - np.median(level), smallest)
            return cls(middle, float(np.median(level)), slope, limit, limit / lever_ft)

        line = with_slope(float(theilslopes(y, depth_ft).slope))
        return line if abs(line.slope_per_ft) > line.slope_limit_per_ft else with_slope(0.0)

    def at(self, depth_ft: Floats) -> Floats:
        """Return y at some depths."""
        return self.ln_middle + self.slope_per_ft * (depth_ft - self.middle_ft)

    def limit_at(self, depth_ft: Floats) -> Floats:
        """Return the limit at some depths."""
        return np.asarray(np.hypot(self.scatter_limit, self.slope_limit_per_ft * (depth_ft - self.middle_ft)))


class Disagreement(NamedTuple):
    """A measurement that is far from what the other samples give, at its depth if `by_depth`."""

    fluid_id: str
    quantity: str
    measured: float
    expected: float
    by_depth: bool
    excess: float
    """How many times its limit it is off by."""


class Agreement(NamedTuple):
    """One quantity among the oils, or among the gases: how many have a sound value, and which of those disagree."""

    quantity: str
    type: FluidType
    samples: int
    trend: Trend | None
    disagreements: list[Disagreement]


def agreements(samples: Sequence[MeasuredSample]) -> list[Agreement]:
    """Compare each quantity among the oils, and among the gases. Fewer than `FEWEST_SAMPLES` cannot disagree.

    The logarithm of each is compared with the median or, where five or more depths have it, with its `Trend`, so that
    a graded column does not disagree with itself. The limit on a residual r is `SMALLEST_DISAGREEMENT` or, if that is
    more, a modified z-score (Iglewicz and Hoaglin, 1993) of 3.5:

        limit = 3.5 x 1.4826 median |r|
    """
    return [
        _agreement([one for one in samples if one.type is own and (one.sound(name) or 0) > 0], name, own)
        for own in FLUID_TYPES.values()
        if any(sample.type is own for sample in samples)
        for name in _COMPARED[own.name]
    ]


def disagreements(compared: Sequence[Agreement]) -> list[Disagreement]:
    """List the measurements that stand apart from the rest, the farthest first."""
    return sorted((odd for one in compared for odd in one.disagreements), key=lambda odd: -odd.excess)


def _agreement(samples: Sequence[MeasuredSample], quantity: str, fluid_type: FluidType) -> Agreement:
    if len(samples) < FEWEST_SAMPLES:
        return Agreement(quantity, fluid_type, len(samples), trend=None, disagreements=[])
    smallest, trend = SMALLEST_DISAGREEMENT[quantity], None
    y = np.log([getattr(sample, quantity) for sample in samples])
    expected = np.full(len(y), np.median(y))
    limit = np.full(len(y), _limit(y - expected, smallest))
    depth = np.array([sample.depth_ft for sample in samples], float)
    placed = np.isfinite(depth)
    if len(np.unique(depth[placed])) >= _FEWEST_DEPTHS:
        trend = Trend.fitted(depth[placed], y[placed], smallest)
        expected[placed], limit[placed] = trend.at(depth[placed]), trend.limit_at(depth[placed])
    excess = np.abs(y - expected) / limit
    found = [
        Disagreement(
            fluid_id=samples[i].fluid_id,
            quantity=quantity,
            measured=getattr(samples[i], quantity),
            expected=float(np.exp(expected[i])),
            by_depth=bool(trend and placed[i]),
            excess=float(excess[i]),
        )
        for i in np.flatnonzero(excess > 1).tolist()
    ]
    return Agreement(quantity, fluid_type, len(samples), trend, found)


def _limit(residuals: Floats, smallest: float) -> float:
    return max(_OUTLYING_SCORE * _SD_PER_MAD * float(np.median(np.abs(residuals))), smallest)
