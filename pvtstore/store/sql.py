"""The SQL files in ``schema/`` and ``queries/``."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from sqlite3 import complete_statement
from typing import NamedTuple

from pvtstore.lab import SAME_TEMPERATURE_DEGF
from pvtstore.model.neighbours.distances import BINS, NEIGHBOURS
from pvtstore.qc.accepted import NO_TEMPERATURE

_PACKAGE = Path(__file__).parents[1]
# A wheel has both folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "schema").is_dir() else _PACKAGE.parent

_CONSTANTS = {
    "BINS": BINS,
    "NEIGHBOURS": NEIGHBOURS,
    "NO_TEMPERATURE": NO_TEMPERATURE,
    "SAME_TEMPERATURE_DEGF": SAME_TEMPERATURE_DEGF,
}


@cache
def files(folder: str) -> dict[str, str]:
    """Return the text of each SQL file in a folder, by name and in order."""
    return {path.stem: path.read_text(encoding="utf-8") for path in sorted((_ROOT / folder).glob("*.sql"))}


@cache
def views() -> dict[str, str]:
    """Return the SELECT of each view. A name in braces stands for the constant that Python defines."""
    return {name: text.format_map(_CONSTANTS) for name, text in files("queries/views").items()}


def description(sql: str) -> str:
    """Return the comment at the top of a query."""
    return " ".join(line.removeprefix("-- ") for line in sql.splitlines() if line.startswith("-- "))


class Statement(NamedTuple):
    """A statement of a script, with the comments before it, and the comment that follows it on its last line."""

    text: str
    comment: str


def statements(script: str) -> Iterator[Statement]:
    """Split a script at the semicolons that SQLite says end a statement."""
    script, start, end = f"{script}\n;", 0, 0  # the last statement may lack its semicolon
    while end := script.find(";", end) + 1:
        if complete_statement(script[start:end]):
            rest_of_line = script[end : script.find("\n", end)]
            yield Statement(script[start:end], rest_of_line.partition("-- ")[2])
            start = end
