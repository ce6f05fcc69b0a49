"""Lab data as CSV files that import back to the same predictions."""

from collections.abc import Iterable, Iterator, Mapping

from pvtstore.lab import RECORDS, Fluid, Measurement, Sample, data_fields
from pvtstore.report.output import csv_lines

_FILES = {
    "samples": "fluids", "components": "composition", "saturation_points": "saturation", "cce_points": "cce",
    "dl_points": "dl", "separator_tests": "separator", "bo_points": "bo", "viscosity_points": "viscosity",
    "overrides": "overrides",
}  # fmt: skip
FILE_STEMS = (*_FILES.values(), "settings")


def lab_files(batches: Iterable[list[Fluid]], settings: Mapping[str, float]) -> Iterator[tuple[str, str]]:
    """Yield the name of a file and more of its text, until every table that has rows is written."""
    started = set()
    for fluids in batches:
        for kind in RECORDS:
            names = data_fields(kind)
            rows = [
                [fluid.fluid_id, *(getattr(r, name) for name in names)] for fluid in fluids for r in fluid.all(kind)
            ]
            if rows and kind not in started:
                started.add(kind)
                which = "test_" if issubclass(kind, Measurement) else "reservoir_" if kind is Sample else ""
                rows.insert(0, ["fluid_id", *(which + name if name == "temperature_degF" else name for name in names)])
            if rows:
                yield f"{_FILES[kind.table]}.csv", csv_lines(rows)
    if settings:
        yield "settings.csv", csv_lines([("setting", "setting_value"), *sorted(settings.items())])
