"""Residuals: how far the lab is from the simulation. They are what neighbours tell one another."""

from collections.abc import Mapping
from math import inf, log

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.lab import Sample
from pvtstore.physics.constants import STANDARD_DEGF, api_gravity, specific_gravity, surface_mass_g_cm3
from pvtstore.physics.correlations import CORRELATIONS
from pvtstore.physics.simulation import Baseline
from pvtstore.physics.tait import HANDBOOK_C
from pvtstore.physics.viscosity import glaso_dead_oil, saturated_oil

_PSAT_CORRELATIONS = ("velarde", "valko-mccain")
_BO_CORRELATION = "al-marhoun"
_HEAVIEST_API = 7  # Glaso's correlation grows without limit towards 1 API
_LOOSE = 0.15
_LEAST_BLACK_OIL_CURVATURE = -0.6


def ln_ratio(lab: float | None, simulated: float) -> float | None:
    """Return the residual ln(lab / simulated), or None if there is no positive value to compare.

    >>> round(ln_ratio(110, 100), 4), ln_ratio(None, 100)
    (0.0953, None)
    """
    return log(lab / simulated) if lab and lab > 0 and simulated > 0 and 0 < lab / simulated < inf else None


def misses(
    flash: Sample, baseline: Baseline, untuned: Baseline | None, temperature_degF: float
) -> dict[str, float | None]:
    """Say how far a simulation is from what is known of an oil before any test. These steer its other residuals.

    - The single flash to standard conditions: GOR, the gravities of oil and gas, and the oil's molar mass.
    - `psat_tuning`, ln(matched Psat / untuned Psat).
    - `curvature`, ln(simulated Tait C / the handbook's), which grows as an oil nears its critical point.
    - `stiffness`, how far that is below a black oil's. A cubic makes a cold, heavy oil less compressible than water.
    - ln(correlation / simulated) of the flash's Bo - 1, and of an inferred composition's Psat.
    - How far two correlations of the dead oil's viscosity are apart.

    Correlations were fitted to many real oils, so they know what a cubic does not.
    """
    found = {
        "gor": ln_ratio(flash.gor_scf_stb, baseline.gor_scf_stb),
        "sto_sg": ln_ratio(flash.api and specific_gravity(flash.api), baseline.sto_sg),
        "gas_gravity": ln_ratio(flash.gas_gravity, baseline.gas_gravity),
        "sto_mw": ln_ratio(flash.sto_mw, baseline.sto_mw),
        "curvature": ln_ratio(baseline.tait_c, HANDBOOK_C),
    }
    found["stiffness"] = max(_LEAST_BLACK_OIL_CURVATURE - (found["curvature"] or 0), 0)
    if baseline.matched and untuned:
        found["psat_tuning"] = ln_ratio(baseline.psat_psia, untuned.psat_psia)
    api, temperature = api_gravity(baseline.sto_sg), max(temperature_degF, STANDARD_DEGF)
    oil = {"api": api, "gas_gravity": flash.gas_gravity or baseline.gas_gravity, "temperature_degF": temperature}
    if baseline.inferred and not baseline.matched:
        psats = [CORRELATIONS[name].psat(gor_scf_stb=baseline.gor_scf_stb, **oil) for name in _PSAT_CORRELATIONS]
        found["correlation_psat"] = ln_ratio(float(np.mean(psats)), baseline.psat_psia)
    bo = CORRELATIONS[_BO_CORRELATION].bo(pressure_psia=baseline.psat_psia, rs_scf_stb=baseline.gor_scf_stb, **oil)
    flash_bo = surface_mass_g_cm3(baseline.sto_sg, baseline.gor_scf_stb, baseline.gas_gravity) / baseline.rho_sat_g_cm3
    found["correlation_bo"] = ln_ratio(float(bo) - 1, float(flash_bo) - 1)
    glaso, beggs = glaso_dead_oil(max(api, _HEAVIEST_API), temperature), saturated_oil(api, temperature, np.zeros(()))
    found["correlation_viscosity"] = ln_ratio(float(np.log1p(glaso)), float(np.log1p(beggs)))
    return found


def fitted(design: Mapping[str, Floats], misfit: Floats, error: Floats | float) -> dict[str, float | None]:
    """Fit a curve's residuals r to the lab's points by weighted least squares: misfit = sum(r x design).

    Blank points are skipped. A residual that the points leave loose, with a standard error over 0.15, is None.

    >>> fitted({"level": np.ones(2), "slope": np.zeros(2)}, np.array([0.1, 0.3]), 0.001)["slope"] is None
    True
    """
    weighted = np.array([*design.values(), misfit]) / error
    weighted = weighted[:, np.isfinite(weighted).all(0)]
    x, y = weighted[:-1].T, weighted[-1]
    covariance = np.linalg.inv(x.T @ x + np.eye(len(design)))  # the identity keeps a loose residual near zero
    values, errors = (covariance @ x.T @ y).tolist(), np.sqrt(covariance.diagonal()).tolist()
    return {name: value if sd < _LOOSE else None for name, value, sd in zip(design, values, errors, strict=True)}
