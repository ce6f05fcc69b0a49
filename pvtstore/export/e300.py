"""A regressed equation of state, as Eclipse 300 keywords. Users' text appears only in comments."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.export.deck_text import Check, about, check_table, comment, printed
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.tuned_eos import Comparison, TunedEos, tuned_eos
from pvtstore.physics import constants as c
from pvtstore.physics.eos import Mixture
from pvtstore.physics.forms import PR_OMEGA_A, PR_OMEGA_B
from pvtstore.physics.interactions import Interactions
from pvtstore.physics.lbc import Lbc
from pvtstore.physics.lumping import boiling_points, parachors
from pvtstore.physics.regression import Observation
from pvtstore.report.words import separator_words
from pvtstore.units import System, converted, shown

_UNITS = {
    "field": "FIELD units: psia, TCRIT and TBOIL in R, RTEMP in F, VCRIT in ft3/lbmol.",
    "metric": "METRIC units: barsa, TCRIT and TBOIL in K, RTEMP in C, VCRIT in m3/kmol.",
}
_KIJ_DECIMALS = 5  # so that a row of BIC fits on one line of 132 characters, as NeqSim needs
_WORDS = {
    "psat_psia": "Psat",
    "rho_sat_g_cm3": "Density",
    "relative_volume": "Vr",
    "bod": "Bod",
    "rsd_scf_stb": "Rsd",
    "oil_density_g_cm3": "Oil density",
    "bo_sat": "Bo",
    "gor_scf_stb": "GOR",
    "sto_sg": "Oil gravity",
    "viscosity_cp": "Viscosity",
}
_TESTS = {
    "psat_psia": "CCE",
    "rho_sat_g_cm3": "CCE",
    "relative_volume": "CCE",
    "bod": "DL",
    "rsd_scf_stb": "DL",
    "oil_density_g_cm3": "DL",
    "viscosity_cp": "Viscosity",
}
_CONTRADICTIONS = (
    "separator_mass_balance", "density_consistency", "psat_vs_eos", "density_vs_eos", "separator_vs_eos",
    "flash_vs_eos", "separator_vs_dl", "separator_vs_flash", "bo_vs_gor", "psat_vs_gor",
)  # fmt: skip


class PoorMatch(UserWarning):
    """An exported fluid misses one of the oil's main measured results."""


def e300(estimate: BestEstimate, system: System, components: int | None = None) -> str:
    """Write the regressed fluid, with at most `components`. Warns with `PoorMatch` if it cannot match the oil."""
    eos = _as_printed(tuned_eos(estimate, components), system)
    comparisons, groups = eos.comparisons(), eos.lumping.groups
    if warning := _warning(estimate, comparisons, lumped=components is not None):
        warnings.warn(warning, PoorMatch, stacklevel=2)
    lumps = [f"{group.name} is {' + '.join(group.members)}" for group in groups if len(group.members) > 1]
    header = comment(
        "Written by pvtstore.",
        _UNITS[system],
        *about(estimate, system),
        f"Peng-Robinson (1978) with volume shift, regressed to the tests below. RUNSPEC needs COMPS {len(groups)}. "
        "VCRIT and LBCCOEF are tuned to viscosity. TBOIL and PARACHOR are estimates.",
        f"PLUS1 to PLUS3 are the parts of C12+. The regression moved their molar mass by "
        f"{100 * np.expm1(eos.changes['plus_ln_mw']):+z.1f}%.",
        f"Lumped: {'; '.join(lumps)}." if lumps else "",
        f"WARNING: {warning}" if warning else "",
    )
    return "\n".join([*header, *_check_tables(comparisons, system), *_keywords(eos, system), ""])


def _scales(system: System) -> dict[str, float]:
    """Return the deck's unit in one degree R, psia and ft3/lbmol."""
    if system == "field":
        return {"temperature": 1.0, "pressure": 1.0, "volume": 1.0}
    return {"temperature": 1 / 1.8, "pressure": converted("_psia", 1, system), "volume": c.LB_FT3_PER_G_CM3 / 1000}


def _as_printed(eos: TunedEos, system: System) -> TunedEos:
    """Round the fluid as the deck prints it, so that the checks see what a simulator will."""
    model, scale = eos.fluid.model, _scales(system)

    def rounded(values: Floats, unit: str) -> Floats:
        return printed(values * scale[unit]) / scale[unit]

    return replace(
        eos,
        fluid=Mixture(
            replace(
                model,
                mw=printed(model.mw),
                tc_degR=rounded(model.tc_degR, "temperature"),
                pc_psia=rounded(model.pc_psia, "pressure"),
                acentric=printed(model.acentric),
                shift=printed(model.shift),
                kij=Interactions.of(model.kij.matrices.round(_KIJ_DECIMALS)),
            ),
            printed(eos.fluid.z),
        ),
        viscosity=Lbc(
            critical_volume=rounded(eos.viscosity.critical_volume, "volume"),
            coefficients=printed(eos.viscosity.coefficients),
        ),
    )


def _keywords(eos: TunedEos, system: System) -> list[str]:
    model, scale = eos.fluid.model, _scales(system)
    rows = eos.lumping.rows
    by_component = {
        "MW": model.mw,
        "TCRIT": model.tc_degR * scale["temperature"],
        "PCRIT": model.pc_psia * scale["pressure"],
        "VCRIT": eos.viscosity.critical_volume * scale["volume"],
        "ACF": model.acentric,
        "OMEGAA": np.full_like(model.mw, PR_OMEGA_A),
        "OMEGAB": np.full_like(model.mw, PR_OMEGA_B),
        "SSHIFT": model.shift,
        "TBOIL": boiling_points(model) * scale["temperature"],
        "PARACHOR": parachors(model, eos.lumping),
        "ZI": eos.fluid.z,
    }
    kij = model.kij.matrices[:, :, 0]
    triangle = [" ".join(f"{kij[i, j]:z.{_KIJ_DECIMALS}f}".rstrip("0") for j in rows[:n]) for n, i in enumerate(rows)]
    lines = ["", "NCOMPS", f"  {len(rows)} /"]
    lines += ["", "EOS", "  PR /", "PRCORR"]  # NeqSim looks for PRCORR on the very next line
    lines += ["", "RTEMP", f"  {converted('_degF', eos.temperature_degF, system):.7g} /"]
    lines += _keyword("CNAMES", [f"'{group.name}'" for group in eos.lumping.groups])
    for name, values in by_component.items():
        lines += _keyword(name, [f"{value:z.7g}" for value in values[rows, 0]])
    lines += _keyword("BIC", triangle[1:])
    return lines + _keyword("LBCCOEF", [f"{value:z.7g}" for value in eos.viscosity.coefficients[:, 0]])


def _keyword(name: str, records: Sequence[str]) -> list[str]:
    return ["", name, *(f"  {record}" for record in records), "/"]


def _test_of(observation: Observation, system: System) -> str:
    return _TESTS.get(observation.quantity) or f"Flashed through {separator_words(observation.separator, system)}"


def _check_tables(comparisons: Sequence[Comparison], system: System) -> list[str]:
    tests: dict[str, list[Check]] = {}
    for observation, simulated in comparisons:
        quantity, pressure = observation.quantity, observation.pressure_psia
        name = ", ".join(filter(None, [_WORDS[quantity], shown(quantity, system).label]))
        if pressure:
            name += f", at {converted('_psia', pressure, system):.6g}"
        elif quantity in _TESTS and quantity != "psat_psia":
            name += ", at Psat"
        check = Check(
            quantity=name,
            target=converted(quantity, observation.value, system),
            deck=converted(quantity, simulated, system),
            basis="measured" if observation.measured else "predicted",
        )
        tests.setdefault(_test_of(observation, system), []).append(check)
    lines = []
    for test, checks in tests.items():
        _, *table = check_table(checks)
        lines += ["--", *comment(f"{test}:"), *table]
    return lines


def _warning(estimate: BestEstimate, comparisons: Sequence[Comparison], *, lumped: bool) -> str:
    """Name the measured results that the fluid misses, and any QC flag that may be the cause."""
    misses = [f"{_WORDS[one.observation.quantity]} by {100 * one.miss:+.1f}%" for one in comparisons if one.is_off]
    if not misses:
        return ""
    causes = [
        flag.message for flag in estimate.study.qc_flags if flag.check_code in _CONTRADICTIONS and not flag.blocks
    ]
    why = "No physical Peng-Robinson fluid of this composition was found that gives all its results together."
    if causes:
        why = f"Its own lab data may forbid a match. {' '.join(causes)}"
    advice = " More components may do better." if lumped else ""
    return f"The e300 fluid of {estimate.cce.fluid_id} misses the measured {', and '.join(misses)}. {why}{advice}"
