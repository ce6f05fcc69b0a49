"""What a fluid's page shows: one study, from its best estimate back to its lab rows and their files."""

from collections.abc import Mapping, Sequence
from typing import Any

from pvtstore.archive import Archive
from pvtstore.errors import ArchiveError, InputError, PredictionError
from pvtstore.lab import Study, same_temperature
from pvtstore.lab.lineage import Lineage
from pvtstore.qc.inspection import Flag
from pvtstore.report.chart import BLACK
from pvtstore.report.field_charts import Drawn, experiment_charts
from pvtstore.report.lab_rows import LabRows, lab_tables, study_at, written_outcomes
from pvtstore.report.qc_charts import qc_charts
from pvtstore.site import questions
from pvtstore.site.estimates import shown_estimate
from pvtstore.site.forms import Form
from pvtstore.site.pages import Context
from pvtstore.site.place import Place


def fluid(
    archive: Archive, place: Place, fluid_id: str, asked_degF: float | None, parameters: Sequence[tuple[str, str]]
) -> Context:
    """Show the fluid's study at a temperature; by default, and if it has none there, the reservoir's.

    The `parameters` of the address may ask for a what-if, or for the blind check.
    """
    lab, history = archive.fluid(fluid_id), archive.history(fluid_id)
    at_asked = [t for t in lab.temperatures if asked_degF is not None and same_temperature(t, asked_degF)]
    temperature = next(iter(at_asked or lab.temperatures), None)
    listing, form = archive.listing([fluid_id]), Form(questions.WHAT_IF, parameters)
    context: Context = {
        "fluid_id": fluid_id,
        "sample": lab.sample,
        "temperatures": lab.temperatures,
        "temperature": temperature,
        "no_study_at": None if at_asked else asked_degF,
        "qc_states": {study.temperature_degF: study.qc_state for study in listing},
        "listed": next((study for study in listing if study.temperature_degF == temperature), None),
        "history": history,
        "older_outcomes": [p for p in history.predictions if p.version not in {e.version for e in history.endpoints}],
        "form": form,
        "download": lambda file_format, **more: place.fluid(fluid_id, temperature, file_format, **form.typed, **more),
    }
    study = None
    if listing:
        studies = archive.studies([fluid_id])
        study = next((one for one in studies if one.key.temperature_degF == temperature), studies[0])
        context |= {
            "flags": archive.qc([fluid_id]),
            "not_checked": study.summary.not_checked.split(),
            "qc_charts": qc_charts(study, lab, place.units),
        }
    fluid_type = study.type if study else None
    context["outcomes"] = written_outcomes(history.endpoints, place.units, fluid_type)
    measured, flags = study_at(lab, temperature), study.qc_flags if study else []
    tables = lab_tables(lab, temperature, Lineage(history.editions), place.units, fluid_type)
    context["lab_tables"] = [_lab_table(table, measured, flags, place) for table in tables]
    try:
        question = questions.of_stored_fluid(form, fluid_id, temperature)
        return context | _answer(archive, place, question, blind=("blind", "1") in parameters and not form.typed)
    except (ArchiveError, InputError, PredictionError) as why:
        return context | {"why_not": why, "status_code": 422 if form.typed else 200}


def _answer(archive: Archive, place: Place, question: questions.PageQuestion, *, blind: bool) -> Context:
    """Show the best estimate with the tests that explain it or, if `blind`, with the blind check of each."""
    estimate = question.estimate(archive)
    tests: Mapping[str, Any] = estimate.tests
    if blind:
        (tests,) = archive.predict_tests([question.fluid], list(tests), **question.conditions)
    return shown_estimate(estimate, tests.values(), place) | {
        "blind": blind,
        "is_what_if": question.is_what_if,
        "can_be_checked": any(test.is_complete(test.target.study) for test in tests.values()),
        "context_charts": [] if estimate.cce.target.what_if else archive.charts_among_neighbours(tests["cce"]),
    }


def _lab_table(table: LabRows, study: Study, flags: list[Flag], place: Place) -> Context:
    def link(column: str, row: Mapping[str, Any]) -> str | None:
        """Lead to the stored row, which has the lab's own cells and the version that brought them."""
        return place.table(f"{table.kind.table}/{row['row']}") if column == "row" else None

    charts = experiment_charts(table.kind, [Drawn("Measured", BLACK, study, flags)], place.units)
    return table._asdict() | {"charts": charts, "link": link}
