"""The command that writes files for simulators and reports."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import click

from pvtstore.cli import options
from pvtstore.cli.asking import Question, question
from pvtstore.cli.console import note, opened, print_text, typed
from pvtstore.cli.sections import SectionedCommand

_DECK_OPTIONS = ("case", "realisations", "seed", "rank_by", "salinity_ppm", "vaporised_oil", "components")


@click.command(cls=SectionedCommand)
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["pvto", "e300", "xlsx", "csv", "json", "archive"]),
    required=True,
    help="archive writes the lab data as a folder of CSV files.",
)
@click.option(
    "--output", "-o", type=options.FILE, help="The file or folder to write. [default for text: standard output]"
)
@options.force
@click.option(
    "--reservoir-pressure",
    type=float,
    help="The pressure that tables must reach, and the water's. [default: the oil's own]",
)
@click.option(
    "--case",
    type=click.Choice(["low", "base", "high"]),
    help="For pvto: the case at the 10th, 50th or 90th percentile of --rank-by.",
)
@click.option("--realisations", type=int, help="For pvto: write this many random cases, each as a PVT region.")
@click.option("--seed", type=int, help="The seed of the realisations. [default: 0]")
@click.option(
    "--rank-by",
    type=click.Choice(["oil-in-place", "mobility", "gor", "psat"]),
    help="What cases are ranked by: 1/Bo, 1/(Bo x viscosity), Rs or Psat. [default: oil-in-place]",
)
@click.option("--salinity", "salinity_ppm", type=float, help="For pvto: the water's salt, in ppm. [default: 0]")
@click.option(
    "--vaporised-oil/--dry-gas",
    default=None,
    help="For pvto: write PVTG, or PVDG. [default: PVTG where the gas carries over 2% of the oil]",
)
@click.option("--components", type=click.IntRange(6, 19), help="For e300: lump the fluid to at most this many.")
@question
def export(file_format: Any, output: Path | None, force: bool, reservoir_pressure: float | None, **values: Any) -> None:
    """Write files for a simulator or a report.

    They hold the lab's results where there are some and predictions elsewhere, and say which is which.

    Example: pvtstore export --fluid 10325 --format pvto --output 10325.inc
    """
    from pvtstore.files import refuse_to_replace, write_pieces
    from pvtstore.spool import spooled

    chosen = {name: value for name in _DECK_OPTIONS if (value := values.pop(name)) is not None}
    if reservoir_pressure is not None:
        chosen["reservoir_pressure_psia"] = typed("_psia", reservoir_pressure, values["units"])
    if "seed" in chosen and "realisations" not in chosen:
        raise click.UsageError("--seed is for --realisations.")
    if "rank_by" in chosen and not chosen.keys() & {"case", "realisations"}:
        raise click.UsageError("--rank-by is for --case or --realisations.")
    if file_format == "archive" and chosen:
        raise click.UsageError("--format archive writes stored lab data as it is, so it takes no option of a deck.")
    if file_format in ("xlsx", "archive") and not output:
        raise click.UsageError(f"--format {file_format} needs --output.")
    if file_format == "archive" and output:
        _export_lab_data(Question.of(values | {"everything": not values["fluid_ids"]}), output, force=force)
        return
    asked = Question.of(values)
    with opened(asked.path(), asked.as_of) as archive, spooled(list[str | bytes]()) as pieces:
        if output:
            refuse_to_replace(output, force=force, archive=archive.path)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            fluids, conditions = asked.fluids(archive), asked.conditions(archive)
            for piece in archive.iter_export(fluids, file_format, units=asked.units, **conditions, **chosen):
                pieces.append(piece)
        for warning in caught:
            note(str(warning.message))
        if output:
            write_pieces(output, pieces, force=force)
            note(f"Wrote {output}.")
        else:
            for piece in pieces:
                print_text(str(piece))


def _export_lab_data(asked: Question, folder: Path, *, force: bool) -> None:
    with opened(asked.path(), asked.as_of) as archive:
        if asked.inputs_ or any(asked.conditions(archive).values()):
            raise click.UsageError("--format archive writes stored lab data as it is, so it takes no input or what-if.")
        note(f"Wrote {len(archive.export_lab_data(folder, asked.fluid_ids or None, force=force))} files into {folder}.")
