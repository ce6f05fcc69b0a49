import json
import os
import shutil

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from click.testing import CliRunner
from helpers import BENCHMARK_ARCHIVE, SHARED
from hypothesis import settings

from pvtstore import Archive, synthetic_fluids
from pvtstore.cli import cli

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_default_archive(monkeypatch):
    monkeypatch.delenv("PVTSTORE_DB", raising=False)


@pytest.fixture(scope="session")
def oils():
    """Sixty synthetic oils, with ids from 10001."""
    return synthetic_fluids(60, seed=1)


@pytest.fixture(scope="session")
def _small_file(tmp_path_factory, oils):
    path = tmp_path_factory.mktemp("small") / "small.db"
    with Archive(path, create=True) as archive:
        archive.add(oils[:40])
    return path


@pytest.fixture
def small(_small_file, tmp_path, monkeypatch):
    """An archive of the first forty oils, which is ./pvtstore.db in an otherwise empty working folder."""
    monkeypatch.chdir(tmp_path)
    with Archive(shutil.copy(_small_file, tmp_path / "pvtstore.db")) as archive:
        yield archive


@pytest.fixture
def empty():
    with Archive(":memory:") as archive:
        yield archive


@pytest.fixture(scope="session")
def benchmark_archive(tmp_path_factory):
    """The 488 synthetic oils that PC-SAFT made. Tests only read it."""
    with Archive(tmp_path_factory.mktemp("benchmark") / "benchmark.db", create=True) as archive:
        archive.import_files([BENCHMARK_ARCHIVE])
        yield archive


@pytest.fixture(scope="session")
def shared():
    """Lab-measured oils and other people's files, which may not be part of the project."""
    if not (SHARED / "real").exists():
        pytest.skip("the lab-measured oils are not beside this checkout")
    return SHARED


@pytest.fixture
def run():
    """Run a command, and return its parsed JSON, its output, or with ``fails`` its error message."""

    def run(*words, fails=False):
        result = CliRunner().invoke(cli, [str(word) for word in words], catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result.stderr if fails else json.loads(result.stdout) if "json" in words else result.stdout

    return run
