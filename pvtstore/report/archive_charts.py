"""Charts that set a fluid against the rest of its archive."""

from typing import cast

import numpy as np

from pvtstore.model.derived.normalised import cce_fit
from pvtstore.model.evaluation.bo_scoring import BoComparison
from pvtstore.model.evaluation.validation import Validation
from pvtstore.model.neighbours.distances import METRICS, NEIGHBOURS
from pvtstore.model.neighbours.nodes import Landscape
from pvtstore.model.predictor import Predictor
from pvtstore.model.properties.cce import CcePrediction
from pvtstore.model.source import Source
from pvtstore.model.targets import Conditions, locate
from pvtstore.report.chart import Chart
from pvtstore.report.fluid_charts import fingerprint_chart, prediction_charts, shape_charts
from pvtstore.report.html import Section
from pvtstore.report.validation import bo_page, validation_page

_EXAMPLES = 3


def among_neighbours(source: Source, landscape: Landscape, prediction: CcePrediction) -> list[Chart]:
    """Draw a fluid's normalised curves among its neighbours' and the archive's, and its place on the fingerprint."""
    nearest = [(neighbour.fluid_id, neighbour.temperature_degF) for neighbour in prediction.neighbours[:NEIGHBOURS]]
    studies = source.derived([fluid_id for fluid_id, _ in nearest], ["cce_fits"])
    theirs = [study.fit for group in studies.values() for study in group if study.key in nearest and study.fit]
    own = prediction.target.study.fit or cce_fit(
        prediction.psat_psia, prediction.curves.tait, prediction.curves.y_function
    )
    space, sensitivity = prediction.target.space, METRICS.index("sensitivity")
    distances = np.where(landscape.nodes.usable, space.distances(landscape.nodes.space)[sensitivity, 0], np.inf)
    to_nearest = space.distances(source.results(nearest, matched=False, inferred=False).space)[sensitivity, 0].tolist()
    return [
        *shape_charts(prediction.fluid_id, own, theirs, landscape.fits),
        fingerprint_chart(landscape.pairs_by_bin, distances, to_nearest),
    ]


def result_page(source: Source, landscape: Landscape, validation: Validation | BoComparison, archive_name: str) -> str:
    """Write a result's page. A validation's also has the fingerprint, and an example from each of the best tiers."""
    if isinstance(validation, BoComparison):
        return bo_page(validation, archive_name)
    sections = [
        Section(
            "Fingerprint",
            ["How far apart the archive's oils are."],
            charts=[fingerprint_chart(landscape.pairs_by_bin)],
        )
    ]
    examples = {
        trial.tier: trial
        for trial in reversed(validation.trials)
        if trial.split == validation.trials[0].split and "p2" in trial.comparisons
    }
    for tier in sorted(examples)[:_EXAMPLES]:
        trial = examples[tier]
        prediction = cast(
            CcePrediction,
            Predictor(source).predict(
                locate(source, trial.fluid_id, Conditions(temperature_degF=trial.temperature_degF))
            ),
        )
        charts = [*prediction_charts(prediction, "field"), *among_neighbours(source, landscape, prediction)]
        sections.append(Section(f"Example from tier {tier}: fluid {trial.fluid_id}", charts=charts))
    return validation_page(validation, sections, archive_name)
