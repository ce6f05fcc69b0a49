"""The study that a prediction is about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.errors import PredictionError
from pvtstore.lab import Fluid
from pvtstore.messages import Message
from pvtstore.model.derived.rows import Derived
from pvtstore.model.inference.estimate import Measured
from pvtstore.model.inference.priors import MISSES, Priors
from pvtstore.model.inference.swelling import Injection
from pvtstore.model.neighbours.distances import Space
from pvtstore.physics.simulation import Baseline, Separator, Simulation
from pvtstore.physics.slate import Slate
from pvtstore.qc.checks import CHECKS

PSAT_ERROR_PER_DEGF = 3e-4  # of a bubble point carried from one temperature to another
FORGOTTEN_DEGF = 150.0  # a study this far from the target's temperature says no more than the prior
_ALWAYS_KNOWN = (
    "gor",
    "sto_sg",
    "gas_gravity",
    "sto_mw",
    "psat",
    "psat_tuning",
    "curvature",
    "stiffness",
    "correlation_psat",
    "correlation_bo",
    "correlation_viscosity",
)


@dataclass(frozen=True, kw_only=True)
class WhatIf:
    """A change to an oil or its temperature. Only the change is simulated; the rest comes from the oil's own data."""

    temperature_degF: float | None = None
    gor_scf_stb: float | None = None
    """The GOR to recombine the oil to, with more or less of its own gas."""
    psat_psia: float | None = None
    """The bubble point to recombine it to."""
    cleaned: Slate | None = None
    """The composition without its mud."""
    mud_wt_pct: float | None = None
    injection: Injection | None = None
    """A gas that is mixed in, after any other change."""


@dataclass(frozen=True)
class Target:
    """A study to predict. Each test decides which of the study's own results it uses."""

    study: Derived
    siblings: Sequence[Derived] = ()
    """The same sample's studies, at any temperature."""
    blind: bool = True
    """Whether a test that the lab has run in full is hidden from its own prediction."""
    stored: bool = False
    """Whether the archive has the study's rows just as they are."""
    separator: Separator | None = None
    """The separator train that is asked about, if it is not the oil's own."""
    what_if: WhatIf | None = None
    lab: Fluid | None = None
    """The fluid's lab data with what the question added to it, if that is not as it is stored."""
    without_density: bool = False
    """Whether its own density is hidden too, because it may come from a test that is."""

    def __post_init__(self) -> None:
        if not self.study.baselines:
            causes = [f.message for f in self.study.qc_flags if f.blocks and CHECKS[f.check_code].blocks == "fluid"]
            raise PredictionError(Message.joined([f"Fluid {self.study.key.fluid_id} cannot be predicted.", *causes]))

    @cached_property
    def simulation(self) -> Simulation:
        """The simulation that the prediction starts from."""
        study = self.study
        return Simulation(baseline=study.baseline, stages=study.stages, sensitivities=study.sensitivities)

    @property
    def baseline(self) -> Baseline:
        """The simulation's endpoints."""
        return self.simulation.baseline

    @cached_property
    def space(self) -> Space:
        """The target's place in fluid space."""
        summary = self.study.summary
        return Space(
            [self.study.key], np.array(self.study.descriptors), [summary.cce_hash], np.array([summary.synthetic], bool)
        )

    @cached_property
    def misses(self) -> Mapping[str, float]:
        """How far the simulation misses the oil's Psat and flash data, of those that are known."""
        own = self.study.own_residuals
        known = {name: value for name in _ALWAYS_KNOWN if (value := getattr(own, name)) is not None}
        if own.matched and "psat" not in known:  # it is matched at another temperature
            matched_at = self.baseline.matched_at_degF
            there = [other for other in self.siblings if other.key.temperature_degF == matched_at and other.residuals]
            known["psat"] = (there[0].own_residuals.psat or 0.0) if there else 0.0
        return known

    @property
    def psat_spread(self) -> float:
        """The prior standard deviation of ln(Psat), if Psat is not known."""
        return MISSES["psat"].inferred if self.baseline.inferred else MISSES["psat"].measured

    def from_sibling(self, priors: Priors) -> Measured | None:
        """Return a test's residuals at the nearest other temperature that has some; the farther, the less sure."""
        temperature = self.study.key.temperature_degF
        others = [other for other in self.siblings if other.residuals and other.key != self.study.key]
        for other in sorted(others, key=lambda other: abs(other.key.temperature_degF - temperature)):
            theirs, own = other.own_residuals, self.study.own_residuals
            names = [n for n in priors if n != "psat" and getattr(theirs, n) is not None and getattr(own, n) is None]
            if names and theirs.matched == own.matched:
                apart = 0.02 + abs(other.key.temperature_degF - temperature) / FORGOTTEN_DEGF
                errors = np.array([apart * priors[name].spread for name in names])
                return Measured.directly({name: getattr(theirs, name) for name in names}, errors)
        return None

    def extra_variance(self, priors: Priors) -> Floats:
        """Return the variance of each residual that no neighbour can remove.

        It comes from an assumed plus fraction, from the flash data that an inferred oil lacks, and from carrying
        Psat over from another temperature.
        """
        assumed = {flag.subject for flag in self.study.qc_flags if flag.check_code == "plus_estimated"}
        share = 3.0 if "mw" in assumed else 1.0 if assumed else 0.0
        inference = {row.quantity: row.error for row in self.study.inference_errors}
        extra = {name: np.hypot(share * prior.spread, inference.get(name, 0)) for name, prior in priors.items()}
        if "psat" in priors and "psat" in self.misses:
            apart = self.study.key.temperature_degF - (self.baseline.matched_at_degF or self.study.key.temperature_degF)
            extra["psat"] = PSAT_ERROR_PER_DEGF * apart
        return np.square(list(extra.values()))
