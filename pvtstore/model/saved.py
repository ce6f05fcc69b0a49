"""The rows that keep a prediction as it was issued."""

from typing import NamedTuple


class SavedEndpoint(NamedTuple):
    """One endpoint of a prediction, as it was issued."""

    fluid_id: str
    temperature_degF: float
    test: str
    quantity: str
    method: str
    archive_version: int
    separator: str | None
    value: float
    low: float | None
    high: float | None


class SavedPrediction(NamedTuple):
    """A CCE prediction as it was issued. `settings` is JSON: the method's, and the measurements that it used."""

    fluid_id: str
    temperature_degF: float
    method: str
    archive_version: int
    settings: str
    tier: int
    psat_psia: float
    rho_sat_g_cm3: float
    co_sat_per_psi: float
    p2_psia: float
    p2_low_psia: float
    p2_high_psia: float
    tait_c: float
    tait_d_psi: float
    y0: float
    y1: float
    y2: float
