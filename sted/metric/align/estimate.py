"""Estimating how alike any two items are, a field at a time, to choose which of them pair up.

An estimate depends on its two nodes alone, so one matrix serves every pair of a prompt's runs.
"""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from rapidfuzz import fuzz, process

from sted.metric.align.tree import Node
from sted.metric.decision import CHANGED_CEILING, SAME_FLOOR
from sted.metric.judging.keys import is_data, style_free
from sted.metric.values.leaves import normal_form
from sted.models.embedders import Embedder

_MOST_SHARED = 200  # items in one matrix that many pairs slice
_RESPELLED = 0.99
_RENAMED = 0.9
_ALIKE_COSINE = 0.8
# Among values that all score 0, a person expects `INV-17` to be set against `INV-71`.
_TIE_BREAK = 1e-4
_LONGEST_COMPARED = 100
_MOST_WITHOUT_BLAS = 40_000  # cells; for fewer, its threads cost more than they save
_DIGITS = re.compile(r"\d+")

Nodes = Sequence[Node]
Thing = TypeVar("Thing", bound=Hashable)


class _Contents(NamedTuple):
    """The leaves below a node: their normal forms, and those that are texts."""

    forms: list[str]
    texts: list[str]


class Pool:
    """The runs of one prompt, whose lists of one field share a matrix."""

    def __init__(self) -> None:
        self.runs: dict[Node, None] = {}
        self.items: dict[str, list[Node]] = {}  # by field, once `places` is known
        self.matrices: dict[tuple[str, bool], np.ndarray] = {}

    @functools.cached_property
    def places(self) -> dict[Node, tuple[str, int]]:
        """The field and the row of each item that is not in every list, and so needs a partner."""
        lists: dict[str, list[Nodes]] = defaultdict(list)
        waiting = [("", run) for run in self.runs if len(self.runs) > 2]
        seen = set(self.runs)
        for field, node in waiting:  # which grows
            if node.type == "array":
                lists[field].append(node.children)
            for at, child in enumerate(node.children):
                if child.children and child not in seen:
                    seen.add(child)
                    waiting.append((f"{field}/{node.keys[at] if node.keys else ''}", child))
        for field, found in lists.items():
            items = set().union(*found) - set(found[0]).intersection(*found)
            self.items[field] = list(items) if len(items) <= _MOST_SHARED else []
        return {
            item: (field, at)
            for field, items in self.items.items()
            for at, item in enumerate(items)
        }


def pools_of(pairs: Iterable[tuple[Node, Node]]) -> list[Pool]:
    """A pool for each pair, which holds the runs that its two are compared with."""
    pools, pool_of = [], dict[Node, Pool]()
    for left, right in pairs:
        pool = pool_of.get(left) or pool_of.get(right) or Pool()
        pool_of[left] = pool_of[right] = pool
        pool.runs[left] = pool.runs[right] = None
        pools.append(pool)
    return pools


class Estimator:
    """Gives roughly the score of each left node (rows) against each right one."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._known: dict[Node, _Contents] = {}

    def estimate(self, lefts: Nodes, rights: Nodes, pool: Pool) -> np.ndarray:
        """A slice of the pool's matrix if it has all the nodes; the result is the same if not."""
        one, other = self._texts_in(lefts), self._texts_in(rights)
        embeds = not (one <= other or other <= one)  # only a text without an equal is reworded
        fields, at = zip(*[pool.places.get(x, ("", -1)) for x in (*lefts, *rights)], strict=True)
        if -1 in at or fields.count(field := fields[0]) < len(fields):
            return self._matrix(lefts, rights, embeds)
        if (field, embeds) not in pool.matrices:
            pool.matrices[field, embeds] = self._matrix(
                pool.items[field], pool.items[field], embeds
            )
        return pool.matrices[field, embeds].take(at[: len(lefts)], 0).take(at[len(lefts) :], 1)

    def _texts_in(self, nodes: Nodes) -> set[str]:
        return set().union(*[self._contents(node).texts for node in nodes])

    def _matrix(self, lefts: Nodes, rights: Nodes, embeds: bool) -> np.ndarray:
        if lefts and rights and len({*lefts, *rights}) == 1:  # as most fields of records are
            return np.ones((len(lefts), len(rights)), np.float32)
        is_square, (lefts, rows) = lefts == rights, _distinct(lefts)
        rights, columns = (lefts, rows) if is_square else _distinct(rights)
        is_flat = rows and columns and all(node.is_leaf for node in (*lefts, *rights))
        total = (self._leaves if is_flat else self._by_kind)(lefts, rights, embeds)
        is_whole = total.shape == (len(rows), len(columns))
        return total if is_whole else total.take(rows, 0).take(columns, 1)

    def _by_kind(self, lefts: Nodes, rights: Nodes, embeds: bool) -> np.ndarray:
        total = np.zeros((len(lefts), len(rights)), np.float32)
        compare = {"leaf": self._leaves, "object": self._objects, "array": self._bags}
        kinds = _by(lefts, rights, lambda n: [("leaf" if n.is_leaf else n.type, n)])
        for kind in kinds[0].keys() & kinds[1].keys() & compare.keys():
            _add(total, kinds[0][kind], kinds[1][kind], compare[kind], embeds)
        for at, choice in kinds[0].get("choice", {}).items():
            total[at] = self._matrix(choice.children, rights, embeds).max(axis=0, initial=0)
        return total

    def _leaves(self, lefts: Nodes, rights: Nodes, embeds: bool) -> np.ndarray:
        written = [
            [str(node.value)[:_LONGEST_COMPARED] for node in side] for side in (lefts, rights)
        ]
        block = process.cdist(*written, scorer=fuzz.ratio, dtype=np.float32)
        block *= _TIE_BREAK / 100
        if embeds and self._texts_in(lefts):
            texts = [
                {at: node for at, node in enumerate(side) if self._contents(node).texts}
                for side in (lefts, rights)
            ]
            _add(block, texts[0], texts[1], self._texts, embeds)
        is_respelled = _equal(lefts, rights, lambda node: self._contents(node).forms[0])
        block[is_respelled] = _RESPELLED + block[is_respelled] / 200
        block[_equal(lefts, rights, lambda node: (node.type, node.value))] = 1
        return block

    def _texts(self, lefts: Nodes, rights: Nodes, embeds: bool) -> np.ndarray:
        """Texts that are alike and hold the same numbers are most likely the same."""
        cosines = self._cosines(lefts, rights)
        cosines[~_equal(lefts, rights, lambda node: frozenset(_DIGITS.findall(node.value)))] /= 2
        alike = SAME_FLOOR + (_RESPELLED - SAME_FLOOR) * cosines / 2
        return np.where(cosines >= _ALIKE_COSINE, alike, CHANGED_CEILING * cosines)

    def _objects(self, lefts: Nodes, rights: Nodes, embeds: bool) -> np.ndarray:
        """The mean over the members. A key that only one side has may have been renamed."""
        total = np.zeros((len(lefts), len(rights)), np.float32)
        one, other = _by(
            lefts, rights, lambda n: zip(map(style_free, n.keys), n.children, strict=True)
        )
        for key in sorted(one.keys() & other.keys()):
            _add(total, one[key], other[key], self._matrix, embeds)
        sizes = _larger(lefts, rights, lambda node: len(node.keys))
        if (renamable := _renamable(lefts, rights)).any():
            unexplained = self._bags(lefts, rights, embeds) * sizes - total
            total += _RENAMED * np.clip(unexplained, 0, renamable)
        total /= sizes
        total[_equal(lefts, rights, lambda node: node.fingerprint)] = 1
        return total

    def _bags(self, lefts: Nodes, rights: Nodes, embeds: bool) -> np.ndarray:
        """The share of leaves that two containers have in common, or seem to have reworded."""
        contents = [[self._contents(node) for node in side] for side in (lefts, rights)]
        sizes = _larger(lefts, rights, lambda node: len(self._contents(node).forms))
        block = _shared(*([each.forms for each in side] for side in contents)) / sizes
        if embeds:
            texts = np.minimum.outer(*([len(each.texts) for each in side] for side in contents))
            block += (1 - block) * texts / sizes * SAME_FLOOR * self._cosines(lefts, rights) ** 2
        block *= 1 - _TIE_BREAK
        return np.maximum(block, _equal(lefts, rights, lambda node: node.fingerprint))

    def _cosines(self, lefts: Nodes, rights: Nodes) -> np.ndarray:
        """Between the mean vectors of the nodes' texts; 0 for a node without any."""
        nodes = lefts if lefts == rights else (*lefts, *rights)
        texts = [self._contents(node).texts for node in nodes]
        rows = self._embedder.embed([text for each in texts for text in each])
        counts = np.array([len(each) for each in texts])
        if (counts != 1).any():
            sums = np.zeros((len(texts), rows.shape[1]))
            sums[counts > 0] = np.add.reduceat(rows, (counts.cumsum() - counts)[counts > 0])
            rows = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12)
        return cosines_between(rows[: len(lefts)], rows[-len(rights) :])

    def _contents(self, node: Node) -> _Contents:
        if (found := self._known.get(node)) is not None:
            return found
        forms: list[str] = []
        texts: list[str] = []
        if node.is_leaf:
            form, is_text = normal_form(node)
            forms, texts = [form], [node.value] if is_text else []
        for at, child in enumerate(node.children[:1] if node.type == "choice" else node.children):
            below = self._contents(child)
            is_placed = node.ordered and child.type == "number"
            forms += [f"{at} {below.forms[0]}"] if is_placed else below.forms
            texts += below.texts
        found = self._known[node] = _Contents(forms, sorted(texts))
        return found


def cosines_between(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Of unit vectors, from 0 to 1. Rounded, since the last digits depend on the shapes."""
    is_large = len(rows) * len(columns) > _MOST_WITHOUT_BLAS
    products = np.einsum("ik,jk->ij", rows.astype(float), columns.astype(float), optimize=is_large)
    return np.maximum(products, 0).round(5)


def _by(
    lefts: Nodes, rights: Nodes, parts: Callable[[Node], Iterable[tuple[str, Node]]]
) -> list[dict[str, dict[int, Node]]]:
    """For each side and name, the part of that name in each node that has one, by its index."""
    sides: list[dict[str, dict[int, Node]]] = []
    for nodes in (lefts,) if lefts == rights else (lefts, rights):
        sides.append(defaultdict(dict))
        for at, node in enumerate(nodes):
            for name, part in parts(node):
                sides[-1][name][at] = part
    return [sides[0], sides[-1]]


def _add(
    total: np.ndarray,
    rows: dict[int, Node],
    columns: dict[int, Node],
    compare: Callable[[Nodes, Nodes, bool], np.ndarray],
    embeds: bool,
) -> None:
    if rows and columns:
        block = compare(list(rows.values()), list(columns.values()), embeds)
        total[... if block.shape == total.shape else np.ix_(list(rows), list(columns))] += block


def _distinct(things: Iterable[Thing]) -> tuple[list[Thing], list[int]]:
    """Each thing once, and where in that list each of `things` is."""
    numbers: dict[Thing, int] = {}
    where = [numbers.setdefault(thing, len(numbers)) for thing in things]
    return list(numbers), where


def _equal(lefts: Nodes, rights: Nodes, feature: Callable[[Node], Hashable]) -> np.ndarray:
    where = np.array(_distinct(map(feature, lefts if lefts == rights else (*lefts, *rights)))[1])
    return np.equal.outer(where[: len(lefts)], where[-len(rights) :])


def _larger(lefts: Nodes, rights: Nodes, size: Callable[[Node], int]) -> np.ndarray:
    one, other = (
        np.array([size(node) or 1 for node in side], np.float32) for side in (lefts, rights)
    )
    return np.maximum.outer(one, other)


def _renamable(lefts: Nodes, rights: Nodes) -> np.ndarray:
    """How many keys each of two objects has that the other lacks, in the one that has fewer."""
    layouts, where = _distinct([node.keys for node in (*lefts, *rights)])
    if len(layouts) == 1:
        return np.zeros(1)
    names = [[style_free(key) for key in keys if not is_data(key)] for keys in layouts]
    sizes = np.array([len(each) for each in names], np.float32)
    unshared = np.minimum.outer(sizes, sizes) - _shared(names, names)
    return unshared.take(where[: len(lefts)], 0).take(where[len(lefts) :], 1)


def _shared(lefts: Sequence[list[str]], rights: Sequence[list[str]]) -> np.ndarray:
    """How many elements each two lists have in common; repeats count."""
    holders = defaultdict(list)
    for at, elements in enumerate(rights):
        for element in _numbered(elements):
            holders[element].append(at)
    indices = {element: np.array(found) for element, found in holders.items()}
    counts = np.zeros((len(lefts), len(rights)), np.float32)
    for at, elements in enumerate(lefts):
        if found := [indices[each] for each in _numbered(elements) if each in indices]:
            counts[at] = np.bincount(np.concatenate(found), minlength=len(rights))
    return counts


def _numbered(elements: list[str]) -> list[tuple[str, int]]:
    return [(element, nth) for element, count in Counter(elements).items() for nth in range(count)]
