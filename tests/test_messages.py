"""Messages in either system of units, and the one rule for the names of fields."""

import pickle
import re
from dataclasses import replace

from helpers import changed, fresh, misread

from pvtstore.lab import CcePoint, DlPoint, Sample, Saturation, SeparatorTest, ViscosityPoint
from pvtstore.messages import Message

IN_FIELD_UNITS = re.compile(r"\d (psia|F|g/cm3|scf/stb|per psi)\b")


def test_metric_changes_only_the_quantities():
    words = Message(
        "{well}: Vr of {vr} at {p_psia:,.1f}, {t_degF}, {rho_g_cm3}, {gor_scf_stb} and {co_per_psi:.3g}.",
        well="W-7 8660 ft {0}",
        vr=1.02,
        p_psia=1450.4,
        t_degF=-40,
        rho_g_cm3=0.7512,
        gor_scf_stb=561,
        co_per_psi=14.2e-6,
    )
    assert (
        words == "W-7 8660 ft {0}: Vr of 1.02 at 1,450.4 psia, -40 F, 0.7512 g/cm3, 561 scf/stb and 1.42e-05 per psi."
    )
    in_metric = "W-7 8660 ft {0}: Vr of 1.02 at 100 bara, -40 C, 751.2 kg/m3, 99.9 Sm3/Sm3 and 0.000206 per bar."
    assert words.metric == pickle.loads(pickle.dumps(words)).metric == in_metric


def test_every_flag_of_spoilt_oils_is_stored_in_both_systems_with_its_unit(oils):
    slips = [
        (Sample, "gor_scf_stb"), (Sample, "temperature_degF"), (Saturation, "psat_psia"), (Saturation, "rho_sat_g_cm3"),
        (CcePoint, "pressure_psia"), (DlPoint, "rsd_scf_stb"), (SeparatorTest, "gor_scf_stb"),
        (SeparatorTest, "bo_sat"), (ViscosityPoint, "pressure_psia"),
    ]  # fmt: skip

    def spoilt(oil, kind, name):
        return changed(oil, kind, lambda row: {name: getattr(row, name) and 6.9 * getattr(row, name)})

    archive = fresh(spoilt(oil, *slip) for oil, slip in zip(oils, slips, strict=False))
    flags = [flag for flag in archive.qc() if IN_FIELD_UNITS.search(flag.message)]
    assert len({flag.check for flag in flags}) >= 8
    assert [flag.message for flag in flags if IN_FIELD_UNITS.search(flag.message.metric)] == []
    assert all(flag.unit for flag in flags if flag.value is not None)


def test_a_users_words_and_both_ends_of_a_range_survive_metric(small, run, oils):
    well = "W-7 8660 ft"
    fluid, pressure = misread(replace(oils[50], fluid_id=well), 2, 1.01)
    small.add([fluid])
    run("override", "--fluid", well, "--pressure", pressure, "--reject", "--reason", "gauge stuck at 100 psia")
    (flag,) = [flag for flag in run("qc", "--units", "metric", "--format", "json") if flag["check"] == "rejected"]
    assert re.fullmatch(r"An engineer rejected the point at [\d.]+ bara: gauge stuck at 100 psia", flag["message"])
    refusal = run("summary", "--fluid", well, "--units", "metric", "--temperature", 300, fails=True)
    assert "300 C is not a possible reservoir temperature. Give 4.4 C to 232.2 C." in refusal
    assert well in run("summary", "--fluid", well, "--units", "metric", "--api", 11, fails=True)


def test_spellings_of_a_field_are_one_but_two_blocks_are_not(oils):
    names = ["Block 21/1", "block 21-1", "Block 2/11", "Åsgard", "ASGARD"]
    archive = fresh(
        misread(changed(oil, Sample, lambda _, name=name: {"field": name}), 2, 1.01)[0]
        for oil, name in zip(oils, names, strict=False)
    )
    sizes = {"ASGARD": 2, "Block 21/1": 2, "Block 2/11": 1}
    assert dict(archive.fields()) == sizes
    for view in ("fluids", "open_flags"):
        counted = f"SELECT field, count(DISTINCT fluid_id) FROM {view} GROUP BY field"
        assert dict(archive.snapshot.connection.exec_driver_sql(counted).all()) == sizes
