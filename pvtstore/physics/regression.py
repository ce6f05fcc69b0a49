"""Regression of a Peng-Robinson fluid to one oil's Psat, density, CCE, DL and separator tests together.

It minimises sum((ln(simulated / observed) / error)^2) + sum((change in a parameter / its spread)^2), with a steep
extra cost for a result that nears its limit. The mole fractions stay as they are, and every
trial fluid is physical in the sense of `Lumping.physical`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.errors import ExportError
from pvtstore.physics import constants as c
from pvtstore.physics import experiments
from pvtstore.physics.characterisation import characterise
from pvtstore.physics.cubic import compressibility_factor
from pvtstore.physics.eos import EosModel, Mixture
from pvtstore.physics.experiments import SaturatedFluid
from pvtstore.physics.forms import Pure
from pvtstore.physics.lumping import Lumping
from pvtstore.physics.simulation import Separator
from pvtstore.physics.slate import Slate

Quantity = Literal[
    "psat_psia", "rho_sat_g_cm3", "relative_volume", "bod", "rsd_scf_stb", "oil_density_g_cm3",
    "bo_sat", "gor_scf_stb", "sto_sg", "viscosity_cp",
]  # fmt: skip
DL_QUANTITIES = ("bod", "rsd_scf_stb", "oil_density_g_cm3")
SEPARATOR_QUANTITIES = ("bo_sat", "gor_scf_stb", "sto_sg")
JUST_BELOW_PSAT = 0.998


class Observation(NamedTuple):
    """One result that the fluid is to give, and the relative error that is allowed in it."""

    quantity: Quantity
    value: float
    error: float
    measured: bool
    pressure_psia: float | None = None
    """None at Psat."""
    separator: Separator = ()
    limit: float | None = None
    """The relative miss beyond which the fluid does not match the oil. Other results give way to keep within it."""


class Parameter(NamedTuple):
    """How far a parameter may be expected to move, and how far at most."""

    spread: float
    least: float
    most: float


# "Cuts" are C7 and heavier. A "heavy" change grows with ln(molar mass), from none at C6 to all of it at the last.
PARAMETERS = {
    "plus_ln_mw": Parameter(spread=0.04, least=-0.2, most=0.2),
    "cuts_ln_sg": Parameter(spread=0.01, least=-0.05, most=0.05),
    "heavy_ln_tc": Parameter(spread=0.04, least=-0.2, most=0.2),
    "heavy_ln_pc": Parameter(spread=0.1, least=-0.4, most=0.4),
    "cuts_ln_pc": Parameter(spread=0.03, least=-0.15, most=0.15),
    "heavy_ln_acentric": Parameter(spread=0.1, least=-0.3, most=0.3),
    "light_shift": Parameter(spread=0.03, least=-0.09, most=0.09),
    "methane_kij_c2_to_c6": Parameter(spread=0.02, least=-0.03, most=0.08),
    "methane_kij_c7_plus": Parameter(spread=0.05, least=-0.15, most=0.15),
}
_SAFE_SHARE_OF_LIMIT, _LIMIT_WEIGHT = 0.6, 40.0
_NUDGE = 1e-3
_MOST_TRIALS = 25
_HEXANES = c.SLATE.index("C6")


def regress(
    slate: Slate, temperature_degF: float, observations: Sequence[Observation], lumping: Lumping, kij_offset: float
) -> tuple[Mixture, dict[str, float]]:
    """Return the regressed fluid, and the change in each parameter. It starts from the `kij_offset` that gives Psat."""
    observed = np.log([[observation.value] for observation in observations])
    errors = np.array([[observation.error] for observation in observations])
    limited = [row for row, observation in enumerate(observations) if observation.limit]
    limits = np.array([observations[row].limit for row in limited], float)[:, None]

    def misfits(changes: Mapping[str, Floats]) -> Floats:
        misses = np.log(simulate(trial_fluids(slate, lumping, **changes), temperature_degF, observations)) - observed
        near_the_limit = np.maximum(np.abs(misses[limited]) / limits - _SAFE_SHARE_OF_LIMIT, 0)
        return np.vstack([misses / errors, _LIMIT_WEIGHT * near_the_limit])

    best = fit(misfits, PARAMETERS, start={"methane_kij_c7_plus": kij_offset})
    return trial_fluids(slate, lumping, **{name: np.array([value]) for name, value in best.items()}), best


def fit(
    misfits: Callable[[Mapping[str, Floats]], Floats], parameters: Mapping[str, Parameter], start: Mapping[str, float]
) -> dict[str, float]:
    """Minimise sum(misfit^2) + sum((parameter / its spread)^2), within the parameters' limits.

    `misfits` takes a batch of values of each parameter, and gives a column for each, so that one call gives the
    derivatives too.
    """
    from scipy.optimize import least_squares

    spread = np.array([parameter.spread for parameter in parameters.values()])
    least = np.array([parameter.least for parameter in parameters.values()])
    most = np.array([parameter.most for parameter in parameters.values()])
    # SciPy's first step is as long as its starting vector, so its variables count spreads, and start at one.
    origin = np.clip([start.get(name, 0.0) for name in parameters], least, most) - spread
    ones, batches = np.ones(len(parameters)), dict[bytes, Floats]()

    def batch(x: Floats) -> Floats:
        """Return the terms at x, and then with each variable nudged."""
        if x.tobytes() not in batches:
            nudged = x[:, None] + _NUDGE * np.eye(len(x), len(x) + 1, 1)
            values = origin[:, None] + spread[:, None] * nudged
            terms = misfits(dict(zip(parameters, values, strict=True)))
            batches[x.tobytes()] = np.vstack([terms, values / spread[:, None]])
        return batches[x.tobytes()]

    def terms(x: Floats) -> Floats:
        return batch(x)[:, 0]

    def jacobian(x: Floats) -> Floats:
        return np.nan_to_num((batch(x)[:, 1:] - batch(x)[:, :1]) / _NUDGE)

    with np.errstate(all="ignore"):
        if not np.isfinite(terms(ones)).all():
            raise ExportError("The equation of state cannot simulate this oil's tests. Check it with pvtstore qc.")
        bounds = ((least - origin) / spread, (most - origin) / spread)
        best = least_squares(terms, np.clip(ones, *bounds), jacobian, bounds=bounds, ftol=3e-3, max_nfev=_MOST_TRIALS)
    return dict(zip(parameters, (origin + spread * best.x).tolist(), strict=True))


def trial_fluids(
    slate: Slate,
    lumping: Lumping,
    *,
    plus_ln_mw: Floats,
    cuts_ln_sg: Floats,
    heavy_ln_tc: Floats,
    heavy_ln_pc: Floats,
    cuts_ln_pc: Floats,
    heavy_ln_acentric: Floats,
    light_shift: Floats,
    methane_kij_c2_to_c6: Floats,
    methane_kij_c7_plus: Floats,
) -> Mixture:
    """Return a fluid for each value of the parameters. A cut's shift still gives its gravity, where it can."""
    slates = Slate.batch([slate] * len(plus_ln_mw))
    slates.mw[-1] *= np.exp(plus_ln_mw)
    slates.sg[c.HEPTANES :] *= np.exp(cuts_ln_sg)
    untuned = characterise(slates)
    start, row = untuned.model, np.arange(len(untuned.z))[:, None]
    heaviness = np.maximum(np.log(start.mw / start.mw[_HEXANES]) / np.log(start.mw[-1] / start.mw[_HEXANES]), 0)
    intermediate = (row > c.METHANE) & (row < c.HEPTANES)
    changed = replace(
        start.tuned(methane_kij_c7_plus),
        tc_degR=start.tc_degR * np.exp(heaviness * heavy_ln_tc),
        pc_psia=start.pc_psia * np.exp(heaviness * heavy_ln_pc + np.where(row >= c.HEPTANES, cuts_ln_pc, 0.0)),
        acentric=start.acentric * np.exp(heaviness * heavy_ln_acentric),
    )
    shift = start.shift + np.where(row < _HEXANES, light_shift, 0.0)
    start_volume, start_b = _liquid_cuts(start)
    volume, b = _liquid_cuts(changed)
    shift[_HEXANES:] = (volume - (start_volume - start.shift[_HEXANES:] * start_b)) / b
    kij = changed.kij.plus(c.METHANE, np.where(intermediate, methane_kij_c2_to_c6, 0.0))
    lumped = lumping.lumped(Mixture(replace(changed, shift=shift, kij=kij), untuned.z))
    return replace(lumped, model=lumping.physical(lumped.model))


def _liquid_cuts(model: EosModel) -> tuple[Floats, Floats]:
    """Return each pure cut's unshifted liquid volume at standard conditions, and its b, over the ideal gas's volume."""
    cuts = slice(_HEXANES, None)
    tr, pr = (c.STANDARD_DEGF + c.RANKINE) / model.tc_degR[cuts], c.STANDARD_PSIA / model.pc_psia[cuts]
    pure = model.form.coefficients(
        Pure(reduced_temperature=tr, acentric=model.acentric[cuts], rackett_z=model.rackett_z[cuts])
    )
    b = pure.omega_b * pr / tr
    return compressibility_factor(pure.omega_a * pr / tr**2, b, pure.w, "liquid"), b


def simulate(fluids: Mixture, temperature_degF: float, observations: Sequence[Observation]) -> Floats:
    """Run the tests of some observations, which include Psat. Returns a row for each, and a column for each fluid."""
    ones = np.ones(fluids.z.shape[1])
    psat = next(observation.value for observation in observations if observation.quantity == "psat_psia")
    oil = SaturatedFluid.of(fluids, temperature_degF * ones, psat * ones)
    results: dict[tuple[str, float | None, Separator], Floats] = {
        ("psat_psia", None, ()): oil.psat_psia,
        ("rho_sat_g_cm3", None, ()): oil.density_g_cm3,
    }
    steps = pressures_of(observations, "relative_volume")
    for pressure, volume in zip(steps, experiments.expansion(oil, np.outer(steps, ones)).relative_volume, strict=True):
        results["relative_volume", pressure, ()] = volume
    stages = sorted({*pressures_of(observations, *DL_QUANTITIES), c.STANDARD_PSIA}, reverse=True)
    dl = experiments.differential_liberation(oil, np.minimum(np.outer(stages, ones), JUST_BELOW_PSAT * oil.psat_psia))
    for name in DL_QUANTITIES:
        results |= {(name, at, ()): row for at, row in zip([None, *stages], getattr(dl, name), strict=True)}
    for train in {one.separator for one in observations if one.quantity in SEPARATOR_QUANTITIES}:
        test = experiments.separator_test(oil, train)
        results |= {(name, None, train): getattr(test, name) for name in SEPARATOR_QUANTITIES}
    return np.array([results[one.quantity, one.pressure_psia, one.separator] for one in observations])


def pressures_of(observations: Sequence[Observation], *quantities: str) -> list[float]:
    """Return the pressures other than Psat at which some quantities are observed, falling."""
    return sorted({o.pressure_psia for o in observations if o.quantity in quantities and o.pressure_psia}, reverse=True)
