"""A consistent copy of an archive."""

from collections.abc import Callable
from pathlib import Path

from pvtstore.files import refuse_to_replace, whole_file
from pvtstore.store.database import plain_errors


def back_up(write: Callable[[Path], None], source: Path, destination: Path, *, force: bool) -> None:
    """Have `write` copy an archive to a file that appears only when it is whole, and is as private as the archive."""
    on_disk = source if source.exists() else None
    refuse_to_replace(destination, force=force, archive=on_disk)
    with whole_file(destination, force=force, permissions_of=on_disk) as scratch, plain_errors(destination):
        write(scratch)
