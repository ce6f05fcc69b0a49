"""A fluid against depth: equilibrium under gravity from one sample, corrected by the field's others.

The correction is one number, the steepness of `physics.gravity`. Its logarithm has a normal prior about that of
equilibrium, and each other sample's Psat, GOR and pressure give it a likelihood.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp, log
from typing import Literal, NamedTuple

import numpy as np

from pvtstore.arrays import Bools, Floats, distinct, take
from pvtstore.errors import PredictionError
from pvtstore.lab import Fluid, Saturation, SeparatorTest, filled
from pvtstore.messages import Message
from pvtstore.model.bands import Z_90, Band, Interval
from pvtstore.model.derived.rows import Derived
from pvtstore.model.field import is_rejected, measured_sample
from pvtstore.model.tuned_eos import TunedEos
from pvtstore.physics import constants as c
from pvtstore.physics.eos import Mixture
from pvtstore.physics.experiments import SaturatedFluid, surface_flashes
from pvtstore.physics.gravity import FluidColumn, column
from pvtstore.physics.solvers import dot
from pvtstore.results import ResultWithCurves

Train = tuple[tuple[float, float], ...]

FARTHEST_FT = 5000.0
"""No column of hydrocarbons in contact is known to be much taller."""

# Heat flow and mixing may undo or double the sorting by gravity. Nine tenths of the prior is from 0.37 to 2.7.
_LN_STEEPNESS_SD = 0.6
_TRIED_LN_STEEPNESS = _LN_STEEPNESS_SD * np.linspace(-3, 3, 13)
# In the logarithm: how far two sound samples from one depth may be expected to differ, each from the truth.
_SAMPLE_ERRORS = {"psat_psia": 0.015, "gor_scf_stb": 0.04, "pressure_psia": 0.005}
_GAS_ERROR = 5.0  # times an oil's Psat and GOR errors: a gas's rest on traces of its heaviest components
_DEGREES_OF_FREEDOM = 4
_DISAGREEMENT = 2.0  # the root mean square misfit, in errors, of samples that are not one column
_OTHER_PRESSURE = 0.03
_UNRELATED_FT = 300.0  # from here on, a sample owes nothing of its error to the first
_USUAL_HALF_HEIGHT_FT, _ROWS = 500.0, 21
_BESIDE_CONTACT_FT = 0.01
_MOST_BELOW_PSAT, _JUST_ABOVE = 0.05, 1.00001
_EQUILIBRIUM, _LOW, _EXPECTED, _HIGH = range(4)


class DepthSample(NamedTuple):
    """What a lab measured on a sample from a known depth. The GOR is that of the stages in `separator`."""

    fluid_id: str
    depth_ft: float
    temperature_degF: float | None
    pressure_psia: float | None
    psat_psia: float | None
    gor_scf_stb: float | None
    separator: Train


class SampleMisfit(NamedTuple):
    """One measurement of another sample, and what the column gives there before and after its correction."""

    fluid_id: str
    depth_ft: float
    quantity: str
    measured: float
    equilibrium: float
    corrected: float


class Contact(NamedTuple):
    """Where gas meets oil. A `saturated` contact has two phases; at any other, one passes its critical point."""

    depth_ft: Interval
    pressure_psia: float
    saturated: bool


@dataclass(frozen=True, repr=False)
class Gradient(ResultWithCurves):
    """A fluid at some rising true vertical depths. A saturated contact has a row just above it and one just below."""

    fluid_id: str
    synthetic: bool
    temperature_degF: float
    start: DepthSample
    depth_ft: Floats
    phase: Sequence[Literal["oil", "gas"]]
    columns: Mapping[str, Band]
    """pressure_psia, psat_psia, gor_scf_stb, density_g_cm3, c1_mol_pct and c7_plus_mol_pct."""
    equilibrium: Mapping[str, Floats]
    """The same without the correction."""
    components: Sequence[str]
    z: Floats
    """The mole fractions, with a row for each depth."""
    contact: Contact | None
    steepness: Interval
    misfits: Sequence[SampleMisfit]
    notes: Sequence[str]


def depth_sample(fluid: Fluid, study: Derived) -> DepthSample | None:
    """Gather a sample's sound measurements, if it has a depth. Its GOR is its flash's, or else a separator test's."""
    sample, temperature = fluid.sample, next(iter(fluid.temperatures), None)
    if sample.depth_ft is None or is_rejected(study.qc_flags):
        return None
    measured = measured_sample(fluid, study)
    saturation = fluid.study(temperature).saturation if temperature else filled(Saturation(), fluid.all(Saturation))
    trains = [test.stages for test in fluid.all(SeparatorTest) if test.gor_scf_stb == measured.gor_scf_stb]
    return DepthSample(
        fluid_id=fluid.fluid_id,
        depth_ft=sample.depth_ft,
        temperature_degF=temperature,
        pressure_psia=sample.reservoir_pressure_psia,
        psat_psia=None if "psat_psia" in measured.left_out else measured.psat_psia or saturation.psat_psia,
        gor_scf_stb=measured.sound("gor_scf_stb"),
        separator=trains[0] if measured.gor_from == "separator" else (),
    )


@dataclass(frozen=True)
class _Reservoir:
    """A regressed fluid at the depth and pressure of its sample."""

    eos: TunedEos
    depth_ft: float
    pressure_psia: float

    def column(self, depths_ft: Floats, steepness: Floats) -> FluidColumn:
        start = self.eos.fluids.mixture(0)
        return column(start, self.eos.temperature_degF, self.depth_ft, self.pressure_psia, depths_ft, steepness)

    def properties(self, z: Floats, pressure: Floats, temperature_degF: float, train: Train) -> dict[str, Floats]:
        """Return the properties of some fluids. `z` has the axes of `pressure`, with components before the last."""
        flat_z, flat_pressure = np.moveaxis(z, -2, 0).reshape(z.shape[-2], -1), pressure.ravel()
        fluids = Mixture(take(self.eos.fluids.model, np.zeros(pressure.size, int)), flat_z)
        fluid = SaturatedFluid.of(fluids, np.full(pressure.size, temperature_degF))
        molar_volume, gor = (
            fluid.cubic.molar_volume(flat_z, flat_pressure, "stable"),
            surface_flashes(fluids, train).gor_scf_stb,
        )
        found = {
            "pressure_psia": flat_pressure,
            "psat_psia": fluid.psat_psia,
            "gor_scf_stb": np.where(np.isfinite(gor), gor, np.nan),
            "density_g_cm3": dot(flat_z, fluids.model.mw) / molar_volume / c.LB_FT3_PER_G_CM3,
            "c1_mol_pct": 100 * flat_z[c.METHANE],
            "c7_plus_mol_pct": 100 * flat_z[c.HEPTANES :].sum(0),
            "is_gas": 1.0 * (fluid.is_dew_point | fluid.is_one_phase),
        }
        return {name: values.reshape(pressure.shape) for name, values in found.items()}

    def at_samples(self, samples: Sequence[DepthSample], steepness: Floats) -> list[dict[str, Floats]]:
        """Return what a lab would measure on each sample, at its own temperature and separators, for each steepness."""
        depths = distinct([sample.depth_ft for sample in samples])
        found, rows = self.column(depths, steepness), np.searchsorted(depths, [one.depth_ft for one in samples])
        return [
            self.properties(
                found.z[row], found.pressure_psia[row], one.temperature_degF or self.eos.temperature_degF, one.separator
            )
            for one, row in zip(samples, rows.tolist(), strict=True)
        ]


@np.errstate(all="ignore")
def gradient(
    eos: TunedEos, depth_ft: float | None, others: Sequence[DepthSample], depths_ft: Sequence[float] | None = None
) -> Gradient:
    """Carry a model's first sample over the range `depths_ft`, which by default takes in the `others`."""
    reservoir, notes = _reservoir(eos, depth_ft)
    near = [one for one in others if abs(one.depth_ft - reservoir.depth_ft) <= FARTHEST_FT]
    steepness = _steepness(reservoir, near)
    tried = np.array([1, steepness.low, steepness.value, steepness.high])
    depths = _depths(reservoir.depth_ft, near, depths_ft)
    found = reservoir.column(depths, tried)
    if depths[0] < (contact_ft := found.contact_ft[_EXPECTED]) < depths[-1]:
        beside = contact_ft + np.array([-_BESIDE_CONTACT_FT, _BESIDE_CONTACT_FT])
        depths = distinct(depths[np.abs(depths - contact_ft) > 2 * _BESIDE_CONTACT_FT], beside)
        found = reservoir.column(depths, tried)
    if len(failed := depths[np.isnan(found.pressure_psia[:, _EXPECTED])]):
        words = "The column of fluid {fluid_id} cannot be carried to a depth of {depth_ft:.0f}. Give a narrower range."
        nearest = failed[np.abs(failed - reservoir.depth_ft).argmin()]
        raise PredictionError(Message(words, fluid_id=eos.fluid_ids[0], depth_ft=nearest))
    values = reservoir.properties(found.z, found.pressure_psia, eos.temperature_degF, eos.separator)
    values["gor_scf_stb"] *= _gor_factor(eos)
    is_gas, misfits = values.pop("is_gas") > 0, _misfits(reservoir, near, steepness.value)
    scatter = _scatter(misfits)
    apart = np.minimum(np.abs(depths - reservoir.depth_ft) / _UNRELATED_FT, 1) * max(scatter, 1)
    columns = {
        name: _band(values[name], _own_error(eos, name), apart * _error(name, is_gas[:, _EXPECTED])) for name in values
    }
    # A fluid at rest is one phase, so its Psat is at most its pressure.
    columns["psat_psia"] = columns["psat_psia"]._replace(
        high=np.minimum(columns["psat_psia"].high, columns["pressure_psia"].high)
    )
    return Gradient(
        fluid_id=eos.fluid_ids[0],
        temperature_degF=eos.temperature_degF,
        synthetic=eos.samples[0].synthetic,
        start=_start(reservoir),
        depth_ft=depths,
        phase=["gas" if gas else "oil" for gas in is_gas[:, _EXPECTED].tolist()],
        columns=columns,
        equilibrium={name: values[name][:, _EQUILIBRIUM] for name in values},
        components=[group.name for group in eos.lumping.groups],
        z=found.z[:, eos.lumping.rows, _EXPECTED],
        contact=_contact(found, depths, is_gas),
        steepness=steepness,
        misfits=misfits,
        notes=[*eos.cautions, *notes, *_correction_notes(steepness, misfits, scatter, len(others) - len(near))],
    )


def _reservoir(eos: TunedEos, depth_ft: float | None) -> tuple[_Reservoir, list[str]]:
    """A sample from a contact is saturated, and its measured Psat may come out a little above its pressure."""
    sample, fluid_id = eos.samples[0], eos.fluid_ids[0]
    depth, pressure = sample.fluid.sample.depth_ft if depth_ft is None else depth_ft, sample.reservoir_pressure_psia
    if depth is None or not np.isfinite(depth):
        raise PredictionError(f"Fluid {fluid_id} has no true vertical depth. Give it with --depth.")
    if pressure is None:
        raise PredictionError(f"Fluid {fluid_id} has no reservoir pressure. Give it with --reservoir-pressure.")
    psat = float(SaturatedFluid.of(eos.fluids.mixture(0), np.array([eos.temperature_degF])).psat_psia[0])
    if not pressure < _JUST_ABOVE * psat:
        return _Reservoir(eos, depth, pressure), []
    words = "Fluid {fluid_id} has a Psat of {psat_psia:.0f}, and a reservoir pressure of only {pressure_psia:.0f}. "
    facts = {"fluid_id": fluid_id, "psat_psia": psat, "pressure_psia": pressure}
    if pressure < (1 - _MOST_BELOW_PSAT) * psat:
        raise PredictionError(Message(words + "It cannot be one phase there. Check both.", **facts))
    note = Message(words + "It is taken to be at the gas-oil contact, at its Psat.", **facts)
    return _Reservoir(eos, depth, _JUST_ABOVE * psat), [note]


def _depths(start_ft: float, samples: Sequence[DepthSample], asked: Sequence[float] | None) -> Floats:
    """Return evenly spaced depths, with the first sample's own."""
    if asked is None:
        reach = [start_ft - _USUAL_HALF_HEIGHT_FT, start_ft + _USUAL_HALF_HEIGHT_FT, *(one.depth_ft for one in samples)]
        asked = min(reach), max(reach)
    if len(asked) != 2 or not start_ft - FARTHEST_FT <= asked[0] < asked[1] <= start_ft + FARTHEST_FT:
        words = "Give the top depth and then the bottom, each within {most_ft:.0f} of the sample's {start_ft:.0f}."
        raise PredictionError(Message(words, most_ft=FARTHEST_FT, start_ft=start_ft))
    even = np.linspace(asked[0], asked[1], _ROWS)
    return distinct(even[np.abs(even - start_ft) > _BESIDE_CONTACT_FT], [start_ft] * (asked[0] <= start_ft <= asked[1]))


def _error(quantity: str, is_gas: Bools | bool) -> Floats:
    return np.asarray(_SAMPLE_ERRORS.get(quantity, 0) * np.where(is_gas & (quantity != "pressure_psia"), _GAS_ERROR, 1))


def _steepness(reservoir: _Reservoir, samples: Sequence[DepthSample]) -> Interval:
    """Return the posterior's median and 90% band.

    The residuals r of one quantity, ln(measured / simulated), all share the first sample's error e0. Student's t
    lets samples that disagree among themselves widen the band:

        ln(likelihood) = -(nu + n) / 2 ln(1 + r' C^-1 r / nu)        C = diag(e^2) + e0^2
    """
    grid = np.linspace(_TRIED_LN_STEEPNESS[0], _TRIED_LN_STEEPNESS[-1], 601)
    ln_posterior = -0.5 * (grid / _LN_STEEPNESS_SD) ** 2
    simulated = reservoir.at_samples(samples, np.exp(_TRIED_LN_STEEPNESS)) if samples else []
    for quantity, usual_error in _SAMPLE_ERRORS.items():
        residuals, errors = [], []
        for sample, there in zip(samples, simulated, strict=True):
            if (measured := getattr(sample, quantity)) and (solved := np.isfinite(there[quantity])).any():
                ln_ratio = np.log(measured / there[quantity][solved])
                residuals.append(np.interp(grid, _TRIED_LN_STEEPNESS[solved], ln_ratio))
                errors.append(_error(quantity, bool(there["is_gas"].any())))
        if residuals:
            r = np.array(residuals)
            distance = dot(r, np.linalg.solve(np.diag(np.square(errors)) + usual_error**2, r))
            ln_posterior -= (_DEGREES_OF_FREEDOM + len(r)) / 2 * np.log1p(distance / _DEGREES_OF_FREEDOM)
    density = np.exp(ln_posterior - ln_posterior.max())
    cumulative = (np.cumsum(density) - density / 2) / density.sum()
    return Interval(*(exp(round(float(np.interp(share, cumulative, grid)), 9)) for share in (0.5, 0.05, 0.95)))


def _misfits(reservoir: _Reservoir, samples: Sequence[DepthSample], steepness: float) -> list[SampleMisfit]:
    simulated = reservoir.at_samples(samples, np.array([1, steepness])) if samples else []
    return [
        SampleMisfit(sample.fluid_id, sample.depth_ft, quantity, measured, *there[quantity].tolist())
        for sample, there in sorted(zip(samples, simulated, strict=True), key=lambda pair: pair[0].depth_ft)
        for quantity in _SAMPLE_ERRORS
        if (measured := getattr(sample, quantity)) and np.isfinite(there[quantity]).all()
    ]


def _scatter(misfits: Sequence[SampleMisfit]) -> float:
    """Return the samples' typical misfit after the correction, in units of the error between two sound samples."""
    sizes = [abs(log(one.measured / one.corrected)) / _SAMPLE_ERRORS[one.quantity] / np.sqrt(2) for one in misfits]
    return 1.4826 * float(np.median(sizes)) if sizes else 0.0


def _start(reservoir: _Reservoir) -> DepthSample:
    eos = reservoir.eos
    psat, gor = (eos.target(quantity) for quantity in ("psat_psia", "gor_scf_stb"))
    return DepthSample(
        fluid_id=eos.fluid_ids[0],
        depth_ft=reservoir.depth_ft,
        temperature_degF=eos.temperature_degF,
        pressure_psia=reservoir.pressure_psia,
        psat_psia=psat.value if psat else None,
        gor_scf_stb=gor.value if gor else None,
        separator=eos.separator,
    )


def _gor_factor(eos: TunedEos) -> float:
    """Return the best estimate of the sample's GOR over the model's. It makes the column agree with a deck's Rs."""
    target, own = eos.target("gor_scf_stb"), surface_flashes(eos.fluids.mixture(0), eos.separator).gor_scf_stb[0]
    return float(target.value / own) if target and np.isfinite(own) else 1.0


def _own_error(eos: TunedEos, quantity: str) -> float:
    """Return the standard error, in the logarithm, of a result that was not measured on the first sample."""
    target = eos.target("rho_sat_g_cm3" if quantity == "density_g_cm3" else quantity)
    return target.prediction_error if target else 0.0


def _band(values: Floats, own_error: float, sample_error: Floats) -> Band:
    """Add the errors, as variances in the logarithm, to the change between the steepness's low and high."""
    expected = values[:, _EXPECTED]
    change = np.nan_to_num(np.log(values[:, _LOW:] / expected[:, None]))
    other = Z_90 * np.hypot(own_error, sample_error)
    return Band(
        expected, expected * np.exp(-np.hypot(change.min(1), other)), expected * np.exp(np.hypot(change.max(1), other))
    )


def _contact(found: FluidColumn, depths: Floats, is_gas: Bools) -> Contact | None:
    """A contact that some steepness puts beyond the depths has its band end with them."""
    if not len(changes := np.flatnonzero(np.diff(is_gas[:, _EXPECTED]))):
        return None
    saturated = bool(np.isfinite(found.contact_ft[_EXPECTED]))
    between = np.concatenate([depths[:1], (depths[1:] + depths[:-1]) / 2, depths[-1:]])[is_gas.sum(0)]
    each = np.where(np.isfinite(found.contact_ft), found.contact_ft, between)
    pressure = found.pressure_psia[changes[0] : changes[0] + 2, _EXPECTED].mean()
    return Contact(
        Interval(float(each[_EXPECTED]), float(each[_LOW:].min()), float(each[_LOW:].max())), float(pressure), saturated
    )


def _correction_notes(steepness: Interval, misfits: Sequence[SampleMisfit], scatter: float, too_far: int) -> list[str]:
    count, band = len({one.fluid_id for one in misfits}), f"{steepness.low:.2f} to {steepness.high:.2f}"
    notes = [
        f"{count} other sample(s) make the gradient {steepness.value:.2f} times as steep as at equilibrium ({band})."
        if count
        else f"No other sample corrects it, so it is at equilibrium. The bands allow {band} times as steep."
    ]
    if scatter > _DISAGREEMENT:
        notes.append("No one column fits the samples, so the bands are wider. They may be from separate compartments.")
    if apart := [
        one.fluid_id
        for one in misfits
        if one.quantity == "pressure_psia" and abs(one.corrected / one.measured - 1) > _OTHER_PRESSURE
    ]:
        notes.append(
            f"The pressure of {', '.join(apart)} is not this column's. If that is from another compartment, and not "
            "from a later date, name the samples that belong with --fluid."
        )
    if too_far:
        notes.append(
            Message("{count} sample(s) over {most_ft:.0f} away are not used.", count=too_far, most_ft=FARTHEST_FT)
        )
    return notes
