"""Running batches of prompts here, in other processes, or on a cluster."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, Protocol, TypeVar

from sted.agreement.workers import in_processes, worker_died
from sted.errors import InputError
from sted.logs.run import Run

Item = TypeVar("Item")
Result = TypeVar("Result")

_RUNS_PER_BATCH = 500
_BATCHES_AHEAD_ON_A_CLUSTER = 128


class Executor(Protocol):
    """A `concurrent.futures` executor or a Dask client."""

    def submit(self, function: Callable[..., Any], /, *args: Any) -> Any: ...


def batches(prompts: Iterable[Item], n_runs: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch, size = [], 0
    for prompt in prompts:
        batch.append(prompt)
        size += n_runs(prompt)
        if size >= _RUNS_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def sendable(runs: Iterable[Run], workers: int, executor: Executor | None) -> Iterable[Run]:
    """Another process may not know the classes of a caller's outputs."""
    return runs if workers == 1 and executor is None else map(Run.as_plain, runs)


def map_in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int = 1,
    executor: Executor | None = None,
) -> Iterator[Result]:
    """Only a few items are ahead at any time, so memory doesn't grow with their number."""
    if type(workers) is not int or workers < 1:
        raise InputError(f"workers must be a whole number from 1 up, not {workers!r}")
    if isinstance(executor, ProcessPoolExecutor) or (executor is None and workers > 1):
        _check_pickles(function)
    if executor is not None:
        yield from _submitted(function, items, executor)
    elif workers == 1:
        yield from map(function, items)
    else:
        yield from in_processes(function, items, workers)


def _check_pickles(function: Callable[..., Any]) -> None:
    try:
        pickle.dumps(function)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(
            f"a judge, rule or schema can't be sent to other processes ({error}); "
            "define it at the top of a module, or use one worker"
        ) from None


def _submitted(
    function: Callable[[Item], Result], items: Iterable[Item], executor: Executor
) -> Iterator[Result]:
    waiting: deque[Any] = deque()
    try:
        for item in items:
            waiting.append(executor.submit(function, item))
            if len(waiting) >= _BATCHES_AHEAD_ON_A_CLUSTER:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenExecutor as error:
        raise worker_died() from error
    finally:
        for future in waiting:
            future.cancel()
