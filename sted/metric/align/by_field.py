"""Scoring every left item against every right one, while reading only the values that may match."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sted.metric.align.tree import Node

Pair = tuple[Node, Node]


def estimate_by_field(
    lefts: Sequence[Node], rights: Sequence[Node], score: Callable[[Sequence[Pair]], list[float]]
) -> np.ndarray:
    """What `score` gives each two items, but 0 for values that have their match elsewhere.

    Records with the same keys score the mean of their fields, so each two values are read once.
    """
    shared = _values_in(lefts) & _values_in(rights)
    held: dict[Node, bool] = {}  # whether the other side holds most of a node's values verbatim
    scores: dict[Pair, float] = {}
    records: list[tuple[Pair, list[Pair]]] = []
    to_read: list[Pair] = []
    cells = [(left, right) for left in lefts for right in rights]
    waiting = list(cells)
    while waiting:
        left, right = pair = waiting.pop()
        if pair in scores:
            continue
        scores[pair] = float(left is right)
        if left is right:
            continue
        for node in pair:
            if node not in held:
                held[node] = 2 * len(node.values & shared) > len(node.values)
        if (held[left] or held[right]) and left.values.isdisjoint(right.values):
            continue
        if left.keys and left.keys == right.keys and not (left.tool or right.tool):
            fields = list(zip(left.children, right.children, strict=True))
            records.append((pair, fields))
            waiting += fields
        else:
            to_read.append(pair)
    scores.update(zip(to_read, score(to_read), strict=True))
    for pair, fields in sorted(records, key=lambda record: record[0][0].height):
        scores[pair] = math.fsum([scores[field] for field in fields]) / len(fields)
    return np.array([scores[cell] for cell in cells]).reshape(len(lefts), len(rights))


def _values_in(nodes: Sequence[Node]) -> frozenset[Any]:
    return frozenset().union(*[node.values for node in nodes])
