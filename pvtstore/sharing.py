"""Sharing a long job out among the machine's cores.

Each fluid is answered alone, so no result depends on the number of cores. Each other process opens the archive for
itself, read-only and at the same version. joblib starts them alike on every system.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Self, TypeVar

from pvtstore.arrays import slices
from pvtstore.lab import Fluid
from pvtstore.progress import silent
from pvtstore.store.handle import IN_MEMORY, Handle

Fluids = Sequence[str | Fluid] | None
"""Ids of stored fluids, or fluids that are not stored. None is every stored one that can be predicted."""
A = TypeVar("A", bound="SharingArchive")
T = TypeVar("T")

_IN_A_PART = 40
_FEWEST_SHARED = 120  # below this, starting the processes takes longer than they save


class Portion(list[str | Fluid]):
    """Some of the fluids of a long job. One that cannot be answered is left out without a warning."""


class SharingArchive(Handle):
    """An archive that can use every core."""

    unanswered: dict[str, str]
    """Why each fluid that the last call left out has no answer."""

    def in_parallel(
        self, fluids: Fluids, job: Callable[[Self, Fluids], Iterable[T]], task: str = "Predicting"
    ) -> Iterator[T]:
        """Yield what ``job(archive, some_fluids)`` yields, for all the fluids in order. Each must pickle."""
        asked = self.snapshot.fluid_ids() if fluids is None else fluids
        if len(asked) < _FEWEST_SHARED or self.path == Path(IN_MEMORY) or _cores() == 1:
            yield from job(self, fluids)
            return
        from joblib import Parallel, delayed

        work, unanswered = _Work(type(self), self.path.absolute(), self.snapshot.version, job), dict[str, str]()
        parts = [Portion(asked[some]) for some in slices(len(asked), _IN_A_PART)]
        self.progress(task, 0, len(asked))
        for done, (results, left_out) in enumerate(Parallel(-1, return_as="generator")(map(delayed(work), parts)), 1):
            unanswered |= left_out
            self.progress(task, min(done * _IN_A_PART, len(asked)), len(asked))
            yield from results
        self.unanswered = unanswered


def _cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


@dataclass(frozen=True)
class _Work(Generic[A, T]):
    """A job, and how another process opens its archive."""

    kind: type[A]
    path: Path
    version: int
    job: Callable[[A, Fluids], Iterable[T]]

    def __call__(self, part: Portion) -> tuple[list[T], dict[str, str]]:
        with self.kind(self.path, as_of=self.version, read_only=True, progress=silent) as archive:
            archive.unanswered = {}
            return list(self.job(archive, part)), archive.unanswered
