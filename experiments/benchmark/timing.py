"""Timing a function or a command, here or in a process that has seen nothing."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from unittest import mock

from sted.models.cache import forget

Result = TypeVar("Result")

ROOT = Path(__file__).parents[2]


class Row(NamedTuple):
    work: str
    measured: str


def seconds(work: Callable[[], Any], best_of: int = 1) -> float:
    times = []
    for _ in range(best_of):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


class Cost(NamedTuple):
    """A process's seconds on all cores together and on the clock, and its peak memory in bytes."""

    cpu: float
    wall: float
    memory: int


def cpu_seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def python_cost(*words: str, checkout: Path = ROOT) -> Cost:
    """What `python WORDS` costs from start to end, with the sted that is in `checkout`."""
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    # An installed package comes compiled, so compiling is left to the first of several runs.
    environment["PYTHONPYCACHEPREFIX"] = str(Path(tempfile.gettempdir(), "sted-benchmark"))
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            [sys.executable, *words],
            cwd=checkout,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        ) as process,
    ):
        _, status, used = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            raise RuntimeError(f"python {' '.join(words)} failed: {errors.read().decode()}")
    memory = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(used.ru_utime + used.ru_stime, time.perf_counter() - start, memory)


def in_new_process(function: Callable[..., Result], *arguments: Any) -> Result:
    """Only the cache on disk outlives a process, so this is how a warm run really starts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@contextlib.contextmanager
def empty_cache() -> Iterator[None]:
    """For this process, and those that it starts meanwhile."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, STED_CACHE=folder):
        forget()
        yield
        forget()
