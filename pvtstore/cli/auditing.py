"""Commands that show what an archive holds, and how it came to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from pvtstore.cli import options
from pvtstore.cli.console import note, opened, print_json, print_rows, to_read, typed

if TYPE_CHECKING:
    from pvtstore.archive import Archive
    from pvtstore.report.output import Rows
    from pvtstore.units import System

_LISTED = 100


def _rows(records: Iterable[NamedTuple]) -> Rows:
    return [record._asdict() for record in records]


@click.command()
@options.fluids
@click.option("--all", is_flag=True, expose_value=False, help="Every fluid, which is the default.")
@options.output_format
@options.units
@options.plot
@options.reads
def qc(
    fluid_ids: tuple[str, ...], output_format: str, units: System, plot: Path | None, db: Path | None, as_of: int | None
) -> None:
    """List and summarise QC flags.

    --plot draws an oil's Tait residuals and Y-function, or a gas's Z and liquid dropout, with the points that were
    left out. A CVD that has compositions also gets Hoffmann's plot.

    Example: pvtstore qc --fluid 10325 --plot qc.png
    """
    with opened(to_read(db), as_of) as archive:
        flags = archive.qc(fluid_ids or None)
        if plot:
            from pvtstore.report.image import MOST_ROWS, save_charts
            from pvtstore.report.qc_charts import qc_charts

            flagged = list(dict.fromkeys(flag.fluid_id for flag in flags if flag.pressure_psia)) or archive.fluid_ids()
            studies = archive.studies(fluid_ids or flagged[:MOST_ROWS])[: None if fluid_ids else MOST_ROWS]
            save_charts([qc_charts(study, archive.fluid(study.key.fluid_id), units) for study in studies], plot)
            note(f"Wrote {plot}, of {', '.join(dict.fromkeys(study.key.fluid_id for study in studies))}.")
        unchecked = {study.key: study.summary.not_checked for study in archive.studies(fluid_ids)}
    rows = [flag._asdict() for flag in flags]
    if output_format != "table":
        print_rows(rows, output_format, units, only=("fluid_id", "check", "severity", "pressure_psia", "message"))
        return
    shown = rows if fluid_ids else rows[:_LISTED]
    caption = f"QC flags: the first {_LISTED}; --format csv has all" if len(shown) < len(rows) else "QC flags"
    print_rows(shown, "table", units, caption, ("fluid_id", "check", "severity", "state", "pressure_psia", "message"))
    if tally := Counter((flag.check, flag.severity, flag.state) for flag in flags).most_common():
        print_rows(
            [dict(zip(("check", "severity", "state", "flags"), (*key, count), strict=True)) for key, count in tally],
            "table",
            caption="Summary",
        )
    if unchecked:
        print_rows(
            [key._asdict() | {"checks": checks} for key, checks in unchecked.items()],
            "table",
            units,
            "Not checked, because the data is missing",
        )


@click.command()
@click.option(
    "--fluid",
    "fluid_ids",
    metavar="ID",
    multiple=True,
    required=True,
    help="The fluid; give two for the distances between them.",
)
@options.temperature
@options.output_format
@options.units
@options.reads
def neighbours(
    fluid_ids: tuple[str, ...],
    temperature: float | None,
    output_format: str,
    units: System,
    db: Path | None,
    as_of: int | None,
) -> None:
    """Show a fluid's five neighbours and tier, or the distances between two fluids.

    Example: pvtstore neighbours --fluid 10325 --fluid 10261
    """
    fluid_id, *others = fluid_ids
    temperature_degF = typed("_degF", temperature, units)
    with opened(to_read(db), as_of) as archive:
        near = archive.neighbours(fluid_id, temperature_degF=temperature_degF)
        pairs = [
            archive.distance(fluid_id, other, temperature_degF=temperature_degF)._replace(rank=0) for other in others
        ]
    rows = [
        {"fluid_id": fluid_id} | row._asdict() | {"rank": row.rank or None, "tier": near.tier.number}
        for row in pairs or near.ranking
    ]
    caption = f"Fluid {fluid_id} is in tier {near.tier.number} of 6: {near.tier.meaning}."
    print_rows(
        rows,
        output_format,
        units,
        caption,
        (
            "rank",
            "neighbour_id",
            "neighbour_temperature_degF",
            "percentile",
            "distance",
            "sensitivity",
            "bulk",
            "lumped",
            "hellinger",
        ),
    )


@click.command()
@click.option(
    "--fluid", "fluid_id", metavar="ID", help="Show one fluid's data, QC flags and saved predictions over time."
)
@click.option(
    "--every-tier", is_flag=True, help="Past 2,000 fluids, also compare the tiers of those with unchanged neighbours."
)
@options.output_format
@options.units
@options.reads
def history(
    fluid_id: str | None, every_tier: bool, output_format: str, units: System, db: Path | None, as_of: int | None
) -> None:
    """Show the archive's versions, and what the last one changed.

    For what an earlier version changed, add --as-of VERSION.

    Example: pvtstore history --as-of 1
    """
    from pvtstore.report.lab_rows import written_outcomes

    with opened(to_read(db), as_of) as archive:
        if fluid_id is None:
            _archive_history(archive, output_format, units, every_tier=every_tier)
            return
        found = archive.history(fluid_id)
        fluid_type = archive.studies([fluid_id])[0].type if archive.listing([fluid_id]) else None
    parts = {
        "data": _rows(found.data),
        "qc": _rows(found.qc),
        "predictions": _rows(found.predictions),
        "endpoints": _rows(found.endpoints),
    }
    if output_format == "json":
        print_json({"fluid_id": fluid_id, **parts}, units)
    elif output_format == "csv":
        print_rows([{"part": part} | row for part, rows in parts.items() for row in rows], "csv", units)
    else:
        print_rows(parts["data"], "table", units, f"Lab data of fluid {fluid_id}")
        print_rows(parts["qc"], "table", units, "QC flags", ("version", "event", "check_code", "severity", "message"))
        only = (
            "version",
            "method",
            "tier",
            "p2_psia",
            "lab_p2_psia",
            "p2_error_pct",
            "p2_in_band",
            "rho_sat_error_pct",
            "co_sat_error_pct",
        )
        outcomes = written_outcomes(found.endpoints, units, fluid_type)
        print_rows(outcomes, "table", units, "Saved predictions, against the lab")
        if older := [row for row in parts["predictions"] if row["version"] not in {e.version for e in found.endpoints}]:
            print_rows(older, "table", units, "CCE predictions that an earlier release saved", only)


def _archive_history(archive: Archive, output_format: str, units: System, *, every_tier: bool) -> None:
    from pvtstore.report.edits import archive_edit_rows, edit_rows

    versions = _rows(archive.versions(_LISTED if output_format == "table" else -1))
    if output_format == "csv" or not versions:
        print_rows(versions, output_format)
        return
    changes = archive.changes(every_tier=every_tier)
    writes, gained, tiers = _rows(changes.writes), _rows(changes.gained_neighbours), _rows(changes.changed_tiers)
    edits, archive_edits = edit_rows(changes.row_edits, units), archive_edit_rows(changes.archive_edits)
    if output_format == "json":
        effects = {
            "edits": edits,
            "archive_edits": archive_edits,
            "writes": writes,
            "fluid_ids": changes.fluid_ids,
            "gained_neighbours": gained,
            "changed_tiers": tiers,
            "every_tier_compared": changes.every_tier_compared,
        }
        print_json([versions[0] | effects, *versions[1:]], units)
        return
    number = changes.version.version
    print_rows(
        versions,
        "table",
        caption="Versions",
        only=("version", "created_at", "author", "action", "reason", "fluids", "rows_added", "sources"),
    )
    for rows in filter(None, (archive_edits, edits)):
        print_rows(rows[:_LISTED], "table", caption=f"Changes in version {number}: {len(rows)}")
    print_rows(writes, "table", caption=f"Rows written by version {number}")
    for rows, what in ((gained, "Neighbours gained"), (tiers, "Tiers changed")):
        print_rows(rows[:_LISTED], "table", units, f"{what} by other fluids in version {number}: {len(rows)}")
    if not changes.every_tier_compared:
        note("Tiers were compared only for fluids whose nearest neighbours changed. Add --every-tier for all.")


@click.command()
@options.output_format
@options.reads
def status(output_format: str, db: Path | None, as_of: int | None) -> None:
    """Count what the archive holds.

    Example: pvtstore status --format json
    """
    with opened(to_read(db), as_of) as archive:
        counts = archive.status()._asdict()
    if output_format == "json":
        print_json(counts)
    else:
        print_rows([counts], output_format, caption=str(archive.path))
