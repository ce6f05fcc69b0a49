"""The long jobs beside release 0.2.0's, in elapsed time on two cores. Nothing else should be running."""

import compileall
import io
import os
import shlex
import subprocess
import sys
import tarfile
from pathlib import Path

from timing.clock import PVTSTORE, Cost, of_command

RELEASE, _COMMIT = "0.2.0", "558d0e9"
LONG_JOBS = ("summary --all --format csv", "export --all --format pvto", "validate --report report.html")


def long_jobs(folder: Path, count: int, seed: int, source: Path | None) -> dict[str, Cost]:
    """Have both releases import the same oils, and run each job in turn. With no `source`, take the old from git."""
    source = source.resolve() if source else _unpacked(folder / "source")
    compileall.compile_dir(source / "pvtstore", quiet=1)
    old = os.environ | {"PYTHONPATH": str(source)}
    writer = [sys.executable, "-m", "timing.oils", str(folder), str(count), str(seed), "usual"]
    subprocess.run(writer, cwd=source / "benchmarks", env=old, check=True)  # in a form that both can read
    found, cores = {}, os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        for line in ("import ../oils", *LONG_JOBS):
            for name, environment in ((RELEASE, old), ("now", None)):
                (folder / name).mkdir(exist_ok=True)
                found[f"{line}, {name}"] = of_command([*PVTSTORE, *shlex.split(line)], folder / name, environment)
    finally:
        os.sched_setaffinity(0, cores)
    return found


def _unpacked(folder: Path) -> Path:
    tar = subprocess.run(["git", "archive", _COMMIT], cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, check=True)
    with tarfile.open(fileobj=io.BytesIO(tar.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder
