"""Simulated lab experiments: constant composition expansion, differential liberation, separator test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pvtstore.arrays import Floats, Ints, take
from pvtstore.physics import constants as c
from pvtstore.physics.characterisation import Mixture
from pvtstore.physics.cubic import Cubic
from pvtstore.physics.equilibrium import Split, bubble_point, flash
from pvtstore.physics.solvers import dot, falling_root

Stage = tuple[Floats | float, Floats | float]  # psia, degrees F
STOCK_TANK = (c.STANDARD_PSIA, c.STANDARD_DEGF)


@dataclass(frozen=True)
class SaturatedOil:
    """A batch of oils at their bubble points, where every experiment starts."""

    mixture: Mixture
    cubic: Cubic
    temperature_degF: Floats
    psat_psia: Floats
    ln_k: Floats
    molar_volume: Floats

    @classmethod
    def of(cls, mixture: Mixture, temperature_degF: Floats, guess_psia: Floats | None = None) -> Self:
        """Bring each fluid to its bubble point."""
        psat, ln_k = bubble_point(mixture, temperature_degF, guess_psia)
        cubic = mixture.at(temperature_degF)
        return cls(mixture, cubic, temperature_degF, psat, ln_k, cubic.molar_volume(mixture.z, psat, "liquid"))

    @property
    def density_g_cm3(self) -> Floats:
        """The saturated density."""
        return _density(self.mixture, self.mixture.z, self.molar_volume)

    def ln_k_at(self, pressure: Floats) -> Floats:
        """Guess ln K below the bubble point, for want of a nearer flash."""
        ratio = pressure / self.psat_psia
        return ratio * self.ln_k + (1 - ratio) * self.mixture.wilson_ln_k(self.temperature_degF, pressure)


@dataclass(frozen=True)
class Liberation:
    """A differential liberation, one stage a row, per barrel of residual oil at 60 F."""

    bod: Floats
    rsd_scf_stb: Floats
    oil_density_g_cm3: Floats
    gas_z: Floats
    gas_gravity: Floats


@dataclass(frozen=True)
class Separation:
    """A separator test, per stock-tank barrel. With no stage before the tank it is the lab's single flash."""

    bo_sat: Floats
    gor_scf_stb: Floats
    sto_sg: Floats
    gas_gravity: Floats
    sto_mw: Floats


def expansion(oil: SaturatedOil, pressures: Floats) -> Floats:
    """Return the relative volume at each row of `pressures`, which are best given in falling order."""
    volumes = np.empty_like(pressures)
    ln_k, last = oil.ln_k.copy(), oil.psat_psia.copy()
    for row, pressure in zip(volumes, pressures, strict=True):
        row[:] = oil.cubic.molar_volume(oil.mixture.z, pressure, "liquid") / oil.molar_volume
        if len(below := np.flatnonzero(pressure < oil.psat_psia)):
            start = ln_k + oil.ln_k_at(pressure) - oil.ln_k_at(last)
            volume, split = _total_volume(
                take(oil.cubic, below), oil.mixture.z[:, below], pressure[below], start[:, below]
            )
            row[below] = volume / oil.molar_volume[below]
            ln_k[:, below], last[below] = split.ln_k, pressure[below]
    return volumes


def _total_volume(cubic: Cubic, z: Floats, pressure: Floats, ln_k: Floats) -> tuple[Floats, Split]:
    """Flash each feed, and return the volume of both phases for each lbmol."""
    split = flash(cubic, z, pressure, ln_k)
    liquid, vapour = split.molar_volumes(cubic, pressure)
    return liquid + vapour, split


def doubling_pressure(oil: SaturatedOil) -> tuple[Floats, Floats]:
    """Return P2, the pressure at which the relative volume is 2, and ln K there."""
    start = 0.33 * oil.psat_psia
    ln_k = oil.ln_k_at(start)

    def excess(ln_pressure: Floats, columns: Ints) -> Floats:
        volume, split = _total_volume(
            take(oil.cubic, columns), oil.mixture.z[:, columns], np.exp(ln_pressure), ln_k[:, columns]
        )
        ln_k[:, columns] = np.where(np.isnan(volume), ln_k[:, columns], split.ln_k)
        return np.asarray(np.log(volume / (2 * oil.molar_volume[columns])))

    top = np.log(oil.psat_psia)
    return np.exp(falling_root(excess, np.log(start), -0.85, (top - 6, top))), ln_k


def differential_liberation(oil: SaturatedOil, pressures: Floats) -> Liberation:
    """Remove the gas at each row of `pressures`, which fall to atmospheric; the bubble point is row 0."""
    mixture, x, moles = oil.mixture, oil.mixture.z, np.ones_like(oil.psat_psia)
    ln_k, last = oil.ln_k, oil.psat_psia

    def gas_properties(y: Floats, pressure: Floats) -> tuple[Floats, Floats]:
        ideal_volume = c.GAS_CONSTANT * oil.cubic.temperature_degR / pressure
        return oil.cubic.molar_volume(y, pressure, "vapour") / ideal_volume, dot(y, mixture.mw) / c.AIR_MOLAR_MASS

    stages = [(moles, oil.molar_volume, oil.density_g_cm3, *gas_properties(x * np.exp(ln_k), last))]
    for pressure in pressures:
        split = flash(oil.cubic, x, pressure, ln_k + oil.ln_k_at(pressure) - oil.ln_k_at(last))
        x, moles, ln_k, last = split.x, moles * (1 - split.vapour_fraction), split.ln_k, pressure
        volume = oil.cubic.molar_volume(x, pressure, "liquid")
        stages.append((moles, volume, _density(mixture, x, volume), *gas_properties(split.y, pressure)))
    left, volumes, density, gas_z, gas_gravity = (np.array(column) for column in zip(*stages, strict=True))
    residual = moles * _stock_tank_volume(mixture, x)
    return Liberation(left * volumes / residual, _gor(left - moles, residual), density, gas_z, gas_gravity)


def separator_test(oil: SaturatedOil, stages: Sequence[Stage]) -> Separation:
    """Flash the saturated oil through `stages`, and then into the stock tank."""
    mixture, x, moles = oil.mixture, oil.mixture.z, np.ones_like(oil.psat_psia)
    for stage_psia, stage_degF in (*stages, STOCK_TANK):
        pressure = np.broadcast_to(stage_psia, moles.shape)
        split = flash(mixture.at(stage_degF), x, pressure, mixture.wilson_ln_k(stage_degF, pressure))
        x, moles = split.x, moles * (1 - split.vapour_fraction)
    molar_volume, sto_mw = _stock_tank_volume(mixture, x), dot(x, mixture.mw)
    gas_mw = (dot(mixture.z, mixture.mw) - moles * sto_mw) / np.maximum(1 - moles, 1e-12)
    return Separation(
        bo_sat=oil.molar_volume / (moles * molar_volume),
        gor_scf_stb=_gor(1 - moles, moles * molar_volume),
        sto_sg=_density(mixture, x, molar_volume) / c.WATER_G_CM3,
        gas_gravity=gas_mw / c.AIR_MOLAR_MASS,
        sto_mw=sto_mw,
    )


def _stock_tank_volume(mixture: Mixture, x: Floats) -> Floats:
    return mixture.at(c.STANDARD_DEGF).molar_volume(x, np.full(x.shape[1], c.STANDARD_PSIA), "liquid")


def _density(mixture: Mixture, x: Floats, molar_volume: Floats) -> Floats:
    return np.asarray(dot(x, mixture.mw) / molar_volume / c.LB_FT3_PER_G_CM3)


def _gor(gas_lbmol: Floats, oil_ft3: Floats) -> Floats:
    return np.asarray(gas_lbmol * c.SCF_PER_LBMOL * c.FT3_PER_BBL / oil_ft3)
