"""A black-oil table as a simulator reads it: in the deck's units, and rounded as it is printed."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.export.black_oil import BlackOil
from pvtstore.export.deck_rules import Compressed, SaturatedRecord
from pvtstore.export.deck_text import printed
from pvtstore.model.bands import column_of
from pvtstore.physics.constants import FT3_PER_BBL, LB_FT3_PER_G_CM3
from pvtstore.units import PSI_PER_BAR, System


class DeckUnits(NamedTuple):
    """How many of a deck's units make one psi, one scf/stb and one g/cm3."""

    pressure: float
    rs: float
    density: float

    @property
    def gas_per_oil(self) -> float:
        """The volume of the unit of surface gas, over that of the unit of oil."""
        return 1 / (self.rs * FT3_PER_BBL)


_UNITS = {
    "field": DeckUnits(pressure=1, rs=1e-3, density=LB_FT3_PER_G_CM3),
    "metric": DeckUnits(pressure=1 / PSI_PER_BAR, rs=1 / FT3_PER_BBL, density=1000),
}


@dataclass(frozen=True)
class PrintedTables:
    """One region's oil and gas. `own` is the place of the record at the oil's own bubble point."""

    system: System
    records: list[SaturatedRecord]
    compressed: list[Compressed]
    own: int
    oil_density: float
    gas_density: float

    @classmethod
    def of(cls, oil: BlackOil, system: System) -> Self:
        """Convert and round an oil's tables."""
        units = _UNITS[system]
        per_gas = dict.fromkeys(("rv", "bg", "dry_bg"), 1 / units.rs)
        factors = dict.fromkeys(SaturatedRecord._fields, 1.0) | {"pressure": units.pressure, "rs": units.rs} | per_gas
        records = printed(np.array(oil.records) * [factors[name] for name in SaturatedRecord._fields])
        densities = printed(units.density * np.array([oil.oil_density_g_cm3, oil.gas_density_g_cm3])).tolist()
        return cls(
            system=system,
            records=[SaturatedRecord(*cells) for cells in records.tolist()],
            compressed=[
                Compressed(printed(rows.pressure * units.pressure), printed(rows.bo), printed(rows.viscosity))
                for rows in oil.compressed
            ],
            own=[record.pressure for record in oil.records].index(oil.psat_psia),
            oil_density=densities[0],
            gas_density=densities[1],
        )

    @property
    def units(self) -> DeckUnits:
        """The deck's units."""
        return _UNITS[self.system]

    def depleted(self, pressure: Floats) -> dict[str, Floats]:
        """Return the fields of a record at some pressures, as the original oil is depleted.

        Like a simulator, it interpolates 1 / Bo and 1 / Bg.
        """
        saturated, above = self.records[: self.own + 1], self.compressed[self.own]

        def along(name: str, beyond: Floats | None = None, power: int = 1) -> Floats:
            at, values = column_of(saturated, "pressure"), column_of(saturated, name)
            if beyond is not None:
                at, values = np.append(at, above.pressure), np.append(values, beyond)
            return np.asarray(np.interp(pressure, at, values**power) ** power)

        return {name: along(name) for name in SaturatedRecord._fields} | {
            "bo": along("bo", above.bo, power=-1),
            "bg": along("bg", power=-1),
            "oil_viscosity": along("oil_viscosity", above.viscosity),
        }
