"""The matrix of binary interaction parameters, for a batch of equations of state."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.physics.solvers import dot, per_component


@dataclass(frozen=True)
class Interactions:
    """A whole symmetric matrix k_ij for each model of a batch.

    The models of a batch mostly differ in a few components' parameters, such as methane's. So they are held as one
    matrix that all share, and the `changes` in the row and column of each component in `rows`. The mixing rule is then
    one matrix product for the batch.

    >>> kij = Interactions.of(np.zeros((2, 2, 1))).plus(0, np.array([[0.0], [0.1]]))
    >>> kij.matrices[:, :, 0]
    array([[0. , 0.1],
           [0.1, 0. ]])
    """

    shared: Floats = field(metadata={"shared": True})
    rows: tuple[int, ...] = field(metadata={"shared": True})
    changes: Floats
    """By entry of `rows`, other component and model."""

    @classmethod
    def of(cls, matrices: Floats) -> Self:
        """Take a symmetric matrix for each model. The last axis is of models."""
        shared = matrices[:, :, 0]
        upper = np.triu(np.ones_like(shared), 1)[:, :, None] * (matrices - shared[:, :, None])
        rows = np.flatnonzero(upper.any(axis=(1, 2)))
        return cls(shared.copy(), tuple(rows.tolist()), upper[rows])

    @property
    def matrices(self) -> Floats:
        """The whole matrices, by component, component and model."""
        matrices = np.repeat(self.shared[:, :, None], self.changes.shape[-1], axis=2)
        for row, change in zip(self.rows, self.changes, strict=True):
            matrices[row] += change
            matrices[:, row] += change
        return matrices

    def plus(self, component: int, change: Floats) -> Self:
        """Add to one component's interaction with each other one. `change` has a column for each model."""
        if component not in self.rows:
            return replace(self, rows=(*self.rows, component), changes=np.concatenate([self.changes, change[None]]))
        changes = self.changes.copy()
        changes[self.rows.index(component)] += change
        return replace(self, changes=changes)

    def compact(self) -> Self:
        """Return the same matrices. One model alone needs no `changes`, and is mixed in a third of the time without."""
        if self.changes.shape[-1] != 1 or not np.isfinite(self.changes).all():
            return self
        return replace(self, shared=self.matrices[:, :, 0], rows=(), changes=self.changes[:0])

    def mixed(self, amounts: Floats) -> Floats:
        """Return the sum over j of (1 - k_ij) amounts_j."""
        total = (1 - self.shared) @ amounts
        for number, row in enumerate(self.rows):
            change = self.changes[number]
            total -= change * per_component(amounts[..., row, :])
            total[..., row, :] -= dot(change, amounts)
        return total
