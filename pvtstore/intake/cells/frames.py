"""A pandas data frame as a sheet of cells. pandas is never imported here: whoever has a frame has loaded it."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, TypeGuard

from pvtstore.intake.cells.cell import Cell, as_cell
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.component_names import component_named
from pvtstore.intake.limits import NOT_TEXT, check_size, refusal

if TYPE_CHECKING:
    from pandas import DataFrame


def is_frame(source: object) -> TypeGuard[DataFrame]:
    """Say whether something is a data frame."""
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def frame_sheet(name: str, frame: DataFrame) -> Sheet:
    """Make a sheet whose first row is the frame's labels. An index is a column if it has a name or holds text."""
    check_size(name, *frame.shape)
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    elif len(frame) and all(isinstance(key, str) for key in frame.index):
        label = "component" if all(map(component_named, frame.index)) else "fluid_id"
        frame = frame.reset_index(names=label, allow_duplicates=True)
    # Labels in several levels are read as a header of several rows is, such as a name over its unit.
    header: list[Cell] = [" ".join(map(str, key)).strip() if isinstance(key, tuple) else str(key) for key in frame]
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    rows = [header, *([_cell(value) for value in row] for row in values)]
    if any(isinstance(cell, str) and NOT_TEXT.search(cell) for row in rows for cell in row):
        raise refusal(name, "has a character that is not text")
    return Sheet(name, "", rows, is_one_table=True)


def _cell(value: object) -> Cell:
    """Keep a whole number as text, since it may be an id that a float would round."""
    return str(value) if isinstance(value, int) else as_cell(value)
