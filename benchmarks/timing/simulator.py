"""The simulator beside thermopack, on the same oils with the same 19 components."""

from statistics import mean

import numpy as np
from peer import Peer

from pvtstore import synthetic_fluids
from pvtstore.arrays import take
from pvtstore.lab import Component
from pvtstore.physics.characterisation import characterise
from pvtstore.physics.experiments import SaturatedFluid, doubling_pressure, expansion
from pvtstore.physics.sensitivities import sensitivities
from pvtstore.physics.slate import Amount, Slate, to_slate
from timing.clock import Cost, of_call, typical

_BATCH = 500
_SHARES_OF_PSAT = np.r_[np.linspace(2, 1.05, 6), np.linspace(0.98, 0.15, 14)][:, None]


def simulator(seed: int) -> dict[str, Cost]:
    """Return the time for each oil: in a batch of 500, and of every tenth oil alone. Print how far the two differ."""
    fluids = synthetic_fluids(_BATCH, seed)
    slates = [
        to_slate([Amount(c.component, c.mol_pct or 0.01, c.mw, c.sg) for c in fluid.all(Component)]) for fluid in fluids
    ]
    mixture = characterise(Slate.batch(slates))
    temperature = np.array([fluid.sample.temperature_degF for fluid in fluids])
    pressures = _SHARES_OF_PSAT * SaturatedFluid.of(mixture, temperature).psat_psia

    def cce(mixture, temperature, pressures):
        return expansion(SaturatedFluid.of(mixture, temperature), pressures).relative_volume

    def slopes():
        oil = SaturatedFluid.of(mixture, temperature)
        return sensitivities(oil, *doubling_pressure(oil))

    volumes, p2_slopes = cce(mixture, temperature, pressures), slopes().p2
    alone, peer_cce, peer_slopes, volume_gaps, slope_gaps = [], [], [], [], []
    for i in range(0, _BATCH, 10):
        peer = Peer.of("pr3", mixture, i)
        try:
            peer.check_psat(temperature[i])
            their_volumes = peer.expansion(temperature[i], pressures[:, i])[1]
            theirs = peer.sensitivities(temperature[i])[:, 1]
        except Exception as error:  # thermopack raises no narrower kind
            print(f"Oil {fluids[i].fluid_id} is left out, since thermopack fails on it: {error}\n")
            continue
        volume_gaps.append(np.abs(volumes[:, i] / their_volumes - 1).max())
        peer_cce.append(of_call(peer.expansion, temperature[i], pressures[:, i]).seconds)
        alone.append(of_call(cce, take(mixture, np.array([i])), temperature[[i]], pressures[:, [i]]).seconds)
        peer_slopes.append(of_call(peer.sensitivities, temperature[i]).seconds)
        slope_gaps.append(np.abs(p2_slopes[:, i] - theirs).max() / np.abs(theirs).max())
    print(f"thermopack differs by up to {max(volume_gaps):.0e} in Vr, and {max(slope_gaps):.0e} in sensitivities.\n")

    def in_batch(*call) -> Cost:
        return Cost(typical(of_call(*call) for _ in range(3)).seconds / _BATCH)

    return {
        "Psat and CCE, alone": Cost(mean(alone)),
        "Psat and CCE, in a batch": in_batch(cce, mixture, temperature, pressures),
        "Psat and CCE, thermopack": Cost(mean(peer_cce)),
        "sensitivities, in a batch": in_batch(slopes),
        "sensitivities, thermopack": Cost(mean(peer_slopes)),
    }
