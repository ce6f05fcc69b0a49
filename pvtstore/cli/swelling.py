"""What `predict --test swelling` prints."""

from __future__ import annotations

from pathlib import Path

import click

from pvtstore.cli.asking import Question
from pvtstore.cli.console import note, opened, print_each, print_rows


def predict_swelling(asked: Question, output_format: str, plot: Path | None) -> None:
    """Predict the swelling test of each fluid that is asked about."""
    from pvtstore.messages import sentence_in
    from pvtstore.report import records, swelling
    from pvtstore.report.words import SYNTHETIC, title

    with opened(asked.path(), asked.as_of) as archive:
        if (fluids := asked.fluids(archive)) is None:
            raise click.UsageError("Choose the fluids of a swelling test with --fluid, and not --all.")
        tests = [archive.swelling(fluid, **asked.conditions(archive)) for fluid in fluids]
    synthetic = [SYNTHETIC] * any(test.synthetic for test in tests)
    if plot:
        from pvtstore.report.image import save_charts

        caption = " ".join([f"Swelling of {', '.join(test.fluid_id for test in tests)}.", *synthetic])
        save_charts([swelling.swelling_charts(test, asked.units) for test in tests], plot, caption)
        note(f"Wrote {plot}.")
    if output_format == "json":
        print_each(map(swelling.swelling_record, tests), "json", asked.units)
        return
    if output_format == "csv":
        rows = ([records.heading(test.unswollen) | row for row in swelling.swelling_rows(test)] for test in tests)
        print_each(rows, "csv", asked.units)
    for test in tests:
        if output_format == "table":
            caption = f"Fluid {test.fluid_id} swollen with {test.gas}"
            print_rows(swelling.swelling_rows(test), "table", asked.units, caption)
        for name, error in swelling.mean_errors_pct(test).items():
            note(f"Mean error in {title(name.removesuffix('_psia'), asked.units)}: {error:.1f}%.")
        for words in (*synthetic, *test.notes):
            note(sentence_in(words, asked.units))
