"""The whole suite of simulated experiments for a batch of studies, as the rows that an archive keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.errors import PredictionError
from pvtstore.physics import experiments
from pvtstore.physics.characterisation import PLUS_SHARES, Mixture, characterise
from pvtstore.physics.constants import SLATE, STANDARD_PSIA
from pvtstore.physics.equilibrium import HIGHEST_PSIA, match_bubble_point
from pvtstore.physics.experiments import STOCK_TANK, SaturatedOil, Separation
from pvtstore.physics.forms import FORMS
from pvtstore.physics.sensitivities import sensitivities
from pvtstore.physics.slate import Slate
from pvtstore.physics.tait import REFERENCE_PSI, Tait
from pvtstore.physics.y_function import NODES, YFunction, y_values

Separator = tuple[tuple[float, float], ...]  # psia and degrees F of each stage before the stock tank

DEFAULT_FORM = "pr3"
DEFAULT_SEPARATOR: Separator = ((STANDARD_PSIA + 100, 90.0),)
# Stages of the simulated liberation, as shares of the way from atmospheric pressure up to Psat.
LIBERATION_GRID = np.array([1, 0.95, 0.85, 0.7, 0.55, 0.4, 0.27, 0.16, 0.08, 0.03, 0])
VARIABLES = (*SLATE, "temperature_degF")

_FAR_PSI = 3 * REFERENCE_PSI


@dataclass(frozen=True)
class Case:
    """One study to simulate. `bubble_point` is a measured (degrees F, psia) to match, at any temperature."""

    slate: Slate
    temperature_degF: float
    separator: Separator = DEFAULT_SEPARATOR
    bubble_point: tuple[float, float] | None = None


class Baseline(NamedTuple):
    """What the equation of state gives for a study. The Y values stand at `NODES`."""

    matched: bool
    form: str
    matched_at_degF: float | None
    kij_offset: float
    psat_psia: float
    rho_sat_g_cm3: float
    tait_c: float
    compression: float
    p2_psia: float
    y_near: float
    y_mid: float
    y_far: float
    gor_scf_stb: float
    sto_sg: float
    gas_gravity: float
    sto_mw: float
    bo_sat: float
    rs_sat_scf_stb: float

    @property
    def depletions(self) -> Floats:
        """The values of 1 - P / Psat at which the Y values stand."""
        return np.asarray(NODES * (1 - self.p2_psia / self.psat_psia))

    @property
    def tait(self) -> Tait:
        """The simulated single-phase curve."""
        return Tait.through(self.psat_psia, self.tait_c, self.compression)

    @property
    def y_function(self) -> YFunction:
        """The simulated two-phase curve."""
        return YFunction.through(self.psat_psia, self.depletions, np.array([self.y_near, self.y_mid, self.y_far]))


class Stage(NamedTuple):
    """One stage of the simulated differential liberation."""

    matched: bool
    stage: int
    pressure_psia: float
    bod: float
    rsd_scf_stb: float
    oil_density_g_cm3: float
    gas_z: float
    gas_gravity: float


class Sensitivity(NamedTuple):
    """Derivatives of the logarithm of each endpoint, with one mole fraction or with temperature."""

    variable: str
    psat: float
    p2: float
    rho_sat: float
    compression: float


class Simulation(NamedTuple):
    """Everything simulated for one case."""

    baseline: Baseline
    stages: list[Stage]
    sensitivities: list[Sensitivity]


def simulate(cases: Sequence[Case], form: str = DEFAULT_FORM) -> list[Simulation | None]:
    """Run every experiment on every case. A case for which any solve fails is None."""
    if not cases:
        return []
    temperature = np.array([case.temperature_degF for case in cases], float)
    with np.errstate(all="ignore"):
        mixture = characterise(Slate.batch([case.slate for case in cases]), FORMS[form])
        offset, guess = _match(mixture, cases)
        oil = SaturatedOil.of(mixture.tuned(offset), temperature, guess)
        p2, p2_ln_k = experiments.doubling_pressure(oil)
        above = oil.psat_psia + np.array([[_FAR_PSI], [REFERENCE_PSI]])
        below = oil.psat_psia - np.outer(NODES, oil.psat_psia - p2)
        far, near, *expanded = experiments.expansion(oil, np.vstack([above, below[:-1]]))
        y = y_values(oil.psat_psia, below, np.array([*expanded, np.full(len(cases), 2.0)]))
        flashed = experiments.separator_test(oil, [])
        tested = separate(oil, [case.separator for case in cases])
        # Where the match succeeded, Psat is the measured one to the solver's tolerance; say it exactly.
        psat = (
            oil.psat_psia if guess is None else np.where(np.abs(oil.psat_psia / guess - 1) < 1e-7, guess, oil.psat_psia)
        )
        scalars = np.array([
            offset, psat, oil.density_g_cm3, _tait_c(1 - near, 1 - far), 1 - near, p2, *y,
            flashed.gor_scf_stb, flashed.sto_sg, flashed.gas_gravity, flashed.sto_mw,
            tested.bo_sat, tested.gor_scf_stb,
        ]).T  # fmt: skip
        pressures = STANDARD_PSIA + np.outer(LIBERATION_GRID, oil.psat_psia - STANDARD_PSIA)
        liberated = experiments.differential_liberation(oil, pressures[1:])
        stages = np.array([pressures, *vars(liberated).values()]).T
        slopes = _on_slate(np.array(list(vars(sensitivities(oil, p2, p2_ln_k)).values())).T)
    solved = (
        (scalars[:, 1:] > 0).all(1)
        & np.isfinite(stages).all((1, 2))
        & np.isfinite(slopes).all((1, 2))
        & (oil.psat_psia > STANDARD_PSIA)
    )

    def rows(i: int, case: Case) -> Simulation:
        matched = case.bubble_point is not None
        return Simulation(
            Baseline(matched, form, case.bubble_point[0] if case.bubble_point else None, *scalars[i].tolist()),
            [Stage(matched, number, *values) for number, values in enumerate(stages[i].tolist())],
            [Sensitivity(name, *values) for name, values in zip(VARIABLES, slopes[i].tolist(), strict=True)],
        )

    return [rows(i, case) if solved[i] else None for i, case in enumerate(cases)]


def separate(oil: SaturatedOil, separators: Sequence[Separator]) -> Separation:
    """Put each oil through its own separator train. Shorter trains wait in the stock tank."""
    longest = max(map(len, separators))
    trains = np.array([[*train, *[STOCK_TANK] * (longest - len(train))] for train in separators])
    return experiments.separator_test(oil, [(trains[:, i, 0], trains[:, i, 1]) for i in range(longest)])


def separated(baseline: Baseline, case: Case) -> Baseline:
    """Return a baseline with the Bo and Rs of the case's separator, in place of those that it was made with."""
    if not all(STANDARD_PSIA - 1 < pressure < HIGHEST_PSIA and 0 < degf < 450 for pressure, degf in case.separator):
        raise PredictionError("A separator stage needs an absolute pressure, atmospheric or more, and 0 to 450 F.")
    mixture = characterise(Slate.batch([case.slate])).tuned(np.array([baseline.kij_offset]))
    with np.errstate(all="ignore"):
        oil = SaturatedOil.of(mixture, np.array([case.temperature_degF]), np.array([baseline.psat_psia]))
        result = separate(oil, [case.separator])
    if not result.bo_sat[0] > 1:
        raise PredictionError(f"The separator {format_separator(case.separator)} cannot be simulated for this oil.")
    return baseline._replace(bo_sat=float(result.bo_sat[0]), rs_sat_scf_stb=float(result.gor_scf_stb[0]))


def format_separator(stages: Separator) -> str:
    """Write a separator train as the command line takes it.

    >>> format_separator(((114.7, 90.0), (30.0, 80.0)))
    '114.7:90,30:80'
    """
    return ",".join(f"{pressure:.7g}:{temperature:.7g}" for pressure, temperature in stages)


def parse_separator(text: str) -> Separator:
    """Invert `format_separator`."""
    stages = (stage.split(":") for stage in text.split(",") if stage)
    return tuple((float(pressure), float(temperature)) for pressure, temperature in stages)


def _match(mixture: Mixture, cases: Sequence[Case]) -> tuple[Floats, Floats | None]:
    """Return each case's interaction offset, and a guess at its bubble point."""
    if all(case.bubble_point is None for case in cases):
        return np.zeros(len(cases)), None
    temperature, psat = np.array([case.bubble_point for case in cases], float).T
    return match_bubble_point(mixture, temperature, psat), psat


def _tait_c(near: Floats, far: Floats) -> Floats:
    """Return the C of the Tait curve that has these compressions at `REFERENCE_PSI` and at `_FAR_PSI`."""
    low, high = np.full_like(near, 0.01), np.full_like(near, 1.0)
    for _ in range(40):
        c = (low + high) / 2
        too_curved = c * np.log1p(np.expm1(near / c) * _FAR_PSI / REFERENCE_PSI) < far
        low, high = np.where(too_curved, c, low), np.where(too_curved, high, c)
    return c


def _on_slate(slopes: Floats) -> Floats:
    """Join the derivatives for the parts of C12+. The axes are fluid, variable and endpoint."""
    plus = len(SLATE) - 1
    joined = np.einsum("k,ikj->ij", PLUS_SHARES, slopes[:, plus:-1])
    return np.concatenate([slopes[:, :plus], joined[:, None], slopes[:, -1:]], axis=1)
