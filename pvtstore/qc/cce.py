"""Screening of a CCE: which points are used, and the Tait curve and Y-function through them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Bools, Floats, median
from pvtstore.lab import CcePoint, Study
from pvtstore.messages import Message
from pvtstore.physics.constants import HIGHEST_PSIA
from pvtstore.physics.simulated import Baseline
from pvtstore.physics.solvers import Misfits
from pvtstore.physics.tait import HANDBOOK_C, READING_ERROR, Tait, fit_tait, tait_misfits
from pvtstore.physics.y_function import YFunction, break_pressure, fit_y_function, y_misfits
from pvtstore.qc.inspection import Inspection, percent_off, percent_outside

FEWEST_TO_FIT = 3
_FEWEST_TO_SCREEN = 4
AT_PSAT = 1e-3
_LEAST_EXPANSION = 1.1  # a two-phase branch that stops short of this says little about P2
_BLACK_OIL_PER_PSI = 30e-6

LeaveOneOut = Callable[[float, Floats, Floats], Misfits]


class ScreenedPoint(NamedTuple):
    """A lab point, and whether it informs predictions."""

    step: int
    pressure_psia: float
    relative_volume: float
    used: bool


@dataclass
class Screening:
    """A screened CCE. A branch with too few points, or of a study that fails, has no curve."""

    points: list[ScreenedPoint] = field(default_factory=list)
    tait: Tait | None = None
    tait_c_error: float | None = None
    y_function: YFunction | None = None
    y_covariance: Floats | None = None


def compressibility_range(baseline: Baseline | None) -> tuple[float, float]:
    """Return the least and the most that an oil's compressibility at Psat can be, per psi.

    A black oil has 2 to 60e-6. A volatile oil may have more: up to 2.5 times the simulated, or 300e-6 if that is
    not known.
    """
    if baseline is None:
        return 2e-6, 300e-6
    return 2e-6, max(60e-6, 2.5 * float(baseline.tait.compressibility(baseline.psat_psia)))


def screen_cce(
    inspection: Inspection,
    study: Study,
    psat_psia: float | None,
    baseline: Baseline | None,
    *,
    scale: float = 1,
    is_oil: bool = True,
) -> Screening:
    """Screen a study's CCE, and fit the points that pass.

    Above Psat they must lie on a Tait curve, and below it on a quadratic Y-function; `physics.tait` and
    `physics.y_function` give the equations. `baseline` judges the points of a branch that is too short to judge itself,
    with the tolerance multiplied by `scale`. Neither curve suits a gas, so only the order of its points is checked.
    """
    rows = []
    for point in study.all(CcePoint):
        inspection.checked.add("pressure_range")
        if not 1 <= point.pressure_psia <= HIGHEST_PSIA:
            message = Message(
                "No PVT cell reaches {p_psia:g}. Check the number and its unit.", p_psia=point.pressure_psia
            )
            inspection.flag("pressure_range", message, pressure=point.pressure_psia)
        elif point.relative_volume is not None:
            rows.append((point.pressure_psia, point.relative_volume))
    if not rows:
        return Screening()
    pressure, volume = np.array(rows).T
    screening, used = Screening(), np.ones(len(rows), bool)
    inspection.checked.add("psat_missing")
    if psat_psia is None:
        inspection.flag("psat_missing", "The CCE has no Psat. Import it, or the row at which Vr is 1.")
    else:
        screen = _Screen(inspection, psat_psia, pressure, volume, used)
        screen.check_sides()
        if is_oil:
            screen.check_curves(baseline, scale)
        screen.check_order()
        if is_oil:
            screening = screen.fit(baseline)
    if not (inspection.passes("cce") and inspection.passes("psat")):
        screening, used = Screening(), np.zeros_like(used)
    screening.points = [
        ScreenedPoint(step=step, pressure_psia=psia, relative_volume=vr, used=bool(used[step]))
        for step, (psia, vr) in enumerate(rows)
    ]
    return screening


@dataclass
class _Screen:
    """The points of one CCE, in order of falling pressure. Screening clears entries of `used`."""

    inspection: Inspection
    psat: float
    pressure: Floats
    volume: Floats
    used: Bools

    def __post_init__(self) -> None:
        # A step this close to Psat says nothing about either branch's shape.
        apart = (np.abs(self.pressure / self.psat - 1) > AT_PSAT) & (self.volume != 1)
        self.above = apart & (self.pressure > self.psat) & (self.volume < 1)
        self.below = apart & (self.pressure < self.psat) & (self.volume > 1)

    def check_curves(self, baseline: Baseline | None, scale: float) -> None:
        branches = ((self.above, "tait_outlier", tait_misfits), (self.below, "y_outlier", y_misfits))
        for branch, code, misfits in branches:
            if (branch & self.used).sum() >= _FEWEST_TO_SCREEN:
                self._drop_outliers(branch, code, misfits)
            elif baseline:
                self._compare_with_eos(branch, baseline, scale)

    def fit(self, baseline: Baseline | None) -> Screening:
        screening = Screening()
        single, two = self.above & self.used, self.below & self.used
        if single.any():
            tait, c_error = fit_tait(self.psat, self.pressure[single], self.volume[single])
            if single.sum() >= FEWEST_TO_FIT:
                screening.tait, screening.tait_c_error = tait, c_error
                co = float(tait.compressibility(self.psat))
                message: str = Message(
                    "Compressibility at Psat is {co_per_psi:.3g}. Check the pressure unit and Psat.", co_per_psi=co
                )
                off = percent_outside(co, *compressibility_range(baseline))
                self.inspection.measure("compressibility_range", off, message)
        if two.sum() >= FEWEST_TO_FIT and self.volume[two].max() >= _LEAST_EXPANSION:
            curve, covariance = fit_y_function(self.psat, self.pressure[two], self.volume[two])
            if curve.is_monotone:
                screening.y_function, screening.y_covariance = curve, covariance
            else:
                message = "No monotone curve fits the two-phase points. Look at the Y-function plot."
                self.inspection.flag("no_fit", message, subject="Y-function")
            if two.sum() >= 6:
                self._check_break(two)
        self._check_share_left_out()
        return screening

    def _leave_out(self, i: int, code: str, value: float, complaint: str, scale: float = 1) -> None:
        pressure = float(self.pressure[i])
        message = Message(
            "Vr of {vr:g} at {p_psia:g} {complaint}. Compare it with the report.",
            vr=self.volume[i],
            p_psia=pressure,
            complaint=complaint,
        )
        self.used[i] &= self.inspection.measure(code, value, message, f", Vr {self.volume[i]:g}", pressure, scale)

    def _apply_rejections(self) -> None:
        for i, pressure in enumerate(self.pressure.tolist() if self.inspection.overrides else []):
            if (override := self.inspection.decision(pressure)) and override.decision == "reject":
                message = Message(
                    "An engineer rejected the point at {p_psia:g}: {reason}", p_psia=pressure, reason=override.reason
                )
                self.used[i] = self.inspection.flag("rejected", message, pressure=pressure)

    def check_sides(self) -> None:
        """Leave out points that an engineer rejected, or whose volume is on the wrong side of 1 for their pressure."""
        self._apply_rejections()
        self.inspection.checked.add("volume_reversal")
        at_psat = np.abs(self.pressure / self.psat - 1) <= AT_PSAT
        wrong = np.where(at_psat, np.abs(self.volume - 1) > 0.002, ~(self.above | self.below) & (self.volume != 1))
        for i in np.flatnonzero(wrong & self.used).tolist():
            self._leave_out(
                i, "volume_reversal", 100 * (self.volume[i] - 1), "is on the wrong side of 1 for its pressure"
            )

    def _drop_outliers(self, branch: Bools, code: str, leave_one_out: LeaveOneOut) -> None:
        """Set aside the point whose absence helps most, until that point fits; then flag those set aside."""
        self.inspection.checked.add(code)
        curve = "Tait curve" if code == "tait_outlier" else "Y-function"
        inside, aside = np.flatnonzero(branch & self.used).tolist(), []
        scale = self._volatility(inside) if code == "tait_outlier" else 1
        while len(inside) >= _FEWEST_TO_SCREEN:
            misfits = leave_one_out(self.psat, self.pressure[inside], self.volume[inside])
            is_off = misfits.significant & (100 * np.abs(misfits.relative) > scale * self.inspection.limit(code))
            if not is_off.any():
                break
            worst = int(np.where(misfits.significant, misfits.cost, np.inf).argmin())
            aside.append(inside.pop(worst))
        # A good point can look bad while a bad one is still in, so each is judged against the final curve.
        for i in aside:
            misfits = leave_one_out(self.psat, self.pressure[[*inside, i]], self.volume[[*inside, i]])
            if misfits.significant[-1]:
                off = 100 * misfits.relative[-1]
                self._leave_out(i, code, off, f"is {off:+.2f}% off the {curve}", scale)

    def _volatility(self, points: list[int]) -> float:
        """Return how many times a black oil's the mean compressibility is, and at least 1.

        Near its critical point an oil is so compressible that a Tait curve is only roughly right.
        """
        compressibility = median((1 - self.volume[points]) / (self.pressure[points] - self.psat))
        return max(1.0, float(compressibility) / _BLACK_OIL_PER_PSI)

    def _compare_with_eos(self, branch: Bools, baseline: Baseline, scale: float) -> None:
        tait = Tait.through(self.psat, HANDBOOK_C, baseline.compression)
        for i in np.flatnonzero(branch & self.used).tolist():
            pressure = self.pressure[i]
            if pressure > self.psat:
                expected = float(tait.relative_volume(pressure))
            else:
                expected = float(baseline.y_function.relative_volume(pressure * baseline.psat_psia / self.psat))
            sizes = np.abs([self.volume[i] - 1, expected - 1]) + 5 * READING_ERROR
            complaint = f"is far from the simulated {expected:.4f}"
            self._leave_out(i, "point_vs_eos", sizes.max() / sizes.min(), complaint, scale)

    def check_order(self) -> None:
        last = None
        for i in np.flatnonzero(self.used & (self.above | self.below)).tolist():
            if last is not None and self.volume[i] < self.volume[last] and self.pressure[i] < self.pressure[last]:
                off = percent_off(self.volume[i], self.volume[last])
                self._leave_out(i, "volume_reversal", off, "is smaller than at the pressure above")
            last = i if self.used[i] else last

    def _check_break(self, two: Bools) -> None:
        found, error = break_pressure(self.psat, self.pressure[two], self.volume[two])
        if abs(found - self.psat) > 3 * error:
            message = Message(
                "Psat is given as {psat_psia:g}, but the curve breaks at {break_psia:.0f}. Check Psat.",
                psat_psia=self.psat,
                break_psia=found,
            )
            self.inspection.measure("psat_agreement", percent_off(found, self.psat), message, "break")

    def _check_share_left_out(self) -> None:
        rejected = [flag.pressure_psia for flag in self.inspection.flags if flag.check_code == "rejected"]
        judged = ~np.isin(self.pressure, [pressure for pressure in rejected if pressure])
        for name, side in (("single-phase", self.pressure > self.psat), ("two-phase", self.pressure < self.psat)):
            if (count := int((side & judged).sum())) >= _FEWEST_TO_SCREEN:
                out = int((side & judged & ~self.used).sum())
                message = f"{out} of the {count} {name} points fit no curve. Check Psat, and look at the plot."
                self.inspection.measure("no_fit", 100 * out / count, message, name)
