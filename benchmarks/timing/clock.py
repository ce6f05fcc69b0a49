"""The CPU time of a call, of a command and of a running server. It needs Linux."""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from math import nan
from pathlib import Path
from statistics import median
from typing import NamedTuple

PVTSTORE = [sys.executable, "-m", "pvtstore"]


class Cost(NamedTuple):
    """CPU seconds, and the peak memory and the elapsed seconds of a whole process."""

    seconds: float
    megabytes: float = nan
    wall_seconds: float = nan


def typical(costs: Iterable[Cost]) -> Cost:
    """Return the median times and the most memory."""
    seconds, megabytes, wall_seconds = zip(*costs, strict=True)
    return Cost(median(seconds), max(megabytes), median(wall_seconds))


def of_call(work: Callable[..., object], *arguments: object) -> Cost:
    """Time one call."""
    started = time.process_time()
    work(*arguments)
    return Cost(time.process_time() - started)


def of_command(words: list[str], folder: Path, environment: dict[str, str] | None = None) -> Cost:
    """Time a whole process. Its peak memory is at least this process's, so call it while that is small."""
    started = time.perf_counter()
    process = subprocess.Popen(
        words, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    with process.stderr:
        messages = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        print(f"`{' '.join(words[len(PVTSTORE) :])}` failed: {messages.strip()}\n")
        return Cost(nan)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, time.perf_counter() - started)


def used_by(process: subprocess.Popen) -> float:
    """Return the CPU seconds that a running process has used, in all its threads."""
    clock = ctypes.c_int()
    if error := ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)):
        raise OSError(error, os.strerror(error))
    return time.clock_gettime(clock.value)
