"""Sorting more runs than memory holds: each batch is sorted and written, and all are merged."""

import contextlib
import dataclasses
import heapq
import itertools
import operator
import os
import pickle
from collections import UserDict, defaultdict
from collections.abc import Iterator
from typing import IO, Any

from sted.errors import StedError
from sted.logs.run import ABSENT, Group, Run

# Runs are pickled by the page and by column, which is several times as fast as one by one.
_RUNS_PER_PAGE = 100

_fields = operator.attrgetter(*(field.name for field in dataclasses.fields(Run)))
_number, _run = operator.itemgetter(0), operator.itemgetter(1)


class Spill:
    """Runs in a file.

    Attributes:
        prompts: The first text given for each prompt's id.
        references: Likewise the first reference.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._batches: list[list[int]] = []  # where the pages of each start
        count = itertools.count().__next__
        self._numbers: dict[Group, dict[str, int]] = defaultdict(lambda: defaultdict(count))
        self.prompts, self.references = _OnDisk(file), _OnDisk(file)

    def add(self, batch: list[Run]) -> None:
        for run in batch:
            if run.prompt is not None and run.prompt_id not in self.prompts.data:
                self.prompts[run.prompt_id] = run.prompt
            if run.expected is not ABSENT and run.prompt_id not in self.references.data:
                self.references[run.prompt_id] = run.as_plain().expected
        numbers = [self._numbers[run.by][run.prompt_id] for run in batch]
        runs = [batch[at] for at in sorted(range(len(batch)), key=numbers.__getitem__)]
        numbers.sort()
        pages = (slice(at, at + _RUNS_PER_PAGE) for at in range(0, len(runs), _RUNS_PER_PAGE))
        self._batches.append([self._put(numbers[page], runs[page]) for page in pages])

    def lists(self) -> Iterator[list[Run]]:
        """The runs of each group and prompt, in order of first appearance."""
        self._numbers.clear()
        batches = [itertools.chain.from_iterable(map(self._take, each)) for each in self._batches]
        for _, numbered in itertools.groupby(heapq.merge(*batches, key=_number), key=_number):
            yield list(map(_run, numbered))

    def _put(self, numbers: list[int], runs: list[Run]) -> int:
        try:
            return _write(self._file, (numbers, *zip(*map(_fields, runs), strict=True)))
        except (pickle.PicklingError, AttributeError, TypeError, RecursionError):
            plain = map(Run.as_plain, runs)
            return _write(self._file, (numbers, *zip(*map(_fields, plain), strict=True)))

    def _take(self, start: int) -> Iterator[tuple[int, Run]]:
        numbers, *columns = _read(self._file, start)
        return zip(numbers, map(Run, *columns), strict=True)


class _OnDisk(UserDict[str, Any]):
    """A mapping that keeps only its keys in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self._file = file

    def __setitem__(self, key: str, value: Any) -> None:
        self.data[key] = _write(self._file, value)

    def __getitem__(self, key: str) -> Any:
        return _read(self._file, self.data[key])


def _write(file: IO[bytes], value: Any) -> int:
    packed = pickle.dumps(value)
    try:
        start = file.seek(0, os.SEEK_END)
        file.write(packed)
        file.flush()
    except OSError as error:
        with contextlib.suppress(OSError):
            file.close()  # or closing it later would raise again, over this message
        raise StedError(
            f"can't sort the log on disk: {error.strerror}; set TMPDIR to a folder with more room"
        ) from None
    return start


def _read(file: IO[bytes], start: int) -> Any:
    file.seek(start)
    return pickle.load(file)
