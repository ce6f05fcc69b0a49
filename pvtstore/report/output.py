"""Writing results: CSV that a spreadsheet will not run, and files that appear whole or not at all."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pvtstore.errors import ExportError

Rows = list[dict[str, Any]]


def inert(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula. `import` takes it off again.

    >>> inert("=1+1"), inert(-2.5)
    ("'=1+1", -2.5)
    """
    return f"'{value}" if isinstance(value, str) and value.lstrip(" \t\r\n").startswith(tuple("=+-@'")) else value


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    """Write rows of cells as CSV."""
    text = io.StringIO()
    csv.writer(text).writerows([inert(value) for value in row] for row in rows)
    return text.getvalue()


def csv_table(rows: Sequence[Mapping[str, object]], columns: Sequence[str] = ()) -> str:
    """Write rows as CSV, with a column for each key that any of them has."""
    header = list(dict.fromkeys([*columns, *(key for row in rows for key in row)]))
    return csv_lines([header, *([row.get(key) for key in header] for row in rows)])


def refuse_to_replace(path: Path, *, force: bool, archive: Path | None = None) -> None:
    """Refuse to write over a file without `force`, and over the archive at all."""
    if archive and path.exists() and path.samefile(archive):
        raise ExportError(f"{path} is the archive itself. Name another file.")
    if path.exists() and not force:
        raise ExportError(f"{path} exists. Name another file, or add --force to replace it.")


@contextmanager
def whole_file(path: Path, *, force: bool) -> Iterator[Path]:
    """Give a scratch path to write, and move it to `path` only if the block ends without an error."""
    refuse_to_replace(path, force=force)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise ExportError(
            f"{path} cannot be written: {error.strerror}. If another program has it open, close it."
        ) from error
    finally:
        if scratch.exists():
            scratch.unlink()


def write_file(path: Path, content: str | bytes, *, force: bool) -> None:
    """Write a file whole. Text is UTF-8; a CSV file has the mark by which Excel knows that."""
    if isinstance(content, str):
        content = content.encode("utf-8-sig" if path.suffix.lower() == ".csv" and not content.isascii() else "utf-8")
    with whole_file(path, force=force) as scratch:
        scratch.write_bytes(content)
