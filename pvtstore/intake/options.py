"""What a user can tell the reader about files that do not say it themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Answers to what a file leaves open. What the file states wins over all of these but `labels` and `cells`.

    A place is written as ``SHEET:C10``, ``SHEET:C``, ``SHEET:10`` or ``SHEET:A10-C14``. The sheet of a text file is the
    file's name.
    """

    fluid_id: str | None = None
    """The id for tables that have none, and for a one-sample report. ``{row}`` in it stands for a row's number."""
    pressure_unit: str | None = None
    """For pressures with no unit, or in bare psi, bar or kg/cm2: psia, psig, bara, barg, kPa, MPa, atm and so on."""
    temperature_unit: str | None = None
    """For temperatures with no unit: F, C, K or R."""
    base_pressure_psia: float | None = None
    """What a gauge reads zero at; 14.696 by default."""
    standard_pressure_psia: float | None = None
    """The pressure of the report's standard volumes; 14.696 by default."""
    standard_temperature_degF: float | None = None
    """The temperature of the report's standard volumes; 60 by default."""
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: str | None = None
    """For text that has no byte-order mark, and is neither UTF-8 nor Windows-1252."""
    sheets: Sequence[str] = ()
    """The only sheets of workbooks to read. They may be hidden ones."""
    skip_sheets: Sequence[str] = ()
    skip_columns: Sequence[str] = ()
    """Labels, or places."""
    skip_rows: Sequence[str] = ()
    """Places; ``SHEET:10-14`` is five rows."""
    take: Sequence[str] = ()
    """Places whose values are measurements of the reservoir fluid, whatever the words around them say."""
    leave: Sequence[str] = ()
    """Places whose table or facts are not. Unlike skipped rows, they keep their titles and temperatures from others."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The meaning of each of the lab's labels, as a label that pvtstore knows: ``{"Druck": "pressure (barg)"}``.

    A heading is explained in the same way, as in ``{"Lauf 2": "reservoir fluid"}``.
    """
    remember: bool = False
    """Keep `labels` in the archive, for later imports."""
    cells: Mapping[str, str] = field(default_factory=dict)
    """Text to read in place of a cell's own, by place."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """Facts that the files leave out: ``{"Reservoir temperature": "190 F"}``."""
    fill_down: bool = False
    """Give an empty id or temperature the value above it."""
    separator_rows: Literal["tests", "stages"] | None = None
    """What each row of a separator table is, where the table does not show it."""

    def conditions(self) -> dict[str, float]:
        """Return the base pressure and standard conditions that are given, by the reader's names for them."""
        every = {
            "base_pressure": self.base_pressure_psia,
            "standard_pressure": self.standard_pressure_psia,
            "standard_temperature": self.standard_temperature_degF,
        }
        return {quantity: value for quantity, value in every.items() if value is not None}
