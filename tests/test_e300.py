"""The e300 fluid, read back from its printed keywords by thermopack and a separate viscosity model."""

import re

import numpy as np
import pytest
from helpers import changed, untested

from pvtstore.errors import ExportError
from pvtstore.export.e300 import PoorMatch, e300
from pvtstore.intake.reader import read_files
from pvtstore.lab import Component, Fluid, SeparatorTest
from pvtstore.physics import lbc
from pvtstore.physics.characterisation import COMPONENTS, characterise
from pvtstore.physics.lumping import Lumping
from pvtstore.physics.slate import Amount, Slate, to_slate

check = pytest.importorskip("e300_check")
pytestmark = pytest.mark.filterwarnings("error::pvtstore.export.e300.PoorMatch")


def assert_matches(text, fluid):
    deck = check.Deck(text)
    assert deck.faults() == []
    misses = check.misses_pct(deck, fluid)
    assert {name: miss for name, miss in misses.items() if abs(miss) > check.LIMITS_PCT[name]} == {}
    return deck, misses


def deck_column(text, name):
    return np.array(re.findall(rf"^-- {name} +\S+ +(\S+) +\S+  \w+$", text, re.MULTILINE), float)


@pytest.mark.parametrize(("number", "units", "components"), [(0, "field", None), (1, "metric", 9), (2, "field", 6)])
def test_the_fluid_is_physical_and_gives_the_labs_results(small, oils, number, units, components):
    oil = oils[number]
    text = e300(small.summary(oil.fluid_id), units, components)
    deck, misses = assert_matches(text, oil)
    assert misses.keys() == check.LIMITS_PCT.keys()
    names = check.keyword(text, "CNAMES")
    assert len(set(names)) == len(deck.mw) == int(check.keyword(text, "NCOMPS")[0]) == (components or len(deck.mw))
    assert max(len(name.strip("'")) for name in names) <= 8
    assert max(map(len, text.splitlines())) <= 132


def test_the_headers_checks_are_what_the_keywords_give(small, oils):
    text = small.export(["10001"], "e300")
    deck = check.Deck(text)
    pressure = np.array(re.findall(r"Vr, at (\S+)", text), float)
    bo, gor = deck.separator(oils[0].all(SeparatorTest)[0].stages)
    expected = {
        "Psat, psia": [deck.psat],
        "Density, g/cm3, at Psat": [deck.density],
        r"Vr, at \S+": deck.peer.expansion(deck.degf, pressure)[1],
        "Bo": [bo],
        "GOR, scf/stb": [gor, deck.separator(())[1]],
        "Viscosity, cP, at Psat": [deck.viscosity()],
    }
    for name, values in expected.items():
        assert deck_column(text, name) == pytest.approx(values, rel=1e-4), name
    assert "predicted\n" not in text


def test_an_untested_oil_without_a_composition_gets_its_predictions(small, oils):
    bare = untested(oils[50])
    small.add([Fluid("bare", tuple(record for record in bare.records if type(record) is not Component))])
    estimate = small.summary("bare")
    deck = check.Deck(e300(estimate, "field"))
    assert deck.faults() == []
    assert deck.psat == pytest.approx(estimate.cce.psat_psia, rel=1e-3)
    assert deck.density == pytest.approx(estimate.cce.rho_sat_g_cm3, rel=0.015)
    assert deck.viscosity() == pytest.approx(estimate.tests["viscosity"].endpoints["viscosity_sat_cp"].value, rel=0.02)


def test_a_what_if_is_exported_as_the_changed_oil(small):
    deck = check.Deck(small.export(["10001"], "e300", temperature_degF=150))
    assert (deck.degf, deck.psat) == pytest.approx(
        (150, small.summary("10001", temperature_degF=150).cce.psat_psia), 1e-3
    )


def test_an_oil_whose_results_contradict_one_another_is_named(small, oils):
    spoilt = changed(oils[50], SeparatorTest, lambda test: {"bo_sat": 1.045 * test.bo_sat, "api": None})
    spoilt = changed(spoilt, SeparatorTest, lambda test: {"gor_scf_stb": 0.85 * test.gor_scf_stb})
    small.add([spoilt])
    with pytest.warns(PoorMatch, match="10051 misses the measured"):
        text = small.export(["10051"], "e300")
    assert "-- WARNING: The e300 fluid of 10051" in text
    assert check.Deck(text).faults() == []


def test_what_cannot_be_written_is_refused(small):
    with pytest.raises(ExportError, match="one fluid"):
        small.export(["10001", "10002"], "e300")
    with pytest.raises(ExportError, match="at least 6"):
        e300(small.summary("10001"), "field", 5)


@pytest.mark.parametrize("count", range(6, 20))
@pytest.mark.parametrize("sour", [0.5, 12])
def test_lumping_keeps_moles_mass_and_b(count, sour):
    light = dict.fromkeys(("C2", "C3", "C4", "C5", "C6"), 4) | {"N2": 1, "CO2": sour, "H2S": sour, "C1": 40}
    slate = to_slate([*map(Amount, light, light.values()), Amount("C7+", 35, mw=220, sg=0.86)])
    full = characterise(Slate.batch([slate]))
    lumping = Lumping.of(full.z[:, 0], count)
    lumped = lumping.lumped(full)
    assert np.count_nonzero(lumped.z) == count
    assert sorted(name for group in lumping.groups for name in group.members) == sorted(COMPONENTS)
    for total in (lambda _: 1, lambda f: f.mw, lambda f: f.tc_degR / f.pc_psia * (1 - f.shift)):
        assert (lumped.z * total(lumped.model)).sum() == pytest.approx((full.z * total(full.model)).sum())
    if sour > 5 and count >= 8:
        assert {"CO2", "H2S"} <= {group.name for group in lumping.groups}


def test_untuned_lbc_gives_methanes_viscosity():
    """CoolProp has 0.015904 cP and a Z of 0.93866, at 200 F and 2,000 psia."""
    fluid = characterise(Slate.batch([to_slate([Amount("C1", 1)])]))
    model = lbc.Lbc(critical_volume=np.full_like(fluid.z, 1.58), coefficients=lbc.COEFFICIENTS[:, None])
    gas = lbc.Liquids(x=fluid.z, molar_volume=np.array([0.93866 * 10.7316 * 659.67 / 2000]))
    assert lbc.viscosity(fluid.model, model, 200, gas).item() == pytest.approx(0.015904, rel=0.04)


def test_real_oils_are_matched(empty, shared):
    fluids = {fluid.fluid_id: fluid for fluid in read_files([shared / "real"]).fluids}
    empty.add(list(fluids.values()))
    for fluid_id in ("duvernay_04_12", "ns_oil_1"):
        assert_matches(empty.export([fluid_id], "e300"), fluids[fluid_id])
