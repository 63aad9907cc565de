"""Estimating a large matrix of similarities a field at a time, in place of a cell at a time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz import fuzz, process

from sted.metric.align.tree import Node
from sted.metric.judging.keys import style_free
from sted.metric.values.dates import read_moment
from sted.metric.values.numbers import bare_number
from sted.models.embedders import Embedder

_MOST_COLUMNS = 64
_REST = ("",)
_LONGEST_COMPARED = 200
# Unequal values get at most this, so that they break ties and never outvote an equal one.
_NEAR_MISS = 0.45

Column = tuple[str, ...]


def estimate_by_column(
    lefts: Sequence[Node], rights: Sequence[Node], embedder: Embedder
) -> np.ndarray:
    """Roughly the share of fields in which each left node agrees with each right one."""
    left_rows, right_rows = [_row(node) for node in lefts], [_row(node) for node in rights]
    in_left, in_right = (
        Counter(c for row in rows for c in row) for rows in (left_rows, right_rows)
    )
    common = sorted(in_left.keys() & in_right.keys(), key=lambda c: (-in_left[c] - in_right[c], c))
    shared = set(common[:_MOST_COLUMNS])
    left_columns, right_columns = _columns(left_rows, shared), _columns(right_rows, shared)

    total = np.zeros((len(lefts), len(rights)), np.float32)
    for column in sorted(left_columns.keys() & right_columns.keys()):
        left, right = left_columns[column], right_columns[column]
        block = _similarities(list(left.values()), list(right.values()), embedder)
        if block.shape == total.shape:
            total += block
        else:
            total[np.ix_(list(left), list(right))] += block
    left_sizes, right_sizes = (
        np.array([len({c if c in shared else _REST for c in row}) or 1 for row in rows], np.float32)
        for rows in (left_rows, right_rows)
    )
    total /= np.maximum.outer(left_sizes, right_sizes)
    return total


def signature(node: Node) -> str:
    """A text that most spellings of one leaf's value share."""
    return _spelling(node.value) if node.type == "string" else _spelling(str(node.value))


@lru_cache(maxsize=65_536)
def _spelling(text: str) -> str:
    text = " ".join(text.split())
    if text[:1].isdigit() or text[-1:].isdigit():
        if (number := bare_number(text.lstrip("$€£"))) is not None and abs(number.adjusted()) < 300:
            return f"{number:f}".rstrip("0").rstrip(".") if "." in f"{number:f}" else f"{number:f}"
        if moment := read_moment(text):
            return f"{moment.date}{moment.time or ''}".replace(" ", "")
    return text.casefold()


def _row(node: Node) -> dict[Column, list[str]]:
    row = defaultdict(list)
    waiting: list[tuple[Column, Node]] = [((), node)]
    while waiting:
        column, node = waiting.pop()
        if node.type == "object":
            waiting += [
                ((*column, style_free(k)), c) for k, c in zip(node.keys, node.children, strict=True)
            ]
        elif node.type == "choice":
            waiting += [(column, child) for child in node.children[:1]]
        elif node.ordered and len(node.children) <= 8:
            waiting += [((*column, str(at)), child) for at, child in enumerate(node.children)]
        elif node.type == "array":
            waiting += [(column, child) for child in node.children]
        else:
            row[column].append(signature(node))
    return row


def _columns(
    rows: list[dict[Column, list[str]]], shared: set[Column]
) -> dict[Column, dict[int, list[str]]]:
    """The values in each column, by row. Fields of one side only, maybe renamed, share a column."""
    columns: dict[Column, dict[int, list[str]]] = defaultdict(dict)
    for at, row in enumerate(rows):
        for column, values in row.items():
            columns[column if column in shared else _REST].setdefault(at, []).extend(values)
    return columns


def _similarities(left: list[list[str]], right: list[list[str]], embedder: Embedder) -> np.ndarray:
    (lefts, left_at), (rights, right_at) = _distinct(left), _distinct(right)
    if any(len(values) > 1 for values in (*left, *right)):
        block = _overlaps(lefts, rights)
    else:
        block = _near_misses(
            [values[0] for values in lefts], [values[0] for values in rights], embedder
        )
    return block[left_at][:, right_at]


def _distinct(cells: list[list[str]]) -> tuple[list[tuple[str, ...]], list[int]]:
    numbers: dict[tuple[str, ...], int] = {}
    where = [numbers.setdefault(tuple(sorted(cell)), len(numbers)) for cell in cells]
    return list(numbers), where


def _near_misses(lefts: list[str], rights: list[str], embedder: Embedder) -> np.ndarray:
    cut = [[text[:_LONGEST_COMPARED] for text in side] for side in (lefts, rights)]
    block = process.cdist(*cut, scorer=fuzz.ratio, dtype=np.float32)
    block *= _NEAR_MISS / 100
    position = {text: at for at, text in enumerate(rights)}
    equal = [(at, position[text]) for at, text in enumerate(lefts) if text in position]
    # Only phrases without an equal can be rewordings, so only they are embedded.
    taken = {lefts[at] for at, _ in equal}
    rows, columns = (
        [at for at, text in enumerate(side) if text.count(" ") > 1 and text not in taken]
        for side in (lefts, rights)
    )
    if rows and columns:
        cosines = (
            embedder.embed([lefts[at] for at in rows])
            @ embedder.embed([rights[at] for at in columns]).T
        )
        block[np.ix_(rows, columns)] += (0.5 * np.clip(cosines, 0, 1) ** 2).round(4)
    if equal:
        block[tuple(zip(*equal, strict=True))] = 1
    return block


def _overlaps(lefts: list[tuple[str, ...]], rights: list[tuple[str, ...]]) -> np.ndarray:
    """The share of values that two cells have in common."""
    holders = defaultdict(list)
    for at, values in enumerate(rights):
        for value in set(values):
            holders[value].append(at)
    indices = {value: np.array(found) for value, found in holders.items()}
    block = np.zeros((len(lefts), len(rights)), np.float32)
    for at, values in enumerate(lefts):
        for value in indices.keys() & values:
            block[at, indices[value]] += 1
    block /= np.maximum.outer(*([len(set(values)) for values in side] for side in (lefts, rights)))
    return block
