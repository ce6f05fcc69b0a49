"""Which fluid each part of a file goes to."""

from collections.abc import Mapping, Sequence

from pvtstore.intake.blocks.parts import Fact, Part, SheetTable
from pvtstore.intake.cells.cell import text
from pvtstore.intake.meanings.kinds import Kind
from pvtstore.lab import Sample


def sample_names(parts: Sequence[Part]) -> set[str]:
    """Return the ids that facts, titles and the names of sheets give to some parts."""
    return {text(part.sample.cell) for part in parts if part.sample} - {""}


class Names:
    """The ids of one file. `chosen` is the user's, which with `may_rename` takes the place of the file's only one."""

    def __init__(
        self,
        kinds: Mapping[SheetTable, Kind | None],
        facts: Sequence[Fact],
        chosen: str | None,
        default_id: str | None,
        *,
        may_rename: bool,
    ) -> None:
        parts: list[Part] = [*kinds, *facts]
        stated = sample_names(parts)
        id_columns = [(table, table.column("fluid_id")) for table, kind in kinds.items() if kind is Sample]
        listed = {text(cell) for table, column in id_columns if column for cell in table.cells(column)} - {""}
        unnamed = {
            table.sheet for table, kind in kinds.items() if kind and not (table.sample or table.column("fluid_id"))
        }
        # A table above the first name in its sheet may be another sample's.
        self.partly_named = unnamed & {part.sheet for part in parts if part.sample}
        self.names = stated | listed
        self.new_name = chosen if may_rename and not self.partly_named else None
        self.only_name = next(iter(self.names)) if len(self.names) == 1 and (stated or not chosen) else None
        self.otherwise = chosen or (None if self.names else default_id)

    def of(self, part: Part) -> str | None:
        """Return a part's id: its block's, its sheet's, its file's only one, or else the user's."""
        name = text(part.sample.cell) if part.sample else None
        if not name and part.sheet.name in self.names:
            name = part.sheet.name
        if not name and part.sheet not in self.partly_named:
            name = self.only_name
        return (self.new_name or name) if name else self.otherwise
