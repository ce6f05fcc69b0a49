"""Which of a field's samples disagree with the rest, and what the validation report shows."""

import re

import numpy as np
import pytest
from helpers import fresh, only

from pvtstore.fluid_types import GAS, OIL
from pvtstore.lab import CcePoint, Component, Sample, Saturation
from pvtstore.methods import CCE_METHODS
from pvtstore.model import field
from pvtstore.model.field import MeasuredSample, agreements

BLANK = MeasuredSample._make([None] * len(MeasuredSample._fields))._replace(type=OIL, left_out=frozenset())


def disagreements(samples):
    return field.disagreements(agreements(samples))


def column(psat, depths):
    pairs = zip(psat, depths, strict=True)
    return [BLANK._replace(fluid_id=str(i), psat_psia=p, depth_ft=depth) for i, (p, depth) in enumerate(pairs)]


def test_a_graded_column_agrees_with_itself_but_a_sample_that_lost_gas_does_not():
    depths = np.linspace(9000, 10400, 8)
    psat = 4000 * np.exp(-(depths - 9000) / 3000) * np.random.default_rng(0).normal(1, 0.005, 8)
    assert disagreements(column(psat, depths)) == []
    true, psat[1] = psat[1], 0.85 * psat[1]  # still well inside the column's range
    (odd,) = disagreements(column(psat, depths))
    assert (odd.fluid_id, odd.quantity, odd.by_depth) == ("1", "psat_psia", True)
    assert odd.expected == pytest.approx(true, rel=0.02)


@pytest.mark.parametrize("cluster", [5, 20])
@pytest.mark.parametrize("far", [[2515], [2515, 2530]])
def test_samples_from_a_few_feet_do_not_condemn_sound_ones_far_below(cluster, far):
    depths = [*np.linspace(9000, 9052, cluster), *(9600 + 10 * np.arange(len(far)))]
    psat = [*np.linspace(2500, 2550, cluster), *far]
    assert disagreements(column(psat, depths)) == []
    psat[2] = 2000
    assert [odd.fluid_id for odd in disagreements(column(psat, depths))] == ["2"]


def test_a_rejected_sample_is_neither_judged_nor_a_witness():
    samples = column([3000, 3010, 2400], [None] * 3)
    samples[0] = samples[0]._replace(left_out=frozenset({"psat_psia"}))
    assert (disagreements(samples), agreements(samples)[0].samples) == ([], 2)


@pytest.mark.parametrize(
    ("psat", "expected"),
    [([3000, 3010, 2400], ["2"]), ([3000, 3001, 3060], []), ([3000, 2000], []), ([2000, 3000, 4000, 5000], [])],
)
def test_without_depths_samples_are_set_against_the_median(psat, expected):
    gas_cap = BLANK._replace(fluid_id="gas", psat_psia=9000.0, type=GAS)
    assert [odd.fluid_id for odd in disagreements([*column(psat, [None] * len(psat)), gas_cap])] == expected


def test_an_auditors_page_names_what_is_predicted_but_could_not_be_checked(oils):
    archive = fresh(only(oil, Sample, Component, Saturation, CcePoint) for oil in oils[:3])
    unchecked = archive.report(archive.summary("10001")).split("has them to check against: ")[1].split("</p>")[0]
    assert ("Bo at Psat" in unchecked, "Oil viscosity" in unchecked, "P2" in unchecked) == (True, True, False)


def test_the_validation_report_gives_each_method_one_colour_and_says_what_it_leaves_out(oils):
    archive = fresh(oils[:8])
    page = archive.report(archive.validate(tests=["psat", "cce"]))
    keys = set(re.findall(r'style="color:(#\w+)"></i>([\w-]+)(?:<|: worst)', page.partition("Fingerprint")[0]))
    assert sorted(method for _, method in keys) == sorted(CCE_METHODS)
    assert len({colour for colour, _ in keys}) == len(CCE_METHODS)
    assert re.search(r"Written on \d{4}-\d\d-\d\d", page)
    assert "Vr below Psat: Points above 2 are not scored" in page


def test_the_validation_report_names_its_units_and_shows_the_worst(small, run, tmp_path):
    validation = small.validate(["eos"])
    page = small.report(validation)
    assert "Mean deviation (psi)" in page
    assert "from version 1 of pvtstore.db" in page
    assert not re.search(r"\b(vr1|vr2|rho_sat)\b", page)
    for code, score in validation.scores.items():
        found = [trial.comparisons[code] for trial in validation.trials if code in trial.comparisons]
        section = page.split(f"<h2>{score.title}, by fluid")[1].split("<h2>")[0]
        assert f"worst {max(one.mape for one in found):.3g}%" in section
    lab = [trial.comparisons["vr2"].lab for trial in validation.trials]
    parity = page.split(f"<h2>{validation.scores['vr2'].title}, by fluid")[1].split("</figure>")[0]
    assert parity.count("h0") > 0.95 * len(np.unique(np.concatenate(lab)))
    (tmp_path / "mine.html").write_text("notes")
    assert "--force" in run("validate", "--method", "eos", "--report", "mine.html", fails=True)
    assert (tmp_path / "mine.html").read_text() == "notes"
