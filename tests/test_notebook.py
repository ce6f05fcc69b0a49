"""Results as reprs, data frames and plots."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from matplotlib.figure import Figure

from pvtstore import Archive, PvtstoreError
from pvtstore.lab import DlPoint

BAR = 14.503773773
MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def archive(oils):
    with Archive(":memory:") as archive:
        archive.add([*oils[:6], replace(oils[6], fluid_id=MARKUP)])
        archive.save([archive.predict("10001")])
        yield archive


CALLS = {
    "predict": lambda a: a.predict(MARKUP),
    "table": lambda a: a.bo("10001").table,
    "bo_many": lambda a: a.bo_many(["10001", MARKUP]),
    "predict_tests": lambda a: a.predict_tests(["10001"]),
    "one oil's tests": lambda a: a.predict_tests(["10001"])[0],
    "summary": lambda a: a.summary(MARKUP),
    "summaries": lambda a: a.summaries(["10001"]),
    "validate": lambda a: a.validate(["eos"], tests=["cce"]),
    "compare_bo": lambda a: a.compare_bo(["pr3"]),
    "best_measurements": lambda a: a.best_measurements("10001"),
    "neighbours": lambda a: a.neighbours("10001"),
    "distance": lambda a: a.distance("10001", "10002"),
    "settings": lambda a: a.settings(),
    "fluid": lambda a: a.fluid(MARKUP),
    "fluid_ids": lambda a: a.fluid_ids(),
    "studies": lambda a: a.studies(["10001"]),
    "status": lambda a: a.status(),
    "overview": lambda a: a.overview(),
    "search": lambda a: a.search("1000"),
    "versions": lambda a: a.versions(),
    "changes": lambda a: a.changes(),
    "history": lambda a: a.history("10001"),
    "add": lambda a: a.add([a.fluid("10001")], dry_run=True),
}


@pytest.mark.parametrize("call", CALLS)
def test_every_result_has_a_short_repr_safe_html_and_a_frame_in_either_units(archive, call):
    result = CALLS[call](archive)
    assert len(repr(result)) < 3000
    assert "<table" in result._repr_html_()
    assert MARKUP not in result._repr_html_()
    field, metric = result.to_frame(), result.to_frame(units="metric")
    assert field.shape == metric.shape
    assert len(field) > 0
    for name in field.filter(regex="_psia$"):
        np.testing.assert_allclose(metric[name.replace("_psia", "_bara")], field[name] / BAR)


def test_frames_hold_the_results_own_numbers(archive):
    many = archive.predict_many(["10001", "10002"])
    ends = many.to_frame().set_index("fluid_id").loc["10002", ["p2_psia", "p2_low_psia", "p2_high_psia"]]
    assert tuple(ends) == many[1].endpoints["p2_psia"]
    stages = archive.fluid("10001").all(DlPoint)
    lab = archive.predict_tests(["10001"], ["dl"])[0]["dl"].to_frame().dropna(subset="lab_bod")
    assert set(lab["lab_bod"]) == {stage.bod for stage in stages}
    saved = archive.history("10001").to_frame("metric").query("quantity == 'p2_bara'")
    assert saved["value"].item() == pytest.approx(many[0].p2_psia / BAR)
    assert "severity" in archive.qc(["10001"]).to_frame()
    with pytest.raises(PvtstoreError, match="'field' or 'metric'"):
        many.to_frame("SI")


def test_a_plot_draws_the_quantity_asked_for_on_the_axes_given(archive):
    prediction, axes = archive.bo("10001"), Figure().subplots()
    assert prediction.plot("rs_scf_stb", ax=axes, units="metric") is axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Pressure (bara)", "Rs (Sm3/Sm3)")
    assert axes.lines[0].get_ydata().max() == pytest.approx(prediction.endpoints["rs_sat_scf_stb"].value / 5.6146, 1e-4)
    overlaid = archive.predict_many(["10001", "10002"]).plot(ax=Figure().subplots())
    assert [text.get_text() for text in overlaid.get_legend().get_texts()] == ["10001", "10002"]
    for call, label in (("summary", "Bo"), ("fluid", "Relative volume"), ("table", "Bo"), ("validate", "Predicted Vr")):
        assert CALLS[call](archive).plot(ax=Figure().subplots()).get_ylabel() == label
    with pytest.raises(PvtstoreError, match="Choose from: bo, rs_scf_stb"):
        prediction.plot("colour")


def test_without_pandas_only_frames_are_refused():
    program = (
        "import sys; sys.modules['pandas'] = None; import pvtstore\n"
        "status = pvtstore.Archive(':memory:').status(); print(status._repr_html_()); status.to_frame()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "<table" in done.stdout
    assert "pip install pandas" in done.stderr.splitlines()[-1]


def test_a_frame_of_oils_becomes_a_frame_of_estimates_and_a_bad_row_says_why(empty):
    oils = pd.DataFrame(
        {"Fluid": ["0012", "bare"], "Temperature (C)": 90, "GOR (Sm3/Sm3)": [110, None], "API": [35, None]}
    ).assign(**{"Gas gravity": [0.8, None]})
    good, bare = empty.estimate_frame(oils, units="metric").to_dict("records")
    alone = empty.summary(empty.read([oils]).fluids[0]).results[0]
    assert (good["fluid_id"], good["psat_basis"], pd.isna(good["problem"])) == ("0012", "predicted", True)
    assert [good[f"psat{part}_bara"] * BAR for part in ("", "_low", "_high")] == pytest.approx(
        [alone.value, alone.low, alone.high]
    )
    assert "cannot be predicted" in bare["problem"]
    assert empty.status().fluids == 0
    assert list(empty.estimate_frame(oils.drop(columns="Fluid"))["fluid_id"]) == ["row 2", "row 3"]


def test_a_frame_may_mix_oils_and_gases_and_each_problem_is_the_real_one(empty):
    columns = ["Fluid", "Temperature (F)", "CGR (stb/MMscf)", "API", "Gas gravity", "Reservoir pressure (psia)"]
    rows = [
        ("no gravity", 200, 50, None, None, 5000),
        ("condensate", 200, 50, 52, 0.7, 5000),
        ("dry", 200, None, None, 0.6, 5000),
        ("depleted", 200, None, None, 0.6, 400),
    ]
    found = empty.estimate_frame(pd.DataFrame(rows, columns=columns), abandonment_pressure_psia=500).set_index(
        "fluid_id"
    )
    assert list(found.index) == [row[0] for row in rows]
    assert list(found["fluid_type"][1:3]) == ["gas condensate", "dry gas"]
    assert found.loc["condensate", "cgr_stb_mmscf"] == pytest.approx(50)
    assert (pd.isna(found.loc["dry", "psat_psia"]), found.loc["dry", "gas_recovery_pct"] > 80) == (True, True)
    assert "API" in found.loc["no gravity", "problem"]
    assert "above the abandonment pressure" in found.loc["depleted", "problem"]
    (problem,) = empty.estimate_frame(pd.DataFrame(rows[:1], columns=columns))["problem"]
    assert problem == found.loc["no gravity", "problem"]
    with pytest.raises(PvtstoreError, match="not a possible reservoir temperature"):
        empty.estimate_frame(pd.DataFrame(rows, columns=columns), temperature_degF=900)


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec((ROOT / "docs" / "notebooks.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0], names)
    assert list(names["estimates"]["fluid_id"]) == ["A", "B"]


def test_the_example_notebook_goes_from_reports_to_a_deck(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(shutil.copytree(ROOT / "docs" / "examples", tmp_path / "examples"))
    names = {}
    for cell in json.loads(Path("field-to-deck.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["estimates"]["problem"].isna().all()
    assert (names["estimates"]["psat_low_psia"] < names["estimates"]["psat_psia"]).all()
    assert "PVTO" in Path("N-9.inc").read_text(encoding="utf-8")
