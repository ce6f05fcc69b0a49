"""What a fluid's page shows: one study, from its best estimate back to its lab rows and their files."""

from collections.abc import Mapping
from typing import Any, cast

from pvtstore.archive import Archive
from pvtstore.errors import ArchiveError, PredictionError
from pvtstore.lab import Study, same_temperature
from pvtstore.model.properties import TESTS
from pvtstore.model.properties.cce import CcePrediction
from pvtstore.model.properties.prediction import Prediction
from pvtstore.qc.inspection import Flag
from pvtstore.report import records
from pvtstore.report.chart import BLACK
from pvtstore.report.field_charts import Drawn, experiment_charts
from pvtstore.report.fluid_charts import prediction_charts, qc_charts
from pvtstore.report.lab_rows import LabRows, lab_tables, study_at, written_outcomes
from pvtstore.report.records import endpoint_rows
from pvtstore.report.summaries import written_results
from pvtstore.site.pages import Context
from pvtstore.site.place import Place


def fluid(archive: Archive, place: Place, fluid_id: str, asked_degF: float | None) -> Context:
    """Show the fluid's study at a temperature; by default, and if it has none there, the reservoir's."""
    lab, history = archive.fluid(fluid_id), archive.history(fluid_id)
    at_asked = [t for t in lab.temperatures if asked_degF is not None and same_temperature(t, asked_degF)]
    temperature = next(iter(at_asked or lab.temperatures), None)
    listing = archive.listing([fluid_id])
    context: Context = {
        "fluid_id": fluid_id,
        "sample": lab.sample,
        "temperatures": lab.temperatures,
        "temperature": temperature,
        "no_study_at": None if at_asked else asked_degF,
        "qc_states": {study.temperature_degF: study.qc_state for study in listing},
        "listed": next((study for study in listing if study.temperature_degF == temperature), None),
        "history": history,
        "outcomes": written_outcomes(history.endpoints, place.units),
        "older_outcomes": [p for p in history.predictions if p.version not in {e.version for e in history.endpoints}],
    }
    study = None
    if listing:
        studies = archive.studies([fluid_id])
        study = next((one for one in studies if one.key.temperature_degF == temperature), studies[0])
        has_oils_cce = study.screened_points and not study.summary.kind.startswith("gas")
        context |= {
            "flags": archive.qc([fluid_id]),
            "not_checked": study.summary.not_checked.split(),
            "qc_charts": qc_charts(study, place.units) if has_oils_cce else [],
        }
    measured, flags = study_at(lab, temperature), study.qc_flags if study else []
    context["lab_tables"] = [_lab_table(one, measured, flags, place) for one in lab_tables(lab, measured, place.units)]
    try:
        estimate = archive.summary(fluid_id, temperature_degF=temperature)
        (tests,) = archive.predict_tests([fluid_id], TESTS, temperature_degF=temperature)
    except (ArchiveError, PredictionError) as why:
        return context | {"why_not": why}
    notes = records.notes_of(list(estimate.tests.values()))
    return context | {
        "estimate": estimate,
        "results": written_results(estimate, place.units),
        "notes": notes,
        "tests": [_test(prediction, notes, place) for prediction in tests.values()],
        "context_charts": archive.charts_among_neighbours(cast(CcePrediction, tests["cce"])),
    }


def _test(prediction: Prediction[Any], said: list[str], place: Place) -> Context:
    heaviest, others = records.heaviest_neighbours(prediction)
    by_id = {neighbour.fluid_id: neighbour for neighbour in reversed([*heaviest, *others])}

    def link_of_term(column: str, row: Mapping[str, Any]) -> str | None:
        neighbour = by_id.get(row["source"]) if column == "source" else None
        return place.fluid(neighbour.fluid_id, neighbour.temperature_degF) if neighbour else None

    return {
        "prediction": prediction,
        "notes": [note for note in prediction.notes if note not in said and "pvtstore summary" not in note],
        "endpoints": endpoint_rows(prediction, place.units),
        "charts": prediction_charts(prediction, place.units),
        "rows": records.prediction_rows(prediction),
        "heaviest": heaviest,
        "others": others,
        "explanation": records.explanation_rows(prediction),
        "link_of_term": link_of_term,
    }


def _lab_table(table: LabRows, study: Study, flags: list[Flag], place: Place) -> Context:
    def link(column: str, row: Mapping[str, Any]) -> str | None:
        """Lead to the stored row, which has the lab's own cells and the version that brought them."""
        return place.table(f"{table.kind.table}/{row['row']}") if column == "row" else None

    charts = experiment_charts(table.kind, [Drawn("Lab", BLACK, study, flags)], place.units)
    return table._asdict() | {"charts": charts, "link": link}
