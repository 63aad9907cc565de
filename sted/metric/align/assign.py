"""Pairing two lists of nodes, given a way to estimate how alike any two are."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import LCSseq

from sted.metric.align.tree import Node, is_series

Pairs = list[tuple[int, int]]
# The similarities of every left node (rows) to every right node; NEVER where two can't pair.
Estimate = Callable[[Sequence[Node], Sequence[Node]], np.ndarray]

NEVER = -1.0
_LONG_SEQUENCES = 250_000  # cells
_MOST_CELLS = 16_000_000


@lru_cache(maxsize=64)
def diagonal(length: int) -> Pairs:
    """Each position with itself. The list is shared."""
    return [(at, at) for at in range(length)]


def pin(left: Sequence[Hashable], right: Sequence[Hashable]) -> tuple[Pairs, list[int], list[int]]:
    """Pair equal items, those in the same position first; also give the indices left over."""
    pairs: Pairs = []
    rows: list[int] = []
    columns = dict.fromkeys(range(len(right)))
    for i, item in enumerate(left):
        if i in columns and item == right[i]:
            pairs.append((i, i))
            del columns[i]
        else:
            rows.append(i)
    if not rows or not columns:
        return pairs, rows, list(columns)
    waiting: dict[Hashable, list[int]] = {}
    for j in reversed(columns):
        waiting.setdefault(right[j], []).append(j)
    left_over = []
    for i in rows:
        if twins := waiting.get(left[i]):
            pairs.append((i, twins[-1]))
            del columns[twins.pop()]
        else:
            left_over.append(i)
    return pairs, left_over, list(columns)


def best_pairs(weights: np.ndarray) -> Pairs:
    """The pairing of rows and columns with the greatest total weight."""
    if len(weights) > len(weights.T):
        return sorted((row, column) for column, row in best_pairs(weights.T))
    columns = weights.argmax(axis=1).tolist() if weights.size else []
    if len(set(columns)) < len(columns):  # only rows that want one column need SciPy's slow import
        from scipy.optimize import linear_sum_assignment

        # A pair that scores 0 still beats one that is not allowed, which scores as no pair.
        costs = np.where(weights == NEVER, 1e-9, np.negative(weights, dtype=np.float64))
        columns = linear_sum_assignment(costs)[1].tolist()
    return [pair for pair in enumerate(columns) if weights[pair] != NEVER]


def pair_unordered(
    left: Sequence[Node],
    right: Sequence[Node],
    rows: list[int],
    columns: list[int],
    estimate: Estimate,
) -> Pairs:
    """Pair the items at `rows` and `columns`. Ties fall the same way for any order or side."""
    if not rows or not columns:
        return []
    if len(rows) == len(columns) == 1:
        return [(rows[0], columns[0])] if can_pair(left[rows[0]], right[columns[0]]) else []
    rows = sorted(rows, key=lambda i: left[i].fingerprint)
    columns = sorted(columns, key=lambda j: right[j].fingerprint)
    lefts, rights = [left[i] for i in rows], [right[j] for j in columns]
    if (len(lefts), _fingerprints(lefts)) > (len(rights), _fingerprints(rights)):
        flipped = _in_blocks(rights, lefts, lambda b, a: estimate(a, b).T)
        return [(rows[i], columns[j]) for j, i in flipped]
    return [(rows[i], columns[j]) for i, j in _in_blocks(lefts, rights, estimate)]


def _in_blocks(shorter: list[Node], longer: list[Node], estimate: Estimate) -> Pairs:
    """The best pairing or, where one matrix would take gigabytes, the best for each block."""
    pairs: Pairs = []
    free, height = list(range(len(longer))), _MOST_CELLS // len(longer)
    for start in range(0, len(shorter), height):
        found = best_pairs(estimate(shorter[start : start + height], [longer[j] for j in free]))
        pairs += [(start + row, free[column]) for row, column in found]
        taken = {column for _, column in found}
        free = [j for column, j in enumerate(free) if column not in taken]
    return pairs


def pair_in_order(left: Sequence[Node], right: Sequence[Node], estimate: Estimate) -> Pairs:
    """The best pairing that keeps both orders, so that one extra step doesn't shift the rest."""
    if not left or not right:
        return []
    if len(left) == len(right) and is_series((*left, *right)):
        return diagonal(len(left))
    if _fingerprints(left) > _fingerprints(right):
        return [(i, j) for j, i in pair_in_order(right, left, lambda b, a: estimate(a, b).T)]

    pairs: Pairs = []
    i = j = 0
    for left_start, right_start, length in _equal_runs(left, right):
        if i < left_start and j < right_start:
            weights = estimate(left[i:left_start], right[j:right_start])
            pairs += [(i + row, j + column) for row, column in _best_path(weights)]
        pairs += [(left_start + k, right_start + k) for k in range(length)]
        i, j = left_start + length, right_start + length
    return pairs


def can_pair(left: Node, right: Node) -> bool:
    """Calls to different tools are different calls, however alike their arguments."""
    return left.tool == right.tool or left.tool is None or right.tool is None


def _equal_runs(left: Sequence[Node], right: Sequence[Node]) -> list[tuple[int, int, int]]:
    """Stretches to pin, as (left start, right start, length), ending at both ends."""
    if len(left) * len(right) > _LONG_SEQUENCES:
        codes: dict[Node, int] = {}
        a, b = ([codes.setdefault(node, len(codes)) for node in side] for side in (left, right))
        return [(run.a, run.b, run.size) for run in LCSseq.editops(a, b).as_matching_blocks()]
    shorter = min(len(left), len(right))
    head = next((k for k in range(shorter) if left[k] is not right[k]), shorter)
    rest = shorter - head
    tail = next((k for k in range(rest) if left[-1 - k] is not right[-1 - k]), rest)
    return [(0, 0, head), (len(left) - tail, len(right) - tail, tail)]


def _best_path(weights: np.ndarray) -> Pairs:
    """Needleman-Wunsch with free gaps, a row at a time."""
    rows, columns = weights.shape
    paired = np.zeros((rows, columns), dtype=bool)
    from_above = np.zeros((rows, columns), dtype=bool)
    totals = np.zeros(columns + 1)
    for row in range(rows):
        diagonal = totals[:-1] + weights[row] + 1e-9  # a changed item reads better than two gaps
        best = np.maximum.accumulate(np.maximum(diagonal, totals[1:]))
        paired[row], from_above[row] = diagonal == best, totals[1:] == best
        totals[1:] = best
    pairs = []
    row, column = rows - 1, columns - 1
    while row >= 0 and column >= 0:
        if from_above[row, column]:
            row -= 1
        elif paired[row, column]:
            pairs.append((row, column))
            row, column = row - 1, column - 1
        else:
            column -= 1
    return pairs[::-1]


def _fingerprints(nodes: Sequence[Node]) -> list[bytes]:
    return [node.fingerprint for node in nodes]
