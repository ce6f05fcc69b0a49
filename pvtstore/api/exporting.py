"""Exports: files for simulators and reports, and the archive's lab data."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal

from pvtstore.api.bo import BoPredictor, BoRequest
from pvtstore.api.predicting import predict
from pvtstore.api.targets import Located
from pvtstore.arrays import slices
from pvtstore.errors import ExportError
from pvtstore.model.dossier import Dossier
from pvtstore.model.settings import DEFAULT_SETTINGS
from pvtstore.report.lab_csv import FILE_STEMS, lab_files
from pvtstore.report.output import refuse_to_replace, whole_file
from pvtstore.store.database import plain_errors
from pvtstore.store.snapshot import Snapshot
from pvtstore.units import System

ExportFormat = Literal["pvto", "e300", "xlsx", "csv", "json"]


def dossier(snapshot: Snapshot, located: Located) -> Dossier:
    """Gather what is known of a target that honours all its lab data."""
    fluid_id = located.target.study.key.fluid_id
    request = BoRequest(leave_out=False)
    return Dossier(
        snapshot.lab([fluid_id])[fluid_id],
        predict(snapshot, located, "lim"),
        BoPredictor(snapshot, request).predict(located),
    )


def render(dossiers: Sequence[Dossier], file_format: ExportFormat, system: System) -> str | bytes:
    """Write some fluids in one format. Only a workbook is bytes."""
    from pvtstore.report import decks
    from pvtstore.report.dossiers import as_csv, as_json

    if not dossiers:
        raise ExportError("There is no oil to export.")
    if file_format == "xlsx":
        from pvtstore.report.workbook import report_workbook

        return report_workbook(dossiers, system)
    if file_format == "e300":
        if len(dossiers) > 1:
            raise ExportError("An e300 file describes one fluid. Export them one at a time, with --fluid.")
        return decks.e300(dossiers[0], system)
    return {"pvto": decks.pvto, "csv": as_csv, "json": as_json}[file_format](dossiers, system)


def export_lab_data(snapshot: Snapshot, folder: Path, fluid_ids: Sequence[str], *, force: bool) -> list[Path]:
    """Write lab data, overrides and changed settings into a folder, as one CSV file for each table."""
    existing = sorted(folder.glob("*.csv"))
    if folder.is_file() or (existing and not force):
        raise ExportError(
            f"{folder} is a file, or has CSV files in it. Name a new folder, or add --force to replace them."
        )
    settings = {name: value for name, value in snapshot.settings.items() if value != DEFAULT_SETTINGS.get(name)}
    batches = (list(snapshot.lab(fluid_ids[batch]).values()) for batch in slices(len(fluid_ids), 500))
    scratch = None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Path(mkdtemp(dir=folder))
        for name, text in lab_files(batches, settings):
            with (scratch / name).open("a", encoding="utf-8-sig", newline="") as file:
                file.write(text)
        written = [file.replace(folder / file.name) for file in sorted(scratch.iterdir())]
        for stale in existing:
            if stale.stem in FILE_STEMS and stale not in written:
                stale.unlink()
    except OSError as error:
        raise ExportError(f"{folder} cannot be written: {error.strerror}.") from error
    finally:
        if scratch:
            shutil.rmtree(scratch)
    return written


def back_up(snapshot: Snapshot, source: Path, destination: Path, *, force: bool) -> None:
    """Copy an archive to a file that appears only when it is whole."""
    from pvtstore.store.maintenance import copy

    refuse_to_replace(destination, force=force, archive=source if source.exists() else None)
    with whole_file(destination, force=force) as scratch, plain_errors(destination):
        copy(snapshot, scratch)
