"""Three ways to minimise a network's squared error: Levenberg-Marquardt, Bayesian regularisation, and SCG."""

from typing import Protocol

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from pvtstore.arrays import Floats

_MOST_DAMPING = 1e10
_STALLED = 1e-6


class LeastSquares(Protocol):
    """A model's errors on its training data, as a function of its weights."""

    def errors(self, weights: Floats) -> Floats:
        """Return each prediction less its target."""

    def jacobian(self, weights: Floats) -> Floats:
        """Return the derivative of each error (rows) with each weight (columns)."""

    def gradient(self, weights: Floats) -> Floats:
        """Return the gradient of half the sum of squared errors."""


def levenberg_marquardt(problem: LeastSquares, weights: Floats, epochs: int, *, bayesian: bool = False) -> Floats:
    """Take damped Gauss-Newton steps.

    With `bayesian`, the weights' squares are penalised too, by a factor that is estimated again after each
    step from the effective number of parameters (MacKay's evidence, as Foresee and Hagan apply it).
    """
    damping, penalty, identity = 1e-3, 1e-4 * bayesian, np.eye(len(weights))
    errors = problem.errors(weights)
    for _ in range(epochs):
        jacobian = problem.jacobian(weights)
        curvature, slope = jacobian.T @ jacobian, jacobian.T @ errors + penalty * weights
        cost = errors @ errors + penalty * weights @ weights
        while True:
            trial = weights - np.linalg.solve(curvature + (damping + penalty) * identity, slope)
            trial_errors = problem.errors(trial)
            if (trial_cost := trial_errors @ trial_errors + penalty * trial @ trial) < cost:
                break
            if (damping := damping * 10) > _MOST_DAMPING:
                return weights
        weights, errors, damping = trial, trial_errors, max(damping / 10, 1e-9)
        if bayesian:
            inverse = cho_solve(cho_factor(curvature + (penalty + 1e-9) * identity), identity)
            effective = len(weights) - (penalty + 1e-9) * inverse.trace()
            penalty = effective / max(len(errors) - effective, 1) * (errors @ errors) / (weights @ weights)
        elif trial_cost > cost * (1 - _STALLED):
            break
    return weights


def scaled_conjugate_gradient(problem: LeastSquares, weights: Floats, epochs: int) -> Floats:
    """Run Moller's (1993) conjugate gradients, in which a trust factor takes the place of a line search."""

    def cost(at: Floats) -> float:
        errors = problem.errors(at)
        return float(errors @ errors) / 2

    current, downhill = cost(weights), -problem.gradient(weights)
    direction, trust, curvature = downhill, 5e-7, None
    for epoch in range(1, epochs + 1):
        length = float(direction @ direction)
        if length < 1e-24 or trust > 1e20:
            break
        if curvature is None:
            probe = 5e-5 / np.sqrt(length)
            curvature = float(direction @ (problem.gradient(weights + probe * direction) + downhill) / probe)
        if curvature + trust * length <= 0:
            trust = -2 * curvature / length
        scaled, descent = curvature + trust * length, float(direction @ downhill)
        trial = weights + descent / scaled * direction
        trial_cost = cost(trial)
        agreement = 2 * scaled * (current - trial_cost) / max(descent**2, 1e-300)
        if agreement >= 0:
            weights, current, before, curvature = trial, trial_cost, downhill, None
            downhill = -problem.gradient(weights)
            memory = 0 if epoch % len(weights) == 0 else downhill @ (downhill - before) / descent
            direction = downhill + memory * direction
        if agreement >= 0.75:
            trust /= 4
        elif agreement < 0.25:
            trust += scaled * (1 - agreement) / length
    return weights
