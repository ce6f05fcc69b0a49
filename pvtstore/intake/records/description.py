"""A sample's description and its saturation points, from facts and rows anywhere in the files."""

import json
from dataclasses import replace
from typing import Any

from pvtstore.intake.ledger import Destination
from pvtstore.intake.quantities import OF_A_SATURATION
from pvtstore.intake.records.draft import Draft, field_names, field_value
from pvtstore.intake.records.rows import Row
from pvtstore.lab import Record, Sample, Saturation, same_value

Stated = dict[str, list[Row]]
"""The rows that state each quantity."""


class Description:
    """What is stated of one fluid. All that state one thing must agree."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.of_sample: Stated = {}
        self.of_saturation: list[tuple[float | None, str, Row]] = []
        self.listed: list[tuple[float, Row]] = []
        """The plain temperatures on the sample's own rows. The highest is the reservoir's, if none is so labelled."""
        self.inferred: list[Saturation] = []
        """What a test's marks and numbers show, for the fields that nothing states."""
        self.marked_reservoir_psia: float | None = None

    def add(self, quantity: str, row: Row, temperature_degF: float | None) -> None:
        """Take one quantity from a row."""
        if quantity in OF_A_SATURATION:
            self.of_saturation.append((temperature_degF, quantity, row))
        else:
            self.of_sample.setdefault(quantity, []).append(row)

    def reservoir_temperature(self) -> float | None:
        """Return the reservoir temperature, if the files give one."""
        if "reservoir_temperature" in self.of_sample:
            return float(self.of_sample["reservoir_temperature"][0].values["reservoir_temperature"])
        return max((temperature for temperature, _ in self.listed), default=None)

    def stated_psat(self, study: float | None) -> float | None:
        """Return the saturation pressure that is stated for a study."""
        rows = (
            row
            for t, quantity, row in self.of_saturation
            if quantity in ("psat", "dew_pressure") and self.draft.study(t) == study
        )
        return next((row.first("psat", "dew_pressure") for row in rows), None)

    def finish(self) -> list[Record]:
        """Return the sample's record, and one for each saturation point."""
        names = field_names(Sample, self.of_sample) | {"reservoir_temperature": "temperature_degF"}
        fields = self._fields(Sample, self.of_sample, names, None)
        if "flash_gor" in self.of_sample:
            fields = {"gor_basis": "flash"} | fields
        if self.listed:
            fields = {
                "temperature_degF": self.draft.reservoir_degF,
                "source": self.listed[0][1].source,
                "as_reported": self.listed[0][1].as_reported,
            } | fields
        if self.marked_reservoir_psia:
            fields = {"reservoir_pressure_psia": self.marked_reservoir_psia} | fields
        studies: dict[float | None, Stated] = {
            self.draft.study(t): {} for t, _ in self.listed if self.draft.study(t) is not None
        }
        for temperature, quantity, row in self.of_saturation:
            studies.setdefault(self.draft.study(temperature), {}).setdefault(quantity, []).append(row)
        points = {
            t: self._fields(Saturation, stated, field_names(Saturation, stated), t) for t, stated in studies.items()
        }
        for study, stated in studies.items():
            if "dew_pressure" in stated:
                points[study]["dew_point"] = True
        for point in self.inferred:
            origin = {"source": point.source, "as_reported": point.as_reported}
            points[point.temperature_degF] = point.values() | origin | points.get(point.temperature_degF, {})
        saturations = [replace(Saturation(**own), temperature_degF=study) for study, own in points.items()]
        return [Sample(**fields), *saturations] if fields else list(saturations)

    def _fields(self, kind: type[Record], stated: Stated, names: dict[str, str], study: float | None) -> dict[str, Any]:
        """Return a record's values and provenance."""
        ledger, fields = self.draft.ledger, {}
        used: dict[str, Row] = {}
        for quantity, rows in stated.items():
            if quantity not in names:
                for row in rows:
                    row.leave(ledger, "another value fills its field", quantity)
                continue
            name, value = names[quantity], rows[0].values[quantity]
            fields[name] = field_value(quantity, value)
            used.setdefault(rows[0].as_reported, rows[0])
            for row in rows:
                row.store(ledger, {quantity: name}, Destination(self.draft.fluid_id, kind.table, study))
                if not same_value(name, value, row.values[quantity]):
                    self.draft.refuse(
                        row,
                        f"{name} of fluid {self.draft.fluid_id} is {row.values[quantity]}, but {value} at "
                        f"{rows[0].source}. If these are two fluids or temperatures, say so there; if not, leave "
                        f'one out with --cell "{row.sheet.reference(row.number, row.slots[quantity].position)}=".',
                    )
        if not used:
            return fields
        first, *others = used.values()
        if not others:
            return fields | {"source": first.source, "as_reported": first.as_reported}
        reported = {label: cell for row in used.values() for label, cell in json.loads(row.as_reported).items()}
        return fields | {"source": first.source, "as_reported": json.dumps(reported, ensure_ascii=False)}
