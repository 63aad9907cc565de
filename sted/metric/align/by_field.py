"""Scoring every left item against every right one, while reading only the values that may match."""

import functools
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
    # Whether the other side holds most of a node's values verbatim.
    is_held = functools.cache(lambda node: 2 * len(node.values & shared) > len(node.values))
    scores: dict[Pair, float] = {}
    records: list[tuple[Pair, list[Pair]]] = []  # with the fields in which they differ
    to_read: list[Pair] = []
    cells = [(left, right) for left in lefts for right in rights]
    waiting = list(cells)
    for pair in waiting:  # which grows
        if pair in scores:
            continue
        left, right = pair
        scores[pair] = 1.0 if left is right else 0.0
        if left is right:
            continue
        if (is_held(left) or is_held(right)) and left.values.isdisjoint(right.values):
            continue
        if left.keys and left.keys == right.keys and not (left.tool or right.tool):
            fields = zip(left.children, right.children, strict=True)
            differing = [field for field in fields if field[0] is not field[1]]
            records.append((pair, differing))
            waiting += differing
        else:
            to_read.append(pair)
    scores.update(zip(to_read, score(to_read), strict=True))
    for pair, differing in sorted(records, key=lambda record: record[0][0].height):
        width, found = len(pair[0].keys), [scores[field] for field in differing]
        scores[pair] = math.fsum([width - len(found), *found]) / width
    return np.array([scores[cell] for cell in cells]).reshape(len(lefts), len(rights))


def _values_in(nodes: Sequence[Node]) -> frozenset[Any]:
    return frozenset().union(*[node.values for node in nodes])
