"""What a user can tell the reader about files that do not say it themselves, and the limits on those files."""

from dataclasses import dataclass
from typing import Literal

MOST_BYTES = 200 * 2**20  # of a file, or of a workbook once unpacked
MOST_ROWS = 2_000_000
MOST_COLUMNS = 500
MOST_CELLS = 30_000_000
MOST_COMPONENTS = 200


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Answers to what a file leaves open. A unit or condition that the file states wins over these."""

    fluid_id: str | None = None
    """The id for tables that have none, and for a one-sample report."""
    pressure_unit: str | None = None
    """For pressures with no unit, or in bare psi or bar: psia, psig, bara, barg, kPa, MPa or atm."""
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
    encoding: str = "utf-8"
