"""Flashes and saturation points against thermopack's, on oils, condensates and gases, and through a critical point."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pvtstore.arrays import take
from pvtstore.physics.characterisation import COMPONENTS, characterise
from pvtstore.physics.constants import HIGHEST_PSIA, RANKINE
from pvtstore.physics.eos import Mixture
from pvtstore.physics.experiments import SaturatedFluid, constant_volume_depletion
from pvtstore.physics.flash import flash
from pvtstore.physics.interactions import Interactions
from pvtstore.physics.slate import Amount, Slate, to_slate

peer = pytest.importorskip("peer")

SHARES_OF_PSAT = [0.3, 0.9, 0.99, 0.999, 0.9999, 1.0001, 1.001, 1.05]


def blend(plus_pct, wetness, plus_mw):
    wet = {"N2": 0.6, "CO2": 2, "H2S": 0.5, "C2": 8, "C3": 4.5, "C4": 3, "C5": 1.6, "C6": 1}
    amounts = [Amount(name, wetness * moles) for name, moles in wet.items()]
    methane = Amount("C1", 100 - plus_pct - sum(amount.moles for amount in amounts))
    return to_slate([*amounts, methane, Amount("C7+", plus_pct, plus_mw, 0.70 + plus_mw / 1600)])


def saturated(slates, temperatures):
    return SaturatedFluid.of(characterise(Slate.batch(slates)), np.array(temperatures, float))


@cache
def drawn(seed):
    """Draw oils, condensates and lean gases, and then fluids that close in on one critical point from both sides."""
    random = np.random.default_rng(seed)
    plus = np.exp(random.uniform(np.log(0.02), np.log(60), 24))
    slates = [blend(z, random.uniform(0.3, 1.3), 115 + 22 * np.sqrt(z) * random.uniform(0.7, 1.2)) for z in plus]
    temperatures = list(random.uniform(120, 340, len(slates)))
    wetness, plus_mw, degf = random.uniform(0.6, 1.3), random.uniform(150, 200), random.uniform(180, 320)
    gas, oil = 5.0, 25.0
    for _ in range(3):
        trials = np.linspace(gas, oil, 11)
        last_gas = saturated([blend(z, wetness, plus_mw) for z in trials], [degf] * 11).is_dew_point.sum() - 1
        gas, oil = trials[last_gas : last_gas + 2]
    near = [gas - 1, gas - 0.3, gas - 0.05, gas, oil, oil + 0.05, oil + 0.3, oil + 1]
    return saturated(slates + [blend(z, wetness, plus_mw) for z in near], temperatures + [degf] * len(near))


def gibbs_energy(eos, kelvin, pascal, *phases):
    """Return G / RT of some (share, composition) pairs, by thermopack's fugacities on each one's best root."""
    return sum(
        share * min(x @ (np.log(x) + eos.thermo(kelvin, pascal, x, root)[0]) for root in (eos.LIQPH, eos.VAPPH))
        for share, x in phases
    )


@pytest.mark.parametrize("seed", range(2))
def test_flashes_and_saturation_points_agree_with_thermopack(seed):
    fluids = drawn(seed)
    assert (np.isfinite(fluids.psat_psia) != fluids.is_one_phase).all()
    assert fluids.is_one_phase.any() and fluids.is_dew_point[-8:].tolist() == [True] * 4 + [False] * 4
    pressures = np.outer(np.where(fluids.is_one_phase, 1200, fluids.psat_psia), SHARES_OF_PSAT)
    of_fluid = np.repeat(np.arange(len(pressures)), len(SHARES_OF_PSAT))
    copies = take(fluids, of_fluid)
    split = flash(copies.cubic, copies.mixture.z, pressures.ravel())
    assert split.phases.all()
    is_near = ~(pressures.ravel() < 0.5 * copies.psat_psia)  # far down, a lean gas is past its lower dew point
    assert (split.phases == np.where(pressures.ravel() < copies.psat_psia, 2, 1))[is_near].all()
    liquid, vapour = ((phase * copies.cubic.mw).sum(0) for phase in (split.x, split.y))
    assert (liquid / split.liquid_molar_volume > vapour / split.vapour_molar_volume)[split.phases == 2].all()

    peers, agreed = [peer.Peer.of("pr3", fluids.mixture, i) for i in range(len(pressures))], 0
    for row, (fluid, psia) in enumerate(zip(of_fluid, pressures.ravel(), strict=True)):
        eos, z, fraction = peers[fluid].eos, peers[fluid].z, split.vapour_fraction[row]
        state = (eos, (fluids.temperature_degF[fluid] + RANKINE) / 1.8, psia * peer.PA_PER_PSI)
        theirs = eos.two_phase_tpflash(*state[1:], z)
        is_split = theirs.phase == eos.TWOPH
        if split.phases[row] == 1 and not is_split:
            agreed += 1
            continue
        ours = gibbs_energy(*state, (1 - fraction, split.x[:, row]), (fraction, split.y[:, row]))
        their_phases = [(theirs.betaL, theirs.x), (theirs.betaV, theirs.y)] if is_split else [(1, z)]
        assert ours <= gibbs_energy(*state, *their_phases) + 1e-11
        agreed += is_split and min(abs(theirs.betaV - fraction), abs(theirs.betaL - fraction)) < 1e-4
    assert agreed > 0.9 * len(of_fluid)


def test_the_first_bubble_or_drop_has_the_fluids_fugacities_in_thermopack():
    fluids = drawn(0)
    liquid, vapour = fluids.phases
    for i in np.flatnonzero(~fluids.is_one_phase):
        eos = peer.Peer.of("pr3", fluids.mixture, i).eos
        state = ((fluids.temperature_degF[i] + RANKINE) / 1.8, fluids.psat_psia[i] * peer.PA_PER_PSI)
        x, y = liquid[:, i], vapour[:, i]
        assert (x.sum(), y.sum()) == pytest.approx((1, 1))
        ln_f = np.log(x) + eos.thermo(*state, x, eos.LIQPH)[0]
        assert ln_f == pytest.approx(np.log(y) + eos.thermo(*state, y, eos.VAPPH)[0], abs=1e-6)


def test_a_guess_does_not_change_the_answer():
    fluids = take(drawn(1), np.arange(-12, 0))
    pressure = 0.97 * np.nan_to_num(fluids.psat_psia, nan=1000)
    plain = flash(fluids.cubic, fluids.mixture.z, pressure)
    for guess in (-fluids.cubic.wilson_ln_k(pressure), 1e-4 * fluids.cubic.wilson_ln_k(pressure), np.nan * plain.ln_k):
        split = flash(fluids.cubic, fluids.mixture.z, pressure, guess)
        assert split.vapour_fraction == pytest.approx(plain.vapour_fraction, abs=1e-6)


def test_a_lone_phase_is_named_and_a_failure_is_told_apart():
    fluids = saturated([blend(50, 1, 250), blend(0.5, 0.5, 120), blend(50, 1, 250)], [200] * 3)
    split = flash(fluids.cubic, fluids.mixture.z, np.array([HIGHEST_PSIA / 3, HIGHEST_PSIA / 3, np.nan]))
    assert split.phases.tolist() == [1, 1, 0]
    assert split.vapour_fraction[:2].tolist() == [0, 1]


def test_a_depletion_agrees_with_thermopacks_flashes():
    fluid = saturated([blend(6, 1, 160)], [230])
    theirs, kelvin, psat = peer.Peer.of("pr3", fluid.mixture), (230 + RANKINE) / 1.8, fluid.psat_psia[0]
    eos, feed, moles, pressures = theirs.eos, theirs.z, 1.0, psat * np.array([0.85, 0.6, 0.35, 0.15])
    ours, cell = constant_volume_depletion(fluid, pressures[:, None]), theirs.volume(230, psat, 0, feed)
    for stage, psia in enumerate(pressures, 1):
        split = eos.two_phase_tpflash(kelvin, psia * peer.PA_PER_PSI, feed)
        liquid, gas = (theirs.volume(230, psia, 0, phase) for phase in (split.x, split.y))
        left = np.array([moles * split.betaL, (cell - moles * split.betaL * liquid) / gas])
        moles, feed = left.sum(), (left[0] * split.x + left[1] * split.y) / left.sum()
        expected = (left[0] * liquid / cell, 1 - moles)
        assert (ours.liquid_volume[stage, 0], ours.produced[stage, 0]) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("first_share", [0.9, 0.9999])
def test_a_depletion_is_one_flash_after_another_for_oils_gases_and_those_between(first_share):
    fluids = take(drawn(0), np.flatnonzero(~drawn(0).is_one_phase))
    pressures = np.outer([first_share, 0.6, 0.3, 0.3], fluids.psat_psia)
    ours, feed, moles = constant_volume_depletion(fluids, pressures), fluids.mixture.z, 1.0
    for stage, pressure in enumerate(pressures, 1):
        split = flash(fluids.cubic, feed, pressure)
        taken = (moles * split.volume - fluids.molar_volume) / split.vapour_molar_volume
        assert ours.liquid_volume[stage] == pytest.approx(moles * split.liquid_volume / fluids.molar_volume, abs=1e-5)
        feed, moles = (moles * feed - taken * split.y) / (moles - taken), moles - taken
        assert ours.produced[stage] == pytest.approx(1 - moles, abs=1e-6)


def test_a_gas_or_a_near_critical_fluid_does_not_depend_on_its_batch():
    def results(fluids):
        fluids = SaturatedFluid.of(fluids.mixture, fluids.temperature_degF)
        cvd = constant_volume_depletion(fluids, np.outer([0.9, 0.5, 0.2], fluids.psat_psia))
        return np.vstack([np.log(fluids.psat_psia), cvd.liquid_volume, cvd.produced])

    gases = take(drawn(1), np.flatnonzero(drawn(1).is_dew_point))
    alone = [results(take(gases, np.array([i]))) for i in range(len(gases.psat_psia))]
    assert np.hstack(alone) == pytest.approx(results(gases), abs=1e-7)


def test_samples_share_one_model_whose_every_interaction_can_be_tuned():
    one = characterise(Slate.batch([blend(30, 1, 220)]))
    model = take(one.model, np.zeros(3, int)).tuned(np.array([0, 0.05, 0]), COMPONENTS.index("CO2"))
    matrices = model.kij.matrices
    matrices[4, 12, 2] = matrices[12, 4, 2] = 0.03
    assert Interactions.of(matrices).matrices == pytest.approx(matrices)
    with_co2 = 0.7 * one.z + 0.3 * (np.array(COMPONENTS) == "CO2")[:, None]
    shared = Mixture(replace(model, kij=Interactions.of(matrices)), np.hstack([one.z, with_co2, with_co2]))
    psat = SaturatedFluid.of(shared, np.full(3, 200.0)).psat_psia
    assert psat == pytest.approx([peer.Peer.of("pr3", shared, i).psat(200) for i in range(3)], rel=1e-5)
