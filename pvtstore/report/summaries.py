"""An oil's best estimate as plain dictionaries, in canonical units."""

from typing import Any

from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.key_results import KeyResult
from pvtstore.physics.simulation import format_separator
from pvtstore.report import records
from pvtstore.report.output import Rows
from pvtstore.report.words import title, written
from pvtstore.units import System, shown


def summary_rows(estimate: BestEstimate) -> Rows:
    """Return a row for Psat and one for reservoir pressure. Each quantity has its value, band and basis."""
    rows: dict[str, dict[str, Any]] = {}
    for result in estimate.results:
        row = rows.setdefault(
            result.at, records.heading(estimate.cce) | {"at": result.at, "pressure_psia": result.pressure_psia}
        )
        row |= _columns(result)
    return list(rows.values())


def _columns(result: KeyResult) -> dict[str, Any]:
    name = result.quantity
    return {
        name: result.value,
        records.with_part(name, "low"): result.low,
        records.with_part(name, "high"): result.high,
        f"{name.removesuffix(shown(name, 'field').suffix)}_basis": result.basis,
    }


def summary_record(estimate: BestEstimate) -> dict[str, Any]:
    """Return a best estimate as it is written in JSON."""
    cce, results = estimate.cce, estimate.results

    def at(where: str) -> dict[str, Any] | None:
        found = [result for result in results if result.at == where]
        columns = {name: value for result in found for name, value in _columns(result).items()}
        return {"pressure_psia": found[0].pressure_psia, **columns} if found else None

    return (
        records.heading(cce)
        | records.provenance(cce)
        | {
            "psat_psia": results[0].value,
            "separator": format_separator(estimate.bo.separator or ()),
            **records.what_if_results(cce),
            "at_psat": at("Psat"),
            "at_reservoir_pressure": at("reservoir pressure"),
            "notes": records.notes_of(list(estimate.tests.values())),
        }
    )


def written_results(estimate: BestEstimate, system: System) -> dict[str, Rows]:
    """Return the rows that a reader sees, as text, under a caption for each pressure."""
    tables: dict[str, Rows] = {}
    for result in estimate.results:
        name, pressure = result.quantity, written("_psia", result.pressure_psia, system)
        caption = (
            "At Psat" if result.at == "Psat" else f"At reservoir pressure, {pressure} {shown('_psia', system).label}"
        )
        band = (
            "" if result.low is None else f"{written(name, result.low, system)} to {written(name, result.high, system)}"
        )
        row = {"property": title(name, system), "value": written(name, result.value, system), "90% band": band}
        tables[caption] = [*tables.get(caption, ()), row | {"basis": result.basis}]
    return tables
