"""Newton's method for a few small systems, with derivatives by differences from one batched call."""

from collections.abc import Callable

import numpy as np

from pvtstore.arrays import Floats

_NUDGE = 1e-6
_LONGEST_STEP = 1.0


def newton(
    equations: Callable[[Floats], Floats], start: Floats, tolerance: float = 1e-9, limit: int = 15
) -> tuple[Floats, Floats]:
    """Solve ``equations(x) = 0`` for each column. Returns the roots, and each one's Jacobian.

    `equations` must broadcast over an axis in front of the unknowns and columns. A column that fails is NaN.

    >>> newton(lambda x: x**2 - 2, np.array([[1.0, -3.0]]))[0].round(6)
    array([[ 1.414214, -1.414214]])
    """
    x, nudges = start, _NUDGE * np.eye(len(start) + 1, len(start), -1)[..., None]
    for _ in range(limit):
        values = equations(x + nudges)
        jacobian = ((values[1:] - values[0]) / _NUDGE).transpose(2, 1, 0)
        is_solvable = np.abs(np.linalg.det(np.nan_to_num(jacobian))) > 0
        step = np.full_like(x, np.nan)
        step[:, is_solvable] = -np.linalg.solve(jacobian[is_solvable], values[0].T[is_solvable, :, None])[..., 0].T
        size = np.abs(step).max(0)
        x = x + step * (_LONGEST_STEP / np.maximum(size, _LONGEST_STEP))
        if not (size > tolerance).any():
            break
    return np.where(size <= tolerance, x, np.nan), jacobian
