"""The rows that are derived for one study. They depend on that fluid's lab data alone."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pvtstore.model.bands import column_of
from pvtstore.physics.simulation import Baseline, Sensitivity, Stage
from pvtstore.physics.slate import Slate
from pvtstore.physics.tait import Tait
from pvtstore.physics.y_function import YFunction
from pvtstore.qc.cce import AT_PSAT, ScreenedPoint
from pvtstore.qc.inspection import Flag
from pvtstore.results import Result

ALGORITHM_REVISION = 3
"""Raise this with any change that alters a derived row: archives then derive theirs again."""
_FEWEST_IN_FULL_CCE = 8


class StudyKey(NamedTuple):
    """A sample at one temperature."""

    fluid_id: str
    temperature_degF: float


class Summary(NamedTuple):
    """What a study is, and what it may be used for."""

    is_primary: bool
    field: str | None
    kind: str
    qc_state: str
    has_cce: bool
    has_bo: bool
    cce_hash: str | None
    psat_psia: float | None
    rho_sat_g_cm3: float | None
    separator: str
    not_checked: str
    synthetic: bool
    field_key: str | None
    """The field's name in the form in which names are compared."""
    inferred_from: str | None
    """The results that its composition was inferred from, parted by spaces; None if the lab measured one."""
    reservoir_pressure_psia: float | None
    results: str
    """The results for which it can be a neighbour, parted by spaces: psat, and the names of tests."""


class CceFit(NamedTuple):
    """The curves through a study's accepted points. Either branch may be missing."""

    psat_psia: float
    tait_c: float | None
    tait_d_psi: float | None
    co_sat_per_psi: float | None
    y0: float | None
    y1: float | None
    y2: float | None
    p2_psia: float | None
    ceiling_psia: float

    @property
    def tait(self) -> Tait | None:
        """The single-phase curve."""
        if self.tait_c is None or self.tait_d_psi is None:
            return None
        return Tait(self.psat_psia, self.tait_c, self.tait_d_psi)

    @property
    def y_function(self) -> YFunction | None:
        """The two-phase curve."""
        if self.y0 is None or self.y1 is None or self.y2 is None:
            return None
        return YFunction(self.psat_psia, self.y0, self.y1, self.y2)


class CurvePoint(NamedTuple):
    """One of the 11 points of the normalised curves; see `curves.normalised`."""

    point: int
    vr1: float | None
    density: float | None
    vr2_pressure: float | None


class SlateRow(NamedTuple):
    """One component of the common slate."""

    component: str
    mole_fraction: float
    mw: float
    sg: float


class BoRow(NamedTuple):
    """A measured Bo and Rs. `basis` is separator, reported or differential."""

    step: int
    pressure_psia: float
    bo: float
    rs_scf_stb: float | None
    oil_density_g_cm3: float | None
    basis: str


class DlRow(NamedTuple):
    """A stage of the lab's DL that passed QC. Step 0 is at Psat."""

    step: int
    pressure_psia: float
    bod: float | None
    rsd_scf_stb: float | None
    oil_density_g_cm3: float | None
    gas_gravity: float | None
    gas_z: float | None
    bg_ft3_scf: float | None
    gas_viscosity_cp: float | None


class SeparatorRow(NamedTuple):
    """Results per stock-tank barrel that passed QC, for one separator train."""

    separator: str
    is_own_train: bool
    bo_sat: float | None
    rs_sat_scf_stb: float | None
    api: float | None
    gas_gravity: float | None


class ViscosityRow(NamedTuple):
    """A measured oil viscosity that passed QC."""

    step: int
    pressure_psia: float
    viscosity_cp: float


class MeasuredEndpoint(NamedTuple):
    """The lab's value of one endpoint of a test."""

    quantity: str
    value: float


class InferenceError(NamedTuple):
    """The standard error of a residual that comes from doubt about the GOR or gravities of an inferred oil."""

    quantity: str
    error: float


class Descriptors(NamedTuple):
    """Where a study lies in fluid space. Each weight is the pull of one descriptor on ln(Psat) and ln(P2)."""

    n2: float
    co2: float
    h2s: float
    c1: float
    c2: float
    c3: float
    c4_c5: float
    c6: float
    c7_c11: float
    c12_plus: float
    weight_n2: float
    weight_co2: float
    weight_h2s: float
    weight_c1: float
    weight_c2: float
    weight_c3: float
    weight_c4_c5: float
    weight_c6: float
    weight_c7_c11: float
    weight_c12_plus: float
    weight_temperature: float
    mw: float
    plus_mw: float
    plus_sg: float
    psat_psia: float
    gor_scf_stb: float
    api: float
    sto_mw: float
    gas_gravity: float


class Residuals(NamedTuple):
    """The lab's results against one baseline, mostly as ln(lab / simulated). Each test's module defines its own."""

    matched: bool
    inferred: bool
    kij_offset: float
    # How far the simulation misses what is known of every oil; see `residuals.misses`.
    gor: float | None = None
    sto_sg: float | None = None
    gas_gravity: float | None = None
    sto_mw: float | None = None
    psat_tuning: float | None = None
    curvature: float | None = None
    stiffness: float | None = None
    correlation_psat: float | None = None
    correlation_bo: float | None = None
    correlation_viscosity: float | None = None
    # cce
    psat: float | None = None
    rho_sat: float | None = None
    tait_c: float | None = None
    tait_c_error: float | None = None
    compression: float | None = None
    y_near: float | None = None
    y_mid: float | None = None
    y_far: float | None = None
    # dl
    bod_sat: float | None = None
    rsd_sat: float | None = None
    shrinkage_high: float | None = None
    shrinkage_low: float | None = None
    rs_decline: float | None = None
    dl_density: float | None = None
    dl_gravity_high: float | None = None
    dl_gravity_low: float | None = None
    gas_z_high: float | None = None
    gas_z_middle: float | None = None
    gas_z_low: float | None = None
    residual_oil_density: float | None = None
    residual_oil_volume: float | None = None
    # separator
    bo_sat: float | None = None
    rs_sat: float | None = None
    separator_sto_sg: float | None = None
    separator_gas_gravity: float | None = None
    # viscosity
    viscosity_sat: float | None = None
    viscosity_dead: float | None = None
    viscosity_bow: float | None = None
    viscosity_slope: float | None = None


class SavedEndpoint(NamedTuple):
    """One endpoint of a prediction, as it was issued."""

    fluid_id: str
    temperature_degF: float
    test: str
    quantity: str
    method: str
    archive_version: int
    separator: str | None
    value: float
    low: float | None
    high: float | None


class SavedPrediction(NamedTuple):
    """A CCE prediction as it was issued. `settings` is JSON: the method's, and the measurements that it used."""

    fluid_id: str
    temperature_degF: float
    method: str
    archive_version: int
    settings: str
    tier: int
    psat_psia: float
    rho_sat_g_cm3: float
    co_sat_per_psi: float
    p2_psia: float
    p2_low_psia: float
    p2_high_psia: float
    tait_c: float
    tait_d_psi: float
    y0: float
    y1: float
    y2: float


def _preference(row: Baseline | Residuals) -> tuple[bool, bool]:
    return not row.inferred, bool(row.matched)


@dataclass(repr=False)
class Derived(Result):
    """All the derived rows of one study. Each list is one table of the archive."""

    key: StudyKey
    studies: list[Summary] = field(default_factory=list)
    qc_flags: list[Flag] = field(default_factory=list)
    screened_points: list[ScreenedPoint] = field(default_factory=list)
    cce_fits: list[CceFit] = field(default_factory=list)
    normalised_curves: list[CurvePoint] = field(default_factory=list)
    bo_curves: list[BoRow] = field(default_factory=list)
    dl_curves: list[DlRow] = field(default_factory=list)
    separator_results: list[SeparatorRow] = field(default_factory=list)
    viscosity_curves: list[ViscosityRow] = field(default_factory=list)
    slates: list[SlateRow] = field(default_factory=list)
    descriptors: list[Descriptors] = field(default_factory=list)
    sensitivities: list[Sensitivity] = field(default_factory=list)
    baselines: list[Baseline] = field(default_factory=list)
    baseline_stages: list[Stage] = field(default_factory=list)
    residuals: list[Residuals] = field(default_factory=list)
    measured_endpoints: list[MeasuredEndpoint] = field(default_factory=list)
    inference_errors: list[InferenceError] = field(default_factory=list)

    @property
    def summary(self) -> Summary:
        """The study's one summary row."""
        return self.studies[0]

    @property
    def fit(self) -> CceFit | None:
        """The curves through the study's points, if it has enough."""
        return self.cce_fits[0] if self.cce_fits else None

    @property
    def baseline(self) -> Baseline:
        """The baseline of the measured composition if there is one; matched if it could be, and otherwise untuned."""
        return max(self.baselines, key=_preference)

    @property
    def stages(self) -> list[Stage]:
        """The simulated liberation that goes with `baseline`."""
        matched = self.baseline.matched
        return [stage for stage in self.baseline_stages if stage.matched == matched]

    @property
    def own_residuals(self) -> Residuals:
        """The residuals against `baseline`."""
        return max(self.residuals, key=_preference)

    @property
    def slate(self) -> Slate:
        """The composition on the common slate."""
        rows = self.slates
        return Slate(z=column_of(rows, "mole_fraction"), mw=column_of(rows, "mw"), sg=column_of(rows, "sg"))

    @cached_property
    def branch_points(self) -> list[ScreenedPoint]:
        """The accepted CCE points that lie on a branch: not at Psat, and with a volume that suits their side of it."""
        psat = self.summary.psat_psia or np.inf
        return [
            point
            for point in self.screened_points
            if point.used
            and abs(point.pressure_psia / psat - 1) > AT_PSAT
            and (point.pressure_psia - psat) * (point.relative_volume - 1) < 0
        ]

    @property
    def has_full_cce(self) -> bool:
        """Whether the lab ran a full CCE: both branches fit, and they have eight accepted points or more."""
        both_branches = self.fit and self.fit.tait and self.fit.y_function
        return bool(both_branches) and len(self.branch_points) >= _FEWEST_IN_FULL_CCE

    @property
    def own_separator_test(self) -> SeparatorRow | None:
        """The lab's test of the train that the study is simulated through."""
        return next((test for test in self.separator_results if test.is_own_train), None)

    @property
    def is_tested(self) -> bool:
        """Whether the lab has measured both a CCE and Bo."""
        return bool(self.fit and (any(test.bo_sat for test in self.separator_results) or self.dl_curves))

    def is_inferred_from(self, result: str) -> bool:
        """Say whether a result went into the inferred composition, so that no prediction can be blind to it."""
        return result in (self.summary.inferred_from or "").split()

    @property
    def has_gor_from_psat(self) -> bool:
        """Whether the composition is inferred, and nothing tells of its GOR as well as Psat does."""
        has_gor = self.is_inferred_from("separator") or self.is_inferred_from("dl")
        return self.is_inferred_from("psat") and not has_gor and self.own_residuals.gor is None

    @property
    def stock_tank_bo(self) -> list[BoRow]:
        """The measured Bo that is per stock-tank barrel, in order of falling pressure."""
        return [row for row in self.bo_curves if row.basis != "differential"]
