"""An open archive file: its snapshots for reading, and its transactions for writing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

from pvtstore.errors import ArchiveError
from pvtstore.progress import Progress, silent
from pvtstore.store.database import COMPLAINTS, OLD_FORMAT_COMPLAINTS, FileState, connect, file_state, plain_errors
from pvtstore.store.snapshot import Snapshot

if TYPE_CHECKING:
    from pvtstore.store.transaction import Transaction

IN_MEMORY = ":memory:"

H = TypeVar("H", bound="Handle")
P = ParamSpec("P")
R = TypeVar("R")


class Handle:
    """The file under an `Archive`. Use it from one thread at a time."""

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        create: bool = False,
        as_of: int | None = None,
        read_only: bool = False,
        progress: Progress = silent,
    ) -> None:
        self.path, self.as_of, self.progress = Path(path), as_of, progress
        if not (create or self.path.exists() or path == IN_MEMORY):
            raise ArchiveError(
                f"There is no archive at {self.path}. Make one with pvtstore import FILE, name another with --db, "
                "or try pvtstore demo."
            )
        self._snapshot: Snapshot | None = None
        with plain_errors(self.path):
            self._connection = connect(self.path, read_only=read_only)

    def close(self) -> None:
        """Close the file."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def snapshot(self) -> Snapshot:
        """The version that reads answer from. Any stale rows are derived again first."""
        state = self.file_state()
        asks_for_the_past = self.as_of is not None and self.as_of <= state.version
        if state.old_format or (state.stale and not asks_for_the_past):
            with self._transaction():
                pass
            state = self.file_state()
        latest = state.version
        version = latest if self.as_of is None else self.as_of
        if not min(latest, 1) <= version <= latest:
            raise ArchiveError(
                f"{self.path} has no version {version}. Its latest is {latest}; pvtstore history lists them."
            )
        if self._snapshot is None or self._snapshot.version != version:
            self._snapshot = Snapshot(self._connection, version)
        return self._snapshot

    def file_state(self) -> FileState:
        """Look the file over without writing to it."""
        with plain_errors(self.path):
            return file_state(self._connection, self.path)

    @contextmanager
    def _transaction(self) -> Iterator["Transaction"]:
        from pvtstore.store.transaction import transaction

        complaints = OLD_FORMAT_COMPLAINTS if self.file_state().old_format else COMPLAINTS
        with plain_errors(self.path, complaints), transaction(self._connection, self.path, self.progress) as opened:
            yield opened

    @contextmanager
    def writing(self) -> Iterator["Transaction"]:
        """Hold the write lock. A handle on a past version cannot write."""
        if self.as_of is not None:
            raise ArchiveError("The past cannot be changed. Leave out --as-of to write.")
        with self._transaction() as opened:
            yield opened


def reading(method: Callable[Concatenate[H, P], R]) -> Callable[Concatenate[H, P], R]:
    """Give a method's failures to read the file plain words."""

    @wraps(method)
    def wrapped(handle: H, /, *args: P.args, **kwargs: P.kwargs) -> R:
        with plain_errors(handle.path):
            return method(handle, *args, **kwargs)

    return wrapped
