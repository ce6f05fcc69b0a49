"""Newton's method for a few small systems, with derivatives by differences from one batched call."""

from collections.abc import Callable

import numpy as np

from pvtstore.arrays import Floats, Ints

_NUDGE = 1e-6
_LONGEST_STEP = 1.0


def newton(
    equations: Callable[[Floats, Ints], Floats], start: Floats, tolerance: float = 1e-9, limit: int = 15
) -> tuple[Floats, Floats]:
    """Solve ``equations(x) = 0`` for each column. Returns the roots, and each one's Jacobian.

    `equations` takes values and the columns that they belong to. A column that fails is NaN.

    >>> newton(lambda x, _: x**2 - 2, np.array([[1.0, -3.0]]))[0].round(6)
    array([[ 1.414214, -1.414214]])
    """
    size, count = start.shape
    roots, jacobians = np.full_like(start, np.nan), np.full((count, size, size), np.nan)
    x, columns, nudges = start, np.arange(count), _NUDGE * np.eye(size, size + 1, 1)[:, None]
    for _ in range(limit):
        if not len(columns):
            break
        values = equations((x[..., None] + nudges).reshape(size, -1), columns.repeat(size + 1))
        values = values.reshape(size, -1, size + 1).swapaxes(0, 1)
        jacobians[columns] = jacobian = (values[..., 1:] - values[..., :1]) / _NUDGE
        step = -_solved(jacobian, values[..., :1])[..., 0].T
        length = np.abs(step).max(0)
        x = x + step * (_LONGEST_STEP / np.maximum(length, _LONGEST_STEP))
        roots[:, columns[length <= tolerance]] = x[:, length <= tolerance]
        x, columns = x[:, length > tolerance], columns[length > tolerance]
    return roots, jacobians


def _solved(matrices: Floats, right: Floats) -> Floats:
    """Solve each linear system. A singular one gives NaN."""
    try:
        return np.linalg.solve(matrices, right)
    except np.linalg.LinAlgError:
        is_singular = np.linalg.slogdet(matrices).sign == 0
        return np.linalg.solve(np.where(is_singular[:, None, None], np.nan, matrices), right)
