"""Charts that set a fluid against the rest of its archive."""

import numpy as np

from pvtstore.api.predicting import predict
from pvtstore.api.targets import locate
from pvtstore.model.bo_scoring import BoComparison
from pvtstore.model.curves import cce_fit
from pvtstore.model.distances import NEIGHBOURS
from pvtstore.model.prediction import Prediction
from pvtstore.model.rows import CceFit
from pvtstore.model.validation import Validation
from pvtstore.report.chart import Chart
from pvtstore.report.fluid_charts import cce_charts, fingerprint_chart, shape_charts
from pvtstore.report.html import Section
from pvtstore.report.validation import bo_page, validation_page
from pvtstore.store import questions
from pvtstore.store.snapshot import Snapshot

_ARCHIVE_CURVES = 120
_EXAMPLES = 3


def among_neighbours(snapshot: Snapshot, prediction: Prediction) -> list[Chart]:
    """Draw a fluid's normalised curves among its neighbours' and the archive's, and its place on the fingerprint."""
    nearest = [neighbour[:2] for neighbour in prediction.neighbours[:NEIGHBOURS]]
    studies = snapshot.derived([fluid_id for fluid_id, _ in nearest], ["cce_fits"])
    theirs = [study.fit for group in studies.values() for study in group if study.key in nearest and study.fit]
    archive = [
        CceFit(*(row[name] for name in CceFit._fields))
        for row in snapshot.query(questions.SOME_CURVES, count=_ARCHIVE_CURVES)
    ]
    own = prediction.target.study.fit or cce_fit(
        prediction.psat_psia, prediction.curves.tait, prediction.curves.y_function
    )
    nodes = snapshot.all_nodes
    distances = np.where(nodes.has_cce, prediction.target.space.distances(nodes.space)[0, 0], np.inf)
    to_nearest = [float(distances[nodes.space.keys.index(key)]) for key in nearest]
    return [
        *shape_charts(prediction.fluid_id, own, theirs, archive),
        fingerprint_chart(snapshot.query(questions.FINGERPRINT), distances, to_nearest),
    ]


def result_page(snapshot: Snapshot, validation: Validation | BoComparison) -> str:
    """Write a result's page. A validation's also has the fingerprint, and an example from each of the best tiers."""
    if isinstance(validation, BoComparison):
        return bo_page(validation)
    sections = [
        Section(
            "Fingerprint",
            "How far apart the archive's oils are.",
            charts=[fingerprint_chart(snapshot.query(questions.FINGERPRINT))],
        )
    ]
    examples = {trial.tier: trial for trial in reversed(validation.trials) if trial.split == validation.trials[0].split}
    for tier in sorted(examples)[:_EXAMPLES]:
        trial = examples[tier]
        prediction = predict(snapshot, locate(snapshot, trial.fluid_id, trial.temperature_degF), "lim")
        charts = [*cce_charts(prediction, "field")[:2], *among_neighbours(snapshot, prediction)]
        sections.append(Section(f"Example from tier {tier}: fluid {trial.fluid_id}", charts=charts))
    return validation_page(validation, sections)
