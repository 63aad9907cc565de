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
    records: list[tuple[Pair, list[Pair]]] = []
    to_read: list[Pair] = []

    def visit(pair: Pair) -> None:
        left, right = pair
        scores[pair] = float(left is right)
        if left is right or (
            (is_held(left) or is_held(right)) and left.values.isdisjoint(right.values)
        ):
            return
        if not (left.keys and left.keys == right.keys) or left.tool or right.tool:
            to_read.append(pair)
            return
        fields = list(zip(left.children, right.children, strict=True))
        for field in fields:
            if field not in scores:
                visit(field)
        records.append((pair, fields))

    cells = [(left, right) for left in lefts for right in rights]
    for cell in dict.fromkeys(cells):
        visit(cell)
    scores.update(zip(to_read, score(to_read), strict=True))
    for pair, fields in records:  # the inner ones come first
        scores[pair] = math.fsum([scores[field] for field in fields]) / len(fields)
    return np.array([scores[cell] for cell in cells]).reshape(len(lefts), len(rights))


def _values_in(nodes: Sequence[Node]) -> frozenset[Any]:
    return frozenset().union(*[node.values for node in nodes])
