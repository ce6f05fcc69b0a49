"""What the model reads of an archive. The store provides it, so the model runs no SQL."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from pvtstore.errors import ArchiveError
from pvtstore.lab import Fluid
from pvtstore.model.derived.rows import Derived, StudyKey
from pvtstore.model.neighbours.distances import Pair
from pvtstore.model.neighbours.nodes import NeighbourResults, Nodes
from pvtstore.model.neighbours.ranking import Neighbourhood


class Source(Protocol):
    """An archive at one version."""

    version: int

    @property
    def revision(self) -> int:
        """The revision of the algorithms that derived this version's rows."""

    @property
    def settings(self) -> dict[str, float]:
        """The QC tolerances and the settings of lim-paper."""

    @property
    def synthetic(self) -> bool:
        """Whether any fluid is marked as synthetic."""

    @property
    def all_nodes(self) -> Nodes:
        """Every study that has a place in fluid space."""

    def fluid_ids(self) -> list[str]:
        """Return the ids of the fluids that are not retracted, in order."""

    def lab(self, fluid_ids: Sequence[str]) -> dict[str, Fluid]:
        """Return the lab data of some fluids."""

    def derived(self, fluid_ids: Sequence[str], tables: Iterable[str] = ...) -> dict[str, list[Derived]]:
        """Return the studies of each fluid, the reservoir's first, with the rows of `tables`."""

    def unknown(self, fluid_id: str) -> ArchiveError:
        """Return the error for a fluid that this version does not have."""

    def nodes_in_field(self, field_key: str) -> Nodes:
        """Return the studies of one field."""

    def nodes_having(self, result: str, population: str) -> Nodes:
        """Return a population's studies that can be neighbours for one of the words of `Summary.results`."""

    def results(self, keys: Sequence[tuple[str, float]], *, matched: bool, inferred: bool) -> NeighbourResults:
        """Return the descriptors of some studies, and their residuals against one kind of baseline."""

    def stored_neighbourhood(self, key: StudyKey, population: str) -> Neighbourhood:
        """Return the neighbourhood of a stored study."""

    def ranked(self, pairs: list[Pair], population: str) -> Neighbourhood:
        """Rank pairs that are not stored, by the same rules."""
