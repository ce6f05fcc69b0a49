"""The oil's viscosity."""

from dataclasses import dataclass

from pvtstore.lab.dimensions import TEXT, VISCOSITY
from pvtstore.lab.record import Point, lab_field


@dataclass(frozen=True, kw_only=True, slots=True)
class ViscosityPoint(Point):
    """A measured oil viscosity."""

    table = "viscosity_points"
    title = "Oil viscosity"
    file_stem = "viscosity"
    sheet = "Viscosity"
    known_by = ("viscosity",)
    sense = "viscosity_test"

    viscosity_cp: float = lab_field(VISCOSITY, "Viscosity", required=True)
    measured_in: str | None = lab_field(TEXT, "Measured in", in_template=False)
    """The test in whose table it stood, such as "DL". A correction of one table leaves the others' viscosities."""
