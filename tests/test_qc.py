"""Each check raises its flag on data made to fail it, and keeps the right data out."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from helpers import BENCHMARK_ARCHIVE, changed, made_of, misread, only, untested
from scipy.optimize import curve_fit

from pvtstore.lab import BoPoint, CcePoint, Component, DlPoint, Fluid, Sample, Saturation, SeparatorTest
from pvtstore.model.derivation import derive
from pvtstore.physics.tait import Tait, fit_tait
from pvtstore.qc.checks import CHECKS, TOLERANCES


def scaled(kind, name, factor, where=lambda row: True):
    return lambda oil: changed(
        oil, kind, lambda r: {name: getattr(r, name) * factor} if where(r) and getattr(r, name) else {}
    )


def setting(kind, **values):
    return lambda oil: changed(oil, kind, lambda _: values)


def plus(**values):
    return lambda oil: changed(oil, Component, lambda r: values if r.component == "C12+" else {})


def psat_of(oil):
    return oil.all(Saturation)[0].psat_psia


def scattered(oil):
    for step, factor in zip(range(9, 17), [1.05, 0.96, 1.09, 0.93, 1.12, 0.9, 1.07, 0.94], strict=True):
        oil = misread(oil, step, factor)[0]
    return oil


FAULTS = [
    ("incomplete", "fail", lambda oil: only(oil, Sample, CcePoint)),
    ("incomplete", "fail", setting(Sample, temperature_degF=None)),
    ("unknown_component", "fail", lambda oil: oil.adding(Component(component="mud", mol_pct=0.1))),
    ("conflicting_rows", "fail", lambda oil: oil.adding(Sample(api=11.0))),
    ("temperature_range", "fail", setting(Sample, temperature_degF=-279.0)),  # Celsius taken as kelvin
    ("composition_total", "warn", scaled(Component, "mol_pct", 1.01)),
    ("composition_total", "fail", scaled(Component, "mol_pct", 0.95)),
    ("molar_mass_range", "fail", plus(mw=0.35)),  # kg/mol
    ("gravity_range", "fail", plus(sg=35.0)),
    ("watson_k_range", "warn", plus(mw=480.0, sg=0.83)),
    ("plus_estimated", "warn", plus(mw=None, sg=None)),
    ("flash_range", "fail", setting(Sample, api=0.85)),
    ("not_an_oil", "fail", setting(Saturation, dew_point=True)),
    ("not_an_oil", "fail", lambda _: made_of("gas", 220, (140, 0.78), C1=78, C2=8, C3=8)),
    ("eos_failed", "fail", lambda _: made_of("dead", 150, C6=1)),
    ("psat_vs_eos", "fail", lambda oil: scaled(Saturation, "psat_psia", 1 / 14.5)(untested(oil))),
    ("psat_missing", "fail", lambda oil: only(untested(oil), Sample, Component).adding(oil.all(CcePoint)[0])),
    ("psat_agreement", "warn", scaled(DlPoint, "pressure_psia", 1.02)),
    ("psat_agreement", "fail", scaled(Saturation, "psat_psia", 1.06)),
    ("pressure_range", "fail", lambda oil: oil.adding(CcePoint(pressure_psia=5e5, relative_volume=0.97))),
    ("volume_reversal", "fail", lambda oil: misread(oil, 6, 1.05)[0]),
    ("tait_outlier", "fail", lambda oil: misread(oil, 2, 1.003)[0]),
    ("y_outlier", "fail", lambda oil: misread(oil, 13, 1.03)[0]),
    (
        "point_vs_eos",
        "fail",
        lambda oil: untested(oil).adding(CcePoint(pressure_psia=psat_of(oil) + 1000, relative_volume=0.9)),
    ),
    ("no_fit", "fail", scattered),
    (
        "compressibility_range",
        "fail",
        lambda oil: changed(
            oil, CcePoint, lambda r: {"relative_volume": max(r.relative_volume, 1 - (1 - r.relative_volume) / 20)}
        ),
    ),
    ("density_consistency", "warn", scaled(Saturation, "rho_sat_g_cm3", 1.02)),
    ("density_vs_eos", "fail", scaled(Saturation, "rho_sat_g_cm3", 1.3)),
    ("dl_reversal", "fail", scaled(DlPoint, "bod", 1.3, lambda r: r.pressure_psia < 20)),
    ("dl_mass_balance", "fail", setting(DlPoint, gas_gravity=2.4)),
    ("separator_mass_balance", "fail", scaled(SeparatorTest, "gor_scf_stb", 0.3)),
    ("separator_vs_dl", "fail", scaled(SeparatorTest, "bo_sat", 1.4)),
    ("stock_tank_bo", "fail", setting(SeparatorTest, stock_tank_bo=1.362)),
    ("bo_range", "fail", lambda oil: oil.adding(BoPoint(pressure_psia=900.0, bo=0.7))),
]


@pytest.fixture
def oil(oils):
    assert not derive(oils[:1], TOLERANCES)[0].qc_flags
    return oils[0]


@pytest.mark.parametrize(("code", "severity", "spoil"), FAULTS, ids=[fault[0] for fault in FAULTS])
def test_a_fault_is_flagged(oil, code, severity, spoil):
    study = derive([spoil(oil)], TOLERANCES)[0]
    assert (code, severity) in {(flag.check_code, flag.severity) for flag in study.qc_flags}
    if severity == "fail" and CHECKS[code].blocks in ("fluid", "psat", "cce"):
        assert not study.summary.has_cce
        assert study.summary.qc_state == "fail"


def test_every_check_has_a_fault_above_or_a_test_of_the_store():
    assert CHECKS.keys() - {fault[0] for fault in FAULTS} == {"rejected", "duplicate_study"}


def test_a_misread_point_is_left_out_and_the_rest_is_used(oil):
    spoilt, pressure = misread(oil, 3, 0.92)
    without = replace(oil, records=tuple(r for r in oil.records if getattr(r, "pressure_psia", 0) != pressure))
    flagged, clean = derive([spoilt, without], TOLERANCES)
    assert [flag.pressure_psia for flag in flagged.qc_flags] == [pressure]
    assert flagged.fit == pytest.approx(clean.fit)
    assert flagged.summary.has_cce


def test_repeated_pressures_are_kept(oil):
    again = [replace(point, relative_volume=point.relative_volume + 1e-4) for point in oil.all(CcePoint)[2::10]]
    study = derive([oil.adding(*again)], TOLERANCES)[0]
    assert not study.qc_flags
    assert study.fit.p2_psia == pytest.approx(derive([oil], TOLERANCES)[0].fit.p2_psia, rel=1e-3)


def test_a_study_that_stops_short_of_twice_its_volume_is_usable(oil):
    short = replace(oil, records=tuple(r for r in oil.records if getattr(r, "relative_volume", 0) < 1.55))
    cut, whole = derive([short, oil], TOLERANCES)
    assert cut.summary.has_cce
    assert cut.fit.p2_psia == pytest.approx(whole.fit.p2_psia, rel=0.01)


def test_a_check_without_its_inputs_is_not_checked(oil):
    assert {"tait_outlier", "dl_reversal"} <= set(derive([untested(oil)], TOLERANCES)[0].summary.not_checked.split())


def test_a_cce_with_no_sample_is_still_screened(oil):
    spoilt, pressure = misread(only(oil, CcePoint), 3, 0.92)
    assert {flag.pressure_psia for flag in derive([spoilt], TOLERANCES)[0].qc_flags} == {None, pressure}


def test_the_tait_fit_agrees_with_scipys():
    pressure = np.linspace(2300, 8000, 14)
    volume = Tait(2000, 0.083, 2600).relative_volume(pressure) + np.random.default_rng(0).normal(0, 3e-5, 14)
    expected = curve_fit(lambda p, c, d: Tait(2000, c, d).relative_volume(p), pressure, volume, (0.09, 3000))[0]
    assert fit_tait(2000, pressure, volume)[0].relative_volume(pressure) == pytest.approx(
        Tait(2000, *expected).relative_volume(pressure), abs=1e-6
    )


def test_planted_faults_are_found_and_little_else(benchmark_archive):
    with (BENCHMARK_ARCHIVE / "planted_faults.csv").open() as file:
        planted = {(row["fluid_id"], float(row["pressure_psia"])) for row in csv.DictReader(file)}
    flagged = {(flag.fluid_id, flag.pressure_psia) for flag in benchmark_archive.qc() if flag.pressure_psia}
    assert len(flagged & planted) >= 0.95 * len(planted)
    assert len(flagged - planted) <= 0.002 * (11_809 - len(planted))


def test_one_study_under_two_ids_is_flagged_and_never_its_own_neighbour(small, oils):
    small.add([Fluid("copy", oils[0].records)])
    assert {flag.fluid_id for flag in small.qc() if flag.check == "duplicate_study"} == {"10001", "copy"}
    assert "copy" not in {neighbour.fluid_id for neighbour in small.predict("10001").neighbours}


def test_a_tolerance_is_a_versioned_setting(small, oils):
    small.add([misread(oils[50], 2, 1.003)[0]])
    assert "tait_outlier" in {flag.check for flag in small.qc(["10051"])}
    small.change_settings({"qc.tait_outlier.fail": 1.0}, "a rough cell")
    assert "tait_outlier" not in {flag.check for flag in small.qc(["10051"])}
    small.as_of = 2
    assert small.settings()["qc.tait_outlier.fail"] == 0.15
    assert "tait_outlier" in {flag.check for flag in small.qc(["10051"])}
