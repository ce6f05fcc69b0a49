"""The whole suite of simulated experiments for a batch of studies, as the rows that an archive keeps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, repeat, zip_longest
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pvtstore.arrays import Bools, Floats, take
from pvtstore.errors import PredictionError
from pvtstore.physics import experiments
from pvtstore.physics.characterisation import PLUS_SHARES, characterise
from pvtstore.physics.constants import LB_FT3_PER_G_CM3, SLATE, STANDARD_PSIA
from pvtstore.physics.eos import Mixture
from pvtstore.physics.experiments import STOCK_TANK, Liberation, SaturatedFluid, Separation
from pvtstore.physics.forms import FORMS
from pvtstore.physics.saturation import matching_offset, saturation_point
from pvtstore.physics.sensitivities import Sensitivities, sensitivities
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
_LARGEST_INFERRED_OFFSET = 0.1


@dataclass(frozen=True)
class Case:
    """One study to simulate. `bubble_point` is a measured (degrees F, psia) to match, at any temperature."""

    slate: Slate
    temperature_degF: float
    separator: Separator = DEFAULT_SEPARATOR
    bubble_point: tuple[float, float] | None = None
    kij_offset: float = 0.0
    """The offset to take, if there is no bubble point to match."""
    inferred: bool = False


class Baseline(NamedTuple):
    """What the equation of state gives for a study.

    `compression` is 1 - Vr at `REFERENCE_PSI` above Psat. The Y values stand at `NODES`. `gor_scf_stb`, `sto_sg`,
    `gas_gravity` and `sto_mw` are of a single flash; the next four are of the case's separator.
    """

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
    separator_sto_sg: float
    separator_gas_gravity: float
    inferred: bool
    """Whether the composition was inferred, and not measured."""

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


Row = TypeVar("Row", Baseline, Stage, Sensitivity)


def simulate(
    cases: Sequence[Case], form: str = DEFAULT_FORM, *, with_sensitivities: bool = False
) -> list[Simulation | None]:
    """Run a CCE, a single flash, a separator test and a DL on every case, with the equation of state `form`.

    A case for which any solve fails is None. `experiments` gives the equations.
    """
    if not cases:
        return []
    temperature = np.array([case.temperature_degF for case in cases], float)
    with np.errstate(all="ignore"):
        mixture = characterise(Slate.batch([case.slate for case in cases]), FORMS[form])
        kij_offset, measured_psat = _match(mixture, cases)
        oil = SaturatedFluid.of(mixture.tuned(kij_offset), temperature, measured_psat)
        p2, p2_ln_k = experiments.doubling_pressure(oil)
        results = {
            "psat_psia": _exact_psat(oil.psat_psia, measured_psat),
            "rho_sat_g_cm3": oil.density_g_cm3,
            **_cce_results(oil, p2),
            **_surface_results(oil, [case.separator for case in cases]),
        }
        pressures = STANDARD_PSIA + np.outer(LIBERATION_GRID, oil.psat_psia - STANDARD_PSIA)
        dl = _dl_columns(pressures, experiments.differential_liberation(oil, pressures[1:]))
        slopes = _sensitivity_columns(sensitivities(oil, p2, p2_ln_k)) if with_sensitivities else {}
    all_positive = np.all([values > 0 for values in results.values()], axis=0)
    solved = all_positive & _all_finite(dl) & _all_finite(slopes) & (oil.psat_psia > STANDARD_PSIA) & ~oil.is_dew_point
    baselines = _rows(
        Baseline,
        matched=[case.bubble_point is not None for case in cases],
        inferred=[case.inferred for case in cases],
        form=repeat(form),
        matched_at_degF=[case.bubble_point[0] if case.bubble_point else None for case in cases],
        kij_offset=kij_offset.tolist(),
        **{name: values.tolist() for name, values in results.items()},
    )

    def simulation(i: int, baseline: Baseline) -> Simulation:
        return Simulation(
            baseline=baseline,
            stages=_rows(Stage, matched=repeat(baseline.matched), stage=count(), **_of_case(dl, i)),
            sensitivities=_rows(Sensitivity, variable=VARIABLES, **_of_case(slopes, i)) if slopes else [],
        )

    return [simulation(i, baseline) if solved[i] else None for i, baseline in enumerate(baselines)]


def _exact_psat(simulated: Floats, measured: Floats) -> Floats:
    """Where a match succeeded, Psat is the measured one to the solver's tolerance: give it exactly."""
    return np.where(np.abs(simulated / measured - 1) < 1e-7, measured, simulated)


def _cce_results(oil: SaturatedFluid, p2_psia: Floats) -> dict[str, Floats]:
    """Reduce a simulated CCE to a Tait curve through two points above Psat, and three values of Y below it."""
    psat = oil.psat_psia
    p_near, p_mid, p_far = psat - np.outer(NODES, psat - p2_psia)
    steps = np.array([psat + _FAR_PSI, psat + REFERENCE_PSI, p_near, p_mid])
    vr_highest, vr_reference, vr_near, vr_mid = experiments.expansion(oil, steps).relative_volume
    return {
        "compression": 1 - vr_reference,
        "tait_c": _tait_c(near=1 - vr_reference, far=1 - vr_highest),
        "p2_psia": p2_psia,
        "y_near": y_values(psat, p_near, vr_near),
        "y_mid": y_values(psat, p_mid, vr_mid),
        "y_far": y_values(psat, p_far, np.full_like(p_far, 2.0)),
    }


def _surface_results(oil: SaturatedFluid, separators: Sequence[Separator]) -> dict[str, Floats]:
    single_flash, test = experiments.separator_test(oil, []), separate(oil, separators)
    return {
        "gor_scf_stb": single_flash.gor_scf_stb,
        "sto_sg": single_flash.sto_sg,
        "gas_gravity": single_flash.gas_gravity,
        "sto_mw": single_flash.sto_mw,
        **_separator_results(test),
    }


def _separator_results(test: Separation) -> dict[str, Floats]:
    return {
        "bo_sat": test.bo_sat,
        "rs_sat_scf_stb": test.gor_scf_stb,
        "separator_sto_sg": test.sto_sg,
        "separator_gas_gravity": test.gas_gravity,
    }


def _dl_columns(pressures: Floats, liberation: Liberation) -> dict[str, Floats]:
    return {
        "pressure_psia": pressures,
        "bod": liberation.bod,
        "rsd_scf_stb": liberation.rsd_scf_stb,
        "oil_density_g_cm3": liberation.oil_density_g_cm3,
        "gas_z": liberation.gas_z,
        "gas_gravity": liberation.gas_gravity,
    }


def _sensitivity_columns(slopes: Sensitivities) -> dict[str, Floats]:
    return {
        "psat": _on_slate(slopes.psat),
        "p2": _on_slate(slopes.p2),
        "rho_sat": _on_slate(slopes.rho_sat),
        "compression": _on_slate(slopes.compression),
    }


def _all_finite(columns: Mapping[str, Floats]) -> Bools:
    """Say, for each case, whether every column of its table is finite."""
    return np.asarray(np.all([np.isfinite(values).all(axis=0) for values in columns.values()], axis=0))


def _of_case(columns: Mapping[str, Floats], case: int) -> dict[str, list[float]]:
    return {name: values[:, case].tolist() for name, values in columns.items()}


def _rows(kind: type[Row], **columns: Iterable[Any]) -> list[Row]:
    """Turn columns into records, each field from the column of its name."""
    return list(map(kind, *(columns[name] for name in kind._fields)))


def separate(oil: SaturatedFluid, separators: Sequence[Separator]) -> Separation:
    """Put each oil through its own separator train."""
    return experiments.separator_test(oil, _by_stage(separators))


def _by_stage(separators: Sequence[Separator]) -> list[experiments.Vessel]:
    """Set trains side by side. Shorter ones wait in the stock tank."""
    stages: list[experiments.Vessel] = []
    for conditions in zip_longest(*separators, fillvalue=STOCK_TANK):
        pressure_psia, temperature_degF = np.array(conditions).T
        stages.append((pressure_psia, temperature_degF))
    return stages


def separations(slate: Slate, baseline: Baseline, separators: Sequence[Separator]) -> Separation:
    """Put one simulated oil through each of some separator trains."""
    mixture = characterise(Slate.batch([slate])).tuned(np.array([baseline.kij_offset]))
    saturated_ft3 = slate.z @ slate.mw / (baseline.rho_sat_g_cm3 * LB_FT3_PER_G_CM3)
    with np.errstate(all="ignore"):
        products = experiments.surface_flashes(take(mixture, np.zeros(len(separators), int)), _by_stage(separators))
    return Separation(**vars(products), bo_sat=saturated_ft3 / products.sto_ft3)


def separated(slate: Slate, baseline: Baseline, separator: Separator) -> Baseline:
    """Return a baseline with the results of another separator train, in place of those that it was made with."""
    test = separations(slate, baseline, [separator])
    if not test.bo_sat[0] > 1:
        raise PredictionError(f"The separator {format_separator(separator)} cannot be simulated for this oil.")
    results: dict[str, Any] = {name: float(values[0]) for name, values in _separator_results(test).items()}
    return baseline._replace(**results)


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


def _match(mixture: Mixture, cases: Sequence[Case]) -> tuple[Floats, Floats]:
    """Return each case's interaction offset, and the bubble point that it is matched to, or else NaN.

    An inferred composition may be too far from its Psat for any physical offset. It is matched as far as it can be.
    """
    temperature, psat = np.array([case.bubble_point or (np.nan, np.nan) for case in cases], float).T
    offset = np.array([case.kij_offset for case in cases], float)
    cubic = mixture.model.at(temperature)
    if len(to_match := np.flatnonzero(np.isfinite(psat))):
        offset[to_match] = matching_offset(take(cubic, to_match), mixture.z[:, to_match], psat[to_match])
    inferred = np.array([case.inferred for case in cases]) & np.isfinite(psat)
    if len(too_far := np.flatnonzero(inferred & ~(np.abs(offset) <= _LARGEST_INFERRED_OFFSET))):
        untuned = saturation_point(take(cubic, too_far), mixture.z[:, too_far]).pressure_psia
        offset[too_far] = _LARGEST_INFERRED_OFFSET * np.sign(psat[too_far] - untuned)
    return offset, psat


def _tait_c(near: Floats, far: Floats) -> Floats:
    """Return the C of the Tait curve that has these compressions at `REFERENCE_PSI` and at `_FAR_PSI`, by bisection."""
    low, high = np.full_like(near, 0.01), np.full_like(near, 1.0)
    for _ in range(40):
        c = (low + high) / 2
        too_curved = c * np.log1p(np.expm1(near / c) * _FAR_PSI / REFERENCE_PSI) < far
        low, high = np.where(too_curved, c, low), np.where(too_curved, high, c)
    return c


def _on_slate(slopes: Floats) -> Floats:
    """Join the rows for the three parts of C12+ into one, weighting each by its share of the moles."""
    first_plus = len(SLATE) - 1
    lighter, plus_parts, temperature = slopes[:first_plus], slopes[first_plus:-1], slopes[-1]
    return np.vstack([lighter, np.einsum("k,kj->j", PLUS_SHARES, plus_parts), temperature])
