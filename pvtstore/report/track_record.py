"""How far to trust an estimate: the errors in its nearest neighbours' own results, when those are hidden."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pvtstore.model.best_estimate import BestEstimate
from pvtstore.model.evaluation.scoring import statistics
from pvtstore.model.evaluation.validation import Validation
from pvtstore.model.properties.prediction import Prediction, Score
from pvtstore.report.html import Section
from pvtstore.report.validation import PERCENT_TITLES

_HEADING = "How far to trust the predictions"
_FEWEST_FOR_A_SPREAD = 5
_TITLES = PERCENT_TITLES | {"here": "In this estimate", "fluids": "Fluids checked"}


class _Quantity(NamedTuple):
    code: str
    title: str
    is_measured: bool


def track_record_section(estimate: BestEstimate, validation: Validation) -> Section:
    """Write a line for each quantity that was checked, the predicted ones first, and name those that could not be."""
    if not validation.scores:
        return Section(_HEADING, ["The archive has no like fluid with results to check against, so this is not known."])
    quantities = {one.code: one for one in _quantities(estimate)}
    rows = [
        _line(one, validation)
        for one in sorted(quantities.values(), key=lambda one: one.is_measured)
        if one.code in validation.scores
    ]
    words = [
        "The results of the nearest stored fluids were hidden and predicted, one test of one fluid at a time. A line "
        "rests only on those that have its result, and says how many they are. "
        f"With fewer than {_FEWEST_FOR_A_SPREAD}, it is only a hint.",
        "Each kept its other data. A fluid of which less is known has larger errors, and wider bands to match.",
    ]
    if unchecked := [
        one.title for one in quantities.values() if not (one.is_measured or one.code in validation.scores)
    ]:
        words.append(
            f"These are predicted, but none of those fluids has them to check against: {'; '.join(unchecked)}."
        )
    return Section(_HEADING, words, rows, titles=_TITLES)


def _quantities(estimate: BestEstimate) -> Iterator[_Quantity]:
    for prediction in estimate.tests.values():
        if "psat_psia" in prediction.endpoints:
            yield _Quantity("psat", "Psat", bool(prediction.lab_endpoints.get("psat_psia")))
        for code, score in prediction.scores.items() if prediction.priors else ():
            yield _Quantity(code, score.title, _is_measured(prediction, score))


def _is_measured(prediction: Prediction[Any], score: Score) -> bool:
    if score.table is None:
        return bool(prediction.lab_endpoints.get(score.quantity))
    lab = prediction.lab
    has_column = score.quantity in lab.columns and np.isfinite(lab.columns[score.quantity][lab.used]).any()
    return bool(has_column) and prediction.is_complete(prediction.target.study)


def _line(quantity: _Quantity, validation: Validation) -> dict[str, object]:
    trials = [trial for trial in validation.trials if quantity.code in trial.comparisons]
    count = len({trial.fluid_id for trial in trials})
    line: dict[str, object] = {
        "property": quantity.title,
        "here": "measured" if quantity.is_measured else "predicted",
        "fluids": count,
    }
    errors = statistics([trial.comparisons[quantity.code] for trial in trials])
    shown = ("mean", "p95", "coverage_pct") if count >= _FEWEST_FOR_A_SPREAD else ("mean",)
    return line | {name: getattr(errors, name) for name in shown}
