"""Bounded least squares with a prior on each parameter, for a model that several samples share."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pvtstore.arrays import Floats, Ints
from pvtstore.errors import PredictionError

_NUDGE = 1e-3  # of a parameter's spread
_MOST_TRIALS = 40


class Parameter(NamedTuple):
    """How far a parameter may be expected to move, and how far at most."""

    spread: float
    least: float
    most: float

    def widened(self, factor: float) -> "Parameter":
        """Return a parameter that is `factor` times as free."""
        return Parameter(spread=factor * self.spread, least=factor * self.least, most=factor * self.most)


class ParameterValues(NamedTuple):
    """Values of the parameters, with a column for each trial. Those that are a sample's `own` have a row a sample."""

    shared: Mapping[str, Floats]
    own: Mapping[str, Floats]


def fit(
    simulate: Callable[[ParameterValues], Floats],
    misfits: Callable[[Floats], Floats],
    shared: Mapping[str, Parameter],
    own: Mapping[str, Sequence[Parameter]],
    sample_of_row: Ints,
    start: ParameterValues,
    least_gain: float = 1e-3,
    linear_within: float = 0.0,
) -> ParameterValues:
    """Minimise sum(misfit^2) + sum((parameter / its spread)^2), within the parameters' limits.

    `simulate` gives a column of results for each trial, so one call gives the derivatives too, and `misfits` makes the
    cost's terms of them. A sample's own parameters change only its own rows, so one trial nudges that parameter of
    every sample. With several samples the nudged trials are most of the work, so their effects on the results, which
    are nearly linear, are used again until some parameter has moved by `linear_within` spreads.

    A parameter that `start` lacks starts at zero. The search stops at a step that removes less than the share
    `least_gain` of the cost.
    """
    from scipy.optimize import least_squares

    samples = max(map(len, own.values()), default=0)
    spread, least, most = np.array([*shared.values(), *(one for each in own.values() for one in each)]).T
    trial_of = np.append(np.arange(len(shared)), len(shared) + np.repeat(np.arange(len(own)), samples)) + 1
    nudges = _NUDGE * (trial_of[:, None] == np.arange(1 + len(shared) + len(own)))
    is_moved_by = np.hstack(
        [np.ones((len(sample_of_row), len(shared)), bool), *[sample_of_row[:, None] == np.arange(samples)] * len(own)]
    )
    first = [start.shared.get(name, np.zeros(1)) for name in shared]
    first += [start.own.get(name, np.zeros(samples)).ravel() for name in own]
    # SciPy's first step is as long as its starting vector, so its variables count spreads, and start at one.
    origin = np.clip(np.concatenate(first), least, most) - spread
    batches = dict[bytes, Floats]()
    linearised_at: Floats = np.full(len(spread), np.inf)
    effects: Floats = np.zeros(0)  # of each nudge on each result

    def changes(x: Floats) -> ParameterValues:
        values = origin[:, None] + spread[:, None] * x
        by_sample = values[len(shared) :].reshape(len(own), samples, x.shape[1])
        return ParameterValues(dict(zip(shared, values, strict=False)), dict(zip(own, by_sample, strict=True)))

    def batch(x: Floats) -> Floats:
        """Return the misfits at x, and then in each nudged trial."""
        nonlocal linearised_at, effects
        if x.tobytes() not in batches:
            if np.abs(x - linearised_at).max() < linear_within:
                simulated: Floats = simulate(changes(x[:, None])) + effects
            else:
                simulated = simulate(changes(x[:, None] + nudges))
                if np.isfinite(simulated).all():
                    linearised_at, effects = np.array(x, float), simulated - simulated[:, :1]
            batches[x.tobytes()] = misfits(simulated)
        return batches[x.tobytes()]

    def terms(x: Floats) -> Floats:
        return np.append(batch(x)[:, 0], origin / spread + x)

    def jacobian(x: Floats) -> Floats:
        slopes = np.nan_to_num((batch(x)[:, trial_of] - batch(x)[:, :1]) / _NUDGE)
        return np.vstack([np.where(is_moved_by, slopes, 0), np.eye(len(x))])

    with np.errstate(all="ignore"):
        bounds = ((least - origin) / spread, (most - origin) / spread)
        ones = np.clip(np.ones(len(spread)), *bounds)
        if len(failed := np.flatnonzero(~np.isfinite(batch(ones)[:, 0]))):
            raise NoStart(int(sample_of_row[failed[0]]))
        best = least_squares(terms, ones, jacobian, bounds=bounds, ftol=least_gain, max_nfev=_MOST_TRIALS)
    return changes(best.x[:, None])


class NoStart(PredictionError):
    """A fit cannot start, since some result of one `sample` cannot be simulated."""

    def __init__(self, sample: int) -> None:
        super().__init__("The equation of state cannot simulate this fluid's tests.")
        self.sample = sample
