"""Every set of an oil's measurements that is enough, as a file, as options and as a data frame."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import fresh

from pvtstore import Given
from pvtstore.errors import PredictionError, UnansweredWarning
from pvtstore.lab import Fluid, Sample

# Each measurement's heading in a file, its option, and the key result that gives it back.
WAYS = {
    "gor": ("GOR (scf/stb)", "--gor", "rs_scf_stb"),
    "api": ("API", "--api", None),
    "gas_gravity": ("Gas gravity", "--gas-gravity", None),
    "psat": ("Psat (psia)", "--psat", "psat_psia"),
    "density": ("Saturated density (g/cm3)", "--density", "density_g_cm3"),
}
# Each key result's column in a frame, with a place for the end of its band.
COLUMNS = {
    "psat_psia": "psat{}_psia", "bo": "bo_sat{}", "rs_scf_stb": "rs_sat{}_scf_stb",
    "density_g_cm3": "density_sat{}_g_cm3", "viscosity_cp": "viscosity_sat{}_cp",
    "compressibility_per_psi": "compressibility_sat{}_per_psi",
}  # fmt: skip


def is_enough(names):
    return {"gor", "api"} <= names or ("psat" in names and bool(names & {"gor", "api", "gas_gravity"}))


SUBSETS = [frozenset(names) for size in range(2, 6) for names in combinations(WAYS, size) if is_enough(set(names))]


@pytest.fixture(scope="module")
def alone():
    with fresh([]) as archive:
        yield archive


def drawn_oil(alone, seed):
    random = np.random.default_rng(seed)
    flash = {"gor": round(random.uniform(200, 1200)), "api": round(random.uniform(26, 42), 1)}
    flash["gas_gravity"] = round(random.uniform(0.72, 1.0), 3)
    given = Given(gor_scf_stb=flash["gor"], api=flash["api"], gas_gravity=flash["gas_gravity"])
    cce = alone.predict(Fluid("W"), temperature_degF=200, given=given)
    return flash | {
        "psat": round(cce.psat_psia * random.uniform(0.9, 1.1)),
        "density": round(cce.rho_sat_g_cm3 * 1.005, 4),
    }


def band_of(row, name):
    low, high = (row[COLUMNS[name].format(end)] for end in ("_low", "_high"))
    return 0 if pd.isna(low) else np.log(high / low)


def test_every_subset_has_one_answer_which_honours_it_and_narrows_with_more(alone, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    oil = drawn_oil(alone, 0)
    table = pd.DataFrame([
        {"Fluid ID": f"W{i:02d}", "Temperature (F)": 200} | {WAYS[name][0]: oil[name] for name in names}
        for i, names in enumerate(SUBSETS)
    ])  # fmt: skip
    table.to_csv("wells.csv", index=False)
    from_frame = dict(zip(SUBSETS, alone.estimate_frame(table).to_dict("records"), strict=True))
    from_file = run("summary", "--input", "wells.csv", "--format", "json")
    for names, filed in zip(SUBSETS, from_file, strict=True):
        options = [word for name in names for word in (WAYS[name][1], oil[name])]
        (typed,) = run("summary", "--temperature", 200, *options, "--format", "json")
        expected = {name: from_frame[names][COLUMNS[name].format("")] for name in COLUMNS}
        for answer in (filed, typed):
            assert {name: answer["at_psat"][name] for name in COLUMNS} == pytest.approx(expected, rel=1e-4), names
        assert all(expected[WAYS[name][2]] == pytest.approx(oil[name]) for name in names if WAYS[name][2]), names
    wider = {
        (*sorted(fewer), "+", *(more - fewer), name): (round(before, 3), round(after, 3))
        for fewer in SUBSETS
        for more in SUBSETS
        if fewer < more and len(more - fewer) == 1
        for name in COLUMNS
        if (after := band_of(from_frame[more], name)) > 1.15 * (before := band_of(from_frame[fewer], name)) + 1e-3
    }
    assert wider == {}


def test_with_no_conditions_the_bands_cover_a_flash_and_a_usual_separator(alone):
    numbers = {"gor_scf_stb": 1500, "api": 42, "gas_gravity": 0.85}
    unstated = alone.summary(Fluid("W"), temperature_degF=230, given=Given(**numbers))
    for stated in (
        {"given": Given(**numbers, gor_basis="flash")},
        {"given": Given(**numbers), "separator": ((114.7, 90),)},
    ):
        found = alone.summary(Fluid("W"), temperature_degF=230, **stated).bo.endpoints
        assert all(
            unstated.bo.endpoints[n].low < found[n].value < unstated.bo.endpoints[n].high
            for n in ("psat_psia", "bo_sat")
        )
    assert unstated.bo.endpoints["rs_sat_scf_stb"].value == pytest.approx(1500)


def test_co2_and_h2s_lower_psat_against_nitrogen_at_one_gas_gravity(alone):
    def psat(**impurities):
        return alone.predict(
            Fluid("W", (Sample(temperature_degF=200, gor_scf_stb=600, api=35, gas_gravity=0.95, **impurities),))
        ).psat_psia

    assert psat(h2s_mol_pct=20) < psat(co2_mol_pct=20) < psat(n2_mol_pct=20)
    assert psat(n2_mol_pct=20) > 1.3 * psat()
    assert psat(co2_mol_pct=1.5, n2_mol_pct=0.7, h2s_mol_pct=0) == pytest.approx(psat(), rel=0.03)


def test_a_gor_of_zero_is_a_dead_oil(alone):
    """By the API's table 6A, an oil of 30 API expands by 5.4% from 60 to 180 F."""
    estimate = alone.summary(Fluid("D"), temperature_degF=180, given=Given(gor_scf_stb=0, api=30))
    found = {result.quantity: result.value for result in estimate.results}
    assert (estimate.study.summary.kind, found["rs_scf_stb"], found["psat_psia"]) == ("dead oil", 0, pytest.approx(15))
    assert found["bo"] == pytest.approx(1.054, abs=0.008)


def test_one_fluid_that_cannot_be_answered_does_not_stop_the_others(alone):
    sound, bare = (
        Fluid("A", (Sample(temperature_degF=200, gor_scf_stb=600, api=35),)),
        Fluid("B", (Sample(temperature_degF=200, api=35),)),
    )
    with pytest.warns(UnansweredWarning, match="Fluid B cannot be predicted"):
        assert [estimate.cce.fluid_id for estimate in alone.summaries([bare, sound])] == ["A"]
    assert "too little data" in alone.unanswered["B"]
    with pytest.raises(PredictionError, match="too little data"):
        alone.summary(bare)
