"""Gas condensates, wet gases and dry gases, by the same machinery as oils."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from helpers import ROOT, changed, fresh, made_of, only

from pvtstore import Given, read_files
from pvtstore.errors import PredictionError
from pvtstore.lab import CcePoint, Component, CvdPoint, Fluid, Sample, Saturation
from pvtstore.model.evaluation.scoring import compare
from pvtstore.physics.characterisation import characterise
from pvtstore.physics.experiments import SaturatedFluid, constant_volume_depletion
from pvtstore.physics.natural_gas import dak_z
from pvtstore.physics.slate import Slate
from pvtstore.synthetic import synthetic_gases


@pytest.fixture(scope="module")
def gases():
    return read_files([ROOT / "benchmarks" / "gas"]).fluids


@pytest.fixture(scope="module")
def archive(gases, oils):
    with fresh(
        [
            *gases[:50],
            *(replace(oil, records=(replace(oil.sample, synthetic=None), *oil.records[1:])) for oil in oils[:3]),
        ]
    ) as archive:
        yield archive


@pytest.fixture(scope="module")
def alone():
    with fresh([]) as archive:
        yield archive


def condensates(gases):
    return [gas for gas in gases if gas.all(CvdPoint) and gas.all(Component)]


def test_sound_gases_pass_and_have_only_gases_as_neighbours(archive, gases):
    assert not [flag for flag in archive.qc() if flag.severity == "fail"]
    ids = {gas.fluid_id for gas in gases}
    assert {neighbour.fluid_id for neighbour in archive.predict("30001").neighbours} <= ids
    assert not {neighbour.fluid_id for neighbour in archive.predict("10001").neighbours} & ids


def test_neighbours_beat_the_equation_of_state_and_the_bands_hold(archive):
    lines = archive.validate(["lim", "eos"], tests=["cce", "cvd"]).lines()
    found = {(line.method, line.property): line.statistics for line in lines if line.tiers == "all"}
    for name in ("z", "gas_vr", "max_liquid", "cvd_produced", "c7_plus"):
        assert found["lim", name].mean < 0.8 * found["eos", name].mean, name
        assert found["lim", name].coverage_pct > 75, name


def test_a_gas_is_stored_incrementally_as_it_is_rebuilt(gases):
    with fresh(gases[:4]) as archive:
        archive.add([*gases[4:7], *synthetic_gases(2)])
        archive.retract("30002", "A test")
        assert archive.verify() == []


def test_the_best_estimate_gives_back_the_labs_curves(archive, gases):
    for gas in condensates(gases[:50])[:4]:
        for test in ("cce", "cvd"):
            prediction = archive.summary(gas.fluid_id).tests[test]
            lab, ours = prediction.lab.columns, prediction.curves.at(prediction.lab.pressure_psia)
            liquid, z = lab["liquid_pct_of_vsat"], lab["gas_z"]
            assert np.nanmean(np.abs(ours["liquid_pct_of_vsat"] - liquid)) < 0.04 * np.nanmax(liquid) + 0.05
            assert np.nanmax(np.abs(ours["gas_z"] / z - 1)) < 0.015


def test_the_columns_obey_the_material_balance_together(archive, gases):
    tests = archive.summary(only(condensates(gases[50:])[0], Sample, Component)).tests
    (cce,), (cvd,), dew = tests["cce"].tables, tests["cvd"].tables, tests["cce"].psat_psia
    first = dew / tests["cce"].endpoints["gas_z_sat"].value
    assert cce.pressure_psia * cce.relative_volume.value / cce.gas_z.value == pytest.approx(first)
    left = 1 - cvd.produced_mol_pct.value / 100
    assert cvd.pressure_psia / cvd.two_phase_z.value / first == pytest.approx(left)
    in_the_gas = (1 - cvd.liquid_pct_of_vsat.value / 100) * cvd.pressure_psia / cvd.gas_z.value / first
    assert (left >= in_the_gas - 1e-9).all() and (np.diff(left) > 0).all()


def test_a_cgr_a_gor_and_a_column_of_either_give_one_answer(alone, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "G.csv").write_text("Fluid ID,Temperature (F),CGR (stb/MMscf),API,Gas gravity\nG,250,80,52,0.74\n")
    typed = ("--api", 52, "--gas-gravity", 0.74, "--temperature")
    ways = [(*typed, 250, "--gor", 12_500), (*typed, 250, "--cgr", 80), ("--input", "G.csv")]
    ways.append((*typed, (250 - 32) / 1.8, "--cgr", 80 * 5.614583, "--units", "metric"))
    first, *others = (run("predict", "--test", "all", "--format", "json", *words)[0] for words in ways)
    assert (first["fluid_type"], first["cgr_stb_mmscf"]) == ("gas condensate", pytest.approx(80))
    assert [other["psat_psia"] for other in others] == pytest.approx([first["psat_psia"]] * 3, rel=1e-4)


def test_a_dry_gas_has_no_dew_point_and_the_z_of_standing_and_katzs_chart(alone):
    """Sutton's pseudo-critical point of a gravity of 0.65 is 365 R and 670 psia."""
    estimate = alone.summary(Fluid("dry"), temperature_degF=200, given=Given(gas_gravity=0.65))
    pressure = np.array([1000.0, 3000.0, 6000.0])
    assert (estimate.study.summary.kind, np.isnan(estimate.cce.psat_psia)) == ("dry gas", True)
    assert estimate.cce.curves.at(pressure)["gas_z"] == pytest.approx(dak_z(pressure / 670, 659.67 / 365), rel=0.015)


def test_acid_gas_lowers_z_as_wichert_and_aziz_found(alone):
    def z(method, **impurities):
        prediction = alone.predict(
            Fluid("G"), method, temperature_degF=150, given=Given(gas_gravity=0.85, **impurities)
        )
        return prediction.curves.at(np.array([2500.0]))["gas_z"][0]

    assert z("lim", co2_mol_pct=15, h2s_mol_pct=15) == pytest.approx(z("dak", co2_mol_pct=15, h2s_mol_pct=15), rel=0.02)
    assert z("lim", n2_mol_pct=30) > 1.1 * z("lim")


def test_a_dry_gas_recovers_what_its_p_over_z_implies(alone):
    conditions = {"temperature_degF": 200, "reservoir_pressure_psia": 5000, "abandonment_pressure_psia": 800}
    estimate = alone.summary(Fluid("dry"), given=Given(gas_gravity=0.65), **conditions)
    first, last = estimate.cce.curves.at(np.array([5000.0, 800.0]))["p_over_z_psia"]
    (recovery,) = (result for result in estimate.results if result.quantity == "gas_recovery_pct")
    assert recovery.low < recovery.value == pytest.approx(100 * (1 - last / first))
    with pytest.raises(PredictionError, match="--reservoir-pressure"):
        alone.summary(Fluid("dry"), given=Given(gas_gravity=0.65), **conditions | {"reservoir_pressure_psia": 700})


def series(alone, c7_plus_pcts, temperature_degF):
    fluids = [made_of("F", temperature_degF, (150, 0.79), C1=82 - pct, C2=9, C3=6, nC4=3) for pct in c7_plus_pcts]
    return [alone.summary(fluid) for fluid in fluids]


def test_results_are_continuous_from_a_volatile_oil_to_a_rich_condensate(alone):
    estimates = series(alone, np.arange(14.5, 8.4, -0.5), 250)
    assert [estimate.study.type.name for estimate in estimates[:: len(estimates) - 1]] == ["oil", "gas"]
    for richer, leaner in pairwise(estimates):
        for test, name, step in (
            ("cce", "psat_psia", 0.04),
            ("cce", "rho_sat_g_cm3", 0.05),
            ("separator", "bo_sat", 0.09),
        ):
            assert leaner.tests[test].endpoints[name].value == pytest.approx(
                richer.tests[test].endpoints[name].value, rel=step
            )


def test_results_are_continuous_from_a_lean_condensate_to_a_wet_gas(alone):
    estimates = series(alone, np.geomspace(0.8, 0.1, 9), 320)
    assert [estimate.study.summary.kind for estimate in estimates[:: len(estimates) - 1]] == [
        "gas condensate",
        "wet gas",
    ]
    curves = [estimate.cce.curves.at(np.array([500.0, 1500.0, 3000.0, 6000.0])) for estimate in estimates]
    for richer, leaner in pairwise(curves):
        assert leaner["gas_z"] == pytest.approx(richer["gas_z"], rel=0.005)
        assert leaner["liquid_pct_of_vsat"] == pytest.approx(richer["liquid_pct_of_vsat"], abs=0.2)


def test_cooling_a_condensate_or_enriching_it_drops_more_liquid(archive):
    def liquid(**what_if):
        return archive.summary("30001", **what_if).cce.endpoints["max_liquid_pct"].value

    own = archive.summary("30001")
    gor = own.tests["separator"].endpoints["rs_sat_scf_stb"].value
    assert liquid(temperature_degF=own.cce.temperature_degF + 40) < liquid() < liquid(recombine_gor_scf_stb=0.9 * gor)
    assert liquid(temperature_degF=own.cce.temperature_degF + 0.6) == pytest.approx(liquid(), rel=0.01)


def test_a_cce_of_densities_gives_the_same_z(alone, gases):
    gas = only(condensates(gases)[0], Sample, Component, Saturation, CcePoint)
    by_z = alone.summary(gas).cce
    density = dict(zip(by_z.lab.pressure_psia, by_z.curves.at(by_z.lab.pressure_psia)["density_g_cm3"], strict=True))
    weighed = changed(gas, CcePoint, lambda p: {"gas_z": None, "density_g_cm3": p.gas_z and density[p.pressure_psia]})
    assert alone.summary(weighed).cce.endpoints["gas_z_sat"].value == pytest.approx(
        by_z.endpoints["gas_z_sat"].value, rel=2e-3
    )


def test_a_volatile_oils_cvd_liquid_informs_its_shrinkage(alone):
    oil = made_of("V", 250, (190, 0.82), C1=58, C2=9, C3=6, nC4=4)
    fluid = SaturatedFluid.of(characterise(Slate.batch([alone.summary(oil).cce.slate])), np.array([250.0]))
    pressures = fluid.psat_psia * np.array([[0.85], [0.6], [0.35]])
    liquid = constant_volume_depletion(fluid, pressures).liquid_volume[1:, 0]

    def shrinkage(factor):
        rows = [
            CvdPoint(pressure_psia=p, liquid_pct_of_vsat=100 * factor * v)
            for p, v in zip(pressures[:, 0], liquid, strict=True)
        ]
        dl = alone.summary(oil.adding(Saturation(psat_psia=float(fluid.psat_psia[0])), *rows)).tests["dl"].curves
        return dl.at(pressures[1])["bod"][0] / dl.bod_sat

    assert shrinkage(0.94) / shrinkage(1.0) == pytest.approx(0.94, abs=0.02)


def test_real_condensates_are_inside_their_bands_with_no_archive(shared, alone):
    for gas in read_files([shared / "condensates"]).fluids:
        dew = alone.predict(only(gas, Sample, Component)).endpoints["psat_psia"]
        assert dew.low < gas.all(Saturation)[0].psat_psia < dew.high
        assert compare(alone.predict_tests([gas], ["cvd"])[0]["cvd"])["cvd_liquid"].coverage > 0.6


def test_a_real_condensates_own_cvd_is_given_back_near_its_critical_point_too(shared, alone):
    for gas in read_files([shared / "condensates"]).fluids:
        cvd = alone.summary(gas).tests["cvd"]
        lab, ours = cvd.lab.columns, cvd.curves.at(cvd.lab.pressure_psia)
        for column, points in (("liquid_pct_of_vsat", 0.6), ("produced_mol_pct", 0.5)):
            assert np.nanmean(np.abs(ours[column] - lab[column])) < points
