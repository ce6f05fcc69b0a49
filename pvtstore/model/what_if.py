"""What-ifs: an oil at another temperature, with more or less gas, or without its mud.

The oil's residuals are estimated as it is, from all of its own data. The changed oil is then simulated with the
same tuning, and takes the same residuals. So no change gives no difference, and the bands widen with the change.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import exp, hypot, log

import numpy as np

from pvtstore.arrays import Floats, Ints
from pvtstore.errors import PredictionError
from pvtstore.model.bands import Interval
from pvtstore.model.inference.estimate import Estimate
from pvtstore.model.inference.priors import Priors, prior_correlation
from pvtstore.model.inference.swelling import Normal, mixed, simulated_psat
from pvtstore.model.inference.target import PSAT_ERROR_PER_DEGF, Target
from pvtstore.model.injection import Swollen, psat_of, recombined, swollen
from pvtstore.model.properties.separator import asked_train, nearest_test, train_distance
from pvtstore.physics import experiments
from pvtstore.physics.characterisation import characterise
from pvtstore.physics.constants import SLATE
from pvtstore.physics.eos import Mixture
from pvtstore.physics.expansion import dead_oil_volume
from pvtstore.physics.flash import flash
from pvtstore.physics.simulation import Case, Simulation, parse_separator, separated, simulate
from pvtstore.physics.slate import Slate
from pvtstore.physics.solvers import falling_root

_GAS_RANGE = (-6.0, 3.0)  # in ln(gas added back / gas that the oil had)
_FORGOTTEN_GOR = 1.0  # a change of this much in ln(GOR) leaves the residuals as unsure as their priors
_FORGOTTEN_GOR_BY_MUD = 0.3  # far less, since the amount of mud is itself unsure by about 15%
# The Duvernay oil's CCE residuals move by 1.0, 1.25 and 1.5 prior spreads (root mean square) in 54, 90 and 180 F.
_MOST_CHANGE, _HEATING_SCALE_DEGF = 1.5, 50.0
_LEAST_GROWTH = 0.05  # of the simulated B - 1
_PSAT_CHANGE_ERROR = 0.15  # the share of a simulated change in ln(Psat) that it may be off by
_TRAIN_ERROR = 0.1  # the share of a separator residual's prior spread, for each unit of `train_distance`


@dataclass(frozen=True)
class Scenario:
    """The oil that is asked about, as it is simulated, and how far that is from the oil that was measured."""

    slate: Slate
    temperature_degF: float
    simulation: Simulation
    change: float = 0.0
    """The share of each residual's prior spread that the change adds to its error."""
    psat_error: float = 0.0
    train_change: float = 0.0
    expansion: float = 0.0
    """How much a change of temperature adds to a volume of stock-tank oil."""
    simulated_expansion: float = 0.0
    swollen: Swollen | None = None

    @property
    def results(self) -> dict[str, Interval]:
        """The endpoints that only this change has."""
        return self.swollen.results if self.swollen else {}

    def with_thermal_expansion(self, estimate: Estimate) -> Estimate:
        """Put the real thermal expansion e in place of the simulated, s.

        Each volume factor B becomes 1 + (B - 1 - s) exp(residual) + e, and the density falls in step with Bod.
        """
        if not self.expansion:
            return estimate
        top, dead = self.simulation.stages[0], self.simulation.stages[-1]
        volumes = {"bo_sat": self.simulation.baseline.bo_sat, "bod_sat": top.bod, "residual_oil_volume": dead.bod}
        residuals = dict(estimate.named(estimate.mean))
        for name in volumes.keys() & residuals.keys():
            grown = (volumes[name] - 1 - self.simulated_expansion) * exp(residuals[name]) + self.expansion
            residuals[name] = log(max(grown / (volumes[name] - 1), _LEAST_GROWTH)) if volumes[name] > 1 else 0.0
        if "rho_sat" in residuals:
            residuals["rho_sat"] -= log(1 + (self.expansion - self.simulated_expansion) / top.bod)
        shift = np.array(list(residuals.values())) - estimate.mean
        return replace(estimate, from_own_data=estimate.from_own_data + shift)

    def added_covariance(self, priors: Priors, *, of_separator: bool) -> Floats:
        """Return the doubt that the change adds to one test's residuals."""
        share = hypot(self.change, self.train_change if of_separator else 0)
        errors = np.array([self.psat_error if name == "psat" else share * p.spread for name, p in priors.items()])
        return np.asarray(prior_correlation(priors) * np.outer(errors, errors))


def scenario(target: Target, residual: Callable[[str, str], Normal]) -> Scenario:
    """Simulate what is asked about. `residual` gives the estimate of one residual of one test."""
    study, change, train = target.study, target.what_if, asked_train(target)
    slate, temperature, simulation = study.slate, study.key.temperature_degF, target.simulation
    if target.separator is not None:
        simulation = simulation._replace(baseline=separated(slate, simulation.baseline, train))
    test = nearest_test(target)
    tested_train = parse_separator(test.separator if test else study.summary.separator)
    train_change = min(_TRAIN_ERROR * train_distance(tested_train, train), 1)
    if not change:
        return Scenario(slate, temperature, simulation, train_change=train_change)

    own = simulation.baseline
    slate = change.cleaned or slate
    new_temperature = temperature if change.temperature_degF is None else change.temperature_degF
    before_psia = psat_of(slate, new_temperature, own.kij_offset) if change.gor_scf_stb or change.psat_psia else np.nan
    if gor := change.gor_scf_stb:
        wanted = gor / exp(residual("separator", "rs_sat").mean)
        slate = _recombined(
            slate, own.kij_offset, lambda oil: experiments.surface_flashes(oil, train).gor_scf_stb / wanted
        )
    elif psat := change.psat_psia:
        wanted = float(simulated_psat(before_psia, psat / exp(residual("cce", "psat").mean)))
        slate = _recombined(
            slate,
            own.kij_offset,
            lambda oil: experiments.SaturatedFluid.of(oil, np.array([new_temperature])).psat_psia / wanted,
        )
    psat_belief = residual("cce", "psat")
    psat_belief = psat_belief._replace(sd=hypot(psat_belief.sd, PSAT_ERROR_PER_DEGF * (new_temperature - temperature)))
    mixture = None
    if change.injection:
        mixture = swollen(slate, new_temperature, own.kij_offset, change.injection, psat_belief)
        slate = mixed(slate, change.injection.gas, change.injection.share)
    (changed,) = simulate([Case(slate, new_temperature, train, kij_offset=own.kij_offset, inferred=own.inferred)])
    if changed is None:
        raise PredictionError(
            f"With this change, fluid {study.key.fluid_id} is no longer an oil with a bubble point. Try a smaller one."
        )
    if (change.gor_scf_stb or change.psat_psia) and not mixture:
        mixture = recombined(before_psia, changed.baseline.psat_psia, psat_belief, to_a_psat=bool(change.psat_psia))
    heating, gassing = new_temperature - temperature, log(changed.baseline.gor_scf_stb / own.gor_scf_stb)
    forgotten_gor = _FORGOTTEN_GOR_BY_MUD if change.cleaned else _FORGOTTEN_GOR
    by_heating = _MOST_CHANGE * (1 - exp(-abs(heating) / _HEATING_SCALE_DEGF))
    psat_error = hypot(
        PSAT_ERROR_PER_DEGF * heating, _PSAT_CHANGE_ERROR * log(changed.baseline.psat_psia / own.psat_psia)
    )
    return Scenario(
        slate,
        new_temperature,
        changed,
        change=min(hypot(by_heating, gassing / forgotten_gor), _MOST_CHANGE),
        psat_error=0.0 if change.psat_psia else psat_error,
        train_change=train_change,
        expansion=dead_oil_volume(own.sto_sg, new_temperature) - dead_oil_volume(own.sto_sg, temperature),
        simulated_expansion=changed.stages[-1].bod - simulation.stages[-1].bod,
        swollen=mixture,
    )


def _recombined(slate: Slate, kij_offset: float, over_wanted: Callable[[Mixture], Floats]) -> Slate:
    """Flash an oil to the stock tank, and add back as much of its gas as makes `over_wanted` equal 1.

    z = (oil + f x gas) / sum, where f = 1 is the oil as it was.
    """

    def tuned(composition: Slate) -> Mixture:
        return characterise(Slate.batch([composition])).tuned(np.array([kij_offset]))

    def with_gas(ln_factor: float) -> Slate:
        moles = slate.z + (exp(ln_factor) - 1) * gas
        return replace(slate, z=moles / moles.sum())

    def shortfall(ln_factor: Floats, _: Ints) -> Floats:
        return -np.log(over_wanted(tuned(with_gas(float(ln_factor[0])))))

    with np.errstate(all="ignore"):
        mixture, (tank_psia, tank_degF) = tuned(slate), experiments.STOCK_TANK
        split = flash(mixture.model.at(tank_degF), mixture.z, np.array([tank_psia]))
        vapour, plus = (split.y * split.vapour_fraction)[:, 0], SLATE.index("C12+")
        gas = np.append(vapour[:plus], vapour[plus:].sum())
        (ln_factor,) = falling_root(shortfall, np.zeros(1), -1.0, _GAS_RANGE)
    if np.isnan(ln_factor):
        raise PredictionError("No amount of this oil's own gas gives an oil with that GOR or bubble point.")
    return with_gas(float(ln_factor))
