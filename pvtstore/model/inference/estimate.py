"""An estimate: one Gaussian belief about how far all of a fluid's results are from its simulation."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pvtstore.arrays import Floats, Ints

Corrections = Mapping[str, float]
"""A value for each residual, by its name."""

EXACT = 1e-8
"""The standard error of a measurement that is to be given back as it is."""
_NUDGE = 1e-5
_LARGEST_UPDATE = 3.0  # in ln: a bound that only contradictory data reaches
_OUTLYING = 2.0  # standard deviations
_MOST_STEPS = 8


class Normal(NamedTuple):
    """A mean and a standard deviation."""

    mean: float
    sd: float


class Measured(NamedTuple):
    """Measurements of a `function` of some residuals, with their standard errors."""

    function: Callable[[Corrections], Floats]
    values: Floats
    errors: Floats
    residuals: Collection[str]
    """Those that the function reads."""

    @classmethod
    def directly(cls, known: Mapping[str, float], errors: Floats | float = EXACT) -> Self:
        """Return measurements of some residuals themselves."""
        values = np.array(list(known.values()))
        return cls(lambda found: np.array([found[name] for name in known]), values, np.full(len(known), errors), known)


@dataclass(frozen=True)
class Estimate:
    """A belief about the residuals of `quantities`.

    Its mean is the sum of `from_neighbours`, which has a row for each neighbour, and `from_own_data`.
    """

    quantities: tuple[str, ...]
    from_neighbours: Floats
    from_own_data: Floats
    covariance: Floats

    @classmethod
    def certain(cls, corrections: Corrections) -> Self:
        """Return a belief that has no neighbours and no uncertainty."""
        count = len(corrections)
        values = np.array(list(corrections.values()))
        return cls(tuple(corrections), np.zeros((0, count)), values, np.zeros((count, count)))

    @cached_property
    def mean(self) -> Floats:
        """The expected residuals."""
        return np.asarray(self.from_neighbours.sum(0) + self.from_own_data)

    @cached_property
    def expected(self) -> dict[str, float]:
        """The same, by name."""
        return self.named(self.mean)

    def named(self, residuals: Floats) -> dict[str, float]:
        """Give each of some residuals its name."""
        return dict(zip(self.quantities, residuals.tolist(), strict=True))

    def of(self, name: str) -> Normal:
        """Return the belief about one residual."""
        place = self.quantities.index(name)
        return Normal(float(self.mean[place]), float(np.sqrt(max(self.covariance[place, place], 0))))

    def places(self, names: Collection[str]) -> Ints:
        """Return the positions of those of some residuals that the estimate has."""
        return np.flatnonzero([name in names for name in self.quantities])

    def marginal(self, names: Collection[str]) -> Self:
        """Return the belief about some of the residuals."""
        kept = self.places(names)
        quantities = tuple(self.quantities[i] for i in kept)
        return type(self)(
            quantities, self.from_neighbours[:, kept], self.from_own_data[kept], self.covariance[np.ix_(kept, kept)]
        )

    def nudged(self, names: Collection[str] | None = None) -> dict[int, Corrections]:
        """Return the mean with each uncertain residual raised a little, by its position, for finite differences."""
        mean, variances = self.expected, self.covariance.diagonal().tolist()
        return {
            i: mean | {name: mean[name] + _NUDGE}
            for i, name in enumerate(self.quantities)
            if variances[i] > (10 * EXACT) ** 2 and (names is None or name in names)
        }

    def jacobian(self, at_mean: Floats, nudged: Mapping[int, Floats]) -> Floats:
        """Return the derivatives of a function with each residual, from its values at the mean and at `nudged`."""
        jacobian = np.zeros((len(at_mean), len(self.quantities)))
        if nudged:
            jacobian[:, list(nudged)] = (np.array(list(nudged.values())) - at_mean).T / _NUDGE
        return jacobian

    def linearised(
        self, function: Callable[[Corrections], Floats], names: Collection[str] | None = None
    ) -> tuple[Floats, Floats]:
        """Return a function at the mean, and its Jacobian there. It reads the residuals `names`, by default all."""
        at_mean = function(self.expected)
        return at_mean, self.jacobian(at_mean, {i: function(moved) for i, moved in self.nudged(names).items()})

    def widened(self, covariance: Floats) -> Self:
        """Return the belief with more uncertainty."""
        return replace(self, covariance=self.covariance + covariance)

    def mean_alone(self) -> Self:
        """Return the belief without its uncertainty, for a method whose bands would not hold."""
        return replace(self, covariance=np.zeros_like(self.covariance))

    def given(self, measurements: Sequence[Measured]) -> Self:
        """Update the belief with all the measurements y = h(r) + e together, as an iterated Kalman filter does.

            G = S J' (J S J' + R)^-1        r = r0 + G (y - h(r) + J (r - r0))        S becomes S - G J S

        J is the Jacobian of h at r, S the covariance of the residuals and R that of e. An outlying measurement first
        loosens the belief that it contradicts, so that it is honoured all the same.
        """
        if not (measurements := [measured for measured in measurements if len(measured.values)]):
            return self
        values = np.concatenate([measured.values for measured in measurements])
        errors, current = np.concatenate([measured.errors for measured in measurements]), self
        for _ in range(_MOST_STEPS):
            predicted, jacobian = replace(current, covariance=self.covariance)._predicting(measurements)
            innovation = values - predicted + jacobian @ (current.mean - self.mean)
            covariance = _loosened(self.covariance, jacobian, innovation, errors)
            gain = np.linalg.solve(_predictive(covariance, jacobian, errors), jacobian @ covariance).T
            updated = self.from_own_data + np.clip(gain @ innovation, -_LARGEST_UPDATE, _LARGEST_UPDATE)
            settled = np.abs(updated - current.from_own_data)[jacobian.any(0)].max(initial=0) < 5e-4
            kept = np.eye(len(covariance)) - gain @ jacobian  # Joseph's form, which rounding cannot make negative
            posterior = kept @ covariance @ kept.T + (gain * errors**2) @ gain.T
            current = replace(self, from_own_data=updated, covariance=posterior)
            if settled:
                break
        return current

    def _predicting(self, measurements: Sequence[Measured]) -> tuple[Floats, Floats]:
        parts = [self.linearised(measured.function, measured.residuals) for measured in measurements]
        return np.concatenate([values for values, _ in parts]), np.vstack([jacobian for _, jacobian in parts])

    def against(
        self, other: "Estimate", names: Collection[str], measurements: Sequence[Measured], odds: float
    ) -> tuple[Self, float]:
        """Mix the belief about some residuals with `other`, which has no neighbours, by how well each predicts.

            share = min(1, odds x the likelihood of the measurements under this belief / that under the other)

        So this one stands alone until the odds turn against it. Returns the mixture, and this belief's share in it.
        """
        predicted, jacobian = self._predicting(measurements)
        misfit = np.concatenate([measured.values for measured in measurements]) - predicted
        errors = np.concatenate([measured.errors for measured in measurements])

        def ln_likelihood(belief: Estimate) -> float:
            left = misfit - jacobian @ (belief.mean - self.mean)
            covariance = _predictive(belief.covariance, jacobian, errors)
            return float(-(left @ np.linalg.solve(covariance, left) + np.linalg.slogdet(covariance)[1]) / 2)

        share = float(np.exp(min(np.log(odds) + ln_likelihood(self) - ln_likelihood(other), 0)))
        shares = np.where([name in names for name in self.quantities], share, 1.0)
        gap, own, others = self.mean - other.mean, np.sqrt(shares), np.sqrt(1 - shares)
        mixture = replace(
            self,
            from_neighbours=shares * self.from_neighbours,
            from_own_data=shares * self.from_own_data + (1 - shares) * other.from_own_data,
            covariance=np.outer(own, own) * self.covariance
            + np.outer(others, others) * (other.covariance + share * np.outer(gap, gap)),
        )
        return mixture, share


def _predictive(covariance: Floats, jacobian: Floats, errors: Floats) -> Floats:
    """Return J S J' + R, the covariance of what will be measured."""
    return np.asarray(jacobian @ covariance @ jacobian.T + np.diag(errors**2))


def _loosened(covariance: Floats, jacobian: Floats, innovation: Floats, errors: Floats) -> Floats:
    """Widen the residuals that a measurement depends on, until it is within two standard deviations."""
    excess = np.abs(innovation) / np.sqrt(_predictive(covariance, jacobian, errors).diagonal()) / _OUTLYING
    scale = np.maximum((excess[:, None] * (np.abs(jacobian) > 1e-6)).max(0), 1)
    return np.asarray(covariance * np.outer(scale, scale))
