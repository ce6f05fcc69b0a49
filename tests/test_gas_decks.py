"""The decks of gases and condensates, read back by OPM, Flow and thermopack."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, changed, composition_only

from pvtstore import read_files
from pvtstore.errors import ExportError
from pvtstore.lab import CcePoint, CvdPoint, Fluid, Sample
from pvtstore.model.properties.pressures import pressures_at
from pvtstore.physics.simulated import DEPLETION_GRID

pytest.importorskip("opm")
from black_oil_decks import Tables, parsed
from gas_decks import LIMITS_PCT, recovery_misfits_pct

needs_flow = pytest.mark.skipif(not shutil.which("flow"), reason="needs OPM Flow")
pytestmark = pytest.mark.filterwarnings(
    "error:The black-oil deck", "error:The e300 fluid", "error:The saturated records"
)
DRY = Fluid("dry", (Sample(temperature_degF=180, gas_gravity=0.6, reservoir_pressure_psia=4000),))
RICHEST, RICH, MIDDLING, LEAN, WET = "30028", "30001", "30215", "30068", "30099"


@pytest.fixture(scope="module")
def gases():
    """Synthetic gases that PC-SAFT made, by id."""
    return {fluid.fluid_id: fluid for fluid in read_files([ROOT / "benchmarks" / "gas"]).fluids}


def header(text):
    return " ".join(line[3:] for line in text.splitlines() if line.startswith("-- "))


def keywords(text):
    return re.findall("^PV..$", text, re.MULTILINE)


def in_header(text, name):
    return float(re.search(rf"^-- {name}  +\S+ +(\S+)", text, re.MULTILINE)[1])


@pytest.mark.parametrize("name", [RICHEST, MIDDLING, LEAN])
def test_a_condensates_tables_are_sound_and_are_its_estimate(empty, gases, name):
    text, estimate = empty.export([gases[name]], "pvto"), empty.summary(gases[name])
    tables, pressure = Tables.of(text), pressures_at(DEPLETION_GRID[:-1], estimate.cce.psat_psia)
    deck, expected = tables.saturated(pressure), estimate.bo.curves.at(pressure)
    assert keywords(text) == ["PVTO", "PVTG", "PVTW"] and tables.least_total_compressibility() > 0
    assert deck["rv"] / 5.614583e-6 == pytest.approx(expected["cgr_stb_mmscf"], rel=1e-4)
    assert deck["bg"] == pytest.approx(expected["dry_gas_bg_ft3_scf"], rel=1e-4)
    assert in_header(text, "Density at Psat") == pytest.approx(
        62.428 * estimate.cce.endpoints["rho_sat_g_cm3"].value, rel=0.02
    )
    metric = Tables.of(empty.export([gases[name]], "pvto", units="metric"), "metric")
    for part in ("oil", "gas", "densities"):
        assert getattr(metric, part) == pytest.approx(getattr(tables, part), rel=1e-5)


def test_above_the_dew_point_the_gas_has_a_row_of_its_own(empty, gases):
    text, own = empty.export([gases[RICH]], "pvto"), empty.summary(gases[RICH]).bo.curves.at(np.array([8000.0]))
    (saturated, gas, dry) = np.array(
        re.search(r"\n +8000 ([^/]*)", text.partition("\nPVTG")[2])[1].split(), float
    ).reshape(3, 3)
    expected = own["cgr_stb_mmscf"] / 1000, own["dry_gas_bg_ft3_scf"] / 5.614583e-3, own["gas_viscosity_cp"]
    assert gas == pytest.approx(np.ravel(expected), rel=1e-5)
    assert saturated[0] > gas[0] > dry[0] == 0


def test_less_liquid_in_the_cvd_leaves_more_condensate_in_the_gas(empty, gases):
    def with_liquid(factor):
        def change(stage):
            return {"liquid_pct_of_vsat": factor * stage.liquid_pct_of_vsat, "produced_c7_plus_mol_pct": None}

        gas = changed(gases[MIDDLING], CvdPoint, change)
        kept = tuple(record for record in gas.records if type(record) is not CcePoint)
        return empty.summary(replace(gas, records=kept), abandonment_pressure_psia=700).results[-1]

    less, more = with_liquid(0.8), with_liquid(1)
    assert less.quantity == "condensate_recovery_pct"
    # Of what is left, a tenth is in the gas, and that part grows.
    assert (100 - less.value) / (100 - more.value) == pytest.approx(0.85, abs=0.04)
    assert 2 < more.high - more.value < 6


def test_a_gas_with_no_dew_point_has_pvdg_and_needs_no_oil(empty, gases):
    for gas in (DRY, gases[WET]):
        text, pressure = empty.export([gas], "pvto"), np.array([500.0, 3000, 7000])
        assert keywords(text) == ["PVDG", "PVTW"] and "RUNSPEC needs GAS and WATER." in header(text)
        rows = Tables.of(text).gas
        bg = 1 / np.interp(pressure * 6894.757, rows[:, 0], 1 / rows[:, 2])
        assert bg == pytest.approx(empty.summary(gas).cce.curves.at(pressure)["bg_ft3_scf"], rel=1e-4)


def test_oils_and_gases_share_a_deck(small, gases):
    for fluids, gas_keyword in (([DRY, "10001"], "PVDG"), ([DRY, "10001", gases[LEAN], gases[WET]], "PVTG")):
        text = small.export(fluids, "pvto")
        assert keywords(text) == ["PVTO", gas_keyword, "PVTW"] and len(parsed(text)["DENSITY"]) == len(fluids)
        assert all(Tables.of(text, region=i).least_total_compressibility() > 0 for i in range(len(fluids)))


def test_a_gass_cases_are_percentiles_of_its_bands(empty, gases):
    """A 90% band ends 1.645 standard deviations out, and P90 and P10 stand at 1.282."""
    gas = composition_only(gases[MIDDLING])
    dew_point = empty.summary(gas).cce.endpoints["psat_psia"]
    low = empty.export([gas], "pvto", case="low", rank_by="psat")
    assert np.log(in_header(low, "Dew point") / dew_point.value) == pytest.approx(
        1.282 / 1.645 * np.log(dew_point.low / dew_point.value), rel=0.01
    )
    options = {"rank_by": "condensate-in-place", "reservoir_pressure_psia": 8000}
    texts = [empty.export([gas], "pvto", case=case, **options) for case in ("low", "base", "high")]
    cgr = [in_header(text, "Separator CGR") for text in texts]
    assert cgr == sorted(set(cgr)) and all(Tables.of(text).least_total_compressibility() > 0 for text in texts)
    assert "ranked by dry gas in place (1 / Bg) at reservoir" in header(empty.export([DRY], "pvto", case="high"))
    drawn = empty.export([gas], "pvto", realisations=4)
    assert all(Tables.of(drawn, region=i).least_total_compressibility() > 0 for i in range(4))


@pytest.mark.parametrize(("rank_by", "message"), [("mobility", "is a gas. Rank it by"), ("dropout", "has no dropout")])
def test_a_gas_is_not_ranked_by_what_it_does_not_have(empty, rank_by, message):
    with pytest.raises(ExportError, match=message):
        empty.export([DRY], "pvto", case="low", rank_by=rank_by)


@needs_flow
@pytest.mark.parametrize(("name", "options"), [(RICH, {}), (WET, {"vaporised_oil": True}), (WET, {})])
def test_flow_recovers_what_the_cvd_implies(empty, gases, tmp_path, name, options):
    misfits = recovery_misfits_pct(empty, gases[name], tmp_path, **options)
    assert misfits.keys() >= ({"gas", "condensate", "lab's moles"} if name == RICH else {"gas"})
    assert {name: misfit for name, misfit in misfits.items() if abs(misfit) > LIMITS_PCT[name]} == {}


@needs_flow
def test_flow_starts_with_the_gradients_gor_in_a_gas_and_its_oil_leg(empty, gases, tmp_path):
    from flow_gradient import misses_pct

    gas = gases["30107"]
    gor, pressure, is_gas = misses_pct(empty, gas, empty.summary(gas).cce.psat_psia + 250, tmp_path)
    assert 0 < is_gas.sum() < len(is_gas)
    assert np.abs(gor).max() < 1 and np.abs(pressure).max() < 0.5


def test_thermopack_reads_a_condensates_tests_from_its_e300_file(empty, gases):
    check = pytest.importorskip("e300_check")
    ((gas, deck),) = check.decks(empty.export([gases[MIDDLING]], "e300"), [gases[MIDDLING]])
    misses = check.misses_pct(deck, gas)
    assert misses.keys() >= {"dew point", "z", "cce liquid", "cvd liquid", "cvd produced"}
    assert (check.past_limits(misses), deck.faults()) == ({}, [])


def test_the_real_condensates_have_sound_tables(empty, shared):
    for gas in read_files([shared / "condensates"]).fluids:
        text = empty.export([gas], "pvto", case="high")
        assert Tables.of(text).least_total_compressibility() > 0
