"""Array type names, and the one way to take or join the fluids of a batch."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Batch = TypeVar("Batch")


def take(batch: Batch, columns: Ints) -> Batch:
    """Select fluids from a dataclass whose arrays hold one fluid a column.

    A field with ``metadata={"shared": True}`` belongs to the whole batch and is passed on as it is.
    """
    assert is_dataclass(batch) and not isinstance(batch, type)
    taken = {
        field.name: value.take(columns, axis=-1)
        for field in fields(batch)
        if isinstance(value := getattr(batch, field.name), np.ndarray) and not field.metadata.get("shared")
    }
    return replace(batch, **taken)


def slices(count: int, size: int) -> Iterator[slice]:
    """Cover ``range(count)`` in runs of at most `size`.

    >>> list(slices(5, 3))
    [slice(0, 3, None), slice(3, 5, None)]
    """
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
