"""Judging in steps, so that a caller can show progress and a stopped run keeps its work."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sted.metric.decision import Question

# Told the pairs still to judge, and the seconds that they may take; None until a step is done.
Watcher = Callable[[int, float | None], None]

_PAIRS_PER_STEP = 64
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Report to `watcher` on all that this thread judges within the block."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def in_steps(questions: list[Question]) -> Iterator[list[Question]]:
    """The questions, a few at a time. The time left goes by the length of their texts."""
    tell = _watcher.get() or (lambda *_: None)
    sizes = [len(question.left) + len(question.right) + 1 for question in questions]
    total, done, began = sum(sizes), 0, time.monotonic()
    for start in range(0, len(questions), _PAIRS_PER_STEP):
        elapsed = time.monotonic() - began
        tell(len(questions) - start, elapsed * (total - done) / done if done else None)
        yield questions[start : start + _PAIRS_PER_STEP]
        done += sum(sizes[start : start + _PAIRS_PER_STEP])
    tell(0, 0.0)
