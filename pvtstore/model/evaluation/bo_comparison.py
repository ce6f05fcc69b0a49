"""The comparison of every Bo method on an archive's own measured points."""

import json
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pvtstore.arrays import Floats, Ints, slices
from pvtstore.errors import ArchiveError, PredictionError
from pvtstore.fluid_types import OIL
from pvtstore.lab import Component, Fluid, Sample
from pvtstore.methods import CORRELATION_METHODS, LEARNERS, TREES, Inputs
from pvtstore.model.baselines.eos import as_simulated
from pvtstore.model.baselines.learnt import FEWEST_TO_LEARN_FROM, FOLDS
from pvtstore.model.derivation import derive
from pvtstore.model.derived.rows import Derived
from pvtstore.model.evaluation.bo_scoring import BoComparison, BoScore, error_statistics
from pvtstore.model.inference.target import Target
from pvtstore.model.learners.catalogue import SEED, default_settings, learner, searched_settings
from pvtstore.model.learners.dataset import Dataset
from pvtstore.model.predictor import Predictor, Request
from pvtstore.model.properties.bo import BoCurves
from pvtstore.model.source import Source
from pvtstore.physics.forms import FORMS
from pvtstore.physics.simulation import Run, simulate
from pvtstore.progress import Progress

_INPUTS: tuple[Inputs, ...] = ("normal", "lumped")
_FLUIDS_A_BATCH = 250

Attempt = Callable[[int], tuple[Any, Floats, dict[str, Any]]]
"""Predicts the points of one fold. Returns which they are, the predictions, and the settings used."""


def compare_bo(
    source: Source, methods: Sequence[str], progress: Progress, *, search: bool = False, by_point: bool = False
) -> BoComparison:
    """Score each method on oils that it has not seen, split by fluid, once.

    Every method is given what the paper's learners have: the composition, temperature and pressure. `lim` is
    also scored with the Psat and flash data. With `by_point`, the learners are scored on the paper's split too.
    """
    found = source.derived(source.fluid_ids())
    studies = [study for group in found.values() for study in group if study.baselines and _is_comparable(study)]
    if not studies:
        raise ArchiveError("There is no measured Bo to compare with. Import DL and separator tests, or a Bo table.")
    data = Dataset.of(studies)
    names, groups = np.unique(_sides(studies)[data.study], return_inverse=True)
    random = np.random.default_rng(SEED)
    folds = {"fluid": random.permutation(len(names))[groups] % FOLDS, "point": random.permutation(len(groups)) % FOLDS}
    runs: dict[tuple[str, str], Attempt] = {}
    for method in methods:
        if method == "lim":
            runs["lim", "fluid"] = partial(
                _by_study, data, folds["fluid"], partial(_kriged, source, studies, data, False)
            )
            runs["lim with Psat and flash", "fluid"] = partial(
                _by_study, data, folds["fluid"], partial(_kriged, source, studies, data, True)
            )
        elif method in CORRELATION_METHODS:
            correlated = partial(_correlated, source, studies, data, method)
            runs[f"{method} with Psat and flash", "fluid"] = partial(_by_study, data, folds["fluid"], correlated)
        elif method in FORMS:
            runs[method, "fluid"] = partial(_by_study, data, folds["fluid"], partial(_simulated, studies, data, method))
        elif method in LEARNERS and len(names) * (FOLDS - 1) >= FEWEST_TO_LEARN_FROM * FOLDS:
            for inputs, split in product(_INPUTS, list(folds) if by_point else ["fluid"]):
                runs[f"{method} {inputs}", split] = partial(
                    _learnt, data, folds[split], method, inputs, search and method in TREES
                )
    scores, predicted = [], {}
    for done, (key, run) in enumerate(runs.items()):
        progress("Comparing Bo methods", done, len(runs))
        predicted[key], settings, seconds, peak_mb = _timed(run, len(data.bo))
        if np.isfinite(predicted[key]).any():
            statistics = error_statistics(data.bo, predicted[key])._asdict()
            method, split = key
            scores.append(
                BoScore(
                    method=method,
                    split=split,
                    settings=json.dumps(settings),
                    **statistics,
                    fit_seconds=seconds,
                    peak_mb=peak_mb,
                )
            )
    progress("Comparing Bo methods", len(runs), len(runs))
    if not scores:
        raise ArchiveError(
            f"A learner needs more oils with measured Bo than the {len(names)} here. Import more, or compare lim."
        )
    scores.sort(key=lambda score: (score.split != "fluid", score.aapre_pct))
    return BoComparison(source.version, source.synthetic, data, scores, predicted)


def _is_comparable(study: Derived) -> bool:
    """Say whether a study has what the paper's methods need: a measured composition, and a Bo curve to score."""
    return bool(study.stock_tank_bo) and not study.summary.inferred_from


def _sides(studies: list[Derived]) -> NDArray[np.str_]:
    """Name each study's fluid, giving one name to two ids that share a CCE so that no split parts them."""
    first_with: dict[str, str] = {}
    names: dict[str, str] = {}
    for study in studies:
        fluid_id = study.key.fluid_id
        if (original := first_with.setdefault(study.summary.cce_hash or fluid_id, fluid_id)) != fluid_id:
            names[fluid_id] = names.get(original, original)
    return np.array([names.get(study.key.fluid_id, study.key.fluid_id) for study in studies])


def _timed(run: Attempt, count: int) -> tuple[Floats, dict[str, Any], float, float]:
    """Run every fold. Memory is traced in the first and time taken in the rest, since tracing is slow."""
    predicted = np.full(count, np.nan)
    tracemalloc.start()
    try:
        rows, values, settings = run(0)
        peak_mb = tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()
    predicted[rows], started = values, perf_counter()
    for fold in range(1, FOLDS):
        rows, values, _ = run(fold)
        predicted[rows] = values
    return predicted, settings, (perf_counter() - started) / (FOLDS - 1), peak_mb


def _learnt(
    data: Dataset, folds: Ints, method: str, inputs: Inputs, search: bool, fold: int
) -> tuple[Any, Floats, dict[str, Any]]:
    training, test = data[folds != fold], data[folds == fold]
    settings = searched_settings(method, inputs, training) if search else default_settings(method, inputs)
    model = learner(method, settings).fit(training.features(inputs), training.bo)
    return folds == fold, model.predict(test.features(inputs)), settings


def _by_study(
    data: Dataset, folds: Ints, curves: Callable[[list[int]], list[Floats]], fold: int
) -> tuple[Any, Floats, dict[str, Any]]:
    """Run a method that fits nothing on the studies of one fold."""
    chosen = np.unique(data.study[folds == fold]).tolist()
    parts = [part for batch in slices(len(chosen), _FLUIDS_A_BATCH) for part in curves(chosen[batch])]
    return folds == fold, np.concatenate([np.zeros(0), *parts]), {}


def _kriged(source: Source, studies: list[Derived], data: Dataset, with_psat: bool, chosen: list[int]) -> list[Floats]:
    blind = [studies[i] for i in chosen]
    if not with_psat:
        blind = derive([_composition_only(study) for study in blind], source.settings)
    predictor, parts = Predictor(source), []
    for i, study in zip(chosen, blind, strict=True):
        pressure = data.pressure_psia[data.study == i]
        study.studies[0] = study.summary._replace(cce_hash=studies[i].summary.cce_hash)
        if study.baselines:
            parts.append(predictor.predict(Target(study, stored=with_psat), "bo").curves.at(pressure)["bo"])
        else:
            parts.append(np.full(len(pressure), np.nan))
    return parts


def _correlated(source: Source, studies: list[Derived], data: Dataset, name: str, chosen: list[int]) -> list[Floats]:
    predictor, parts = Predictor(source, Request(method=name)), []
    for i in chosen:
        pressure = data.pressure_psia[data.study == i]
        try:
            parts.append(predictor.predict(Target(studies[i], stored=True), "bo").curves.at(pressure)["bo"])
        except PredictionError:
            parts.append(np.full(len(pressure), np.nan))
    return parts


def _composition_only(study: Derived) -> Fluid:
    components = [
        Component(component=row.component, mol_pct=100 * row.mole_fraction, mw=row.mw, sg=row.sg)
        for row in study.slates
    ]
    sample = Sample(
        temperature_degF=study.key.temperature_degF, field=study.summary.field, synthetic=study.summary.synthetic
    )
    return Fluid(study.key.fluid_id, (sample, *components))


def _simulated(studies: list[Derived], data: Dataset, form: str, chosen: list[int]) -> list[Floats]:
    simulations = simulate([Run(studies[i].slate, studies[i].key.temperature_degF) for i in chosen], form)
    parts = []
    for i, found in zip(chosen, simulations, strict=True):
        pressure = data.pressure_psia[data.study == i]
        curves = BoCurves.of(found, as_simulated(found, OIL)) if found and found.dl else None
        parts.append(curves.at(pressure)["bo"] if curves else np.full(len(pressure), np.nan))
    return parts
