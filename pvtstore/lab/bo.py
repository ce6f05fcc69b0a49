"""Tables of Bo and Rs that are already on the stock-tank basis."""

from dataclasses import dataclass

from pvtstore.lab.dimensions import GOR, OIL_FVF
from pvtstore.lab.record import Point, lab_field


@dataclass(frozen=True, kw_only=True, slots=True)
class BoPoint(Point):
    """A formation volume factor that was reported per stock-tank barrel."""

    table = "bo_points"
    title = "Bo per stock-tank barrel"
    file_stem = "bo"
    sheet = "Bo"
    known_by = ("bo",)
    sense = "adjusted"

    bo: float = lab_field(OIL_FVF, "Bo", required=True)
    rs_scf_stb: float | None = lab_field(GOR, "Rs", or_else=("gor",))
