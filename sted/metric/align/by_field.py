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
    scores: dict[Pair, float] = {}
    records: list[tuple[Pair, list[Pair]]] = []
    to_read: list[Pair] = []

    def visit(pair: Pair) -> None:
        left, right = pair
        scores[pair] = float(left is right)
        if left is right or _match_elsewhere(left, right, shared):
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


def _match_elsewhere(left: Node, right: Node, shared: frozenset[Any]) -> bool:
    """They have no value in common, and the other side holds most of one's values verbatim."""
    one, other = left.values, right.values
    return one.isdisjoint(other) and (
        2 * len(one & shared) > len(one) or 2 * len(other & shared) > len(other)
    )
