"""An oil's black-oil tables, in psia, scf, stb, rb and cP.

Up to Psat the oil is that of ``pvtstore bo``. Above it the oil is swollen with its own gas, and past the end of that
the records only carry the table on. No value is changed to meet a simulator's rules: a record that breaks one is left
out.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, log
from typing import NamedTuple, cast

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.export.column_records import ColumnEnds, holding
from pvtstore.export.deck_rules import Compressed, SaturatedRecord, broken_rule, invalid_tables, joining
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.inference.estimate import Corrections
from pvtstore.model.inference.swelling import simulated_psat
from pvtstore.model.properties.bo import FlashedBoCurves
from pvtstore.model.properties.pressures import along, single_phase_grid
from pvtstore.model.properties.viscosity import ViscosityCurves
from pvtstore.physics import constants as c
from pvtstore.physics import viscosity
from pvtstore.physics.simulated import LIBERATION_GRID
from pvtstore.physics.tait import Tait
from pvtstore.physics.whitson_torp import Equilibria, ideal_bg_rb_scf, swollen

_LOW_SHARE = 0.2  # of Psat: a table must reach down to here
_RECORDS_ABOVE_PSAT = 12
_COMPRESSED_ROWS = np.array([0.05, 0.15, 0.3, 0.5, 0.75, 1])  # shares of the way up to the table's highest pressure
_LAST_STEP_PSI = 100.0
_MOST_RS_RV = 0.5  # at 1 the oil and gas are the same fluid
_RICHEST_GAS = 0.6  # in Rv Bo / Bg, which is also 1 there
_VAPORISED_OIL_MATTERS = 0.02


class _Gas(NamedTuple):
    """The gas at some pressures: as it is, and without its condensate."""

    rv: Floats
    dry_share: Floats
    z: Floats
    gravity: Floats
    dry_z: Floats
    dry_gravity: Floats

    @classmethod
    def of(cls, stages: Equilibria, pressure_psia: Floats) -> "_Gas":
        return cls(
            rv=stages.rv_stb_scf,
            dry_share=stages.dry_share,
            z=stages.gas_z(stages.y, pressure_psia),
            gravity=stages.gas_gravity(stages.y),
            dry_z=stages.gas_z(stages.dry_y, pressure_psia),
            dry_gravity=stages.gas_gravity(stages.dry_y),
        )

    def with_(self, z: Floats, gravity: Floats) -> "_Gas":
        """Put in another Z and gravity. The dry gas's change in proportion."""
        return self._replace(
            z=z, gravity=gravity, dry_z=self.dry_z * z / self.z, dry_gravity=self.dry_gravity * gravity / self.gravity
        )


class _Row(NamedTuple):
    """A record, and how its oil is compressed."""

    record: SaturatedRecord
    tait: Tait


def _rows_between(low: _Row, high: _Row) -> list[_Row] | None:
    """Return the rows that join two others, if any can. Their oil is compressed as the higher one's is."""
    between = joining(low.record, high.record)
    if between is None:
        return None
    return [_Row(record, Tait.through(record.pressure, high.tait.c, high.tait.compression)) for record in between]


def has_vaporised_oil(estimate: BestEstimate) -> bool:
    """Say whether the gas freed down to a fifth of Psat carries more than 2% of the oil with it."""
    stages = estimate.bo_curves.flashes
    freed = -np.diff(stages.rs_scf_stb) * (LIBERATION_GRID[1:] > 0.15)
    return bool(freed @ stages.rv_stb_scf[1:] > _VAPORISED_OIL_MATTERS)


@dataclass(frozen=True)
class BlackOil:
    """The tables of one case of one oil. Without `vaporised_oil`, Rv is 0 and Bg is that of the whole gas."""

    estimate: BestEstimate
    residuals: Corrections
    vaporised_oil: bool
    column: ColumnEnds | None = None

    # What a deck is written from.

    @property
    def psat_psia(self) -> float:
        """The oil's own bubble point."""
        return self._oil.endpoints["psat_psia"]

    @property
    def records(self) -> list[SaturatedRecord]:
        """The saturated oil and gas, in order of rising pressure."""
        return [row.record for row in self._rows]

    @cached_property
    def compressed(self) -> list[Compressed]:
        """Each record's undersaturated rows. The viscosity rises in them all as it does above the oil's own Psat."""
        found, top = [], self._round_pressures[-1]
        for record, tait in self._rows:
            pressure = record.pressure + _COMPRESSED_ROWS * (top - record.pressure)
            if record.pressure == self.psat_psia:
                pressure = self._round_pressures[1:]
            elif record.pressure > top - _LAST_STEP_PSI:
                pressure = np.array([top + _LAST_STEP_PSI])
            rise = self._viscosity.thickening(pressure - record.pressure)
            found.append(Compressed(pressure, record.bo * tait.relative_volume(pressure), record.oil_viscosity * rise))
        return found

    @property
    def oil_density_g_cm3(self) -> float:
        """That of the stock-tank oil."""
        return c.specific_gravity(self._oil.separator.endpoints["api"]) * c.WATER_G_CM3

    @property
    def gas_density_g_cm3(self) -> float:
        """That of the surface gas."""
        return self._oil.separator.endpoints["gas_gravity"] * c.GAS_G_CM3 * c.FT3_PER_BBL

    @property
    def swollen_to_psia(self) -> float:
        """The pressure of the last record that swelling gave."""
        return self._swollen[-1].record.pressure

    @property
    def left_out_psia(self) -> list[float]:
        """The pressures of the lab's stages that have no record."""
        measured = np.isin(self._oil.dl.shares, self.estimate.bo.measured_shares)
        return sorted(set(self._oil.pressure_psia[measured].tolist()) - {record.pressure for record in self.records})

    def dry_share_at(self, pressure_psia: Floats) -> Floats:
        """Return the share of the reservoir gas's moles that the table counts as gas, up to Psat."""
        shares = np.interp(pressure_psia, self._oil.pressure_psia[::-1], self._liberated_gas.dry_share[::-1])
        return shares if self.vaporised_oil else np.ones_like(shares)

    # The corrected curves.

    @cached_property
    def _oil(self) -> FlashedBoCurves:
        return cast(FlashedBoCurves, self.estimate.bo.curves_for(self.residuals))

    @cached_property
    def _round_pressures(self) -> Floats:
        """Psat, and round pressures up to 10,000 psia, or well past Psat and the reservoir's pressure."""
        grid, wanted = single_phase_grid(self.psat_psia), 1.1 * (self.estimate.reservoir_pressure_psia or 0)
        return np.append(grid, np.arange(grid[-1] + 500, 500 * ceil(wanted / 500) + 1, 500))

    @cached_property
    def _viscosity(self) -> ViscosityCurves:
        return cast(ViscosityCurves, self.estimate.tests["viscosity"].curves_for(self.residuals))

    @cached_property
    def _liberated_gas(self) -> _Gas:
        """The gas from Psat down. It has the DL's Z and gravity, and the simulation's share of condensate."""
        dl, stages = self._oil.dl, self._oil.flashes
        simulated = _Gas.of(stages, stages.pressure_psia)
        at_rows = (along(np.sqrt(dl.shares), np.sqrt(LIBERATION_GRID), column) for column in simulated)
        return _Gas(*at_rows).with_(dl.gas_z, dl.gas_gravity)

    def _gas_columns(self, gas: _Gas, pressure: Floats, viscosity_factor: Floats | float) -> dict[str, Floats]:
        """Return the gas's part of some records. With vaporised oil, Bg is per scf of the gas that stays dry."""
        temperature = self.estimate.cce.temperature_degF
        if not self.vaporised_oil:
            gas = _Gas(0 * gas.z, np.ones_like(gas.z), gas.z, gas.gravity, gas.z, gas.gravity)
        ideal = ideal_bg_rb_scf(pressure, temperature)
        return {
            "rv": gas.rv,
            "bg": ideal * gas.z / gas.dry_share,
            "gas_viscosity": viscosity.gas(gas.gravity, temperature, pressure, gas.z) * viscosity_factor,
            "dry_bg": ideal * gas.dry_z,
            "dry_gas_viscosity": viscosity.gas(gas.dry_gravity, temperature, pressure, gas.dry_z) * viscosity_factor,
        }

    def _taits(self, pressure_psia: Floats, compression_ratio: Floats) -> list[Tait]:
        """Return the oil's own Tait curve, with its compression in proportion to each record's simulated one."""
        own = self._oil.dl.cce.tait
        pairs = zip(pressure_psia.tolist(), compression_ratio.tolist(), strict=True)
        return [Tait.through(pressure, own.c, own.compression * ratio) for pressure, ratio in pairs]

    # The records.

    @cached_property
    def _rows(self) -> list[_Row]:
        rows = [*self._liberated[:0:-1], *self._swollen, *self._continued]
        if not self.column:
            return rows
        records = holding([row.record for row in rows], self.psat_psia, self.column, is_gas=False)
        taits = [min(rows, key=lambda row: abs(row.record.rs - record.rs)).tait for record in records]
        return [_Row(r, Tait.through(r.pressure, t.c, t.compression)) for r, t in zip(records, taits, strict=True)]

    @cached_property
    def _liberated(self) -> list[_Row]:
        """The records from Psat down."""
        oil, shares, compression = self._oil, self._oil.dl.shares, self._oil.flashes.compression
        records = _records(
            pressure=oil.pressure_psia,
            rs=oil.saturated.rs_scf_stb,
            bo=oil.saturated.bo,
            oil_viscosity=self._viscosity.at(oil.pressure_psia),
            **self._gas_columns(self._liberated_gas, oil.pressure_psia, self._oil.dl.gas_viscosity_factor),
        )
        ratio = along(shares, LIBERATION_GRID, compression) / compression[0]
        first, *others, dead = map(_Row, records, self._taits(oil.pressure_psia, ratio))
        kept, lowest = [first], max(_LOW_SHARE * self.psat_psia, 2 * c.STANDARD_PSIA)
        for row in others:
            if (between := _rows_between(row, kept[-1])) is not None:
                kept += [*between[::-1], row]
        # The dead oil ends the table, even if a few low records must make way for it.
        for end in range(len(kept), 0, -1):
            if joining(dead.record, kept[end - 1].record) == []:
                return [*kept[:end], dead]
            if kept[end - 1].record.pressure > lowest:
                break
        # A hot, rich oil may have no surface gas left well above atmospheric pressure. Its table ends there.
        if (kept[-1].record.pressure > lowest and kept[-1].record.rs) or len(kept) < 2:
            refused = next(row for row in (*others, dead) if row.record.pressure < kept[-1].record.pressure)
            raise invalid_tables(self.estimate.cce.fluid_id, broken_rule(refused.record, kept[-1].record))
        return kept

    @cached_property
    def _pressures_above(self) -> Floats:
        """Those of the records above Psat, in even steps of the square root."""
        roots = np.linspace(np.sqrt(self.psat_psia), np.sqrt(self._round_pressures[-1]), _RECORDS_ABOVE_PSAT + 1)
        return np.asarray((roots[1:] ** 2).round(1))

    @cached_property
    def _swelling(self) -> Equilibria:
        """The simulated oil at Psat, and swollen until a real oil's Psat would be each of `_pressures_above`."""
        stages, simulated = self._oil.flashes, simulated_psat(self.psat_psia, self._pressures_above)
        return swollen(stages.oil, stages.separator, simulated * stages.pressure_psia[0] / self.psat_psia)

    def _gas_above(self, stages: Equilibria, pressure: Floats) -> dict[str, Floats]:
        """Return the gas's part of some records above Psat, with the corrections that it has at Psat."""
        simulated, own = _Gas.of(stages, pressure), self._liberated_gas
        bubble = _Gas.of(self._swelling.repeated(0, 1), np.array([self.psat_psia]))
        gas = simulated.with_(simulated.z * own.z[0] / bubble.z, simulated.gravity * own.gravity[0] / bubble.gravity)
        return self._gas_columns(gas, pressure, self._oil.dl.gas_viscosity_factor[0])

    def _swollen_viscosity(self, rs: Floats) -> Floats:
        """Carry the viscosity on as a power of Rs + 100, as in Beggs and Robinson's correlation.

        The power is that of the upper half of the oil's own curve. The viscosity tends to the gas's, and not to zero.
        """
        own, lower = self._liberated[0].record, self._liberated[max(len(self._liberated) // 3, 1)].record
        power = log(own.oil_viscosity / lower.oil_viscosity) / log((own.rs + 100) / (lower.rs + 100))
        floor = min(2 * own.gas_viscosity, 0.8 * own.oil_viscosity)
        return np.asarray(floor + (own.oil_viscosity - floor) * ((rs + 100) / (own.rs + 100)) ** power)

    @cached_property
    def _swollen(self) -> list[_Row]:
        """The record at Psat, and those of the oil swollen with its own gas for as long as they keep the rules.

        The simulated rise in Rs is scaled as Rs is at Psat. The rise in Bo is scaled as that gas's volume is.
        """
        stages, own = self._swelling, self._liberated[0].record
        pressure = np.append(self.psat_psia, self._pressures_above)[: len(stages.pressure_psia)]
        gas = self._gas_above(stages if self.vaporised_oil else stages.repeated(0, len(pressure)), pressure)
        more_gas = own.rs / stages.rs_scf_stb[0]
        simulated_bg = ideal_bg_rb_scf(stages.pressure_psia, self.estimate.cce.temperature_degF)
        simulated_bg *= stages.gas_z(stages.y, stages.pressure_psia) / (stages.dry_share if self.vaporised_oil else 1)
        more_volume = more_gas * own.bg / simulated_bg[0]
        rs = more_gas * stages.rs_scf_stb
        records = _records(
            pressure=pressure,
            rs=rs,
            bo=own.bo + more_volume * (stages.bo - stages.bo[0]),
            oil_viscosity=self._swollen_viscosity(rs),
            **gas,
        )
        kept = self._liberated[:1]
        for row in list(map(_Row, records, self._taits(pressure, stages.compression / stages.compression[0])))[1:]:
            if joining(kept[-1].record, row.record) != [] or row.record.rs * row.record.rv > _MOST_RS_RV:
                break
            kept.append(row)
        return kept

    @cached_property
    def _continued(self) -> list[_Row]:
        """Records past the end of the swelling, which carry the table to its highest pressure.

        The last gas is compressed, and dissolves with no change of volume, as it does near a critical point. The
        total compressibility is then the oil's own. Enough dissolves to make Bo rise half as fast as it would fall.
        """
        last = len(self._swollen) - 1
        pressure, (record, tait), rows = self._pressures_above[last:], self._swollen[-1], list[_Row]()
        if not len(pressure):
            return rows
        gas = self._gas_above(self._swelling.repeated(last if self.vaporised_oil else 0, len(pressure)), pressure)
        richest = max(_RICHEST_GAS, record.rv * record.bo / record.bg)
        for i, psia in enumerate(pressure.tolist()):
            cells = {name: float(column[i]) for name, column in gas.items()}
            cells = _leaner(cells, most_rv=richest * cells["bg"] / record.bo)
            loss = record.bo * (1 - float(tait.relative_volume(psia)))
            room = (cells["bg"] - cells["rv"] * record.bo) / (1 - record.rs * cells["rv"])
            rs = record.rs + 1.5 * loss / room
            thinner = float(self._swollen_viscosity(np.array(rs)))
            record = SaturatedRecord(pressure=psia, rs=rs, bo=record.bo + loss / 2, oil_viscosity=thinner, **cells)
            rows.append(_Row(record, tait := replace(tait, psat_psia=psia)))
        return rows


def _leaner(gas: dict[str, float], most_rv: float) -> dict[str, float]:
    """Take oil out of a gas that has more than `most_rv`, along the line to the dry gas that a simulator follows."""
    if gas["rv"] <= most_rv:
        return gas
    left = most_rv / gas["rv"]
    mixed = {name: left * gas[name] + (1 - left) * gas[f"dry_{name}"] for name in ("bg", "gas_viscosity")}
    return gas | mixed | {"rv": most_rv}


def _records(**columns: Floats) -> list[SaturatedRecord]:
    return list(map(SaturatedRecord, *(columns[name].tolist() for name in SaturatedRecord._fields)))
