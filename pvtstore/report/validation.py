"""The tables and charts of a validation and of a Bo comparison."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from pvtstore.arrays import Floats
from pvtstore.fluid_types import FLUID_TYPES, FluidType
from pvtstore.model.evaluation.bo_scoring import SUSPECT_RESIDUAL, BoComparison
from pvtstore.model.evaluation.scoring import Comparison
from pvtstore.model.evaluation.validation import Split, Validation, psat_code
from pvtstore.model.properties import predicted_test
from pvtstore.model.properties.prediction import Score
from pvtstore.physics.forms import FORMS
from pvtstore.report.chart import BLACK, GREY, LONG_PALETTE, RED, Chart, Series, lines, spans_decades
from pvtstore.report.html import Section, report
from pvtstore.report.output import Rows
from pvtstore.report.words import in_a_sentence, terms, title
from pvtstore.units import System, shown

_TEMPERATURE_RANGES = 4
_MOST_OUTLIERS_LISTED = 200
_LEAST_ERROR_PCT = 1e-4
PERCENT_TITLES = {
    "mean": "Mean error (%)",
    "median": "Median (%)",
    "sd": "SD (%)",
    "p95": "95th percentile (%)",
    "coverage_pct": "Inside the 90% band (%)",
}


def validation_rows(validation: Validation) -> Rows:
    """Return a row for each split, property, method and group of tiers."""
    return [
        {
            "split": line.split,
            "property": line.property,
            "method": line.method,
            "tiers": line.tiers,
            **line.statistics._asdict(),
        }
        for line in validation.lines()
    ]


def types_scored(validation: Validation) -> list[FluidType]:
    """Return the types of fluid of which a validation scored any result."""
    return [
        own
        for own in FLUID_TYPES.values()
        if validation.scores.keys()
        & {psat_code(own), *(code for test in own.lab_tests for code in predicted_test(test, own).scores)}
    ]


def bo_score_rows(comparison: BoComparison) -> Rows:
    """Return each method's scores, best first."""
    return [
        {name: value for name, value in score._asdict().items() if name != "settings"} for score in comparison.scores
    ]


def _colours(methods: Iterable[str]) -> dict[str, str]:
    """Give each method of a report a colour of its own, which it has in every chart."""
    return dict(zip(dict.fromkeys(methods), cycle(LONG_PALETTE)))


def _parity(heading: str, label: str, pairs: dict[str, tuple[Floats, Floats]], colours: dict[str, str]) -> Chart:
    """Draw every point of each method against the lab's value."""
    chart = Chart(heading, f"Lab {in_a_sentence(label)}", f"Predicted {in_a_sentence(label)}")
    for name, (lab, predicted) in reversed(pairs.items()):
        chart.series.append(Series("points", lab, predicted, colours[name], name))
    measured = np.concatenate([lab for lab, _ in pairs.values()])
    ends = np.array([measured.min(), measured.max()])
    chart.series.append(Series("dashed", ends, ends, BLACK))
    chart.x_logarithmic = chart.y_logarithmic = spans_decades(np.concatenate([one.y for one in chart.series]))
    return chart


def _distributions(errors: dict[str, Floats], label: str, of: str, colours: dict[str, str]) -> list[Chart]:
    """Draw a histogram and a cumulative frequency of each method's errors, out to the largest.

    The histogram's bins grow by equal factors, so that the bulk and the tail can both be seen. The first bin also
    takes the few errors that are smaller.
    """
    every = np.concatenate(list(errors.values()))
    largest = max(float(every.max(initial=0)), 10 * _LEAST_ERROR_PCT)
    least = np.clip(np.percentile(every, 2) if len(every) else 0, _LEAST_ERROR_PCT, largest / 10)
    edges = np.geomspace(least, largest, 31)
    histogram = Chart("Error histogram", label, f"{of} (%)", x_logarithmic=True)
    cumulative = Chart("Cumulative frequency", label, f"{of} (%)", x_logarithmic=True)
    for name, values in errors.items():
        if not len(values):
            continue
        colour = colours[name]
        share = 100 * np.histogram(values.clip(least, largest), edges)[0] / len(values)
        histogram.series.append(Series("line", np.repeat(edges, 2)[1:-1], np.repeat(share, 2), colour, name))
        at = np.geomspace(least, largest, 120)
        within = 100 * np.searchsorted(np.sort(values), at, "right") / len(values)
        cumulative.series.append(Series("line", at, within, colour, f"{name}: worst {values.max():.3g}%"))
    return [histogram, cumulative]


def overall_rows(validation: Validation, split: Split) -> Rows:
    """Return each property's percentage errors by each method, over every tier."""
    scores = validation.scores
    return [
        {"property": scores[line.property].title, "method": line.method, "fluids": line.statistics.fluids}
        | {name: getattr(line.statistics, name) for name in PERCENT_TITLES}
        for line in validation.lines()
        if (line.split, line.tiers) == (split, "all")
    ]


def deviation_unit(score: Score) -> str:
    """Name the unit of a difference from the lab's value, or for a ratio the quantity itself."""
    return shown(score.quantity, "field").label.replace("psia", "psi") or title(score.quantity, "field")


def _titles(score: Score) -> dict[str, str]:
    """Title the columns of a property's table. Most are percentages, but two are in the property's own unit."""
    unit = deviation_unit(score)
    return PERCENT_TITLES | {"mae": f"Mean deviation ({unit})", "max_deviation": f"Largest deviation ({unit})"}


def validation_page(validation: Validation, context: Sequence[Section], archive_name: str) -> str:
    """Write the report of a validation. `context` has the fingerprint and the example curves."""
    rows, sections = validation_rows(validation), []
    colours = _colours(trial.method for trial in validation.trials)
    for split in dict.fromkeys(trial.split for trial in validation.trials):
        words = (
            f"Each study is predicted with its {'sample' if split == 'fluid' else 'whole field'} left out. "
            "A fluid's error is its mean absolute percentage error."
        )
        own = [row for row in rows if row["split"] == split]
        sections.append(
            Section(f"Leave one {split} out", [words], overall_rows(validation, split), titles=PERCENT_TITLES)
        )
        for name, score in validation.scores.items():
            if found := _by_method(validation, split, name):
                by_tier = [
                    {key: value for key, value in row.items() if key not in ("split", "property")}
                    for row in own
                    if row["property"] == name
                ]
                errors = {method: np.array([fluid.mape for fluid in fluids]) for method, fluids in found.items()}
                charts = [
                    parity_chart(validation, split, name, "field"),
                    *_distributions(errors, "Mean error of a fluid (%)", "Fluids", colours),
                ]
                sections.append(Section(f"{score.title}, by {split}", _limits(score), by_tier, charts, _titles(score)))
    return report(
        f"Validation of {archive_name}",
        [_not_scored(validation), *sections, *context, Section("Terms", rows=terms(*types_scored(validation)))],
        archive=f"version {validation.archive_version} of {archive_name}",
        synthetic=validation.synthetic,
    )


def _not_scored(validation: Validation) -> Section:
    words = [
        "A test is scored only where the lab ran it in full, and then at the lab's own pressures. These points are "
        "not scored: those that failed QC or were rejected; an oil's CCE point at Psat, and the one point above Psat "
        "that its prediction is given; and values of zero, which have no percentage error.",
        *(f"{score.title}: {limit}" for score in validation.scores.values() for limit in _limits(score)),
    ]
    unanswered = Counter((trial.method, trial.split) for trial in validation.unanswered())
    words += [
        f"The method {method} had no answer for {count} of the studies, with one {split} left out."
        for (method, split), count in unanswered.items()
    ]
    return Section("What is not scored", words)


def _limits(score: Score) -> list[str]:
    return [f"Points above {score.up_to:g} are not scored."] if np.isfinite(score.up_to) else []


def _by_method(validation: Validation, split: Split, code: str) -> dict[str, list[Comparison]]:
    found: dict[str, list[Comparison]] = {}
    for trial in validation.trials:
        if trial.split == split and code in trial.comparisons:
            found.setdefault(trial.method, []).append(trial.comparisons[code])
    return found


def parity_chart(validation: Validation, split: Split, code: str, system: System) -> Chart:
    """Draw one scored property's predictions against the lab's values."""
    quantity = validation.scores[code].quantity
    factor, label = shown(quantity, system).scale, title(quantity, system)
    if quantity.endswith("_per_psi"):
        factor, label = 1e6 * factor, label.replace("(1/", "(1e-6/")
    pairs = {
        method: (
            factor * np.concatenate([fluid.lab for fluid in fluids]),
            factor * np.concatenate([fluid.predicted.value for fluid in fluids]),
        )
        for method, fluids in _by_method(validation, split, code).items()
    }
    colours = _colours(trial.method for trial in validation.trials)
    return replace(_parity("Parity", label, pairs, colours), quantity=code)


def bo_page(comparison: BoComparison, archive_name: str) -> str:
    """Write the report of a Bo comparison."""
    data = comparison.data
    by_fluid = {
        score.method: comparison.predicted[score.method, "fluid"]
        for score in comparison.scores
        if score.split == "fluid"
    }
    kinds: dict[str, str] = {}
    for method in by_fluid:
        kinds.setdefault(method if method.startswith("lim") else "eos" if method in FORMS else "learner", method)
    leaders = {method: by_fluid[method] for method in kinds.values()}
    colours = dict.fromkeys(by_fluid, GREY) | _colours(leaders)
    errors: dict[str, Floats] = {method: 100 * (1 - predicted / data.bo) for method, predicted in leaders.items()}
    scatter = [
        Chart(method, "Lab Bo", "Relative error (%)", [Series("points", data.bo, error, colours[method])])
        for method, error in errors.items()
    ]
    sizes = {method: np.abs(error[np.isfinite(error)]) for method, error in errors.items()}
    sections = [
        Section(
            "Ranking",
            [
                "Five folds, split by fluid, once. A split by point puts each oil on both sides, and so flatters a "
                "learner. Time and memory are for one fold."
            ],
            bo_score_rows(comparison),
        ),
        Section(
            "Cross-plots",
            charts=[
                _parity(method, "Bo", {method: (data.bo, predicted)}, colours) for method, predicted in by_fluid.items()
            ],
        ),
        Section(
            "Error distributions",
            ["The best method of each kind."],
            charts=[*scatter, *_distributions(sizes, "Absolute error (%)", "Points", colours)],
        ),
        _by_temperature(data.temperature_degF, errors),
        Section("Trends with pressure", charts=[_trend(comparison, leaders, share) for share in (0.1, 0.5, 0.9)]),
        _williams(comparison),
    ]
    return report(
        f"Bo comparison of {archive_name}",
        sections,
        archive=f"version {comparison.archive_version} of {archive_name}",
        synthetic=comparison.synthetic,
    )


def _by_temperature(temperature: Floats, errors: dict[str, Floats]) -> Section:
    edges = np.linspace(temperature.min(), temperature.max(), _TEMPERATURE_RANGES + 1)
    group = np.digitize(temperature, edges[1:-1])
    present = np.unique(group)
    chart = Chart("Error by temperature range", "Middle of the range (F)", "AAPRE (%)")
    rows: Rows = [
        {"range": f"{edges[g]:.0f} to {edges[g + 1]:.0f} F", "points": int((group == g).sum())} for g in present
    ]
    for method, colour in _colours(errors).items():
        error = errors[method]
        known = np.isfinite(error)
        means = np.array(
            [np.abs(error[known & (group == g)]).sum() / max((known & (group == g)).sum(), 1) for g in present]
        )
        middles = (edges[present] + edges[present + 1]) / 2
        chart.series += [Series("line", middles, means, colour, method), Series("points", middles, means, colour)]
        for row, mean in zip(rows, means.tolist(), strict=True):
            row[f"{method}_pct"] = mean
    return Section("Error by temperature range", rows=rows, charts=[chart])


def _trend(comparison: BoComparison, leaders: dict[str, Floats], share: float) -> Chart:
    """Draw the oil that stands `share` of the way from the coolest to the hottest."""
    data = comparison.data
    point = np.argsort(data.temperature_degF, kind="stable")[int(share * len(data.bo))]
    rows = data.study == data.study[point]
    series = [
        Series("line", data.pressure_psia[rows], leaders[method][rows], colour, method)
        for method, colour in _colours(leaders).items()
    ]
    lab = Series("points", data.pressure_psia[rows], data.bo[rows], BLACK, "Lab")
    return Chart(
        f"{data.fluid_ids[point]} at {data.temperature_degF[point]:.0f} F", "Pressure (psia)", "Bo", [*series, lab]
    )


def _williams(comparison: BoComparison) -> Section:
    (hat, residual, limit), outliers = comparison.williams(), comparison.outliers()
    valid = (np.abs(residual) <= SUSPECT_RESIDUAL) & (hat <= limit)
    across, up = (np.array([0, max(hat.max(), limit)]), np.array([min(residual.min(), -4), max(residual.max(), 4)]))
    limits = [(across, np.full(2, sign * SUSPECT_RESIDUAL)) for sign in (-1, 1)] + [(np.full(2, limit), up)]
    series = [
        Series("points", hat[valid], residual[valid], GREY, "Valid"),
        Series("points", hat[~valid], residual[~valid], RED, "Outside"),
        lines(limits, BLACK, "Limits", "dashed"),
    ]
    words = (
        f"For {comparison.best}. The leverage limit is {limit:.4f}; {len(outliers)} of {len(hat)} points are "
        "outside the valid zone, and the worst are listed."
    )
    worst = sorted(outliers, key=lambda outlier: -abs(outlier.standardised_residual))[:_MOST_OUTLIERS_LISTED]
    return Section(
        "Williams plot",
        [words],
        [outlier._asdict() for outlier in worst],
        [Chart("Williams plot", "Leverage", "Standardised residual", series)],
    )
