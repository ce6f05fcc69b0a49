"""Networks with one hidden layer of tanh units: the perceptron, and the cascade that adds a direct path."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from pvtstore.arrays import Floats
from pvtstore.model.learners.trainers import levenberg_marquardt, scaled_conjugate_gradient

_EPOCHS = {"lm": 100, "br": 100, "scg": 1000}


@dataclass(frozen=True)
class Network:
    """A network on fixed data. `inputs` ends in a column of ones.

    The weights are the hidden layer's, then the output's on the hidden units, and then the output's on the
    inputs: all of those in a cascade, and otherwise only the bias.
    """

    inputs: Floats
    targets: Floats | float
    hidden: int
    cascade: bool

    @property
    def direct(self) -> Floats:
        """The inputs that reach the output directly."""
        return self.inputs if self.cascade else self.inputs[:, -1:]

    def initial_weights(self, random: np.random.RandomState) -> Floats:
        """Draw weights that keep the hidden units off their flat ends."""
        width = self.inputs.shape[1]
        first = random.normal(0, width**-0.5, width * self.hidden)
        return np.concatenate([first, random.normal(0, 0.3, self.hidden), np.zeros(self.direct.shape[1])])

    def errors(self, weights: Floats) -> Floats:
        """Return each prediction less its target."""
        return self._forward(weights)[0]

    def jacobian(self, weights: Floats) -> Floats:
        """Return the derivative of each error with each weight."""
        _, activity, slopes = self._forward(weights)
        first = (self.inputs[:, :, None] * slopes[:, None, :]).reshape(len(self.inputs), -1)
        return np.hstack([first, activity, self.direct])

    def gradient(self, weights: Floats) -> Floats:
        """Return the gradient of half the sum of squared errors, by back-propagation."""
        errors, activity, slopes = self._forward(weights)
        return np.concatenate(
            [(self.inputs.T @ (slopes * errors[:, None])).ravel(), errors @ activity, errors @ self.direct]
        )

    def _forward(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        first, output, direct = np.split(weights, np.cumsum([self.inputs.shape[1] * self.hidden, self.hidden]))
        activity = np.tanh(self.inputs @ first.reshape(-1, self.hidden))
        return activity @ output + self.direct @ direct - self.targets, activity, (1 - activity**2) * output


class NetworkRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A perceptron or cascade-forward network, trained by "lm", "br" or "scg". Scale its inputs first."""

    def __init__(
        self,
        hidden: int = 8,
        trainer: str = "lm",
        cascade: bool = False,
        epochs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.hidden, self.trainer, self.cascade, self.epochs, self.random_state = (
            hidden,
            trainer,
            cascade,
            epochs,
            random_state,
        )

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train the network."""
        inputs, targets = validate_data(self, X, y, y_numeric=True, dtype=float)
        self.centre_, self.scale_ = targets.mean(), targets.std() or 1.0
        network = self._network(inputs, (targets - self.centre_) / self.scale_)
        start, epochs = (
            network.initial_weights(check_random_state(self.random_state)),
            self.epochs or _EPOCHS[self.trainer],
        )
        if self.trainer == "scg":
            self.weights_ = scaled_conjugate_gradient(network, start, epochs)
        else:
            self.weights_ = levenberg_marquardt(network, start, epochs, bayesian=self.trainer == "br")
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the target."""
        check_is_fitted(self)
        network = self._network(validate_data(self, X, reset=False, dtype=float), 0.0)
        return np.asarray(self.centre_ + self.scale_ * network.errors(self.weights_))

    def _network(self, inputs: Floats, targets: Floats | float) -> Network:
        return Network(np.column_stack([inputs, np.ones(len(inputs))]), targets, self.hidden, self.cascade)
