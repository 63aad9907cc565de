"""Worker processes that stop when their parent does, however it ends.

`ProcessPoolExecutor` can hang if its workers are stopped while they write to the pipe that they
share, and they outlive a killed parent. Here each has a pipe of its own, and no thread reads it.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from sted.errors import StedError

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 4  # for each worker, how many results may wait for an earlier one


def in_processes(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """`map`, in order; a worker starts when there is an item for it."""
    # A forked child would inherit the models' thread pools without their threads.
    context = multiprocessing.get_context("spawn")
    processes = []
    idle: list[Connection] = []
    busy: dict[Any, int] = {}
    results: dict[int, Result] = {}
    waiting, given = enumerate(items), 0
    try:
        while True:
            while len(busy) < workers and len(results) < _AHEAD * workers:
                if (numbered := next(waiting, None)) is None:
                    break
                if not idle:
                    ours, theirs = context.Pipe()
                    processes.append(context.Process(target=_work, args=(theirs,), daemon=True))
                    processes[-1].start()
                    theirs.close()
                    _send(ours, function)
                    idle.append(ours)
                busy[idle[-1]] = numbered[0]
                _send(idle.pop(), numbered[1])
            if given in results:
                yield results.pop(given)
                given += 1
            elif not busy:
                return
            for ready in wait(list(busy), 0 if given in results or not busy else None):
                assert isinstance(ready, Connection)
                results[busy.pop(ready)] = _receive(ready)
                idle.append(ready)
    finally:
        for process in processes:
            if process.is_alive():
                process.kill()
                process.join()


def worker_died() -> StedError:
    return StedError(
        "a worker died, perhaps for want of memory; try fewer workers. "
        'A script that uses workers needs an `if __name__ == "__main__":` guard, '
        "and a judge or schema defined in a notebook can't reach them"
    )


def _send(worker: Connection, message: Any) -> None:
    try:
        worker.send(message)
    except ConnectionError:
        raise worker_died() from None


def _receive(worker: Connection) -> Any:
    try:
        result, error = worker.recv()
    except (EOFError, OSError):
        raise worker_died() from None
    if error:
        raise error
    return result


def _work(parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears it too, and stops us
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from sted.models.runtime import set_threads

    set_threads(1)
    try:
        function = parent.recv()
        while True:
            item = parent.recv()
            reply: tuple[Any, Exception | None]
            try:
                reply = function(item), None
            except Exception as error:
                error.add_note(traceback.format_exc())
                reply = None, error
            parent.send(reply)
    except (EOFError, ConnectionError):
        return


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
