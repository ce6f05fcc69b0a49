"""Each kind of result as a heading and rows, in canonical units."""

from collections import Counter
from collections.abc import Sequence
from functools import singledispatch
from typing import Any, NamedTuple

from pvtstore.extract.report import Extraction
from pvtstore.intake.reader import Reading
from pvtstore.lab import Fluid
from pvtstore.model.bands import Table
from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.derived.rows import Derived
from pvtstore.model.evaluation.advice import AdvisedMeasurement
from pvtstore.model.evaluation.bo_scoring import BoComparison
from pvtstore.model.evaluation.validation import Validation
from pvtstore.model.neighbours.ranking import Neighbourhood
from pvtstore.model.properties.prediction import Prediction
from pvtstore.notebook import models
from pvtstore.report import records, summaries
from pvtstore.report.output import Rows
from pvtstore.report.records import endpoint_rows
from pvtstore.report.validation import bo_score_rows, overall_rows, validation_rows
from pvtstore.report.words import SYNTHETIC, with_part, with_unit
from pvtstore.results import ByName, ByTest, Listing
from pvtstore.store.audit import Overview
from pvtstore.store.history import Changes, FluidHistory
from pvtstore.store.importing import ImportResult

_PLACE_WORDS = {"Psat": "sat", "reservoir pressure": "reservoir"}
"""What a column's name says of a quantity that stands at several places."""
_PRESSURE_COLUMNS = {"reservoir pressure": "reservoir_pressure_psia", "abandonment": "abandonment_pressure_psia"}


class Brief(NamedTuple):
    """What a repr says: one line, any notes, and a table that is short enough to read."""

    heading: str
    notes: Sequence[str] = ()
    rows: Rows | None = None
    """By default, the first of the result's own rows."""


@singledispatch
def rows_of(result: Any) -> Rows:
    """Return the rows of a result's data frame. A plain record is one row."""
    return [result._asdict()]


@singledispatch
def listed(item: Any) -> Rows:
    """Return the rows that stand for a result in a list of many: for a fluid, one row."""
    return [{"fluid_id": item}] if isinstance(item, str) else rows_of(item)


@singledispatch
def brief(result: Any) -> Brief:
    """Sum a result up."""
    return Brief(type(result).__name__)


@rows_of.register(ByName)
def _(values: ByName[Any]) -> Rows:
    return [{"name": name, "value": value} for name, value in values.items()]


@brief.register(ByName)
def _(values: ByName[Any]) -> Brief:
    return Brief(f"{len(values)} values by name")


# Predictions


def _fluid_and_temperature(prediction: Prediction[Any]) -> str:
    return f"fluid {prediction.fluid_id} at {with_unit('_degF', prediction.temperature_degF, 'field')}"


def _origin(predictions: Sequence[Prediction[Any]]) -> list[str]:
    first = predictions[0]
    origin = f"By {first.method}, from archive version {first.archive_version}."
    notes = [f"{origin} Tier {first.tier.number} of 6: {first.tier.meaning}.", *records.notes_of(predictions)]
    return [SYNTHETIC, *notes] if first.synthetic else notes


def _endpoints_with_bands(predictions: Sequence[Prediction[Any]]) -> Rows:
    row = records.heading(predictions[0])
    for prediction in predictions:
        for name, (value, low, high) in prediction.endpoints.items():
            if name not in row:
                row |= records.with_band(name, value, *((low, high) if prediction.has_bands else (None, None)))
    return [row]


@rows_of.register(Prediction)
def _(prediction: Prediction[Any]) -> Rows:
    whose = {"fluid_id": prediction.fluid_id, "temperature_degF": prediction.temperature_degF}
    return [whose | row for row in records.prediction_rows(prediction)]


@listed.register(Prediction)
def _(prediction: Prediction[Any]) -> Rows:
    return _endpoints_with_bands([prediction])


@brief.register(Prediction)
def _(prediction: Prediction[Any]) -> Brief:
    heading = f"{prediction.title}: {_fluid_and_temperature(prediction)}"
    return Brief(heading, _origin([prediction]), endpoint_rows(prediction, "field"))


@rows_of.register(ByTest)
def _(tests: ByTest[Prediction[Any]]) -> Rows:
    return [{"test": test} | row for test, prediction in tests.items() for row in rows_of(prediction)]


@listed.register(ByTest)
def _(tests: ByTest[Prediction[Any]]) -> Rows:
    return _endpoints_with_bands(list(tests.values()))


@brief.register(ByTest)
def _(tests: ByTest[Prediction[Any]]) -> Brief:
    predictions = list(tests.values())
    if not predictions:
        return Brief("No tests")
    rows = [{"test": test} | row for test, prediction in tests.items() for row in endpoint_rows(prediction, "field")]
    return Brief(f"Tests of {_fluid_and_temperature(predictions[0])}", _origin(predictions), rows)


@rows_of.register
def _(table: Table) -> Rows:
    return records.table_rows([table])


@rows_of.register
def _(estimate: BestEstimate) -> Rows:
    return summaries.summary_rows(estimate)


@listed.register
def _(estimate: BestEstimate) -> Rows:
    row = records.heading(estimate.cce) | {"composition": records.provenance(estimate.cce)["composition"]}
    for result in estimate.results:
        name = result.quantity
        if pressure := _PRESSURE_COLUMNS.get(result.at):
            row[pressure] = result.pressure_psia
        if name != "psat_psia" and result.at in _PLACE_WORDS:
            name = with_part(name, _PLACE_WORDS[result.at])
        row |= summaries.result_columns(result, name)
    return [row]


@brief.register
def _(estimate: BestEstimate) -> Brief:
    tables = summaries.written_results(estimate, "field")
    rows = [{"where": caption} | row for caption, table in tables.items() for row in table]
    return Brief(f"Best estimate: {_fluid_and_temperature(estimate.cce)}", _origin(list(estimate.tests.values())), rows)


@rows_of.register
def _(near: Neighbourhood) -> Rows:
    return [ranked._asdict() for ranked in near.ranking]


@brief.register
def _(near: Neighbourhood) -> Brief:
    return Brief(f"Tier {near.tier.number} of 6: {near.tier.meaning}")


@rows_of.register
def _(option: AdvisedMeasurement) -> Rows:
    return [records.advice_row(option)]


# Validation


@rows_of.register
def _(validation: Validation) -> Rows:
    scores = validation.scores
    return [row | {"quantity": scores[row["property"]].quantity} for row in validation_rows(validation)]


@brief.register
def _(validation: Validation) -> Brief:
    rows = overall_rows(validation, validation.trials[0].split) if validation.trials else []
    notes = ["Errors are in percent.", *([SYNTHETIC] if validation.synthetic else [])]
    return Brief(f"Validation of archive version {validation.archive_version}", notes, rows)


@rows_of.register
def _(comparison: BoComparison) -> Rows:
    return bo_score_rows(comparison)


@brief.register
def _(comparison: BoComparison) -> Brief:
    notes = [SYNTHETIC] if comparison.synthetic else []
    return Brief(f"Bo methods on archive version {comparison.archive_version}, best first", notes)


# Lab data, and the archive's history


@rows_of.register
def _(fluid: Fluid) -> Rows:
    return [
        {"fluid_id": fluid.fluid_id, "table": record.table} | record.values() | {"source": record.source}
        for record in fluid.records
    ]


@listed.register
def _(fluid: Fluid) -> Rows:
    return [{"fluid_id": fluid.fluid_id} | fluid.sample.values()]


@brief.register
def _(fluid: Fluid) -> Brief:
    counts = Counter(record.title for record in fluid.records)
    return Brief(f"Fluid {fluid.fluid_id}", rows=[{"table": title, "rows": count} for title, count in counts.items()])


@rows_of.register
def _(reading: Reading) -> Rows:
    return [row for fluid in reading.fluids for row in listed(fluid)]


@brief.register
def _(reading: Reading) -> Brief:
    return Brief(f"{len(reading.fluids)} fluid(s), read and not stored", reading.notes)


@rows_of.register
def _(study: Derived) -> Rows:
    return [study.key._asdict() | study.summary._asdict()]


@rows_of.register
def _(result: ImportResult) -> Rows:
    flags = Counter(flag.fluid_id for flag in result.flags)
    groups = {"new": result.new_fluids, "changed": result.changed_fluids, "unchanged": result.unchanged_fluids}
    return [
        {"fluid_id": fluid_id, "outcome": outcome, "flags": flags[fluid_id]}
        for outcome, fluid_ids in groups.items()
        for fluid_id in fluid_ids
    ]


@brief.register
def _(result: ImportResult) -> Brief:
    written = "Nothing was written" if result.version is None else f"Version {result.version}"
    counts = f"{len(result.new_fluids)} new and {len(result.changed_fluids)} changed fluid(s)"
    return Brief(f"{written}: {counts}, with {len(result.flags)} QC flag(s)", [*result.corrections, *result.notes])


@rows_of.register
def _(result: Extraction) -> Rows:
    return [table._asdict() | {"pages": ", ".join(map(str, table.pages))} for table in result.tables]


@brief.register
def _(result: Extraction) -> Brief:
    heading = f"{len(result.tables)} table(s), {len(result.set_aside)} set aside, with {len(result.flags)} QC flag(s)"
    unread = [f"Page {page} has numbers, and gave no table." for page in result.pages_without_tables]
    return Brief(heading, [*result.notes, *unread, *(f"Page {page} is scanned." for page in result.scanned_pages)])


@rows_of.register
def _(survey: Overview) -> Rows:
    return [study._asdict() for study in survey.studies]


@rows_of.register
def _(changes: Changes) -> Rows:
    return _parts(
        writes=changes.writes, gained_neighbours=changes.gained_neighbours, changed_tiers=changes.changed_tiers
    )


@brief.register
def _(changes: Changes) -> Brief:
    about = changes.version
    heading = f"Version {about.version}: {about.action} of {about.fluids} fluid(s), by {about.author}"
    return Brief(heading, rows=[row._asdict() for row in changes.writes])


@rows_of.register
def _(history: FluidHistory) -> Rows:
    return _parts(data=history.data, qc=history.qc, predictions=history.predictions, endpoints=history.endpoints)


@brief.register
def _(history: FluidHistory) -> Brief:
    return Brief(f"History of fluid {history.fluid_id}", rows=[row._asdict() for row in history.data])


def _parts(**parts: Sequence[NamedTuple]) -> Rows:
    return [{"part": part} | record._asdict() for part, found in parts.items() for record in found]


@rows_of.register
def _(result: models.Modelled) -> Rows:
    return models.rows(result)


@brief.register
def _(result: models.Modelled) -> Brief:
    return Brief(*models.words(result))


@rows_of.register(Listing)
def _(items: Listing[Any]) -> Rows:
    return [row for item in items for row in listed(item)]
