"""Reading lab files into fluids, with every problem reported at once."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from pvtstore.errors import InputError
from pvtstore.intake.cells import files
from pvtstore.intake.cells.cell import text
from pvtstore.intake.cells.frames import frame_sheet, is_frame
from pvtstore.intake.cells.sheet import Sheet
from pvtstore.intake.choices import Choices, label_problems
from pvtstore.intake.ledger import Ledger
from pvtstore.intake.meanings.complaint import complaint
from pvtstore.intake.options import ReadOptions
from pvtstore.intake.records.assembly import Assembly
from pvtstore.intake.records.document import Document
from pvtstore.intake.records.steps import StoredPsat
from pvtstore.intake.records.values import Conventions
from pvtstore.lab import Fluid
from pvtstore.progress import Progress, silent
from pvtstore.results import Result

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "str | PathLike[str] | DataFrame"
"""A lab file, a folder of them, or a data frame with the labels that a file would have."""

_MOST_HIDDEN_NAMED = 20
_PREDICTED = "it holds pvtstore's predictions, and not lab data"


@dataclass(repr=False)
class Reading(Result):
    """What was read: fluids, settings, labels to remember, each file's name and SHA-256, and each cell's fate."""

    fluids: list[Fluid] = field(default_factory=list)
    settings: dict[str, float] = field(default_factory=dict)
    sources: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was assumed, and in brief what was not used."""
    labels: dict[str, str] = field(default_factory=dict)
    ledger: Ledger = field(default_factory=Ledger, repr=False)
    titles: dict[str, str] = field(default_factory=dict, repr=False)
    """The title of the table that each record's source is in, if that has one."""


class Refusal(InputError):
    """Files that cannot be imported as they stand. `reading` has the fates of their cells, as far as they are known."""

    def __init__(self, problems: Sequence[str], reading: Reading) -> None:
        super().__init__(problems)
        self.reading = reading


def _no_psat(fluid_id: str, temperature_degF: float | None) -> None:
    return None


def read_files(
    paths: Sequence[Source] | Source,
    options: ReadOptions | None = None,
    *,
    stored_psat: StoredPsat = _no_psat,
    default_id: str | None = None,
    remembered: Mapping[str, str] | None = None,
    every_cell: bool = True,
    progress: Progress = silent,
) -> Reading:
    """Read lab files, folders of them, or data frames. `default_id` names a fluid that nothing else names.

    `remembered` holds the meanings of labels that an archive keeps. Without `every_cell`, the ledger lists only what is
    unused, which halves the memory. Raises an `InputError` that lists every problem, each with its file, sheet, row
    and column.
    """
    choices = Choices(options or ReadOptions(), remembered or {})
    reader = Reader(choices, every_cell=every_cell)
    sources = paths if isinstance(paths, Sequence) and not isinstance(paths, str) else [paths]
    found: list[tuple[Path, bool]] = []
    for number, source in enumerate(sources, 1):
        if is_frame(source):
            reader.add_frame(f"data frame {number}", source)
        elif isinstance(source, str | PathLike):
            found += reader.files_at(Path(source))
        else:
            raise InputError([f"A {type(source).__name__} cannot be read. Give a path or a pandas DataFrame."])
    names = files.distinct_names([path for path, _ in found])
    for done, (path, in_folder) in enumerate(found):
        progress("Reading files", done, len(found))
        reader.add_file(path, names[path], in_folder=in_folder)
    progress("Reading files", len(found), len(found))
    reader.problems += choices.unmatched()
    return reader.finish(stored_psat, default_id)


class Reader:
    """Lays out each file as it is added, and reads them all once every sample's name is known.

    `datums` are what the rest of a report says of its pressures, when one section of it is read alone.
    """

    def __init__(self, choices: Choices, *, every_cell: bool = True, datums: Iterable[str] = ()) -> None:
        self.choices, self.datums, options = choices, datums, choices.options
        self.reading = Reading(
            labels=dict(options.labels) if options.remember else {}, ledger=Ledger(every_cell=every_cell)
        )
        self.problems: list[str] = []
        self.documents: list[Document] = []

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.problems += error.problems

    def files_at(self, path: Path) -> list[tuple[Path, bool]]:
        """Return a file, or the lab files in a folder, each with whether it is in a folder."""
        if not path.is_dir():
            return [(path, False)]
        with self._noting_problems():
            return [(file, True) for file in files.in_folder(path, self.reading.ledger)]
        return []

    def add_file(self, path: Path, name: str, *, in_folder: bool) -> None:
        """Add a file, under the name that messages and records will give it."""
        with self._noting_problems():
            content = files.read_bytes(path)
            self.add_sheets(name, files.sheets(name, content, self.choices), in_folder=in_folder)
            self.reading.sources.append((name, sha256(content).hexdigest()))

    def add_frame(self, name: str, frame: DataFrame) -> None:
        """Add a data frame. Its hash is that of its cells."""
        with self._noting_problems():
            sheet = frame_sheet(name, frame)
            self.reading.sources.append((name, sha256(repr(sheet.rows).encode()).hexdigest()))
            self.add_sheets(name, [sheet])

    def add_sheets(self, name: str, sheets: list[Sheet], *, in_folder: bool = False) -> None:
        """Add the sheets of one file. In a folder, a file that holds no lab data is only noted."""
        ledger, wanted, known = self.reading.ledger, [], len(self.problems)
        in_workbook = name.lower().endswith(files.WORKBOOKS)
        if not in_workbook and any(map(_is_prediction, sheets)):
            ledger.skip(name, "the whole file", _PREDICTED)
            return
        for sheet in sheets:
            if why := _PREDICTED if _is_prediction(sheet) else self.choices.why_not(sheet, in_workbook=in_workbook):
                ledger.skip(name, f"sheet {sheet.name!r}", why)
            else:
                files.check_limits(sheet)
                self.choices.edit(sheet, ledger)
                ledger.open(sheet)
                if hidden := ", ".join(sheet.hidden_lines[:_MOST_HIDDEN_NAMED]):
                    self.reading.notes.append(
                        f"In {sheet.place()}, these are hidden, and are read like the rest: {hidden}."
                    )
                wanted.append(sheet)
        document = Document(
            name,
            wanted,
            self.choices,
            ledger,
            Conventions(self.choices.options, self.problems, self.reading.notes, datums=set(self.datums)),
        )
        if not document.has_lab_data and wanted and not in_folder and len(self.problems) == known:
            raise InputError([complaint(name, document.kinds, document.left_out)])
        self.documents.append(document)

    def fluids(self, stored_psat: StoredPsat = _no_psat, default_id: str | None = None) -> list[Fluid]:
        """Read every table and fact, and join them into fluids."""
        reading, assemblies = self.reading, {}

        def assembly_of(fluid_id: str) -> Assembly:
            if fluid_id not in assemblies:
                assemblies[fluid_id] = Assembly(fluid_id, reading.ledger, self.problems)
            return assemblies[fluid_id]

        names = {name for document in self.documents for name in document.sample_names}
        while self.documents:  # each is let go of once it is read
            document = self.documents.pop(0)
            document.read(assembly_of, default_id, may_rename=len(names) == 1)
            for sheet in document.sheets:
                reading.ledger.release(sheet)
            reading.titles |= document.titles
            reading.settings |= document.settings
            reading.labels = document.labels | reading.labels
        # Rows that could not be read would only give rise to more complaints.
        fluids = (
            [] if self.problems else [assemblies.pop(fluid_id).finish(stored_psat) for fluid_id in list(assemblies)]
        )
        self.problems += label_problems(reading.labels)
        skipped, unplaced = reading.ledger.brief(), reading.ledger.close()
        if problems := self.problems or unplaced:
            raise Refusal([*problems, *skipped], reading)
        return [fluid for fluid in fluids if fluid.records]

    def finish(self, stored_psat: StoredPsat, default_id: str | None) -> Reading:
        """Return all that was read, which must be something."""
        reading = self.reading
        files_read = tuple(reading.sources)
        reading.fluids = [replace(fluid, files=files_read) for fluid in self.fluids(stored_psat, default_id)]
        reading.notes[:] = dict.fromkeys([*reading.notes, *reading.ledger.brief()])
        if not (reading.fluids or reading.settings or reading.labels):
            sources = ", ".join(name for name, _ in reading.sources) or "these folders"
            raise Refusal([f"There are no rows of lab data in {sources}.", *reading.notes], reading)
        return reading


def _is_prediction(sheet: Sheet) -> bool:
    """Say whether pvtstore wrote a sheet as an answer. Each of those states the archive version that it came from."""
    first, second = (text(sheet.cell(row, 0)) for row in (0, 1))
    is_a_workbooks = first.startswith("pvtstore: ") and second.startswith("Archive version")
    return is_a_workbooks or any("archive_version" in row for row in sheet.rows[:1])
